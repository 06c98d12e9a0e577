// Parts of dates and times. A value is a word that counts ticks since 1970, and `step` is how far apart those lie.

import { isValid } from '../bitmap'

const DAYS_PER_400_YEARS: i64 = 146_097
/** Years start on 1 March, which puts the leap day last. This is 1970-01-01 counted from that of the year 0. */
const EPOCH_DAY: i64 = 719_468
/** So many cycles before the year 0, days are counted from in 32 bits. */
const EARLY_CYCLES: i64 = 2000

// @inline
export function floorDivide(a: i64, b: i64): i64 {
  const quotient = a / b
  return quotient - i64(quotient * b > a)
}

/** What `findDate` has found. */
@unmanaged
class CivilDate {
  year: i64
  month: u32
  day: u32
}

export const date = changetype<CivilDate>(memory.data(offsetof<CivilDate>(), 8))

// @inline
export function findDate(days: i64): void {
  let cycles = -EARLY_CYCLES
  if (<u64>(days + EPOCH_DAY - cycles * DAYS_PER_400_YEARS) >= 0x3fffffff)
    cycles = floorDivide(days + EPOCH_DAY, DAYS_PER_400_YEARS)
  // In quarter days, each century and each year in it has the same length.
  const quarters = 4 * <u32>(days + EPOCH_DAY - cycles * DAYS_PER_400_YEARS) + 3
  const ofCentury = (quarters % <u32>DAYS_PER_400_YEARS) | 3
  const dayOfYear = (ofCentury % 1461) >> 2
  const monthsAfterMarch = (5 * dayOfYear + 2) / 153
  const isNextYear = u32(monthsAfterMarch >= 10)
  date.year = 400 * cycles + 100 * (quarters / <u32>DAYS_PER_400_YEARS) + ofCentury / 1461 + isNextYear
  date.month = monthsAfterMarch + 3 - 12 * isNextYear
  date.day = dayOfYear - (153 * monthsAfterMarch + 2) / 5 + 1
}

export function daysOf(year: i64, month: u32, day: u32): i64 {
  const fromMarch = year - i64(month < 3)
  const leapDays = (fromMarch >> 2) - floorDivide(fromMarch, 100) + floorDivide(fromMarch, 400)
  return 365 * fromMarch + leapDays + (153 * ((month + 9) % 12) + 2) / 5 + day - 1 - EPOCH_DAY
}

// The parts, in the order of `PARTS` in `src/compute/functions/times.ts`.
const YEAR: u32 = 0
const MONTH: u32 = 1
const DAY: u32 = 2
const HOUR: u32 = 3

/** `ticks` are those of a day, or for a smaller part, of that. */
export function dateParts(values: usize, step: u32, part: u32, ticks: i64, target: usize, count: u32): void {
  const cycle: i64 = part === HOUR ? 24 : 60
  // Neighbours often share their day or hour, which spares the divisions.
  let start: i64 = 0
  let length: u64 = 0
  let result: i64 = 0
  for (let i: u32 = 0; i < count; i++) {
    const value = load<i64>(values + i * step)
    if (<u64>(value - start) >= length || value < start) {
      const whole = ticks === 1 ? value : floorDivide(value, ticks)
      start = whole * ticks
      length = ticks
      if (part > DAY) result = whole - cycle * floorDivide(whole, cycle)
      else {
        findDate(whole)
        result = part === YEAR ? date.year : part === MONTH ? date.month : date.day
      }
    }
    store<i64>(target + (i << 3), result)
  }
}

/** Writes at the same step. Returns the first row, not null, whose start lies before `least`, or else the count. */
export function truncateTimes(
  values: usize,
  step: u32,
  part: u32,
  ticks: i64,
  least: i64,
  validity: usize,
  target: usize,
  count: u32,
): u32 {
  const leastWhole = least / ticks
  for (let i: u32 = 0; i < count; i++) {
    let whole = floorDivide(load<i64>(values + i * step), ticks)
    if (part < DAY) {
      findDate(whole)
      whole = part === YEAR ? daysOf(date.year, 1, 1) : whole - date.day + 1
    }
    if (whole < leastWhole && isValid(validity, i)) return i
    store<i64>(target + i * step, whole * ticks)
  }
  return count
}

/** From pairs of nanosecond and second, to counts of nanoseconds in two words. */
export function instantsToNanos(source: usize, target: usize, count: u32): void {
  for (let at: u32 = 0; at < count << 4; at += 16) {
    const seconds = load<i64>(source + at, 8)
    const lower = (seconds & 0xffffffff) * 1_000_000_000 + load<i64>(source + at)
    const upper = (seconds >> 32) * 1_000_000_000 + (lower >> 32)
    store<i64>(target + at, (upper << 32) | (lower & 0xffffffff))
    store<i64>(target + at, upper >> 32, 8)
  }
}
