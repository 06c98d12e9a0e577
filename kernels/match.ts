// Tests keys, and writes a bit for each. A set of keys is a list of ascending bounds at which membership flips; these
// kernels set the bit where an odd number of bounds is at or below the key.

import { compareBytes, lengthOf, startOf } from './keys'

// @inline
function outside(keys: usize, lowest: v128, highest: v128): u32 {
  const pair = v128.load(keys)
  return i64x2.bitmask(v128.or(i64x2.gt_s(lowest, pair), i64x2.gt_s(pair, highest)))
}

function matchInterval(keys: usize, count: u32, low: i64, high: i64, target: usize): void {
  const lowest = i64x2.splat(low)
  const highest = i64x2.splat(high)
  for (const end = keys + (count << 3); keys < end; keys += 64) {
    const first = outside(keys, lowest, highest) | (outside(keys + 16, lowest, highest) << 2)
    const second = outside(keys + 32, lowest, highest) | (outside(keys + 48, lowest, highest) << 2)
    store<u8>(target++, ~(first | (second << 4)))
  }
}

// @inline
function isAtOrBelow(bound: usize, key: usize): u32 {
  return <u32>(load<i64>(bound) <= load<i64>(key))
}

/** Ends a search that has come down to one bound. */
// @inline
function isInside(bounds: usize, bound: usize, key: usize): u32 {
  return (<u32>((bound - bounds) >> 3) + isAtOrBelow(bound, key)) & 1
}

/** There must be at least one bound. */
export function matchWords(keys: usize, count: u32, bounds: usize, boundCount: u32, target: usize): void {
  if (boundCount <= 2) {
    matchInterval(keys, count, load<i64>(bounds), boundCount === 2 ? load<i64>(bounds, 8) - 1 : i64.MAX_VALUE, target)
    return
  }
  // Four searches take each step together, since each must wait for its own loads.
  for (let i: u32 = 0; i < count; i += 4, keys += 32) {
    let a = bounds
    let b = bounds
    let c = bounds
    let d = bounds
    for (let length = boundCount; length > 1; length -= length >> 1) {
      const half = (length >> 1) << 3
      a += half & (0 - isAtOrBelow(a + half, keys))
      b += half & (0 - isAtOrBelow(b + half, keys + 8))
      c += half & (0 - isAtOrBelow(c + half, keys + 16))
      d += half & (0 - isAtOrBelow(d + half, keys + 24))
    }
    const low = isInside(bounds, a, keys) | (isInside(bounds, b, keys + 8) << 1)
    const bits = low | (isInside(bounds, c, keys + 16) << 2) | (isInside(bounds, d, keys + 24) << 3)
    store<u8>(target + (i >> 3), i & 4 ? <u32>load<u8>(target + (i >> 3)) | (bits << 4) : bits)
  }
}

/** Up to eight bytes as a word of the same order. Strings whose words are equal may still differ. */
// @inline
function leadingWord(bytes: usize, length: u32): u64 {
  const word = bswap<u64>(load<u64>(bytes))
  return select<u64>(word, word & ~(u64.MAX_VALUE >> (length << 3)), length >= 8)
}

/**
 * Prepares ascending bounds, of which there is at least one, for `matchBytes`. Returns the length of the prefix that
 * they share, and writes a word for what follows it in each.
 */
export function abbreviateBounds(bounds: usize, offsets: usize, count: u32, words: usize): u32 {
  const last = bounds + startOf(offsets, count - 1)
  let shared: u32 = 0
  while (shared < lengthOf(offsets, 0) && load<u8>(bounds + shared) === load<u8>(last + shared)) shared++
  for (let i: u32 = 0; i < count; i++) {
    store<u64>(words + (i << 3), leadingWord(bounds + startOf(offsets, i) + shared, lengthOf(offsets, i) - shared))
  }
  return shared
}

/** It searches the bounds' words, and compares bytes only with those bounds whose word is the key's. */
export function matchBytes(
  keys: usize,
  offsets: usize,
  count: u32,
  bounds: usize,
  boundOffsets: usize,
  boundCount: u32,
  words: usize,
  shared: u32,
  target: usize,
): void {
  let bits: u32 = 0
  for (let i: u32 = 0; i < count; i++) {
    const key = keys + startOf(offsets, i)
    const length = lengthOf(offsets, i)
    const order = compareBytes(key, min(length, shared), bounds, shared)
    let low = boundCount & (0 - <u32>(order > 0))
    if (order === 0) {
      const word = leadingWord(key + shared, length - shared)
      for (let left = boundCount; left > 1; left -= left >> 1) {
        low += (left >> 1) & (0 - <u32>(load<u64>(words + ((low + (left >> 1)) << 3)) < word))
      }
      low += <u32>(load<u64>(words + (low << 3)) < word)
      const isTied = <u32>(load<u64>(words + (low << 3)) === word) & <u32>(low < boundCount)
      if (isTied) low = searchBounds(key, length, bounds, boundOffsets, low, boundCount)
    }
    bits = (bits >> 1) | (low << 31)
    store<u32>(target + ((i >> 5) << 2), bits >> ~i)
  }
}

/** How many bounds are at or below a key, given that those before `low` are. The answer is seldom much above that. */
function searchBounds(key: usize, length: u32, bounds: usize, offsets: usize, low: u32, high: u32): u32 {
  for (let reach: u32 = 0; low < high; reach = min(2 * reach + 1, high)) {
    const middle = low + min(reach, (high - low) >> 1)
    if (compareBytes(bounds + startOf(offsets, middle), lengthOf(offsets, middle), key, length) <= 0) low = middle + 1
    else high = middle
  }
  return low
}
