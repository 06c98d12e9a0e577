// How often values occur, in bounded memory: exactly while they are few, and otherwise by a sketch and a sample.

import type { Key } from '../../expr/keys.js'
import type { Address } from '../../wasm/kernels.js'
import type { Entries, EntrySpace } from '../entries.js'
import { type Counted, Sample } from './sample.js'

// Counts distinct values in a few kilobytes.

/** 2^14 registers give a standard error of 0.8%. */
const SKETCH_BITS = 14
const REGISTERS = 2 ** SKETCH_BITS
const MOST_RANK = 65 - SKETCH_BITS

/** What Ertl's estimator puts in place of the empty registers, so that small counts need no formula of their own. */
function sigma(emptyFraction: number): number {
  let [sum, power] = [emptyFraction, emptyFraction]
  for (let weight = 1; power > 0 && power < 1; weight *= 2) {
    power *= power
    sum += power * weight
  }
  return sum
}

/** HyperLogLog. */
class Sketch {
  readonly #space: EntrySpace
  readonly #ranks: Address

  constructor(space: EntrySpace) {
    this.#space = space
    this.#ranks = space.allocate(REGISTERS)
  }

  add(hashes: Address, count: number, weights: Address = 0): void {
    this.#space.kernels.addToSketch(hashes, weights, count, this.#ranks, SKETCH_BITS)
  }

  get estimate(): number {
    const ranks = this.#space.slice(this.#ranks, REGISTERS)
    const withRank = new Uint32Array(MOST_RANK + 1)
    for (let i = 0; i < REGISTERS; i++) withRank[ranks[i]]++
    const filled = withRank.reduce((sum, count, rank) => (rank === 0 ? 0 : sum + count * 2 ** -rank), 0)
    return REGISTERS ** 2 / (2 * Math.LN2) / (filled + REGISTERS * sigma(withRank[0] / REGISTERS))
  }
}

/** Longer values are told apart whole, but kept only this far. */
export const KEPT_BYTES = 256

export interface Estimates {
  readonly sketch: Sketch
  readonly sample: Sample
}

/** Exact counts of up to `capacity` values, which must be below 2^16. */
class ValueCounts {
  readonly #space: EntrySpace
  readonly #capacity: number
  readonly #keys: Key[] = []
  readonly #mask: number
  readonly #slots: Address
  readonly #hashes: Address
  readonly #counts: Address

  constructor(space: EntrySpace, capacity: number) {
    this.#space = space
    this.#capacity = capacity
    // At most a quarter full, so that few probes take a second step.
    this.#mask = 2 ** Math.ceil(Math.log2(4 * capacity)) - 1
    this.#slots = space.allocate(2 * (this.#mask + 1))
    this.#hashes = space.allocate(8 * capacity)
    this.#counts = space.allocate(8 * capacity)
  }

  get size(): number {
    return this.#keys.length
  }

  get counted(): Counted[] {
    return this.#keys.map((key, i) => ({ key, count: this.#space.view.getFloat64(this.#counts + 8 * i, true) }))
  }

  /** Takes the weights of what it counts out of the entries. False if there was no room for all of them. */
  add({ weights, count, keyAt }: Entries, hashes: Address): boolean {
    const space = this.#space
    const found = space.results.reserve(8 + 4 * this.#capacity)
    const table = [this.#slots, this.#mask, this.#hashes, this.#counts, this.size, this.#capacity] as const
    space.kernels.countByHash(hashes, weights, count, ...table, found)
    const [taken, added] = space.integers(found, 2)
    for (const index of space.integers(found + 8, added)) this.#keys.push(keyAt(index, KEPT_BYTES))
    space.integers(weights, taken).fill(0)
    return taken === count
  }

  /** The sketch and the sample that replace the exact counts once the table is full. */
  toEstimates(): Estimates {
    const sketch = new Sketch(this.#space)
    sketch.add(this.#hashes, this.size)
    const sample = new Sample(this.#capacity)
    let total = 0
    const totals = this.counted.map(({ count }) => (total += count))
    sample.add(totals, this.#space.integers(this.#hashes, 2 * this.size), index => this.#keys[index])
    return { sketch, sample }
  }
}

export class Distribution {
  readonly #capacity: number
  #state: ValueCounts | Estimates
  #values = 0

  constructor(space: EntrySpace, capacity: number) {
    this.#capacity = capacity
    this.#state = new ValueCounts(space, capacity)
  }

  get isExact(): boolean {
    return this.#state instanceof ValueCounts
  }

  get distinct(): number {
    if (this.#state instanceof ValueCounts) return this.#state.size
    return Math.min(Math.max(Math.round(this.#state.sketch.estimate), this.#capacity + 1), this.#values)
  }

  /** Each value that was seen or sampled, and how many values one occurrence stands for. */
  counts(): { counted: Counted[]; scale: number } {
    if (this.#state instanceof ValueCounts) return { counted: this.#state.counted, scale: 1 }
    const { sample } = this.#state
    return { counted: sample.counted, scale: this.#values / sample.length }
  }

  /** Counts the entries, and overwrites their weights. */
  add(entries: Entries): void {
    const { space, keys, offsets, weights, count, values, keyAt } = entries
    this.#values += values
    const hashes = space.hashes.reserve(8 * count)
    space.kernels.hashKeys(keys, offsets, count, hashes)
    if (this.#state instanceof ValueCounts) {
      if (this.#state.add(entries, hashes)) return
      this.#state = this.#state.toEstimates()
    }
    this.#state.sketch.add(hashes, count, weights)
    const totals = space.results.reserve(4 * count)
    space.kernels.runningTotals(weights, count, totals)
    this.#state.sample.add(space.integers(totals, count), space.integers(hashes, 2 * count), i => keyAt(i, KEPT_BYTES))
  }
}
