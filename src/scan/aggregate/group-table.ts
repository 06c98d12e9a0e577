// The groups of an aggregate and their running figures, in a workspace.

import type { DictionaryCounts } from '../../decode/dictionary-counts.js'
import type { Value } from '../../expr/expression.js'
import { KeySpace } from '../../expr/key-space.js'
import { positionsIn } from '../../vector/take.js'
import { nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Accumulator, FlatVector } from './accumulators.js'
import type { Aggregation } from './functions.js'
import { Grouper } from './grouper.js'
import { type AggregateWorkspace, type GroupRange, type Groups, States } from './kernels.js'
import { type Measure, vectorOfCounts } from './state.js'

/** The least that a group takes in a workspace for each output, with its share of the hash table. */
const BYTES_PER_GROUP_OUTPUT = 16
/** A batch of state has this many groups at most, and fewer where their keys would take more than `BATCH_BYTES`. */
const BATCH_GROUPS = 8192
const BATCH_BYTES = 8 << 20

interface RunningMeasure extends Measure {
  /** A function's count is the group's rows less these, since most batches have no null to count. */
  readonly nulls: States
  readonly accumulator?: Accumulator
}

export class GroupTable {
  readonly #workspace: AggregateWorkspace
  readonly #space: KeySpace
  readonly #keys: readonly Value[]
  readonly #keyCount: number
  readonly #grouper: Grouper
  /** Of each group. A merged state adds one row for each of its groups, and makes up the difference in `nulls`. */
  readonly #rows: States
  readonly #measures: readonly RunningMeasure[]
  readonly #counts: Region

