import { invalidArgument, type OptionCheck, oneOf, optionsOf } from '../base/arguments.js'
import type { Limits } from '../base/limits.js'
import { Zone } from '../time/zone.js'
import type { Converter } from './vector.js'

/** Which JavaScript type each kind of column becomes. The first choice of each is the default, and loses nothing. */
export interface ValueOptions {
  /** `'number'` throws past 2^53. */
  readonly int64?: 'bigint' | 'number' | 'string'
  /** `'number'` is the nearest double; `'bigint'` is unscaled. */
  readonly decimal?: 'string' | 'number' | 'bigint'
  /** `'date'` throws out of range; `'bigint'` counts the column's unit, nanoseconds for INT96. */
  readonly timestamp?: 'timestamp' | 'date' | 'string' | 'bigint'
  /** `'number'` is days since 1970 for a DATE, and the column's unit since midnight for a TIME. A TIME has no `Date`. */
  readonly date?: 'string' | 'date' | 'number'
  /** `'bigint'` counts the column's unit since midnight, also outside a day. By default a TIME follows `date`. */
  readonly time?: 'string' | 'bigint'
  /** `'parse'` gives what `JSON.parse` would. */
  readonly json?: 'string' | 'parse'
  /** `'string'` reads binary that has no annotation as UTF-8. */
  readonly binary?: 'bytes' | 'string'
  /** `'geojson'` leaves out M coordinates. */
  readonly geometry?: 'wkb' | 'geojson'
  /** By default an object where the keys are strings, and otherwise a `Map`. */
  readonly map?: 'auto' | 'map' | 'entries'
  /** `'replace'` reads bytes that are not UTF-8 as U+FFFD. */
  readonly invalidText?: 'error' | 'replace'
  /** The zone whose wall clock INT96 values show, for writers that stored local time, such as `'Europe/Paris'`. */
  readonly int96Zone?: string
}

/** The options, and what else it takes to make values of some fields. */
export interface Reading extends ValueOptions {
  readonly limits?: Limits
  /** What the scan was given, to which a writer of its batches keeps too. */
  readonly threads?: number
  /** Present if a field is a variant. */
  readonly variants?: Converter
  /** Present if a field is a geometry, and is not to stay bytes. */
  readonly geometries?: Converter
}

export const checkValueOptions: OptionCheck = optionsOf<ValueOptions>({
  int64: oneOf('bigint', 'number', 'string'),
  decimal: oneOf('string', 'number', 'bigint'),
  timestamp: oneOf('timestamp', 'date', 'string', 'bigint'),
  date: oneOf('string', 'date', 'number'),
  time: oneOf('string', 'bigint'),
  json: oneOf('string', 'parse'),
  binary: oneOf('bytes', 'string'),
  geometry: oneOf('wkb', 'geojson'),
  map: oneOf('auto', 'map', 'entries'),
  invalidText: oneOf('error', 'replace'),
  int96Zone(name, value) {
    if (typeof value !== 'string' || !Zone.named(value)) throw invalidArgument(name, 'a time zone', value)
  },
})
