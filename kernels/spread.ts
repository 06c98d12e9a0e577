// Parquet stores no value for a null, while a vector has a slot for it. These kernels move `count` dense values apart,
// in place and from the back, to the `length` slots of a validity bitmap that has `count` bits set.

import { bitAt } from './bitmap'

/** For each byte of validity, where each of its eight slots takes its value from. A null's is past any vector. */
const SOURCES = memory.data(256 * 8, 8)
for (let at = 0; at < 256 * 8; at++) {
  const bits = at >> 3
  const slot = at & 7
  store<u8>(at, (bits >> slot) & 1 ? popcnt(bits & ((1 << slot) - 1)) : 16, SOURCES)
}

/** The same for each byte of a value of 4 bytes, and then of 8, by the validity of one vector's slots. */
const LANES = memory.data(2 * 16 * 16, 16)
for (let width = 4; width <= 8; width += 4) {
  for (let at = 0; at < 16 * 16; at++) {
    const source = <i32>load<u8>(((at >> 4) << 3) + (at & 15) / width, SOURCES)
    store<u8>((width >> 3) * 256 + at, source * width + (at % width), LANES)
  }
}

/** Spreads the vector's worth of slots that starts at `slot` of eight, whose values start at `source`. */
// @inline
function spreadVector<T>(source: usize, bits: u32, slot: u32, target: usize): void {
  const own = (bits >> slot) & (sizeof<T>() === 8 ? 3 : 15)
  const dense = v128.load(source + popcnt(bits & ((1 << slot) - 1)) * sizeof<T>())
  v128.store(target + slot * sizeof<T>(), i8x16.swizzle(dense, v128.load((sizeof<T>() >> 3) * 256 + (own << 4), LANES)))
}

// @inline
function spreadEight<T>(source: usize, bits: u32, target: usize): void {
  if (sizeof<T>() === 1) {
    v128.store64_lane(target, i8x16.swizzle(v128.load(source), v128.load64_zero(bits << 3, SOURCES)), 0)
  } else if (sizeof<T>() === 2) {
    const lanes = i16x8.add(i16x8.mul(v128.load8x8_u(bits << 3, SOURCES), i16x8.splat(0x0202)), i16x8.splat(0x0100))
    v128.store(target, i8x16.swizzle(v128.load(source), lanes))
  } else {
    if (sizeof<T>() === 8) spreadVector<T>(source, bits, 6, target)
    spreadVector<T>(source, bits, 4, target)
    if (sizeof<T>() === 8) spreadVector<T>(source, bits, 2, target)
    spreadVector<T>(source, bits, 0, target)
  }
}

function spreadFixed<T>(values: usize, count: u32, validity: usize, length: u32): void {
  let source = values + count * sizeof<T>()
  let target = values + length * sizeof<T>()
  while (source < target && (length & 7) !== 0) {
    const valid = bitAt(validity, --length)
    source -= valid * sizeof<T>()
    target -= sizeof<T>()
    store<T>(target, load<T>(source) & <T>(0 - <u64>valid))
  }
  // Once they meet, no null is left.
  for (validity += length >> 3; source < target; ) {
    const bits = <u32>load<u8>(--validity)
    source -= popcnt(bits) * sizeof<T>()
    target -= 8 * sizeof<T>()
    spreadEight<T>(source, bits, target)
  }
}

function spreadVectors(values: usize, count: u32, validity: usize, length: u32): void {
  while (count < length) {
    const valid = bitAt(validity, --length)
    count -= valid
    v128.store(values + (length << 4), v128.and(v128.load(values + (count << 4)), i32x4.splat(0 - valid)))
  }
}

/** Null slots become zero. */
export function spread(values: usize, width: u32, count: u32, validity: usize, length: u32): void {
  if (width === 8) spreadFixed<u64>(values, count, validity, length)
  else if (width === 4) spreadFixed<u32>(values, count, validity, length)
  else if (width === 16) spreadVectors(values, count, validity, length)
  else if (width === 2) spreadFixed<u16>(values, count, validity, length)
  else if (width === 1) spreadFixed<u8>(values, count, validity, length)
  else {
    while (count < length) {
      const target = values + --length * width
      if (bitAt(validity, length)) memory.copy(target, values + --count * width, width)
      else memory.fill(target, 0, width)
    }
  }
}

/** Null slots become empty byte arrays. */
export function spreadOffsets(offsets: usize, count: u32, validity: usize, length: u32): void {
  while (count < length) {
    store<u32>(offsets + (length << 2), load<u32>(offsets + (count << 2)))
    count -= bitAt(validity, --length)
  }
}
