// What a filter leaves of a row group, by the cheapest mechanism first: statistics, Bloom filters, the page index.

import { type Lazy, lazy, once } from '../../base/lazy.js'
import { appendRun, countRows, intersection, type RowRanges, union } from '../../base/row-ranges.js'
import {
  type Call,
  type ColumnRef,
  type Conjunct,
  columnsReadBy,
  type Filter,
  type KeyTest,
  residual,
  type Test,
  testsIn,
} from '../../expr/expression.js'
import { isApart, pointsOf, rankOf, type Verdict } from '../../expr/key-set.js'
import { type ColumnStats, judge, statsOfPage } from '../../expr/statistics.js'
import { SMALL_REMOTE_FILTER_BYTES } from '../../file/index-reader.js'
import { type PageDirectory, parseColumnIndex } from '../../format/indexes.js'
import type { ColumnIndex } from '../../format/parquet-thrift.js'
import { formatPath } from '../../schema/path.js'
import { ticksPerDay } from '../../schema/promotion.js'
import type { StoredColumn } from '../../schema/stored-field.js'
import { callJudge } from '../computing.js'
import type { Mechanism } from '../pushdown.js'
import { isLongList, type Pushdown, trustsTest, trustsType } from '../pushdown.js'
import type { RowGroupSelection } from './row-group.js'
import { type OpenFile, type RowGroupView, rowGroupsOf, statsOfGroup } from './row-group.js'

export const boxes: Lazy<typeof import('./boxes.js')> = lazy(() => import('./boxes.js'))

/** As `judge`, except that an `IN` list above the threshold is known only by its range. */
export function judgeWithin(pushdown: Pushdown, test: Test, stats: ColumnStats): Verdict {
  if (test.op !== 'keys' || !isLongList(test, pushdown)) return judge(test, stats)
  const mayBeRuledOut = stats.nullCount === stats.rows || isApart(test.keys, stats.min, stats.max)
  return mayBeRuledOut && !test.keys.startsInside ? judge(test, stats) : 'some'
}

/** What the footer says of a column, as far as the query believes that. */
export function trustedStats(group: RowGroupView, column: ColumnRef): ColumnStats {
  const { pushdown } = group.file.planning.query
  const isTrusted =
    pushdown.statistics &&
    trustsType(column.type, pushdown) &&
    (pushdown.partitions || group.fieldOf(column)?.constant === undefined)
  return isTrusted ? statsOfGroup(group, column, true) : { rows: group.rowCount }
}

/** What the footer's statistics leave of the file's filter. Undefined if they rule the row group out. */
export function byStatistics(group: RowGroupView): Filter | undefined {
  const { filter, planning } = group.file
  const { pushdown } = planning.query
  if (!pushdown.statistics || filter.length === 0) return filter
  const judgeTest = (test: Test): Verdict => {
    if (!trustsTest(test, pushdown)) return 'some'
    const stats = trustedStats(group, test.column)
    return judgeWithin(
      pushdown,
      test,
      test.op === 'box' ? { ...stats, mayIntersect: boxes.loaded.mayIntersectIn(group, test.column) } : stats,
    )
  }
  return residual(
    filter,
    judgeTest,
    callJudge(column => trustedStats(group, column)),
  )
}

/** The row groups that the byte range and the footer's statistics leave. */
export function groupsLeft(file: OpenFile): readonly number[] {
  file.groupsLeft ??= rowGroupsOf(file)
    .filter(group => group.liesIn(file.planning.query.byteRange) && byStatistics(group))
    .map(group => group.index)
  return file.groupsLeft
}

/** Among more keys than this, a filter nearly always has a false positive. */
const MAX_PROBES = 1000

const loadProbing = once(() => import('./probe.js'))

/**
 * Where statistics have singled out a remote row group, the file is sorted, and its pages will show a key in fewer
 * requests: by their index, or at least compared with a filter that takes two.
 */
function isCheaperByPages(group: RowGroupView, column: StoredColumn): boolean {
  const { parquet, planning } = group.file
  const { columnIndexOffset, metaData } = group.chunkOf(column)
  const hasIndex = planning.query.pushdown.pageIndex && Boolean(columnIndexOffset)
  const isSmall = metaData.bloomFilterLength && metaData.bloomFilterLength <= SMALL_REMOTE_FILTER_BYTES
  return (
    parquet.isRemote &&
    (hasIndex || !isSmall) &&
    parquet.lazyMetadata.rowGroups.length > 1 &&
    groupsLeft(group.file).length === 1
  )
}

/** Whether the row group has a Bloom filter that is worth asking about a test. */
function hasBloomFilter(test: Test, group: RowGroupView): test is KeyTest {
  const { pushdown } = group.file.planning.query
  if (test.op !== 'keys' || !pointsOf(test.keys) || test.keys.bounds.length > MAX_PROBES) return false
  const field = group.fieldOf(test.column)
  if (!field?.column || !trustsTest(test, pushdown) || isLongList(test, pushdown)) return false
  const type = field.storedType ?? field.type
  // A coarser unit makes one key of many stored values.
  if (type.kind === 'null' || (ticksPerDay(type) ?? 0n) > (ticksPerDay(field.type) ?? 0n)) return false
  return group.chunkOf(field.column).metaData.bloomFilterOffset !== undefined && !isCheaperByPages(group, field.column)
}

