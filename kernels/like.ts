// SQL's LIKE over UTF-8. A pattern's `%` and `_` come as bytes that UTF-8 lacks, so nothing needs escaping.

import { compareBytes, startOf } from './keys'

const PERCENT: u8 = 0xff
const UNDERSCORE: u8 = 0xfe

/** Whether a byte of UTF-8 is not the first of its code point. */
// @inline
export function isContinuation(at: usize): bool {
  return (load<u8>(at) & 0xc0) === 0x80
}

// @inline
function nextCodePoint(text: usize, end: usize): usize {
  do text++
  while (text < end && isContinuation(text))
  return text
}

/** Where the last `count` code points of a text start. */
// @inline
function lastCodePoints(text: usize, end: usize, count: usize): usize {
  while (end > text && count > 0) count -= <usize>!isContinuation(--end)
  return end
}

/** Where a literal next occurs, or else `end`. Its first and last bytes are sought in sixteen places at once. */
function find(text: usize, end: usize, literal: usize, length: u32): usize {
  const first = v128.load8_splat(literal)
  const last = v128.load8_splat(literal + length - 1)
  for (; text <= end && end - text >= length; text += 16) {
    const ends = v128.and(i8x16.eq(v128.load(text), first), i8x16.eq(v128.load(text + length - 1), last))
    for (let places = i8x16.bitmask(ends); places !== 0; places &= places - 1) {
      const place = text + ctz(places)
      if (place + length > end) return end
      if (compareBytes(place, length, literal, length) === 0) return place
    }
  }
  return end
}

/** How many bytes from `pattern` on are no wildcard. */
// @inline
function literalLength(pattern: usize, end: usize): u32 {
  let at = pattern
  while (at < end && load<u8>(at) !== PERCENT && load<u8>(at) !== UNDERSCORE) at++
  return <u32>(at - pattern)
}

/**
 * `tail` follows the last `%`. Only the latest `%` is ever retried, so the time is at most the product of the two
 * lengths.
 */
function isLike(text: usize, textEnd: usize, pattern: usize, tail: usize, patternEnd: usize): bool {
  let retryPattern: usize = 0
  let retryText: usize = 0
  while (text < textEnd) {
    const symbol = load<u8>(pattern)
    if (pattern < patternEnd && symbol === PERCENT) {
      retryPattern = ++pattern
      if (pattern === patternEnd) return true
      retryText = pattern === tail ? lastCodePoints(text, textEnd, patternEnd - tail) : text
    } else if (pattern < patternEnd && (symbol === UNDERSCORE || symbol === load<u8>(text))) {
      text = symbol === UNDERSCORE ? nextCodePoint(text, textEnd) : text + 1
      pattern++
      continue
    } else if (retryPattern !== 0) {
      pattern = retryPattern
      retryText = nextCodePoint(retryText, textEnd)
    } else return false
    const length = pattern === tail ? 0 : literalLength(pattern, tail)
    if (length > 0) retryText = find(retryText, textEnd, pattern, length)
    text = retryText
  }
  while (pattern < patternEnd && load<u8>(pattern) === PERCENT) pattern++
  return pattern === patternEnd
}

/**
 * Writes a bit for each text. The longest literal between two `%` is sought in all their bytes at once, and only the
 * texts that have it meet the whole pattern.
 */
export function matchLike(
  texts: usize,
  offsets: usize,
  count: u32,
  pattern: usize,
  patternLength: u32,
  target: usize,
): void {
  const patternEnd = pattern + patternLength
  let tail = patternEnd
  while (tail > pattern && load<u8>(tail - 1) !== PERCENT) tail--
  let literal = pattern
  let length: u32 = 0
  for (let at = pattern, isInner = false; at < tail; at++) {
    const own = literalLength(at, tail)
    if (isInner && own > length) {
      literal = at
      length = own
    }
    at += own
    isInner = isInner || load<u8>(at) === PERCENT
  }

  memory.fill(target, 0, (count + 7) >> 3)
  const end = texts + startOf(offsets, count)
  for (let i: u32 = 0; i < count; i++) {
    let isSettled = false
    if (length > 0) {
      const found = find(texts + startOf(offsets, i), end, literal, length)
      if (found === end) return
      while (texts + startOf(offsets, i + 1) <= found) i++
      // What was found may reach into the next text, and then this one lacks it.
      if (found + length > texts + startOf(offsets, i + 1)) continue
      isSettled = patternLength === length + 2
    }
    const matches =
      isSettled || isLike(texts + startOf(offsets, i), texts + startOf(offsets, i + 1), pattern, tail, patternEnd)
    store<u8>(target + (i >> 3), load<u8>(target + (i >> 3)) | ((<u32>matches) << (i & 7)))
  }
}
