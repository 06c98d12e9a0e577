// From a footer's and a page's own terms to the summaries that users get.

import { CorruptFileError } from '../base/errors.js'
import type { ColumnStats } from '../expr/statistics.js'
import { statsOfChunk, statsOfPage } from '../expr/statistics.js'
import { chunkStart, dataPageCount } from '../format/chunk-location.js'
import type { ColumnMetadata, Encoding } from '../format/metadata.js'
import { dataPageOf } from '../format/page-header.js'
import type { ValueOptions } from '../vector/value-options.js'
import type { Chunk } from './chunk.js'
import type { Leaf } from './files.js'
import { walkPages } from './page-walk.js'
import type { ChunkSummary, PageSummary, StatisticsSummary } from './summaries.js'
import { valueOfKey } from './values.js'

type Bounds = Pick<ColumnStats, 'min' | 'max'>

/** Null if any is. */
export const sumOf = (counts: readonly (number | null)[]): number | null =>
  counts.reduce<number | null>((sum, count) => (sum === null || count === null ? null : sum + count), 0)

export const distinct = <T>(items: readonly T[]): T[] => [...new Set(items)]

export function statisticsOf(
  { min, max }: Bounds,
  nulls: number | null | undefined,
  leaf: Leaf,
  values: ValueOptions,
): StatisticsSummary {
  return { nulls: nulls ?? null, min: valueOfKey(min, leaf.field, values), max: valueOfKey(max, leaf.field, values) }
}

export function metadataOf(chunk: Chunk): ColumnMetadata {
  const { metaData } = chunk.stored
  if (metaData) return metaData
  throw chunk.locate(new CorruptFileError('the footer has no metadata for the chunk'))
}

export function statsOf(chunk: Chunk): ColumnStats {
  const { statistics = {}, numValues } = metadataOf(chunk)
  return statsOfChunk(statistics, numValues, chunk.leaf)
}

/** The footer's own list has PLAIN for a dictionary's page too, and so cannot show whether the data fell back to it. */
export function encodingsOf({ encodings = [], encodingStats = [] }: ColumnMetadata): Encoding[] {
  const ofData = encodingStats.filter(({ pageType, count }) => pageType !== 'DICTIONARY_PAGE' && count > 0)
  return distinct(ofData.length > 0 ? ofData.map(({ encoding }) => encoding) : encodings)
}

export function dictionaryBytesOf(metadata: ColumnMetadata): number | null {
  const { dataPageOffset, encodings = [], totalCompressedSize } = metadata
  const start = chunkStart(metadata)
  if (start !== dataPageOffset) return dataPageOffset === 0 ? totalCompressedSize : dataPageOffset - start
  return encodings.some(encoding => encoding.endsWith('_DICTIONARY')) ? null : 0
}

export function summariseChunk(chunk: Chunk): ChunkSummary {
  const metadata = metadataOf(chunk)
  const stats = statsOf(chunk)
  return {
    column: chunk.leaf.name,
    offset: chunkStart(metadata),
    storedBytes: metadata.totalCompressedSize,
    uncompressedBytes: metadata.totalUncompressedSize ?? null,
    values: metadata.numValues,
    codec: metadata.codec,
    encodings: encodingsOf(metadata),
    dictionaryBytes: dictionaryBytesOf(metadata),
    dataPages: dataPageCount(metadata) ?? null,
    hasPageIndex: Boolean(chunk.stored.offsetIndexOffset),
    hasBloomFilter: Boolean(metadata.bloomFilterOffset),
    ...statisticsOf(stats, stats.nullCount, chunk.leaf, chunk.file.execution.table.values),
  }
}

export async function summarisePages(chunk: Chunk): Promise<PageSummary[]> {
  const { leaf, file } = chunk
  const { directory, columnIndex } = await chunk.pageIndexes()
  const listed = new Map(directory?.starts.map((start, i) => [start, i]))
  const isFlat = leaf.column.elementLevels.length === 0
  const summaries: PageSummary[] = []
  let nextRow: number | null = 0
  for await (const page of walkPages(chunk, directory)) {
    const { header, offset, headerBytes, ordinal, numRows, numNulls, statistics = {} } = page
    const data = dataPageOf(header)
    const values = (data ?? header.dictionary)?.numValues ?? 0
    const i = listed.get(offset)
    const indexedRows = directory && i !== undefined ? directory.firstRows[i + 1] - directory.firstRows[i] : undefined
    const rows = data ? (isFlat ? values : (indexedRows ?? numRows ?? null)) : null
    const stats =
      columnIndex && i !== undefined
        ? statsOfPage(columnIndex, i, values, leaf)
        : statsOfChunk(statistics, values, leaf)
    summaries.push({
      page: ordinal ?? null,
      type: header.type,
      encoding: (data ?? header.dictionary)?.encoding ?? null,
      offset,
      storedBytes: headerBytes + header.compressedSize,
      uncompressedBytes: headerBytes + header.uncompressedSize,
      values,
      firstRow: data ? nextRow : null,
      rows,
      hasChecksum: header.crc !== undefined,
      ...statisticsOf(stats, data && (stats.nullCount ?? numNulls), leaf, file.execution.table.values),
    })
    if (data) nextRow = sumOf([nextRow, rows])
  }
  return summaries
}
