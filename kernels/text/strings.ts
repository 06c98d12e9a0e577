// Quotes and escapes texts. Each kernel replaces cells by their new texts, which take at most twice their bytes and two
// more. Invalid UTF-8 is deferred.

import { isContinuation } from '../like'
import { DEFERRED, lengthAt, QUOTE, setCell, textAt } from './cells'

const TAB: u32 = 0x09
const LINE_FEED: u32 = 0x0a
const RETURN: u32 = 0x0d
const SPACE: u32 = 0x20
const OPEN: u32 = 0x28
const PLUS: u32 = 0x2b
const MINUS: u32 = 0x2d
const EQUALS: u32 = 0x3d
const AT: u32 = 0x40
const BACKSLASH: u32 = 0x5c
const BAR: u32 = 0x7c

/** The length of the character that starts with a byte past ASCII, or 0 if it is not valid. */
// @inline
function characterLength(at: usize, end: usize): u32 {
  const pair = ((<u32>load<u8>(at)) << 8) | load<u8>(at, 1)
  const length: u32 = 2 + <u32>(pair >= 0xe000) + <u32>(pair >= 0xf000)
  if (end - at < length || !isContinuation(at + 1) || !isContinuation(at + length - 1)) return 0
  // The first two bytes show an overlong form, a surrogate, or a code point past the last.
  if (length === 2) return pair >= 0xc280 ? 2 : 0
  if (length === 3) return pair >= 0xe0a0 && (pair < 0xeda0 || pair >= 0xee00) ? 3 : 0
  return pair >= 0xf090 && pair < 0xf490 && isContinuation(at + 2) ? 4 : 0
}

/** How many of 16 bytes come before a control character, a quote, `special`, or a byte past ASCII. */
// @inline
function plainCount(bytes: v128, special: v128): u32 {
  const marks = v128.or(i8x16.eq(bytes, i8x16.splat(<i8>QUOTE)), i8x16.eq(bytes, special))
  return ctz(i8x16.bitmask(v128.or(marks, i8x16.lt_s(bytes, i8x16.splat(<i8>SPACE)))) | 0x10000)
}

/** The letter after the backslash, or 0 for a character that takes a number. */
// @inline
function jsonEscapeOf(byte: u32): u32 {
  if (byte >= SPACE) return byte
  return byte === LINE_FEED ? 0x6e : byte === TAB ? 0x74 : byte === RETURN ? 0x72 : 0
}

/** Returns the address after the JSON string, or 0. */
// @inline
function putJson(at: usize, end: usize, target: usize): usize {
  store<u8>(target++, QUOTE)
  while (at < end) {
    const bytes = v128.load(at)
    v128.store(target, bytes)
    const plain = min<u32>(plainCount(bytes, i8x16.splat(<i8>BACKSLASH)), end - at)
    at += plain
    target += plain
    if (plain === 16 || at === end) continue
    if (load<u8>(at) < 0x80) {
      const letter = jsonEscapeOf(load<u8>(at++))
      if (letter === 0) return 0
      store<u16>(target, BACKSLASH | (letter << 8))
      target += 2
    }
    while (at < end && load<u8>(at) >= 0x80) {
      const length = characterLength(at, end)
      if (length === 0) return 0
      store<u32>(target, load<u32>(at))
      at += length
      target += length
    }
  }
  store<u8>(target, QUOTE)
  return target + 1
}

/** The rarer control characters are deferred too. */
export function quoteJson(cells: usize, count: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const end = putJson(textAt(cells, i), textAt(cells, i) + lengthAt(cells, i), target)
    setCell(cells, i, target, end === 0 ? DEFERRED : end - target)
    target = max(end, target)
  }
}

/** 1 if the text needs quotes in CSV, 0 if not, and -1 if it is not valid. */
// @inline
function needsQuotes(at: usize, end: usize, delimiter: u32): i32 {
  let needs = <i32>(at === end)
  while (at < end) {
    const plain = plainCount(v128.load(at), i8x16.splat(<i8>delimiter))
    if (plain >= end - at) break
    at += plain
    if (plain === 16) continue
    do {
      const byte: u32 = load<u8>(at)
      const length: u32 = byte < 0x80 ? 1 : characterLength(at, end)
      if (length === 0) return -1
      needs |= <i32>(byte === QUOTE || byte === delimiter || byte === LINE_FEED || byte === RETURN)
      at += length
    } while (at < end && load<u8>(at) >= 0x80)
  }
  return needs
}

// @inline
function putQuoted(at: usize, end: usize, target: usize): usize {
  store<u8>(target++, QUOTE)
  while (at < end) {
    const bytes = v128.load(at)
    v128.store(target, bytes)
    const plain = min<u32>(ctz(i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(<i8>QUOTE))) | 0x10000), end - at)
    at += plain
    target += plain
    if (plain === 16 || at === end) continue
    store<u16>(target, QUOTE | (QUOTE << 8))
    at++
    target += 2
  }
  store<u8>(target, QUOTE)
  return target + 1
}

/** Which texts `quoteCsv` defers, for JavaScript to judge whether they are formulas. */
enum Formulas {
  None,
  /** Those that start with `=`, or with another sign and may have a call in them. */
  Likely,
  /** Those that start with any sign, a space, or a character past ASCII. */
  Any,
}

// @inline
function mayBeFormula(at: usize, end: usize, formulas: Formulas): bool {
  const first: u32 = load<u8>(at)
  if (formulas === Formulas.None || at === end) return false
  if (first === EQUALS) return true
  const isSign = first === PLUS || first === MINUS || first === AT
  if (formulas === Formulas.Any) return isSign || first <= SPACE || first >= 0x80
  if (!isSign && first !== TAB && first !== RETURN) return false
  while (at < end && load<u8>(at) !== OPEN && load<u8>(at) !== BAR) at++
  return at < end
}

/** A text that needs no quotes stays where it is. The empty one gets them, which tells it from null. */
export function quoteCsv(cells: usize, count: u32, delimiter: u32, formulas: Formulas, target: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const text = textAt(cells, i)
    const end = text + lengthAt(cells, i)
    const needs = mayBeFormula(text, end, formulas) ? -1 : needsQuotes(text, end, delimiter)
    if (needs < 0) setCell(cells, i, text, DEFERRED)
    else if (needs > 0) {
      const after = putQuoted(text, end, target)
      setCell(cells, i, target, after - target)
      target = after
    }
  }
}
