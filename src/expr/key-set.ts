import { take } from '../vector/take.js'
import { type BytesVector, byteSize, noNulls } from '../vector/vector.js'
import { type Key, type KeyKind, type KeyVector, keyAt, packByteKeys, packKeys } from './keys.js'

/** A key, or an infinity for a place before or after them all. */
export type Cut = Key | number

/** The keys equal to a literal are those from `from` up to, but not including, `to`: one, or none. */
export interface Placement {
  readonly from: Cut
  readonly to: Cut
}

/** Intervals of keys, or a list of them: what every comparison, `BETWEEN`, `IN` and prefix comes down to. Plain data. */
export interface KeySet {
  /** Whether the keys below the first bound are in the set. */
  readonly startsInside: boolean
  /** Ascending keys, from each of which membership is the opposite. */
  readonly bounds: KeyVector
  /** Makes it the opposite at the bounds alone, as for `=` and `IN`. */
  readonly isList?: boolean
  /**
   * Present on a long list of strings, whose bounds are left unsorted and may repeat: some of them, ascending from the least to
   * the greatest. Sorting them all takes longer than most scans, so it waits until these fail to settle a question.
   */
  readonly sample?: KeyVector
}

export type Verdict = 'none' | 'some' | 'all'

export const BEFORE_ALL = Number.NEGATIVE_INFINITY
export const AFTER_ALL = Number.POSITIVE_INFINITY

export function isBefore(a: Cut, b: Cut): boolean {
  return a !== b && (a === BEFORE_ALL || b === AFTER_ALL || (typeof a === typeof b && a < b))
}

/** The keys in one interval. */
export function keySetOf({ from, to }: Placement, kind: KeyKind): KeySet {
  const cuts = isBefore(from, to) ? [from, to] : []
  const keys = cuts.filter(cut => typeof cut !== 'number')
  return { startsInside: cuts[0] === BEFORE_ALL, bounds: packKeys(keys, kind) }
}

/** A sort word's low half is a string's position, below how many bytes it has left, up to five. */
const POSITION_BITS = 29
const POSITION_MASK = 2 ** POSITION_BITS - 1
const REPEATED = 2 ** 32 - 1

/** It sorts words made of four bytes of each, and then each run of equal words. That is several times as fast as comparing. */
function distinctBytes(keys: BytesVector): KeyVector {
  const { offsets, values, length } = keys
  const words = new BigUint64Array(length)
  const halves = new Uint32Array(words.buffer)
  for (let i = 0; i < length; i++) halves[2 * i] = i
  const isAlike = (a: number, b: number): boolean =>
    halves[2 * a + 1] === halves[2 * b + 1] && (halves[2 * a] ^ halves[2 * b]) >>> POSITION_BITS === 0
  for (const runs = [0, length, 0]; runs.length > 0; ) {
    const [start, end, depth] = runs.splice(-3)
    let isMixed = false
    for (let i = start; i < end; i++) {
      const position = halves[2 * i] & POSITION_MASK
      const from = offsets[position] + depth
      const left = Math.min(offsets[position + 1] - from, 5)
      let word = 0
      for (let at = 0; at < 4; at++) word = (word << 8) | (at < left ? values[from + at] : 0)
      halves[2 * i] = (left << POSITION_BITS) | position
      halves[2 * i + 1] = word
      isMixed ||= !isAlike(start, i)
    }
    if (isMixed) words.subarray(start, end).sort()
    for (let first = start, next = start + 1; first < end; first = next++) {
      const goesOn = halves[2 * first] >>> POSITION_BITS === 5
      for (; next < end && isAlike(first, next); next++) if (!goesOn) halves[2 * next] = REPEATED
      if (goesOn && next - first > 1) runs.push(first, next, depth + 4)
    }
  }
  let count = 0
  for (let i = 0; i < length; i++) if (halves[2 * i] !== REPEATED) halves[count++] = halves[2 * i] & POSITION_MASK
  return take(keys, new Int32Array(words.buffer, 0, count)) as BytesVector
}

function distinctWords(words: BigInt64Array): KeyVector {
  let length = 0
  words.sort()
  for (let i = 0; i < words.length; i++) if (i === 0 || words[i] !== words[length - 1]) words[length++] = words[i]
  return { kind: 'fixed', ...noNulls(length), values: words.subarray(0, length) }
}

