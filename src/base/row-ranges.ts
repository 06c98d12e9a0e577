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
  let first = 0
  for (; first < ranges.length && ranges[first + 1] - ranges[first] <= skip; first += 2)
    skip -= ranges[first + 1] - ranges[first]
  if (first === ranges.length || take <= 0) return []
  let last = first
  for (take += skip; last + 2 < ranges.length && ranges[last + 1] - ranges[last] < take; last += 2)
    take -= ranges[last + 1] - ranges[last]
  const sliced = ranges.slice(first, last + 2)
  sliced[sliced.length - 1] = Math.min(ranges[last] + take, ranges[last + 1])
  sliced[0] += skip
  return sliced
}
