// `JSON.stringify` has no way to write an integer past 2^53, so a default that is one travels as its digits in quotes.

import { InvalidArgumentError } from '../../base/errors.js'
import { childrenOf, parsePrimitive, type StructField, type Type, withChildren } from './types.js'

export const DEFAULT_KEYS = ['initial-default', 'write-default'] as const

type ScalarChange = (scalar: unknown, type: string) => unknown

/** How far a value may nest where its type does not. */
const MAX_MISFIT_DEPTH = 32

const isNested = (value: unknown): value is object => typeof value === 'object' && value !== null

/** A default that does not fit its type is refused only where it is used, but must still be safe to print. */
function mapMisfit(value: unknown, change: ScalarChange, depth = 0): unknown {
  if (!isNested(value)) return change(value, '')
  if (depth > MAX_MISFIT_DEPTH) throw new InvalidArgumentError('a default nests far deeper than its type')
  const inner = (member: unknown): unknown => mapMisfit(member, change, depth + 1)
  if (Array.isArray(value)) return Object.freeze(value.map(inner))
  return Object.freeze(Object.fromEntries(Object.entries(value).map(([key, member]) => [key, inner(member)])))
}

/** Gives a function for a frozen copy of a JSON single value. */
function scalarMapper(type: Type, change: ScalarChange): (value: unknown) => unknown {
  const misfit = (value: unknown): unknown => mapMisfit(value, change)
  if (typeof type === 'string') return value => (isNested(value) ? misfit(value) : change(value, type))
  function itemMapper(itemType: Type): (items: unknown) => unknown {
    const map = scalarMapper(itemType, change)
    return items => (Array.isArray(items) ? Object.freeze(items.map(map)) : misfit(items))
  }
  if (type.type === 'list') return itemMapper(type.element)
  const mappers = new Map(
    type.type === 'map'
      ? [
          ['keys', itemMapper(type.key)],
          ['values', itemMapper(type.value)],
        ]
      : type.fields.map(field => [String(field.id), scalarMapper(field.type, change)]),
  )
  return value => {
    if (!isNested(value) || Array.isArray(value)) return misfit(value)
    const members = Object.entries(value).map(([key, member]) => [key, (mappers.get(key) ?? misfit)(member)])
    return Object.freeze(Object.fromEntries(members))
  }
}

const mapScalars = (value: unknown, type: Type, change: ScalarChange): unknown => scalarMapper(type, change)(value)

function exactScalar(scalar: unknown, type: string): unknown {
  const { name } = parsePrimitive(type)
  if (typeof scalar === 'bigint' && (name === 'float' || name === 'double')) return Number(scalar)
  const isLong =
    name === 'long' && (typeof scalar === 'bigint' || (typeof scalar === 'string' && /^-?\d{1,40}$/.test(scalar)))
  if (!isLong) return scalar
  return Number.isSafeInteger(Number(scalar)) ? Number(scalar) : BigInt(scalar)
}

export const readDefault = (value: unknown, type: Type): unknown => mapScalars(value, type, exactScalar)

const quoted: ScalarChange = scalar => (typeof scalar === 'bigint' ? String(scalar) : scalar)

/** A copy of the type that holds no bigint. */
export function withQuotedDefaults(type: Type): Type {
  const children = childrenOf(type).map((field): StructField => {
    const defaults = DEFAULT_KEYS.filter(key => key in field).map(key => [
      key,
      mapScalars(field[key], field.type, quoted),
    ])
    return { ...field, ...Object.fromEntries(defaults), type: withQuotedDefaults(field.type) }
  })
  return withChildren(type, children)
}
