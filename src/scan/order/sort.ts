import type { VectorBatch } from '../../vector/vector.js'
import type { Execution } from '../run.js'

/** The outputs of a query over files, in its order, and cut to its slices. */
export function sortedScan(_execution: Execution): AsyncIterable<VectorBatch> {
  throw new Error('not written')
}

/** The same for batches that hold the query's outputs, and then the values of its order's keys. */
export function sortedBatches(_rows: AsyncIterable<VectorBatch>, _execution: Execution): AsyncIterable<VectorBatch> {
  throw new Error('not written')
}
