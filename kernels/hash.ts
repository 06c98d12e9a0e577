// Hashes for tables in memory. Their high bits are the best mixed.

const GOLDEN: u64 = 0x9e3779b97f4a7c15

// @inline
export function mix(word: u64): u64 {
  return (word ^ (word >> 32)) * GOLDEN
}

/** The first 16 bytes, with zeros past the length. Short values are hashed and compared in these, with no branch to miss. */
// @inline
export function headOf(value: usize, length: u32): v128 {
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
  return v128.and(v128.load(value), i8x16.lt_s(lanes, i8x16.splat(<i8>min<u32>(length, 16))))
}

// @inline
export function hashBytes(value: usize, length: u32, head: v128): u32 {
  let even = mix(i64x2.extract_lane(head, 0) + length)
  let odd = <u64>i64x2.extract_lane(head, 1)
  for (let at: u32 = 16; at < length; at += 16) {
    const block = value + min(at, length - 16)
    even = mix(even ^ load<u64>(block))
    odd = mix(odd) ^ load<u64>(block, 8)
  }
  return <u32>(mix(even ^ odd) >> 32)
}
