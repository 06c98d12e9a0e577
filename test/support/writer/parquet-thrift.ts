// The parts of parquet.thrift that the writer uses, under the specification's own names.

import {
  binary,
  bool,
  double,
  empty,
  enumeration,
  i8,
  i32,
  i64,
  list,
  struct,
  text,
  union,
  type ValueOf,
} from './thrift.js'

const physicalType = enumeration([
  'BOOLEAN',
  'INT32',
  'INT64',
  'INT96',
  'FLOAT',
  'DOUBLE',
  'BYTE_ARRAY',
  'FIXED_LEN_BYTE_ARRAY',
])

const convertedType = enumeration([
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
])

const encoding = enumeration([
  'PLAIN',
  'GROUP_VAR_INT',
  'PLAIN_DICTIONARY',
  'RLE',
  'BIT_PACKED',
  'DELTA_BINARY_PACKED',
  'DELTA_LENGTH_BYTE_ARRAY',
  'DELTA_BYTE_ARRAY',
  'RLE_DICTIONARY',
  'BYTE_STREAM_SPLIT',
  'ALP',
])

const codec = enumeration(['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'LZO', 'BROTLI', 'LZ4', 'ZSTD', 'LZ4_RAW'])
const pageType = enumeration(['DATA_PAGE', 'INDEX_PAGE', 'DICTIONARY_PAGE', 'DATA_PAGE_V2'])
const timeUnit = union({ MILLIS: [1, empty], MICROS: [2, empty], NANOS: [3, empty] })

const logicalType = union({
  STRING: [1, empty],
  MAP: [2, empty],
  LIST: [3, empty],
  DECIMAL: [5, struct({ scale: [1, i32], precision: [2, i32] }, {})],
  DATE: [6, empty],
  TIME: [7, struct({ isAdjustedToUTC: [1, bool], unit: [2, timeUnit] }, {})],
  TIMESTAMP: [8, struct({ isAdjustedToUTC: [1, bool], unit: [2, timeUnit] }, {})],
  INTEGER: [10, struct({ bitWidth: [1, i8], isSigned: [2, bool] }, {})],
  UUID: [14, empty],
  FLOAT16: [15, empty],
  VARIANT: [16, empty],
  GEOMETRY: [17, struct({}, { crs: [1, text] })],
  GEOGRAPHY: [18, struct({}, { crs: [1, text], algorithm: [2, i32] })],
})

const schemaElement = struct(
  {},
  {
    type: [1, physicalType],
    type_length: [2, i32],
    repetition_type: [3, enumeration(['REQUIRED', 'OPTIONAL', 'REPEATED'])],
    name: [4, text],
    num_children: [5, i32],
    converted_type: [6, convertedType],
    scale: [7, i32],
    precision: [8, i32],
    field_id: [9, i32],
    logicalType: [10, logicalType],
  },
)

const boundingBox = struct(
  { xmin: [1, double], xmax: [2, double], ymin: [3, double], ymax: [4, double] },
  { zmin: [5, double], zmax: [6, double] },
)

const statistics = struct(
  {},
  {
    max: [1, binary],
    min: [2, binary],
    null_count: [3, i64],
    max_value: [5, binary],
    min_value: [6, binary],
    is_max_value_exact: [7, bool],
    is_min_value_exact: [8, bool],
    nan_count: [9, i64],
  },
)

const dataPageHeader = struct(
  {
    num_values: [1, i32],
    encoding: [2, encoding],
    definition_level_encoding: [3, encoding],
    repetition_level_encoding: [4, encoding],
  },
  { statistics: [5, statistics] },
)

const dataPageHeaderV2 = struct(
  {
    num_values: [1, i32],
    num_nulls: [2, i32],
    num_rows: [3, i32],
    encoding: [4, encoding],
    definition_levels_byte_length: [5, i32],
    repetition_levels_byte_length: [6, i32],
  },
  { is_compressed: [7, bool], statistics: [8, statistics] },
)

export const pageHeader = struct(
  { type: [1, pageType], uncompressed_page_size: [2, i32], compressed_page_size: [3, i32] },
  {
    crc: [4, i32],
    data_page_header: [5, dataPageHeader],
    index_page_header: [6, empty],
    dictionary_page_header: [7, struct({ num_values: [1, i32], encoding: [2, encoding] }, {})],
    data_page_header_v2: [8, dataPageHeaderV2],
  },
)

export const columnMetaData = struct(
  {
    type: [1, physicalType],
    encodings: [2, list(encoding)],
    path_in_schema: [3, list(text)],
    codec: [4, codec],
    num_values: [5, i64],
    total_uncompressed_size: [6, i64],
    total_compressed_size: [7, i64],
    data_page_offset: [9, i64],
  },
  {
    dictionary_page_offset: [11, i64],
    statistics: [12, statistics],
    encoding_stats: [13, list(struct({ page_type: [1, pageType], encoding: [2, encoding], count: [3, i32] }, {}))],
    bloom_filter_offset: [14, i64],
    bloom_filter_length: [15, i32],
    size_statistics: [16, struct({}, { unencoded_byte_array_data_bytes: [1, i64] })],
    geospatial_statistics: [17, struct({}, { bbox: [1, boundingBox] })],
  },
)

const columnChunk = struct(
  { file_offset: [2, i64], meta_data: [3, columnMetaData] },
  {
    file_path: [1, text],
    offset_index_offset: [4, i64],
    offset_index_length: [5, i32],
    column_index_offset: [6, i64],
    column_index_length: [7, i32],
    crypto_metadata: [
      8,
      union({
        ENCRYPTION_WITH_FOOTER_KEY: [1, empty],
        ENCRYPTION_WITH_COLUMN_KEY: [2, struct({ path_in_schema: [1, list(text)] }, { key_metadata: [2, binary] })],
      }),
    ],
    encrypted_column_metadata: [9, binary],
  },
)

const sortingColumn = struct({ column_idx: [1, i32], descending: [2, bool], nulls_first: [3, bool] }, {})
const rowGroup = struct(
  { columns: [1, list(columnChunk)], total_byte_size: [2, i64], num_rows: [3, i64] },
  { sorting_columns: [4, list(sortingColumn)] },
)

const aad = struct({}, { aad_prefix: [1, binary], aad_file_unique: [2, binary], supply_aad_prefix: [3, bool] })
const encryptionAlgorithm = union({ AES_GCM_V1: [1, aad], AES_GCM_CTR_V1: [2, aad] })

export const fileCryptoMetaData = struct(
  { encryption_algorithm: [1, encryptionAlgorithm] },
  { key_metadata: [2, binary] },
)

export const fileMetaData = struct(
  { version: [1, i32], schema: [2, list(schemaElement)], num_rows: [3, i64], row_groups: [4, list(rowGroup)] },
  {
    key_value_metadata: [5, list(struct({ key: [1, text] }, { value: [2, text] }))],
    created_by: [6, text],
    column_orders: [
      7,
      list(
        union({
          TYPE_ORDER: [1, empty],
          IEEE_754_TOTAL_ORDER: [2, empty],
          INT96_TIMESTAMP_ORDER: [3, empty],
          UNASSIGNED: [99, empty],
        }),
      ),
    ],
    encryption_algorithm: [8, encryptionAlgorithm],
    footer_signing_key_metadata: [9, binary],
  },
)

const pageLocation = struct({ offset: [1, i64], compressed_page_size: [2, i32], first_row_index: [3, i64] }, {})

export const offsetIndex = struct({ page_locations: [1, list(pageLocation)] }, {})

export const columnIndex = struct(
  {
    null_pages: [1, list(bool)],
    min_values: [2, list(binary)],
    max_values: [3, list(binary)],
    boundary_order: [4, enumeration(['UNORDERED', 'ASCENDING', 'DESCENDING'])],
  },
  { null_counts: [5, list(i64)], nan_counts: [8, list(i64)] },
)

export const bloomFilterHeader = struct(
  {
    numBytes: [1, i32],
    algorithm: [2, union({ BLOCK: [1, empty] })],
    hash: [3, union({ XXHASH: [1, empty] })],
    compression: [4, union({ UNCOMPRESSED: [1, empty] })],
  },
  {},
)

export type PhysicalType = Exclude<ValueOf<typeof physicalType>, number>
export type Encoding = ValueOf<typeof encoding>
export type SchemaElement = ValueOf<typeof schemaElement>
export type Statistics = ValueOf<typeof statistics>
export type PageHeader = ValueOf<typeof pageHeader>
export type ColumnMetaData = ValueOf<typeof columnMetaData>
export type ColumnChunk = ValueOf<typeof columnChunk>
export type FileMetaData = ValueOf<typeof fileMetaData>
export type OffsetIndex = ValueOf<typeof offsetIndex>
export type ColumnIndex = ValueOf<typeof columnIndex>
