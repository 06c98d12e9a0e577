// Iceberg's types, in the JSON form of its specification.

/** A primitive type is its name, such as `'long'` or `'decimal(9, 2)'`. */
export type Type = string | StructType | ListType | MapType

export interface StructField {
  readonly id: number
  readonly name: string
  readonly required: boolean
  readonly type: Type
  readonly doc?: string
  readonly 'initial-default'?: unknown
  readonly 'write-default'?: unknown
}

export interface StructType {
  readonly type: 'struct'
  readonly fields: readonly StructField[]
}

export interface ListType {
  readonly type: 'list'
  readonly 'element-id': number
  readonly element: Type
  readonly 'element-required': boolean
}

export interface MapType {
  readonly type: 'map'
  readonly 'key-id': number
  readonly key: Type
  readonly 'value-id': number
  readonly value: Type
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
  if (type.type === 'list') return { ...type, element: children[0].type }
  return { ...type, key: children[0].type, value: children[1].type }
}
