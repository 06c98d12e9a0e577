// Iceberg's types, in the JSON form of its specification.

/** A primitive type is its name, such as `'long'` or `'decimal(9, 2)'`. */
export type Type = string | StructType | ListType | MapType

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
  if (type.type === 'list') return { ...type, element: children[0].type }
  return { ...type, key: children[0].type, value: children[1].type }
}
