import { locate } from '../../base/errors.js'
import { once } from '../../base/once.js'
import { pace } from '../../base/pace.js'
import { DecodeContext } from '../../decode/context.js'
import { loadReaders } from '../../decode/field-reader.js'
import { byteSize } from '../../vector/vector.js'
import { Workspace } from '../../wasm/workspace.js'
import type { Access, Task, TaskResult } from '../task.js'
import { type Lane, StoredLane } from './lane.js'
import { admit, inBatchesOf } from './output-budget.js'
import { RowReader } from './row-reader.js'
import { Stretches } from './stretches.js'
import { TaskInput } from './task-input.js'

/** A batch of wide rows has fewer of them than `batchSize`, so as to stay near this. */
const BATCH_BYTES = 32 << 20
/** A task that stops after a few matches tests at least this many rows at first, and twice as many each time after. */
const FIRST_SPAN = 1024

const loadGenerated = once(() => import('./generated-lane.js'))
const loadMatcher = once(() => import('../../expr/matcher.js'))
const loadKeyTable = once(() => import('../../expr/key-table.js'))
const loadAggregator = once(() => import('../aggregate/aggregator.js'))

export async function contextOf(
  task: Task,
  access: Access,
  input: TaskInput,
  workspace: Workspace,
): Promise<DecodeContext> {
  await loadReaders(task.reads)
  workspace.heap.allowance = input.allowance
  return new DecodeContext(workspace, {
    quirks: task.file.quirks,
    verifyChecksums: task.verifyChecksums,
    limits: task.limits,
    onPageRead: () => access.meter(0, 1),
  })
}

async function readerOf(task: Task, access: Access, input: TaskInput, workspace: Workspace): Promise<RowReader> {
  const context = await contextOf(task, access, input, workspace)
  const matcher = task.filter.length > 0 ? await (await loadMatcher()).matcherFor(task.filter, workspace) : undefined
  const lanes: Lane[] = task.reads.map(field => new StoredLane(field, task, context, input))
  for (const column of task.generated) lanes.push(new (await loadGenerated()).GeneratedLane(column))
  return new RowReader(task, lanes, matcher)
}

/** An estimate of the bytes in a row of all the task's columns. */
export function meanRowBytes({ chunks, rowCount }: Task): number {
  return Object.values(chunks).reduce((sum, chunk) => sum + chunk.decodedBytes, 0) / rowCount
}

export const spanFor = (rowBytes: number, mostRows: number): number =>
  Math.min(mostRows, Math.ceil(BATCH_BYTES / Math.max(rowBytes, 1)))

async function* readRows(task: Task, reader: RowReader, input: TaskInput): AsyncGenerator<TaskResult, void, void> {
  const expectedRowBytes = Math.min(meanRowBytes(task), input.allowance.meanRowBytes)
  let rowBytes = expectedRowBytes
  let ceiling = Math.max(FIRST_SPAN, (task.skip ?? 0) + (task.take ?? Number.POSITIVE_INFINITY))
  for (const stretches = new Stretches(task.rows); stretches.start !== undefined && !reader.isFull; ceiling *= 2) {
    const { start } = stretches
    const selection = stretches.take(Math.min(ceiling, spanFor(rowBytes, input.allowance.span)))
    const batch = await input.drive(reader.read(start, selection))
    const bytes = batch.vectors.reduce((sum, vector) => sum + byteSize(vector), 0)
    rowBytes = Math.max(expectedRowBytes, bytes / selection.span)
    for (const piece of admit(batch, task, input.allowance))
      for (const result of inBatchesOf(task.batchSize, piece)) yield result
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

export async function* resultsOf(task: Task, access: Access): AsyncGenerator<TaskResult, void, void> {
  const workspace = await Workspace.acquire(needsExtraKernels(task))
  try {
    const input = new TaskInput(task, access)
    const reader = await readerOf(task, access, input, workspace)
    if (!(await input.drive(reader.open()))) return
    await loadKeyTables(task, access, reader)
    const results = readRows(task, reader, input)
    if (!task.aggregation) return yield* results

    const { Aggregator } = await loadAggregator()
    const aggregator = new Aggregator(task.aggregation, task.output, workspace)
    for await (const result of results) {
      aggregator.add(result)
      yield { ...result, vectors: [] }
    }
    for (const { name } of task.output) aggregator.addTally(name, reader.tallyOf(name))
    yield { length: 0, vectors: [], partial: aggregator.partial() }
  } catch (error) {
    throw locate(error, { file: task.file.name, rowGroup: task.rowGroup })
  } finally {
    workspace.release()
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
