// From the bytes that Parquet stores for a logical type to those of its vector.

/** Narrows 32-bit integers to 1 or 2 bytes. False if one lies outside `lowest` to `highest`, which enclose 0. */
export function narrowIntegers(source: usize, lowest: i32, highest: i32, target: usize, width: u32, count: u32): bool {
  let least = i32x4.splat(0)
  let most = least
  let i: u32 = 0
  for (; count - i >= 8; i += 8) {
    const low = v128.load(source + (i << 2))
    const high = v128.load(source + (i << 2), 16)
    least = i32x4.min_s(least, i32x4.min_s(low, high))
    most = i32x4.max_s(most, i32x4.max_s(low, high))
    const mask = i32x4.splat(width === 1 ? 0xff : 0xffff)
    const shorts = i16x8.narrow_i32x4_u(v128.and(low, mask), v128.and(high, mask))
    v128.store(target + i * width, width === 1 ? i8x16.narrow_i16x8_u(shorts, shorts) : shorts)
  }
  for (; i < count; i++) {
    const value = v128.load32_splat(source + (i << 2))
    least = i32x4.min_s(least, value)
    most = i32x4.max_s(most, value)
    // At width 1, the next value overwrites the high byte.
    v128.store16_lane(target + i * width, value, 0)
  }
  return !v128.any_true(v128.or(i32x4.lt_s(least, i32x4.splat(lowest)), i32x4.gt_s(most, i32x4.splat(highest))))
}

/** 2^112: the difference between the exponent biases of the two formats. Multiplying also handles subnormals. */
const HALF_TO_SINGLE = reinterpret<f32>(0x77800000)

export function widenFloat16(source: usize, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const half = <u32>load<u16>(source + (i << 1))
    const magnitude = (half & 0x7fff) << 13
    const finite = (half & 0x7c00) !== 0x7c00
    const single = finite ? reinterpret<u32>(reinterpret<f32>(magnitude) * HALF_TO_SINGLE) : magnitude | 0x7f800000
    store<u32>(target + (i << 2), single | ((half & 0x8000) << 16))
  }
}

// @inline
function widenOne(source: usize, length: u32, target: usize, words: u32): bool {
  const sign = length === 0 ? 0 : <i64>load<i8>(source) >> 63
  let word: i64 = 0
  for (const end = target + (words << 3); target < end; target += 8) {
    if (length >= 8) {
      length -= 8
      word = bswap<i64>(load<i64>(source + length))
    } else {
      word = length === 0 ? sign : bswap<i64>(load<i64>(source)) >> (64 - (length << 3))
      length = 0
    }
    store<i64>(target, word)
  }
  while (length > 0) if (<i64>load<i8>(source + --length) !== sign) return false
  return word >> 63 === sign
}

/** For values that always fit, in one vector. It reverses their bytes, and repeats their sign above them. */
function widenInLanes(source: usize, width: u32, target: usize, words: u32, count: u32): void {
  const positions = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
  const lanes = i8x16.sub_sat_u(i8x16.splat(<i8>width - 1), positions)
  const above = i8x16.ge_s(positions, i8x16.splat(<i8>width))
  for (const end = source + count * width; source < end; source += width, target += words << 3) {
    const bytes = i8x16.swizzle(v128.load(source), lanes)
    v128.store(target, v128.bitselect(i8x16.lt_s(bytes, i8x16.splat(0)), bytes, above))
  }
}

/**
 * Big-endian two's complement integers, `width` bytes each or as long as `offsets` say unless that is 0, to `words`
 * little-endian 64-bit words each. False if one does not fit.
 */
export function widenBigEndian(source: usize, width: u32, offsets: usize, target: usize, words: u32, count: u32): bool {
  if (offsets === 0 && words <= 2 && width <= words << 3) {
    widenInLanes(source, width, target, words, count)
    return true
  }
  for (let i: u32 = 0; i < count; i++) {
    const start = offsets === 0 ? i * width : load<u32>(offsets + (i << 2))
    const length = offsets === 0 ? width : load<u32>(offsets + (i << 2), 4) - start
    if (!widenOne(source + start, length, target + ((i * words) << 3), words)) return false
  }
  return true
}

const NANOS_PER_SECOND: i64 = 1_000_000_000
const SECONDS_PER_DAY: i64 = 86_400
const UNIX_EPOCH_JULIAN_DAY: i64 = 2_440_588
/** 2^64 microseconds. */
const WRAP_SECONDS: i64 = 18_446_744_073_709
const WRAP_NANOS: i64 = 551_616_000

/**
 * Spark adds the Julian epoch to 64-bit microseconds, which overflows for the last 6,700 years of their range and lands
 * just below that range.
 */
function wrappedBySpark(seconds: i64, nanos: i64): bool {
  const lowest = -(WRAP_SECONDS >> 1) - 1
  if (seconds === lowest) return nanos < (NANOS_PER_SECOND - WRAP_NANOS) >> 1
  return seconds < lowest && seconds >= lowest - UNIX_EPOCH_JULIAN_DAY * SECONDS_PER_DAY
}

/** INT96 timestamps to two 64-bit words each: the nanosecond of the second, then the seconds since 1970. */
export function int96ToInstants(source: usize, target: usize, count: u32): void {
  for (const end = source + count * 12; source < end; source += 12, target += 16) {
    const nanosOfDay = load<i64>(source)
    let seconds = (<i64>load<i32>(source, 8) - UNIX_EPOCH_JULIAN_DAY) * SECONDS_PER_DAY + nanosOfDay / NANOS_PER_SECOND
    let nanos = nanosOfDay % NANOS_PER_SECOND
    if (nanos < 0) {
      nanos += NANOS_PER_SECOND
      seconds--
    }
    if (wrappedBySpark(seconds, nanos)) {
      nanos += WRAP_NANOS
      seconds += WRAP_SECONDS + nanos / NANOS_PER_SECOND
      nanos %= NANOS_PER_SECOND
    }
    store<i64>(target, nanos)
    store<i64>(target, seconds, 8)
  }
}
