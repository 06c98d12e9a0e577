// Runs a query's order: as a full sort, or as a top-N that finds its rows by their keys and fetches the other columns afterwards.

import { BufferPool } from '../../base/buffer-pool.js'
import { appendRun } from '../../base/row-ranges.js'
import type { Value } from '../../expr/expression.js'
import { formatPath } from '../../schema/path.js'
import { buffersOf, type FixedVector, noNulls, type VectorBatch } from '../../vector/vector.js'
import { callsIn, compute } from '../computing.js'
import { Executor } from '../execute/executor.js'
import { buildTask } from '../plan/build-task.js'
import { selectRowGroups } from '../plan/planner.js'
import type { RowGroupSelection } from '../plan/row-group.js'
import type { SortKey } from '../query.js'
import type { Execution } from '../run.js'
import { windowOf } from '../slices.js'
import type { PlannedTask, Task } from '../task.js'
import type { KeyShape } from './records.js'
import { Sorter, type SortPlan, topOf } from './sorter.js'
import { LOCATION, POSITION_KEYS, TopRowsSearch } from './top-rows.js'

type Batches = AsyncIterable<VectorBatch>

/** A bound that lets more rows through would rule out too few to repay the search. */
const MOST_TOP_ROWS = 1 << 22
/** More winners than this leave few pages unread, so their columns are read with their keys. */
const MOST_FETCHED_ROWS = 1 << 16
/** The records of a batch are written a column at a time, and at this size stay in the cache meanwhile. */
const PAYLOAD_BATCH_SIZE = 8192
const KEY_BATCH_SIZE = 65_536

const RANK: KeyShape = { type: { kind: 'integer', bits: 32, signed: true }, descending: false, nullsFirst: false }

function planOf({ query, table, signal }: Execution): SortPlan {
  const keys = (query.order as readonly SortKey[]).map(({ value, ...direction }) => ({
    ...direction,
    type: value.type,
  }))
  return { payload: query.outputs, keys, slices: query.slices, limits: table.limits, signal }
}

/** Reads files for a sort. The slices are the sorter's, and the rows count only once they have been sorted. */
class Reader {
  readonly planning: Execution
  readonly #buffers = new BufferPool()
  readonly #executor: Executor

  constructor(execution: Execution) {
    this.planning = { ...execution, query: { ...execution.query, slices: [] } }
    this.#executor = new Executor(execution.threads, execution.signal, this.#buffers)
  }

  async *tasksOf(
    selections: AsyncIterable<RowGroupSelection> | Iterable<RowGroupSelection>,
    outputs: readonly Value[],
  ): AsyncGenerator<PlannedTask, void, void> {
    for await (const selection of selections) yield buildTask(selection, { outputs, sink: this.planning.query.sink })
  }

  /** `use` must keep none of a batch's memory. */
  async read(
    tasks: AsyncIterable<PlannedTask>,
    batchSize: number,
    use: (batch: VectorBatch, task: Task) => Promise<void>,
  ): Promise<void> {
    async function* sized(): AsyncGenerator<PlannedTask, void, void> {
      for await (const [task, access] of tasks) yield [{ ...task, batchSize }, access]
    }
    for await (const [result, task] of this.#executor.run(sized())) {
      this.planning.keeper.advance(0)
      if (result.length === 0) continue
      await use(result, task)
      this.#buffers.put(buffersOf(result.vectors))
    }
  }
}

/** The rows of some row groups, and the rank of each in the order in which they will be read. */
function winnersOf(
  locations: readonly VectorBatch[],
  visited: ReadonlyMap<number, RowGroupSelection>,
): { selections: RowGroupSelection[]; ranks: Int32Array } {
  const [visits, rows] = [0, 1].map(i =>
    locations.flatMap(({ vectors }) => Array.from((vectors[i] as FixedVector).values as BigInt64Array, Number)),
  )
  const ranks = Int32Array.from(rows.keys()).sort((a, b) => visits[a] - visits[b] || rows[a] - rows[b])
  const selections: (RowGroupSelection & { rows: number[] })[] = []
  for (const rank of ranks) {
    const { group } = visited.get(visits[rank]) as RowGroupSelection
    if (selections.at(-1)?.group !== group) selections.push({ group, rows: [], filter: [] })
    const row = rows[rank] - group.firstRow
    appendRun(selections[selections.length - 1].rows, row, row + 1)
  }
  return { selections, ranks }
}

