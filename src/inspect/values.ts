import { MarquetError } from '../base/errors.js'
import { type Key, vectorOfKeys } from '../expr/keys.js'
import type { Field } from '../schema/field.js'
import { converterFor } from '../vector/convert.js'
import type { ValueOptions } from '../vector/value-options.js'

const UUID_BYTES = 16

/** A bound may be cut in the middle of a character or of JSON, and need be no value of its type. Then it is null. */
export function valueOfKey(key: Key | undefined, field: Field, options: ValueOptions): unknown {
  if (key === undefined || (field.type.kind === 'uuid' && (key as string).length !== UUID_BYTES)) return null
  try {
    const convert = converterFor(field, { ...options, invalidText: 'replace', json: undefined })
    return convert(vectorOfKeys([key], field.type), 0, 1)[0]
  } catch (error) {
    if (error instanceof MarquetError) return null
    throw error
  }
}
