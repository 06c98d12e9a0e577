// The offset index and the column index. They only save work, so one that makes no sense is ignored.

import { appendRun, type RowRanges, runsOf } from '../base/row-ranges.js'
import { countAtOrBelow } from '../base/search.js'
import type { ChunkLocation } from './chunk-location.js'
import { parseIfSound } from './compact-reader.js'
import { type ColumnIndex, columnIndex, offsetIndex } from './parquet-thrift.js'

/** Where a chunk's data pages lie. Plain data. */
export interface PageDirectory {
  readonly starts: readonly number[]
  readonly ends: readonly number[]
  /** Each page's first row, and then the row group's row count. */
  readonly firstRows: readonly number[]
}

export function parsePageDirectory(
  bytes: Uint8Array,
  chunk: ChunkLocation,
  rowCount: number,
): PageDirectory | undefined {
  const pages = parseIfSound(offsetIndex, bytes)?.value.pages ?? []
  const starts = pages.map(page => page.offset)
  const ends = pages.map(page => page.offset + page.size)
  const firstRows = [...pages.map(page => page.firstRow), rowCount]
  const isInOrder = (start: number, i: number): boolean =>
    start >= (ends[i - 1] ?? chunk.start) && start < ends[i] && ends[i] <= chunk.end && firstRows[i] < firstRows[i + 1]
  return firstRows[0] === 0 && starts.every(isInOrder) ? { starts, ends, firstRows } : undefined
}

export function parseColumnIndex(bytes: Uint8Array, pageCount: number): ColumnIndex | undefined {
  const index = parseIfSound(columnIndex, bytes)?.value
  if (!index || Object.values(index).some(field => Array.isArray(field) && field.length !== pageCount)) return undefined
  // Some writers mark a page as null when they merely have no bounds for it.
  return index.nullPages.some((isNull, i) => isNull && index.nullCounts?.[i] === 0) ? undefined : index
}

/** The page that holds a row. */
export function pageOf({ firstRows }: PageDirectory, row: number): number {
  return countAtOrBelow(firstRows, row) - 1
}

/** The runs of pages that hold any of the rows, as ranges of their positions. */
export function pagesHolding(rows: RowRanges, directory: PageDirectory): RowRanges {
  const pages: number[] = []
  for (let i = 0, covered = 0; i < rows.length; i += 2) {
    // Deletes leave many runs in a page.
    if (rows[i + 1] <= covered) continue
    const end = pageOf(directory, rows[i + 1] - 1) + 1
    appendRun(pages, pageOf(directory, rows[i]), end)
    covered = directory.firstRows[end]
  }
  return pages
}

/** The ranges of bytes that it takes to decode the rows: their pages, and the dictionary at `chunkStart`. */
export function bytesHolding(rows: RowRanges, directory: PageDirectory, chunkStart: number): RowRanges {
  const { starts, ends } = directory
  const bytes: number[] = []
  appendRun(bytes, chunkStart, starts[0])
  for (const [first, end] of runsOf(pagesHolding(rows, directory))) appendRun(bytes, starts[first], ends[end - 1])
  return bytes
}
