import { isValid, type Vector } from '../../vector/vector.js'
import type { Allowance } from '../../wasm/heap.js'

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
export function checkRepeats(vectors: readonly Vector[], allowance: Allowance): void {
  const total = (isRough: boolean): number => vectors.reduce((sum, vector) => sum + repeatedBytes(vector, isRough), 0)
  if (total(true) <= allowance.bytes) return
  const bytes = total(false)
  if (bytes > allowance.bytes) throw allowance.exceeded(bytes)
}
