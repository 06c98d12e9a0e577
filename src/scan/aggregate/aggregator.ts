import type { Tally } from '../../decode/tally.js'
import type { ColumnRef } from '../../expr/filter.js'
import { KeySpace } from '../../expr/key-space.js'
import type { Field } from '../../schema/field.js'
import { descend } from '../../vector/assemble.js'
import { flatten } from '../../vector/flatten.js'
import type { BytesVector, FixedVector, Vector, VectorBatch } from '../../vector/vector.js'
import type { Workspace } from '../../wasm/workspace.js'
import type { TaskAggregation } from '../task.js'
import { type Accumulator, accumulatorFor, Counter, ONE_GROUP } from './accumulators.js'
import { Grouper } from './grouper.js'
import type { PartialResult } from './partial.js'

interface Gauge {
  readonly column: ColumnRef | undefined
  /** Counts nulls, since most batches have none. */
  readonly nulls: Counter
  readonly accumulator?: Accumulator
}

/** Folds one task's batches into a partial result. */
export class Aggregator {
  readonly #groupBy: readonly ColumnRef[]
  readonly #fields: readonly Field[]
  readonly #grouper: Grouper
  readonly #rows: Counter
  readonly #gauges: readonly (Gauge | null)[]

  constructor({ groupBy, measures }: TaskAggregation, fields: readonly Field[], workspace: Workspace) {
    const space = new KeySpace(workspace)
    this.#groupBy = groupBy
    this.#fields = fields
    this.#grouper = new Grouper(space, groupBy)
    this.#rows = new Counter(space)
    this.#gauges = measures.map(measure => {
      if (!measure?.column) return measure && { column: undefined, nulls: new Counter(space) }
      const { fn, column } = measure
      const accumulator = fn === 'count' ? undefined : accumulatorFor(fn, column.type, space)
      return { column, nulls: new Counter(space), accumulator }
    })
  }

  add({ length, vectors }: VectorBatch): void {
    if (length === 0) return
    const vectorOf = ({ names: [name, ...inner] }: ColumnRef): Vector => {
      const position = this.#fields.findIndex(field => field.name === name)
      return descend({ field: this.#fields[position], vector: vectors[position] }, inner)
    }
    const groups = { address: this.#grouper.groupsOf(this.#groupBy.map(vectorOf), length), limit: this.#grouper.limit }
    this.#rows.addRows(length, groups)
    for (const gauge of this.#gauges) {
      if (!gauge?.column) continue
      const vector = vectorOf(gauge.column)
      if (vector.nullCount > 0) gauge.nulls.addNulls(vector, groups)
      if (vector.nullCount === length) continue
      gauge.accumulator?.add(flatten(vector, gauge.column) as FixedVector | BytesVector, groups)
    }
  }

  /** Adds a top-level column's values that its batches gave as nulls. There must be no groups. */
  addTally(name: string, tally: Tally | undefined): void {
    if (!tally) return
    const rows = tally.counts.reduce((sum, count) => sum + count, 0)
    for (const gauge of this.#gauges) {
      if (gauge?.column?.names[0] !== name || tally.entries.nullCount > 0) continue
      gauge.nulls.addRows(-rows, ONE_GROUP)
      gauge.accumulator?.addWeighted(tally.entries as FixedVector | BytesVector, tally.counts)
    }
  }

  partial(): PartialResult {
    const groups: number[] = []
    for (let group = 0; group < this.#grouper.limit; group++) if (this.#rows.countOf(group) > 0) groups.push(group)
    const states = this.#gauges.map(gauge => {
      if (!gauge) return null
      const { nulls, accumulator } = gauge
      const counts = groups.map(group => this.#rows.countOf(group) - nulls.countOf(group))
      return accumulator ? { counts, totals: groups.map(group => accumulator.totalOf(group)) } : { counts }
    })
    return { groupCount: groups.length, keys: this.#grouper.keysOf(groups), states }
  }
}
