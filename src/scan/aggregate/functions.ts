// The aggregate functions: how users write them, and what each takes. `accumulators.ts` computes them.

import { invalidArgument, isObject, optionsOf, refuseSurplus, showArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { describeColumn, type FindColumn } from '../../expr/bind.js'
import type { ColumnRef, Value } from '../../expr/expression.js'
import { keyKindOf } from '../../expr/keys.js'
import type { DataType } from '../../schema/field.js'
import { checkPath, type Path } from '../../schema/path.js'

export type AggregateFunction = 'count' | 'min' | 'max' | 'sum' | 'avg'

interface Signature {
  /** For messages. */
  readonly takes: string
  accepts(type: DataType): boolean
}

const ORDERED: Signature = { takes: 'values that have an order', accepts: type => keyKindOf(type) !== undefined }
const NUMERIC: Signature = {
  takes: 'numbers',
  accepts: ({ kind }) => ['integer', 'float', 'decimal', 'null'].includes(kind),
}

const SIGNATURES: Record<AggregateFunction, Signature> = {
  count: { takes: 'anything', accepts: () => true },
  min: ORDERED,
  max: ORDERED,
  sum: NUMERIC,
  avg: NUMERIC,
}

export const AGGREGATE_FUNCTIONS = Object.keys(SIGNATURES) as readonly AggregateFunction[]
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

/** A count of rows is a count of this, which is never null. */
const TRUE: Value = { op: 'constant', type: { kind: 'boolean' }, key: '1' }

const checkKeys = optionsOf<Aggregate>({ fn() {}, column() {} })

function bindArgument(name: string, aggregate: Aggregate, find: FindColumn): Value {
  const subject = `the aggregate ${showArgument(name)}`
  if (!AGGREGATE_FUNCTIONS.includes(aggregate?.fn))
    throw invalidArgument(subject, `made by ${ANY_AGGREGATE}`, aggregate)
  checkKeys(subject, aggregate)
  const { fn } = aggregate
  if (fn === 'count' && aggregate.column === undefined) return TRUE
  const column = find(aggregate.column as Path, 'aggregated')
  if (SIGNATURES[fn].accepts(column.type)) return column
  throw new InvalidArgumentError(`${fn} takes ${SIGNATURES[fn].takes}, not ${describeColumn(column)}`)
}

function bindKey(path: Path, find: FindColumn): ColumnRef {
  const column = find(path, 'grouped by')
  if (ORDERED.accepts(column.type)) return column
  throw new InvalidArgumentError(`rows cannot be grouped by ${describeColumn(column)}`)
}

export function bindAggregation({ aggregate, groupBy = [] }: AggregateRequest, find: FindColumn): Aggregation {
  if (!isObject(aggregate)) throw invalidArgument('the aggregates', 'an object such as { n: count() }', aggregate)
  const keys = groupBy.map(path => bindKey(path, find))
  const operands = Object.entries(aggregate).map(([name, each]) => bindArgument(name, each, find))
  const names = [...keys.map(key => key.names.join('.')), ...Object.keys(aggregate)]
  const repeated = names.find((name, position) => names.indexOf(name) < position)
  if (repeated !== undefined) throw new InvalidArgumentError(`the result would have two columns named ${repeated}`)
  const functions = Object.values(aggregate).map(({ fn }) => fn)
  return {
    sink: { kind: 'aggregate', isBlocking: true, splitsByColumns: true, keyCount: keys.length, functions, names },
    outputs: [...keys, ...operands],
  }
}
