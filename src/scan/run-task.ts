import { locate } from '../base/errors.js'
import { DecodeContext } from '../decode/context.js'
import { readerFor } from '../decode/field-reader.js'
import type { Decoding } from '../decode/page-supply.js'
import { readExactly } from '../io/byte-source.js'
import { mergeReads } from '../io/merge-reads.js'
import { byteSize, nullVector, type Vector, type VectorBatch } from '../vector/vector.js'
import { Workspace } from '../wasm/workspace.js'
import { pace } from './pace.js'
import { type FeedOptions, PageFeeder } from './page-feeder.js'
import type { Access, Task } from './task.js'

/** A batch of wide rows has fewer of them than `batchSize`, so as to stay near this. */
const BATCH_BYTES = 32 << 20
/** Shared among a task's columns. */
const WINDOW_BUDGET = 16 << 20
const MIN_WINDOW_BYTES = 16 << 10
const MAX_WINDOW_BYTES = 2 << 20

async function drive<T>(decoding: Decoding<T>): Promise<T> {
  for (let step = decoding.next(); ; step = decoding.next()) {
    if (step.done) return step.value
    await step.value.fetch()
  }
}

function feedOptions({ file, chunks, rows, rowCount }: Task, { source, stats, signal }: Access): FeedOptions {
  const share = Math.floor(WINDOW_BUDGET / Object.keys(chunks).length)
  const isWhole = rows.end - rows.start === rowCount
  return {
    read: mergeReads((offset, length) => {
      stats.bytesRead += length
      return readExactly(source, offset, length, signal)
    }),
    dataEnd: file.dataEnd,
    quirks: file.quirks,
    windowBytes: isWhole ? Math.min(Math.max(share, MIN_WINDOW_BYTES), MAX_WINDOW_BYTES) : 4 * MIN_WINDOW_BYTES,
    readAhead: isWhole,
  }
}

export async function* runTask(task: Task, access: Access): AsyncGenerator<VectorBatch, void, void> {
  const { stats, signal } = access
  const workspace = await Workspace.acquire()
  try {
    let pagesRead = 0
    const context = new DecodeContext(workspace, {
      quirks: task.file.quirks,
      verifyChecksums: task.verifyChecksums,
      onPageRead() {
        if (pagesRead++ === 0) stats.rowGroupsRead++
        stats.pagesRead++
      },
    })
    const feed = feedOptions(task, access)
    const readers = task.fields.map(field =>
      readerFor(field, context, column => {
        const feeder = new PageFeeder(column, task.chunks[column.index], feed)
        feeder.start()
        return feeder
      }),
    )

    function* readBatch(span: number, isLast: boolean): Decoding<Vector[]> {
      const vectors: Vector[] = []
      for (const reader of readers) {
        vectors.push(reader ? yield* reader.read({ span }) : nullVector(span))
        if (reader && isLast) yield* reader.checkEnd()
      }
      return vectors
    }

    const meanRowBytes = Object.values(task.chunks).reduce((sum, chunk) => sum + chunk.decodedBytes, 0) / task.rowCount
    let rowBytes = meanRowBytes
    for (const reader of readers) reader?.skip(task.rows.start)
    for (let row = task.rows.start; row < task.rows.end; ) {
      await pace(signal)
      const length = Math.min(task.rows.end - row, task.batchSize, Math.ceil(BATCH_BYTES / Math.max(rowBytes, 1)))
      row += length
      const vectors = await drive(readBatch(length, row === task.rowCount))
      rowBytes = Math.max(meanRowBytes, vectors.reduce((sum, vector) => sum + byteSize(vector), 0) / length)
      yield { length, vectors }
    }
  } catch (error) {
    throw locate(error, { file: task.file.name, rowGroup: task.rowGroup })
  } finally {
    workspace.release()
  }
}
