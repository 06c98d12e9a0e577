// Runs `take` and `sample`: it settles which positions of a scan's result are wanted, and gets those rows by the cheapest way
// that the scan allows.

import { InvalidArgumentError } from '../../base/errors.js'
import { checkBatchBytes } from '../../base/limits.js'
import { appendRun, type RowRanges } from '../../base/row-ranges.js'
import { columnsIn, type Value } from '../../expr/expression.js'
import { type Field, isNested } from '../../schema/field.js'
import type { VectorBatch } from '../../vector/vector.js'
import { deepRows, rowsToRepayTop } from '../order/deep-rows.js'
import { deepBudget, prepareKeys } from '../order/reader.js'
import { sortedScan } from '../order/sort.js'
import type { Planning, RowGroupSelection } from '../plan/row-group.js'
import { bindQuery, fieldsReadBy, rowsOf, type Slice } from '../query.js'
import { begin, type Execution } from '../run.js'
import { windowOf } from '../slices.js'
import type { Choice, TableInput } from '../table.js'
import { type Reordering, reordered } from './fetch.js'
import { inReadingOrder, rowsAtPositions } from './positions.js'
import { RowCounts } from './row-counts.js'
import { samplePositions } from './sample.js'

type Batches = AsyncIterable<VectorBatch>
/** Gives the rows of any query. */
type Run = (execution: Execution) => Batches

const ALL = Number.POSITIVE_INFINITY

/** Whether it has a group of which only the nulls are wanted. */
const isHollow = ({ type, children }: Field): boolean =>
  isNested(type) && (children.length === 0 || children.some(isHollow))

/** The query from which a table's rows are chosen, cut down to the columns that the table's own query touches. */
export async function sourceOf(execution: Execution): Promise<Execution> {
  const { table: chosen, query, threads, signal, keeper, ordersGroups } = execution
  const { table, steps: own } = chosen.input as TableInput
  const steps = { ...own, pushdown: query.pushdown, batchSize: query.batchSize }
  const source = await begin({ table, steps, options: { threads, signal } }, undefined, keeper)
  const kept = query.checked.map((touched): { field: Field; output: Value } => {
    const position = chosen.fields.findIndex(({ name }) => name === touched.name)
    const [field, output] = [chosen.fields[position], source.query.outputs[position]]
    const mayPrune = output.op === 'column' && output.children === field.children && !isHollow(touched)
    return mayPrune ? { field: touched, output: { ...output, children: touched.children } } : { field, output }
  })
  const narrowed = bindQuery(table, steps, () => ({ ...rowsOf([]), outputs: kept.map(({ output }) => output) }))
  return { ...source, ordersGroups, query: { ...narrowed, columns: kept.map(({ field }) => field) } }
}

/** What a choice asks for, before the number of rows is known. */
class Request {
  /** How many rows must be counted, before the slices, to settle the positions. */
  readonly enough: number
  /** The most different rows that it wants. */
  readonly most: number
  /** For `take`, its different positions. */
  readonly ascending: Float64Array | undefined
  readonly reordering: Reordering | undefined
  readonly #choice: Choice
  readonly #source: Execution

  constructor(choice: Choice, source: Execution) {
    const { slices } = source.query
    const { start, end } = windowOf(slices, ALL)
    const read = 'positions' in choice ? inReadingOrder(choice.positions) : undefined
    const reach = read ? start + (read.positions.at(-1) ?? -1) + 1 : ALL
    this.enough = slices.some(({ kind }) => kind === 'tail') ? ALL : Math.min(reach, end)
    this.most = read?.positions.length ?? (choice as { rows: number }).rows
    this.ascending = read?.positions
    this.reordering = read?.reordering
    this.#choice = read ?? choice
    this.#source = source
  }

  /** The wanted positions before the slices, ascending. Undefined for a sample that has all the rows. */
  positionsAmong(total: number): Float64Array | undefined {
    const choice = this.#choice
    const { query, table } = this.#source
    const { start, end } = windowOf(query.slices, total)
    if ('positions' in choice) {
      const last = choice.positions.at(-1) ?? -1
      if (last >= end - start) throw pastTheEnd(last, end - start)
      return choice.positions.map(position => start + position)
    }
    if (choice.rows >= end - start) return undefined
    checkBatchBytes(`the list of a sample's ${choice.rows} positions`, 8 * choice.rows, table.limits)
    return samplePositions(choice.rows, end - start, choice.seed).map(position => start + position)
  }
}

