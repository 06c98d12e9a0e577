import type { Pieces } from '../../base/bytes.js'

/** Where a file's bytes go, in order. No call is made until the one before has settled, except for `abort`. */
export interface Sink {
  /** What messages call it. */
  readonly name: string | undefined
  /** Settles when the target is ready for more. The pieces are the sink's to keep. */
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
