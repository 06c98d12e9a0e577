import { mapEntries } from '../vector/scalars.js'
import { type Converter, entriesOf, type StructVector } from '../vector/vector.js'
import { type Metadata, MetadataCache } from './metadata.js'

/** A variant as it is stored, on its way to a writer. As JavaScript values, its dates and decimals would become strings. */
export class EncodedVariant {
  readonly metadata: Metadata
  readonly value: Uint8Array

  constructor(metadata: Metadata, value: Uint8Array) {
    this.metadata = metadata
    this.value = value
  }
}

export function encodedVariants(): Converter {
  const cache = new MetadataCache('replace')
  return (vector, start, end) => {
    const [metadata, value] = (vector as StructVector).children
    const metadataAt = cache.readerOf(metadata)
    const { offsets, values, indices } = entriesOf(value)
    return mapEntries(vector, start, end, index => {
      const entry = indices ? indices[index] : index
      return new EncodedVariant(metadataAt(index), values.subarray(offsets[entry], offsets[entry + 1]))
    })
  }
}
