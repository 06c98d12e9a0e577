// Runs and bit-packed groups, for levels, dictionary indices and booleans.

import { packBits, writeVarint } from './bits'

/** A shorter run saves hardly more than its headers cost, and slows readers down. */
const MIN_RUN_BITS: u32 = 64

// @inline
function repeatsEightTimes(values: usize): bool {
  const first = v128.load32_splat(values)
  return !v128.any_true(v128.or(v128.xor(v128.load(values), first), v128.xor(v128.load(values, 16), first)))
}

/** How many of `count` values equal the first. */
function runLength(values: usize, count: u32): u32 {
  const first = v128.load32_splat(values)
  for (let length: u32 = 0; length < count; length += 4) {
    const differing = i32x4.bitmask(i32x4.ne(v128.load(values + (length << 2)), first))
    if (differing !== 0) return min<u32>(length + ctz(differing), count)
  }
  return count
}

/** The four values in a vector, side by side. */
// @inline
function packFour(values: v128, width: u32): u64 {
  const low = v128.and(values, i64x2.splat(0xffffffff))
  const pairs = v128.or(low, i64x2.shl(i64x2.shr_u(values, 32), width))
  return i64x2.extract_lane(pairs, 0) | (i64x2.extract_lane(pairs, 1) << (2 * width))
}

/** Packs whole groups of values that have fewer than 16 bits, two words to a group. */
function packNarrowGroups(values: usize, groups: u32, width: u32, target: usize): void {
  for (const end = values + (groups << 5); values < end; values += 32, target += width) {
    const second = packFour(v128.load(values, 16), width)
    store<u64>(target, packFour(v128.load(values), width) | (second << (4 * width)))
    store<u64>(target, second >> (64 - 4 * width), 8)
  }
}

/** Encodes one value that repeats `count` times. Returns the length. */
export function encodeRun(value: u32, count: u32, width: u32, target: usize): u32 {
  const end = writeVarint(target, (<u64>count) << 1)
  store<u32>(end, value)
  return end + ((width + 7) >> 3) - target
}

/**
 * Encodes levels as runs alone, so that more can follow. Unless `positions` is 0, the slots are those of the rows that it
 * lists, and each other row from `row` up to `endRow` has one slot at `gapLevel`. Returns the length.
 */
export function encodeRuns(
  levels: usize,
  slots: u32,
  repetition: usize,
  positions: usize,
  row: u32,
  endRow: u32,
  gapLevel: u32,
  width: u32,
  target: usize,
): u32 {
  let to = target
  let value = gapLevel
  let run: u32 = 0
  for (let at: u32 = 0; at < slots << 2 || row < endRow; ) {
    const startsRow = positions !== 0 && at < slots << 2 && load<u32>(repetition + at) === 0
    const gap = at === slots << 2 ? endRow - row : startsRow ? load<u32>(positions) - row : 0
    const level = gap > 0 ? gapLevel : load<u32>(levels + at)
    if (level !== value && run > 0) {
      to += encodeRun(value, run, width, to)
      run = 0
    }
    value = level
    run += max<u32>(gap, 1)
    row += gap
    if (gap > 0) continue
    at += 4
    if (startsRow) {
      row++
      positions += 4
    }
  }
  return run > 0 ? to + encodeRun(value, run, width, to) - target : 0
}

function writeGroups(values: usize, count: u32, width: u32, target: usize): usize {
  if (count === 0) return target
  const groups = (count + 7) >> 3
  const start = writeVarint(target, (groups << 1) | 1)
  const narrow: u32 = width < 16 ? count >> 3 : 0
  packNarrowGroups(values, narrow, width, start)
  const packedEnd = packBits<u32>(values + (narrow << 5), count - (narrow << 3), width, start + narrow * width)
  const end = start + groups * width
  if (packedEnd < end) memory.fill(packedEnd, 0, end - packedEnd)
  return end
}

/** Encodes 32-bit values that fit `width` bits, which is at least 1. Returns the length. */
export function encodeHybrid(values: usize, count: u32, width: u32, target: usize): u32 {
  let to = target
  let written: u32 = 0
  for (let at: u32 = 0; at + 8 <= count; ) {
    const group = values + (at << 2)
    const run: u32 = repeatsEightTimes(group) ? runLength(group, count - at) : 0
    if (run < (MIN_RUN_BITS + width - 1) / width) {
      at += max<u32>(run & ~7, 8)
      continue
    }
    to = writeGroups(values + (written << 2), at - written, width, to)
    to += encodeRun(load<u32>(group), run, width, to)
    at += run
    written = at
  }
  return writeGroups(values + (written << 2), count - written, width, to) - target
}

/** From a byte each, 0 or 1, to a bit each. Returns the length. */
export function packBooleans(values: usize, count: u32, target: usize): u32 {
  for (let at: u32 = 0; at < count; at += 16) {
    const bits = i8x16.bitmask(i8x16.shl(v128.load(values + at), 7))
    store<u16>(target + (at >> 3), bits & ((1 << min<u32>(count - at, 16)) - 1))
  }
  return (count + 7) >> 3
}
