// Parquet's own vocabulary. Each list is in the order of its Thrift enum.

export const PHYSICAL_TYPES = [
  'BOOLEAN',
  'INT32',
  'INT64',
  'INT96',
  'FLOAT',
  'DOUBLE',
  'BYTE_ARRAY',
  'FIXED_LEN_BYTE_ARRAY',
] as const
/** How a leaf column's values are stored. */
export type PhysicalType = (typeof PHYSICAL_TYPES)[number]

export const REPETITIONS = ['REQUIRED', 'OPTIONAL', 'REPEATED'] as const
/** How many values a field has: one, at most one, or any number. */
export type Repetition = (typeof REPETITIONS)[number]

export const CONVERTED_TYPES = [
  'UTF8',
  'MAP',
  'MAP_KEY_VALUE',
  'LIST',
  'ENUM',
  'DECIMAL',
  'DATE',
  'TIME_MILLIS',
  'TIME_MICROS',
  'TIMESTAMP_MILLIS',
  'TIMESTAMP_MICROS',
  'UINT_8',
  'UINT_16',
  'UINT_32',
  'UINT_64',
  'INT_8',
  'INT_16',
  'INT_32',
  'INT_64',
  'JSON',
  'BSON',
  'INTERVAL',
] as const
/** The annotations that came before logical types. */
export type ConvertedType = (typeof CONVERTED_TYPES)[number]

export const TIME_UNITS = ['MILLIS', 'MICROS', 'NANOS'] as const
export type TimeUnit = (typeof TIME_UNITS)[number]

export const EDGE_ALGORITHMS = ['SPHERICAL', 'VINCENTY', 'THOMAS', 'ANDOYER', 'KARNEY'] as const

/**
 * The annotation that says what a column's bytes mean, such as `{ type: 'UUID' }`. `NULL` is what the Thrift definition calls `UNKNOWN`.
 *
 * A geometry or geography without a `crs` is in `OGC:CRS84`, longitude and latitude. `EPSG:4326` counts as the same, since Parquet
 * always puts longitude first. In a dataset's schema, a system that GeoParquet or a `projjson:` key defines shows as its
 * `authority:code`, or else as its whole definition, and GeoParquet's unknown system as `srid:0`.
 */
export type LogicalType =
  | { readonly type: 'STRING' | 'ENUM' | 'JSON' | 'BSON' | 'UUID' | 'DATE' | 'FLOAT16' | 'INTERVAL' | 'NULL' }
  | { readonly type: 'LIST' | 'MAP' }
  | { readonly type: 'INTEGER'; readonly bitWidth: number; readonly isSigned: boolean }
  | { readonly type: 'DECIMAL'; readonly precision: number; readonly scale: number }
  | { readonly type: 'TIME' | 'TIMESTAMP'; readonly unit: TimeUnit; readonly isAdjustedToUTC: boolean }
  | { readonly type: 'VARIANT'; readonly specificationVersion?: number }
  | { readonly type: 'GEOMETRY'; readonly crs?: string }
  | { readonly type: 'GEOGRAPHY'; readonly crs?: string; readonly algorithm?: (typeof EDGE_ALGORITHMS)[number] }

/** The key of the file's metadata that holds an annotation's coordinate reference system, if it names one. */
export function crsKeyOf(annotation: LogicalType | undefined): string | undefined {
  return annotation && 'crs' in annotation ? /^projjson:(.*)/s.exec(annotation.crs ?? '')?.[1] : undefined
}