/** Finds where the top rows are, and then reads them in a second query. */
async function* fetchedTop(reader: Reader, plan: SortPlan, batchSize: number): Batches {
  let visited: ReadonlyMap<number, RowGroupSelection> = new Map()
  const locations: VectorBatch[] = []
  const search = { ...plan, payload: LOCATION, keys: [...plan.keys, ...POSITION_KEYS] }
  const found = Sorter.sort(search, MOST_FETCHED_ROWS, sorter => {
    const top = new TopRowsSearch(reader.planning, sorter, undefined)
    visited = top.visited
    return top.search(tasks =>
      reader.read(tasks, KEY_BATCH_SIZE, (batch, task) => {
        top.forgetLosers(task)
        return sorter.add(batch)
      }),
    )
  })
  for await (const batch of found) locations.push(batch)

  const { selections, ranks } = winnersOf(locations, visited)
  let fetched = 0
  yield* Sorter.sort({ ...plan, keys: [RANK], slices: [] }, batchSize, sorter =>
    reader.read(reader.tasksOf(selections, reader.planning.query.outputs), KEY_BATCH_SIZE, ({ length, vectors }) => {
      const values = ranks.subarray(fetched, fetched + length)
      fetched += length
      return sorter.add({ length, vectors: [...vectors, { kind: 'fixed', ...noNulls(length), values }] })
    }),
  )
}

function sorted(execution: Execution, keys: readonly Value[]): Batches {
  const { outputs, slices, batchSize } = execution.query
  const plan = planOf(execution)
  const reader = new Reader(execution)
  const { planning } = reader
  const { rows } = topOf(slices)
  if (rows > MOST_TOP_ROWS) {
    const tasks = reader.tasksOf(selectRowGroups(planning), [...outputs, ...keys])
    return Sorter.sort(plan, batchSize, sorter => reader.read(tasks, PAYLOAD_BATCH_SIZE, batch => sorter.add(batch)))
  }

  const { start, end } = windowOf(slices, rows)
  const pathOf = (value: Value): string | undefined => (value.op === 'column' ? formatPath(value.names) : undefined)
  const isKey = (output: Value): boolean => output.op === 'column' && keys.some(key => pathOf(key) === pathOf(output))
  const areKeys = outputs.every(isKey)
  if (end - start <= MOST_FETCHED_ROWS && !areKeys) return fetchedTop(reader, plan, batchSize)
  return Sorter.sort({ ...plan, keys: [...plan.keys, ...POSITION_KEYS] }, batchSize, sorter =>
    new TopRowsSearch(planning, sorter, outputs).search(tasks =>
      reader.read(tasks, areKeys ? KEY_BATCH_SIZE : PAYLOAD_BATCH_SIZE, batch => sorter.add(batch)),
    ),
  )
}

/** The outputs of a query over files, in its order, and cut to its slices. */
export async function* sortedScan(execution: Execution): Batches {
  const keys = (execution.query.order as readonly SortKey[]).map(({ value }) => value)
  await compute.loaded?.prepare(callsIn({ filter: [], outputs: keys }))
  for await (const batch of sorted(execution, keys)) {
    execution.keeper.advance(batch.length)
    yield batch
  }
}

/** The same for batches that hold the query's outputs, and then the values of its order's keys. */
export function sortedBatches(rows: Batches, execution: Execution): Batches {
  return Sorter.sort(planOf(execution), execution.query.batchSize, async sorter => {
    for await (const batch of rows) await sorter.add(batch)
  })
}
