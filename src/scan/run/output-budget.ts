// Cuts batches that would be too large once written out, and counts what they come to.

import { positionsIn, take } from '../../vector/take.js'
import type { VectorBatch } from '../../vector/vector.js'
import type { Task } from '../task.js'
import type { TaskAllowance } from './allowance.js'
import { footprintOf } from './footprint.js'

/** What a JavaScript heap can be expected to hold, however large the file. */
const MOST_BATCH_BYTES = 1 << 30

function sliceOf({ vectors }: VectorBatch, start: number, end: number): VectorBatch {
  const positions = positionsIn(start, end)
  return { length: end - start, vectors: vectors.map(vector => take(vector, positions)) }
}

/** The batch, in as many pieces as it takes for each to fit. */
export function admit(batch: VectorBatch, task: Task, allowance: TaskAllowance): VectorBatch[] {
  const most = Math.min(allowance.bytes, MOST_BATCH_BYTES)
  // Batches that keep within their rows' share cannot together pass the whole, and need no count.
  const share = (allowance.totalBytes * batch.length) / task.rowCount
  if (footprintOf(task, batch.vectors, true) <= Math.min(most, share)) return [batch]

  function piecesOf(piece: VectorBatch): VectorBatch[] {
    const { length } = piece
    const bytes = footprintOf(task, piece.vectors, false)
    if (length > 1 && bytes > most)
      return [sliceOf(piece, 0, length >> 1), sliceOf(piece, length >> 1, length)].flatMap(piecesOf)
    if (bytes > allowance.bytes) throw allowance.exceeded(bytes)
    allowance.spend(bytes)
    return [piece]
  }
  return piecesOf(batch)
}

/** A tight task may decode more rows at a time than the caller wants in a batch. */
export function* inBatchesOf(batchSize: number, batch: VectorBatch): Generator<VectorBatch, void, void> {
  const { length } = batch
  if (length <= batchSize) yield batch
  else for (let row = 0; row < length; row += batchSize) yield sliceOf(batch, row, Math.min(row + batchSize, length))
}
