import { invalidArgument, type OptionCheck, oneOf, optionsOf } from '../base/arguments.js'
import type { Limits } from '../base/limits.js'
import type { Field } from '../schema/field.js'
import { Zone } from '../time/zone.js'
import type { Converter } from './vector.js'

/** Chooses the JavaScript type that each kind of column becomes. The first choice of each option is its default, and loses nothing. */
export interface ValueOptions {
  /** What 64-bit integers and durations become. `'number'` throws for a value past 2^53 - 1, which would lose digits. */
  readonly int64?: 'bigint' | 'number' | 'string'
  /** What decimals become. 19.90 is `'19.90'` as a string, the nearest double as a number, and `1990n` as a `bigint`. */
  readonly decimal?: 'string' | 'number' | 'bigint'
  /**
   * What timestamps become. `'date'` rounds down to the millisecond, and throws outside the range of a `Date`. `'bigint'` counts
   * the column's unit since 1970, which for INT96 is nanoseconds.
   */
  readonly timestamp?: 'timestamp' | 'date' | 'string' | 'bigint'
  /**
   * What a DATE becomes: ISO text, a `Date` at midnight UTC, or the number of days since 1970. Unless `time` is given, `'number'`
   * also makes a TIME the count of its unit since midnight.
   */
  readonly date?: 'string' | 'date' | 'number'
  /**
   * What a TIME becomes. `'bigint'` counts the column's unit since midnight, in rows, text and Arrow alike. It is the way to read
   * a TIME outside 00:00 to 24:00, such as a duration that fastparquet wrote, which has no ISO form and is otherwise an error.
   */
  readonly time?: 'string' | 'bigint'
  /** What JSON columns become. `'parse'` gives what `JSON.parse` would, to a depth of `limits.schemaDepth`. */
  readonly json?: 'string' | 'parse'
  /** What binary columns without an annotation become. `'string'` reads them as UTF-8. It does not apply to geometries. */
  readonly binary?: 'bytes' | 'string'
  /**
   * What geometries and geographies become: the bytes of their WKB, or GeoJSON geometries.
   *
   * `'geojson'` reads ISO's and PostGIS's forms of WKB. Coordinates are never reprojected, and rings keep their direction. Z is a
   * third coordinate, while M and an SRID are dropped. An empty geometry has `coordinates: []`, and an empty point is left out of
   * a `MultiPoint`. A triangle becomes a `Polygon`, and a TIN or a polyhedral surface a `MultiPolygon`. A curve is an
   * {@link UnsupportedError}. `limits.schemaDepth` bounds how deep collections nest, and `limits.rowValues` a geometry's size.
   */
  readonly geometry?: 'wkb' | 'geojson'
  /**
   * What lists of numbers become. `'typed'` gives a list of integers or floats, at any depth, as the typed array of its elements'
   * width and sign: a `Float32Array` for FLOAT and FLOAT16, a `BigInt64Array` for INT64, and so on. Each array has a buffer of its
   * own, so it is safe to keep, change or transfer.
   *
   * A null list is still `null`, but a null element throws, since a typed array cannot hold it. Other lists stay arrays, and so do
   * the arrays in a variant, and lists of 64-bit integers unless `int64` is `'bigint'`. A list of unsigned 8-bit integers is a
   * `Uint8Array`, which {@link stringify} and a writer without a schema take for bytes.
   */
  readonly list?: 'array' | 'typed'
  /**
   * What maps become. `'auto'` gives an object where the keys are strings, and otherwise a `Map`. In both, the last of several
   * equal keys wins. `'entries'` gives an array of `[key, value]` pairs, which keeps them all.
   */
  readonly map?: 'auto' | 'map' | 'entries'
  /** What happens to text that is not UTF-8. `'replace'` reads the invalid bytes as U+FFFD. */
  readonly invalidText?: 'error' | 'replace'
  /** The time zone of a writer that stored local time in INT96 columns, such as `'Europe/Paris'`. Without it they are read as UTC. */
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
  /** Present if `json` is `'parse'`. */
  readonly parseJson?: (text: string | null, limits?: Limits) => unknown
  /** Present if `list` is `'typed'`. */
  readonly typedLists?: (element: Field) => Converter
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
  list: oneOf('array', 'typed'),
  map: oneOf('auto', 'map', 'entries'),
  invalidText: oneOf('error', 'replace'),
  int96Zone(name, value) {
    if (typeof value !== 'string' || !Zone.named(value)) throw invalidArgument(name, 'a time zone', value)
  },
})
