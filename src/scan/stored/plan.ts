// Plans a scan as stored tasks, which run anywhere. It reads footers, and leaves indexes and delete files to the workers.

import { Lifetime } from '../../base/abort.js'
import { pace } from '../../base/pace.js'
import { crc32 } from '../../wasm/crc32.js'
import { type AggregateRequest, type Aggregation, count, type PartialRequest } from '../aggregate/functions.js'
import { loadAggregates, openSink } from '../open-sink.js'
import { openFiles } from '../plan/planner.js'
import { groupsLeft } from '../plan/prune.js'
import { type OpenFile, type Planning, rowGroupsOf } from '../plan/row-group.js'
import type { Steps } from '../query.js'
import { aggregateOf, begin, type Execution, type ScanDescription } from '../run.js'
import { windowOf } from '../slices.js'
import { executionOf } from '../start.js'
import { StatsKeeper } from '../stats.js'
import type { DataFile, ListedFile, ListRequest, Table, TableInput } from '../table.js'
import { type ColumnsPart, describeColumns, describeQuery, inputsOf, type QueryDescription } from './describe.js'
import type { FileStamp, StoredTask } from './format.js'
import { stampOf } from './stamp.js'

/** As Spark and Iceberg split files. */
const DEFAULT_TARGET_BYTES = 128 << 20

interface PlanRequest {
  readonly steps: Steps
  readonly options: ScanDescription['options']
  readonly targetBytes?: number
  readonly request?: AggregateRequest
}

/** The part of a file that one stored task reads. */
type Split = { readonly file: OpenFile } & Pick<StoredTask, 'rowGroups' | 'bytes' | 'offset' | 'limit'>

/** Each file as the table listed it, before its deleted positions were set aside. */
const listedAs = new WeakMap<DataFile, DataFile>()

/** Its files are checked each in its turn, so that the first tasks come at once however many files there are. */
function forPlanning(table: Table): Table {
  async function* list(request: ListRequest, isBackwards: boolean): AsyncGenerator<ListedFile, void, void> {
    for await (const { dataFile, filter } of table.list(request, isBackwards)) {
      const deletes = dataFile.deletes && { ...dataFile.deletes, positions: async () => undefined }
      const unread = { ...dataFile, deletes }
      listedAs.set(unread, dataFile)
      yield { dataFile: unread, filter }
    }
  }
  return { ...table, checksLazily: true, list }
}

function* splitsOfFile(file: OpenFile, targetBytes: number): Generator<Split, void, void> {
  const groups = rowGroupsOf(file)
  const left = new Set(groupsLeft(file))
  let split = { file, rowGroups: [] as number[], bytes: 0 }
  for (const group of groups.filter(({ index }) => left.has(index))) {
    const bytes = file.columns.map(column => group.locate(column)).reduce((sum, { start, end }) => sum + end - start, 0)
    // With this one, the split would be further from the target than it is without.
    if (split.rowGroups.length > 0 && split.bytes + bytes / 2 > targetBytes) {
      yield split
      split = { file, rowGroups: [], bytes: 0 }
    }
    split.rowGroups.push(group.index)
    split.bytes += bytes
  }
  if (split.rowGroups.length > 0) yield split
}

async function* splitsOf(planning: Planning, targetBytes: number): AsyncGenerator<Split, void, void> {
  const { query, table, signal } = planning
  if (query.impossible.length > 0) return
  const lazily = { ...planning, table: forPlanning(table) }
  for await (const file of openFiles(lazily, {}, opened => opened)) {
    for (const split of splitsOfFile(file, targetBytes)) {
      await pace(signal)
      yield split
    }
  }
}

/** A second query: how many rows pass the filter, in the whole table or in one split. */
async function countMatches({ table, threads, signal }: Execution, steps: Steps, split?: Split): Promise<number> {
  function listingOf({ file, rowGroups }: Split): ListedFile {
    const narrowed = { summary: undefined, rowGroups: new Set(rowGroups), open: async () => file.parquet }
    return { dataFile: { ...(listedAs.get(file.dataFile) as DataFile), ...narrowed }, filter: file.filter }
  }
  const description = { table, steps: { ...steps, slices: [] }, options: { threads, signal } }
  const counting = await begin(description, { aggregate: { rows: count() } })
  const listed = split && [listingOf(split)]
  const counted = await aggregateOf({ ...counting, listed })
  const [{ rows }] = await counted.toArray()
  return rows as number
}

