// Folds a batch into a state for each group. `groups` holds each row's group, or is 0 where all rows are in group 0.
// Sums need no validity, since a null's value is zero.
//
// Where groups are few, successive rows often share one, and each would wait for the store of the one before. So rows take
// turns among four partial states, which are added up at the end of the batch. Group numbers are below `limit`.

const MOST_FEW_GROUPS: u32 = 512
/** Clearing and collecting a group's partial states must cost little beside its rows. */
const LEAST_ROWS_PER_GROUP: u32 = 16
/** Four of 16 bytes for each group. */
const PARTIALS = memory.data(MOST_FEW_GROUPS * 64, 64)

/** Clears the partial states, and returns how many rows they should take: a multiple of 4, and 0 if groups are many. */
// @inline
function startPartials(limit: u32, count: u32): u32 {
  if (limit > MOST_FEW_GROUPS || count < LEAST_ROWS_PER_GROUP * limit) return 0
  memory.fill(PARTIALS, 0, limit << 6)
  return count & ~3
}

/** Where, from `PARTIALS` on, the partial states lie for the group of one of the four rows at `at`. */
// @inline
function partialsAt(at: usize, turn: u32): usize {
  return load<u32>(at + (turn << 2)) << 6
}

// @inline
export function groupOf(groups: usize, row: u32): u32 {
  return groups === 0 ? 0 : load<u32>(groups + (row << 2))
}

// @inline
function countRow(groups: usize, row: u32, states: usize): void {
  const state = states + (load<u32>(groups + (row << 2)) << 3)
  store<u64>(state, load<u64>(state) + 1)
}

// @inline
function countPartial(at: usize, turn: u32): void {
  const partial = partialsAt(at, turn) + (turn << 2)
  store<u32>(partial, load<u32>(partial, PARTIALS) + 1, PARTIALS)
}

