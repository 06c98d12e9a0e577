// Text as spans: for each row, the address of its bytes and their number. Cutting and choosing then move no text, and a
// dictionary or a constant needs no kernel of its own. A null's span is empty.

import { isValid } from '../bitmap'
import { copyBytes } from '../copy'
import { lengthOf, startOf } from '../keys'
import { isContinuation } from '../like'

// @inline
export function spanStart(spans: usize, row: u32): usize {
  return load<usize>(spans + (row << 3))
}

// @inline
export function spanLength(spans: usize, row: u32): u32 {
  return load<u32>(spans + (row << 3), 4)
}

// @inline
export function setSpan(spans: usize, row: u32, start: usize, end: usize): void {
  store<usize>(spans + (row << 3), start)
  store<u32>(spans + (row << 3), end - start, 4)
}

/** Of the entries that `indices` pick, or where that is 0, of each in turn. */
export function listSpans(
  bytes: usize,
  offsets: usize,
  indices: usize,
  validity: usize,
  spans: usize,
  count: u32,
): void {
  for (let i: u32 = 0; i < count; i++) {
    const mask = -u32(isValid(validity, i))
    const entry = (indices ? load<u32>(indices + (i << 2)) : i) & mask
    const start = bytes + startOf(offsets, entry)
    setSpan(spans, i, start, start + (lengthOf(offsets, entry) & mask))
  }
}

/** `parts` lists arrays of spans. Writes the offsets that their rows have once joined, and returns the total length. */
export function measureSpans(parts: usize, partCount: u32, offsets: usize, count: u32): f64 {
  let total: u64 = 0
  store<u32>(offsets, 0)
  for (let i: u32 = 0; i < count; i++) {
    for (let part: u32 = 0; part < partCount; part++) total += spanLength(load<usize>(parts + (part << 2)), i)
    store<u32>(offsets + (i << 2), <u32>total, 4)
  }
  return <f64>total
}

export function copySpans(parts: usize, partCount: u32, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    for (let part: u32 = 0; part < partCount; part++) {
      const spans = load<usize>(parts + (part << 2))
      const length = spanLength(spans, i)
      copyBytes(target, spanStart(spans, i), length)
      target += length
    }
  }
}

// @inline
function codePointsIn(text: usize, length: u32, lowestLead: v128): u32 {
  let continuations: u32 = 0
  let left = length
  for (; left > 16; left -= 16, text += 16)
    continuations += popcnt(i8x16.bitmask(i8x16.lt_s(v128.load(text), lowestLead)))
  return length - continuations - popcnt(i8x16.bitmask(i8x16.lt_s(v128.load(text), lowestLead)) & ((1 << left) - 1))
}

/** As a signed byte. Only continuation bytes are below it. */
const LOWEST_LEAD: i8 = -64

/** With `isAscii`, it need not look at the text. */
export function countCodePoints(spans: usize, isAscii: bool, target: usize, count: u32): void {
  const lowestLead = i8x16.splat(LOWEST_LEAD)
  for (let i: u32 = 0; i < count; i++) {
    const length = spanLength(spans, i)
    store<u64>(target + (i << 3), isAscii ? length : codePointsIn(spanStart(spans, i), length, lowestLead))
  }
}

// @inline
function skipCodePoints(text: usize, end: usize, count: i64): usize {
  for (; count > 0 && text < end; count--) {
    do text++
    while (text < end && isContinuation(text))
  }
  return text
}

/** Beyond any text, and far from overflow. */
const FAR: i64 = 0x10000000000

// @inline
function within(value: i64, low: i64, high: i64): i64 {
  return max(low, min(value, high))
}

/**
 * SQL's `substring`, in place. A negative position counts from the end, and a negative size takes what comes before the
 * position. `sizes` is 0 for all that follows.
 */
export function cutSpans(spans: usize, positions: usize, sizes: usize, count: u32): void {
  const lowestLead = i8x16.splat(LOWEST_LEAD)
  for (let i: u32 = 0; i < count; i++) {
    const text = spanStart(spans, i)
    const bytes = spanLength(spans, i)
    const length = <i64>codePointsIn(text, bytes, lowestLead)
    const position = within(load<i64>(positions + (i << 3)), -FAR, FAR)
    const origin = position < 0 ? length + position : position - 1
    const other = origin + (sizes ? within(load<i64>(sizes + (i << 3)), -2 * FAR, 2 * FAR) : 2 * FAR)
    const first = within(min(origin, other), 0, length)
    const last = within(max(origin, other), 0, length)
    if (length === bytes) setSpan(spans, i, text + <usize>first, text + <usize>last)
    else {
      const start = skipCodePoints(text, text + bytes, first)
      setSpan(spans, i, start, skipCodePoints(start, text + bytes, last - first))
    }
  }
}

/** Whether some bytes, in the order of a little-endian load, are one of Unicode's space separators. */
// @inline
function isSpace(bytes: u32, length: u32): bool {
  if (length === 1) return (bytes & 0xff) === 0x20
  if (length === 2) return (bytes & 0xffff) === 0xa0c2
  const three = bswap(bytes) >> 8
  return three - 0xe28080 <= 10 || three === 0xe19a80 || three === 0xe280af || three === 0xe2819f || three === 0xe38080
}

/** In place. */
export function trimSpans(spans: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    let start = spanStart(spans, i)
    let end = start + spanLength(spans, i)
    for (let length: u32 = 1; length <= min<u32>(3, end - start); length++) {
      if (!isSpace(load<u32>(start), length)) continue
      start += length
      length = 0
    }
    for (let length: u32 = 1; length <= min<u32>(3, end - start); length++) {
      if (!isSpace(load<u32>(end - length), length)) continue
      end -= length
      length = 0
    }
    setSpan(spans, i, start, end)
  }
}

/** Flips the case of the 26 letters from `first` on, in place. */
export function changeAsciiCase(bytes: usize, length: u32, first: u8): void {
  const shift = i8x16.splat(first)
  const letters = i8x16.splat(26)
  const bit = i8x16.splat(0x20)
  for (let at: u32 = 0; at < length; at += 16) {
    const text = v128.load(bytes + at)
    v128.store(bytes + at, v128.xor(text, v128.and(i8x16.lt_u(i8x16.sub(text, shift), letters), bit)))
  }
}
