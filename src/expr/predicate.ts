// Predicates as users write them. They are plain data, and meet a schema only when a scan is planned.

import { invalidArgument, refuseSurplus } from '../base/arguments.js'
import { type Limits, limitExceeded } from '../base/limits.js'
import type { Box } from '../geo/box.js'
import { checkPath, type Path } from '../schema/path.js'
import type { Timestamp } from '../time/timestamp.js'
import { checkBox } from './bind-box.js'

/** What a column is compared with. Text is read as the column's type: `'5'`, `'19.90'`, `'2024-01-31'`. */
export type Literal = null | boolean | number | bigint | string | Uint8Array | Date | Timestamp

/** A literal of filter text whose spelling gives its type. It stays text, so that no digit is lost. */
export interface SpelledLiteral {
  readonly spelled: 'number' | 'date' | 'timestamp'
  readonly text: string
}

interface Operands {
  /** What the builders take. */
  given: Literal
  /** @internal Only the parser makes these, so the published types leave them out. */
  spelled: SpelledLiteral
}
export type Operand = Operands[keyof Operands]

export type Comparison = 'eq' | 'notEq' | 'lt' | 'ltEq' | 'gt' | 'gtEq' | 'isDistinctFrom'

export type ColumnPredicate = { readonly column: Path } & (
  | { readonly op: Comparison; readonly value: Operand }
  | { readonly op: 'between'; readonly low: Operand; readonly high: Operand }
  | { readonly op: 'isIn'; readonly values: readonly Operand[] }
  | { readonly op: 'isNull' }
  | { readonly op: 'intersects'; readonly box: Box }
  | { readonly op: 'startsWith' | 'like'; readonly text: string | null }
)

/** An expression as it is written. An operator is a call too, under its spelling in small letters. */
export type Term =
  | { readonly op: 'column'; readonly column: Path }
  | { readonly op: 'literal'; readonly value: Operand }
  | { readonly op: 'call'; readonly name: string; readonly operands: readonly Term[] }

type Condition =
  | ColumnPredicate
  | {
      readonly op: 'expression'
      /** @internal Left out of the published types, as that of `Expr` is, which is thus a predicate there too. */
      readonly term: Term
    }
  | { readonly op: 'and' | 'or'; readonly operands: readonly Predicate[] }
  | { readonly op: 'not'; readonly operand: Predicate }
  | { readonly op: 'constant'; readonly value: boolean | null }

/** It has no member, so that predicates on different columns can share a variable or an array. */
// biome-ignore lint/suspicious/noEmptyInterface: a type alias would forget its argument
interface Tag<_Columns> {}

declare const columns: unique symbol

/** Carries the columns for the compiler. Nothing is there at run time. */
interface Naming<Columns> {
  /** Never present. */
  readonly [columns]?: Tag<Columns>
}

/** A condition on a row, in SQL's three-valued logic. Make one with `eq`, `and` and the rest. */
export type Predicate<Columns extends Path = never> = Condition & Naming<Columns>

/** The columns that a predicate is known to name. */
export type ColumnsOf<P> = P extends Naming<infer Columns> ? Extract<Columns, Path> : never

/** A scan runs later, and must not see what the caller has done to a `Date` or a buffer by then. */
export function snapshot(value: Literal): Literal {
  if (value instanceof Date) return new Date(value)
  return value instanceof Uint8Array ? new Uint8Array(value) : value
}

const comparison = (op: Comparison) =>
  function (column: Path, value: Literal): Predicate {
    refuseSurplus(op, arguments, 2)
    return { op, column: checkPath(column), value: snapshot(value) }
  }

type Compare = <const Column extends Path>(column: Column, value: Literal) => Predicate<Column>

/** `column = value`. Like every comparison, it is never true of a null. */
export const eq: Compare = /* @__PURE__ */ comparison('eq')
/** `column != value`, which drops nulls. `isDistinctFrom` keeps them. */
export const notEq: Compare = /* @__PURE__ */ comparison('notEq')
/** `column < value` */
export const lt: Compare = /* @__PURE__ */ comparison('lt')
/** `column <= value` */
export const ltEq: Compare = /* @__PURE__ */ comparison('ltEq')
/** `column > value` */
export const gt: Compare = /* @__PURE__ */ comparison('gt')
/** `column >= value` */
export const gtEq: Compare = /* @__PURE__ */ comparison('gtEq')
/** `column IS DISTINCT FROM value`: inequality in which null is a value like any other. */
export const isDistinctFrom: Compare = /* @__PURE__ */ comparison('isDistinctFrom')

