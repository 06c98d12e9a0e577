// What a scan reads from: a schema, and files.

import type { RowRanges } from '../base/row-ranges.js'
import type { ColumnRef, Filter } from '../expr/expression.js'
import type { ColumnStats } from '../expr/statistics.js'
import type { ParquetFile } from '../file/parquet-file.js'
import type { ScanToken } from '../io/store.js'
import { geometries, optIn, variants } from '../on-demand.js'
import { type Field, someType, spatialOf } from '../schema/field.js'
import type { FileSchema } from '../schema/file-schema.js'
import type { StoredField } from '../schema/stored-field.js'
import type { Batch } from '../vector/batch.js'
import type { Reading, ValueOptions } from '../vector/value-options.js'
import type { VectorBatch } from '../vector/vector.js'
import type { AggregateRequest } from './aggregate/functions.js'
import type { Mechanism } from './pushdown.js'
import type { Query, Steps, TableSchema } from './query.js'
import type { ScanStats, StatsKeeper } from './stats.js'
import type { FormatParts } from './stored/format.js'
import type { LiveRows } from './task.js'

/** Also the most descriptors that opening or request holds. */
export const FILES_AT_ONCE = 16

/** What a table's metadata says of all the rows of a file. */
export interface FileSummary {
  readonly rows: number
  statsOf(column: ColumnRef): ColumnStats
}

/** Both methods tell which of the `count` rows from `first` on are not deleted, counted from `first`. */
export interface DeletedRows {
  liveRanges(first: number, count: number): RowRanges
  /** Undefined unless the ranges would be many. */
  liveBitmap(first: number, count: number): LiveRows | undefined
}

/** The rows of a file that are no longer in the table. */
export interface Deletes {
  positions(signal: AbortSignal): Promise<DeletedRows | undefined>
  /** Conditions that each row must meet, besides the scan's own. */
  readonly filter: Filter
  /** The bytes of a table that those name. */
  keyTable?(id: number, signal: AbortSignal): Promise<Uint8Array>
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
  open(signal: AbortSignal | undefined, scan?: ScanToken): Promise<ParquetFile>
  /** At least the pruned `touched` fields, under the table's names, as the file stores them or as constants. Throws for a misfit. */
  fieldsOf(file: ParquetFile, touched: readonly Field[]): readonly StoredField[]
  /** What it takes to read these fields of a table's file without the table, for a stored task. */
  describe?(fields: readonly Field[]): FormatParts
}

export interface PartitionedFile extends DataFile {
  /** For each column that has one value in the whole file, that value's key as text, or null. */
  readonly constants: ReadonlyMap<string, string | null>
}

export interface ListedFile {
  readonly dataFile: DataFile
  /** What the table's own knowledge of the file leaves of the filter. */
  readonly filter: Filter
}

/** Hears what a table skips, for `explain`. */
export interface ListObserver {
  fileSkipped(file: Pick<DataFile, 'path' | 'size'>, by: Mechanism): void
  /** A list of files was read, or skipped with all of its `files`, if it is known how many those are. */
  manifestMet(isRead: boolean, files?: number): void
}

/** One run's request for a table's files. */
export interface ListRequest {
  readonly query: Query
  readonly keeper: StatsKeeper
  /** Also stops the requests that have been made ahead. */
  readonly signal?: AbortSignal
  readonly observer?: ListObserver
}

/** Some rows of a scan's result: those at some positions, or a sample. */
export type Choice = { readonly positions: Float64Array } | { readonly rows: number; readonly seed: number }

/** A scan whose result is a table: its rows, its distinct rows, a choice of them, or the groups that `request` makes of them. */
export interface TableInput {
  readonly table: Table
  readonly steps: Steps
  readonly isDistinct?: boolean
  readonly choice?: Choice
  readonly request?: AggregateRequest
}

export interface TextRequest {
  /** Some of the table's, which may be pruned. */
  readonly fields: readonly Field[]
  readonly rows: RowRanges
  readonly keeper: StatsKeeper
  readonly threads?: number
  readonly signal?: AbortSignal
  readonly mayBeSparse?: boolean
}

