// Binds the steps of a scan to its table: names become columns, and literals keys. It happens once for each run.

import { isObject } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { Limits } from '../base/limits.js'
import type { Aliases, ComputedColumn } from '../compute/aliases.js'
import { type BoundConjunct, bindFilter, columnFinder, describeColumn, type FindColumn } from '../expr/bind.js'
import { type ColumnRef, columnsIn, columnsReadBy, type Filter, type Value } from '../expr/expression.js'
import { keyKindOf } from '../expr/keys.js'
import type { Predicate } from '../expr/predicate.js'
import { pointing } from '../expr/tokens.js'
import { type Field, isNested } from '../schema/field.js'
import { fieldNamed, lookUp, namesOf } from '../schema/lookup.js'
import type { Path } from '../schema/path.js'
import { type FieldPick, prune } from '../schema/prune.js'
import type { AggregatePlan } from './aggregate/functions.js'
import { compute } from './computing.js'
import type { OrderKey } from './order-keys.js'
import type { Pushdown } from './pushdown.js'

export interface Slice {
  readonly kind: 'limit' | 'offset' | 'tail'
  readonly rows: number
}

/** What the user has asked for, before it meets the schema. */
export interface Steps {
  readonly columns?: readonly (Path | ComputedColumn)[]
  /** Present once a computed column has been selected. */
  readonly aliases?: Aliases
  readonly order?: readonly OrderKey[]
  readonly predicates: readonly Predicate[]
  readonly byteRange?: readonly [start: number, end: number]
  readonly slices: readonly Slice[]
  readonly pushdown: Pushdown
  readonly batchSize: number
}

/** As much of a table as binding needs. A query does not know where data lies. */
export interface TableSchema {
  readonly fields: readonly Field[]
  /** Columns that no user can name, but that deletes may test. */
  readonly hiddenFields?: readonly Field[]
  readonly caseSensitive: boolean
  readonly limits: Limits
  /** For a column that folders' names give, its key in each file. */
  partitionValues?(name: string): readonly (string | null)[] | undefined
}

/** Says which sink to open. Plain data. */
export type SinkPlan = SinkTraits & ({ readonly kind: 'rows' } | AggregatePlan)

/** What the executor may know of any sink. */
export interface SinkTraits {
  /**
   * A blocking sink hands nothing on until it has had all its rows. It takes vectors that lie in the task's workspace,
   * and its tasks may be split and merged in any order.
   */
  readonly isBlocking: boolean
  /** Whether a task may be split by columns. A blocking sink's parts then see nulls for each other's outputs. */
  readonly splitsByColumns: boolean
  /** How many of the first outputs say where a row belongs. Each part of a task that is split by columns computes them. */
  readonly keyCount: number
  /** The outputs of which it needs only the nulls. */
  readonly nullsOnly?: readonly number[]
}

/** What is computed for each row that passes, and where that goes. */
export interface Projection {
  /** For rows, the columns. For an aggregate, its keys and then its arguments. */
  readonly outputs: readonly Value[]
  readonly sink: SinkPlan
}

export interface SortKey extends Pick<OrderKey, 'descending' | 'nullsFirst'> {
  readonly value: Value
}

export interface Query extends Omit<Steps, 'columns' | 'predicates' | 'order'>, Projection {
  /** Absent from an aggregate. The slices apply to the ordered rows. */
  readonly order?: readonly SortKey[]
  /** For rows, a field for each output. */
  readonly columns: readonly Field[]
  readonly schema: TableSchema
  readonly filter: Filter
  /** Conditions that no value of the table's types meets. With any, no row passes. */
  readonly impossible: readonly BoundConjunct[]
  /** The table's fields, pruned to what the outputs read, but not the order. */
  readonly fields: readonly Field[]
  /** What each file must store as the table does. A test that came down to a constant did so by its column's type. */
  readonly checked: readonly Field[]
}

/** The columns that a scan gives. */
export interface Selected {
  readonly fields: readonly Field[]
  readonly outputs: readonly Value[]
}