  constructor(aggregation: Aggregation, measures: readonly Measure[], workspace: AggregateWorkspace) {
    this.#workspace = workspace
    this.#space = new KeySpace(workspace)
    this.#keyCount = aggregation.sink.keyCount
    this.#keys = aggregation.outputs.slice(0, this.#keyCount)
    this.#grouper = new Grouper(workspace, this.#keys)
    this.#rows = new States(workspace, 8)
    this.#measures = measures.map(measure => ({
      ...measure,
      nulls: new States(workspace, 8),
      accumulator: measure.total?.accumulator(workspace, this.#space),
    }))
    this.#counts = workspace.region()
  }

  get leastBytes(): number {
    return this.#grouper.limit * (this.#keyCount + this.#measures.length) * BYTES_PER_GROUP_OUTPUT
  }

  /** About how many groups and values it would hold after `rowCount` rows. It must be empty, and get the sample next. */
  estimateEntries(sample: VectorBatch, rowCount: number): number {
    let entries = this.#keyCount > 0 ? this.#grouper.estimate(sample, rowCount) : 1
    for (const [i, { argument, total }] of this.#measures.entries()) {
      if (total?.keeps !== 'distinct') continue
      const vectors = [...sample.vectors.slice(0, this.#keyCount), sample.vectors[this.#keyCount + i]]
      entries += new Grouper(this.#workspace, [...this.#keys, argument]).estimate({ ...sample, vectors }, rowCount)
    }
    return entries
  }

  update({ length, vectors }: VectorBatch): void {
    const groups = this.#grouper.groupsOf(vectors, length, false)
    this.#countRows(this.#rows, length, groups)
    for (const [i, { nulls, accumulator }] of this.#measures.entries()) {
      const vector = vectors[this.#keyCount + i]
      if (vector.nullCount > 0) this.#countNulls(nulls, vector, groups)
      if (vector.nullCount < length) accumulator?.update(vector, groups)
    }
  }

  /** Takes values of the only group that `update` has had as nulls. */
  updateCounted(output: number, { entries, counts }: DictionaryCounts): void {
    if (entries.nullCount > 0) return
    const { nulls, accumulator } = this.#measures[output]
    this.#addToFirst(nulls, -counts.reduce((sum, count) => sum + count, 0))
    accumulator?.updateWeighted?.(entries as FlatVector, counts)
  }

  /** Takes a batch of another table's state. */
  merge({ length, vectors }: VectorBatch): void {
    const groups = this.#grouper.groupsOf(vectors, length, true)
    this.#countRows(this.#rows, length, groups)
    for (const { position, nulls, accumulator } of this.#measures) {
      const [counts, totals] = [vectors[position], vectors[position + 1]]
      const given = counts.kind === 'fixed' ? this.#space.values(counts) : 0
      this.#workspace.kernels.addCounts(given, groups.address, length, nulls.reserve(groups.limit))
      if (totals.kind !== 'constant') accumulator?.merge(totals, groups)
    }
  }

  /** What another table can merge. No rows may come afterwards. */
  *states(): Generator<VectorBatch, void, void> {
    yield* this.#groups(({ total }) => !total?.keeps)
    for (const { position, accumulator } of this.#measures)
      for (const { groups, lists } of accumulator?.lists?.() ?? []) {
        const { length, offsets } = lists
        const nothing = this.#measures.flatMap(() => [nullVector(length), nullVector(length)])
        const vectors = [...this.#grouper.keysOf(groups), ...nothing]
        vectors[position] = vectorOfCounts(new Float64Array(length).map((_, i) => offsets[i + 1] - offsets[i]))
        vectors[position + 1] = lists
        yield { length, vectors }
      }
  }

  /** A state that has each group once, and a holistic function's results in place of its values. */
  async *finalStates(signal: AbortSignal | undefined): AsyncGenerator<VectorBatch, void, void> {
    for (const { accumulator } of this.#measures) await accumulator?.settle?.(this.#grouper.limit, signal)
    yield* this.#groups(() => true)
  }

  *#groups(isWanted: (measure: Measure) => boolean): Generator<VectorBatch, void, void> {
    const { limit, meanKeyBytes } = this.#grouper
    const step = Math.min(BATCH_GROUPS, Math.ceil(BATCH_BYTES / meanKeyBytes))
    const rows = this.#rows.reserve(limit)
    for (let start = this.#workspace.view.getBigInt64(rows, true) > 0n ? 0 : 1; start < limit; start += step) {
      const range = { start, end: Math.min(start + step, limit) }
      const length = range.end - start
      const figures = this.#measures.flatMap(measure =>
        isWanted(measure)
          ? [this.#countsIn(range, measure.nulls), measure.accumulator?.totals(range) ?? nullVector(length)]
          : [nullVector(length), nullVector(length)],
      )
      yield { length, vectors: [...this.#grouper.keysOf(positionsIn(start, range.end)), ...figures] }
    }
  }

  #countRows(counts: States, length: number, { address, limit }: Groups): void {
    if (address === 0) this.#addToFirst(counts, length)
    else this.#workspace.kernels.countGroups(address, limit, length, counts.reserve(limit))
  }

  #countNulls(counts: States, vector: Vector, groups: Groups): void {
    const { length, nullCount } = vector
    if (groups.address === 0 || nullCount === length) this.#countRows(counts, nullCount, groups)
    else
      this.#workspace.kernels.countNulls(
        this.#space.validity(vector),
        groups.address,
        length,
        counts.reserve(groups.limit),
      )
  }

  #addToFirst(counts: States, count: number): void {
    const address = counts.reserve(1)
    const { view } = this.#workspace
    view.setBigInt64(address, view.getBigInt64(address, true) + BigInt(count), true)
  }

  #countsIn(range: GroupRange, nulls: States): Vector {
    const length = range.end - range.start
    const counts = this.#counts.reserve(8 * length)
    const missing = nulls.isEmpty ? 0 : nulls.addressOf(range)
    this.#workspace.kernels.readCounts(this.#rows.addressOf(range), missing, length, counts)
    return vectorOfCounts(this.#workspace.copyOut(Float64Array, counts, length))
  }
}
