// Decides which files to read, opens them, and checks their schemas.

import { withSignals } from '../../base/abort.js'
import { mapAhead } from '../../base/map-ahead.js'
import { pace } from '../../base/pace.js'
import { type Filter, residual, type Test } from '../../expr/filter.js'
import type { Verdict } from '../../expr/key-set.js'
import { KeySpace } from '../../expr/key-space.js'
import { Matcher } from '../../expr/matcher.js'
import { Workspace } from '../../wasm/workspace.js'
import { constantVector } from '../run/lane.js'
import { type DataFile, FILES_AT_ONCE } from '../table.js'
import { IndexReader } from './index-reader.js'
import type { Planning } from './planning.js'
import { type OpenFile, rowGroupsOf } from './row-group.js'
import { byStatistics } from './statistics.js'

/** Files that were opened to be checked are kept up to this much memory, and the rest opened again in their turn. */
const KEPT_BYTES = 64 << 20

interface Entry {
  readonly dataFile: DataFile
  /** What its partition values leave of the filter. */
  readonly filter: Filter
  kept?: OpenFile
}

async function entriesOf({ query, observer }: Planning): Promise<Entry[]> {
  const { table, filter, impossible, pushdown } = query
  const isRuledOut = ({ constants }: DataFile): boolean =>
    impossible.some(({ columns }) => columns.every(({ names }) => constants.has(names[0])))
  if (filter.length + impossible.length === 0 || !pushdown.partitions) {
    return table.files.map(dataFile => ({ dataFile, filter }))
  }
  return Workspace.use(workspace => {
    const matcher = new Matcher(new KeySpace(workspace))
    const judge = (test: Test, { constants }: DataFile): Verdict => {
      const key = constants.get(test.column.names[0])
      if (key === undefined) return 'some'
      return matcher.select(test, column => constantVector(key, column, 1), 1) ? 'none' : 'all'
    }
    return table.files.flatMap(dataFile => {
      const left = !isRuledOut(dataFile) && residual(filter, test => judge(test, dataFile))
      if (!left) observer?.fileSkipped(dataFile, dataFile.constants.size > 0 ? 'partitions' : 'statistics')
      return left ? { dataFile, filter: left } : []
    })
  })
}

/** The rows that are known to pass, without a look at any of them. */
function certainRows(file: OpenFile, { query }: Planning): number {
  if (file.filter.length + query.impossible.length > 0) return 0
  return rowGroupsOf(file).reduce((sum, group) => sum + (group.liesIn(query.byteRange) ? group.rowCount : 0), 0)
}

export interface FileOrder {
  readonly isBackwards: boolean
  /** No file is wanted after this many rows. */
  readonly enoughRows: number
}

/** Gives what `begin` makes of each file. It is called as soon as the file is open, which may be ahead of its turn. */
export async function* openFiles<Begun>(
  planning: Planning,
  order: FileOrder,
  ahead: AbortController,
  begin: (file: OpenFile) => Begun,
): AsyncGenerator<Begun, void, void> {
  const { query, keeper, signal } = planning
  const { table } = query
  const entries = await entriesOf(planning)
  if (order.isBackwards) entries.reverse()

  async function open(entry: Entry): Promise<OpenFile> {
    const { dataFile, filter, kept } = entry
    entry.kept = undefined
    await pace(signal)
    if (kept) return kept
    const parquet = await withSignals([signal, ahead.signal], either => dataFile.open(either))
    keeper.countFile(dataFile, parquet.footerBytesRead)
    table.check(dataFile, parquet, query.checked)
    let candidates: number | undefined
    function candidateGroups(): number {
      candidates ??= rowGroupsOf(file).filter(byStatistics).length
      return candidates
    }
    const indexes = new IndexReader(parquet, planning, ahead.signal)
    const file: OpenFile = { dataFile, parquet, filter, planning, indexes, ahead, candidateGroups }
    return file
  }

  // Where the next file may be the last that is needed, none is opened ahead of it.
  const mayStop = Number.isFinite(order.enoughRows) && entries.some(({ filter }) => filter.length === 0)
  const width = mayStop ? 1 : FILES_AT_ONCE
  if (!table.checksLazily && entries.length > 1) {
    let [position, rows, keptBytes] = [0, 0, 0]
    for await (const file of mapAhead(entries, width, open)) {
      keptBytes += file.parquet.heldBytes
      if (position === 0 || keptBytes <= KEPT_BYTES) entries[position].kept = file
      position++
      if (mayStop) rows += certainRows(file, planning)
      if (rows >= order.enoughRows) break
    }
  }
  yield* mapAhead(entries, width, async entry => begin(await open(entry)))
}
