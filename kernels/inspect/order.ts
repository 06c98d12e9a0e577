// Positions are -1 where there is none. Words that equal `nan` are left out, unless it is 0.

import { compareBytes, lengthOf, startOf } from '../keys'
import { weightOf } from './weights'

// @inline
function wordAt(keys: usize, index: u32): i64 {
  return load<i64>(keys + (index << 3))
}

// @inline
function compareAt(keys: usize, offsets: usize, a: u32, b: u32): i32 {
  return compareBytes(
    keys + startOf(offsets, a),
    lengthOf(offsets, a),
    keys + startOf(offsets, b),
    lengthOf(offsets, b),
  )
}

// @inline
function isNan(key: i64, nan: i64): bool {
  return key === nan && nan !== 0
}

/** Stores the positions of the least and of the greatest, and then the weight of NaN. */
export function findExtremeWords(keys: usize, weights: usize, count: u32, nan: i64, target: usize): void {
  let least: i32 = -1
  let greatest: i32 = -1
  let lowest = i64.MAX_VALUE
  let highest = i64.MIN_VALUE
  let nans: u32 = 0
  for (let i: u32 = 0; i < count; i++) {
    const key = wordAt(keys, i)
    // The tests are joined into one branch, which is seldom taken even where the bounds themselves recur.
    if ((<u32>(key < lowest) | <u32>(key > highest) | <u32>(least < 0)) === 0) continue
    const weight = weightOf(weights, i)
    if (isNan(key, nan)) nans += weight
    else if (weight > 0) {
      if (key <= lowest) least = i
      if (key >= highest) greatest = i
      lowest = min(lowest, key)
      highest = max(highest, key)
    }
  }
  v128.store(target, i32x4(least, greatest, nans, 0))
}

/** As `findExtremeWords`. */
export function findExtremeBytes(keys: usize, offsets: usize, weights: usize, count: u32, target: usize): void {
  let least: i32 = -1
  let greatest: i32 = -1
  for (let i: u32 = 0; i < count; i++) {
    if (weightOf(weights, i) === 0) continue
    if (least < 0) least = greatest = i
    else if (compareAt(keys, offsets, i, least) < 0) least = i
    else if (compareAt(keys, offsets, i, greatest) > 0) greatest = i
  }
  v128.store(target, i32x4(least, greatest, 0, 0))
}

/**
 * Goes as far as the keys rise, or fall if `direction` is -1. Stores the positions of the first, of the last that is in
 * order, and of the one that is not.
 */
export function findDisorder(
  keys: usize,
  offsets: usize,
  weights: usize,
  count: u32,
  nan: i64,
  direction: i32,
  target: usize,
): void {
  let first: i32 = -1
  let last: i32 = -1
  let stray: i32 = -1
  for (let i: u32 = 0; i < count && stray < 0; i++) {
    if (weightOf(weights, i) === 0 || (offsets === 0 && isNan(wordAt(keys, i), nan))) continue
    if (first < 0) first = last = i
    const order =
      offsets === 0
        ? <i32>(wordAt(keys, i) > wordAt(keys, last)) - <i32>(wordAt(keys, i) < wordAt(keys, last))
        : compareAt(keys, offsets, i, last)
    if (order * direction < 0) stray = i
    else last = i
  }
  v128.store(target, i32x4(first, last, stray, 0))
}
