// Folds a batch into a state for each group. `groups` holds each row's group, or is 0 where all rows are in group 0.
// Sums need no validity, since a null's value is zero.

import { isValid } from './bitmap'
import { compareBytes, lengthOf, startOf } from './keys'

// @inline
function groupOf(groups: usize, row: u32): u32 {
  return groups === 0 ? 0 : load<u32>(groups + (row << 2))
}

// @inline
function countRow(groups: usize, row: u32, states: usize): void {
  const state = states + (load<u32>(groups + (row << 2)) << 3)
  store<u64>(state, load<u64>(state) + 1)
}

/** Counts rows, in a word for each group. There must be groups. */
export function countGroups(groups: usize, count: u32, states: usize): void {
  for (let row: u32 = 0; row < count; row++) countRow(groups, row, states)
}

/** As `countGroups`, for the rows that are null. */
export function countNulls(validity: usize, groups: usize, count: u32, states: usize): void {
  for (let base: u32 = 0; base < count; base += 64) {
    let nulls = ~load<u64>(validity + (base >> 3))
    if (count - base < 64) nulls &= ((<u64>1) << (count - base)) - 1
    for (; nulls !== 0; nulls &= nulls - 1) countRow(groups, base + <u32>ctz(nulls), states)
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
  // With its sign bit flipped, a signed word is 2^63 more than its value.
  const bias = i64x2.splat(signed ? i64.MIN_VALUE : 0)
  let wholes = i64x2.splat(0)
  let tops = wholes
  const end = values + (count << 3)
  for (; end - values >= 16; values += 16) {
    const pair = v128.load(values)
    wholes = i64x2.add(wholes, pair)
    tops = i64x2.add(tops, i64x2.shr_u(v128.xor(pair, bias), 32))
  }
  const last = values < end ? load<i64>(values) : 0
  const pairedBias: i64 = signed ? (<i64>(count & ~1)) << 31 : 0
  const highs =
    i64x2.extract_lane(tops, 0) + i64x2.extract_lane(tops, 1) - pairedBias + (signed ? last >> 32 : last >>> 32)
  const lows = i64x2.extract_lane(wholes, 0) + i64x2.extract_lane(wholes, 1) + last - (highs << 32)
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
function addFloat(state: usize, value: f64): void {
  const before = load<f64>(state)
  const sum = before + value
  const fromValue = sum - before
  store<f64>(state, sum)
  store<f64>(state, load<f64>(state, 8) + (before - (sum - fromValue) + (value - fromValue)), 8)
}

// @inline
function pairAt<T>(values: usize, row: u32): v128 {
  const at = values + row * sizeof<T>()
  return sizeof<T>() === 8 ? v128.load(at) : f64x2.promote_low_f32x4(v128.load64_zero(at))
}

/** Adds all but the last few, and returns how many. Two running sums keep the adder busy. */
function sumUngrouped<T>(values: usize, count: u32, state: usize): u32 {
  let evens = f64x2.splat(0)
  let odds = evens
  let errors = evens
  let row: u32 = 0
  for (; count - row >= 4; row += 4) {
    const even = pairAt<T>(values, row)
    const odd = pairAt<T>(values, row + 2)
    const nextEvens = f64x2.add(evens, even)
    const nextOdds = f64x2.add(odds, odd)
    errors = f64x2.add(errors, f64x2.add(roundingError(evens, even, nextEvens), roundingError(odds, odd, nextOdds)))
    evens = nextEvens
    odds = nextOdds
  }
  addFloat(state, f64x2.extract_lane(evens, 0))
  addFloat(state, f64x2.extract_lane(evens, 1))
  addFloat(state, f64x2.extract_lane(odds, 0))
  addFloat(state, f64x2.extract_lane(odds, 1))
  store<f64>(state, load<f64>(state, 8) + f64x2.extract_lane(errors, 0) + f64x2.extract_lane(errors, 1), 8)
  return row
}

function sumAll<T>(values: usize, groups: usize, count: u32, states: usize): void {
  for (let row: u32 = groups === 0 ? sumUngrouped<T>(values, count, states) : 0; row < count; row++) {
    addFloat(states + (groupOf(groups, row) << 4), <f64>load<T>(values + row * sizeof<T>()))
  }
}

/** Adds floats of `width` bytes. Each group has two doubles: its sum, and what rounding has taken from that. */
export function sumFloats(values: usize, width: u32, groups: usize, count: u32, states: usize): void {
  if (width === 8) sumAll<f64>(values, groups, count, states)
  else sumAll<f32>(values, groups, count, states)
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
