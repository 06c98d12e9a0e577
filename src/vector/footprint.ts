// What a batch comes to once it is made into values, text or Arrow, which may be thousands of times its vectors.

import { DEFAULT_LIMITS, memoryExceeded, mostBatchBytes } from '../base/limits.js'
import { type DataType, type Field, spatialOf, vectorChildren } from '../schema/field.js'
import { positionsIn, take } from './take.js'
import type { Reading } from './value-options.js'
import type { Vector, VectorBatch } from './vector.js'
import { longestEntryOf, pickedBytes } from './vector.js'

/** A larger batch is cut in pieces. */
const MOST_PIECE_BYTES = 256 << 20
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
function footprintOf(
  fields: readonly Field[],
  vectors: readonly Vector[],
  { json }: Reading,
  isRough: boolean,
): number {
  let bytes = 0

  function addLeaf(vector: Vector, isParsed: boolean): void {
    if (isParsed) bytes += byteArrayBytes(vector, isRough) * PER_PARSED_BYTE
    else if (vector.kind === 'dictionary') bytes += byteArrayBytes(vector, isRough)
  }

  function add(field: Field, vector: Vector, isInList: boolean): void {
    const { name, type } = field
    bytes += vector.length * (name.length + (type.kind === 'struct' ? STRUCT_BYTES : 0))
    if (isInList) bytes += vector.length * itemBytesOf(type)
    if (!('children' in vector))
      addLeaf(vector, (type.kind === 'json' && json === 'parse') || spatialOf(type) !== undefined)
    else if (type.kind === 'variant') for (const [i, part] of vector.children.entries()) addLeaf(part, i > 0)
    else {
      const children = vectorChildren(field)
      for (const [i, child] of vector.children.entries()) add(children[i], child, isInList || vector.kind === 'list')
    }
  }

  for (const [i, vector] of vectors.entries()) add(fields[i], vector, false)
  return bytes
}

export function sliceOf({ vectors }: VectorBatch, start: number, end: number): VectorBatch {
  const positions = positionsIn(start, end)
  return { length: end - start, vectors: vectors.map(vector => take(vector, positions)) }
}

/** The batch, in as many pieces as it takes for each to be small once written out, or to be a single row. */
export function piecesOf(batch: VectorBatch, fields: readonly Field[], reading: Reading): VectorBatch[] {
  const { length, vectors } = batch
  const most = Math.min(MOST_PIECE_BYTES, mostBatchBytes(reading.limits ?? DEFAULT_LIMITS))
  const fits = (isRough: boolean): boolean => footprintOf(fields, vectors, reading, isRough) <= most
  if (length <= 1 || fits(true) || fits(false)) return [batch]
  const halves = [sliceOf(batch, 0, length >> 1), sliceOf(batch, length >> 1, length)]
  return halves.flatMap(half => piecesOf(half, fields, reading))
}

/** Throws for a row that would take more than half of `limits.memoryBytes` as JavaScript values. A full heap ends the process. */
export function checkRowFootprint(fields: readonly Field[], vectors: readonly Vector[], reading: Reading): void {
  const { limits = DEFAULT_LIMITS } = reading
  const bytes = footprintOf(fields, vectors, reading, false)
  if (2 * bytes > limits.memoryBytes)
    throw memoryExceeded(`a row takes about ${bytes} bytes as JavaScript values`, 2 * bytes, limits)
}
