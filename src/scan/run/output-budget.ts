import { positionsIn, take } from '../../vector/take.js'
import type { VectorBatch } from '../../vector/vector.js'
import type { Allowance } from '../../wasm/heap.js'
import type { Task } from '../task.js'
import { type Footprint, footprintOf } from './footprint.js'

/** What a JavaScript heap can be expected to hold, however large the file. */
const MOST_BATCH_BYTES = 1 << 30
/** Up to this size, the cap on a file's values is cap enough on the time that writing them out takes. */
const FREE_BYTES_PER_VALUE = 32
/** A file's batches are not all held at once, so together they may come to this many allowances. */
const ALLOWANCES_IN_ALL = 4

const peakOf = ({ repeated, members }: Footprint): number => repeated + members
const costOf = ({ repeated, values }: Footprint): number => Math.max(0, repeated - FREE_BYTES_PER_VALUE * values)

function sliceOf({ vectors }: VectorBatch, start: number, end: number): VectorBatch {
  const positions = positionsIn(start, end)
  return { length: end - start, vectors: vectors.map(vector => take(vector, positions)) }
}

/** Holds what a task's batches come to when they are written out, one by one and in all, to `limits.expansion`. */
export class OutputBudget {
  readonly #task: Task
  readonly #allowance: Allowance
  readonly #batchBytes: number
  readonly #totalBytes: number
  #spent = 0

  constructor(task: Task, allowance: Allowance) {
    this.#task = task
    this.#allowance = allowance
    this.#batchBytes = Math.min(allowance.bytes, MOST_BATCH_BYTES)
    this.#totalBytes = allowance.bytes * Math.max(1, ALLOWANCES_IN_ALL / task.file.rowGroups)
  }

  /** The batch, in as many pieces as it takes for each to fit. */
  admit(batch: VectorBatch): VectorBatch[] {
    const { output, rowCount } = this.#task
    const rough = footprintOf(output, batch.vectors, true)
    // Batches that keep within their rows' share cannot together pass the whole, and need no count.
    const share = (this.#totalBytes * batch.length) / rowCount
    if (peakOf(rough) <= this.#batchBytes && costOf(rough) <= share) return [batch]
    const exact = footprintOf(output, batch.vectors, false)
    this.#spent += costOf(exact)
    if (this.#spent > this.#totalBytes) throw this.#allowance.exceeded(this.#spent)
    return this.#piecesOf(batch, peakOf(exact))
  }

  #piecesOf(batch: VectorBatch, bytes: number): VectorBatch[] {
    const { length } = batch
    if (length === 1 && bytes > this.#allowance.bytes) throw this.#allowance.exceeded(bytes)
    if (length === 1 || bytes <= this.#batchBytes) return [batch]
    return [sliceOf(batch, 0, length >> 1), sliceOf(batch, length >> 1, length)].flatMap(half =>
      this.#piecesOf(half, peakOf(footprintOf(this.#task.output, half.vectors, false))),
    )
  }
}
