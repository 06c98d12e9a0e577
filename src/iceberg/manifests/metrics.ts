// A file's column metrics: five maps from column id, which Avro stores as arrays of pairs.

import type { Cursor } from '../avro/cursor.js'
import { binary, type Decoder, integer, itemReader, nullable, type Reader } from '../avro/decoders.js'
import { findField, optional, record, required, type WantedFields } from '../avro/record.js'
import type { AvroType } from '../avro/schema.js'
import { isInteger, skipValue } from '../avro/skip.js'
import { knownCount } from './common-fields.js'

export interface ColumnMetrics {
  values?: number
  nulls?: number
  nans?: number
  lower?: Uint8Array
  upper?: Uint8Array
}

/** Parallel to the ids that were asked for. */
type ByColumn<T> = readonly (T | undefined)[] | undefined

type Counts = ByColumn<number>
type Bounds = ByColumn<Uint8Array>
type MetricMaps = [values: Counts, nulls: Counts, nans: Counts, lower: Bounds, upper: Bounds]

/** Ids below this are looked up in a table, which is several times as fast as a search or a `Map`. */
const MAX_TABLED_ID = 4096

/** Decodes the metrics of some columns, and passes over those of the others. */
export class MetricsDecoder {
  readonly #ids: readonly number[]
  /** Where each small id first is in `#ids`, or -1. */
  readonly #places: Int32Array
  /** Where each of `#ids` first is, since one may be asked for twice. */
  readonly #firstPlaces: readonly number[]
  readonly #hasLargeIds: boolean

  constructor(ids: readonly number[]) {
    const tabled = ids.filter(id => id >= 0 && id < MAX_TABLED_ID)
    this.#ids = ids
    this.#places = new Int32Array(Math.max(-1, ...tabled) + 1).fill(-1)
    for (const id of tabled) this.#places[id] = ids.indexOf(id)
    this.#firstPlaces = ids.map(id => ids.indexOf(id))
    this.#hasLargeIds = tabled.length < ids.length
  }

  fields(): WantedFields<MetricMaps> {
    return [
      optional(109, 'value_counts', this.#map(119, integer)),
      optional(110, 'null_value_counts', this.#map(121, integer)),
      optional(137, 'nan_value_counts', this.#map(138, integer)),
      optional(125, 'lower_bounds', this.#map(126, binary)),
      optional(128, 'upper_bounds', this.#map(129, binary)),
    ]
  }

  /** Turns the values of `fields` into one object for each column that has any. */
  byColumn([values, nulls, nans, lower, upper]: Readonly<MetricMaps>): (ColumnMetrics | undefined)[] {
    return this.#firstPlaces.map(place => {
      const metrics: ColumnMetrics = {
        values: knownCount(values?.[place]),
        nulls: knownCount(nulls?.[place]),
        nans: knownCount(nans?.[place]),
        lower: lower?.[place],
        upper: upper?.[place],
      }
      const any = metrics.values ?? metrics.nulls ?? metrics.nans ?? metrics.lower ?? metrics.upper
      return any === undefined ? undefined : metrics
    })
  }

  #placeOf(id: number): number {
    if (id >= 0 && id < this.#places.length) return this.#places[id]
    return this.#hasLargeIds ? this.#ids.indexOf(id) : -1
  }

  /** The id of a map's values follows that of its keys. */
  #map<T>(keyId: number, decoder: Decoder<T>): Decoder<ByColumn<T>> {
    const key = required(keyId, 'key', integer)
    const value = optional(keyId + 1, 'value', decoder)
    return (type, name) => {
      if (this.#ids.length === 0) return cursor => void skipValue(cursor, type)
      const pair = type.kind === 'array' && type.items.kind === 'record' ? type.items : undefined
      if (pair?.fields.length === 2) {
        const [first, second] = pair.fields
        if (findField(pair, key) === first && findField(pair, value) === second && isInteger(first.type)) {
          return this.#keyFirstReader(second.type, nullable(decoder)(second.type, name))
        }
      }
      const readPairs = itemReader(
        record([key, value], (id, item) => ({ id, item })),
        type,
        name,
      )
      return cursor => {
        const items = new Array<T | undefined>(this.#ids.length)
        readPairs(cursor, ({ id, item }) => {
          const place = this.#placeOf(id)
          if (place >= 0) items[place] = item
        })
        return items
      }
    }
  }

  /** For the layout that every known writer uses, where a key tells whether its value is wanted. */
  #keyFirstReader<T>(valueType: AvroType, readValue: Reader<T | undefined>): Reader<ByColumn<T>> {
    const isCount = isInteger(valueType)
    const isBound = valueType.kind === 'bytes'
    return (cursor: Cursor) => {
      const items = new Array<T | undefined>(this.#ids.length)
      for (let count = cursor.itemCount(); count > 0; count = cursor.itemCount()) {
        for (; count > 0; count--) {
          const place = this.#placeOf(cursor.integer())
          if (place >= 0) items[place] = readValue(cursor)
          else if (isCount) cursor.skipIntegers(1)
          else if (isBound) cursor.skip(cursor.integer())
          else skipValue(cursor, valueType)
        }
      }
      return items
    }
  }
}
