// Folds a batch into a state for each group. `groups` holds each row's group, or is 0 where all rows are in group 0.
// Sums need no validity, since a null's value is zero.

import { bitAt, isValid } from '../bitmap'
import { compareBytes, lengthOf, startOf } from '../keys'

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

/** For merged states, each of which is one row of its group: adds 1 less its count to the nulls. No `counts` are all 0. */
export function addCounts(counts: usize, groups: usize, count: u32, nulls: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const state = nulls + (groupOf(groups, row) << 3)
    store<i64>(state, load<i64>(state) + 1 - (counts === 0 ? 0 : <i64>load<f64>(counts + (row << 3))))
  }
}

/** Writes each group's rows less its nulls, as a double. */
export function readCounts(rows: usize, nulls: usize, count: u32, counts: usize): void {
  for (let at: u32 = 0; at < count << 3; at += 8)
    store<f64>(counts + at, <f64>(load<i64>(rows + at) - (nulls === 0 ? 0 : load<i64>(nulls + at))))
}

// @inline
function addTwoWords(state: usize, low: u64, high: u64): void {
  const sum = load<u64>(state) + low
  store<u64>(state, sum)
  store<u64>(state, load<u64>(state, 8) + high + <u64>(sum < low), 8)
}

// @inline
function addInteger<T>(state: usize, at: usize): void {
  const value = <i64>load<T>(at)
  addTwoWords(state, value, isSigned<T>() ? value >> 63 : 0)
}

// @inline
function integerPairAt<T>(at: usize): v128 {
  if (sizeof<T>() === 8) return v128.load(at)
  if (sizeof<T>() === 4) return isSigned<T>() ? v128.load32x2_s(at) : v128.load32x2_u(at)
  if (sizeof<T>() === 2) return i64x2.extend_low_i32x4_s(isSigned<T>() ? v128.load16x4_s(at) : v128.load16x4_u(at))
  const eight = isSigned<T>() ? v128.load8x8_s(at) : v128.load8x8_u(at)
  return i64x2.extend_low_i32x4_s(i32x4.extend_low_i16x8_s(eight))
}

/** Adds all but an odd last one. The halves of words are summed apart, which needs no carries in fewer than 2^31 rows. */
// @inline
function sumUngroupedIntegers<T>(values: usize, count: u32, state: usize): u32 {
  // With its sign bit flipped, a signed word is 2^63 more than its value.
  const bias = i64x2.splat(isSigned<T>() ? i64.MIN_VALUE : 0)
  let wholes = i64x2.splat(0)
  let tops = wholes
  const paired = count & ~1
  for (let row: u32 = 0; row < paired; row += 2) {
    const pair = integerPairAt<T>(values + row * sizeof<T>())
    wholes = i64x2.add(wholes, pair)
    tops = i64x2.add(tops, i64x2.shr_u(v128.xor(pair, bias), 32))
  }
  const highs = i64x2.extract_lane(tops, 0) + i64x2.extract_lane(tops, 1) - (isSigned<T>() ? (<i64>paired) << 31 : 0)
  addTwoWords(state, i64x2.extract_lane(wholes, 0) + i64x2.extract_lane(wholes, 1) - (highs << 32), 0)
  addTwoWords(state, highs << 32, highs >> 32)
  return paired
}

function sumIntegersOf<T>(values: usize, groups: usize, count: u32, states: usize): void {
  if (groups === 0) {
    const done = sumUngroupedIntegers<T>(values, count, states)
    if (done < count) addInteger<T>(states, values + done * sizeof<T>())
    return
  }
  for (let row: u32 = 0; row < count; row++)
    addInteger<T>(states + (load<u32>(groups + (row << 2)) << 4), values + row * sizeof<T>())
}

/** Adds integers of `width` bytes exactly, in two words for each group. */
export function sumIntegers(values: usize, width: u32, signed: bool, groups: usize, count: u32, states: usize): void {
  if (signed) {
    if (width === 8) sumIntegersOf<i64>(values, groups, count, states)
    else if (width === 4) sumIntegersOf<i32>(values, groups, count, states)
    else if (width === 2) sumIntegersOf<i16>(values, groups, count, states)
    else sumIntegersOf<i8>(values, groups, count, states)
  } else if (width === 8) sumIntegersOf<u64>(values, groups, count, states)
  else if (width === 4) sumIntegersOf<u32>(values, groups, count, states)
  else if (width === 2) sumIntegersOf<u16>(values, groups, count, states)
  else sumIntegersOf<u8>(values, groups, count, states)
}

// @inline
function addWide(values: usize, words: u32, groups: usize, count: u32, states: usize, stateWords: u32): void {
  for (let row: u32 = 0; row < count; row++, values += words << 3) {
    const state = states + ((groupOf(groups, row) * stateWords) << 3)
    let carry: u64 = 0
    for (let at: u32 = 0; at < words << 3; at += 8) {
      const value = load<u64>(values + at)
      const partial = load<u64>(state + at) + value
      store<u64>(state + at, partial + carry)
      carry = <u64>(partial < value) | <u64>(partial + carry < partial)
    }
    const top = state + (words << 3)
    if (stateWords > words) store<u64>(top, load<u64>(top) + carry + (load<i64>(values + (words << 3) - 8) >> 63))
  }
}

