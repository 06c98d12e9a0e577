import { countRows } from '../../base/row-ranges.js'
import type { Facts } from '../../expr/facts.js'
import type { ColumnRef } from '../../expr/filter.js'
import { partialFromFacts } from '../aggregate/from-facts.js'
import type { Aggregation } from '../aggregate/functions.js'
import type { PartialResult } from '../aggregate/partial.js'
import { trustsType } from '../pushdown.js'
import { aggregatedFields, type Query } from '../query.js'
import type { ListedFile } from '../table.js'
import type { Goal } from './build-task.js'
import { factsOfGroup } from './group-facts.js'
import type { Candidate } from './planning.js'

/** What the footer answers for a candidate, and what is left for a task. */
export interface Division {
  readonly answered?: PartialResult
  readonly goal?: Goal
}

function answerFromFooter({ group, rows, filter }: Candidate, aggregation: Aggregation): PartialResult | undefined {
  if (filter.length > 0) return undefined
  const { pushdown } = group.file.planning.query
  const count = countRows(rows)
  const factsOf = (column: ColumnRef): Facts => {
    // Statistics speak of all of a row group's rows, and of no fewer.
    if (!pushdown.aggregate || count < group.rowCount) return { rows: count }
    return factsOfGroup(group, column, pushdown.statistics && trustsType(column.type, pushdown))
  }
  return partialFromFacts(aggregation, count, factsOf)
}

/** Undefined unless what the table knows of a file answers every measure. */
export function answerFromSummary(
  { dataFile: { summary }, filter }: ListedFile,
  query: Query,
): PartialResult | undefined {
  const { aggregation, pushdown, byteRange } = query
  if (!summary || !aggregation || filter.length > 0 || byteRange || !pushdown.aggregate) return undefined
  const answered = partialFromFacts(aggregation, summary.rows, summary.factsOf)
  return answered?.states.includes(null) ? undefined : answered
}

export function divideAggregation(candidate: Candidate, aggregation: Aggregation): Division {
  const answered = answerFromFooter(candidate, aggregation)
  const { groupBy } = aggregation
  const measures = aggregation.measures.map((measure, i) => (answered?.states[i] ? null : measure))
  if (answered && measures.every(measure => measure === null)) return { answered }
  const output = aggregatedFields(candidate.group.file.planning.query.table, groupBy, measures)
  return { answered, goal: { output, aggregation: { groupBy, measures } } }
}
