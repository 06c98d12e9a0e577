// What a batch comes to once it is made into values, text or Arrow, which may be thousands of times its vectors.

import { type DataType, type Field, spatialOf, vectorChildren } from '../../schema/field.js'
import { longestEntryOf, pickedBytes } from '../../vector/dictionary-bytes.js'
import type { Vector } from '../../vector/vector.js'
import type { Task } from '../task.js'

const STRUCT_BYTES = 32
/** Three or four bytes can stand for an empty object or array, which is slow to make as well as large. */
const PER_PARSED_BYTE = 16

/** About what a value takes in an array. Strings that repeat are shared. */
function itemBytesOf(type: DataType): number {
  if (type.kind === 'integer') return type.bits > 32 ? 32 : 8
  return ['null', 'boolean', 'float', 'string'].includes(type.kind) ? 8 : 128
}

/** With a dictionary's entries written out. */
function byteArrayBytes(vector: Vector, isRough: boolean): number {
  if (vector.kind === 'bytes') return vector.offsets[vector.length] - vector.offsets[0]
  if (vector.kind !== 'dictionary') return 0
  return isRough ? vector.length * longestEntryOf(vector.dictionary) : pickedBytes(vector, 0, vector.length)
}

/**
 * The bytes beyond the vectors' own: entries of a dictionary, names, the members of lists, and what is parsed. With
 * `isRough`, as if each entry of a dictionary were its longest, which takes no look at the rows.
 */
export function footprintOf({ output, parsesJson }: Task, vectors: readonly Vector[], isRough: boolean): number {
  let bytes = 0

  function addLeaf(vector: Vector, isParsed: boolean): void {
    if (isParsed) bytes += byteArrayBytes(vector, isRough) * PER_PARSED_BYTE
    else if (vector.kind === 'dictionary') bytes += byteArrayBytes(vector, isRough)
  }

  function add(field: Field, vector: Vector, isInList: boolean): void {
    const { name, type } = field
    bytes += vector.length * (name.length + (type.kind === 'struct' ? STRUCT_BYTES : 0))
    if (isInList) bytes += vector.length * itemBytesOf(type)
    if (!('children' in vector)) addLeaf(vector, (type.kind === 'json' && parsesJson) || spatialOf(type) !== undefined)
    else if (type.kind === 'variant') for (const [i, part] of vector.children.entries()) addLeaf(part, i > 0)
    else {
      const children = vectorChildren(field)
      for (const [i, child] of vector.children.entries()) add(children[i], child, isInList || vector.kind === 'list')
    }
  }

  for (const [i, vector] of vectors.entries()) add(output[i], vector, false)
  return bytes
}
