// One-column files of the types that the reference writer has no name for.

import type { ValueOptions } from '../../src/index.js'
import { readValues } from '../support/reading.js'
import {
  annotated,
  type Field,
  INT32,
  INT64,
  type LeafType,
  optional,
  STRING,
  type WriteOptions,
  writeParquet,
} from '../support/writer/index.js'
import type { SchemaElement } from '../support/writer/parquet-thrift.js'
import { empty, encodeFields, field, WIRE } from '../support/writer/thrift.js'

export type Unit = 'MILLIS' | 'MICROS' | 'NANOS'
export const NANOS_PER_UNIT = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n }
export const INT64_MAX = 2n ** 63n - 1n
export const INT64_MIN = -(2n ** 63n)

/** The members of parquet.thrift's LogicalType that carry nothing. */
const MARKER_IDS = { ENUM: 4, UNKNOWN: 11, JSON: 12, BSON: 13, FLOAT16: 15, FUTURE: 2555 }
const TIME_ID = 7

export function marked<Type extends LeafType>(type: Type, marker: keyof typeof MARKER_IDS): Type {
  const fields: SchemaElement = {
    converted_type: undefined,
    logicalType: { rawFields: [field(MARKER_IDS[marker], empty, {})] },
  }
  return annotated(type, fields)
}

export const JSON_TEXT = marked(STRING, 'JSON')

/** A DATE, written as days since 1970. */
export const DAYS = annotated(INT32, { logicalType: { DATE: {} } })

export const integer = (bitWidth: number, isSigned: boolean): LeafType =>
  annotated<LeafType>(bitWidth === 64 ? INT64 : INT32, { logicalType: { INTEGER: { bitWidth, isSigned } } })

export const timestamp = (unit: Unit, isAdjustedToUTC = true): LeafType =>
  annotated(INT64, { logicalType: { TIMESTAMP: { isAdjustedToUTC, unit: { [unit]: {} } } } })

export function time(unit: Unit): LeafType {
  const unitUnion = encodeFields([field(Object.keys(NANOS_PER_UNIT).indexOf(unit) + 1, empty, {})])
  const timeType = encodeFields([
    [1, WIRE.FALSE, []],
    [2, WIRE.STRUCT, unitUnion],
  ])
  return annotated<LeafType>(unit === 'MILLIS' ? INT32 : INT64, {
    logicalType: { rawFields: [[TIME_ID, WIRE.STRUCT, timeType]] },
  })
}

/** A file whose one column, `v`, is optional. */
export function fileOf(type: Field['type'], stored: readonly unknown[], options?: WriteOptions): Uint8Array {
  return writeParquet(
    [optional('v', type)],
    stored.map(v => ({ v })),
    options,
  )
}

export function readBack(
  type: Field['type'],
  stored: readonly unknown[],
  values?: ValueOptions,
  options?: WriteOptions,
): Promise<unknown[]> {
  return readValues(fileOf(type, stored, options), { values })
}
