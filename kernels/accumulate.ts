// Folds a batch into a state for each group. `groups` holds each row's group, or is 0 where all rows are in group 0.
// Sums need no validity, since a null's value is zero.

import { isValid } from './bitmap'
import { compareBytes, lengthOf, startOf } from './keys'

// @inline
function groupOf(groups: usize, row: u32): u32 {
  return groups === 0 ? 0 : load<u32>(groups + (row << 2))
}

/** Counts the entries that are not null, in a double for each group. */
export function countGroups(validity: usize, groups: usize, count: u32, states: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const state = states + (groupOf(groups, row) << 3)
    store<f64>(state, load<f64>(state) + <f64>isValid(validity, row))
  }
}

/** Adds to the `words` words at `state`, which wrap like one integer, from word `from` up. */
// @inline
function addWord(state: usize, words: u32, from: u32, value: u64, isNegative: bool): void {
  const extension: u64 = isNegative ? -1 : 0
  let carry: u64 = 0
  for (let word = from; word < words; word++) {
    const before = load<u64>(state + (word << 3))
    const partial = before + (word === from ? value : extension)
    store<u64>(state + (word << 3), partial + carry)
    carry = <u64>(partial < before) | <u64>(partial + carry < partial)
  }
}

/** Sums the halves of words apart, which cannot overflow in fewer than 2^31 rows, and so needs no carries. */
function sumWords(values: usize, signed: bool, count: u32, state: usize): void {
  let lows: u64 = 0
  let highs: i64 = 0
  for (const end = values + (count << 3); values < end; values += 8) {
    lows += <u64>load<u32>(values)
    highs += signed ? <i64>load<i32>(values, 4) : <i64>load<u32>(values, 4)
  }
  addWord(state, 2, 0, lows, false)
  addWord(state, 2, 0, highs << 32, false)
  addWord(state, 2, 1, highs >> 32, highs < 0)
}

/** Adds little-endian integers of `words` words exactly, in one word more for each group. */
export function sumIntegers(values: usize, words: u32, signed: bool, groups: usize, count: u32, states: usize): void {
  if (groups === 0 && words === 1) {
    sumWords(values, signed, count, states)
    return
  }
  for (let row: u32 = 0; row < count; row++) {
    const state = states + ((groupOf(groups, row) * (words + 1)) << 3)
    for (let word: u32 = 0; word < words; word++, values += 8) {
      const value = load<i64>(values)
      addWord(state, words + 1, word, value, signed && word === words - 1 && value < 0)
    }
  }
}

/** What rounding took from `sum`, the sum of `a` and `b`. */
// @inline
function roundingError(a: v128, b: v128, sum: v128): v128 {
  const fromB = f64x2.sub(sum, a)
  return f64x2.add(f64x2.sub(a, f64x2.sub(sum, fromB)), f64x2.sub(b, fromB))
}

// @inline
function addFloat(state: usize, value: f64, error: f64): void {
  const before = v128.load64_zero(state)
  const addend = f64x2.splat(value)
  const sum = f64x2.add(before, addend)
  v128.store64_lane(state, sum, 0)
  store<f64>(state, load<f64>(state, 8) + error + f64x2.extract_lane(roundingError(before, addend, sum), 0), 8)
}

/** Adds floats of `width` bytes. Each group has two doubles: its sum, and what rounding has taken from that. */
export function sumFloats(values: usize, width: u32, groups: usize, count: u32, states: usize): void {
  let row: u32 = 0
  if (groups === 0) {
    let sums = f64x2.splat(0)
    let errors = sums
    for (; count - row >= 2; row += 2) {
      const pair =
        width === 8 ? v128.load(values + (row << 3)) : f64x2.promote_low_f32x4(v128.load64_zero(values + (row << 2)))
      const next = f64x2.add(sums, pair)
      errors = f64x2.add(errors, roundingError(sums, pair, next))
      sums = next
    }
    addFloat(states, f64x2.extract_lane(sums, 0), f64x2.extract_lane(errors, 0))
    addFloat(states, f64x2.extract_lane(sums, 1), f64x2.extract_lane(errors, 1))
  }
  for (; row < count; row++) {
    const value = width === 8 ? load<f64>(values + (row << 3)) : <f64>load<f32>(values + (row << 2))
    addFloat(states + (groupOf(groups, row) << 4), value, 0)
  }
}

/**
 * Keeps the unsigned maximum of each group's word keys, after an exclusive or with `flip`. A state of 0 is thus the
 * identity, and `flip` chooses between the signed minimum and maximum.
 */
export function extremeWords(keys: usize, flip: u64, validity: usize, groups: usize, count: u32, states: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const state = states + (groupOf(groups, row) << 3)
    const ranked = load<u64>(keys + (row << 3)) ^ flip
    if (ranked > load<u64>(state) && isValid(validity, row)) store<u64>(state, ranked)
  }
}

/**
 * Finds the row with each group's least byte key, or greatest if `direction` is 1 rather than -1, and stores it plus 1 in
 * `bestRows`, which starts as zeros. Lists the groups that have one in `touched`, and returns their number.
 */
export function extremeByteRows(
  keys: usize,
  offsets: usize,
  direction: i32,
  validity: usize,
  groups: usize,
  count: u32,
  bestRows: usize,
  touched: usize,
): u32 {
  let touchedCount: u32 = 0
  for (let row: u32 = 0; row < count; row++) {
    if (!isValid(validity, row)) continue
    const group = groupOf(groups, row)
    const best = load<u32>(bestRows + (group << 2))
    if (best === 0) store<u32>(touched + (touchedCount++ << 2), group)
    else {
      const rival = keys + startOf(offsets, best - 1)
      if (
        compareBytes(keys + startOf(offsets, row), lengthOf(offsets, row), rival, lengthOf(offsets, best - 1)) *
          direction <=
        0
      )
        continue
    }
    store<u32>(bestRows + (group << 2), row + 1)
  }
  return touchedCount
}
