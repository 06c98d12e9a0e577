// Parquet stores no value for a null, while a vector has a slot for it. These kernels move `count` dense values apart,
// in place and from the back, to the `length` slots of a validity bitmap that has `count` bits set.

import { bitAt } from './bitmap'

/** For values of 4 bytes and then of 8, and for each pattern of validity bits in a vector, the lanes that spread them. */
const LANES = memory.data(2 * 16 * 16, 16)
for (let width = 4; width <= 8; width += 4) {
  for (let at = 0; at < 16 * 16; at++) {
    const bits = at >> 4
    const slot = (at & 15) / width
    const lane = (bits >> slot) & 1 ? popcnt(bits & ((1 << slot) - 1)) * width + (at % width) : 0x80
    store<u8>((width >> 3) * 256 + at, lane, LANES)
  }
}

/** Spreads the vector's worth of slots that starts at `slot` of eight, whose values start at `source`. */
// @inline
function spreadVector<T>(source: usize, bits: u32, slot: u32, target: usize): void {
  const own = (bits >> slot) & (sizeof<T>() === 8 ? 3 : 15)
  const dense = v128.load(source + popcnt(bits & ((1 << slot) - 1)) * sizeof<T>())
  v128.store(target + slot * sizeof<T>(), i8x16.swizzle(dense, v128.load((sizeof<T>() >> 3) * 256 + (own << 4), LANES)))
}

function spreadFixed<T>(values: usize, count: u32, validity: usize, length: u32): void {
  let source = values + count * sizeof<T>()
  let target = values + length * sizeof<T>()
  for (; source < target && (sizeof<T>() < 4 || (length & 7) !== 0); ) {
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
    if (sizeof<T>() === 8) spreadVector<T>(source, bits, 6, target)
    spreadVector<T>(source, bits, 4, target)
    if (sizeof<T>() === 8) spreadVector<T>(source, bits, 2, target)
    spreadVector<T>(source, bits, 0, target)
  }
}

/** Null slots become zero. */
export function spread(values: usize, width: u32, count: u32, validity: usize, length: u32): void {
  if (width === 8) spreadFixed<u64>(values, count, validity, length)
  else if (width === 4) spreadFixed<u32>(values, count, validity, length)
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
