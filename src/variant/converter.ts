import { mapEntries } from '../vector/scalars.js'
import { type Converter, entriesOf, type StructVector } from '../vector/vector.js'
import type { Metadata, MetadataCache } from './metadata.js'

type Convert = (metadata: Metadata, bytes: Uint8Array, start: number, end: number) => unknown

/** Calls `convert` for each variant of a vector that is not null. */
export function converterOf(cache: MetadataCache, convert: Convert): Converter {
  return (vector, start, end) => {
    const [metadata, value] = (vector as StructVector).children
    const metadataAt = cache.readerOf(metadata)
    const { offsets, values, indices } = entriesOf(value)
    return mapEntries(vector, start, end, index => {
      const entry = indices ? indices[index] : index
      return convert(metadataAt(index), values, offsets[entry], offsets[entry + 1])
    })
  }
}
