// Takes apart a query that computes, sorts or reads groups: into the query that reads files, and what follows that.

import { isObject } from '../../base/arguments.js'
import type { ComputedColumn } from '../../compute/aliases.js'
import { printTerm } from '../../compute/terms.js'
import { printColumn, printConjunct } from '../../expr/print-predicate.js'
import type { Path } from '../../schema/path.js'
import type { AggregateRequest } from '../aggregate/functions.js'
import type { OrderKey } from '../order-keys.js'
import { fieldsReadBy, type Steps } from '../query.js'
import type { Execution } from '../run.js'
import { inputOf } from '../stages/groups.js'
import type { Choice, TableInput } from '../table.js'
import { sourceOf, withChoice } from '../take/take.js'

/** The most that is read from files. Which rows a limit keeps under an order is not known until their keys are read. */
export async function readerOf(execution: Execution): Promise<Execution> {
  const { query, table } = execution
  if (table.input?.choice) {
    const source = await sourceOf(execution)
    return source.table.input || source.query.order ? readerOf(source) : withChoice(table.input.choice, source)
  }
  if (table.input) return readerOf(await inputOf(execution))
  if (!query.order) return execution
  const outputs = [...query.outputs, ...query.order.map(({ value }) => value)]
  const fields = fieldsReadBy(query, outputs, [])
  return { ...execution, query: { ...query, outputs, fields, order: undefined, slices: [] } }
}

function printOutput(column: Path | ComputedColumn): string {
  if (!isObject(column)) return printColumn(column as Path)
  const { name, term } = column as unknown as ComputedColumn
  const text = printTerm(term)
  return text === name ? text : `${text} AS ${printColumn([name])}`
}

const printKey = ({ term, descending, nullsFirst }: OrderKey): string =>
  `${printTerm(term)}${descending ? ' DESC' : ''}${nullsFirst ? ' NULLS FIRST' : ''}`

const clause = (keyword: string, items: readonly string[] = []): string[] =>
  items.length > 0 ? [`${keyword} ${items.join(', ')}`] : []

function groupingOf({ aggregate, groupBy = [] }: AggregateRequest): string[] {
  const keys = groupBy.flatMap((key): (Path | ComputedColumn)[] =>
    isObject(key) ? Object.entries(key).map(([name, { term }]) => ({ name, term })) : [key as Path],
  )
  return [...clause('GROUP BY', keys.map(printOutput)), ...clause('AGGREGATE', Object.keys(aggregate))]
}

const printChoice = (choice: Choice): string =>
  'positions' in choice ? `TAKE ${choice.positions.length}` : `SAMPLE ${choice.rows} SEED ${choice.seed}`

function rowStepsOf({ order, slices, columns }: Steps): string[] {
  return [
    ...clause('ORDER BY', order?.map(printKey)),
    ...slices.map(({ kind, rows }) => `${kind.toUpperCase()} ${rows}`),
    ...clause('SELECT', columns?.map(printOutput)),
  ]
}

/** What becomes of the files' rows that pass the filter, in SQL's words. */
export async function stepsOf(execution: Execution, given: Omit<TableInput, 'table'>): Promise<string[]> {
  const { query, table } = execution
  const { steps, request, isDistinct, choice } = given
  const own = request
    ? groupingOf(request)
    : [...rowStepsOf(steps), ...(isDistinct ? ['DISTINCT'] : []), ...(choice ? [printChoice(choice)] : [])]
  if (!table.input) return own
  const conditions = [...query.impossible, ...query.filter].map(printConjunct)
  return [...(await stepsOf(await inputOf(execution), table.input)), ...conditions.map(text => `WHERE ${text}`), ...own]
}
