// Tests keys, and writes a bit for each. A set of keys is a list of ascending bounds at which membership flips; these
// kernels set the bit where an odd number of bounds is at or below the key.

import { appendBit } from './bitmap'
import { compareBytes, lengthOf, startOf } from './keys'

const PERCENT: u8 = 0x25
const UNDERSCORE: u8 = 0x5f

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

/** There must be at least one bound. */
export function matchWords(keys: usize, count: u32, bounds: usize, boundCount: u32, target: usize): void {
  if (boundCount <= 2) {
    matchInterval(keys, count, load<i64>(bounds), boundCount === 2 ? load<i64>(bounds, 8) - 1 : i64.MAX_VALUE, target)
    return
  }
  for (let i: u32 = 0; i < count; i++) {
    const key = load<i64>(keys + (i << 3))
    let first: u32 = 0
    for (let length = boundCount; length > 1; ) {
      const half = length >> 1
      first += half & (0 - <u32>(load<i64>(bounds + ((first + half) << 3)) <= key))
      length -= half
    }
    appendBit(target, i, (first + <u32>(load<i64>(bounds + (first << 3)) <= key)) & 1)
  }
}

export function matchBytes(
  keys: usize,
  offsets: usize,
  count: u32,
  bounds: usize,
  boundOffsets: usize,
  boundCount: u32,
  target: usize,
): void {
  for (let i: u32 = 0; i < count; i++) {
    const key = keys + startOf(offsets, i)
    const length = lengthOf(offsets, i)
    let low: u32 = 0
    for (let high = boundCount; low < high; ) {
      const middle = (low + high) >> 1
      if (compareBytes(bounds + startOf(boundOffsets, middle), lengthOf(boundOffsets, middle), key, length) <= 0)
        low = middle + 1
      else high = middle
    }
    appendBit(target, i, low & 1)
  }
}

// @inline
function nextCodePoint(text: usize, end: usize): usize {
  do text++
  while (text < end && (load<u8>(text) & 0xc0) === 0x80)
  return text
}

/** Only the latest `%` is ever retried, so the time is at most the product of the two lengths. */
function isLike(text: usize, textEnd: usize, pattern: usize, patternEnd: usize): bool {
  let retryPattern: usize = 0
  let retryText: usize = 0
  while (text < textEnd) {
    const symbol = load<u8>(pattern)
    if (pattern < patternEnd && symbol === PERCENT) {
      retryPattern = ++pattern
      retryText = text
      if (pattern === patternEnd) return true
    } else if (pattern < patternEnd && (symbol === UNDERSCORE || symbol === load<u8>(text))) {
      text = symbol === UNDERSCORE ? nextCodePoint(text, textEnd) : text + 1
      pattern++
    } else if (retryPattern !== 0) {
      pattern = retryPattern
      text = retryText = nextCodePoint(retryText, textEnd)
    } else return false
  }
  while (pattern < patternEnd && load<u8>(pattern) === PERCENT) pattern++
  return pattern === patternEnd
}

/** SQL's LIKE over UTF-8, with no escape character. */
export function matchLike(
  texts: usize,
  offsets: usize,
  count: u32,
  pattern: usize,
  patternLength: u32,
  target: usize,
): void {
  for (let i: u32 = 0; i < count; i++) {
    const matches = isLike(
      texts + startOf(offsets, i),
      texts + startOf(offsets, i + 1),
      pattern,
      pattern + patternLength,
    )
    appendBit(target, i, <u32>matches)
  }
}
