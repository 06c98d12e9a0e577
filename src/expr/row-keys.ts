// The keys of some rows, as words: for each column its length, then its bytes. Equal keys, and only those, are spelt alike.

import { bytesOf, viewOf } from '../base/bytes.js'
import { type BytesVector, type FixedVector, isValid, type Vector } from '../vector/vector.js'

const NULL_LENGTH = -1

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1)
  return product ^ (product >>> 15)
}

class KeyColumn {
  readonly #validity: Uint8Array | undefined
  readonly #view: DataView
  readonly #offsets: Int32Array | undefined
  readonly #indices: Int32Array | undefined
  readonly #width: number
  /** 0 for a constant. */
  readonly #step: number
  #start = 0

  constructor(vector: Vector) {
    const inner = vector.kind === 'dictionary' ? vector.dictionary : vector.kind === 'constant' ? vector.value : vector
    const flat = inner as FixedVector | BytesVector | undefined
    this.#validity = vector.validity
    this.#view = viewOf(flat ? bytesOf(flat.values) : new Uint8Array(0))
    this.#offsets = flat?.kind === 'bytes' ? flat.offsets : undefined
    this.#indices = vector.kind === 'dictionary' ? vector.indices : undefined
    this.#width = (this.#view.byteLength / (flat?.length || 1)) | 0
    this.#step = vector.kind === 'constant' ? 0 : 1
  }

  /** Moves to a row's value, and returns its length in bytes. */
  find(row: number): number {
    if (!isValid(this.#validity, row)) return NULL_LENGTH
    const entry = this.#indices ? this.#indices[row] : row * this.#step
    this.#start = this.#offsets ? this.#offsets[entry] : entry * this.#width
    return this.#offsets ? this.#offsets[entry + 1] - this.#start : this.#width
  }

  /** The word that starts `at` bytes into that value. */
  word(at: number, length: number): number {
    if (at + 4 <= length) return this.#view.getInt32(this.#start + at, true)
    let tail = 0
    for (; at < length; at++) tail = (tail << 8) | this.#view.getUint8(this.#start + at)
    return tail
  }

  mixInto(hashes: Int32Array): void {
    for (let row = 0; row < hashes.length; row++) {
      const length = this.find(row)
      let hash = mix(hashes[row], length)
      for (let at = 0; at < length; at += 4) hash = mix(hash, this.word(at, length))
      hashes[row] = hash
    }
  }
}

export class RowKeys {
  readonly hashes: Int32Array
  readonly #columns: readonly KeyColumn[]

  constructor(vectors: readonly Vector[], length: number) {
    this.#columns = vectors.map(vector => new KeyColumn(vector))
    this.hashes = new Int32Array(length)
    for (const column of this.#columns) column.mixInto(this.hashes)
  }

  wordCount(row: number): number {
    let count = 0
    for (const column of this.#columns) count += 1 + ((column.find(row) + 3) >> 2)
    return count
  }

  write(row: number, words: Int32Array, position: number): void {
    for (const column of this.#columns) {
      const length = column.find(row)
      words[position++] = length
      for (let at = 0; at < length; at += 4) words[position++] = column.word(at, length)
    }
  }

  isAt(row: number, words: Int32Array, position: number): boolean {
    for (const column of this.#columns) {
      const length = column.find(row)
      if (words[position++] !== length) return false
      for (let at = 0; at < length; at += 4) if (words[position++] !== column.word(at, length)) return false
    }
    return true
  }
}
