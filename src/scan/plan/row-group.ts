// What the planner works on: a query's open files, and what their footers say of each row group, in the table's terms.

import { locate } from '../../base/errors.js'
import type { RowRanges } from '../../base/row-ranges.js'
import type { UnlockedChunk } from '../../crypto/file-decryptor.js'
import { type ColumnRef, type Filter, testsIn } from '../../expr/expression.js'
import {
  type ColumnStats,
  constantStats,
  type Provenance,
  statsOfChunk,
  statsOfConstant,
} from '../../expr/statistics.js'
import type { IndexReader } from '../../file/index-reader.js'
import type { ParquetFile } from '../../file/parquet-file.js'
import { type ChunkLocation, chunkStart } from '../../format/chunk-location.js'
import { type PageDirectory, parsePageDirectory } from '../../format/indexes.js'
import type { ColumnChunk, ColumnMetadata } from '../../format/metadata.js'
import { fieldAt } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import { hasColumns, type StoredColumn, type StoredField } from '../../schema/stored-field.js'
import type { Mechanism } from '../pushdown.js'
import type { Sink } from '../sink.js'
import type { DataFile, DeletedRows, ListedFile, ListObserver, ListRequest, Table } from '../table.js'
import type { LiveRows } from '../task.js'

/** Hears what the planner skips, for `explain`. */
export interface PlanObserver extends ListObserver {
  /** From now on only `rows` of the row group are wanted, which may be none. */
  narrowed(group: RowGroupView, rows: RowRanges, by: Mechanism): void
}

/** What the parts of the planner share, for one run of a query. */
export interface Planning extends ListRequest {
  readonly table: Table
  readonly observer?: PlanObserver
  /** Present where `explain` follows `take` or `sample`: the chosen rows, unless rows would have to be tested to tell. */
  readonly locateChosen?: (planning: Planning) => Promise<RowGroupSelection[] | undefined>
  /** The table's files, where they have been listed already. */
  readonly listed?: readonly ListedFile[]
  /** The query's own. Rows that statistics can stand in for go straight to it, and get no task. */
  readonly sink?: Sink
}

/** The rows of a row group that may pass, and what is left to test them by. */
export interface RowGroupSelection {
  readonly group: RowGroupView
  readonly rows: RowRanges
  readonly filter: Filter
  /** Present only with all the row group's `rows`, for a query that has no slice. */
  readonly live?: LiveRows
  /** Of those that pass, how many to leave out. */
  readonly skip?: number
}

export interface OpenFile {
  readonly dataFile: DataFile
  readonly parquet: ParquetFile
  /** Under the table's names. */
  readonly fields: readonly StoredField[]
  /** Those of them that have a leaf. */
  readonly stored: readonly StoredField[]
  /** The leaves that the query touches. */
  readonly columns: readonly StoredColumn[]
  /** The positions of the rows that the table has deleted. */
  readonly deleted: DeletedRows | undefined
  /** What its partition values leave of the filter. */
  readonly filter: Filter
  readonly planning: Planning
  readonly indexes: IndexReader
  /** Set by `groupsLeft`. */
  groupsLeft?: readonly number[]
  /** Set once what the scan will decode of it is known to be within the limits. */
  isWithinLimits?: boolean
}

export class RowGroupView {
  readonly file: OpenFile
  readonly index: number
  readonly rowCount: number
  /** Its first row's position in the file. */
  readonly firstRow: number
  #directories: Map<number, Promise<PageDirectory | undefined>> | undefined
  /** By leaf index. */
  readonly #locations: ChunkLocation[] = []
  #expectsIndexes = false

  constructor(file: OpenFile, index: number, firstRow: number) {
    this.file = file
    this.index = index
    this.rowCount = file.parquet.rowCount(index)
    this.firstRow = firstRow
  }

  /** Whether its midpoint is in the range. One that a damaged footer puts outside the file counts as at its edge. */
  liesIn(range: readonly [number, number] | undefined): boolean {
    if (!range) return true
    const { parquet } = this.file
    const { totalCompressedSize, fileOffset = 0 } = parquet.lazyMetadata.rowGroups[this.index]
    const columns = parquet.chunksOf(this.index)
    const start = columns[0]?.metaData ? chunkStart(columns[0].metaData) : fileOffset
    const size =
      totalCompressedSize || columns.reduce((sum, { metaData }) => sum + (metaData?.totalCompressedSize ?? 0), 0)
    const midpoint = Math.min(Math.max(start + Math.floor(size / 2), 0), parquet.source.size - 1)
    return midpoint >= range[0] && midpoint < range[1]
  }

  isRowNumber(name: string): boolean {
    return name === this.file.planning.table.rowNumberColumn
  }

  /** Undefined for a column that is neither stored nor a constant. */
  fieldOf({ names }: ColumnRef): StoredField | undefined {
    return this.isRowNumber(names[0]) ? undefined : fieldAt(this.file.fields, names)
  }

  /** Undefined unless the column is a leaf that the file stores. */
  provenanceOf(reference: ColumnRef): Provenance | undefined {
    const field = this.fieldOf(reference)
    return field && this.file.parquet.provenanceOf(field)
  }

