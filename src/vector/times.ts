// Dates, times and timestamps to JavaScript values.

import { CorruptFileError } from '../base/errors.js'
import { FRACTION_DIGITS, UNITS_PER_SECOND } from '../schema/field.js'
import type { TimeUnit } from '../schema/parquet-types.js'
import { SECONDS_PER_DAY } from '../time/calendar.js'
import { type FractionDigits, formatDate, formatTime, formatTimestamp } from '../time/iso.js'
import { dateFromMillis, Timestamp } from '../time/timestamp.js'
import { Zone } from '../time/zone.js'
import { type EntryReader, wordAt } from './numbers.js'
import type { ValueOptions } from './value-options.js'
import { type FixedVector, halvesOf } from './vector.js'

export function dateReader({ date = 'string' }: ValueOptions): EntryReader<FixedVector> {
  return vector => {
    const days = vector.values as Int32Array
    if (date === 'number') return index => days[index]
    if (date === 'string') return index => formatDate(days[index])
    return index => dateFromMillis(days[index] * SECONDS_PER_DAY * 1000, () => formatDate(days[index]))
  }
}

export function timeReader(unit: TimeUnit, options: ValueOptions): EntryReader<FixedVector> {
  const perSecond = UNITS_PER_SECOND[unit]
  return ({ values }) => {
    const halves = halvesOf(values)
    return index => {
      const units = unit === 'MILLIS' ? halves[index] : wordAt(halves, index)
      // SQL allows 24:00:00.
      if (units < 0 || units > SECONDS_PER_DAY * perSecond) {
        throw new CorruptFileError(`${values[index]} ${unit.toLowerCase()} after midnight is not a time of day`)
      }
      if (options.date === 'number') return units
      return formatTime(Math.floor(units / perSecond), (units % perSecond) * (1e9 / perSecond), FRACTION_DIGITS[unit])
    }
  }
}

type FromInstant = (seconds: number, nanos: number) => unknown

function fromInstant(isUtc: boolean, digits: FractionDigits, { timestamp }: ValueOptions): FromInstant {
  if (timestamp === 'string') return (seconds, nanos) => formatTimestamp(seconds, nanos, digits, isUtc)
  if (timestamp === 'bigint') return (seconds, nanos) => BigInt(seconds) * 1_000_000_000n + BigInt(nanos)
  if (timestamp !== 'date') return (seconds, nanos) => new Timestamp(seconds, nanos, isUtc, digits)
  return (seconds, nanos) =>
    dateFromMillis(seconds * 1000 + Math.floor(nanos / 1e6), () => formatTimestamp(seconds, nanos, digits, isUtc))
}

export function timestampReader(unit: TimeUnit, isUtc: boolean, options: ValueOptions): EntryReader<FixedVector> {
  if (options.timestamp === 'bigint')
    return ({ values }) =>
      index =>
        values[index]
  const perSecond = UNITS_PER_SECOND[unit]
  const nanosPerUnit = 1e9 / perSecond
  const make = fromInstant(isUtc, FRACTION_DIGITS[unit], options)
  return ({ values }) => {
    const halves = halvesOf(values)
    return index => {
      // Long division in three digits of 32, 16 and 16 bits, each step exact in a double.
      const high = halves[2 * index + 1]
      const low = halves[2 * index]
      const first = Math.floor(high / perSecond)
      const middle = (high - first * perSecond) * 0x10000 + (low >>> 16)
      const second = Math.floor(middle / perSecond)
      const last = (middle - second * perSecond) * 0x10000 + (low & 0xffff)
      const third = Math.floor(last / perSecond)
      const nanos = ((last - third * perSecond) * nanosPerUnit) | 0
      const upper = (first * 0x10000 + second) * 0x10000
      const odd = Number.isSafeInteger(upper + third) ? 0 : third & 1
      return make(upper + (third - odd), nanos + odd * 1e9)
    }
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
