// A column's cells to the buffers of a vector of `length` entries. Validity and fixed-width values must start as zeros.

import { booleanOf, byteAt, POINT, trimEnd, trimStart, ZERO } from './ascii'
import { cellAt, kindOf, NULL, NUMBER, OBJECT } from './cells'
import { FIRST_NANOS_YEAR, LAST_NANOS_YEAR, moment, NO_DAY, NO_ZONE, scanClock, scanMoment } from './moments'
import { DIFFERS, isPlainInteger, numeral, roundToDouble, scanNumber, storeUnscaled, UNSURE } from './numbers'

// @inline
export function markValid(validity: usize, slot: u32): void {
  store<u8>(validity + (slot >> 3), byteAt(validity + (slot >> 3)) | (1 << (slot & 7)))
}

/** Sets the offsets from `from` to `to`, both included, and gives the next to be set. */
// @inline
export function endEntries(offsets: usize, from: u32, to: u32, offset: u32): u32 {
  for (; from <= to; from++) store<u32>(offsets + 4 * from, offset)
  return from
}

/** Gives the values of a key the slots that their objects have by now. Returns their number. */
export function inheritSlots(address: usize, limit: usize): u32 {
  let count: u32 = 0
  for (; address < limit; address = cellAt(address).next, count++)
    cellAt(address).slot = cellAt(cellAt(address).slot).slot
  return count
}

/** Lists the cells' slots at `positions`, and numbers them from 0 instead. */
export function closeUpSlots(address: usize, limit: usize, positions: usize): void {
  for (let count: u32 = 0; address < limit; address = cellAt(address).next, count++) {
    store<u32>(positions + 4 * count, cellAt(address).slot)
    cellAt(address).slot = count
  }
}

/** Marks the cells of objects or lists. */
export function markPresent(address: usize, limit: usize, kind: u32, validity: usize): void {
  for (; address < limit; address = cellAt(address).next) {
    const cell = cellAt(address)
    if (kindOf(cell) === kind) markValid(validity, cell.slot)
  }
}

/** Gives the number of elements. Those of a list are the ones that lie before the next list. */
export function readOffsets(address: usize, element: usize, limit: usize, length: u32, offsets: usize): u32 {
  let count: u32 = 0
  let slot: u32 = 0
  for (; address < limit; address = cellAt(address).next) {
    slot = endEntries(offsets, slot, cellAt(address).slot, count)
    for (const next = min(cellAt(address).next, limit); element < next; element = cellAt(element).next) count++
  }
  endEntries(offsets, slot, length, count)
  return count
}

// The types of `readValues`, and what its `first` and `second` say of each.
const BOOLEAN = 0
/** Whether it is signed. */
const INTEGER = 1
/** Whether a number may be rounded, even if it does not spell a double. */
const DOUBLE = 2
/** The precision and the scale. */
const DECIMAL = 3
const DATE = 4
/** Whether it is in nanoseconds. */
const TIME = 5
/** That, and whether it is in UTC. */
const TIMESTAMP = 6

// @inline
function storeInteger(target: usize, width: usize, isSigned: bool): bool {
  const magnitude = numeral.significand
  const most = u64.MAX_VALUE >> (64 - 8 * width + <u32>isSigned)
  if (!isPlainInteger() || magnitude > (numeral.isNegative ? (isSigned ? most + 1 : 0) : most)) return false
  const value = numeral.isNegative ? 0 - magnitude : magnitude
  if (width === 8) store<u64>(target, value)
  else if (width === 4) store<u32>(target, <u32>value)
  else if (width === 2) store<u16>(target, <u16>value)
  else store<u8>(target, <u8>value)
  return true
}

// @inline
function storeDouble(target: usize, mayRound: bool): bool {
  if (roundToDouble() >= (mayRound ? UNSURE : DIFFERS)) return false
  store<f64>(target, numeral.isNegative ? -numeral.value : numeral.value)
  return true
}

// @inline
function storeDecimal(target: usize, width: usize, precision: u32, scale: u32): bool {
  const wholeDigits = numeral.wholeDigits - <u32>(byteAt(numeral.start) === ZERO)
  if (numeral.hasExponent || numeral.scale > scale || wholeDigits > precision - scale) return false
  storeUnscaled(target, scale - numeral.scale, width)
  return true
}

// @inline
function storeTime(target: usize, days: i32, isNanos: bool): bool {
  const seconds = <i64>days * 86_400 + moment.seconds
  const nanos = moment.nanos
  if (!isNanos && nanos % 1000 !== 0) return false
  store<i64>(target, isNanos ? seconds * 1_000_000_000 + nanos : seconds * 1_000_000 + nanos / 1000)
  return true
}

// @inline
function storeMoment(target: usize, type: i32, days: i32, isNanos: bool, isUtc: bool): bool {
  if (days === NO_DAY) return false
  if (type === DATE) {
    if (moment.hourDigits === 0) store<i32>(target, days)
    return moment.hourDigits === 0
  }
  const isInRange = !isNanos || (moment.year > FIRST_NANOS_YEAR && moment.year < LAST_NANOS_YEAR)
  return isInRange && (isUtc || moment.zone === NO_ZONE) && storeTime(target, days, isNanos)
}

/** Reads values of `width` bytes. A blank is null. Gives the first cell that it cannot read, which may yet fit the type. */
export function readValues(
  address: usize,
  limit: usize,
  validity: usize,
  values: usize,
  width: usize,
  type: i32,
  first: u32,
  second: u32,
  decimalMark: u32,
  isMonthFirst: bool,
): usize {
  for (; address < limit; address = cellAt(address).next) {
    const cell = cellAt(address)
    const kind = kindOf(cell)
    if (kind === NULL) continue
    if (kind >= OBJECT) break
    const start = trimStart(cell.start, cell.end)
    const end = trimEnd(start, cell.end)
    if (start === end) continue
    const target = values + width * cell.slot
    let isRead: bool
    if (type === BOOLEAN) {
      const value = booleanOf(start, end)
      isRead = value >= 0
      if (isRead) store<u8>(target, value)
    } else if (type <= DECIMAL) {
      if (!scanNumber(start, end, kind === NUMBER ? POINT : decimalMark)) break
      if (type === INTEGER) isRead = storeInteger(target, width, first !== 0)
      else if (type === DOUBLE) isRead = storeDouble(target, first !== 0)
      else isRead = storeDecimal(target, width, first, second)
    } else if (type === TIME) {
      isRead = scanClock(start, end) && moment.zone === NO_ZONE && storeTime(target, 0, first !== 0)
    } else {
      if (!scanMoment(start, end)) break
      const days = isMonthFirst ? moment.monthFirst : moment.dayFirst
      isRead = storeMoment(target, type, days, first !== 0, type === TIMESTAMP && second !== 0)
    }
    if (!isRead) break
    markValid(validity, cell.slot)
  }
  return address
}
