// A hash table of rows' keys, for equality deletes. It lies in one buffer, so that it passes between threads whole, and
// outside any workspace, so that a task pays nothing for its size.

import { bytesOf, viewOf } from '../base/bytes.js'
import { LimitExceededError } from '../base/errors.js'
import { type BytesVector, type FixedVector, isValid, type Vector } from '../vector/vector.js'

const NULL_LENGTH = -1
const MAX_WORDS = 2 ** 28

/** Gives the bytes of one column's entries. */
class KeyColumn {
  readonly validity: Uint8Array | undefined
  readonly view: DataView
  readonly #offsets: Int32Array | undefined
  readonly #indices: Int32Array | undefined
  readonly #width: number
  /** 0 for a constant. */
  readonly #step: number
  /** Of the entry that was last found. */
  start = 0
  length = 0

  constructor(vector: Vector) {
    const inner = vector.kind === 'dictionary' ? vector.dictionary : vector.kind === 'constant' ? vector.value : vector
    const flat = inner as FixedVector | BytesVector | undefined
    this.validity = vector.validity
    this.view = viewOf(flat ? bytesOf(flat.values) : new Uint8Array(0))
    this.#offsets = flat?.kind === 'bytes' ? flat.offsets : undefined
    this.#indices = vector.kind === 'dictionary' ? vector.indices : undefined
    this.#width = (this.view.byteLength / (flat?.length || 1)) | 0
    this.#step = vector.kind === 'constant' ? 0 : 1
  }

  find(row: number): void {
    const entry = this.#indices ? this.#indices[row] : row * this.#step
    this.start = this.#offsets ? this.#offsets[entry] : entry * this.#width
    this.length = this.#offsets ? this.#offsets[entry + 1] - this.start : this.#width
  }
}

function checkWords(count: number): number {
  if (count <= MAX_WORDS) return count
  throw new LimitExceededError("one partition's equality deletes take more than 1 GB")
}

function grown(words: Int32Array, least: number): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(Math.min(2 * checkWords(least), MAX_WORDS))
  larger.set(words)
  return larger
}

/** Spells a row as words: for each column its length, then its bytes. Equal rows, and only those, are spelt alike. */
class RowKeys {
  words: Int32Array = new Int32Array(64)
  count = 0
  hash = 0
  readonly #columns: readonly KeyColumn[]

  constructor(vectors: readonly Vector[]) {
    this.#columns = vectors.map(vector => new KeyColumn(vector))
  }

  spell(row: number): void {
    let count = 0
    for (let i = 0; i < this.#columns.length; i++) {
      const column = this.#columns[i]
      const hasValue = isValid(column.validity, row)
      if (hasValue) column.find(row)
      const length = hasValue ? column.length : NULL_LENGTH
      if (count + (length >> 2) + 3 > this.words.length) this.words = grown(this.words, count + (length >> 2) + 3)
      const { words } = this
      const { view, start } = column
      words[count++] = length
      let at = 0
      for (; at + 4 <= length; at += 4) words[count++] = view.getInt32(start + at, true)
      if (at >= length) continue
      let tail = 0
      for (; at < length; at++) tail = (tail << 8) | view.getUint8(start + at)
      words[count++] = tail
    }
    let hash = 0
    for (let i = 0; i < count; i++) {
      hash = Math.imul(hash ^ this.words[i], 0x9e3779b1)
      hash ^= hash >>> 15
    }
    this.count = count
    this.hash = hash
  }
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

  private constructor(slots: Int32Array, entries: Int32Array) {
    this.#slots = slots
    this.#entries = entries
  }

  static empty(): KeyTable {
    return new KeyTable(new Int32Array(32), new Int32Array(64))
  }

  /** A view, which cannot be added to, of what `toBytes` gave. */
  static over({ buffer, byteOffset, length }: Uint8Array): KeyTable {
    const words = new Int32Array(buffer, byteOffset, length / 4)
    return new KeyTable(words.subarray(1, 1 + words[0]), words.subarray(1 + words[0]))
  }

  toBytes(): Uint8Array {
    const words = new Int32Array(1 + this.#slots.length + this.#used)
    words[0] = this.#slots.length
    words.set(this.#slots, 1)
    words.set(this.#entries.subarray(0, this.#used), 1 + this.#slots.length)
    return bytesOf(words)
  }

  /** A key that is there already keeps the higher of its two ranks. */
  add(vectors: readonly Vector[], length: number, rank: number): void {
    const keys = new RowKeys(vectors)
    while (4 * (this.#keyCount + length) > this.#slots.length) this.#doubleSlots()
    for (let row = 0; row < length; row++) {
      keys.spell(row)
      const slot = this.#slotOf(keys)
      if (this.#slots[slot + 1] === 0) this.#insert(keys, slot)
      const at = this.#slots[slot + 1] - 1
      this.#entries[at] = Math.max(this.#entries[at], rank)
    }
  }

  /** The positions of the rows whose keys do not have at least `rank`; undefined if that is all of them. */
  survivors(vectors: readonly Vector[], length: number, rank: number): Int32Array | undefined {
    const keys = new RowKeys(vectors)
    const kept = new Int32Array(length)
    let count = 0
    for (let row = 0; row < length; row++) {
      keys.spell(row)
      const start = this.#slots[this.#slotOf(keys) + 1]
      if (start === 0 || this.#entries[start - 1] < rank) kept[count++] = row
    }
    return count === length ? undefined : kept.subarray(0, count)
  }

  /** The key's own slot, or else the empty one that it would take. */
  #slotOf({ words, count, hash }: RowKeys): number {
    const [slots, entries] = [this.#slots, this.#entries]
    const mask = slots.length - 1
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const start = slots[slot + 1]
      if (start === 0) return slot
      if (slots[slot] !== hash) continue
      let same = 0
      while (same < count && entries[start + same] === words[same]) same++
      if (same === count) return slot
    }
  }

  #insert({ words, count, hash }: RowKeys, slot: number): void {
    const start = this.#used + 1
    this.#used = start + count
    if (this.#used > this.#entries.length) this.#entries = grown(this.#entries, this.#used)
    for (let i = 0; i < count; i++) this.#entries[start + i] = words[i]
    this.#slots[slot] = hash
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
