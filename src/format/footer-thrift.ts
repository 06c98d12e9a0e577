// A field is marked required only where reading depends on it.

import type * as Stored from './metadata.js'
import { CODECS, ENCODINGS, PAGE_TYPES } from './metadata.js'
import { physicalType, schemaElement } from './schema-thrift.js'
import {
  binary,
  bool,
  double,
  enumeration,
  i16,
  i32,
  i64,
  list,
  mapped,
  marker,
  recurring,
  struct,
  type ThriftType,
  text,
  union,
} from './thrift.js'

const unknownCode = (code: number): Stored.UnknownCode => `UNKNOWN(${code})`

export const encoding: ThriftType<Stored.Encoding> = enumeration(ENCODINGS, unknownCode)
export const pageType: ThriftType<Stored.PageType> = enumeration(PAGE_TYPES, unknownCode)

const keyValues = list(struct<Stored.KeyValue>('key-value pair', { key: [1, text, 'required'], value: [2, text] }))

export const statistics: ThriftType<Stored.Statistics> = struct<Stored.Statistics>('statistics', {
  max: [1, binary],
  min: [2, binary],
  nullCount: [3, i64],
  distinctCount: [4, i64],
  maxValue: [5, binary],
  minValue: [6, binary],
  isMaxValueExact: [7, bool],
  isMinValueExact: [8, bool],
  nanCount: [9, i64],
})

const sizeStatistics = struct<Stored.SizeStatistics>('size statistics', {
  unencodedByteArrayDataBytes: [1, i64],
  repetitionLevelHistogram: [2, list(i64)],
  definitionLevelHistogram: [3, list(i64)],
})

const boundingBox = struct<Stored.BoundingBox>('bounding box', {
  xmin: [1, double],
  xmax: [2, double],
  ymin: [3, double],
  ymax: [4, double],
  zmin: [5, double],
  zmax: [6, double],
  mmin: [7, double],
  mmax: [8, double],
})

const geospatialStatistics = struct<Stored.GeospatialStatistics>('geospatial statistics', {
  bbox: [1, boundingBox],
  geospatialTypes: [2, list(i32)],
})

const pageEncodingStats = struct<Stored.PageEncodingStats>('page encoding count', {
  pageType: [1, pageType, 'required'],
  encoding: [2, encoding, 'required'],
  count: [3, i32, 'required'],
})

export const columnMetadata: ThriftType<Stored.ColumnMetadata> = struct<Stored.ColumnMetadata>('column chunk', {
  type: [1, physicalType],
  encodings: [2, list(encoding)],
  pathInSchema: [3, list(text)],
  codec: [4, enumeration(CODECS, unknownCode), 'required'],
  numValues: [5, i64, 'required'],
  totalUncompressedSize: [6, i64],
  totalCompressedSize: [7, i64, 'required'],
  keyValueMetadata: [8, keyValues],
  dataPageOffset: [9, i64, 'required'],
  indexPageOffset: [10, i64],
  dictionaryPageOffset: [11, i64],
  statistics: [12, statistics],
  encodingStats: [13, list(pageEncodingStats)],
  bloomFilterOffset: [14, i64],
  bloomFilterLength: [15, i32],
  sizeStatistics: [16, sizeStatistics],
  geospatialStatistics: [17, geospatialStatistics],
})

const columnKey = struct<{ pathInSchema?: string[]; keyMetadata?: Uint8Array }>('column key', {
  pathInSchema: [1, list(text)],
  keyMetadata: [2, binary],
})

const cryptoMetadata = union<Stored.ColumnCryptoMetadata>(
  {
    1: marker({ type: 'ENCRYPTION_WITH_FOOTER_KEY' }),
    2: mapped(columnKey, key => ({ type: 'ENCRYPTION_WITH_COLUMN_KEY', ...key })),
  },
  { type: 'UNKNOWN' },
)

const columnChunk = struct<Stored.ColumnChunk>('column chunk', {
  filePath: [1, text],
  fileOffset: [2, i64],
  metaData: [3, columnMetadata],
  offsetIndexOffset: [4, i64],
  offsetIndexLength: [5, i32],
  columnIndexOffset: [6, i64],
  columnIndexLength: [7, i32],
  cryptoMetadata: [8, cryptoMetadata],
  encryptedColumnMetadata: [9, binary],
})

const sortingColumn = struct<Stored.SortingColumn>('sorting column', {
  columnIdx: [1, i32],
  descending: [2, bool],
  nullsFirst: [3, bool],
})

const rowGroup = struct<Stored.RowGroup>('row group', {
  columns: [1, list(columnChunk), 'required'],
  totalByteSize: [2, i64],
  numRows: [3, i64, 'required'],
  sortingColumns: [4, list(sortingColumn)],
  fileOffset: [5, i64],
  totalCompressedSize: [6, i64],
  ordinal: [7, i16],
})

const columnOrder = union<Stored.ColumnOrder>(
  { 1: marker('TYPE_ORDER'), 2: marker('IEEE_754_TOTAL_ORDER'), 3: marker('INT96_TIMESTAMP_ORDER') },
  'UNKNOWN',
)

const aad = struct<Omit<Stored.EncryptionAlgorithm, 'type'>>('encryption algorithm', {
  aadPrefix: [1, binary],
  aadFileUnique: [2, binary],
  supplyAadPrefix: [3, bool],
})

const encryptionAlgorithm = union<Stored.EncryptionAlgorithm>(
  {
    1: mapped(aad, parts => ({ type: 'AES_GCM_V1', ...parts })),
    2: mapped(aad, parts => ({ type: 'AES_GCM_CTR_V1', ...parts })),
  },
  { type: 'UNKNOWN' },
)

export const fileCryptoMetadata: ThriftType<Stored.FileCryptoMetadata> = struct<Stored.FileCryptoMetadata>(
  'description of the encryption',
  {
    encryptionAlgorithm: [1, encryptionAlgorithm, 'required'],
    keyMetadata: [2, binary],
  },
)

export const fileMetadata: ThriftType<Stored.FileMetadata> = struct<Stored.FileMetadata>('footer', {
  version: [1, i32],
  schema: [2, recurring(list(schemaElement)), 'required'],
  numRows: [3, i64, 'required'],
  rowGroups: [4, list(rowGroup), 'required'],
  keyValueMetadata: [5, keyValues],
  createdBy: [6, text],
  columnOrders: [7, list(columnOrder)],
  encryptionAlgorithm: [8, encryptionAlgorithm],
  footerSigningKeyMetadata: [9, binary],
})
