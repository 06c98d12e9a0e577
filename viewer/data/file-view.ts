// One file by itself, as the map and its details show it.

import { openFileTable } from '../../src/dataset/file-table.js'
import { IndexReader } from '../../src/file/index-reader.js'
import { parsePageDirectory } from '../../src/format/indexes.js'
import { type FileLayout, inspect } from '../../src/inspect/index.js'
import { formatPath } from '../../src/schema/path.js'
import { columnsOf } from '../../src/schema/stored-field.js'
import { scanOf } from './query.js'
import type { Source, SourceFile } from './source.js'

export interface FileView {
  readonly layout: FileLayout
  /** For each of the layout's columns, its position among the file's leaves. */
  readonly leaves: readonly number[]
  /** By the offset index, each page's first row and then the row count. Without one, a scan can skip no page. */
  pageRows(rowGroup: number, column: number): Promise<readonly number[] | undefined>
}

export async function viewFile({ options }: Source, file: SourceFile, signal: AbortSignal): Promise<FileView> {
  const found = { name: file.name, folders: [], rootDepth: 0, source: file.open }
  const table = await openFileTable([found], { values: options.values, limits: options.limits, signal })
  const scan = scanOf({ table }, { signal })
  const layout: FileLayout = (await inspect(scan).next()).value
  const parquet = await table.files[0].open(signal)
  const indexes = new IndexReader(parquet, { bytesRead: 0 }, signal)
  const columns = columnsOf(parquet.fields).filter(({ path }) => !layout.lockedColumns.includes(formatPath(path)))

  async function pageRows(rowGroup: number, position: number): Promise<readonly number[] | undefined> {
    const column = columns[position]
    const { offsetIndexOffset, offsetIndexLength } = parquet.chunkOf(rowGroup, column)
    const bytes = await indexes.read(offsetIndexOffset, offsetIndexLength)
    return bytes && parsePageDirectory(bytes, parquet.locate(rowGroup, column), parquet.rowCount(rowGroup))?.firstRows
  }

  return { layout, leaves: columns.map(({ index }) => index), pageRows }
}
