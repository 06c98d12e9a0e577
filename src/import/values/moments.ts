// Dates and times as people write them.

import { daysFromCivil } from '../../time/calendar.js'

export type DateOrder = 'dmy' | 'mdy' | 'ymd'

export interface Clock {
  readonly seconds: number
  readonly nanos: number
  readonly hasSeconds: boolean
  /** Seconds east of UTC, where a zone is given. */
  readonly offset: number | undefined
}

interface Day {
  /** Days since 1970, under each order in which the date exists. One that leaves no doubt has the same under both. */
  readonly dmy: number | undefined
  readonly mdy: number | undefined
  readonly hasShortYear: boolean
}

export interface Moment {
  readonly day: Day
  readonly clock: Clock | undefined
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ')
const MONTH_NUMBERS = new Map<string, number>([
  ...MONTHS.flatMap((name, i) => [name, name.slice(0, 3)].map(spelling => [spelling, i + 1] as const)),
  ['sept', 9],
])
const MONTH_DAYS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]

const TIME = '(?:(?:T|,? +)(\\d\\d?:.+))?$'
const WEEKDAY = '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?'
const NUMERIC = new RegExp(`^(\\d{4}|\\d\\d?)([-/.])(\\d\\d?)\\2(\\d{4}|\\d\\d?)${TIME}`)
const DAY_THEN_NAME = new RegExp(
  `^${WEEKDAY}(\\d\\d?)(?:st|nd|rd|th|\\.)?[-/ ]?([a-z]{3,9})[.,]?[-/ ]?(\\d{4}|\\d\\d)${TIME}`,
  'i',
)
const NAME_THEN_DAY = new RegExp(`^${WEEKDAY}([a-z]{3,9})\\.?[- ](\\d\\d?)(?:st|nd|rd|th)?,?[- ](\\d{4})${TIME}`, 'i')
const CLOCK =
  /^(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?(?:\s?([ap])m)?(?: ?(z|utc|gmt)|(?: ?(?:utc|gmt)?)([-+])([01]\d|2[0-3])(?::?([0-5]\d))?)?$/i

const ISO_TIME = String.raw`\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?`
const ISO_FORM = new RegExp(
  String.raw`^(?:${ISO_TIME}|\d{4}-\d\d-\d\d(?:[T ]${ISO_TIME}(?:Z| UTC|[-+]\d\d(?::?\d\d)?)?)?)$`,
)

/** ISO 8601's extended form, also with a space for its `T`, and ` UTC` for its `Z` as BigQuery writes it. */
export const hasIsoForm = (text: string): boolean => ISO_FORM.test(text)

const nanosOf = (fraction: string | undefined): number => (fraction ? Number(fraction.padEnd(9, '0')) : 0)

export function clockOf(text: string): Clock | undefined {
  const match = CLOCK.exec(text)
  if (!match) return undefined
  const [, hourText, minute, second, fraction, half, utc, sign, zoneHours, zoneMinutes = '0'] = match
  let hour = Number(hourText)
  if (half ? hour < 1 || hour > 12 : hour > 23) return undefined
  if (half) hour = (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0)
  const offset = (sign === '-' ? -60 : 60) * (60 * Number(zoneHours) + Number(zoneMinutes))
  return {
    seconds: 3600 * hour + 60 * Number(minute) + (second ? Number(second) : 0),
    nanos: nanosOf(fraction),
    hasSeconds: second !== undefined,
    offset: utc ? 0 : sign ? offset : undefined,
  }
}

/** Two digits are a year from 1969 to 2068, as in POSIX. */
const yearOf = (text: string): number => Number(text) + (text.length === 4 ? 0 : Number(text) < 69 ? 2000 : 1900)

function daysOf(year: number, month: number, day: number): number | undefined {
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0)
  const exists = day >= 1 && day <= MONTH_DAYS[month - 1] && (isLeap || month !== 2 || day < 29)
  return exists ? daysFromCivil({ year, month, day }) : undefined
}

function certainDay(year: string, month: number | undefined, day: string): Day {
  const days = daysOf(yearOf(year), month ?? 0, Number(day))
  return { dmy: days, mdy: days, hasShortYear: year.length === 2 }
}

function numericDay([, a, separator, b, c]: RegExpExecArray, order: DateOrder | undefined): Day | undefined {
  if (a.length === 4 || (order === 'ymd' && a.length === 2 && c.length <= 2))
    return c.length <= 2 ? certainDay(a, Number(b), c) : undefined
  const hasShortYear = c.length === 2
  // 1.2.10 is a version.
  if (c.length === 1 || (hasShortYear && separator === '.' && a.length + b.length < 4)) return undefined
  const dmy = order === 'mdy' ? undefined : daysOf(yearOf(c), Number(b), Number(a))
  // Where dates have points, the day comes first.
  const isDayFirst = order === 'dmy' || (separator === '.' && dmy !== undefined)
  return { dmy, mdy: isDayFirst ? undefined : daysOf(yearOf(c), Number(a), Number(b)), hasShortYear }
}

function withClock(day: Day | undefined, time: string | undefined): Moment | undefined {
  if (!day || (day.dmy ?? day.mdy) === undefined) return undefined
  const clock = time === undefined ? undefined : clockOf(time)
  return time === undefined || clock ? { day, clock } : undefined
}

/** A date, with or without a time. Given an order, it is read in no other. */
export function momentOf(text: string, order: DateOrder | undefined): Moment | undefined {
  const numeric = NUMERIC.exec(text)
  if (numeric) return withClock(numericDay(numeric, order), numeric[5])
  const dayFirst = DAY_THEN_NAME.exec(text)
  const named = dayFirst ?? NAME_THEN_DAY.exec(text)
  if (!named) return undefined
  const [day, month] = dayFirst ? [named[1], named[2]] : [named[2], named[1]]
  return withClock(certainDay(named[3], MONTH_NUMBERS.get(month.toLowerCase()), day), named[4])
}
