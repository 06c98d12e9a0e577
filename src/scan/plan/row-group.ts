import { locate } from '../../base/errors.js'
import type { RowRanges } from '../../base/row-ranges.js'
import type { UnlockedChunk } from '../../crypto/file-decryptor.js'
import { type ColumnRef, type Filter, testsIn } from '../../expr/filter.js'
import type { Provenance } from '../../expr/statistics.js'
import { type ChunkLocation, chunkStart } from '../../format/chunk-location.js'
import type { ColumnChunk, ColumnMetadata } from '../../format/metadata.js'
import { type PageDirectory, parsePageDirectory } from '../../format/page-index.js'
import { fieldAt } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import type { StoredColumn, StoredField } from '../../schema/stored-field.js'
import type { DataFile } from '../table.js'
import type { IndexReader } from './index-reader.js'
import type { ParquetFile } from './parquet-file.js'
import type { Planning } from './planning.js'

export interface OpenFile {
  readonly dataFile: DataFile
  readonly parquet: ParquetFile
  /** Under the table's names. */
  readonly fields: readonly StoredField[]
  /** The positions of the rows that have been deleted by those. */
  readonly deleted: RowRanges
  /** What its partition values leave of the filter. */
  readonly filter: Filter
  readonly planning: Planning
  indexes(): Promise<IndexReader>
  /** Stops the planner's requests, for all files, once the run has no use for them. */
  readonly ahead: AbortController
  /** The row groups that the byte range and the footer's statistics leave. */
  candidateGroups(): readonly number[]
  /** Throws if what the scan will decode of it is past the limits. Comes before its first task. */
  checkExpansion(): void
}

/** What a file says of one of its row groups, in the terms of the table. */
export class RowGroupView {
  readonly file: OpenFile
  readonly index: number
  readonly rowCount: number
  /** Its first row's position in the file. */
  readonly firstRow: number
  readonly #directories = new Map<number, Promise<PageDirectory | undefined>>()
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
    const { metadata, source } = this.file.parquet
    const { columns, totalCompressedSize, fileOffset = 0 } = metadata.rowGroups[this.index]
    const start = columns[0]?.metaData ? chunkStart(columns[0].metaData) : fileOffset
    const size =
      totalCompressedSize || columns.reduce((sum, { metaData }) => sum + (metaData?.totalCompressedSize ?? 0), 0)
    const midpoint = Math.min(Math.max(start + Math.floor(size / 2), 0), source.size - 1)
    return midpoint >= range[0] && midpoint < range[1]
  }

  isRowNumber(name: string): boolean {
    return name === this.file.planning.query.table.rowNumberColumn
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
    return this.file.parquet.locate(this.index, column)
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
    const { parquet, filter } = this.file
    const indexes = await this.file.indexes()
    if (parquet.isRemote && !this.#expectsIndexes) {
      const tested = testsIn(filter).flatMap(test => this.fieldOf(test.column)?.column ?? [])
      const chunks = tested.map(column => parquet.chunkOf(this.index, column))
      indexes.expectPageIndexes(parquet.metadata.rowGroups[this.index].columns, chunks)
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
  let firstRow = 0
  return file.parquet.metadata.rowGroups.flatMap((_, index) => {
    const group = new RowGroupView(file, index, firstRow)
    firstRow += group.rowCount
    return group.rowCount > 0 && (!wanted || wanted.has(index)) ? group : []
  })
}
