// A stable external merge sort of batches. Rows gather in memory until they fill a run, which is sorted and spilled.
// Where slices want only the first or last rows, it drops the others as it goes, and is then a top-N.

import { once } from '../../base/lazy.js'
import { checkBatchBytes, type Limits, mostBatchBytes } from '../../base/limits.js'
import { pace } from '../../base/pace.js'
import { HAS_FILES } from '../../base/platform.js'
import type { Key } from '../../expr/keys.js'
import { sliceOf } from '../../vector/footprint.js'
import { checkVectorBytes, type VectorBatch } from '../../vector/vector.js'
import type { Slice } from '../query.js'
import { windowOf } from '../slices.js'
import { Bound, reversed, rowsAt } from './bound.js'
import { acquireWorkspace, type OrderWorkspace } from './kernels.js'
import { type Block, type KeyShape, RecordCodec, type Shape } from './records.js'
import { MemoryRun, merged, type SpilledRun, type SpillFile } from './runs.js'

const ALL = Number.POSITIVE_INFINITY

/** Tests make these small. */
export const sortBudget = {
  /** What a run holds in memory, and so does a merge. */
  runBytes: HAS_FILES ? 128 << 20 : ALL,
  /** Records are moved and decoded in blocks that stay in the cache. */
  blockBytes: 1 << 20,
}

/** So few rows are sorted as soon as they are tested against a bound. */
const FEW_ROWS = 64

/** Node's ciphers take longer to load than most sorts to run. */
const loadSpill = once(() => import('./spill.js'))

/** The rows at one end of an order, which are all that some slices need. */
export interface Top {
  /** Infinite if they need all. */
  readonly rows: number
  readonly isTail: boolean
}

export function topOf(slices: readonly Slice[]): Top {
  const firstTail = slices.findIndex(({ kind }) => kind === 'tail')
  const { start, end } = windowOf(firstTail < 0 ? slices : slices.slice(0, firstTail), ALL)
  // Rows that an offset leaves out cannot be in a tail, so it takes as many more to tell whether they are.
  return end === ALL && firstTail >= 0
    ? { rows: start + slices[firstTail].rows, isTail: true }
    : { rows: end, isTail: false }
}

export interface SortPlan {
  /** What is given back of each row. */
  readonly payload: readonly Shape[]
  readonly keys: readonly KeyShape[]
  readonly slices: readonly Slice[]
  readonly limits: Limits
  readonly signal: AbortSignal | undefined
}

export class Sorter {
  readonly top: Top
  /** The keys, with the directions in which the top rows come first. */
  readonly topOrder: readonly KeyShape[]
  /** Set once it has as many rows as it needs. No row that fails it is wanted. */
  bound: Bound | undefined
  readonly #plan: SortPlan
  readonly #workspace: OrderWorkspace
  readonly #codec: RecordCodec
  readonly #runBytes: number
  #run: MemoryRun
  #spilled: SpilledRun[] = []
  #spilledRows = 0
  /** Those that are open. Runs go to the last. */
  readonly #files: SpillFile[] = []

  private constructor(plan: SortPlan, workspace: OrderWorkspace) {
    this.top = topOf(plan.slices)
    this.topOrder = this.top.isTail ? reversed(plan.keys) : plan.keys
    this.#plan = plan
    this.#workspace = workspace
    this.#codec = new RecordCodec(workspace, plan.keys, plan.payload)
    this.#runBytes = Math.min(sortBudget.runBytes, mostBatchBytes(plan.limits))
    this.#run = new MemoryRun(workspace)
  }

  /** Gives the sorted and sliced rows, in batches of at most `batchSize`, once `fill` has added them all. */
  static async *sort(
    plan: SortPlan,
    batchSize: number,
    fill: (sorter: Sorter) => Promise<void>,
  ): AsyncGenerator<VectorBatch, void, void> {
    if (topOf(plan.slices).rows === 0) return
    const sorter = new Sorter(plan, await acquireWorkspace())
    try {
      await fill(sorter)
      yield* sorter.#finish(batchSize)
    } finally {
      await sorter.#close()
    }
  }

