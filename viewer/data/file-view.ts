// One file by itself, as the map and its details show it.

import { MarquetError } from '../../src/base/errors.js'
import { openFileTable } from '../../src/dataset/file-table.js'
import { IndexReader } from '../../src/file/index-reader.js'
import type { ParquetFile } from '../../src/file/parquet-file.js'
import { parsePageDirectory } from '../../src/format/indexes.js'
import { leafFields } from '../../src/inspect/files.js'
import { type FileLayout, inspect } from '../../src/inspect/index.js'
import { Scan } from '../../src/scan/scan.js'
import { formatPath } from '../../src/schema/path.js'
import { columnsOf, type StoredField } from '../../src/schema/stored-field.js'
import { UNNAMED } from '../../src/table/column-mapping.js'
import type { Source, SourceFile, Version } from './source.js'

/** A leaf column of a file, as its table knows it. */
export interface ColumnName {
  /** By the table's names, as far down as the table has it. */
  readonly path: string
  /** Present if it is none of the table's columns. */
  readonly absence?: 'dropped' | 'not in the table' | 'not matched to the table'
}

export interface FileView {
  readonly layout: FileLayout
  /** For each of the layout's columns, its position among the file's leaves. */
  readonly leaves: readonly number[]
  /** For each of the layout's columns, its field as the file stores it. */
  readonly fields: readonly StoredField[]
  /** For each of the layout's columns. */
  readonly names: readonly ColumnName[]
  /** By the offset index, each page's first row and then the row count. Without one, a scan can skip no page. */
  pageRows(rowGroup: number, column: number): Promise<readonly number[] | undefined>
}

/** By the position of each of the file's leaves. The table's fields are found in it as a scan finds them. */
function namesIn(parquet: ParquetFile, { fieldOf }: SourceFile, { table, hasDropped }: Version): ColumnName[] {
  if (!fieldOf) return columnsOf(parquet.fields).map(({ path }) => ({ path: formatPath(path) }))
  const tableNames = new Map<number, readonly string[]>()
  function note({ name, column, children }: StoredField, parents: readonly string[]): void {
    if (name === UNNAMED)
      for (const { index } of column ? [column] : columnsOf(children)) tableNames.set(index, parents)
    else if (column) tableNames.set(column.index, [...parents, name])
    else for (const child of children) note(child, [...parents, name])
  }
  let hasMisfit = false
  for (const field of table.fields) {
    try {
      note(fieldOf(parquet, field), [])
    } catch (error) {
      // A query that reads the field tells what is wrong with it.
      if (!(error instanceof MarquetError)) throw error
      hasMisfit = true
    }
  }

  const names: ColumnName[] = []
  function add(field: StoredField, parents: readonly string[], above: ColumnName['absence']): void {
    const name = columnsOf([field])
      .map(({ index }) => tableNames.get(index)?.[parents.length])
      .find(name => name !== undefined)
    const reason = (): ColumnName['absence'] =>
      hasMisfit ? 'not matched to the table' : hasDropped?.(field) ? 'dropped' : 'not in the table'
    const absence = above ?? (name === undefined ? reason() : undefined)
    const path = [...parents, name ?? field.name]
    if (field.column) names[field.column.index] = { path: formatPath(path), absence }
    else for (const child of field.children) add(child, path, absence)
  }
  for (const field of parquet.fields) add(field, [], undefined)
  return names
}

export async function viewFile(
  { options }: Source,
  version: Version,
  file: SourceFile,
  signal: AbortSignal,
): Promise<FileView> {
  const found = { name: file.name, folders: [], rootDepth: 0, source: file.open }
  const table = await openFileTable([found], {
    values: options.values,
    limits: options.limits,
    keys: options.keys,
    signal,
  })
  const layout: FileLayout = (await inspect(Scan.of(table, { signal })).next()).value
  const parquet = await table.files[0].open(signal)
  const newReader = (): IndexReader => new IndexReader(parquet, { bytesRead: 0 }, signal)
  let indexes = newReader()
  const columns = columnsOf(parquet.fields).filter(({ path }) => !layout.lockedColumns.includes(formatPath(path)))
  const names = namesIn(parquet, file, version)

  async function pageRows(rowGroup: number, position: number): Promise<readonly number[] | undefined> {
    const column = columns[position]
    const { offsetIndexOffset, offsetIndexLength } = parquet.chunkOf(rowGroup, column)
    const bytes = await indexes.read(offsetIndexOffset, offsetIndexLength).catch(error => {
      // A reader is made for one run, and so keeps its failures.
      indexes = newReader()
      throw error
    })
    return bytes && parsePageDirectory(bytes, parquet.locate(rowGroup, column), parquet.rowCount(rowGroup))?.firstRows
  }

  const leaves = columns.map(({ index }) => index)
  const fields = leafFields(parquet.fields)
  return {
    layout,
    leaves,
    fields: leaves.map(index => fields[index]),
    names: leaves.map(index => names[index]),
    pageRows,
  }
}
