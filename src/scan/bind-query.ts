// Binds a scan's predicates and aggregates to its table. It loads only for a scan that has some.

import { bindFilter, columnFinder } from '../expr/bind.js'
import { bindAggregation } from './aggregate/bind.js'
import { type AggregateRequest, aggregatedFields, plainQuery, type Query, type Steps, withColumns } from './query.js'
import type { Table } from './table.js'

export { bindAggregation, columnFinder }

export function bindQuery(table: Table, steps: Steps, request?: AggregateRequest): Query {
  const find = columnFinder(table.fields, table.caseSensitive)
  const plain = plainQuery(table, steps)
  const conjuncts = bindFilter(steps.predicates, { ...table, find })
  const filter = conjuncts.flatMap(({ text, condition }) => (typeof condition === 'boolean' ? [] : { text, condition }))
  const impossible = conjuncts.filter(({ condition }) => condition === false)
  const aggregation = request && bindAggregation(request.aggregate, request.groupBy ?? [], find)
  const output = aggregation ? aggregatedFields(table, aggregation.groupBy, aggregation.measures) : plain.output
  const named = conjuncts.flatMap(conjunct => conjunct.columns)
  return { ...plain, filter, impossible, output, checked: withColumns(table, output, named), aggregation }
}
