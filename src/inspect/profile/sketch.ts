// Counts distinct values in a few kilobytes.

import type { Address } from '../../wasm/kernels.js'
import type { EntrySpace } from '../entries.js'

/** 2^14 registers give a standard error of 0.8%. */
const SKETCH_BITS = 14
const REGISTERS = 2 ** SKETCH_BITS
const MOST_RANK = 65 - SKETCH_BITS

/** What Ertl's estimator puts in place of the empty registers, so that small counts need no formula of their own. */
function sigma(emptyShare: number): number {
  let [sum, power] = [emptyShare, emptyShare]
  for (let weight = 1; power > 0 && power < 1; weight *= 2) {
    power *= power
    sum += power * weight
  }
  return sum
}

/** HyperLogLog. */
export class Sketch {
  readonly #space: EntrySpace
  readonly #ranks: Address

  constructor(space: EntrySpace) {
    this.#space = space
    this.#ranks = space.allocate(REGISTERS)
  }

  add(hashes: Address, count: number, weights: Address = 0): void {
    this.#space.kernels.addToSketch(hashes, weights, count, this.#ranks, SKETCH_BITS)
  }

  get estimate(): number {
    const ranks = this.#space.slice(this.#ranks, REGISTERS)
    const withRank = new Uint32Array(MOST_RANK + 1)
    for (let i = 0; i < REGISTERS; i++) withRank[ranks[i]]++
    const filled = withRank.reduce((sum, count, rank) => (rank === 0 ? 0 : sum + count * 2 ** -rank), 0)
    return REGISTERS ** 2 / (2 * Math.LN2) / (filled + REGISTERS * sigma(withRank[0] / REGISTERS))
  }
}
