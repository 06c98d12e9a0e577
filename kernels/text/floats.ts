// Floats as JavaScript prints them: the fewest digits that read back as the same double. The method is Raffaello
// Giulietti's Schubfach.

import { DEFERRED, setCell } from './cells'
import { eightDigits, MINUS, POINT, putIf, putWhole, ZERO, ZEROS } from './digits'

const LEAST_POWER = -292
const POWER_COUNT = 617
const POWERS = memory.data(16 * POWER_COUNT, 16)

/** Where the caller puts the first 128 bits of each power of ten from 10^-292 to 10^324, rounded up. */
export function powersOfTen(): usize {
  return POWERS
}

const HIDDEN_BIT: u64 = 1 << 52
const EXPONENT_MARK: u32 = 0x65
const PLUS: u32 = 0x2b

// @inline
function highProduct(a: u64, b: u64): u64 {
  const middle = (a >> 32) * (b & 0xffffffff) + (((a & 0xffffffff) * (b & 0xffffffff)) >> 32)
  const other = (a & 0xffffffff) * (b >> 32) + (middle & 0xffffffff)
  return (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32)
}

/** The top word of a product with one of the powers, made odd if it is not exact. */
// @inline
function scaled(power: usize, number: u64): u64 {
  const high = load<u64>(power, 8)
  const carried = highProduct(load<u64>(power), number)
  const middle = high * number + carried
  return (highProduct(high, number) + <u64>(middle < carried)) | <u64>(middle > 1)
}

/** Writes `digits` times 10^`exponent`, which is not zero. */
function putDecimal(target: usize, digits: u64, exponent: i32): usize {
  const count = <i32>(putWhole(target, digits) - target)
  const point = count + exponent
  let kept = count
  while (load<u8>(target + kept - 1) === ZERO) kept--
  if (point > 21 || point <= -6) {
    v128.store(target, v128.load(target, 1), 2)
    store<u8>(target, POINT, 1)
    const end = putIf(target + kept + <u32>(kept > 1), EXPONENT_MARK, true)
    return putWhole(putIf(end, point > 0 ? PLUS : MINUS, true), abs(point - 1))
  }
  if (point >= kept) {
    for (let at = count; at < point; at++) store<u8>(target + at, ZERO)
    return target + point
  }
  if (point > 0) {
    v128.store(target + point, v128.load(target + point), 1)
    store<u8>(target + point, POINT)
    return target + kept + 1
  }
  store<u64>(target, ZEROS)
  store<u8>(target, POINT, 1)
  putWhole(target + 2 - point, digits)
  return target + 2 - point + kept
}

/** Writes a finite double above zero. */
function putShortest(target: usize, bits: u64): usize {
  const biased = <i32>(bits >> 52)
  const fraction = bits & (HIDDEN_BIT - 1)
  const significand = biased === 0 ? fraction : fraction | HIDDEN_BIT
  const binaryExponent = max(biased, 1) - 1075
  // Below a power of two, doubles are twice as dense.
  const isUneven = fraction === 0 && biased > 1
  // The constants are log10(2) and log10(4/3) in 22 bits, and log2(10) in 19.
  const exponent = (binaryExponent * 1_262_611 - (isUneven ? 524_031 : 0)) >> 22
  const shift = <u64>(binaryExponent + ((-exponent * 1_741_647) >> 19) + 1)
  const power = POWERS + 16 * (-exponent - LEAST_POWER)

  // The value, and the ends of what rounds to it, in quarters of 10^exponent. An even significand owns its ends.
  const value = scaled(power, (4 * significand) << shift)
  const least = scaled(power, (4 * significand - 2 + <u64>isUneven) << shift) + (significand & 1)
  const greatest = scaled(power, (4 * significand + 2) << shift) - (significand & 1)

  const below = value >> 2
  const tensBelow = below / 10
  const hasTensAbove = 40 * tensBelow + 40 <= greatest
  if (below >= 10 && least <= 40 * tensBelow !== hasTensAbove)
    return putDecimal(target, tensBelow + <u64>hasTensAbove, exponent + 1)
  const hasAbove = 4 * below + 4 <= greatest
  const isNearerAbove = (value & 3) + (below & 1) > 2
  return putDecimal(target, below + <u64>select(hasAbove, isNearerAbove, least <= 4 * below !== hasAbove), exponent)
}

/** Writes a count of millionths, without the zeros at its end. */
// @inline
function putMillionths(target: usize, millionths: u64): usize {
  const whole = millionths / 1_000_000
  const end = putWhole(target, whole)
  const digits = eightDigits(<u32>(millionths - whole * 1_000_000)) >> 8
  store<u64>(end, digits | (ZEROS << 8) | POINT)
  return end + 8 - <u32>(clz(digits) >> 3)
}

/** Floats of 4 or 8 bytes. NaN, the infinities and -0 are deferred. */
export function formatFloats(values: usize, width: u32, count: u32, target: usize, cells: usize): void {
  for (let i: u32 = 0; i < count; i++, values += width) {
    const value = width === 8 ? load<f64>(values) : <f64>load<f32>(values)
    if (!(abs(value) <= f64.MAX_VALUE) || reinterpret<i64>(value) === i64.MIN_VALUE) {
      setCell(cells, i, target, DEFERRED)
      continue
    }
    const magnitude = abs(value)
    const start = putIf(target, MINUS, value < 0)
    // No two decimals of up to 15 digits are the same double, so one that reads back right is the shortest.
    const millionths = nearest(magnitude * 1e6)
    const isShort = millionths < 1e15 && millionths / 1e6 === magnitude
    const end = isShort ? putMillionths(start, <u64>(<i64>millionths)) : putShortest(start, reinterpret<u64>(magnitude))
    setCell(cells, i, target, end - target)
    target = end
  }
}
