// Converts vectors' values to what Parquet stores. A kernel that can fail returns the first value that does not fit, or -1.

/** From 1 or 2 bytes to 4. */
export function widenIntegers(source: usize, width: u32, signed: bool, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i += 4) {
    const at = source + i * width
    const shorts = width === 2 ? v128.load(at) : signed ? v128.load8x8_s(at) : v128.load8x8_u(at)
    v128.store(target + (i << 2), signed ? i32x4.extend_low_i16x8_s(shorts) : i32x4.extend_low_i16x8_u(shorts))
  }
}

export function narrowInt64(source: usize, target: usize, count: u32): i32 {
  for (let i: u32 = 0; i < count; i++) {
    const value = load<i64>(source + (i << 3))
    if (value !== <i64>(<i32>value)) return i
    store<i32>(target + (i << 2), <i32>value)
  }
  return -1
}

/** 2^-112, which moves a float's exponent to that of a half, subnormal ones included. */
const HALF_SCALE: u32 = 0x07800000

/** Converts 32-bit floats to 16-bit ones, which must hold them exactly. */
export function narrowFloat32(source: usize, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const bits = load<u32>(source + (i << 2))
    const magnitude = bits & 0x7fffffff
    const scaled = reinterpret<u32>(reinterpret<f32>(magnitude) * reinterpret<f32>(HALF_SCALE)) >> 13
    const half: u32 = magnitude > 0x7f800000 ? 0x7e00 : magnitude === 0x7f800000 ? 0x7c00 : scaled
    store<u16>(target + (i << 1), ((bits >> 16) & 0x8000) | half)
  }
}

/** From little-endian integers of `size` bytes to big-endian ones of `width`. */
export function toBigEndian(source: usize, size: u32, target: usize, width: u32, count: u32): i32 {
  const kept = min(size, width)
  for (let i: u32 = 0; i < count; i++, source += size, target += width) {
    const sign = load<i8>(source + kept - 1) >> 7
    for (let at: u32 = 0; at < kept; at++) store<u8>(target + width - 1 - at, load<u8>(source + at))
    for (let at = kept; at < width; at++) store<i8>(target + width - 1 - at, sign)
    for (let at = kept; at < size; at++) if (load<i8>(source + at) !== sign) return i
  }
  return -1
}

/** Appends big-endian integers as byte arrays, without the bytes that only repeat their sign. Returns the last offset. */
export function trimSigns(source: usize, width: u32, bytes: usize, offsets: usize, count: u32): u32 {
  let end = load<u32>(offsets)
  for (let i: u32 = 0; i < count; i++, source += width) {
    let first: u32 = 0
    while (first + 1 < width && load<i8>(source + first) === load<i8>(source + first + 1) >> 7) first++
    for (; first < width; first++) store<u8>(bytes + end++, load<u8>(source + first))
    store<u32>(offsets + (i << 2), end, 4)
  }
  return end
}

/** From pairs of nanoseconds and seconds to counts of a unit, which must hold them exactly. */
export function scaleInstants(source: usize, perSecond: u32, target: usize, count: u32): i32 {
  const unit = <i64>perSecond
  const nanosPerUnit = 1_000_000_000 / unit
  for (let i: u32 = 0; i < count; i++) {
    const nanos = load<i64>(source + (i << 4))
    const seconds = load<i64>(source + (i << 4), 8)
    const fraction = nanos / nanosPerUnit
    const units = seconds * unit + fraction
    // In the two seconds at the ends of the range, only a change of sign shows an overflow.
    const isNear = seconds >= i64.MIN_VALUE / unit - 1 && seconds <= i64.MAX_VALUE / unit
    if (!isNear || (units ^ seconds) < 0 || fraction * nanosPerUnit !== nanos) return i
    store<i64>(target + (i << 3), units)
  }
  return -1
}
