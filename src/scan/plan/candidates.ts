// Takes each row group past the mechanisms that can rule it out, the cheapest first.

import { mapAhead } from '../../base/map-ahead.js'
import { pace } from '../../base/pace.js'
import { type Filter, residual, testsIn } from '../../expr/filter.js'
import { isLongList, type Pushdown, trustsTest } from '../pushdown.js'
import { isRuledOutByBloom } from './bloom.js'
import { type FileOrder, openFiles } from './files.js'
import { judgeWithin } from './judge.js'
import { narrowByPages } from './pages.js'
import type { Candidate, Mechanism, Planning } from './planning.js'
import { type RowGroupView, rowGroupsOf } from './row-group.js'

const ROW_GROUPS_AT_ONCE = 8

function byStatistics(group: RowGroupView, filter: Filter, pushdown: Pushdown): Filter | undefined {
  return residual(filter, test => {
    const isJudged = trustsTest(test, pushdown) && !group.file.dataFile.constants.has(test.column.names[0])
    return isJudged ? judgeWithin(pushdown, test, group.factsOf(test.column, true)) : 'some'
  })
}

async function byBloomFilters(group: RowGroupView, filter: Filter, pushdown: Pushdown): Promise<Filter | undefined> {
  const tests = testsIn(filter).filter(test => trustsTest(test, pushdown) && !isLongList(test, pushdown))
  const verdicts = await Promise.all(tests.map(test => isRuledOutByBloom(test, group)))
  const ruledOut = new Set(tests.filter((_, i) => verdicts[i]))
  return residual(filter, test => (ruledOut.has(test) ? 'none' : 'some'))
}

async function candidateOf(group: RowGroupView, { query, observer }: Planning): Promise<Candidate | undefined> {
  const { pushdown } = query
  const skip = (by: Mechanism): undefined => void observer?.narrowed(group, [], by)
  if (!group.liesIn(query.byteRange)) return skip('byteRange')

  if (query.impossible.length > 0) return skip('statistics')

  let filter: Filter | undefined = group.file.filter
  if (pushdown.statistics) filter = byStatistics(group, filter, pushdown)
  if (!filter) return skip('statistics')
  if (pushdown.bloomFilters && filter.length > 0) filter = await byBloomFilters(group, filter, pushdown)
  if (!filter) return skip('bloomFilters')

  const whole = { group, rows: [0, group.rowCount], filter }
  const candidate = pushdown.pageIndex && filter.length > 0 ? await narrowByPages(whole, pushdown) : whole
  observer?.narrowed(group, candidate.rows, 'pageIndex')
  return candidate.rows.length > 0 ? candidate : undefined
}

export async function* candidatesOf(planning: Planning, order: FileOrder): AsyncGenerator<Candidate, void, void> {
  for await (const file of openFiles(planning, order)) {
    const groups = rowGroupsOf(file)
    if (order.isBackwards) groups.reverse()
    const width = file.filter.length > 0 ? ROW_GROUPS_AT_ONCE : 1
    for await (const candidate of mapAhead(groups, width, group => candidateOf(group, planning))) {
      // A row group that its footer settles starts no task, and so would never meet the signal.
      await pace(planning.signal)
      if (candidate) yield candidate
    }
  }
}
