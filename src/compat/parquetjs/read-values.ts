// Vectors to values in parquetjs's shapes. The fields are those of a plain schema: structs, repeated fields and leaves.

import { CorruptFileError, locate, messageOf } from '../../base/errors.js'
import { formatPath } from '../../schema/path.js'
import type { StoredField } from '../../schema/stored-field.js'
import { NANOS_PER_DAY, UNIX_EPOCH_JULIAN_DAY } from '../../time/calendar.js'
import { converterFor, structConverter } from '../../vector/convert.js'
import { exactNumber } from '../../vector/numbers.js'
import { type PlainObject, setOwn } from '../../vector/objects.js'
import { mapEntries, scalarConverter } from '../../vector/scalars.js'
import type { ValueOptions } from '../../vector/value-options.js'
import type { Converter, ListVector, StructVector } from '../../vector/vector.js'
import { asBuffer } from './buffer.js'
import type { Bson } from './peers.js'

export const SHAPES = ['@dsnp/parquetjs', 'parquetjs-lite', 'parquetjs'] as const
export type Shapes = (typeof SHAPES)[number]

export interface Reading {
  readonly shapes: Shapes
  /** parquetjs writes integers to INT96 columns, where every other writer puts timestamps. */
  readonly int96: 'integer' | 'timestamp'
  readonly invalidText: ValueOptions['invalidText']
  readonly bson?: Bson
}

const VALUES: ValueOptions = { decimal: 'number', timestamp: 'date', date: 'date', json: 'parse' }
const JULIAN_EPOCH_NANOS = BigInt(UNIX_EPOCH_JULIAN_DAY) * NANOS_PER_DAY

/** Undoes the reading of an integer as an instant. The sign of a negative one was taken for the day -1. */
function integerOfInt96(nanos: bigint): number {
  const stored = nanos + JULIAN_EPOCH_NANOS
  return Number(stored < 0n ? stored + NANOS_PER_DAY : stored)
}

function documentOf(bytes: Uint8Array, bson: Bson): unknown {
  try {
    return bson.deserialize(asBuffer(bytes))
  } catch (cause) {
    throw new CorruptFileError(`a BSON value does not parse: ${messageOf(cause)}`, { cause })
  }
}

function mapped<Value>(convert: Converter, change: (value: Value) => unknown): Converter {
  return (vector, start, end) => {
    const values = convert(vector, start, end)
    for (let i = 0; i < values.length; i++) if (values[i] !== null) values[i] = change(values[i] as Value)
    return values
  }
}

function leafConverter({ type, column }: StoredField, { shapes, int96, invalidText, bson }: Reading): Converter {
  const scalars = (options?: ValueOptions): Converter =>
    scalarConverter(type as Parameters<typeof scalarConverter>[0], { ...VALUES, invalidText, ...options })
  if (bson && column?.logicalType?.type === 'BSON')
    return mapped(scalars(), (bytes: Uint8Array) => documentOf(bytes, bson))
  if (type.kind === 'binary') return mapped(scalars(), asBuffer)
  if (type.kind === 'int96' && int96 === 'integer') return mapped(scalars({ timestamp: 'bigint' }), integerOfInt96)
  if (type.kind === 'integer' && type.bits === 64 && shapes === 'parquetjs') {
    return mapped(scalars(), (value: bigint) => exactNumber(value, "shapes: 'parquetjs'"))
  }
  return scalars()
}

function repeatedConverter(convertElements: Converter): Converter {
  return (vector, start, end) => {
    const { offsets, children } = vector as ListVector
    const base = offsets[start]
    const elements = convertElements(children[0], base, offsets[end])
    return mapEntries(vector, start, end, index =>
      offsets[index] === offsets[index + 1] ? null : elements.slice(offsets[index] - base, offsets[index + 1] - base),
    )
  }
}

function withoutNulls(fields: readonly StoredField[], children: readonly Converter[]): Converter {
  return (vector, start, end) => {
    const columns = (vector as StructVector).children.map((child, i) => children[i](child, start, end))
    return mapEntries(vector, start, end, index => {
      const object: PlainObject = {}
      for (let i = 0; i < columns.length; i++) {
        const value = columns[i][index - start]
        if (value !== null) setOwn(object, fields[i].name, value)
      }
      return object
    })
  }
}

function fieldConverter(field: StoredField, reading: Reading): Converter {
  const { type, children, column } = field
  if (type.kind === 'struct') return groupConverter(children, reading)
  if (type.kind === 'list') return repeatedConverter(fieldConverter(children[0], reading))
  if (!column) return converterFor(field, VALUES)
  const convert = leafConverter(field, reading)
  return (vector, start, end) => {
    try {
      return convert(vector, start, end)
    } catch (error) {
      throw locate(error, { column: formatPath(column.path) })
    }
  }
}

export function groupConverter(fields: readonly StoredField[], reading: Reading): Converter {
  const children = fields.map(field => fieldConverter(field, reading))
  return reading.shapes === '@dsnp/parquetjs'
    ? structConverter(fields, children, VALUES)
    : withoutNulls(fields, children)
}
