// How aggregates meet a schema.

import { invalidArgument, isObject, optionsOf, showArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { describeColumn, type FindColumn } from '../../expr/bind.js'
import type { ColumnRef } from '../../expr/filter.js'
import { keyKindOf } from '../../expr/keys.js'
import type { Path } from '../../schema/path.js'
import type { Aggregate, Aggregation } from './functions.js'
import { AGGREGATE_FUNCTIONS, type Measure } from './partial.js'

const hasOrder = ({ type }: ColumnRef): boolean => keyKindOf(type) !== undefined

const isNumeric = ({ type }: ColumnRef): boolean => ['integer', 'float', 'decimal', 'null'].includes(type.kind)

const checkKeys = optionsOf<Aggregate>({ fn() {}, column() {} })

function bindMeasure(name: string, aggregate: Aggregate, find: FindColumn): Measure {
  if (!AGGREGATE_FUNCTIONS.includes(aggregate?.fn)) {
    throw invalidArgument(`the aggregate ${showArgument(name)}`, 'made by count, min, max, sum or avg', aggregate)
  }
  checkKeys(`the aggregate ${showArgument(name)}`, aggregate)
  const { fn } = aggregate
  if (fn === 'count' && aggregate.column === undefined) return { fn }
  const column = find(aggregate.column as Path, 'aggregated')
  const isOrdering = fn === 'min' || fn === 'max'
  if (fn === 'count' || (isOrdering ? hasOrder(column) : isNumeric(column))) return { fn, column }
  const takes = isOrdering ? 'values that have an order' : 'numbers'
  throw new InvalidArgumentError(`${fn} takes ${takes}, not ${describeColumn(column)}`)
}

function bindGroup(path: Path, find: FindColumn): ColumnRef {
  const column = find(path, 'grouped by')
  if (hasOrder(column)) return column
  throw new InvalidArgumentError(`rows cannot be grouped by ${describeColumn(column)}`)
}

export function bindAggregation(
  aggregates: Readonly<Record<string, Aggregate>>,
  groups: readonly Path[],
  find: FindColumn,
): Aggregation {
  if (!isObject(aggregates)) {
    throw invalidArgument('the aggregates', 'an object such as { n: count() }', aggregates)
  }
  const groupBy = groups.map(path => bindGroup(path, find))
  const measures = Object.entries(aggregates).map(([name, aggregate]) => bindMeasure(name, aggregate, find))
  const names = [...groupBy.map(column => column.names.join('.')), ...Object.keys(aggregates)]
  const repeated = names.find((name, position) => names.indexOf(name) < position)
  if (repeated !== undefined) throw new InvalidArgumentError(`the result would have two columns named ${repeated}`)
  return { groupBy, measures, names }
}
