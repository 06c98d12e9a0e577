// Finds where in the files the row at a position is. It counts the rows that pass in each file or row group, by metadata
// where that can tell, and then looks only into those that hold a wanted row.

import { CorruptFileError } from '../../base/errors.js'
import { appendRun, countRows, type RowRanges } from '../../base/row-ranges.js'
import { wordAt } from '../../vector/numbers.js'
import { type FixedVector, halvesOf, type Vector, type VectorBatch } from '../../vector/vector.js'
import { Executor } from '../execute/executor.js'
import { buildTask } from '../plan/build-task.js'
import { selectRowGroups } from '../plan/planner.js'
import type { RowGroupSelection } from '../plan/row-group.js'
import { rowsOf } from '../query.js'
import type { Execution } from '../run.js'
import type { DataFile, ListedFile, ListRequest } from '../table.js'
import type { PlannedTask, Task } from '../task.js'
import { fetched, ROW, ROW_NUMBER, reordered } from './fetch.js'
import { inReadingOrder, PositionCursor } from './positions.js'

interface CountedGroup {
  readonly selection: RowGroupSelection
  count: number
}

interface CountedFile {
  readonly listed: ListedFile
  /** The rows of this file and of those before it that were counted by their summaries. */
  readonly summarised: number
  /** Present if its summary has counted it. It then stays unopened unless it holds a wanted row. */
  readonly count?: number
  readonly groups: CountedGroup[]
}

/** The rows at some ascending positions among `ranges`. */
function rowsAmong(ranges: RowRanges, positions: Float64Array): RowRanges {
  const rows: number[] = []
  let [run, before] = [0, 0]
  for (const position of positions) {
    for (; position - before >= ranges[run + 1] - ranges[run]; run += 2) before += ranges[run + 1] - ranges[run]
    const row = ranges[run] + position - before
    appendRun(rows, row, row + 1)
  }
  return rows
}

export class RowCounts {
  /** The number of rows that pass. Counting may have stopped once it had enough. */
  total = 0
  /** False if some rows had to be tested, which is not done for `explain`. */
  isKnown = true
  readonly #planning: Execution
  readonly #executor: Executor | undefined
  readonly #files = new Map<DataFile, CountedFile>()

  private constructor(planning: Execution) {
    this.#planning = planning
    this.#executor = planning.observer ? undefined : new Executor(planning.threads, planning.signal)
  }

