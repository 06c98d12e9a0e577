// Takes each row group past the mechanisms that can rule it out, the cheapest first.

import { mapAhead } from '../../base/map-ahead.js'
import { pace } from '../../base/pace.js'
import { countRows, intersection, rowsOutside } from '../../base/row-ranges.js'
import { type FileOrder, narrowing, openFiles } from './files.js'
import type { Candidate, Mechanism, Planning } from './planning.js'
import { type OpenFile, type RowGroupView, rowGroupsOf } from './row-group.js'

const ROW_GROUPS_AT_ONCE = 8

function withoutDeleted(candidate: Candidate): Candidate {
  const { group, rows, filter } = candidate
  const { dataFile, deleted } = group.file
  if (!dataFile.deletes) return candidate
  const live = rowsOutside(deleted, group.firstRow, group.rowCount)
  return {
    group,
    rows: countRows(rows) === group.rowCount ? live : intersection(rows, live),
    filter: [...filter, ...dataFile.deletes.filter],
  }
}

async function candidateOf(group: RowGroupView, { query, observer }: Planning): Promise<Candidate | undefined> {
  const skip = (by: Mechanism): undefined => void observer?.narrowed(group, [], by)
  if (!group.liesIn(query.byteRange)) return skip('byteRange')

  if (query.impossible.length > 0) return skip('statistics')

  const candidate =
    group.file.filter.length > 0
      ? await narrowing.loaded.narrow(group)
      : { group, rows: [0, group.rowCount], filter: [] }
  if (typeof candidate === 'string') return skip(candidate)
  observer?.narrowed(group, candidate.rows, 'pageIndex')
  const live = candidate.rows.length > 0 ? withoutDeleted(candidate) : candidate
  if (live !== candidate) observer?.narrowed(group, live.rows, 'deletes')
  return live.rows.length > 0 ? live : undefined
}

interface BegunFile {
  readonly file: OpenFile
  readonly groups: readonly RowGroupView[]
  /** The verdict on the first of them, if that is under way. */
  readonly first?: Promise<Candidate | undefined>
}

export async function* candidatesOf(planning: Planning, order: FileOrder): AsyncGenerator<Candidate, void, void> {
  /** The round trips for one remote file's indexes overlap those for the files before it, if its turn is sure to come. */
  function begin(file: OpenFile): BegunFile {
    const groups = rowGroupsOf(file)
    if (order.isBackwards) groups.reverse()
    if (!file.parquet.isRemote || Number.isFinite(order.enoughRows) || groups.length === 0) return { file, groups }
    const first = candidateOf(groups[0], planning)
    first.catch(() => {})
    return { file, groups, first }
  }

  const ahead = new AbortController()
  try {
    for await (const { file, groups, first } of openFiles(planning, order, ahead, begin)) {
      const width = file.filter.length > 0 ? ROW_GROUPS_AT_ONCE : 1
      const judge = (group: RowGroupView): Promise<Candidate | undefined> =>
        (group === groups[0] && first) || candidateOf(group, planning)
      for await (const candidate of mapAhead(groups, width, judge)) {
        // A row group that its footer settles starts no task, and so would never meet the signal.
        await pace(planning.signal)
        if (candidate) yield candidate
      }
    }
  } catch (error) {
    ahead.abort()
    throw error
  }
}
