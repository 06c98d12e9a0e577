// Runs a query, from left to right: the planner gives tasks, the executor runs them, and a sink merges what they hand on.

import { Lifetime, onAbort } from '../base/abort.js'
import type { BufferPool } from '../base/buffer-pool.js'
import type { ErrorPlace } from '../base/errors.js'
import type { RowRanges } from '../base/row-ranges.js'
import { testsIn } from '../expr/expression.js'
import { isComputed } from '../expr/predicate.js'
import { Batch, RowView } from '../vector/batch.js'
import { expandInKernel } from '../vector/expand.js'
import { piecesOf } from '../vector/footprint.js'
import type { VectorBatch } from '../vector/vector.js'
import type { AggregateRequest, Aggregation } from './aggregate/functions.js'
import type { AggregateResult } from './aggregate/result.js'
import { callsIn, compute } from './computing.js'
import { Executor } from './execute/executor.js'
import { loadAggregates, openSink } from './open-sink.js'
import type { ScanOptions } from './options.js'
import { buildTask } from './plan/build-task.js'
import { planTasks } from './plan/planner.js'
import { boxes } from './plan/prune.js'
import type { Planning, RowGroupSelection } from './plan/row-group.js'
import { bindQuery, rowsOf, type Steps } from './query.js'
import type { Sink } from './sink.js'
import { sliceRowGroups } from './slices.js'
import { StatsKeeper } from './stats.js'
import { readingOf, type Table } from './table.js'

/** All that a scan says, from which a run starts. */
export interface ScanDescription {
  readonly table: Table
  readonly steps: Steps
  readonly options: ScanOptions
}

/** One run of a query. */
export interface Execution extends Planning {
  readonly threads?: number
  /** Present if batches are released once they have been used. */
  readonly buffers?: BufferPool
  /** Whether groups must come in the same order on each run, as a sample of them needs. */
  readonly ordersGroups?: boolean
  /** For imported text, the only rows to read. The query then has no filter, order or slices. */
  readonly textRows?: RowRanges
  /** Takes the place of `runQuery` for a query that has stages. */
  readonly run?: typeof runQuery
}

/** Loads what the scan needs, and binds it. */
export async function begin(
  { table, steps, options: { threads, signal, onProgress } }: ScanDescription,
  request?: AggregateRequest,
  keeper: StatsKeeper = new StatsKeeper(onProgress),
): Promise<Execution> {
  const { aliases, order, predicates } = steps
  await table.ready?.()
  if (
    aliases ||
    order?.some(({ term }) => term.op !== 'column') ||
    predicates.some(part => isComputed(part, table.limits))
  )
    await compute.load()
  const aggregation = request && (await (await loadAggregates()).bindAggregation(request, table, aliases))
  signal?.throwIfAborted()
  const query = bindQuery(table, steps, aggregation && (() => aggregation))
  await compute.loaded?.prepare(callsIn(query))
  if (testsIn(query.filter).some(({ op }) => op === 'box')) await boxes.load()
  return { query, table, keeper, threads, signal }
}

/** A second query, whose answer an offset or a tail needs first: how many of some rows pass, up to `most`. */
export async function countMatches(
  executor: Executor,
  selection: RowGroupSelection,
  most: number = Number.POSITIVE_INFINITY,
): Promise<number> {
  let matches = 0
  for await (const [{ passed }] of executor.run([await buildTask(selection, rowsOf([]), most)])) {
    matches += passed
    selection.group.file.planning.keeper.advance(0)
  }
  return matches
}

/**
 * Gives what `present` makes of each thing that the query's sink hands on. `cancelled` is this run's alone:
 * `AbortSignal.any` would leave a trace of each run on the scan's own signal, which may be shared.
 */
export async function* runQuery<Result>(
  execution: Execution,
  present: (batch: VectorBatch, origin: ErrorPlace) => readonly Result[],
  cancelled?: AbortSignal,
): AsyncGenerator<Result, void, void> {
  const { query, table, keeper, threads } = execution
  const lifetime = new Lifetime(execution.signal)
  const { signal } = lifetime
  onAbort(cancelled, () => lifetime.end())
  let sink: Sink
  try {
    sink = await openSink(query, table.limits)
    const executor = new Executor(threads, signal, execution.buffers ?? sink.buffers)
    const planning = { ...execution, signal, sink }
    const { selections, limit } = await sliceRowGroups(planning, (some, most) => countMatches(executor, some, most))
    sink.wanted = limit

    for await (const [result, { file, rowGroup }] of executor.run(planTasks(planning, selections))) {
      // A blocking sink's state brings no news of rows.
      if (result.passed > 0 || result.length === 0) keeper.advance(Math.min(result.passed, sink.wanted))
      const ready = result.length > 0 ? await sink.merge(result) : undefined
      for (const presented of ready ? present(ready, { file: file.name, rowGroup }) : []) {
        lifetime.pause()
        yield presented
        lifetime.resume()
      }
      if (sink.wanted === 0) break
    }
  } finally {
    lifetime.end()
  }
  for await (const last of sink.finish(execution.signal)) yield* present(last, {})
}

export async function batchesOf<Row>(
  execution: Execution,
  cancelled?: AbortSignal,
): Promise<AsyncIterable<Batch<Row>>> {
  const { table } = execution
  const { columns: fields } = execution.query
  const view = new RowView(fields, { ...(await readingOf(table, fields)), threads: execution.threads })
  const supply = { buffers: execution.buffers, expand: expandInKernel }
  const present = (rows: VectorBatch, origin: ErrorPlace): Batch<Row>[] =>
    piecesOf(rows, fields, view.options).map(piece => new Batch(view, piece, origin, supply))
  return (execution.run ?? runQuery)(execution, present, cancelled)
}

export async function aggregateOf(execution: Execution): Promise<AggregateResult> {
  const { query, table, signal } = execution
  const [{ AggregateResult }, reading] = await Promise.all([loadAggregates(), readingOf(table, query.fields)])
  const states = (execution.run ?? runQuery)(execution, state => [state])
  return AggregateResult.of(states, query as Aggregation, reading, signal)
}
