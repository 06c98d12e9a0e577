import { InvalidArgumentError } from '../../index.js'
import { checkInteger, decodeOne, invalidArgument, viewOf } from '../../low-level/index.js'
import { checkInt, checkLong } from './java-numbers.js'

type ByteArray = Uint8Array | Int8Array

function partOf(array: ByteArray, offset = 0, length?: number): Uint8Array {
  if (!(array instanceof Uint8Array || array instanceof Int8Array)) {
    throw invalidArgument('the bytes', 'a Uint8Array or an Int8Array', array)
  }
  checkInteger('the offset', offset, 0)
  const end = length === undefined ? Math.max(offset, array.length) : offset + checkInteger('the length', length, 0)
  if (end > array.length) throw new InvalidArgumentError(`bytes ${offset} to ${end} lie past the ${array.length} given`)
  return new Uint8Array(array.buffer, array.byteOffset, array.length).subarray(offset, end)
}

/** A BINARY, FIXED_LEN_BYTE_ARRAY or INT96 value. */
export class Binary {
  readonly #bytes: Uint8Array
  #isText = false

  /** @internal */
  constructor(bytes: Uint8Array) {
    this.#bytes = bytes
  }

  /** The text's UTF-8. A lone surrogate is an error. */
  static fromString(text: string): Binary {
    if (typeof text !== 'string' || /\p{Surrogate}/u.test(text)) {
      throw invalidArgument('the text of a Binary', 'valid Unicode', text)
    }
    const binary = new Binary(new TextEncoder().encode(text))
    binary.#isText = true
    return binary
  }

  /** Shares the bytes, which must not change afterwards. */
  static fromConstantByteArray(bytes: ByteArray, offset?: number, length?: number): Binary {
    return new Binary(partOf(bytes, offset, length))
  }

  /** Copies the bytes. */
  static fromReusedByteArray(bytes: ByteArray, offset?: number, length?: number): Binary {
    return new Binary(partOf(bytes, offset, length).slice())
  }

  /** The number of bytes. */
  length(): number {
    return this.#bytes.length
  }

  /** A copy of the bytes. Unlike Java's, they are unsigned. */
  getBytes(): Uint8Array {
    return this.#bytes.slice()
  }

  /** The bytes themselves, which must not be changed. */
  getBytesUnsafe(): Uint8Array {
    return this.#bytes
  }

  /** The bytes as text, with a replacement character for whatever is not UTF-8. */
  toStringUsingUTF8(): string {
    return decodeOne(this.#bytes, 'replace')
  }

  /** A part of the value, which shares its bytes. */
  slice(start: number, length: number): Binary {
    return Binary.fromConstantByteArray(this.#bytes, start, length)
  }

  /** A copy, which does not keep a batch in memory. */
  copy(): Binary {
    return new Binary(this.getBytes())
  }

  /** True for a `Binary` of the same bytes. */
  equals(other: unknown): boolean {
    return other instanceof Binary && other.length() === this.length() && this.compareTo(other) === 0
  }

  /** Orders two values by their unsigned bytes. */
  compareTo(other: Binary): number {
    if (!(other instanceof Binary)) throw invalidArgument('what a Binary is compared with', 'a Binary', other)
    const [own, others] = [this.#bytes, other.#bytes]
    const shared = Math.min(own.length, others.length)
    for (let i = 0; i < shared; i++) if (own[i] !== others[i]) return own[i] - others[i]
    return own.length - others.length
  }

  /** Java's form for debugging. For the text, use `toStringUsingUTF8`. */
  toString(): string {
    if (this.#isText) return `Binary{"${this.toStringUsingUTF8()}"}`
    return `Binary{${this.length()} constant bytes, [${Int8Array.from(this.#bytes).join(', ')}]}`
  }

  /** @internal Node would otherwise log an empty object. */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString()
  }
}

export const INT96_BYTES = 12

/** The two parts of an INT96 timestamp. */
export class NanoTime {
  readonly #julianDay: number
  readonly #timeOfDayNanos: bigint

  constructor(julianDay: number, timeOfDayNanos: bigint | number) {
    this.#julianDay = checkInt('the Julian day', julianDay)
    this.#timeOfDayNanos = checkLong('the nanoseconds of the day', timeOfDayNanos)
  }

  /** Takes what `getInt96` gives. */
  static fromBinary(binary: Binary): NanoTime {
    if (!(binary instanceof Binary) || binary.length() !== INT96_BYTES) {
      throw new InvalidArgumentError(`an INT96 must be a Binary of ${INT96_BYTES} bytes`)
    }
    const view = viewOf(binary.getBytesUnsafe())
    return new NanoTime(view.getInt32(8, true), view.getBigInt64(0, true))
  }

  /** The Julian day, in which 2,440,588 is 1970-01-01. */
  getJulianDay(): number {
    return this.#julianDay
  }

  /** The nanoseconds since midnight. */
  getTimeOfDayNanos(): bigint {
    return this.#timeOfDayNanos
  }

  /** The 12 bytes of an INT96, as a filter takes them. */
  toBinary(): Binary {
    const view = viewOf(new Uint8Array(INT96_BYTES))
    view.setBigInt64(0, this.#timeOfDayNanos, true)
    view.setInt32(8, this.#julianDay, true)
    return new Binary(new Uint8Array(view.buffer))
  }

  /** Java's form for debugging. */
  toString(): string {
    return `NanoTime{julianDay=${this.#julianDay}, timeOfDayNanos=${this.#timeOfDayNanos}}`
  }

  /** @internal Node would otherwise log an empty object. */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString()
  }
}
