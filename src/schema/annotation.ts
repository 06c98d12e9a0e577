// What an element's annotations, new or legacy, say about it.

import { type ConvertedType, type LogicalType, TIME_UNITS } from './parquet-types.js'
import type { SchemaElement } from './schema-element.js'

const integer = (bitWidth: number, isSigned: boolean): LogicalType => ({ type: 'INTEGER', bitWidth, isSigned })

const FROM_CONVERTED: Record<Exclude<ConvertedType, 'DECIMAL'>, LogicalType> = {
  UTF8: { type: 'STRING' },
  MAP: { type: 'MAP' },
  MAP_KEY_VALUE: { type: 'MAP' },
  LIST: { type: 'LIST' },
  ENUM: { type: 'ENUM' },
  DATE: { type: 'DATE' },
  TIME_MILLIS: { type: 'TIME', unit: 'MILLIS', isAdjustedToUTC: true },
  TIME_MICROS: { type: 'TIME', unit: 'MICROS', isAdjustedToUTC: true },
  TIMESTAMP_MILLIS: { type: 'TIMESTAMP', unit: 'MILLIS', isAdjustedToUTC: true },
  TIMESTAMP_MICROS: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: true },
  UINT_8: integer(8, false),
  UINT_16: integer(16, false),
  UINT_32: integer(32, false),
  UINT_64: integer(64, false),
  INT_8: integer(8, true),
  INT_16: integer(16, true),
  INT_32: integer(32, true),
  INT_64: integer(64, true),
  JSON: { type: 'JSON' },
  BSON: { type: 'BSON' },
  INTERVAL: { type: 'INTERVAL' },
}

const DEFAULT_DECIMAL_DIGITS = 38

/** How many decimal digits the element's physical type always holds; unbounded for a BYTE_ARRAY. */
export function decimalCapacity({ type, typeLength = 0 }: SchemaElement): number {
  if (type === 'BYTE_ARRAY') return Number.POSITIVE_INFINITY
  const bytes = type === 'INT32' ? 4 : type === 'INT64' ? 8 : typeLength
  return Math.floor((8 * bytes - 1) * Math.log10(2))
}

function fromConverted(element: SchemaElement): LogicalType | undefined {
  const { convertedType, precision, scale = 0 } = element
  if (convertedType !== 'DECIMAL') return convertedType && FROM_CONVERTED[convertedType]
  const capacity = element.type === 'BYTE_ARRAY' ? DEFAULT_DECIMAL_DIGITS : decimalCapacity(element)
  return { type: 'DECIMAL', precision: precision || capacity, scale }
}

/** Whether the specification allows the annotation on the element's physical type. */
export function annotationFits(annotation: LogicalType, { type, typeLength }: SchemaElement): boolean {
  const isBytes = type === 'BYTE_ARRAY' || type === 'FIXED_LEN_BYTE_ARRAY'
  const isFixed = (length: number): boolean => type === 'FIXED_LEN_BYTE_ARRAY' && typeLength === length
  switch (annotation.type) {
    case 'LIST':
    case 'MAP':
    case 'VARIANT':
      return type === undefined
    case 'NULL':
      return type !== undefined
    case 'STRING':
    case 'ENUM':
    case 'JSON':
    case 'BSON':
    case 'GEOMETRY':
    case 'GEOGRAPHY':
      return type === 'BYTE_ARRAY'
    case 'UUID':
      return isFixed(16)
    case 'FLOAT16':
      return isFixed(2)
    case 'INTERVAL':
      return isFixed(12)
    case 'DATE':
      return type === 'INT32'
    case 'TIME':
      return TIME_UNITS.includes(annotation.unit) && type === (annotation.unit === 'MILLIS' ? 'INT32' : 'INT64')
    case 'TIMESTAMP':
      return TIME_UNITS.includes(annotation.unit) && type === 'INT64'
    case 'INTEGER':
      return type === 'INT32'
        ? [8, 16, 32].includes(annotation.bitWidth)
        : type === 'INT64' && annotation.bitWidth === 64
    case 'DECIMAL':
      return isBytes || type === 'INT32' || type === 'INT64'
    default:
      return false
  }
}

/** Every annotation that the element carries, in order of authority. */
export function declaredAnnotations(element: SchemaElement): LogicalType[] {
  return [element.logicalType, fromConverted(element)].filter(annotation => annotation !== undefined)
}

/** The annotation in force. One that does not fit the physical type is ignored, like one that we do not know. */
export function annotationOf(element: SchemaElement): LogicalType | undefined {
  return declaredAnnotations(element).find(annotation => annotationFits(annotation, element))
}

export function hasKnownOrder(element: SchemaElement): boolean {
  if (element.unknownAnnotation !== undefined) return false
  const [declared] = declaredAnnotations(element)
  return (
    !declared || (annotationFits(declared, element) && declared.type !== 'GEOMETRY' && declared.type !== 'GEOGRAPHY')
  )
}
