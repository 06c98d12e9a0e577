// From a scan to the files and leaves that it is about.

import { invalidArgument } from '../base/arguments.js'
import { MissingKeyError } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import type { Provenance } from '../expr/statistics.js'
import type { ParquetFile } from '../file/parquet-file.js'
import { projectFields } from '../scan/plan/build-task.js'
import { begin, type Execution } from '../scan/run.js'
import type { Scan } from '../scan/scan.js'
import { type DataFile, FILES_AT_ONCE } from '../scan/table.js'
import { formatPath } from '../schema/path.js'
import { columnsOf, type StoredField } from '../schema/stored-field.js'

export interface Leaf extends Provenance {
  readonly name: string
}

export interface InspectedFile {
  readonly parquet: ParquetFile
  readonly execution: Execution
  readonly hasDeletes: boolean
  /** The selected ones that can be read, under the file's own names and types. */
  readonly leaves: readonly Leaf[]
  /** The names of those whose key is missing. */
  readonly locked: readonly string[]
}

export function checkScan(scan: unknown): void {
  if (!(scan as Partial<Scan> | null)?.description?.table)
    throw invalidArgument('the scan', 'the result of dataset.scan()', scan)
}

/** The query that reads files. For a scan of groups or of distinct rows, that is the one that makes them. */
export async function executionOf<Row, Whole>(scan: Scan<Row, Whole>): Promise<Execution> {
  checkScan(scan)
  const execution = await begin(scan.description)
  if (!execution.table.input && !execution.query.order) return execution
  return (await import('../scan/explain/stages.js')).readerOf(execution)
}

export const leafFields = (fields: readonly StoredField[]): StoredField[] =>
  fields.flatMap(field => (field.column ? field : leafFields(field.children)))

export async function openInspected(dataFile: DataFile, execution: Execution): Promise<InspectedFile> {
  const { table } = execution
  const { fields } = execution.query
  const parquet = await dataFile.open(execution.signal)
  // With nothing selected, a file is shown as it is, even if it does not fit the others.
  const selected =
    fields === table.fields
      ? parquet.fields
      : projectFields(dataFile.fieldsOf(parquet, fields), fields, parquet.secrecyOf)
  const indexes = new Set(columnsOf(selected).map(({ index }) => index))
  const leaves: Leaf[] = []
  const locked: string[] = []
  for (const field of leafFields(parquet.fields)) {
    const provenance = parquet.provenanceOf(field)
    if (!provenance || !indexes.has(provenance.column.index)) continue
    const name = formatPath(provenance.column.path)
    try {
      if (parquet.keyOf) await parquet.unlock([provenance.column])
      leaves.push({ ...provenance, name })
    } catch (error) {
      if (!(error instanceof MissingKeyError)) throw error
      locked.push(name)
    }
  }
  return { parquet, execution, hasDeletes: dataFile.deletes !== undefined, leaves, locked }
}

/** Each file that a scan would open. */
export async function* inspectedFiles(execution: Execution): AsyncGenerator<InspectedFile, void, void> {
  const listed = execution.table.list(execution, false)
  for await (const file of mapAhead(listed, FILES_AT_ONCE, ({ dataFile }) => openInspected(dataFile, execution))) {
    execution.keeper.countFile(file.parquet, file.parquet.footerBytesRead)
    execution.keeper.advance(0)
    yield file
  }
}
