// Counts distinct values in a few kilobytes.

import type { Entries } from '../entries.js'

/** 2^14 registers give a standard error of 0.8%. */
const SKETCH_BITS = 14

/** The finaliser of MurmurHash3, which is one-to-one. */
export function mix(word: number): number {
  const a = Math.imul(word ^ (word >>> 16), 0x85ebca6b)
  const b = Math.imul(a ^ (a >>> 13), 0xc2b2ae35)
  return b ^ (b >>> 16)
}

/** 64 well-mixed bits for each entry that has weight. Different words never share them. */
export function hashesOf(entries: Entries): Int32Array {
  const { weights } = entries
  const hashes = new Int32Array(2 * weights.length)
  for (let i = 0; i < weights.length; i++) {
    if (weights[i] === 0) continue
    let low = 0x811c9dc5 | 0
    let high = 1
    if (entries.kind === 'word') {
      low = entries.halves[2 * i]
      high = entries.halves[2 * i + 1]
    } else {
      const { bytes, offsets } = entries
      for (let at = offsets[i]; at < offsets[i + 1]; at++) {
        low = Math.imul(low ^ bytes[at], 0x01000193)
        high = Math.imul(high + bytes[at] + 1, 0x9e3779b1) ^ (high >>> 15)
      }
    }
    const first = mix(low ^ mix(high ^ 0x7f4a7c15))
    hashes[2 * i] = first
    hashes[2 * i + 1] = mix(high ^ mix(first ^ 0x6a09e667))
  }
  return hashes
}

/** HyperLogLog. */
export class Sketch {
  readonly #ranks = new Uint8Array(2 ** SKETCH_BITS)

  add(low: number, high: number): void {
    const register = low >>> (32 - SKETCH_BITS)
    const rank = Math.clz32(high) + 1
    if (rank > this.#ranks[register]) this.#ranks[register] = rank
  }

  get estimate(): number {
    const { length } = this.#ranks
    const empty = this.#ranks.filter(rank => rank === 0).length
    const byEmpty = length * Math.log(length / empty)
    // While many registers are empty, their number is the better guide.
    if (byEmpty <= 3 * length) return byEmpty
    return ((0.7213 / (1 + 1.079 / length)) * length ** 2) / this.#ranks.reduce((sum, rank) => sum + 2 ** -rank, 0)
  }
}
