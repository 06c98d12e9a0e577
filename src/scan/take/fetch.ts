// Reads rows by their positions, and gives them in the order in which they were asked for. `take`, `sample` and the winners
// of an order all end here.

import { positionsIn } from '../../vector/take.js'
import { noNulls, type VectorBatch } from '../../vector/vector.js'
import { Executor } from '../execute/executor.js'
import { rowsAt } from '../order/bound.js'
import type { KeyShape } from '../order/records.js'
import { Sorter } from '../order/sorter.js'
import { buildTask } from '../plan/build-task.js'
import type { RowGroupSelection } from '../plan/row-group.js'
import type { Execution } from '../run.js'
import type { PlannedTask } from '../task.js'

type Batches = AsyncIterable<VectorBatch>

const RANK: KeyShape = { type: { kind: 'integer', bits: 32, signed: true }, descending: false, nullsFirst: false }
/** A row that is repeated is copied so many times at once, which even a wide one can bear. */
const COPIES_AT_ONCE = 256

/** How rows that are read in the order of their positions become the rows that were asked for. */
export interface Reordering {
  /** Each row's place in the result. One that is wanted several times has an entry for each. */
  readonly ranks: Int32Array
  /** Present if any row is wanted twice: for each of `ranks`, which of the rows that are read it is. */
  readonly sources?: Int32Array
}

const RADIX = 4096

/** The indexes of some positions, in the order of those. It is a radix sort, since a comparator takes several times as long. */
function sortedIndexes(positions: Float64Array): Int32Array {
  const last = positions.reduce((most, position) => Math.max(most, position), 0)
  let indexes = positionsIn(0, positions.length)
  for (let unit = 1; unit <= last; unit *= RADIX) {
    const digits = new Uint16Array(positions.length)
    const starts = new Int32Array(RADIX + 1)
    for (let i = 0; i < digits.length; i++) {
      digits[i] = (positions[i] / unit) & (RADIX - 1)
      starts[digits[i] + 1]++
    }
    for (let digit = 1; digit < RADIX; digit++) starts[digit] += starts[digit - 1]
    const sorted = new Int32Array(indexes.length)
    for (let i = 0; i < indexes.length; i++) sorted[starts[digits[indexes[i]]]++] = indexes[i]
    indexes = sorted
  }
  return indexes
}

/** The different positions among some, ascending. `reordering` is absent if they were given so. */
export function inReadingOrder(given: Float64Array): { positions: Float64Array; reordering?: Reordering } {
  if (given.every((position, i) => i === 0 || position > given[i - 1])) return { positions: given }
  const ranks = sortedIndexes(given)
  const [positions, sources] = [new Float64Array(given.length), new Int32Array(given.length)]
  let count = 0
  for (let i = 0; i < ranks.length; i++) {
    if (i === 0 || given[ranks[i]] !== positions[count - 1]) positions[count++] = given[ranks[i]]
    sources[i] = count - 1
  }
  return { positions: positions.subarray(0, count), reordering: count < given.length ? { ranks, sources } : { ranks } }
}

/** Hands out ascending positions to the runs of rows that hold them. */
export class PositionCursor {
  readonly #positions: Float64Array
  #next = 0
  #start = 0

  constructor(positions: Float64Array) {
    this.#positions = positions
  }

  /** Those among the next `count` rows, counted from the first of these. */
  within(count: number): Float64Array {
    const [first, start] = [this.#next, this.#start]
    this.#start += count
    while (this.#next < this.#positions.length && this.#positions[this.#next] < this.#start) this.#next++
    return this.#positions.subarray(first, this.#next).map(position => position - start)
  }
}

/** The rows at some ascending positions of a stream. It reads no further than the last. */
export async function* rowsAtPositions(batches: Batches, positions: Float64Array): Batches {
  const cursor = new PositionCursor(positions)
  let left = positions.length
  for await (const batch of left > 0 ? batches : []) {
    const rows = Int32Array.from(cursor.within(batch.length))
    if (rows.length > 0) yield rows.length === batch.length ? batch : rowsAt(batch, rows)
    left -= rows.length
    if (left === 0) return
  }
}

/** The query's outputs for rows that have been located. Only their pages are read. */
export async function* fetched(
  { query, keeper, threads, signal }: Execution,
  located: readonly RowGroupSelection[],
): Batches {
  async function* tasks(): AsyncGenerator<PlannedTask, void, void> {
    for (const selection of located) yield buildTask(selection, query)
  }
  for await (const [result] of new Executor(threads, signal).run(tasks())) {
    keeper.advance(0)
    if (result.length > 0) yield result
  }
}

/** The batches hold the query's outputs. They go through the sort, which spills what does not fit in memory. */
export function reordered(
  batches: Batches,
  reordering: Reordering | undefined,
  { query, table, signal }: Execution,
): Batches {
  if (!reordering) return batches
  const { ranks, sources } = reordering
  const plan = { payload: query.outputs, keys: [RANK], slices: [], limits: table.limits, signal }
  return Sorter.sort(plan, query.batchSize, async sorter => {
    let [read, ranked] = [0, 0]
    function add({ length, vectors }: VectorBatch): Promise<void> {
      const values = ranks.subarray(ranked, ranked + length)
      ranked += length
      return sorter.add({ length, vectors: [...vectors, { kind: 'fixed', ...noNulls(length), values }] })
    }
    for await (const batch of batches) {
      const first = read
      read += batch.length
      if (!sources) await add(batch)
      while (sources && sources[ranked] < read) {
        const next = sources.subarray(ranked, ranked + Math.max(batch.length, COPIES_AT_ONCE))
        const end = next.findIndex(source => source >= read)
        const copies = next.subarray(0, end < 0 ? next.length : end).map(source => source - first)
        await add(rowsAt(batch, copies))
      }
    }
  })
}