/** Tasks cannot ask one another how many rows have passed, so each is told its own part of the slices. */
async function* sliced(
  splits: AsyncIterable<Split>,
  execution: Execution,
  steps: Steps,
): AsyncGenerator<Split, void, void> {
  const hasTail = steps.slices.some(({ kind }) => kind === 'tail')
  let { start, end } = windowOf(steps.slices, hasTail ? await countMatches(execution, steps) : Number.POSITIVE_INFINITY)
  if (start === end) return
  for await (const split of splits) {
    if (start <= 0 && end === Number.POSITIVE_INFINITY) {
      yield split
      continue
    }
    const rows = await countMatches(execution, steps, split)
    const offset = Math.max(start, 0)
    if (offset < rows) yield { ...split, offset: offset || undefined, limit: end < rows ? end - offset : undefined }
    start -= rows
    end -= rows
    if (end <= 0) return
  }
}

type Body = Omit<StoredTask, 'version' | 'id'>

async function seal(body: Body, version: number, position: number): Promise<StoredTask> {
  const json = JSON.stringify(body)
  const checksum = await crc32(new TextEncoder().encode(json))
  return { version, id: `${position}-${checksum.toString(16).padStart(8, '0')}`, ...JSON.parse(json) }
}

/** `execution` is that of `input`, which reads files. */
async function* bodiesOf(
  execution: Execution,
  { steps }: TableInput,
  { members, named, givesPartials }: QueryDescription,
  targetBytes: number,
): AsyncGenerator<Body, void, void> {
  const { query, table } = execution
  const sink = await openSink(query, table.limits)
  // The keys of an order are read too.
  const splits = splitsOf(
    { ...execution, sink, query: query.order ? { ...query, fields: query.checked } : query },
    targetBytes,
  )

  let described: { opened: OpenFile; file: FileStamp; columns: ColumnsPart } | undefined
  for await (const { file: opened, ...split } of query.order ? splits : sliced(splits, execution, steps)) {
    if (described?.opened !== opened)
      described = { opened, file: await stampOf(opened.parquet), columns: describeColumns(execution, named, opened) }
    yield { file: described.file, ...split, ...members, ...described.columns }
  }
  if (!givesPartials) return
  const answered =
    query.sink.kind === 'aggregate'
      ? await (await loadAggregates()).toStored(sink.finish(), query as Aggregation, execution.signal)
      : undefined
  // Only a partial can tell `mergePartials` what the result of no rows looks like.
  if (described && !answered?.groupCount) return
  yield { rowGroups: [], bytes: 0, ...members, answered, ...describeColumns(execution, named) }
}

async function* withLastMarked(bodies: AsyncIterable<Body>): AsyncGenerator<Body, void, void> {
  let held: Body | undefined
  for await (const body of bodies) {
    if (held) yield held
    held = body
  }
  if (held) yield { ...held, isLast: true }
}

/** Binds the scan that reads files. What statistics answer of its aggregate is stored, so that has to be a state. */
function beginFirst({ table, steps, request }: TableInput, { threads, signal, keeper }: Execution): Promise<Execution> {
  const partial: PartialRequest | undefined = request && { ...request, isPartial: true }
  return begin({ table, steps, options: { threads, signal } }, partial, keeper)
}

/** `result` is the execution that would give the scan's result here. */
async function* planStoredTasks(
  result: Execution,
  { steps, options, request, targetBytes = DEFAULT_TARGET_BYTES }: PlanRequest,
): AsyncGenerator<StoredTask, void, void> {
  const inputs = inputsOf({ table: result.table, steps, request })
  const description = describeQuery(inputs, result, options)
  const { version, givesPartials } = description
  const execution = await beginFirst(inputs[0], result)
  const lifetime = new Lifetime(execution.signal)
  const bodies = bodiesOf({ ...execution, signal: lifetime.signal }, inputs[0], description, targetBytes)
  let position = 0
  let follows: string | undefined
  try {
    for await (const body of givesPartials ? withLastMarked(bodies) : bodies) {
      const task = await seal({ ...body, follows }, version, position++)
      if (givesPartials) follows = task.id
      lifetime.pause()
      yield task
      lifetime.resume()
    }
  } finally {
    lifetime.end()
  }
}

export async function* planScan(
  description: ScanDescription,
  request: AggregateRequest | undefined,
  targetBytes: number | undefined,
): AsyncGenerator<StoredTask, void, void> {
  const { onProgress, onStats } = description.options
  const keeper = new StatsKeeper(onProgress)
  try {
    yield* planStoredTasks(await executionOf(description, request, keeper), { ...description, request, targetBytes })
  } finally {
    onStats?.({ ...keeper.stats })
  }
}
