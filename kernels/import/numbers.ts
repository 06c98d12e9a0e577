// Numbers in their usual spellings: `-1,234.5e-7` or `-1.234,5e-7`, of which only the first digit is needed.

import {
  byteAt,
  COMMA,
  countDigits,
  isDigit,
  LOWER,
  LOWER_E,
  MINUS,
  PLUS,
  POINT,
  tenTo,
  valueOfDigits,
  ZERO,
} from './ascii'

/** A double keeps any number of so many digits, and 64 bits hold any of so many. */
const SAFE_DIGITS: u32 = 15
export const WORD_DIGITS: u32 = 19
const MAX_LENGTH: usize = 63
const MAX_EXPONENT_DIGITS: usize = 3

/** What `scanNumber` has found. */
@unmanaged
class Numeral {
  /** Its digits as an integer, if there are at most 19. */
  significand: u64
  /** Where those start and end, with any marks between them. */
  start: usize
  end: usize
  wholeDigits: u32
  scale: u32
  exponent: i32
  isNegative: bool
  isGrouped: bool
  hasExponent: bool

  // What `roundToDouble` adds, unless the number is short and has no exponent.
  leadingZeros: u32
  trailingZeros: u32
  /** Without the sign. */
  value: f64
}

export const numeral = changetype<Numeral>(memory.data(offsetof<Numeral>(), 8))

// @inline
function addDigits(at: usize, end: usize): usize {
  let significand = numeral.significand
  let count: usize
  do {
    count = countDigits(at, end)
    significand = significand * tenTo(count) + valueOfDigits(at, count)
    at += count
  } while (count === 8)
  numeral.significand = significand
  return at
}

/** Passes what follows a whole part's first digits, if that is groups of three. Else gives 0. */
function scanGroups(at: usize, end: usize, separator: u32): usize {
  if (numeral.wholeDigits > 3 || byteAt(numeral.start) === ZERO) return 0
  for (; at < end && byteAt(at) === separator; at += 4) {
    if (addDigits(at + 1, end) !== at + 4) return 0
    numeral.wholeDigits += 3
  }
  numeral.isGrouped = true
  return at
}

function scanExponent(at: usize, end: usize): bool {
  if ((byteAt(at++) | LOWER) !== LOWER_E) return false
  const sign = byteAt(at)
  if (sign === MINUS || sign === PLUS) at++
  if (at >= end || end - at > MAX_EXPONENT_DIGITS) return false
  let exponent = 0
  for (; at < end && isDigit(byteAt(at)); at++) exponent = 10 * exponent + (byteAt(at) - ZERO)
  numeral.exponent = sign === MINUS ? -exponent : exponent
  numeral.hasExponent = true
  return at === end
}

/** Whether the text is a number with this decimal mark. The other mark may separate its thousands. */
// @inline
export function scanNumber(start: usize, end: usize, mark: u32): bool {
  const first = start + <usize>(byteAt(start) === MINUS)
  numeral.significand = 0
  let at = addDigits(first, end)
  if (at === first || end - start > MAX_LENGTH) return false
  numeral.start = first
  numeral.wholeDigits = at - first
  numeral.scale = 0
  numeral.exponent = 0
  numeral.isNegative = first > start
  numeral.isGrouped = false
  numeral.hasExponent = false
  const separator = mark ^ POINT ^ COMMA
  if (at < end && byteAt(at) === separator) at = scanGroups(at, end, separator)
  if (!at) return false
  if (at < end && byteAt(at) === mark) {
    const fraction = at + 1
    at = addDigits(fraction, end)
    if (at === fraction) return false
    numeral.scale = at - fraction
  }
  numeral.end = at
  return at === end || scanExponent(at, end)
}

/** Whether it is a whole number without a fraction or an exponent, whose magnitude is its significand. */
// @inline
export function isPlainInteger(): bool {
  return numeral.scale === 0 && !numeral.hasExponent && numeral.wholeDigits <= WORD_DIGITS
}

// @inline
export function isShort(): bool {
  return numeral.wholeDigits + numeral.scale <= SAFE_DIGITS && !numeral.hasExponent
}

/** What rounding `a * b` to `product` has lost, by Dekker's method. */
// @inline
function productError(a: f64, b: f64, product: f64): f64 {
  const splitter = <f64>((1 << 27) + 1)
  const aHigh = a * splitter - (a * splitter - a)
  const bHigh = b * splitter - (b * splitter - b)
  const aLow = a - aHigh
  const bLow = b - bHigh
  return aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow
}

/** Within these powers of ten, no step overflows or becomes subnormal. */
const MAX_POWER: i32 = 270
/** Each power is the sum of two doubles, which is right to about 96 bits. This is the address of ten to the 0. */
const POWERS = memory.data((2 * MAX_POWER + 1) * 16, 16) + MAX_POWER * 16

function setPower(power: i32, large: f64, small: f64): void {
  const high = large + small
  store<f64>(POWERS + 16 * power, high)
  store<f64>(POWERS + 16 * power, large - high + small, 8)
}

