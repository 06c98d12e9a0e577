// What inspection tells of a file. Sizes are in bytes, and null stands for what the file does not say.

import type { Codec, Encoding, KeyValue, PageType } from '../format/metadata.js'

/** The file's statistics, with bounds as the column's own values. A bound that a scan would not trust is null. */
export interface StatisticsSummary {
  /** How many of the values are null. */
  readonly nulls: number | null
  /** No value is below it. */
  readonly min: unknown
  /** No value is above it. */
  readonly max: unknown
}

interface Sized {
  /** In the file, with page headers. */
  readonly storedBytes: number
  /** Decompressed, but still encoded. */
  readonly uncompressedBytes: number | null
  /** Nulls and empty lists count too. */
  readonly values: number
}

/** One leaf column in one row group. */
export interface ChunkSummary extends Sized, StatisticsSummary {
  /** Its stored path. */
  readonly column: string
  /** Of its first page in the file. */
  readonly offset: number
  /** How its pages are compressed. */
  readonly codec: Codec
  /** Those of its data pages, or else all that the footer lists. */
  readonly encodings: readonly Encoding[]
  /** As stored. 0 where there is no dictionary. */
  readonly dictionaryBytes: number | null
  /** How many pages hold its values. */
  readonly dataPages: number | null
  /** Whether a scan can skip single pages of it. */
  readonly hasPageIndex: boolean
  /** Whether the footer locates one. */
  readonly hasBloomFilter: boolean
}

/** One leaf column, over all row groups. */
export interface ColumnSummary extends Sized, StatisticsSummary {
  /** Its stored path. */
  readonly column: string
  /** What its values are, such as `decimal(10,2)`. */
  readonly type: string
  /** How its values are stored, such as `INT64`. */
  readonly physicalType: string
  /** Those of all its chunks. */
  readonly codecs: readonly Codec[]
  /** Those of all its chunks. */
  readonly encodings: readonly Encoding[]
  /** The sum over its chunks, as stored. */
  readonly dictionaryBytes: number | null
}

/** Totals over some files. Those of pages, codecs and columns are for the selected columns. */
export interface DatasetSummary {
  /** The files that the scan would open. */
  readonly fileCount: number
  /** As stored, before a table's deletes. */
  readonly rows: number
  /** Whether a table's deletes apply to any of the files. */
  readonly hasDeletes: boolean
  /** In all the files. */
  readonly rowGroupCount: number
  /** The files' sizes. */
  readonly bytes: number
  /** The footers' sizes. */
  readonly footerBytes: number
  /** Of the pages. */
  readonly storedBytes: number | null
  /** Decompressed, but still encoded. */
  readonly uncompressedBytes: number | null
  /** Each that any chunk uses. */
  readonly codecs: readonly Codec[]
  /** The different names and versions in the footers. */
  readonly writers: readonly string[]
  /** Whether any file is. */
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

/** One row group of a file. */
export interface RowGroupSummary {
  /** Its position in the file, from 0. */
  readonly rowGroup: number
  /** Counted from the file's first. */
  readonly firstRow: number
  /** As stored, before a table's deletes. */
  readonly rows: number
  /** Those of the selected columns. */
  readonly chunks: readonly ChunkSummary[]
}

/** Its statistics come from the page index, or else from its header. */
export interface PageSummary extends Sized, StatisticsSummary {
  /** Its position among the chunk's data pages, or null for another kind of page. */
  readonly page: number | null
  /** Whether it holds data or a dictionary. */
  readonly type: PageType
  /** That of its values. */
  readonly encoding: Encoding | null
  /** Of its header, which its sizes include. */
  readonly offset: number
  /** Counted from the row group's first. */
  readonly firstRow: number | null
  /** How many rows start in it. */
  readonly rows: number | null
  /** Whether its header has one. */
  readonly hasChecksum: boolean
}

export interface HistogramBin {
  /** The least value that it may hold. The next bin's is its end, and the column's `max` that of the last. */
  readonly from: unknown
  /** How many values fall in it. */
  readonly count: number
}

export interface CommonValue {
  /** As a scan gives it. */
  readonly value: unknown
  /** How often it occurs. */
  readonly count: number
}

/** What a leaf column holds. Inside a list or map, each element counts. */
export interface ColumnProfile {
  /** A path that `select` takes. */
  readonly column: string
  /** What its values are, such as `decimal(10,2)`. */
  readonly type: string
  /** Those that are not null. */
  readonly values: number
  /** Always exact, as are the bounds. */
  readonly nulls: number
  /** The least value, or null if there is none. */
  readonly min: unknown
  /** The greatest value, or null if there is none. */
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
