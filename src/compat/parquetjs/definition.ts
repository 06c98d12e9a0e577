// The types in which parquetjs describes a schema.

import type { ConvertedType, PhysicalType, Repetition, TimeUnit } from '../../schema/parquet-types.js'

export type PrimitiveType = PhysicalType
export type OriginalType = Exclude<ConvertedType, 'MAP_KEY_VALUE'>
export type ParquetType = PrimitiveType | OriginalType
export type RepetitionType = Repetition
export type ParquetCodec = 'PLAIN' | 'RLE' | 'PLAIN_DICTIONARY' | 'RLE_DICTIONARY'
export type ParquetCompression = 'UNCOMPRESSED' | 'GZIP' | 'SNAPPY' | 'BROTLI'

/** A row, as `appendRow` takes it and a cursor gives it. */
export type ParquetRecord = Record<string, unknown>

export interface TimeType {
  isAdjustedToUTC: boolean
  /** The one unit that applies holds an empty object. */
  unit: { [Unit in TimeUnit]?: object | null }
}

export type SchemaDefinition = Record<string, FieldDefinition>

export interface FieldDefinition {
  /** On a group, `LIST`, `MAP` or nothing. */
  type?: ParquetType
  typeLength?: number
  logicalType?: { TIME?: TimeType | null }
  encoding?: ParquetCodec
  compression?: ParquetCompression
  optional?: boolean
  repeated?: boolean
  fields?: SchemaDefinition
  /** `false` keeps the column's values out of the footer and the page index. */
  statistics?: boolean
  precision?: number
  scale?: number
}

export interface ParquetField extends Omit<FieldDefinition, 'type' | 'optional' | 'repeated' | 'fields'> {
  name: string
  path: string[]
  primitiveType?: PrimitiveType
  originalType?: OriginalType
  repetitionType: RepetitionType
  rLevelMax: number
  dLevelMax: number
  isNested?: boolean
  fieldCount?: number
  fields?: Record<string, ParquetField>
}

/** The name under which a leaf's values are converted. */
export const typeOf = (field: ParquetField): ParquetType => (field.originalType ?? field.primitiveType) as ParquetType
