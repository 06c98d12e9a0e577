import { type Filter, residual } from '../../expr/filter.js'
import { trustsTest } from '../pushdown.js'
import { boxOf } from './geo-bounds.js'
import { factsOfGroup } from './group-facts.js'
import { judgeWithin } from './judge.js'
import type { RowGroupView } from './row-group.js'

/** What the footer's statistics leave of the file's filter. Undefined if they rule the row group out. */
export function byStatistics(group: RowGroupView): Filter | undefined {
  const { filter, planning } = group.file
  const { pushdown } = planning.query
  if (!pushdown.statistics) return filter
  return residual(filter, test => {
    const isJudged =
      trustsTest(test, pushdown) && (pushdown.partitions || group.fieldOf(test.column)?.constant === undefined)
    if (!isJudged) return 'some'
    const facts = factsOfGroup(group, test.column, true)
    return judgeWithin(pushdown, test, test.test === 'box' ? { ...facts, box: boxOf(group, test.column) } : facts)
  })
}
