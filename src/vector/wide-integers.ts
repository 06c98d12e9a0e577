// A sum of integers is computed in 128 bits, and handed to other tools in the 64 that they expect of an integer.

import { EvaluationError } from '../base/errors.js'
import type { DataType } from '../schema/field.js'
import { wideAt } from './numbers.js'
import { type FixedVector, halvesOf, isValid } from './vector.js'

export const isWideInteger = (type: DataType): boolean => type.kind === 'decimal' && type.becomes?.decimal === 'bigint'

export function asInt64({ values, length, validity }: FixedVector, column: string): BigInt64Array {
  const wide = halvesOf(values)
  const out = new Int32Array(2 * length)
  for (let i = 0; i < length; i++) {
    if (!isValid(validity, i)) continue
    const sign = wide[4 * i + 1] >> 31
    if (wide[4 * i + 2] !== sign || wide[4 * i + 3] !== sign) {
      const value = wideAt(values as BigInt64Array, 2, i)
      throw new EvaluationError(`${value} does not fit INT64; CAST(… AS DECIMAL(38,0)) holds it`, { column })
    }
    out[2 * i] = wide[4 * i]
    out[2 * i + 1] = wide[4 * i + 1]
  }
  return new BigInt64Array(out.buffer)
}
