// Exact arithmetic. An operand is an address and a width: 8 or 16 bytes of little-endian two's complement. Of two operands,
// either may have the width 0, for a constant: its two words, and then its low word twice.

import { isValid } from '../bitmap'

/** Where results go, and which ones fit. */
@unmanaged
export class Target {
  /** A result of one word fits if its magnitude is at most this. */
  wordLimit: u64
  /** Any other fits if its magnitude is less than this many times 2^64. */
  highLimit: u64
  values: usize
  width: u32
  validity: usize
  count: u32
}

// @inline
export function highOf(at: usize, width: u32): i64 {
  return width === 8 ? load<i64>(at) >> 63 : load<i64>(at, 8)
}

/** The high word of the negation, where `sign` is -1. Where it is 0, the high word as it is. */
// @inline
export function signedHigh(low: i64, high: i64, sign: i64): i64 {
  return (high ^ sign) + (sign & i64(low === 0))
}

// @inline
export function signedLow(low: i64, sign: i64): i64 {
  return (low ^ sign) - sign
}

/** Writes a result, and says whether it is sure to fit. */
// @inline
export function put(target: Target, row: u32, low: i64, high: i64): bool {
  const at = target.values + row * target.width
  store<i64>(at, low)
  if (target.width === 16) store<i64>(at, high, 8)
  if (high === low >> 63) return <u64>low + target.wordLimit <= target.wordLimit << 1
  return <u64>high + target.highLimit < target.highLimit << 1
}

// @inline
function isOneWord(at: usize, width: u32): bool {
  return width === 8 || (width === 0 && load<i64>(at, 8) === load<i64>(at) >> 63)
}

/** `changes` has a bit set wherever some number's bits changed. No magnitude is above two to the power that this gives. */
// @inline
function powerAbove(changes: v128): u32 {
  return 63 - <u32>clz(i64x2.extract_lane(changes, 0) | i64x2.extract_lane(changes, 1) | 1)
}

const ADD: u32 = 0
const SUBTRACT: u32 = 1
const MULTIPLY: u32 = 2

/**
 * Takes operands of one word two at a time, and checks only at the end that they were all small, as they nearly always are.
 * Returns how many rows it has done.
 */
// @inline
function combineWords(operation: u32, a: usize, widthA: u32, b: usize, widthB: u32, target: Target): u32 {
  if (!isOneWord(a, widthA) || !isOneWord(b, widthB)) return 0
  const paired = target.count & ~1
  const isWide = target.width === 16
  const zero = i64x2.splat(0)
  let changesA = zero
  let changesB = zero
  a += widthA ? 0 : 16
  b += widthB ? 0 : 16
  for (let at = target.values, end = at + paired * target.width; at < end; a += widthA << 1, b += widthB << 1) {
    const x = v128.load(a)
    const y = v128.load(b)
    changesA = v128.or(changesA, v128.xor(x, i64x2.add(x, x)))
    changesB = v128.or(changesB, v128.xor(y, i64x2.add(y, y)))
    const results = operation === ADD ? i64x2.add(x, y) : operation === SUBTRACT ? i64x2.sub(x, y) : i64x2.mul(x, y)
    if (isWide) {
      const signs = i64x2.gt_s(zero, results)
      v128.store(at, i64x2.shuffle(results, signs, 0, 2))
      v128.store(at, i64x2.shuffle(results, signs, 1, 3), 16)
      at += 32
    } else {
      v128.store(at, results)
      at += 16
    }
  }
  const powerA = powerAbove(changesA)
  const powerB = powerAbove(changesB)
  const power = operation === MULTIPLY ? powerA + powerB : max(powerA, powerB) + 1
  return power < 63 && (<u64>1) << power <= target.wordLimit ? paired : 0
}

export function addIntegers(
  a: usize,
  widthA: u32,
  b: usize,
  widthB: u32,
  subtracts: bool,
  target: Target,
  from: u32,
): u32 {
  if (from === 0)
    from = subtracts
      ? combineWords(SUBTRACT, a, widthA, b, widthB, target)
      : combineWords(ADD, a, widthA, b, widthB, target)
  const flip: i64 = subtracts ? -1 : 0
  const count = target.count
  for (let i = from; i < count; i++) {
    const lowA = load<u64>(a + i * widthA)
    const highA = highOf(a + i * widthA, widthA)
    const highB = highOf(b + i * widthB, widthB) ^ flip
    const low = lowA + (load<u64>(b + i * widthB) ^ flip) - flip
    const high = highA + highB + (i64(low < lowA) | (flip & i64(low === lowA)))
    if (!(put(target, i, low, high) && ((highA ^ high) & (highB ^ high)) >= 0) && isValid(target.validity, i)) return i
  }
  return count
}

