// Comparing and choosing. A flag is a byte of 0 or 1.

import { bitAt } from '../bitmap'
import { compareBytes } from '../keys'
import { spanLength, spanStart } from './spans'

/** `outcomes` has a bit for each of less, equal and greater, from the lowest, which is set if that gives 1. */
export function compareWords(a: usize, b: usize, outcomes: u32, flags: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const x = load<i64>(a + (i << 3))
    const y = load<i64>(b + (i << 3))
    store<u8>(flags + i, (outcomes >> (u32(x >= y) + u32(x > y))) & 1)
  }
}

export function compareSpans(a: usize, b: usize, outcomes: u32, flags: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const order = compareBytes(spanStart(a, i), spanLength(a, i), spanStart(b, i), spanLength(b, i))
    store<u8>(flags + i, (outcomes >> (u32(order >= 0) + u32(order > 0))) & 1)
  }
}

export function packFlags(flags: usize, bitmap: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i += 16) store<u16>(bitmap + (i >> 3), i8x16.bitmask(i8x16.neg(v128.load(flags + i))))
}

/** For each list, whether any of its elements' flags is set. `sums` has room for one more number than there are flags. */
export function anyFlags(offsets: usize, flags: usize, sums: usize, target: usize, count: u32): void {
  // Running sums, since the end of a loop over each list could not be predicted.
  const total = load<u32>(offsets + (count << 2))
  for (let i: u32 = 0, sum: u32 = 0; i <= total; sum += load<u8>(flags + i++)) store<u32>(sums + (i << 2), sum)
  for (let i: u32 = 0; i < count; i++) {
    const at = offsets + (i << 2)
    store<u8>(target + i, u32(load<u32>(sums + (load<u32>(at, 4) << 2)) !== load<u32>(sums + (load<u32>(at) << 2))))
  }
}

/** For entries of 8, 4, 2 and 16 bytes, the bit of a bitmap that each byte goes by. */
const WORD_BITS = memory.data<u8>([1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2])
const HALF_BITS = memory.data<u8>([1, 1, 1, 1, 2, 2, 2, 2, 4, 4, 4, 4, 8, 8, 8, 8])
const PAIR_BITS = memory.data<u8>([1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 64, 64, 128, 128])
const WHOLE_BITS = memory.data<u8>([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1])

/** Copies the entries whose bit is set, and leaves the target's others as they are. */
export function copyWhere(source: usize, width: u32, bitmap: usize, target: usize, count: u32): void {
  if (width === 1) {
    for (let i: u32 = 0; i < count; i++) store<u8>(target + i, load<u8>((bitAt(bitmap, i) ? source : target) + i))
  } else if (16 % width === 0) {
    const bits = v128.load(width === 16 ? WHOLE_BITS : width === 8 ? WORD_BITS : width === 4 ? HALF_BITS : PAIR_BITS)
    const lanes = 16 / width
    for (let i: u32 = 0; i < count; i += lanes, source += 16, target += 16) {
      const mask = i8x16.eq(v128.and(i8x16.splat(<i8>(load<u8>(bitmap + (i >> 3)) >> <u8>(i & 7))), bits), bits)
      v128.store(target, v128.bitselect(v128.load(source), v128.load(target), mask))
    }
  } else {
    for (let i: u32 = 0; i < count; i++)
      if (bitAt(bitmap, i)) memory.copy(target + i * width, source + i * width, width)
  }
}

/** Writes zeros under each null. */
export function clearNulls(values: usize, width: u32, validity: usize, count: u32): void {
  for (let base: u32 = 0; base < count; base += 64) {
    let nulls = ~load<u64>(validity + (base >> 3))
    if (count - base < 64) nulls &= ((<u64>1) << (count - base)) - 1
    for (; nulls !== 0; nulls &= nulls - 1) {
      const at = values + (base + <u32>ctz(nulls)) * width
      if ((width & 7) === 0) for (let word: u32 = 0; word < width; word += 8) store<u64>(at + word, 0)
      else if (width === 4) store<u32>(at, 0)
      else for (let byte: u32 = 0; byte < width; byte++) store<u8>(at + byte, 0)
    }
  }
}
