// The layout of a variant's value, from VariantEncoding.md. Callers check a value's extent with `endOf` before they read it.

import { CorruptFileError, UnsupportedError } from '../base/errors.js'
import type { ScalarType } from '../schema/field.js'

/** The low two bits of a value's first byte. */
export const BASIC = { primitive: 0, shortString: 1, object: 2, array: 3 } as const

/** The high six bits of a primitive's first byte. */
// biome-ignore format: a table
export const PRIMITIVE = {
  null: 0, true: 1, false: 2, int8: 3, int16: 4, int32: 5, int64: 6, double: 7, decimal4: 8, decimal8: 9, decimal16: 10,
  date: 11, micros: 12, localMicros: 13, float: 14, binary: 15, string: 16, time: 17, nanos: 18, localNanos: 19, uuid: 20,
} as const

/** The bytes after each primitive's first. For binary and a string, those of its length. */
export const PAYLOAD_BYTES: readonly number[] = [0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 4, 4, 8, 8, 8, 16]

export const MAX_DECIMAL_DIGITS = 38
export const MAX_SHORT_STRING = 63

/** The primitives whose payload is an entry of a vector of this type, byte for byte. */
export const FIXED_TYPES: ReadonlyMap<number, ScalarType> = new Map<number, ScalarType>([
  [PRIMITIVE.int8, { kind: 'integer', bits: 8, signed: true }],
  [PRIMITIVE.int16, { kind: 'integer', bits: 16, signed: true }],
  [PRIMITIVE.int32, { kind: 'integer', bits: 32, signed: true }],
  [PRIMITIVE.int64, { kind: 'integer', bits: 64, signed: true }],
  [PRIMITIVE.float, { kind: 'float', bits: 32 }],
  [PRIMITIVE.double, { kind: 'float', bits: 64 }],
  [PRIMITIVE.date, { kind: 'date' }],
  [PRIMITIVE.time, { kind: 'time', unit: 'MICROS', utc: false }],
  [PRIMITIVE.micros, { kind: 'timestamp', unit: 'MICROS', utc: true }],
  [PRIMITIVE.localMicros, { kind: 'timestamp', unit: 'MICROS', utc: false }],
  [PRIMITIVE.nanos, { kind: 'timestamp', unit: 'NANOS', utc: true }],
  [PRIMITIVE.localNanos, { kind: 'timestamp', unit: 'NANOS', utc: false }],
  [PRIMITIVE.uuid, { kind: 'uuid' }],
])

export const invalidVariant = (reason: string): CorruptFileError =>
  new CorruptFileError(`a variant is invalid: ${reason}`)

const cutShort = (): CorruptFileError => invalidVariant('a value runs past the end of what holds it')

/** A little-endian number of one to four bytes. */
export function unsignedAt(bytes: Uint8Array, at: number, size: number): number {
  if (size === 1) return bytes[at]
  const low = bytes[at] | (bytes[at + 1] << 8)
  if (size === 2) return low
  return (low | (bytes[at + 2] << 16) | (size === 4 ? bytes[at + 3] << 24 : 0)) >>> 0
}

const offsetSizeOf = (header: number): number => ((header >> 2) & 3) + 1
const idSizeOf = (header: number): number => ((header & 3) === BASIC.object ? ((header >> 4) & 3) + 1 : 0)
const countSizeOf = (header: number): number => (header & ((header & 3) === BASIC.object ? 0x40 : 0x10) ? 4 : 1)

function containerEnd(bytes: Uint8Array, at: number, limit: number): number {
  const header = bytes[at]
  const countSize = countSizeOf(header)
  const offsetSize = offsetSizeOf(header)
  if (at + 1 + countSize > limit) throw cutShort()
  const lastOffset = at + 1 + countSize + unsignedAt(bytes, at + 1, countSize) * (idSizeOf(header) + offsetSize)
  if (lastOffset + offsetSize > limit) throw cutShort()
  return lastOffset + offsetSize + unsignedAt(bytes, lastOffset, offsetSize)
}

function primitiveEnd(bytes: Uint8Array, at: number, limit: number): number {
  const id = bytes[at] >> 2
  if (id > PRIMITIVE.uuid) throw new UnsupportedError(`a variant holds a value of the unknown type ${id}`)
  const end = at + 1 + PAYLOAD_BYTES[id]
  const hasLength = id === PRIMITIVE.binary || id === PRIMITIVE.string
  return hasLength && end <= limit ? end + unsignedAt(bytes, at + 1, 4) : end
}

/** Where the value at `at` ends. Throws if that is past `limit`. */
export function endOf(bytes: Uint8Array, at: number, limit: number): number {
  if (at >= limit) throw cutShort()
  const basic = bytes[at] & 3
  let end: number
  if (basic === BASIC.primitive) end = primitiveEnd(bytes, at, limit)
  else end = basic === BASIC.shortString ? at + 1 + (bytes[at] >> 2) : containerEnd(bytes, at, limit)
  if (end > limit) throw cutShort()
  return end
}

/** An object or an array. */
export class Container {
  readonly count: number
  /** Where its members' values start and end. */
  readonly body: number
  readonly end: number
  readonly #bytes: Uint8Array
  readonly #ids: number
  readonly #idSize: number
  readonly #offsets: number
  readonly #offsetSize: number
  #unclaimed: number

  constructor(bytes: Uint8Array, at: number) {
    const header = bytes[at]
    const countSize = countSizeOf(header)
    this.#bytes = bytes
    this.#idSize = idSizeOf(header)
    this.#offsetSize = offsetSizeOf(header)
    this.count = unsignedAt(bytes, at + 1, countSize)
    this.#ids = at + 1 + countSize
    this.#offsets = this.#ids + this.count * this.#idSize
    this.body = this.#offsets + (this.count + 1) * this.#offsetSize
    this.end = this.#positionOf(this.count)
    this.#unclaimed = this.end - this.body
  }

  idOf(member: number): number {
    return unsignedAt(this.#bytes, this.#ids + member * this.#idSize, this.#idSize)
  }

  /**
   * Where a member's value starts. Each may be asked for once. Together they get no more bytes than there are, so members
   * that share a value cannot make a walk take longer than the bytes do.
   */
  claim(member: number): number {
    const start = this.#positionOf(member)
    // Only an object's values may lie in any order.
    const limit = this.#idSize > 0 ? this.end : Math.min(this.#positionOf(member + 1), this.end)
    this.#unclaimed -= endOf(this.#bytes, start, limit) - start
    if (this.#unclaimed < 0) throw invalidVariant("an object's values overlap")
    return start
  }

  #positionOf(member: number): number {
    return this.body + unsignedAt(this.#bytes, this.#offsets + member * this.#offsetSize, this.#offsetSize)
  }
}
