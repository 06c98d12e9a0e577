// Plans a query as a run would, and keeps the books instead of decoding.

import { Lifetime } from '../../base/abort.js'
import { locate } from '../../base/errors.js'
import { countRows, type RowRanges } from '../../base/row-ranges.js'
import { type Conjunct, columnsIn, columnsReadBy, isNullConstant, type Value } from '../../expr/expression.js'
import { pointsOf } from '../../expr/key-set.js'
import { printConjunct } from '../../expr/print-predicate.js'
import { columnsOf } from '../../schema/stored-field.js'
import { Workspace } from '../../wasm/workspace.js'
import type { AggregateRequest } from '../aggregate/functions.js'
import { compute } from '../computing.js'
import { placeOf } from '../execute/pipeline.js'
import { RowReader } from '../execute/row-reader.js'
import { openSink } from '../open-sink.js'
import { buildTask, storedPartOf } from '../plan/build-task.js'
import { outputsLeft } from '../plan/planner.js'
import type { Planning, RowGroupSelection } from '../plan/row-group.js'
import { trustsTest } from '../pushdown.js'
import { fieldsReadBy, type Steps } from '../query.js'
import type { Execution } from '../run.js'
import { sliceRowGroups } from '../slices.js'
import { planText } from '../stages/text.js'
import { StatsKeeper } from '../stats.js'
import type { ListedFile, TextRows } from '../table.js'
import { type Access, type Task, usesZstd } from '../task.js'
import { type Amount, Explanation, MECHANISMS } from './explanation.js'
import { Ledger, type StepListener } from './ledger.js'

const textsOf = (conjuncts: readonly Pick<Conjunct, 'shown'>[]): string[] => conjuncts.map(printConjunct)

/** Whether a task's dictionaries leave any row a chance. It decodes no data page. */
async function survivesDictionaries(task: Task, access: Access): Promise<boolean> {
  const workspace = await Workspace.acquire(usesZstd(task))
  try {
    return (await RowReader.open(task, access, workspace)) !== undefined
  } catch (error) {
    throw locate(error, placeOf(task))
  } finally {
    workspace.release()
  }
}

/** Whether a mechanism that is switched on can rule out rows by the condition. */
function canPushDown(condition: Conjunct['condition'], planning: Planning): boolean {
  if (condition.op === 'notDeleted') return false
  if ('operands' in condition) {
    return condition.operands[condition.op === 'and' ? 'some' : 'every'](operand => canPushDown(operand, planning))
  }
  const { pushdown } = planning.query
  const { table } = planning
  if (condition.op === 'call') {
    const isOfPartitions = columnsReadBy(condition).every(column => table.isPartitionedBy(column))
    return isOfPartitions ? pushdown.partitions : pushdown.statistics && compute.loaded.passesBounds(condition)
  }
  if (table.isPartitionedBy(condition.column)) return pushdown.partitions
  const byBounds = condition.op !== 'like' && (pushdown.statistics || (pushdown.pageIndex && condition.op !== 'box'))
  const byDictionary = condition.op !== 'null' && pushdown.dictionaries
  const byBloomFilter = condition.op === 'keys' && pointsOf(condition.keys) !== undefined && pushdown.bloomFilters
  return trustsTest(condition, pushdown) && (byBounds || byDictionary || byBloomFilter)
}

/** Slices of rows that must be tested cannot be placed without decoding, so then every row group that is left counts as read. */
async function placeSlices(planning: Planning): Promise<{ ledger: Ledger; selections: RowGroupSelection[] }> {
  const ledger = new Ledger(planning)
  const listed: ListedFile[] = []
  for await (const file of planning.table.list({ ...planning, observer: ledger }, false)) listed.push(file)
  ledger.listed = listed
  if (planning.locateChosen) {
    const selections = await planning.locateChosen({ ...planning, observer: ledger, listed })
    if (!selections) return placeSlices({ ...planning, locateChosen: undefined })
    for (const { group, rows } of selections) ledger.narrowed(group, rows, 'slices')
    return { ledger, selections }
  }
  const selections: RowGroupSelection[] = []
  let needsCounting = false
  const sliced = await sliceRowGroups({ ...planning, observer: ledger, listed }, async ({ rows }) => {
    needsCounting = true
    return countRows(rows)
  })
  for await (const selection of sliced.selections) selections.push(selection)
  if (!needsCounting) return { ledger, selections }
  return placeSlices({ ...planning, query: { ...planning.query, slices: [] } })
}

