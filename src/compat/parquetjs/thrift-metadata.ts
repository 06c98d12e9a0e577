// A footer as Thrift's generated classes hold it: snake case, numbers for enums, and null for what is absent.

import type { FileMetadata, LogicalType, SchemaElement } from '../../index.js'
import { type ParquetFile, THRIFT_ENUMS, viewOf } from '../../low-level/index.js'
import type { ParquetType } from './definition.js'
import { Int64 } from './int64.js'
import { asBuffer } from './runtime.js'
import { storedTypeOf } from './stored-types.js'
import type * as thrift from './thrift-types.js'

const MILLIS_PER_DAY = 86_400_000

type Decoder = readonly [width: number, decode: (view: DataView) => unknown]

const INT32: Decoder = [4, view => view.getInt32(0, true)]
const UINT32: Decoder = [4, view => view.getUint32(0, true)]
const INT64: Decoder = [8, view => view.getBigInt64(0, true)]

function dateOfMicros(micros: bigint): Date {
  return new Date(Number(micros / 1000n) - (micros % 1000n < 0n ? 1 : 0))
}

const DECODERS: { readonly [Type in ParquetType]?: Decoder } = {
  BOOLEAN: [1, view => view.getUint8(0) !== 0],
  INT32,
  INT_8: INT32,
  INT_16: INT32,
  INT_32: INT32,
  TIME_MILLIS: INT32,
  UINT_8: UINT32,
  UINT_16: UINT32,
  UINT_32: UINT32,
  INT64,
  INT_64: INT64,
  TIME_MICROS: INT64,
  UINT_64: [8, view => view.getBigUint64(0, true)],
  FLOAT: [4, view => view.getFloat32(0, true)],
  DOUBLE: [8, view => view.getFloat64(0, true)],
  DATE: [4, view => new Date(view.getInt32(0, true) * MILLIS_PER_DAY)],
  TIMESTAMP_MILLIS: [8, view => new Date(Number(view.getBigInt64(0, true)))],
  TIMESTAMP_MICROS: [8, view => dateOfMicros(view.getBigInt64(0, true))],
}

/** A chunk's bound as a value of its column. Bytes of the wrong length, and the bounds of JSON and BSON, stay bytes. */
function boundOf(bytes: Uint8Array, type: ParquetType | undefined): unknown {
  if (type === 'UTF8' || type === 'ENUM') return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes)
  const [width, decode] = (type && DECODERS[type]) ?? []
  return decode && bytes.length === width ? decode(viewOf(bytes)) : asBuffer(Uint8Array.from(bytes))
}

type RowGroup = FileMetadata['rowGroups'][number]
type ColumnChunk = RowGroup['columns'][number]
type ColumnMetadata = NonNullable<ColumnChunk['metaData']>
type Statistics = NonNullable<ColumnMetadata['statistics']>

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
  const value = 'unit' in details ? { ...details, unit: unionOf(THRIFT_ENUMS.TimeUnit, details.unit) } : details
  return unionOf(LOGICAL_TYPES, type === 'NULL' ? 'UNKNOWN' : type, value)
}

function elementOf(element: SchemaElement): thrift.SchemaElement {
  return {
    type: optionalCodeOf(THRIFT_ENUMS.Type, element.type),
    type_length: element.typeLength ?? null,
    repetition_type: optionalCodeOf(THRIFT_ENUMS.FieldRepetitionType, element.repetitionType),
    name: element.name ?? '',
    num_children: element.numChildren ?? null,
    converted_type: optionalCodeOf(THRIFT_ENUMS.ConvertedType, element.convertedType),
    scale: element.scale ?? null,
    precision: element.precision ?? null,
    field_id: element.fieldId ?? null,
    logicalType: element.logicalType ? logicalTypeOf(element.logicalType) : null,
  }
}

const keyValuesOf = (pairs: FileMetadata['keyValueMetadata']): thrift.KeyValue[] | null =>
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
    page_type: codeOf(THRIFT_ENUMS.PageType, pageType),
    encoding: codeOf(THRIFT_ENUMS.Encoding, encoding),
    count,
  }))
  return {
    type: optionalCodeOf(THRIFT_ENUMS.Type, column.type),
    encodings: encodings.map(encoding => codeOf(THRIFT_ENUMS.Encoding, encoding)),
    path_in_schema: [...pathInSchema],
    codec: codeOf(THRIFT_ENUMS.CompressionCodec, column.codec),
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
