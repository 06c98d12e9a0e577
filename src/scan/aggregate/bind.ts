// Binds aggregates to a schema, and says what each function takes.

import { invalidArgument, isObject, optionsOf, showArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import type { Aliases } from '../../compute/aliases.js'
import { columnFinder, describeColumn } from '../../expr/bind.js'
import type { Value } from '../../expr/expression.js'
import { keyKindOf } from '../../expr/keys.js'
import { type DataType, describeType } from '../../schema/field.js'
import { checkPath, type Path, parsePath } from '../../schema/path.js'
import { compute } from '../computing.js'
import type { Selected, TableSchema } from '../query.js'
import {
  AGGREGATE_FUNCTIONS,
  type Aggregate,
  type AggregateFunction,
  type Aggregation,
  ANY_AGGREGATE,
  isExpr,
  type PartialRequest,
} from './functions.js'
import { loadFunctions } from './state.js'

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
  countDistinct: ORDERED,
  median: NUMERIC,
}

/** A count of rows is a count of this, which is never null. */
const TRUE: Value = { op: 'constant', type: { kind: 'boolean' }, key: '1' }

const checkKeys = optionsOf<Aggregate>({ fn() {}, column() {}, where() {} })

const describe = (value: Value): string => (value.op === 'column' ? describeColumn(value) : describeType(value.type))

/** Binds a path or an expression. `purpose` completes "… cannot be". */
type BindValue = (given: unknown, purpose: string) => Value

function bindArgument(name: string, aggregate: Aggregate, bindValue: BindValue): Value {
  const subject = `the aggregate ${showArgument(name)}`
  if (!AGGREGATE_FUNCTIONS.includes(aggregate?.fn))
    throw invalidArgument(subject, `made by ${ANY_AGGREGATE}`, aggregate)
  checkKeys(subject, aggregate)
  const { fn } = aggregate
  if (fn === 'count' && aggregate.column === undefined) return TRUE
  const argument = bindValue(aggregate.column, 'aggregated')
  if (SIGNATURES[fn].accepts(argument.type)) return argument
  throw new InvalidArgumentError(`${fn} takes ${SIGNATURES[fn].takes}, not ${describe(argument)}`)
}

function aggregationOf(
  keys: readonly Value[],
  operands: readonly Value[],
  functions: readonly AggregateFunction[],
  names: readonly string[],
): Aggregation {
  const unfit = keys.find(({ type }) => !ORDERED.accepts(type))
  if (unfit) throw new InvalidArgumentError(`rows cannot be grouped by ${describe(unfit)}`)
  const repeated = names.find((name, position) => names.indexOf(name) < position)
  if (repeated !== undefined) throw new InvalidArgumentError(`the result would have two columns named ${repeated}`)
  const keyCount = keys.length
  const nullsOnly = functions.flatMap((fn, i) => (fn === 'count' ? keyCount + i : []))
  return {
    sink: { kind: 'aggregate', isBlocking: true, splitsByColumns: true, keyCount, nullsOnly, functions, names },
    outputs: [...keys, ...operands],
  }
}

export async function bindAggregation(
  { aggregate, groupBy = [], isPartial }: PartialRequest,
  schema: TableSchema,
  aliases?: Aliases,
): Promise<Aggregation> {
  if (!isObject(aggregate)) throw invalidArgument('the aggregates', 'an object such as { n: count() }', aggregate)
  const aggregates = Object.entries(aggregate)
  if (groupBy.some(isObject) || aggregates.some(([, each]) => isExpr(each?.column) || each?.where !== undefined))
    await compute.load()
  const find = columnFinder(schema.fields, schema.caseSensitive)
  const bindValue: BindValue = (given, purpose) =>
    isExpr(given) || aliases?.has(given)
      ? compute.loaded.bindValue(given, schema, aliases)
      : find(given as Path, purpose)

  const keys = groupBy.flatMap((key): { name: string; value: Value }[] => {
    if (isObject(key) && !isExpr(key))
      return Object.entries(key).map(([name, given]) => ({ name, value: bindValue(given, 'grouped by') }))
    const value = bindValue(checkPath(key), 'grouped by')
    return [
      {
        name: aliases?.has(key) || value.op !== 'column' ? parsePath(key as Path).join('.') : value.names.join('.'),
        value,
      },
    ]
  })
  const operands = aggregates.map(([name, each]) => {
    const argument = bindArgument(name, each, bindValue)
    return each.where === undefined ? argument : compute.loaded.onlyWhere(argument, each.where, schema, aliases)
  })
  const functions = aggregates.map(([, { fn }]) => fn)
  await loadFunctions(functions)
  const names = [...keys.map(({ name }) => name), ...Object.keys(aggregate)]
  const { sink, outputs } = aggregationOf(
    keys.map(({ value }) => value),
    operands,
    functions,
    names,
  )
  return { sink: { ...sink, isPartial }, outputs }
}

/** Makes a group of each distinct row. */
export const bindDistinct = ({ fields, outputs }: Selected): Aggregation =>
  aggregationOf(
    outputs,
    [],
    [],
    fields.map(({ name }) => name),
  )
