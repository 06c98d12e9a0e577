// What a filter leaves of a file's row groups. It loads only for a scan that has one.

import { type Filter, residual, testsIn } from '../../expr/filter.js'
import { isLongList, type Pushdown, trustsTest } from '../pushdown.js'
import { isRuledOutByBloom } from './bloom.js'
import { narrowByPages } from './pages.js'
import type { Candidate, Mechanism } from './planning.js'
import type { RowGroupView } from './row-group.js'
import { byStatistics } from './statistics.js'

export { byStatistics }

async function byBloomFilters(group: RowGroupView, filter: Filter, pushdown: Pushdown): Promise<Filter | undefined> {
  const tests = testsIn(filter).filter(test => trustsTest(test, pushdown) && !isLongList(test, pushdown))
  const verdicts = await Promise.all(tests.map(test => isRuledOutByBloom(test, group)))
  const ruledOut = new Set(tests.filter((_, i) => verdicts[i]))
  return residual(filter, test => (ruledOut.has(test) ? 'none' : 'some'))
}

/** The rows that may pass, or the mechanism that rules out the whole row group. */
export async function narrow(group: RowGroupView): Promise<Candidate | Mechanism> {
  const { pushdown } = group.file.planning.query
  let filter = byStatistics(group)
  if (!filter) return 'statistics'
  if (pushdown.bloomFilters && filter.length > 0) filter = await byBloomFilters(group, filter, pushdown)
  if (!filter) return 'bloomFilters'
  const whole = { group, rows: [0, group.rowCount], filter }
  return pushdown.pageIndex && filter.length > 0 ? narrowByPages(whole, pushdown) : whole
}
