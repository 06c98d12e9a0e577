// Cuts the planner's row groups down to a query's offsets, limits and tails. Where rows have yet to be tested, only a
// count can place them, which whoever holds the query has to run.

import { countRows, sliceRows } from '../base/row-ranges.js'
import { type FileOrder, selectRowGroups } from './plan/planner.js'
import type { Planning, RowGroupSelection } from './plan/row-group.js'
import type { Slice } from './query.js'

const ALL = Number.POSITIVE_INFINITY

/** How many of a selection's rows pass its filter, up to `most`. */
export type CountMatches = (selection: RowGroupSelection, most: number) => Promise<number>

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
  /** Those that have a filter may hold more rows than `limit`. */
  readonly selections: AsyncIterable<RowGroupSelection>
  readonly limit: number
}

type Counted = RowGroupSelection & { readonly matches?: number }

async function* cut(
  selections: AsyncIterable<Counted> | Iterable<Counted>,
  window: Window,
  { observer }: Planning,
  countMatches: CountMatches,
): AsyncGenerator<RowGroupSelection, void, void> {
  let [skip, take] = [-1, window.end - window.start]
  if (take === 0) return
  for await (const { matches: known, ...selection } of selections) {
    // `window` moves as whole files are passed over, so it is read only once the first row group has come.
    if (skip < 0) skip = window.start
    const { group, filter } = selection
    if (filter.length === 0) {
      const rows = sliceRows(selection.rows, skip, take)
      skip = Math.max(0, skip - countRows(selection.rows))
      take -= countRows(rows)
      observer?.narrowed(group, rows, 'slices')
      if (rows.length > 0) yield { group, rows, filter }
      if (take === 0) return
    } else {
      const matches = skip > 0 ? (known ?? (await countMatches(selection, skip + 1))) : ALL
      if (matches > skip) yield { ...selection, skip }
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
  for await (const selection of enoughRows > 0 ? selectRowGroups(planning, { isBackwards, enoughRows }) : []) {
    const most = isBackwards ? ALL : enoughRows - total
    const matches = selection.filter.length === 0 ? countRows(selection.rows) : await countMatches(selection, most)
    if (matches > 0) counted.push({ ...selection, matches })
    total += matches
    if (total >= enoughRows) break
  }
  if (isBackwards) counted.reverse()
  const window = windowOf(slices, total)
  return { selections: cut(counted, window, planning, countMatches), limit: window.end - window.start }
}

/** Skips the first files unopened, while their rows are known to lie before the window, which moves to make up for them. */
function skippingWholeFiles(window: Window, { query }: Planning): FileOrder['skips'] {
  let isSkipping = !query.byteRange
  return ({ dataFile: { summary }, filter }) => {
    const rows = (filter.length === 0 && summary?.rows) || ALL
    isSkipping &&= rows <= window.start
    if (isSkipping) Object.assign(window, { start: window.start - rows, end: window.end - rows })
    return isSkipping
  }
}

export async function sliceRowGroups(planning: Planning, countMatches: CountMatches): Promise<Sliced> {
  const { slices } = planning.query
  const firstTail = slices.findIndex(({ kind }) => kind === 'tail')
  if (firstTail >= 0) return withTail(planning, firstTail, countMatches)
  if (slices.length === 0) return { selections: selectRowGroups(planning), limit: ALL }
  const window = windowOf(slices, ALL)
  const order = {
    skips: window.start > 0 ? skippingWholeFiles(window, planning) : undefined,
    get enoughRows() {
      return window.end
    },
  }
  const selections = selectRowGroups(planning, order)
  return { selections: cut(selections, window, planning, countMatches), limit: window.end - window.start }
}
