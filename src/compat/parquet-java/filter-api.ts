// Filters as parquet-java spells them. They meet a schema in `bind-filter.ts`, once for each file.

import { InvalidArgumentError } from '../../index.js'
import { invalidArgument } from '../../low-level/index.js'
import { Binary } from './binary.js'
import { checkInt, checkLong } from './java-numbers.js'

interface Literals {
  /** For an INT32. */
  int: number
  /** For an INT64. A number must be below 2^53. */
  long: bigint | number
  /** For a FLOAT. */
  float: number
  /** For a DOUBLE. */
  double: number
  /** For a BOOLEAN. */
  boolean: boolean
  /** For a BINARY, FIXED_LEN_BYTE_ARRAY or INT96. */
  binary: Binary
}

export type ColumnKind = keyof Literals
export type PhysicalLiteral = Literals[ColumnKind]
type Order = 'lt' | 'ltEq' | 'gt' | 'gtEq'

/** A column's dotted path, and the type that it must be stored as. */
export class FilterColumn<Kind extends ColumnKind = ColumnKind> {
  /** Decides which literals it can be compared with. */
  readonly kind: Kind
  /** @internal */
  readonly path: string

  /** @internal */
  constructor(kind: Kind, path: string) {
    if (typeof path !== 'string') throw invalidArgument(`the path of ${kind}Column`, 'dotted text', path)
    this.kind = kind
    this.path = path
  }
}

export type Condition =
  | { readonly op: 'in'; readonly column: FilterColumn; readonly values: readonly (PhysicalLiteral | null)[] }
  | { readonly op: Order; readonly column: FilterColumn; readonly value: PhysicalLiteral }
  | { readonly op: 'and' | 'or'; readonly operands: readonly Condition[] }
  | { readonly op: 'not'; readonly operand: Condition }

/** A condition on a record. `FilterApi` makes them. */
export class FilterPredicate {
  readonly #condition: Condition

  /** @internal */
  constructor(condition: Condition) {
    this.#condition = condition
  }

  /** @internal */
  static conditionOf(predicate: FilterPredicate): Condition {
    if (predicate instanceof FilterPredicate) return predicate.#condition
    throw invalidArgument('a predicate', 'one made by FilterApi', predicate)
  }
}

function checkColumn(column: FilterColumn): FilterColumn {
  if (column instanceof FilterColumn) return column
  throw invalidArgument('a column', 'one made by FilterApi.intColumn or the like', column)
}

function checkLiteral({ kind, path }: FilterColumn, value: unknown): PhysicalLiteral {
  const name = `a value for ${kind}Column ${path}`
  if (kind === 'int') return checkInt(name, value)
  if (kind === 'long') return checkLong(name, value)
  if (kind === 'binary') {
    if (value instanceof Binary) return value.copy()
    throw invalidArgument(name, 'a Binary, such as Binary.fromString gives', value)
  }
  const expected = kind === 'boolean' ? kind : 'number'
  if (typeof value === expected) return value as PhysicalLiteral
  throw invalidArgument(name, `a ${expected}`, value)
}

type Equality = <Kind extends ColumnKind>(column: FilterColumn<Kind>, value: Literals[Kind] | null) => FilterPredicate
type Membership = <Kind extends ColumnKind>(
  column: FilterColumn<Kind>,
  values: Iterable<Literals[Kind] | null>,
) => FilterPredicate
type Ordering = <Kind extends Exclude<ColumnKind, 'boolean'>>(
  column: FilterColumn<Kind>,
  value: Literals[Kind],
) => FilterPredicate

const isIn: Membership = (column, given) => {
  checkColumn(column)
  if (typeof given !== 'object' || !given?.[Symbol.iterator]) {
    throw invalidArgument(`the values for ${column.path}`, 'an array or a set', given)
  }
  const values = Array.from(given, value => (value === null ? null : checkLiteral(column, value)))
  return new FilterPredicate({ op: 'in', column, values })
}

const ordering =
  (op: Order): Ordering =>
  (column, value) => {
    if (checkColumn(column).kind === 'boolean') {
      throw new InvalidArgumentError(`${op} does not take booleanColumn ${column.path}: use eq or notEq`)
    }
    return new FilterPredicate({ op, column, value: checkLiteral(column, value) })
  }

