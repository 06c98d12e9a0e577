// How Iceberg's specification stores each type in Parquet.

import { FileSchema } from '../../schema/file-schema.js'
import { EDGE_ALGORITHMS, type TimeUnit } from '../../schema/parquet-types.js'
import { SchemaElement, type SchemaElementInit } from '../../schema/schema-element.js'
import type { Schema } from './schema.js'
import { childrenOf, parsePrimitive, type StructField } from './types.js'

const timestamp = (unit: TimeUnit, isAdjustedToUTC: boolean): SchemaElementInit => ({
  type: 'INT64',
  logicalType: { type: 'TIMESTAMP', unit, isAdjustedToUTC },
})

const PLAIN_TYPES = new Map<string, SchemaElementInit>([
  ['boolean', { type: 'BOOLEAN' }],
  ['int', { type: 'INT32' }],
  ['long', { type: 'INT64' }],
  ['float', { type: 'FLOAT' }],
  ['double', { type: 'DOUBLE' }],
  ['date', { type: 'INT32', logicalType: { type: 'DATE' } }],
  ['time', { type: 'INT64', logicalType: { type: 'TIME', unit: 'MICROS', isAdjustedToUTC: false } }],
  ['timestamp', timestamp('MICROS', false)],
  ['timestamptz', timestamp('MICROS', true)],
  ['timestamp_ns', timestamp('NANOS', false)],
  ['timestamptz_ns', timestamp('NANOS', true)],
  ['string', { type: 'BYTE_ARRAY', logicalType: { type: 'STRING' } }],
  ['uuid', { type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 16, logicalType: { type: 'UUID' } }],
  ['binary', { type: 'BYTE_ARRAY' }],
  ['variant', { numChildren: 2, logicalType: { type: 'VARIANT', specificationVersion: 1 } }],
])

const ALWAYS_NULL: SchemaElementInit = { type: 'INT32', repetitionType: 'OPTIONAL', logicalType: { type: 'NULL' } }

const VARIANT_PARTS = [
  { name: 'metadata', type: 'BYTE_ARRAY', repetitionType: 'REQUIRED' },
  { name: 'value', type: 'BYTE_ARRAY', repetitionType: 'REQUIRED' },
] as const

function decimal(precision: number, scale: number): SchemaElementInit {
  const logicalType = { type: 'DECIMAL', precision, scale } as const
  if (precision <= 18) return { type: precision <= 9 ? 'INT32' : 'INT64', logicalType }
  return { type: 'FIXED_LEN_BYTE_ARRAY', typeLength: Math.ceil((precision * Math.log2(10) + 1) / 8), logicalType }
}

function storageOf(type: string): SchemaElementInit {
  const { name, parameters } = parsePrimitive(type)
  const [first, second] = parameters
  const crs = first ? { crs: first } : {}
  switch (name) {
    case 'decimal':
      return decimal(Number(first), Number(second))
    case 'fixed':
      return { type: 'FIXED_LEN_BYTE_ARRAY', typeLength: Number(first) }
    case 'geometry':
      return { type: 'BYTE_ARRAY', logicalType: { type: 'GEOMETRY', ...crs } }
    case 'geography': {
      const algorithm = EDGE_ALGORITHMS.find(known => known === second?.toUpperCase())
      return { type: 'BYTE_ARRAY', logicalType: { type: 'GEOGRAPHY', ...crs, ...(algorithm && { algorithm }) } }
    }
    default:
      return (parameters.length === 0 && PLAIN_TYPES.get(name)) || ALWAYS_NULL
  }
}

function elementsOf({ id, name, required, type }: StructField): SchemaElementInit[] {
  const own = { name, fieldId: id, repetitionType: required ? 'REQUIRED' : 'OPTIONAL' } as const
  if (typeof type === 'string') {
    const storage = storageOf(type)
    return [{ ...own, ...storage }, ...(storage.logicalType?.type === 'VARIANT' ? VARIANT_PARTS : [])]
  }
  const children = childrenOf(type)
  const below = children.flatMap(elementsOf)
  if (type.type === 'struct') return [{ ...own, numChildren: children.length }, ...below]
  const isList = type.type === 'list'
  return [
    { ...own, numChildren: 1, logicalType: { type: isList ? 'LIST' : 'MAP' } },
    { name: isList ? 'list' : 'key_value', repetitionType: 'REPEATED', numChildren: children.length },
    ...below,
  ]
}

/** A type that is not known is, like `unknown`, a column of nulls. */
export function parquetSchemaOf(schema: Schema): FileSchema {
  const { fields } = schema.root
  const elements = fields.flatMap(elementsOf).map(init => new SchemaElement(init))
  return FileSchema.fromSchemaElements([SchemaElement.root('table', fields.length), ...elements])
}
