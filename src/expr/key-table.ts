// A hash table of rows' keys, for equality deletes. It lies in one buffer, so that it passes between threads whole.
//
// It is apart from `kernels/hash-table.ts`, which would have to be copied into each task's WebAssembly memory. For a million
// keys, that copy costs more than looking up the rows of a small file.

import { bytesOf } from '../base/bytes.js'
import { LimitExceededError } from '../base/errors.js'
import { positionsIn } from '../vector/take.js'
import type { Vector } from '../vector/vector.js'
import { RowKeys } from './row-keys.js'

const MAX_WORDS = 2 ** 28
/** Sizes the Bloom filter at 16 bits or more for each key. */
const SLOT_WORDS_PER_FILTER_WORD = 8

const ROWS_AT_ONCE = 128
const prefetched = new Int32Array(ROWS_AT_ONCE)

function checkWords(count: number): number {
  if (count <= MAX_WORDS) return count
  throw new LimitExceededError("one partition's equality deletes take more than 1 GB")
}

/**
 * Maps keys to ranks. Each slot is two words: a hash, and where the entry's key starts, or 0. The word before a key
 * is its rank.
 */
export class KeyTable {
  #slots: Int32Array
  #entries: Int32Array
  #used = 0
  #keyCount = 0
  /** A Bloom filter, of one bit for each key. It fits in the cache, as the slots do not, and most rows get no further. */
  readonly #filter: Int32Array

  private constructor(filter: Int32Array, slots: Int32Array, entries: Int32Array) {
    this.#filter = filter
    this.#slots = slots
    this.#entries = entries
  }

  /** A table to add keys to. Look-ups need its Bloom filter, which `toBytes` builds and `over` opens. */
  static empty(): KeyTable {
    return new KeyTable(new Int32Array(0), new Int32Array(32), new Int32Array(64))
  }

  static over({ buffer, byteOffset, length }: Uint8Array): KeyTable {
    const words = new Int32Array(buffer, byteOffset, length / 4)
    const slotsStart = 1 + words[0] / SLOT_WORDS_PER_FILTER_WORD
    const entriesStart = slotsStart + words[0]
    return new KeyTable(
      words.subarray(1, slotsStart),
      words.subarray(slotsStart, entriesStart),
      words.subarray(entriesStart),
    )
  }

  toBytes(): Uint8Array {
    const slots = this.#slots
    const words = new Int32Array(1 + slots.length / SLOT_WORDS_PER_FILTER_WORD + slots.length + this.#used)
    words[0] = slots.length
    const copy = KeyTable.over(bytesOf(words))
    copy.#slots.set(slots)
    copy.#entries.set(this.#entries.subarray(0, this.#used))
    const filter = copy.#filter
    for (let slot = 0; slot < slots.length; slot += 2) {
      if (slots[slot + 1] !== 0) filter[slots[slot] & (filter.length - 1)] |= 1 << (slots[slot] >>> 27)
    }
    return bytesOf(words)
  }

  /** A key that is there already keeps the higher of its two ranks. */
  add(vectors: readonly Vector[], length: number, rank: number): void {
    const keys = new RowKeys(vectors, length)
    while (4 * (this.#keyCount + length) > this.#slots.length) this.#doubleSlots()
    const rows = positionsIn(0, length)
    for (let row = 0; row < length; row++) {
      if (row % ROWS_AT_ONCE === 0) this.#prefetch(keys.hashes, rows, row)
      const slot = this.#slotOf(keys, row)
      if (this.#slots[slot + 1] === 0) this.#insert(keys, row, slot)
      const at = this.#slots[slot + 1] - 1
      this.#entries[at] = Math.max(this.#entries[at], rank)
    }
  }

  /** The positions of the rows whose keys do not have at least `rank`; undefined if that is all of them. */
  survivors(vectors: readonly Vector[], length: number, rank: number): Int32Array | undefined {
    const keys = new RowKeys(vectors, length)
    const isDeleted = new Uint8Array(length)
    const candidates = this.#candidates(keys.hashes)
    for (let i = 0; i < candidates.length; i++) {
      if (i % ROWS_AT_ONCE === 0) this.#prefetch(keys.hashes, candidates, i)
      const row = candidates[i]
      const start = this.#slots[this.#slotOf(keys, row) + 1]
      isDeleted[row] = Number(start !== 0 && this.#entries[start - 1] >= rank)
    }
    const kept = new Int32Array(length)
    let count = 0
    for (let row = 0; row < length; row++) {
      kept[count] = row
      count += 1 - isDeleted[row]
    }
    return count === length ? undefined : kept.subarray(0, count)
  }

  /** Brings the next rows' slots into the cache. With no branch in between, the processor waits for many at once. */
  #prefetch(hashes: Int32Array, rows: Int32Array, from: number): void {
    const slots = this.#slots
    const end = Math.min(from + ROWS_AT_ONCE, rows.length)
    for (let i = from; i < end; i++) prefetched[i - from] = slots[(hashes[rows[i]] << 1) & (slots.length - 1)]
  }

  #candidates(hashes: Int32Array): Int32Array {
    const filter = this.#filter
    const rows = new Int32Array(hashes.length)
    let count = 0
    for (let row = 0; row < hashes.length; row++) {
      rows[count] = row
      count += (filter[hashes[row] & (filter.length - 1)] >>> (hashes[row] >>> 27)) & 1
    }
    return rows.subarray(0, count)
  }

  /** The key's own slot, or else the empty one that it would take. */
  #slotOf(keys: RowKeys, row: number): number {
    const slots = this.#slots
    const hash = keys.hashes[row]
    const mask = slots.length - 1
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const start = slots[slot + 1]
      if (start === 0 || (slots[slot] === hash && keys.isAt(row, this.#entries, start))) return slot
    }
  }

  #insert(keys: RowKeys, row: number, slot: number): void {
    const start = this.#used + 1
    this.#used = start + keys.wordCount(row)
    if (this.#used > this.#entries.length) {
      const old = this.#entries
      this.#entries = new Int32Array(Math.min(2 * checkWords(this.#used), MAX_WORDS))
      this.#entries.set(old)
    }
    keys.write(row, this.#entries, start)
    this.#slots[slot] = keys.hashes[row]
    this.#slots[slot + 1] = start
    this.#keyCount++
  }

  #doubleSlots(): void {
    const old = this.#slots
    const slots = new Int32Array(checkWords(2 * old.length))
    const mask = slots.length - 1
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue
      let slot = (old[from] << 1) & mask
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask
      slots[slot] = old[from]
      slots[slot + 1] = old[from + 1]
    }
    this.#slots = slots
  }
}
