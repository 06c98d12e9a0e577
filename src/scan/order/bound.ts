// What a top-N knows of the rows that can still be among its own: those that come before the last that it has. That is an
// ordinary condition, so statistics can judge it and tasks can test it.

import { Evaluator } from '../../expr/evaluator.js'
import { type ColumnRef, type Condition, columnRef, combine, residual } from '../../expr/expression.js'
import { AFTER_ALL, BEFORE_ALL, type Cut, keySetOf } from '../../expr/key-set.js'
import { KeySpace } from '../../expr/key-space.js'
import { type Key, type KeyKind, keyKindOf } from '../../expr/keys.js'
import { type ColumnStats, judge } from '../../expr/statistics.js'
import { take } from '../../vector/take.js'
import type { Vector, VectorBatch } from '../../vector/vector.js'
import { Workspace } from '../../wasm/workspace.js'
import type { KeyShape } from './records.js'

const NO_ROWS: VectorBatch = { length: 0, vectors: [] }
const LAST_WORD = (1n << 63n) - 1n

const successorOf = (key: Key): Cut => (typeof key === 'string' ? `${key}\0` : key < LAST_WORD ? key + 1n : AFTER_ALL)

/** Passes the values of one column that come before `key`, or with `orAt` no later. */
export function comesBefore(
  column: ColumnRef,
  { descending, nullsFirst }: KeyShape,
  key: Key | null,
  orAt: boolean,
): Condition | boolean {
  const isNull = (negated: boolean): Condition => ({ op: 'null', column, negated })
  if (key === null) return nullsFirst === orAt ? isNull(!nullsFirst) : orAt
  const cut = descending === orAt ? key : successorOf(key)
  const interval = descending ? { from: cut, to: AFTER_ALL } : { from: BEFORE_ALL, to: cut }
  const keys = keySetOf(interval, keyKindOf(column.type) as KeyKind)
  const values: Condition | boolean = cut === AFTER_ALL ? !descending && isNull(true) : { op: 'keys', column, keys }
  return combine('or', [values, nullsFirst && isNull(false)])
}

export const reversed = (order: readonly KeyShape[]): KeyShape[] =>
  order.map(key => ({ ...key, descending: !key.descending, nullsFirst: !key.nullsFirst }))

export const rowsAt = ({ vectors }: VectorBatch, positions: Int32Array): VectorBatch => ({
  length: positions.length,
  vectors: vectors.map(vector => take(vector, positions)),
})

export class Bound {
  readonly keys: readonly (Key | null)[]
  /** In these, a key's column is named by its position. */
  readonly condition: Condition | boolean
  readonly #byFirstKey: Condition | boolean

  /** With `orAt`, rows that tie with it pass too. */
  constructor(order: readonly KeyShape[], keys: readonly (Key | null)[], orAt: boolean) {
    const test = (i: number, mayTie: boolean): Condition | boolean =>
      comesBefore(columnRef([String(i)], order[i].type), order[i], keys[i], mayTie)
    const from = (i: number): Condition | boolean =>
      i === keys.length - 1
        ? test(i, orAt)
        : combine('or', [test(i, false), combine('and', [test(i, true), from(i + 1)])])
    this.keys = keys
    this.#byFirstKey = keys.length === 1 || test(0, true)
    this.condition = from(0)
  }

  /** Whether any of some rows may pass, by the statistics of each key. */
  mayBeBeaten(stats: readonly ColumnStats[]): boolean {
    const { condition } = this
    if (typeof condition === 'boolean') return condition
    return residual([{ condition }], test => judge(test, stats[Number(test.column.names[0])])) !== undefined
  }

  /** The rows that pass, of a batch whose last vectors are the keys. Most are turned away by the first key alone. */
  filter(batch: VectorBatch): Promise<VectorBatch> {
    const first = batch.vectors.length - this.keys.length
    return Workspace.use(workspace => {
      const evaluator = new Evaluator(new KeySpace(workspace))
      return [this.#byFirstKey, this.condition].reduce((rows, condition) => {
        if (condition === true || rows.length === 0) return rows
        const vectorOf = ({ names }: ColumnRef): Vector => rows.vectors[first + Number(names[0])]
        const kept = condition && evaluator.select(condition, vectorOf, rows.length)
        if (kept === undefined) return rows
        return kept && kept.length > 0 ? rowsAt(rows, kept.positions) : NO_ROWS
      }, batch)
    })
  }
}
