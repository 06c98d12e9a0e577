// Makes a task of some rows of a row group: which leaves it reads, which are decoded together, and where their pages lie.

import { orAborted, withSignals } from '../../base/abort.js'
import { memoized } from '../../base/lazy.js'
import { countRows } from '../../base/row-ranges.js'
import { type ColumnRef, columnsIn, type Filter, testsIn, type Value } from '../../expr/expression.js'
import { pointsOf } from '../../expr/key-set.js'
import { isWhollyInDictionary } from '../../format/chunk-location.js'
import type { Field } from '../../schema/field.js'
import { fieldAt, fieldNamed } from '../../schema/lookup.js'
import { columnsOf, hasColumns, type StoredColumn, type StoredField } from '../../schema/stored-field.js'
import { trustsTest } from '../pushdown.js'
import { fieldsReadBy, type Projection } from '../query.js'
import type { Access, GeneratedColumn, PlannedTask, Task, TaskChunk } from '../task.js'
import { groupsLeft } from './prune.js'
import type { OpenFile, Planning, RowGroupSelection, RowGroupView } from './row-group.js'

/** Part of a variant is none, and tells only its nulls. */
const STRUCT = { kind: 'struct' } as const

/** Higher for a leaf whose key the caller is less likely to have. */
type SecrecyOf = (column: StoredColumn) => number

/** The way down to the first of the least secret leaves. */
function oneLeafOf(field: StoredField, secrecyOf: SecrecyOf): StoredField {
  if (field.column) return field
  const type = field.type.kind === 'variant' ? STRUCT : field.type
  const leaf = columnsOf([field]).reduce((best, other) => (secrecyOf(other) < secrecyOf(best) ? other : best))
  const child = field.children.find(child => columnsOf([child]).includes(leaf)) as StoredField
  return { ...field, type, children: [oneLeafOf(child, secrecyOf)] }
}

/** A group of which no leaf is wanted still needs one, whose levels tell its nulls and lengths. */
function projectField(stored: StoredField, wanted: Field, secrecyOf: SecrecyOf): StoredField {
  if (stored === wanted || stored.column || stored.constant !== undefined) return stored
  if (stored.type.kind === 'variant') return wanted.children.length > 0 ? stored : oneLeafOf(stored, secrecyOf)
  const children = projectFields(stored.children, wanted.children, secrecyOf)
  return {
    ...stored,
    children: children.some(hasColumns) ? children : [...children, ...oneLeafOf(stored, secrecyOf).children],
  }
}

/** What a file has of some fields, by name. */
export function projectFields(
  stored: readonly StoredField[],
  wanted: readonly Field[],
  secrecyOf: SecrecyOf,
): StoredField[] {
  return wanted.flatMap(field => {
    const found = fieldNamed(stored, field.name)
    return found && (hasColumns(found) || found.constant !== undefined) ? projectField(found, field, secrecyOf) : []
  })
}

/** Splits off the way down to a leaf, list or map: that at `names`, or else the first under it. */
function split(field: StoredField, [name, ...rest]: readonly string[]): [taken: StoredField, left?: StoredField] {
  // A constant takes its nulls from the leaves beside it.
  if (field.type.kind !== 'struct' || !field.children.every(hasColumns)) return [field]
  const child = name === undefined ? field.children[0] : (fieldNamed(field.children, name) as StoredField)
  const [taken, left] = split(child, rest)
  const others = field.children.flatMap(sibling => (sibling === child ? (left ?? []) : sibling))
  return [{ ...field, children: [taken] }, others.length > 0 ? { ...field, children: others } : undefined]
}

/** Gives each tested column a read of its own, first, so that testing it decodes none of its siblings. */
function separateReads(fields: readonly StoredField[], tested: readonly ColumnRef[]): StoredField[] {
  const others = new Map(fields.map(field => [field.name, field]))
  const separate: StoredField[] = []
  // The deepest first, since a struct's nulls can then come from a leaf that is tested anyway.
  for (const { names } of tested.toSorted((a, b) => b.names.length - a.names.length)) {
    const holder = others.get(names[0])
    if (!holder || !fieldAt([holder], names) || separate.some(read => fieldAt([read], names))) continue
    const [taken, left] = split(holder, names.slice(1))
    separate.push(taken)
    if (left) others.set(holder.name, left)
    else others.delete(holder.name)
  }
  return [...separate, ...others.values()]
}

/** The file's part of some fields. */
export function storedPartOf(group: RowGroupView, fields: readonly Field[]): StoredField[] {
  const wanted = fields.filter(({ name }) => !group.isRowNumber(name))
  return projectFields(group.file.stored, wanted, group.file.parquet.secrecyOf)
}

