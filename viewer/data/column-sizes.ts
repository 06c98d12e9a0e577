import { mapAhead } from '../../src/base/look-ahead.js'
import { FILES_AT_ONCE, type ListedFile } from '../../src/scan/table.js'
import { formatPath } from '../../src/schema/path.js'
import type { StoredField } from '../../src/schema/stored-field.js'
import { UNNAMED } from '../../src/table/column-mapping.js'
import { scanOf } from './query.js'
import type { Version } from './source.js'

/** Each costs a footer. */
const MOST_FILES = 64

export interface ColumnSizes {
  /** As stored, by the path of each field, nested or not. */
  readonly bytes: ReadonlyMap<string, number>
  /** The fields that some file lacks, as it does a partition key or a column that was added later. */
  readonly unstored: ReadonlySet<string>
  readonly total: number
  readonly largest: number
  readonly rows: number
  readonly isRemote: boolean
  readonly files: number
  /** Whether those are all the files. */
  readonly isComplete: boolean
}

/** Goes by the table's fields, so that a column which was renamed is still found. */
export async function columnSizes(version: Version, signal: AbortSignal): Promise<ColumnSizes> {
  const files: ListedFile[] = []
  for await (const file of scanOf(version, { signal }).files()) if (files.push(file) > MOST_FILES) break
  const sample = files.slice(0, MOST_FILES)
  const bytes = new Map<string, number>()
  const unstored = new Set<string>()
  let [total, rows, isRemote] = [0, 0, false]
  for await (const { parquet, dataFile } of mapAhead(sample, FILES_AT_ONCE, async ({ dataFile }) => ({
    dataFile,
    parquet: await dataFile.open(signal),
  }))) {
    function add({ name, column, children }: StoredField, parents: readonly string[]): number {
      // A dropped field, which is kept only to tell where its struct is null.
      if (name === UNNAMED) return 0
      const names = [...parents, name]
      let size = children.reduce((sum, child) => sum + add(child, names), 0)
      for (const rowGroup of parquet.metadata.rowGroups.keys())
        if (column && parquet.rowCount(rowGroup) > 0)
          size += parquet.chunkOf(rowGroup, column).metaData?.totalCompressedSize ?? 0
      const path = formatPath(names)
      if (!column && children.length === 0) unstored.add(path)
      bytes.set(path, (bytes.get(path) ?? 0) + size)
      return size
    }
    for (const field of dataFile.fieldsOf(parquet, version.table.fields)) total += add(field, [])
    for (const rowGroup of parquet.metadata.rowGroups.keys()) rows += parquet.rowCount(rowGroup)
    isRemote ||= parquet.source.fetchedFrom !== undefined
  }
  const largest = [...bytes.values()].reduce((most, size) => Math.max(most, size), 0)
  return {
    bytes,
    unstored,
    total,
    largest,
    rows,
    isRemote,
    files: sample.length,
    isComplete: files.length === sample.length,
  }
}