/** Counts rows, in a word for each group. There must be groups. */
export function countGroups(groups: usize, limit: u32, count: u32, states: usize): void {
  const inTurns = startPartials(limit, count)
  for (let at = groups; at < groups + (inTurns << 2); at += 16) {
    countPartial(at, 0)
    countPartial(at, 1)
    countPartial(at, 2)
    countPartial(at, 3)
  }
  for (let i: u32 = 0; inTurns > 0 && i < 4 * limit; i++) {
    const state = states + ((i >> 2) << 3)
    store<u64>(state, load<u64>(state) + load<u32>(((i >> 2) << 6) + ((i & 3) << 2), PARTIALS))
  }
  for (let row = inTurns; row < count; row++) countRow(groups, row, states)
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

/** Adds `lows`, and `highs` times 2^32. */
// @inline
function addHalves(state: usize, lows: i64, highs: i64): void {
  addTwoWords(state, lows, lows >> 63)
  addTwoWords(state, highs << 32, highs >> 32)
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
  addHalves(state, i64x2.extract_lane(wholes, 0) + i64x2.extract_lane(wholes, 1) - (highs << 32), highs)
  return paired
}

/** A partial state has the sums of the low and of the high halves. A narrow value goes whole into the first. */
// @inline
function addIntegerPartial<T>(at: usize, values: usize, turn: u32): void {
  const partial = partialsAt(at, turn) + (turn << 4)
  const value = values + turn * sizeof<T>()
  if (sizeof<T>() < 8) store<i64>(partial, load<i64>(partial, PARTIALS) + <i64>load<T>(value), PARTIALS)
  else {
    const halves = isSigned<T>() ? v128.and(v128.load32x2_s(value), i64x2(0xffffffff, -1)) : v128.load32x2_u(value)
    v128.store(partial, i64x2.add(v128.load(partial, PARTIALS), halves), PARTIALS)
  }
}

function sumIntegersOf<T>(values: usize, groups: usize, limit: u32, count: u32, states: usize): void {
  let row: u32 = 0
  if (groups === 0) row = sumUngroupedIntegers<T>(values, count, states)
  else {
    row = startPartials(limit, count)
    for (let at = groups, four = values; at < groups + (row << 2); at += 16, four += 4 * sizeof<T>()) {
      addIntegerPartial<T>(at, four, 0)
      addIntegerPartial<T>(at, four, 1)
      addIntegerPartial<T>(at, four, 2)
      addIntegerPartial<T>(at, four, 3)
    }
    for (let i: u32 = 0; row > 0 && i < 4 * limit; i++)
      addHalves(states + ((i >> 2) << 4), load<i64>(i << 4, PARTIALS), load<i64>((i << 4) + 8, PARTIALS))
  }
  for (; row < count; row++) {
    const value = <i64>load<T>(values + row * sizeof<T>())
    addTwoWords(states + (groupOf(groups, row) << 4), value, isSigned<T>() ? value >> 63 : 0)
  }
}

/** Adds integers of `width` bytes exactly, in two words for each group. */
export function sumIntegers(
  values: usize,
  width: u32,
  signed: bool,
  groups: usize,
  limit: u32,
  count: u32,
  states: usize,
): void {
  if (signed) {
    if (width === 8) sumIntegersOf<i64>(values, groups, limit, count, states)
    else if (width === 4) sumIntegersOf<i32>(values, groups, limit, count, states)
    else if (width === 2) sumIntegersOf<i16>(values, groups, limit, count, states)
    else sumIntegersOf<i8>(values, groups, limit, count, states)
  } else if (width === 8) sumIntegersOf<u64>(values, groups, limit, count, states)
  else if (width === 4) sumIntegersOf<u32>(values, groups, limit, count, states)
  else if (width === 2) sumIntegersOf<u16>(values, groups, limit, count, states)
  else sumIntegersOf<u8>(values, groups, limit, count, states)
}

/** Adds `value` and a carry to the word at `at`, and returns the next carry. */
// @inline
function addWord(at: usize, value: u64, carry: u64): u64 {
  const partial = load<u64>(at) + value
  store<u64>(at, partial + carry)
  return <u64>(partial < value) | <u64>(partial + carry < partial)
}

/** The halves of the low and of the high word of a value of two words, each in a lane of its own. */
// @inline
function lowHalvesAt(value: usize): v128 {
  return v128.load32x2_u(value)
}

// @inline
function highHalvesAt(value: usize): v128 {
  return v128.and(v128.load32x2_s(value, 8), i64x2(0xffffffff, -1))
}

/** Adds sums of such halves to a state of three words. */
function addQuarters(state: usize, lows: v128, highs: v128): void {
  const second = <u64>i64x2.extract_lane(lows, 1)
  const carry = addWord(state, i64x2.extract_lane(lows, 0), 0) + addWord(state, second << 32, 0) + (second >> 32)
  addHalves(state + 8, i64x2.extract_lane(highs, 0) + carry, i64x2.extract_lane(highs, 1))
}

// @inline
function addTwoWordPartial(partial: usize, value: usize): void {
  v128.store(partial, i64x2.add(v128.load(partial, PARTIALS), lowHalvesAt(value)), PARTIALS)
  v128.store(partial + 16, i64x2.add(v128.load(partial + 16, PARTIALS), highHalvesAt(value)), PARTIALS)
}

/** Adds values of two words without carries, unless groups are many. Returns how many it has added. */
function sumTwoWordIntegers(values: usize, groups: usize, limit: u32, count: u32, states: usize): u32 {
  if (groups === 0) {
    let lows = i64x2.splat(0)
    let highs = lows
    for (let at = values; at < values + (count << 4); at += 16) {
      lows = i64x2.add(lows, lowHalvesAt(at))
      highs = i64x2.add(highs, highHalvesAt(at))
    }
    addQuarters(states, lows, highs)
    return count
  }
  // A partial state is twice as large here, so rows take turns among two.
  const done = startPartials(limit, count)
  for (let at = groups; at < groups + (done << 2); at += 8, values += 32) {
    addTwoWordPartial(partialsAt(at, 0), values)
    addTwoWordPartial(partialsAt(at, 1) + 32, values + 16)
  }
  for (let i: u32 = 0; done > 0 && i < 2 * limit; i++)
    addQuarters(states + (i >> 1) * 24, v128.load(i << 5, PARTIALS), v128.load((i << 5) + 16, PARTIALS))
  return done
}

/** Adds little-endian signed integers of two or more `words`, to states of as many words or one more. */
export function sumWideIntegers(
  values: usize,
  words: u32,
  groups: usize,
  limit: u32,
  count: u32,
  states: usize,
  stateWords: u32,
): void {
  let row = words === 2 && stateWords === 3 ? sumTwoWordIntegers(values, groups, limit, count, states) : 0
  for (values += row << 4; row < count; row++) {
    let state = states + ((groupOf(groups, row) * stateWords) << 3)
    let carry = addWord(state + 8, load<u64>(values, 8), addWord(state, load<u64>(values), 0))
    const end = values + (words << 3)
    for (state += 16, values += 16; values < end; state += 8, values += 8)
      carry = addWord(state, load<u64>(values), carry)
    if (stateWords > words) store<u64>(state, load<u64>(state) + carry + (load<i64>(end - 8) >> 63))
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

/** Adds a pair of values to the partial states at `first` and `second`, which are never the same. */
// @inline
function addFloatPartials(first: usize, second: usize, pair: v128): void {
  // Sums are stored apart from errors, so that the next sum need not wait for this error.
  const before = v128.load64_lane(second, v128.load64_zero(first, PARTIALS), 1, PARTIALS)
  const sums = f64x2.add(before, pair)
  v128.store64_lane(first, sums, 0, PARTIALS)
  v128.store64_lane(second, sums, 1, PARTIALS)
  const errorsBefore = v128.load64_lane(second + 8, v128.load64_zero(first + 8, PARTIALS), 1, PARTIALS)
  const errors = f64x2.add(errorsBefore, roundingError(before, pair, sums))
  v128.store64_lane(first + 8, errors, 0, PARTIALS)
  v128.store64_lane(second + 8, errors, 1, PARTIALS)
}

// @inline
function mergeFloatSum(state: usize, other: usize): void {
  addFloat(state, load<f64>(other))
  store<f64>(state, load<f64>(state, 8) + load<f64>(other, 8), 8)
}

function sumFloatsOf<T>(values: usize, groups: usize, limit: u32, count: u32, states: usize): void {
  let done: u32 = 0
  if (groups === 0) done = sumUngroupedFloats<T>(values, count, states)
  else {
    done = startPartials(limit, count)
    for (let row: u32 = 0; row < done; row += 4) {
      const at = groups + (row << 2)
      addFloatPartials(partialsAt(at, 0), partialsAt(at, 1) + 16, floatPairAt<T>(values, row))
      addFloatPartials(partialsAt(at, 2) + 32, partialsAt(at, 3) + 48, floatPairAt<T>(values, row + 2))
    }
    for (let i: u32 = 0; done > 0 && i < 4 * limit; i++) mergeFloatSum(states + ((i >> 2) << 4), PARTIALS + (i << 4))
  }
  for (let row = done; row < count; row++)
    addFloat(states + (groupOf(groups, row) << 4), <f64>load<T>(values + row * sizeof<T>()))
}

/** Adds floats of `width` bytes. Each group has two doubles: its sum, and what rounding has taken from that. */
export function sumFloats(values: usize, width: u32, groups: usize, limit: u32, count: u32, states: usize): void {
  if (width === 8) sumFloatsOf<f64>(values, groups, limit, count, states)
  else sumFloatsOf<f32>(values, groups, limit, count, states)
}

/** Adds other states of `sumFloats`. */
export function mergeFloatSums(sums: usize, groups: usize, count: u32, states: usize): void {
  for (let row: u32 = 0; row < count; row++) mergeFloatSum(states + (groupOf(groups, row) << 4), sums + (row << 4))
}
