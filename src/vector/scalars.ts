// Vectors of scalars to JavaScript values.

import type { DataType, ScalarType } from '../schema/field.js'
import { decimalReader, type EntryReader, int64Reader } from './numbers.js'
import { decodeOne, decodeTexts, type InvalidText } from './text.js'
import { dateReader, int96Reader, timeReader, timestampConverter } from './times.js'
import type { Reading, ValueOptions } from './value-options.js'
import {
  type BytesVector,
  type Converter,
  type DictionaryVector,
  type FixedVector,
  isValid,
  type Nulls,
  type Vector,
} from './vector.js'

/** A parsed INTERVAL. */
export interface Interval {
  months: number
  days: number
  milliseconds: number
}

export function mapEntries(
  { validity }: Nulls,
  start: number,
  end: number,
  read: (index: number) => unknown,
): unknown[] {
  const out = new Array<unknown>(end - start)
  for (let i = start; i < end; i++) out[i - start] = isValid(validity, i) ? read(i) : null
  return out
}

export function withNulls(out: unknown[], { validity }: Nulls, start: number): unknown[] {
  if (validity) for (let i = 0; i < out.length; i++) if (!isValid(validity, start + i)) out[i] = null
  return out
}

function each<V extends Vector>(reader: EntryReader<V>): Converter {
  return (vector, start, end) => mapEntries(vector, start, end, reader(vector as V))
}

// The commonest types have loops of their own: in a shared one, the call for each entry cannot be inlined.

const storedValues: Converter = (vector, start, end) => {
  const { values, validity } = vector as FixedVector
  const out = new Array<unknown>(end - start)
  for (let i = start; i < end; i++) out[i - start] = isValid(validity, i) ? values[i] : null
  return out
}

/** Whether a vector's typed array holds the very values that the type's converter gives. */
export function isStoredAsIs(type: DataType, { int64 = 'bigint' }: ValueOptions): boolean {
  return (
    type.kind === 'float' ||
    (type.kind === 'integer' && (type.bits < 64 || (type.becomes?.int64 ?? int64) === 'bigint'))
  )
}

const booleans = each<FixedVector>(
  ({ values }) =>
    index =>
      values[index] !== 0,
)

const intervals = each<FixedVector>(vector => (index): Interval => {
  const values = vector.values as Uint32Array
  return { months: values[3 * index], days: values[3 * index + 1], milliseconds: values[3 * index + 2] }
})

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'))

const uuids = each<FixedVector>(vector => index => {
  const bytes = vector.values as Uint8Array
  let text = ''
  for (let i = 0; i < 16; i++)
    text += (i === 4 || i === 6 || i === 8 || i === 10 ? '-' : '') + HEX[bytes[16 * index + i]]
  return text
})

/** A view of one entry's bytes. */
function bytesAt(vector: FixedVector | BytesVector | DictionaryVector, index: number): Uint8Array {
  if (vector.kind === 'dictionary') return bytesAt(vector.dictionary, vector.indices[index])
  if (vector.kind === 'bytes') return vector.values.subarray(vector.offsets[index], vector.offsets[index + 1])
  const width = vector.values.length / vector.length
  return (vector.values as Uint8Array).subarray(index * width, (index + 1) * width)
}

const binaries = each<BytesVector>(vector => index => bytesAt(vector, index).slice())

function texts(invalid: InvalidText): Converter {
  // An entry is decoded when a row first uses it, since a scan may keep few rows of a large dictionary.
  const decoded = new WeakMap<BytesVector, (string | undefined)[]>()
  function fromDictionary({ indices, dictionary, validity }: DictionaryVector, start: number, end: number): unknown[] {
    const strings = decoded.get(dictionary) ?? new Array<string | undefined>(dictionary.length)
    decoded.set(dictionary, strings)
    const out = new Array<unknown>(end - start)
    for (let i = start; i < end; i++) {
      const entry = indices[i]
      const hasValue = isValid(validity, i)
      if (hasValue) strings[entry] ??= decodeOne(bytesAt(dictionary, entry), invalid)
      out[i - start] = hasValue ? strings[entry] : null
    }
    return out
  }
  const fromFixed = each<FixedVector>(vector => index => decodeOne(bytesAt(vector, index), invalid))
  return (vector, start, end) => {
    if (vector.kind === 'bytes') return withNulls(decodeTexts(vector, start, end, invalid), vector, start)
    return vector.kind === 'dictionary' ? fromDictionary(vector, start, end) : fromFixed(vector, start, end)
  }
}

export function scalarConverter(type: ScalarType, options: Reading): Converter {
  const textsOr = (invalid: InvalidText): Converter => texts(options.invalidText === 'replace' ? 'replace' : invalid)
  switch (type.kind) {
    case 'null':
      return (_vector, start, end) => new Array(end - start).fill(null)
    case 'boolean':
      return booleans
    case 'integer':
      return isStoredAsIs(type, options) ? storedValues : each(int64Reader(type.signed, options))
    case 'float':
      return storedValues
    case 'decimal':
      return each(decimalReader(type.precision, type.scale, options))
    case 'date':
      return each(dateReader(options))
    case 'time':
      return each(timeReader(type.unit, options))
    case 'timestamp':
      return options.timestamp === 'bigint' ? storedValues : timestampConverter(type.unit, type.utc, options)
    case 'int96':
      return each(int96Reader(options))
    case 'interval':
      return intervals
    case 'uuid':
      return uuids
    case 'binary':
      if (type.spatial) return options.geometries ?? binaries
      return options.binary === 'string' ? textsOr('not-text') : binaries
    case 'string':
      return textsOr('corrupt')
    case 'json': {
      const asTexts = textsOr('corrupt')
      if (options.json !== 'parse') return asTexts
      const parseJson = options.parseJson as NonNullable<Reading['parseJson']>
      return (...range) => asTexts(...range).map(text => parseJson(text as string | null, options.limits))
    }
  }
}
