// Kinds of field that manifests and manifest lists both have.

import { CorruptFileError } from '../../base/errors.js'
import { binary, type Decoder, integer } from '../avro/decoders.js'
import { optional, type WantedField } from '../avro/record.js'

/** Writers put -1 for a count that they do not know. */
export const knownCount = (count: number | undefined): number | undefined =>
  count !== undefined && count >= 0 ? count : undefined

export const nonNegative: Decoder<number> = (type, name) => {
  const read = integer(type, name)
  return cursor => {
    const value = read(cursor)
    if (value < 0) throw new CorruptFileError(`${name} is negative: ${value}`)
    return value
  }
}

/** True where there is key metadata. */
export function encryptionField(id: number): WantedField<boolean | undefined> {
  return optional(id, 'key_metadata', (type, name) => {
    const read = binary(type, name)
    return cursor => read(cursor).length > 0
  })
}
