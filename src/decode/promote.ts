import { CorruptFileError } from '../base/errors.js'
import { type DataType, decimalWords } from '../schema/field.js'
import { rescaler, ticksPerDay } from '../schema/promotion.js'
import { NANOS_PER_SECOND } from '../time/units.js'
import { arrayTypeOf, strideOf } from '../vector/layout.js'
import { type FixedVector, halvesOf, type NumericArray, type Vector } from '../vector/vector.js'

/** Extends each integer's sign to `words` words. */
function widened({ values, length }: FixedVector, words: number): BigInt64Array {
  const wide = new BigInt64Array(length * words)
  const target = halvesOf(wide)
  const halves = values.BYTES_PER_ELEMENT < 8 ? 1 : (2 * values.length) / length
  const source = (halves === 1 ? values : halvesOf(values)) as Int32Array
  for (let i = 0, from = 0, to = 0; i < length; i++) {
    for (let half = 0; half < halves; half++) target[to++] = source[from++]
    const sign = source[from - 1] < 0 ? -1 : 0
    for (let half = halves; half < 2 * words; half++) target[to++] = sign
  }
  return wide
}

function rescaled({ values, length }: FixedVector, from: DataType, to: DataType): BigInt64Array {
  const rescale = rescaler(from, to)
  const counts = new BigInt64Array(length)
  const words = values as BigInt64Array
  for (let i = 0; i < length; i++) {
    const count = rescale(
      from.kind === 'int96' ? words[2 * i + 1] * NANOS_PER_SECOND + words[2 * i] : BigInt(values[i]),
    )
    counts[i] = count
    if (counts[i] !== count) throw new CorruptFileError("a value lies outside the range of the table's timestamp type")
  }
  return counts
}

function valuesAs(vector: FixedVector, from: DataType, to: DataType): NumericArray {
  if (from.kind === 'int96' || (ticksPerDay(from) && ticksPerDay(from) !== ticksPerDay(to)))
    return rescaled(vector, from, to)
  if (vector.values instanceof arrayTypeOf(to) && strideOf(from) === strideOf(to)) return vector.values
  const Type = arrayTypeOf(to)
  if (Type === BigInt64Array) return widened(vector, to.kind === 'decimal' ? decimalWords(to.precision) : 1)
  const values = new Type(vector.values.length) as Float64Array
  values.set(vector.values as Float64Array)
  return values
}

/** A vector of one type as one of another, to which a table has promoted it. */
export function promote(vector: Vector, from: DataType, to: DataType): Vector {
  if (vector.kind !== 'fixed') return vector
  if (strideOf(to) !== undefined) return { ...vector, values: valuesAs(vector, from, to) }
  const { length, values } = vector
  const offsets = new Int32Array(length + 1).map((_, i) => (i * values.length) / length)
  return { ...vector, kind: 'bytes', offsets, values: values as Uint8Array }
}
