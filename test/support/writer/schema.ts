// Schemas as small trees: `[optional('tags', listOf(required('element', STRING)))]`.

import type { LeafType } from './leaf-types.js'
import type { SchemaElement } from './parquet-thrift.js'

export type Row = Record<string, unknown>

export interface GroupType {
  readonly kind: 'struct' | 'list' | 'map'
  readonly element: SchemaElement
  readonly fields: readonly Field[]
  /** The value as one entry for each field, with an array for a repeated one. */
  toRecord(value: unknown): Row
}

export interface Field {
  readonly name: string
  readonly repetition: 'REQUIRED' | 'OPTIONAL' | 'REPEATED'
  readonly type: LeafType | GroupType
}

export type Schema = readonly Field[]

export const required = (name: string, type: Field['type']): Field => ({ name, repetition: 'REQUIRED', type })
export const optional = (name: string, type: Field['type']): Field => ({ name, repetition: 'OPTIONAL', type })
export const repeated = (name: string, type: Field['type']): Field => ({ name, repetition: 'REPEATED', type })

/** A struct. With `annotated`, it also spells any legacy list or map, whose values are then given as they are stored. */
export function group(...fields: Field[]): GroupType {
  return { kind: 'struct', element: {}, fields, toRecord: value => value as Row }
}

export function listOf(element: Field): GroupType {
  return {
    kind: 'list',
    element: { converted_type: 'LIST', logicalType: { LIST: {} } },
    fields: [repeated('list', group(element))],
    toRecord: (items: unknown[]) => ({ list: items.map(item => ({ [element.name]: item })) }),
  }
}

/** Takes an object, a `Map` or an array of entries. */
export function mapOf(key: Field, value: Field): GroupType {
  return {
    kind: 'map',
    element: { converted_type: 'MAP', logicalType: { MAP: {} } },
    fields: [repeated('key_value', group(key, value))],
    toRecord(map: Row | Iterable<[unknown, unknown]>) {
      const entries = Symbol.iterator in map ? [...map] : Object.entries(map)
      return { key_value: entries.map(entry => ({ [key.name]: entry[0], [value.name]: entry[1] })) }
    },
  }
}

export interface Column {
  readonly path: readonly string[]
  readonly type: LeafType
  readonly maxRepetition: number
  readonly maxDefinition: number
}

/** The leaves, in the order of their chunks. */
export function columnsOf(schema: Schema, above: readonly Field[] = []): Column[] {
  return schema.flatMap(field => {
    const path = [...above, field]
    if (field.type.kind !== 'leaf') return columnsOf(field.type.fields, path)
    return {
      path: path.map(({ name }) => name),
      type: field.type,
      maxRepetition: path.filter(({ repetition }) => repetition === 'REPEATED').length,
      maxDefinition: path.filter(({ repetition }) => repetition !== 'REQUIRED').length,
    }
  })
}

function elementsOf({ name, repetition, type }: Field): SchemaElement[] {
  const element: SchemaElement = { name, repetition_type: repetition, ...type.element }
  if (type.kind === 'leaf') return [element]
  return [{ num_children: type.fields.length, ...element }, ...type.fields.flatMap(elementsOf)]
}

export function schemaElements(schema: Schema): SchemaElement[] {
  return [{ name: 'schema', num_children: schema.length }, ...schema.flatMap(elementsOf)]
}
