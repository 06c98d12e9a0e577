// The search for a top-N over files. It visits the most promising row groups first, and skips those whose statistics show that
// they cannot beat the bound. Where a row is in the source is the last of its keys, so the order of the visits decides no tie.

import { countCores } from '../../base/platform.js'
import type { ColumnRef, ConstantValue, Value } from '../../expr/expression.js'
import { AFTER_ALL, BEFORE_ALL, type Cut, isBefore } from '../../expr/key-set.js'
import { KEY_TYPES } from '../../expr/keys.js'
import { type ColumnStats, constantStats } from '../../expr/statistics.js'
import { compute } from '../computing.js'
import { buildTask } from '../plan/build-task.js'
import { selectRowGroups } from '../plan/planner.js'
import { byPageIndex, trustedStats } from '../plan/prune.js'
import type { RowGroupSelection } from '../plan/row-group.js'
import { trustsType } from '../pushdown.js'
import type { SortKey } from '../query.js'
import type { Execution } from '../run.js'
import type { DataFile, ListedFile } from '../table.js'
import { ROW, ROW_NUMBER } from '../take/fetch.js'
import type { PlannedTask, Task } from '../task.js'
import { comesBefore } from './bound.js'
import type { KeyShape } from './records.js'
import type { Sorter } from './sorter.js'

/** Files and row groups are ranked so many at a time, and row groups only while their footers take less than this. */
const RANKED_AT_ONCE = 16_384
const FOOTER_BYTES = 32 << 20

const ASCENDING: KeyShape = { type: KEY_TYPES.word, descending: false, nullsFirst: false }
/** These follow the query's own keys: the file's place in the table, and the row's in the file. */
export const POSITION_KEYS: readonly KeyShape[] = [ASCENDING, ASCENDING]
/** The payload of a row that is to be fetched later: the number of its row group's visit, and its place in the file. */
export const LOCATION: readonly KeyShape[] = POSITION_KEYS

const constantOf = (number: number): Value => ({ op: 'constant', type: KEY_TYPES.word, key: String(number) })

/** A file or a row group, with what is known of each key in it, the position's included. */
interface Candidate<Part> {
  readonly part: Part
  readonly file: number
  readonly stats: readonly ColumnStats[]
}

async function* inChunks<Item>(
  items: AsyncIterable<Item>,
  endsBefore: (item: Item, chunk: readonly Item[]) => boolean,
): AsyncGenerator<Item[], void, void> {
  let chunk: Item[] = []
  for await (const item of items) {
    if (chunk.length === RANKED_AT_ONCE || endsBefore(item, chunk)) {
      yield chunk
      chunk = []
    }
    chunk.push(item)
  }
  yield chunk
}

export class TopRowsSearch {
  /** The row groups that may hold a row which the sorter has, by the number of their visit. */
  readonly visited: Map<number, RowGroupSelection> = new Map()
  readonly #planning: Execution
  readonly #sorter: Sorter
  readonly #keys: readonly Value[]
  /** Undefined if rows are only located. */
  readonly #payload: readonly Value[] | undefined
  readonly #outputs: readonly Value[]
  #visits = 0

  constructor(planning: Execution, sorter: Sorter, payload: readonly Value[] | undefined) {
    this.#planning = planning
    this.#sorter = sorter
    this.#keys = (planning.query.order as readonly SortKey[]).map(({ value }) => value)
    this.#payload = payload
    this.#outputs = [...(payload ?? []), ...this.#keys]
  }

  /**
   * `run` gives the rows of some tasks to the sorter. It plans far ahead, with the bound of that moment, so it gets them in
   * rounds that start small: until there is a bound, the first row group alone may settle everything.
   */
  async search(run: (tasks: AsyncIterable<PlannedTask>) => Promise<void>): Promise<void> {
    const { threads } = this.#planning
    const tasks = this.#tasks()
    const leastRound = 2 * (threads ?? countCores())
    let isDone = false
    async function* next(count: number): AsyncGenerator<PlannedTask, void, void> {
      for (let i = 0; i < count && !isDone; i++) {
        const { done, value } = await tasks.next()
        if (done) isDone = true
        else yield value
      }
    }
    try {
      while (!isDone) await run(next(Math.max(this.#sorter.bound ? leastRound : 1, this.#visits >> 1)))
    } finally {
      // After a failure, it may be waiting for a file.
      tasks.return().catch(() => {})
    }
  }

  /** Lets go of the row groups, and so of the footers, whose rows have all lost. Tasks from the given one on have yet to be read. */
  forgetLosers({ outputs }: Task): void {
    const sorter = this.#sorter
    if (this.visited.size < RANKED_AT_ONCE / 16 + 4 * sorter.top.rows || sorter.hasSpilled) return
    const current = Number((outputs[0] as ConstantValue).key)
    const held = new Set<number>()
    for (const { vectors } of sorter.held())
      for (const visit of (vectors[0] as { values: BigInt64Array }).values) held.add(Number(visit))
    for (const visit of this.visited.keys()) if (visit < current && !held.has(visit)) this.visited.delete(visit)
  }

  #candidate<Part>(
    part: Part,
    file: number,
    rows: ColumnStats,
    statsOf: (column: ColumnRef) => ColumnStats,
  ): Candidate<Part> {
    const ofKeys = this.#keys.map(key => (key.op === 'column' ? statsOf(key) : compute.loaded.boundsOf(key, statsOf)))
    return { part, file, stats: [...ofKeys, constantStats(BigInt(file), 1), rows] }
  }

  #mayWin({ stats }: Candidate<unknown>): boolean {
    return this.#sorter.bound?.mayBeBeaten(stats) ?? true
  }

  /** By the best that each key may be. It passes over NaN, which most statistics leave possible and few files hold. */
  #ranked<Part>(candidates: readonly Candidate<Part>[]): Candidate<Part>[] {
    const order = this.#sorter.topOrder
    function bestOf({ nullCount, rows, min, max }: ColumnStats, { descending, nullsFirst }: KeyShape): Cut {
      const [first, last] = descending ? [AFTER_ALL, BEFORE_ALL] : [BEFORE_ALL, AFTER_ALL]
      if (nullsFirst ? nullCount !== 0 : nullCount === rows) return nullsFirst ? first : last
      return (descending ? max : min) ?? first
    }
    return candidates
      .map(candidate => ({ candidate, best: order.map((key, i) => bestOf(candidate.stats[i], key)) }))
      .sort((a, b) => {
        const i = a.best.findIndex((cut, i) => cut !== b.best[i])
        return i < 0 ? 0 : isBefore(a.best[i], b.best[i]) === order[i].descending ? 1 : -1
      })
      .map(({ candidate }) => candidate)
  }

