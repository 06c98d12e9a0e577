import { DEFAULT_LIMITS, limitExceeded, mostMemoryOf } from '../base/limits.js'
import type { Reading } from '../vector/value-options.js'
import { BASIC, Container } from './encoding.js'
import type { Metadata } from './metadata.js'

/** Names up to this length may be used in any number of variants. Longer ones are backed only by each variant's metadata. */
const LONG_NAME = 128

/** Holds a walk of one variant after another to the limits. */
export class Walk {
  readonly #limits: NonNullable<Reading['limits']>
  /** A name is stored once and may be used without end, so a variant's text can be the square of its bytes. */
  readonly #mostNameLength: number
  #nameLength = 0
  #members = 0
  /** Of all the variants so far. */
  #unbackedNameLength = 0

  constructor({ limits = DEFAULT_LIMITS }: Reading) {
    this.#limits = limits
    this.#mostNameLength = mostMemoryOf(0, limits)
  }

  /** The object or array at `at`, which lies in `depth` others. */
  enter(metadata: Metadata, bytes: Uint8Array, at: number, depth: number): Container {
    const limits = this.#limits
    if (depth >= limits.schemaDepth)
      throw limitExceeded(`a variant nests ${depth + 1} levels deep`, limits, 'schemaDepth')
    if (depth === 0) this.#begin(metadata)
    const container = new Container(bytes, at)
    this.#members += container.count
    if (this.#members > limits.rowValues)
      throw limitExceeded(`a variant has at least ${this.#members} values`, limits, 'rowValues')
    if ((bytes[at] & 3) === BASIC.object) this.#countNames(metadata.checkNames(container), container.count)
    return container
  }

  #begin(metadata: Metadata): void {
    this.#nameLength = 0
    this.#members = 0
    this.#unbackedNameLength -= metadata.bytes.length
  }

  #countNames(length: number, count: number): void {
    this.#nameLength += length
    this.#unbackedNameLength += length - count * LONG_NAME
    const repeated = Math.max(this.#nameLength, this.#unbackedNameLength)
    if (repeated > this.#mostNameLength)
      throw limitExceeded(`a variant repeats its names for ${repeated} characters`, this.#limits, 'expansion')
  }
}
