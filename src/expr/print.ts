// Predicates as SQL text, for messages and plans. Long lists and values are cut short.

import { showArgument } from '../base/arguments.js'
import { type Path, parsePath, quoteName } from '../schema/path.js'
import { asTimestamp, isTimestamp } from '../time/timestamp.js'
import { RESERVED_WORDS } from './parse.js'
import type { Operand, Predicate } from './predicate.js'
import { firstCharacters } from './tokens.js'

const MAX_ITEMS = 10
const MAX_CHARACTERS = 100

const OPERATORS = { eq: '=', notEq: '!=', lt: '<', ltEq: '<=', gt: '>', gtEq: '>=', isDistinctFrom: 'IS DISTINCT FROM' }

function cut(text: string): string {
  const shown = firstCharacters(text, MAX_CHARACTERS)
  return shown === text ? text : `${shown}…`
}

export function printList<T>(items: readonly T[], print: (item: T) => string, separator: string): string {
  const shown = items.slice(0, MAX_ITEMS).map(print)
  return [...shown, ...(items.length > MAX_ITEMS ? [`… ${items.length - MAX_ITEMS} more`] : [])].join(separator)
}

export function printOperand(value: Operand): string {
  if (typeof value === 'string') return `'${cut(value).replaceAll("'", "''")}'`
  if (value === null || typeof value === 'boolean') return String(value).toUpperCase()
  if (isTimestamp(value)) return `TIMESTAMP '${asTimestamp(value)}'`
  if (value instanceof Date) return `TIMESTAMP '${value.toJSON() ?? value}'`
  if (value instanceof Uint8Array) {
    return `X'${cut(Array.from(value.subarray(0, MAX_CHARACTERS), byte => byte.toString(16).padStart(2, '0')).join(''))}'`
  }
  if (typeof value !== 'object' || !('spelled' in value)) return showArgument(value)
  return value.spelled === 'number' ? cut(value.text) : `${value.spelled.toUpperCase()} ${printOperand(value.text)}`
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

export function printPredicate(predicate: Predicate): string {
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
