// Turns a query into tasks: it opens the files that the table lists, and takes each row group past the mechanisms that
// can rule it out. It reads metadata alone, and runs nothing.

import { orAborted, withSignals } from '../../base/abort.js'
import { memoized } from '../../base/lazy.js'
import { mapAhead } from '../../base/look-ahead.js'
import { pace } from '../../base/pace.js'
import { countRows, intersection } from '../../base/row-ranges.js'
import type { ColumnRef, Value } from '../../expr/expression.js'
import type { ColumnStats } from '../../expr/statistics.js'
import { IndexReader } from '../../file/index-reader.js'
import { columnsOf, hasColumns } from '../../schema/stored-field.js'
import type { Mechanism } from '../pushdown.js'
import { trustsType } from '../pushdown.js'
import { fieldsChecked, type Query } from '../query.js'
import { FILES_AT_ONCE, type ListedFile } from '../table.js'
import type { PlannedTask } from '../task.js'
import { buildTask, projectFields } from './build-task.js'
import { pruneRowGroup } from './prune.js'
import type { Planning, RowGroupSelection } from './row-group.js'
import { type OpenFile, type RowGroupView, rowGroupsOf, statsOfGroup } from './row-group.js'

export interface FileOrder {
  readonly isBackwards?: boolean
  /** No file is wanted after this many rows. */
  readonly enoughRows?: number
  /** Sees each file in its turn, and is true for one that can stay unopened. */
  readonly skips?: (file: ListedFile) => boolean
}

/** Files that were opened to be checked are kept up to this much memory, and the rest opened again in their turn. */
const KEPT_BYTES = 64 << 20
const ROW_GROUPS_AT_ONCE = 8

/** Files that have the same schema share their fields, so this is worked out once for all of them. */
const columnsTouched = memoized((_: Query, ...projection: Parameters<typeof projectFields>) =>
  columnsOf(projectFields(...projection)),
)

async function openFile({ dataFile, filter }: ListedFile, planning: Planning): Promise<OpenFile> {
  const { query, keeper, signal } = planning
  const { deletes } = dataFile
  const [parquet, deleted] = deletes
    ? await withSignals([signal], own => Promise.all([dataFile.open(own, keeper.stats), deletes.positions(own)]))
    : [await dataFile.open(signal, keeper.stats)]
  keeper.countFile(dataFile, parquet.footerBytesRead)
  const touched = fieldsChecked(query, deletes?.filter)
  const fields = dataFile.fieldsOf(parquet, touched)
  const stored = fields.every(hasColumns) ? fields : fields.filter(hasColumns)
  const columns = columnsTouched(query, stored, touched, parquet.secrecyOf)
  if (parquet.keyOf) await orAborted(parquet.unlock(columns), signal)
  const indexes = new IndexReader(parquet, keeper.stats, signal)
  return { dataFile, parquet, fields, stored, columns, deleted, filter, planning, indexes }
}

/** Whether what the table knows of a file has stood in for all its rows. */
export function isAnswered({ dataFile, filter }: ListedFile, { query, sink, keeper, observer }: Planning): boolean {
  const { summary } = dataFile
  if (!sink?.answerFromStats || !summary || filter.length > 0 || query.byteRange || !query.pushdown.aggregate)
    return false
  const unanswered = sink.answerFromStats(summary.rows, summary.statsOf, true)
  if (unanswered) return false
  observer?.fileSkipped(dataFile, 'aggregates')
  keeper.advance(summary.rows)
  return true
}

/** The rows that are known to pass, without a look at any of them. */
function certainRows(file: OpenFile, { query }: Planning): number {
  if (file.filter.length + query.impossible.length > 0) return 0
  return rowGroupsOf(file).reduce((sum, group) => sum + (group.liesIn(query.byteRange) ? group.rowCount : 0), 0)
}

/** How many files may be open once this one is. Where it may be the last that is needed, none is opened after it. */
function widthsFor(order: FileOrder): (file: ListedFile) => number {
  let rows = 0
  return ({ dataFile, filter }) => {
    const { enoughRows = Number.POSITIVE_INFINITY } = order
    if (filter.length > 0 || !Number.isFinite(enoughRows)) return FILES_AT_ONCE
    rows += dataFile.summary?.rows ?? enoughRows
    return rows < enoughRows ? FILES_AT_ONCE : 1
  }
}

/** Gives what `begin` makes of each file. It is called as soon as the file is open, which may be ahead of its turn. */
export async function* openFiles<Begun>(
  planning: Planning,
  order: FileOrder,
  begin: (file: OpenFile) => Begun,
): AsyncGenerator<Begun, void, void> {
  const { table, listed, signal } = planning
  const { isBackwards = false, skips } = order

  const isWanted = (file: ListedFile): boolean => !(skips?.(file) || isAnswered(file, planning))

  async function open(file: ListedFile): Promise<OpenFile> {
    await pace(signal)
    return openFile(file, planning)
  }

  const all = listed ? (isBackwards ? listed.toReversed() : listed) : table.list(planning, isBackwards)
  if (table.checksLazily) {
    yield* mapAhead(only(all, isWanted), widthsFor(order), async file => begin(await open(file)))
    return
  }

  // The files that will be needed are opened first, so that a misfit among them fails the scan before its first row.
  const files: ListedFile[] = []
  for await (const file of all) if (isWanted(file)) files.push(file)
  const kept = new Map<ListedFile, OpenFile>()
  let [position, rows, keptBytes] = [0, 0, 0]
  for await (const file of mapAhead(files.length > 1 ? files : [], widthsFor(order), open)) {
    keptBytes += file.parquet.heldBytes
    if (position === 0 || keptBytes <= KEPT_BYTES) kept.set(files[position], file)
    position++
    if (!Number.isFinite(order.enoughRows)) continue
    rows += certainRows(file, planning)
    if (rows >= (order.enoughRows as number)) break
  }
  yield* mapAhead(files, widthsFor(order), async listed => {
    const file = kept.get(listed) ?? (await open(listed))
    kept.delete(listed)
    return begin(file)
  })
}