/** The rows of CSV or JSON, whose number and places a survey has found. */
export interface TextRows {
  readonly rowCount: number
  /** Gives the rows in their order, with a vector for each of the request's fields. */
  read(request: TextRequest): AsyncIterable<VectorBatch>
  /** The most that reading some rows takes. */
  amountOf(rows: RowRanges): { files: number; bytes: number }
  /** All the rows, for the writer of one file. A column that few of them have is a `SparseVector`. */
  sparseBatches(options: CopyOptions): AsyncIterable<Batch>
}

interface CopyOptions extends Pick<TextRequest, 'threads' | 'signal'> {
  readonly onProgress?: (stats: ScanStats) => void
  readonly onStats?: (stats: ScanStats) => void
}

export interface Table extends TableSchema {
  /** Present if it has no files of its own. */
  readonly input?: TableInput
  /** Present in place of files: what its scan hands on, as that was merged from the partials of stored tasks. */
  readonly merged?: AsyncIterable<VectorBatch> | Iterable<VectorBatch>
  /** Present in place of Parquet files, which `list` then refuses to give. */
  readonly text?: TextRows
  /** The earliest version of stored tasks that can describe its files, if not the first. */
  readonly taskVersion?: number
  /** The column that gives each row's position in its file. */
  readonly rowNumberColumn?: string
  readonly values: ValueOptions
  readonly verifyChecksums: boolean
  /** Whether a file is checked only before its first row, rather than before any. */
  readonly checksLazily: boolean
  /** Present where the fields are not known until this has settled. A run awaits it first. */
  ready?(): Promise<void>
  /** The schema of some of the fields, which may be pruned. */
  schemaOf(fields: readonly Field[]): FileSchema
  /** Whether files are partitioned by the column. */
  isPartitionedBy(column: ColumnRef): boolean
  /** The files in which a row may pass the query's filter. */
  list(request: ListRequest, isBackwards: boolean): AsyncIterable<ListedFile>
}

/** A table whose only file is the one that `fileOf` gives, if it gives one. */
export function tableOfOneFile(
  given: Pick<Table, 'fields' | 'limits' | 'schemaOf'> & Partial<Table>,
  fileOf: (request: ListRequest) => DataFile | undefined | Promise<DataFile | undefined>,
): Table {
  return {
    values: {},
    caseSensitive: true,
    verifyChecksums: true,
    checksLazily: true,
    isPartitionedBy: () => false,
    ...given,
    async *list(request) {
      const dataFile = await fileOf(request)
      if (dataFile) yield { dataFile, filter: request.query.filter }
    },
  }
}

/** `fieldsOf` is called at once, unless the input's own fields are not yet known. */
export function derivedTable(input: TableInput, fieldsOf: () => readonly Field[]): Table {
  const { limits, schemaOf, values, caseSensitive, ready } = input.table
  let fields = ready ? undefined : fieldsOf()
  return {
    ...tableOfOneFile({ fields: [], limits, schemaOf, values, caseSensitive, ready, input }, () => undefined),
    get fields() {
      fields ??= fieldsOf()
      return fields
    },
  }
}

/** How some of a table's fields become values. The converters of rare types are loaded only for fields that have them. */
export async function readingOf(
  { values, limits }: Pick<Table, 'values' | 'limits'>,
  fields: readonly Field[],
): Promise<Reading> {
  if (values.json === 'parse' || values.list === 'typed') await optIn.load()
  const reading = { ...values, limits, ...optIn.loaded }
  const hasVariants = someType(fields, ({ kind }) => kind === 'variant')
  const wantsGeoJson = values.geometry === 'geojson' && someType(fields, type => spatialOf(type) !== undefined)
  if (hasVariants) await variants.load()
  if (wantsGeoJson) await geometries.load()
  return {
    ...reading,
    variants: hasVariants ? variants.loaded.variantConverter(reading) : undefined,
    geometries: wantsGeoJson ? geometries.loaded.geoJsonConverter(reading) : undefined,
  }
}
