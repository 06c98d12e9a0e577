// Finds the middle values of each group.
//
// A value is a little-endian signed integer of `words` words. `groups` holds each value's group, or is 0 for group 0.

import { isValid } from '../bitmap'

// @inline
function copyValue(target: usize, source: usize, words: u32): void {
  store<u64>(target, load<u64>(source))
  for (let at: u32 = 8; at < words << 3; at += 8) store<u64>(target + at, load<u64>(source + at))
}

/** Copies the values that are not null, with their groups, and adds them to the groups' sizes. Returns how many they are. */
export function keepValues(
  values: usize,
  words: u32,
  validity: usize,
  groups: usize,
  count: u32,
  keptValues: usize,
  keptGroups: usize,
  sizes: usize,
): u32 {
  let kept: u32 = 0
  if (validity === 0) {
    kept = count
    memory.copy(keptValues, values, (count * words) << 3)
    if (groups !== 0) memory.copy(keptGroups, groups, count << 2)
  } else
    for (let row: u32 = 0; row < count; row++) {
      copyValue(keptValues + ((kept * words) << 3), values + ((row * words) << 3), words)
      if (groups !== 0) store<u32>(keptGroups + (kept << 2), load<u32>(groups + (row << 2)))
      kept += <u32>isValid(validity, row)
    }
  if (groups === 0) store<u32>(sizes, load<u32>(sizes) + kept)
  else
    for (let at = keptGroups; at < keptGroups + (kept << 2); at += 4) {
      const size = sizes + (load<u32>(at) << 2)
      store<u32>(size, load<u32>(size) + 1)
    }
  return kept
}

/** Turns the groups' sizes into the positions at which they start. */
export function startsOfSizes(sizes: usize, count: u32): void {
  for (let at = sizes, start: u32 = 0; at < sizes + (count << 2); at += 4) {
    const size = load<u32>(at)
    store<u32>(at, start)
    start += size
  }
}

/** Puts each value at its group's next position in `target`. */
export function scatterValues(values: usize, words: u32, groups: usize, count: u32, next: usize, target: usize): void {
  if (groups === 0) {
    memory.copy(target + ((load<u32>(next) * words) << 3), values, (count * words) << 3)
    store<u32>(next, load<u32>(next) + count)
    return
  }
  for (let row: u32 = 0; row < count; row++) {
    const cursor = next + (load<u32>(groups + (row << 2)) << 2)
    const position = load<u32>(cursor)
    store<u32>(cursor, position + 1)
    copyValue(target + ((position * words) << 3), values + ((row * words) << 3), words)
  }
}

/** A quickselect that can stop anywhere and go on later. It starts as zeros, but for the seed. Its places are addresses. */
@unmanaged
class Selection {
  /** Pivots are random, so that no order of values is slow. */
  seed: u32
  nextGroup: u32
  /** Where the group starts. */
  start: usize
  /** The place that is to get the value that sorting would put there. */
  goal: usize
  /** The values from `low` up to `high` are in no order, but none before is greater, and none after is less. */
  low: usize
  high: usize
  /** The `low` for the place before the goal if that is wanted next, and otherwise 0. */
  nextLow: usize
  /** During a pass, whose pivot is at `low`: the next value, and the end of those that go before the pivot. */
  read: usize
  write: usize
}

// @inline
function isLess(a: usize, b: usize, words: u32): bool {
  let at = (words - 1) << 3
  if (load<i64>(a + at) !== load<i64>(b + at)) return load<i64>(a + at) < load<i64>(b + at)
  while (at > 0) {
    at -= 8
    if (load<u64>(a + at) !== load<u64>(b + at)) return load<u64>(a + at) < load<u64>(b + at)
  }
  return false
}

// @inline
function swap(a: usize, b: usize, words: u32): void {
  for (let at: u32 = 0; at < words << 3; at += 8) {
    const word = load<u64>(a + at)
    store<u64>(a + at, load<u64>(b + at))
    store<u64>(b + at, word)
  }
}

/** Moves to `write` the values from `read` up to `end` that are less than the pivot, or equal too. Returns the next `write`. */
// @inline
function partition(pivot: usize, orEqual: bool, read: usize, end: usize, write: usize, words: u32): usize {
  if (words === 1 && !orEqual) {
    // Swapping every value leaves no branch to miss.
    for (const bound = load<i64>(pivot); read < end; read += 8) {
      const value = load<i64>(read)
      store<i64>(read, load<i64>(write))
      store<i64>(write, value)
      write += (<u32>(value < bound)) << 3
    }
    return write
  }
  for (; read < end; read += words << 3) {
    const goesBefore = orEqual ? !isLess(pivot, read, words) : isLess(read, pivot, words)
    swap(read, write, words)
    write += (<u32>goesBefore * words) << 3
  }
  return write
}

/** Aims at the next middle value. False if there is none. */
// @inline
function advance(selection: Selection, values: usize, width: u32, ends: usize, groupCount: u32): bool {
  if (selection.nextLow !== 0) {
    selection.low = selection.nextLow
    selection.high = selection.goal
    selection.goal -= width
    selection.nextLow = 0
    return true
  }
  const group = selection.nextGroup++
  if (group >= groupCount) return false
  const first = group === 0 ? 0 : load<u32>(ends + ((group - 1) << 2))
  const size = load<u32>(ends + (group << 2)) - first
  selection.low = selection.start = values + first * width
  selection.high = selection.start + size * width
  selection.goal = selection.start + (size >> 1) * width
  selection.nextLow = size > 0 && (size & 1) === 0 ? selection.start : 0
  return true
}

/**
 * Puts each group's middle one or two values where sorting would. `ends` says where each group's values end.
 * Returns false if it has to be called again, which is after a look at about `budget` values.
 */
export function placeMiddles(
  address: usize,
  values: usize,
  words: u32,
  ends: usize,
  groupCount: u32,
  budget: i32,
): bool {
  const selection = changetype<Selection>(address)
  const width = words << 3
  for (; budget > 0; budget--) {
    const low = selection.low
    const high = selection.high
    if (high - low <= width) {
      if (advance(selection, values, width, ends, groupCount)) continue
      return true
    }
    if (selection.read === 0) {
      selection.seed = selection.seed * 1664525 + 1013904223
      swap(low, low + <u32>((<u64>selection.seed * ((high - low) / width)) >> 32) * width, words)
      selection.read = selection.write = low + width
    }
    // A pivot that equals the value before it is the least, so one pass can take all its repeats out.
    const isLeast = low > selection.start && !isLess(low - width, low, words)
    const count = min<u32>((high - selection.read) / width, budget)
    const end = selection.read + count * width
    selection.write = partition(low, isLeast, selection.read, end, selection.write, words)
    selection.read = end < high ? end : 0
    budget -= count
    if (end < high) continue

    const middle = selection.write - width
    swap(low, middle, words)
    if (selection.goal > middle) {
      selection.low = middle + width
      if (selection.nextLow !== 0 && selection.low < selection.goal) selection.nextLow = selection.low
    } else selection.high = isLeast || selection.goal === middle ? low : middle
  }
  return false
}
