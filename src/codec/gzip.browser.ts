import { Decompress } from 'fflate'
import { joinPieces } from '../base/bytes.js'
import type { LibraryCodec } from './codecs.js'

/** Deflate expands a thousand times at most, so output that is far too long is noticed after a few megabytes. */
const STEP_BYTES = 16 << 10

export const gunzip: LibraryCodec = (input, size) => {
  const pieces: Uint8Array[] = []
  let length = 0
  const stream = new Decompress(piece => {
    length += piece.length
    if (length > size) throw new Error('it gives more')
    pieces.push(piece)
  })
  for (let start = 0; start < input.length; start += STEP_BYTES) {
    stream.push(input.subarray(start, start + STEP_BYTES), start + STEP_BYTES >= input.length)
  }
  return joinPieces(pieces)
}