  #fileCandidate(listed: ListedFile, file: number): Candidate<ListedFile> {
    const { query, table } = this.#planning
    const { pushdown } = query
    const { summary } = listed.dataFile
    const unknown = { rows: 1 }
    const isTrusted = (column: ColumnRef): boolean =>
      pushdown.statistics &&
      trustsType(column.type, pushdown) &&
      (pushdown.partitions || !table.isPartitionedBy(column))
    return this.#candidate(listed, file, { rows: 1, nullCount: 0 }, column =>
      summary && isTrusted(column) ? summary.statsOf(column) : unknown,
    )
  }

  async *#rowGroupsIn(
    files: readonly Candidate<ListedFile>[],
  ): AsyncGenerator<Candidate<RowGroupSelection>, void, void> {
    const byFile = new Map(files.map(file => [file.part.dataFile, file]))
    const candidateOf = (dataFile: DataFile) => byFile.get(dataFile) as Candidate<ListedFile>
    const selections = selectRowGroups(
      { ...this.#planning, listed: files.map(({ part }) => part) },
      { skips: ({ dataFile }) => !this.#mayWin(candidateOf(dataFile)) },
    )
    for await (const selection of selections) {
      const { group } = selection
      const rows = {
        rows: 1,
        nullCount: 0,
        min: BigInt(group.firstRow),
        max: BigInt(group.firstRow + group.rowCount - 1),
      }
      yield this.#candidate(selection, candidateOf(group.file.dataFile).file, rows, column =>
        trustedStats(group, column),
      )
    }
  }

  async *#tasks(): AsyncGenerator<PlannedTask, void, void> {
    const planning = this.#planning
    let [files, footerBytes] = [0, 0]
    /** Files that have summaries are ranked already, and those that come later may not need opening. */
    function endsBefore(
      { part }: Candidate<RowGroupSelection>,
      chunk: readonly Candidate<RowGroupSelection>[],
    ): boolean {
      const [{ file }, last] = [part.group, chunk.at(-1)?.part.group.file]
      if (file === last) return false
      const ends = footerBytes > FOOTER_BYTES || last?.dataFile.summary !== undefined
      footerBytes = (ends ? 0 : footerBytes) + file.parquet.heldBytes
      return ends
    }

    for await (const listed of inChunks(planning.table.list(planning, false), () => false)) {
      const ranked = this.#ranked(listed.map(file => this.#fileCandidate(file, files++)))
      for await (const groups of inChunks(this.#rowGroupsIn(ranked), endsBefore)) {
        for (const group of this.#ranked(groups)) {
          const selection = this.#mayWin(group) && (await this.#withinBound(group))
          if (selection && selection.rows.length > 0) yield await this.#taskOf(selection, group.file)
        }
      }
    }
  }

  /** Adds the bound on the first key to the filter, if that key is a column. Pages and dictionaries may then rule rows out too. */
  async #withinBound({ part: selection, file }: Candidate<RowGroupSelection>): Promise<RowGroupSelection> {
    const { bound, topOrder, top } = this.#sorter
    const [key, ...others] = this.#keys
    if (!bound || key.op !== 'column') return selection
    const [boundFile, boundRow] = bound.keys.slice(-2).map(Number)
    const isLater = (file - boundFile || selection.group.firstRow - boundRow) > 0
    const condition = comesBefore(key, topOrder[0], bound.keys[0], others.length > 0 || isLater === top.isTail)
    if (typeof condition === 'boolean') return condition ? selection : { ...selection, rows: [] }
    const filtered = { ...selection, filter: [...selection.filter, { shown: 'the bound of the top rows', condition }] }
    const { pushdown } = this.#planning.query
    return pushdown.pageIndex && !selection.live ? byPageIndex(filtered, pushdown) : filtered
  }

  async #taskOf(selection: RowGroupSelection, file: number): Promise<PlannedTask> {
    const [task, access] = await buildTask(selection, { outputs: this.#outputs, sink: this.#planning.query.sink })
    const visit = this.#visits++
    if (!this.#payload) this.visited.set(visit, selection)
    const location = this.#payload ? [] : [constantOf(visit), ROW_NUMBER]
    const outputs = [...location, ...this.#outputs, constantOf(file), ROW_NUMBER]
    return [
      { ...task, outputs, generated: [...task.generated, { field: ROW, firstRow: selection.group.firstRow }] },
      access,
    ]
  }
}
