import { inflateRawSync } from 'node:zlib'

/** Throws for damaged input, and for output above `limit`. */
export function inflate(input: Uint8Array, limit: number): Uint8Array {
  // Some writers give each record a block, and zlib's usual first buffer is far too large for those.
  const chunkSize = Math.min(1024 + input.length * 4, 1 << 20)
  return inflateRawSync(input, { chunkSize, maxOutputLength: limit })
}
