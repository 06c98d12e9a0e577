// The characters that the grammars name, and tests of text.

export const TAB: u32 = 0x09
export const LF: u32 = 0x0a
export const CR: u32 = 0x0d
export const SPACE: u32 = 0x20
export const QUOTE: u32 = 0x22
export const STAR: u32 = 0x2a
export const PLUS: u32 = 0x2b
export const COMMA: u32 = 0x2c
export const MINUS: u32 = 0x2d
export const POINT: u32 = 0x2e
export const SLASH: u32 = 0x2f
export const ZERO: u32 = 0x30
export const COLON: u32 = 0x3a
export const OPEN_LIST: u32 = 0x5b
export const BACKSLASH: u32 = 0x5c
export const CLOSE_LIST: u32 = 0x5d
export const BACKTICK: u32 = 0x60
export const LOWER_E: u32 = 0x65
export const OPEN_OBJECT: u32 = 0x7b
export const CLOSE_OBJECT: u32 = 0x7d
/** The bit that makes a letter lower case. */
export const LOWER: u32 = 0x20

// Words, as little-endian loads see them.
export const TRUE: u32 = 0x65757274
export const FALS: u32 = 0x736c6166
export const FENCE: u32 = 0x606060
export const BYTE_ORDER_MARK: u32 = 0xbfbbef

// @inline
export function byteAt(at: usize): u32 {
  return load<u8>(at)
}

// @inline
export function threeBytesAt(at: usize): u32 {
  return load<u32>(at) & 0xffffff
}

// @inline
export function isDigit(code: u32): bool {
  return code - ZERO < 10
}

const EACH_BYTE: u64 = 0x0101010101010101

/** How many digits there are from `at` on, before `end` and up to eight. No branch depends on it. */
// @inline
export function countDigits(at: usize, end: usize): usize {
  const word = load<u64>(at) ^ (EACH_BYTE * ZERO)
  const others = (word | (word + EACH_BYTE * (0x80 - 10))) & (EACH_BYTE * 0x80)
  return min<usize>(<usize>ctz(others) >> 3, end - at)
}

/** The value of up to eight digits, which are joined in pairs, then fours. */
// @inline
export function valueOfDigits(at: usize, count: usize): u32 {
  const half = <u64>(32 - 4 * count)
  let word = ((load<u64>(at) & (EACH_BYTE * 15)) << half) << half
  word = ((word * ((10 << 8) + 1)) >> 8) & 0x00ff00ff00ff00ff
  word = ((word * ((100 << 16) + 1)) >> 16) & 0x0000ffff0000ffff
  return <u32>((word * (((<u64>10_000) << 32) + 1)) >> 32)
}

/** Ten to the powers from 0 to 9. */
const TENS = memory.data<u32>([1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000])

// @inline
export function tenTo(power: usize): u32 {
  return load<u32>(TENS + 4 * power)
}

// @inline
export function lanesOf(bytes: v128, code: u32): v128 {
  return i8x16.eq(bytes, i8x16.splat(<i8>code))
}

// @inline
export function isSameText(a: usize, b: usize, length: usize): bool {
  let done: usize = 0
  let same: usize
  do {
    same = ctz(~i8x16.bitmask(i8x16.eq(v128.load(a + done), v128.load(b + done))))
    done += same
  } while (same === 16 && done < length)
  return done >= length
}

/** The length of the character at `at` if JavaScript's `trim` takes it for space, or else 0. */
function spaceAt(at: usize): usize {
  const first = byteAt(at)
  if (first < 0x80) return first === SPACE || first - TAB <= CR - TAB ? 1 : 0
  if (first === 0xc2) return byteAt(at + 1) === 0xa0 ? 2 : 0
  if (first >> 4 !== 0xe) return 0
  const code = ((first & 15) << 12) | ((byteAt(at + 1) & 63) << 6) | (byteAt(at + 2) & 63)
  const isSeparator = code === 0x2028 || code === 0x2029 || code === 0x202f || code === 0x205f
  return code - 0x2000 <= 10 || isSeparator || code === 0x1680 || code === 0x3000 || code === 0xfeff ? 3 : 0
}

// @inline
function isVisibleAscii(code: u32): bool {
  return code - (SPACE + 1) < 0x80 - (SPACE + 1)
}

// @inline
export function trimStart(start: usize, end: usize): usize {
  while (start < end && !isVisibleAscii(byteAt(start))) {
    const length = spaceAt(start)
    if (length === 0) break
    start += length
  }
  return start
}

// @inline
export function trimEnd(start: usize, end: usize): usize {
  while (start < end && !isVisibleAscii(byteAt(end - 1))) {
    let last = end - 1
    while (last > start && byteAt(last) >> 6 === 2) last--
    if (spaceAt(last) === 0) break
    end = last
  }
  return end
}

/** 1 for `true` and 0 for `false`, in any case. Else -1. */
// @inline
export function booleanOf(start: usize, end: usize): i32 {
  const word = load<u32>(start) | (LOWER * 0x01010101)
  if (end - start === 4 && word === TRUE) return 1
  return end - start === 5 && word === FALS && (byteAt(start + 4) | LOWER) === LOWER_E ? 0 : -1
}
