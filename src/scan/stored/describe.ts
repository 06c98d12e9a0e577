// Says a query, and how a file stores its columns, in the words of a task.

import { isObject } from '../../base/arguments.js'
import { UnsupportedError } from '../../base/errors.js'
import { DEFAULT_LIMITS, type Limits } from '../../base/limits.js'
import type { ColumnRef } from '../../expr/expression.js'
import { parseFilter } from '../../expr/parse.js'
import type { Predicate, Term } from '../../expr/predicate.js'
import { type Field, isNested } from '../../schema/field.js'
import { fieldNamed, lookUp, namesOf } from '../../schema/lookup.js'
import { type Path, parsePath } from '../../schema/path.js'
import { type AggregateOptions, type AggregateRequest, isExpr } from '../aggregate/functions.js'
import type { OpenFile, Planning } from '../plan/row-group.js'
import { fieldsChecked, fieldsReadBy } from '../query.js'
import type { Table, TableInput } from '../table.js'
import {
  boundOf,
  type FormatParts,
  isBlocking,
  type Stage,
  type StoredAggregate,
  type StoredColumn,
  type StoredOptions,
  type StoredTask,
  selectsComputed,
  toJsonSafe,
  versionOf,
} from './format.js'

export type ColumnsPart = Pick<StoredTask, 'schema' | 'constants' | 'rowNumberColumn' | keyof FormatParts>

/** What all the tasks of a plan have in common. */
export interface QueryDescription {
  readonly version: number
  readonly givesPartials: boolean
  /** The columns that the first stage names. Binding may find that it need not read one, but must first find it. */
  readonly named: readonly ColumnRef[]
  readonly members: Pick<StoredTask, keyof Stage | 'stages' | 'options' | 'partitionKeys' | 'rowSchema'>
}

/** The scans of which a query is made, from the one that reads files to `last`. */
export const inputsOf = (last: TableInput): TableInput[] =>
  last.table.input ? [...inputsOf(last.table.input), last] : [last]

const exactly = ({ fields, caseSensitive }: Table, path: Path): string[] => namesOf(lookUp(fields, path, caseSensitive))

function describeAggregate({ aggregate, groupBy }: AggregateRequest, { table, steps }: TableInput): StoredAggregate {
  const { aliases } = steps
  const isColumn = (given: unknown): given is Path => !isObject(given) && !aliases?.has(given)
  function termOf(given: unknown): Term {
    const term: Term = isExpr(given) ? given.term : { op: 'column', column: given as Path }
    return aliases?.resolve(term) ?? term
  }
  function filterOf(given: NonNullable<AggregateOptions['where']>): Predicate {
    const filter: Predicate =
      typeof given === 'string' ? { op: 'expression', term: parseFilter(given, table.limits) } : given
    return aliases?.inFilter(filter) ?? filter
  }
  return {
    measures: Object.entries(aggregate).map(([name, { fn, column, where }]) => ({
      name,
      fn,
      ...(column !== undefined && (isColumn(column) ? { column: exactly(table, column) } : { term: termOf(column) })),
      where: where === undefined ? undefined : filterOf(where),
    })),
    groupBy: groupBy?.flatMap((key): StoredColumn[] => {
      if (isColumn(key)) return [exactly(table, key)]
      const named = isObject(key) ? Object.entries(key) : [[parsePath(key as Path).join('.'), key] as const]
      return named.map(([name, given]) => ({ name, term: termOf(given) }))
    }),
  }
}

/** Columns that only deletes test are in a task's schema too, and must not be among its rows'. */
function describeSelection({ table, steps: { columns } }: TableInput): Stage['select'] {
  if (columns)
    return columns.map(column => (isObject(column) ? column : exactly(table, column as Path)) as StoredColumn)
  return table.hiddenFields?.length ? table.fields.map(({ name }) => [name]) : undefined
}

function describeStage(input: TableInput): Stage {
  const { table, steps, request, isDistinct, choice } = input
  if (choice) throw new UnsupportedError('take and sample cannot be planned as tasks; run the scan in one process')
  const { predicates, order, slices } = steps
  const where = predicates.length > 0 ? predicates : undefined
  if (request) return { where, aggregate: describeAggregate(request, input) }
  // Over files and without an order, the planner tells each task its own part of the slices.
  const hasSlices = slices.length > 0 && (order || table.input)
  return {
    select: describeSelection(input),
    where,
    orderBy: order,
    slices: hasSlices ? slices : undefined,
    distinct: isDistinct,
  }
}

