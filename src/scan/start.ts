// Starts a run of what a scan describes: it loads as much of the engine as that needs, and reports the run's figures at its end.

import type { BufferPool } from '../base/buffer-pool.js'
import { once } from '../base/lazy.js'
import type { Batch } from '../vector/batch.js'
import type { AggregateRequest } from './aggregate/functions.js'
import type { AggregateResult } from './aggregate/result.js'
import type { Execution, ScanDescription } from './run.js'
import { StatsKeeper } from './stats.js'

/** Loaded on first use, so that a look at a schema or a footer starts sooner. */
const loadEngine = once(() => import('./run.js'))

const loadStages = once(() => import('./stages/run.js'))

export const DEFAULT_BATCH_SIZE = 65_536

export async function executionOf(
  description: ScanDescription,
  request?: AggregateRequest,
  keeper?: StatsKeeper,
): Promise<Execution> {
  const execution = await (await loadEngine()).begin(description, request, keeper)
  const { query, table } = execution
  return query.order || table.input || table.text ? { ...execution, run: (await loadStages()).runStages } : execution
}

/** With `buffers`, the consumer releases each batch when it has done with it. */
export async function* startBatches<Row>(
  description: ScanDescription,
  cancelled?: AbortSignal,
  buffers?: BufferPool,
): AsyncGenerator<Batch<Row>, void, void> {
  const { onProgress, onStats } = description.options
  const keeper = new StatsKeeper(onProgress)
  try {
    const execution = await executionOf(description, undefined, keeper)
    yield* await (await loadEngine()).batchesOf<Row>(execution.run ? execution : { ...execution, buffers }, cancelled)
  } finally {
    onStats?.({ ...keeper.stats })
  }
}

export async function startAggregate(
  description: ScanDescription,
  request: AggregateRequest,
): Promise<AggregateResult> {
  const { onProgress, onStats } = description.options
  const keeper = new StatsKeeper(onProgress)
  try {
    return await (await loadEngine()).aggregateOf(await executionOf(description, request, keeper))
  } finally {
    onStats?.({ ...keeper.stats })
  }
}
