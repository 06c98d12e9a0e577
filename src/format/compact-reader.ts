import { viewOf } from '../base/bytes.js'
import { CorruptFileError } from '../base/errors.js'
import { DEFAULT_LIMITS, type Limits, limitExceeded } from '../base/limits.js'

/** The type codes of Thrift's compact protocol. A boolean field carries its value in its type. */
export const Wire = {
  STOP: 0,
  TRUE: 1,
  FALSE: 2,
  I8: 3,
  I16: 4,
  I32: 5,
  I64: 6,
  DOUBLE: 7,
  BINARY: 8,
  LIST: 9,
  SET: 10,
  MAP: 11,
  STRUCT: 12,
  UUID: 13,
} as const

const MAX_SKIP_DEPTH = 64
const MAX_VARINT_BYTES = 10
/** A list of this many items or more gives its size after its header. */
const LONG_LIST = 15
/** An empty struct takes one byte, and a hundred once it is parsed. Real ones take more than this on average. */
const LEAST_OBJECT_BYTES = 16

/** The bytes end before the value does. A page header's size is not known, so its reader fetches more and retries. */
export class TruncatedThriftError extends CorruptFileError {}

/** A value, and the bytes that it was read from. */
export interface Precedent {
  last?: { readonly bytes: Uint8Array; readonly value: unknown }
}

/** The primitives of Thrift's compact protocol. */
export class CompactReader {
  position = 0
  readonly #bytes: Uint8Array
  readonly #precedent: Precedent | undefined
  readonly #limits: Limits
  #objects = 0

  constructor(bytes: Uint8Array, limits: Limits = DEFAULT_LIMITS, precedent?: Precedent) {
    this.#limits = limits
    this.#bytes = bytes
    this.#precedent = precedent
  }

  /** Gives the precedent's value if its bytes come next. Otherwise reads a value, which becomes the precedent. */
  recall<T>(read: () => T): T {
    const start = this.position
    const last = this.#precedent?.last
    if (last?.bytes.every((byte, i) => byte === this.#bytes[start + i])) {
      this.position += last.bytes.length
      return last.value as T
    }
    const value = read()
    if (this.#precedent) this.#precedent.last = { bytes: this.since(start), value }
    return value
  }

  /** A view of what has been read since `start`. */
  since(start: number): Uint8Array {
    return this.#bytes.subarray(start, this.position)
  }

  byte(): number {
    this.#need(1)
    return this.#bytes[this.position++]
  }

  size(): number {
    let value = 0
    for (let i = 0, scale = 1; i < MAX_VARINT_BYTES; i++, scale *= 128) {
      const byte = this.byte()
      value += (byte & 0x7f) * scale
      if (byte < 0x80) return value
    }
    throw new CorruptFileError('a Thrift integer is longer than ten bytes')
  }

  /** A zigzag integer, exact up to 2^53. */
  integer(): number {
    // The sign is taken apart from the magnitude, which would round it away when large.
    const first = this.byte()
    const magnitude = ((first & 0x7f) >> 1) + (first < 0x80 ? 0 : this.size() * 64)
    return first & 1 ? -magnitude - 1 : magnitude
  }

  double(): number {
    return viewOf(this.#take(8)).getFloat64(0, true)
  }

  /** A view into the bytes being read. */
  binary(): Uint8Array {
    return this.#take(this.size())
  }

  listHeader(): { itemWire: number; length: number } {
    const header = this.byte()
    const length = header >> 4 === LONG_LIST ? this.size() : header >> 4
    this.#need(length)
    return { itemWire: header & 15, length }
  }

  /** Counts the items of a list that each become an object. */
  expectObjects(count: number): void {
    this.#objects += count
    const bytes = this.#objects * LEAST_OBJECT_BYTES
    if (bytes <= Math.max(this.#limits.footerBytes, DEFAULT_LIMITS.footerBytes)) return
    throw limitExceeded(
      `the ${this.#objects} items of its metadata count as ${bytes} bytes`,
      this.#limits,
      'footerBytes',
    )
  }

  /** The id of the field whose header is `header`, given that of the field before. */
  fieldId(header: number, previousId: number): number {
    return header >> 4 === 0 ? this.integer() : previousId + (header >> 4)
  }

  /** Passes over a struct field's value. */
  skip(wire: number, depth = 0): void {
    if (depth > MAX_SKIP_DEPTH) throw new CorruptFileError('Thrift values nest too deeply')
    switch (wire) {
      case Wire.TRUE:
      case Wire.FALSE:
        break
      case Wire.I8:
        this.byte()
        break
      case Wire.I16:
      case Wire.I32:
      case Wire.I64:
        this.size()
        break
      case Wire.DOUBLE:
        this.#take(8)
        break
      case Wire.UUID:
        this.#take(16)
        break
      case Wire.BINARY:
        this.binary()
        break
      case Wire.LIST:
      case Wire.SET: {
        const { itemWire, length } = this.listHeader()
        this.skipItems(itemWire, length, depth)
        break
      }
      case Wire.MAP: {
        const length = this.size()
        const wires = length > 0 ? this.byte() : 0
        for (let i = 0; i < length; i++) {
          this.skipItems(wires >> 4, 1, depth)
          this.skipItems(wires & 15, 1, depth)
        }
        break
      }
      case Wire.STRUCT:
        for (let header = this.byte(); (header & 15) !== Wire.STOP; header = this.byte()) {
          this.fieldId(header, 0)
          this.skip(header & 15, depth + 1)
        }
        break
      default:
        throw new CorruptFileError(`${wire} is not a Thrift type`)
    }
  }

  /** Passes over the items of a collection, where a boolean takes a byte. */
  skipItems(wire: number, length: number, depth = 0): void {
    const isBoolean = wire === Wire.TRUE || wire === Wire.FALSE
    for (let i = 0; i < length; i++) this.skip(isBoolean ? Wire.I8 : wire, depth + 1)
  }

  #take(length: number): Uint8Array {
    this.#need(length)
    this.position += length
    return this.#bytes.subarray(this.position - length, this.position)
  }

  #need(length: number): void {
    if (length > this.#bytes.length - this.position) throw new TruncatedThriftError('it ends in the middle of a value')
  }
}
