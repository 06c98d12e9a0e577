// The types that functions give, and the one type in which several values meet.

import { InvalidArgumentError } from '../base/errors.js'
import type { Value } from '../expr/expression.js'
import { integerOfKey, keyKindOf, parseKey } from '../expr/keys.js'
import { type DataType, describeType, isSameType } from '../schema/field.js'
import { formatPath } from '../schema/path.js'
import { scaleOf, ticksPerDay } from '../schema/promotion.js'
import { isWideInteger } from '../vector/wide-integers.js'

export const BOOLEAN: DataType = { kind: 'boolean' }
export const BIGINT: DataType = { kind: 'integer', bits: 64, signed: true }
export const DOUBLE: DataType = { kind: 'float', bits: 64 }
export const FLOAT: DataType = { kind: 'float', bits: 32 }
export const STRING: DataType = { kind: 'string' }
export const DATE: DataType = { kind: 'date' }

/** The most digits that other tools read as a decimal, and that two words hold. */
export const USUAL_DIGITS = 38
/** That of a sum of integers. */
export const WIDE_INTEGER: DataType = {
  kind: 'decimal',
  precision: USUAL_DIGITS,
  scale: 0,
  becomes: { decimal: 'bigint' },
}

export const decimal = (precision: number, scale: number): DataType => ({
  kind: 'decimal',
  precision: Math.max(precision, scale, 1),
  scale,
})

export { isWideInteger }
export const isInteger = (type: DataType): boolean => type.kind === 'integer' || isWideInteger(type)
export const isExact = ({ kind }: DataType): boolean => kind === 'integer' || kind === 'decimal'
export const isNumeric = (type: DataType): boolean => isExact(type) || type.kind === 'float'
export const isText = ({ kind }: DataType): boolean => kind === 'string' || kind === 'json'
export const isInstant = ({ kind }: DataType): boolean => kind === 'date' || kind === 'timestamp' || kind === 'int96'
export const isUnsigned64 = (type: DataType): boolean => type.kind === 'integer' && type.bits === 64 && !type.signed

export const nameOfType = (type: DataType): string => (isWideInteger(type) ? 'int128' : describeType(type))

/** For messages. */
export const describeValue = (value: Value): string =>
  value.op === 'column' ? `${formatPath(value.names)} (${nameOfType(value.type)})` : nameOfType(value.type)

/** The least and the greatest integer that a vector of the type may hold. */
export function rangeOf(type: DataType): readonly [bigint, bigint] {
  if (type.kind === 'decimal') return [1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n]
  if (type.kind === 'boolean') return [0n, 1n]
  const bits = BigInt(
    type.kind === 'integer' ? type.bits : type.kind === 'date' ? 32 : type.kind === 'int96' ? 128 : 64,
  )
  return type.kind === 'integer' && !type.signed
    ? [0n, (1n << bits) - 1n]
    : [-1n << (bits - 1n), (1n << (bits - 1n)) - 1n]
}

/** How many digits an exact number can have before its point. A literal counts for its own. */
export function wholeDigitsOf(value: Value): number {
  const { type } = value
  const own = value.op === 'constant' && value.key !== null && integerOfKey(parseKey(value.key, keyKindOf(type)), type)
  return Math.max(String(own === false ? rangeOf(type)[1] : own).replace('-', '').length - scaleOf(type), 0)
}

/** A decimal for results that need so many digits. Past those that other tools read, a value that needs more is an error. */
export function decimalFor(precision: number, scale: number, operands: readonly Value[]): DataType {
  const widest = Math.max(...operands.map(({ type }) => (type.kind === 'decimal' ? type.precision : 0)))
  return decimal(Math.min(precision, Math.max(scale > USUAL_DIGITS ? 2 * USUAL_DIGITS : USUAL_DIGITS, widest)), scale)
}

function commonNumber(values: readonly Value[]): DataType {
  const types = values.map(({ type }) => type)
  if (types.some(({ kind }) => kind === 'float')) return types.some(type => isSameType(type, DOUBLE)) ? DOUBLE : FLOAT
  if (types.every(isInteger))
    return types.some(type => isWideInteger(type) || isUnsigned64(type)) ? WIDE_INTEGER : BIGINT
  const scale = Math.max(0, ...types.map(scaleOf))
  return decimalFor(Math.max(...values.map(wholeDigitsOf)) + scale, scale, values)
}

const finest = (types: readonly DataType[]): DataType =>
  types.reduce((best, type) => ((ticksPerDay(type) as bigint) > (ticksPerDay(best) as bigint) ? type : best))

/** The type that holds the values of them all. `purpose` completes "… cannot". Nulls take any type. */
export function commonType(all: readonly Value[], purpose: string): DataType {
  const values = all.filter(({ type }) => type.kind !== 'null')
  const types = values.map(({ type }) => type)
  const [first = { kind: 'null' }] = types
  if (types.every(type => isSameType(type, first))) return first
  if (types.every(isInstant)) {
    const type = finest(types)
    const utc = types.some(type => type.kind === 'int96' || (type.kind === 'timestamp' && type.utc))
    return { kind: 'timestamp', unit: type.kind === 'timestamp' ? type.unit : 'NANOS', utc }
  }
  if (types.every(({ kind }) => kind === 'time')) return finest(types)
  const units = new Set(types.flatMap(type => (type.kind === 'integer' && type.duration) || []))
  if (types.every(isNumeric) && units.size <= 1) return commonNumber(values)
  if (types.every(isText)) return STRING
  if (types.every(type => isText(type) || type.kind === 'binary')) return { kind: 'binary' }
  const other =
    values.find(({ type }) => type.kind !== first.kind && !(isNumeric(type) && isNumeric(first))) ?? values[1]
  throw new InvalidArgumentError(
    `${describeValue(values[0])} and ${describeValue(other)} are of unlike types, and cannot ${purpose}`,
  )
}