  /** The keys that have some ranks among those that `fill` adds. None is given for a rank outside them, or once they have spilled. */
  static async keysAt(
    plan: SortPlan,
    ranks: readonly number[],
    fill: (sorter: Sorter) => Promise<void>,
  ): Promise<((Key | null)[] | undefined)[]> {
    const sorter = new Sorter({ ...plan, payload: [], slices: [] }, await acquireWorkspace())
    try {
      await fill(sorter)
      const run = sorter.#run
      if (sorter.hasSpilled) return []
      await run.sort(plan.signal)
      return ranks.map(rank => (rank >= 0 && rank < run.count ? sorter.#codec.keysOf(run.recordAt(rank)) : undefined))
    } finally {
      await sorter.#close()
    }
  }

  async #close(): Promise<void> {
    this.#workspace.release()
    await Promise.all(this.#files.map(file => file.close()))
  }

  /** Takes the payload's vectors, and then the keys'. It keeps none of their memory. */
  async add(batch: VectorBatch): Promise<void> {
    let rows = this.bound && batch.length > FEW_ROWS ? await this.bound.filter(batch) : batch
    if (rows.length > FEW_ROWS && rows.length > 16 * this.top.rows) rows = await this.#thinnedBySample(rows)
    if (rows.length > 0) await this.#append(rows)
  }

  /** The payloads of all the rows that it holds, unless it has spilled some. */
  *held(): Generator<VectorBatch, void, void> {
    for (const block of this.#run.appended) {
      const { count, decode } = this.#codec.open(block)
      yield decode(0, count)
    }
  }

  get hasSpilled(): boolean {
    return this.#spilled.length > 0
  }

  /** The ranks of the rows that are wanted of a run. */
  #wantedOf({ count }: MemoryRun): [start: number, end: number] {
    const { rows, isTail } = this.top
    return isTail ? [Math.max(count - rows, 0), count] : [0, Math.min(count, rows)]
  }

  #boundOf(sorted: MemoryRun, orAt: boolean): Bound {
    const [start, end] = this.#wantedOf(sorted)
    return new Bound(this.topOrder, this.#codec.keysOf(sorted.recordAt(this.top.isTail ? start : end - 1)), orAt)
  }

  /** Any rows give a bound. An even sample gives a tight one even if each row beats all before it, as the latest events do. */
  async #thinnedBySample(rows: VectorBatch): Promise<VectorBatch> {
    const count = Math.ceil(Math.sqrt(rows.length * this.top.rows))
    const positions = new Int32Array(count).map((_, i) => (i * rows.length) / count)
    const records = this.#codec.measure(rowsAt(rows, positions))
    if (records.bytes > this.#runBytes / 4) return rows
    const sample = new MemoryRun(this.#workspace)
    sample.append(records)
    await sample.sort(this.#plan.signal)
    const bound = this.#boundOf(sample, true)
    sample.free()
    return bound.filter(rows)
  }

  async #append(rows: VectorBatch): Promise<void> {
    const { length } = rows
    const records = this.#codec.measure(rows)
    // Entries of a dictionary are written out, and may then be far larger than their batch.
    if (records.bytes > this.#runBytes / 4 && length > 1) {
      await this.#append(sliceOf(rows, 0, length >> 1))
      await pace(this.#plan.signal)
      return this.#append(sliceOf(rows, length >> 1, length))
    }
    checkBatchBytes('a row to sort', checkVectorBytes(records.bytes), this.#plan.limits)
    this.#run.append(records)
    const { count, bytes } = this.#run
    const wantsBound = !this.bound && count >= this.top.rows && bytes <= this.#runBytes / 2
    if (wantsBound || count >= 2 * this.top.rows || bytes > this.#runBytes) await this.#endRun()
  }

  /** What is wanted of the run starts the next, or is spilled if it would leave little room there. */
  async #endRun(mustSpill = false): Promise<void> {
    const workspace = this.#workspace
    const run = this.#run
    await run.sort(this.#plan.signal)
    // Of rows that tie, the later one is nearer to the tail.
    if (run.count >= this.top.rows) this.bound = this.#boundOf(run, this.top.isTail)
    const [start, end] = this.#wantedOf(run)
    const blocks = run.blocks(start, end, sortBudget.blockBytes)
    this.#run = new MemoryRun(workspace)
    if (mustSpill || (run.bytes * (end - start)) / run.count > this.#runBytes / 2) {
      if (this.#files.length === 0) await this.#openFile()
      this.#spilled.push(await this.#spill(blocks))
      this.#spilledRows += end - start
    } else {
      for (const { address, bytes, count } of blocks)
        this.#run.append({ bytes, count, writeTo: target => workspace.copy(target, address, bytes) })
    }
    run.free()
  }

  async #openFile(): Promise<void> {
    this.#files.push(await (await loadSpill()).openSpillFile(this.#plan.signal, this.#runBytes))
  }

  #spill(blocks: AsyncIterable<Block> | Iterable<Block>): Promise<SpilledRun> {
    return (this.#files.at(-1) as SpillFile).write(this.#bytesOf(blocks))
  }

  async *#bytesOf(blocks: AsyncIterable<Block> | Iterable<Block>): AsyncGenerator<Uint8Array, void, void> {
    for await (const { address, bytes } of blocks) {
      yield this.#workspace.slice(address, bytes)
      await pace(this.#plan.signal)
    }
  }

  /** Neighbouring runs, as many as have room for a block each. */
  #mergeable(): SpilledRun[][] {
    const groups: SpilledRun[][] = [[]]
    let bytes = 0
    for (const run of this.#spilled) {
      bytes += run.largestBlock
      if (bytes > this.#runBytes && groups[groups.length - 1].length >= 2) {
        groups.push([])
        bytes = run.largestBlock
      }
      groups[groups.length - 1].push(run)
    }
    return groups
  }

  /** Merges runs into a new file, until they are few enough to be merged at once. */
  async #mergedRuns(): Promise<AsyncIterable<Block>> {
    const merge = (runs: SpilledRun[]): AsyncIterable<Block> => merged(this.#workspace, runs, sortBudget.blockBytes)
    for (let groups = this.#mergeable(); groups.length > 1; groups = this.#mergeable()) {
      await this.#openFile()
      this.#spilled = []
      for (const runs of groups) this.#spilled.push(await this.#spill(merge(runs)))
      await this.#files.shift()?.close()
    }
    return merge(this.#spilled)
  }

  async *#finish(batchSize: number): AsyncGenerator<VectorBatch, void, void> {
    const { slices, signal } = this.#plan
    const { hasSpilled } = this
    if (!hasSpilled) await this.#run.sort(signal)
    else if (this.#run.count > 0) await this.#endRun(true)
    const { start, end } = windowOf(slices, this.#spilledRows + this.#run.count)
    if (start === end) return
    const blocks = hasSpilled ? await this.#mergedRuns() : this.#run.blocks(start, end, sortBudget.blockBytes)
    let position = hasSpilled ? 0 : start
    for await (const block of blocks) {
      const { count, decode } = this.#codec.open(block)
      const last = Math.min(end - position, count)
      for (let first = Math.max(start - position, 0); first < last; first += batchSize)
        yield decode(first, Math.min(first + batchSize, last))
      position += count
      if (position >= end) return
      await pace(signal)
    }
  }
}
