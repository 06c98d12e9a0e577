// Decodes one field of one row group on this thread, outside any scan.

import { locate } from '../base/errors.js'
import { readerFor } from '../decode/field-reader.js'
import type { FieldReader } from '../decode/leaf-reader.js'
import type { Decoding } from '../decode/page-supply.js'
import type { PageDirectory } from '../format/indexes.js'
import type { ByteSource } from '../io/byte-source.js'
import { TaskInput } from '../scan/execute/task-input.js'
import { rowsOf } from '../scan/query.js'
import { batchRowsOf, meanRowBytes, type Task, usesZstd } from '../scan/task.js'
import { columnsOf, type StoredField } from '../schema/stored-field.js'
import { Workspace } from '../wasm/workspace.js'
import type { InspectedFile } from './files.js'

export interface FieldDecoder {
  readonly reader: FieldReader
  readonly workspace: Workspace
  /** The most rows to read at a time. */
  readonly span: number
  drive<T>(decoding: Decoding<T>): Promise<T>
}

interface Decoded {
  readonly rowGroup: number
  readonly field: StoredField
  /** A leaf that is given one is checked against it as it is read. */
  readonly directory?: PageDirectory
  /** Where to read the pages, if not from the file's own source. */
  readonly source?: ByteSource
}

export async function withDecoder<T>(
  { parquet, execution }: InspectedFile,
  { rowGroup, field, directory, source = parquet.source }: Decoded,
  use: (decoder: FieldDecoder) => Promise<T>,
): Promise<T> {
  const { name, dataEnd, quirks, isRemote, keyOf, limits } = parquet
  const rowCount = parquet.rowCount(rowGroup)
  const chunks = columnsOf([field]).map(column => [
    column.index,
    { ...parquet.locate(rowGroup, column), directory, encryption: parquet.unlockedChunk(rowGroup, column)?.encryption },
  ])
  const task: Task = {
    file: { name, dataEnd, quirks, isRemote },
    rowGroup,
    rowCount,
    rows: [0, rowCount],
    filter: [],
    ...rowsOf([field]),
    reads: [field],
    generated: [],
    chunks: Object.fromEntries(chunks),
    lateMaterialization: false,
    verifyChecksums: execution.table.verifyChecksums,
    batchSize: execution.query.batchSize,
    limits,
  }
  const access = {
    source,
    keyOf,
    signal: execution.signal,
    meter: execution.keeper.meterFor(parquet.metadata.rowGroups[rowGroup]),
  }
  const workspace = await Workspace.acquire(usesZstd(task))
  try {
    const input = new TaskInput(task, access)
    const context = await input.contextIn(workspace)
    const reader = readerFor(field, context, column => input.pagesOf(column)) as FieldReader
    function drive<Result>(decoding: Decoding<Result>): Promise<Result> {
      context.batchBytes = 0
      return input.drive(decoding)
    }
    return await use({ reader, workspace, span: batchRowsOf(meanRowBytes(task), task.batchSize), drive })
  } catch (error) {
    throw locate(error, { file: name, rowGroup })
  } finally {
    workspace.release()
  }
}
