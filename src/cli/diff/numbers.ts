// Writes two columns of numbers or times, of any widths, scales and units, in one form that loses nothing. Each entry becomes
// the same count of doubles, which compare from the first to the last.

import { type Exact, parseNumeral } from '../../expr/exact-text.js'
import { type DataType, isUnsigned } from '../../schema/field.js'
import { scaleOf, ticksPerDay } from '../../schema/promotion.js'
import { arrayTypeOf, strideOf } from '../../vector/layout.js'
import { formatDecimal, wideAt, wordAt } from '../../vector/numbers.js'
import { type FixedVector, halvesOf } from '../../vector/vector.js'

const LIMB = 2 ** 32
/** A limb times this is still exact in a double. */
const LARGEST_FACTOR = 1_000_000n
/** Numbers of up to 15 digits each have a double of their own. */
const DISTINCT_BELOW = 1e15
const LARGEST_EXACT_POWER = 22

const bitsOf = (type: DataType): number => 8 * arrayTypeOf(type).BYTES_PER_ELEMENT * (strideOf(type) as number)

/** What makes counts of one type's unit into counts of the finer of two types' units. */
function factorOf(type: DataType, other: DataType): bigint {
  const [own, theirs] = [type, other].map(ticksPerDay)
  if (own && theirs) return theirs > own ? theirs / own : 1n
  return 10n ** BigInt(Math.max(scaleOf(other) - scaleOf(type), 0))
}

/** Multiplies each entry, and leaves its sign in its first limb alone. `addend` gives what is then added to an entry. */
function multiply(limbs: Float64Array, width: number, factor: number, addend?: (entry: number) => number): void {
  for (let first = 0; first < limbs.length; first += width) {
    let carry = addend ? addend(first / width) : 0
    for (let at = first + width - 1; at > first; at--) {
      const product = limbs[at] * factor + carry
      carry = Math.floor(product / LIMB)
      limbs[at] = product - carry * LIMB
    }
    limbs[first] = limbs[first] * factor + carry
  }
}

/** Integers in base 2^32, the most significant limb first. */
function asLimbs({ values, length }: FixedVector, type: DataType, other: DataType): Float64Array {
  const limbsFor = (one: DataType, two: DataType): number =>
    Math.ceil((bitsOf(one) + factorOf(one, two).toString(2).length - 1) / 32)
  const width = Math.max(limbsFor(type, other), limbsFor(other, type))
  const limbs = new Float64Array(width * length)
  const own = Math.ceil(bitsOf(type) / 32)
  // An INT96 is a word of nanoseconds, and then a word of seconds.
  const lowest = type.kind === 'int96' ? 2 : 0
  const source = (own > 1 ? halvesOf(values) : values) as Int32Array
  for (let limb = lowest; limb < own; limb++) {
    const isSigned = limb === own - 1 && !isUnsigned(type)
    for (let from = limb, to = width - 1 - limb + lowest; to < limbs.length; from += own, to += width)
      limbs[to] = isSigned ? source[from] : source[from] >>> 0
  }
  if (type.kind === 'int96') {
    multiply(limbs, width, 1000)
    multiply(limbs, width, 1_000_000, entry => source[own * entry])
  } else if (width > own) multiply(limbs, width, 1)
  for (let left = factorOf(type, other); left > 1n; ) {
    let factor = left <= LARGEST_FACTOR ? left : LARGEST_FACTOR
    while (left % factor !== 0n) factor /= 10n
    multiply(limbs, width, Number(factor))
    left /= factor
  }
  return limbs
}

/** How far an exact number is from a double. Beside a fraction, a double stands for its shortest spelling, as 0.1 does. */
function distance(unscaled: bigint, scale: number, double: number): number {
  if (!Number.isFinite(double)) return -double
  if (scale === 0) return Number(unscaled - BigInt(double))
  const { digits, exponent } = parseNumeral(String(double)) as Exact
  const finest = Math.max(scale, -exponent)
  return Number(unscaled * 10n ** BigInt(finest - scale) - digits * 10n ** BigInt(finest + exponent))
}

/** The nearest double to each number, and then how far the number is from that. */
function asRoundedPairs({ values, length }: FixedVector, type: DataType): Float64Array {
  const pairs = new Float64Array(2 * length)
  if (type.kind === 'float' || bitsOf(type) <= 32) {
    for (let i = 0; i < length; i++) pairs[2 * i] = values[i] as number
    return pairs
  }
  const [halves, words, scale] = [halvesOf(values), strideOf(type) as number, scaleOf(type)]
  const divisor = scale >= 0 && scale <= LARGEST_EXACT_POWER ? Number(`1e${scale}`) : undefined
  for (let i = 0; i < length; i++) {
    const small = wordAt(halves, i * words)
    let fits = Math.abs(small) < DISTINCT_BELOW && !(small < 0 && isUnsigned(type))
    for (let word = 1; fits && word < words; word++) fits = wordAt(halves, i * words + word) === (small < 0 ? -1 : 0)
    if (fits && divisor) pairs[2 * i] = small / divisor
    else {
      const unscaled = wideAt(values as BigInt64Array, words, i)
      pairs[2 * i] = Number(formatDecimal(unscaled, scale))
      pairs[2 * i + 1] = distance(unscaled, scale, pairs[2 * i])
    }
  }
  return pairs
}

/** The entries of a vector of `type`, in the form that they share with those of `other`. */
export function comparableNumbers(vector: FixedVector, type: DataType, other: DataType): Float64Array {
  const { values } = vector
  if (type.kind === 'interval' || (type.kind === 'float' && other.kind === 'float'))
    return values instanceof Float64Array ? values : new Float64Array(values as Float32Array)
  return type.kind === 'float' || other.kind === 'float' ? asRoundedPairs(vector, type) : asLimbs(vector, type, other)
}
