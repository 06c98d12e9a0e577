import { LimitExceededError } from '../base/errors.js'
import { invalidText, notText, openText, type TextStream } from './decode.js'
import type { ImportOptions, TextInput } from './options.js'
import type { Piece } from './pieces.js'
import { isUtf8 } from './runtime.js'
import type { Split, Splitter, TextRange } from './splitter.js'

const MAX_RECORD_BYTES = 128 << 20
/** Enough rows for a batch, and few enough that their cells stay in the processor's cache. */
const PIECE_BYTES = 1 << 19
/** Each column of a batch has a cost of its own, so a wide table's pieces are larger. */
const PIECE_BYTES_PER_COLUMN = 8 << 10
const MAX_PIECE_BYTES = 4 << 20
const HEAD_BYTES = 64 << 10

export interface SurveyedInput extends Pick<TextStream, 'textStart'> {
  readonly input: TextInput
  readonly pieces: readonly Piece[]
}

/** Where a last character starts, if it may have been cut short. */
function endOfCharacters(bytes: Uint8Array): number {
  let end = bytes.length
  while (end > 0 && bytes.length - end < 4 && bytes[end - 1] >= 0x80) if (bytes[--end] >= 0xc0) return end
  return bytes.length
}

/**
 * The part of an input that the survey works on, in a splitter's memory. A row that runs past its end is split again after
 * `extend`. What has been surveyed is noted as pieces, which can later be read on any thread.
 */
export class TextWindow implements TextRange {
  readonly splitter: Splitter
  readonly file: string
  readonly options: ImportOptions
  /** Where the first row that has not been surveyed starts, and on which line. */
  start = 0
  line = 1
  end = 0
  isLast = false
  isInArray = false
  readonly #input: TextInput
  readonly #stream: TextStream
  readonly #pieces: Piece[] = []
  /** Where `start` is in the input's text. */
  #offset = 0
  /** How many bytes at the end are not yet known to be UTF-8. */
  #unchecked = 0

  private constructor(splitter: Splitter, input: TextInput, stream: TextStream, options: ImportOptions) {
    this.splitter = splitter
    this.file = input.name
    this.#stream = stream
    this.#input = input
    this.options = options
  }

  /** It starts with the input's head, whatever the size of pieces is. */
  static async open(splitter: Splitter, input: TextInput, options: ImportOptions): Promise<TextWindow> {
    const stream = await openText(input, options)
    const window = new TextWindow(splitter, input, stream, options)
    await window.#read(HEAD_BYTES)
    // Zeros are valid in every encoding, but no column's name has one.
    if (!options.encoding && /^[^\r\n]*[\r\n]?\0/.test(window.head))
      throw notText(stream.encoding, options, { file: input.name, line: 1 })
    return window
  }

  /** The start of its text. */
  get head(): string {
    return this.splitter.textIn(this.start, Math.min(this.start + HEAD_BYTES, this.end))
  }

  get surveyed(): SurveyedInput {
    return { input: this.#input, textStart: this.#stream.textStart, pieces: this.#pieces }
  }

  /** The input's own number for a line of a split of the window. */
  lineOf(splitLine: number): number {
    return this.line + splitLine - 1
  }

  /** Moves past text that has no rows. `line` is the input's own. */
  skip(length: number, line: number): void {
    this.start += length
    this.#offset += length
    this.line = line
  }

  /** Moves past the rows of a split. */
  take({ position, line, rows, isInArray }: Split): void {
    const length = position - this.start
    if (rows > 0) {
      const checksum = this.splitter.kernels.xxHash64(this.start, length)
      this.#pieces.push({ offset: this.#offset, length, line: this.line, rows, checksum, isInArray: this.isInArray })
    }
    this.skip(length, this.lineOf(line))
    this.isInArray = isInArray === 1
  }

  /** At least doubles what is left, so that a long row takes linear time. The first `wholeBytes` of it are whole rows. */
  async extend(columns: number, wholeBytes = 0): Promise<void> {
    if (this.end - this.start - wholeBytes > MAX_RECORD_BYTES) {
      const reason = 'one row takes more than 128 MB; a quote or bracket may not be closed'
      throw new LimitExceededError(reason, { file: this.file, line: this.line })
    }
    const usual = Math.min(Math.max(PIECE_BYTES, columns * PIECE_BYTES_PER_COLUMN), MAX_PIECE_BYTES)
    await this.#read(Math.max(this.end - this.start, this.options.pieceBytes ?? usual))
  }

  double(): Promise<void> {
    return this.#read(this.end - this.start)
  }

  async #read(wanted: number): Promise<void> {
    const { splitter } = this
    const kept = this.end - this.start
    splitter.copy(splitter.text.address, this.start, kept)
    this.start = splitter.text.reserve(kept + wanted, kept)
    const added = await this.#stream.readInto(splitter.slice(this.start + kept, wanted))
    this.end = this.start + kept + added
    this.isLast = added < wanted

    const unchecked = splitter.slice(this.end - added - this.#unchecked, this.#unchecked + added)
    const checked = this.isLast ? unchecked.length : endOfCharacters(unchecked)
    if (!isUtf8(unchecked.subarray(0, checked))) throw await invalidText(this.#input, 'utf-8', this.options)
    this.#unchecked = unchecked.length - checked
  }
}
