// What rows are ordered by, as users write it.

import { oneOf, optionsOf, refuseSurplus } from '../base/arguments.js'
import type { Expr } from '../compute/expr.js'
import type { Term } from '../expr/predicate.js'
import { checkPath, type Path } from '../schema/path.js'

declare const by: unique symbol

/** A column or an expression for {@link Scan.orderBy}, with its direction. Make one with {@link asc} or {@link desc}. */
export interface OrderKey<Column extends Path = never> {
  /** @internal */
  readonly term: Term
  /** Whether the greatest value comes first. */
  readonly descending: boolean
  /** Whether nulls come before all values. */
  readonly nullsFirst: boolean
  /** Carries the column for the compiler. Nothing is there at run time. */
  readonly [by]?: (column: never) => Column
}

/** The options of {@link asc} and {@link desc}. */
export interface OrderOptions {
  /** Where nulls go. The default is `'last'`, in both directions. */
  readonly nulls?: 'first' | 'last'
}

/** A bare column or expression ascends. */
export function orderKeyOf(given: unknown): OrderKey {
  const { term, descending, nullsFirst } = (given ?? {}) as Partial<OrderKey>
  return {
    term: term ?? { op: 'column', column: checkPath(given) },
    descending: descending === true,
    nullsFirst: nullsFirst === true,
  }
}

function directed(name: string, given: ArrayLike<unknown>, column: Path | Expr, options: OrderOptions): OrderKey {
  refuseSurplus(name, given, 2)
  optionsOf<OrderOptions>({ nulls: oneOf('first', 'last') })('options', options)
  return { term: orderKeyOf(column).term, descending: name === 'desc', nullsFirst: options.nulls === 'first' }
}

/** Makes a key for {@link Scan.orderBy} that sorts from the least value up, as a bare column does. */
export function asc<const Column extends Path = never>(
  column: Column | Expr,
  options: OrderOptions = {},
): OrderKey<Column> {
  return directed('asc', arguments, column, options)
}

/** Makes a key for {@link Scan.orderBy} that sorts from the greatest value down. */
export function desc<const Column extends Path = never>(
  column: Column | Expr,
  options: OrderOptions = {},
): OrderKey<Column> {
  return directed('desc', arguments, column, options)
}
