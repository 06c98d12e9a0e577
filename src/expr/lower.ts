// Finds the predicates in a condition that was written as text. They compare a column with literals, so they need no
// function, and every kind of pushdown can judge them.

import {
  type Comparison,
  intersects,
  junction,
  not,
  type Operand,
  type Predicate,
  type SpelledLiteral,
  type Term,
} from './predicate.js'
import { placedLike } from './tokens.js'

/** Each operator, and what it is with its sides swapped. */
export const COMPARISONS: ReadonlyMap<string, readonly [Comparison, Comparison]> = new Map([
  ['=', ['eq', 'eq']],
  ['!=', ['notEq', 'notEq']],
  ['<', ['lt', 'gt']],
  ['<=', ['ltEq', 'gtEq']],
  ['>', ['gt', 'lt']],
  ['>=', ['gtEq', 'ltEq']],
  ['is distinct from', ['isDistinctFrom', 'isDistinctFrom']],
])

/** The call as a test of `column`, if that is what it is. `values` are its other operands. */
export function testOf(
  name: string,
  column: Extract<Term, { op: 'column' }>['column'],
  values: readonly Operand[],
  isSwapped: boolean,
): Predicate | undefined {
  const [value, high] = values
  const op = COMPARISONS.get(name)?.[Number(isSwapped)]
  if (op) return { op, column, value }
  if (isSwapped) return undefined
  if (name === 'is null') return { op: 'isNull', column }
  if (name === 'in') return { op: 'isIn', column, values }
  if (name === 'between') return { op: name, column, low: value, high }
  if (name === 'intersects')
    return intersects(
      column,
      values.map(bound => Number((bound as SpelledLiteral)?.text ?? bound ?? Number.NaN)) as never,
    )
  const isPattern = values.length === 1 && (typeof value === 'string' || value === null)
  if (name === 'like' && isPattern) return { op: name, column, text: value }
  return name === 'starts_with' && isPattern ? { op: 'startsWith', column, text: value } : undefined
}

function plain(term: Term): Predicate | undefined {
  if (term.op === 'column') return placedLike<Predicate>(term, { op: 'eq', column: term.column, value: true })
  if (term.op === 'literal')
    return term.value === null || typeof term.value === 'boolean' ? { op: 'constant', value: term.value } : undefined
  const { name, operands } = term
  if (name === 'and' || name === 'or') return junction(name, operands.map(lower))
  if (name === 'not') return not(lower(operands[0]))
  const values = operands.flatMap(operand => (operand.op === 'literal' ? [operand.value] : []))
  const position = operands.findIndex(({ op }) => op === 'column')
  const subject = operands[position]
  return subject?.op === 'column' && values.length === operands.length - 1
    ? placedLike(subject, testOf(name, subject.column, values, position > 0))
    : undefined
}

export const lower = (term: Term): Predicate => plain(term) ?? { op: 'expression', term }