export function selectedBy({ fields: all, caseSensitive }: TableSchema, { columns, aliases }: Steps): Selected {
  const pick = (path: Path): FieldPick => ({ names: namesOf(lookUp(all, path, caseSensitive)), whole: true })
  const fields = columns
    ? prune(
        all,
        columns.flatMap(column => (isObject(column) ? [] : pick(column as Path))),
      )
    : all
  const stored = { fields, outputs: rowsOf(fields).outputs }
  return aliases && columns ? aliases.withComputed(stored, columns) : stored
}

function picksOf({ type, children }: Pick<ColumnRef, 'type' | 'children'>, names: readonly string[]): FieldPick[] {
  if (!children) return [{ names, whole: !isNested(type) }]
  if (type.kind === 'variant' || children.length === 0) return [{ names, whole: children.length > 0 }]
  return children.flatMap(child => picksOf(child, [...names, child.name]))
}

/** Some pruned fields of the table, and those that `columns` need. */
function withColumns(schema: TableSchema, some: readonly Field[], columns: readonly ColumnRef[]): readonly Field[] {
  const { fields, hiddenFields = [] } = schema
  const isHidden = ({ names }: ColumnRef): boolean => !fieldNamed(fields, names[0])
  if (columns.length === 0 || (some === fields && !columns.some(isHidden))) return some
  const picks = [
    ...some.flatMap(field => picksOf(field, [field.name])),
    ...columns.flatMap(column => picksOf(column, column.names)),
  ]
  return prune([...fields, ...hiddenFields], picks)
}

/** The table's fields, pruned to what some outputs read and a filter tests. */
export function fieldsReadBy(query: Query, outputs: readonly Value[], tested: readonly ColumnRef[]): readonly Field[] {
  const { schema } = query
  const fields = outputs === query.outputs ? query.fields : withColumns(schema, [], outputs.flatMap(columnsReadBy))
  return withColumns(schema, fields, tested)
}

/** The fields that a file must store as the table does, with those that the filter of its deletes tests. */
export const fieldsChecked = ({ schema, checked }: Query, deletes: Filter = []): readonly Field[] =>
  withColumns(schema, checked, columnsIn(deletes))

/** Gives rows of these fields. */
export function rowsOf(fields: readonly Field[]): Projection {
  return {
    outputs: fields.map(({ name, type, children }) => ({ op: 'column', names: [name], type, children })),
    sink: { kind: 'rows', isBlocking: false, splitsByColumns: true, keyCount: 0 },
  }
}

/** A bare column needs none of the functions. */
function sortKeyOf(key: OrderKey, find: FindColumn, schema: TableSchema): SortKey {
  const { term, ...direction } = key
  if (term.op !== 'column') return compute.loaded.bindSortKey(key, schema)
  const value = pointing(term, () => find(term.column, 'ordered by'))
  if (keyKindOf(value.type)) return { ...direction, value }
  throw new InvalidArgumentError(`rows cannot be ordered by ${describeColumn(value)}`)
}

/** Binds what a query computes in place of its selected columns. */
export type Project = (selected: Selected) => Projection

export function bindQuery(schema: TableSchema, given: Steps, project?: Project): Query {
  const { predicates, aliases, ...steps } = given
  const find = columnFinder(schema.fields, schema.caseSensitive)
  const selected = selectedBy(schema, given)
  const conjuncts = bindFilter(predicates, { ...schema, find }, part => compute.loaded.bindConjunct(part, schema))
  const projection = project?.(selected) ?? { ...rowsOf([]), outputs: selected.outputs }
  const fields =
    project || aliases ? withColumns(schema, [], projection.outputs.flatMap(columnsReadBy)) : selected.fields
  const order = projection.sink.isBlocking ? undefined : given.order?.map(key => sortKeyOf(key, find, schema))
  return {
    ...steps,
    ...projection,
    columns: selected.fields,
    order,
    schema,
    filter: conjuncts.flatMap(({ shown, condition }) => (typeof condition === 'boolean' ? [] : { shown, condition })),
    impossible: conjuncts.filter(({ condition }) => condition === false),
    fields,
    checked: withColumns(schema, fields, [
      ...conjuncts.flatMap(conjunct => conjunct.columns),
      ...(order ?? []).flatMap(({ value }) => columnsReadBy(value)),
    ]),
  }
}
