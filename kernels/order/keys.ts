// Normalised keys: all of a row's sort keys as one string of bytes, whose order is that of the rows. None is a prefix of another.
//
// Each starts with a byte: 1 for a value, and 0 or 2 for a null that comes first or last. A word follows as eight big-endian bytes.
// A byte array ends with 0, and so has 0 and 1 written as 1 1 and 1 2. A descending value has all its bits flipped.

import { isValid } from '../bitmap'
import { lengthOf, startOf } from '../keys'
import { entryOf } from './records'

const VALUE: u8 = 1

export function putWordKeys(
  words: usize,
  validity: usize,
  descending: bool,
  nullByte: u32,
  cursors: usize,
  count: u32,
): void {
  const flip = descending ? i64.MAX_VALUE : i64.MIN_VALUE
  for (let i: u32 = 0; i < count; i++, cursors += 4) {
    const at = load<u32>(cursors)
    const isValue = isValid(validity, i)
    store<u8>(at, isValue ? <u32>VALUE : nullByte)
    store<i64>(at, isValue ? bswap<i64>(load<i64>(words + (i << 3)) ^ flip) : 0, 1)
    store<u32>(cursors, at + 9)
  }
}

/** A bit for each of 16 bytes that is 0 or 1. */
// @inline
function escapesIn(bytes: v128): u32 {
  return i8x16.bitmask(i8x16.lt_u(bytes, i8x16.splat(2)))
}

/** As `measureByteArrays`. */
export function measureByteKeys(
  bytes: usize,
  offsets: usize,
  indices: usize,
  validity: usize,
  sizes: usize,
  count: u32,
): f64 {
  let total: u64 = 0
  for (let i: u32 = 0; i < count; i++, sizes += 4) {
    let size: u64 = 1
    if (isValid(validity, i)) {
      const entry = entryOf(indices, i)
      const source = bytes + startOf(offsets, entry)
      const length = lengthOf(offsets, entry)
      size += length + 1
      for (let at: u32 = 0; at < length; at += 16)
        size += popcnt(escapesIn(v128.load(source + at)) & ((1 << min<u32>(length - at, 16)) - 1))
    }
    store<u32>(sizes, load<u32>(sizes) + <u32>size)
    total += size
  }
  return <f64>total
}

/** Returns the end of what it has written. */
// @inline
function putEscaped(target: usize, source: usize, length: u32, flip: u32): usize {
  const end = source + length
  for (; end - source >= 16; source += 16, target += 16) {
    const bytes = v128.load(source)
    if (escapesIn(bytes) !== 0) break
    v128.store(target, v128.xor(bytes, i8x16.splat(<i8>flip)))
  }
  for (; source < end; source++) {
    let byte = <u32>load<u8>(source)
    if (byte < 2) {
      store<u8>(target++, 1 ^ flip)
      byte++
    }
    store<u8>(target++, byte ^ flip)
  }
  store<u8>(target, flip)
  return target + 1
}

export function putByteKeys(
  bytes: usize,
  offsets: usize,
  indices: usize,
  validity: usize,
  descending: bool,
  nullByte: u32,
  cursors: usize,
  count: u32,
): void {
  const flip: u32 = descending ? 0xff : 0
  for (let i: u32 = 0; i < count; i++, cursors += 4) {
    let at = <usize>load<u32>(cursors)
    const isValue = isValid(validity, i)
    store<u8>(at++, isValue ? <u32>VALUE : nullByte)
    if (isValue) {
      const entry = entryOf(indices, i)
      at = putEscaped(at, bytes + startOf(offsets, entry), lengthOf(offsets, entry), flip)
    }
    store<u32>(cursors, at)
  }
}
