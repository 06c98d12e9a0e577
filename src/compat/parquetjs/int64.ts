import { viewOf } from '../../base/bytes.js'
import { asBuffer } from './buffer.js'

/** A count or offset of the footer. It answers the reading calls of `node-int64`, which parquetjs gives for these. */
export class Int64 {
  /** Big-endian. */
  readonly buffer: Buffer = asBuffer(new Uint8Array(8))
  readonly offset: number = 0
  readonly #value: number

  /** @internal */
  constructor(value: number) {
    this.#value = value
    viewOf(this.buffer).setBigInt64(0, BigInt(value))
  }

  toNumber(): number {
    return this.#value
  }

  valueOf(): number {
    return this.#value
  }

  toString(radix?: number): string {
    return this.#value.toString(radix)
  }

  toOctetString(separator = ''): string {
    return Array.from(this.buffer, byte => byte.toString(16).padStart(2, '0')).join(separator)
  }

  toBuffer(): Buffer {
    return asBuffer(Uint8Array.from(this.buffer))
  }

  compare(other: Int64): number {
    return Math.sign(this.#value - other.valueOf())
  }

  equals(other: Int64): boolean {
    return this.compare(other) === 0
  }
}
