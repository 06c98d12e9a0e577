// The engine's one unit of work, and estimates of its size.

import type { BufferPool } from '../base/buffer-pool.js'
import type { PageLimits } from '../base/limits.js'
import { countRows, type RowRanges } from '../base/row-ranges.js'
import type { KeyName } from '../crypto/keyring.js'
import { type Expression, type Filter, testsIn } from '../expr/expression.js'
import { LONG_LIST_BYTES } from '../expr/key-set.js'
import type { Chunk } from '../file/page-reader.js'
import type { Codec } from '../format/metadata.js'
import type { Quirks } from '../format/quirks.js'
import type { ByteSource } from '../io/byte-source.js'
import type { Field } from '../schema/field.js'
import type { Constant, StoredField } from '../schema/stored-field.js'
import { strideOf } from '../vector/layout.js'
import { byteSize, type VectorBatch } from '../vector/vector.js'
import type { Projection } from './query.js'

export interface TaskChunk extends Chunk {
  /** Whether to test its dictionary, which holds all its values, before any row. */
  readonly probesDictionary?: boolean
}

/** A column that the file does not store: a constant, or else the row's number in the file. */
export type GeneratedColumn = { readonly field: Field } & (
  | { readonly constant: Constant }
  | { readonly firstRow: number }
)

/** The rows of a row group that have not been deleted by position. */
export interface LiveRows {
  /** A bit for each row, least significant first. */
  readonly bitmap: Uint8Array
  readonly count: number
}

/** Some rows of one row group, and all that it takes to decode them. Plain data, so that it can run on any thread. */
export interface Task extends Projection {
  readonly file: {
    readonly name: string
    /** Where the footer starts. */
    readonly dataEnd: number
    readonly quirks: Quirks
    /** Whether each read costs a round trip. */
    readonly isRemote: boolean
  }
  readonly rowGroup: number
  readonly rowCount: number
  /** The rows to look at, counted from the row group's first. */
  readonly rows: RowRanges
  /** Present where too many scattered rows were deleted by position to leave them out of `rows`. */
  readonly live?: LiveRows
  readonly filter: Filter
  /** Of the rows that pass the filter, how many to leave out, and then how many to keep at most. */
  readonly skip?: number
  readonly take?: number
  /** Each is decoded as a whole, or not at all. Several may hold parts of one column. */
  readonly reads: readonly StoredField[]
  /** A column that is neither read nor generated is null. */
  readonly generated: readonly GeneratedColumn[]
  /** By leaf index. */
  readonly chunks: Readonly<Record<number, TaskChunk>>
  /** Present for a lookup in a remote file: how many more requests it should get by with. */
  readonly requestsLeft?: number
  readonly lateMaterialization: boolean
  readonly verifyChecksums: boolean
  readonly batchSize: number
  readonly limits: PageLimits
}

/** What a task's sink has handed on, which may be nothing. A task gives one for each batch that it reads. */
export interface TaskResult extends VectorBatch {
  /** How many rows have passed the filter since the last result. */
  readonly passed: number
}

/** What travels beside a task, because it is not data. */
export interface Access {
  readonly source: ByteSource
  readonly signal?: AbortSignal
  /** Gives the bytes of a `KeyTable` that the task's filter names. */
  readonly keyTable?: (id: number) => Promise<Uint8Array>
  /** Gives the key of an encrypted chunk. */
  readonly keyOf?: (name: KeyName) => Promise<Uint8Array>
  /** Where results get their memory, if their consumer gives it back. */
  readonly buffers?: BufferPool
  /** Told of bytes as they are asked for, and of data pages as they are decoded. */
  readonly meter: (bytes: number, pages: number) => void
}

export type PlannedTask = readonly [task: Task, access: Access]

/** A task that has started. */
export interface RunningTask {
  readonly results: AsyncIterable<TaskResult>
  cancel(): void
}

/** A task that has been planned, and whose results the caller has not finished reading. */
export interface Job {
  readonly task: Task
  readonly access: Access
  readonly work: number
  /** Its part of all that may be planned ahead. With 1, nothing more is planned until it has ended. */
  readonly weight: number
  running?: RunningTask
}

/** A batch of wide rows has fewer of them than `batchSize`, so as to stay near this. */
const BATCH_BYTES = 32 << 20
/** A footer may overstate its chunks, which must not make a scan crawl. */
const MOST_BATCHES = 1024

