/** The widest values that always lie within four bytes, and so fit one SIMD lane. */
const MAX_LANE_WIDTH: u32 = 25

// Eight packed values fill a whole number of bytes and unpack as two vectors. For each bit width the plan holds, per
// vector, the bytes that each lane takes, and a multiplier that lifts the lane's value to its top bits: SIMD has no
// shift by a different amount in each lane.
const PLAN_BYTES: u32 = 64
const PLANS = memory.data((MAX_LANE_WIDTH + 1) * PLAN_BYTES, 16)
for (let width: u32 = 1; width <= MAX_LANE_WIDTH; width++) {
  for (let value: u32 = 0; value < 8; value++) {
    const vectorStart = value < 4 ? 0 : width >> 1
    const bit = value * width - (vectorStart << 3)
    const lane = PLANS + width * PLAN_BYTES + (value << 2)
    store<u32>(lane, (bit >> 3) * 0x01010101 + 0x03020100)
    store<u32>(lane, 1 << (32 - width - (bit & 7)), 32)
  }
}

/** The value at `index` among values of 1 to 64 bits, packed from the least significant bit up. */
// @inline
export function unpackOne(source: usize, index: u32, width: u32): u64 {
  const bit = <u64>index * width
  const at = source + <usize>(bit >> 3)
  const shift = bit & 7
  let value = load<u64>(at) >> shift
  if (shift + width > 64) value |= (<u64>load<u8>(at, 8)) << (64 - shift)
  return value & (<u64>-1 >> (64 - width))
}

// @inline
function unpackGroups<T>(source: usize, width: u32, target: usize, groups: u32): void {
  const plan = PLANS + width * PLAN_BYTES
  const lowBytes = v128.load(plan)
  const highBytes = v128.load(plan, 16)
  const lowLift = v128.load(plan, 32)
  const highLift = v128.load(plan, 48)
  const drop = 32 - width
  const highStart = width >> 1
  for (const end = source + groups * width; source < end; source += width) {
    const low = i32x4.shr_u(i32x4.mul(i8x16.swizzle(v128.load(source), lowBytes), lowLift), drop)
    const high = i32x4.shr_u(i32x4.mul(i8x16.swizzle(v128.load(source + highStart), highBytes), highLift), drop)
    if (sizeof<T>() === 4) {
      v128.store(target, low)
      v128.store(target, high, 16)
    } else {
      const shorts = i16x8.narrow_i32x4_u(low, high)
      if (sizeof<T>() === 2) v128.store(target, shorts)
      else v128.store64_lane(target, i8x16.narrow_i16x8_u(shorts, shorts), 0)
    }
    target += 8 * sizeof<T>()
  }
}

/** Unpacks `count` values of up to 32 bits, starting at value `index`. */
// @inline
export function unpack<T>(source: usize, index: u32, width: u32, target: usize, count: u32): void {
  if (width === 0) {
    memory.fill(target, 0, count * sizeof<T>())
    return
  }
  const singly = width > MAX_LANE_WIDTH ? count : min(count, (0 - index) & 7)
  for (let i: u32 = 0; i < singly; i++) {
    store<T>(target + i * sizeof<T>(), <T>unpackOne(source, index + i, width))
  }
  if (singly === count) return
  const firstGroup = source + ((index + singly) >> 3) * width
  unpackGroups<T>(firstGroup, width, target + singly * sizeof<T>(), (count - singly + 7) >> 3)
}

/** PLAIN booleans, from bit `index` on, to a byte each. */
export function unpackBooleans(source: usize, index: u32, target: usize, count: u32): void {
  unpack<u8>(source, index, 1, target, count)
}

/** Levels of 1 to 16 bits in the deprecated BIT_PACKED encoding, which packs from the most significant bit down. */
export function unpackLegacyLevels(source: usize, index: u32, width: u32, target: usize, count: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    const bit = <u64>(index + i) * width
    const word = bswap<u32>(load<u32>(source + <usize>(bit >> 3)))
    store<u16>(target + (i << 1), (word << (<u32>(bit & 7))) >> (32 - width))
  }
}
