import { copyBytes, copySequence } from './copy'

const LITERAL: u32 = 0
const COPY_1: u32 = 1
const COPY_4: u32 = 3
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
    let tag = <u32>load<u8>(source)
    let literals = source + 1
    let count: usize = 0
    if ((tag & 3) === LITERAL) {
      count = tag >> 2
      if (count >= LONG_LITERAL) {
        const countBytes = count - LONG_LITERAL + 1
        count = load<u32>(literals) & (<u32>0xffffffff >> (32 - ((<u32>countBytes) << 3)))
        literals += countBytes
        if (literals > sourceEnd) return -1
      }
      if (count >= sourceEnd - literals || count >= targetEnd - output) return -1
      source = literals + ++count
      tag = load<u8>(source)
      if ((tag & 3) === LITERAL || source === sourceEnd) {
        copyBytes(output, literals, count)
        output += count
        continue
      }
    }

    // The two short forms of a copy alternate at random, so nothing here branches on them.
    const trailer = load<u32>(source, 1)
    const isShort = (tag & 3) === COPY_1
    const length = select<usize>(((tag >> 2) & 7) + 4, (tag >> 2) + 1, isShort)
    let distance = select<usize>(((tag >> 5) << 8) | (trailer & 0xff), trailer & 0xffff, isShort)
    source += (tag & 3) + 1
    if ((tag & 3) === COPY_4) {
      distance = trailer
      source++
    }
    const match = output + count
    // A distance of 0 wraps around, and fails too.
    if (distance - 1 >= match - target || length > targetEnd - match) return -1
    copySequence(output, literals, count, distance, length)
    output = match + length
  }
  return source === sourceEnd && output === targetEnd ? <i32>declared : -1
}
