// A source's values as those of a table's column. A conversion is exact, or else it is an error.

import { InvalidArgumentError, locate } from '../../base/errors.js'
import { isExact, isInstant, rangeOf } from '../../compute/types.js'
import { promote } from '../../decode/promote.js'
import { parseNumeral } from '../../expr/exact-text.js'
import { type DataType, describeType, isSameType, type Spatial, spatialOf } from '../../schema/field.js'
import { scaleOf, ticksPerDay, unitOf } from '../../schema/promotion.js'
import type { StoredField } from '../../schema/stored-field.js'
import { NANOS_PER_SECOND } from '../../time/calendar.js'
import { Zone } from '../../time/zone.js'
import { converterFor } from '../../vector/convert.js'
import { arrayTypeOf, strideOf } from '../../vector/layout.js'
import { formatDecimal, wideAt, wordAt } from '../../vector/numbers.js'
import type { ValueOptions } from '../../vector/value-options.js'
import { type FixedVector, halvesOf, isValid, type NumericArray, type Vector } from '../../vector/vector.js'
import { builderFor } from '../../write/values/nested-builders.js'
import { scaled } from '../../write/values/store.js'
import { valueOfJson } from './json-values.js'

/** Takes any vector but a constant one. An error's row is an entry of it. */
export type Conversion = (vector: Vector) => Vector

/** One column of a source, and the table's that it goes to. */
export interface Pairing {
  readonly from: StoredField
  readonly to: StoredField
  /** The names of the fields around them. */
  readonly parents: readonly string[]
  /** How the source reads its values. */
  readonly options: Pick<ValueOptions, 'int96Zone' | 'invalidText'>
}

const INT64: DataType = { kind: 'integer', bits: 64, signed: true }
const [MIN_WORD, MAX_WORD] = rangeOf(INT64)
/** Instants this near to 1970 fit a word of nanoseconds. */
const NEAR_SECONDS = 9.2e9

/** Entry `i` of a vector of exact numbers or times, as a count of its type's units. */
function integerAt({ values }: FixedVector, type: DataType, i: number): bigint {
  if (type.kind === 'int96') return (values[2 * i + 1] as bigint) * NANOS_PER_SECOND + (values[2 * i] as bigint)
  return type.kind === 'decimal' ? wideAt(values as BigInt64Array, strideOf(type) as number, i) : BigInt(values[i])
}

/** All those counts, unless one needs more than a signed word. */
function wordsOf(vector: FixedVector, type: DataType): BigInt64Array | undefined {
  const { values, length } = vector
  const stride = strideOf(type) as number
  if (values.BYTES_PER_ELEMENT < 8) return (promote(vector, type, INT64) as FixedVector).values as BigInt64Array
  if (values instanceof BigInt64Array && stride === 1) return values
  const halves = halvesOf(values)
  const words = new BigInt64Array(length)
  if (type.kind === 'int96') {
    const pairs = values as BigInt64Array
    for (let i = 0; i < length; i++) {
      if (Math.abs(wordAt(halves, 2 * i + 1)) > NEAR_SECONDS) return undefined
      words[i] = BigInt.asIntN(64, BigInt.asIntN(64, pairs[2 * i + 1] * NANOS_PER_SECOND) + pairs[2 * i])
    }
    return words
  }
  const target = halvesOf(words)
  for (let i = 0, at = 0; i < length; i++) {
    target[2 * i] = halves[at++]
    target[2 * i + 1] = halves[at++]
    const sign = halves[at - 1] >> 31
    if (stride === 1 && sign !== 0) return undefined
    for (let half = 2; half < 2 * stride; half++) if (halves[at++] !== sign) return undefined
  }
  return words
}

/** Integers times a fraction, of whose two parts one is 1, and the range that the results must lie in. */
interface Scaling {
  readonly times: bigint
  readonly over: bigint
  readonly range: readonly [bigint, bigint]
}

const inWord = (value: bigint): bigint => (value < MIN_WORD ? MIN_WORD : value > MAX_WORD ? MAX_WORD : value)

/** Undefined unless each result is whole, in range, and a word. `asIntN` lets an engine keep them in registers. */
function scaledWords(words: BigInt64Array, { times, over, range }: Scaling): BigInt64Array | undefined {
  if (times > MAX_WORD || over > MAX_WORD) return undefined
  const [least, most] = range.map(end => inWord((inWord(end) * over) / times))
  const results = new BigInt64Array(words.length)
  for (let i = 0; i < words.length; i++) {
    const word = words[i]
    if (word < least || word > most) return undefined
    const quotient = BigInt.asIntN(64, word / over)
    if (BigInt.asIntN(64, quotient * over) !== word) return undefined
    results[i] = BigInt.asIntN(64, quotient * times)
  }
  return results
}

