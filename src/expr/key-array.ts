// The ranks of deleted keys that are integers close together, as ids tend to be. A key is its own position in an array.

import { bytesOf } from '../base/bytes.js'
import { type FixedVector, halvesOf, isValid, type Vector } from '../vector/vector.js'

/** The array may take this much for each key, which is about what a hash table would. */
const BYTES_PER_KEY = 32
const MAX_RANK = 0xffff

/** Before the ranks come words: this mark, the halves of the least key, the rank of null, and the bytes in a rank. */
export const KEY_ARRAY_MARK = -1
const HEADER_WORDS = 5

export interface RankedKeys {
  readonly vector: Vector
  readonly rank: number
}

/** A column of 32-bit or 64-bit keys. */
interface Words {
  readonly words: Int32Array
  /** From one row's key to the next. 0 for a constant. */
  readonly step: number
  readonly isWide: boolean
}

/** Undefined for keys of another width, or for nothing but nulls. */
export function wordsOf(vector: Vector): Words | undefined {
  const flat = vector.kind === 'constant' ? vector.value : vector
  const width = flat?.kind === 'fixed' ? flat.values.byteLength / flat.length : 0
  if (width !== 4 && width !== 8) return undefined
  return { words: halvesOf((flat as FixedVector).values), step: flat === vector ? width / 4 : 0, isWide: width === 8 }
}

/** How far a row's key is past another. It is exact wherever it is small enough to matter. */
function distance({ words, step, isWide }: Words, row: number, low: number, high: number): number {
  const at = row * step
  if (!isWide) return words[at] - low
  return (words[at + 1] - high) * 2 ** 32 + ((words[at] >>> 0) - (low >>> 0))
}

/** The least key's halves, and how far the greatest is past it. */
function extentOf(batches: readonly RankedKeys[]): { low: number; high: number; span: number } {
  let [low, high, span] = [0, 0, -1]
  for (const { vector } of batches) {
    const keys = wordsOf(vector)
    const { length, validity } = vector
    for (let row = 0; keys && row < length; row++) {
      if (!isValid(validity, row)) continue
      const offset = distance(keys, row, low, high)
      if (span >= 0 && offset >= 0) span = Math.max(span, offset)
      else {
        span = span < 0 ? 0 : span - offset
        low = keys.words[row * keys.step]
        high = keys.isWide ? keys.words[row * keys.step + 1] : 0
      }
    }
  }
  return { low, high, span }
}

export class KeyArray {
  readonly #header: Int32Array
  /** 0 for a key that is not deleted. */
  readonly #ranks: Uint8Array | Uint16Array

  constructor({ buffer, byteOffset, length }: Uint8Array) {
    this.#header = new Int32Array(buffer, byteOffset, HEADER_WORDS)
    const Ranks = this.#header[4] === 1 ? Uint8Array : Uint16Array
    const start = this.#header.byteLength
    this.#ranks = new Ranks(buffer as ArrayBuffer, byteOffset + start, (length - start) / Ranks.BYTES_PER_ELEMENT)
  }

  /** The bytes of an array of these keys, each of which is null or has `Words`. Undefined if they lie too far apart. */
  static bytesOf(batches: readonly RankedKeys[]): Uint8Array | undefined {
    const count = batches.reduce((sum, { vector }) => sum + vector.length, 0)
    const highest = batches.reduce((most, { rank }) => Math.max(most, rank), 0)
    const rankBytes = highest > 0xff ? 2 : 1
    const { low, high, span } = extentOf(batches)
    if (highest > MAX_RANK || span * rankBytes > BYTES_PER_KEY * count) return undefined

    const words = new Int32Array(HEADER_WORDS + Math.ceil(((span + 1) * rankBytes) / 4))
    words.set([KEY_ARRAY_MARK, low, high, 0, rankBytes])
    const array = new KeyArray(bytesOf(words))
    for (const batch of batches) array.#add(batch)
    return bytesOf(words)
  }

  /** As `KeyTable.listSurvivors`. */
  listSurvivors([vector]: readonly Vector[], rank: number, kept: Int32Array): number {
    const [, low, high, nullRank] = this.#header
    const ranks = this.#ranks
    const keys = wordsOf(vector)
    const { length, validity } = vector
    let count = 0
    for (let row = 0; row < length; row++) {
      let found = nullRank
      if (keys && isValid(validity, row)) {
        const offset = distance(keys, row, low, high)
        found = offset >= 0 && offset < ranks.length ? ranks[offset | 0] : 0
      }
      kept[count] = row
      count += (found - rank) >>> 31
    }
    return count
  }

  #add({ vector, rank }: RankedKeys): void {
    const [, low, high, nullRank] = this.#header
    const ranks = this.#ranks
    const keys = wordsOf(vector)
    const { length, validity } = vector
    if (vector.nullCount > 0) this.#header[3] = Math.max(nullRank, rank)
    for (let row = 0; keys && row < length; row++) {
      if (!isValid(validity, row)) continue
      const offset = distance(keys, row, low, high) | 0
      ranks[offset] = Math.max(ranks[offset], rank)
    }
  }
}
