// The dictionary of an Arrow column. It has its own hash table, apart from `kernels/hash-table.ts`, because Arrow's arrays are
// views of its entries: WebAssembly memory detaches its views when it grows, so there each entry would be held twice. It
// also checks and repairs each new text between the probe and the insert.

import { LimitExceededError } from '../base/errors.js'
import type { InvalidText } from '../vector/text.js'
import { type BytesVector, type DictionaryVector, isValid, noNulls } from '../vector/vector.js'
import { isUtf8, repair } from './utf8.js'

const MAX_BYTES = 2 ** 31 - 1
/** The hash has a random seed, so that no file can be made whose values all collide. */
const SEED = (Math.random() * 2 ** 32) | 0

function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = SEED
  for (let at = start; at < end; at++) {
    hash = Math.imul(hash ^ bytes[at], 0x9e3779b1)
    hash ^= hash >>> 15
  }
  return hash
}

/**
 * The distinct texts that rows have used, from any number of Parquet dictionaries and plain pages. Arrow allows
 * duplicates, but pandas refuses them. Unless declared, an entry that no row uses is neither checked nor given away.
 */
export class TextDictionary {
  readonly #invalid: InvalidText
  #length = 0
  #values = new Uint8Array(256)
  #offsets = new Int32Array(17)
  #hashes = new Int32Array(16)
  /** Open addressing, at most half full: an entry's index plus one, or 0. */
  #slots = new Int32Array(32)
  /** For each entry of a Parquet dictionary, its index here plus one, or 0. */
  readonly #translations = new WeakMap<BytesVector, Int32Array>()

  constructor(invalid: InvalidText) {
    this.#invalid = invalid
  }

  get entries(): BytesVector {
    const offsets = this.#offsets.subarray(0, this.#length + 1)
    return { kind: 'bytes', ...noNulls(this.#length), offsets, values: this.#values.subarray(0, offsets[this.#length]) }
  }

  /** Adds all of a categorical's categories in their order, whether or not a row uses them. */
  declare(categories: BytesVector): void {
    if (this.#translations.has(categories)) return
    const { values, offsets, length } = categories
    this.#translations.set(
      categories,
      Int32Array.from({ length }, (_, i) => this.add(values, offsets[i], offsets[i + 1]) + 1),
    )
  }

  /** Each entry's index, and 0 under a null. */
  indicesOf(vector: BytesVector | DictionaryVector): Int32Array {
    const { length, validity } = vector
    const out = new Int32Array(length)
    if (vector.kind === 'bytes') {
      const { values, offsets } = vector
      for (let i = 0; i < length; i++) if (isValid(validity, i)) out[i] = this.add(values, offsets[i], offsets[i + 1])
      return out
    }
    const { indices, dictionary } = vector
    const { values, offsets } = dictionary
    const known = this.#translations.get(dictionary) ?? new Int32Array(dictionary.length)
    this.#translations.set(dictionary, known)
    for (let i = 0; i < length; i++) {
      if (!isValid(validity, i)) continue
      const entry = indices[i]
      known[entry] ||= this.add(values, offsets[entry], offsets[entry + 1]) + 1
      out[i] = known[entry] - 1
    }
    return out
  }

  /** The index of a text, which may be there already. */
  add(bytes: Uint8Array, start: number, end: number): number {
    const hash = hashOf(bytes, start, end)
    const mask = this.#slots.length - 1
    let slot = hash & mask
    for (; this.#slots[slot] !== 0; slot = (slot + 1) & mask) {
      const index = this.#slots[slot] - 1
      if (this.#hashes[index] === hash && this.#holds(index, bytes, start, end)) return index
    }
    if (!isUtf8(bytes, start, end)) {
      const repaired = repair(bytes.subarray(start, end), this.#invalid)
      return this.add(repaired, 0, repaired.length)
    }
    const index = this.#length
    let to = this.#offsets[index]
    if (to + end - start > this.#values.length) this.#growValues(to + end - start)
    const values = this.#values
    for (let at = start; at < end; ) values[to++] = bytes[at++]
    this.#offsets[index + 1] = to
    this.#hashes[index] = hash
    this.#slots[slot] = ++this.#length
    if (this.#length === this.#hashes.length) this.#growEntries()
    return index
  }

  #holds(index: number, bytes: Uint8Array, start: number, end: number): boolean {
    const values = this.#values
    let from = this.#offsets[index]
    if (this.#offsets[index + 1] - from !== end - start) return false
    for (let at = start; at < end; ) if (values[from++] !== bytes[at++]) return false
    return true
  }

  #growValues(least: number): void {
    if (least > MAX_BYTES)
      throw new LimitExceededError('an Arrow dictionary takes more than 2 GB; pass dictionaries: false')
    const values = new Uint8Array(Math.min(2 * least, MAX_BYTES))
    values.set(this.#values)
    this.#values = values
  }

  #growEntries(): void {
    const capacity = 2 * this.#length
    const [offsets, hashes, slots] = [capacity + 1, capacity, 2 * capacity].map(length => new Int32Array(length))
    offsets.set(this.#offsets)
    hashes.set(this.#hashes)
    const mask = slots.length - 1
    for (let index = 0; index < this.#length; index++) {
      let slot = hashes[index] & mask
      while (slots[slot] !== 0) slot = (slot + 1) & mask
      slots[slot] = index + 1
    }
    this.#offsets = offsets
    this.#hashes = hashes
    this.#slots = slots
  }
}
