import type { Field } from '../schema/field.js'
import { fieldNamed } from '../schema/lookup.js'
import { nullVector, type Vector } from './vector.js'

/** A vector, and the field that it was read as. */
export interface Part {
  readonly field: Field
  readonly vector: Vector
}

function childParts(parts: readonly Part[], name: string, position: number): Part[] {
  return parts.flatMap(({ field: { children }, vector }) => {
    const index = children[position]?.name === name ? position : children.indexOf(fieldNamed(children, name) as Field)
    return index >= 0 && 'children' in vector ? { field: children[index], vector: vector.children[index] } : []
  })
}

/** Builds a field's vector from parts that each hold some of its leaves, and perhaps others. What none holds is null. */
export function assemble(field: Pick<Field, 'type' | 'children'>, parts: readonly Part[], length: number): Vector {
  const vector = parts[0]?.vector ?? nullVector(length)
  if (!('children' in vector) || field.type.kind === 'variant') return vector
  const childLength = vector.kind === 'list' ? vector.offsets[length] : length
  return {
    ...vector,
    children: field.children.map((child, i) => assemble(child, childParts(parts, child.name, i), childLength)),
  }
}

/** What some parts hold of the field at a path through structs. */
export const partsAt = (parts: readonly Part[], names: readonly string[]): readonly Part[] =>
  names.reduce((outer, name) => childParts(outer, name, 0), parts)

/** The vector at a path through structs. */
export const descend = (part: Part, names: readonly string[]): Vector =>
  partsAt([part], names)[0]?.vector ?? nullVector(part.vector.length)
