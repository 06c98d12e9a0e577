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

/** One-to-one, so different words never share a hash. `target` may be `halves`. */
function mixWords(halves: Int32Array, target: Int32Array): Int32Array {
  for (let i = 0; i < halves.length; i += 2) {
    const high = halves[i + 1]
    const first = mix(halves[i] ^ mix(high ^ 0x7f4a7c15))
    target[i] = first
    target[i + 1] = high ^ mix(first ^ 0x6a09e667)
  }
  return target
}

function foldBytes(bytes: Uint8Array, offsets: Int32Array, target: Int32Array): Int32Array {
  for (let i = 0; i + 1 < offsets.length; i++) {
    let low = 0x811c9dc5 | 0
    let high = 1
    for (let at = offsets[i], end = offsets[i + 1]; at < end; at++) {
      low = Math.imul(low ^ bytes[at], 0x01000193)
      high = Math.imul(high + bytes[at] + 1, 0x9e3779b1) ^ (high >>> 15)
    }
    target[2 * i] = low
    target[2 * i + 1] = high
  }
  return target
}

/** 64 well-mixed bits for each entry. */
export function hashesOf(entries: Entries): Int32Array {
  const hashes = new Int32Array(2 * entries.weights.length)
  return mixWords(entries.kind === 'word' ? entries.halves : foldBytes(entries.bytes, entries.offsets, hashes), hashes)
}

/** HyperLogLog. */
export class Sketch {
  readonly #ranks = new Uint8Array(2 ** SKETCH_BITS)

  add(hashes: Int32Array, weights: Uint32Array): void {
    const ranks = this.#ranks
    for (let i = 0; i < weights.length; i++) {
      const register = hashes[2 * i] >>> (32 - SKETCH_BITS)
      const rank = Math.clz32(hashes[2 * i + 1]) + 1
      if (rank > ranks[register] && weights[i] > 0) ranks[register] = rank
    }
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
