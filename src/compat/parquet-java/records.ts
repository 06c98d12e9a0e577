// The records of a path. As in Java, each file of a folder is read by its own schema.

import type { Limits, OpenOptions, PushdownOptions, Scan } from '../../index.js'
import { locate, openFiles, type ParquetFile, PhysicalTable } from '../../low-level/index.js'
import { bindCondition } from './bind-filter.js'
import type { Condition } from './filter-api.js'
import { Group } from './group.js'
import { GroupColumns } from './group-columns.js'
import { project } from './projection.js'
import { GroupType } from './types.js'

export interface ReadRequest {
  readonly source: string
  readonly s3: OpenOptions['s3']
  readonly readSchema: string | null
  readonly condition: Condition | undefined
  readonly range: readonly [start: number, end: number] | undefined
  readonly pushdown: PushdownOptions
  readonly verifyChecksums: boolean
  readonly limits: Partial<Limits>
}

/** A group that is kept holds on to its whole batch, so batches are modest. */
const BATCH_SIZE = 8192

function prepare(file: ParquetFile, request: ReadRequest, signal: AbortSignal): { type: GroupType; scan: Scan } {
  const { readSchema, condition, range, pushdown, verifyChecksums } = request
  try {
    const projection = readSchema === null ? file.schema.root : project(file.schema.root, readSchema)
    const table = new PhysicalTable(file, projection)
    const predicate = condition && bindCondition(condition, table, file.limits)
    let scan = table.scan({ verifyChecksums, pushdown, signal, batchSize: BATCH_SIZE })
    if (predicate) scan = scan.where(predicate)
    return { type: new GroupType(projection), scan: range ? scan.byteRange(...range) : scan }
  } catch (error) {
    throw locate(error, { file: file.name })
  }
}

/** A batch of records at a time. */
export async function* recordsOf(request: ReadRequest, signal: AbortSignal): AsyncGenerator<Group[], void, void> {
  const { source, s3, limits } = request
  const { files } = await openFiles(source, { s3, limits, signal })
  for await (const file of files) {
    const { type, scan } = prepare(file, request, signal)
    for await (const batch of scan.batches()) {
      const columns = new GroupColumns(type, batch.columns, file.name)
      const groups = new Array<Group>(batch.length)
      for (let row = 0; row < groups.length; row++) groups[row] = new Group(columns, row)
      yield groups
    }
  }
}
