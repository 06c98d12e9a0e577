// Short plain numbers and ISO dates, as nearly all values are. Each is told and read in one look, without a pattern.

import { SECONDS_PER_DAY } from '../../time/calendar.js'
import { daysOf } from './moments.js'
import { pointOf, SAFE_LENGTH } from './numerals.js'

const SPACE = 0x20
const PLUS = 0x2b
const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const COLON = 0x3a
const UPPER_T = 0x54
const UPPER_Z = 0x5a

const POWERS_OF_TEN = Array.from({ length: SAFE_LENGTH + 1 }, (_, power) => Number(`1e${power}`))
const DATE_LENGTH = '2024-01-31'.length
const SECONDS_LENGTH = '2024-01-31T13:45:00'.length
const MICRO_DIGITS = 6
/** The years of the fast path. Within them, a double holds a count of microseconds, and 64 bits one of nanoseconds. */
const FIRST_YEAR = 1700
const LAST_YEAR = 2200

/** Digits with at most a minus and a point. A double holds them, so one division rounds as `Number` does. Else NaN. */
export function usualNumber(text: string): number {
  const { length } = text
  if (length === 0 || length > SAFE_LENGTH) return Number.NaN
  const start = text.charCodeAt(0) === MINUS ? 1 : 0
  let unscaled = 0
  let scale = 0
  for (let i = start; i < length; i++) {
    const digit = text.charCodeAt(i) - ZERO
    if (digit >= 0 && digit <= 9) unscaled = 10 * unscaled + digit
    else if (digit === POINT - ZERO && scale === 0 && i > start && i < length - 1) scale = length - i - 1
    else return Number.NaN
  }
  if (length === start) return Number.NaN
  return (start === 1 ? -unscaled : unscaled) / POWERS_OF_TEN[scale]
}

/** -1 unless they are all digits. */
function digitsAt(text: string, start: number, end: number): number {
  let value = 0
  for (let i = start; i < end; i++) {
    const digit = text.charCodeAt(i) - ZERO
    if (digit < 0 || digit > 9) return -1
    value = 10 * value + digit
  }
  return value
}

function daysAtStart(text: string): number | undefined {
  if (text.charCodeAt(4) !== MINUS || text.charCodeAt(7) !== MINUS) return undefined
  const year = digitsAt(text, 0, 4)
  if (year < FIRST_YEAR || year > LAST_YEAR) return undefined
  return daysOf(year, digitsAt(text, 5, 7), digitsAt(text, 8, 10))
}

/** Days since 1970, of a date alone. */
export const usualDays = (text: string): number | undefined =>
  text.length === DATE_LENGTH ? daysAtStart(text) : undefined

/** Where the digits after a timestamp's seconds end. */
function endOfClock(text: string): number {
  if (text.length === SECONDS_LENGTH || text.charCodeAt(SECONDS_LENGTH) !== POINT) return SECONDS_LENGTH
  let end = SECONDS_LENGTH + 1
  while (end < text.length && digitsAt(text, end, end + 1) >= 0) end++
  return end
}

/** For text that has `usualMicros`. */
export const hasZone = (text: string): boolean => endOfClock(text) < text.length

/** Seconds east of UTC, for nothing, `Z`, `+01`, `+0100` or `+01:00` at the end. Else NaN. */
function offsetAt(text: string, start: number): number {
  const length = text.length - start
  if (length === 0) return 0
  const sign = text.charCodeAt(start)
  if (length === 1 && sign === UPPER_Z) return 0
  const hasMinutes = length === 5 || (length === 6 && text.charCodeAt(start + 3) === COLON)
  if ((sign !== PLUS && sign !== MINUS) || (length !== 3 && !hasMinutes)) return Number.NaN
  const hours = digitsAt(text, start + 1, start + 3)
  const minutes = hasMinutes ? digitsAt(text, text.length - 2, text.length) : 0
  if ((hours | minutes) < 0 || hours > 23 || minutes > 59) return Number.NaN
  return (sign === MINUS ? -60 : 60) * (60 * hours + minutes)
}

/** Microseconds since 1970, of a date with seconds, up to six more digits, and maybe a zone. Else NaN. */
export function usualMicros(text: string): number {
  if (text.length < SECONDS_LENGTH) return Number.NaN
  const days = daysAtStart(text)
  const between = text.charCodeAt(DATE_LENGTH)
  const hasColons = text.charCodeAt(13) === COLON && text.charCodeAt(16) === COLON
  if (days === undefined || (between !== UPPER_T && between !== SPACE) || !hasColons) return Number.NaN
  const hour = digitsAt(text, 11, 13)
  const minute = digitsAt(text, 14, 16)
  const second = digitsAt(text, 17, 19)
  if ((hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 59) return Number.NaN
  const end = endOfClock(text)
  const whole = 1e6 * (days * SECONDS_PER_DAY + 3600 * hour + 60 * minute + second - offsetAt(text, end))
  if (end === SECONDS_LENGTH) return whole
  const digits = end - SECONDS_LENGTH - 1
  if (digits < 1 || digits > MICRO_DIGITS) return Number.NaN
  return whole + digitsAt(text, SECONDS_LENGTH + 1, end) * POWERS_OF_TEN[MICRO_DIGITS - digits]
}

// A form is a small number. Values of one form all show the same of their column's type.

export const NO_FORM = 0
const [BOOLEAN_FORM, DATE_FORM, LOCAL_FORM, UTC_FORM] = [1, 2, 3, 4]

export function momentForm(text: string): number {
  if (usualDays(text) !== undefined) return DATE_FORM
  if (Number.isNaN(usualMicros(text))) return NO_FORM
  return hasZone(text) ? UTC_FORM : LOCAL_FORM
}

/** A number's is made of its digits before and after the point, its sign, and whether it starts with a zero. */
function numberForm(text: string): number {
  const { length } = text
  const point = length > SAFE_LENGTH ? -1 : pointOf(text)
  if (point < 0) return NO_FORM
  const start = text.charCodeAt(0) === MINUS ? 1 : 0
  return (point << 6) | ((length - point) << 2) | (start << 1) | (text.charCodeAt(start) === ZERO ? 1 : 0)
}

export const formOf = (text: string): number =>
  numberForm(text) || momentForm(text) || (text === 'true' || text === 'false' ? BOOLEAN_FORM : NO_FORM)
