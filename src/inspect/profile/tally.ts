import type { Key } from '../../expr/keys.js'
import type { Address } from '../../wasm/kernels.js'
import type { Entries, EntrySpace } from '../entries.js'
import { type Counted, Sample } from './sample.js'
import { Sketch } from './sketch.js'

/** Longer values are told apart whole, but kept only this far. */
export const KEPT_BYTES = 256

export interface Estimates {
  readonly sketch: Sketch
  readonly sample: Sample
}

/** Exact counts of up to `capacity` values, which must be below 2^16. */
export class Tally {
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
    space.kernels.addToTally(hashes, weights, count, ...table, found)
    const [taken, added] = space.integers(found, 2)
    for (const index of space.integers(found + 8, added)) this.#keys.push(keyAt(index, KEPT_BYTES))
    space.integers(weights, taken).fill(0)
    return taken === count
  }

  /** What stands in for it once it is full. */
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
