// A code is a small number that stands for a key: a dictionary index, a small integer, or two small ids side by side.
// An array by code remembers each one's id, so that only its first use needs the hash table.

import { isValid } from '../bitmap'

/** Marks a code that has been listed as unknown, and whose id is yet to come. */
const LISTED: u32 = u32.MAX_VALUE

// @inline
function unionOf(lanes: v128): u64 {
  return i64x2.extract_lane(lanes, 0) | i64x2.extract_lane(lanes, 1)
}

function codesOf<T>(values: usize, count: u32, codes: usize): u64 {
  let lanes = i64x2.splat(0)
  let i: u32 = 0
  for (; count - i >= 4; i += 4) {
    const at = values + i * sizeof<T>()
    let four: v128
    if (sizeof<T>() === 8) {
      lanes = v128.or(lanes, v128.or(v128.load(at), v128.load(at, 16)))
      four = i32x4.shuffle(v128.load(at), v128.load(at, 16), 0, 2, 4, 6)
    } else {
      if (sizeof<T>() === 4) four = v128.load(at)
      else if (sizeof<T>() === 2) four = v128.load16x4_u(at)
      else four = i32x4.extend_low_i16x8_u(v128.load8x8_u(at))
      lanes = v128.or(lanes, four)
    }
    v128.store(codes + (i << 2), four)
  }
  let union = unionOf(lanes)
  if (sizeof<T>() < 8) union = (union | (union >> 32)) & u32.MAX_VALUE
  for (; i < count; i++) {
    const value = <u64>load<T>(values + i * sizeof<T>())
    union |= value
    store<u32>(codes + (i << 2), <u32>value)
  }
  return union
}

/** Takes the bits of values of `width` bytes as their codes. Returns how many bits those need; past 32, the codes are useless. */
export function integerCodes(values: usize, width: u32, count: u32, codes: usize): u32 {
  let union: u64
  if (width === 8) union = codesOf<u64>(values, count, codes)
  else if (width === 4) union = codesOf<u32>(values, count, codes)
  else if (width === 2) union = codesOf<u16>(values, count, codes)
  else union = codesOf<u8>(values, count, codes)
  return 64 - <u32>clz(union)
}

/** The ids of `second` must be below 2^`shift`. */
export function pairCodes(first: usize, second: usize, shift: u32, count: u32, codes: usize): void {
  for (let at: u32 = 0; at < count << 2; at += 16)
    v128.store(codes + at, v128.or(i32x4.shl(v128.load(first + at), shift), v128.load(second + at)))
}

/** Zips two lists of ids into words. */
export function pairKeys(first: usize, second: usize, count: u32, keys: usize): void {
  for (let at: u32 = 0; at < count << 2; at += 16) {
    const a = v128.load(first + at)
    const b = v128.load(second + at)
    v128.store(keys + (at << 1), i32x4.shuffle(a, b, 0, 4, 1, 5))
    v128.store(keys + (at << 1), i32x4.shuffle(a, b, 2, 6, 3, 7), 16)
  }
}

/** Writes each row's id, and returns whether that is 0 for any that is not null. */
// @inline
function recallAll(known: usize, codes: usize, validity: usize, count: u32, ids: usize, hasNulls: bool): bool {
  let missing = i32x4.splat(0)
  let row: u32 = 0
  for (; count - row >= 4; row += 4) {
    const at = codes + (row << 2)
    let four = v128.load32_zero(known + (load<u32>(at) << 2))
    four = v128.load32_lane(known + (load<u32>(at, 4) << 2), four, 1)
    four = v128.load32_lane(known + (load<u32>(at, 8) << 2), four, 2)
    four = v128.load32_lane(known + (load<u32>(at, 12) << 2), four, 3)
    let unknown = i32x4.eq(four, i32x4.splat(0))
    if (hasNulls) {
      const bits = i32x4.splat(load<u8>(validity + (row >> 3)) >> <u8>(row & 4))
      const valid = i32x4.gt_s(v128.and(bits, i32x4(1, 2, 4, 8)), i32x4.splat(0))
      four = v128.and(four, valid)
      unknown = v128.and(unknown, valid)
    }
    missing = v128.or(missing, unknown)
    v128.store(ids + (row << 2), four)
  }
  let isMissing = v128.any_true(missing)
  for (; row < count; row++) {
    const id = isValid(validity, row) ? load<u32>(known + (load<u32>(codes + (row << 2)) << 2)) : 0
    store<u32>(ids + (row << 2), id)
    if (id === 0 && isValid(validity, row)) isMissing = true
  }
  return isMissing
}

/** Writes the id that `known` has for each row's code, or 0 for a null, whose code must also lie within it. False if one is unknown. */
export function recallIds(known: usize, codes: usize, validity: usize, count: u32, ids: usize): bool {
  return !(validity === 0
    ? recallAll(known, codes, 0, count, ids, false)
    : recallAll(known, codes, validity, count, ids, true))
}

/** Lists the first row of each code for which `recallIds` gave no id, and returns how many those are. `rememberIds` must follow. */
export function listNewCodes(known: usize, codes: usize, validity: usize, count: u32, ids: usize, rows: usize): u32 {
  let listed: u32 = 0
  for (let first: u32 = 0; first < count; first += 64) {
    const length = min<u32>(count - first, 64)
    let unknown: u64 = 0
    for (let i: u32 = 0; i < length; i += 4)
      unknown |= (<u64>i32x4.bitmask(i32x4.eq(v128.load(ids + ((first + i) << 2)), i32x4.splat(0)))) << i
    if (validity !== 0) unknown &= load<u64>(validity + (first >> 3))
    for (unknown &= u64.MAX_VALUE >> (64 - length); unknown !== 0; unknown &= unknown - 1) {
      const row = first + <u32>ctz(unknown)
      const at = known + (load<u32>(codes + (row << 2)) << 2)
      store<u32>(rows + (listed << 2), row)
      listed += <u32>(load<u32>(at) === 0)
      store<u32>(at, LISTED)
    }
  }
  return listed
}

export function rememberIds(known: usize, codes: usize, ids: usize, count: u32): void {
  for (let at: u32 = 0; at < count << 2; at += 4) store<u32>(known + (load<u32>(codes + at) << 2), load<u32>(ids + at))
}
