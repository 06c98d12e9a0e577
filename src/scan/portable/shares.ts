// Divides a query's row groups among tasks. It reads footers, and leaves indexes and delete files to the workers.

import { pace } from '../../base/pace.js'
import { columnsOf } from '../../schema/stored-field.js'
import { storedPartOf } from '../plan/build-task.js'
import { openFiles } from '../plan/files.js'
import type { Planning } from '../plan/planning.js'
import { type OpenFile, type RowGroupView, rowGroupsOf } from '../plan/row-group.js'
import { byStatistics } from '../plan/statistics.js'
import { touchedFields } from '../query.js'
import type { ListedFile, Table } from '../table.js'

/** The row groups of one task. */
export interface Share {
  readonly file: OpenFile
  readonly rowGroups: readonly number[]
  readonly bytes: number
}

/** The table as it listed a file, before the planner set its deleted positions aside. */
const listedAs = new WeakMap<ListedFile['dataFile'], ListedFile['dataFile']>()

/** Its files are checked each in its turn, so that the first tasks come at once however many files there are. */
function forPlanning(table: Table): Table {
  async function* list(planning: Planning, isBackwards: boolean): AsyncGenerator<ListedFile, void, void> {
    for await (const { dataFile, filter } of table.list(planning, isBackwards)) {
      const deletes = dataFile.deletes && { ...dataFile.deletes, positions: async () => [] }
      const unread = { ...dataFile, deletes }
      listedAs.set(unread, dataFile)
      yield { dataFile: unread, filter }
    }
  }
  return { ...table, checksLazily: true, list }
}

/** A table's file that has only the share's rows. */
export function listingOf({ file, rowGroups }: Share): ListedFile {
  const narrowed = { summary: undefined, rowGroups: new Set(rowGroups), open: async () => file.parquet }
  return { dataFile: { ...(listedAs.get(file.dataFile) as ListedFile['dataFile']), ...narrowed }, filter: file.filter }
}

function* divide(file: OpenFile, targetBytes: number): Generator<Share, void, void> {
  const { table, checked, byteRange } = file.planning.query
  const groups = rowGroupsOf(file).filter(group => group.liesIn(byteRange) && byStatistics(group))
  if (groups.length === 0) return
  const columns = columnsOf(storedPartOf(groups[0], touchedFields(table, checked, file.dataFile.deletes?.filter ?? [])))
  const bytesOf = (group: RowGroupView): number =>
    columns.map(column => group.locate(column)).reduce((sum, { start, end }) => sum + end - start, 0)

  let share = { file, rowGroups: [] as number[], bytes: 0 }
  for (const group of groups) {
    const bytes = bytesOf(group)
    // With this one, the share would be further from the target than it is without.
    if (share.rowGroups.length > 0 && share.bytes + bytes / 2 > targetBytes) {
      yield share
      share = { file, rowGroups: [], bytes: 0 }
    }
    share.rowGroups.push(group.index)
    share.bytes += bytes
  }
  yield share
}

export async function* sharesOf(planning: Planning, targetBytes: number): AsyncGenerator<Share, void, void> {
  const { query, signal } = planning
  if (query.impossible.length > 0) return
  const order = { isBackwards: false, enoughRows: Number.POSITIVE_INFINITY }
  const lazily = { ...planning, query: { ...query, table: forPlanning(query.table) } }
  const ahead = new AbortController()
  try {
    for await (const file of openFiles(lazily, order, ahead, opened => opened)) {
      for (const share of divide(file, targetBytes)) {
        await pace(signal)
        yield share
      }
    }
  } finally {
    ahead.abort()
  }
}
