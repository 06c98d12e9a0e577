// A predicate bound to a schema. NOT has been pushed into the tests, after which "unknown" and "false" need no telling
// apart: a row either passes or does not. Plain data.

import type { Limits } from '../base/limits.js'
import type { Box } from '../geo/box.js'
import type { DataType } from '../schema/field.js'
import type { KeySet, Verdict } from './key-set.js'

/** A field that has one value in each row, by its exact names. */
export interface ColumnRef {
  readonly names: readonly string[]
  readonly type: DataType
}

export interface KeyTest {
  readonly test: 'keys'
  readonly column: ColumnRef
  readonly keys: KeySet
  /** What it was written as, where that matters to pushdown. `listLength` counts an `=` or `IN`, negated or not. */
  readonly isPrefix?: boolean
  readonly listLength?: number
  /** The only keys that pass, as text, where they can be listed for a Bloom filter. */
  readonly points?: readonly string[]
}

export interface BoxTest {
  readonly test: 'box'
  readonly column: ColumnRef
  readonly negated: boolean
  /** A geometry must intersect one of them. None wraps. */
  readonly boxes: readonly Box[]
  /** Geometries whose bounds meet none of these intersect none of those. */
  readonly reach: readonly Box[]
  /** The x at which a box wraps. */
  readonly edge: number
  readonly limits: Pick<Limits, 'schemaDepth' | 'rowValues'>
}

/** Only the first kind ever passes a null. */
export type Test =
  | { readonly test: 'null'; readonly column: ColumnRef; readonly negated: boolean }
  | { readonly test: 'like'; readonly column: ColumnRef; readonly negated: boolean; readonly pattern: string }
  | KeyTest
  | BoxTest

/** Passes the rows whose key, in these columns, does not have at least this rank in a table of deleted keys. */
export interface Exclusion {
  readonly test: 'notDeleted'
  readonly columns: readonly ColumnRef[]
  readonly keyTable: number
  readonly rank: number
}

export type Condition = Test | { readonly test: 'and' | 'or'; readonly operands: readonly Condition[] }

/** One of the conditions that a row must all meet. */
export interface Conjunct {
  readonly text: string
  readonly condition: Condition | Exclusion
}

export type Filter = readonly Conjunct[]

export function combine(test: 'and' | 'or', operands: readonly (Condition | boolean)[]): Condition | boolean {
  const decisive = test === 'or'
  if (operands.includes(decisive)) return decisive
  const open = operands.filter(operand => typeof operand !== 'boolean')
  return open.length > 1 ? { test, operands: open } : (open[0] ?? !decisive)
}

function testsOf(condition: Condition | Exclusion): Test[] {
  if (condition.test === 'notDeleted') return []
  return 'operands' in condition ? condition.operands.flatMap(testsOf) : [condition]
}

export const testsIn = (filter: Filter): Test[] => filter.flatMap(({ condition }) => testsOf(condition))

export const columnsTestedBy = (condition: Condition | Exclusion): readonly ColumnRef[] =>
  condition.test === 'notDeleted' ? condition.columns : testsOf(condition).map(test => test.column)

export const columnsIn = (filter: Filter): ColumnRef[] => filter.flatMap(({ condition }) => columnsTestedBy(condition))

function settle(condition: Condition, judge: (test: Test) => Verdict): Condition | boolean {
  if ('operands' in condition)
    return combine(
      condition.test,
      condition.operands.map(operand => settle(operand, judge)),
    )
  const verdict = judge(condition)
  return verdict === 'some' ? condition : verdict === 'all'
}

/** What is left to test once `judge` has decided what it can: nothing if all rows pass, and undefined if none does. */
export function residual(filter: Filter, judge: (test: Test) => Verdict): Filter | undefined {
  const left: Conjunct[] = []
  for (const { text, condition } of filter) {
    const open = condition.test === 'notDeleted' ? condition : settle(condition, judge)
    if (open === false) return undefined
    if (open !== true) left.push({ text, condition: open })
  }
  return left
}
