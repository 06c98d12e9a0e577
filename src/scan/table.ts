import type { Limits } from '../base/limits.js'
import type { RowRanges } from '../base/row-ranges.js'
import type { Facts } from '../expr/facts.js'
import type { ColumnRef, Filter } from '../expr/filter.js'
import type { Field } from '../schema/field.js'
import type { FileSchema } from '../schema/file-schema.js'
import type { StoredField } from '../schema/stored-field.js'
import type { ValueOptions } from '../vector/value-options.js'
import type { ParquetFile } from './plan/parquet-file.js'
import type { Planning } from './plan/planning.js'
import type { IcebergPart } from './portable/format.js'

/** Also the most descriptors that opening or planning holds. */
export const FILES_AT_ONCE = 16

/** What a table's metadata says of all the rows of a file. */
export interface FileSummary {
  readonly rows: number
  factsOf(column: ColumnRef): Facts
}

/** The rows of a file that are no longer in the table. */
export interface Deletes {
  positions(signal: AbortSignal): Promise<RowRanges>
  /** Conditions that each row must meet, besides the scan's own. */
  readonly filter: Filter
  /** The bytes of a table that those name. */
  keyTable(id: number, signal: AbortSignal): Promise<Uint8Array>
}

/** One of a table's files, which need not have been opened. */
export interface DataFile {
  /** Where a table's metadata says that it is. */
  readonly path?: string
  /** Present only where it can stand in for the file. */
  readonly summary?: FileSummary
  readonly deletes?: Deletes
  /** Present where only these of its row groups are to be read. */
  readonly rowGroups?: ReadonlySet<number>
  size(signal: AbortSignal | undefined): Promise<number> | number
  open(signal: AbortSignal | undefined): Promise<ParquetFile>
  /** At least the pruned `touched` fields, under the table's names, as the file stores them or as constants. Throws for a misfit. */
  fieldsOf(file: ParquetFile, touched: readonly Field[]): readonly StoredField[]
  /** What it takes to read these fields of an Iceberg table's file without the table. */
  icebergPart?(fields: readonly Field[]): IcebergPart
}

export interface ListedFile {
  readonly dataFile: DataFile
  /** What the table's own knowledge of the file leaves of the filter. */
  readonly filter: Filter
}

/** What a scan reads from. */
export interface Table {
  readonly fields: readonly Field[]
  /** Columns that no user can name, but that deletes may test. */
  readonly hiddenFields?: readonly Field[]
  /** The column that gives each row's position in its file. */
  readonly rowNumberColumn?: string
  readonly values: ValueOptions
  readonly caseSensitive: boolean
  readonly verifyChecksums: boolean
  readonly limits: Limits
  /** Whether a file is checked only before its first row, rather than before any. */
  readonly checksLazily: boolean
  /** The schema of some of the fields, which may be pruned. */
  schemaOf(fields: readonly Field[]): FileSchema
  /** For a column that folders' names give, its key in each file. */
  partitionValues?(name: string): readonly (string | null)[] | undefined
  /** Whether files are partitioned by the column. */
  isPartitionedBy(column: ColumnRef): boolean
  /** The files in which a row may pass the query's filter. */
  list(planning: Planning, isBackwards: boolean): AsyncIterable<ListedFile>
}
