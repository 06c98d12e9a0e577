// Arithmetic on doubles, and conversions to and from them.

import { isValid } from '../bitmap'
import { highOf, put, signedHigh, signedLow, Target } from './integers'

const TWO_TO_64: f64 = 18446744073709551616.0
const TWO_TO_126: f64 = 8.507059173023462e37

/** `operator` is the ASCII code of one of `+ - * / %`. */
export function combineDoubles(operator: u32, a: usize, b: usize, target: usize, count: u32): void {
  const bytes = count << 3
  if (operator === 0x25) {
    for (let at: u32 = 0; at < bytes; at += 8) store<f64>(target + at, load<f64>(a + at) % load<f64>(b + at))
    return
  }
  for (let at: u32 = 0; at < bytes; at += 16) {
    const x = v128.load(a + at)
    const y = v128.load(b + at)
    if (operator === 0x2b) v128.store(target + at, f64x2.add(x, y))
    else if (operator === 0x2d) v128.store(target + at, f64x2.sub(x, y))
    else if (operator === 0x2a) v128.store(target + at, f64x2.mul(x, y))
    else v128.store(target + at, f64x2.div(x, y))
  }
}

/** Adding the double just below a half rounds no smaller fraction up. */
// @inline
function roundHalfAway(x: f64): f64 {
  return trunc(x + copysign(0.49999999999999994, x))
}

// The ways of `mapDoubles`, in the order of `DOUBLE_MAPS` in `src/compute/functions/arithmetic.ts`.
const ABS = 0
const FLOOR = 1
const CEIL = 2
const ROUND_FRACTION = 3

/** `power` is ten to the number of digits that rounding keeps after the point, or drops before it. */
export function mapDoubles(way: u32, source: usize, power: f64, target: usize, count: u32): void {
  for (let at: u32 = 0; at < count << 3; at += 8) {
    const x = load<f64>(source + at)
    let result = abs(x)
    if (way === FLOOR) result = floor(x)
    else if (way === CEIL) result = ceil(x)
    else if (way === ROUND_FRACTION) {
      result = roundHalfAway(x * power) / power
      if (!Number.isFinite(result)) result = x
    } else if (way !== ABS) {
      result = roundHalfAway(x / power) * power
      if (Number.isNaN(result)) result = Number.isFinite(x) ? 0 : x
    }
    store<f64>(target + at, result)
  }
}

export function widenFloats(source: usize, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i += 2)
    v128.store(target + (i << 3), f64x2.promote_low_f32x4(v128.load64_zero(source + (i << 2))))
}

/** The target may be the source. */
export function narrowFloats(source: usize, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) store<f32>(target + (i << 2), <f32>load<f64>(source + (i << 3)))
}

/** The upper half of a double's digits, by Veltkamp's split. Products of such halves are exact. */
// @inline
function upperHalf(x: f64): f64 {
  const scaled = x * 134217729.0
  return scaled - (scaled - x)
}

/** Divides a magnitude of two words by `power + powerRest`, with twice a double's digits, so that it rounds once. */
function wideQuotient(low: u64, high: u64, power: f64, powerRest: f64): f64 {
  // Three pieces of at most 43 bits, each of which is exact.
  const top = <f64>(high >> 22) * (TWO_TO_64 * 4194304.0)
  const middle = <f64>(((high & 0x3fffff) << 21) | (low >> 43)) * 8796093022208.0
  const bottom = <f64>(low & 0x7ffffffffff)
  const upper = top + middle
  const value = upper + bottom
  const valueRest = middle - (upper - top) + (bottom - (value - upper))

  const quotient = value / power
  const product = quotient * power
  const upperQ = upperHalf(quotient)
  const upperP = upperHalf(power)
  const lowerQ = quotient - upperQ
  const lowerP = power - upperP
  const productRest = upperQ * upperP - product + upperQ * lowerP + lowerQ * upperP + lowerQ * lowerP
  return quotient + (value - product - productRest + valueRest - quotient * powerRest) / power
}

/** `power + powerRest` is ten to the scale. */
export function integersToDoubles(a: usize, width: u32, power: f64, powerRest: f64, target: usize, count: u32): void {
  // Two exact doubles divide with one rounding.
  const mostExact: u64 = powerRest !== 0 ? 0 : power === 1 ? <u64>i64.MAX_VALUE : (<u64>1) << 53
  for (let i: u32 = 0; i < count; i++) {
    const low = load<i64>(a + i * width)
    const high = highOf(a + i * width, width)
    const sign = high >> 63
    const isExact = high === low >> 63 && <u64>low + mostExact <= mostExact << 1
    const result = isExact
      ? <f64>low / power
      : <f64>(sign | 1) * wideQuotient(signedLow(low, sign), signedHigh(low, high, sign), power, powerRest)
    store<f64>(target + (i << 3), result)
  }
}

/** Rounds each value times `power`. */
export function doublesToIntegers(source: usize, power: f64, halvesToEven: bool, target: Target, from: u32): u32 {
  const count = target.count
  for (let i = from; i < count; i++) {
    const scaled = load<f64>(source + (i << 3)) * power
    const size = abs(halvesToEven ? nearest(scaled) : roundHalfAway(scaled))
    let fits = size < TWO_TO_126
    if (fits) {
      const sign = -i64(scaled < 0)
      const high = floor(size / TWO_TO_64)
      const low = <i64>(<u64>(size - high * TWO_TO_64))
      fits = put(target, i, signedLow(low, sign), signedHigh(low, <i64>high, sign))
    }
    if (!fits && isValid(target.validity, i)) return i
  }
  return count
}
