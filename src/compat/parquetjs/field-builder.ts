/**
 * Shorthands for the fields of a schema. Each field is optional unless you pass `false`.
 *
 * @module
 */

import type { FieldDefinition, ParquetType, SchemaDefinition, TimeType } from './definition.js'

type Shorthand = (optional?: boolean, options?: FieldDefinition) => FieldDefinition

const shorthand =
  (type: ParquetType): Shorthand =>
  (optional = true, options = {}) => ({ ...options, optional, type })

/** Defines a UTF8 field. */
export const createStringField: Shorthand = shorthand('UTF8')
/** Defines a BOOLEAN field. */
export const createBooleanField: Shorthand = shorthand('BOOLEAN')
/** Defines a FLOAT field. */
export const createFloatField: Shorthand = shorthand('FLOAT')
/** Defines a DOUBLE field. */
export const createDoubleField: Shorthand = shorthand('DOUBLE')
/** Defines a TIMESTAMP_MILLIS field. */
export const createTimestampField: Shorthand = shorthand('TIMESTAMP_MILLIS')

/** Defines an INT32 or INT64 field. */
export function createIntField(size: 32 | 64, optional?: boolean, options?: FieldDefinition): FieldDefinition {
  return shorthand(`INT${size}`)(optional, options)
}

/** Defines a FLOAT field, as parquetjs does despite the name. For exact values, define one of the type DECIMAL. */
export function createDecimalField(precision: number, optional?: boolean, options?: FieldDefinition): FieldDefinition {
  return createFloatField(optional, { ...options, precision })
}

/** Defines a time of day in the given unit. */
export function createTimeField(time: TimeType, optional?: boolean, options?: FieldDefinition): FieldDefinition {
  return createIntField(time.unit.MILLIS ? 32 : 64, optional, { ...options, logicalType: { TIME: time } })
}

/** Defines a group of fields. */
export function createStructField(fields: SchemaDefinition, optional = true): FieldDefinition {
  return { optional, fields }
}

function listOf(element: FieldDefinition, optional: boolean): FieldDefinition {
  return { type: 'LIST', optional, fields: { list: { repeated: true, fields: { element } } } }
}

/** Defines a list of groups. */
export function createStructListField(fields: SchemaDefinition, optional = true): FieldDefinition {
  return listOf({ fields }, optional)
}

/** Defines a list of values of one type. */
export function createListField(type: ParquetType, optional = true, options?: FieldDefinition): FieldDefinition {
  return listOf({ optional: true, ...options, type }, optional)
}
