// The offset index and the column index. Both only save work, so one that makes no sense is ignored.

import { CorruptFileError, LimitExceededError } from '../base/errors.js'
import { appendRun, type RowRanges, runsOf } from '../base/row-ranges.js'
import { countAtOrBelow } from '../base/search.js'
import type { ChunkLocation } from './chunk-location.js'
import { binary, boolItem, i32, i64, list, readStruct, struct, type ThriftType } from './thrift.js'

/** Where a chunk's data pages lie. Plain data. */
export interface PageDirectory {
  readonly starts: readonly number[]
  readonly ends: readonly number[]
  /** Each page's first row, and then the row group's row count. */
  readonly firstRows: readonly number[]
}

export interface ColumnIndex {
  readonly nullPages: readonly boolean[]
  readonly minValues: readonly Uint8Array[]
  readonly maxValues: readonly Uint8Array[]
  readonly nullCounts?: readonly number[]
  readonly nanCounts?: readonly number[]
}

interface PageLocation {
  readonly offset: number
  readonly size: number
  readonly firstRow: number
}

const pageLocation = struct<PageLocation>('page location', {
  offset: [1, i64, 'required'],
  size: [2, i32, 'required'],
  firstRow: [3, i64, 'required'],
})

const offsetIndex = struct<{ pages: PageLocation[] }>('offset index', { pages: [1, list(pageLocation), 'required'] })

const columnIndex = struct<ColumnIndex>('column index', {
  nullPages: [1, list(boolItem), 'required'],
  minValues: [2, list(binary), 'required'],
  maxValues: [3, list(binary), 'required'],
  nullCounts: [5, list(i64)],
  nanCounts: [8, list(i64)],
})

export function parseIfSound<T>(type: ThriftType<T>, bytes: Uint8Array): { value: T; length: number } | undefined {
  try {
    return readStruct(type, bytes)
  } catch (error) {
    if (error instanceof CorruptFileError || error instanceof LimitExceededError) return undefined
    throw error
  }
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
  if (!index || Object.values(index).some(column => column.length !== pageCount)) return undefined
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
