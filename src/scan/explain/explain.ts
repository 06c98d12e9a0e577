// Plans a query as a run would, and keeps the books instead of decoding.

import { countRows } from '../../base/row-ranges.js'
import type { Condition, Exclusion } from '../../expr/filter.js'
import { columnsOf } from '../../schema/stored-field.js'
import { answerFromSummary, divideAggregation } from '../plan/aggregates.js'
import { buildJob, type Goal, storedPartOf } from '../plan/build-task.js'
import type { Candidate, Planning } from '../plan/planning.js'
import { sliceCandidates } from '../plan/slices.js'
import { trustsTest } from '../pushdown.js'
import { type Query, touchedFields } from '../query.js'
import { survivesDictionaries } from '../run/run-task.js'
import type { ListedFile } from '../table.js'
import { Explanation } from './explanation.js'
import { Ledger, type StepListener } from './ledger.js'

/** Whether a mechanism that is switched on can rule out rows by the condition. */
function canPushDown(condition: Condition | Exclusion, query: Query): boolean {
  if (condition.test === 'notDeleted') return false
  if ('operands' in condition) {
    return condition.operands[condition.test === 'and' ? 'some' : 'every'](operand => canPushDown(operand, query))
  }
  const { pushdown, table } = query
  if (table.isPartitionedBy(condition.column)) return pushdown.partitions
  const byBounds =
    condition.test !== 'like' && (pushdown.statistics || (pushdown.pageIndex && condition.test !== 'box'))
  const byDictionary = condition.test !== 'null' && pushdown.dictionaries
  const byBloomFilter = condition.test === 'keys' && condition.points !== undefined && pushdown.bloomFilters
  return trustsTest(condition, pushdown) && (byBounds || byDictionary || byBloomFilter)
}

/** Slices of rows that must be tested cannot be placed without decoding, so then every candidate counts as read. */
async function placeSlices(planning: Planning): Promise<{ ledger: Ledger; candidates: Candidate[] }> {
  const ledger = new Ledger(planning)
  const listed: ListedFile[] = []
  for await (const file of planning.query.table.list({ ...planning, observer: ledger }, false)) listed.push(file)
  ledger.listed = listed
  function settles(file: ListedFile): boolean {
    const isAnswered = answerFromSummary(file, planning.query) !== undefined
    if (isAnswered) ledger.fileSkipped(file.dataFile, 'aggregates')
    return isAnswered
  }
  const candidates: Candidate[] = []
  let needsCounting = false
  const sliced = await sliceCandidates({ ...planning, observer: ledger, listed, settles }, async ({ rows }) => {
    needsCounting = true
    return countRows(rows)
  })
  for await (const candidate of sliced.candidates) candidates.push(candidate)
  if (!needsCounting) return { ledger, candidates }
  return placeSlices({ ...planning, query: { ...planning.query, slices: [] } })
}

export async function explain(planning: Planning, onSteps?: StepListener): Promise<Explanation> {
  const { query } = planning
  const { table, output, aggregation } = query
  const { ledger, candidates } = await placeSlices(planning)
  const tested = new Set<string>()
  const [answered, computed] = [new Set<number>(), new Set<number>()]

  for (const candidate of candidates) {
    const { group, filter } = candidate
    const narrowColumns = (goal: Pick<Goal, 'output'>, by: 'statistics' | 'aggregates'): void =>
      ledger.narrowedColumns(group, columnsOf(storedPartOf(group, touchedFields(table, goal.output, filter))), by)
    narrowColumns(query, 'statistics')
    const division = aggregation ? divideAggregation(candidate, aggregation) : { goal: { output } as Goal }
    for (const [i, state] of division.answered?.states.entries() ?? []) if (state) answered.add(i)
    if (!division.goal) {
      ledger.narrowed(group, [], 'aggregates')
      continue
    }
    narrowColumns(division.goal, 'aggregates')
    const { task, access } = await buildJob(candidate, division.goal)
    if (!(await survivesDictionaries(task, access))) {
      ledger.narrowed(group, [], 'dictionaries')
      continue
    }
    ledger.willRead(group)
    for (const { text } of filter) tested.add(text)
    for (const [i, measure] of task.aggregation?.measures.entries() ?? []) if (measure) computed.add(i)
  }

  const textsOf = (conjuncts: readonly { text: string }[]): string[] => conjuncts.map(({ text }) => text)
  const measureNames = aggregation?.names.slice(aggregation.groupBy.length) ?? []
  const books = await ledger.close(onSteps)
  const isAnsweredWhole = books.skipped.aggregates.files !== 0
  const ownTexts = textsOf(query.filter)
  return new Explanation({
    schema: table.schemaOf(output),
    filters: {
      pushedDown: textsOf([
        ...query.impossible,
        ...query.filter.filter(({ condition }) => canPushDown(condition, query)),
      ]),
      leftOver: [...ownTexts.filter(text => tested.has(text)), ...[...tested].filter(text => !ownTexts.includes(text))],
    },
    aggregates: {
      pushedDown: measureNames.filter((_, i) => isAnsweredWhole || answered.has(i)),
      leftOver: measureNames.filter((_, i) => computed.has(i)),
    },
    ...books,
  })
}
