import { parseDays, parseTime, parseTimestamp } from '../../expr/exact-text.js'
import { FRACTION_DIGITS, UNITS_PER_SECOND } from '../../schema/field.js'
import type { TimeUnit } from '../../schema/parquet-types.js'
import { NANOS_PER_SECOND, SECONDS_PER_DAY } from '../../time/calendar.js'
import { isTimestamp, type Timestamp } from '../../time/timestamp.js'
import { isDate, isRecord, misfit } from './misfit.js'
import { type Store, scaled, storeWord } from './store.js'

const UNIT_NAMES: Record<TimeUnit, string> = { MILLIS: 'milliseconds', MICROS: 'microseconds', NANOS: 'nanoseconds' }

/** A few thousand days cover most columns, and parsing one costs ten lookups. */
const MAX_KNOWN_DAYS = 1 << 14

export function dateStore(): Store {
  const known = new Map<string, number | undefined>()
  function daysOfText(text: string): number | undefined {
    if (known.size > MAX_KNOWN_DAYS) known.clear()
    return known.get(text) ?? known.set(text, parseDays(text)).get(text)
  }
  return (view, at, value) => {
    const days =
      typeof value === 'string' ? daysOfText(value) : isDate(value) ? value.getTime() / (1000 * SECONDS_PER_DAY) : value
    if (typeof days !== 'number' || days !== (days | 0))
      throw misfit(value, isDate(value) ? 'a day: it is not at midnight in UTC' : 'a date, such as 2024-01-31')
    view.setInt32(at, days, true)
  }
}

export function timeStore(unit: TimeUnit): Store {
  const perDay = SECONDS_PER_DAY * UNITS_PER_SECOND[unit]
  return (view, at, value) => {
    const exact = typeof value === 'string' && parseTime(value)
    const given = exact ? scaled(exact, FRACTION_DIGITS[unit]) : value
    const units = typeof given === 'bigint' ? Number(given) : (given as number)
    if (!Number.isInteger(units) || units < 0 || units > perDay)
      throw misfit(value, `a time of day in whole ${UNIT_NAMES[unit]}, such as 13:45:00`)
    if (unit === 'MILLIS') view.setInt32(at, units, true)
    else storeWord(view, at, units)
  }
}

const ZONE = /[T ][\d:.]+ ?(?:Z|[+-][\d:]+)$/i

/** Gives a value as a count of the unit, of any size. */
function timestampReader(unit: TimeUnit, isUtc: boolean): (value: unknown) => number | bigint {
  const perSecond = UNITS_PER_SECOND[unit]
  const perMilli = perSecond / 1000
  const nanosPerUnit = 1e9 / perSecond

  /** An instant and a wall-clock time differ by a zone, which only the caller knows. */
  function checkZone(value: unknown, hasZone: boolean): void {
    if (hasZone === isUtc) return
    throw misfit(
      value,
      isUtc ? 'an instant: it has no zone, such as Z' : 'a wall-clock time, which the column holds: it has a zone',
    )
  }

  function unitsOfText(text: string): bigint | undefined {
    const exact = parseTimestamp(text)
    if (!exact) throw misfit(text, `a timestamp, such as 2024-01-31T13:45:00${isUtc ? 'Z' : ''}`)
    checkZone(text, ZONE.test(text))
    return scaled(exact, FRACTION_DIGITS[unit])
  }

  function unitsOfParts(seconds: number, nanos: number): number | bigint | undefined {
    const fraction = nanos / nanosPerUnit
    if (!Number.isInteger(fraction)) return undefined
    const whole = seconds * perSecond
    return Math.abs(whole) < 2 ** 52 ? whole + fraction : BigInt(seconds) * BigInt(perSecond) + BigInt(fraction)
  }

  /** Undefined if the value is finer than the unit. */
  function unitsOf(value: unknown): number | bigint | undefined {
    if (typeof value === 'bigint') return value
    if (typeof value === 'string') return unitsOfText(value)
    if (isTimestamp(value)) {
      checkZone(value, (value as Partial<Timestamp>).isUtc ?? isUtc)
      return unitsOfParts(value.epochSeconds, value.nanos)
    }
    // Only in milliseconds do JavaScript's count and the column's agree.
    if (unit === 'MILLIS' && Number.isSafeInteger(value)) return value as number
    const millis = isDate(value) ? value.getTime() : Number.NaN
    if (Number.isNaN(millis))
      throw misfit(value, `a Timestamp, a valid Date, ISO text or a bigint of ${UNIT_NAMES[unit]}`)
    const seconds = Math.floor(millis / 1000)
    return unitsOfParts(seconds, (millis - seconds * 1000) * 1e6)
  }

  return value => {
    const quick = value instanceof Date ? value.getTime() * perMilli : Number.NaN
    const units = Number.isSafeInteger(quick) ? quick : unitsOf(value)
    if (units === undefined) throw misfit(value, `in whole ${UNIT_NAMES[unit]}`)
    return units
  }
}

export function timestampStore(unit: TimeUnit, isUtc: boolean): Store {
  const unitsOf = timestampReader(unit, isUtc)
  return (view, at, value) => {
    const units = unitsOf(value)
    if (typeof units === 'number') storeWord(view, at, units)
    else if (BigInt.asIntN(64, units) === units) view.setBigInt64(at, units, true)
    else throw misfit(value, `within 64 bits of ${UNIT_NAMES[unit]}`)
  }
}

export function int96Store(): Store {
  const nanosOf = timestampReader('NANOS', true)
  return (view, at, value) => {
    const nanos = BigInt(nanosOf(value))
    // Spark reads INT96 as 64 bits of microseconds, so an instant must fit those.
    if (BigInt.asIntN(64, nanos / 1000n) !== nanos / 1000n) throw misfit(value, 'within 64 bits of microseconds')
    const fraction = ((nanos % NANOS_PER_SECOND) + NANOS_PER_SECOND) % NANOS_PER_SECOND
    view.setBigInt64(at, fraction, true)
    view.setBigInt64(at + 8, (nanos - fraction) / NANOS_PER_SECOND, true)
  }
}

const INTERVAL_PARTS = ['months', 'days', 'milliseconds']

export const storeInterval: Store = (view, at, value) => {
  const isInterval = isRecord(value) && Object.keys(value).every(key => INTERVAL_PARTS.includes(key))
  for (const [i, part] of INTERVAL_PARTS.entries()) {
    const count = isInterval ? (value[part] ?? 0) : undefined
    if (typeof count !== 'number' || count !== count >>> 0)
      throw misfit(value, 'an interval: { months, days, milliseconds }, each a whole number from 0 to 2^32 - 1')
    view.setUint32(at + 4 * i, count, true)
  }
}