/** Words that fit a type, in its layout. */
function laidOut(vector: FixedVector, words: BigInt64Array, type: DataType): NumericArray {
  if (type.kind === 'decimal')
    return (promote({ ...vector, values: words }, { ...type, precision: 18 }, type) as FixedVector).values
  if (arrayTypeOf(type) === BigInt64Array) return words
  const [halves, values] = [halvesOf(words), new Int32Array(words.length)]
  for (let i = 0; i < values.length; i++) values[i] = halves[2 * i]
  return values
}

function refusal(vector: Vector, from: StoredField, row: number, fault: string): InvalidArgumentError {
  const [value] = converterFor(from, { time: 'bigint' })(vector, row, row + 1)
  return new InvalidArgumentError(`${value} ${fault}`, { row })
}

const UNIT_NAMES = { SECONDS: 'seconds', MILLIS: 'milliseconds', MICROS: 'microseconds', NANOS: 'nanoseconds' }

function finestOf(type: DataType): string {
  const unit = unitOf(type)
  if (type.kind === 'timestamp' && unit === 'MICROS') return 'whole microseconds; nanoseconds take format version 3'
  if (unit) return `whole ${UNIT_NAMES[unit]}`
  return type.kind === 'date' ? 'whole days' : scaleOf(type) > 0 ? `${scaleOf(type)} decimal places` : 'whole numbers'
}

/** Between integers and decimals, or between units of time. */
function rescaling({ from, to }: Pairing): Conversion {
  const ticks = [from, to].map(({ type }) => ticksPerDay(type))
  const digits = BigInt(scaleOf(to.type) - scaleOf(from.type))
  const [before, after] =
    ticks[0] && ticks[1] ? (ticks as bigint[]) : digits < 0n ? [10n ** -digits, 1n] : [1n, 10n ** digits]
  const [times, over] = before < after ? [after / before, 1n] : [1n, before / after]
  const range = rangeOf(to.type)
  return given => {
    const vector = given as FixedVector
    const words = wordsOf(vector, from.type)
    const quick = words && scaledWords(words, { times, over, range })
    if (quick) return { ...vector, values: laidOut(vector, quick, to.type) }
    const stride = strideOf(to.type) as number
    const results = new BigInt64Array(vector.length * stride)
    for (let row = 0; row < vector.length; row++) {
      const product = isValid(vector.validity, row) ? integerAt(vector, from.type, row) * times : 0n
      const result = product / over
      if (result * over !== product)
        throw refusal(vector, from, row, `would be rounded, since the table holds ${finestOf(to.type)}`)
      if (result < range[0] || result > range[1])
        throw refusal(vector, from, row, `is beyond the range of the table's ${describeType(to.type)}`)
      for (let word = 0; word < stride; word++) results[row * stride + word] = result >> BigInt(64 * word)
    }
    return { ...vector, values: stride > 1 ? results : laidOut(vector, results, to.type) }
  }
}

/** Doubles tell all decimals of 15 digits apart, and hold the powers of ten up to this. */
const [SAFE_UNSCALED, MAX_EXACT_POWER] = [1e15, 22]

/** Exact numbers as doubles that give them back. */
function doublesOf(vector: FixedVector, from: StoredField): Float64Array {
  const scale = scaleOf(from.type)
  const words = scale >= 0 && scale <= MAX_EXACT_POWER && wordsOf(vector, from.type)
  const [halves, unit] = [words && halvesOf(words), Number(`1e${scale}`)]
  const doubles = new Float64Array(vector.length)
  for (let row = 0; row < doubles.length; row++) {
    const unscaled = halves ? wordAt(halves, row) : Number.NaN
    doubles[row] = unscaled / unit
    if (Math.abs(unscaled) < SAFE_UNSCALED) continue
    const exact = integerAt(vector, from.type, row)
    const double = Number(formatDecimal(exact, scale))
    const printed = Number.isFinite(double) && parseNumeral(String(Number.isInteger(double) ? BigInt(double) : double))
    if (!printed || scaled(printed, scale) !== exact) throw refusal(vector, from, row, 'would be rounded in a float')
    doubles[row] = double
  }
  return doubles
}

