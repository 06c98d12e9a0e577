import { LimitExceededError } from '../base/errors.js'
import { textOf } from './decode.js'
import type { ImportOptions, TextInput } from './options.js'

const MAX_RECORD_LENGTH = 128 << 20

/** The part of an input that a parser works on. A record that runs past its end is parsed again after `extend`. */
export class TextWindow {
  text = ''
  /** The text's code units, which are several times as quick to scan, and then a zero. */
  codes = new Uint16Array(1)
  /** Where the first record that has not been parsed starts, and on which line. */
  position = 0
  line = 1
  /** Whether the input ends where the text does. */
  isLast = false
  readonly file: string
  readonly #pieces: AsyncGenerator<string>

  constructor(input: TextInput, options: ImportOptions) {
    this.file = input.name
    this.#pieces = textOf(input, options)
  }

  /** Drops what has been parsed, and at least doubles the rest, so that a long record takes linear time. */
  async extend(): Promise<void> {
    const pieces = [this.text.slice(this.position)]
    if (pieces[0].length > MAX_RECORD_LENGTH) {
      const reason = 'one row takes more than 128 MB; a quote or bracket may not be closed'
      throw new LimitExceededError(reason, { file: this.file, line: this.line })
    }
    for (let added = 0; added <= pieces[0].length && !this.isLast; ) {
      const { done, value } = await this.#pieces.next()
      if (done) this.isLast = true
      else {
        pieces.push(value)
        added += value.length
      }
    }
    this.text = pieces.join('')
    this.position = 0
    const { length } = this.text
    if (length >= this.codes.length) this.codes = new Uint16Array(length + (length >> 2) + 1)
    Buffer.from(this.codes.buffer).write(this.text, 'utf16le')
    this.codes[length] = 0
  }
}