/** Copying a list of this size takes about a millisecond. */
export const LONG_LIST_BYTES = 1 << 19

/** The long lists that were made on this thread, and so last for all of a scan's tasks. */
export const longLists: WeakSet<KeyVector> = new WeakSet()

/** The set of the items' keys. It keeps no object for each item, since there may be millions. */
export function keyListOf<T>(items: readonly T[], keyOf: (item: T) => Key | undefined, kind: KeyKind): KeySet {
  const keys: { [index: number]: Key } = kind === 'word' ? new BigInt64Array(items.length) : []
  let count = 0
  for (const item of items) {
    const key = keyOf(item)
    if (key !== undefined) keys[count++] = key
  }
  const isWords = keys instanceof BigInt64Array
  const bounds = isWords ? distinctWords(keys.subarray(0, count)) : packByteKeys(keys as string[])
  const list = { startsInside: false, bounds, isList: true }
  if (byteSize(bounds) < LONG_LIST_BYTES)
    return isWords ? list : { ...list, bounds: distinctBytes(bounds as BytesVector) }
  longLists.add(bounds)
  return isWords ? list : { ...list, sample: sampleOf(keys as string[]) }
}

const SAMPLED_KEYS = 4096

function sampleOf(keys: readonly string[]): KeyVector {
  const step = Math.ceil(keys.length / SAMPLED_KEYS)
  const sample = [keys[0], keys[0]]
  for (let i = 0; i < keys.length; i++) {
    if (keys[i] < sample[0]) sample[0] = keys[i]
    else if (keys[i] > sample[1]) sample[1] = keys[i]
    if (i % step === 0) sample.push(keys[i])
  }
  return distinctBytes(packByteKeys(sample))
}

const sortedLists = new WeakMap<KeyVector, KeyVector>()

export function sortedBounds({ bounds, sample }: KeySet): KeyVector {
  if (sample && !sortedLists.has(bounds)) sortedLists.set(bounds, distinctBytes(bounds as BytesVector))
  return sortedLists.get(bounds) ?? bounds
}

export const complement = (set: KeySet): KeySet => ({ ...set, startsInside: !set.startsInside })

/** The only keys that are in the set, if it lists them. */
export const pointsOf = ({ isList, startsInside, bounds }: KeySet): KeyVector | undefined =>
  isList && !startsInside ? bounds : undefined

/** How many ascending bounds are below a key, or with `orAt` at most that. */
export function rankOf(bounds: KeyVector, key: Key, orAt: boolean): number {
  let low = 0
  for (let high = bounds.length; low < high; ) {
    const middle = (low + high) >>> 1
    const bound = keyAt(bounds, middle) as Key
    if (orAt ? bound <= key : bound < key) low = middle + 1
    else high = middle
  }
  return low
}

/** Whether the keys from `min` to `max` are all below a list's least, or above its greatest. */
export function isApart({ bounds, sample = bounds }: KeySet, min: Key | undefined, max: Key | undefined): boolean {
  return (
    (min !== undefined && min > (keyAt(sample, sample.length - 1) as Key)) ||
    (max !== undefined && max < (keyAt(sample, 0) as Key))
  )
}

/** How many of the keys from `min` to `max` are in the set. A missing end is unbounded. */
export function overlap(set: KeySet, min: Key | undefined, max: Key | undefined): Verdict {
  if (set.sample) {
    const verdict = overlap({ ...set, bounds: set.sample, sample: undefined }, min, max)
    if (verdict !== (set.startsInside ? 'all' : 'none') || isApart(set, min, max)) return verdict
  }
  const bounds = sortedBounds(set)
  const first = min === undefined ? 0 : rankOf(bounds, min, !set.isList)
  const count = (max === undefined ? bounds.length : rankOf(bounds, max, true)) - first
  // A list may have every key there is between the two.
  const isFull = typeof min === 'bigint' ? min + BigInt(count - 1) === max : min !== undefined && min === max
  if (count !== 0 && !(set.isList && isFull)) return 'some'
  return (set.isList ? count > 0 : first % 2 === 1) !== set.startsInside ? 'all' : 'none'
}
