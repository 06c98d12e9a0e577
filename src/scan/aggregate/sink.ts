// The sink of an aggregate. A task's sink groups its rows in a table of its own and hands on their state, or, where that
// would hardly be smaller, hands on the rows themselves. The calling thread's sink takes both into one table.

import { BufferPool } from '../../base/buffer-pool.js'
import type { PageLimits } from '../../base/limits.js'
import { pace } from '../../base/pace.js'
import { type ColumnRef, nullLike, type Value } from '../../expr/expression.js'
import type { ColumnStats } from '../../expr/statistics.js'
import { movedOut } from '../../vector/resident.js'
import { buffersOf, byteSize, nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import type { Workspace } from '../../wasm/workspace.js'
import type { Sink, TaskPlace } from '../sink.js'
import type { Aggregation } from './functions.js'
import { GroupTable } from './group-table.js'
import { type AggregateWorkspace, loadKernels, withKernels } from './kernels.js'
import { fromStored, loadFunctions, type Measure, measuresOf, StoredBuilder, type StoredGroups } from './state.js'
import { acquireForTable, releaseFromTable } from './table-memory.js'

export { bindAggregation } from './bind.js'
export { AggregateResult, toStored } from './result.js'

/** A task judges by this many rows how often its groups repeat. A smaller one does not repay a table. */
const SAMPLE_ROWS = 4096
/** Making a group in a task's table and merging it takes about as long as handing on this many rows. */
const ROWS_PER_GROUP = 12

/** The calling thread holds no workspace for less than this, until the end. */
const MOST_WAITING_BYTES = 256 << 10
/** A batch takes this much memory, however few rows it has. */
const BYTES_PER_BATCH = 512

const heldBy = (vector: Vector): number =>
  byteSize(vector) + (vector.kind === 'dictionary' ? byteSize(vector.dictionary) : 0)

/** What a task hands on: a batch of its state, or of the outputs of its rows. */
type HandedOn = VectorBatch & { readonly areRows?: true }

/** A count needs to know only which entries are null. */
const nullsOf = ({ length, nullCount, validity }: Vector): Vector => ({
  kind: 'constant',
  length,
  nullCount,
  validity,
  value: undefined,
})

/** The key that every row has, if there is one. Equal bounds leave no room for another value, even if they are cut. */
function sharedKey({ rows, nullCount, min, max, mayHoldNaN }: ColumnStats): string | null | undefined {
  if (nullCount === rows) return null
  return nullCount === 0 && min !== undefined && min === max && !mayHoldNaN ? String(min) : undefined
}

/** A function's count and total, if statistics tell them. */
function answerOf({ total }: Measure, stats: ColumnStats): [count: number, total: string] | undefined {
  const { rows, nullCount } = stats
  if (nullCount === undefined) return undefined
  const text = total && nullCount < rows ? total.fromStats?.(stats) : ''
  return text === undefined ? undefined : [rows - nullCount, text]
}

export class AggregateSink implements Sink {
  wanted = Number.POSITIVE_INFINITY
  readonly buffers?: BufferPool
  readonly updateCounted?: Sink['updateCounted']
  readonly #aggregation: Aggregation
  readonly #measures: readonly Measure[]
  readonly #limits: PageLimits
  /** What statistics have answered. It becomes vectors only at the end, since a table may have a million files. */
  #answers: StoredBuilder | undefined
  /** Present in a task. */
  readonly #task: { readonly workspace: AggregateWorkspace; readonly rowCount: number } | undefined
  /** Undecided until the first rows come. */
  #handsOnRows: boolean | undefined
  #table: GroupTable | undefined
  /** Present if it has acquired one for itself. */
  #workspace: Workspace | undefined
  #waiting: HandedOn[] = []
  #waitingBytes = 0

  private constructor(
    aggregation: Aggregation,
    limits: PageLimits,
    task?: TaskPlace & { workspace: AggregateWorkspace },
  ) {
    this.#aggregation = aggregation
    this.#measures = measuresOf(aggregation)
    this.#limits = limits
    this.#task = task
    // Counts do not say which group a value is in.
    if (aggregation.sink.keyCount === 0 && task && this.#mayRepayTable(task))
      this.updateCounted = (output, counts) => {
        this.#table ??= this.#tableOfNulls(task.workspace)
        this.#table.updateCounted(output, counts)
      }
    else if (!task) this.buffers = new BufferPool()
  }

  /** One that is to `update` needs its task's place. */
  static async open(aggregation: Aggregation, limits: PageLimits, task?: TaskPlace): Promise<AggregateSink> {
    if (!task) await loadKernels()
    const place = task && { ...task, workspace: await withKernels(task.workspace) }
    await loadFunctions(aggregation.sink.functions, place?.workspace)
    return new AggregateSink(aggregation, limits, place)
  }

  get heldBytes(): number {
    return this.#table?.leastBytes ?? 0
  }

  update(batch: VectorBatch): HandedOn | undefined {
    this.#handsOnRows ??= !this.#startTable(batch)
    if (!this.#handsOnRows) return void this.#table?.update(batch)
    const { keyCount } = this.#aggregation.sink
    const isCounted = (position: number): boolean => position >= keyCount && !this.#measures[position - keyCount].total
    const vectors = batch.vectors.map((vector, i) => movedOut(isCounted(i) ? nullsOf(vector) : vector))
    return { length: batch.length, vectors, areRows: true }
  }

  async merge(batch: HandedOn): Promise<undefined> {
    this.#waiting.push(batch)
    this.#waitingBytes += batch.vectors.reduce((sum, vector) => sum + heldBy(vector), BYTES_PER_BATCH)
    if (this.#table || this.#waitingBytes > MOST_WAITING_BYTES) await this.#mergeWaiting()
  }

  /** Throws a `SyntaxError` for a key or a total that is damaged. */
  async mergeStored(groups: StoredGroups): Promise<void> {
    for (const state of fromStored(groups, this.#aggregation)) {
      await this.merge(state)
      await pace(undefined)
    }
  }

  async *finish(signal?: AbortSignal): AsyncGenerator<VectorBatch, void, void> {
    if (this.#answers) await this.mergeStored(this.#answers)
    try {
      if (this.#waiting.length > 0) await this.#mergeWaiting()
      if (!this.#table) return
      yield* this.#task || this.#aggregation.sink.isPartial ? this.#table.states() : this.#table.finalStates(signal)
    } finally {
      if (this.#workspace) releaseFromTable(this.#workspace)
    }
  }

  answerFromStats(
    rows: number,
    statsOf: (column: ColumnRef) => ColumnStats,
    isAllOrNothing: boolean,
  ): readonly Value[] | undefined {
    const { sink, outputs } = this.#aggregation
    const statsOfValue = (value: Value): ColumnStats =>
      value.op === 'column'
        ? statsOf(value)
        : { rows, nullCount: value.op === 'call' ? undefined : value.key === null ? rows : 0 }
    const keys = outputs.slice(0, sink.keyCount).map(key => sharedKey(statsOfValue(key)))
    if (keys.includes(undefined)) return outputs
    const answers = this.#measures.map(measure => answerOf(measure, statsOfValue(measure.argument)))
    const isWhole = !answers.includes(undefined)
    if (!isWhole && (isAllOrNothing || !answers.some(Boolean))) return outputs

    this.#answers ??= new StoredBuilder(this.#aggregation)
    this.#answers.groupCount++
    for (const [i, key] of keys.entries()) this.#answers.keys[i].push(key ?? null)
    for (const [i, { counts, totals }] of this.#answers.states.entries()) {
      counts.push(answers[i]?.[0] ?? 0)
      totals?.push(answers[i]?.[1] ?? '')
    }
    return isWhole ? undefined : outputs.map((output, i) => (answers[i - sink.keyCount] ? nullLike(output) : output))
  }

  /** A state that keeps every value is no smaller than its rows. */
  #mayRepayTable({ rowCount }: TaskPlace): boolean {
    return rowCount >= SAMPLE_ROWS && !this.#measures.some(({ total }) => total?.keeps === 'all')
  }

  /** For what a task has counted, although it has handed on its rows. A row of nulls opens the group and adds nothing. */
  #tableOfNulls(workspace: AggregateWorkspace): GroupTable {
    const table = new GroupTable(this.#aggregation, this.#measures, workspace)
    table.update({ length: 1, vectors: this.#measures.map(() => nullVector(1)) })
    return table
  }

  /** Gives a task a table, if its first rows promise that it will have far fewer groups than rows. */
  #startTable(first: VectorBatch): boolean {
    if (!this.#task || !this.#mayRepayTable(this.#task)) return false
    const { workspace, rowCount } = this.#task
    const table = new GroupTable(this.#aggregation, this.#measures, workspace)
    const sample = { ...first, length: Math.min(first.length, SAMPLE_ROWS) }
    if (ROWS_PER_GROUP * table.estimateEntries(sample, rowCount) > rowCount) return false
    this.#table = table
    return true
  }

  async #mergeWaiting(): Promise<void> {
    if (!this.#table) {
      this.#workspace = await acquireForTable()
      this.#workspace.heap.limits = this.#limits
      const workspace = await withKernels(this.#workspace)
      await loadFunctions(this.#aggregation.sink.functions, workspace)
      this.#table = new GroupTable(this.#aggregation, this.#measures, workspace)
    }
    for (const batch of this.#waiting.splice(0)) {
      if (batch.areRows) {
        this.#table.update(batch)
        this.buffers?.put(buffersOf(batch.vectors))
      } else this.#table.merge(batch)
    }
  }
}
