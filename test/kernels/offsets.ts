/** Where each of some lengths ends, after the `first` offset. */
export function offsetsOf(lengths: readonly number[], first = 0): number[] {
  const offsets = [first]
  for (const length of lengths) offsets.push(offsets[offsets.length - 1] + length)
  return offsets
}