/** An estimate of the bytes in a row of all the task's columns. */
export function meanRowBytes({ chunks, rowCount }: Task): number {
  const bytes = Object.values(chunks).reduce((sum, chunk) => sum + chunk.decodedBytes, 0)
  return Math.min(bytes, MOST_BATCHES * BATCH_BYTES) / rowCount
}

/** An estimate of the bytes in the rows that a task looks at. */
export const taskBytes = (task: Task): number => meanRowBytes(task) * countRows(task.rows)

/** How many rows of this size make a batch. */
export const batchRowsOf = (rowBytes: number, mostRows: number): number =>
  Math.min(mostRows, Math.ceil(BATCH_BYTES / Math.max(rowBytes, 1)))

/** A column of a batch is decoded and then copied, and at this size it stays in the cache meanwhile. */
const COLUMN_BYTES = 2 << 20

/** The most rows in a task's batches, by its footer. */
export function batchSizeOf(task: Task): number {
  const widest = Object.values(task.chunks).reduce((most, chunk) => Math.max(most, chunk.decodedBytes), 1)
  // Whoever asks for very long batches gets them, unless their values are wide.
  const batches = Math.min(widest / Math.max(COLUMN_BYTES, 32 * task.batchSize), MOST_BATCHES)
  return batchRowsOf(meanRowBytes(task), Math.min(task.batchSize, Math.ceil(task.rowCount / batches)))
}

export const usesZstd = ({ chunks }: Task): boolean => Object.values(chunks).some(({ codec }) => codec === 'ZSTD')

const NANOS_PER_DECODED_BYTE = 0.2
const NANOS_PER_STORED_BYTE: Partial<Record<Codec, number>> = { ZSTD: 1.5, GZIP: 6, BROTLI: 6 }
/** What compression saved has to be copied back a match at a time. */
const NANOS_PER_SAVED_BYTE: Partial<Record<Codec, number>> = { ZSTD: 1.6, GZIP: 2, BROTLI: 2 }

/** A rough estimate, in milliseconds of one core. It only decides where tasks run and how they are split. */
export function chunkWork({ decodedBytes, uncompressedBytes, start, end, codec }: TaskChunk): number {
  const stored = (end - start) * (NANOS_PER_STORED_BYTE[codec] ?? 0.3)
  const saved = Math.max(0, uncompressedBytes - (end - start)) * (NANOS_PER_SAVED_BYTE[codec] ?? 0.8)
  return (decodedBytes * NANOS_PER_DECODED_BYTE + stored + saved) / 1e6
}

/** A worker has to sort a list that has been left unsorted, which takes about so many times as long as copying it. */
const SORTING_FACTOR = 12

/** What it takes to give a worker the task's lists of keys, in estimated milliseconds. */
export function sendingWork({ filter }: Task): number {
  const sets = testsIn(filter).flatMap(test => (test.op === 'keys' ? test.keys : []))
  return (
    sets.reduce((sum, { bounds, sample }) => sum + byteSize(bounds) * (sample ? SORTING_FACTOR : 1), 0) /
    LONG_LIST_BYTES
  )
}

/** A task of less work is done sooner than a worker can be told of it. */
export const MESSAGE_MS = 0.1

/** Whatever its bytes, a row takes this for each column, test and key. */
const NANOS_PER_COLUMN = 0.3
const NANOS_PER_TEST = 1
const NANOS_PER_KEY = 3

/** A function takes this for each argument, and ten times as long for one that is text. */
const NANOS_PER_ARGUMENT = 1

const nanosOf = (expression: Expression): number =>
  expression.op === 'call'
    ? expression.args.reduce((sum, arg) => sum + nanosOf(arg) + (strideOf(arg.type) ? 1 : 10) * NANOS_PER_ARGUMENT, 0)
    : 0

export function taskWork({ chunks, rows, rowCount, filter, outputs, sink }: Task): number {
  const all = Object.values(chunks)
  const count = countRows(rows)
  /** On the way to each run of rows, up to a page is decompressed. */
  const reachOf = ({ directory, dataPages }: TaskChunk): number =>
    Math.min(count + (rows.length * rowCount) / 2 / (directory?.starts.length || dataPages || 1), rows.at(-1) ?? 0)
  const decoding = all.reduce((sum, chunk) => sum + chunkWork(chunk) * reachOf(chunk), 0)
  let nanos = all.length * NANOS_PER_COLUMN + sink.keyCount * NANOS_PER_KEY
  for (const { condition } of filter) nanos += NANOS_PER_TEST + nanosOf(condition)
  for (const output of outputs) nanos += nanosOf(output)
  return decoding / rowCount + (count * nanos) / 1e6
}
