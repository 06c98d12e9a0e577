// Bitmaps, least significant bit first.

// @inline
export function bitAt(bitmap: usize, index: u32): u32 {
  return (<u32>load<u8>(bitmap + (index >> 3)) >> (index & 7)) & 1
}

/** Whether an entry is not null, where 0 stands for a bitmap without nulls. */
// @inline
export function isValid(validity: usize, index: u32): bool {
  return validity === 0 || bitAt(validity, index) !== 0
}

/** Sets bits in ascending order from 0, whatever the bitmap held. */
// @inline
export function appendBit(bitmap: usize, index: u32, bit: u32): void {
  const at = bitmap + (index >> 3)
  store<u8>(at, (index & 7 ? <u32>load<u8>(at) : 0) | (bit << (index & 7)))
}

/** How many of the first `length` bits are set. */
export function countBits(bitmap: usize, length: u32): u32 {
  let count: u64 = 0
  for (; length >= 64; length -= 64, bitmap += 8) count += popcnt(load<u64>(bitmap))
  return <u32>(count + popcnt(load<u64>(bitmap) & (((<u64>1) << length) - 1)))
}

/** Lists the positions of the set bits among the first `length`, and returns how many there are. */
export function listBits(bitmap: usize, length: u32, target: usize): u32 {
  let count: u32 = 0
  for (let base: u32 = 0; base < length; base += 64) {
    let bits = load<u64>(bitmap + (base >> 3))
    if (length - base < 64) bits &= ((<u64>1) << (length - base)) - 1
    for (; bits !== 0; bits &= bits - 1) store<u32>(target + (count++ << 2), base + <u32>ctz(bits))
  }
  return count
}

/** Picks bits by index. */
export function gatherBits(source: usize, indices: usize, target: usize, count: u32): void {
  for (let base: u32 = 0; base < count; base += 32) {
    let bits: u32 = 0
    for (let i = min(count, base + 32); i > base; ) bits = (bits << 1) | bitAt(source, load<u32>(indices + (--i << 2)))
    store<u32>(target + (base >> 3), bits)
  }
}
