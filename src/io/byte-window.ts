import { type Pieces, slicePieces } from '../base/bytes.js'
import type { ReadRange } from '../format/footer.js'

/** A stretch of a file that only moves forward, and reads each byte at most once. */
export class ByteWindow {
  readonly #read: ReadRange
  #pieces: Pieces = []
  #start = 0
  #end = 0
  /** The read under way. It never rejects, since it may be ahead of any need for it. */
  #loading: Promise<void> | undefined
  #failure: { error: unknown } | undefined

  constructor(read: ReadRange) {
    this.#read = read
  }

  /** The offset after the last byte held. */
  get end(): number {
    return this.#end
  }

  /** The bytes of a range, as far as they are held. */
  slice(start: number, end: number): Pieces {
    return slicePieces(this.#pieces, start - this.#start, end - this.#start)
  }

  /** Lets go of what lies before `start`, and begins to read up to `end` unless a read is under way. */
  request(start: number, end: number): void {
    if (this.#loading || this.#failure) return
    this.#pieces = this.slice(start, this.#end)
    this.#start = start
    this.#end = Math.max(this.#end, start)
    if (end <= this.#end) return
    this.#loading = this.#read(this.#end, end - this.#end).then(
      bytes => {
        this.#pieces = [...this.#pieces, bytes]
        this.#end = end
        this.#loading = undefined
      },
      error => {
        this.#failure = { error }
        this.#loading = undefined
      },
    )
  }

  /** Waits for the read under way. */
  async settle(): Promise<void> {
    await this.#loading
    if (this.#failure) throw this.#failure.error
  }
}
