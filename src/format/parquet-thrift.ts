// The structs of parquet.thrift, for both the reader and the writer. A field is marked required only where reading
// depends on it.

import { CorruptFileError, UnsupportedError } from '../base/errors.js'
import {
  CONVERTED_TYPES,
  type ConvertedType,
  EDGE_ALGORITHMS,
  type LogicalType,
  PHYSICAL_TYPES,
  REPETITIONS,
  type TimeUnit,
} from '../schema/parquet-types.js'
import type { SchemaElementInit } from '../schema/schema-element.js'
import type * as Stored from './metadata.js'
import { CODECS, ENCODINGS, PAGE_TYPES } from './metadata.js'
import {
  binary,
  bool,
  boolItem,
  double,
  enumeration,
  type Fields,
  i8,
  i16,
  i32,
  i64,
  list,
  mapped,
  marker,
  recurring,
  struct,
  type ThriftType,
  tagged,
  text,
  union,
  type WithBytes,
  withBytes,
} from './thrift.js'

// The schema

type ParametersOf<Type extends LogicalType['type']> = Omit<Extract<LogicalType, { type: Type }>, 'type'>

const timeUnit = union<TimeUnit>({ 1: marker('MILLIS'), 2: marker('MICROS'), 3: marker('NANOS') })

/** With a unit that we do not know, the whole annotation is unknown. */
const timeParameters = mapped(
  struct<{ isAdjustedToUTC: boolean; unit?: TimeUnit }>('time type', {
    isAdjustedToUTC: [1, bool, 'required'],
    unit: [2, timeUnit],
  }),
  ({ unit, isAdjustedToUTC }) => unit && { unit, isAdjustedToUTC },
)

function parameterized<Type extends LogicalType['type']>(
  type: Type,
  fields: Fields<ParametersOf<Type>>,
): ThriftType<LogicalType> {
  return tagged(type, struct(`${type} type`, fields)) as ThriftType<LogicalType>
}

/** INTERVAL has only a legacy annotation. */
const logicalType = union<LogicalType>({
  1: marker({ type: 'STRING' }),
  2: marker({ type: 'MAP' }),
  3: marker({ type: 'LIST' }),
  4: marker({ type: 'ENUM' }),
  5: parameterized('DECIMAL', { scale: [1, i32, 'required'], precision: [2, i32, 'required'] }),
  6: marker({ type: 'DATE' }),
  7: tagged('TIME', timeParameters),
  8: tagged('TIMESTAMP', timeParameters),
  10: parameterized('INTEGER', { bitWidth: [1, i8, 'required'], isSigned: [2, bool, 'required'] }),
  11: marker({ type: 'NULL' }),
  12: marker({ type: 'JSON' }),
  13: marker({ type: 'BSON' }),
  14: marker({ type: 'UUID' }),
  15: marker({ type: 'FLOAT16' }),
  16: parameterized('VARIANT', { specificationVersion: [1, i8] }),
  17: parameterized('GEOMETRY', { crs: [1, text] }),
  18: parameterized('GEOGRAPHY', { crs: [1, text], algorithm: [2, enumeration(EDGE_ALGORITHMS)] }),
})

// An unknown physical type or repetition is an error, since no level or value of the column could be decoded.
const physicalType = enumeration(PHYSICAL_TYPES, code => {
  throw new UnsupportedError(`physical type ${code} is unknown`)
})
const repetition = enumeration(REPETITIONS, code => {
  throw new CorruptFileError(`${code} is not a repetition`)
})

/** A schema element as it is stored, with annotations that we do not know. */
export interface StoredElement
  extends Omit<SchemaElementInit, 'logicalType' | 'convertedType' | 'arrow' | 'unknownAnnotation'> {
  readonly logicalType?: WithBytes<LogicalType>
  readonly convertedType?: ConvertedType | 'unknown'
}

export const schemaElement: ThriftType<StoredElement> = struct<StoredElement>('schema element', {
  type: [1, physicalType],
  typeLength: [2, i32],
  repetitionType: [3, repetition],
  name: [4, text],
  numChildren: [5, i32],
  convertedType: [6, enumeration(CONVERTED_TYPES, (): 'unknown' => 'unknown')],
  scale: [7, i32],
  precision: [8, i32],
  fieldId: [9, i32],
  logicalType: [10, withBytes(logicalType)],
})

// The footer

const unknownCode = (code: number): Stored.UnknownCode => `UNKNOWN(${code})`

const encoding = enumeration(ENCODINGS, unknownCode)
const pageType = enumeration(PAGE_TYPES, unknownCode)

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
    2: tagged('ENCRYPTION_WITH_COLUMN_KEY', columnKey),
  },
  { type: 'UNKNOWN' },
)

export const columnChunk: ThriftType<Stored.ColumnChunk> = struct<Stored.ColumnChunk>('column chunk', {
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

type RowGroupOf<Chunks> = Omit<Stored.RowGroup, 'columns'> & { readonly columns: Chunks }

const rowGroupWith = <Chunks extends object>(chunks: ThriftType<Chunks>): ThriftType<RowGroupOf<Chunks>> =>
  struct<RowGroupOf<object>>('row group', {
    columns: [1, chunks, 'required'],
    totalByteSize: [2, i64],
    numRows: [3, i64, 'required'],
    sortingColumns: [4, list(sortingColumn)],
    fileOffset: [5, i64],
    totalCompressedSize: [6, i64],
    ordinal: [7, i16],
  }) as ThriftType<RowGroupOf<Chunks>>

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
    1: tagged('AES_GCM_V1', aad),
    2: tagged('AES_GCM_CTR_V1', aad),
  },
  { type: 'UNKNOWN' },
)

