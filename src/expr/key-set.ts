import { countAtOrBelow } from '../base/search.js'
import { type Key, type KeyKind, parseKey } from './keys.js'

/** A key, or an infinity for a place before or after them all. */
export type Cut = Key | number

/** The keys equal to a literal are those from `from` up to, but not including, `to`: one, or none. */
export interface Placement {
  readonly from: Cut
  readonly to: Cut
}

/** Any union of intervals of keys: what every comparison, `BETWEEN`, `IN` and prefix comes down to. Plain data. */
export interface KeySet {
  readonly kind: KeyKind
  /** Whether the keys below the first bound are in the set. */
  readonly startsInside: boolean
  /** Ascending keys, as text, from each of which membership is the opposite. */
  readonly bounds: readonly string[]
}

export type Verdict = 'none' | 'some' | 'all'

export const BEFORE_ALL = Number.NEGATIVE_INFINITY
export const AFTER_ALL = Number.POSITIVE_INFINITY

export function isBefore(a: Cut, b: Cut): boolean {
  return a !== b && (a === BEFORE_ALL || b === AFTER_ALL || (typeof a === typeof b && a < b))
}

const parsedBounds = new WeakMap<readonly string[], readonly Key[]>()

export function keySetOf(intervals: readonly Placement[], kind: KeyKind): KeySet {
  const cuts: Cut[] = []
  const ordered = intervals.filter(({ from, to }) => isBefore(from, to))
  for (const { from, to } of ordered.sort((a, b) => (isBefore(a.from, b.from) ? -1 : a.from === b.from ? 0 : 1))) {
    const last = cuts.length - 1
    if (last < 0 || isBefore(cuts[last], from)) cuts.push(from, to)
    else if (isBefore(cuts[last], to)) cuts[last] = to
  }
  const keys = cuts.filter(cut => typeof cut !== 'number')
  const bounds = keys.map(String)
  parsedBounds.set(bounds, keys)
  return { kind, startsInside: cuts[0] === BEFORE_ALL, bounds }
}

export const complement = (set: KeySet): KeySet => ({ ...set, startsInside: !set.startsInside })

export function boundKeys({ bounds, kind }: KeySet): readonly Key[] {
  const keys = parsedBounds.get(bounds) ?? bounds.map(bound => parseKey(bound, kind))
  parsedBounds.set(bounds, keys)
  return keys
}

/** The smallest interval that holds a set of bounded intervals. */
export function hullOf(set: KeySet): KeySet {
  return {
    ...set,
    bounds: set.bounds.length % 2 ? set.bounds.slice(0, 1) : [set.bounds[0], set.bounds.at(-1) as string],
  }
}

/** How many of the keys from `min` to `max` are in the set. A missing end is unbounded. */
export function overlap(set: KeySet, min: Key | undefined, max: Key | undefined): Verdict {
  const keys = boundKeys(set)
  const first = min === undefined ? 0 : countAtOrBelow(keys, min)
  const last = max === undefined ? keys.length : countAtOrBelow(keys, max)
  if (first !== last) return 'some'
  return (first % 2 === 1) !== set.startsInside ? 'all' : 'none'
}
