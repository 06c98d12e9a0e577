// Splits JSON objects into a column for each path. Comments and trailing commas, which people leave in, are let through.
//
// A function that parses takes a position and gives the next, or 0 once it has set `status`. Text that ends too soon is a
// fault like any other, since the caller knows whether more will come.

import {
  BYTE_ORDER_MARK,
  byteAt,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  CR,
  isSameText,
  LF,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
  threeBytesAt,
} from './ascii'
import {
  append,
  CELL_BYTES,
  Chain,
  cellAt,
  clearChain,
  ENDED,
  FAULT,
  FULL,
  isNullText,
  KIND_BITS,
  LIST,
  NO_CELL,
  NULL,
  OBJECT,
  PAUSED,
  STRING,
  split,
} from './cells'
import {
  endOfComment,
  endOfString,
  endOfWord,
  findSpecial,
  hasBackslash,
  isInWord,
  mayBeSpace,
  unescapeString,
  wordKind,
} from './json-tokens'

const NO_ROW: i32 = FAULT
const OPEN_ARRAY: i32 = FAULT + 1
const NO_VALUE: i32 = FAULT + 2
const NO_KEY: i32 = FAULT + 3
const NO_COLON: i32 = FAULT + 4
const OPEN_OBJECT_ITEM: i32 = FAULT + 5
const OPEN_LIST_ITEM: i32 = FAULT + 6
const NO_COMMENT: i32 = FAULT + 7
const OPEN_COMMENT: i32 = FAULT + 8
const BROKEN_STRING: i32 = FAULT + 9
const OPEN_STRING: i32 = FAULT + 10
const BAD_STRING: i32 = FAULT + 11
const TOO_DEEP: i32 = FAULT + 12
/** The caller can cure this one, with more room. */
const NO_COLUMN: i32 = FAULT + 13

const MAX_DEPTH: u32 = 1000

/** The values at one path. Other columns are given by their addresses, or 0. */
@unmanaged
class Column extends Chain {
  keyStart: usize
  keyEnd: usize
  /** The column of its lists' elements. */
  element: usize
  /** The columns of its objects' keys, in the order in which they came. */
  firstField: usize
  nextField: usize
  /** The first of its cells whose key is the second such in an object. */
  repeated: usize
  lastField: usize
  parent: usize
  /** The key that came after this one last time, and the one that came first in its objects. They mostly do again. */
  follower: usize
  opener: usize
  /** How many elements it has, if it is a column of those. */
  length: u32
}

// @inline
function columnAt(address: usize): Column {
  return changetype<Column>(address)
}

let status: i32 = ENDED
let line: u32 = 0
/** The line of the object whose key came last, which is the one that messages name for a value. */
let objectLine: u32 = 0
let cells: usize = 0
let columns: usize = 0
let columnsEnd: usize = 0
/** A hash table of the columns that have keys, by parent and key. */
let table: usize = 0
let tableMask: u32 = 0
let elementCount: u32 = 0
// The text that `parseString` has found.
let stringStart: usize = 0
let stringEnd: usize = 0

function fail(fault: i32, start: usize, end: usize): usize {
  status = fault
  split.faultStart = start
  split.faultEnd = end
  split.faultLine = line
  return 0
}

function skipSomeSpace(at: usize): usize {
  const end = split.end
  while (at < end && mayBeSpace(byteAt(at))) {
    const code = byteAt(at)
    if (code <= SPACE) {
      if (code === LF || (code === CR && (byteAt(at + 1) !== LF || at + 1 === end))) line++
      at++
    } else if (code > 0x7f) {
      if (threeBytesAt(at) !== BYTE_ORDER_MARK) break
      at += 3
    } else {
      const after = endOfComment(at, end)
      if (after === 0) return fail(OPEN_COMMENT, at, end)
      if (after === at) return fail(NO_COMMENT, at, at)
      for (; at < after; at++) if (byteAt(at) === LF) line++
    }
  }
  return at
}

// @inline
function skipSpace(at: usize): usize {
  if (byteAt(at) === SPACE) at++
  return mayBeSpace(byteAt(at)) ? skipSomeSpace(at) : at
}

function parseSpecialString(start: usize): usize {
  const end = endOfString(start, split.end)
  if (byteAt(end) !== QUOTE) return fail(end < split.end ? BROKEN_STRING : OPEN_STRING, start, end)
  stringEnd = end
  if (hasBackslash(start, end)) {
    stringStart = split.unescaped
    stringEnd = unescapeString(start, end, stringStart)
    if (!stringEnd) return fail(BAD_STRING, start, end)
    split.unescaped = stringEnd
  }
  return end + 1
}

// @inline
function parseString(opening: usize): usize {
  const end = findSpecial(opening + 1)
  stringStart = opening + 1
  stringEnd = end
  return byteAt(end) === QUOTE ? end + 1 : parseSpecialString(opening + 1)
}

function addColumn(): usize {
  const column = columns
  if (column === columnsEnd) return fail(NO_COLUMN, 0, 0)
  columns += offsetof<Column>()
  memory.fill(column, 0, offsetof<Column>())
  clearChain(columnAt(column))
  columnAt(column).repeated = NO_CELL
  return column
}

// @inline
function hasKey(column: Column): bool {
  const length = stringEnd - stringStart
  return column.keyEnd - column.keyStart === length && isSameText(column.keyStart, stringStart, length)
}