/** Flat, since Java's two operands at a time make long chains. */
const junction =
  (op: 'and' | 'or') =>
  (left: FilterPredicate, right: FilterPredicate, ...more: FilterPredicate[]): FilterPredicate => {
    const conditions = [left, right, ...more].map(FilterPredicate.conditionOf)
    const operands = conditions.flatMap(condition => (condition.op === op ? condition.operands : condition))
    return new FilterPredicate({ op, operands })
  }

/** True where the predicate is false. Unknown stays unknown. */
const not = (predicate: FilterPredicate): FilterPredicate =>
  new FilterPredicate({ op: 'not', operand: FilterPredicate.conditionOf(predicate) })

const eq: Equality = (column, value) => isIn(column, [value])
const notEq: Equality = (column, value) => not(eq(column, value))
const notIn: Membership = (column, values) => not(isIn(column, values))

const factory =
  <Kind extends ColumnKind>(kind: Kind) =>
  (path: string): FilterColumn<Kind> =>
    new FilterColumn(kind, path)

/**
 * Makes filters. The logic is SQL's, so `notEq` and `notIn` drop nulls, unlike Java's. `eq(column, null)` matches them.
 *
 * Literals are physical, as a {@link Group}'s values are, and compare in the order of the column's annotation. On a
 * DECIMAL(9,2), `lt(intColumn('price'), 1999)` means below 19.99. `-0` equals `0`. INT96 values compare as instants,
 * and in Spark's legacy calendar those before 1900 are rebased first.
 *
 * A factory of the wrong type, or a column in a repeated field, is an error, as in Java. So is a column that a file
 * lacks, which Java takes for null.
 */
export const FilterApi = Object.freeze({
  /** Names an INT32 column by its dotted path. */
  intColumn: factory('int'),
  /** Names an INT64 column. Its literals are `bigint`s, or numbers below 2^53. */
  longColumn: factory('long'),
  /** Names a FLOAT column. */
  floatColumn: factory('float'),
  /** Names a DOUBLE column. */
  doubleColumn: factory('double'),
  /** Names a BOOLEAN column. */
  booleanColumn: factory('boolean'),
  /** Names a BINARY, FIXED_LEN_BYTE_ARRAY or INT96 column. */
  binaryColumn: factory('binary'),
  /** Matches the value, which may be null. */
  eq,
  /** Matches other values, but never a null. */
  notEq,
  /** Matches values below the given one. */
  lt: ordering('lt'),
  /** Matches values up to the given one. */
  ltEq: ordering('ltEq'),
  /** Matches values above the given one. */
  gt: ordering('gt'),
  /** Matches values from the given one on. */
  gtEq: ordering('gtEq'),
  /** Matches any of the values, which may include null. It takes any iterable, even an empty one. */
  in: isIn,
  /** Matches other values than these, but never a null. */
  notIn,
  /** Short for `eq(column, null)`. Java has no such method. */
  isNull: (column: FilterColumn): FilterPredicate => eq(column, null),
  /** Matches where all the predicates do. */
  and: junction('and'),
  /** Matches where any of the predicates does. */
  or: junction('or'),
  /** Matches where the predicate is false. A comparison of a null with a value is neither true nor false. */
  not,
})

/** What `withFilter` takes. `FilterCompat` makes them. */
export class Filter {
  readonly #condition: Condition | undefined

  /** @internal */
  constructor(condition?: Condition) {
    this.#condition = condition
  }

  /** @internal */
  static conditionOf(filter: Filter): Condition | undefined {
    if (filter instanceof Filter) return filter.#condition
    throw invalidArgument('the filter', 'FilterCompat.get(predicate) or FilterCompat.NOOP', filter)
  }
}

/** Makes what `withFilter` takes: `get(predicate)`, or `NOOP` for no filter. */
export const FilterCompat = Object.freeze({
  get: (predicate: FilterPredicate): Filter => new Filter(FilterPredicate.conditionOf(predicate)),
  NOOP: new Filter(),
})
