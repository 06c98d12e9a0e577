// The aggregate functions as users write them. `bind.ts` says what each takes, and `accumulators.ts` computes them.

import { isObject, optionsOf, refuseSurplus } from '../../base/arguments.js'
import type { Expr } from '../../compute/expr.js'
import type { Value } from '../../expr/expression.js'
import type { Predicate } from '../../expr/predicate.js'
import { checkPath, type Path } from '../../schema/path.js'

export type AggregateFunction = 'count' | 'min' | 'max' | 'sum' | 'avg' | 'countDistinct' | 'median'

export const AGGREGATE_FUNCTIONS: readonly AggregateFunction[] = [
  'count',
  'min',
  'max',
  'sum',
  'avg',
  'countDistinct',
  'median',
]
/** For messages. */
export const ANY_AGGREGATE: string = AGGREGATE_FUNCTIONS.join(', ').replace(/,(?!.*,)/, ' or')

/**
 * A figure for {@link Scan.aggregate} or {@link Scan.groups} to compute, from a column or an {@link expr}. Make one
 * with {@link count}, {@link countDistinct}, {@link min}, {@link max}, {@link sum}, {@link avg} or {@link median}. All
 * of them pass over nulls.
 */
export interface Aggregate<Fn extends AggregateFunction = AggregateFunction, Column extends Path | Expr = Path | Expr> {
  /** The function's name. */
  readonly fn: Fn
  /** The column or expression. A count of rows has none. */
  readonly column?: Column
  /** The filter that a row must pass to be included, if there is one. */
  readonly where?: AggregateOptions['where']
}

/** The options of one aggregate. */
export interface AggregateOptions {
  /**
   * Includes only the rows that pass this filter, as SQL's `FILTER (WHERE …)` does. It has no effect on the other
   * aggregates or on the groups.
   */
  readonly where?: Predicate | Expr | string
}

export const isExpr = (given: unknown): given is Expr => isObject(given) && given.op === 'expression'

const checkOptions = optionsOf<AggregateOptions>({ where() {} })

function figure<Fn extends AggregateFunction, Column extends Path | Expr>(
  fn: Fn,
  argument: { column?: Column },
  options: AggregateOptions = {},
): Aggregate<Fn, Column> {
  checkOptions('options', options)
  return options.where === undefined ? { fn, ...argument } : { fn, ...argument, where: options.where }
}

/** The type says whether a figure has a filter of its own, which can leave a group without a value. */
interface OfColumn<Fn extends AggregateFunction> {
  /** The figure of all the rows. */
  <const Column extends Path | Expr = Path>(column: Column): Aggregate<Fn, Column> & { readonly where?: undefined }
  /** The figure of the rows that pass a filter. */
  <const Column extends Path | Expr = Path>(column: Column, options?: AggregateOptions): Aggregate<Fn, Column>
}

const ofColumn = <Fn extends AggregateFunction>(fn: Fn): OfColumn<Fn> =>
  function <Column extends Path | Expr>(column: Column, options?: AggregateOptions) {
    // An array's `map` passes an index.
    const hasOptions = typeof options !== 'number'
    refuseSurplus(fn, arguments, hasOptions ? 2 : 1)
    return figure(fn, { column: (isExpr(column) ? column : checkPath(column)) as Column }, hasOptions ? options : {})
  } as OfColumn<Fn>

/** Counts the rows, or those in which a column or an expression is not null. The result is a number. */
export function count<const Column extends Path | Expr = Path>(
  column?: Column,
  options?: AggregateOptions,
): Aggregate<'count', Column>
/** Counts the rows that pass a filter: `count({ where: 'trip_distance > 3' })`. */
export function count(options: AggregateOptions): Aggregate<'count', Path>
export function count(...given: unknown[]): Aggregate<'count'> {
  const [first, second] = given
  if (first !== undefined && (isExpr(first) || !isObject(first))) return ofColumn('count')(...(given as [Path]))
  refuseSurplus('count', given, first === undefined && isObject(second) ? 2 : 1)
  return figure('count', {}, (first ?? second) as AggregateOptions)
}

/** Finds the least value, in the order that filters use. It is null if there are no values. */
export const min: OfColumn<'min'> = ofColumn('min')
/** Finds the greatest value, in the order that filters use. It is null if there are no values. */
export const max: OfColumn<'max'> = ofColumn('max')
/**
 * Adds up the values. Integers give an exact `bigint` of any size, and decimals an exact string. Floats give a number,
 * whose rounding error is compensated along the way. It is null if there are no values.
 */
export const sum: OfColumn<'sum'> = ofColumn('sum')
/** Computes the mean, as a number. It is null if there are no values. */
export const avg: OfColumn<'avg'> = ofColumn('avg')
/**
 * Counts the different values exactly, leaving out null. Their type must have an order. It holds them all in memory,
 * within `limits.memoryBytes`.
 */
export const countDistinct: OfColumn<'countDistinct'> = ofColumn('countDistinct')
/**
 * Finds the middle value exactly, or the point midway between the middle two, as a number. It is null if there are no
 * values. It holds them all in memory, within `limits.memoryBytes`.
 */
export const median: OfColumn<'median'> = ofColumn('median')

export interface AggregateRequest {
  /** By the names of their results. */
  readonly aggregate: Readonly<Record<string, Aggregate>>
  /** The columns, or the named expressions, whose values make a group. */
  readonly groupBy?: readonly (Path | Readonly<Record<string, Expr>>)[]
}

export interface PartialRequest extends AggregateRequest {
  /** Whether the state is wanted, to be stored, in place of the results. */
  readonly isPartial?: boolean
}

/** The plan of an aggregate's sink. After the keys, each output is the argument of one function. */
export interface AggregatePlan extends Pick<PartialRequest, 'isPartial'> {
  readonly kind: 'aggregate'
  readonly isBlocking: true
  readonly splitsByColumns: true
  readonly keyCount: number
  readonly nullsOnly: readonly number[]
  readonly functions: readonly AggregateFunction[]
  /** The columns of the result: one for each output. */
  readonly names: readonly string[]
}

/** Aggregates bound to a schema. */
export interface Aggregation {
  readonly sink: AggregatePlan
  readonly outputs: readonly Value[]
}
