// The first of the two evaluators: whether none, some or all rows pass a test, from facts about a partition, a row
// group or a page alike. In doubt, it says "some".

import { type Box, boxesMeet, unwrapped } from '../geo/box.js'
import type { BoxTest, Test } from './filter.js'
import { overlap, type Verdict } from './key-set.js'
import { type Key, NAN_KEY } from './keys.js'

/** What is known of one column in some rows. */
export interface Facts {
  readonly rows: number
  readonly nullCount?: number
  /** Bounds of the values that are not null, NaN aside. */
  readonly min?: Key
  readonly max?: Key
  /** Whether `min` is the least value, rather than just a bound. */
  readonly minIsExact?: boolean
  readonly maxIsExact?: boolean
  readonly mayHoldNaN?: boolean
  /** Bounds of geometries. An empty one has no part in them, so they never show that all lie in a box. */
  readonly box?: Box
}

export function constantFacts(key: Key | null, rows: number): Facts {
  return key === null
    ? { rows, nullCount: rows }
    : { rows, nullCount: 0, min: key, max: key, minIsExact: true, maxIsExact: true }
}

/** The verdict on two sets of rows together. */
export const together = (a: Verdict, b: Verdict): Verdict => (a === b ? a : 'some')

const mayIntersect = ({ reach, edge }: BoxTest, bounds: Box): boolean =>
  unwrapped(bounds, edge).some(part => reach.some(box => boxesMeet(box, part)))

export function judge(test: Test, { rows, nullCount, min, max, mayHoldNaN, box }: Facts): Verdict {
  const ofNulls = test.test === 'null' && !test.negated ? 'all' : 'none'
  if (nullCount === rows) return ofNulls

  let ofValues: Verdict = 'some'
  if (test.test === 'null') ofValues = test.negated ? 'all' : 'none'
  else if (test.test === 'box') {
    if (box && !mayIntersect(test, box)) ofValues = test.negated ? 'all' : 'none'
  } else if (test.test === 'keys') {
    ofValues = overlap(test.keys, min, max)
    if (mayHoldNaN) ofValues = together(ofValues, overlap(test.keys, NAN_KEY, NAN_KEY))
  }
  return nullCount === 0 ? ofValues : together(ofValues, ofNulls)
}
