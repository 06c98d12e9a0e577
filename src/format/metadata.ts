// A footer as it is stored. Names follow parquet.thrift, in camel case; 64-bit counts and offsets are numbers.

import type { PhysicalType } from '../schema/parquet-types.js'
import type { SchemaElement } from '../schema/schema-element.js'

/** An enum value from a later version of the format. */
export type UnknownCode = `UNKNOWN(${number})`

export const ENCODINGS = [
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
] as const
/** How a page's values or levels are encoded. */
export type Encoding = (typeof ENCODINGS)[number] | UnknownCode

export const CODECS = ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'LZO', 'BROTLI', 'LZ4', 'ZSTD', 'LZ4_RAW'] as const
/** How a chunk's pages are compressed. */
export type Codec = (typeof CODECS)[number] | UnknownCode

export const PAGE_TYPES = ['DATA_PAGE', 'INDEX_PAGE', 'DICTIONARY_PAGE', 'DATA_PAGE_V2'] as const
/** What a page holds. */
export type PageType = (typeof PAGE_TYPES)[number] | UnknownCode

/** The order in which a column's bounds were taken. */
export type ColumnOrder = 'TYPE_ORDER' | 'IEEE_754_TOTAL_ORDER' | 'INT96_TIMESTAMP_ORDER' | 'UNKNOWN'

/** An entry of a writer's own metadata. */
export interface KeyValue {
  readonly key: string
  readonly value?: string
}

/** Bounds are PLAIN-encoded, byte arrays without their length. */
export interface Statistics {
  readonly max?: Uint8Array
  readonly min?: Uint8Array
  readonly nullCount?: number
  readonly distinctCount?: number
  readonly maxValue?: Uint8Array
  readonly minValue?: Uint8Array
  readonly isMaxValueExact?: boolean
  readonly isMinValueExact?: boolean
  readonly nanCount?: number
}

/** What a chunk takes once it is decoded. */
export interface SizeStatistics {
  readonly unencodedByteArrayDataBytes?: number
  readonly repetitionLevelHistogram?: readonly number[]
  readonly definitionLevelHistogram?: readonly number[]
}

/** The extent of a chunk's geometries. */
export interface BoundingBox {
  readonly xmin?: number
  readonly xmax?: number
  readonly ymin?: number
  readonly ymax?: number
  readonly zmin?: number
  readonly zmax?: number
  readonly mmin?: number
  readonly mmax?: number
}

/** The extent and the WKB types of a chunk's geometries. */
export interface GeospatialStatistics {
  readonly bbox?: BoundingBox
  readonly geospatialTypes?: readonly number[]
}

/** How many of a chunk's pages have one type and encoding. */
export interface PageEncodingStats {
  readonly pageType: PageType
  readonly encoding: Encoding
  readonly count: number
}

/** How a chunk is stored. */
export interface ColumnMetadata {
  readonly type?: PhysicalType
  readonly encodings?: readonly Encoding[]
  readonly pathInSchema?: readonly string[]
  readonly codec: Codec
  /** Counts level slots: nulls and empty lists too. */
  readonly numValues: number
  readonly totalUncompressedSize?: number
  readonly totalCompressedSize: number
  readonly keyValueMetadata?: readonly KeyValue[]
  readonly dataPageOffset: number
  readonly indexPageOffset?: number
  readonly dictionaryPageOffset?: number
  readonly statistics?: Statistics
  readonly encodingStats?: readonly PageEncodingStats[]
  readonly bloomFilterOffset?: number
  readonly bloomFilterLength?: number
  readonly sizeStatistics?: SizeStatistics
  readonly geospatialStatistics?: GeospatialStatistics
}

/** Which key a chunk is encrypted with. */
export type ColumnCryptoMetadata =
  | { readonly type: 'ENCRYPTION_WITH_FOOTER_KEY' | 'UNKNOWN' }
  | {
      readonly type: 'ENCRYPTION_WITH_COLUMN_KEY'
      readonly pathInSchema?: readonly string[]
      readonly keyMetadata?: Uint8Array
    }

/** One leaf column in one row group. */
export interface ColumnChunk {
  readonly filePath?: string
  readonly fileOffset?: number
  readonly metaData?: ColumnMetadata
  readonly offsetIndexOffset?: number
  readonly offsetIndexLength?: number
  readonly columnIndexOffset?: number
  readonly columnIndexLength?: number
  readonly cryptoMetadata?: ColumnCryptoMetadata
  readonly encryptedColumnMetadata?: Uint8Array
}

/** A leaf column by which a row group claims to be sorted. */
export interface SortingColumn {
  readonly columnIdx?: number
  readonly descending?: boolean
  readonly nullsFirst?: boolean
}

/** Some consecutive rows. */
export interface RowGroup {
  readonly columns: readonly ColumnChunk[]
  readonly totalByteSize?: number
  readonly numRows: number
  readonly sortingColumns?: readonly SortingColumn[]
  readonly fileOffset?: number
  readonly totalCompressedSize?: number
  readonly ordinal?: number
}

/** A file's cipher, and what its modules are bound to. */
export interface EncryptionAlgorithm {
  readonly type: 'AES_GCM_V1' | 'AES_GCM_CTR_V1' | 'UNKNOWN'
  readonly aadPrefix?: Uint8Array
  readonly aadFileUnique?: Uint8Array
  readonly supplyAadPrefix?: boolean
}

/** What precedes an encrypted footer. */
export interface FileCryptoMetadata {
  readonly encryptionAlgorithm: EncryptionAlgorithm
  readonly keyMetadata?: Uint8Array
}

/** A footer as it is stored: Parquet's Thrift `FileMetaData`, with names in camel case and enums as strings. */
export interface FileMetadata {
  readonly version?: number
  readonly schema: readonly SchemaElement[]
  /** Some writers get this wrong. Scans go by the row groups' own counts. */
  readonly numRows: number
  readonly rowGroups: readonly RowGroup[]
  readonly keyValueMetadata?: readonly KeyValue[]
  readonly createdBy?: string
  /** One for each leaf. */
  readonly columnOrders?: readonly ColumnOrder[]
  /** This and the next are set only in the plaintext footer of an encrypted file. */
  readonly encryptionAlgorithm?: EncryptionAlgorithm
  readonly footerSigningKeyMetadata?: Uint8Array
}
