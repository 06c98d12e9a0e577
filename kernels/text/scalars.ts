// Fixed-width values as `stringify` gives them. `isQuoted` puts each between quotes. No text takes more than 40 bytes.

import { DEFERRED, QUOTE, setCell } from './cells'
import { eightDigits, MINUS, POINT, putDigits, putIf, putWhole, ZEROS } from './digits'

const FALSE: u64 = 0x65736c6166
const TRUE: u64 = 0x65757274
const TIME_MARK: u32 = 0x54
const UTC_MARK: u32 = 0x5a

export function formatBooleans(values: usize, count: u32, target: usize, cells: usize): void {
  store<u64>(target, FALSE)
  store<u64>(target, TRUE, 8)
  for (let i: u32 = 0; i < count; i++) {
    const isTrue = <u32>(load<u8>(values + i) !== 0)
    setCell(cells, i, target + 8 * isTrue, 5 - isTrue)
  }
}

// @inline
function integerAt(value: usize, width: u32, signed: bool): i64 {
  const unused = 64 - 8 * <i64>min<u32>(width, 8)
  const shifted = load<i64>(value) << unused
  return signed ? shifted >> unused : shifted >>> unused
}

/** Whether the words after the first only repeat its sign. */
// @inline
function fitsOneWord(value: usize, width: u32): bool {
  for (let at: u32 = 8; at < width; at += 8) if (load<i64>(value + at) !== load<i64>(value) >> 63) return false
  return true
}

/**
 * Integers of `width` bytes, with the last `scale` digits after a point: 18 at most. One that needs more than 64 bits is
 * deferred, and with `isDouble` one that needs more than 53.
 */
export function formatIntegers(
  values: usize,
  width: u32,
  signed: bool,
  scale: u32,
  isQuoted: bool,
  isDouble: bool,
  count: u32,
  target: usize,
  cells: usize,
): void {
  const most = isDouble ? <u64>f64.MAX_SAFE_INTEGER : u64.MAX_VALUE
  let unit: u64 = 1
  for (let digit: u32 = 0; digit < scale; digit++) unit *= 10
  for (let i: u32 = 0; i < count; i++, values += width) {
    const value = integerAt(values, width, signed)
    const isNegative = <bool>(<u32>signed & <u32>(value < 0))
    const magnitude = <u64>select<i64>(-value, value, isNegative)
    const whole = scale === 0 ? magnitude : magnitude / unit
    let end = putWhole(putIf(putIf(target, QUOTE, isQuoted), MINUS, isNegative), whole)
    if (scale > 0) end = putDigits(putIf(end, POINT, true), magnitude - whole * unit, scale)
    end = putIf(end, QUOTE, isQuoted)
    setCell(cells, i, target, magnitude <= most && fitsOneWord(values, width) ? end - target : DEFERRED)
    target = end
  }
}

/** The days from 0001-01-01 to 1970-01-01, and to 10000-01-01. Dates outside those years are deferred. */
const EPOCH_DAY: i64 = 719_162
const ORDINARY_DAYS: u64 = 3_652_059
/** The arithmetic starts each year on 1 March, which puts the leap day last. */
const DAYS_FROM_MARCH: u32 = 306
const SECONDS_PER_DAY: u64 = 86_400

/** `day` counts from 0001-01-01. */
// @inline
function putDate(target: usize, day: u32): usize {
  const quarters = 4 * (day + DAYS_FROM_MARCH) + 3
  const century = quarters / 146_097
  const inCentury = (quarters - century * 146_097) | 3
  const years = inCentury / 1461
  const dayOfYear = (inCentury - years * 1461) >> 2
  const months = (5 * dayOfYear + 2) / 153
  const dayOfMonth = dayOfYear - (153 * months + 2) / 5 + 1
  // January and February belong to the next year.
  const yearAndMonth = 100 * (100 * century + years) + months + 3 + 88 * <u32>(months >= 10)
  const digits = eightDigits(100 * yearAndMonth + dayOfMonth) | ZEROS
  store<u64>(target, (digits & 0xffffffff) | ((digits & 0xffff00000000) << 8) | 0x2d00002d00000000)
  store<u16>(target, <u16>(digits >> 48), 8)
  return target + 10
}

export function formatDates(values: usize, isQuoted: bool, count: u32, target: usize, cells: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const day = <u64>(<i64>load<i32>(values + (i << 2)) + EPOCH_DAY)
    const end = putIf(putDate(putIf(target, QUOTE, isQuoted), <u32>day), QUOTE, isQuoted)
    setCell(cells, i, target, day < ORDINARY_DAYS ? end - target : DEFERRED)
    target = end
  }
}

/** Sets a cell to an instant, and returns the address after its text. */
// @inline
function putInstant(
  seconds: i64,
  fraction: u64,
  digits: u32,
  isUtc: bool,
  isQuoted: bool,
  target: usize,
  cell: usize,
): usize {
  const sinceYear1 = <u64>(seconds + EPOCH_DAY * SECONDS_PER_DAY)
  const day = sinceYear1 / SECONDS_PER_DAY
  const second = <u32>(sinceYear1 - day * SECONDS_PER_DAY)
  const minutes = second / 60
  // Hours, minutes and seconds, with a zero where each colon goes.
  const time = eightDigits(second + 940 * minutes + 940_000 * (minutes / 60))
  let end = putIf(putDate(putIf(target, QUOTE, isQuoted), <u32>day), TIME_MARK, true)
  store<u64>(end, time | 0x30303a30303a3030)
  end = putDigits(putIf(end + 8, POINT, true), fraction, digits)
  end = putIf(putIf(end, UTC_MARK, isUtc), QUOTE, isQuoted)
  setCell(cell, 0, target, day < ORDINARY_DAYS ? end - target : DEFERRED)
  return end
}

/** Counts of a unit that has `digits` digits of a second. */
export function formatTimestamps(
  values: usize,
  digits: u32,
  isUtc: bool,
  isQuoted: bool,
  count: u32,
  target: usize,
  cells: usize,
): void {
  const perSecond: i64 = digits === 3 ? 1000 : digits === 6 ? 1_000_000 : 1_000_000_000
  for (let at: u32 = 0; at < count << 3; at += 8) {
    const units = load<i64>(values + at)
    const truncated = units / perSecond
    const seconds = truncated - <i64>(units < truncated * perSecond)
    target = putInstant(seconds, units - seconds * perSecond, digits, isUtc, isQuoted, target, cells + at)
  }
}

/** Pairs of nanoseconds and seconds, in UTC. */
export function formatInstants(values: usize, isQuoted: bool, count: u32, target: usize, cells: usize): void {
  for (let i: u32 = 0; i < count; i++, values += 16) {
    target = putInstant(load<i64>(values, 8), load<u32>(values), 9, true, isQuoted, target, cells + (i << 3))
  }
}
