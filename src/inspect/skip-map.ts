// Which files, chunks and pages a scan reads, and which mechanism skips each of the others.

import { countAtOrBelow } from '../base/search.js'
import { explain } from '../scan/explain/explain.js'
import type { Explanation } from '../scan/explain/explanation.js'
import type { Step } from '../scan/explain/ledger.js'
import type { Planning } from '../scan/plan/row-group.js'
import type { Mechanism } from '../scan/pushdown.js'
import type { DataFile, ListedFile } from '../scan/table.js'

export type Fate = Mechanism | 'read'

/** Tells a table's files apart, whether or not they are listed. */
export type FileKey = (file: Pick<DataFile, 'path' | 'size'>) => string

export interface FileFates {
  readonly listed: ReadonlyMap<string, ListedFile>
  /** `'read'` for a file that is opened, though its footer may still rule out every row. */
  fateOf(key: string): Fate
}

/** What pruning does with each file, found without opening any. */
export async function fileFates(planning: Planning, keyOf: FileKey): Promise<FileFates> {
  const listed = new Map<string, ListedFile>()
  const skipped = new Map<string, Mechanism>()
  const observer: Planning['observer'] = {
    fileSkipped: (file, by) => skipped.set(keyOf(file), by),
    manifestMet() {},
    narrowed() {},
  }
  for await (const file of planning.table.list({ ...planning, observer }, false)) listed.set(keyOf(file.dataFile), file)
  // A file that was never met is in a manifest that its partition values ruled out.
  return { listed, fateOf: key => (listed.has(key) ? 'read' : (skipped.get(key) ?? 'partitions')) }
}

/** The plan for one file. Columns go by their position among its leaves. */
export interface SkipMap {
  readonly explanation: Explanation
  /** The fate of the page that holds the row group's rows from `start` to `end`. Without those, of the whole chunk. */
  fateOf(rowGroup: number, column: number, start?: number, end?: number): Fate
  /** Whether some of a row group's rows are wanted, but not all. */
  isPartial(rowGroup: number): boolean
}

function holdsAny(rows: readonly number[], start: number, end: number): boolean {
  const passed = countAtOrBelow(rows, start)
  return passed % 2 === 1 || (passed < rows.length && rows[passed] < end)
}

interface IndexedStep extends Omit<Step, 'columns'> {
  readonly columns?: ReadonlySet<number>
}

export async function skipMap(planning: Planning, file: ListedFile): Promise<SkipMap> {
  const groups = new Map<number, { steps: IndexedStep[]; isPartial: boolean }>()
  const table = {
    ...planning.table,
    async *list(): AsyncGenerator<ListedFile, void, void> {
      yield file
    },
  }
  const explanation = await explain({ ...planning, table }, (group, steps) => {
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
