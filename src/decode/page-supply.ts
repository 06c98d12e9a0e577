// What decoders are given: pages, by a supply that does the waiting for them, and the rows to read.

import type { StoredBytes } from '../base/bytes.js'
import type { Decompressor } from '../codec/codecs.js'
import type { PageHeader } from '../format/parquet-thrift.js'
import type { Selection } from '../vector/selection.js'

export interface Page {
  readonly header: PageHeader
  readonly body: StoredBytes
  readonly codec: Decompressor
  /** Its position among the chunk's data pages. */
  readonly ordinal: number
  /** The rows that it holds, where that is known without decoding it. Such a page holds whole rows. */
  readonly rows?: { readonly start: number; readonly end: number }
}

/** The pages of one column chunk, in order. */
export interface PageSupply {
  /**
   * The next dictionary or data page. Data pages that are known to end before `row` are passed over.
   * After `'pending'`, ask again once `fetch` has settled.
   */
  next(row: number): Page | 'pending' | 'end'
  /** As `next`, but only for a dictionary page at the chunk's start. */
  dictionary(): Page | 'pending' | 'end'
  fetch(): Promise<void>
}

/**
 * Synchronous work that pauses, by yielding a supply, when that has no page ready. The caller awaits the fetch, so a
 * decoder's state needs no saving by hand, and there is no promise on the hot path.
 */
export type Decoding<T> = Generator<PageSupply, T, void>

/** Which of the next `span` rows to read. */
export interface RowSelection {
  readonly span: number
  /** Ascending offsets into the span. Absent where every row is wanted. */
  readonly rows?: Selection
}

export function selectedCount({ span, rows }: RowSelection): number {
  return rows ? rows.length : span
}

/** Some of a selection's `rows` that were decoded in one go, with those between them. */
export interface DecodedRun {
  readonly first: number
  readonly count: number
  readonly shift: number
}
