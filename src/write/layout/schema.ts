import { fromBase64 } from '../../base/bytes.js'
import {
  CONVERTED_TYPES,
  EDGE_ALGORITHMS,
  type LogicalType,
  PHYSICAL_TYPES,
  REPETITIONS,
  TIME_UNITS,
} from '../../schema/parquet-types.js'
import type { SchemaElement } from '../../schema/schema-element.js'
import { bool, encodedStruct, enumeration, i8, i32, struct, text, type Value } from './thrift.js'

/** Each one's field in the union. INTERVAL has only a legacy annotation. */
// biome-ignore format: a table
const MEMBER_IDS: Record<Exclude<LogicalType['type'], 'INTERVAL'>, number> = {
  STRING: 1, MAP: 2, LIST: 3, ENUM: 4, DECIMAL: 5, DATE: 6, TIME: 7, TIMESTAMP: 8, INTEGER: 10,
  NULL: 11, JSON: 12, BSON: 13, UUID: 14, FLOAT16: 15, VARIANT: 16, GEOMETRY: 17, GEOGRAPHY: 18,
}

function parametersOf(logical: LogicalType): Value {
  switch (logical.type) {
    case 'DECIMAL':
      return struct({ 1: i32(logical.scale), 2: i32(logical.precision) })
    case 'TIME':
    case 'TIMESTAMP':
      return struct({
        1: bool(logical.isAdjustedToUTC),
        2: struct({ [TIME_UNITS.indexOf(logical.unit) + 1]: struct() }),
      })
    case 'INTEGER':
      return struct({ 1: i8(logical.bitWidth), 2: bool(logical.isSigned) })
    case 'VARIANT':
      return struct({ 1: i8(logical.specificationVersion) })
    case 'GEOMETRY':
      return struct({ 1: text(logical.crs) })
    case 'GEOGRAPHY':
      return struct({ 1: text(logical.crs), 2: enumeration(EDGE_ALGORITHMS)(logical.algorithm) })
    default:
      return struct()
  }
}

function logicalTypeOf({ logicalType: logical, unknownAnnotation = '' }: SchemaElement): Value | undefined {
  const unknown = fromBase64(unknownAnnotation)
  // One byte is a union without a member, which Thrift's readers refuse.
  if (unknown.length > 1) return encodedStruct(unknown)
  return logical && logical.type !== 'INTERVAL'
    ? struct({ [MEMBER_IDS[logical.type]]: parametersOf(logical) })
    : undefined
}

export function schemaElement(element: SchemaElement): Value {
  return struct({
    1: enumeration(PHYSICAL_TYPES)(element.type),
    2: i32(element.typeLength),
    3: enumeration(REPETITIONS)(element.repetitionType),
    4: text(element.name ?? ''),
    5: i32(element.numChildren),
    6: enumeration(CONVERTED_TYPES)(element.convertedType),
    7: i32(element.scale),
    8: i32(element.precision),
    9: i32(element.fieldId),
    10: logicalTypeOf(element),
  })
}
