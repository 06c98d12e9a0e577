// Columns of text. JSON values get one spelling: without space, with `JSON.stringify`'s escapes, and with numbers as they were.

import { copyBytes } from '../copy'
import { BACKSLASH, byteAt, CLOSE_LIST, CLOSE_OBJECT, COMMA, CR, isDigit, QUOTE, SPACE, ZERO } from './ascii'
import { cellAt, kindOf, NULL, NUMBER, STRING } from './cells'
import {
  ESCAPE_LETTERS,
  endOfComment,
  endOfString,
  endOfWord,
  findSpecial,
  hasBackslash,
  isInWord,
  LOWER_U,
  mayBeSpace,
  unescapeString,
  wordKind,
} from './json-tokens'
import { endEntries, markValid } from './vectors'

function putString(at: usize, end: usize, target: usize): usize {
  store<u8>(target++, QUOTE)
  for (; at < end; at++) {
    const code = byteAt(at)
    if (code >= SPACE) {
      if (code === QUOTE || code === BACKSLASH) store<u8>(target++, BACKSLASH)
      store<u8>(target++, code)
      continue
    }
    const letter = code <= CR ? byteAt(ESCAPE_LETTERS + code) : 0
    store<u8>(target++, BACKSLASH)
    store<u8>(target++, letter ? letter : LOWER_U)
    if (letter) continue
    const low = code & 15
    store<u32>(target, (ZERO * 0x010101 + ((code >> 4) << 16)) | ((low < 10 ? ZERO + low : 0x57 + low) << 24))
    target += 4
  }
  store<u8>(target++, QUOTE)
  return target
}

// @inline
function putBytes(start: usize, end: usize, target: usize): usize {
  copyBytes(target, start, end - start)
  return target + (end - start)
}

/** The text has been split, so it is known to be valid. */
function putValue(at: usize, end: usize, target: usize, scratch: usize): usize {
  while (at < end) {
    const start = at
    const code = byteAt(at)
    if (code === QUOTE) {
      const closing = endOfString(start + 1, end)
      at = closing + 1
      if (findSpecial(start + 1) === closing) target = putBytes(start, at, target)
      else if (!hasBackslash(start + 1, closing)) target = putString(start + 1, closing, target)
      else target = putString(scratch, unescapeString(start + 1, closing, scratch), target)
    } else if (isInWord(code)) {
      at = endOfWord(start)
      // Python writes NaN and Infinity bare, which JSON does not allow.
      const isBare = wordKind === NUMBER && !isDigit(byteAt(at - 1))
      target = isBare ? putString(start, at, target) : putBytes(start, at, target)
    } else if (mayBeSpace(code)) at = code <= SPACE ? at + 1 : code > 0x7f ? at + 3 : endOfComment(at, end)
    else {
      if ((code === CLOSE_OBJECT || code === CLOSE_LIST) && byteAt(target - 1) === COMMA) target--
      store<u8>(target++, code)
      at++
    }
  }
  return target
}

/**
 * Fills a vector of byte arrays, and gives their size. Objects and lists become JSON, and with `quotesScalars` all values
 * do. `values` then needs six times the size of the text, and `scratch` its size.
 */
export function readTexts(
  address: usize,
  limit: usize,
  length: u32,
  validity: usize,
  offsets: usize,
  values: usize,
  scratch: usize,
  quotesScalars: bool,
): u32 {
  let target = values
  let slot: u32 = 0
  for (; address < limit; address = cellAt(address).next) {
    const cell = cellAt(address)
    const kind = kindOf(cell)
    if (kind === NULL) continue
    slot = endEntries(offsets, slot, cell.slot, target - values)
    markValid(validity, cell.slot)
    if (kind <= NUMBER && !quotesScalars) target = putBytes(cell.start, cell.end, target)
    else if (kind === STRING) target = putString(cell.start, cell.end, target)
    else target = putValue(cell.start, cell.end, target, scratch)
  }
  endEntries(offsets, slot, length, target - values)
  return target - values
}
