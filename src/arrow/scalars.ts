// The Arrow type of each scalar type, and how its vectors get there.

import * as arrow from '@uwdata/flechette'
import { SchemaIncompatibleError, UnsupportedError } from '../base/errors.js'
import { DEFAULT_CRS, parseProjJson } from '../schema/crs.js'
import type { Field, ScalarType, Spatial } from '../schema/field.js'
import type { TimeUnit } from '../schema/parquet-types.js'
import { formatPath } from '../schema/path.js'
import type { StoredField } from '../schema/stored-field.js'
import { Zone } from '../time/zone.js'
import { enumCategoriesOf } from '../vector/categories.js'
import { flatten } from '../vector/take.js'
import type { InvalidText } from '../vector/text.js'
import type { ValueOptions } from '../vector/value-options.js'
import {
  type BytesVector,
  checkVectorBytes,
  type DictionaryVector,
  type FixedVector,
  type Vector,
} from '../vector/vector.js'
import { asInt64, isWideInteger } from '../vector/wide-integers.js'
import { type Mapping, nullsOf } from './arrays.js'
import { TextDictionary } from './dictionary.js'
import {
  checkTimes,
  countInstants,
  narrowFloats,
  packBooleans,
  type Rewrite,
  widenDecimals,
  widenIntervals,
} from './fixed-values.js'
import { validText } from './utf8.js'

// The metadata of the extension `geoarrow.wkb`.
function crsOf(crs: string): { crs?: unknown; crs_type?: string } {
  const definition = parseProjJson(crs)
  if (definition) return { crs: definition, crs_type: 'projjson' }
  // Unlike Parquet, GeoArrow means an unknown system by none.
  if (crs.startsWith('srid:')) return crs === 'srid:0' ? {} : { crs: crs.slice('srid:'.length), crs_type: 'srid' }
  return /^(?!projjson:)\w+:\w+$/.test(crs) ? { crs, crs_type: 'authority_code' } : { crs }
}

function geoArrowMetadata({ crs, edges }: Spatial): string {
  return JSON.stringify({ ...crsOf(crs || DEFAULT_CRS), edges: edges === 'PLANAR' ? undefined : edges.toLowerCase() })
}

export interface Settings {
  readonly values: ValueOptions
  /** Whether rows are unsorted, and none is left out, whose values unused categories would give away. */
  readonly hasFileDictionaries: boolean
  /** The files' dictionaries of an ordered categorical whose rows are sorted. */
  categoriesOf(path: readonly string[]): readonly BytesVector[]
  int96UnitOf(path: readonly string[]): TimeUnit
  /** For a column whose Arrow type is a fixed-size list. */
  hasFixedSize(path: readonly string[]): boolean
  /** Of a categorical that claims one. An enum's list of categories is its order. */
  hasOrder(path: readonly string[]): boolean
  hasDictionary(path: readonly string[], field: Field): boolean
}

const UNITS = {
  SECONDS: arrow.TimeUnit.SECOND,
  MILLIS: arrow.TimeUnit.MILLISECOND,
  MICROS: arrow.TimeUnit.MICROSECOND,
  NANOS: arrow.TimeUnit.NANOSECOND,
}
const FLOATS = { 16: arrow.float16, 32: arrow.float32, 64: arrow.float64 }
const MAX_DIGITS = { 128: 38, 256: 76 }

/** Text and binary may be stored at a fixed length too. */
function bytesOf(vector: Vector, field: Field): BytesVector {
  const flat = flatten(vector, field) as FixedVector | BytesVector
  if (flat.kind === 'bytes') return flat
  const width = flat.values.length / flat.length
  const offsets = new Int32Array(flat.length + 1)
  for (let i = 1; i < offsets.length; i++) offsets[i] = i * width
  return { kind: 'bytes', ...nullsOf(flat), offsets, values: flat.values as Uint8Array }
}

/** A constant is a dictionary of one entry, and need not be written out. */
function entriesOf(vector: Vector, field: Field): BytesVector | DictionaryVector {
  if (vector.kind === 'dictionary') return vector
  if (vector.kind !== 'constant' || vector.value?.kind !== 'bytes') return bytesOf(vector, field)
  return { kind: 'dictionary', ...nullsOf(vector), indices: new Int32Array(vector.length), dictionary: vector.value }
}

function plainText(field: Field, invalid: InvalidText): Mapping {
  return { type: arrow.utf8(), toArray: vector => validText(bytesOf(vector, field), invalid) }
}

