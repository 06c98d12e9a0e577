import { joinPieces, type Pieces, type StoredBytes, slicePieces, writePieces } from '../base/bytes.js'
import type { ReadRange } from '../format/footer.js'
import type { DirectReader } from './byte-source.js'

const NO_BYTES = new Uint8Array(0)

/** A window on a file that only moves forward, and reads each byte at most once. */
export interface ByteWindow {
  /** The offset after the last byte that can be had without waiting. */
  readonly end: number
  peek(start: number, end: number): Uint8Array
  take(start: number, end: number): StoredBytes
  /** Lets go of what lies before `start`, and begins to read up to `end` unless a read is under way. */
  request(start: number, end: number): void
  /** Waits for the read under way. */
  settle(): Promise<void>
}

/** The window on an asynchronous source. It buffers what has been requested. */
export class BufferedWindow implements ByteWindow {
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

  get end(): number {
    return this.#end
  }

  peek(start: number, end: number): Uint8Array {
    return joinPieces(this.#slice(start, end))
  }

  take(start: number, end: number): StoredBytes {
    const pieces = this.#slice(start, end)
    return {
      length: end - start,
      copyTo: (target, from) => writePieces(slicePieces(pieces, from, from + target.length), target, 0),
    }
  }

  request(start: number, end: number): void {
    if (this.#loading || this.#failure) return
    this.#pieces = this.#slice(start, this.#end)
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

  async settle(): Promise<void> {
    await this.#loading
    if (this.#failure) throw this.#failure.error
  }

  #slice(start: number, end: number): Pieces {
    return slicePieces(this.#pieces, start - this.#start, end - this.#start)
  }
}

/** The window on a synchronous source. It holds only what was last peeked at, so a page goes straight to its codec. */
export class DirectWindow implements ByteWindow {
  readonly end = Number.POSITIVE_INFINITY
  readonly #readInto: DirectReader['readInto']
  #start: number
  #held: Uint8Array

  /** `held` has the bytes from `start` on, if some have already been read. */
  constructor(readInto: DirectReader['readInto'], start = 0, held: Uint8Array = NO_BYTES) {
    this.#readInto = readInto
    this.#start = start
    this.#held = held
  }

  peek(start: number, end: number): Uint8Array {
    if (end - this.#start <= this.#held.length) return this.#held.subarray(start - this.#start, end - this.#start)
    const bytes = new Uint8Array(end - start)
    this.take(start, end).copyTo(bytes, 0)
    this.#start = start
    this.#held = bytes
    return bytes
  }

  take(start: number, end: number): StoredBytes {
    const held = this.#held.subarray(start - this.#start)
    return {
      length: end - start,
      copyTo: (target, from) => {
        const head = held.subarray(from, from + target.length)
        target.set(head)
        if (head.length < target.length) this.#readInto(target.subarray(head.length), start + from + head.length)
      },
    }
  }

  request(): void {}

  async settle(): Promise<void> {}
}
