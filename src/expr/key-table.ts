// A table of rows' keys, for equality deletes. It lies in one buffer, so that it passes between threads whole.
//
// Its hash table is apart from the kernels', which would have to be copied into each task's WebAssembly memory. For a million
// keys, that copy costs more than looking up the rows of a small file.

import { bytesOf, viewOf } from '../base/bytes.js'
import { LimitExceededError } from '../base/errors.js'
import { positionsIn } from '../vector/take.js'
import type { Vector } from '../vector/vector.js'
import { KEY_ARRAY_MARK, KeyArray, type RankedKeys, wordsOf } from './key-array.js'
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

/** Maps keys to ranks, which are above 0. */
export interface KeyTable {
  /** Lists the rows whose keys do not have at least `rank` in `kept`, which has room for all. Returns how many they are. */
  listSurvivors(vectors: readonly Vector[], rank: number, kept: Int32Array): number
}

/** Each slot is two words: a hash, and where the entry's key starts, or 0. The word before a key is its rank. */
class HashedKeys implements KeyTable {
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
  static empty(): HashedKeys {
    return new HashedKeys(new Int32Array(0), new Int32Array(32), new Int32Array(64))
  }

  static over({ buffer, byteOffset, length }: Uint8Array): HashedKeys {
    const words = new Int32Array(buffer, byteOffset, length / 4)
    const slotsStart = 1 + words[0] / SLOT_WORDS_PER_FILTER_WORD
    const entriesStart = slotsStart + words[0]
    return new HashedKeys(
      words.subarray(1, slotsStart),
      words.subarray(slotsStart, entriesStart),
      words.subarray(entriesStart),
    )
  }

  toBytes(): Uint8Array {
    const slots = this.#slots
    const words = new Int32Array(1 + slots.length / SLOT_WORDS_PER_FILTER_WORD + slots.length + this.#used)
    words[0] = slots.length
    const copy = HashedKeys.over(bytesOf(words))
    copy.#slots.set(slots)
    copy.#entries.set(this.#entries.subarray(0, this.#used))
    const filter = copy.#filter
    for (let slot = 0; slot < slots.length; slot += 2) {
      if (slots[slot + 1] !== 0) filter[slots[slot] & (filter.length - 1)] |= 1 << (slots[slot] >>> 27)
    }
    return bytesOf(words)
  }

  /** Makes room for `count` more keys. */
  reserve(count: number): void {
    let words = this.#slots.length
    while (4 * (this.#keyCount + count) > words) words *= 2
    if (words > this.#slots.length) this.#moveSlots(checkWords(words))
  }

  /** A key that is there already keeps the higher of its two ranks. */
  add(vectors: readonly Vector[], rank: number): void {
    const [{ length }] = vectors
    const keys = new RowKeys(vectors, length)
    this.reserve(length)
    const rows = positionsIn(0, length)
    for (let row = 0; row < length; row++) {
      if (row % ROWS_AT_ONCE === 0) this.#prefetch(keys.hashes, rows, row)
      const slot = this.#slotOf(keys, row)
      if (this.#slots[slot + 1] === 0) this.#insert(keys, row, slot)
      const at = this.#slots[slot + 1] - 1
      this.#entries[at] = Math.max(this.#entries[at], rank)
    }
  }

  listSurvivors(vectors: readonly Vector[], rank: number, kept: Int32Array): number {
    const [{ length }] = vectors
    const keys = new RowKeys(vectors, length)
    const isDeleted = new Uint8Array(length)
    const candidates = this.#candidates(keys.hashes, kept)
    for (let i = 0; i < candidates.length; i++) {
      if (i % ROWS_AT_ONCE === 0) this.#prefetch(keys.hashes, candidates, i)
      const row = candidates[i]
      const start = this.#slots[this.#slotOf(keys, row) + 1]
      isDeleted[row] = Number(start !== 0 && this.#entries[start - 1] >= rank)
    }
    let count = 0
    for (let row = 0; row < length; row++) {
      kept[count] = row
      count += 1 - isDeleted[row]
    }
    return count
  }

  /** Brings the next rows' slots into the cache. With no branch in between, the processor waits for many at once. */
  #prefetch(hashes: Int32Array, rows: Int32Array, from: number): void {
    const slots = this.#slots
    const end = Math.min(from + ROWS_AT_ONCE, rows.length)
    for (let i = from; i < end; i++) prefetched[i - from] = slots[(hashes[rows[i]] << 1) & (slots.length - 1)]
  }

  /** Lists the rows that the Bloom filter passes in `rows`. */
  #candidates(hashes: Int32Array, rows: Int32Array): Int32Array {
    const filter = this.#filter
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

  #moveSlots(words: number): void {
    const old = this.#slots
    const slots = new Int32Array(words)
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

/** Keys may repeat from one delete file to the next, so no more than this many wait unhashed. */
const MAX_WAITING_KEYS = 1 << 23

/** Keys of one integer wait until all have come, since they may turn out to fit a `KeyArray`. */
export class KeyTableBuilder {
  #waiting: RankedKeys[] = []
  #waitingKeys = 0
  #hashed: HashedKeys | undefined

  /** A key that has come before keeps the higher of its two ranks. The vectors must not change afterwards. */
  add(vectors: readonly Vector[], rank: number): void {
    const [vector] = vectors
    const mayWait = !this.#hashed && vectors.length === 1 && this.#waitingKeys < MAX_WAITING_KEYS && wordsOf(vector)
    if (mayWait) {
      this.#waiting.push({ vector, rank })
      this.#waitingKeys += vector.length
    } else this.#hashWaiting().add(vectors, rank)
  }

  toBytes(): Uint8Array {
    return (this.#waitingKeys > 0 && KeyArray.bytesOf(this.#waiting)) || this.#hashWaiting().toBytes()
  }

  #hashWaiting(): HashedKeys {
    this.#hashed ??= HashedKeys.empty()
    this.#hashed.reserve(this.#waitingKeys)
    for (const { vector, rank } of this.#waiting) this.#hashed.add([vector], rank)
    this.#waiting = []
    this.#waitingKeys = 0
    return this.#hashed
  }
}

export const openKeyTable = (bytes: Uint8Array): KeyTable =>
  viewOf(bytes).getInt32(0) === KEY_ARRAY_MARK ? new KeyArray(bytes) : HashedKeys.over(bytes)
