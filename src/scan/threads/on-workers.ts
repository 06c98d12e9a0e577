// Starts a task on workers. It is loaded only once a scan is large enough to use them.

import { runInline } from '../run/run-task.js'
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

/** Each run may get `budget` bytes ahead. If there are no workers after all, the parts run on this thread. */
export function startPortion(
  { tasks, origins, isEcho }: Portion,
  workers: readonly PoolWorker[],
  access: Access,
  budget: number,
): { runs: RemoteRun[]; results: AsyncIterable<TaskResult> } {
  const runs = workers.length === 0 ? [] : tasks.map(part => new RemoteRun(idlest(workers), part, access, budget))
  const parts = tasks.map((part, i) => runs[i]?.results() ?? runInline(part, access))
  return { runs, results: parts.length > 1 ? zip(parts, origins) : isEcho ? partialsOf(parts[0]) : parts[0] }
}
