// What a dictionary vector comes to with its entries written out.

import { type BytesVector, type DictionaryVector, isValid } from './vector.js'

const longestEntries = new WeakMap<BytesVector, number>()

export function longestEntryOf(dictionary: BytesVector): number {
  let longest = longestEntries.get(dictionary)
  if (longest !== undefined) return longest
  const { offsets, length } = dictionary
  longest = 0
  for (let i = 0; i < length; i++) longest = Math.max(longest, offsets[i + 1] - offsets[i])
  longestEntries.set(dictionary, longest)
  return longest
}

export function pickedBytes(
  { dictionary: { offsets }, indices, validity }: DictionaryVector,
  start: number,
  end: number,
): number {
  let bytes = 0
  // A null's index means nothing.
  for (let i = start; i < end; i++) if (isValid(validity, i)) bytes += offsets[indices[i] + 1] - offsets[indices[i]]
  return bytes
}
