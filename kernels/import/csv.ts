// Splits delimited text into records, and those into columns.

import { BACKSLASH, byteAt, CR, FENCE, LF, lanesOf, QUOTE, SPACE, threeBytesAt, trimEnd, trimStart } from './ascii'
import {
  append,
  CELL_BYTES,
  Cell,
  Chain,
  cellAt,
  clearChain,
  ENDED,
  FAULT,
  FIELD,
  FULL,
  isNullText,
  KIND_BITS,
  kindOf,
  NULL,
  PAUSED,
  split,
} from './cells'

const OPEN_QUOTE: i32 = FAULT
const BACKSLASH_QUOTE: i32 = FAULT + 1
/** Not a reason to stop. */
const SPLIT: i32 = -1

/** The delimiter's bytes in UTF-8, of which there are at most four. */
let delimiter: u32 = 0
let delimiterLength: usize = 0
let hasQuotes = false
let hasBackslashes = false
let isPadded = false

export function setDialect(bytes: u32, length: usize, quotes: bool, backslashes: bool, padded: bool): void {
  delimiter = bytes
  delimiterLength = length
  hasQuotes = quotes
  hasBackslashes = backslashes
  isPadded = padded
}

// @inline
function isDelimiterAt(at: usize): bool {
  return (load<u32>(at) ^ delimiter) << (32 - 8 * delimiterLength) === 0
}

// @inline
function isBreak(code: u32): bool {
  return code === LF || code === CR
}

/** The first line break, `a` or `b` from `at` on. The text is followed by a line break, so there is one. */
// @inline
function findBreakOr(at: usize, a: u32, b: u32): usize {
  let found: i32
  do {
    const bytes = v128.load(at)
    const breaks = v128.or(lanesOf(bytes, LF), lanesOf(bytes, CR))
    found = i8x16.bitmask(v128.or(breaks, v128.or(lanesOf(bytes, a), lanesOf(bytes, b))))
    at += 16
  } while (found === 0)
  return at - 16 + ctz(found)
}

// @inline
function endOfField(at: usize): usize {
  at = findBreakOr(at, delimiter, delimiter)
  if (delimiterLength > 1) {
    while (!isBreak(byteAt(at)) && !isDelimiterAt(at)) at = findBreakOr(at + 1, delimiter, delimiter)
  }
  return at
}

/** Whether the byte at `at` only makes the next one stand for itself. */
// @inline
function isEscapeAt(at: usize): bool {
  const code = byteAt(at)
  const next = byteAt(at + 1)
  return code === QUOTE ? next === QUOTE : code === BACKSLASH && hasBackslashes && (next === QUOTE || next === code)
}

// What `closingQuote` has passed.
let quotedBreaks: u32 = 0
let hasEscapes = false

/** The end of the text, if there is none. */
// @inline
function closingQuote(opening: usize, end: usize): usize {
  const escaper = hasBackslashes ? BACKSLASH : QUOTE
  quotedBreaks = 0
  hasEscapes = false
  let at = findBreakOr(opening + 1, QUOTE, escaper)
  for (; at < end; at = findBreakOr(at + 1, QUOTE, escaper)) {
    const code = byteAt(at)
    if (isEscapeAt(at)) {
      hasEscapes = true
      at++
    } else if (code === QUOTE) break
    else if (code === LF || (code === CR && byteAt(at + 1) !== LF)) quotedBreaks++
  }
  return at
}

function unescapeField(cell: Cell): void {
  const escaper = hasBackslashes ? BACKSLASH : QUOTE
  const end = cell.end
  let at = cell.start
  let target = split.unescaped
  cell.start = target
  while (at < end) {
    const bytes = v128.load(at)
    const found = i8x16.bitmask(v128.or(lanesOf(bytes, QUOTE), lanesOf(bytes, escaper)))
    const plain = min<usize>(ctz(found | 0x10000), end - at)
    v128.store(target, bytes)
    at += plain
    target += plain
    if (plain === 16 || at === end) continue
    if (isEscapeAt(at)) at++
    store<u8>(target++, byteAt(at++))
  }
  cell.end = target
  split.unescaped = target
}

function suggestsBackslashes(start: usize, end: usize): bool {
  if (hasBackslashes) return false
  for (let at = start; at + 1 < end; at++) if (byteAt(at) === BACKSLASH && byteAt(at + 1) === QUOTE) return true
  return false
}

