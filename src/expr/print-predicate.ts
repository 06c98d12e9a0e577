// Predicates as SQL text, for plans and the names of expressions. Long lists are cut short. A plain scan does not load this.

import { type Path, parsePath, quoteName } from '../schema/path.js'
import type { Conjunct } from './expression.js'
import { RESERVED_WORDS } from './parse.js'
import type { Predicate } from './predicate.js'
import { printOperand } from './print.js'

const MAX_ITEMS = 10

const OPERATORS = { eq: '=', notEq: '!=', lt: '<', ltEq: '<=', gt: '>', gtEq: '>=', isDistinctFrom: 'IS DISTINCT FROM' }

export function printList<T>(items: readonly T[], print: (item: T) => string, separator: string): string {
  const shown = items.slice(0, MAX_ITEMS).map(print)
  return [...shown, ...(items.length > MAX_ITEMS ? [`… ${items.length - MAX_ITEMS} more`] : [])].join(separator)
}

export function printColumn(path: Path): string {
  const isBare = (name: string): boolean =>
    /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && !RESERVED_WORDS.has(name.toUpperCase())
  return parsePath(path)
    .map(name => (isBare(name) ? name : quoteName(name)))
    .join('.')
}

function printNested(predicate: Predicate): string {
  return 'operands' in predicate ? `(${printPredicate(predicate)})` : printPredicate(predicate)
}

function printPredicate(predicate: Predicate): string {
  switch (predicate.op) {
    case 'and':
    case 'or':
      return (
        printList(predicate.operands, printNested, ` ${predicate.op.toUpperCase()} `) ||
        printOperand(predicate.op === 'and')
      )
    case 'not': {
      const { operand } = predicate
      return operand.op === 'isNull' ? `${printColumn(operand.column)} IS NOT NULL` : `NOT (${printPredicate(operand)})`
    }
    case 'expression':
      return '…'
    case 'constant':
      return printOperand(predicate.value)
    case 'isNull':
      return `${printColumn(predicate.column)} IS NULL`
    case 'isIn':
      return `${printColumn(predicate.column)} IN (${printList(predicate.values, printOperand, ', ')})`
    case 'between':
      return `${printColumn(predicate.column)} BETWEEN ${printOperand(predicate.low)} AND ${printOperand(predicate.high)}`
    case 'like':
      return `${printColumn(predicate.column)} LIKE ${printOperand(predicate.text)}`
    case 'intersects':
      return `intersects(${printColumn(predicate.column)}, ${predicate.box.join(', ')})`
    case 'startsWith':
      return `starts_with(${printColumn(predicate.column)}, ${printOperand(predicate.text)})`
    default:
      return `${printColumn(predicate.column)} ${OPERATORS[predicate.op]} ${printOperand(predicate.value)}`
  }
}

export const printConjunct = ({ shown = '' }: Pick<Conjunct, 'shown'>): string =>
  typeof shown === 'string' ? shown : printPredicate(shown)
