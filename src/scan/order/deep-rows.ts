// Finds a few rows that lie far down an order, without sorting those before them. As in Floyd and Rivest's selection, a sample
// of the keys gives two bounds that enclose the rows. A second pass counts the rows before those, and sorts only the ones between.

import { Evaluator } from '../../expr/evaluator.js'
import { type ColumnRef, type Condition, combine } from '../../expr/expression.js'
import { KeySpace } from '../../expr/key-space.js'
import { type FixedVector, noNulls, type Vector, type VectorBatch } from '../../vector/vector.js'
import { Workspace } from '../../wasm/workspace.js'
import { selectRowGroups } from '../plan/planner.js'
import type { Execution } from '../run.js'
import { windowOf } from '../slices.js'
import { PositionCursor } from '../take/positions.js'
import { RowCounts } from '../take/row-counts.js'
import { samplePositions } from '../take/sample.js'
import { Bound, reversed, rowsAt } from './bound.js'
import { deepBudget, KEY_BATCH_SIZE, keysOf, planOf, Reader } from './reader.js'
import type { KeyShape } from './records.js'
import { Sorter } from './sorter.js'

/** A top-N holds all the rows down to `depth`, but may skip row groups. That repays in a table of this many rows or more. */
export const rowsToRepayTop = (depth: number): number => 32 * depth

/** A row's position before sorting, which decides ties. */
const POSITION: KeyShape = { type: { kind: 'float', bits: 64 }, descending: false, nullsFirst: false }

/** Conditions on the keys, which are named by their positions. */
interface Bracket {
  readonly before: Condition | boolean
  readonly within: Condition | boolean
}

const EVERYTHING: Bracket = { before: false, within: true }

/** Gives `use` the keys of all the rows that pass, and after them the rows' positions. */
function readKeys(execution: Execution, use: (batch: VectorBatch) => Promise<void>): Promise<void> {
  const reader = new Reader(execution)
  let position = 0
  const tasks = reader.tasksOf(selectRowGroups(reader.planning), keysOf(execution))
  return reader.read(tasks, KEY_BATCH_SIZE, ({ length, vectors }) => {
    const values = new Float64Array(length)
    for (let i = 0; i < length; i++) values[i] = position + i
    position += length
    return use({ length, vectors: [...vectors, { kind: 'fixed', ...noNulls(length), values }] })
  })
}

/** What most likely encloses the ranks from `first` to `last`, among `total` rows. */
async function bracketOf(execution: Execution, first: number, last: number, total: number): Promise<Bracket> {
  if (last - first > total / 2) return EVERYTHING
  const size = Math.ceil(total ** (2 / 3))
  const margin = (deepBudget.margin * Math.sqrt(size)) / 2
  const ranks = [Math.floor((first / total) * size - margin), Math.ceil((last / total) * size + margin)]
  const plan = planOf(execution)
  const keys = [...plan.keys, POSITION]
  const sample = new PositionCursor(samplePositions(size, total, 0))
  const [floor, ceiling] = await Sorter.keysAt({ ...plan, keys }, ranks, sorter =>
    readKeys(execution, batch => sorter.add(rowsAt(batch, Int32Array.from(sample.within(batch.length))))),
  )
  return {
    before: floor ? new Bound(keys, floor, false).condition : false,
    within: combine('and', [
      floor ? new Bound(reversed(keys), floor, true).condition : true,
      ceiling ? new Bound(keys, ceiling, true).condition : true,
    ]),
  }
}

function split(batch: VectorBatch, bracket: Bracket): Promise<{ before: number; within: VectorBatch }> {
  return Workspace.use(workspace => {
    const evaluator = new Evaluator(new KeySpace(workspace))
    const vectorOf = ({ names }: ColumnRef): Vector => batch.vectors[Number(names[0])]
    /** Undefined if all rows pass. */
    const select = (condition: Condition | boolean): { length: number; positions: Int32Array } | undefined => {
      if (typeof condition !== 'boolean') return evaluator.select(condition, vectorOf, batch.length)
      return condition ? undefined : { length: 0, positions: new Int32Array(0) }
    }
    const before = (select(bracket.before) ?? batch).length
    const kept = select(bracket.within)
    return { before, within: kept ? rowsAt(batch, kept.positions) : batch }
  })
}

/** The positions of the rows that have these ranks. Undefined if the bracket misses any. */
async function positionsWithin(
  execution: Execution,
  bracket: Bracket,
  ranks: Float64Array,
): Promise<Float64Array | undefined> {
  let before = 0
  const plan = { ...planOf(execution), payload: [POSITION], slices: [] }
  const sorted = Sorter.sort(plan, KEY_BATCH_SIZE, sorter =>
    readKeys(execution, async batch => {
      const parts = await split(batch, bracket)
      const { length, vectors } = parts.within
      before += parts.before
      await sorter.add({ length, vectors: [...vectors.slice(-1), ...vectors.slice(0, -1)] })
    }),
  )
  const positions = new Float64Array(ranks.length)
  let cursor: PositionCursor | undefined
  let found = 0
  for await (const { length, vectors } of sorted) {
    if (before > ranks[0]) break
    cursor ??= new PositionCursor(ranks.map(rank => rank - before))
    for (const row of cursor.within(length)) positions[found++] = (vectors[0] as FixedVector).values[row] as number
    if (found === ranks.length) return positions
  }
  return undefined
}

/** The rows that have these ascending, different ranks in the query's order. `counts` must be of all its rows. */
export async function* deepRows(
  execution: Execution,
  counts: RowCounts,
  ranks: Float64Array,
): AsyncGenerator<VectorBatch, void, void> {
  if (ranks.length === 0) return
  const bracket = await bracketOf(execution, ranks[0], ranks[ranks.length - 1], counts.total)
  const positions =
    (await positionsWithin(execution, bracket, ranks)) ?? (await positionsWithin(execution, EVERYTHING, ranks))
  if (!positions) throw counts.mismatch()
  yield* counts.rowsAt(positions)
}

/** The rows of the query's slices, `count` at most. Undefined if a top-N of `depth` rows, where one is possible, repays. */
export async function deepWindow(
  execution: Execution,
  depth: number | undefined,
  count: number,
): Promise<AsyncIterable<VectorBatch> | undefined> {
  const enough = depth === undefined ? Number.POSITIVE_INFINITY : rowsToRepayTop(depth)
  const counts = await RowCounts.of(execution, enough, count)
  if (counts.total >= enough) return undefined
  const { start, end } = windowOf(execution.query.slices, counts.total)
  return deepRows(
    execution,
    counts,
    new Float64Array(end - start).map((_, i) => start + i),
  )
}
