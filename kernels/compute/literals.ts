// Numbers and dates to text, and back from their usual spellings.

import { isValid } from '../bitmap'
import { divideWide, highOf, put, signedHigh, signedLow, Target, WIDE } from './integers'
import { setSpan, spanLength, spanStart } from './spans'
import { dateOf, daysOf } from './times'

const ZERO: u32 = 0x30
const MINUS: u32 = 0x2d
const POINT: u32 = 0x2e
const COLON: u32 = 0x3a

/** Writes at least `digits` digits before `end`, and returns where they start. */
// @inline
function putDigits(end: usize, value: u32, digits: u32): usize {
  const latest = end - digits
  for (; value > 0 || end > latest; value /= 10) store<u8>(--end, ZERO + (value % 10))
  return end
}

/** Each row has `room` bytes of `texts`, and its span is the end of those. */
export function printIntegers(
  a: usize,
  width: u32,
  scale: u32,
  room: u32,
  texts: usize,
  spans: usize,
  count: u32,
): void {
  for (let i: u32 = 0; i < count; i++) {
    const given = load<i64>(a + i * width)
    const high = highOf(a + i * width, width)
    const sign = high >> 63
    const end = texts + (i + 1) * room
    let start = end
    store<i64>(WIDE, signedLow(given, sign))
    store<i64>(WIDE, signedHigh(given, high, sign), 8)
    while (load<u64>(WIDE, 8) !== 0) start = putDigits(start, divideWide(1_000_000_000), 9)
    let low = load<u64>(WIDE)
    for (; low > u32.MAX_VALUE; low /= 1_000_000_000) start = putDigits(start, <u32>(low % 1_000_000_000), 9)
    start = putDigits(start, <u32>low, <u32>max<i32>(<i32>(scale + 1 - (end - start)), 0))
    if (scale > 0) {
      for (let at = start--; at < end - scale; at++) store<u8>(at - 1, load<u8>(at))
      store<u8>(end - scale - 1, POINT)
    }
    if (sign) store<u8>(--start, MINUS)
    setSpan(spans, i, start, end)
  }
}

/** " (BC)", as a little-endian load sees it. */
const BEFORE_CHRIST: u64 = 0x29_43_42_28_20

/** As `printIntegers`, for words that count days. */
export function printDates(days: usize, room: u32, texts: usize, spans: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const date = dateOf(load<i64>(days + (i << 3)))
    const isEarly = date.year < 1
    const dayEnd = texts + (i + 1) * room - 8
    store<u64>(dayEnd, BEFORE_CHRIST)
    store<u8>(putDigits(dayEnd, date.day, 2) - 1, MINUS)
    store<u8>(putDigits(dayEnd - 3, date.month, 2) - 1, MINUS)
    setSpan(spans, i, putDigits(dayEnd - 6, <u32>(isEarly ? 1 - date.year : date.year), 4), dayEnd + (isEarly ? 5 : 0))
  }
}

/** What `scanNumeral` has found. */
@unmanaged
class Numeral {
  magnitude: i64
  digits: u32
  fractionDigits: u32
  isNegative: bool
}

const numeral = changetype<Numeral>(memory.data(offsetof<Numeral>(), 8))

/** Whether the span is digits, with or without a minus and a point. The magnitude is right for up to 18 of them. */
// @inline
function scanNumeral(spans: usize, row: u32): bool {
  let at = spanStart(spans, row)
  const end = at + spanLength(spans, row)
  numeral.isNegative = at < end && load<u8>(at) === MINUS
  at += usize(numeral.isNegative)
  let magnitude: i64 = 0
  let digits: u32 = 0
  let point: usize = 0
  for (; at < end; at++) {
    const digit = <u32>load<u8>(at) - ZERO
    if (digit <= 9) {
      magnitude = 10 * magnitude + digit
      digits++
    } else if (load<u8>(at) === POINT && point === 0) point = at
    else return false
  }
  numeral.magnitude = magnitude
  numeral.digits = digits
  numeral.fractionDigits = point ? <u32>(end - point - 1) : 0
  return digits > 0
}

// @inline
function timesTenTo(value: i64, exponent: u32): i64 {
  for (; exponent > 0; exponent--) value *= 10
  return value
}

export function parseIntegers(spans: usize, scale: u32, target: Target, from: u32): u32 {
  for (let i = from; i < target.count; i++) {
    if (!isValid(target.validity, i)) continue
    if (!scanNumeral(spans, i) || numeral.fractionDigits > scale) return i
    const padding = scale - numeral.fractionDigits
    if (numeral.digits + padding > 18) return i
    const value = timesTenTo(numeral.isNegative ? -numeral.magnitude : numeral.magnitude, padding)
    if (!put(target, i, value, value >> 63)) return i
  }
  return target.count
}

export function parseDoubles(spans: usize, target: Target, from: u32): u32 {
  for (let i = from; i < target.count; i++) {
    if (!isValid(target.validity, i)) continue
    // Two exact doubles divide with one rounding.
    if (!scanNumeral(spans, i) || numeral.digits > 18 || numeral.magnitude > (<i64>1) << 53) return i
    const size = <f64>numeral.magnitude / <f64>timesTenTo(1, numeral.fractionDigits)
    store<f64>(target.values + (i << 3), numeral.isNegative ? -size : size)
  }
  return target.count
}

/** Above any field of a date or a time. */
const NOT_DIGITS: u32 = 10_000_000

// @inline
function digitsAt(at: usize, count: u32): u32 {
  let value: u32 = 0
  for (const end = at + count; at < end; at++) {
    const digit = <u32>load<u8>(at) - ZERO
    if (digit > 9) return NOT_DIGITS
    value = 10 * value + digit
  }
  return value
}

/** The microseconds of " HH:MM:SS" with up to six more digits and a Z, or -1. */
function clockAt(at: usize, length: u32): i64 {
  if (length > 0 && load<u8>(at + length - 1) === 0x5a) length--
  const hasShape =
    (load<u8>(at) === 0x20 || load<u8>(at) === 0x54) && load<u8>(at, 3) === COLON && load<u8>(at, 6) === COLON
  if (!hasShape || !(length === 9 || (length > 10 && length <= 16 && load<u8>(at, 9) === POINT))) return -1
  const hours = digitsAt(at + 1, 2)
  const minutes = digitsAt(at + 4, 2)
  const seconds = digitsAt(at + 7, 2)
  const fraction = length > 10 ? digitsAt(at + 10, length - 10) : 0
  if (hours > 23 || minutes > 59 || seconds > 59 || fraction === NOT_DIGITS) return -1
  return <i64>(3600 * hours + 60 * minutes + seconds) * 1_000_000 + timesTenTo(fraction, 16 - length)
}

/** Gives days, or else microseconds. */
export function parseMoments(spans: usize, isDate: bool, target: Target, from: u32): u32 {
  for (let i = from; i < target.count; i++) {
    if (!isValid(target.validity, i)) continue
    const at = spanStart(spans, i)
    const length = spanLength(spans, i)
    if (length < 10 || load<u8>(at, 4) !== MINUS || load<u8>(at, 7) !== MINUS) return i
    const year = digitsAt(at, 4)
    const month = digitsAt(at + 5, 2)
    const day = digitsAt(at + 8, 2)
    const clock = length > 10 ? clockAt(at + 10, length - 10) : 0
    if (year === NOT_DIGITS || month - 1 > 11 || day - 1 > 30 || clock < 0) return i
    const days = daysOf(year, month, day)
    if (dateOf(days).day !== day) return i
    store<i64>(target.values + (i << 3), isDate ? days : days * 86_400_000_000 + clock)
  }
  return target.count
}
