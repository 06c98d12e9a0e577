// Shorthands for field definitions. Each field is optional unless it is told otherwise.

import type { FieldDefinition, ParquetType, SchemaDefinition, TimeType } from './definition.js'

type Shorthand = (optional?: boolean, options?: FieldDefinition) => FieldDefinition

const shorthand =
  (type: ParquetType): Shorthand =>
  (optional = true, options = {}) => ({ ...options, optional, type })

export const createStringField: Shorthand = shorthand('UTF8')
export const createBooleanField: Shorthand = shorthand('BOOLEAN')
export const createFloatField: Shorthand = shorthand('FLOAT')
export const createDoubleField: Shorthand = shorthand('DOUBLE')
export const createTimestampField: Shorthand = shorthand('TIMESTAMP_MILLIS')

export function createIntField(size: 32 | 64, optional?: boolean, options?: FieldDefinition): FieldDefinition {
  return shorthand(`INT${size}`)(optional, options)
}

/** Despite the name, parquetjs makes this a FLOAT. */
export function createDecimalField(precision: number, optional?: boolean, options?: FieldDefinition): FieldDefinition {
  return createFloatField(optional, { ...options, precision })
}

export function createTimeField(time: TimeType, optional?: boolean, options?: FieldDefinition): FieldDefinition {
  return createIntField(time.unit.MILLIS ? 32 : 64, optional, { ...options, logicalType: { TIME: time } })
}

export function createStructField(fields: SchemaDefinition, optional = true): FieldDefinition {
  return { optional, fields }
}

function listOf(element: FieldDefinition, optional: boolean): FieldDefinition {
  return { type: 'LIST', optional, fields: { list: { repeated: true, fields: { element } } } }
}

export function createStructListField(fields: SchemaDefinition, optional = true): FieldDefinition {
  return listOf({ fields }, optional)
}

export function createListField(type: ParquetType, optional = true, options?: FieldDefinition): FieldDefinition {
  return listOf({ optional: true, ...options, type }, optional)
}
