// Aggregates as users write them.

import { refuseSurplus } from '../../base/arguments.js'
import type { ColumnRef } from '../../expr/filter.js'
import { checkPath, type Path } from '../../schema/path.js'
import type { AggregateFunction, Measure } from './partial.js'

/** A figure to compute over rows. Make one with `count`, `min`, `max`, `sum` or `avg`. Plain data. */
export interface Aggregate<Fn extends AggregateFunction = AggregateFunction, Column extends Path = Path> {
  /** The function's name. */
  readonly fn: Fn
  /** Absent for a count of rows. */
  readonly column?: Column
}

/** The number of rows, or of those in which a column is not null. */
export function count<const Column extends Path = Path>(column?: Column): Aggregate<'count', Column> {
  refuseSurplus('count', arguments, 1)
  return column === undefined ? { fn: 'count' } : { fn: 'count', column: checkPath(column) as Column }
}

type OfColumn<Fn extends AggregateFunction> = <const Column extends Path>(column: Column) => Aggregate<Fn, Column>

const ofColumn = <Fn extends AggregateFunction>(fn: Fn): OfColumn<Fn> =>
  function (column) {
    refuseSurplus(fn, arguments, 1)
    return { fn, column: checkPath(column) as typeof column }
  }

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
