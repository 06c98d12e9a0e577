const SKIPPABLE_MAGIC = 0x184d2a50
const HAS_CHECKSUM = 0x04
const SINGLE_SEGMENT = 0x20
const REPEATED = 1
const COMPRESSED = 2
export const MAX_ZSTD_BLOCK_BYTES = 128 << 10

/**
 * The most that Zstandard frames can give, from their block headers: a frame need not declare its size, and one that
 * does may lie. Damage is left for the decompressor to find.
 */
export function zstdBound(input: Uint8Array): number {
  let at = 0
  let bound = 0

  function take(length: number): number {
    let value = 0
    for (let i = 0; i < length; i++) value += (input[at++] ?? 0) * 256 ** i
    return value
  }

  function passFrame(): void {
    const flags = take(1)
    const windowBytes = flags & SINGLE_SEGMENT ? 0 : 1
    const dictionaryBytes = (1 << (flags & 3)) >> 1
    const sizeBytes = flags >> 6 === 0 ? 1 - windowBytes : 1 << (flags >> 6)
    at += windowBytes + dictionaryBytes + sizeBytes
    for (let isLast = false; !isLast && at < input.length; ) {
      const header = take(3)
      const kind = (header >> 1) & 3
      isLast = (header & 1) === 1
      bound += kind === COMPRESSED ? MAX_ZSTD_BLOCK_BYTES : Math.min(header >> 3, MAX_ZSTD_BLOCK_BYTES)
      at += kind === REPEATED ? 1 : header >> 3
    }
    if (flags & HAS_CHECKSUM) at += 4
  }

  while (at < input.length) {
    if ((take(4) & ~15) === SKIPPABLE_MAGIC) {
      const length = take(4)
      at += length
    } else passFrame()
  }
  return bound
}
