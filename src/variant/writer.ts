// Encodes variants' values, one after another.

import { type Converter, checkVectorBytes } from '../vector/vector.js'
import { BASIC, MAX_SHORT_STRING, PRIMITIVE } from './encoding.js'
import { converterOf, type Metadata, MetadataCache } from './metadata.js'

/** How many bytes it takes to hold numbers up to this one. */
export const sizeFor = (most: number): number => (most < 1 << 8 ? 1 : most < 1 << 16 ? 2 : most < 1 << 24 ? 3 : 4)

/** Above this, making a view to copy from costs less than a loop. */
const SHORT_BYTES = 64

export class VariantWriter {
  bytes: Uint8Array = new Uint8Array(256)
  length = 0
  /** The members so far of every open container: for each its name's id, and where its value starts. */
  readonly #members: number[] = []
  #memberCount = 0
  readonly #checkRoom: (bytes: number) => number

  /** `checkRoom` throws for more bytes than may be written, and otherwise gives them back. */
  constructor(checkRoom: (bytes: number) => number = checkVectorBytes) {
    this.#checkRoom = checkRoom
  }

  /** Makes room for `count` bytes. */
  reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return
    const needed = this.#checkRoom(this.length + count)
    const larger = new Uint8Array(Math.max(needed, Math.min(2 * this.bytes.length, 2 ** 31 - 1)))
    larger.set(this.bytes.subarray(0, this.length))
    this.bytes = larger
  }

  /** A little-endian number of one to four bytes. */
  integer(number: number, size: number): void {
    this.reserve(size)
    this.length = this.#put(this.length, number, size)
  }

  /** The first byte of a primitive. */
  primitive(id: number): void {
    this.integer(id << 2, 1)
  }

  copy(source: Uint8Array, start: number, end: number): void {
    this.reserve(end - start)
    const { bytes, length } = this
    if (end - start > SHORT_BYTES) bytes.set(source.subarray(start, end), length)
    else for (let i = start; i < end; i++) bytes[length + i - start] = source[i]
    this.length += end - start
  }

  /** A string or a binary value. */
  byteArray(id: number, source: Uint8Array, start: number, end: number): void {
    if (id === PRIMITIVE.string && end - start <= MAX_SHORT_STRING) {
      this.integer(((end - start) << 2) | BASIC.shortString, 1)
    } else {
      this.primitive(id)
      this.integer(end - start, 4)
    }
    this.copy(source, start, end)
  }

  /** Begins a container. Gives what `close` takes. */
  open(): number {
    this.member(0)
    return this.#memberCount
  }

  /** Notes a member of the innermost container. An object's must come in the order of their names. */
  member(id: number, start: number = this.length): void {
    this.#members[this.#memberCount++] = id
    this.#members[this.#memberCount++] = start
  }

  /** Puts a header before the members' values, now that their sizes are known. */
  close(basic: typeof BASIC.object | typeof BASIC.array, first: number): void {
    const members = this.#members
    const last = this.#memberCount
    const start = members[first - 1]
    const count = (last - first) / 2
    const bodySize = this.length - start
    let highestId = 0
    for (let i = first; i < last; i += 2) highestId = Math.max(highestId, members[i])
    const isObject = basic === BASIC.object
    const idSize = isObject ? sizeFor(highestId) : 0
    const offsetSize = sizeFor(bodySize)
    const countSize = count > 0xff ? 4 : 1
    const headerSize = 1 + countSize + count * idSize + (count + 1) * offsetSize
    this.reserve(headerSize)
    this.bytes.copyWithin(start + headerSize, start, this.length)

    const isLarge = countSize >> 2
    const flags = isObject ? (isLarge << 6) | ((idSize - 1) << 4) : isLarge << 4
    this.bytes[start] = flags | ((offsetSize - 1) << 2) | basic
    let at = this.#put(start + 1, count, countSize)
    for (let i = first; i < last; i += 2) at = this.#put(at, members[i], idSize)
    for (let i = first; i < last; i += 2) at = this.#put(at, members[i + 1] - start, offsetSize)
    this.length = this.#put(at, bodySize, offsetSize) + bodySize
    this.#memberCount = first - 2
  }

  #put(at: number, number: number, size: number): number {
    for (let i = 0; i < size; i++) this.bytes[at + i] = number >> (8 * i)
    return at + size
  }
}

/** A variant as it is stored, on its way to a writer. As JavaScript values, its dates and decimals would become strings. */
export class EncodedVariant {
  readonly metadata: Metadata
  readonly value: Uint8Array

  constructor(metadata: Metadata, value: Uint8Array) {
    this.metadata = metadata
    this.value = value
  }
}

export function encodedVariants(): Converter {
  return converterOf(
    new MetadataCache('replace'),
    (metadata, bytes, start, end) => new EncodedVariant(metadata, bytes.subarray(start, end)),
  )
}