/** The high word of an unsigned product. */
// @inline
function multiplyHigh(a: u64, b: u64): u64 {
  const lowA = a & 0xffffffff
  const lowB = b & 0xffffffff
  const first = (a >> 32) * lowB + ((lowA * lowB) >> 32)
  const second = lowA * (b >> 32) + (first & 0xffffffff)
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)
}

/** The bits that a number needs, beside its sign. */
// @inline
function bitsOf(low: i64, high: i64): i64 {
  const sign = high >> 63
  return high === sign ? 64 - clz(low ^ sign) : 128 - clz(high ^ sign)
}

export function multiplyIntegers(a: usize, widthA: u32, b: usize, widthB: u32, target: Target, from: u32): u32 {
  if (from === 0) from = combineWords(MULTIPLY, a, widthA, b, widthB, target)
  const count = target.count
  for (let i = from; i < count; i++) {
    const lowA = load<i64>(a + i * widthA)
    const lowB = load<i64>(b + i * widthB)
    const highA = highOf(a + i * widthA, widthA)
    const highB = highOf(b + i * widthB, widthB)
    const fits = put(target, i, lowA * lowB, <i64>multiplyHigh(lowA, lowB) + lowA * highB + highA * lowB)
    if (!(fits && bitsOf(lowA, highA) + bitsOf(lowB, highB) <= 126) && isValid(target.validity, i)) return i
  }
  return count
}

/** An unsigned number of two words, which `divideWide` works on. */
export const WIDE = memory.data(16, 16)

/** Divides `WIDE`, and returns the remainder. */
export function divideWide(divisor: u32): u32 {
  let rest: u64 = 0
  for (let at = 12; at >= 0; at -= 4) {
    const part = (rest << 32) | load<u32>(at, WIDE)
    store<u32>(at, <u32>(part / divisor), WIDE)
    rest = part % divisor
  }
  return <u32>rest
}

/** Divides magnitudes by the product of two factors, after adding a bias that does the rounding. */
export function divideIntegers(
  a: usize,
  width: u32,
  first: u32,
  second: u32,
  positiveBias: u64,
  negativeBias: u64,
  target: Target,
  from: u32,
): u32 {
  const divisor = <u64>first * second
  const count = target.count
  for (let i = from; i < count; i++) {
    const given = load<i64>(a + i * width)
    const givenHigh = highOf(a + i * width, width)
    const sign = givenHigh >> 63
    const bias = sign ? negativeBias : positiveBias
    let low = <u64>signedLow(given, sign) + bias
    let high = signedHigh(given, givenHigh, sign) + i64(low < bias)
    if (high === 0) low /= divisor
    else {
      store<u64>(WIDE, low)
      store<i64>(WIDE, high, 8)
      divideWide(first)
      divideWide(second)
      low = load<u64>(WIDE)
      high = load<i64>(WIDE, 8)
    }
    if (!put(target, i, signedLow(low, sign), signedHigh(low, high, sign)) && isValid(target.validity, i)) return i
  }
  return count
}

/** With the sign of `a`. */
export function remainderIntegers(a: usize, widthA: u32, b: usize, widthB: u32, target: Target, from: u32): u32 {
  const count = target.count
  for (let i = from; i < count; i++) {
    const lowA = load<i64>(a + i * widthA)
    const lowB = load<i64>(b + i * widthB)
    const highA = highOf(a + i * widthA, widthA)
    const highB = highOf(b + i * widthB, widthB)
    const sign = highA >> 63
    let isDone = lowB !== 0 && (signedHigh(lowA, highA, sign) | signedHigh(lowB, highB, highB >> 63)) === 0
    if (isDone) {
      const rest = <u64>signedLow(lowA, sign) % <u64>signedLow(lowB, highB >> 63)
      isDone = put(target, i, signedLow(rest, sign), signedHigh(rest, 0, sign))
    }
    if (!isDone && isValid(target.validity, i)) return i
  }
  return count
}

export function absIntegers(a: usize, width: u32, target: Target, from: u32): u32 {
  const count = target.count
  for (let i = from; i < count; i++) {
    const low = load<i64>(a + i * width)
    const high = highOf(a + i * width, width)
    const sign = high >> 63
    if (!put(target, i, signedLow(low, sign), signedHigh(low, high, sign)) && isValid(target.validity, i)) return i
  }
  return count
}

/** Unsigned words to signed pairs of them. */
export function widenUnsigned(source: usize, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) v128.store(target + (i << 4), v128.load64_zero(source + (i << 3)))
}

/** Words to 32 bits, in place. */
export function lowHalves(values: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) store<u32>(values + (i << 2), load<u32>(values + (i << 3)))
}
