// How often values occur, in bounded memory: exactly while they are few, and otherwise by a sketch and a sample.

import type { Entries, EntrySpace } from '../entries.js'
import type { Counted } from './sample.js'
import { type Estimates, KEPT_BYTES, Tally } from './tally.js'

export class Distribution {
  readonly #capacity: number
  #state: Tally | Estimates
  #values = 0

  constructor(space: EntrySpace, capacity: number) {
    this.#capacity = capacity
    this.#state = new Tally(space, capacity)
  }

  get isExact(): boolean {
    return this.#state instanceof Tally
  }

  get distinct(): number {
    if (this.#state instanceof Tally) return this.#state.size
    return Math.min(Math.max(Math.round(this.#state.sketch.estimate), this.#capacity + 1), this.#values)
  }

  /** Each value that was seen or sampled, and how many values one sighting stands for. */
  counts(): { counted: Counted[]; scale: number } {
    if (this.#state instanceof Tally) return { counted: this.#state.counted, scale: 1 }
    const { sample } = this.#state
    return { counted: sample.counted, scale: this.#values / sample.length }
  }

  /** It uses up the entries' weights. */
  add(entries: Entries): void {
    const { space, keys, offsets, weights, count, values, keyAt } = entries
    this.#values += values
    const hashes = space.hashes.reserve(8 * count)
    space.kernels.hashKeys(keys, offsets, count, hashes)
    if (this.#state instanceof Tally) {
      if (this.#state.add(entries, hashes)) return
      this.#state = this.#state.toEstimates()
    }
    this.#state.sketch.add(hashes, count, weights)
    const totals = space.results.reserve(4 * count)
    space.kernels.runningTotals(weights, count, totals)
    this.#state.sample.add(space.integers(totals, count), space.integers(hashes, 2 * count), i => keyAt(i, KEPT_BYTES))
  }
}
