// Says a query, and how a file stores its columns, in the words of a task.

import { DEFAULT_LIMITS, type Limits } from '../../base/limits.js'
import type { Value } from '../../expr/expression.js'
import { type Field, isNested } from '../../schema/field.js'
import { fieldNamed, lookUp, namesOf } from '../../schema/lookup.js'
import type { Path } from '../../schema/path.js'
import type { AggregatePlan } from '../aggregate/functions.js'
import type { OpenFile, Planning } from '../plan/row-group.js'
import { fieldsChecked, type Steps } from '../query.js'
import type { Table } from '../table.js'
import type { StoredAggregate, StoredOptions, StoredTask } from './format.js'
import { toJsonSafe } from './format.js'

export type QueryPart = Pick<StoredTask, 'select' | 'where' | 'aggregate' | 'options'>
export type ColumnsPart = Pick<StoredTask, 'schema' | 'constants' | 'rowNumberColumn' | 'iceberg'>

function describeAggregation(
  { keyCount, functions, names }: AggregatePlan,
  outputs: readonly Value[],
  isGrouped: boolean,
): StoredAggregate {
  const paths = outputs.map(output => (output.op === 'column' ? output.names : undefined))
  return {
    measures: functions.map((fn, i) => ({ name: names[keyCount + i], fn, column: paths[keyCount + i] })),
    groupBy: isGrouped ? (paths.slice(0, keyCount) as StoredAggregate['groupBy']) : undefined,
  }
}

/** Columns that only deletes test are in a task's schema too, and must not be among its rows'. */
function describeSelection(
  { fields, hiddenFields = [], caseSensitive }: Table,
  { columns }: Steps,
): QueryPart['select'] {
  if (columns) return columns.map(path => namesOf(lookUp(fields, path as Path, caseSensitive)))
  return hiddenFields.length > 0 ? fields.map(({ name }) => [name]) : undefined
}

function changedLimits(limits: Limits): Partial<Limits> | undefined {
  const changed = Object.entries(limits).filter(([name, value]) => value !== DEFAULT_LIMITS[name as keyof Limits])
  return changed.length > 0 ? Object.fromEntries(changed) : undefined
}

export function describeQuery(
  { table, query: { sink, outputs } }: Planning,
  steps: Steps,
  { pushdown, batchSize }: Pick<StoredOptions, 'pushdown' | 'batchSize'>,
  isGrouped: boolean,
): QueryPart {
  const { values, limits, verifyChecksums } = table
  return {
    select: sink.kind === 'aggregate' ? undefined : describeSelection(table, steps),
    where: steps.predicates.length > 0 ? steps.predicates.map(toJsonSafe) : undefined,
    aggregate: sink.kind === 'aggregate' ? describeAggregation(sink, outputs, isGrouped) : undefined,
    options: {
      values: Object.keys(values).length > 0 ? values : undefined,
      limits: changedLimits(limits),
      pushdown,
      verifyChecksums: verifyChecksums ? undefined : false,
      batchSize,
    },
  }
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

export function describeColumns({ query, table }: Planning, file?: OpenFile): ColumnsPart {
  const touched = fieldsChecked(query, file?.dataFile.deletes?.filter)
  const fields = withoutHollows(touched, table.hiddenFields ? [...table.fields, ...table.hiddenFields] : table.fields)
  const schema = table.schemaOf(fields).toSchemaElements()
  const iceberg = file?.dataFile.icebergPart?.(fields)
  if (iceberg) return { schema, iceberg }
  const constants = (file?.fields ?? []).flatMap(({ name, constant }) =>
    constant !== undefined && fieldNamed(fields, name) ? [[name, constant] as const] : [],
  )
  return { schema, constants: constants.length > 0 ? constants : undefined, rowNumberColumn: table.rowNumberColumn }
}