/** Finds or adds the column of the key that has just been parsed. */
function fieldOf(parent: Column): usize {
  const owner = changetype<usize>(parent)
  let hash = <u32>owner
  for (let at = stringStart; at < stringEnd; at++) hash = (hash ^ byteAt(at)) * 0x01000193
  let slot = ((hash ^ (hash >> 15)) * 0x9e3779b1) >> clz(tableMask)
  for (let found = load<usize>(table + 4 * slot); found; found = load<usize>(table + 4 * slot)) {
    if (columnAt(found).parent === owner && hasKey(columnAt(found))) return found
    slot = (slot + 1) & tableMask
  }
  const added = addColumn()
  if (!added) return 0
  store<usize>(table + 4 * slot, added)
  columnAt(added).parent = owner
  columnAt(added).keyStart = stringStart
  columnAt(added).keyEnd = stringEnd
  if (parent.lastField) columnAt(parent.lastField).nextField = added
  else parent.firstField = added
  parent.lastField = added
  return added
}

/** Moves to the next item, or to the `closing` bracket. */
// @inline
function endItem(at: usize, closing: u32, fault: i32): usize {
  if (at) at = skipSpace(at)
  if (!at || byteAt(at) === closing) return at
  return byteAt(at) === COMMA ? skipSpace(at + 1) : fail(fault, at, at)
}

function parseObject(opening: usize, column: Column, depth: u32): usize {
  const object = cells - CELL_BYTES
  const ownLine = line
  let expected = changetype<usize>(column) + offsetof<Column>('opener')
  let at = skipSpace(opening + 1)
  while (at && byteAt(at) !== CLOSE_OBJECT) {
    if (byteAt(at) !== QUOTE) return fail(NO_KEY, at, at)
    at = parseString(at)
    if (!at) return 0
    let address = load<usize>(expected)
    if (!address || !hasKey(columnAt(address))) {
      address = fieldOf(column)
      if (!address) return 0
      store<usize>(expected, address)
    }
    expected = address + offsetof<Column>('follower')
    const field = columnAt(address)
    if (field.last !== address && cellAt(field.last).slot === object) field.repeated = min(field.repeated, cells)
    at = skipSpace(at)
    if (at) at = byteAt(at) === COLON ? skipSpace(at + 1) : fail(NO_COLON, at, at)
    if (!at) return 0
    objectLine = ownLine
    at = endItem(parseValue(at, field, object, depth + 1), CLOSE_OBJECT, OPEN_OBJECT_ITEM)
  }
  return at ? at + 1 : 0
}

function parseList(opening: usize, column: Column, depth: u32): usize {
  if (!column.element) column.element = addColumn()
  if (!column.element) return 0
  const element = columnAt(column.element)
  let at = skipSpace(opening + 1)
  while (at && byteAt(at) !== CLOSE_LIST) {
    elementCount++
    at = endItem(parseValue(at, element, element.length++, depth + 1), CLOSE_LIST, OPEN_LIST_ITEM)
  }
  return at ? at + 1 : 0
}

function failInWord(start: usize): usize {
  let end = start
  while (isInWord(byteAt(end))) end++
  return fail(NO_VALUE, start, end)
}

function parseValue(start: usize, column: Column, slot: u32, depth: u32): usize {
  if (cells + CELL_BYTES > split.cellsEnd) return fail(FULL, 0, 0)
  const cell = cellAt(cells)
  const tag = objectLine << KIND_BITS
  const code = byteAt(start)
  append(column, cells)
  cells += CELL_BYTES
  cell.slot = slot
  let end: usize
  if (code === QUOTE) {
    end = parseString(start)
    cell.start = stringStart
    cell.end = stringEnd
    cell.tag = tag | (end && split.nulls < split.nullsEnd && isNullText(stringStart, stringEnd) ? NULL : STRING)
    return end
  }
  if (depth > MAX_DEPTH) return fail(TOO_DEEP, start, start)
  if (code === OPEN_OBJECT || code === OPEN_LIST) {
    cell.tag = tag | (code === OPEN_OBJECT ? OBJECT : LIST)
    end = code === OPEN_OBJECT ? parseObject(start, column, depth) : parseList(start, column, depth)
  } else {
    end = endOfWord(start)
    cell.tag = tag | wordKind
    if (end === start || isInWord(byteAt(end))) return failInWord(start)
  }
  cell.start = start
  cell.end = end
  return end
}

/**
 * Splits objects, which may follow each other or be in arrays, until their number and that of their lists' elements add
 * up to `maxSlots`. `room` is for `capacity` columns, a power of two, and twice as many addresses. The first column is
 * that of the rows. The cells of a row that is not whole are chained too, but lie past `split.cells`.
 */
export function splitObjects(room: usize, capacity: u32, maxSlots: u32): i32 {
  columns = room
  columnsEnd = room + capacity * offsetof<Column>()
  table = columnsEnd
  tableMask = 2 * capacity - 1
  memory.fill(table, 0, 8 * capacity)
  store<u8>(split.end, LF)
  cells = split.cells
  line = split.line
  elementCount = 0
  const root = columnAt(addColumn())
  while (split.rows + elementCount < maxSlots) {
    let at = skipSpace(split.position)
    if (!at) return status
    const code = byteAt(at)
    if (at >= split.end) {
      if (!split.isInArray) return ENDED
      at = fail(OPEN_ARRAY, at, at)
    } else if (code === OPEN_OBJECT) {
      objectLine = line
      at = parseValue(at, root, split.rows, 0)
      if (at) split.rows++
    } else if (code === COMMA) at++
    else if (code === (split.isInArray ? CLOSE_LIST : OPEN_LIST)) {
      split.isInArray ^= 1
      at++
    } else at = fail(NO_ROW, at, at)
    if (!at) return status
    split.position = at
    split.line = line
    split.cells = cells
  }
  return PAUSED
}
