// Puts wanted positions in the order in which rows are read, and finds them in runs of rows.

import { positionsIn } from '../../vector/take.js'
import type { VectorBatch } from '../../vector/vector.js'
import { rowsAt } from '../order/bound.js'
import type { Reordering } from './fetch.js'

type Batches = AsyncIterable<VectorBatch>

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