  /** Counts the first `enough` rows at least, whatever the query's order and slices. No more than `wanted` will be read. */
  static async of(planning: Execution, enough: number, wanted: number): Promise<RowCounts> {
    // Under a slice, deleted rows are always gaps in the ranges, and a file may expand to more than a full scan may read.
    const query = { ...planning.query, slices: [{ kind: 'limit', rows: wanted } as const] }
    const counts = new RowCounts({ ...planning, query })
    await counts.#count(enough)
    for (const { count = 0, groups } of counts.#files.values())
      counts.total += groups.reduce((sum, group) => sum + group.count, count)
    return counts
  }

  /** The query's outputs for the rows at these positions, in their order. */
  async *rowsAt(given: Float64Array): AsyncIterable<VectorBatch> {
    const { positions, reordering } = inReadingOrder(given)
    yield* reordered(fetched(this.#planning, await this.locate(positions)), reordering, this.#planning)
  }

  /** For when a row that was counted is not there. */
  mismatch(): CorruptFileError {
    return new CorruptFileError("the table's files have fewer rows than its metadata says")
  }

  /** The rows at these ascending, different positions, with nothing left to test. */
  async locate(positions: Float64Array): Promise<RowGroupSelection[]> {
    const cursor = new PositionCursor(positions)
    const inFiles = new Map<DataFile, PositionCursor>()
    const found = new Map<DataFile, { selection: RowGroupSelection; positions: Float64Array }[]>()
    function look(selection: RowGroupSelection, positions: Float64Array): void {
      if (positions.length > 0) found.get(selection.group.file.dataFile)?.push({ selection, positions })
    }

    const unopened: ListedFile[] = []
    for (const [dataFile, { listed, count, groups }] of this.#files) {
      found.set(dataFile, [])
      for (const group of groups) look(group.selection, cursor.within(group.count))
      const own = cursor.within(count ?? 0)
      if (own.length === 0) continue
      inFiles.set(dataFile, new PositionCursor(own))
      unopened.push(listed)
    }
    for await (const selection of selectRowGroups({ ...this.#planning, listed: unopened })) {
      const inFile = inFiles.get(selection.group.file.dataFile) as PositionCursor
      look(selection, inFile.within(countRows(selection.rows)))
    }

    const located: RowGroupSelection[] = []
    const searches = new Map<Task, { cursor: PositionCursor; rows: number[] }>()
    async function* tasks(): AsyncGenerator<PlannedTask, void, void> {
      for (const { selection, positions } of [...found.values()].flat()) {
        const { group, filter } = selection
        const rows: number[] = []
        located.push({ group, rows: filter.length > 0 ? rows : rowsAmong(selection.rows, positions), filter: [] })
        if (filter.length === 0) continue
        const [task, access] = await buildTask(selection, rowsOf([]), positions[positions.length - 1] + 1)
        const numbered = { ...task, outputs: [ROW_NUMBER], generated: [...task.generated, { field: ROW, firstRow: 0 }] }
        searches.set(numbered, { cursor: new PositionCursor(positions), rows })
        yield [numbered, access]
      }
    }
    await this.#run(tasks(), (task, length, [numbers]) => {
      const search = searches.get(task)
      if (!search || length === 0) return
      const halves = halvesOf((numbers as FixedVector).values)
      for (const position of search.cursor.within(length)) {
        const row = wordAt(halves, position)
        appendRun(search.rows, row, row + 1)
      }
    })
    if (located.reduce((sum, { rows }) => sum + countRows(rows), 0) < positions.length) throw this.mismatch()
    return located
  }

  /** `use` is true once it has had enough. */
  async #run(
    tasks: AsyncGenerator<PlannedTask, void, void>,
    use: (task: Task, passed: number, vectors: readonly Vector[]) => boolean | undefined,
  ): Promise<void> {
    if (!this.#executor) {
      this.isKnown = (await tasks.next()).done === true
      await tasks.return()
      return
    }
    for await (const [{ passed, vectors }, task] of this.#executor.run(tasks)) {
      this.#planning.keeper.advance(0)
      if (use(task, passed, vectors)) return
    }
  }

  async #count(enough: number): Promise<void> {
    const planning = this.#planning
    const { table, query, listed: given } = planning
    const files = this.#files
    /** The files that no summary counts. */
    async function* list(request: ListRequest): AsyncGenerator<ListedFile, void, void> {
      let summarised = 0
      for await (const listed of given ?? table.list(request, false)) {
        const count = listed.filter.length === 0 && !query.byteRange ? listed.dataFile.summary?.rows : undefined
        summarised += count ?? 0
        files.set(listed.dataFile, { listed, summarised, count, groups: [] })
        if (count === undefined) yield listed
        else if (summarised >= enough) return
      }
    }

    /** For each task, its row group, and how many rows before that needed no test. */
    const tested = new Map<Task, { group: CountedGroup; before: number }>()
    let [untested, passed] = [0, 0]
    async function* tasks(): AsyncGenerator<PlannedTask, void, void> {
      const unsummarised = { ...planning, table: { ...table, list }, listed: undefined }
      for await (const selection of selectRowGroups(unsummarised, { enoughRows: enough })) {
        const { summarised, groups } = files.get(selection.group.file.dataFile) as CountedFile
        const group = { selection, count: selection.filter.length > 0 ? 0 : countRows(selection.rows) }
        groups.push(group)
        untested += group.count
        if (selection.filter.length > 0) {
          const planned = await buildTask(selection, rowsOf([]), enough)
          tested.set(planned[0], { group, before: summarised + untested })
          yield planned
        }
        if (summarised + untested + passed >= enough) return
      }
    }
    await this.#run(tasks(), (task, count) => {
      const { group, before } = tested.get(task) as { group: CountedGroup; before: number }
      group.count += count
      passed += count
      return before + passed >= enough
    })
  }
}
