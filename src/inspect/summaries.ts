// What inspection tells of a file. Sizes are in bytes, and null stands for what the file does not say.

import type { Codec, Encoding, KeyValue, PageType } from '../format/metadata.js'

/** What a file's statistics say, with bounds as the column's own values. A figure that is missing, or that a scan would not trust, is null. */
export interface StatisticsSummary {
  /** How many of the values are null. */
  readonly nulls: number | null
  /** A bound that no value is below. */
  readonly min: unknown
  /** A bound that no value is above. */
  readonly max: unknown
}

/** The size of a column, a chunk or a page. */
interface Sized {
  /** The bytes that it takes in the file, with page headers. */
  readonly storedBytes: number
  /** The size of the pages once they are decompressed, but still encoded. */
  readonly uncompressedBytes: number | null
  /** The number of values, in which nulls and empty lists count too. */
  readonly values: number
}

/** A column chunk, which is one leaf column in one row group. */
export interface ChunkSummary extends Sized, StatisticsSummary {
  /** The column's dotted path, as the file stores it. */
  readonly column: string
  /** Where its first page starts in the file. */
  readonly offset: number
  /** How its pages are compressed. */
  readonly codec: Codec
  /** The encodings of its data pages or, if the footer does not tell them apart, of all its pages. */
  readonly encodings: readonly Encoding[]
  /** The stored size of its dictionary, or 0 if it has none. */
  readonly dictionaryBytes: number | null
  /** How many pages hold its values. */
  readonly dataPages: number | null
  /** Whether a scan can skip single pages of it. */
  readonly hasPageIndex: boolean
  /** Whether the footer points to a Bloom filter for it. */
  readonly hasBloomFilter: boolean
}

/** The totals of one leaf column, over all row groups. */
export interface ColumnSummary extends Sized, StatisticsSummary {
  /** The column's dotted path, as the file stores it. */
  readonly column: string
  /** What the column's values are, such as `decimal(10,2)`. */
  readonly type: string
  /** How its values are stored, such as `INT64`. */
  readonly physicalType: string
  /** The codecs that its chunks use. */
  readonly codecs: readonly Codec[]
  /** The encodings that its chunks use. */
  readonly encodings: readonly Encoding[]
  /** The stored size of all its chunks' dictionaries. */
  readonly dictionaryBytes: number | null
}

/** What {@link info} gives: totals over some files. The figures for pages, codecs and columns cover only the selected columns. */
export interface DatasetSummary {
  /** The number of files that the scan would open. */
  readonly fileCount: number
  /** The number of rows as they are stored, before a table's deletes. */
  readonly rows: number
  /** Whether a table's deletes apply to any of the files. */
  readonly hasDeletes: boolean
  /** The number of row groups in all the files. */
  readonly rowGroupCount: number
  /** The size of all the files. */
  readonly bytes: number
  /** The size of all their footers. */
  readonly footerBytes: number
  /** The stored size of the pages, or null if a column is locked. */
  readonly storedBytes: number | null
  /** The size of the pages once they are decompressed, but still encoded. */
  readonly uncompressedBytes: number | null
  /** The codecs that the chunks use. */
  readonly codecs: readonly Codec[]
  /** The names and versions of the programs that wrote the files. */
  readonly writers: readonly string[]
  /** Whether any of the files is encrypted. */
  readonly isEncrypted: boolean
  /** The encrypted columns that are left out, since their keys were not given. */
  readonly lockedColumns: readonly string[]
  /** The name of the first file, or null if there are no files. */
  readonly firstFile: string | null
  /** The key-value metadata of the first file. */
  readonly keyValues: readonly KeyValue[]
  /** The leaf columns, in the schema's order. A column whose type differs between files comes once for each type. */
  readonly columns: readonly ColumnSummary[]
}

/** One row group of a file. */
export interface RowGroupSummary {
  /** Its position in the file, from 0. */
  readonly rowGroup: number
  /** The position of its first row in the file, from 0. */
  readonly firstRow: number
  /** The number of rows as they are stored, before a table's deletes. */
  readonly rows: number
  /** The chunks of the selected columns. */
  readonly chunks: readonly ChunkSummary[]
}

/** One page of a column chunk. Its statistics come from the page index, or else from its header. */
export interface PageSummary extends Sized, StatisticsSummary {
  /** Its position among the chunk's data pages, or null for another kind of page. */
  readonly page: number | null
  /** Whether it holds data or a dictionary. */
  readonly type: PageType
  /** How its values are encoded. */
  readonly encoding: Encoding | null
  /** Where its header starts in the file. Its sizes include that header. */
  readonly offset: number
  /** The position of its first row in the row group, from 0. */
  readonly firstRow: number | null
  /** How many rows start in it. */
  readonly rows: number | null
  /** Whether its header has a checksum. */
  readonly hasChecksum: boolean
}

/** One bar of a column's histogram. NaN and the infinities fall in no bin. */
export interface HistogramBin {
  /** The least value that the bin may hold. */
  readonly from: unknown
  /** Where the next bin starts. For the last bin, it is the greatest value that the bin holds. */
  readonly to: unknown
  /** Exactly how many values fall in it. */
  readonly count: number
}

/** One of a column's commonest values. */
export interface CommonValue {
  /** The value as a scan gives it, but cut to its first 256 bytes. */
  readonly value: unknown
  /** How often it occurs: an estimate, unless the profile `isExact`. */
  readonly count: number
}

/** What {@link profile} found among the values of a column, or the lengths of a list or map. */
export interface ValueProfile {
  /** The number of values that are not null. */
  readonly values: number
  /** The number of nulls. */
  readonly nulls: number
  /** The least value, or null if there is none. */
  readonly min: unknown
  /** The greatest value, or null if there is none. NaN counts as the greatest float. */
  readonly max: unknown
  /** The number of distinct values, or null for a type whose values cannot be compared. */
  readonly distinct: number | null
  /** Whether `distinct` and `commonest` are exact, rather than estimates. All else is always exact. */
  readonly isExact: boolean
  /** How the values are spread. Only numbers, dates and times with more than eight distinct values have one. */
  readonly histogram: readonly HistogramBin[] | null
  /** Up to eight values of a column that has no histogram, with the commonest first. */
  readonly commonest: readonly CommonValue[] | null
}

/** What {@link profile} found in a list, map or struct. It counts rows or, inside a list or map, that one's elements. */
export interface ContainerProfile {
  /** Its path, as `select` takes it. */
  readonly column: string
  /** `list`, `map` or `struct`. */
  readonly type: string
  /** How many are not null, which includes the empty ones. */
  readonly values: number
  /** How many are null, or are in a struct that is null. */
  readonly nulls: number
  /** How many lists or maps are empty, or null for a struct. */
  readonly empty: number | null
  /** How many elements or entries they hold in all, or null for a struct. */
  readonly elements: number | null
  /** Their lengths, or null for a struct. */
  readonly lengths: ValueProfile | null
}

/**
 * What {@link profile} found in one leaf column. Inside a list or map it counts elements, and not rows, so a null list adds
 * nothing to `nulls`. A field of a null struct counts as null.
 */
export interface ColumnProfile extends ValueProfile {
  /** The column's path, as `select` takes it. */
  readonly column: string
  /** What the column's values are, such as `decimal(10,2)`. */
  readonly type: string
  /** The lists, maps and structs that it is in, with the outermost first. */
  readonly containers: readonly ContainerProfile[]
}
