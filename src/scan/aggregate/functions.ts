// Aggregates as users write them, and how they meet a schema.

import { invalidArgument, showArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { describeColumn, type FindColumn } from '../../expr/bind.js'
import type { ColumnRef } from '../../expr/filter.js'
import { keyKindOf } from '../../expr/keys.js'
import { checkPath, type Path } from '../../schema/path.js'
import { AGGREGATE_FUNCTIONS, type AggregateFunction, type Measure } from './partial.js'

/** A figure to compute over rows. Make one with `count`, `min`, `max`, `sum` or `avg`. Plain data. */
export interface Aggregate<Fn extends AggregateFunction = AggregateFunction, Column extends Path = Path> {
  /** The function's name. */
  readonly fn: Fn
  /** Absent for a count of rows. */
  readonly column?: Column
}

/** The number of rows, or of those in which a column is not null. */
export function count<const Column extends Path = Path>(column?: Column): Aggregate<'count', Column> {
  return column === undefined ? { fn: 'count' } : { fn: 'count', column: checkPath(column) as Column }
}

type OfColumn<Fn extends AggregateFunction> = <const Column extends Path>(column: Column) => Aggregate<Fn, Column>

const ofColumn =
  <Fn extends AggregateFunction>(fn: Fn): OfColumn<Fn> =>
  column => ({ fn, column: checkPath(column) as typeof column })

/** The least value, in the order that filters use, or null if there is none. */
export const min: OfColumn<'min'> = ofColumn('min')
/** The greatest value, in the order that filters use, or null if there is none. */
export const max: OfColumn<'max'> = ofColumn('max')
/** A `bigint` for integers and a string for decimals, both exact; a number for floats; null if there is no value. */
export const sum: OfColumn<'sum'> = ofColumn('sum')
/** The mean as a number, or null if there is no value. */
export const avg: OfColumn<'avg'> = ofColumn('avg')

/** Aggregates bound to a schema. */
export interface Aggregation {
  readonly groupBy: readonly ColumnRef[]
  readonly measures: readonly Measure[]
  /** The keys of a result: those of the groups, then those of the measures. */
  readonly names: readonly string[]
}

const hasOrder = ({ type }: ColumnRef): boolean => keyKindOf(type) !== undefined

const isNumeric = ({ type }: ColumnRef): boolean => ['integer', 'float', 'decimal', 'null'].includes(type.kind)

function bindMeasure(name: string, aggregate: Aggregate, find: FindColumn): Measure {
  if (!AGGREGATE_FUNCTIONS.includes(aggregate?.fn)) {
    throw invalidArgument(`the aggregate ${showArgument(name)}`, 'made by count, min, max, sum or avg', aggregate)
  }
  const { fn } = aggregate
  if (fn === 'count' && aggregate.column === undefined) return { fn }
  const column = find(aggregate.column as Path, 'aggregated')
  const isOrdering = fn === 'min' || fn === 'max'
  if (fn === 'count' || (isOrdering ? hasOrder(column) : isNumeric(column))) return { fn, column }
  const takes = isOrdering ? 'values that have an order' : 'numbers'
  throw new InvalidArgumentError(`${fn} takes ${takes}, not ${describeColumn(column)}`)
}

function bindGroup(path: Path, find: FindColumn): ColumnRef {
  const column = find(path, 'grouped by')
  if (hasOrder(column)) return column
  throw new InvalidArgumentError(`rows cannot be grouped by ${describeColumn(column)}`)
}

export function bindAggregation(
  aggregates: Readonly<Record<string, Aggregate>>,
  groups: readonly Path[],
  find: FindColumn,
): Aggregation {
  if (typeof aggregates !== 'object' || aggregates === null || Array.isArray(aggregates)) {
    throw invalidArgument('the aggregates', 'an object such as { n: count() }', aggregates)
  }
  const groupBy = groups.map(path => bindGroup(path, find))
  const measures = Object.entries(aggregates).map(([name, aggregate]) => bindMeasure(name, aggregate, find))
  const names = [...groupBy.map(column => column.names.join('.')), ...Object.keys(aggregates)]
  const repeated = names.find((name, position) => names.indexOf(name) < position)
  if (repeated !== undefined) throw new InvalidArgumentError(`the result would have two columns named ${repeated}`)
  return { groupBy, measures, names }
}
