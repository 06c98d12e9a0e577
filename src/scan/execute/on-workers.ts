// Starts a task on the pool's workers. It is loaded only once a scan is large enough to use them.

import { LimitExceededError, locate } from '../../base/errors.js'
import { decompressorFor, loadCodec } from '../../codec/codecs.js'
import { readExactly } from '../../io/byte-source.js'
import { Call } from '../../threads/call.js'
import type { PoolWorker } from '../../threads/pool.js'
import { Workspace } from '../../wasm/workspace.js'
import type { RunningTask } from '../task.js'
import { type Access, type Task, type TaskResult, taskWork, usesZstd } from '../task.js'
import { type ColumnSplit, zip } from './split.js'
import { type PackedResult, type TaskOrder, type TaskQuestion, Unpacker } from './worker-task.js'

export { pool } from '../../threads/pool.js'
export { splitTask } from './split.js'

type Results = AsyncIterable<TaskResult>
type TaskCall = Call<PackedResult, TaskQuestion>

/**
 * Compiles the modules that a task needs, which workers get from this thread. It also leaves a workspace idle here before
 * they take what memory there is. False if that fails, and then the task can say why where it runs.
 */
export async function prepareModules(task: Task): Promise<boolean> {
  try {
    for (const { codec } of Object.values(task.chunks)) if (!decompressorFor(codec)) await loadCodec(codec)
    return await Workspace.use(() => true, usesZstd(task))
  } catch {
    return false
  }
}

function startCall(worker: PoolWorker, task: Task, access: Access, budget: number): TaskCall {
  const { source, signal, keyTable, keyOf, meter } = access
  const order: TaskOrder = { task, sourceSize: source.size, localFile: source.localFile }
  function answer({ wanted, usage }: TaskQuestion): Promise<Uint8Array> {
    meter(usage.bytes, usage.pages)
    if ('offset' in wanted) return readExactly(source, wanted.offset, wanted.length, signal)
    return ('key' in wanted ? keyOf?.(wanted.key) : keyTable?.(wanted.keyTable)) as Promise<Uint8Array>
  }
  const onArrival = ({ usage }: PackedResult): void => meter(usage.bytes, usage.pages)
  return new Call(worker, 'task', order, { work: taskWork(task), budget, signal, answer, onArrival })
}

async function* resultsOf(call: TaskCall, { file, rowGroup }: Task): AsyncGenerator<TaskResult, void, void> {
  const unpacker = new Unpacker()
  try {
    for await (const packed of call.outputs()) if (packed.result) yield unpacker.unpack(packed)
  } catch (error) {
    throw locate(error, { file: file.name, rowGroup })
  }
}

/** The parts for a blocking sink need no joining. Each reads the same rows, which only the first reports. */
async function* inTurn(parts: readonly Results[]): AsyncGenerator<TaskResult, void, void> {
  for (const [i, part] of parts.entries())
    for await (const result of part) yield i === 0 ? result : { ...result, passed: 0 }
}

/** The engine refuses memory with a `RangeError`, of which only the name survives the trip from a worker. */
const lacksMemory = (error: unknown): boolean =>
  error instanceof LimitExceededError && (error.cause as Error | undefined)?.name === 'RangeError'

/** Each WebAssembly memory reserves gigabytes of addresses, so a process with a cap on those may have only a few. */
async function* orRunHere(results: Results, runHere: () => Results): AsyncGenerator<TaskResult, void, void> {
  let hasGiven = false
  try {
    for await (const result of results) {
      hasGiven ||= result.length > 0 || result.passed > 0
      yield result
    }
  } catch (error) {
    if (hasGiven || !lacksMemory(error)) throw error
    yield* runHere()
  }
}

interface StartOptions {
  readonly access: Access
  /** How many bytes each part may get ahead. */
  readonly budget: number
  /** Runs a task on this thread, if there are no workers after all, or one has no memory to start with. */
  runHere(task: Task): Results
}

const idlest = (workers: readonly PoolWorker[]): PoolWorker =>
  workers.reduce((best, worker) => (worker.backlog < best.backlog ? worker : best))

/** Starts the parts that a task has for some of its rows. */
export function startOnWorkers(
  whole: Task,
  { tasks, origins }: ColumnSplit,
  workers: readonly PoolWorker[],
  { access, budget, runHere }: StartOptions,
): RunningTask {
  const task = { ...whole, rows: tasks[0].rows }
  if (workers.length === 0) return { task, results: runHere(task), cancel() {} }
  const calls = tasks.map(part => startCall(idlest(workers), part, access, budget))
  const parts = calls.map(call => resultsOf(call, task))
  function cancel(): void {
    for (const call of calls) call.cancel()
  }
  if (task.sink.isBlocking) {
    const each = parts.map((part, i) => orRunHere(part, () => runHere(tasks[i])))
    return { task, results: inTurn(each), cancel }
  }
  function runAllHere(): Results {
    cancel()
    return runHere(task)
  }
  return { task, results: orRunHere(parts.length > 1 ? zip(parts, origins) : parts[0], runAllHere), cancel }
}