interface Reads {
  readonly reads: readonly StoredField[]
  readonly columns: readonly StoredColumn[]
  /** The touched fields of which no leaf is read. */
  readonly unstored: readonly Field[]
}

/** Files that have the same schema share their fields, so this is worked out once for all their row groups. */
const readsOf = memoized(
  (
    { query, table }: Planning,
    stored: readonly StoredField[],
    outputs: readonly Value[],
    tested: readonly ColumnRef[],
    secrecyOf: SecrecyOf,
  ): Reads => {
    const touched = fieldsReadBy(query, outputs, tested)
    const wanted = touched.filter(({ name }) => name !== table.rowNumberColumn)
    const reads = separateReads(projectFields(stored, wanted, secrecyOf), tested)
    return { reads, columns: columnsOf(reads), unstored: touched.filter(({ name }) => !fieldNamed(reads, name)) }
  },
)

/** Throws if what the scan will decode of a file is past the limits. Comes before its first task. */
function checkExpansion(file: OpenFile): void {
  if (file.isWithinLimits) return
  const { parquet, columns, filter, planning } = file
  const bounding = filter.length > 0 ? [] : planning.query.slices.filter(({ kind }) => kind !== 'offset')
  // A file's only row group is the one at hand.
  const groups = parquet.lazyMetadata.rowGroups.length > 1 ? groupsLeft(file) : [0]
  parquet.checkExpansion(columns, groups, Math.min(...bounding.map(({ rows }) => rows)))
  file.isWithinLimits = true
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
    if (!column || test.op === 'null') continue
    if (!trustsTest(test, pushdown)) distrusted.add(column.index)
    const probesDictionary = !distrusted.has(column.index) && isWhollyInDictionary(group.chunkOf(column).metaData)
    chunks[column.index] = { ...chunks[column.index], probesDictionary }
  }
}

const LOOKUP_REQUESTS = 4

/** A lookup asks for single keys, or has been narrowed to some pages. */
function requestsLeftFor({ group, rows }: RowGroupSelection): number | undefined {
  const { parquet, filter, indexes } = group.file
  if (!parquet.isRemote || filter.length === 0) return undefined
  const asksForKeys = filter.some(({ condition }) => condition.op === 'keys' && pointsOf(condition.keys))
  if (countRows(rows) === group.rowCount && !(asksForKeys && groupsLeft(group.file).length === 1)) return undefined
  const footerRequests = parquet.dataEnd < (parquet.source.fetchedFrom ?? 0) ? 2 : 1
  return Math.max(1, LOOKUP_REQUESTS - footerRequests - indexes.requests)
}

/** Workers are not sent what only `explain` shows. */
const conditionsOf = memoized((filter: Filter): Filter => filter.map(({ condition }) => ({ condition })))

/** The task stops once `most` rows have passed its filter. */
export async function buildTask(
  selection: RowGroupSelection,
  { outputs, sink }: Projection,
  most: number = Number.POSITIVE_INFINITY,
): Promise<PlannedTask> {
  const { group, rows, live, filter, skip } = selection
  const { dataFile, parquet, planning, stored } = group.file
  const { query, table, signal, keeper } = planning
  const { pushdown, batchSize } = query
  checkExpansion(group.file)
  const { reads, columns, unstored } = readsOf(planning, stored, outputs, columnsIn(filter), parquet.secrecyOf)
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
    const indexed = columns.filter(column => group.chunkOf(column).offsetIndexOffset)
    const directories = await Promise.all(indexed.map(column => group.directoryOf(column)))
    for (const [i, { index }] of indexed.entries()) chunks[index] = { ...chunks[index], directory: directories[i] }
  }

  const { name, dataEnd, quirks, source, isRemote, keyOf } = parquet
  const { pageBytes, rowValues, memoryBytes } = parquet.limits
  const task: Task = {
    file: { name, dataEnd, quirks, isRemote },
    rowGroup: group.index,
    rowCount: group.rowCount,
    rows,
    live,
    filter: conditionsOf(filter),
    skip,
    take: filter.length > 0 && Number.isFinite(most) ? most : undefined,
    outputs,
    sink,
    reads,
    generated: generatedPartOf(group, unstored),
    chunks,
    requestsLeft: requestsLeftFor(selection),
    lateMaterialization: pushdown.lateMaterialization,
    verifyChecksums: table.verifyChecksums,
    batchSize,
    limits: { pageBytes, rowValues, memoryBytes },
  }
  const { deletes } = dataFile
  const load = deletes?.keyTable?.bind(deletes)
  const keyTable: Access['keyTable'] = load && (id => withSignals([signal], own => load(id, own)))
  return [task, { source, signal, meter: keeper.meterFor(group), keyTable, keyOf }]
}