/** JavaScript values as a vector, by the rules for those of a row. */
function built(values: ArrayLike<unknown>, { to, parents }: Pairing): Vector {
  const newBuilder = (): ReturnType<typeof builderFor> => builderFor({ ...to, nullable: true }, parents, { bytes: 0 })
  let builder = newBuilder()
  try {
    builder.appendAll(values as unknown[], values.length)
  } catch {
    // One by one is slower, but tells which value it is.
    builder = newBuilder()
    for (let row = 0; row < values.length; row++) {
      try {
        builder.append(values[row])
      } catch (error) {
        throw locate(error, { row })
      }
    }
  }
  return builder.take()
}

/** The zero under a null fits any type of number. */
const fromNumbers = (vector: Vector, numbers: NumericArray, pairing: Pairing): Vector => ({
  ...(vector as FixedVector),
  values: (built(numbers, pairing) as FixedVector).values,
})

function parsed(text: unknown, row: number, to: StoredField): unknown {
  try {
    return text === null ? null : valueOfJson(text as string, to)
  } catch (error) {
    throw locate(error, { row })
  }
}

/** For text, and for bytes whose length or encoding has to be checked. */
function valueByValue(pairing: Pairing): Conversion {
  const { from, to } = pairing
  const convert = converterFor(
    { ...from, name: to.name },
    { binary: to.type.kind === 'string' ? 'string' : 'bytes', invalidText: pairing.options.invalidText },
    pairing.parents,
  )
  return vector => {
    const values = convert(vector, 0, vector.length)
    return built(from.type.kind === 'json' ? values.map((text, row) => parsed(text, row, to)) : values, pairing)
  }
}

const asIs: Conversion = vector => vector

function ofMoments(pairing: Pairing): Conversion | undefined {
  const { from, to } = pairing
  const { int96Zone } = pairing.options
  const isUtc = (type: DataType): boolean => type.kind === 'timestamp' && type.utc
  const rescale = rescaling(pairing)
  // An instant and a wall-clock time differ by a zone, which only the caller knows. INT96 does not say which it holds.
  if (from.type.kind !== 'int96')
    return isUtc(from.type) === isUtc(to.type) || to.type.kind === 'date' ? rescale : undefined
  const zone = int96Zone !== undefined && isUtc(to.type) && Zone.named(int96Zone)
  if (!zone) return rescale
  return vector => {
    const pairs = (vector as FixedVector).values as BigInt64Array
    const values = zone.int96Instants(pairs)
    return rescale({ ...(vector as FixedVector), values })
  }
}

const describeSpace = ({ edges, crs = 'OGC:CRS84' }: Spatial): string => `${edges} ${crs}`

function ofBytes(pairing: Pairing): Conversion | undefined {
  const { from, to } = pairing
  const [source, target] = [spatialOf(from.type), spatialOf(to.type)]
  if (source && target && describeSpace(source) !== describeSpace(target)) return undefined
  const width = to.column?.width ?? 0
  if (to.type.kind === 'string') return valueByValue(pairing)
  if (width === 0) return vector => promote(vector, from.type, to.type)
  const byValue = valueByValue({ ...pairing, from: { ...from, type: { kind: 'binary' } } })
  return vector =>
    vector.kind === 'fixed' && vector.values.length === width * vector.length ? vector : byValue(vector)
}

/** Undefined if the source's values do not mean what the table's do. Structs, lists and maps are not for this. */
export function conversionOf(pairing: Pairing): Conversion | undefined {
  const { from, to } = pairing
  const [source, target] = [from.type, to.type]
  const isBytes = ({ kind }: DataType): boolean => kind === 'binary' || kind === 'uuid'
  if (isBytes(source) && (isBytes(target) || target.kind === 'string')) return ofBytes(pairing)
  if (isSameType(source, target)) return asIs
  if (source.kind === 'string' && target.kind === 'binary' && !to.column?.width && !target.spatial) return asIs
  if (source.kind === 'string' || source.kind === 'json') return target.kind === 'string' ? asIs : valueByValue(pairing)
  if (isInstant(source) && isInstant(target)) return ofMoments(pairing)
  if ((isExact(source) && isExact(target)) || (source.kind === 'time' && target.kind === 'time'))
    return rescaling(pairing)
  if (isExact(source) && target.kind === 'float') {
    return vector => {
      const values = doublesOf(vector as FixedVector, from)
      return target.bits === 64 ? { ...(vector as FixedVector), values } : fromNumbers(vector, values, pairing)
    }
  }
  if (source.kind !== 'float' || !(isExact(target) || target.kind === 'float')) return undefined
  if (target.kind === 'float' && target.bits > source.bits) return vector => promote(vector, source, target)
  return vector => fromNumbers(vector, (vector as FixedVector).values, pairing)
}
