import type { FlateStreamHandler } from 'fflate'
import { joinPieces } from '../base/bytes.js'
import { tooMuchOutput } from './library-codec.js'

/** Deflate expands a thousand times at most, so output that is far too long is noticed after a few megabytes. */
const STEP_BYTES = 16 << 10
/**
 * fflate keeps input that gives nothing, such as a header or what follows the end, and goes over it again at each step. A
 * stored block and gzip's extra field have 64 kB at most.
 */
const MOST_IDLE_BYTES = 256 << 10

type Inflater = new (receive: FlateStreamHandler) => { push(input: Uint8Array, isLast: boolean): void }

/** Runs one of fflate's streams, and throws once it has given more than `most` bytes. */
export function inflateInSteps(Stream: Inflater, input: Uint8Array, most: number): Uint8Array {
  const pieces: Uint8Array[] = []
  let length = 0
  let idle = 0
  const stream = new Stream(piece => {
    length += piece.length
    if (length > most) throw tooMuchOutput()
    if (piece.length === 0) return
    pieces.push(piece)
    idle = 0
  })
  for (let start = 0; start < input.length; start += STEP_BYTES) {
    if (idle > MOST_IDLE_BYTES) throw new Error('too much of it gives nothing')
    idle += STEP_BYTES
    stream.push(input.subarray(start, start + STEP_BYTES), start + STEP_BYTES >= input.length)
  }
  return joinPieces(pieces)
}
