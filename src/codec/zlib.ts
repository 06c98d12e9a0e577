import * as zlib from 'node:zlib'
import type { LibraryCodec } from './codecs.js'

/** A page's claimed size sets the first buffer aside only up to here; past it, memory follows the real output. */
const MAX_CHUNK_BYTES = 16 << 20

interface Sizing {
  readonly chunkSize: number
  readonly maxOutputLength: number
}

/** One spare byte lets zlib see the end of the stream without starting a second buffer. */
function sizing(size: number): Sizing {
  return { chunkSize: Math.min(Math.max(size + 1, zlib.constants.Z_MIN_CHUNK), MAX_CHUNK_BYTES), maxOutputLength: size }
}

/** Also takes zlib's own framing, which some writers use for GZIP, and several members in a row. */
export const gunzip: LibraryCodec = (input, size) => zlib.unzipSync(input, sizing(size))

export const unbrotli: LibraryCodec = (input, size) => zlib.brotliDecompressSync(input, sizing(size))
