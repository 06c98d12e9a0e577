// Tests keys, and writes a bit for each. A set of keys is a list of ascending bounds at which membership flips; these
// kernels set the bit where an odd number of bounds is at or below the key. With `isList`, they set it where the key is
// one of the bounds.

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

/**
 * Ascending words, and a shortcut into them. Their range is cut into equal cells, and after this header, each cell has
 * the number of words below it. Most cells have no word of their own, and need no search.
 */
@unmanaged
class WordIndex {
  words: usize
  count: u32
  shift: u32
  lastCell: u32
}

// @inline
function wordAt(words: usize, position: u32): i64 {
  return load<i64>(words + (position << 3))
}

// These take the index's fields, which a loop that stores would otherwise load anew for each key.

// @inline
function cellOf(key: i64, index: usize, lowest: i64, shift: u64, lastCell: u64): usize {
  return index + offsetof<WordIndex>() + ((<usize>min<u64>(<u64>(max(key, lowest) - lowest) >> shift, lastCell)) << 2)
}

/** How many words are at or below a key, which lies in `cell`. */
// @inline
function rankOf(key: i64, cell: usize, words: usize): u32 {
  let rank = load<u32>(cell)
  const end = load<u32>(cell, 4)
  if (rank !== end) {
    for (let left = end - rank; left > 2; left -= left >> 1) {
      rank += (left >> 1) & (0 - <u32>(wordAt(words, rank + (left >> 1)) <= key))
    }
    rank += <u32>(wordAt(words, rank) <= key)
    rank = min(rank + <u32>(wordAt(words, rank) <= key), end)
  }
  return rank
}

/** Indexes at least one word. The index takes 20 bytes, and 4 for each of at least two cells. */
export function indexWords(words: usize, count: u32, cellCount: u32, target: usize): void {
  const index = changetype<WordIndex>(target)
  index.words = words
  index.count = count
  index.lastCell = cellCount - 1
  const lowest = wordAt(words, 0)
  index.shift = 0
  while (<u64>(wordAt(words, count - 1) - lowest) >> index.shift >= <u64>cellCount) index.shift++
  let cell = target + offsetof<WordIndex>()
  const end = cell + (cellCount << 2)
  for (let i: u32 = 0; i <= count; i++) {
    const own = i < count ? cellOf(wordAt(words, i), target, lowest, index.shift, index.lastCell) : end
    for (; cell <= own; cell += 4) store<u32>(cell, i)
  }
}

/** `bounds` is an index of them. */
export function matchWords(keys: usize, count: u32, bounds: usize, isList: bool, target: usize): void {
  const index = changetype<WordIndex>(bounds)
  const words = index.words
  const lowest = wordAt(words, 0)
  const highest = wordAt(words, index.count - 1)
  if (isList ? highest - lowest === <i64>index.count - 1 : index.count <= 2) {
    matchInterval(keys, count, lowest, isList ? highest : index.count === 2 ? highest - 1 : i64.MAX_VALUE, target)
    return
  }
  const shift = <u64>index.shift
  const lastCell = <u64>index.lastCell
  for (const end = keys + (count << 3); keys < end; keys += 64) {
    let bits: u32 = 0
    for (let at: usize = 64; at > 0; at -= 8) {
      const key = load<i64>(keys + at - 8)
      const rank = rankOf(key, cellOf(key, bounds, lowest, shift, lastCell), words)
      bits = (bits << 1) | (isList ? <u32>(wordAt(words, max<u32>(rank, 1) - 1) === key) : rank & 1)
    }
    store<u8>(target++, bits)
  }
}

/** Up to eight bytes as a word of the same order. Strings whose words are equal may still differ. */
// @inline
function leadingWord(bytes: usize, length: u32): i64 {
  const word = bswap<u64>(load<u64>(bytes))
  return select<u64>(word, word & ~(u64.MAX_VALUE >> (length << 3)), length >= 8) ^ i64.MIN_VALUE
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
    store<i64>(words + (i << 3), leadingWord(bounds + startOf(offsets, i) + shared, lengthOf(offsets, i) - shared))
  }
  return shared
}

/** How many bounds are at or below a key, given that it is from `low` to `high`. */
function searchBounds(key: usize, length: u32, bounds: usize, offsets: usize, low: u32, high: u32): u32 {
  while (low < high) {
    const middle = (low + high) >> 1
    if (compareBytes(bounds + startOf(offsets, middle), lengthOf(offsets, middle), key, length) <= 0) low = middle + 1
    else high = middle
  }
  return low
}

/** `abbreviated` is an index of the bounds' words. Bytes are compared only where a key has the same word as a bound. */
export function matchBytes(
  keys: usize,
  offsets: usize,
  count: u32,
  bounds: usize,
  boundOffsets: usize,
  shared: u32,
  abbreviated: usize,
  isList: bool,
  target: usize,
): void {
  const index = changetype<WordIndex>(abbreviated)
  const words = index.words
  for (let i: u32 = 0, bits: u32 = 0; i < count; i++) {
    const key = keys + startOf(offsets, i)
    const length = lengthOf(offsets, i)
    const order = compareBytes(key, min(length, shared), bounds, shared)
    let rank = select(index.count, 0, order > 0)
    let isListed = false
    if (order === 0) {
      const word = leadingWord(key + shared, length - shared)
      const cell = cellOf(word, abbreviated, wordAt(words, 0), index.shift, index.lastCell)
      rank = rankOf(word, cell, words)
      const isTied = wordAt(words, max<u32>(rank, 1) - 1) === word
      if (isTied) {
        rank = searchBounds(key, length, bounds, boundOffsets, load<u32>(cell), rank)
        const last = max<u32>(rank, 1) - 1
        isListed =
          isList && compareBytes(bounds + startOf(boundOffsets, last), lengthOf(boundOffsets, last), key, length) === 0
      }
    }
    bits = (bits >> 1) | (select(<u32>isListed, rank, isList) << 31)
    store<u32>(target + ((i >> 5) << 2), bits >> ~i)
  }
}
