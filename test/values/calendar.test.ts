import fc from 'fast-check'
import { expect, test } from 'vitest'
import { civilFromDays, daysFromCivil, gregorianFromHybrid } from '../../src/time/calendar.js'
import { formatDate, formatTimestamp } from '../../src/time/iso.js'
import { range } from '../support/reading.js'

const MILLIS_PER_DAY = 86_400_000
const DAYS_PER_400_YEARS = 146_097
/** The range of a `Date`. */
const anyDay = fc.integer({ min: -1e8, max: 1e8 })

function agreesWithDate(days: number): boolean {
  const date = new Date(days * MILLIS_PER_DAY)
  const civil = civilFromDays(days)
  return (
    civil.year === date.getUTCFullYear() &&
    civil.month === date.getUTCMonth() + 1 &&
    civil.day === date.getUTCDate() &&
    daysFromCivil(civil) === days
  )
}

test('days and dates convert as in Date, on every day of a 400-year cycle around the year 0', () => {
  expect(
    range(DAYS_PER_400_YEARS)
      .map(day => day - 800_000)
      .filter(day => !agreesWithDate(day)),
  ).toEqual([])
})

test('days and dates convert as in Date, over its whole range', () => {
  fc.assert(fc.property(anyDay, agreesWithDate), { seed: 1, numRuns: 2000 })
})

test('the calendar repeats every 400 years, past the range of a Date', () => {
  const property = fc.property(anyDay, fc.integer({ min: -730_000, max: 730_000 }), (days, cycles) => {
    const near = civilFromDays(days)
    expect(civilFromDays(days + cycles * DAYS_PER_400_YEARS)).toEqual({ ...near, year: near.year + 400 * cycles })
  })
  fc.assert(property, { seed: 1, numRuns: 1000 })
})

test('dates and timestamps print as toISOString does', () => {
  const property = fc.property(fc.date({ noInvalidDate: true }), date => {
    const seconds = Math.floor(date.getTime() / 1000)
    expect(formatTimestamp(seconds, date.getUTCMilliseconds() * 1e6, 3, true)).toBe(date.toISOString())
    expect(formatDate(Math.floor(seconds / 86_400))).toBe(date.toISOString().split('T')[0])
  })
  fc.assert(property, { seed: 1, numRuns: 1000 })
})

test('a Julian day becomes the Gregorian day of the same name', () => {
  // Walks the Julian calendar back from its last day, 4 October 1582, to before the year 0.
  const wrong: number[] = []
  let hybridDay = Date.parse('1582-10-14') / MILLIS_PER_DAY
  for (let year = 1582; year >= -5; year--) {
    const monthLengths = [31, year % 4 === 0 ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    for (let month = year === 1582 ? 9 : 11; month >= 0; month--) {
      const first = new Date(0).setUTCFullYear(year, month, 1) / MILLIS_PER_DAY
      // A 29 February that the Gregorian calendar lacks becomes 1 March, as in Spark.
      for (let day = year === 1582 && month === 9 ? 4 : monthLengths[month]; day >= 1; day--, hybridDay--) {
        if (gregorianFromHybrid(hybridDay) !== first + day - 1) wrong.push(hybridDay)
      }
    }
  }
  expect(wrong.slice(0, 5)).toEqual([])
})

test.each(['1582-10-15', '1600-02-29', '2024-01-31'])('%s is the same day in both calendars', iso => {
  const days = Date.parse(iso) / MILLIS_PER_DAY
  expect(gregorianFromHybrid(days)).toBe(days)
})
