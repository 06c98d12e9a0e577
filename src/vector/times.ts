// Dates, times and timestamps to JavaScript values.

import { CorruptFileError } from '../base/errors.js'
import { FRACTION_DIGITS, UNITS_PER_SECOND } from '../schema/field.js'
import type { TimeUnit } from '../schema/parquet-types.js'
import { NANOS_PER_SECOND, SECONDS_PER_DAY } from '../time/calendar.js'
import { type FractionDigits, formatDate, formatTime, formatTimestamp } from '../time/iso.js'
import { dateFromMillis, Timestamp } from '../time/timestamp.js'
import { Zone } from '../time/zone.js'
import { type EntryReader, wordAt } from './numbers.js'
import type { ValueOptions } from './value-options.js'
import { type Converter, type FixedVector, halvesOf, isValid } from './vector.js'

export function dateReader({ date = 'string' }: ValueOptions): EntryReader<FixedVector> {
  return vector => {
    const days = vector.values as Int32Array
    if (date === 'number') return index => days[index]
    if (date === 'string') return index => formatDate(days[index])
    return index => dateFromMillis(days[index] * SECONDS_PER_DAY * 1000, () => formatDate(days[index]))
  }
}

/** Some writers store durations as TIME. */
export function notTimeOfDay(units: number | bigint, unit: TimeUnit): CorruptFileError {
  const advice = "values: { time: 'bigint' } or --time-as-integer makes a scan give the stored numbers"
  return new CorruptFileError(`${units} ${unit.toLowerCase()} after midnight is not a time of day; ${advice}`)
}

export function timeReader(unit: TimeUnit, { date, time }: ValueOptions): EntryReader<FixedVector> {
  const perSecond = UNITS_PER_SECOND[unit]
  const isNumber = date === 'number' && time === undefined
  return ({ values }) => {
    if (time === 'bigint') return index => BigInt(values[index])
    const halves = halvesOf(values)
    return index => {
      const units = unit === 'MILLIS' ? halves[index] : wordAt(halves, index)
      if (isNumber && Number.isSafeInteger(units)) return units
      // SQL allows 24:00:00.
      if (units < 0 || units > SECONDS_PER_DAY * perSecond) throw notTimeOfDay(values[index], unit)
      return formatTime(Math.floor(units / perSecond), (units % perSecond) * (1e9 / perSecond), FRACTION_DIGITS[unit])
    }
  }
}

type FromInstant = (seconds: number, nanos: number) => unknown

function fromInstant(isUtc: boolean, digits: FractionDigits, { timestamp }: ValueOptions): FromInstant {
  if (timestamp === 'string') return (seconds, nanos) => formatTimestamp(seconds, nanos, digits, isUtc)
  if (timestamp === 'bigint') return (seconds, nanos) => BigInt(seconds) * NANOS_PER_SECOND + BigInt(nanos)
  if (timestamp !== 'date') return (seconds, nanos) => new Timestamp(seconds, nanos, isUtc, digits)
  return (seconds, nanos) =>
    dateFromMillis(seconds * 1000 + Math.floor(nanos / 1e6), () => formatTimestamp(seconds, nanos, digits, isUtc))
}

/** Long division in three digits of 32, 16 and 16 bits, each step exact in a double. */
function fromLargeCount(high: number, low: number, perSecond: number, make: FromInstant): unknown {
  const first = Math.floor(high / perSecond)
  const middle = (high - first * perSecond) * 0x10000 + (low >>> 16)
  const second = Math.floor(middle / perSecond)
  const last = (middle - second * perSecond) * 0x10000 + (low & 0xffff)
  const third = Math.floor(last / perSecond)
  const nanos = ((last - third * perSecond) * (1e9 / perSecond)) | 0
  const upper = (first * 0x10000 + second) * 0x10000
  const odd = Number.isSafeInteger(upper + third) ? 0 : third & 1
  return make(compact(upper + (third - odd)), (nanos + odd * 1e9) | 0)
}

/** The same number, in the form that the engine stores without a box if it can. */
const compact = (number: number): number => ((number | 0) === number ? number | 0 : number)

/** With a high half below this, a count is under 2^52, and one division splits it exactly. */
const SMALL_HIGH = 2 ** 20

export function timestampConverter(unit: TimeUnit, isUtc: boolean, options: ValueOptions): Converter {
  const perSecond = UNITS_PER_SECOND[unit]
  const nanosPerUnit = 1e9 / perSecond
  const make = fromInstant(isUtc, FRACTION_DIGITS[unit], options)
  return (vector, start, end) => {
    const halves = halvesOf((vector as FixedVector).values)
    const out = new Array<unknown>(end - start)
    for (let i = start; i < end; i++) {
      const high = halves[2 * i + 1]
      if (!isValid(vector.validity, i)) out[i - start] = null
      else if (Math.abs(high) >= SMALL_HIGH) out[i - start] = fromLargeCount(high, halves[2 * i], perSecond, make)
      else {
        const count = wordAt(halves, i)
        const seconds = Math.floor(count / perSecond)
        out[i - start] = make(compact(seconds), ((count - seconds * perSecond) * nanosPerUnit) | 0)
      }
    }
    return out
  }
}

export function int96Reader(options: ValueOptions): EntryReader<FixedVector> {
  const zone = options.int96Zone === undefined ? undefined : Zone.named(options.int96Zone)
  const make = fromInstant(true, 9, options)
  return ({ values }) => {
    const halves = halvesOf(values)
    return index => {
      const seconds = wordAt(halves, 2 * index + 1)
      return make(zone ? zone.instantOf(seconds) : seconds, halves[4 * index])
    }
  }
}
