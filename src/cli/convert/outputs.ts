// Rows to the target, in each format.

import { pipeline } from 'node:stream'
import { createGzip } from 'node:zlib'
import { orAborted } from '../../base/abort.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { type TextFormat, textFormatOf } from '../../import/formats.js'
import type { FileSchema, Scan } from '../../index.js'
import { isInBucket } from '../../io/schemes.js'
import { lookUp, namesOf } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { storedFields } from '../../schema/stored-field.js'
import { PARQUET_ENDING } from '../../table-formats/recognise.js'
import { write } from '../../write/index.js'
import { COPY, type FolderOptions, type WriteOptions } from '../../write/options.js'
import { openSink } from '../../write/sinks/open-sink.js'
import { batchesAsLines } from '../formats.js'
import { interruptible } from '../interrupt.js'
import { parseColumns } from '../lists.js'
import { print } from '../output.js'
import type { ParquetContents } from './contents.js'
import type { ConvertFlags, OutputFormat } from './flags.js'

/** Text comes in chunks for a pipe, and a file takes fewer and larger ones sooner. */
const WRITE_BYTES = 1 << 20

function bloomFilters(
  schema: FileSchema,
  { bloomFilter, caseSensitive = false }: ConvertFlags,
): WriteOptions['columns'] {
  const paths = bloomFilter === undefined ? [] : parseColumns(bloomFilter, '--bloom-filter')
  const exact = paths.map(path => formatPath(namesOf(lookUp(storedFields(schema), path, caseSensitive))))
  return Object.fromEntries(exact.map(path => [path, { bloomFilter: true }]))
}

export const isFolder = (target: string): boolean => target.endsWith('/')

/** The exact names of the columns of `--partition-by`. The library refuses a path that leads into one. */
export function partitionKeys(schema: FileSchema, { partitionBy, caseSensitive = false }: ConvertFlags): string[] {
  const paths = partitionBy === undefined ? [] : parseColumns(partitionBy, '--partition-by')
  return paths.map(path => {
    const names = namesOf(lookUp(storedFields(schema), path, caseSensitive))
    return names.length === 1 ? names[0] : formatPath(names)
  })
}

function folderOptions(schema: FileSchema, flags: ConvertFlags): FolderOptions {
  const existing = flags.append ? 'append' : flags.replace ? 'replace' : 'refuse'
  return { partitionBy: partitionKeys(schema, flags), maxFileBytes: flags.maxFileBytes, existing }
}

/** The library names its option beside the flag, and counts a row among those written, without naming their file. */
function inFlags(error: unknown, target: string): unknown {
  if (!(error instanceof InvalidArgumentError)) return error
  const { reason, place } = error
  const file = place.file ?? (place.row === undefined ? undefined : target === '-' ? '<stdout>' : target)
  return new InvalidArgumentError(reason.replace(/int96Unit(: '\w+')? or /, ''), { ...place, file })
}

/** A local file is removed as the process exits, but an upload takes requests to abort, and a folder's files are published in turn. */
function writing<T>(target: string, work: (signal?: AbortSignal) => Promise<T>): Promise<T> {
  return isInBucket(target) || isFolder(target) ? interruptible(work) : work()
}

export async function writeParquet(
  target: string,
  { source, schema, metadata, copy }: ParquetContents,
  flags: ConvertFlags,
): Promise<void> {
  const { codec, level: compressionLevel, rowGroupRows, rowGroupBytes, int96Unit, force: overwrite = false } = flags
  const columns = bloomFilters(schema, flags)
  const options = { codec, compressionLevel, rowGroupRows, rowGroupBytes, int96Unit, overwrite, columns, metadata }
  try {
    await writing(target, signal =>
      write(target === '-' ? process.stdout : target, source, {
        ...options,
        ...(isFolder(target) && folderOptions(schema, flags)),
        encoding: flags.parquetEncoding,
        threads: flags.threads,
        schema,
        signal,
        [COPY]: copy,
      }),
    )
  } catch (error) {
    throw inFlags(error, target)
  }
}

/** What a file's extension says. A `.txt` does not say which delimiter to write. */
export function formatOfName(name: string): OutputFormat | undefined {
  if (PARQUET_ENDING.test(name)) return 'parquet'
  if (/\.(arrow|feather)$/i.test(name)) return 'arrow'
  if (/\.arrows$/i.test(name)) return 'arrows'
  return /\.txt(\.gz)?$/i.test(name) ? undefined : textFormatOf(name)
}

export const isArrow = (format: OutputFormat): format is 'arrow' | 'arrows' => format === 'arrow' || format === 'arrows'

/** Text keeps nothing of a batch, so the scan can fill its memory again. */
export function asLines(scan: Scan, format: TextFormat, flags: ConvertFlags): AsyncIterable<Uint8Array> {
  const names = storedFields(scan.schema).map(field => field.name)
  return batchesAsLines(format, names, scan.batches({ reuse: true }), flags)
}

/** Fills one of two buffers while the other is written. */
async function store(
  target: string,
  chunks: AsyncIterable<Uint8Array>,
  overwrite: boolean,
  signal?: AbortSignal,
): Promise<void> {
  const sink = await openSink(target, { overwrite, signal })
  const buffers = [new Uint8Array(WRITE_BYTES), new Uint8Array(WRITE_BYTES)]
  let length = 0
  let written: Promise<void> | undefined
  async function flush(): Promise<void> {
    await written
    written = sink.write([buffers[0].subarray(0, length)])
    // The next flush hears of a failure.
    written.catch(() => {})
    buffers.reverse()
    length = 0
  }
  async function copy(): Promise<void> {
    for await (const chunk of chunks) {
      for (let start = 0; start < chunk.length; ) {
        const part = chunk.subarray(start, start + WRITE_BYTES - length)
        buffers[0].set(part, length)
        length += part.length
        start += part.length
        if (length === WRITE_BYTES) await flush()
      }
    }
    await flush()
    await written
  }
  try {
    // An input that has stalled must not hold up an abort.
    await orAborted(copy(), signal)
    await sink.close()
  } catch (error) {
    await sink.abort(error)
    throw error
  }
}

/** A failure reaches the reader through the last stream. */
const gzipped = (chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> =>
  pipeline(chunks, createGzip({ chunkSize: WRITE_BYTES }), () => {})

export async function writeChunks(
  target: string,
  chunks: AsyncIterable<Uint8Array>,
  flags: ConvertFlags,
): Promise<void> {
  try {
    if (target === '-') for await (const chunk of chunks) await print(chunk)
    else
      await writing(target, signal =>
        store(target, /\.gz$/i.test(target) ? gzipped(chunks) : chunks, flags.force ?? false, signal),
      )
  } catch (error) {
    throw inFlags(error, target)
  }
}
