import { checkInteger, checkMethods, refuseSurplus, showArgument } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { keyOfStored } from '../expr/stored-keys.js'
import { TRAILER_BYTES } from '../format/footer.js'
import type { ColumnChunk, FileMetadata, KeyValue, RowGroup } from '../format/metadata.js'
import type { Scan } from '../scan/scan.js'
import type { FileSchema } from '../schema/file-schema.js'
import { converterFor } from '../vector/convert.js'
import { parseJson } from '../vector/opt-in.js'
import { Chunk } from './chunk.js'
import { ColumnTotals } from './column-totals.js'
import { withDecoder } from './decoding.js'
import { executionOf, type InspectedFile, inspectedFiles } from './files.js'
import type { ColumnSummary, PageSummary, RowGroupSummary } from './summaries.js'
import { summariseChunk, summarisePages } from './summarise.js'
import { valueOfKey } from './values.js'

const BOUNDS = ['min', 'max', 'minValue', 'maxValue'] as const

type ShownChunk = ColumnChunk & { readonly column: string }

/** How one file is laid out. Its columns are the leaves that the scan selects, under the paths that the file stores. */
export class FileLayout {
  /** The file's path, or its URL without any login or query. */
  readonly name: string
  /** The file's size. */
  readonly bytes: number
  /** The footer's size. */
  readonly footerBytes: number
  /** The number of rows as they are stored, before a table's deletes. */
  readonly rows: number
  /** The number of row groups. It costs less to get than the length of `rowGroups`. */
  readonly rowGroupCount: number
  /** The writer's name and version. */
  readonly createdBy: string | null
  /** The key-value metadata that the writer added. */
  readonly keyValues: readonly KeyValue[]
  /** The schema as the file stores it. */
  readonly schema: FileSchema
  /** Whether the file uses Parquet's modular encryption. */
  readonly isEncrypted: boolean
  /** The encrypted columns that are left out, since their keys were not given. */
  readonly lockedColumns: readonly string[]
  readonly #file: InspectedFile
  #columns: readonly ColumnSummary[] | undefined
  #rowGroups: readonly RowGroupSummary[] | undefined

  static {
    checkMethods(FileLayout)
  }

  /** @internal */
  constructor(file: InspectedFile) {
    const { name, source, dataEnd, metadata, schema, keyOf } = file.parquet
    this.name = name
    this.bytes = source.size
    this.footerBytes = source.size - dataEnd - TRAILER_BYTES
    this.rows = metadata.rowGroups.reduce((sum, _, i) => sum + file.parquet.rowCount(i), 0)
    this.rowGroupCount = metadata.rowGroups.length
    this.createdBy = metadata.createdBy ?? null
    this.keyValues = (metadata.keyValueMetadata ?? []).map(pair => ({ ...pair }))
    this.schema = schema
    this.isEncrypted = keyOf !== undefined
    this.lockedColumns = file.locked
    this.#file = file
  }

  /** The totals of each leaf column, in the schema's order. */
  get columns(): readonly ColumnSummary[] {
    this.#columns ??= new ColumnTotals().add(this.#file).summaries
    return this.#columns
  }

  /** Each row group with its chunks. A row group without rows has no chunks. */
  get rowGroups(): readonly RowGroupSummary[] {
    const file = this.#file
    let end = 0
    this.#rowGroups ??= file.parquet.metadata.rowGroups.map(({ numRows: rows }, rowGroup) => {
      end += rows
      const chunks = rows > 0 ? file.leaves.map(leaf => summariseChunk(new Chunk(file, rowGroup, leaf))) : []
      return { rowGroup, firstRow: end - rows, rows, chunks }
    })
    return this.#rowGroups
  }

  /** Lists a chunk's pages. It reads their headers and the page index. */
  async pages(rowGroup: number, column: string): Promise<PageSummary[]> {
    const chunk = this.#chunk(rowGroup, column)
    if (chunk.rowCount === 0) return []
    return summarisePages(chunk).catch(error => Promise.reject(chunk.locate(error)))
  }

  /** Reads a chunk's dictionary, and gives its entries in their stored order, or null if it has none. */
  async dictionary(rowGroup: number, column: string): Promise<unknown[] | null> {
    const { leaf, rowCount } = this.#chunk(rowGroup, column)
    if (rowCount === 0) return null
    const convert = converterFor(
      leaf.field,
      { ...this.#file.execution.table.values, parseJson },
      leaf.column.path.slice(0, -1),
    )
    return withDecoder(this.#file, { rowGroup, field: leaf.field }, async ({ reader, drive }) => {
      const entries = await drive(reader.readDictionary())
      return entries ? convert(entries, 0, entries.length) : null
    })
  }

  /** @internal The footer with only the selected chunks, and their bounds as values whether or not they can be trusted. */
  get footer(): Omit<FileMetadata, 'rowGroups'> & {
    rowGroups: (Omit<RowGroup, 'columns'> & { columns: ShownChunk[] })[]
  } {
    const { parquet, leaves, execution } = this.#file
    const { values } = execution.table
    const shown = (rowGroup: number): ShownChunk[] =>
      leaves.map(({ name, field, column }) => {
        const chunk = parquet.chunkOf(rowGroup, column)
        const { metaData } = chunk
        if (!metaData?.statistics) return { column: name, ...chunk }
        const statistics: Record<string, unknown> = { ...metaData.statistics }
        for (const bound of BOUNDS) {
          const bytes = metaData.statistics[bound]
          if (bytes) statistics[bound] = valueOfKey(keyOfStored(bytes, field.type, column), field, values) ?? bytes
        }
        return { column: name, ...chunk, metaData: { ...metaData, statistics } }
      })
    return {
      ...parquet.metadata,
      rowGroups: parquet.metadata.rowGroups.map((group, i) => ({ ...group, columns: shown(i) })),
    }
  }

  #chunk(rowGroup: number, column: string): Chunk {
    const place = { file: this.name }
    if (checkInteger('the row group', rowGroup, 0) >= this.rowGroupCount)
      throw new InvalidArgumentError(`there is no row group ${rowGroup}: the file has ${this.rowGroupCount}`, place)
    const leaf = this.#file.leaves.find(({ name }) => name === column)
    if (!leaf) throw new InvalidArgumentError(`${showArgument(column)} is not among its columns`, place)
    return new Chunk(this.#file, rowGroup, leaf)
  }
}

/** Gives the layout of each file that a scan would open: its row groups, chunks and pages. It reads footers, and more only when asked. */
export async function* inspect<Row, Whole>(scan: Scan<Row, Whole>): AsyncIterableIterator<FileLayout> {
  refuseSurplus('inspect', arguments, 1)
  for await (const file of inspectedFiles(await executionOf(scan))) yield new FileLayout(file)
}