/** `column BETWEEN low AND high`, both ends included. */
export function between<const Column extends Path>(column: Column, low: Literal, high: Literal): Predicate<Column> {
  refuseSurplus('between', arguments, 3)
  return { op: 'between', column: checkPath(column), low: snapshot(low), high: snapshot(high) }
}

/** `column IN (…)` */
export function isIn<const Column extends Path>(column: Column, values: Iterable<Literal>): Predicate<Column> {
  refuseSurplus('isIn', arguments, 2)
  if (typeof values !== 'object' || values === null || !(Symbol.iterator in values)) {
    throw invalidArgument('the values of an IN list', 'an array or a set', values)
  }
  return { op: 'isIn', column: checkPath(column), values: Array.from(values, snapshot) }
}

/** `column NOT IN (…)`. As in SQL, it drops nulls, and is never true if the list holds one. */
export function notIn<const Column extends Path>(column: Column, values: Iterable<Literal>): Predicate<Column> {
  refuseSurplus('notIn', arguments, 2)
  return not(isIn(column, values))
}

/** `column IS NULL`, on a struct, list or map too. */
export function isNull<const Column extends Path>(column: Column): Predicate<Column> {
  refuseSurplus('isNull', arguments, 1)
  return { op: 'isNull', column: checkPath(column) }
}

/** `column IS NOT NULL` */
export function isNotNull<const Column extends Path>(column: Column): Predicate<Column> {
  refuseSurplus('isNotNull', arguments, 1)
  return not(isNull(column))
}

/** Text or binary that begins with `prefix`, in which no character is special. */
export function startsWith<const Column extends Path>(column: Column, prefix: string): Predicate<Column> {
  refuseSurplus('startsWith', arguments, 2)
  return { op: 'startsWith', column: checkPath(column), text: prefix }
}

/** `column LIKE pattern`: `%` is any run of characters, `_` is one code point, and nothing escapes them. */
export function like<const Column extends Path>(column: Column, pattern: string): Predicate<Column> {
  refuseSurplus('like', arguments, 2)
  return { op: 'like', column: checkPath(column), text: pattern }
}

/**
 * A geometry or geography that has a point in common with a box, its edges included. A box with `xmin` above `xmax` crosses
 * the antimeridian.
 */
export function intersects<const Column extends Path>(
  column: Column,
  box:
    | readonly [xmin: number, ymin: number, xmax: number, ymax: number]
    | { readonly xmin: number; readonly ymin: number; readonly xmax: number; readonly ymax: number },
): Predicate<Column> {
  refuseSurplus('intersects', arguments, 2)
  const bounds = box instanceof Object && 'xmin' in box ? [box.xmin, box.ymin, box.xmax, box.ymax] : box
  return { op: 'intersects', column: checkPath(column), box: checkBox(bounds) }
}

/** How deep a walk of a filter is, and how deep it may go. */
export interface Depth extends Pick<Limits, 'filterDepth'> {
  readonly levels?: number
}

export function deeper({ filterDepth, levels = 0 }: Depth): Depth {
  if (levels >= filterDepth)
    throw limitExceeded(`the filter nests ${levels + 1} levels deep`, { filterDepth }, 'filterDepth')
  return { filterDepth, levels: levels + 1 }
}

/** Whether any part of it has to be computed. It need not have been checked. */
export function isComputed(predicate: Predicate, depth: Depth): boolean {
  const {
    op,
    operand,
    operands = [operand],
  } = (predicate ?? {}) as { op?: string; operand?: Predicate; operands?: unknown }
  if (op !== 'and' && op !== 'or' && op !== 'not') return op === 'expression'
  return Array.isArray(operands) && operands.some(part => isComputed(part, deeper(depth)))
}

/** Flat, so that a long chain built with `reduce` does not nest. */
export function junction(op: 'and' | 'or', operands: readonly Predicate[]): Predicate {
  return { op, operands: operands.flatMap(operand => (operand?.op === op ? operand.operands : [operand])) }
}

/** True where every operand is. */
export function and<Operands extends readonly Predicate[]>(
  ...operands: Operands
): Predicate<ColumnsOf<Operands[number]>> {
  return junction('and', operands)
}

/** True where any operand is. */
export function or<Operands extends readonly Predicate[]>(
  ...operands: Operands
): Predicate<ColumnsOf<Operands[number]>> {
  return junction('or', operands)
}

/** True where the operand is false. Where that is unknown, so is this. */
export function not<P extends Predicate>(operand: P): Predicate<ColumnsOf<P>> {
  refuseSurplus('not', arguments, 1)
  return { op: 'not', operand }
}
