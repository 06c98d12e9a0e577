import { copyBytes, copyMatch } from './copy'

const LITERAL: u32 = 0
const COPY_1: u32 = 1
const COPY_2: u32 = 2
/** Literal length codes from here up give the number of length bytes that follow. */
const LONG_LITERAL: usize = 60

/** Decompresses one raw Snappy block. Returns the bytes written, or -1 if the block is damaged or exceeds `capacity`. */
export function snappyDecompress(source: usize, sourceLength: usize, target: usize, capacity: usize): i32 {
  const sourceEnd = source + sourceLength
  let declared: u64 = 0
  for (let shift: u64 = 0; ; shift += 7) {
    if (source >= sourceEnd || shift > 28) return -1
    const byte = <u64>load<u8>(source++)
    declared |= (byte & 0x7f) << shift
    if (byte < 0x80) break
  }
  if (declared > <u64>capacity) return -1

  const targetEnd = target + <usize>declared
  let output = target
  while (source < sourceEnd) {
    const tag = <u32>load<u8>(source)
    const trailer = load<u32>(source, 1)
    const kind = tag & 3
    let length = <usize>(tag >> 2)
    if (kind === LITERAL) {
      source++
      if (length >= LONG_LITERAL) {
        const lengthBytes = length - LONG_LITERAL + 1
        length = trailer & (<u32>0xffffffff >> (32 - ((<u32>lengthBytes) << 3)))
        source += lengthBytes
        if (source > sourceEnd) return -1
      }
      if (length >= sourceEnd - source || length >= targetEnd - output) return -1
      length++
      copyBytes(output, source, length)
      source += length
    } else {
      let distance: usize
      if (kind === COPY_1) {
        length = (length & 7) + 4
        distance = ((tag >> 5) << 8) | (trailer & 0xff)
        source += 2
      } else {
        length++
        distance = kind === COPY_2 ? trailer & 0xffff : trailer
        source += kind === COPY_2 ? 3 : 5
      }
      // A distance of 0 wraps around, and fails too.
      if (distance - 1 >= output - target || length > targetEnd - output) return -1
      copyMatch(output, distance, length)
    }
    output += length
  }
  return source === sourceEnd && output === targetEnd ? <i32>declared : -1
}