/** Adds little-endian signed integers of `words` words, to states of as many words or one more. */
export function sumWideIntegers(
  values: usize,
  words: u32,
  groups: usize,
  count: u32,
  states: usize,
  stateWords: u32,
): void {
  // With constant sizes, the commonest case needs no inner loop.
  if (words === 2 && stateWords === 3) addWide(values, 2, groups, count, states, 3)
  else addWide(values, words, groups, count, states, stateWords)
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
function floatPairAt<T>(values: usize, row: u32): v128 {
  const at = values + row * sizeof<T>()
  return sizeof<T>() === 8 ? v128.load(at) : f64x2.promote_low_f32x4(v128.load64_zero(at))
}

/** Adds all but the last few, and returns how many. Two running sums keep the adder busy. */
function sumUngroupedFloats<T>(values: usize, count: u32, state: usize): u32 {
  let evens = f64x2.splat(0)
  let odds = evens
  let errors = evens
  let row: u32 = 0
  for (; count - row >= 4; row += 4) {
    const even = floatPairAt<T>(values, row)
    const odd = floatPairAt<T>(values, row + 2)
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

function sumFloatsOf<T>(values: usize, groups: usize, count: u32, states: usize): void {
  for (let row: u32 = groups === 0 ? sumUngroupedFloats<T>(values, count, states) : 0; row < count; row++) {
    addFloat(states + (groupOf(groups, row) << 4), <f64>load<T>(values + row * sizeof<T>()))
  }
}

/** Adds floats of `width` bytes. Each group has two doubles: its sum, and what rounding has taken from that. */
export function sumFloats(values: usize, width: u32, groups: usize, count: u32, states: usize): void {
  if (width === 8) sumFloatsOf<f64>(values, groups, count, states)
  else sumFloatsOf<f32>(values, groups, count, states)
}

/** Adds other states of `sumFloats`. */
export function mergeFloatSums(sums: usize, groups: usize, count: u32, states: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const state = states + (groupOf(groups, row) << 4)
    addFloat(state, load<f64>(sums + (row << 4)))
    store<f64>(state, load<f64>(state, 8) + load<f64>(sums + (row << 4), 8), 8)
  }
}

// @inline
function foldWords(
  keys: usize,
  flip: u64,
  validity: usize,
  groups: usize,
  count: u32,
  states: usize,
  hasNulls: bool,
): void {
  let best: u64 = 0
  for (let row: u32 = 0; row < count; row++) {
    const ranked = (load<u64>(keys + (row << 3)) ^ flip) & (hasNulls ? -(<u64>bitAt(validity, row)) : -1)
    if (groups === 0) best = max(best, ranked)
    else {
      const state = states + (load<u32>(groups + (row << 2)) << 3)
      store<u64>(state, max(load<u64>(state), ranked))
    }
  }
  store<u64>(states, max(load<u64>(states), best))
}

/**
 * Keeps the unsigned maximum of each group's word keys, after an exclusive or with `flip`. A state of 0 is thus the
 * identity, and `flip` chooses between the signed minimum and maximum.
 */
export function extremeWords(keys: usize, flip: u64, validity: usize, groups: usize, count: u32, states: usize): void {
  if (validity === 0) foldWords(keys, flip, 0, groups, count, states, false)
  else foldWords(keys, flip, validity, groups, count, states, true)
}

/** A group's best byte key so far, among some bytes that all groups share. */
@unmanaged
class Extreme {
  start: u32
  length: u32
  /** A multiple of 16, or 0 while there is no key. */
  capacity: u32
}

// @inline
function extremeOf(states: usize, group: u32): Extreme {
  return changetype<Extreme>(states + group * offsetof<Extreme>())
}

/**
 * Keeps each group's least byte key, or greatest if `direction` is 1 rather than -1, from row `from` on. Where `indices`
 * is not 0, they pick each row's key. `bytes` start with a u32 that says how many of them are in use, its own
 * among them. Returns where it stopped, which is before `count` if a key finds no room there.
 */
export function extremeBytes(
  keys: usize,
  offsets: usize,
  indices: usize,
  direction: i32,
  validity: usize,
  groups: usize,
  from: u32,
  count: u32,
  states: usize,
  bytes: usize,
  byteCapacity: u32,
): u32 {
  for (let row = from; row < count; row++) {
    if (!isValid(validity, row)) continue
    const at = indices === 0 ? row : load<u32>(indices + (row << 2))
    const key = keys + startOf(offsets, at)
    const length = lengthOf(offsets, at)
    const best = extremeOf(states, groupOf(groups, row))
    if (best.capacity > 0 && compareBytes(key, length, bytes + best.start, best.length) * direction <= 0) continue
    if (best.capacity < max<u32>(length, 1)) {
      // Doubling keeps what a group leaves behind smaller than what it has.
      const used = load<u32>(bytes)
      const capacity = max<u64>(((<u64>length - <u64>(length > 0)) | 15) + 1, 2 * <u64>best.capacity)
      if (capacity > <u64>(byteCapacity - used)) return row
      best.start = used
      best.capacity = <u32>capacity
      store<u32>(bytes, used + <u32>capacity)
    }
    best.length = length
    const target = bytes + best.start
    for (let done: u32 = 0; done < length; done += 16) v128.store(target + done, v128.load(key + done))
  }
  return count
}

/** Writes the offsets that the keys of `count` states would have one after another, and returns the last. */
export function measureExtremes(states: usize, count: u32, offsets: usize): f64 {
  let total: u32 = 0
  store<u32>(offsets, 0)
  for (let group: u32 = 0; group < count; group++) {
    total += extremeOf(states, group).length
    store<u32>(offsets + (group << 2), total, 4)
  }
  return <f64>total
}

export function copyExtremes(states: usize, count: u32, bytes: usize, target: usize): void {
  for (let group: u32 = 0; group < count; group++) {
    const best = extremeOf(states, group)
    for (let at: u32 = 0; at < best.length; at += 16) v128.store(target + at, v128.load(bytes + best.start + at))
    target += best.length
  }
}