async function* only<Item>(
  items: AsyncIterable<Item> | Iterable<Item>,
  isWanted: (item: Item) => boolean,
): AsyncGenerator<Item, void, void> {
  for await (const item of items) if (isWanted(item)) yield item
}

/**
 * Deleted positions become gaps in the rows, so that slices, page skipping and explanations need not know of deletes.
 * Where there is none of those, many gaps become a bitmap.
 */
function withoutDeleted(selection: RowGroupSelection): RowGroupSelection {
  const { group, rows } = selection
  const { firstRow, rowCount } = group
  const { dataFile, deleted, planning } = group.file
  if (!dataFile.deletes) return selection
  const filter = [...selection.filter, ...dataFile.deletes.filter]
  if (!deleted) return { group, rows, filter }
  const isWhole = countRows(rows) === rowCount
  const live =
    isWhole && planning.query.slices.length === 0 && !planning.observer && deleted.liveBitmap(firstRow, rowCount)
  if (live) return { group, rows, filter, live }
  const ranges = deleted.liveRanges(firstRow, rowCount)
  return { group, rows: isWhole ? ranges : intersection(rows, ranges), filter }
}

const countLive = ({ rows, live }: RowGroupSelection): number => live?.count ?? countRows(rows)

async function selectionOf(group: RowGroupView, { query, observer }: Planning): Promise<RowGroupSelection | undefined> {
  const skip = (by: Mechanism): undefined => void observer?.narrowed(group, [], by)
  if (!group.liesIn(query.byteRange)) return skip('byteRange')
  if (query.impossible.length > 0) return skip('statistics')

  const pruned = await pruneRowGroup(group)
  if (typeof pruned === 'string') return skip(pruned)
  observer?.narrowed(group, pruned.rows, 'pageIndex')
  const live = pruned.rows.length > 0 ? withoutDeleted(pruned) : pruned
  if (live !== pruned) observer?.narrowed(group, live.rows, 'deletes')
  return live.rows.length > 0 ? live : undefined
}

/** The row groups in which a row may pass, in order. */
export async function* selectRowGroups(
  planning: Planning,
  order: FileOrder = {},
): AsyncGenerator<RowGroupSelection, void, void> {
  /** The round trips for one remote file's indexes overlap those for the files before it, if its turn is sure to come. */
  function begin(file: OpenFile): { groups: RowGroupView[]; first?: Promise<RowGroupSelection | undefined> } {
    const groups = rowGroupsOf(file)
    if (order.isBackwards) groups.reverse()
    if (!file.parquet.isRemote || Number.isFinite(order.enoughRows) || groups.length === 0) return { groups }
    const first = selectionOf(groups[0], planning)
    first.catch(() => {})
    return { groups, first }
  }

  for await (const { groups, first } of openFiles(planning, order, begin)) {
    const width = groups[0]?.file.filter.length > 0 ? ROW_GROUPS_AT_ONCE : 1
    const select = (group: RowGroupView): Promise<RowGroupSelection | undefined> =>
      (group === groups[0] && first) || selectionOf(group, planning)
    for await (const selection of groups.length === 1 ? [select(groups[0])] : mapAhead(groups, width, select)) {
      // A row group that its footer rules out gets no task, and so would never meet the signal.
      await pace(planning.signal)
      if (selection) yield selection
    }
    groups[0]?.file.parquet.forgetChunks()
  }
}

/** The outputs that the footer leaves to be read. Undefined if it has stood in for all the rows. */
export function outputsLeft(selection: RowGroupSelection): readonly Value[] | undefined {
  const { group, filter } = selection
  const { query, sink } = group.file.planning
  if (!sink?.answerFromStats || filter.length > 0) return query.outputs
  const { pushdown } = query
  const count = countLive(selection)
  function statsOf(column: ColumnRef): ColumnStats {
    // Statistics speak of all of a row group's rows, and of no fewer.
    if (!pushdown.aggregate || count < group.rowCount) return { rows: count }
    return statsOfGroup(group, column, pushdown.statistics && trustsType(column.type, pushdown))
  }
  return sink.answerFromStats(count, statsOf, false)
}

export async function* planTasks(
  { query, keeper, sink }: Planning,
  selections: AsyncIterable<RowGroupSelection>,
): AsyncGenerator<PlannedTask, void, void> {
  for await (const selection of selections) {
    const outputs = outputsLeft(selection)
    if (outputs) yield buildTask(selection, { outputs, sink: query.sink }, sink?.wanted)
    else keeper.advance(countLive(selection))
  }
}
