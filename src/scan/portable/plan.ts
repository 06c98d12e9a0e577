// Plans a scan as tasks that run anywhere.

import { crc32 } from '../../wasm/crc32.js'
import { type Aggregation, count } from '../aggregate/functions.js'
import { Merger } from '../aggregate/merger.js'
import { bindQuery } from '../bind-query.js'
import type { Execution } from '../execute.js'
import { aggregate } from '../execute-aggregate.js'
import { Lifetime } from '../lifetime.js'
import { answerFromSummary } from '../plan/aggregates.js'
import type { OpenFile } from '../plan/row-group.js'
import { windowOf } from '../plan/slices.js'
import type { Steps } from '../query.js'
import { StatsKeeper } from '../stats.js'
import type { ListedFile } from '../table.js'
import { type ColumnsPart, describeColumns, describeQuery } from './describe.js'
import { type FileStamp, FORMAT_VERSION, type StoredOptions, type StoredTask } from './format.js'
import { listingOf, type Share, sharesOf } from './shares.js'
import { stampOf } from './stamp.js'

/** As Spark and Iceberg split files. */
const DEFAULT_TARGET_BYTES = 128 << 20

export interface PlanRequest {
  readonly steps: Steps
  readonly options: Pick<StoredOptions, 'pushdown' | 'batchSize'>
  readonly targetBytes?: number
  readonly isGrouped: boolean
}

type SlicedShare = Share & Pick<StoredTask, 'offset' | 'limit'>

/** How many rows pass the filter, in the whole table unless some files are `listed`. */
async function countMatches(execution: Execution, steps: Steps, listed?: readonly ListedFile[]): Promise<number> {
  const { query: whole, threads, signal } = execution
  const query = await bindQuery(whole.table, { ...steps, slices: [] }, { aggregate: { rows: count() } })
  const counting = { query, keeper: new StatsKeeper(), threads, signal, listed }
  const [{ rows }] = (await aggregate(counting, query.aggregation as Aggregation)).rows()
  return rows as number
}

/** Tasks cannot ask one another how many rows have passed, so each is told its own part of the slices. */
async function* sliced(
  shares: AsyncIterable<Share>,
  execution: Execution,
  steps: Steps,
): AsyncGenerator<SlicedShare, void, void> {
  const hasTail = steps.slices.some(({ kind }) => kind === 'tail')
  let { start, end } = windowOf(steps.slices, hasTail ? await countMatches(execution, steps) : Number.POSITIVE_INFINITY)
  if (start === end) return
  for await (const share of shares) {
    if (start <= 0 && end === Number.POSITIVE_INFINITY) {
      yield share
      continue
    }
    const rows = await countMatches(execution, steps, [listingOf(share)])
    const offset = Math.max(start, 0)
    if (offset < rows) yield { ...share, offset: offset || undefined, limit: end < rows ? end - offset : undefined }
    start -= rows
    end -= rows
    if (end <= 0) return
  }
}

type Body = Omit<StoredTask, 'version' | 'id'>

async function seal(body: Body, position: number): Promise<StoredTask> {
  const json = JSON.stringify(body)
  const checksum = await crc32(new TextEncoder().encode(json))
  return { version: FORMAT_VERSION, id: `${position}-${checksum.toString(16).padStart(8, '0')}`, ...JSON.parse(json) }
}

async function* bodiesOf(execution: Execution, request: PlanRequest): AsyncGenerator<Body, void, void> {
  const { query } = execution
  const { steps, options, isGrouped, targetBytes = DEFAULT_TARGET_BYTES } = request
  const queryPart = describeQuery(query, steps, options, isGrouped)
  const answers = query.aggregation && new Merger(query.aggregation, {})
  function settles(file: ListedFile): boolean {
    const answered = answerFromSummary(file, query)
    if (answered) answers?.add(answered)
    return answered !== undefined
  }

  let described: { opened: OpenFile; file: FileStamp; columns: ColumnsPart } | undefined
  const shares = sliced(sharesOf({ ...execution, settles }, targetBytes), execution, steps)
  for await (const { file: opened, ...share } of shares) {
    if (described?.opened !== opened)
      described = { opened, file: await stampOf(opened.parquet), columns: describeColumns(query, opened) }
    yield { file: described.file, ...share, ...queryPart, ...described.columns }
  }
  const answered = answers?.partial()
  // Only a partial can tell `mergePartials` what the aggregate of no rows looks like.
  if (answered && (answered.groupCount > 0 || !described))
    yield { rowGroups: [], bytes: 0, ...queryPart, answered, ...describeColumns(query) }
}

async function* withLastMarked(bodies: AsyncIterable<Body>): AsyncGenerator<Body, void, void> {
  let held: Body | undefined
  for await (const body of bodies) {
    if (held) yield held
    held = body
  }
  if (held) yield { ...held, isLast: true }
}

async function* tasksOf(execution: Execution, request: PlanRequest): AsyncGenerator<StoredTask, void, void> {
  const bodies = bodiesOf(execution, request)
  let position = 0
  let follows: string | undefined
  const { aggregation } = execution.query
  for await (const body of aggregation ? withLastMarked(bodies) : bodies) {
    const task = await seal({ ...body, follows }, position++)
    if (aggregation) follows = task.id
    yield task
  }
}

export async function* planTasks(execution: Execution, request: PlanRequest): AsyncGenerator<StoredTask, void, void> {
  const lifetime = new Lifetime(execution.signal)
  yield* lifetime.spanning(tasksOf({ ...execution, signal: lifetime.signal }, request))
}
