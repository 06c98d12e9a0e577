// A table's schema from what a caller has, and the check that a format version can hold it.

import { invalidArgument, isObject, showArgument } from '../../base/arguments.js'
import { InvalidArgumentError, locate } from '../../base/errors.js'
import { constantVector } from '../../expr/constants.js'
import type { DurationUnit, Field } from '../../schema/field.js'
import { FileSchema } from '../../schema/file-schema.js'
import { formatPath } from '../../schema/path.js'
import { type StoredField, storedFields } from '../../schema/stored-field.js'
import { converterFor } from '../../vector/convert.js'
import { noNulls } from '../../vector/vector.js'
import { isWideInteger } from '../../vector/wide-integers.js'
import { constantOfJson } from '../plan/values.js'
import { checkNewName, type NewType, nameOfType, spelled, VERSION_3_TYPES, withIds } from '../schema/changes.js'
import { DEFAULT_KEYS } from '../schema/defaults.js'
import { parquetSchemaOf } from '../schema/parquet-schema.js'
import { Schema } from '../schema/schema.js'
import {
  childrenOf,
  MAX_PRECISION,
  parsePrimitive,
  type StructField,
  type StructType,
  type Type,
  withChildren,
} from '../schema/types.js'

/** An Iceberg schema or its JSON, in which ids may be left out; a Parquet schema; or a scan, file or table that has one. */
export type SchemaInput =
  Schema | FileSchema | StructType | Extract<NewType, { type: 'struct' }> | { readonly schema: Schema | FileSchema }

/** Higher ids are those of metadata columns, such as `_row_id`. */
const MAX_FIELD_ID = 2 ** 31 - 201

/** Iceberg has no durations, so a column of them is a `long` whose doc keeps the unit. */
const DURATION_DOCS: Record<DurationUnit, string> = {
  SECONDS: 'A duration in seconds',
  MILLIS: 'A duration in milliseconds',
  MICROS: 'A duration in microseconds',
  NANOS: 'A duration in nanoseconds',
}

export const durationUnitOf = (doc: string | undefined): DurationUnit | undefined =>
  (Object.keys(DURATION_DOCS) as DurationUnit[]).find(unit => DURATION_DOCS[unit] === doc)

/** What the column's Iceberg type cannot say. Before version 3, a geometry is bare bytes. */
function docOf({ type }: Field, isVersion3: boolean): string | undefined {
  if (type.kind === 'integer') return type.duration && DURATION_DOCS[type.duration]
  if (type.kind !== 'binary' || !type.spatial || isVersion3) return undefined
  const { crs = 'OGC:CRS84', edges } = type.spatial
  return `WKB with ${edges.toLowerCase()} edges, in the reference system ${crs}`
}

/** The narrowest type that holds the field's values. Where none holds them all, each is checked as it is written. */
function typeOf(field: Field, path: readonly string[], isVersion3: boolean): NewType {
  const { type, children, column } = field as StoredField
  const inner = (child: Field): NewType => typeOf(child, [...path, child.name], isVersion3)
  const refusal = (reason: string): Error => new InvalidArgumentError(reason, { column: formatPath(path) })
  switch (type.kind) {
    case 'struct':
      return structOf(children, path, isVersion3)
    case 'list':
      return { type: 'list', element: inner(children[0]), 'element-required': isRequired(children[0]) }
    case 'map':
      return {
        type: 'map',
        key: inner(children[0]),
        value: inner(children[1]),
        'value-required': isRequired(children[1]),
      }
    case 'integer': {
      const bits = type.bits + Number(!type.signed)
      return bits <= 32 ? 'int' : bits <= 64 ? 'long' : 'decimal(20, 0)'
    }
    case 'float':
      return type.bits === 64 ? 'double' : 'float'
    case 'decimal': {
      const scale = Math.min(Math.max(type.scale, 0), MAX_PRECISION)
      const precision = Math.min(Math.max(type.precision - type.scale, 0) + scale, MAX_PRECISION)
      return isWideInteger(type) ? 'long' : `decimal(${precision}, ${scale})`
    }
    case 'timestamp':
      return `timestamp${type.utc ? 'tz' : ''}${isVersion3 && type.unit === 'NANOS' ? '_ns' : ''}`
    case 'int96':
      return 'timestamptz'
    case 'binary': {
      if (!type.spatial || !isVersion3) return column?.width ? `fixed[${column.width}]` : 'binary'
      const { crs, edges } = type.spatial
      if (/[,()]/.test(crs ?? ''))
        throw refusal('Iceberg takes the name of a reference system, and this one is spelled out')
      if (edges === 'PLANAR') return crs ? `geometry(${crs})` : 'geometry'
      return `geography(${crs ?? 'OGC:CRS84'}, ${edges.toLowerCase()})`
    }
    case 'json':
    case 'null':
      return 'string'
    case 'interval':
      throw refusal('Iceberg has no type for an interval; leave the column out')
    default:
      return type.kind
  }
}

const isRequired = ({ nullable, type }: Field): boolean => !nullable && type.kind !== 'null'

