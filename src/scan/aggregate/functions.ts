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

/** A figure to compute over rows. Make one with `count`, `min`, `max`, `sum`, `avg`, `countDistinct` or `median`. Plain data. */
export interface Aggregate<Fn extends AggregateFunction = AggregateFunction, Column extends Path | Expr = Path | Expr> {
  /** The function's name. */
  readonly fn: Fn
  /** Absent for a count of rows. */
  readonly column?: Column
  /** Present if only the rows that pass this count. */
  readonly where?: AggregateOptions['where']
}

/** Which rows a figure is of. */
export interface AggregateOptions {
  /** As SQL's `FILTER (WHERE …)`: only the rows that pass count. Other figures, and the groups, keep all theirs. */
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

/** The number of rows, or of those in which a column or an expression is not null. */
export function count<const Column extends Path | Expr = Path>(
  column?: Column,
  options?: AggregateOptions,
): Aggregate<'count', Column>
/** The number of rows that pass a filter. */
export function count(options: AggregateOptions): Aggregate<'count', Path>
export function count(...given: unknown[]): Aggregate<'count'> {
  const [first, second] = given
  if (first !== undefined && (isExpr(first) || !isObject(first))) return ofColumn('count')(...(given as [Path]))
  refuseSurplus('count', given, first === undefined && isObject(second) ? 2 : 1)
  return figure('count', {}, (first ?? second) as AggregateOptions)
}

/** The least value, in the order that filters use, or null if there is none. */
export const min: OfColumn<'min'> = ofColumn('min')
/** The greatest value, in the order that filters use, or null if there is none. */
export const max: OfColumn<'max'> = ofColumn('max')
/** A `bigint` for integers and a string for decimals, both exact; a number for floats; null if there is no value. */
export const sum: OfColumn<'sum'> = ofColumn('sum')
/** The mean as a number, or null if there is no value. */
export const avg: OfColumn<'avg'> = ofColumn('avg')
/** The exact number of different values, not counting null. */
export const countDistinct: OfColumn<'countDistinct'> = ofColumn('countDistinct')
/** The middle value, or midway between the middle two, as a number; null if there is no value. */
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
