import { locate } from '../../base/errors.js'
import { MemoryLimitError } from '../../base/limits.js'
import { once } from '../../base/once.js'
import { pace } from '../../base/pace.js'
import { DecodeContext } from '../../decode/context.js'
import { loadReaders } from '../../decode/field-reader.js'
import { byteSize } from '../../vector/vector.js'
import { Workspace } from '../../wasm/workspace.js'
import type { Access, Task, TaskAggregation, TaskResult } from '../task.js'
import { type Lane, StoredLane } from './lane.js'
import { RowReader } from './row-reader.js'
import { Stretches } from './stretches.js'
import { TaskInput } from './task-input.js'

/** A batch of wide rows has fewer of them than `batchSize`, so as to stay near this. */
const BATCH_BYTES = 32 << 20
/** A task that stops after a few matches tests at least this many rows at first, and twice as many each time after. */
const FIRST_SPAN = 1024

/** A footer may overstate its chunks, which must not make a scan crawl. */
const MOST_ESTIMATED_BYTES = 1024 * BATCH_BYTES
/** How many times fewer rows are decoded at once, after a batch that did not fit in memory. */
const SHRINK = 16

const loadGenerated = once(() => import('./generated-lane.js'))
const loadMatcher = once(() => import('../../expr/matcher.js'))
const loadKeyTable = once(() => import('../../expr/key-table.js'))
const loadAggregator = once(() => import('../aggregate/aggregator.js'))

export async function contextOf(task: Task, access: Access, workspace: Workspace): Promise<DecodeContext> {
  await loadReaders(task.reads)
  return new DecodeContext(workspace, {
    quirks: task.file.quirks,
    verifyChecksums: task.verifyChecksums,
    limits: task.limits,
    onPageRead: () => access.meter(0, 1),
  })
}

async function readerOf(task: Task, access: Access, input: TaskInput, workspace: Workspace): Promise<RowReader> {
  const context = await contextOf(task, access, workspace)
  const matcher =
    task.filter.length > 0 ? await (await loadMatcher()).matcherFor(task.filter, workspace, task.reads) : undefined
  const lanes: Lane[] = task.reads.map(field => new StoredLane(field, task, context, input))
  for (const column of task.generated) lanes.push(new (await loadGenerated()).GeneratedLane(column))
  return new RowReader(task, lanes, matcher, context)
}

/** An estimate of the bytes in a row of all the task's columns. */
export function meanRowBytes({ chunks, rowCount }: Task): number {
  const bytes = Object.values(chunks).reduce((sum, chunk) => sum + chunk.decodedBytes, 0)
  return Math.min(bytes, MOST_ESTIMATED_BYTES) / rowCount
}

export const spanFor = (rowBytes: number, mostRows: number): number =>
  Math.min(mostRows, Math.ceil(BATCH_BYTES / Math.max(rowBytes, 1)))

async function* readRows(task: Task, reader: RowReader, input: TaskInput): AsyncGenerator<TaskResult, void, void> {
  const expectedRowBytes = meanRowBytes(task)
  let rowBytes = expectedRowBytes
  let ceiling = Math.max(FIRST_SPAN, (task.skip ?? 0) + (task.take ?? Number.POSITIVE_INFINITY))
  for (const stretches = new Stretches(task.rows); stretches.start !== undefined && !reader.isFull; ceiling *= 2) {
    const { start } = stretches
    const selection = stretches.take(Math.min(ceiling, spanFor(rowBytes, task.batchSize)))
    const batch = await input.drive(reader.read(start, selection))
    const bytes = batch.vectors.reduce((sum, vector) => sum + byteSize(vector), 0)
    rowBytes = Math.max(expectedRowBytes, bytes / selection.span)
    yield batch
  }
}

async function loadKeyTables({ filter }: Task, { keyTable }: Access, { keyTables }: RowReader): Promise<void> {
  for (const { condition } of filter) {
    if (condition.test !== 'notDeleted' || !keyTable) continue
    const [{ KeyTable }, bytes] = await Promise.all([loadKeyTable(), keyTable(condition.keyTable)])
    keyTables.set(condition.keyTable, KeyTable.over(bytes))
  }
}

function needsExtraKernels({ filter, aggregation, chunks }: Task): boolean {
  return filter.length > 0 || aggregation !== undefined || Object.values(chunks).some(({ codec }) => codec === 'ZSTD')
}

async function* withAggregates(
  task: Task & { aggregation: TaskAggregation },
  results: AsyncIterable<TaskResult>,
  reader: RowReader,
  workspace: Workspace,
): AsyncGenerator<TaskResult, void, void> {
  const aggregator = new (await loadAggregator()).Aggregator(task.aggregation, task.output, workspace)
  for await (const result of results) {
    aggregator.add(result)
    yield { ...result, vectors: [] }
  }
  for (const { name } of task.output) aggregator.addTally(name, reader.tallyOf(name))
  yield { length: 0, vectors: [], partial: aggregator.partial() }
}

/**
 * Only pages tell how long their values are, so a batch can turn out too large for memory. The task then starts again
 * with fewer rows at a time, and passes over those that it has given. It is refused only for a single row.
 */
export async function* resultsOf(task: Task, access: Access): AsyncGenerator<TaskResult, void, void> {
  for (let { batchSize } = task, given = 0; ; ) {
    const workspace = await Workspace.acquire(needsExtraKernels(task))
    let reader: RowReader | undefined
    try {
      const { aggregation, skip = 0, take } = task
      // An aggregate loses its figures with its workspace, and so reads every row again.
      const skipped = aggregation ? 0 : given
      const rest = { ...task, batchSize, skip: skip + skipped, take: take && take - skipped }
      const input = new TaskInput(rest, access)
      reader = await readerOf(rest, access, input, workspace)
      if (!(await input.drive(reader.open()))) return
      await loadKeyTables(rest, access, reader)
      const rows = readRows(rest, reader, input)
      let passed = skipped
      for await (const result of aggregation
        ? withAggregates({ ...rest, aggregation }, rows, reader, workspace)
        : rows) {
        passed += result.length
        const length = Math.max(passed - given, 0)
        given += length
        yield { ...result, length }
      }
      return
    } catch (error) {
      const span = reader?.spanAtHand ?? 0
      if (!(error instanceof MemoryLimitError) || span <= 1)
        throw locate(error, { file: task.file.name, rowGroup: task.rowGroup })
      batchSize = Math.ceil(span / SHRINK)
    } finally {
      workspace.release()
    }
  }
}

/** Runs a task on a thread that has other things to attend to. */
export async function* runInline(task: Task, access: Access): AsyncGenerator<TaskResult, void, void> {
  for await (const result of resultsOf(task, access)) {
    yield result
    await pace(access.signal)
  }
}

/** Whether a task's dictionaries leave any row a chance. It decodes no data page. */
export async function survivesDictionaries(task: Task, access: Access): Promise<boolean> {
  const workspace = await Workspace.acquire()
  try {
    const input = new TaskInput(task, access)
    return await input.drive((await readerOf(task, access, input, workspace)).open())
  } catch (error) {
    throw locate(error, { file: task.file.name, rowGroup: task.rowGroup })
  } finally {
    workspace.release()
  }
}
