import { CorruptFileError, UnsupportedError } from '../base/errors.js'
import { type StoredColumn, slotBytesOf } from '../schema/stored-field.js'
import type { Codec, ColumnChunk, ColumnMetadata, Encoding, PageEncodingStats } from './metadata.js'
import type { Quirks } from './quirks.js'

/** What a reader needs to know of a column chunk. Plain data. */
export interface ChunkLocation {
  readonly start: number
  /** No page starts here or later. */
  readonly end: number
  readonly slots: number
  readonly codec: Codec
  readonly uncompressedBytes: number
  /** An estimate of its size as vectors. */
  readonly decodedBytes: number
  /** Absent where the footer does not say. */
  readonly dataPages?: number
}

const FIRST_PAGE_OFFSET = 4
/** More than any dictionary page header of the writers that left it out. */
const OMITTED_HEADER_BYTES = 100

export function chunkStart({ dictionaryPageOffset = 0, dataPageOffset }: ColumnMetadata): number {
  // A chunk of no rows may hold only a dictionary, and have 0 for its data page's offset.
  const dictionaryIsFirst = dictionaryPageOffset > 0 && (dictionaryPageOffset < dataPageOffset || dataPageOffset === 0)
  return dictionaryIsFirst ? dictionaryPageOffset : dataPageOffset
}

function estimateDecodedBytes(metadata: ColumnMetadata, column: StoredColumn): number {
  const { numValues, totalUncompressedSize = 0, sizeStatistics } = metadata
  const byteArrays = Math.max(totalUncompressedSize, sizeStatistics?.unencodedByteArrayDataBytes ?? 0)
  return numValues * slotBytesOf(column) + (column.width > 0 ? 0 : byteArrays)
}

const usesDictionary = (encoding: Encoding): boolean => encoding.endsWith('_DICTIONARY')

const dataPageStats = ({ encodingStats = [] }: ColumnMetadata): PageEncodingStats[] =>
  encodingStats.filter(({ pageType, count }) => pageType !== 'DICTIONARY_PAGE' && count > 0)

/** Whether the footer shows that every value of the chunk is in its dictionary. */
export function isWhollyInDictionary(metadata: ColumnMetadata): boolean {
  const { encodings = [] } = metadata
  const pages = dataPageStats(metadata)
  if (pages.length > 0) return pages.every(({ encoding }) => usesDictionary(encoding))
  // PLAIN could be that of the dictionary page or of a fallback, so it leaves the question open.
  const ofValues = encodings.filter(encoding => encoding !== 'RLE' && encoding !== 'BIT_PACKED')
  return ofValues.length > 0 && ofValues.every(encoding => encoding === 'PLAIN_DICTIONARY')
}

/** Undefined where the footer does not say. */
export function dataPageCount(metadata: ColumnMetadata): number | undefined {
  return dataPageStats(metadata).reduce((sum, { count }) => sum + count, 0) || undefined
}

/** Checks that a chunk with at least one row can be read, and finds its pages, which must end by `dataEnd`. */
export function locateChunk(chunk: ColumnChunk, column: StoredColumn, dataEnd: number, quirks: Quirks): ChunkLocation {
  const { metaData: metadata, filePath } = chunk
  if (filePath) throw new UnsupportedError(`its pages are in another file, ${filePath}: open that one`)
  if (!metadata) throw new CorruptFileError('the footer has no metadata for the chunk')
  if (metadata.type !== undefined && metadata.type !== column.physicalType) {
    throw new CorruptFileError(`the schema says ${column.physicalType}, but the chunk holds ${metadata.type}`)
  }

  const start = chunkStart(metadata)
  const size = metadata.totalCompressedSize
  if (start < FIRST_PAGE_OFFSET || start >= dataEnd || size <= 0) {
    throw new CorruptFileError(
      `the chunk of ${size} bytes at offset ${start} is outside the file's data, which ends at ${dataEnd}`,
    )
  }
  return {
    start,
    end: Math.min(start + size + (quirks.chunkSizeOmitsHeader ? OMITTED_HEADER_BYTES : 0), dataEnd),
    slots: metadata.numValues,
    codec: metadata.codec,
    uncompressedBytes: metadata.totalUncompressedSize ?? size,
    decodedBytes: estimateDecodedBytes(metadata, column),
    dataPages: dataPageCount(metadata),
  }
}
