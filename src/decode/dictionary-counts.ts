import type { Vector } from '../vector/vector.js'
import type { Address } from '../wasm/kernels.js'
import type { DecodeContext } from './context.js'

/** Dictionary entries, and how many rows had each. */
export interface DictionaryCounts {
  readonly entries: Vector
  readonly counts: readonly number[]
}

/** The most rows that may be counted. Half a double's digits times this is exact. */
export const MOST_COUNTED_ROWS: number = 2 ** 26

const COUNTER_BYTES = 8

/** Counts the uses of a dictionary's entries, which is all that a sum or an extreme needs. */
export class EntryCounter {
  readonly #context: DecodeContext
  readonly #counters: Address
  readonly #entryCount: number

  constructor(context: DecodeContext, entryCount: number) {
    this.#context = context
    this.#entryCount = entryCount
    this.#counters = context.workspace.region().reserve(entryCount * COUNTER_BYTES)
    context.workspace.slice(this.#counters, entryCount * COUNTER_BYTES).fill(0)
  }

  add(indices: Address, count: number): void {
    this.#context.kernels.countIndices(indices, count, this.#counters)
  }

  /** The entries that were used, and how often. */
  used(): { indices: Int32Array; counts: number[] } {
    const counters = new Uint32Array(this.#context.workspace.bytes.buffer, this.#counters, 2 * this.#entryCount)
    const [indices, counts]: number[][] = [[], []]
    for (let entry = 0; entry < this.#entryCount; entry++) {
      const count = counters[2 * entry] + counters[2 * entry + 1]
      if (count > 0) counts[indices.push(entry) - 1] = count
    }
    return { indices: Int32Array.from(indices), counts }
  }
}
