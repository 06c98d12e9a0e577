// Turns offsets, limits and tails into the candidates that hold the rows wanted.

import { countRows, sliceRows } from '../../base/row-ranges.js'
import type { Slice } from '../query.js'
import { candidatesOf } from './candidates.js'
import type { Candidate, Planning } from './planning.js'

const ALL = Number.POSITIVE_INFINITY

/** How many of a candidate's rows pass its filter, up to `most`. */
export type CountMatches = (candidate: Candidate, most: number) => Promise<number>

interface Window {
  start: number
  end: number
}

/** The positions that the slices leave of `total` rows. */
export function windowOf(slices: readonly Slice[], total: number): Window {
  let [start, end] = [0, total]
  for (const { kind, rows } of slices) {
    if (kind === 'offset') start = Math.min(start + rows, end)
    else if (kind === 'limit') end = Math.min(start + rows, end)
    else start = Math.max(start, end - rows)
  }
  return { start, end }
}

export interface Sliced {
  readonly candidates: AsyncIterable<Candidate> | Iterable<Candidate>
  /** The most rows that may be returned. Candidates with a filter can give more. */
  readonly take: number
}

type Counted = Candidate & { readonly matches?: number }

async function* cut(
  candidates: AsyncIterable<Counted> | Iterable<Counted>,
  window: Window,
  { observer }: Planning,
  countMatches: CountMatches,
): AsyncGenerator<Candidate, void, void> {
  let [skip, take] = [-1, window.end - window.start]
  if (take === 0) return
  for await (const { matches: known, ...candidate } of candidates) {
    // Only now is it known how many rows were passed in whole files.
    if (skip < 0) skip = window.start
    const { group, filter } = candidate
    if (filter.length === 0) {
      const rows = sliceRows(candidate.rows, skip, take)
      skip = Math.max(0, skip - countRows(candidate.rows))
      take -= countRows(rows)
      observer?.narrowed(group, rows, 'slices')
      if (rows.length > 0) yield { group, rows, filter }
      if (take === 0) return
    } else {
      const matches = skip > 0 ? (known ?? (await countMatches(candidate, skip + 1))) : ALL
      if (matches > skip) yield { ...candidate, skip }
      skip = Math.max(0, skip - matches)
    }
  }
}

/**
 * A tail is counted from the end, unless a limit before it has put that elsewhere. Counting stops once there are as
 * many rows as the slices can tell apart.
 */
async function withTail(planning: Planning, firstTail: number, countMatches: CountMatches): Promise<Sliced> {
  const { slices } = planning.query
  const before = windowOf(slices.slice(0, firstTail), ALL)
  const isBackwards = before.end === ALL
  const enoughRows = isBackwards ? before.start + slices[firstTail].rows : before.end
  const counted: Counted[] = []
  let total = 0
  for await (const candidate of enoughRows > 0 ? candidatesOf(planning, { isBackwards, enoughRows }) : []) {
    const most = isBackwards ? ALL : enoughRows - total
    const matches = candidate.filter.length === 0 ? countRows(candidate.rows) : await countMatches(candidate, most)
    if (matches > 0) counted.push({ ...candidate, matches })
    total += matches
    if (total >= enoughRows) break
  }
  if (isBackwards) counted.reverse()
  const window = windowOf(slices, total)
  return { candidates: cut(counted, window, planning, countMatches), take: window.end - window.start }
}

/** Passes the first files unopened, while their rows are known to lie before the window, which moves to make up for them. */
function filePasser(window: Window, { query }: Planning): Planning['settles'] {
  let isPassing = !query.byteRange
  return ({ dataFile: { summary }, filter }) => {
    const rows = (filter.length === 0 && summary?.rows) || ALL
    isPassing &&= rows <= window.start
    if (isPassing) Object.assign(window, { start: window.start - rows, end: window.end - rows })
    return isPassing
  }
}

export async function sliceCandidates(planning: Planning, countMatches: CountMatches): Promise<Sliced> {
  const { slices } = planning.query
  const firstTail = slices.findIndex(({ kind }) => kind === 'tail')
  if (firstTail >= 0) return withTail(planning, firstTail, countMatches)
  const window = windowOf(slices, ALL)
  const settles = window.start > 0 ? filePasser(window, planning) : planning.settles
  const order = {
    isBackwards: false,
    get enoughRows() {
      return window.end
    },
  }
  const candidates = candidatesOf({ ...planning, settles }, order)
  return { candidates: cut(candidates, window, planning, countMatches), take: window.end - window.start }
}
