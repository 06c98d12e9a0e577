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
  for (const [start, end] of runsOf(ranges)) count += end - start
  return count
}

export function union(a: RowRanges, b: RowRanges): RowRanges {
  const united: number[] = []
  for (const [start, end] of [...runsOf(a), ...runsOf(b)].sort((x, y) => x[0] - y[0])) appendRun(united, start, end)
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
  const sliced: number[] = []
  for (const [start, end] of runsOf(ranges)) {
    const from = Math.min(start + skip, end)
    const to = Math.min(from + take, end)
    appendRun(sliced, from, to)
    skip -= from - start
    take -= to - from
  }
  return sliced
}
