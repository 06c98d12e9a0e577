import { orAborted, withSignals } from '../../base/abort.js'
import { countRows } from '../../base/row-ranges.js'
import { columnsIn, type Filter, testsIn } from '../../expr/filter.js'
import { isWhollyInDictionary } from '../../format/chunk-location.js'
import type { Field } from '../../schema/field.js'
import { fieldNamed } from '../../schema/lookup.js'
import { columnsOf, hasColumns, type StoredField } from '../../schema/stored-field.js'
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
  /** Present for a lookup in a remote file: how many more requests it should get by with. */
  readonly requestsLeft?: number
  /** Stops the requests that the planner has made for the jobs after this one. */
  readonly abandonPlan: () => void
}

/** What a task is to give. */
export type Goal = Pick<Task, 'output' | 'aggregation' | 'take'>

/** The file's part of some fields. */
export function storedPartOf(group: RowGroupView, fields: readonly Field[]): StoredField[] {
  const wanted = fields.filter(({ name }) => !group.isRowNumber(name))
  return projectFields(group.file.fields, wanted, group.file.parquet.secrecyOf).filter(hasColumns)
}

function generatedPartOf(group: RowGroupView, fields: readonly Field[]): GeneratedColumn[] {
  return fields.flatMap((field): GeneratedColumn | [] => {
    if (group.isRowNumber(field.name)) return { field, firstRow: group.firstRow }
    const whole = fieldNamed(group.file.fields, field.name)
    return whole?.constant === undefined ? [] : { field: whole, constant: whole.constant }
  })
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

/** A lookup asks for single keys, or has been narrowed to some pages. */
async function requestsLeftFor({ group, rows }: Candidate): Promise<number | undefined> {
  const { parquet, filter, indexes } = group.file
  if (!parquet.isRemote || filter.length === 0) return undefined
  const asksForKeys = filter.some(({ condition }) => condition.test === 'keys' && condition.points)
  if (countRows(rows) === group.rowCount && !(asksForKeys && group.file.candidateGroups().length === 1))
    return undefined
  const footerRequests = parquet.dataEnd < (parquet.source.fetchedFrom ?? 0) ? 2 : 1
  return Math.max(1, LOOKUP_REQUESTS - footerRequests - (await indexes()).requests)
}

export async function buildJob(candidate: Candidate, goal: Goal): Promise<Job> {
  const { group, rows, filter, skip } = candidate
  const { dataFile, parquet, planning, ahead } = group.file
  const { table, pushdown, batchSize } = planning.query
  group.file.checkExpansion()
  const touched = touchedFields(table, goal.output, filter)
  const reads = separateReads(storedPartOf(group, touched), columnsIn(filter))
  const columns = columnsOf(reads)
  const chunks: Record<number, TaskChunk> = {}
  if (parquet.keyOf) await orAborted(parquet.unlock(columns, [group.index]), planning.signal)
  for (const column of columns) {
    const encryption = group.unlocked(column)?.encryption
    chunks[column.index] = encryption ? { ...group.locate(column), encryption } : group.locate(column)
  }
  if (pushdown.dictionaries) markProbes(chunks, group, filter)

  // Rows at the start of a chunk are found as soon without a directory, unless each page costs a round trip.
  const firstRows = parquet.isRemote ? group.rowCount : rows[1]
  const maySkipPages = firstRows !== countRows(rows) || (filter.length > 0 && pushdown.lateMaterialization)
  if (pushdown.pageIndex && maySkipPages) {
    const directories = await Promise.all(columns.map(column => group.directoryOf(column)))
    for (const [i, { index }] of columns.entries()) chunks[index] = { ...chunks[index], directory: directories[i] }
  }

  const { name, dataEnd, quirks, source, isRemote, keyOf } = parquet
  const { pageBytes, rowValues, memoryBytes } = parquet.limits
  const task: Task = {
    file: { name, dataEnd, quirks, isRemote },
    rowGroup: group.index,
    rowCount: group.rowCount,
    rows,
    filter,
    skip,
    ...goal,
    reads,
    generated: generatedPartOf(group, touched),
    chunks,
    lateMaterialization: pushdown.lateMaterialization,
    verifyChecksums: table.verifyChecksums,
    batchSize,
    limits: { pageBytes, rowValues, memoryBytes },
  }
  const { signal, keeper } = planning
  const { deletes } = dataFile
  const keyTable: Access['keyTable'] =
    deletes && (id => withSignals([signal, ahead.signal], either => deletes.keyTable(id, either)))
  const access = { source, signal, meter: keeper.meterFor(group), keyTable, keyOf }
  return { task, access, requestsLeft: await requestsLeftFor(candidate), abandonPlan: () => ahead.abort() }
}
