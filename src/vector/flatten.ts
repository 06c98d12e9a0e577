import { LimitExceededError } from '../base/errors.js'
import { type BytesVector, type DictionaryVector, isValid } from './vector.js'

/** Offsets are signed 32-bit integers. */
const MAX_VECTOR_BYTES = 2 ** 31 - 1

export function checkVectorBytes(bytes: number): number {
  if (bytes <= MAX_VECTOR_BYTES) return bytes
  throw new LimitExceededError("one batch's values take more than 2 GB; scan with a smaller batchSize")
}

/** Writes out each entry's bytes. */
export function flattenDictionary({ length, nullCount, validity, indices, dictionary }: DictionaryVector): BytesVector {
  const { offsets: entries, values: source } = dictionary
  const offsets = new Int32Array(length + 1)
  let total = 0
  for (let i = 0; i < length; i++) {
    if (isValid(validity, i)) total += entries[indices[i] + 1] - entries[indices[i]]
    offsets[i + 1] = total
  }
  const values = new Uint8Array(checkVectorBytes(total))
  for (let i = 0; i < length; i++) {
    for (let to = offsets[i], from = entries[indices[i]]; to < offsets[i + 1]; ) values[to++] = source[from++]
  }
  return { kind: 'bytes', length, nullCount, validity, offsets, values }
}
