import { countAtOrBelow } from './search.js'

/** Ascending starts and ends of runs of rows, alternating. Runs are not empty and do not touch. Plain data. */
export type RowRanges = readonly number[]

export function* runsOf(ranges: RowRanges): Generator<[start: number, end: number]> {
  for (let i = 0; i < ranges.length; i += 2) yield [ranges[i], ranges[i + 1]]
}

/** Adds a run that starts no earlier than the last one does. */
export function appendRun(ranges: number[], start: number, end: number): void {
  const last = ranges.length - 1
  if (start >= end) return
  if (last > 0 && start <= ranges[last]) ranges[last] = Math.max(ranges[last], end)
  else ranges.push(start, end)
}

export function countRows(ranges: RowRanges): number {
  let count = 0
  for (let i = 0; i < ranges.length; i += 2) count += ranges[i + 1] - ranges[i]
  return count
}

export function union(a: RowRanges, b: RowRanges): RowRanges {
  const united: number[] = []
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (j === b.length || a[i] < b[j]) appendRun(united, a[i++], a[i++])
    else appendRun(united, b[j++], b[j++])
  }
  return united
}

export function unionOfAll(all: readonly RowRanges[]): RowRanges {
  const half = all.length >> 1
  return all.length > 1 ? union(unionOfAll(all.slice(0, half)), unionOfAll(all.slice(half))) : (all[0] ?? [])
}

/** Of the `count` rows from `first` on, those outside the ranges, counted from `first`. */
export function rowsOutside(ranges: RowRanges, first: number, count: number): RowRanges {
  const outside: number[] = []
  let start = 0
  for (let i = countAtOrBelow(ranges, first) & ~1; ranges[i] < first + count; i += 2) {
    appendRun(outside, start, ranges[i] - first)
    start = ranges[i + 1] - first
  }
  appendRun(outside, start, count)
  return outside
}

export function intersection(a: RowRanges, b: RowRanges): RowRanges {
  const shared: number[] = []
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    appendRun(shared, Math.max(a[i], b[j]), Math.min(a[i + 1], b[j + 1]))
    if (a[i + 1] < b[j + 1]) i += 2
    else j += 2
  }
  return shared
}

/** Leaves out the first `skip` rows, and keeps at most `take` of the rest. */
export function sliceRows(ranges: RowRanges, skip: number, take: number): RowRanges {
  const sliced: number[] = []
  for (let i = 0; i < ranges.length && take > 0; i += 2) {
    const from = Math.min(ranges[i] + skip, ranges[i + 1])
    const to = Math.min(from + take, ranges[i + 1])
    appendRun(sliced, from, to)
    skip -= from - ranges[i]
    take -= to - from
  }
  return sliced
}
