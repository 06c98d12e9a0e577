// The records of a path. As in Java, each file of a folder is read by its own schema.

import { locate } from '../../base/errors.js'
import type { Limits } from '../../base/limits.js'
import { mapAhead } from '../../base/look-ahead.js'
import { ParquetFile } from '../../file/parquet-file.js'
import { type FoundFile, fileFinder } from '../../io/open-source.js'
import type { S3Options } from '../../io/s3/options.js'
import type { PushdownOptions } from '../../scan/pushdown.js'
import { Scan } from '../../scan/scan.js'
import { bindCondition } from './bind-filter.js'
import type { Condition } from './filter-api.js'
import { Group } from './group.js'
import { GroupColumns } from './group-columns.js'
import { PhysicalTable } from './physical-table.js'
import { project } from './projection.js'
import { GroupType } from './types.js'

export interface ReadRequest {
  readonly source: string
  readonly s3: S3Options | undefined
  readonly readSchema: string | null
  readonly condition: Condition | undefined
  readonly range: readonly [start: number, end: number] | undefined
  readonly pushdown: PushdownOptions
  readonly verifyChecksums: boolean
  readonly limits: Limits
}

/** A group that is kept holds on to its whole batch, so batches are modest. */
const BATCH_SIZE = 8192
const FOOTERS_AT_ONCE = 4

function prepare(file: ParquetFile, request: ReadRequest, signal: AbortSignal): { type: GroupType; scan: Scan } {
  const { readSchema, condition, range, pushdown, verifyChecksums } = request
  try {
    const projection = readSchema === null ? file.schema.root : project(file.schema.root, readSchema)
    const table = new PhysicalTable(file, projection)
    const predicate = condition && bindCondition(condition, table, file.limits)
    let scan: Scan = Scan.of(table.toTable(verifyChecksums), { pushdown, signal, batchSize: BATCH_SIZE })
    if (table.output.length > 0) scan = scan.select(...table.output.map(({ name }) => [name]))
    if (predicate) scan = scan.where(predicate)
    return { type: new GroupType(projection), scan: range ? scan.byteRange(...range) : scan }
  } catch (error) {
    throw locate(error, { file: file.name })
  }
}

/** A batch of records at a time. */
export async function* recordsOf(request: ReadRequest, signal: AbortSignal): AsyncGenerator<Group[], void, void> {
  const found = await fileFinder({ s3: request.s3, signal })(request.source)
  const open = async ({ source }: FoundFile): Promise<ParquetFile> =>
    ParquetFile.open(await source(signal), signal, { limits: request.limits })
  for await (const file of mapAhead(found, FOOTERS_AT_ONCE, open)) {
    const { type, scan } = prepare(file, request, signal)
    for await (const batch of scan.batches()) {
      const columns = new GroupColumns(type, batch.columns, file.name)
      const groups = new Array<Group>(batch.length)
      for (let row = 0; row < groups.length; row++) groups[row] = new Group(columns, row)
      yield groups
    }
  }
}
