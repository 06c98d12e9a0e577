// How often values occur, in bounded memory: exactly while they are few, and otherwise by a sketch and a sample.

import type { Key } from '../../expr/keys.js'
import type { Entries } from '../entries.js'
import { hashesOf, mix, Sketch } from './sketch.js'

/** Longer values are told apart whole, but kept only this far. */
const KEPT_BYTES = 256

export interface Counted {
  readonly key: Key
  count: number
}

/** An open-addressed table of counts, by hash. It is never more than half full. */
class Tally {
  readonly keys: Key[] = []
  readonly counts: Float64Array
  readonly #hashes: Int32Array
  /** Positions plus 1. */
  readonly #slots: Int32Array

  constructor(capacity: number) {
    this.counts = new Float64Array(capacity)
    this.#hashes = new Int32Array(2 * capacity)
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * capacity)))
  }

  /** False if there is no room for all of them. */
  add(entries: Entries, hashes: Int32Array): boolean {
    const { weights } = entries
    const { keys, counts } = this
    const known = this.#hashes
    const slots = this.#slots
    const mask = slots.length - 1
    for (let i = 0; i < weights.length; i++) {
      if (weights[i] === 0) continue
      const low = hashes[2 * i]
      const high = hashes[2 * i + 1]
      let slot = low & mask
      let found = slots[slot] - 1
      while (found >= 0 && (known[2 * found] !== low || known[2 * found + 1] !== high)) {
        slot = (slot + 1) & mask
        found = slots[slot] - 1
      }
      if (found < 0) {
        if (keys.length === counts.length) return false
        slots[slot] = keys.push(entries.keyAt(i, KEPT_BYTES))
        found = keys.length - 1
        known[2 * found] = low
        known[2 * found + 1] = high
      }
      counts[found] += weights[i]
    }
    return true
  }
}

export class Distribution {
  readonly #capacity: number
  readonly #sketch = new Sketch()
  /** Dropped once it is full. */
  #tally: Tally | undefined
  #sample: (readonly [hash: number, key: Key])[] = []
  /** About one value in so many is sampled. */
  #stride = 1
  #untilSampled = 0
  #draws = 1
  #values = 0

  constructor(capacity: number) {
    this.#capacity = capacity
    this.#tally = new Tally(capacity)
  }

  get isExact(): boolean {
    return this.#tally !== undefined
  }

  get distinct(): number {
    if (this.#tally) return this.#tally.keys.length
    return Math.min(Math.max(Math.round(this.#sketch.estimate), this.#capacity + 1), this.#values)
  }

  /** Each value that was seen or sampled, and how many values one sighting stands for. */
  counts(): { counted: Counted[]; scale: number } {
    const tally = this.#tally
    if (tally) return { counted: tally.keys.map((key, i) => ({ key, count: tally.counts[i] })), scale: 1 }
    const byHash = new Map<number, Counted>()
    for (const [hash, key] of this.#sample) byHash.set(hash, { key, count: (byHash.get(hash)?.count ?? 0) + 1 })
    return { counted: [...byHash.values()], scale: this.#values / this.#sample.length }
  }

  add(entries: Entries): void {
    const { weights } = entries
    const hashes = hashesOf(entries)
    if (this.#tally?.add(entries, hashes) === false) this.#tally = undefined
    this.#sketch.add(hashes, weights)
    let passed = 0
    let next = this.#untilSampled
    for (let i = 0; i < weights.length; i++) {
      passed += weights[i]
      while (next < passed)
        next += this.#take(hashes[2 * i] * 2 ** 20 + (hashes[2 * i + 1] >>> 12), entries.keyAt(i, KEPT_BYTES))
    }
    this.#values += passed
    this.#untilSampled = next - passed
  }

  /** Gives how far on the next to sample is. */
  #take(hash: number, key: Key): number {
    if (this.#sample.push([hash, key]) >= 2 * this.#capacity) {
      this.#sample = this.#sample.filter(() => this.#draw() < 0.5)
      this.#stride *= 2
    }
    // Uneven steps, so that no period in the data is mistaken for its whole.
    return 1 + Math.floor(this.#draw() * (2 * this.#stride - 1))
  }

  /** From 0 to 1, and the same on every run. */
  #draw(): number {
    return (mix(this.#draws++) >>> 0) / 2 ** 32
  }
}
