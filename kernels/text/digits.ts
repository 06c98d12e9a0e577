// Whole numbers in decimal. Each function returns the address after what it wrote, and may overrun that by 7 bytes.

export const MINUS: u32 = 0x2d
export const POINT: u32 = 0x2e
export const ZERO: u32 = 0x30
export const ZEROS: u64 = 0x3030303030303030
const EIGHT_DIGITS: u64 = 100_000_000

/** A byte for each digit of a number below 10^8, the first lowest. Each step halves every lane, by a multiplication. */
// @inline
export function eightDigits(number: u32): u64 {
  const upper = <u32>((<u64>number * 109_951_163) >> 40)
  const fours = <u64>upper | ((<u64>(number - upper * 10_000)) << 32)
  const hundreds = ((fours * 10_486) >> 20) & 0x0000007f0000007f
  const twos = hundreds | ((fours - hundreds * 100) << 16)
  const tens = ((twos * 103) >> 10) & 0x000f000f000f000f
  return tens | ((twos - tens * 10) << 8)
}

/** Exactly `count` digits, from 1 to 8. */
// @inline
function putFew(target: usize, number: u32, count: u32): usize {
  store<u64>(target, (eightDigits(number) | ZEROS) >> (64 - 8 * count))
  return target + count
}

function putMany(target: usize, number: u64, count: u32): usize {
  const upper = number / EIGHT_DIGITS
  const end = count <= 16 ? putFew(target, <u32>upper, count - 8) : putMany(target, upper, count - 8)
  return putFew(end, <u32>(number - upper * EIGHT_DIGITS), 8)
}

/** Exactly `count` digits, which is at least 1. */
// @inline
export function putDigits(target: usize, number: u64, count: u32): usize {
  return count <= 8 ? putFew(target, <u32>number, count) : putMany(target, number, count)
}

/** A number below 10^8. */
// @inline
function putSmall(target: usize, number: u32): usize {
  const digits = eightDigits(number)
  const zeroBits = ctz(digits | (1 << 56)) & 56
  store<u64>(target, (digits | ZEROS) >> zeroBits)
  return target + 8 - <u32>(zeroBits >> 3)
}

function putLarge(target: usize, number: u64): usize {
  const upper = number / EIGHT_DIGITS
  const end = upper < EIGHT_DIGITS ? putSmall(target, <u32>upper) : putLarge(target, upper)
  return putFew(end, <u32>(number - upper * EIGHT_DIGITS), 8)
}

// @inline
export function putWhole(target: usize, number: u64): usize {
  return number < EIGHT_DIGITS ? putSmall(target, <u32>number) : putLarge(target, number)
}

/** Writes a character only if it is wanted, without a branch. */
// @inline
export function putIf(target: usize, character: u32, isWanted: bool): usize {
  store<u8>(target, character)
  return target + <u32>isWanted
}
