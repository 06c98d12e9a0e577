// JSON's strings, words and space. The text must be followed by a line break.

import {
  BACKSLASH,
  BACKTICK,
  BYTE_ORDER_MARK,
  byteAt,
  CR,
  FALS,
  FENCE,
  isDigit,
  LF,
  LOWER,
  LOWER_E,
  lanesOf,
  MINUS,
  PLUS,
  POINT,
  QUOTE,
  SLASH,
  SPACE,
  STAR,
  TAB,
  TRUE,
  threeBytesAt,
  ZERO,
} from './ascii'
import { BOOLEAN, NULL, NUMBER } from './cells'

const NULL_WORD: u32 = 0x6c6c756e
const NAN: u32 = 0x4e614e
const INFINITY: u64 = 0x7974696e69666e49
const UNDERSCORE: u32 = 0x5f
export const LOWER_U: u32 = 0x75

/** The letter that stands for each control character up to CR in an escape, or 0. */
export const ESCAPE_LETTERS = memory.data<u8>([0, 0, 0, 0, 0, 0, 0, 0, 0x62, 0x74, 0x6e, 0, 0x66, 0x72])

// @inline
export function isBlockComment(at: usize): bool {
  return byteAt(at) === SLASH && byteAt(at + 1) === STAR
}

/** `at` itself where no comment starts, and 0 for one that is not closed. A Markdown fence counts as a comment. */
export function endOfComment(at: usize, end: usize): usize {
  if (isBlockComment(at)) {
    for (at += 2; at + 1 < end; at++) if (byteAt(at) === STAR && byteAt(at + 1) === SLASH) return at + 2
    return 0
  }
  if ((byteAt(at) === SLASH && byteAt(at + 1) === SLASH) || threeBytesAt(at) === FENCE)
    while (byteAt(at) !== LF && byteAt(at) !== CR) at++
  return at
}

/** False for a byte that certainly starts no space or comment. */
// @inline
export function mayBeSpace(code: u32): bool {
  return code <= SPACE || code === SLASH || code === BACKTICK || code === (BYTE_ORDER_MARK & 0xff)
}

/** The first quote, backslash or control character from `at` on. */
// @inline
export function findSpecial(at: usize): usize {
  let found: i32
  do {
    const bytes = v128.load(at)
    const controls = i8x16.lt_u(bytes, i8x16.splat(<i8>SPACE))
    found = i8x16.bitmask(v128.or(controls, v128.or(lanesOf(bytes, QUOTE), lanesOf(bytes, BACKSLASH))))
    at += 16
  } while (found === 0)
  return at - 16 + ctz(found)
}

/** The closing quote of the string that `at` is in, or else the line break or the `end` that comes first. */
export function endOfString(at: usize, end: usize): usize {
  for (at = findSpecial(at); at < end; at = findSpecial(at + 1)) {
    const code = byteAt(at)
    if (code === QUOTE || code === LF || code === CR) break
    if (code === BACKSLASH && ++at === end) break
  }
  return at
}

export function hasBackslash(start: usize, end: usize): bool {
  for (let at = findSpecial(start); at < end; at = findSpecial(at + 1)) if (byteAt(at) === BACKSLASH) return true
  return false
}

/** The UTF-16 unit of a `\u` escape, or -1. */
function unitAt(at: usize): i32 {
  if (byteAt(at) !== BACKSLASH || byteAt(at + 1) !== LOWER_U) return -1
  let unit = 0
  for (let i: usize = 2; i < 6; i++) {
    const code = byteAt(at + i)
    const letter = (code | LOWER) - 0x61
    if (!isDigit(code) && letter >= 6) return -1
    unit = (unit << 4) | (isDigit(code) ? code - ZERO : letter + 10)
  }
  return unit
}

function putCodePoint(target: usize, point: u32): usize {
  const more: u32 = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3
  store<u8>(target++, more === 0 ? point : (0xff80 >> more) | (point >> (6 * more)))
  for (let left = more; left > 0; left--) store<u8>(target++, 0x80 | ((point >> (6 * (left - 1))) & 63))
  return target
}

/** What a backslash and this character stand for, or -1. */
function escapedBy(code: u32): i32 {
  if (code === QUOTE || code === BACKSLASH || code === SLASH) return code
  for (let control: u32 = 8; control <= CR; control++)
    if (code !== 0 && byteAt(ESCAPE_LETTERS + control) === code) return control
  return -1
}

/** Writes the text between a string's quotes, which gets no longer. Gives its end, or 0 if JSON does not allow it. */
export function unescapeString(at: usize, end: usize, target: usize): usize {
  while (true) {
    const special = findSpecial(at)
    for (let done: usize = 0; at + done < special; done += 16) v128.store(target + done, v128.load(at + done))
    target += special - at
    at = special
    if (at >= end) return target
    let point: i32
    if (byteAt(at) !== BACKSLASH) point = byteAt(at++) === TAB ? TAB : -1
    else if (byteAt(at + 1) !== LOWER_U) {
      point = escapedBy(byteAt(at + 1))
      at += 2
    } else {
      point = unitAt(at)
      at += 6
      if (point >> 11 === 0xd800 >> 11) {
        const low = unitAt(at)
        at += 6
        point = point < 0xdc00 && low >> 10 === 0xdc00 >> 10 ? 0x10000 + ((point & 1023) << 10) + (low & 1023) : -1
      }
    }
    if (point < 0) return 0
    target = putCodePoint(target, point)
  }
}

// @inline
export function isInWord(code: u32): bool {
  const isLetter = (code | LOWER) - 0x61 < 26
  return isLetter || isDigit(code) || code === MINUS || code === PLUS || code === POINT || code === UNDERSCORE
}

// @inline
function endOfDigits(at: usize): usize {
  let others: i32
  do {
    const digits = i8x16.sub(v128.load(at), i8x16.splat(<i8>ZERO))
    others = i8x16.bitmask(i8x16.gt_u(digits, i8x16.splat(9)))
    at += 16
  } while (others === 0)
  return at - 16 + ctz(others)
}

/** The kind of the word that `endOfWord` has passed. */
export let wordKind: u32 = NULL

/** Where the longest number, boolean or null from `start` on ends. Python's `NaN` and `Infinity` are numbers. */
// @inline
export function endOfWord(start: usize): usize {
  const first = byteAt(start) === MINUS ? start + 1 : start
  wordKind = NUMBER
  if (!isDigit(byteAt(first))) {
    const word = load<u32>(start)
    if (load<u64>(first) === INFINITY) return first + 8
    if (threeBytesAt(start) === NAN) return start + 3
    wordKind = word === NULL_WORD ? NULL : BOOLEAN
    if (word === NULL_WORD || word === TRUE) return start + 4
    return word === FALS && byteAt(start + 4) === LOWER_E ? start + 5 : start
  }
  let at = byteAt(first) === ZERO ? first + 1 : endOfDigits(first)
  if (byteAt(at) === POINT && isDigit(byteAt(at + 1))) at = endOfDigits(at + 1)
  if ((byteAt(at) | LOWER) !== LOWER_E) return at
  const power = byteAt(at + 1) === MINUS || byteAt(at + 1) === PLUS ? at + 2 : at + 1
  return isDigit(byteAt(power)) ? endOfDigits(power) : at
}
