// The aggregate functions as users write them. `bind.ts` says what each takes, and `accumulators.ts` computes them.

import { refuseSurplus } from '../../base/arguments.js'
import type { Value } from '../../expr/expression.js'
import { checkPath, type Path } from '../../schema/path.js'

export type AggregateFunction = 'count' | 'min' | 'max' | 'sum' | 'avg'

export const AGGREGATE_FUNCTIONS: readonly AggregateFunction[] = ['count', 'min', 'max', 'sum', 'avg']
/** For messages. */
export const ANY_AGGREGATE: string = AGGREGATE_FUNCTIONS.join(', ').replace(/,(?!.*,)/, ' or')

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

export interface AggregateRequest {
  /** By the names of their results. */
  readonly aggregate: Readonly<Record<string, Aggregate>>
  /** The columns whose values make a group. */
  readonly groupBy?: readonly Path[]
}

/** The plan of an aggregate's sink. After the keys, each output is the argument of one function. */
export interface AggregatePlan {
  readonly kind: 'aggregate'
  readonly isBlocking: true
  readonly splitsByColumns: true
  readonly keyCount: number
  readonly functions: readonly AggregateFunction[]
  /** The columns of the result: one for each output. */
  readonly names: readonly string[]
}

/** Aggregates bound to a schema. */
export interface Aggregation {
  readonly sink: AggregatePlan
  readonly outputs: readonly Value[]
}
