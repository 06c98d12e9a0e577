import { LimitExceededError, MarquetError } from '../base/errors.js'
import { DEFAULT_LIMITS, type Limits, memoryExceeded } from '../base/limits.js'

const utf8 = new TextEncoder()
const QUOTE = 0x22
const ZERO = 0x30
const MAX_BYTES = 2 ** 31 - 1
/** The two digits of each number below 100, as one little-endian word. */
const PAIRS = Uint16Array.from({ length: 100 }, (_, n) => ZERO + Math.floor(n / 10) + ((ZERO + (n % 10)) << 8))

/** Turns an engine's error for a string that is too long, which each words differently, into a `LimitExceededError`. */
export function asTextLimit(error: unknown): unknown {
  const isTooLong =
    error instanceof Error && /string length|string longer|allocation size overflow/i.test(error.message)
  if (!isTooLong || error instanceof MarquetError) return error
  return new LimitExceededError('the text of a value is too long for a JavaScript string', { cause: error })
}

/** Fixed text, as doubles, which take an eighth of the stores that bytes do. No eight bytes of UTF-8 are a NaN. */
export class Snippet {
  readonly words: Float64Array
  readonly length: number

  constructor(text: string) {
    const bytes = utf8.encode(text)
    const padded = new Uint8Array(8 * Math.ceil(bytes.length / 8))
    padded.set(bytes)
    this.words = new Float64Array(padded.buffer)
    this.length = bytes.length
  }
}

/** UTF-8 that grows at its end. Only `byte`, `plain` and the digits rely on the caller to have made room. */
export class TextBuffer {
  bytes = new Uint8Array(1 << 16)
  length = 0
  #capacity = this.bytes.length | 0
  #view = new DataView(this.bytes.buffer)
  readonly #limits: Pick<Limits, 'memoryBytes'>

  constructor(limits: Pick<Limits, 'memoryBytes'> = DEFAULT_LIMITS) {
    this.#limits = limits
  }

  /** Makes room for `count` bytes, and a short value after them. */
  reserve(count: number): void {
    if (this.length + count + 64 > this.#capacity) this.#grow(this.length + count + 64)
  }

  byte(code: number): void {
    this.bytes[this.length++] = code
  }

  snippet({ words, length }: Snippet): void {
    this.reserve(length)
    const view = this.#view
    const end = this.length
    for (let i = 0; i < words.length; i++) view.setFloat64(end + 8 * i, words[i], true)
    this.length = end + length
  }

  text(text: string): void {
    this.reserve(3 * text.length)
    this.length += utf8.encodeInto(text, this.bytes.subarray(this.length)).written
  }

  /** Copies printable ASCII that holds no quote, nor `special`. For any other, it writes nothing and returns false. */
  plain(source: Uint8Array, start: number, end: number, special: number): boolean {
    const { bytes, length } = this
    for (let i = 0; i < end - start; i++) {
      const byte = source[start + i]
      if (byte < 0x20 || byte >= 0x80 || byte === QUOTE || byte === special) return false
      bytes[length + i] = byte
    }
    this.length += end - start
    return true
  }

  /** Appends short ASCII text, for which a loop is quicker than a call to the encoder. */
  ascii(text: string): void {
    for (let i = 0; i < text.length; i++) this.bytes[this.length + i] = text.charCodeAt(i)
    this.length += text.length
  }

  /** Exactly `count` digits of a number below 2^31. */
  digits(number: number, count: number): void {
    const view = this.#view
    const start = this.length
    let left = number | 0
    for (let at = start + count - 2; at >= start; at -= 2) {
      const rest = (left / 100) | 0
      view.setUint16(at, PAIRS[left - 100 * rest], true)
      left = rest
    }
    if (count & 1) view.setUint8(start, ZERO + left)
    this.length = start + count
  }

  /** A safe integer that is not negative. */
  whole(number: number): void {
    if (number < 1e9) this.#small(number | 0)
    else {
      const upper = Math.floor(number / 1e9)
      this.#small(upper | 0)
      this.digits((number - upper * 1e9) | 0, 9)
    }
  }

  /** Gives what has been written, and starts again. */
  flush(): Uint8Array {
    const written = this.bytes.slice(0, this.length)
    this.length = 0
    return written
  }

  #small(number: number): void {
    let count = 1
    for (let limit = 10; number >= limit; limit *= 10) count++
    this.digits(number, count)
  }

  #grow(least: number): void {
    if (least > MAX_BYTES) throw new LimitExceededError('the text of one row takes more than 2 GB')
    // The other half is for the copy that `flush` gives.
    const most = Math.min(Math.floor(this.#limits.memoryBytes / 2), MAX_BYTES)
    if (least > most) throw memoryExceeded(`the text of one row takes ${least} bytes or more`, 2 * least, this.#limits)
    const bytes = new Uint8Array(Math.min(Math.max(least, 2 * this.bytes.length), most))
    bytes.set(this.bytes.subarray(0, this.length))
    this.bytes = bytes
    this.#capacity = bytes.length | 0
    this.#view = new DataView(bytes.buffer)
  }
}
