// The types in which parquetjs describes a schema.

import type { ConvertedType, PhysicalType, Repetition } from '../../index.js'
import type { TimeUnit } from '../../low-level/index.js'

/** How values are stored. */
export type PrimitiveType = PhysicalType
/** What stored values mean. */
export type OriginalType = Exclude<ConvertedType, 'MAP_KEY_VALUE'>
/** What a field's `type` may be. */
export type ParquetType = PrimitiveType | OriginalType
/** How many values a field has: one, at most one, or any number. */
export type RepetitionType = Repetition
/** An encoding of values, which parquetjs calls a codec. */
export type ParquetCodec = 'PLAIN' | 'RLE' | 'PLAIN_DICTIONARY' | 'RLE_DICTIONARY'
/** A compression of pages. */
export type ParquetCompression = 'UNCOMPRESSED' | 'GZIP' | 'SNAPPY' | 'BROTLI'

/** A row, as `appendRow` takes it and a cursor gives it. */
export type ParquetRecord = Record<string, unknown>

/** What a TIME column's values mean. */
export interface TimeType {
  /** False for a wall-clock time. */
  isAdjustedToUTC: boolean
  /** The one unit that applies holds an empty object. */
  unit: { [Unit in TimeUnit]?: object | null }
}

/** Fields by name, in order. */
export type SchemaDefinition = Record<string, FieldDefinition>

/** One field, as `new ParquetSchema` takes it. */
export interface FieldDefinition {
  /** On a group, `LIST`, `MAP` or nothing. */
  type?: ParquetType
  /** The bytes of a FIXED_LEN_BYTE_ARRAY. */
  typeLength?: number
  /** The unit of a time. */
  logicalType?: { TIME?: TimeType | null }
  /** The two dictionary encodings give a dictionary, which the oldest package cannot read. The others give PLAIN. */
  encoding?: ParquetCodec
  /** How pages are compressed. The first compression that any column names applies to the whole file. */
  compression?: ParquetCompression
  /** Whether it may be null. */
  optional?: boolean
  /** Whether it holds an array. */
  repeated?: boolean
  /** Makes it a group. */
  fields?: SchemaDefinition
  /** `false` keeps the column's values out of the footer and the page index. */
  statistics?: boolean
  /** All the digits of a DECIMAL. */
  precision?: number
  /** The digits of a DECIMAL after its point. */
  scale?: number
}

/** A field of a `ParquetSchema`, with its defaults filled in. */
export interface ParquetField extends Omit<FieldDefinition, 'type' | 'optional' | 'repeated' | 'fields'> {
  /** The last part of `path`. */
  name: string
  /** The names from the top-level column down. */
  path: string[]
  /** Absent on a group. */
  primitiveType?: PrimitiveType
  /** Its annotation, if it has one. */
  originalType?: OriginalType
  /** From `optional` and `repeated`. */
  repetitionType: RepetitionType
  /** The greatest repetition level. */
  rLevelMax: number
  /** The greatest definition level. */
  dLevelMax: number
  /** True on a group. */
  isNested?: boolean
  /** How many `fields` a group has. */
  fieldCount?: number
  /** A group's fields, by name. */
  fields?: Record<string, ParquetField>
}
