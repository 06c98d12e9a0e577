// Binds aggregates to a schema, and says what each function takes.

import { invalidArgument, isObject, optionsOf, showArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { describeColumn, type FindColumn } from '../../expr/bind.js'
import type { ColumnRef, Value } from '../../expr/expression.js'
import { keyKindOf } from '../../expr/keys.js'
import type { DataType } from '../../schema/field.js'
import type { Path } from '../../schema/path.js'
import {
  AGGREGATE_FUNCTIONS,
  type Aggregate,
  type AggregateFunction,
  type AggregateRequest,
  type Aggregation,
  ANY_AGGREGATE,
} from './functions.js'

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
