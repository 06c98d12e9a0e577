import { copyBytes } from '../copy'
import { lengthOf, startOf } from '../keys'

/** Each value after its length. Returns the length of all. */
export function encodePlainByteArrays(bytes: usize, offsets: usize, count: u32, target: usize): u32 {
  let to = target
  for (let i: u32 = 0; i < count; i++) {
    const length = lengthOf(offsets, i)
    store<u32>(to, length)
    copyBytes(to + 4, bytes + startOf(offsets, i), length)
    to += 4 + length
  }
  return to - target
}

// @inline
function sharedLength(a: usize, b: usize, limit: u32): u32 {
  for (let at: u32 = 0; at < limit; at += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(a + at), v128.load(b + at)))
    if (differing !== 0) return min<u32>(at + ctz(differing), limit)
  }
  return limit
}

/** Splits each value into what it shares with the one before, and the rest. Returns the length of all the rests. */
export function splitPrefixes(
  bytes: usize,
  offsets: usize,
  count: u32,
  prefixLengths: usize,
  suffixLengths: usize,
  suffixes: usize,
): u32 {
  let total: u32 = 0
  let previousLength: u32 = 0
  for (let i: u32 = 0; i < count; i++) {
    const value = bytes + startOf(offsets, i)
    const length = lengthOf(offsets, i)
    const shared = sharedLength(value - previousLength, value, min(previousLength, length))
    store<u32>(prefixLengths + (i << 2), shared)
    store<u32>(suffixLengths + (i << 2), length - shared)
    copyBytes(suffixes + total, value + shared, length - shared)
    total += length - shared
    previousLength = length
  }
  return total
}

export function listLengths(offsets: usize, count: u32, target: usize): void {
  for (let at: u32 = 0; at < count << 2; at += 16) {
    v128.store(target + at, i32x4.sub(v128.load(offsets + at, 4), v128.load(offsets + at)))
  }
}