  locate(column: StoredColumn): ChunkLocation {
    this.#locations[column.index] ??= this.file.parquet.locate(this.index, column)
    return this.#locations[column.index]
  }

  /** Undefined unless the chunk is encrypted. */
  unlocked(column: StoredColumn): UnlockedChunk | undefined {
    return this.file.parquet.unlockedChunk(this.index, column)
  }

  /** Runs `work` on something of a column's, and adds the place to its errors. */
  async at<T>(column: StoredColumn, work: () => Promise<T>): Promise<T> {
    try {
      return await work()
    } catch (error) {
      throw locate(error, { file: this.file.parquet.name, column: formatPath(column.path), rowGroup: this.index })
    }
  }

  /** Throws for a chunk that cannot be read. */
  chunkOf(column: StoredColumn): ColumnChunk & { metaData: ColumnMetadata } {
    this.locate(column)
    return this.file.parquet.chunkOf(this.index, column) as ColumnChunk & { metaData: ColumnMetadata }
  }

  async readPageIndex(column: StoredColumn, kind: 'column index' | 'offset index'): Promise<Uint8Array | undefined> {
    const { parquet, filter, indexes } = this.file
    if (parquet.isRemote && !this.#expectsIndexes) {
      const tested = testsIn(filter).flatMap(test => this.fieldOf(test.column)?.column ?? [])
      const chunks = tested.map(column => parquet.chunkOf(this.index, column))
      indexes.expectPageIndexes(parquet.chunksOf(this.index), chunks)
    }
    this.#expectsIndexes = true
    const chunk = this.chunkOf(column)
    const bytes = await (kind === 'column index'
      ? indexes.read(chunk.columnIndexOffset, chunk.columnIndexLength)
      : indexes.read(chunk.offsetIndexOffset, chunk.offsetIndexLength))
    const cipher = this.unlocked(column)?.cipher
    return bytes && cipher ? this.at(column, () => cipher.decrypt(kind, bytes)) : bytes
  }

  directoryOf(column: StoredColumn): Promise<PageDirectory | undefined> {
    this.#directories ??= new Map()
    const directory = this.#directories.get(column.index) ?? this.#loadDirectory(column)
    this.#directories.set(column.index, directory)
    return directory
  }

  async #loadDirectory(column: StoredColumn): Promise<PageDirectory | undefined> {
    const { metaData } = this.chunkOf(column)
    const mayChain = metaData.encodings?.includes('DELTA_BYTE_ARRAY') !== false
    if (mayChain && this.file.parquet.quirks.prefixesCrossPages) return undefined
    const bytes = await this.readPageIndex(column, 'offset index')
    return bytes && parsePageDirectory(bytes, this.locate(column), this.rowCount)
  }
}

/** Those that have rows, and are to be read. */
export function rowGroupsOf(file: OpenFile): RowGroupView[] {
  const wanted = file.dataFile.rowGroups
  const groups: RowGroupView[] = []
  for (let index = 0, firstRow = 0; index < file.parquet.lazyMetadata.rowGroups.length; index++) {
    const group = new RowGroupView(file, index, firstRow)
    firstRow += group.rowCount
    if (group.rowCount > 0 && (!wanted || wanted.has(index))) groups.push(group)
  }
  return groups
}

function statedStats(group: RowGroupView, field: StoredField): ColumnStats {
  const rows = group.rowCount
  const provenance = group.file.parquet.provenanceOf(field)
  if (provenance && group.file.parquet.isLocked(group.index, provenance.column)) return { rows }
  if (provenance) return statsOfChunk(group.chunkOf(provenance.column).metaData.statistics ?? {}, rows, provenance)
  if (field.definedLevel === 0) return { rows, nullCount: 0 }
  if (field.type.kind !== 'struct' && field.type.kind !== 'variant') return { rows }
  // A struct is null in no row in which one of its fields is not, and in every row in which a required one is.
  for (const child of field.children.filter(child => child.type.kind !== 'null' && hasColumns(child))) {
    const { nullCount } = statedStats(group, child)
    if (nullCount === 0 || (nullCount !== undefined && !child.nullable)) return { rows, nullCount }
  }
  return { rows }
}

/** With `believesStatistics` false, only what the schema and the file's constants show. */
export function statsOfGroup(group: RowGroupView, reference: ColumnRef, believesStatistics: boolean): ColumnStats {
  const { rowCount: rows, firstRow } = group
  if (group.isRowNumber(reference.names[0]))
    return { ...constantStats(BigInt(firstRow), rows), max: BigInt(firstRow + rows - 1) }
  const field = group.fieldOf(reference)
  if (!field || field.type.kind === 'null' || field.constant === null) return constantStats(null, rows)
  if (field.constant !== undefined) {
    const stats = typeof field.constant === 'string' ? statsOfConstant(field.constant, field.type, rows) : { rows }
    // It is null wherever a struct around it is.
    return { ...stats, nullCount: field.definedLevel === 0 ? 0 : undefined }
  }
  return believesStatistics ? statedStats(group, field) : { rows }
}
