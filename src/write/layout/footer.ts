import type * as Stored from '../../format/metadata.js'
import { CODECS, type Codec, PAGE_TYPES, type PageType } from '../../format/metadata.js'
import { PHYSICAL_TYPES } from '../../schema/parquet-types.js'
import { encodingCode } from './page-header.js'
import { schemaElement } from './schema.js'
import { binary, bool, double, encode, enumeration, i16, i32, i64, list, struct, text, type Value } from './thrift.js'

function statistics(stored: Stored.Statistics): Value {
  return struct({
    1: binary(stored.max),
    2: binary(stored.min),
    3: i64(stored.nullCount),
    5: binary(stored.maxValue),
    6: binary(stored.minValue),
    7: bool(stored.isMaxValueExact),
    8: bool(stored.isMinValueExact),
    9: i64(stored.nanCount),
  })
}

const BOUNDS = ['xmin', 'xmax', 'ymin', 'ymax', 'zmin', 'zmax', 'mmin', 'mmax'] as const

function geospatialStatistics({ bbox, geospatialTypes }: Stored.GeospatialStatistics): Value {
  return struct({
    1: bbox && struct(Object.fromEntries(BOUNDS.map((bound, i) => [i + 1, double(bbox[bound])]))),
    2: list(geospatialTypes, i32),
  })
}

function pageEncodingStats({ pageType, encoding, count }: Stored.PageEncodingStats): Value {
  return struct({ 1: enumeration<PageType>(PAGE_TYPES)(pageType), 2: encodingCode(encoding), 3: i32(count) })
}

function columnMetadata(stored: Stored.ColumnMetadata): Value {
  return struct({
    1: enumeration(PHYSICAL_TYPES)(stored.type),
    2: list(stored.encodings, encodingCode),
    3: list(stored.pathInSchema, text),
    4: enumeration<Codec>(CODECS)(stored.codec),
    5: i64(stored.numValues),
    6: i64(stored.totalUncompressedSize),
    7: i64(stored.totalCompressedSize),
    9: i64(stored.dataPageOffset),
    11: i64(stored.dictionaryPageOffset),
    12: stored.statistics && statistics(stored.statistics),
    13: list(stored.encodingStats, pageEncodingStats),
    14: i64(stored.bloomFilterOffset),
    15: i32(stored.bloomFilterLength),
    17: stored.geospatialStatistics && geospatialStatistics(stored.geospatialStatistics),
  })
}

function columnChunk(stored: Stored.ColumnChunk): Value {
  return struct({
    // Required, though no longer used.
    2: i64(0),
    3: stored.metaData && columnMetadata(stored.metaData),
    4: i64(stored.offsetIndexOffset),
    5: i32(stored.offsetIndexLength),
    6: i64(stored.columnIndexOffset),
    7: i32(stored.columnIndexLength),
  })
}

function rowGroup(stored: Stored.RowGroup): Value {
  return struct({
    1: list(stored.columns, columnChunk),
    2: i64(stored.totalByteSize),
    3: i64(stored.numRows),
    5: i64(stored.fileOffset),
    6: i64(stored.totalCompressedSize),
    7: i16(stored.ordinal),
  })
}

/** Every column has the order of its type. */
export function encodeFooter(stored: Omit<Stored.FileMetadata, 'columnOrders'>): Uint8Array {
  const leaves = stored.schema.filter(element => element.isPrimitive())
  return encode(
    struct({
      1: i32(stored.version),
      2: list(stored.schema, schemaElement),
      3: i64(stored.numRows),
      4: list(stored.rowGroups, rowGroup),
      5: list(stored.keyValueMetadata, ({ key, value }) => struct({ 1: text(key), 2: text(value) })),
      6: text(stored.createdBy),
      7: list(leaves, () => struct({ 1: struct() })),
    }),
  )
}