export const fileCryptoMetadata: ThriftType<Stored.FileCryptoMetadata> =
  /* @__PURE__ */ struct<Stored.FileCryptoMetadata>('description of the encryption', {
    encryptionAlgorithm: [1, encryptionAlgorithm, 'required'],
    keyMetadata: [2, binary],
  })

export type Footer<Element, Chunks> = Omit<Stored.FileMetadata, 'schema' | 'rowGroups'> & {
  readonly schema: readonly Element[]
  readonly rowGroups: readonly RowGroupOf<Chunks>[]
}

/** The writer passes `schemaElement`. The reader passes its conversion to a `SchemaElement`, and a lazy list of chunks. */
export const fileMetadataWith = <Element, Chunks extends object = readonly Stored.ColumnChunk[]>(
  element: ThriftType<Element>,
  chunks = list(columnChunk) as ThriftType<Chunks>,
): ThriftType<Footer<Element, Chunks>> =>
  struct<Footer<Element, Chunks>>('footer', {
    version: [1, i32],
    schema: [2, recurring(list(element)), 'required'],
    numRows: [3, i64, 'required'],
    rowGroups: [4, list(rowGroupWith(chunks)), 'required'],
    keyValueMetadata: [5, recurring(keyValues)],
    createdBy: [6, recurring(text)],
    columnOrders: [7, recurring(list(columnOrder))],
    encryptionAlgorithm: [8, encryptionAlgorithm],
    footerSigningKeyMetadata: [9, binary],
  })

// Page headers

export interface DataPageV1 {
  /** Counts level slots. */
  readonly numValues: number
  readonly encoding: Stored.Encoding
  readonly definitionLevelEncoding?: Stored.Encoding
  readonly repetitionLevelEncoding?: Stored.Encoding
  readonly statistics?: Stored.Statistics
}

export interface DataPageV2 {
  readonly numValues: number
  readonly numNulls?: number
  readonly numRows?: number
  readonly encoding: Stored.Encoding
  readonly definitionLevelsByteLength: number
  readonly repetitionLevelsByteLength: number
  readonly isCompressed?: boolean
  readonly statistics?: Stored.Statistics
}

export interface DictionaryPage {
  readonly numValues: number
  readonly encoding: Stored.Encoding
}

export interface PageHeader {
  readonly type: Stored.PageType
  readonly uncompressedSize: number
  readonly compressedSize: number
  readonly crc?: number
  readonly v1?: DataPageV1
  readonly dictionary?: DictionaryPage
  readonly v2?: DataPageV2
}

const size = mapped(i32, value => {
  if (value < 0) throw new CorruptFileError(`it has a size or count of ${value}`)
  return value
})

/** A scan passes `skipped`, since it has no use for a page's own statistics. */
export const pageHeaderWith = (pageStatistics: ThriftType<Stored.Statistics>): ThriftType<PageHeader> =>
  struct<PageHeader>('page header', {
    type: [1, pageType, 'required'],
    uncompressedSize: [2, size, 'required'],
    compressedSize: [3, size, 'required'],
    crc: [4, i32],
    v1: [
      5,
      struct<DataPageV1>('data page', {
        numValues: [1, size, 'required'],
        encoding: [2, encoding, 'required'],
        definitionLevelEncoding: [3, encoding],
        repetitionLevelEncoding: [4, encoding],
        statistics: [5, pageStatistics],
      }),
    ],
    dictionary: [
      7,
      struct<DictionaryPage>('dictionary page', {
        numValues: [1, size, 'required'],
        encoding: [2, encoding, 'required'],
      }),
    ],
    v2: [
      8,
      struct<DataPageV2>('data page', {
        numValues: [1, size, 'required'],
        numNulls: [2, i32],
        numRows: [3, i32],
        encoding: [4, encoding, 'required'],
        definitionLevelsByteLength: [5, size, 'required'],
        repetitionLevelsByteLength: [6, size, 'required'],
        isCompressed: [7, bool],
        statistics: [8, pageStatistics],
      }),
    ],
  })

// The page index

const BOUNDARY_ORDERS = ['UNORDERED', 'ASCENDING', 'DESCENDING'] as const

export interface ColumnIndex {
  readonly nullPages: readonly boolean[]
  readonly minValues: readonly Uint8Array[]
  readonly maxValues: readonly Uint8Array[]
  readonly boundaryOrder?: (typeof BOUNDARY_ORDERS)[number]
  readonly nullCounts?: readonly number[]
  readonly nanCounts?: readonly number[]
}

export interface PageLocation {
  readonly offset: number
  readonly size: number
  readonly firstRow: number
}

const pageLocation = struct<PageLocation>('page location', {
  offset: [1, i64, 'required'],
  size: [2, i32, 'required'],
  firstRow: [3, i64, 'required'],
})

export const offsetIndex: ThriftType<{ pages: PageLocation[] }> = struct<{ pages: PageLocation[] }>('offset index', {
  pages: [1, list(pageLocation), 'required'],
})

export const columnIndex: ThriftType<ColumnIndex> = struct<ColumnIndex>('column index', {
  nullPages: [1, list(boolItem), 'required'],
  minValues: [2, list(binary), 'required'],
  maxValues: [3, list(binary), 'required'],
  boundaryOrder: [4, enumeration(BOUNDARY_ORDERS)],
  nullCounts: [5, list(i64)],
  nanCounts: [8, list(i64)],
})
