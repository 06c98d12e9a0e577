import type { RowRanges } from '../../base/row-ranges.js'
import type { RowSelection } from '../../decode/selection.js'

/** Runs of rows that are closer than this, as deletes leave them, are read together. */
const MAX_GAP = 2048

/** Walks ranges of rows a stretch at a time. */
export class Stretches {
  readonly #ranges: RowRanges
  #run = 0
  /** The next row that is wanted, if there is one. */
  start: number | undefined

  constructor(ranges: RowRanges) {
    this.#ranges = ranges
    this.start = ranges[0]
  }

  /** The wanted rows among at most `most` from `start` on, which moves past them. */
  take(most: number): RowSelection {
    const ranges = this.#ranges
    const start = this.start as number
    const limit = start + most
    const first = this.#run
    let last = first
    while (ranges[last + 2] < limit && ranges[last + 2] - ranges[last + 1] <= MAX_GAP) last += 2
    const end = Math.min(ranges[last + 1], limit)
    this.#run = end < ranges[last + 1] ? last : last + 2
    this.start = end < ranges[last + 1] ? end : ranges[last + 2]
    if (last === first) return { span: end - start }

    const rows = new Int32Array(end - start)
    let count = 0
    for (let run = first; run <= last; run += 2) {
      const to = Math.min(ranges[run + 1], end) - start
      for (let row = Math.max(ranges[run] - start, 0); row < to; row++) rows[count++] = row
    }
    return { span: end - start, rows: rows.subarray(0, count) }
  }
}