/** Whether the tasks of a scan's rows give partials. */
export const givesPartials = (scan: TableInput): boolean => inputsOf(scan).map(describeStage).some(isBlocking)

function refuseUnbounded({ aggregate, distinct, orderBy, slices }: Stage): void {
  if (aggregate || distinct || boundOf(slices)) return
  const what = orderBy
    ? 'a full sort (orderBy without a limit)'
    : 'an offset without a limit, over the rows of another scan,'
  throw new UnsupportedError(`${what} cannot be planned as tasks, since one machine would need every row; add a limit`)
}

const MEMBERS_WITH_TERMS = 'select where orderBy aggregate measures groupBy term operand operands'.split(' ')

function pathsIn(stage: Stage): Path[] {
  const paths = new Set<Path>()
  const parts = new Set<unknown>([stage])
  for (const part of parts) {
    if (Array.isArray(part)) for (const item of part) if (item.op !== 'literal') parts.add(item)
    if (!isObject(part)) continue
    if (part.column !== undefined) paths.add(part.column as Path)
    for (const member of MEMBERS_WITH_TERMS) if (part[member]) parts.add(part[member])
  }
  return [...paths]
}

function columnAt({ fields, caseSensitive }: Table, path: Path): ColumnRef {
  const chain = lookUp(fields, path, caseSensitive)
  const { type, children } = chain[chain.length - 1]
  return { op: 'column', names: namesOf(chain), type, children: isNested(type) ? children : undefined }
}

function changedLimits(limits: Limits): Partial<Limits> | undefined {
  const changed = Object.entries(limits).filter(([name, value]) => value !== DEFAULT_LIMITS[name as keyof Limits])
  return changed.length > 0 ? Object.fromEntries(changed) : undefined
}

/** `result` is the last of the inputs, bound. */
export function describeQuery(
  inputs: readonly TableInput[],
  result: Planning,
  { pushdown, batchSize }: Pick<StoredOptions, 'pushdown' | 'batchSize'>,
): QueryDescription {
  const { table } = inputs[0]
  const { values, limits, verifyChecksums } = table
  const stages = inputs.map(describeStage)
  const blocking = stages.find(isBlocking)
  if (blocking) refuseUnbounded(blocking)
  const version = Math.max(versionOf(stages), table.taskVersion ?? 1)
  const named = version > 1 ? pathsIn(stages[0]).map(path => columnAt(table, path)) : []
  const partitionKeys = [...new Set(named.map(({ names }) => names[0]))].filter(name => table.partitionValues?.(name))
  const [first, ...later] = toJsonSafe(stages, version) as Stage[]
  const needsRowSchema = !blocking && stages.some(selectsComputed)
  const members = {
    ...first,
    stages: later.length > 0 ? later : undefined,
    options: {
      values: Object.keys(values).length > 0 ? values : undefined,
      limits: changedLimits(limits),
      pushdown,
      verifyChecksums: verifyChecksums ? undefined : false,
      batchSize,
    },
    partitionKeys: partitionKeys.length > 0 ? partitionKeys : undefined,
    rowSchema: needsRowSchema ? result.table.schemaOf(result.query.columns).toSchemaElements() : undefined,
  }
  return { version, givesPartials: blocking !== undefined, named, members }
}

/** A group that is only tested for null has been pruned to nothing, which no schema can say. */
function withoutHollows(pruned: readonly Field[], whole: readonly Field[]): Field[] {
  return pruned.map(field => {
    const original = fieldNamed(whole, field.name) as Field
    if (field === original || !isNested(field.type)) return field
    return field.children.length === 0
      ? original
      : { ...field, children: withoutHollows(field.children, original.children) }
  })
}

export function describeColumns({ query, table }: Planning, named: readonly ColumnRef[], file?: OpenFile): ColumnsPart {
  const checked = fieldsChecked(query, file?.dataFile.deletes?.filter)
  const touched = fieldsReadBy({ ...query, fields: checked }, query.outputs, named)
  const fields = withoutHollows(touched, table.hiddenFields ? [...table.fields, ...table.hiddenFields] : table.fields)
  const schema = table.schemaOf(fields).toSchemaElements()
  const part = file?.dataFile.describe?.(fields)
  if (part) return { schema, ...part }
  const constants = (file?.fields ?? []).flatMap(({ name, constant }) =>
    constant !== undefined && fieldNamed(fields, name) ? [[name, constant] as const] : [],
  )
  return { schema, constants: constants.length > 0 ? constants : undefined, rowNumberColumn: table.rowNumberColumn }
}