/** Makes a cell of each of the next record's fields, and moves past it. Gives -1, or why there is no record. */
export function splitRecord(): i32 {
  const end = split.end
  const tag = split.line << KIND_BITS
  let at = split.position
  let address = split.cells
  let line = split.line
  if (at >= end) return ENDED
  store<u8>(end, LF)

  while (true) {
    if (address + CELL_BYTES > split.cellsEnd) return FULL
    const cell = cellAt(address)
    address += CELL_BYTES
    if (isPadded) while (byteAt(at) === SPACE) at++
    const start = at
    let isQuoted = byteAt(at) === QUOTE && hasQuotes
    if (isQuoted) {
      const closing = closingQuote(start, end)
      at = min(closing + 1, end)
      if (delimiter !== SPACE) while (byteAt(at) === SPACE) at++
      if (at + delimiterLength > end && !split.isLast) return ENDED
      if (closing < end && (isDelimiterAt(at) || isBreak(byteAt(at)))) {
        cell.start = start + 1
        cell.end = closing
        cell.tag = tag | FIELD
        if (hasEscapes) unescapeField(cell)
        line += quotedBreaks
      } else {
        split.faultLine = line
        if (suggestsBackslashes(start, min(closing + 1, end))) return BACKSLASH_QUOTE
        if (closing >= end || quotedBreaks > 0) return OPEN_QUOTE
        // Text that only starts with a quotation is kept as it stands.
        isQuoted = false
      }
    }
    if (!isQuoted) {
      at = endOfField(start)
      cell.start = start
      cell.end = at
      cell.tag = tag | (at > start ? FIELD : NULL)
    }
    if (isBreak(byteAt(at))) break
    at += delimiterLength
  }

  // A CR at the very end may be half of a line break.
  if (at + 1 >= end && !split.isLast) return ENDED
  split.position = min(at + (byteAt(at) === CR && byteAt(at + 1) === LF ? 2 : 1), end)
  split.line = line + 1
  split.cells = address
  return SPLIT
}

// @inline
function areBlank(address: usize, end: usize): bool {
  while (address < end && trimStart(cellAt(address).start, cellAt(address).end) === cellAt(address).end)
    address += CELL_BYTES
  return address >= end
}

function isNullField(cell: Cell): bool {
  const start = trimStart(cell.start, cell.end)
  return isNullText(start, trimEnd(start, cell.end))
}

// The rules of `splitRows`.
const KEEPS_BLANK_ROWS: u32 = 1
/** A line of three backticks is no row. */
const IS_FENCED: u32 = 2
/** Nor is one whose first field is only spaces. */
const SKIPS_SPACES: u32 = 4

/** Whether a record's first field has spaces, and nothing else. */
function startsWithSpaces(first: usize): bool {
  const cell = cellAt(first)
  return cell.end > cell.start && areBlank(first, first + CELL_BYTES)
}

/** Judges the record that has just been split. */
// @inline
function isRow(first: usize, count: u32, width: u32, rules: u32): bool {
  const cell = cellAt(first)
  const length = cell.end - cell.start
  if (rules & IS_FENCED && count === 1 && length === 3 && threeBytesAt(cell.start) === FENCE) return false
  if (rules & SKIPS_SPACES && startsWithSpaces(first)) return false
  if (!areBlank(first, split.cells)) return true
  if (count !== width) return false
  // In a file of one column, a blank line with quotes or spaces is a value.
  if (rules & KEEPS_BLANK_ROWS || (width === 1 && kindOf(cell) !== NULL)) return true
  if (!split.blankLine) split.blankLine = cell.tag >> KIND_BITS
  return false
}

/** Splits up to `maxRows` rows into the `width` chains at `chains`. A row with fewer than `named` fields is short. */
export function splitRows(chains: usize, width: u32, named: u32, rules: u32, maxRows: u32): i32 {
  const chainsEnd = chains + width * offsetof<Chain>()
  const hasNulls = split.nulls < split.nullsEnd
  for (let chain = chains; chain < chainsEnd; chain += offsetof<Chain>()) clearChain(changetype<Chain>(chain))
  while (split.rows < maxRows) {
    const first = split.cells
    const line = split.line
    const status = splitRecord()
    if (status !== SPLIT) return status
    const end = split.cells
    const count = <u32>((end - first) / CELL_BYTES)
    if (!isRow(first, count, width, rules)) {
      split.cells = first
      continue
    }
    if (count < named && !split.shortLine) {
      split.shortLine = line
      split.shortCount = count
    } else if (count > width && !split.longLine && !areBlank(first + width * CELL_BYTES, end)) {
      split.longLine = line
      split.longCount = count
    }
    const row = split.rows++
    split.lastRow = first
    if (named <= 1 && startsWithSpaces(first)) split.spaceRows++
    for (let at = first, chain = chains; at < end && chain < chainsEnd; at += CELL_BYTES, chain += offsetof<Chain>()) {
      const cell = cellAt(at)
      if (kindOf(cell) === NULL || (hasNulls && isNullField(cell))) continue
      cell.slot = row
      append(changetype<Chain>(chain), at)
    }
  }
  return PAUSED
}
