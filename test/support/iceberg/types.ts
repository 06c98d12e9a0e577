// Iceberg's types as their JSON, and how each is stored in Parquet, in Avro and as a single value.

import * as w from '../writer/index.js'
import type { AvroSchema } from './avro.js'

export interface IcebergField {
  readonly id: number
  readonly name: string
  readonly required: boolean
  readonly type: IcebergType
  readonly doc?: string
  readonly 'initial-default'?: unknown
  readonly 'write-default'?: unknown
}

export type IcebergType =
  | string
  | { type: 'struct'; fields: readonly IcebergField[] }
  | { type: 'list'; 'element-id': number; element: IcebergType; 'element-required': boolean }
  | {
      type: 'map'
      'key-id': number
      key: IcebergType
      'value-id': number
      value: IcebergType
      'value-required': boolean
    }

/** Optional, unless `more` says otherwise. */
export function field(id: number, name: string, type: IcebergType, more?: Partial<IcebergField>): IcebergField {
  return { id, name, required: false, type, ...more }
}

export const structType = (...fields: IcebergField[]): IcebergType => ({ type: 'struct', fields })

export function listType(elementId: number, element: IcebergType, required = false): IcebergType {
  return { type: 'list', 'element-id': elementId, element, 'element-required': required }
}

export function mapType(keyId: number, key: IcebergType, valueId: number, value: IcebergType): IcebergType {
  return { type: 'map', 'key-id': keyId, key, 'value-id': valueId, value, 'value-required': false }
}

function childrenOf(type: IcebergType): readonly IcebergField[] {
  if (typeof type === 'string') return []
  if (type.type === 'struct') return type.fields
  if (type.type === 'list') {
    return [field(type['element-id'], 'element', type.element, { required: type['element-required'] })]
  }
  return [
    field(type['key-id'], 'key', type.key, { required: true }),
    field(type['value-id'], 'value', type.value, { required: type['value-required'] }),
  ]
}

export function allFields(fields: readonly IcebergField[]): IcebergField[] {
  return fields.flatMap(each => [each, ...allFields(childrenOf(each.type))])
}

/** The fields with these ids, and the structs on the way to them. */
export function selectFields(fields: readonly IcebergField[], ids: readonly number[]): IcebergField[] {
  return fields.flatMap(each => {
    if (ids.includes(each.id)) return each
    const inner = selectFields(childrenOf(each.type), ids)
    return inner.length > 0 ? { ...each, type: structType(...inner) } : []
  })
}

function timestamp(isAdjustedToUTC: boolean, unit: 'MICROS' | 'NANOS'): w.LeafType {
  return w.annotated(w.INT64, { logicalType: { TIMESTAMP: { isAdjustedToUTC, unit: { [unit]: {} } } } })
}

/** Takes days too. */
const DATE: w.LeafType<string | number> = {
  ...w.DATE,
  store: date => (typeof date === 'number' ? w.INT32.store(date) : w.DATE.store(date)),
}

const PRIMITIVES: Readonly<Record<string, readonly [w.LeafType, AvroSchema]>> = {
  boolean: [w.BOOLEAN, 'boolean'],
  int: [w.INT32, 'int'],
  long: [w.INT64, 'long'],
  float: [w.FLOAT, 'float'],
  double: [w.DOUBLE, 'double'],
  string: [w.STRING, 'string'],
  binary: [w.BINARY, 'bytes'],
  uuid: [w.UUID, { type: 'fixed', size: 16, logicalType: 'uuid' }],
  date: [DATE, { type: 'int', logicalType: 'date' }],
  time: [
    w.annotated(w.INT64, { logicalType: { TIME: { isAdjustedToUTC: false, unit: { MICROS: {} } } } }),
    { type: 'long', logicalType: 'time-micros' },
  ],
  timestamp: [timestamp(false, 'MICROS'), { type: 'long', logicalType: 'timestamp-micros', 'adjust-to-utc': false }],
  timestamptz: [timestamp(true, 'MICROS'), { type: 'long', logicalType: 'timestamp-micros', 'adjust-to-utc': true }],
  timestamp_ns: [timestamp(false, 'NANOS'), { type: 'long', logicalType: 'timestamp-nanos', 'adjust-to-utc': false }],
  timestamptz_ns: [timestamp(true, 'NANOS'), { type: 'long', logicalType: 'timestamp-nanos', 'adjust-to-utc': true }],
}

const numbersIn = (type: string): number[] => (type.match(/\d+/g) ?? []).map(Number)
const isDecimal = (type: string): boolean => type.startsWith('decimal')

/** Types that are not listed, such as geometry, are stored as binary. */
export function leafTypeOf(type: string): w.LeafType {
  if (type in PRIMITIVES) return PRIMITIVES[type][0]
  const [size, scale] = numbersIn(type)
  if (isDecimal(type))
    return w.decimal(size, scale, size <= 9 ? 'INT32' : size <= 18 ? 'INT64' : 'FIXED_LEN_BYTE_ARRAY')
  return type.startsWith('fixed') ? w.fixed(size) : w.BINARY
}

export function parquetSchemaOf(fields: readonly IcebergField[], hasIds = true): w.Field[] {
  function parquetType(type: IcebergType): w.Field['type'] {
    if (typeof type === 'string') return leafTypeOf(type)
    const children = parquetSchemaOf(childrenOf(type), hasIds)
    if (type.type === 'struct') return w.group(...children)
    return type.type === 'list' ? w.listOf(children[0]) : w.mapOf(children[0], children[1])
  }
  return fields
    .filter(({ type }) => type !== 'unknown')
    .map(({ id, name, required, type }) =>
      (required ? w.required : w.optional)(name, w.annotated(parquetType(type), hasIds ? { field_id: id } : {})),
    )
}

/** The binary single-value serialisation of a value as Parquet stores it, which differs only for decimals. */
export function singleValueOfStored(type: string, stored: Uint8Array): Uint8Array {
  if (!isDecimal(type)) return stored
  return w.decimal(38, 0, 'BYTE_ARRAY').store(String(leafTypeOf(type).sortKey?.(stored)))
}

/** Bytes are taken to be serialised already. */
export function singleValue(type: string, value: unknown): Uint8Array {
  return value instanceof Uint8Array ? value : singleValueOfStored(type, leafTypeOf(type).store(value))
}

/** `name` is for the types that Avro wants named. */
export function avroTypeOf(type: string, name: string): { schema: AvroSchema; encode(value: unknown): unknown } {
  const [size, scale] = numbersIn(type)
  if (isDecimal(type)) {
    const { element, store } = w.decimal(size, scale, 'FIXED_LEN_BYTE_ARRAY')
    const schema = { type: 'fixed', name, size: element.type_length, logicalType: 'decimal', precision: size, scale }
    return { schema, encode: store }
  }
  if (type.startsWith('fixed')) return { schema: { type: 'fixed', name, size }, encode: value => value }
  const [leaf, schema] = PRIMITIVES[type] ?? PRIMITIVES.binary
  if (type === 'uuid') return { schema: { ...(schema as object), type: 'fixed', name }, encode: leaf.store }
  return { schema, encode: type === 'date' ? value => w.signedOf(leaf.store(value)) : value => value }
}
