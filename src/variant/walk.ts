import { checkBatchBytes, DEFAULT_LIMITS, limitExceeded } from '../base/limits.js'
import type { Reading } from '../vector/value-options.js'
import { BASIC, Container } from './encoding.js'
import type { Metadata } from './metadata.js'

/** Checks each variant against the limits while its objects and arrays are visited. */
export class Walk {
  readonly #limits: NonNullable<Reading['limits']>
  /** The total length of the field names met. Names are stored once and reused, so text can be quadratic in the bytes. */
  #nameLength = 0
  #members = 0

  constructor({ limits = DEFAULT_LIMITS }: Reading) {
    this.#limits = limits
  }

  /** The object or array at `at`, which lies in `depth` others. */
  enter(metadata: Metadata, bytes: Uint8Array, at: number, depth: number): Container {
    const limits = this.#limits
    if (depth >= limits.schemaDepth)
      throw limitExceeded(`a variant nests ${depth + 1} levels deep`, limits, 'schemaDepth')
    if (depth === 0) this.#nameLength = this.#members = 0
    const container = new Container(bytes, at)
    this.#members += container.count
    if (this.#members > limits.rowValues)
      throw limitExceeded(`a variant has at least ${this.#members} values`, limits, 'rowValues')
    if ((bytes[at] & 3) !== BASIC.object) return container
    this.#nameLength += metadata.checkNames(container)
    checkBatchBytes("the text of a variant's names", this.#nameLength, limits)
    return container
  }
}
