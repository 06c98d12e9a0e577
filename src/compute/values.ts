// Makes the nodes of a bound expression.

import { InvalidArgumentError } from '../base/errors.js'
import { NEGATIVE_ZERO } from '../expr/constants.js'
import { type Exact, NUMERAL, parseNumeral } from '../expr/exact-text.js'
import type { Call, ConstantValue, Value } from '../expr/expression.js'
import { isBefore } from '../expr/key-set.js'
import { keyOfInteger } from '../expr/keys.js'
import { placeLiteral } from '../expr/literal.js'
import type { Operand, SpelledLiteral } from '../expr/predicate.js'
import { printOperand } from '../expr/print.js'
import type { DataType } from '../schema/field.js'
import { isTimestamp } from '../time/timestamp.js'
import { checkParts, MOST_PARTS } from './terms.js'
import {
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  decimal,
  describeValue,
  nameOfType,
  STRING,
  USUAL_DIGITS,
  WIDE_INTEGER,
} from './types.js'

const sizes = new WeakMap<Value, number>()

/** How many parts it has once it is written out. Some forms use an operand twice. */
export const sizeOf = (value: Value): number => sizes.get(value) ?? 1

export function call<Details extends object>(
  fn: string,
  args: readonly Value[],
  type: DataType,
  details?: Details,
): Call & Details {
  const size = args.reduce((sum, arg) => sum + sizeOf(arg), 1)
  checkParts(size, MOST_PARTS)
  const node = { op: 'call', fn, args, type, ...details } as Call & Details
  sizes.set(node, size)
  return node
}

export const nullOf = (type: DataType = { kind: 'null' }): ConstantValue => ({ op: 'constant', type, key: null })

export const integerConstant = (
  value: bigint,
  type: DataType = BigInt.asIntN(64, value) === value ? BIGINT : WIDE_INTEGER,
): ConstantValue => ({
  op: 'constant',
  type,
  key: String(keyOfInteger(value, type)),
})

const literals = new WeakMap<Value, Operand>()

/** As it was written, so that a comparison can take it exactly, and text can be read as any type. */
export const literalOf = (value: Value): Operand | undefined => literals.get(value)

/** Throws unless the type has exactly that value, or is a float. */
export function constantOf(literal: Operand, type: DataType): ConstantValue {
  if (literal === null) return nullOf(type)
  const { from = 0, to = 0 } = placeLiteral(literal, type) ?? {}
  if (typeof from === 'number' || !isBefore(from, to))
    throw new InvalidArgumentError(`${printOperand(literal)} cannot be read as ${nameOfType(type)}`)
  const isNegativeZero = type.kind === 'float' && Object.is(Number((literal as SpelledLiteral).text ?? literal), -0)
  return { op: 'constant', type, key: isNegativeZero ? NEGATIVE_ZERO : String(from) }
}

function typeOfNumeral(text: string): DataType {
  const [, , whole, fraction, exponent] = NUMERAL.exec(text) ?? []
  const precision = (whole ?? '').replace(/^0+/, '').length + (fraction?.length ?? 0)
  if (whole === undefined || exponent !== undefined || precision > 2 * USUAL_DIGITS) return DOUBLE
  if (fraction !== undefined || precision > USUAL_DIGITS) return decimal(precision, fraction?.length ?? 0)
  return integerConstant((parseNumeral(text) as Exact).digits).type
}

function typeOf(literal: Operand): DataType {
  if (literal === null) return { kind: 'null' }
  if (typeof literal === 'boolean') return BOOLEAN
  if (typeof literal === 'string') return STRING
  if (typeof literal === 'number') return Number.isSafeInteger(literal) ? BIGINT : DOUBLE
  if (typeof literal === 'bigint') return typeOfNumeral(String(literal))
  if (literal instanceof Uint8Array) return { kind: 'binary' }
  if (literal instanceof Date) return { kind: 'timestamp', unit: 'MILLIS', utc: true }
  if (isTimestamp(literal))
    return { kind: 'timestamp', unit: literal.nanos % 1000 ? 'NANOS' : 'MICROS', utc: literal.isUtc }
  const { spelled, text } = literal ?? {}
  if (spelled !== 'timestamp') return spelled === 'number' ? typeOfNumeral(text) : DATE
  return {
    kind: 'timestamp',
    unit: /\.\d{6}0*[1-9]/.test(text) ? 'NANOS' : 'MICROS',
    utc: /^[^:]*:.*[z+-]/i.test(text),
  }
}

/** In the type that it has by itself. */
export function literalValue(literal: Operand): Value {
  const value = constantOf(literal, typeOf(literal))
  literals.set(value, literal)
  return value
}

/** The error for an argument of the wrong type. */
export const misfit = (name: string, wanted: string, given: Value): InvalidArgumentError =>
  new InvalidArgumentError(`${name} takes ${wanted}, not ${describeValue(given)}`)

export function checked(name: string, wanted: string, accepts: (type: DataType) => boolean, given: Value): Value {
  if (accepts(given.type)) return given
  throw misfit(name, wanted, given)
}

/** An argument that has to be known before any row is read. */
export function wholeLiteral(name: string, given: Value): number {
  if (literalOf(given) !== undefined && given.type === BIGINT) return Number((given as ConstantValue).key)
  throw new InvalidArgumentError(`${name} must be written as a whole number`)
}
