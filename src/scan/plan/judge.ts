import { type Facts, judge } from '../../expr/facts.js'
import type { Test } from '../../expr/filter.js'
import { hullOf, type Verdict } from '../../expr/key-set.js'
import { isLongList, type Pushdown } from '../pushdown.js'

/** As `judge`, except that an `IN` list above the threshold is known only by its range. */
export function judgeWithin(pushdown: Pushdown, test: Test, facts: Facts): Verdict {
  if (test.test !== 'keys' || !isLongList(test, pushdown)) return judge(test, facts)
  return !test.keys.startsInside && judge({ ...test, keys: hullOf(test.keys) }, facts) === 'none' ? 'none' : 'some'
}
