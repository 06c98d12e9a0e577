import type { DataType, Field } from '../../schema/field.js'
import { isValid, type Vector } from '../../vector/vector.js'
import type { Allowance } from '../../wasm/heap.js'

/** About what a value takes in an array. Strings that repeat are shared. */
function itemBytesOf(type: DataType): number {
  if (type.kind === 'integer') return type.bits > 32 ? 32 : 8
  return ['null', 'boolean', 'float', 'string'].includes(type.kind) ? 8 : 128
}

/** The JavaScript values for the items of lists and maps, of which a few rows may have millions. */
export function itemBytesIn(fields: readonly Field[], vectors: readonly Vector[], isInList = false): number {
  return vectors.reduce((sum, vector, i) => {
    const { type, children } = fields[i]
    const hasInner = type.kind !== 'variant' && 'children' in vector
    const inner = hasInner ? itemBytesIn(children, vector.children, isInList || vector.kind === 'list') : 0
    return sum + inner + (isInList ? vector.length * itemBytesOf(type) : 0)
  }, 0)
}

/** With `isRough`, as if each entry were its whole dictionary, which takes no look at any. */
function repeatedBytes(vector: Vector, isRough: boolean): number {
  if ('children' in vector) return vector.children.reduce((sum, child) => sum + repeatedBytes(child, isRough), 0)
  if (vector.kind !== 'dictionary') return 0
  const { indices, length, dictionary } = vector
  const { offsets, values } = dictionary
  if (isRough) return length * values.length
  // A null's index means nothing.
  return indices
    .subarray(0, length)
    .reduce((sum, entry, i) => (isValid(vector.validity, i) ? sum + offsets[entry + 1] - offsets[entry] : sum), 0)
}

/** A dictionary's entries take their full room again wherever a batch is written out: as bytes, text or Arrow. */
export function checkRepeats(vectors: readonly Vector[], allowance: Allowance, otherBytes = 0): void {
  const total = (isRough: boolean): number =>
    vectors.reduce((sum, vector) => sum + repeatedBytes(vector, isRough), otherBytes)
  if (total(true) <= allowance.bytes) return
  const bytes = total(false)
  if (bytes > allowance.bytes) throw allowance.exceeded(bytes)
}
