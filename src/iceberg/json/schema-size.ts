import { type Limits, limitExceeded } from '../../base/limits.js'
import type { Allowance } from '../allowance.js'

/** For each name in a field's path. */
const POINTER_BYTES = 8

type Json = Readonly<Record<string, unknown>>

/** The names and types one level down. What is malformed is left for the schema's reader to refuse. */
function childrenIn(type: Json): [name: unknown, type: unknown][] {
  if (type.type === 'list') return [['element', type.element]]
  if (type.type === 'map') return ['key', 'value'].map(name => [name, type[name]])
  return Array.isArray(type.fields) ? type.fields.map(field => [field?.name, field?.type]) : []
}

/** Holds a schema's JSON to the limits, before anything is made of it. Each field's full name repeats all above it. */
export function checkSchemaSize(schema: unknown, limits: Limits, names: Allowance): void {
  let width = 0
  function walk(type: unknown, depth: number, lengthAbove: number): void {
    for (const [name, child] of childrenIn(Object(type))) {
      if (depth > limits.schemaDepth) throw limitExceeded(`a schema nests ${depth} levels deep`, limits, 'schemaDepth')
      if (++width > limits.schemaWidth)
        throw limitExceeded(`a schema has at least ${width} fields`, limits, 'schemaWidth')
      const length = lengthAbove + (typeof name === 'string' ? name.length : 0) + POINTER_BYTES
      names.spend(length)
      walk(child, depth + 1, length)
    }
  }
  walk(schema, 1, 0)
}
