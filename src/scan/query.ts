// From the steps of a scan to what a planner needs.

import type { BoundConjunct } from '../expr/bind.js'
import { type ColumnRef, columnsIn, type Filter } from '../expr/filter.js'
import type { Predicate } from '../expr/predicate.js'
import { type Field, isNested } from '../schema/field.js'
import { fieldNamed, lookUp, namesOf } from '../schema/lookup.js'
import type { Path } from '../schema/path.js'
import { type FieldPick, prune } from '../schema/prune.js'
import type { Aggregate, Aggregation } from './aggregate/functions.js'
import type { Measure } from './aggregate/partial.js'
import type { Pushdown } from './pushdown.js'
import type { Table } from './table.js'

export interface Slice {
  readonly kind: 'limit' | 'offset' | 'tail'
  readonly rows: number
}

/** What the user has asked for, before it meets the schema. */
export interface Steps {
  readonly columns?: readonly Path[]
  readonly predicates: readonly Predicate[]
  readonly byteRange?: readonly [start: number, end: number]
  readonly slices: readonly Slice[]
  readonly pushdown: Pushdown
  readonly batchSize: number
}

export interface AggregateRequest {
  /** By the names of their results. */
  readonly aggregate: Readonly<Record<string, Aggregate>>
  /** The columns whose values make a group. */
  readonly groupBy?: readonly Path[]
}

export interface Query extends Omit<Steps, 'columns'> {
  readonly table: Table
  readonly filter: Filter
  /** Conditions that no value of the table's types meets. With any, no row passes. */
  readonly impossible: readonly BoundConjunct[]
  /** What each file must store as the table does. A test that came down to a constant did so by its column's type. */
  readonly checked: readonly Field[]
  /** The columns to return, or to aggregate. */
  readonly output: readonly Field[]
  readonly aggregation?: Aggregation
}

/** Of a nested field that is tested or counted, only the nulls matter. */
const pickOf = ({ names, type }: ColumnRef): FieldPick => ({ names, whole: !isNested(type) })

export function selectedFields({ fields, caseSensitive }: Table, columns: Steps['columns']): readonly Field[] {
  if (!columns) return fields
  return prune(
    fields,
    columns.map(path => ({ names: namesOf(lookUp(fields, path, caseSensitive)), whole: true })),
  )
}

export function aggregatedFields(
  table: Table,
  groupBy: readonly ColumnRef[],
  measures: readonly (Measure | null)[],
): Field[] {
  return prune(table.fields, [...groupBy, ...measures.flatMap(measure => measure?.column ?? [])].map(pickOf))
}

function picksOf({ name, type, children }: Field, parents: readonly string[] = []): FieldPick[] {
  const names = [...parents, name]
  if (type.kind === 'variant') return [{ names, whole: children.length > 0 }]
  return children.length > 0 ? children.flatMap(child => picksOf(child, names)) : [{ names, whole: false }]
}

export function withColumns(table: Table, output: readonly Field[], columns: readonly ColumnRef[]): readonly Field[] {
  const { fields, hiddenFields = [] } = table
  const isHidden = ({ names }: ColumnRef): boolean => !fieldNamed(fields, names[0])
  if (columns.length === 0 || (output === fields && !columns.some(isHidden))) return output
  return prune([...fields, ...hiddenFields], [...output.flatMap(field => picksOf(field)), ...columns.map(pickOf)])
}

/** The output's fields, and those of the filter. */
export function touchedFields(table: Table, output: readonly Field[], filter: Filter): readonly Field[] {
  return withColumns(table, output, columnsIn(filter))
}

export type BindQuery = (table: Table, steps: Steps, request?: AggregateRequest) => Query

/** For steps without a predicate, and with nothing to aggregate. `bindQuery` takes any. */
export function plainQuery(table: Table, { columns, ...steps }: Steps): Query {
  const output = selectedFields(table, columns)
  return { ...steps, table, filter: [], impossible: [], output, checked: output }
}
