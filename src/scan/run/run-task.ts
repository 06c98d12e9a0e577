import { locate } from '../../base/errors.js'
import { pace } from '../../base/pace.js'
import { countRows, runsOf } from '../../base/row-ranges.js'
import { DecodeContext } from '../../decode/context.js'
import type { Decoding } from '../../decode/page-supply.js'
import { KeySpace } from '../../expr/key-space.js'
import { Matcher } from '../../expr/matcher.js'
import { type DirectReader, readExactly } from '../../io/byte-source.js'
import { BufferedWindow, type ByteWindow, DirectWindow } from '../../io/byte-window.js'
import { mergeReads } from '../../io/merge-reads.js'
import { byteSize } from '../../vector/vector.js'
import { Workspace } from '../../wasm/workspace.js'
import { Aggregator } from '../aggregate/aggregator.js'
import type { Access, Task, TaskChunk, TaskResult } from '../task.js'
import { GeneratedLane, StoredLane } from './lane.js'
import type { FeedOptions } from './page-feeder.js'
import { RowReader } from './row-reader.js'

/** A batch of wide rows has fewer of them than `batchSize`, so as to stay near this. */
const BATCH_BYTES = 32 << 20
/** Shared among a task's columns. */
const WINDOW_BUDGET = 16 << 20
const MIN_WINDOW_BYTES = 16 << 10
const MAX_WINDOW_BYTES = 2 << 20
/** A task that stops after a few matches tests at least this many rows at first, and twice as many each time after. */
const FIRST_SPAN = 1024

async function drive<T>(decoding: Decoding<T>, direct: DirectReader | undefined): Promise<T> {
  try {
    for (let step = decoding.next(); ; step = decoding.next()) {
      if (step.done) return step.value
      await step.value.fetch()
    }
  } finally {
    // If the file has changed, that is the cause of any damage that was met.
    direct?.pause()
  }
}

function windowMaker({ source, meter, signal }: Access, direct: DirectReader | undefined): () => ByteWindow {
  if (direct) {
    const readInto: DirectReader['readInto'] = (target, offset) => {
      meter(target.length, 0)
      direct.readInto(target, offset)
    }
    return () => new DirectWindow(readInto)
  }
  const read = mergeReads((offset, length) => {
    meter(length, 0)
    return readExactly(source, offset, length, signal)
  })
  return () => new BufferedWindow(read)
}

function feedOptions(task: Task, newWindow: () => ByteWindow): (chunk: TaskChunk) => FeedOptions {
  const { file, chunks, rows } = task
  const share = Math.floor(WINDOW_BUDGET / Object.keys(chunks).length)
  const windowBytes = Math.min(Math.max(share, MIN_WINDOW_BYTES), MAX_WINDOW_BYTES)
  const isWhole = countRows(rows) === task.rowCount
  return ({ directory }) => {
    const isDense = task.filter.length === 0 && (isWhole || directory !== undefined)
    return { window: newWindow(), dataEnd: file.dataEnd, quirks: file.quirks, windowBytes, isDense, rows }
  }
}

function directReaderFor({ chunks }: Task, { source }: Access): DirectReader | undefined {
  return source.directReader?.(Object.values(chunks).reduce((sum, { start, end }) => sum + end - start, 0))
}

function readerOf(task: Task, access: Access, direct: DirectReader | undefined, workspace: Workspace): RowReader {
  const context = new DecodeContext(workspace, {
    quirks: task.file.quirks,
    verifyChecksums: task.verifyChecksums,
    onPageRead: () => access.meter(0, 1),
  })
  const feed = feedOptions(task, windowMaker(access, direct))
  const lanes = [
    ...task.reads.map(field => new StoredLane(field, task, context, feed)),
    ...task.generated.map(column => new GeneratedLane(column)),
  ]
  return new RowReader(task, lanes, new Matcher(new KeySpace(workspace)))
}

/** An estimate of the bytes in a row of all the task's columns. */
export function meanRowBytes({ chunks, rowCount }: Task): number {
  return Object.values(chunks).reduce((sum, chunk) => sum + chunk.decodedBytes, 0) / rowCount
}

export const spanFor = (rowBytes: number, { batchSize }: Task): number =>
  Math.min(batchSize, Math.ceil(BATCH_BYTES / Math.max(rowBytes, 1)))

async function* readRows(
  task: Task,
  reader: RowReader,
  direct: DirectReader | undefined,
): AsyncGenerator<TaskResult, void, void> {
  const expectedRowBytes = meanRowBytes(task)
  let rowBytes = expectedRowBytes
  let ceiling = Math.max(FIRST_SPAN, (task.skip ?? 0) + (task.take ?? Number.POSITIVE_INFINITY))
  for (const [runStart, runEnd] of runsOf(task.rows)) {
    for (let start = runStart; start < runEnd && !reader.isFull; ceiling *= 2) {
      const span = Math.min(runEnd - start, ceiling, spanFor(rowBytes, task))
      const { length, vectors } = await drive(reader.read(start, span), direct)
      rowBytes = Math.max(expectedRowBytes, vectors.reduce((sum, vector) => sum + byteSize(vector), 0) / span)
      yield { length, vectors }
      start += span
    }
  }
}

export async function* runTask(task: Task, access: Access): AsyncGenerator<TaskResult, void, void> {
  const workspace = await Workspace.acquire()
  try {
    const direct = directReaderFor(task, access)
    const reader = readerOf(task, access, direct, workspace)
    if (!(await drive(reader.open(), direct))) return
    const results = readRows(task, reader, direct)
    if (!task.aggregation) return yield* results

    const aggregator = new Aggregator(task.aggregation, task.output, workspace)
    for await (const result of results) {
      aggregator.add(result)
      yield { ...result, vectors: [] }
    }
    yield { length: 0, vectors: [], partial: aggregator.partial() }
  } catch (error) {
    throw locate(error, { file: task.file.name, rowGroup: task.rowGroup })
  } finally {
    workspace.release()
  }
}

/** Runs a task on a thread that has other things to attend to. */
export async function* runInline(task: Task, access: Access): AsyncGenerator<TaskResult, void, void> {
  for await (const result of runTask(task, access)) {
    yield result
    await pace(access.signal)
  }
}

/** Whether a task's dictionaries leave any row a chance. It decodes no data page. */
export async function survivesDictionaries(task: Task, access: Access): Promise<boolean> {
  const workspace = await Workspace.acquire()
  try {
    const direct = directReaderFor(task, access)
    return await drive(readerOf(task, access, direct, workspace).open(), direct)
  } catch (error) {
    throw locate(error, { file: task.file.name, rowGroup: task.rowGroup })
  } finally {
    workspace.release()
  }
}
