// Reads rows by their positions, and gives them in the order in which they were asked for. `take`, `sample` and the winners
// of an order all end here.

import { columnRef, type Value } from '../../expr/expression.js'
import { KEY_TYPES } from '../../expr/keys.js'
import type { Field } from '../../schema/field.js'
import { noNulls, type VectorBatch } from '../../vector/vector.js'
import { Executor } from '../execute/executor.js'
import { rowsAt } from '../order/bound.js'
import type { KeyShape } from '../order/records.js'
import { Sorter } from '../order/sorter.js'
import { buildTask } from '../plan/build-task.js'
import type { RowGroupSelection } from '../plan/row-group.js'
import type { Execution } from '../run.js'
import type { PlannedTask } from '../task.js'

type Batches = AsyncIterable<VectorBatch>

/** Its name is none that a writer would give a column. */
export const ROW: Field = { name: '\0row', type: KEY_TYPES.word, nullable: false, children: [] }
/** The output of a task that generates `ROW`. */
export const ROW_NUMBER: Value = columnRef([ROW.name], ROW.type)

const RANK: KeyShape = { type: { kind: 'integer', bits: 32, signed: true }, descending: false, nullsFirst: false }
/** A row that is repeated is copied so many times at once, which even a wide one can bear. */
const COPIES_AT_ONCE = 256

/** How rows that are read in the order of their positions become the rows that were asked for. */
export interface Reordering {
  /** Each row's place in the result. One that is wanted several times has an entry for each. */
  readonly ranks: Int32Array
  /** Present if any row is wanted twice: for each of `ranks`, which of the rows that are read it is. */
  readonly sources?: Int32Array
}

/** The query's outputs for rows that have been located. Only their pages are read. */
export async function* fetched(
  { query, keeper, threads, signal }: Execution,
  located: readonly RowGroupSelection[],
): Batches {
  async function* tasks(): AsyncGenerator<PlannedTask, void, void> {
    for (const selection of located) yield buildTask(selection, query)
  }
  for await (const [result] of new Executor(threads, signal).run(tasks())) {
    keeper.advance(0)
    if (result.length > 0) yield result
  }
}

/** The batches hold the query's outputs. They go through the sort, which spills what does not fit in memory. */
export function reordered(
  batches: Batches,
  reordering: Reordering | undefined,
  { query, table, signal }: Execution,
): Batches {
  if (!reordering) return batches
  const { ranks, sources } = reordering
  const plan = { payload: query.outputs, keys: [RANK], slices: [], limits: table.limits, signal }
  return Sorter.sort(plan, query.batchSize, async sorter => {
    let [read, ranked] = [0, 0]
    function add({ length, vectors }: VectorBatch): Promise<void> {
      const values = ranks.subarray(ranked, ranked + length)
      ranked += length
      return sorter.add({ length, vectors: [...vectors, { kind: 'fixed', ...noNulls(length), values }] })
    }
    for await (const batch of batches) {
      const first = read
      read += batch.length
      if (!sources) await add(batch)
      while (sources && sources[ranked] < read) {
        const next = sources.subarray(ranked, ranked + Math.max(batch.length, COPIES_AT_ONCE))
        const end = next.findIndex(source => source >= read)
        const copies = next.subarray(0, end < 0 ? next.length : end).map(source => source - first)
        await add(rowsAt(batch, copies))
      }
    }
  })
}
