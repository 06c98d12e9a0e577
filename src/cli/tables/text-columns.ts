// How CSV and JSON text is read for a table that exists: as its types.

import type { Schema } from '../../iceberg/index.js'
import { childrenOf, parsePrimitive, type StructField, type Type } from '../../iceberg/schema/types.js'
import { type ColumnType, DOUBLE, INT64, STRING } from '../../import/values/column-type.js'
import type { KnownTypes } from '../sources.js'

const JSON_TEXT: ColumnType = { kind: 'json' }

function primitiveOf(type: string): ColumnType | undefined {
  const { name, parameters } = parsePrimitive(type)
  switch (name) {
    case 'boolean':
    case 'date':
    case 'binary':
      return { kind: name }
    case 'fixed':
      return { kind: 'binary' }
    case 'int':
      return { kind: 'integer', bits: 32, signed: true }
    case 'long':
      return INT64
    case 'float':
    case 'double':
      return DOUBLE
    case 'decimal':
      return { kind: 'decimal', precision: Number(parameters[0]), scale: Number(parameters[1]) }
    case 'time':
      return { kind: 'time', unit: 'MICROS', utc: false }
    case 'timestamp':
    case 'timestamp_ns':
      return { kind: 'timestamp', unit: 'MICROS', utc: false }
    // This type would take a time without a zone for UTC, which only the user may say.
    case 'timestamptz':
    case 'timestamptz_ns':
      return undefined
    case 'variant':
    case 'geometry':
    case 'geography':
      return JSON_TEXT
    default:
      return STRING
  }
}

/** A name matches without case, as in a query, unless that is ambiguous. */
function fieldFor(parent: Type, name: string): StructField | undefined {
  const alike = childrenOf(parent).filter(field => field.name.toLowerCase() === name.toLowerCase())
  return alike.length === 1 ? alike[0] : alike.find(field => field.name === name)
}

/** In CSV a nested value is JSON text. In JSON only a map is kept so, since its keys are no columns. */
function typeAt(parent: Type, [name, ...rest]: readonly string[], isJson: boolean): ColumnType | undefined {
  const type = name === undefined ? undefined : fieldFor(parent, name)?.type
  if (type === undefined) return undefined
  if (rest.length > 0) return typeAt(type, rest, isJson)
  if (typeof type === 'string') return primitiveOf(type)
  return isJson && type.type !== 'map' ? undefined : JSON_TEXT
}

export function knownTypesOf({ root }: Schema, isJson: boolean): KnownTypes {
  return path => typeAt(root, path, isJson)
}
