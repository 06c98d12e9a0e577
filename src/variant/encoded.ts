import type { Converter } from '../vector/vector.js'
import { converterOf } from './converter.js'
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
  return converterOf(
    new MetadataCache('replace'),
    (metadata, bytes, start, end) => new EncodedVariant(metadata, bytes.subarray(start, end)),
  )
}
