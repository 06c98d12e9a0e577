// Plans a scan once, and counts its rows by row group, so that any of them can then be read without those before it.

import { countRows, sliceRows } from '../../src/base/row-ranges.js'
import { countAtOrBelow } from '../../src/base/search.js'
import type { Execution } from '../../src/scan/execute.js'
import { buildJob, type Goal } from '../../src/scan/plan/build-task.js'
import { candidatesOf } from '../../src/scan/plan/candidates.js'
import type { Candidate } from '../../src/scan/plan/planning.js'
import type { TaskResult } from '../../src/scan/task.js'
import { Dispatcher } from '../../src/scan/threads/dispatcher.js'
import type { Field } from '../../src/schema/field.js'
import { Batch, RowView } from '../../src/vector/batch.js'

export class RowIndex {
  /** Those counted so far. */
  rowCount = 0
  isComplete = false
  readonly #execution: Execution
  readonly #coming: AsyncIterator<Candidate>
  /** One for all the counting, which takes to workers once it has seen enough work. */
  readonly #counter: Dispatcher
  readonly #candidates: Candidate[] = []
  readonly #starts: number[] = []

  constructor(execution: Execution) {
    this.#execution = execution
    this.#coming = candidatesOf(execution, { isBackwards: false, enoughRows: Number.POSITIVE_INFINITY })
    this.#counter = new Dispatcher(undefined, execution.signal)
  }

  get fields(): readonly Field[] {
    return this.#execution.query.output
  }

  get bytesRead(): number {
    return this.#execution.keeper.stats.bytesRead
  }

  /** Counts one more row group. Only one that the filter has to test is decoded. */
  async advance(): Promise<void> {
    const { done, value: candidate } = await this.#coming.next()
    if (done) {
      this.isComplete = true
      return
    }
    let matches = 0
    if (candidate.filter.length === 0) matches = countRows(candidate.rows)
    else
      for await (const [{ length }] of this.#counter.run([await buildJob(candidate, { output: [] })])) matches += length
    if (matches === 0) return
    this.#candidates.push(candidate)
    this.#starts.push(this.rowCount)
    this.rowCount += matches
  }

  /** For each field, its values in the rows from `start` to `end`. */
  async read(start: number, end: number, fields: readonly Field[], signal: AbortSignal): Promise<unknown[][]> {
    const view = new RowView(fields, this.#execution.query.table.values)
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
  for await (const [result] of new Dispatcher(undefined, signal).run([read])) yield result
}
