// Dates and times in their usual spellings: all in digits, and with four for the year.

import {
  byteAt,
  COLON,
  countDigits,
  isDigit,
  LOWER,
  MINUS,
  PLUS,
  POINT,
  SLASH,
  SPACE,
  tenTo,
  valueOfDigits,
  ZERO,
} from './ascii'

const UPPER_T: u32 = 0x54
const UPPER_Z: u32 = 0x5a
// Words with a space before them, as little-endian loads see them.
const AM: u32 = 0x6d6120
const PM: u32 = 0x6d7020
const UTC: u32 = 0x43545520

/** The years of which 64 bits of nanoseconds reach only a part. */
export const FIRST_NANOS_YEAR: u32 = 1677
export const LAST_NANOS_YEAR: u32 = 2262

export const NO_DAY: i32 = i32.MIN_VALUE

// How a zone is given.
export const NO_ZONE: u32 = 0
const LETTER_ZONE: u32 = 1
const WORD_ZONE: u32 = 2
const OFFSET_ZONE: u32 = 3

/** What `scanMoment` and `scanClock` have found. */
@unmanaged
class Moment {
  /** Days since 1970 under each order, or `NO_DAY`. A date with its year first has the same under both. */
  dayFirst: i32
  monthFirst: i32
  year: u32
  separator: u32
  /** Whether the year is first, and the other parts have two digits each. */
  isYearFirst: bool
  isPadded: bool

  /** 0 where there is no time. */
  hourDigits: u32
  /** Since midnight, in UTC if there is a zone. */
  seconds: i32
  nanos: u32
  zone: u32
  hasSeconds: bool
  hasHalf: bool
}

export const moment = changetype<Moment>(memory.data(offsetof<Moment>(), 4))

/** The value of two digits, or 100 if there are not two. */
// @inline
function pairAt(at: usize, end: usize): u32 {
  const isPair = at + 2 <= end && isDigit(byteAt(at)) && isDigit(byteAt(at + 1))
  return isPair ? 10 * (byteAt(at) - ZERO) + (byteAt(at + 1) - ZERO) : 100
}

const MONTH_DAYS = memory.data<u8>([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
const DAYS_PER_400_YEARS: i32 = 146_097
const YEAR_0_MARCH_1: i32 = -719_468

// @inline
function daysOf(year: u32, month: u32, day: u32): i32 {
  if (month - 1 >= 12 || day - 1 >= byteAt(MONTH_DAYS + month - 1)) return NO_DAY
  if (((month << 8) | day) === ((2 << 8) | 29) && (year % 4 !== 0 || (year % 100 === 0 && year % 400 !== 0)))
    return NO_DAY
  // Years start on 1 March, which puts the leap day last, and 400 years early, so that none is negative.
  const years = year + 400 - <u32>(month < 3)
  const days = 365 * years + years / 4 - years / 100 + years / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day - 1
  return <i32>days - DAYS_PER_400_YEARS + YEAR_0_MARCH_1
}

function scanZone(at: usize, end: usize): bool {
  const sign = byteAt(at)
  const length = end - at
  moment.zone = sign === UPPER_Z ? LETTER_ZONE : sign === SPACE ? WORD_ZONE : OFFSET_ZONE
  if (sign !== PLUS && sign !== MINUS) return length === 1 ? sign === UPPER_Z : length === 4 && load<u32>(at) === UTC
  const hasMinutes = length === 5 || (length === 6 && byteAt(at + 3) === COLON)
  const hours = pairAt(at + 1, end)
  const minutes = hasMinutes ? pairAt(end - 2, end) : 0
  moment.seconds -= (sign === MINUS ? -60 : 60) * <i32>(60 * hours + minutes)
  return (hasMinutes || length === 3) && hours < 24 && minutes < 60
}

/** Whether the text is a time such as `1:45 PM` or `13:45:00.5+01:00`. */
export function scanClock(start: usize, end: usize): bool {
  let at = start + countDigits(start, end)
  let hour = valueOfDigits(start, at - start)
  const minute = pairAt(at + 1, end)
  if (at - start - 1 >= 2 || byteAt(at) !== COLON || minute >= 60) return false
  moment.hourDigits = at - start
  at += 3
  let second: u32 = 0
  moment.nanos = 0
  moment.hasSeconds = at < end && byteAt(at) === COLON
  if (moment.hasSeconds) {
    second = pairAt(at + 1, end)
    at += 3
    if (at < end && byteAt(at) === POINT) {
      const count = countDigits(++at, end)
      if (count === 0) return false
      moment.nanos = valueOfDigits(at, count) * tenTo(9 - count)
      at += count
      if (at < end && isDigit(byteAt(at))) moment.nanos += byteAt(at++) - ZERO
    }
  }
  const half = at + 3 <= end ? (load<u32>(at) & 0xffffff) | ((LOWER * 0x0101) << 8) : 0
  moment.hasHalf = half === AM || half === PM
  if (second >= 60 || (moment.hasHalf ? hour - 1 >= 12 : hour >= 24)) return false
  if (moment.hasHalf) {
    hour = (hour % 12) + (half === PM ? 12 : 0)
    at += 3
  }
  moment.seconds = 3600 * hour + 60 * minute + second
  moment.zone = NO_ZONE
  return at === end || scanZone(at, end)
}

/** Whether the text is a date such as `2024-01-31` or `1/31/2024`, with or without a time. The date may not exist. */
export function scanMoment(start: usize, end: usize): bool {
  const firstEnd = start + countDigits(start, end)
  const separator = byteAt(firstEnd)
  if (firstEnd === end || separator - MINUS > SLASH - MINUS) return false
  const secondEnd = firstEnd + 1 + countDigits(firstEnd + 1, end)
  if (secondEnd === end || secondEnd - firstEnd - 2 >= 2 || byteAt(secondEnd) !== separator) return false
  const at = secondEnd + 1 + countDigits(secondEnd + 1, end)
  const first = valueOfDigits(start, firstEnd - start)
  const second = valueOfDigits(firstEnd + 1, secondEnd - firstEnd - 1)
  const third = valueOfDigits(secondEnd + 1, at - secondEnd - 1)
  moment.separator = separator
  moment.isYearFirst = firstEnd - start === 4
  moment.isPadded = at - start === 10
  if (moment.isYearFirst) {
    if (at - secondEnd - 2 >= 2) return false
    moment.year = first
    moment.dayFirst = moment.monthFirst = daysOf(first, second, third)
  } else {
    if (firstEnd - start - 1 >= 2 || at - secondEnd - 1 !== 4) return false
    moment.year = third
    moment.dayFirst = daysOf(third, second, first)
    moment.monthFirst = daysOf(third, first, second)
  }
  if (at < end) return (byteAt(at) === UPPER_T || byteAt(at) === SPACE) && scanClock(at + 1, end)
  moment.hourDigits = 0
  moment.seconds = 0
  moment.nanos = 0
  moment.zone = NO_ZONE
  return true
}
