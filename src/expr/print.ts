// Literals as SQL text, for messages and plans. Long values are cut short.

import { showArgument } from '../base/arguments.js'
import { asTimestamp, isTimestamp } from '../time/timestamp.js'
import type { Operand } from './predicate.js'
import { firstCharacters } from './tokens.js'

const MAX_CHARACTERS = 100

function cut(text: string): string {
  const shown = firstCharacters(text, MAX_CHARACTERS)
  return shown === text ? text : `${shown}…`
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
