// Holds a task to `limits.expansion`, in what the footer could not tell: the lengths of byte arrays, and memory.

import { expansionExceeded, mostBytesOf, mostMemoryOf } from '../../base/limits.js'
import { columnsOf } from '../../schema/stored-field.js'
import { weightOf } from '../../schema/value-weight.js'
import type { Allowance } from '../../wasm/heap.js'
import type { Task } from '../task.js'

/** With this much in all, a task is allowed more memory than WebAssembly can have. */
const AMPLE_BYTES = 2 ** 36
/** A decoded byte may count this many times, as it is copied and parsed. */
const MOST_COUNTS = 32
/** Leaves room for copies, and for regions that grow by doubling. */
const BATCHES_IN_MEMORY = 8
const MOST_TIGHT_ROWS = 65_536
/** The worst case is far from most, and must not make a scan crawl. */
const MOST_CAUTIOUS_BATCHES = 1024

/** The most that one row and all rows can come to, if the footer is true. */
function worstCaseOf({ reads, chunks, rowCount }: Task): { row: number; all: number } {
  const worst = { row: 0, all: 0 }
  for (const column of columnsOf(reads)) {
    const { slots, uncompressedBytes, decodedBytes } = chunks[column.index]
    const value = weightOf(column) + (column.width > 0 ? 0 : uncompressedBytes)
    worst.row += value * (1 + Math.max(0, slots - rowCount))
    worst.all += Math.max(value * slots, decodedBytes)
  }
  return worst
}

export class TaskAllowance implements Allowance {
  readonly bytes: number
  /** The row group's part of what the file may come to. */
  readonly totalBytes: number
  /**
   * Whether the task could be refused. It is then never split, and is decoded in the same stretches for any `batchSize`,
   * so that the verdict depends on neither.
   */
  readonly isTight: boolean
  /** The most rows to decode at a time. */
  readonly span: number
  /** A footer that gives rows more than this on average is wrong, or the file will be refused. */
  readonly meanRowBytes: number
  readonly #limits: Task['limits']
  #held = 0
  #spent = 0

  constructor(task: Task, fileBytes: number) {
    const { limits, file, rowCount, batchSize } = task
    this.#limits = limits
    this.bytes = mostMemoryOf(fileBytes, limits)
    this.totalBytes = mostBytesOf(fileBytes, limits) / file.rowGroups
    this.meanRowBytes = mostBytesOf(fileBytes, limits) / rowCount
    const worst = this.totalBytes < AMPLE_BYTES ? worstCaseOf(task) : { row: 0, all: 0 }
    this.isTight = worst.all * MOST_COUNTS > Math.min(this.bytes, this.totalBytes)
    const cautious = Math.max(this.bytes / BATCHES_IN_MEMORY / worst.row, rowCount / MOST_CAUTIOUS_BATCHES)
    this.span = this.isTight ? Math.min(Math.ceil(cautious), MOST_TIGHT_ROWS) : batchSize
  }

  exceeded(bytes: number): Error {
    return expansionExceeded(`decoding takes ${bytes} bytes at once`, bytes / this.bytes, this.#limits)
  }

  startBatch(): void {
    this.#held = 0
  }

  hold(bytes: number): void {
    this.#held += bytes
    if (this.#held > this.bytes) throw this.exceeded(this.#held)
  }

  spend(bytes: number): void {
    this.#spent += bytes
    if (this.#spent <= this.totalBytes) return
    throw expansionExceeded(
      `the values so far come to ${this.#spent} bytes`,
      this.#spent / this.totalBytes,
      this.#limits,
    )
  }
}