setPower(0, 1, 0)
for (let power = 0; power < MAX_POWER; power++) {
  const high = load<f64>(POWERS + 16 * power)
  setPower(power + 1, 10 * high, productError(10, high, 10 * high) + 10 * load<f64>(POWERS + 16 * power, 8))
  const small = load<f64>(POWERS - 16 * power)
  const tenth = small / 10
  const rest = small - 10 * tenth - productError(10, tenth, 10 * tenth) + load<f64>(POWERS - 16 * power, 8)
  setPower(-power - 1, tenth, rest / 10)
}

// How a number stands to its nearest double.
/** The double is printed as this number. */
export const SURVIVES: u32 = 0
/** It is, if it is printed with as many digits. */
export const SPELLS: u32 = 1
export const DIFFERS: u32 = 2
/** It is too long, or too near a tie, to tell. Nor is its `value` known. */
export const UNSURE: u32 = 3

/** In units of a double's last place. It is far more than the error of any product here. */
const MARGIN: f64 = 1e-9

/** Leaves the zeros at both ends out of the significand, and gives the number of digits between them. */
function stripZeros(): u32 {
  let start = numeral.start
  let end = numeral.end
  let leading: u32 = 0
  let trailing: u32 = 0
  // Both marks come before the digits in ASCII.
  for (; start < end && byteAt(start) <= ZERO; start++) if (byteAt(start) === ZERO) leading++
  for (; start < end && byteAt(end - 1) <= ZERO; end--) if (byteAt(end - 1) === ZERO) trailing++
  numeral.leadingZeros = leading
  numeral.trailingZeros = trailing
  if (trailing > 0) {
    numeral.significand = 0
    while (start < end) start = addDigits(start, end) + 1
  }
  return numeral.wholeDigits + numeral.scale - leading - trailing
}

function roundLong(): u32 {
  const digits = stripZeros()
  const power = numeral.exponent + <i32>numeral.trailingZeros - <i32>numeral.scale
  const significand = numeral.significand
  numeral.value = 0
  if (digits === 0) return SURVIVES
  if (digits > WORD_DIGITS || abs(power) > MAX_POWER) return UNSURE

  const high = <f64>significand
  const low = <f64>(<i64>(significand - <u64>high))
  const unit = load<f64>(POWERS + 16 * power)
  const product = high * unit
  const rest = productError(high, unit, product) + high * load<f64>(POWERS + 16 * power, 8) + low * unit
  const value = product + rest
  numeral.value = value

  // From here on, distances are in units of the double's last place, so all within 0.5 of it rounds to it.
  const bits = reinterpret<u64>(value)
  const perPlace = reinterpret<f64>((2 * 1023 + 52 - (bits >> 52)) << 52)
  const offset = (product - value + rest) * perPlace
  // Below a power of two, doubles are twice as dense.
  const isPowerOfTwo = bits << 12 === 0
  if (abs(offset) > (isPowerOfTwo ? 0.25 : 0.5) - MARGIN) return UNSURE
  if (digits <= SAFE_DIGITS) return SURVIVES
  const step = unit * perPlace
  if (isPowerOfTwo || abs(abs(offset) - step / 2) < MARGIN) return UNSURE
  if (abs(offset) > step / 2) return DIFFERS
  const last = <f64>(<u32>(significand % 10))
  const toShorter = min(last * step - offset, (10 - last) * step + offset)
  return abs(toShorter - 0.5) < MARGIN ? UNSURE : toShorter > 0.5 ? SURVIVES : SPELLS
}

/** Sets the numeral's `value`, and tells how well that stands for it. The significand may lose its zeros. */
// @inline
export function roundToDouble(): u32 {
  if (!isShort()) return roundLong()
  // Both are exact, so one division rounds rightly.
  numeral.value = <f64>(<i64>numeral.significand) / load<f64>(POWERS + 16 * numeral.scale)
  return SURVIVES
}

/** Stores its digits and then `zeros` more as a signed integer of `width` bytes, 8 or 16, in which they must fit. */
export function storeUnscaled(target: usize, zeros: u32, width: usize): void {
  let low = numeral.significand
  let high: u64 = 0
  let at = numeral.end
  if (numeral.wholeDigits + numeral.scale > WORD_DIGITS) {
    low = 0
    at = numeral.start
  }
  for (; at < numeral.end + zeros; at++) {
    const code = at < numeral.end ? byteAt(at) : ZERO
    if (!isDigit(code)) continue
    const lower = 10 * (low & 0xffffffff) + (code - ZERO)
    const upper = 10 * (low >> 32) + (lower >> 32)
    high = 10 * high + (upper >> 32)
    low = (upper << 32) | (lower & 0xffffffff)
  }
  store<u64>(target, numeral.isNegative ? 0 - low : low)
  if (width === 16) store<u64>(target, numeral.isNegative ? ~high + <u64>(low === 0) : high, 8)
}
