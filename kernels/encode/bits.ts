// Each of these returns the address after what it wrote.

export function writeVarint(target: usize, value: u64): usize {
  for (; value >= 0x80; value >>= 7) store<u8>(target++, <u8>value | 0x80)
  store<u8>(target, <u8>value)
  return target + 1
}

export function writeZigzag(target: usize, value: i64): usize {
  return writeVarint(target, <u64>((value << 1) ^ (value >> 63)))
}

/** The most bits to write in one store: a word also has to hold up to 7 bits left from the value before. */
const MAX_BITS_AT_ONCE: u32 = 56

/** Packs unsigned values that fit `width` bits, lowest bit first. The last byte is padded with zeros. */
export function packBits<T>(values: usize, count: u32, width: u32, target: usize): usize {
  let pending: u64 = 0
  let bits: u32 = 0
  for (const end = values + count * sizeof<T>(); values < end; values += sizeof<T>()) {
    let value = <u64>load<T>(values)
    let rest = width
    if (sizeof<T>() === 8 && width > MAX_BITS_AT_ONCE) {
      pending |= (value & 0xffffffff) << bits
      store<u32>(target, <u32>pending)
      target += 4
      pending >>= 32
      value >>= 32
      rest -= 32
    }
    pending |= value << bits
    bits += rest
    store<u64>(target, pending)
    target += bits >> 3
    pending >>= bits & ~7
    bits &= 7
  }
  store<u8>(target, <u8>pending)
  return target + <u32>(bits > 0)
}
