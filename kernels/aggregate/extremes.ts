// Keeps the least or greatest key of each group. `groups` is as in `accumulate.ts`.

import { bitAt } from '../bitmap'
import { copyBytes } from '../copy'
import { headOf } from '../hash'
import { compareBytes, lengthOf, startOf } from '../keys'
import { groupOf } from './accumulate'

// @inline
function rankAt(keys: usize, flip: u64, validity: usize, row: u32): u64 {
  return (load<u64>(keys + (row << 3)) ^ flip) & (validity === 0 ? -1 : -(<u64>bitAt(validity, row)))
}

/** All ones in place of the two words at `at` that rank above `best`. Both it and `flip` have their sign bits flipped. */
// @inline
function beating(at: usize, flip: v128, best: v128): v128 {
  return i64x2.gt_s(v128.xor(v128.load(at), flip), best)
}

/** Few rows beat the best so far, so eight are ruled out at a time. */
function bestRank(keys: usize, flip: u64, validity: usize, count: u32, best: u64): u64 {
  const flips = i64x2.splat(flip ^ i64.MIN_VALUE)
  let bests = i64x2.splat(best ^ i64.MIN_VALUE)
  for (let first: u32 = 0; first < count; first += 8) {
    const at = keys + (first << 3)
    const low = i16x8.narrow_i32x4_s(beating(at, flips, bests), beating(at + 16, flips, bests))
    const high = i16x8.narrow_i32x4_s(beating(at + 32, flips, bests), beating(at + 48, flips, bests))
    const rows = i16x8.bitmask(i16x8.narrow_i32x4_s(low, high))
    if ((rows & (validity === 0 ? 0xff : <u32>load<u8>(validity + (first >> 3)))) === 0) continue
    for (let row = first; row < min(first + 8, count); row++) best = max(best, rankAt(keys, flip, validity, row))
    bests = i64x2.splat(best ^ i64.MIN_VALUE)
  }
  return best
}

/**
 * Keeps the unsigned maximum of each group's word keys, after an exclusive or with `flip`. A state of 0 is thus the
 * identity, and `flip` chooses between the signed minimum and maximum.
 */
export function extremeWords(keys: usize, flip: u64, validity: usize, groups: usize, count: u32, states: usize): void {
  if (groups === 0) {
    store<u64>(states, bestRank(keys, flip, validity, count, load<u64>(states)))
    return
  }
  for (let row: u32 = 0; row < count; row++) {
    const state = states + (load<u32>(groups + (row << 2)) << 3)
    store<u64>(state, max(load<u64>(state), rankAt(keys, flip, validity, row)))
  }
}

/** A group's best byte key so far, among some bytes that all groups share. */
@unmanaged
class Extreme {
  /** Its first 16 bytes, inverted for a minimum, so that a better key's are never less. Most rows get no further. */
  head: v128
  start: u32
  length: u32
  /** A multiple of 16, or 0 while there is no key. */
  capacity: u32
}

// @inline
function extremeOf(states: usize, group: u32): Extreme {
  return changetype<Extreme>(states + group * offsetof<Extreme>())
}

/** Whether the first lane in which they differ is less in `a`. */
// @inline
function isLess(a: v128, b: v128): bool {
  const differing = i8x16.bitmask(i8x16.eq(a, b)) ^ 0xffff
  return (i8x16.bitmask(i8x16.le_u(a, b)) & differing & -differing) !== 0
}

/** False if there is no room. */
// @inline
function replace(best: Extreme, key: usize, length: u32, bytes: usize, byteCapacity: u32): bool {
  if (best.capacity < max<u32>(length, 1)) {
    // Doubling keeps what a group leaves behind smaller than what it has.
    const used = load<u32>(bytes)
    const capacity = max<u64>((<u64>max<u32>(length, 1) + 15) & ~15, 2 * <u64>best.capacity)
    if (capacity > <u64>(byteCapacity - used)) return false
    best.start = used
    best.capacity = <u32>capacity
    store<u32>(bytes, used + <u32>capacity)
  }
  best.length = length
  // Another group's key follows the capacity, so there is no slack for `copyBytes`.
  for (let at: u32 = 0; at < length; at += 16) v128.store(bytes + best.start + at, v128.load(key + at))
  return true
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
  const flip = i8x16.splat(direction < 0 ? -1 : 0)
  for (let first = from & ~63; first < count; first += 64) {
    let rows: u64 = validity === 0 ? -1 : load<u64>(validity + (first >> 3))
    if (first < from) rows &= (<u64>-1) << (from - first)
    if (count - first < 64) rows &= ((<u64>1) << (count - first)) - 1
    for (; rows !== 0; rows &= rows - 1) {
      const row = first + <u32>ctz(rows)
      const at = indices === 0 ? row : load<u32>(indices + (row << 2))
      const key = keys + startOf(offsets, at)
      const length = lengthOf(offsets, at)
      const best = extremeOf(states, groupOf(groups, row))
      const head = v128.xor(headOf(key, length), flip)
      if (isLess(head, best.head)) continue
      if (best.capacity > 0 && compareBytes(key, length, bytes + best.start, best.length) * direction <= 0) continue
      if (!replace(best, key, length, bytes, byteCapacity)) return row
      best.head = head
    }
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
    copyBytes(target, bytes + best.start, best.length)
    target += best.length
  }
}
