// Floats as people read them. A FLOAT of 0.1 is held by the double 0.10000000149011612, whose last digits were never stored.

import { type Field, someType } from '../schema/field.js'
import { roundToFloat16 } from '../vector/numbers.js'

/** What says how a value is to be read. A scalar's type is enough. */
export type Typed = Pick<Field, 'type'> & Partial<Pick<Field, 'children'>>

const MAX_FLOAT32_DIGITS = 9

const isNarrowFloat = (type: Field['type']): boolean => type.kind === 'float' && type.bits < 64

/** The number of fewest digits that rounds to the same float. A whole number that a float holds exactly stays as it is. */
function shortest(value: number, bits: number): number {
  if (Number.isInteger(value) && Math.abs(value) <= 2 ** 24) return value
  const round = bits === 32 ? Math.fround : roundToFloat16
  for (let digits = 1; digits <= MAX_FLOAT32_DIGITS; digits++) {
    const spelled = Number(value.toPrecision(digits))
    if (round(spelled) === value) return spelled
  }
  return value
}

/** A value with each FLOAT and FLOAT16 in it, at any depth, in its shortest spelling. */
export function withShortFloats(value: unknown, { type, children = [] }: Typed): unknown {
  if (typeof value === 'number') return type.kind === 'float' && type.bits < 64 ? shortest(value, type.bits) : value
  if (typeof value !== 'object' || value === null || !someType(children, isNarrowFloat)) return value
  const [first, second] = children
  if (Array.isArray(value)) return value.map(element => withShortFloats(element, first))
  if (value instanceof Map)
    return new Map(Array.from(value, ([key, item]) => [withShortFloats(key, first), withShortFloats(item, second)]))
  if (type.kind === 'map')
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withShortFloats(item, second)]))
  if (type.kind !== 'struct') return value
  return Object.fromEntries(children.map(child => [child.name, withShortFloats(Reflect.get(value, child.name), child)]))
}
