// Vectors of the type that a file stores, as vectors of the type that its table reads.

import { SchemaIncompatibleError } from '../base/errors.js'
import { type DataType, describeType, isUnsigned } from '../schema/field.js'
import { rescaler } from '../schema/promotion.js'
import { NANOS_PER_SECOND } from '../time/calendar.js'
import { arrayTypeOf, strideOf } from '../vector/layout.js'
import { wordAt } from '../vector/numbers.js'
import { type FixedVector, halvesOf, type NumericArray, type Vector } from '../vector/vector.js'

/** Far enough below 2^53 that the seconds alone are exact too. */
const MAX_EXACT_MICROS = 9e15

const describe = (type: DataType): string =>
  'unit' in type ? `${type.kind}(${type.unit.toLowerCase()})` : describeType(type)

function misfit(value: bigint, from: DataType, to: DataType): SchemaIncompatibleError {
  const fault = to.kind === 'float' ? 'cannot be held exactly by' : 'lies outside the range of'
  return new SchemaIncompatibleError(
    `the stored ${describe(from)} ${value} ${fault} the ${describe(to)} that the column is read as`,
  )
}

/** Extends each integer to as many words as `to` has. */
function widened({ values, length }: FixedVector, from: DataType, to: DataType): NumericArray {
  const words = strideOf(to) as number
  const wide = new (arrayTypeOf(to))(length * words)
  const target = halvesOf(wide)
  const halves = values.BYTES_PER_ELEMENT < 8 ? 1 : 2 * (strideOf(from) as number)
  const source = (halves === 1 ? values : halvesOf(values)) as Int32Array
  const negative = isUnsigned(from) ? 0 : -1
  for (let i = 0, at = 0, next = 0; i < length; i++) {
    for (let half = 0; half < halves; half++) target[next++] = source[at++]
    const sign = source[at - 1] < 0 ? negative : 0
    for (let half = halves; half < 2 * words; half++) target[next++] = sign
  }
  return wide
}

function asDoubles({ values, length }: FixedVector, from: DataType, to: DataType): Float64Array {
  const doubles = new Float64Array(length)
  const halves = halvesOf(values)
  const least = isUnsigned(from) ? 0 : Number.MIN_SAFE_INTEGER
  for (let i = 0; i < length; i++) {
    doubles[i] = wordAt(halves, i)
    if (doubles[i] >= least && doubles[i] <= Number.MAX_SAFE_INTEGER) continue
    doubles[i] = Number(values[i])
    if (BigInt(doubles[i]) !== values[i]) throw misfit(values[i] as bigint, from, to)
  }
  return doubles
}

/** Entry `i` as a count of its type's units. */
function integerAt(values: NumericArray, i: number, words: number, type: DataType): bigint {
  let value = BigInt(values[(i + 1) * words - 1])
  if (type.kind === 'int96') return value * NANOS_PER_SECOND + (values[2 * i] as bigint)
  for (let word = words - 2; word >= 0; word--)
    value = (value << 64n) | BigInt.asUintN(64, values[i * words + word] as bigint)
  return value
}

function rescaled({ values, length }: FixedVector, from: DataType, to: DataType): BigInt64Array {
  const rescale = rescaler(from, to)
  const [before, after] = [strideOf(from), strideOf(to)] as number[]
  const counts = new BigInt64Array(length * after)
  for (let i = 0; i < length; i++) {
    const stored = integerAt(values, i, before, from)
    let count = rescale ? rescale(stored) : stored
    if (to.kind === 'int96') {
      const nanos = ((count % NANOS_PER_SECOND) + NANOS_PER_SECOND) % NANOS_PER_SECOND
      count = (((count - nanos) / NANOS_PER_SECOND) << 64n) | nanos
    }
    for (let word = 0; word < after - 1; word++, count >>= 64n) counts[i * after + word] = count
    counts[(i + 1) * after - 1] = count
    if (counts[(i + 1) * after - 1] !== count) throw misfit(stored, from, to)
  }
  return counts
}

/** Spark's timestamps as a table's, without BigInt. Undefined if a double does not hold one, as after the year 2255. */
function int96AsMicros({ values, length }: FixedVector): BigInt64Array | undefined {
  const micros = new BigInt64Array(length)
  const [source, target] = [halvesOf(values), halvesOf(micros)]
  for (let i = 0; i < length; i++) {
    const count = wordAt(source, 2 * i + 1) * 1e6 + ((source[4 * i] / 1000) | 0)
    if (Math.abs(count) > MAX_EXACT_MICROS) return undefined
    const high = Math.floor(count / 2 ** 32)
    target[2 * i] = count - high * 2 ** 32
    target[2 * i + 1] = high
  }
  return micros
}

function valuesAs(vector: FixedVector, from: DataType, to: DataType): NumericArray {
  const { values } = vector
  const Type = arrayTypeOf(to)
  if (from.kind === 'int96' && to.kind === 'timestamp' && to.unit === 'MICROS')
    return int96AsMicros(vector) ?? rescaled(vector, from, to)
  if (from.kind === 'int96' || to.kind === 'int96' || rescaler(from, to)) return rescaled(vector, from, to)
  if (values instanceof Type && strideOf(from) === strideOf(to)) return values
  if (to.kind === 'float' && values.BYTES_PER_ELEMENT === 8) return asDoubles(vector, from, to)
  if (to.kind !== 'float' && Type.BYTES_PER_ELEMENT === 8) return widened(vector, from, to)
  const wider = new Type(values.length) as Float64Array
  wider.set(vector.values as Float64Array)
  return wider
}

export function promote(vector: Vector, from: DataType, to: DataType): Vector {
  if (vector.kind !== 'fixed') return vector
  if (strideOf(to) !== undefined) return { ...vector, values: valuesAs(vector, from, to) }
  const { length, values } = vector
  const offsets = new Int32Array(length + 1).map((_, i) => (i * values.length) / length)
  return { ...vector, kind: 'bytes', offsets, values: values as Uint8Array }
}