function structOf(fields: readonly Field[], parents: readonly string[], isVersion3: boolean): NewType {
  return {
    type: 'struct',
    fields: fields.map(field => ({
      name: field.name,
      required: isRequired(field),
      type: typeOf(field, [...parents, field.name], isVersion3),
      doc: docOf(field, isVersion3),
    })),
  }
}

function numbered(struct: NewType): Schema {
  let lastId = 0
  return new Schema(withIds(struct, () => ++lastId) as StructType, 0)
}

/** A default in the one form that the specification gives its type. Iceberg's Java reader takes no other. */
function checkedDefault(value: unknown, field: StructField, formatVersion: number): unknown {
  if (formatVersion < 3) throw new InvalidArgumentError('a default takes a table of format version 3')
  if (typeof field.type !== 'string' || /^(unknown|variant|geo)/.test(field.type))
    throw new InvalidArgumentError(`a column of the type ${nameOfType(field.type)} cannot have a default`)
  const [stored] = storedFields(parquetSchemaOf(new Schema({ type: 'struct', fields: [field] }, 0)))
  try {
    const vector = constantVector(
      constantOfJson(value, stored, () => null),
      stored,
      noNulls(1),
    )
    const [exact] = converterFor(stored, {})(vector, 0, 1)
    if (typeof exact === 'number' && !Number.isFinite(exact)) throw new InvalidArgumentError('JSON has no such number')
    if (stored.type.kind === 'timestamp') return String(exact).replace('Z', '+00:00')
    return stored.type.kind === 'binary' ? (value as string).toUpperCase() : exact
  } catch (cause) {
    const reason = `its default is no ${field.type} in the specification's JSON form: ${showArgument(value)}`
    throw new InvalidArgumentError(reason, { cause })
  }
}

/** A field that is about to join a table, with its types spelled as the specification has them. */
export function checkedField(field: StructField, path: readonly string[], formatVersion: number): StructField {
  try {
    if (field.id < 0 || field.id > MAX_FIELD_ID) throw invalidArgument('its id', `from 0 to ${MAX_FIELD_ID}`, field.id)
    const checked = { ...field, type: checkedType(field.type, path, formatVersion) }
    if (checked.type === 'unknown' && field.required)
      throw new InvalidArgumentError('the type unknown cannot be required')
    const keys = DEFAULT_KEYS.filter(key => (field[key] ?? null) !== null)
    return {
      ...checked,
      ...Object.fromEntries(keys.map(key => [key, checkedDefault(field[key], checked, formatVersion)])),
    }
  } catch (error) {
    throw locate(error, { column: formatPath(path) })
  }
}

function checkedType(type: Type, path: readonly string[], formatVersion: number): Type {
  if (typeof type === 'string') {
    if (formatVersion >= 3 || !VERSION_3_TYPES.includes(parsePrimitive(type).name)) return spelled(type)
    throw new InvalidArgumentError(`the type ${type} takes a table of format version 3`)
  }
  const fields = childrenOf(type)
  if (fields.length === 0) throw new InvalidArgumentError(`a ${path.length > 0 ? 'struct' : 'table'} needs a field`)
  const namesakes = new Map<string, StructField>()
  return withChildren(
    type,
    fields.map(field => {
      const [own, key] = [[...path, field.name], field.name.toLowerCase()]
      checkNewName(field.name, [namesakes.get(key) ?? []].flat(), formatPath(own))
      namesakes.set(key, field)
      return checkedField(field, own, formatVersion)
    }),
  )
}

function checked(schema: Schema, formatVersion: number): Schema {
  for (const id of schema.identifierFieldIds) {
    const { name, type } = schema.findField(id)
    let field = schema.findField(id)
    while (field.required && field.parent >= 0) field = schema.flat[field.parent]
    if (!field.required || !schema.inStructOnly(id) || typeof type !== 'string' || /^(float|double)$/i.test(type))
      throw new InvalidArgumentError('only a required primitive that is no float can identify rows', { column: name })
  }
  return new Schema(checkedType(schema.root, [], formatVersion) as StructType, 0, schema.identifierFieldIds)
}

/** The schema of a new table that is to hold these fields. Any ids that they have are another file's, and are not kept. */
export function schemaOfFields(fields: readonly Field[], formatVersion = 2): Schema {
  return checked(numbered(structOf(fields, [], formatVersion >= 3)), formatVersion)
}

/** The schema of a new table. */
export function schemaOf(input: SchemaInput, formatVersion = 2): Schema {
  const given: unknown = isObject(input) && 'schema' in input ? input.schema : input
  if (given instanceof FileSchema) return schemaOfFields(storedFields(given), formatVersion)
  if (given instanceof Schema) return checked(given, formatVersion)
  if (!isObject(given) || !Array.isArray(given.fields))
    throw invalidArgument('the schema', 'a Schema or its JSON, a FileSchema, or a scan', input)
  const hasIds = given.fields.some(field => field?.id !== undefined)
  return checked(hasIds ? Schema.fromJSON(given) : numbered({ type: 'struct', ...given } as NewType), formatVersion)
}
