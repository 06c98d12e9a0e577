// The sink of an aggregate. It groups rows, or the states of other such sinks, in one table in a workspace.

import { LimitExceededError } from '../../base/errors.js'
import type { PageLimits } from '../../base/limits.js'
import type { DictionaryCounts } from '../../decode/dictionary-counts.js'
import { type ColumnRef, isNullConstant, nullLike, type Value } from '../../expr/expression.js'
import { KeySpace } from '../../expr/key-space.js'
import type { ColumnStats } from '../../expr/statistics.js'
import { flatten, take } from '../../vector/take.js'
import { nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import { Workspace } from '../../wasm/workspace.js'
import type { Sink } from '../sink.js'
import { type Accumulator, type FlatVector, type Groups, groupNumbers, ONE_GROUP, States } from './accumulators.js'
import type { Aggregation } from './functions.js'
import { Grouper } from './grouper.js'
import { countsOf, fromStored, type Measure, measuresOf, vectorOfCounts } from './state.js'

export { fromStored, resultsOf, toStored } from './state.js'

/** Each becomes an object, and many more would not fit a JavaScript heap. */
const MAX_GROUPS = 2 ** 24 - 1
/** The calling thread holds no workspace for fewer groups than this, until the end. */
const MOST_WAITING_GROUPS = 16_384
/** A state takes the memory of this many groups, however few it has. */
const GROUPS_PER_STATE = 16
/** The least that a group takes in a workspace for each output, with its share of the hash table. */
const BYTES_PER_GROUP_OUTPUT = 16

/** A count for each group. */
class Counter {
  readonly #space: KeySpace
  /** The kernels count in words, and JavaScript in doubles. */
  readonly #words: States
  readonly #doubles: States

  constructor(space: KeySpace) {
    this.#space = space
    this.#words = new States(space.workspace, 8)
    this.#doubles = new States(space.workspace, 8)
  }

  addRows(count: number, groups: Groups): void {
    if (groups.address === 0) this.#doubles.view(Float64Array, groups)[0] += count
    else this.#space.workspace.kernels.countGroups(groups.address, count, this.#words.reserve(groups))
  }

  addNulls(vector: Vector, groups: Groups): void {
    if (groups.address === 0) this.addRows(vector.nullCount, groups)
    else {
      const validity = this.#space.validity(vector)
      this.#space.workspace.kernels.countNulls(validity, groups.address, vector.length, this.#words.reserve(groups))
    }
  }

  addEach(countOf: (row: number) => number, length: number, groups: Groups): void {
    const counts = this.#doubles.view(Float64Array, groups)
    const numbers = groupNumbers(this.#space.workspace, groups, length)
    for (let row = 0; row < length; row++) counts[numbers[row]] += countOf(row)
  }

  counts(limit: number): Float64Array {
    const counts = this.#doubles.view(Float64Array, { limit }).slice()
    const halves = this.#words.view(Uint32Array, { limit })
    for (let group = 0; group < limit; group++) counts[group] += halves[2 * group] + halves[2 * group + 1] * 2 ** 32
    return counts
  }
}

interface RunningMeasure extends Measure {
  /** A function's count is the group's rows less these, since most batches have no null to count. */
  readonly nulls: Counter
  readonly accumulator?: Accumulator
}

class GroupTable {
  readonly #keyCount: number
  readonly #grouper: Grouper
  /** Of each group. A merged state adds one row for each of its groups, and makes up the difference in `nulls`. */
  readonly #rows: Counter
  readonly #measures: readonly RunningMeasure[]

  constructor(aggregation: Aggregation, workspace: Workspace) {
    const space = new KeySpace(workspace)
    this.#keyCount = aggregation.sink.keyCount
    this.#grouper = new Grouper(space, aggregation.outputs.slice(0, this.#keyCount))
    this.#rows = new Counter(space)
    this.#measures = measuresOf(aggregation).map(measure => ({
      ...measure,
      nulls: new Counter(space),
      accumulator: measure.total?.accumulator(space),
    }))
  }

  get leastBytes(): number {
    return this.#grouper.limit * (this.#keyCount + this.#measures.length) * BYTES_PER_GROUP_OUTPUT
  }

  update({ length, vectors }: VectorBatch): void {
    const groups = this.#grouper.groupsOf(vectors, length, false)
    this.#rows.addRows(length, groups)
    for (const [i, { argument, nulls, accumulator }] of this.#measures.entries()) {
      const vector = vectors[this.#keyCount + i]
      if (isNullConstant(argument)) continue
      if (vector.nullCount > 0) nulls.addNulls(vector, groups)
      if (vector.nullCount < length) accumulator?.update(flatten(vector, argument) as FlatVector, groups)
    }
  }

  updateCounted(output: number, { entries, counts }: DictionaryCounts): void {
    if (entries.nullCount > 0) return
    const { nulls, accumulator } = this.#measures[output]
    nulls.addRows(-counts.reduce((sum, count) => sum + count, 0), ONE_GROUP)
    accumulator?.updateWeighted(entries as FlatVector, counts)
  }

  merge({ length, vectors }: VectorBatch): void {
    const groups = this.#grouper.groupsOf(vectors, length, true)
    if (groups.limit > MAX_GROUPS + 1) throw new LimitExceededError(`the rows fall in more than ${MAX_GROUPS} groups`)
    this.#rows.addRows(length, groups)
    for (const { position, nulls, accumulator } of this.#measures) {
      const [counts, totals] = [countsOf(vectors[position]), vectors[position + 1]]
      nulls.addEach(row => 1 - (counts?.[row] ?? 0), length, groups)
      if (totals.kind !== 'constant') accumulator?.merge(totals as FlatVector, groups)
    }
  }

  state(): VectorBatch {
    const { limit } = this.#grouper
    const rows = this.#rows.counts(limit)
    // A dictionary's entries are numbered whether or not any row has them.
    const used = new Int32Array(limit).map((_, group) => group).filter(group => rows[group] > 0)
    const { length } = used
    const figures = this.#measures.flatMap(({ argument, nulls, accumulator }) => {
      if (isNullConstant(argument)) return [nullVector(length), nullVector(length)]
      const missing = nulls.counts(limit)
      const counts = new Float64Array(length).map((_, i) => rows[used[i]] - missing[used[i]])
      return [vectorOfCounts(counts), accumulator ? take(accumulator.totals(limit), used) : nullVector(length)]
    })
    return { length, vectors: [...this.#grouper.keysOf(used), ...figures] }
  }
}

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

