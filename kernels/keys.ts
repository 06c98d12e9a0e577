// Keys stand in for values wherever those are compared, ordered or grouped. A type's keys are either signed 64-bit words,
// or byte strings that order by their unsigned bytes. `src/expr/keys.ts` makes the same keys one at a time.

const SIGN: i64 = i64.MIN_VALUE
const NAN_KEY: i64 = 0x7ff8000000000000

/** Four integers of up to 4 bytes, as 32 bits each. */
// @inline
function loadFour<T>(source: usize): v128 {
  if (sizeof<T>() === 4) return v128.load(source)
  if (sizeof<T>() === 2) return isSigned<T>() ? v128.load16x4_s(source) : v128.load16x4_u(source)
  return i32x4.extend_low_i16x8_s(isSigned<T>() ? v128.load8x8_s(source) : v128.load8x8_u(source))
}

function widen<T>(source: usize, target: usize, count: u32): void {
  for (const end = target + (count << 3); target < end; source += 4 * sizeof<T>(), target += 32) {
    const four = loadFour<T>(source)
    v128.store(target, isSigned<T>() ? i64x2.extend_low_i32x4_s(four) : i64x2.extend_low_i32x4_u(four))
    v128.store(target, isSigned<T>() ? i64x2.extend_high_i32x4_s(four) : i64x2.extend_high_i32x4_u(four), 16)
  }
}

/** An integer's key is its value, less 2^63 if it is unsigned and 8 bytes wide. */
export function integerKeys(source: usize, width: u32, signed: bool, target: usize, count: u32): void {
  if (width === 8) {
    const bias = signed ? 0 : SIGN
    for (let at: u32 = 0; at < count << 3; at += 8) store<i64>(target + at, load<i64>(source + at) ^ bias)
  } else if (signed) {
    if (width === 4) widen<i32>(source, target, count)
    else if (width === 2) widen<i16>(source, target, count)
    else widen<i8>(source, target, count)
  } else if (width === 4) widen<u32>(source, target, count)
  else if (width === 2) widen<u16>(source, target, count)
  else widen<u8>(source, target, count)
}

// @inline
function keysOfFloats(floats: v128, zero: v128, nanKey: v128): v128 {
  // Adding zero turns -0 into 0.
  const keys = v128.xor(f64x2.add(floats, zero), i64x2.shr_u(f64x2.lt(floats, zero), 1))
  return v128.bitselect(keys, nanKey, f64x2.eq(floats, floats))
}

/** V8 builds a vector constant anew in each turn of a loop, but keeps one that was loaded. */
const NAN_KEYS = memory.data<i64>([NAN_KEY, NAN_KEY])
const REVERSED_LANES = memory.data<u8>([15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0])
const FIRST_BIT = memory.data<i64>([0x80, 0])

/** Keys in SQL's order of floats, in which -0 is 0, and every NaN is one value above all others. */
export function floatKeys(source: usize, width: u32, target: usize, count: u32): void {
  const nanKey = v128.load(NAN_KEYS)
  const zero = f64x2.splat(0)
  for (const end = target + (count << 3); target < end; source += width << 2, target += 32) {
    const low = width === 8 ? v128.load(source) : f64x2.promote_low_f32x4(v128.load64_zero(source))
    const high = width === 8 ? v128.load(source, 16) : f64x2.promote_low_f32x4(v128.load64_zero(source, 8))
    v128.store(target, keysOfFloats(low, zero, nanKey))
    v128.store(target, keysOfFloats(high, zero, nanKey), 16)
  }
}

/** Little-endian signed integers of `words` words to big-endian bytes, with the sign bit flipped. */
export function wideKeys(source: usize, words: u32, target: usize, count: u32): void {
  if (words === 2) {
    const reversed = v128.load(REVERSED_LANES)
    const firstBit = v128.load(FIRST_BIT)
    for (let at: u32 = 0; at < count << 4; at += 16) {
      v128.store(target + at, v128.xor(i8x16.swizzle(v128.load(source + at), reversed), firstBit))
    }
    return
  }
  for (let i: u32 = 0; i < count; i++) {
    source += words << 3
    for (let word: u32 = 1; word <= words; word++, target += 8) {
      store<i64>(target, bswap<i64>(load<i64>(source - (word << 3)) ^ (word === 1 ? SIGN : 0)))
    }
  }
}

/** Offsets for `count` byte strings of one width. */
export function evenOffsets(width: u32, target: usize, count: u32): void {
  const step = i32x4.splat(4 * width)
  let offsets = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(width))
  for (let i: u32 = 0; i <= count; i += 4, offsets = i32x4.add(offsets, step)) v128.store(target + (i << 2), offsets)
}

// @inline
export function startOf(offsets: usize, index: u32): u32 {
  return load<u32>(offsets + (index << 2))
}

// @inline
export function lengthOf(offsets: usize, index: u32): u32 {
  return load<u32>(offsets + (index << 2), 4) - load<u32>(offsets + (index << 2))
}

/** A list of values is the bytes of all, and either a width or, where that is 0, offsets. */
// @inline
export function valueAt(bytes: usize, offsets: usize, width: u32, index: u32): usize {
  return bytes + (width > 0 ? index * width : startOf(offsets, index))
}

// @inline
export function widthAt(offsets: usize, width: u32, index: u32): u32 {
  return width > 0 ? width : lengthOf(offsets, index)
}

/** Negative, zero or positive as `a` orders before, with or after `b`. */
// @inline
export function compareBytes(a: usize, lengthA: u32, b: usize, lengthB: u32): i32 {
  const shared = min(lengthA, lengthB)
  for (let at: u32 = 0; at < shared; at += 16) {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(a + at), v128.load(b + at)))
    if (differing === 0) continue
    const first = at + ctz(differing)
    if (first >= shared) break
    return <i32>load<u8>(a + first) - <i32>load<u8>(b + first)
  }
  return <i32>lengthA - <i32>lengthB
}

export function isAscii(bytes: usize, length: u32): bool {
  const end = bytes + length
  let all = i8x16.splat(0)
  for (; end - bytes >= 16; bytes += 16) all = v128.or(all, v128.load(bytes))
  const last = i8x16.bitmask(v128.load(bytes)) & ((1 << (<i32>(end - bytes))) - 1)
  return (i8x16.bitmask(all) | last) === 0
}
