import { viewOf } from '../../base/bytes.js'
import { CorruptFileError } from '../../base/errors.js'
import type { MemoryBudget } from '../../table/memory-budget.js'

const MAX_VARINT_BYTES = 10
/** Up to here, a loop copies faster than `slice` does. */
const SHORT_COPY_BYTES = 32

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

export const damaged = (reason: string): CorruptFileError => new CorruptFileError(`the Avro data is damaged: ${reason}`)

const cutShort = (): CorruptFileError => damaged('it ends in the middle of a value')

const unzigzag = (zigzag: number): number => (zigzag >> 1) ^ -(zigzag & 1)

export function textOf(bytes: Uint8Array): string {
  try {
    return UTF8.decode(bytes)
  } catch {
    throw damaged('a string is not UTF-8')
  }
}

/** The primitives of Avro's binary encoding. */
export class Cursor {
  position: number
  /** For what is made of a file's records. */
  readonly budget: MemoryBudget | undefined
  readonly #bytes: Uint8Array

  constructor(bytes: Uint8Array, position = 0, budget?: MemoryBudget) {
    // A Node `Buffer` has a `slice` that does not copy, and a second class would slow every access.
    this.#bytes = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length)
    this.position = position
    this.budget = budget
  }

  get remaining(): number {
    return this.#bytes.length - this.position
  }

  /** Passes over `length` bytes, and returns where they start. */
  skip(length: number): number {
    const start = this.position
    if (length < 0) throw damaged('a length is negative')
    if (length > this.#bytes.length - start) throw cutShort()
    this.position = start + length
    return start
  }

  skipIntegers(count: number): void {
    const bytes = this.#bytes
    let at = this.position
    for (; count > 0 && at < bytes.length; at++) if (bytes[at] < 0x80) count--
    if (count > 0) throw cutShort()
    this.position = at
  }

  /** An `int` or a `long`, which must be exact as a number. */
  integer(): number {
    const first = this.#bytes[this.position]
    // Past the end, `first` is undefined and fails this test too.
    if (!(first < 0x80)) return this.#shortInteger()
    this.position++
    return unzigzag(first)
  }

  /** Up to four bytes fit the engine's small integers. */
  #shortInteger(): number {
    const bytes = this.#bytes
    const end = Math.min(this.position + 4, bytes.length)
    for (let at = this.position, shift = 0, zigzag = 0; at < end; at++, shift += 7) {
      zigzag |= (bytes[at] & 0x7f) << shift
      if (bytes[at] < 0x80) {
        this.position = at + 1
        return unzigzag(zigzag)
      }
    }
    return this.#longInteger()
  }

  #longInteger(): number {
    const bytes = this.#bytes
    const start = this.#skipVarint()
    // The sign is kept apart, or the zigzag form of a safe integer could be rounded.
    let magnitude = 0
    for (let at = this.position - 1; at > start; at--) magnitude = magnitude * 128 + (bytes[at] & 0x7f)
    magnitude = magnitude * 64 + ((bytes[start] & 0x7f) >> 1)
    const value = bytes[start] & 1 ? -magnitude - 1 : magnitude
    if (!Number.isSafeInteger(value)) throw damaged('a count, size or sequence number is past 2^53')
    return value
  }

  bigInteger(): bigint {
    const start = this.#skipVarint()
    let zigzag = 0n
    for (let at = this.position - 1; at >= start; at--) zigzag = (zigzag << 7n) | BigInt(this.#bytes[at] & 0x7f)
    if (zigzag >> 64n) throw damaged('an integer has more than 64 bits')
    return (zigzag >> 1n) ^ -(zigzag & 1n)
  }

  #skipVarint(): number {
    const start = this.position
    this.skipIntegers(1)
    if (this.position - start > MAX_VARINT_BYTES) throw damaged('an integer has more than 64 bits')
    return start
  }

  boolean(): boolean {
    const byte = this.#bytes[this.skip(1)]
    if (byte > 1) throw damaged(`a boolean is ${byte}`)
    return byte === 1
  }

  float(): number {
    return viewOf(this.view(4)).getFloat32(0, true)
  }

  double(): number {
    return viewOf(this.view(8)).getFloat64(0, true)
  }

  text(): string {
    return textOf(this.view(this.integer()))
  }

  view(length: number): Uint8Array {
    return this.#bytes.subarray(this.skip(length), this.position)
  }

  /** Unlike a view, it does not keep the whole block alive. */
  copy(length: number): Uint8Array {
    const start = this.skip(length)
    if (length > SHORT_COPY_BYTES) return this.#bytes.slice(start, this.position)
    const copy = new Uint8Array(length)
    for (let i = 0; i < length; i++) copy[i] = this.#bytes[start + i]
    return copy
  }

  /** Reads the index of a union's branch, and gives what stands for that branch. */
  branch<T>(branches: readonly T[]): T {
    const index = this.integer()
    if (index < 0 || index >= branches.length) throw damaged(`a union has no branch ${index}`)
    return branches[index]
  }

  /** How many items the next block of an array or map has, or 0 at its end. Each must take at least a byte. */
  itemCount(): number {
    let count = this.integer()
    if (count < 0) {
      count = -count
      this.skipIntegers(1)
    }
    if (count > this.remaining) throw cutShort()
    return count
  }
}
