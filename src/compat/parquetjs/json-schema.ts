// From a JSON Schema to a schema definition.

import { UnsupportedError } from '../../index.js'
import { formatPath } from '../../low-level/index.js'
import type { FieldDefinition, ParquetType, SchemaDefinition } from './definition.js'
import { createListField, createStructField, createStructListField } from './field-builder.js'

interface JsonSchema {
  readonly type?: unknown
  readonly format?: string
  readonly items?: JsonSchema
  readonly properties?: Readonly<Record<string, JsonSchema>>
  readonly required?: readonly string[] | boolean
}

const SCALARS = new Map<unknown, ParquetType>([
  ['string', 'UTF8'],
  ['integer', 'INT64'],
  ['number', 'DOUBLE'],
  ['boolean', 'BOOLEAN'],
])

/** Each of these may bring fields that `properties` does not list. */
const COMBINATORS = ['$ref', 'allOf', 'anyOf', 'oneOf', 'extends', 'patternProperties']

const unsupported = (what: string, path: readonly string[]): UnsupportedError =>
  new UnsupportedError(`a JSON Schema with ${what} has no Parquet type`, { column: formatPath(path) || undefined })

function refuseCombinators(schema: JsonSchema, path: readonly string[]): void {
  const keyword = COMBINATORS.find(name => Object.hasOwn(schema, name))
  if (keyword) throw unsupported(keyword, path)
}

function scalarOf(schema: JsonSchema, path: readonly string[]): ParquetType {
  refuseCombinators(schema, path)
  const type = SCALARS.get(schema.type)
  if (!type) throw unsupported(`the type ${JSON.stringify(schema.type)}`, path)
  return type === 'UTF8' && schema.format === 'date-time' ? 'TIMESTAMP_MILLIS' : type
}

function fieldOf(schema: JsonSchema, optional: boolean, path: readonly string[]): FieldDefinition {
  if (schema.type === 'object') return createStructField(definitionOfJsonSchema(schema, path), optional)
  if (schema.type !== 'array') return { optional, type: scalarOf(schema, path) }
  const { items = {} } = schema
  if (items.type === 'object') return createStructListField(definitionOfJsonSchema(items, path), optional)
  return createListField(scalarOf(items, path), optional)
}

export function definitionOfJsonSchema(schema: JsonSchema, path: readonly string[] = []): SchemaDefinition {
  refuseCombinators(schema, path)
  const { properties, required } = schema
  if (!properties) throw unsupported('no properties', path)
  const isRequired = (name: string): boolean => (Array.isArray(required) ? required.includes(name) : required === true)
  return Object.fromEntries(
    Object.entries(properties).map(([name, field]) => [name, fieldOf(field, !isRequired(name), [...path, name])]),
  )
}
