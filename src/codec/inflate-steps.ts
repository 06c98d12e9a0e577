import type { FlateStreamHandler } from 'fflate'
import { joinPieces } from '../base/bytes.js'
import { tooMuchOutput } from './too-much-output.js'

/** Deflate expands a thousand times at most, so output that is far too long is noticed after a few megabytes. */
const STEP_BYTES = 16 << 10

type Inflater = new (receive: FlateStreamHandler) => { push(input: Uint8Array, isLast: boolean): void }

/** Runs one of fflate's streams, and throws once it has given more than `most` bytes. */
export function inflateInSteps(Stream: Inflater, input: Uint8Array, most: number): Uint8Array {
  const pieces: Uint8Array[] = []
  let length = 0
  const stream = new Stream(piece => {
    length += piece.length
    if (length > most) throw tooMuchOutput()
    pieces.push(piece)
  })
  for (let start = 0; start < input.length; start += STEP_BYTES) {
    stream.push(input.subarray(start, start + STEP_BYTES), start + STEP_BYTES >= input.length)
  }
  return joinPieces(pieces)
}
