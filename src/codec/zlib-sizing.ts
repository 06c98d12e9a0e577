import { constants } from 'node:zlib'

/** A page's claimed size sets the first buffer aside only up to here; past it, memory follows the real output. */
const MAX_CHUNK_BYTES = 16 << 20
/** The most that Deflate expands. The first buffer is no larger than the input could fill. */
const MAX_EXPANSION = 1032

interface Sizing {
  readonly chunkSize: number
  readonly maxOutputLength: number
}

/** One spare byte lets zlib see the end of the stream without starting a second buffer. */
export function sizing(input: Uint8Array, size: number): Sizing {
  const chunkSize = Math.min(size + 1, input.length * MAX_EXPANSION, MAX_CHUNK_BYTES)
  return { chunkSize: Math.max(chunkSize, constants.Z_MIN_CHUNK), maxOutputLength: size }
}
