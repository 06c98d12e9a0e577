import * as zlib from 'node:zlib'
import { joinPieces } from '../base/bytes.js'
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

type ZstdWithInfo = (
  input: Uint8Array,
  options: Sizing & { info: true },
) => { buffer: Uint8Array; engine: { bytesWritten: number } }

/** Node has it from 22.15 on. */
const { zstdDecompressSync } = zlib as { zstdDecompressSync?: ZstdWithInfo }

export const unzstd: LibraryCodec | undefined =
  zstdDecompressSync &&
  ((input, size) => {
    // A page may hold several frames, and some versions of Node stop after one.
    const frames: Uint8Array[] = []
    for (let missing = size; missing > 0 && input.length > 0; ) {
      const { buffer, engine } = zstdDecompressSync(input, { ...sizing(missing), info: true })
      if (engine.bytesWritten === 0) break
      frames.push(buffer)
      missing -= buffer.length
      input = input.subarray(engine.bytesWritten)
    }
    return joinPieces(frames)
  })