/** The rows that might pass, and those among them that must. */
interface PassingRows {
  readonly might: RowRanges
  readonly must: RowRanges
}

type PageIndex = { directory: PageDirectory; index: ColumnIndex } | undefined

async function loadPageIndex(group: RowGroupView, column: StoredColumn): Promise<PageIndex> {
  if (!group.chunkOf(column).columnIndexOffset) return undefined
  const [directory, bytes] = await Promise.all([group.directoryOf(column), group.readPageIndex(column, 'column index')])
  const index = directory && bytes && parseColumnIndex(bytes, directory.starts.length)
  return directory && index && { directory, index }
}

function passingRowNumbers({ keys }: KeyTest, { firstRow, rowCount }: RowGroupView): PassingRows {
  const first = rankOf(keys.bounds, BigInt(firstRow), false)
  const end = rankOf(keys.bounds, BigInt(firstRow + rowCount), false)
  const rows: number[] = []
  let isInside = keys.startsInside !== (!keys.isList && first % 2 === 1)
  let from = 0
  function flipAt(row: number): void {
    if (isInside) appendRun(rows, from, row)
    isInside = !isInside
    from = row
  }
  for (let i = first; i < end; i++) {
    flipAt(Number(keys.bounds.values[i]) - firstRow)
    if (keys.isList) flipAt(from + 1)
  }
  flipAt(rowCount)
  return { might: rows, must: rows }
}

/** The tests, and the calls that read a single column. */
const judgedByPages = (filter: Filter): (Test | Call)[] => [
  ...testsIn(filter),
  ...filter.flatMap(({ condition }) =>
    condition.op === 'call' && new Set(columnsReadBy(condition).map(({ names }) => formatPath(names))).size === 1
      ? condition
      : [],
  ),
]

/** False where the footer shows that no index says which rows pass a test. */
function mayNarrow(column: ColumnRef, group: RowGroupView): boolean {
  const stored = group.fieldOf(column)?.column
  return stored ? Boolean(group.chunkOf(stored).columnIndexOffset) : group.isRowNumber(column.names[0])
}

/** Columns break their pages at different rows, so the verdicts on their pages meet as ranges of rows. */
export async function byPageIndex(selection: RowGroupSelection, pushdown: Pushdown): Promise<RowGroupSelection> {
  const { group, filter } = selection
  const indexes = new Map<number, Promise<PageIndex>>()

  async function passingTest(test: Test | Call): Promise<PassingRows | undefined> {
    const [tested] = columnsReadBy(test)
    if (test.op === 'keys' && group.isRowNumber(tested.names[0])) return passingRowNumbers(test, group)
    const provenance = group.provenanceOf(tested)
    if (!provenance || !(test.op === 'call' ? trustsType(tested.type, pushdown) : trustsTest(test, pushdown)))
      return undefined
    const { column } = provenance
    if (!indexes.has(column.index)) indexes.set(column.index, loadPageIndex(group, column))
    const pages = await indexes.get(column.index)
    if (!pages) return undefined
    const [might, must]: number[][] = [[], []]
    const { starts, firstRows } = pages.directory
    for (let page = 0; page < starts.length; page++) {
      const [start, end] = [firstRows[page], firstRows[page + 1]]
      const stats = statsOfPage(pages.index, page, end - start, provenance)
      const verdict = test.op === 'call' ? callJudge(() => stats)(test) : judgeWithin(pushdown, test, stats)
      if (verdict !== 'none') appendRun(might, start, end)
      if (verdict === 'all') appendRun(must, start, end)
    }
    return { might, must }
  }

  const tests = judgedByPages(filter)
  const byTest = new Map((await Promise.all(tests.map(passingTest))).map((rows, i) => [tests[i], rows]))
  function passing(condition: Conjunct['condition']): PassingRows {
    if (!('operands' in condition)) return byTest.get(condition as Test) ?? { might: selection.rows, must: [] }
    const join = condition.op === 'and' ? intersection : union
    return condition.operands
      .map(passing)
      .reduce((a, b) => ({ might: join(a.might, b.might), must: join(a.must, b.must) }))
  }

  const ofConjuncts = filter.map(({ condition }) => passing(condition))
  const rows = ofConjuncts.reduce((left, { might }) => intersection(left, might), selection.rows)
  const isSettled = ({ must }: PassingRows): boolean => countRows(intersection(rows, must)) === countRows(rows)
  return { group, rows, filter: filter.filter((_, i) => !isSettled(ofConjuncts[i])) }
}

/** The rows that may pass, or the mechanism that rules out the whole row group. */
export async function pruneRowGroup(group: RowGroupView): Promise<RowGroupSelection | Mechanism> {
  const { pushdown } = group.file.planning.query
  let filter = byStatistics(group)
  if (!filter) return 'statistics'
  const probed = pushdown.bloomFilters ? testsIn(filter).filter(test => hasBloomFilter(test, group)) : []
  if (probed.length > 0) filter = await (await loadProbing()).byBloomFilters(group, filter, probed)
  if (!filter) return 'bloomFilters'
  const whole = { group, rows: [0, group.rowCount], filter }
  return pushdown.pageIndex && judgedByPages(filter).some(test => mayNarrow(columnsReadBy(test)[0], group))
    ? byPageIndex(whole, pushdown)
    : whole
}
