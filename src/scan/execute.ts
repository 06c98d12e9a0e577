// Runs a query: plans its jobs, and gathers what they give.

import { onAbort } from '../base/abort.js'
import { Batch, RowView } from '../vector/batch.js'
import { piecesOf, sliceOf } from '../vector/footprint.js'
import { Lifetime } from './lifetime.js'
import { buildJob, type Job } from './plan/build-task.js'
import type { Candidate, Planning } from './plan/planning.js'
import { sliceCandidates } from './plan/slices.js'
import { readingOf } from './reading.js'
import type { ScanStats } from './stats.js'
import { Dispatcher } from './threads/dispatcher.js'

export interface Execution extends Planning {
  readonly threads?: number
  readonly onProgress?: (stats: ScanStats) => void
}

const finite = (count: number): number | undefined => (Number.isFinite(count) ? count : undefined)

export function advance({ keeper: { stats }, onProgress }: Execution, rows: number): void {
  stats.rows += rows
  onProgress?.({ ...stats })
}

/** `cancelled` is this run's alone. `AbortSignal.any` would leave a trace of each run on the other, which may be shared. */
export async function* batchesOf<Row>(
  execution: Execution,
  cancelled?: AbortSignal,
): AsyncGenerator<Batch<Row>, void, void> {
  const lifetime = new Lifetime(execution.signal)
  onAbort(cancelled, () => lifetime.end())
  yield* lifetime.spanning(readBatches<Row>({ ...execution, signal: lifetime.signal }))
}

async function* readBatches<Row>(execution: Execution): AsyncGenerator<Batch<Row>, void, void> {
  const { output, table } = execution.query
  const dispatcher = new Dispatcher(execution.threads, execution.signal)
  const view = new RowView(output, await readingOf(table, output))

  async function countMatches(candidate: Candidate, most: number): Promise<number> {
    let matches = 0
    for await (const [{ length }] of dispatcher.run([await buildJob(candidate, { output: [], take: finite(most) })])) {
      matches += length
      advance(execution, 0)
    }
    return matches
  }

  const sliced = await sliceCandidates(execution, countMatches)
  let wanted = sliced.take
  async function* jobs(): AsyncGenerator<Job, void, void> {
    for await (const candidate of sliced.candidates) {
      yield buildJob(candidate, { output, take: candidate.filter.length > 0 ? finite(wanted) : undefined })
    }
  }

  for await (const [result, { file, rowGroup }] of dispatcher.run(jobs())) {
    const length = Math.min(result.length, wanted)
    const batch = length < result.length ? sliceOf(result, 0, length) : result
    wanted -= length
    advance(execution, length)
    for (const piece of length > 0 ? piecesOf(batch, output, view.options) : [])
      yield new Batch(view, piece, { file: file.name, rowGroup })
    if (wanted === 0) return
  }
}
