import { LimitExceededError } from '../base/errors.js'

const utf8 = new TextEncoder()
const ZERO = 0x30
const MAX_BYTES = 2 ** 31 - 1

/** Fixed text, as words, which take a quarter of the stores that bytes do. */
export class Snippet {
  readonly words: Int32Array
  readonly length: number

  constructor(text: string) {
    const bytes = utf8.encode(text)
    const padded = new Uint8Array(4 * Math.ceil(bytes.length / 4))
    padded.set(bytes)
    this.words = new Int32Array(padded.buffer)
    this.length = bytes.length
  }
}

/** UTF-8 that grows at its end. Only `byte` and the digits rely on the caller to have made room. */
export class TextBuffer {
  bytes = new Uint8Array(1 << 16)
  length = 0
  #view = new DataView(this.bytes.buffer)

  /** Makes room for `count` bytes, and a short value after them. */
  reserve(count: number): void {
    if (this.length + count + 64 > this.bytes.length) this.#grow(this.length + count + 64)
  }

  byte(code: number): void {
    this.bytes[this.length++] = code
  }

  snippet({ words, length }: Snippet): void {
    this.reserve(length)
    for (let i = 0; i < words.length; i++) this.#view.setInt32(this.length + 4 * i, words[i], true)
    this.length += length
  }

  text(text: string): void {
    this.reserve(3 * text.length)
    this.length += utf8.encodeInto(text, this.bytes.subarray(this.length)).written
  }

  /** For short text, which is copied sooner than the encoder is called. */
  ascii(text: string): void {
    for (let i = 0; i < text.length; i++) this.bytes[this.length + i] = text.charCodeAt(i)
    this.length += text.length
  }

  /** Exactly `count` digits of a number below 2^31. */
  digits(number: number, count: number): void {
    const { bytes, length } = this
    for (let i = count - 1, left = number | 0; i >= 0; i--) {
      const rest = (left / 10) | 0
      bytes[length + i] = ZERO + left - 10 * rest
      left = rest
    }
    this.length += count
  }

  /** A safe integer that is not negative. */
  whole(number: number): void {
    if (number >= 1e9) {
      const upper = Math.floor(number / 1e9)
      this.whole(upper)
      this.digits(number - upper * 1e9, 9)
      return
    }
    let count = 1
    for (let limit = 10; number >= limit; limit *= 10) count++
    this.digits(number, count)
  }

  /** Gives what has been written, and starts again. */
  flush(): Uint8Array {
    const written = this.bytes.slice(0, this.length)
    this.length = 0
    return written
  }

  #grow(least: number): void {
    if (least > MAX_BYTES) throw new LimitExceededError('the text of one row takes more than 2 GB')
    const bytes = new Uint8Array(Math.min(Math.max(least, 2 * this.bytes.length), MAX_BYTES))
    bytes.set(this.bytes.subarray(0, this.length))
    this.bytes = bytes
    this.#view = new DataView(bytes.buffer)
  }
}
