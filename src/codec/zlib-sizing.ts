import { constants } from 'node:zlib'

/** A page's claimed size sets the first buffer aside only up to here; past it, memory follows the real output. */
const MAX_CHUNK_BYTES = 16 << 20

interface Sizing {
  readonly chunkSize: number
  readonly maxOutputLength: number
}

/** One spare byte lets zlib see the end of the stream without starting a second buffer. */
export function sizing(size: number): Sizing {
  return { chunkSize: Math.min(Math.max(size + 1, constants.Z_MIN_CHUNK), MAX_CHUNK_BYTES), maxOutputLength: size }
}
