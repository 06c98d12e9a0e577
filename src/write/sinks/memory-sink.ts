import { type Pieces, writePieces } from '../../base/bytes.js'
import { LimitExceededError } from '../../base/errors.js'
import type { Sink } from './sink.js'

export class MemorySink implements Sink {
  readonly name = undefined
  #pieces: Uint8Array[] = []

  async write(pieces: Pieces): Promise<void> {
    for (const piece of pieces) this.#pieces.push(piece)
  }

  async close(): Promise<void> {}

  async abort(): Promise<void> {
    this.#pieces = []
  }

  /** All that was written, in an array that fills its buffer. */
  bytes(): Uint8Array<ArrayBuffer> {
    const joined = allocate(this.#pieces.reduce((length, piece) => length + piece.length, 0))
    writePieces(this.#pieces, joined, 0)
    this.#pieces = [joined]
    return joined
  }
}

function allocate(length: number): Uint8Array<ArrayBuffer> {
  try {
    return new Uint8Array(length)
  } catch (cause) {
    throw new LimitExceededError(`${length} bytes do not fit in one array; write to a path or a stream`, { cause })
  }
}
