import { MarquetError } from '../base/errors.js'
import { type Key, vectorOfKeys } from '../expr/keys.js'
import type { Field } from '../schema/field.js'
import { FieldView } from '../vector/column.js'
import type { ValueOptions } from '../vector/value-options.js'
import type { Entries } from './entries.js'

const UUID_BYTES = 16

/** A bound may be cut in the middle of a character or of JSON, and need be no value of its type. Then it is null. */
export function valueOfKey(key: Key | undefined, field: Field, options: ValueOptions): unknown {
  if (key === undefined || (field.type.kind === 'uuid' && (key as string).length !== UUID_BYTES)) return null
  try {
    const { convert } = new FieldView(field, { ...options, invalidText: 'replace', json: undefined })
    return convert(vectorOfKeys([key], field.type), 0, 1)[0]
  } catch (error) {
    if (error instanceof MarquetError) return null
    throw error
  }
}

/** The least and greatest of some values. NaN is counted apart, as it is in statistics. */
export class Extremes {
  min: Key | undefined
  max: Key | undefined
  nans = 0

  add({ space, keys, offsets, weights, count, nan, keyAt }: Entries): void {
    const found = space.results.reserve(16)
    if (offsets === 0) space.kernels.findExtremeWords(keys, weights, count, nan, found)
    else space.kernels.findExtremeBytes(keys, offsets, weights, count, found)
    const [least, greatest, nans] = space.integers(found, 3)
    this.nans += nans
    if (least >= 0) this.merge({ min: keyAt(least), max: keyAt(greatest), nans: 0 })
  }

  merge({ min, max, nans }: Pick<Extremes, 'min' | 'max' | 'nans'>): void {
    if (min !== undefined && (this.min === undefined || min < this.min)) this.min = min
    if (max !== undefined && (this.max === undefined || max > this.max)) this.max = max
    this.nans += nans
  }
}