/** Only slices spare text from being read, and an aggregate that needs no column. */
function explainText({ query, table, textRows }: Execution, text: TextRows): Explanation {
  const { sink, filter, impossible } = query
  const { fields, rows } = planText(query, text)
  const amountOf = (some: RowRanges): Amount => ({ ...text.amountOf(some), rowGroups: 0, pages: 0 })
  const isAnswered = fields.length === 0
  const [all, read] = [amountOf([0, text.rowCount]), amountOf(isAnswered ? [] : (textRows ?? rows))]
  const saved = { ...all, files: Number(all.files) - Number(read.files), bytes: Number(all.bytes) - Number(read.bytes) }
  const by = impossible.length > 0 ? 'statistics' : isAnswered ? 'aggregates' : 'slices'
  const aggregates = sink.kind === 'aggregate' ? sink.names.slice(sink.keyCount) : []
  return new Explanation({
    schema: table.schemaOf(query.fields),
    filters: { pushedDown: textsOf(impossible), leftOver: textsOf(filter) },
    aggregates: { pushedDown: isAnswered ? aggregates : [], leftOver: isAnswered ? [] : aggregates },
    steps: [],
    skipped: Object.fromEntries(
      MECHANISMS.map(name => [name, name === by ? saved : amountOf([])]),
    ) as Explanation['skipped'],
    read,
  })
}

export async function explain(
  { query, table, signal, locateChosen }: Planning,
  onSteps?: StepListener,
): Promise<Explanation> {
  const lifetime = new Lifetime(signal)
  try {
    const sink = await openSink(query, table.limits)
    return await explainPlan(
      { query, table, locateChosen, sink, keeper: new StatsKeeper(), signal: lifetime.signal },
      onSteps,
    )
  } finally {
    lifetime.end()
  }
}

export async function explainScan(
  execution: Execution,
  steps: Steps,
  request?: AggregateRequest,
): Promise<Explanation> {
  const { query, table } = execution
  if (!execution.run && !steps.aliases) return explain(execution)
  const { readerOf, stepsOf } = await import('./stages.js')
  const reader = await readerOf(execution)
  return new Explanation({
    ...(reader.table.text ? explainText(reader, reader.table.text) : await explain(reader)),
    schema: table.schemaOf(request ? query.fields : query.columns),
    steps: await stepsOf(execution, { steps, request }),
  })
}

async function explainPlan(planning: Planning, onSteps: StepListener | undefined): Promise<Explanation> {
  const { query, table } = planning
  const { sink } = query
  const { ledger, selections } = await placeSlices(planning)
  const tested = new Set<string>()
  /** Positions among the outputs. */
  const [answered, computed] = [new Set<number>(), new Set<number>()]

  for (const selection of selections) {
    const { group, filter } = selection
    const narrowColumns = (outputs: readonly Value[], by: 'statistics' | 'aggregates'): void =>
      ledger.narrowedColumns(group, columnsOf(storedPartOf(group, fieldsReadBy(query, outputs, columnsIn(filter)))), by)
    narrowColumns(query.outputs, 'statistics')
    const outputs = outputsLeft(selection)
    for (const i of query.outputs.keys()) if (!outputs || isNullConstant(outputs[i])) answered.add(i)
    if (!outputs) {
      ledger.narrowed(group, [], 'aggregates')
      continue
    }
    narrowColumns(outputs, 'aggregates')
    if (!(await survivesDictionaries(...(await buildTask(selection, { outputs, sink }))))) {
      ledger.narrowed(group, [], 'dictionaries')
      continue
    }
    ledger.willRead(group)
    for (const text of textsOf(filter)) tested.add(text)
    for (const [i, output] of outputs.entries()) if (!isNullConstant(output)) computed.add(i)
  }

  const aggregatesAmong = (has: (position: number) => boolean): string[] =>
    sink.kind === 'aggregate' ? sink.names.filter((_, i) => i >= sink.keyCount && has(i)) : []
  const books = await ledger.close(onSteps)
  const isAnsweredWhole = books.skipped.aggregates.files !== 0
  const ownTexts = textsOf(query.filter)
  return new Explanation({
    schema: table.schemaOf(query.fields),
    filters: {
      pushedDown: textsOf([
        ...query.impossible,
        ...query.filter.filter(({ condition }) => canPushDown(condition, planning)),
      ]),
      leftOver: [...ownTexts.filter(text => tested.has(text)), ...[...tested].filter(text => !ownTexts.includes(text))],
    },
    aggregates: {
      pushedDown: aggregatesAmong(i => isAnsweredWhole || answered.has(i)),
      leftOver: aggregatesAmong(i => computed.has(i)),
    },
    steps: [],
    ...books,
  })
}
