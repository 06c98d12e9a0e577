// Runs a query that is more than tasks and a sink: one that has an order, or that reads text or the result of another.

import { Lifetime, onAbort } from '../../base/abort.js'
import type { ErrorPlace } from '../../base/errors.js'
import type { Field } from '../../schema/field.js'
import { sliceOf } from '../../vector/footprint.js'
import type { VectorBatch } from '../../vector/vector.js'
import { openSink } from '../open-sink.js'
import { sortedBatches, sortedByColumns, sortedScan } from '../order/sort.js'
import type { Slice } from '../query.js'
import { type Execution, runQuery } from '../run.js'
import { windowOf } from '../slices.js'
import type { StatsKeeper } from '../stats.js'
import type { Choice, TextRows } from '../table.js'
import { projected } from './project.js'
import { planText } from './text.js'

type Batches = AsyncIterable<VectorBatch>

/** The last batches, which hold at least `rows` rows if there are so many, and how many rows came before them and in all. */
async function lastOf(batches: Batches, rows: number): Promise<{ held: VectorBatch[]; before: number; total: number }> {
  const held: VectorBatch[] = []
  let [before, total] = [0, 0]
  for await (const batch of batches) {
    held.push(batch)
    total += batch.length
    while (held.length > 0 && total - before - held[0].length >= rows) before += (held.shift() as VectorBatch).length
  }
  return { held, before, total }
}

async function* sliced(batches: Batches, slices: readonly Slice[]): AsyncGenerator<VectorBatch, void, void> {
  const firstTail = slices.findIndex(({ kind }) => kind === 'tail')
  if (firstTail < 0) return yield* within(batches, windowOf(slices, Number.POSITIVE_INFINITY), 0)
  const { held, before, total } = await lastOf(sliced(batches, slices.slice(0, firstTail)), slices[firstTail].rows)
  yield* within(held, windowOf(slices.slice(firstTail), total), before)
}

/** The rows from `start` to `end`, of batches that begin at `position`. */
async function* within(
  batches: Batches | VectorBatch[],
  { start, end }: { start: number; end: number },
  position: number,
): AsyncGenerator<VectorBatch, void, void> {
  for await (const batch of start === end ? [] : batches) {
    const [from, to] = [Math.max(start - position, 0), Math.min(end - position, batch.length)]
    if (from < to) yield to - from === batch.length ? batch : sliceOf(batch, from, to)
    position += batch.length
    if (position >= end) return
  }
}

async function* aggregated(
  rows: Batches,
  { query, table, signal }: Execution,
): AsyncGenerator<VectorBatch, void, void> {
  const sink = await openSink(query, table.limits)
  for await (const batch of rows) await sink.merge({ ...batch, areRows: true } as VectorBatch)
  yield* sink.finish(signal)
}

/** The outputs of the rows that pass, and then the values of the order's keys. The batches have a vector for each of the `fields`. */
function passing(batches: Batches, fields: readonly Field[], { query, table, signal }: Execution): Batches {
  const { order = [], outputs, filter, impossible } = query
  const work = { filter, outputs: [...outputs, ...order.map(({ value }) => value)] }
  return projected(impossible.length > 0 ? [] : batches, { fields, limits: table.limits }, work, signal)
}

const arranged = (rows: Batches, execution: Execution, slices: readonly Slice[]): Batches =>
  execution.query.order ? sortedBatches(rows, execution) : sliced(rows, slices)

/** Reports progress after each batch. */
async function* reported(batches: Batches, keeper: StatsKeeper, countsRows: boolean): Batches {
  for await (const batch of batches) {
    keeper.advance(countsRows ? batch.length : 0)
    yield batch
  }
}

function outputOfText(text: TextRows, execution: Execution): Batches {
  const { query, keeper, threads, signal } = execution
  const { fields, rows, slices } = planText(query, text)
  const passed = passing(
    reported(text.read({ fields, rows: execution.textRows ?? rows, keeper, threads, signal }), keeper, false),
    fields,
    execution,
  )
  if (query.sink.kind === 'aggregate') return aggregated(reported(passed, keeper, true), execution)
  return reported(arranged(passed, execution, slices), keeper, true)
}

/** The rows of a table that is the result of another scan, with a vector for each of `fields`. */
interface Input {
  readonly batches: Batches
  readonly fields: readonly Field[]
}

async function chosenFor(execution: Execution): Promise<Input> {
  const { chosenRows, sourceOf } = await import('../take/take.js')
  const source = await sourceOf(execution)
  return {
    batches: chosenRows(execution.table.input?.choice as Choice, source, outputOf),
    fields: source.query.columns,
  }
}

async function computedFor(execution: Execution): Promise<Input> {
  const { table, ordersGroups } = execution
  // An order alone needs no aggregates.
  const [{ groupsOf, inputOf }, { firstRows }] = await Promise.all([import('./groups.js'), import('./distinct.js')])
  const input = { ...(await inputOf(execution)), ordersGroups }
  let batches: Batches = outputOf(input)
  const { sink } = input.query
  if (sink.kind === 'aggregate') {
    batches = groupsOf(batches, input, table)
    if (ordersGroups && sink.keyCount > 0) batches = sortedByColumns(batches, sink.keyCount, execution)
  } else if (table.input?.isDistinct) batches = firstRows(batches, input)
  return { batches, fields: table.fields }
}

/** What the query's sink hands on: its rows, or an aggregate's state. */
async function* outputOf(execution: Execution): AsyncGenerator<VectorBatch, void, void> {
  const { query, table } = execution
  if (table.merged) return yield* table.merged
  if (table.text) return yield* outputOfText(table.text, execution)
  if (!table.input)
    return yield* query.order
      ? reported(sortedScan(execution), execution.keeper, true)
      : runQuery(execution, batch => [batch])
  const { batches, fields } = await (table.input.choice ? chosenFor(execution) : computedFor(execution))
  const rows = passing(batches, fields, execution)
  yield* query.sink.kind === 'aggregate' ? aggregated(rows, execution) : arranged(rows, execution, query.slices)
}

/** As `runQuery`. */
export async function* runStages<Result>(
  execution: Execution,
  present: (batch: VectorBatch, origin: ErrorPlace) => readonly Result[],
  cancelled?: AbortSignal,
): AsyncGenerator<Result, void, void> {
  const lifetime = new Lifetime(execution.signal)
  onAbort(cancelled, () => lifetime.end())
  const { batchSize, sink } = execution.query
  try {
    for await (const batch of outputOf({ ...execution, signal: lifetime.signal })) {
      const size = sink.isBlocking ? batch.length : batchSize
      for (let start = 0; start < batch.length; start += size) {
        const piece = batch.length <= size ? batch : sliceOf(batch, start, Math.min(start + size, batch.length))
        for (const presented of present(piece, {})) {
          lifetime.pause()
          yield presented
          lifetime.resume()
          lifetime.signal.throwIfAborted()
        }
      }
    }
  } finally {
    lifetime.end()
  }
}
