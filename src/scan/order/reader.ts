// Feeds a sort from a query's files.

import { BufferPool } from '../../base/buffer-pool.js'
import type { Value } from '../../expr/expression.js'
import { buffersOf, type VectorBatch } from '../../vector/vector.js'
import { callsIn, compute } from '../computing.js'
import { Executor } from '../execute/executor.js'
import { buildTask } from '../plan/build-task.js'
import type { RowGroupSelection } from '../plan/row-group.js'
import type { SortKey } from '../query.js'
import type { Execution } from '../run.js'
import type { PlannedTask, Task } from '../task.js'
import type { SortPlan } from './sorter.js'

/** The records of a batch are written a column at a time, and at this size stay in the cache meanwhile. */
export const PAYLOAD_BATCH_SIZE = 8192
export const KEY_BATCH_SIZE = 65_536

/** When and how rows far down an order are found without a sort. Tests make these small. */
export const deepBudget = {
  /** A top-N of fewer rows is quick, however few the others are. */
  leastDepth: 1 << 16,
  /** How far outside the wanted rows the bounds are put, in standard deviations. If they miss, all keys are sorted. */
  margin: 4,
}

export const keysOf = ({ query }: Execution): Value[] => (query.order ?? []).map(({ value }) => value)

/** Loads what the functions in the keys need. */
export async function prepareKeys(execution: Execution): Promise<void> {
  await compute.loaded?.prepare(callsIn({ filter: [], outputs: keysOf(execution) }))
}

export function planOf({ query, table, signal }: Execution): SortPlan {
  const keys = (query.order as readonly SortKey[]).map(({ value, ...direction }) => ({
    ...direction,
    type: value.type,
  }))
  return { payload: query.outputs, keys, slices: query.slices, limits: table.limits, signal }
}

/** Reads files for a sort. The slices are the sorter's, and the rows count only once they have been sorted. */
export class Reader {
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