function dictionaryText(field: Field, invalid: InvalidText, path: readonly string[], settings: Settings): Mapping {
  const details = (field as StoredField).arrow
  const hasOrder = settings.hasOrder(path)
  const type = arrow.dictionary(arrow.utf8(), arrow.int32(), hasOrder && details?.dictionary?.ordered)
  const listed = hasOrder && enumCategoriesOf(details)
  const declared = listed ? [listed] : settings.categoriesOf(path)
  const followsSource = settings.hasFileDictionaries && details?.dictionary !== undefined
  return {
    type,
    toArray(vector, dictionaries) {
      const dictionary = dictionaries.get(type) ?? new TextDictionary(invalid)
      dictionaries.set(type, dictionary)
      for (const categories of declared) dictionary.declare(categories)
      if (!listed && followsSource && vector.kind === 'dictionary') dictionary.declare(vector.dictionary)
      const values = dictionary.indicesOf(entriesOf(vector, field))
      if (listed && dictionary.entries.length > listed.length)
        throw new SchemaIncompatibleError('a value is not among the categories that ARROW:schema lists for the enum')
      // A required field has index 0 where its struct is null, and that must be an entry.
      if (!field.nullable && vector.length > 0 && dictionary.entries.length === 0)
        dictionary.add(new Uint8Array(0), 0, 0)
      return { ...nullsOf(vector), values, dictionary }
    },
  }
}

function binary(field: Field): Mapping {
  const width = (field as StoredField).column?.width
  if (!width) return { type: arrow.binary(), toArray: vector => bytesOf(vector, field) }
  return {
    type: arrow.fixedSizeBinary(width),
    toArray(vector) {
      const flat = flatten(vector, field) as FixedVector | BytesVector
      if (flat.kind === 'fixed') return { ...nullsOf(flat), values: flat.values }
      // A column that the file lacks has no bytes under its nulls.
      const values = new Uint8Array(checkVectorBytes(width * flat.length))
      for (let i = 0; i < flat.length; i++)
        values.set(flat.values.subarray(flat.offsets[i], flat.offsets[i + 1]), i * width)
      return { ...nullsOf(flat), values }
    },
  }
}

export function scalarMapping(field: Field, type: ScalarType, path: readonly string[], settings: Settings): Mapping {
  const { invalidText, int96Zone } = settings.values
  const invalidOr = (fault: InvalidText): InvalidText => (invalidText === 'replace' ? 'replace' : fault)
  const text = (fault: InvalidText): Mapping =>
    settings.hasDictionary(path, field)
      ? dictionaryText(field, invalidOr(fault), path, settings)
      : plainText(field, invalidOr(fault))
  const instantZone = (field as StoredField).arrow?.zone ?? 'UTC'
  const fixed = (arrowType: arrow.DataType, rewrite: Rewrite = ({ values }) => values): Mapping => ({
    type: arrowType,
    toArray: vector => ({ ...nullsOf(vector), values: rewrite(flatten(vector, field) as FixedVector) }),
  })
  switch (type.kind) {
    case 'null':
      return { type: arrow.nullType(), toArray: ({ length }) => ({ length, nullCount: length, validity: undefined }) }
    case 'boolean':
      return fixed(arrow.bool(), packBooleans)
    case 'integer':
      if (type.duration) return fixed(arrow.duration(UNITS[type.duration]))
      return fixed(arrow.int(type.bits as arrow.IntBitWidth, type.signed))
    case 'float':
      return fixed(FLOATS[type.bits](), type.bits === 16 ? narrowFloats : undefined)
    case 'decimal': {
      if (isWideInteger(type)) return fixed(arrow.int64(), vector => asInt64(vector, formatPath(path)))
      const { precision, scale } = type
      if (precision > MAX_DIGITS[256]) {
        throw new UnsupportedError(`Arrow's decimals hold ${MAX_DIGITS[256]} digits, and this one has ${precision}`)
      }
      // Parquet forbids it too, and flechette cannot read one.
      if (scale < 0) throw new UnsupportedError(`a decimal with the scale ${scale} cannot be written as Arrow`)
      const bits = precision > MAX_DIGITS[128] ? 256 : 128
      return fixed(arrow.decimal(precision, scale, bits), widenDecimals(precision, bits))
    }
    case 'date':
      return fixed(arrow.dateDay())
    case 'time':
      if (settings.values.time === 'bigint') return fixed(type.unit === 'MILLIS' ? arrow.int32() : arrow.int64())
      return fixed(arrow.time(UNITS[type.unit]), checkTimes(type.unit))
    case 'timestamp':
      return fixed(arrow.timestamp(UNITS[type.unit], type.utc ? instantZone : null))
    case 'int96': {
      const zone = int96Zone === undefined ? undefined : Zone.named(int96Zone)
      const unit = settings.int96UnitOf(path)
      return fixed(arrow.timestamp(UNITS[unit], instantZone), countInstants(unit, zone))
    }
    case 'interval':
      return fixed(arrow.interval(arrow.IntervalUnit.MONTH_DAY_NANO), widenIntervals)
    case 'uuid':
      return { ...fixed(arrow.fixedSizeBinary(16)), extension: 'arrow.uuid' }
    case 'json':
      // The extension's storage may not be a dictionary.
      return { ...plainText(field, invalidOr('corrupt')), extension: 'arrow.json' }
    case 'string':
      return text('corrupt')
    case 'binary':
      if (type.spatial)
        return { ...binary(field), extension: 'geoarrow.wkb', extensionMetadata: geoArrowMetadata(type.spatial) }
      return settings.values.binary === 'string' ? text('not-text') : binary(field)
  }
}
