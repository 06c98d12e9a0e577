// Plans a scan once, and counts its rows by row group, so that any of them can then be read without those before it.

import { mapAhead } from '../../src/base/map-ahead.js'
import { countRows, sliceRows } from '../../src/base/row-ranges.js'
import { countAtOrBelow } from '../../src/base/search.js'
import type { Execution } from '../../src/scan/execute.js'
import { buildJob, type Goal } from '../../src/scan/plan/build-task.js'
import { candidatesOf } from '../../src/scan/plan/candidates.js'
import type { Candidate } from '../../src/scan/plan/planning.js'
import { readingOf } from '../../src/scan/reading.js'
import type { TaskResult } from '../../src/scan/task.js'
import { Dispatcher } from '../../src/scan/threads/dispatcher.js'
import type { Field } from '../../src/schema/field.js'
import { Batch, RowView } from '../../src/vector/batch.js'

const TESTED_AT_ONCE = 4

interface Counted {
  readonly candidate: Candidate
  readonly matches: number
}

/** Only a row group that the filter has to test is decoded. */
function countedGroups(execution: Execution): AsyncIterator<Counted> {
  // One for all of them, which takes to workers once it has seen enough work.
  const dispatcher = new Dispatcher(undefined, execution.signal)
  async function count(candidate: Candidate): Promise<Counted> {
    if (candidate.filter.length === 0) return { candidate, matches: countRows(candidate.rows) }
    let matches = 0
    for await (const [{ length }] of dispatcher.run([await buildJob(candidate, { output: [] })])) matches += length
    return { candidate, matches }
  }
  const candidates = candidatesOf(execution, { isBackwards: false, enoughRows: Number.POSITIVE_INFINITY })
  return mapAhead(candidates, ({ filter }) => (filter.length > 0 ? TESTED_AT_ONCE : 1), count)
}

export class RowIndex {
  /** Those counted so far. */
  rowCount = 0
  isComplete = false
  readonly #execution: Execution
  readonly #coming: AsyncIterator<Counted>
  readonly #candidates: Candidate[] = []
  readonly #starts: number[] = []

  constructor(execution: Execution) {
    this.#execution = execution
    this.#coming = countedGroups(execution)
  }

  get fields(): readonly Field[] {
    return this.#execution.query.output
  }

  get bytesRead(): number {
    return this.#execution.keeper.stats.bytesRead
  }

  /** Counts one more row group. */
  async advance(): Promise<void> {
    const { done, value } = await this.#coming.next()
    if (done) {
      this.isComplete = true
      return
    }
    const { candidate, matches } = value
    if (matches === 0) return
    this.#candidates.push(candidate)
    this.#starts.push(this.rowCount)
    this.rowCount += matches
  }

  /** For each field, its values in the rows from `start` to `end`. */
  async read(start: number, end: number, fields: readonly Field[], signal: AbortSignal): Promise<unknown[][]> {
    const view = new RowView(fields, await readingOf(this.#execution.query.table, fields))
    const columns = fields.map((): unknown[] => [])
    for (let at = countAtOrBelow(this.#starts, start) - 1, row = start; row < end; at++) {
      const candidate = this.#candidates[at]
      const skip = row - this.#starts[at]
      const take = Math.min(end, this.#starts[at + 1] ?? this.rowCount) - row
      const results =
        candidate.filter.length === 0
          ? run({ ...candidate, rows: sliceRows(candidate.rows, skip, take) }, { output: fields }, signal)
          : run({ ...candidate, skip }, { output: fields, take }, signal)
      const origin = { file: candidate.group.file.parquet.name, rowGroup: candidate.group.index }
      row += take
      for await (const result of results) {
        for (const [i, column] of new Batch(view, result, origin).columns.entries())
          columns[i].push(...column.toArray().slice(0, row - start - columns[i].length))
      }
    }
    return columns
  }
}

async function* run(candidate: Candidate, goal: Goal, signal: AbortSignal): AsyncGenerator<TaskResult, void, void> {
  const job = await buildJob(candidate, goal)
  // It is no lookup, for which bytes would be traded for requests.
  const read = { ...job, access: { ...job.access, signal }, requestsLeft: undefined }
  for await (const [result] of new Dispatcher(undefined, signal).run([read])) if (result.length > 0) yield result
}
