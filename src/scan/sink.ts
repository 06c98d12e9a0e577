// Where a query's batches go. Each task feeds a sink of its own, on whichever thread it runs. What that hands on is
// merged into one on the calling thread.

import type { BufferPool } from '../base/buffer-pool.js'
import type { DictionaryCounts } from '../decode/dictionary-counts.js'
import type { ColumnRef, Value } from '../expr/expression.js'
import type { ColumnStats } from '../expr/statistics.js'
import type { VectorBatch } from '../vector/vector.js'
import type { Workspace } from '../wasm/workspace.js'

/** Where a task's sink runs, and how many rows it may get at most. */
export interface TaskPlace {
  readonly workspace: Workspace
  readonly rowCount: number
}

/** Each of the three verbs gives what is ready to be handed on, if anything is. It is always vectors, never text. */
export interface Sink {
  /** How many more rows it can use. It starts without a limit. */
  wanted: number
  /** At least this much of its task's workspace is its state, which smaller batches would not shrink. */
  readonly heldBytes?: number
  /** Present if it puts there the buffers of what it has merged, for tasks to fill again. */
  readonly buffers?: BufferPool
  /** Takes the outputs of some rows, where their task runs. If it hands anything on, it holds back no row so far. */
  update(batch: VectorBatch): VectorBatch | undefined
  /** Takes what another sink of the same plan has handed on. */
  merge(state: VectorBatch): VectorBatch | undefined | Promise<undefined>
  finish(signal?: AbortSignal): AsyncIterable<VectorBatch> | Iterable<VectorBatch>

  /** Present if a task may count the dictionary entries of an output, which `update` then gets as nulls. */
  readonly updateCounted?: (output: number, counts: DictionaryCounts) => void
  /**
   * Present if statistics can stand in for rows. It takes what they answer, and gives the outputs that are still to be
   * read, or undefined if none is. With `isAllOrNothing`, it takes nothing unless they answer everything.
   */
  answerFromStats?(
    rows: number,
    statsOf: (column: ColumnRef) => ColumnStats,
    isAllOrNothing: boolean,
  ): readonly Value[] | undefined
}
