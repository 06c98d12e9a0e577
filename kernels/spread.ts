// Parquet stores no value for a null, while a vector has a slot for it. These kernels move `count` dense values apart,
// in place and from the back, to the `length` slots of a validity bitmap that has `count` bits set.

import { bitAt } from './bitmap'

function spreadFixed<T>(values: usize, count: u32, validity: usize, length: u32): void {
  let source = values + count * sizeof<T>()
  let target = values + length * sizeof<T>()
  // Once they meet, no null is left.
  while (source < target) {
    if ((length & 7) === 0 && sizeof<T>() >= 4 && load<u8>(validity + (length >> 3) - 1) === 0xff) {
      for (let vectors = sizeof<T>() >> 1; vectors > 0; vectors--) {
        source -= 16
        target -= 16
        v128.store(target, v128.load(source))
      }
      length -= 8
      continue
    }
    const slots = ((length - 1) & 7) + 1
    length -= slots
    const bits = <u32>load<u8>(validity + (length >> 3))
    for (let slot = slots; slot > 0; ) {
      const valid = (bits >> --slot) & 1
      source -= valid * sizeof<T>()
      target -= sizeof<T>()
      store<T>(target, load<T>(source) & <T>(0 - <u64>valid))
    }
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
