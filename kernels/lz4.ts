import { copyBytes, copySequence } from './copy'

const MIN_MATCH: usize = 4
/** A length nibble with this value continues in the bytes that follow. */
const MORE: usize = 15

/**
 * Decompresses one LZ4 block. Matches may reach into the `history` bytes before `target`, as a frame's linked blocks do.
 * Returns the bytes written, or -1 if the block is damaged or exceeds `capacity`.
 */
export function lz4Decompress(source: usize, sourceLength: usize, target: usize, capacity: usize, history: usize): i32 {
  const sourceEnd = source + sourceLength
  const targetEnd = target + capacity
  const windowStart = target - history
  let output = target
  while (source < sourceEnd) {
    const token = <usize>load<u8>(source++)

    let literals = token >> 4
    for (let more = literals === MORE; more; ) {
      if (source >= sourceEnd || literals > capacity) return -1
      const byte = <usize>load<u8>(source++)
      literals += byte
      more = byte === 255
    }
    if (literals > sourceEnd - source || literals > targetEnd - output) return -1
    const literalStart = source
    source += literals
    output += literals
    if (source === sourceEnd) {
      copyBytes(output - literals, literalStart, literals)
      break
    }

    if (sourceEnd - source < 2) return -1
    const distance = <usize>load<u16>(source)
    source += 2
    let length = token & 15
    for (let more = length === MORE; more; ) {
      if (source >= sourceEnd || length > capacity) return -1
      const byte = <usize>load<u8>(source++)
      length += byte
      more = byte === 255
    }
    length += MIN_MATCH
    // A distance of 0 wraps around, and fails too.
    if (distance - 1 >= output - windowStart || length > targetEnd - output) return -1
    copySequence(output - literals, literalStart, literals, distance, length)
    output += length
  }
  return <i32>(output - target)
}
