// DELTA_BINARY_PACKED, with the block sizes that other writers use.

import { packBits, writeVarint, writeZigzag } from './bits'

const BLOCK: u32 = 128
const MINIBLOCKS: u32 = 4
const MINIBLOCK: u32 = BLOCK / MINIBLOCKS

const DELTAS = memory.data(BLOCK * 8, 16)

/** Takes the differences of `count` values from those before them. They wrap at the type's own width, as readers expect. */
function encodeBlock<Signed, Unsigned>(values: usize, count: u32, target: usize): usize {
  const size = <u32>sizeof<Signed>()
  let least = <i64>(size === 4 ? <i64>i32.MAX_VALUE : i64.MAX_VALUE)
  for (let at: u32 = 0; at < count * size; at += size) {
    const difference = <i64>load<Signed>(values + at) - <i64>load<Signed>(values + at - size)
    const delta = size === 4 ? <i64>(<i32>difference) : difference
    store<Signed>(DELTAS + at, <Signed>delta)
    least = min(least, delta)
  }
  memory.fill(DELTAS + count * size, 0, (BLOCK - count) * size)

  const widths = writeZigzag(target, least)
  store<u32>(widths, 0)
  target = widths + MINIBLOCKS
  for (let first: u32 = 0; first < count; first += MINIBLOCK) {
    let allBits: u64 = 0
    for (let at = first * size, end = min(count, first + MINIBLOCK) * size; at < end; at += size) {
      const excess = <u64>(<i64>load<Signed>(DELTAS + at) - least)
      store<Unsigned>(DELTAS + at, <Unsigned>excess)
      allBits |= excess
    }
    const width = 64 - <u32>clz(allBits)
    store<u8>(widths + first / MINIBLOCK, width)
    target = packBits<Unsigned>(DELTAS + first * size, MINIBLOCK, width, target)
  }
  return target
}

/** Encodes integers of 4 or 8 bytes, and returns the length. */
export function encodeDeltas(values: usize, width: u32, count: u32, target: usize): u32 {
  let to = writeVarint(writeVarint(writeVarint(target, BLOCK), MINIBLOCKS), count)
  to = writeZigzag(to, count === 0 ? 0 : width === 4 ? <i64>load<i32>(values) : load<i64>(values))
  for (let first: u32 = 1; first < count; first += BLOCK) {
    const block = values + first * width
    const length = min(count - first, BLOCK)
    to = width === 4 ? encodeBlock<i32, u32>(block, length, to) : encodeBlock<i64, u64>(block, length, to)
  }
  return to - target
}
