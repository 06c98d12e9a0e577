// What an aggregate gives: batches, which become objects or a stored partial only if they are asked to.

import { LimitExceededError } from '../../base/errors.js'
import { pace } from '../../base/pace.js'
import type { Value } from '../../expr/expression.js'
import { type KeyVector, valuesOfKeys } from '../../expr/keys.js'
import type { Field } from '../../schema/field.js'
import { Batch, RowView } from '../../vector/batch.js'
import { FieldView } from '../../vector/column.js'
import type { PlainObject } from '../../vector/objects.js'
import type { Reading } from '../../vector/value-options.js'
import { type Converter, nullVector, type Vector, type VectorBatch } from '../../vector/vector.js'
import { DOUBLE, type FlatVector, type Total } from './accumulators.js'
import type { Aggregation } from './functions.js'
import { nullsWhereZero } from './grouper.js'
import { countsOf, measuresOf, StoredBuilder, type StoredGroups, vectorOfCounts } from './state.js'

/** Many more objects than this would fit no JavaScript heap. */
const MAX_HELD_GROUPS = 2 ** 24 - 1
/** V8 gives up on a heap that stays fuller than this. */
const MOST_OF_HEAP = 0.8
/** A heap that is that full may hold only garbage, which V8 collects before this much more is taken. */
const GROWTH_BEFORE_COLLECTION = 0.1
/** The part of V8's limit that is for new objects, and so cannot hold results. */
const LEAST_YOUNG_BYTES = 48 << 20

/** What part of the JavaScript heap is in use, or 0 where the runtime does not tell. */
function heapFullness(): number {
  const v8 = globalThis.process?.getBuiltinModule?.('node:v8')
  if (!v8 || process.versions.bun || process.versions.deno) return 0
  const young = v8.getHeapSpaceStatistics().find(space => space.space_name === 'new_space')?.space_size ?? 0
  const { used_heap_size: used, heap_size_limit: limit } = v8.getHeapStatistics()
  return used / (limit - Math.max(LEAST_YOUNG_BYTES, 1.5 * young))
}

/** Refuses groups that are to be held as JavaScript values before they fill the heap, which would end the process. */
class HeldGroups {
  #count = 0
  #leastFullness = 1

  admit(more: number): void {
    const held = this.#count
    this.#count += more
    if (this.#count > MAX_HELD_GROUPS)
      throw new LimitExceededError(`the rows fall in more than ${MAX_HELD_GROUPS} groups`)
    if (held === 0) return
    const fullness = heapFullness()
    this.#leastFullness = Math.min(this.#leastFullness, fullness)
    if (fullness <= Math.max(MOST_OF_HEAP, this.#leastFullness + GROWTH_BEFORE_COLLECTION)) return
    throw new LimitExceededError(
      `the JavaScript heap has room for only ${held} of the groups; raise --max-old-space-size, or print them with marquet agg`,
    )
  }
}

export async function toStored(
  states: AsyncIterable<VectorBatch> | Iterable<VectorBatch>,
  aggregation: Aggregation,
  signal: AbortSignal | undefined,
): Promise<StoredGroups> {
  const stored = new StoredBuilder(aggregation)
  const held = new HeldGroups()
  for await (const state of states) {
    held.admit(state.length)
    stored.append(state)
    await pace(signal)
  }
  return { ...stored }
}

export function resultFieldsOf(aggregation: Aggregation): Field[] {
  const { sink, outputs } = aggregation
  const figures = measuresOf(aggregation).map(({ total }) => total?.type ?? DOUBLE)
  const types = [...outputs.slice(0, sink.keyCount).map(({ type }) => type), ...figures]
  return types.map((type, i) => ({ name: sink.names[i], type, nullable: true, children: [] }))
}

/** A count of nothing is 0, where any other figure is null. */
const isCount = (total: Total | undefined): boolean => !total || total.keeps === 'distinct'

/** A row for each group of a state. Without keys there is one, even over no rows. */
export async function* resultsOf(
  states: AsyncIterable<VectorBatch>,
  aggregation: Aggregation,
): AsyncGenerator<VectorBatch, void, void> {
  const keys = aggregation.outputs.slice(0, aggregation.sink.keyCount)
  const measures = measuresOf(aggregation)
  let isEmpty = true
  for await (const { length, vectors } of states) {
    isEmpty = false
    const figures = measures.map(({ total, position }): Vector => {
      const counts = countsOf(vectors[position])
      if (!total) return vectors[position]
      const results = total.results(vectors[position + 1] as FlatVector, counts)
      return isCount(total) ? results : { ...results, ...nullsWhereZero(counts) }
    })
    yield { length, vectors: [...keys.map(({ type }, i) => valuesOfKeys(vectors[i] as KeyVector, type)), ...figures] }
  }
  if (isEmpty && keys.length === 0)
    yield {
      length: 1,
      vectors: measures.map(({ total }) => (isCount(total) ? vectorOfCounts(new Float64Array(1)) : nullVector(1))),
    }
}

/** A column of the result, whose errors name the column that its values came from. */
class ResultView extends FieldView {
  readonly #source: FieldView

  constructor(field: Field, source: Value, reading: Reading) {
    super(field, reading)
    const names = source.op === 'column' ? source.names : [field.name]
    this.#source = new FieldView({ ...this.field, name: names[names.length - 1] }, reading, names.slice(0, -1))
  }

  override get convert(): Converter {
    return this.#source.convert
  }
}

async function* resumed(
  first: IteratorResult<VectorBatch, void>,
  rest: AsyncGenerator<VectorBatch, void, void>,
): AsyncGenerator<VectorBatch, void, void> {
  try {
    if (!first.done) yield first.value
    yield* rest
  } finally {
    await rest.return()
  }
}

/** An aggregate that has had all its rows. It can be read once, in one of three ways. */
export class AggregateResult {
  readonly names: readonly string[]
  readonly #view: RowView
  readonly #states: AsyncIterable<VectorBatch>
  readonly #aggregation: Aggregation
  readonly #signal: AbortSignal | undefined

  private constructor(
    states: AsyncIterable<VectorBatch>,
    aggregation: Aggregation,
    reading: Reading,
    signal?: AbortSignal,
  ) {
    this.#states = states
    this.#aggregation = aggregation
    this.#signal = signal
    const { sink, outputs } = aggregation
    this.names = sink.names
    const fields = resultFieldsOf(aggregation)
    const columns = fields.map((field, i) => new ResultView(field, outputs[i], reading))
    this.#view = new RowView(fields, reading, columns)
  }

  /** Waits for the first batch of `states`, before which the scan has ended. */
  static async of(
    states: AsyncGenerator<VectorBatch, void, void>,
    aggregation: Aggregation,
    reading: Reading,
    signal?: AbortSignal,
  ): Promise<AggregateResult> {
    return new AggregateResult(resumed(await states.next(), states), aggregation, reading, signal)
  }

  async *batches(): AsyncGenerator<Batch, void, void> {
    let isFirst = true
    for await (const results of resultsOf(this.#states, this.#aggregation)) {
      if (!isFirst) await pace(this.#signal)
      isFirst = false
      yield new Batch(this.#view, results, {})
    }
  }

  async toArray(): Promise<PlainObject[]> {
    const rows: PlainObject[] = []
    const held = new HeldGroups()
    for await (const batch of this.batches()) {
      held.admit(batch.length)
      for (const row of batch.toRows()) rows.push(row)
    }
    return rows
  }

  toStored(): Promise<StoredGroups> {
    return toStored(this.#states, this.#aggregation, this.#signal)
  }
}
