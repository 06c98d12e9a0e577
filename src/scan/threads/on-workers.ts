// Starts a task on workers. It is loaded only once a scan is large enough to use them.

import { LimitExceededError } from '../../base/errors.js'
import type { Access, TaskResult } from '../task.js'
import type { PoolWorker } from './pool-worker.js'
import type { Portion } from './portions.js'
import { RemoteRun } from './remote-run.js'
import { zip } from './zip.js'

export { Pool } from './pool.js'
export { divideAggregate, divideRows } from './portions.js'

const idlest = (workers: readonly PoolWorker[]): PoolWorker =>
  workers.reduce((best, worker) => (worker.backlog < best.backlog ? worker : best))

async function* partialsOf(results: AsyncIterable<TaskResult>): AsyncGenerator<TaskResult, void, void> {
  for await (const result of results) if (result.partial) yield result
}

type Results = AsyncIterable<TaskResult>

/** The engine refuses memory with a `RangeError`, of which only the name survives the trip from a worker. */
const lacksMemory = (error: unknown): boolean =>
  error instanceof LimitExceededError && (error.cause as Error | undefined)?.name === 'RangeError'

/** Each WebAssembly memory reserves gigabytes of addresses, so a process with a cap on those may have only a few. */
async function* orTakenBack(
  results: Results,
  runs: readonly RemoteRun[],
  takeBack: () => Results,
): AsyncGenerator<TaskResult, void, void> {
  let hasGiven = false
  try {
    for await (const result of results) {
      hasGiven ||= result.length > 0 || result.partial !== undefined
      yield result
    }
  } catch (error) {
    if (hasGiven || !lacksMemory(error)) throw error
    for (const run of runs) run.cancel()
    yield* takeBack()
  }
}

/**
 * Each run may get `budget` bytes ahead. If there are no workers after all, or one has no memory to start with,
 * `takeBack` runs the whole portion on this thread.
 */
export function startPortion(
  { tasks, origins, isEcho }: Portion,
  workers: readonly PoolWorker[],
  access: Access,
  budget: number,
  takeBack: () => Results,
): { runs: RemoteRun[]; results: Results } {
  const runs = workers.length === 0 ? [] : tasks.map(part => new RemoteRun(idlest(workers), part, access, budget))
  const parts = runs.map(run => run.results())
  const results =
    runs.length === 0 ? takeBack() : orTakenBack(parts.length > 1 ? zip(parts, origins) : parts[0], runs, takeBack)
  return { runs, results: isEcho ? partialsOf(results) : results }
}