/** What statistics have answered, a group at a time. It becomes vectors all at once, since a table may have a million files. */
class Answers {
  groupCount = 0
  readonly keys: (string | null)[][]
  readonly states: { counts: number[]; totals: string[] }[]

  constructor({ sink }: Aggregation) {
    this.keys = Array.from({ length: sink.keyCount }, () => [])
    this.states = sink.functions.map(() => ({ counts: [], totals: [] }))
  }
}

export class AggregateSink implements Sink {
  wanted = Number.POSITIVE_INFINITY
  readonly updateCounted?: Sink['updateCounted']
  readonly #aggregation: Aggregation
  readonly #measures: readonly Measure[]
  readonly #limits: PageLimits
  readonly #answers: Answers
  #table: GroupTable | undefined
  /** Present if it has acquired one for itself. */
  #workspace: Workspace | undefined
  #waiting: VectorBatch[] = []
  #waitingGroups = 0

  /** One that is to `update` needs the workspace of its task. */
  constructor(aggregation: Aggregation, limits: PageLimits, workspace?: Workspace) {
    this.#aggregation = aggregation
    this.#measures = measuresOf(aggregation)
    this.#limits = limits
    this.#answers = new Answers(aggregation)
    this.#table = workspace && new GroupTable(aggregation, workspace)
    // Counts do not say which group a value is in.
    if (aggregation.sink.keyCount === 0)
      this.updateCounted = (output, counts) => this.#table?.updateCounted(output, counts)
  }

  get heldBytes(): number {
    return this.#table?.leastBytes ?? 0
  }

  update(batch: VectorBatch): undefined {
    this.#table?.update(batch)
  }

  async merge(state: VectorBatch): Promise<undefined> {
    this.#waiting.push(state)
    this.#waitingGroups += state.length + GROUPS_PER_STATE
    if (this.#waitingGroups > MOST_WAITING_GROUPS) await this.#mergeWaiting()
  }

  async finish(): Promise<VectorBatch> {
    if (this.#answers.groupCount > 0) this.#waiting.push(fromStored(this.#answers, this.#aggregation))
    const state = (await this.#mergeWaiting()).state()
    this.#workspace?.release()
    return state
  }

  answerFromStats(
    rows: number,
    statsOf: (column: ColumnRef) => ColumnStats,
    isAllOrNothing: boolean,
  ): readonly Value[] | undefined {
    const { sink, outputs } = this.#aggregation
    const statsOfValue = (value: Value): ColumnStats =>
      value.op === 'column' ? statsOf(value) : { rows, nullCount: value.key === null ? rows : 0 }
    const keys = outputs.slice(0, sink.keyCount).map(key => sharedKey(statsOfValue(key)))
    if (keys.includes(undefined)) return outputs
    const answers = this.#measures.map(measure => answerOf(measure, statsOfValue(measure.argument)))
    const isWhole = !answers.includes(undefined)
    if (!isWhole && (isAllOrNothing || !answers.some(Boolean))) return outputs

    this.#answers.groupCount++
    for (const [i, key] of keys.entries()) this.#answers.keys[i].push(key ?? null)
    for (const [i, { counts, totals }] of this.#answers.states.entries()) {
      counts.push(answers[i]?.[0] ?? 0)
      totals.push(answers[i]?.[1] ?? '')
    }
    return isWhole ? undefined : outputs.map((output, i) => (answers[i - sink.keyCount] ? nullLike(output) : output))
  }

  async #mergeWaiting(): Promise<GroupTable> {
    if (!this.#table) {
      this.#workspace = await Workspace.acquire()
      this.#workspace.heap.limits = this.#limits
      this.#table = new GroupTable(this.#aggregation, this.#workspace)
    }
    for (const state of this.#waiting) if (state.length > 0) this.#table.merge(state)
    this.#waiting = []
    this.#waitingGroups = 0
    return this.#table
  }
}
