// A footer as Thrift's generated classes hold it: snake case, numbers for enums, and null for what is absent.

import type { ParquetFile } from '../../file/parquet-file.js'
import {
  CODECS,
  type ColumnChunk,
  type ColumnMetadata,
  ENCODINGS,
  type KeyValue,
  PAGE_TYPES,
  type RowGroup,
  type Statistics,
} from '../../format/metadata.js'
import {
  CONVERTED_TYPES,
  type LogicalType,
  PHYSICAL_TYPES,
  REPETITIONS,
  TIME_UNITS,
} from '../../schema/parquet-types.js'
import type { SchemaElement } from '../../schema/schema-element.js'
import type { ParquetType } from './definition.js'
import { Int64 } from './int64.js'
import { boundOf } from './statistics.js'
import { storedTypeOf } from './stored-types.js'
import type * as thrift from './thrift-types.js'

const LOGICAL_TYPES = [
  'STRING',
  'MAP',
  'LIST',
  'ENUM',
  'DECIMAL',
  'DATE',
  'TIME',
  'TIMESTAMP',
  'INTEGER',
  'UNKNOWN',
  'JSON',
  'BSON',
  'UUID',
  'FLOAT16',
  'VARIANT',
  'GEOMETRY',
  'GEOGRAPHY',
]

const int64 = (value: number | undefined): Int64 | null => (value === undefined ? null : new Int64(value))

function codeOf(names: readonly string[], name: string): number {
  return names.includes(name) ? names.indexOf(name) : Number(name.replace(/[^\d-]/g, ''))
}

const optionalCodeOf = (names: readonly string[], name: string | undefined): number | null =>
  name === undefined ? null : codeOf(names, name)

function unionOf(members: readonly string[], chosen: string, value: object = {}): thrift.Union {
  return Object.fromEntries(members.map(member => [member, member === chosen ? value : null]))
}

function logicalTypeOf({ type, ...details }: LogicalType): thrift.Union {
  const value = 'unit' in details ? { ...details, unit: unionOf(TIME_UNITS, details.unit) } : details
  return unionOf(LOGICAL_TYPES, type === 'NULL' ? 'UNKNOWN' : type, value)
}

function elementOf(element: SchemaElement): thrift.SchemaElement {
  return {
    type: optionalCodeOf(PHYSICAL_TYPES, element.type),
    type_length: element.typeLength ?? null,
    repetition_type: optionalCodeOf(REPETITIONS, element.repetitionType),
    name: element.name ?? '',
    num_children: element.numChildren ?? null,
    converted_type: optionalCodeOf(CONVERTED_TYPES, element.convertedType),
    scale: element.scale ?? null,
    precision: element.precision ?? null,
    field_id: element.fieldId ?? null,
    logicalType: element.logicalType ? logicalTypeOf(element.logicalType) : null,
  }
}

const keyValuesOf = (pairs: readonly KeyValue[] | undefined): thrift.KeyValue[] | null =>
  pairs?.map(({ key, value = null }) => ({ key, value })) ?? null

function statisticsOf(statistics: Statistics, type: ParquetType | undefined): thrift.Statistics {
  const bound = (bytes: Uint8Array | undefined): unknown => bytes && boundOf(bytes, type)
  return {
    max: bound(statistics.max),
    min: bound(statistics.min),
    null_count: int64(statistics.nullCount),
    distinct_count: int64(statistics.distinctCount),
    max_value: bound(statistics.maxValue),
    min_value: bound(statistics.minValue),
    is_max_value_exact: statistics.isMaxValueExact ?? null,
    is_min_value_exact: statistics.isMinValueExact ?? null,
  }
}

/** The type of each leaf whose bounds are to be decoded, by its path as JSON. */
type LeafTypes = ReadonlyMap<string, ParquetType>

function columnOf(column: ColumnMetadata, types: LeafTypes): thrift.ColumnMetaData {
  const { pathInSchema = [], encodings = [], statistics, encodingStats } = column
  const pageCounts = encodingStats?.map(({ pageType, encoding, count }) => ({
    page_type: codeOf(PAGE_TYPES, pageType),
    encoding: codeOf(ENCODINGS, encoding),
    count,
  }))
  return {
    type: optionalCodeOf(PHYSICAL_TYPES, column.type),
    encodings: encodings.map(encoding => codeOf(ENCODINGS, encoding)),
    path_in_schema: [...pathInSchema],
    codec: codeOf(CODECS, column.codec),
    num_values: new Int64(column.numValues),
    total_uncompressed_size: new Int64(column.totalUncompressedSize ?? 0),
    total_compressed_size: new Int64(column.totalCompressedSize),
    key_value_metadata: keyValuesOf(column.keyValueMetadata),
    data_page_offset: new Int64(column.dataPageOffset),
    index_page_offset: int64(column.indexPageOffset),
    dictionary_page_offset: int64(column.dictionaryPageOffset),
    statistics: statistics ? statisticsOf(statistics, types.get(JSON.stringify(pathInSchema))) : null,
    encoding_stats: pageCounts ?? null,
    bloom_filter_offset: int64(column.bloomFilterOffset),
    bloom_filter_length: column.bloomFilterLength ?? null,
  }
}

function chunkOf(chunk: ColumnChunk, types: LeafTypes): thrift.ColumnChunk {
  return {
    file_path: chunk.filePath ?? null,
    file_offset: new Int64(chunk.fileOffset ?? 0),
    meta_data: chunk.metaData ? columnOf(chunk.metaData, types) : null,
    offset_index_offset: int64(chunk.offsetIndexOffset),
    offset_index_length: chunk.offsetIndexLength ?? null,
    column_index_offset: int64(chunk.columnIndexOffset),
    column_index_length: chunk.columnIndexLength ?? null,
  }
}

function rowGroupOf(group: RowGroup, types: LeafTypes): thrift.RowGroup {
  const sorting = group.sortingColumns?.map(({ columnIdx = 0, descending = false, nullsFirst = false }) => ({
    column_idx: columnIdx,
    descending,
    nulls_first: nullsFirst,
  }))
  return {
    columns: group.columns.map(chunk => chunkOf(chunk, types)),
    total_byte_size: new Int64(group.totalByteSize ?? 0),
    num_rows: new Int64(group.numRows),
    sorting_columns: sorting ?? null,
    file_offset: int64(group.fileOffset),
    total_compressed_size: int64(group.totalCompressedSize),
    ordinal: group.ordinal ?? null,
  }
}

export function thriftMetadata({ metadata, schema }: ParquetFile, rawStatistics: boolean): thrift.FileMetaData {
  const decoded = rawStatistics ? [] : schema.leaves
  const types = new Map(decoded.map(leaf => [JSON.stringify(leaf.path), storedTypeOf(leaf)]))
  return {
    version: metadata.version ?? 1,
    schema: metadata.schema.map(elementOf),
    num_rows: new Int64(metadata.numRows),
    row_groups: metadata.rowGroups.map(group => rowGroupOf(group, types)),
    key_value_metadata: keyValuesOf(metadata.keyValueMetadata),
    created_by: metadata.createdBy ?? null,
    column_orders: metadata.columnOrders?.map(order => ({ [order]: {} })) ?? null,
  }
}
