// Plans a scan once, and counts its rows by row group, so that any of them can then be read without those before it.

import { mapAhead } from '../../src/base/look-ahead.js'
import { countRows, sliceRows } from '../../src/base/row-ranges.js'
import { countAtOrBelow } from '../../src/base/search.js'
import { Executor } from '../../src/scan/execute/executor.js'
import { buildTask } from '../../src/scan/plan/build-task.js'
import { selectRowGroups } from '../../src/scan/plan/planner.js'
import type { RowGroupSelection } from '../../src/scan/plan/row-group.js'
import { rowsOf } from '../../src/scan/query.js'
import { countMatches, type Execution } from '../../src/scan/run.js'
import { readingOf } from '../../src/scan/table.js'
import type { TaskResult } from '../../src/scan/task.js'
import type { Field } from '../../src/schema/field.js'
import { Batch, RowView } from '../../src/vector/batch.js'

const TESTED_AT_ONCE = 4

interface Counted {
  readonly selection: RowGroupSelection
  readonly matches: number
}

/** Only a row group that the filter has to test is decoded. */
function countedGroups(execution: Execution): AsyncIterator<Counted> {
  // One for all of them, which takes to workers once it has seen enough work.
  const executor = new Executor(undefined, execution.signal)
  async function count(selection: RowGroupSelection): Promise<Counted> {
    const matches = selection.filter.length === 0 ? countRows(selection.rows) : await countMatches(executor, selection)
    return { selection, matches }
  }
  const selections = selectRowGroups(execution)
  return mapAhead(selections, ({ filter }) => (filter.length > 0 ? TESTED_AT_ONCE : 1), count)
}

export class RowIndex {
  /** Those counted so far. */
  rowCount = 0
  isComplete = false
  readonly #execution: Execution
  readonly #coming: AsyncIterator<Counted>
  readonly #selections: RowGroupSelection[] = []
  readonly #starts: number[] = []

  constructor(execution: Execution) {
    this.#execution = execution
    this.#coming = countedGroups(execution)
  }

  get fields(): readonly Field[] {
    return this.#execution.query.fields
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
    const { selection, matches } = value
    if (matches === 0) return
    this.#selections.push(selection)
    this.#starts.push(this.rowCount)
    this.rowCount += matches
  }

  /** For each field, its values in the rows from `start` to `end`. */
  async read(start: number, end: number, fields: readonly Field[], signal: AbortSignal): Promise<unknown[][]> {
    const view = new RowView(fields, await readingOf(this.#execution.table, fields))
    const columns = fields.map((): unknown[] => [])
    for (let at = countAtOrBelow(this.#starts, start) - 1, row = start; row < end; at++) {
      const selection = this.#selections[at]
      const skip = row - this.#starts[at]
      const take = Math.min(end, this.#starts[at + 1] ?? this.rowCount) - row
      const results =
        selection.filter.length === 0
          ? run({ ...selection, rows: sliceRows(selection.rows, skip, take) }, fields, take, signal)
          : run({ ...selection, skip }, fields, take, signal)
      const origin = { file: selection.group.file.parquet.name, rowGroup: selection.group.index }
      row += take
      for await (const result of results) {
        for (const [i, column] of new Batch(view, result, origin).columns.entries())
          columns[i].push(...column.toArray().slice(0, row - start - columns[i].length))
      }
    }
    return columns
  }
}

async function* run(
  selection: RowGroupSelection,
  fields: readonly Field[],
  most: number,
  signal: AbortSignal,
): AsyncGenerator<TaskResult, void, void> {
  const [task, access] = await buildTask(selection, rowsOf(fields), most)
  // It is no lookup, for which bytes would be traded for requests.
  const read = [
    { ...task, requestsLeft: undefined },
    { ...access, signal },
  ] as const
  for await (const [result] of new Executor(undefined, signal).run([read])) if (result.length > 0) yield result
}
