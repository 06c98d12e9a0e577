import { type Pieces, writePieces } from '../../base/bytes.js'
import { LimitExceededError, messageOf, TargetError } from '../../base/errors.js'

/** Where a file's bytes go, in order. No call is made until the one before has settled, except for `abort`. */
export interface Sink {
  /** What messages call it. */
  readonly name: string | undefined
  /** Settles when the target is ready for more. By then it has stored or copied the pieces. */
  write(pieces: Pieces): Promise<void>
  /** Settles when all is stored. */
  close(): Promise<void>
  /**
   * Discards what it can, and lets no reader take the rest for a whole file. A call under way fails at once, unless it is a
   * `close` that can no longer be undone. It never fails, and may be repeated.
   */
  abort(reason: unknown): Promise<void>
}

/** A Node `Writable`, described so that our types do not need Node's. */
export interface NodeWritable {
  /** False asks the writer to wait. */
  write(chunk: Uint8Array, callback?: (error?: Error | null) => void): boolean
  /** Called once the footer is written. */
  end(): unknown
  /** An error fails the write. */
  on(event: 'error', listener: (error: Error) => void): unknown
}

/** Holds a sink's first failure, and cuts short the wait that is under way, which a failed target may never end. */
export class FailureLatch {
  #failure: TargetError | undefined
  #interrupt: ((failure: TargetError) => void) | undefined
  readonly #name: string | undefined
  readonly #explain: (cause: unknown) => TargetError

  constructor(name: string | undefined, explain: (cause: unknown) => TargetError) {
    this.#name = name
    this.#explain = explain
  }

  /** Returns the first failure, which need not be this one. */
  fail(cause: unknown): TargetError {
    this.#failure ??= this.#explain(cause)
    this.#interrupt?.(this.#failure)
    return this.#failure
  }

  abort(reason: unknown): void {
    this.#failure ??= new TargetError('the write was aborted', { file: this.#name, cause: reason })
    this.fail(reason)
  }

  check(): void {
    if (this.#failure) throw this.#failure
  }

  /** Runs one step at a time. Racing each against one lasting promise would keep them all in memory. */
  async guard<T>(step: () => T | Promise<T>): Promise<T> {
    this.check()
    try {
      return await new Promise<T>((resolve, reject) => {
        this.#interrupt = reject
        Promise.resolve(step()).then(resolve, reject)
      })
    } catch (cause) {
      throw this.fail(cause)
    }
  }
}

// What Node's streams and the web's have in common.

const CHUNK_BYTES = 1 << 20

/** Few chunks, as each may cost a round trip, and each in a buffer of its own, which its reader may transfer. */
export function* chunksOf(pieces: Pieces): Generator<Uint8Array<ArrayBuffer>> {
  let left = pieces.reduce((length, piece) => length + piece.length, 0)
  let index = 0
  let taken = 0
  while (left > 0) {
    const chunk = new Uint8Array(Math.min(left, CHUNK_BYTES))
    for (let filled = 0; filled < chunk.length; ) {
      const part = pieces[index].subarray(taken, taken + chunk.length - filled)
      chunk.set(part, filled)
      filled += part.length
      taken += part.length
      if (taken === pieces[index].length) [index, taken] = [index + 1, 0]
    }
    left -= chunk.length
    yield chunk
  }
}

export const closedEarly = (file?: string, cause?: unknown): TargetError =>
  new TargetError('the stream was closed before all was written', { file, cause })

export function streamError(cause: unknown, file?: string): TargetError {
  if (cause instanceof TargetError) return cause
  // The reader of a web stream may cancel it and give no reason.
  const isClosed = cause === undefined || (cause as { code?: unknown } | null)?.code === 'ERR_STREAM_PREMATURE_CLOSE'
  return isClosed
    ? closedEarly(file, cause)
    : new TargetError(`the stream failed: ${messageOf(cause)}`, { file, cause })
}

export class MemorySink implements Sink {
  readonly name = undefined
  #pieces: Uint8Array[] = []
  #isWhole = false

  async write(pieces: Pieces): Promise<void> {
    for (const piece of pieces) this.#pieces.push(new Uint8Array(piece))
  }

  async close(): Promise<void> {
    this.#isWhole = true
  }

  async abort(): Promise<void> {
    if (!this.#isWhole) this.#pieces = []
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
