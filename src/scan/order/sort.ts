// Runs a query's order: as a full sort, or as a top-N that finds its rows by their keys and fetches the other columns afterwards.

import { appendRun } from '../../base/row-ranges.js'
import type { Value } from '../../expr/expression.js'
import { formatPath } from '../../schema/path.js'
import type { FixedVector, VectorBatch } from '../../vector/vector.js'
import { selectRowGroups } from '../plan/planner.js'
import type { RowGroupSelection } from '../plan/row-group.js'
import type { Execution } from '../run.js'
import { windowOf } from '../slices.js'
import { fetched, reordered } from '../take/fetch.js'
import { deepBudget, KEY_BATCH_SIZE, keysOf, PAYLOAD_BATCH_SIZE, planOf, prepareKeys, Reader } from './reader.js'
import { Sorter, type SortPlan, topOf } from './sorter.js'
import { LOCATION, POSITION_KEYS, TopRowsSearch } from './top-rows.js'

type Batches = AsyncIterable<VectorBatch>

/** A bound that lets more rows through would rule out too few to repay the search. */
const MOST_TOP_ROWS = 1 << 22
/** More winners than this leave few pages unread, so their columns are read with their keys. */
const MOST_FETCHED_ROWS = 1 << 16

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
async function* fetchedTop(reader: Reader, plan: SortPlan): Batches {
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
  yield* reordered(fetched(reader.planning, selections), { ranks }, reader.planning)
}

function sorted(execution: Execution): Batches {
  const keys = keysOf(execution)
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
  if (end - start <= MOST_FETCHED_ROWS && !areKeys) return fetchedTop(reader, plan)
  return Sorter.sort({ ...plan, keys: [...plan.keys, ...POSITION_KEYS] }, batchSize, sorter =>
    new TopRowsSearch(planning, sorter, outputs).search(tasks =>
      reader.read(tasks, areKeys ? KEY_BATCH_SIZE : PAYLOAD_BATCH_SIZE, batch => sorter.add(batch)),
    ),
  )
}

/** The outputs of a query over files, in its order, and cut to its slices. Whoever returns them counts them. */
export async function* sortedScan(execution: Execution): Batches {
  const { slices } = execution.query
  await prepareKeys(execution)
  const { rows } = topOf(slices)
  const { start, end } = windowOf(slices, rows)
  // A few rows far down the order, if the table turns out small enough for them to be deep in it.
  if (end - start <= MOST_FETCHED_ROWS && start < end && rows >= deepBudget.leastDepth) {
    const { deepWindow } = await import('./deep-rows.js')
    const deep = await deepWindow(execution, rows > MOST_TOP_ROWS ? undefined : rows, end - start)
    if (deep) return yield* deep
  }
  yield* sorted(execution)
}

/** The same for batches that hold the query's outputs, and then the values of its order's keys. */
export function sortedBatches(rows: Batches, execution: Execution): Batches {
  return Sorter.sort(planOf(execution), execution.query.batchSize, async sorter => {
    for await (const batch of rows) await sorter.add(batch)
  })
}

/** A table's rows in the order of their first `count` columns. */
export function sortedByColumns(rows: Batches, count: number, { query, table, signal }: Execution): Batches {
  const { fields, limits } = table
  const keys = fields.slice(0, count).map(({ type }) => ({ type, descending: false, nullsFirst: false }))
  return Sorter.sort({ payload: fields, keys, slices: [], limits, signal }, query.batchSize, async sorter => {
    for await (const { length, vectors } of rows)
      await sorter.add({ length, vectors: [...vectors, ...vectors.slice(0, count)] })
  })
}
