// The type of `reader.metadata`, under the names of `parquet.thrift`.

import type { Int64 } from './int64.js'

/** All members but one are null. */
export type Union = Record<string, object | null>

/** An entry of a writer's own metadata. */
export interface KeyValue {
  key: string
  value: string | null
}

/** An entry of the footer's depth-first list of fields. */
export interface SchemaElement {
  type: number | null
  type_length: number | null
  repetition_type: number | null
  name: string
  num_children: number | null
  converted_type: number | null
  scale: number | null
  precision: number | null
  field_id: number | null
  logicalType: Union | null
}

/** A chunk's bounds and counts. */
export interface Statistics {
  max: unknown
  min: unknown
  null_count: Int64 | null
  distinct_count: Int64 | null
  max_value: unknown
  min_value: unknown
  is_max_value_exact: boolean | null
  is_min_value_exact: boolean | null
}

/** How a chunk is stored. */
export interface ColumnMetaData {
  type: number | null
  encodings: number[]
  path_in_schema: string[]
  codec: number
  num_values: Int64
  total_uncompressed_size: Int64
  total_compressed_size: Int64
  key_value_metadata: KeyValue[] | null
  data_page_offset: Int64
  index_page_offset: Int64 | null
  dictionary_page_offset: Int64 | null
  statistics: Statistics | null
  encoding_stats: { page_type: number; encoding: number; count: number }[] | null
  bloom_filter_offset: Int64 | null
  bloom_filter_length: number | null
}

/** One leaf column in one row group. */
export interface ColumnChunk {
  file_path: string | null
  file_offset: Int64
  meta_data: ColumnMetaData | null
  offset_index_offset: Int64 | null
  offset_index_length: number | null
  column_index_offset: Int64 | null
  column_index_length: number | null
}

/** Some consecutive rows. */
export interface RowGroup {
  columns: ColumnChunk[]
  total_byte_size: Int64
  num_rows: Int64
  sorting_columns: { column_idx: number; descending: boolean; nulls_first: boolean }[] | null
  file_offset: Int64 | null
  total_compressed_size: Int64 | null
  ordinal: number | null
}

/** A footer, under the names of Parquet's Thrift definition. */
export interface FileMetaData {
  version: number
  schema: SchemaElement[]
  num_rows: Int64
  row_groups: RowGroup[]
  key_value_metadata: KeyValue[] | null
  created_by: string | null
  column_orders: Union[] | null
}
