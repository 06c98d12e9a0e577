// Iceberg's types, in the JSON form of its specification.

import { MAX_DECIMAL_DIGITS } from '../../schema/stored-field.js'

/**
 * A type, in the JSON form of Iceberg's specification. A primitive is its name, such as `'long'` or `'decimal(9, 2)'`.
 */
export type Type = string | StructType | ListType | MapType

/** A field of a struct, in the JSON form of Iceberg's specification. */
export interface StructField {
  /** Unique in the schema. */
  readonly id: number
  /** Its own name, without its parents'. */
  readonly name: string
  /** False if it may be null. */
  readonly required: boolean
  /** A primitive's name, or a nested type. */
  readonly type: Type
  /** Its author's description. */
  readonly doc?: string
  /** Its value in rows that were written before it was added. */
  readonly 'initial-default'?: unknown
  /** What a writer stores when it is given no value. */
  readonly 'write-default'?: unknown
}

/** Named fields, in the JSON form of Iceberg's specification. */
export interface StructType {
  /** Tells it from the other nested types. */
  readonly type: 'struct'
  /** In their order in a row. */
  readonly fields: readonly StructField[]
}

/** A list, in the JSON form of Iceberg's specification. */
export interface ListType {
  /** Tells it from the other nested types. */
  readonly type: 'list'
  /** The field id of the elements. */
  readonly 'element-id': number
  /** The type of the elements. */
  readonly element: Type
  /** False if an element may be null. */
  readonly 'element-required': boolean
}

/** A map, in the JSON form of Iceberg's specification. */
export interface MapType {
  /** Tells it from the other nested types. */
  readonly type: 'map'
  /** The field id of the keys. */
  readonly 'key-id': number
  /** The type of the keys. */
  readonly key: Type
  /** The field id of the values. */
  readonly 'value-id': number
  /** The type of the values. */
  readonly value: Type
  /** False if a value may be null. */
  readonly 'value-required': boolean
}

/** A struct's fields, a list's element, or a map's key and value. */
export function childrenOf(type: Type): readonly StructField[] {
  if (typeof type === 'string') return []
  if (type.type === 'struct') return type.fields
  if (type.type === 'list') {
    return [{ id: type['element-id'], name: 'element', required: type['element-required'], type: type.element }]
  }
  return [
    { id: type['key-id'], name: 'key', required: true, type: type.key },
    { id: type['value-id'], name: 'value', required: type['value-required'], type: type.value },
  ]
}

/** The inverse of `childrenOf`. */
export function withChildren(type: Type, children: readonly StructField[]): Type {
  if (typeof type === 'string') return type
  if (type.type === 'struct') return { ...type, fields: children }
  const [first, second] = children
  if (type.type === 'list') return { ...type, 'element-id': first.id, element: first.type }
  return { ...type, 'key-id': first.id, key: first.type, 'value-id': second.id, value: second.type }
}

export const MAX_PRECISION = 38

/** A primitive type's name, taken apart: `decimal(9, 2)` is `decimal` with `9` and `2`. */
export interface Primitive {
  /** In lower case, since Java's reader takes any. */
  readonly name: string
  readonly parameters: readonly string[]
}

export function parsePrimitive(type: string): Primitive {
  const [, name = type, inside] = /^\s*(\w+)\s*(?:[([](.*)[)\]]\s*)?$/s.exec(type) ?? []
  return { name: name.toLowerCase(), parameters: inside?.split(',').map(part => part.trim()) ?? [] }
}

/** What the type should have looked like, if it is malformed. A name that is not known may be a later version's. */
export function expectedForm(type: string): string | undefined {
  const { name, parameters } = parsePrimitive(type)
  const numbers = parameters.map(text => (/^\d{1,9}$/.test(text) ? Number(text) : Number.NaN))
  if (/^decimal(?!\w)/.test(name)) {
    const [precision, scale] = numbers
    const isValid =
      numbers.length === 2 && precision >= 1 && precision <= MAX_PRECISION && scale >= 0 && scale <= MAX_DECIMAL_DIGITS
    return isValid
      ? undefined
      : `decimal(P, S) with a precision from 1 to ${MAX_PRECISION}, and a scale from 0 to ${MAX_DECIMAL_DIGITS}`
  }
  if (/^fixed(?!\w)/.test(name))
    return numbers.length === 1 && numbers[0] >= 1 ? undefined : 'fixed[L] with a length of at least 1'
  if (['struct', 'list', 'map'].includes(name)) return `an object, for a ${name}`
  return name.trim() === '' ? 'the name of a type' : undefined
}
