// Which files, chunks and pages a scan reads, and which mechanism skips each of the others.

import { countRows, type RowRanges } from '../base/row-ranges.js'
import { countAtOrBelow } from '../base/search.js'
import { explain } from '../scan/explain/explain.js'
import type { Explanation } from '../scan/explain/explanation.js'
import type { Step } from '../scan/explain/ledger.js'
import { readerOf } from '../scan/explain/stages.js'
import { openSink } from '../scan/open-sink.js'
import { isAnswered, selectRowGroups } from '../scan/plan/planner.js'
import type { Planning, PlanObserver, RowGroupSelection } from '../scan/plan/row-group.js'
import type { Mechanism } from '../scan/pushdown.js'
import type { Execution } from '../scan/run.js'
import { sliceRowGroups } from '../scan/slices.js'
import type { DataFile, ListedFile } from '../scan/table.js'

export type Fate = Mechanism | 'read'

/** Tells a table's files apart, whether or not they are listed. */
export type FileKey = (file: Pick<DataFile, 'path' | 'size'>) => string

/** The plan for one file. Columns go by their position among its leaves. */
export interface SkipMap {
  readonly explanation: Explanation
  /** The fate of the page that holds the row group's rows from `start` to `end`. Without those, of the whole chunk. */
  fateOf(rowGroup: number, column: number, start?: number, end?: number): Fate
  /** Whether some of a row group's rows are wanted, but not all. */
  isPartial(rowGroup: number): boolean
}

/** The plan for a table's files. */
export interface FileFates {
  /** The files that are opened, though their footers may still rule out every row. */
  readonly opened: ReadonlyMap<string, ListedFile>
  /** Whether an order or a limit may let a run read less than is planned, which only the values can tell. */
  readonly mayStopEarly: boolean
  /** `'read'` for a file that is opened. */
  fateOf(key: string): Fate
  /** For a file that is not opened, the mechanism that skips it. */
  mapOf(key: string): Promise<SkipMap | Fate>
}

/** For each file that is opened, the rows that a query's slices leave, by row group. */
type SlicedRows = ReadonlyMap<DataFile, ReadonlyMap<number, RowRanges>>

const UNHEARD: PlanObserver = { fileSkipped() {}, manifestMet() {}, narrowed() {} }

/** Slices count rows across files, so no file's plan can place them. Undefined where rows would have to be tested to tell. */
async function placeSlices(planning: Planning): Promise<SlicedRows | undefined> {
  const files = new Map<DataFile, Map<number, RowRanges>>()
  const narrowed: PlanObserver['narrowed'] = ({ file: { dataFile } }) =>
    files.set(dataFile, files.get(dataFile) ?? new Map())
  let needsCounting = false
  const { selections } = await sliceRowGroups({ ...planning, observer: { ...UNHEARD, narrowed } }, async ({ rows }) => {
    needsCounting = true
    return countRows(rows)
  })
  for await (const { group, rows, filter } of selections) {
    if (filter.length > 0) return undefined
    files.get(group.file.dataFile)?.set(group.index, rows)
  }
  return needsCounting ? undefined : files
}

/** What a scan does with each file. It opens none, unless an offset or a limit has to be placed. */
export async function fileFates(scan: Execution, keyOf: FileKey): Promise<FileFates> {
  const execution = await readerOf(scan)
  const { query, table } = execution
  const skipped = new Map<string, Mechanism>()
  const observer: PlanObserver = { ...UNHEARD, fileSkipped: (file, by) => skipped.set(keyOf(file), by) }
  const listing = { ...execution, observer, sink: await openSink(query, table.limits) }
  const listed: ListedFile[] = []
  for await (const file of table.list(listing, false)) if (!isAnswered(file, listing)) listed.push(file)

  const isSliced = query.slices.length > 0
  const sliced = isSliced ? await placeSlices({ ...execution, listed }) : undefined
  const opened = new Map<string, ListedFile>()
  for (const file of listed) {
    if (sliced?.has(file.dataFile) === false) skipped.set(keyOf(file.dataFile), 'slices')
    else opened.set(keyOf(file.dataFile), file)
  }
  // A file that was never met is in a manifest that its partition values ruled out.
  const fateOf = (key: string): Fate => (opened.has(key) ? 'read' : (skipped.get(key) ?? 'partitions'))
  const unsliced = { ...execution, query: { ...query, slices: [] } }
  return {
    opened,
    mayStopEarly: scan.query.order !== undefined || (isSliced && !sliced),
    fateOf,
    async mapOf(key) {
      const file = opened.get(key)
      return file ? skipMap(unsliced, file, sliced?.get(file.dataFile)) : fateOf(key)
    },
  }
}

function holdsAny(rows: readonly number[], start: number, end: number): boolean {
  const passed = countAtOrBelow(rows, start)
  return passed % 2 === 1 || (passed < rows.length && rows[passed] < end)
}

interface IndexedStep extends Omit<Step, 'columns'> {
  readonly columns?: ReadonlySet<number>
}

async function selectionsOf(planning: Planning, sliced: ReadonlyMap<number, RowRanges>): Promise<RowGroupSelection[]> {
  const selections: RowGroupSelection[] = []
  for await (const selection of selectRowGroups(planning)) {
    const rows = sliced.get(selection.group.index)
    if (rows) selections.push({ ...selection, rows })
  }
  return selections
}

async function skipMap(
  planning: Planning,
  file: ListedFile,
  sliced: ReadonlyMap<number, RowRanges> | undefined,
): Promise<SkipMap> {
  const groups = new Map<number, { steps: IndexedStep[]; isPartial: boolean }>()
  const table = {
    ...planning.table,
    async *list(): AsyncGenerator<ListedFile, void, void> {
      yield file
    },
  }
  const locateChosen: Planning['locateChosen'] = sliced && (own => selectionsOf(own, sliced))
  const explanation = await explain({ ...planning, table, locateChosen }, (group, steps) => {
    const left = steps.findLast(({ rows }) => rows)?.rows ?? []
    groups.set(group.index, {
      steps: steps.map(step => ({ ...step, columns: step.columns && new Set(step.columns.map(({ index }) => index)) })),
      isPartial: left.length > 0 && (left[0] > 0 || left[1] < group.rowCount),
    })
  })
  return {
    explanation,
    fateOf(rowGroup, column, start = 0, end = Number.POSITIVE_INFINITY) {
      const skips = ({ rows, columns }: IndexedStep): boolean =>
        (columns !== undefined && !columns.has(column)) || (rows !== undefined && !holdsAny(rows, start, end))
      const group = groups.get(rowGroup)
      // The planner does not speak of a row group that has no rows.
      return group ? (group.steps.find(skips)?.by ?? 'read') : 'statistics'
    },
    isPartial: rowGroup => groups.get(rowGroup)?.isPartial ?? false,
  }
}
