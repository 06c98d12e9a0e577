// What Node's streams and the web's have in common.

import type { Pieces } from '../../base/bytes.js'
import { messageOf, TargetError } from '../../base/errors.js'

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
