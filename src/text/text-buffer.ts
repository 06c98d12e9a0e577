import { LimitExceededError, MarquetError } from '../base/errors.js'

const utf8 = new TextEncoder()
const QUOTE = 0x22

/** Turns an engine's error for a string that is too long, which each words differently, into a `LimitExceededError`. */
export function asTextLimit(error: unknown): unknown {
  const isTooLong =
    error instanceof Error && /string length|string longer|allocation size overflow/i.test(error.message)
  if (!isTooLong || error instanceof MarquetError) return error
  return new LimitExceededError('the text of a value is too long for a JavaScript string', { cause: error })
}

/** Whatever says how long a text may be. */
interface Limited {
  checkLength(bytes: number): number
}

/** UTF-8 that grows at its end. Only `byte`, `plain` and `ascii` rely on the caller to have made room. */
export class TextBuffer {
  bytes = new Uint8Array(1 << 10)
  length = 0
  readonly #limited: Limited

  constructor(limited: Limited) {
    this.#limited = limited
  }

  /** Makes room for `count` bytes, and a short value after them. */
  reserve(count: number): void {
    if (this.length + count + 64 > this.bytes.length) this.#grow(this.length + count + 64)
  }

  byte(code: number): void {
    this.bytes[this.length++] = code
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

  #grow(least: number): void {
    const bytes = new Uint8Array(Math.max(this.#limited.checkLength(least), 2 * this.bytes.length))
    bytes.set(this.bytes.subarray(0, this.length))
    this.bytes = bytes
  }
}
