// Predicates as users write them. They are plain data, and meet a schema only when a scan is planned.

import { invalidArgument, refuseSurplus } from '../base/arguments.js'
import { type Limits, limitExceeded } from '../base/limits.js'
import type { Box } from '../geo/box.js'
import { checkPath, type Path } from '../schema/path.js'
import type { Timestamp } from '../time/timestamp.js'
import { checkBox } from './bind-box.js'

/**
 * A value that a column is compared with. It is read as the column's type, so `5`, `5n` and `'5'` all fit an INT64, and text such as
 * `'19.90'` or `'2024-01-31'` fits a decimal or a date. A timestamp is a {@link Timestamp}, a `Date` or ISO text, which is in UTC unless it
 * has a zone.
 *
 * One that cannot be read is an error. So is a `number` past 2^53 for a 64-bit integer, since it may have lost digits.
 */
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

/**
 * A condition on a row, for {@link Scan.where}. Make one with {@link eq}, {@link and} and the other builders. As in SQL, a comparison with
 * null is unknown, and a filter keeps only the rows for which it is true.
 */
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

/** Tests whether `column = value`. Like every comparison, it is never true of a null: use {@link isNull} for that. */
export const eq: Compare = /* @__PURE__ */ comparison('eq')
/** Tests whether `column != value`. It drops nulls, which {@link isDistinctFrom} keeps. */
export const notEq: Compare = /* @__PURE__ */ comparison('notEq')
/** Tests whether `column < value`. */
export const lt: Compare = /* @__PURE__ */ comparison('lt')
/** Tests whether `column <= value`. */
export const ltEq: Compare = /* @__PURE__ */ comparison('ltEq')
/** Tests whether `column > value`. */
export const gt: Compare = /* @__PURE__ */ comparison('gt')
/** Tests whether `column >= value`. */
export const gtEq: Compare = /* @__PURE__ */ comparison('gtEq')
/** Tests whether a column differs from a value, where null is a value like any other. */
export const isDistinctFrom: Compare = /* @__PURE__ */ comparison('isDistinctFrom')

/** Tests whether a column lies between `low` and `high`, both included. */
export function between<const Column extends Path>(column: Column, low: Literal, high: Literal): Predicate<Column> {
  refuseSurplus('between', arguments, 3)
  return { op: 'between', column: checkPath(column), low: snapshot(low), high: snapshot(high) }
}

/**
 * Tests whether a column equals one of some values, of which there may be millions. With more than about 50,000, a scan uses other threads
 * only for row groups that are large enough to repay a copy of the list.
 */
export function isIn<const Column extends Path>(column: Column, values: Iterable<Literal>): Predicate<Column> {
  refuseSurplus('isIn', arguments, 2)
  if (typeof values !== 'object' || values === null || !(Symbol.iterator in values)) {
    throw invalidArgument('the values of an IN list', 'an array or a set', values)
  }
  return { op: 'isIn', column: checkPath(column), values: Array.from(values, snapshot) }
}

/** Tests whether a column equals none of some values. As in SQL, it drops nulls, and is never true if the list holds one. */
export function notIn<const Column extends Path>(column: Column, values: Iterable<Literal>): Predicate<Column> {
  refuseSurplus('notIn', arguments, 2)
  return not(isIn(column, values))
}

/** Tests whether a column is null. It takes a struct, a list, a map or a variant too. */
export function isNull<const Column extends Path>(column: Column): Predicate<Column> {
  refuseSurplus('isNull', arguments, 1)
  return { op: 'isNull', column: checkPath(column) }
}

/** Tests whether a column has a value. */
export function isNotNull<const Column extends Path>(column: Column): Predicate<Column> {
  refuseSurplus('isNotNull', arguments, 1)
  return not(isNull(column))
}

/** Tests whether text or binary begins with `prefix`, in which no character is special. */
export function startsWith<const Column extends Path>(column: Column, prefix: string): Predicate<Column> {
  refuseSurplus('startsWith', arguments, 2)
  return { op: 'startsWith', column: checkPath(column), text: prefix }
}

/** Tests text against a `LIKE` pattern, in which `%` is any run of characters and `_` is one code point. Nothing escapes them. */
export function like<const Column extends Path>(column: Column, pattern: string): Predicate<Column> {
  refuseSurplus('like', arguments, 2)
  return { op: 'like', column: checkPath(column), text: pattern }
}

/**
 * Keeps the rows whose geometry or geography has a point in common with a box. In SQL it is `intersects(column, xmin, ymin, xmax, ymax)`.
 *
 * Touching counts, and a polygon's holes do not. Z, M and vertices that are not finite are ignored. The test is false for an empty
 * geometry and unknown for null, so {@link not} drops nulls too. The box is in the column's coordinates, and one with `xmin` above
 * `xmax` crosses the antimeridian.
 *
 * | | GEOMETRY | GEOGRAPHY |
 * | --- | --- | --- |
 * | An edge is | straight | the shorter arc of a great circle, or an ellipsoid's geodesic |
 * | A ring encloses | its inside | the smaller of its two sides |
 * | The box takes | any numbers, infinities too | longitudes within ±180 and latitudes within ±90 |
 * | Longitudes 180 and -180, or all those of a pole, are | apart | one place |
 * | The answer is | exact | subject to rounding where an edge grazes the box |
 *
 * In a file whose GeoParquet metadata has `"orientation": "counterclockwise"`, a geography's polygons lie to the left of their rings,
 * and may be larger than a hemisphere. Edges on an ellipsoid follow WGS 84 to about a centimetre, and one whose ends are within about
 * a degree of being opposite may be an {@link UnsupportedError}.
 *
 * A scan skips files by an Iceberg manifest's bounds, and row groups by their bounding boxes, of which only the longitudes count on an
 * ellipsoid. Where those are missing and edges are straight, it uses GeoParquet's `covering` columns, or else its `bbox`. It distrusts
 * a `bbox` from Arrow's libraries or Polars, which can carry over another table's. `pushdown: { statistics: false }` believes none of them.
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

/** Joins conditions into one that is true where all of them are. */
export function and<Operands extends readonly Predicate[]>(
  ...operands: Operands
): Predicate<ColumnsOf<Operands[number]>> {
  return junction('and', operands)
}

/** Joins conditions into one that is true where any of them is. */
export function or<Operands extends readonly Predicate[]>(
  ...operands: Operands
): Predicate<ColumnsOf<Operands[number]>> {
  return junction('or', operands)
}

/** Gives a condition that is true where the operand is false. Where the operand is unknown, so is the result. */
export function not<P extends Predicate>(operand: P): Predicate<ColumnsOf<P>> {
  refuseSurplus('not', arguments, 1)
  return { op: 'not', operand }
}
