import { countRows } from '../../base/row-ranges.js'
import { type Filter, testsIn } from '../../expr/filter.js'
import { isWhollyInDictionary } from '../../format/chunk-location.js'
import type { Field } from '../../schema/field.js'
import { columnsOf, type StoredField } from '../../schema/stored-field.js'
import { trustsTest } from '../pushdown.js'
import { touchedFields } from '../query.js'
import type { Access, GeneratedColumn, Task, TaskChunk } from '../task.js'
import type { Candidate } from './planning.js'
import { projectFields, separateReads } from './reads.js'
import type { RowGroupView } from './row-group.js'

const LOOKUP_REQUESTS = 4

/** A task, and what it needs to run. */
export interface Job {
  readonly task: Task
  readonly access: Access
  /** How many more requests a lookup in a remote file should get by with. */
  readonly requestsLeft: number
}

/** What a task is to give. */
export type Goal = Pick<Task, 'output' | 'aggregation' | 'take'>

/** The file's part of some fields. */
export function storedPartOf(group: RowGroupView, fields: readonly Field[]): StoredField[] {
  const stored = fields.filter(({ name }) => !group.isGenerated(name))
  return projectFields(group.file.parquet.fields, stored)
}

function generatedColumn(field: Field, { file, firstRow }: RowGroupView): GeneratedColumn {
  const key = file.dataFile.constants.get(field.name)
  return key === undefined ? { field, firstRow } : { field, key }
}

function markProbes(chunks: Record<number, TaskChunk>, group: RowGroupView, filter: Filter): void {
  const { pushdown } = group.file.planning.query
  const distrusted = new Set<number>()
  for (const test of testsIn(filter)) {
    const column = group.fieldOf(test.column)?.column
    if (!column || test.test === 'null') continue
    if (!trustsTest(test, pushdown)) distrusted.add(column.index)
    const probesDictionary = !distrusted.has(column.index) && isWhollyInDictionary(group.chunkOf(column).metaData)
    chunks[column.index] = { ...chunks[column.index], probesDictionary }
  }
}

export async function buildJob({ group, rows, filter, skip }: Candidate, goal: Goal): Promise<Job> {
  const { parquet, planning } = group.file
  const { table, pushdown, batchSize } = planning.query
  const touched = touchedFields(table, goal.output, filter)
  const reads = separateReads(
    storedPartOf(group, touched),
    testsIn(filter).map(test => test.column),
  )
  const columns = columnsOf(reads)
  const chunks: Record<number, TaskChunk> = {}
  for (const column of columns) chunks[column.index] = group.locate(column)
  if (pushdown.dictionaries) markProbes(chunks, group, filter)

  // Rows at the start of a chunk are found as soon without a directory.
  const maySkipPages = rows[1] !== countRows(rows) || (filter.length > 0 && pushdown.lateMaterialization)
  if (pushdown.pageIndex && maySkipPages) {
    const directories = await Promise.all(columns.map(column => group.directoryOf(column)))
    for (const [i, { index }] of columns.entries()) chunks[index] = { ...chunks[index], directory: directories[i] }
  }

  const { name, dataEnd, quirks, source, isRemote } = parquet
  const task: Task = {
    file: { name, dataEnd, quirks, isRemote },
    rowGroup: group.index,
    rowCount: group.rowCount,
    rows,
    filter,
    skip,
    ...goal,
    reads,
    generated: touched.filter(field => group.isGenerated(field.name)).map(field => generatedColumn(field, group)),
    chunks,
    lateMaterialization: pushdown.lateMaterialization,
    verifyChecksums: table.verifyChecksums,
    batchSize,
  }
  const access = { source, signal: planning.signal, meter: planning.keeper.meterFor(group) }
  const footerRequests = dataEnd < (source.fetchedFrom ?? 0) ? 2 : 1
  return { task, access, requestsLeft: Math.max(1, LOOKUP_REQUESTS - footerRequests - group.file.indexes.requests) }
}
