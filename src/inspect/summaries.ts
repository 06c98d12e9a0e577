// What inspection tells of a file. Sizes are in bytes, and null stands for what the file does not say.

import type { Codec, Encoding, KeyValue, PageType } from '../format/metadata.js'

/** The file's statistics, with bounds as the column's own values. A bound that a scan would not trust is null. */
export interface StatisticsSummary {
  readonly nulls: number | null
  readonly min: unknown
  readonly max: unknown
}

interface Sized {
  readonly storedBytes: number
  readonly uncompressedBytes: number | null
  /** Nulls and empty lists count too. */
  readonly values: number
}

/** One leaf column in one row group. */
export interface ChunkSummary extends Sized, StatisticsSummary {
  /** Its stored path. */
  readonly column: string
  readonly offset: number
  readonly codec: Codec
  /** Those of its data pages, or else all that the footer lists. */
  readonly encodings: readonly Encoding[]
  /** As stored. 0 where there is no dictionary. */
  readonly dictionaryBytes: number | null
  readonly dataPages: number | null
  readonly hasPageIndex: boolean
  readonly hasBloomFilter: boolean
}

/** One leaf column, over all row groups. */
export interface ColumnSummary extends Sized, StatisticsSummary {
  readonly column: string
  /** What its values are, such as `decimal(10,2)`. */
  readonly type: string
  readonly physicalType: string
  readonly codecs: readonly Codec[]
  readonly encodings: readonly Encoding[]
  readonly dictionaryBytes: number | null
}

/** Totals over some files. Those of pages, codecs and columns are for the selected columns. */
export interface DatasetSummary {
  readonly fileCount: number
  /** As stored, before a table's deletes. */
  readonly rows: number
  readonly hasDeletes: boolean
  readonly rowGroupCount: number
  readonly bytes: number
  readonly footerBytes: number
  /** Of the pages, as is the next. */
  readonly storedBytes: number | null
  readonly uncompressedBytes: number | null
  readonly codecs: readonly Codec[]
  readonly writers: readonly string[]
  readonly isEncrypted: boolean
  /** Those that are left out of `columns`, since their keys were not given. */
  readonly lockedColumns: readonly string[]
  /** Null if there is none. */
  readonly firstFile: string | null
  /** Those of the first file. */
  readonly keyValues: readonly KeyValue[]
  /** In the schema's order. One whose type differs between files comes once for each type. */
  readonly columns: readonly ColumnSummary[]
}

export interface RowGroupSummary {
  readonly rowGroup: number
  readonly firstRow: number
  readonly rows: number
  readonly chunks: readonly ChunkSummary[]
}

/** Its statistics come from the page index, or else from its header. */
export interface PageSummary extends Sized, StatisticsSummary {
  /** Its position among the chunk's data pages, or null for another kind of page. */
  readonly page: number | null
  readonly type: PageType
  readonly encoding: Encoding | null
  /** Of its header, which its sizes include. */
  readonly offset: number
  /** Counted from the row group's first. */
  readonly firstRow: number | null
  readonly rows: number | null
  readonly hasChecksum: boolean
}

export interface HistogramBin {
  /** The least value that it may hold. The next bin's is its end, and the column's `max` that of the last. */
  readonly from: unknown
  readonly count: number
}

export interface CommonValue {
  readonly value: unknown
  readonly count: number
}

/** What a leaf column holds. Inside a list or map, each element counts. */
export interface ColumnProfile {
  /** A path that `select` takes. */
  readonly column: string
  readonly type: string
  /** Those that are not null. */
  readonly values: number
  readonly nulls: number
  readonly min: unknown
  readonly max: unknown
  /** Null for a type whose values cannot be compared. */
  readonly distinct: number | null
  /** Whether `distinct`, and the counts below, are exact rather than estimates. */
  readonly isExact: boolean
  /** For numbers, dates and times of more than a few distinct values. */
  readonly histogram: readonly HistogramBin[] | null
  /** For the other columns, the commonest first. */
  readonly commonest: readonly CommonValue[] | null
}
