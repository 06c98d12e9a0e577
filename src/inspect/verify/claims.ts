// Compares what statistics claim with what was decoded.

import type { Key } from '../../expr/keys.js'
import type { ColumnStats } from '../../expr/statistics.js'
import { statsOfChunk } from '../../expr/statistics.js'
import type { Statistics } from '../../format/metadata.js'
import { stringify } from '../../vector/stringify.js'
import type { Leaf } from '../files.js'
import { Extremes, valueOfKey } from '../values.js'

const SHOWN_CHARACTERS = 60

/** What some rows of a leaf were found to hold. */
export class Observed {
  readonly extremes: Extremes = new Extremes()
  slots = 0
  values = 0
  /** Null elements. Writers differ on whether null and empty lists are nulls as well. */
  nulls = 0

  merge(other: Observed): void {
    this.extremes.merge(other.extremes)
    this.slots += other.slots
    this.values += other.values
    this.nulls += other.nulls
  }
}

export function showKey(key: Key, { field }: Leaf): string {
  const text = stringify(valueOfKey(key, field, {}))
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text
}

export type Claims = Pick<ColumnStats, 'min' | 'max' | 'minIsExact' | 'maxIsExact'> &
  Pick<Statistics, 'nullCount' | 'nanCount'>

/** The bounds that other readers believe, among which are some that a scan knows to distrust. */
export function claimedBounds(statistics: Statistics, leaf: Leaf): Claims {
  const believed = { ...leaf, quirks: { ...leaf.quirks, misorderedDecimalBounds: false } }
  const stats = statsOfChunk(statistics, 0, believed)
  if (stats.min !== undefined || stats.max !== undefined) return stats
  // A scan ignores a minimum that is above its maximum.
  const { min, max, minValue, maxValue } = statistics
  const crossed = statsOfChunk({ min: max, max: min, minValue: maxValue, maxValue: minValue }, 0, believed)
  return crossed.min === undefined || crossed.min === crossed.max ? {} : { min: crossed.max, max: crossed.min }
}

/** Whether the pages' bounds rise or fall as their index says. Readers search such an index by halves. */
export function keepsOrder(pages: readonly Claims[], order: 'ascending' | 'descending'): boolean {
  const isInOrder = (a?: Key, b?: Key): boolean =>
    a === undefined || b === undefined || (order === 'ascending' ? a <= b : a >= b)
  return pages.slice(1).every(({ min, max }, i) => isInOrder(pages[i].min, min) && isInOrder(pages[i].max, max))
}

/** Completes "the statistics give …" for the first claim that is false. */
export function falseClaim(claims: Claims, observed: Observed, leaf: Leaf): string | undefined {
  const { nullCount = -1, nanCount, min, max, minIsExact, maxIsExact } = claims
  const { extremes, slots, values, nulls } = observed
  // Some writers say -1 for a count that they did not take.
  if (nullCount >= 0 && (nullCount < nulls || nullCount > slots - values))
    return `${nullCount} nulls, but there are ${slots - values}`
  if (nanCount !== undefined && nanCount !== extremes.nans) return `${nanCount} NaNs, but there are ${extremes.nans}`
  const { min: least, max: greatest } = extremes
  if (min !== undefined && least !== undefined && (minIsExact ? min !== least : min > least))
    return `the minimum ${showKey(min, leaf)}, but it is ${showKey(least, leaf)}`
  if (max !== undefined && greatest !== undefined && (maxIsExact ? max !== greatest : max < greatest))
    return `the maximum ${showKey(max, leaf)}, but it is ${showKey(greatest, leaf)}`
  return undefined
}
