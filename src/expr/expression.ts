// The tree that a query is bound to. Its filter, outputs, keys and the arguments of its aggregates are all expressions,
// and all plain data. NOT has been pushed into the tests, after which "unknown" and "false" need no telling apart.

import type { Limits } from '../base/limits.js'
import type { BoxQuery } from '../geo/box.js'
import type { DataType, Field } from '../schema/field.js'
import type { KeySet, Verdict } from './key-set.js'
import type { Predicate } from './predicate.js'

/** A field that has one value in each row, by its exact names. */
export interface ColumnRef {
  readonly op: 'column'
  readonly names: readonly string[]
  readonly type: DataType
  /** The parts of a nested field that are wanted. Without this, only its nulls and lengths are. */
  readonly children?: readonly Field[]
}

export interface ConstantValue {
  readonly op: 'constant'
  readonly type: DataType
  /** Its key as text, or null. */
  readonly key: string | null
}

/** One of the functions in `compute/functions.ts`, on arguments of the types that it takes. */
export interface Call {
  readonly op: 'call'
  readonly fn: string
  readonly args: readonly Value[]
  readonly type: DataType
  /** Of a nested result. */
  readonly children?: readonly Field[]
}

/** An expression that gives a value for each row. */
export type Value = ColumnRef | ConstantValue | Call

export const columnRef = (names: readonly string[], type: DataType): ColumnRef => ({ op: 'column', names, type })

/** Takes the place of a value that a task need not compute. */
export const nullLike = ({ type }: Value): Value => ({ op: 'constant', type, key: null })

export const isNullConstant = (value: Value): boolean => value.op === 'constant' && value.key === null

/** Whether a column lies in a set of intervals. Statistics can judge this test, and a kernel runs it on whole vectors. */
export interface KeyTest {
  readonly op: 'keys'
  readonly column: ColumnRef
  readonly keys: KeySet
  /** What it was written as, where that matters to pushdown. `listLength` counts an `=` or `IN`, negated or not. */
  readonly isPrefix?: boolean
  readonly listLength?: number
}

export interface BoxTest extends BoxQuery {
  readonly op: 'box'
  readonly column: ColumnRef
  readonly negated: boolean
  readonly limits: Pick<Limits, 'schemaDepth' | 'rowValues'>
}

/** Only the first kind ever passes a null. */
export type Test =
  | { readonly op: 'null'; readonly column: ColumnRef; readonly negated: boolean }
  | { readonly op: 'like'; readonly column: ColumnRef; readonly negated: boolean; readonly pattern: string }
  | KeyTest
  | BoxTest

/** Passes the rows whose key, in these columns, does not have at least this rank in a table of deleted keys. */
export interface Exclusion {
  readonly op: 'notDeleted'
  readonly columns: readonly ColumnRef[]
  readonly keyTable: number
  readonly rank: number
}

export type Condition = Test | { readonly op: 'and' | 'or'; readonly operands: readonly Condition[] }

export type Expression = Value | Condition | Exclusion

/** One of the conditions that a row must all meet. A call passes the rows for which it is true. */
export interface Conjunct {
  /** What `explain` shows of it. A predicate is printed only then. */
  readonly shown?: Predicate | string
  readonly condition: Condition | Exclusion | Call
}

export type Filter = readonly Conjunct[]

export function combine(op: 'and' | 'or', operands: readonly (Condition | boolean)[]): Condition | boolean {
  const decisive = op === 'or'
  if (operands.includes(decisive)) return decisive
  const open = operands.filter(operand => typeof operand !== 'boolean')
  return open.length > 1 ? { op, operands: open } : (open[0] ?? !decisive)
}

/** Whether it is made of tests. */
export const isCondition = (condition: Conjunct['condition']): condition is Condition =>
  condition.op !== 'notDeleted' && condition.op !== 'call'

function addTests(condition: Conjunct['condition'], tests: Test[]): void {
  if ('operands' in condition) for (const operand of condition.operands) addTests(operand, tests)
  else if (isCondition(condition)) tests.push(condition)
}

/** It runs for every row group, and a loop is many times quicker than `flatMap`. */
export function testsIn(filter: Filter): Test[] {
  const tests: Test[] = []
  for (const { condition } of filter) addTests(condition, tests)
  return tests
}

/** The columns that an expression reads. */
export function columnsReadBy(expression: Expression): readonly ColumnRef[] {
  switch (expression.op) {
    case 'column':
      return [expression]
    case 'constant':
      return []
    case 'notDeleted':
      return expression.columns
    case 'call':
      return expression.args.flatMap(columnsReadBy)
    case 'and':
    case 'or':
      return expression.operands.flatMap(columnsReadBy)
    default:
      return [expression.column]
  }
}

export function columnsIn(filter: Filter): ColumnRef[] {
  const columns: ColumnRef[] = []
  for (const { condition } of filter) for (const column of columnsReadBy(condition)) columns.push(column)
  return columns
}

/** The columns of which a filter needs more than their nulls. */
export function valuesTestedIn(filter: Filter): ColumnRef[] {
  const others = filter.flatMap(({ condition }) => (isCondition(condition) ? [] : columnsReadBy(condition)))
  return [...others, ...testsIn(filter).flatMap(({ op, column }) => (op === 'null' ? [] : column))]
}

const decided = <Open>(open: Open, verdict: Verdict): Open | boolean => (verdict === 'some' ? open : verdict === 'all')

function settle(condition: Condition, judge: (test: Test) => Verdict): Condition | boolean {
  if ('operands' in condition) {
    const operands = condition.operands.map(operand => settle(operand, judge))
    return operands.every((operand, i) => operand === condition.operands[i])
      ? condition
      : combine(condition.op, operands)
  }
  return decided(condition, judge(condition))
}

/** What is left to test once the judges have decided what they can: nothing if all rows pass, and undefined if none does. */
export function residual(
  filter: Filter,
  judge: (test: Test) => Verdict,
  judgeCall?: (call: Call) => Verdict,
): Filter | undefined {
  const left: Conjunct[] = []
  for (const conjunct of filter) {
    const { shown, condition } = conjunct
    const open = isCondition(condition)
      ? settle(condition, judge)
      : decided(condition, (condition.op === 'call' && judgeCall?.(condition)) || 'some')
    if (open === false) return undefined
    if (open !== true) left.push(open === condition ? conjunct : { shown, condition: open })
  }
  return left
}
