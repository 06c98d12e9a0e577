// `JSON.stringify` has no way to write an integer past 2^53, so a default that is one travels as its digits in quotes.

import { parsePrimitive } from './primitive.js'
import { childrenOf, type StructField, type Type, withChildren } from './types.js'

export const DEFAULT_KEYS = ['initial-default', 'write-default'] as const

type ScalarChange = (scalar: unknown, type: string) => unknown

/** A frozen copy of a JSON single value. What does not fit the type is left for whoever uses the default to refuse. */
function mapScalars(value: unknown, type: Type, change: ScalarChange): unknown {
  if (typeof type === 'string') return change(value, type)
  if (typeof value !== 'object' || value === null) return value
  const mapItems = (items: unknown, itemType: Type): unknown =>
    Array.isArray(items) ? Object.freeze(items.map(item => mapScalars(item, itemType, change))) : items
  if (type.type === 'list') return mapItems(value, type.element)
  if (Array.isArray(value)) return value
  const members = Object.entries(value).map(([key, member]): [string, unknown] => {
    if (type.type === 'map') return [key, mapItems(member, key === 'keys' ? type.key : type.value)]
    const field = type.fields.find(({ id }) => String(id) === key)
    return [key, field ? mapScalars(member, field.type, change) : member]
  })
  return Object.freeze(Object.fromEntries(members))
}

function exactScalar(scalar: unknown, type: string): unknown {
  const { name } = parsePrimitive(type)
  if (typeof scalar === 'bigint' && (name === 'float' || name === 'double')) return Number(scalar)
  const isLong =
    name === 'long' && (typeof scalar === 'bigint' || (typeof scalar === 'string' && /^-?\d+$/.test(scalar)))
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