const pastTheEnd = (position: number, rows: number): InvalidArgumentError =>
  new InvalidArgumentError(
    `take was given the position ${position}, but the scan has ${rows === 1 ? '1 row' : `${rows} rows`}; the first is at 0`,
  )

const withSlices = (execution: Execution, slices: readonly Slice[]): Execution => ({
  ...execution,
  query: { ...execution.query, slices },
})

async function* fromFiles(request: Request, source: Execution, run: Run): Batches {
  const { order } = source.query
  const enough = order && request.enough >= deepBudget.leastDepth ? rowsToRepayTop(request.enough) : request.enough
  const counts = await RowCounts.of(source, enough, request.most)
  const positions = request.positionsAmong(counts.total)
  if (!positions) return yield* run(source)
  let rows = counts.rowsAt(positions)
  if (order) {
    const [first, depth] = [positions[0], positions[positions.length - 1] + 1]
    const slices = [
      { kind: 'offset', rows: first },
      { kind: 'limit', rows: depth - first },
    ] as const
    await prepareKeys(source)
    rows =
      depth >= deepBudget.leastDepth && counts.total < Math.min(enough, rowsToRepayTop(depth))
        ? deepRows(source, counts, positions)
        : rowsAtPositions(
            sortedScan(withSlices(source, slices)),
            positions.map(position => position - first),
          )
  }
  for await (const batch of reordered(rows, request.reordering, source)) {
    source.keeper.advance(batch.length)
    yield batch
  }
}

/** Text that is neither filtered nor sorted can be read from any row on. */
function textRowsOf(request: Request, { query, table }: Execution): RowRanges | undefined {
  const isPlaced = query.filter.length + query.impossible.length === 0 && !query.order
  const positions = table.text && isPlaced && request.positionsAmong(table.text.rowCount)
  if (!positions) return undefined
  const rows: number[] = []
  for (const position of positions) appendRun(rows, position, position + 1)
  return rows
}

/** A result that is computed has to be read from its start. */
function takenFromStream({ ascending, reordering }: Request, source: Execution, run: Run): Batches {
  const positions = ascending as Float64Array
  async function* counted(): Batches {
    let total = 0
    for await (const batch of run(source)) {
      total += batch.length
      yield batch
    }
    throw pastTheEnd(positions[positions.length - 1], total)
  }
  return reordered(rowsAtPositions(counted(), positions), reordering, source)
}

/** It is computed twice, first for its number of rows. */
async function* sampledFromStream(choice: Choice, source: Execution, run: Run): Batches {
  const { query } = source
  const counting = {
    ...query,
    outputs: [],
    order: undefined,
    checked: fieldsReadBy(query, [], columnsIn(query.filter)),
  }
  let total = 0
  for await (const { length } of run({ ...source, query: counting })) total += length
  const positions = new Request(choice, withSlices(source, [])).positionsAmong(total)
  const rows = run({ ...source, ordersGroups: true })
  yield* positions ? rowsAtPositions(rows, positions) : rows
}

/** The rows that `take` or `sample` chooses of a query's result. */
export async function* chosenRows(choice: Choice, source: Execution, run: Run): Batches {
  const { table } = source
  const request = new Request(choice, source)
  if (request.most === 0) return
  if (!table.input && !table.text) return yield* fromFiles(request, source, run)
  const textRows = textRowsOf(request, source)
  if (textRows) yield* reordered(run({ ...withSlices(source, []), textRows }), request.reordering, source)
  else yield* request.ascending ? takenFromStream(request, source, run) : sampledFromStream(choice, source, run)
}

/** For `explain`: the same query, cut down to the chosen rows where metadata can tell which they are. */
export function withChoice(choice: Choice, source: Execution): Execution {
  const request = new Request(choice, source)
  if (source.table.text) return { ...source, textRows: textRowsOf(request, source) }
  async function locateChosen(planning: Planning): Promise<RowGroupSelection[] | undefined> {
    if (request.most === 0) return []
    const counts = await RowCounts.of(planning, request.enough, request.most)
    const positions = counts.isKnown && request.positionsAmong(counts.total)
    return positions ? counts.locate(positions) : undefined
  }
  return { ...source, locateChosen }
}
