import { viewOf } from '../../low-level/index.js'
import { asBuffer } from './runtime.js'

/** A count or offset of the footer. It answers the reading calls of `node-int64`, which parquetjs gives for these. */
export class Int64 {
  /** Big-endian. */
  readonly buffer: Buffer = asBuffer(new Uint8Array(8))
  /** Where the value starts in `buffer`. */
  readonly offset: number = 0
  readonly #value: number

  /** @internal */
  constructor(value: number) {
    this.#value = value
    viewOf(this.buffer).setBigInt64(0, BigInt(value))
  }

  /** The value, which is below 2^53. */
  toNumber(): number {
    return this.#value
  }

  /** Lets arithmetic and `<` work. */
  valueOf(): number {
    return this.#value
  }

  /** As a number's `toString`. */
  toString(radix?: number): string {
    return this.#value.toString(radix)
  }

  /** The eight bytes in hexadecimal. */
  toOctetString(separator = ''): string {
    return Array.from(this.buffer, byte => byte.toString(16).padStart(2, '0')).join(separator)
  }

  /** A copy of the eight bytes. */
  toBuffer(): Buffer {
    return asBuffer(Uint8Array.from(this.buffer))
  }

  /** -1, 0 or 1, as this is less, equal or greater. */
  compare(other: Int64): number {
    return Math.sign(this.#value - other.valueOf())
  }

  /** Compares by value. */
  equals(other: Int64): boolean {
    return this.compare(other) === 0
  }

  /** @internal Node would otherwise log the bytes alone. */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return `[Int64 value:${this.#value} octets:${this.toOctetString(' ')}]`
  }
}
