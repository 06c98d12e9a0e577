import { parseNumeral } from '../../expr/exact-text.js'
import { decimalWords } from '../../schema/field.js'
import { roundToFloat16 } from '../../vector/numbers.js'
import { halvesOf } from '../../vector/vector.js'
import { misfit } from './misfit.js'
import { type Store, scaled, storeWord } from './store.js'

const DIGITS = /^-?(0|[1-9]\d{0,19})$/
const ZERO_PADDED = /^\s*[+-]?0\d/

/** Text such as `02134` is a code, and a column of numbers would give it back as another one. */
function refuseZeroPadded(value: unknown): void {
  if (typeof value === 'string' && ZERO_PADDED.test(value))
    throw misfit(value, 'a plain number, and would lose its leading zero; give a number, or write a column of text')
}

const isUnsafe = (value: unknown): boolean => Number.isInteger(value) && !Number.isSafeInteger(value)

export function integerStore(bits: number, signed: boolean): Store {
  const [lowest, highest] = signed
    ? [-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n]
    : [0n, 2n ** BigInt(bits) - 1n]
  const wanted = `an integer from ${lowest} to ${highest}`
  if (bits < 64) {
    const [low, high] = [Number(lowest), Number(highest)]
    return (view, at, value) => {
      const number = typeof value === 'bigint' ? Number(value) : (value as number)
      if (!Number.isInteger(number) || number < low || number > high) throw misfit(value, wanted)
      if (bits === 32) view.setInt32(at, number | 0, true)
      else if (bits === 16) view.setInt16(at, number, true)
      else view.setInt8(at, number)
    }
  }
  // A typed array wraps what does not fit, and is several times as fast as comparing and `setBigInt64`.
  const word = signed ? new BigInt64Array(1) : new BigUint64Array(1)
  const halves = halvesOf(word)
  return (view, at, value) => {
    const given = typeof value === 'string' && DIGITS.test(value) ? BigInt(value) : value
    if (typeof given === 'bigint') {
      word[0] = given
      if (word[0] !== given) throw misfit(value, wanted)
      view.setInt32(at, halves[0], true)
      view.setInt32(at + 4, halves[1], true)
    } else if (Number.isSafeInteger(given) && (signed || (given as number) >= 0)) storeWord(view, at, given as number)
    else {
      refuseZeroPadded(value)
      throw misfit(value, isUnsafe(value) ? 'exact, being past 2^53; give a bigint' : wanted)
    }
  }
}

function exactDouble(value: unknown): number {
  if (typeof value === 'number') return value
  if (typeof value !== 'bigint') throw misfit(value, 'a number')
  const number = Number(value)
  if (Number.isFinite(number) && BigInt(number) === value) return number
  throw misfit(value, 'a number that a float holds exactly')
}

const MAX_FLOAT32_DIGITS = 9

/** Whether `number` is how `rounded` is written with the fewest digits, as 0.1 is. Then printing gives it back. */
function isShortestSpelling(number: number, rounded: number, round: (value: number) => number): boolean {
  for (let digits = 1; digits <= MAX_FLOAT32_DIGITS; digits++) {
    const spelled = Number(rounded.toPrecision(digits))
    if (round(spelled) === rounded) return spelled === number
  }
  return false
}

/** Any number of up to six digits is, and most are told by arithmetic alone. */
function hasFewDigits(number: number): boolean {
  const size = Math.abs(number)
  const unit = size < 1 ? 1e6 : size < 100 ? 1e4 : size < 1e4 ? 100 : 1
  return size < 1e6 && Math.round(number * unit) / unit === number
}

export function floatStore(bits: number): Store {
  if (bits === 64) return (view, at, value) => view.setFloat64(at, exactDouble(value), true)
  const round = bits === 32 ? Math.fround : roundToFloat16
  return (view, at, value) => {
    const number = exactDouble(value)
    const rounded = number === 0 ? number : round(number)
    const fits =
      Object.is(rounded, number) || (bits === 32 && hasFewDigits(number)) || isShortestSpelling(number, rounded, round)
    if (!fits)
      throw misfit(
        value,
        `a ${bits}-bit float; round it to one${bits === 32 ? ' with Math.fround' : ''}, or write a DOUBLE`,
      )
    view.setFloat32(at, rounded, true)
  }
}

/** Doubles tell all decimals of this many digits apart. */
const SAFE_DIGITS = 15
const SAFE_LIMIT = 10 ** SAFE_DIGITS
const [MINUS, POINT, ZERO] = [45, 46, 48]

/** The unscaled value of plain, short text, or NaN. */
function quickUnscaled(text: string, scale: number): number {
  const first = text.charCodeAt(0) === MINUS ? 1 : 0
  if (text.charCodeAt(first) === ZERO && text.charCodeAt(first + 1) >= ZERO) return Number.NaN
  let value = 0
  let point = -1
  for (let i = first; i < text.length; i++) {
    const digit = text.charCodeAt(i) - ZERO
    if (digit >= 0 && digit <= 9) value = value * 10 + digit
    else if (digit === POINT - ZERO && point < 0 && i > first) point = i
    else return Number.NaN
  }
  let places = point < 0 ? 0 : text.length - point - 1
  if (places > scale || text.length === first) return Number.NaN
  for (; places < scale; places++) value *= 10
  return first === 1 ? -value : value
}

export function decimalStore(precision: number, scale: number): Store {
  const words = decimalWords(precision)
  const limit = 10n ** BigInt(precision)
  const quickLimit = Math.min(Number(limit), SAFE_LIMIT)
  const unit = scale <= SAFE_DIGITS ? Number(`1e${scale}`) : Number.NaN

  function exactly(value: unknown): bigint {
    // A bigint is ambiguous: a reader's `decimal: 'bigint'` gives the unscaled value, but a filter takes the number itself.
    if (typeof value === 'bigint' && scale !== 0)
      throw misfit(value, `clear for a decimal of scale ${scale}; give text, such as '19.90'`)
    const isNumeral = typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint'
    const exact = isNumeral && parseNumeral(String(value))
    if (!exact) throw misfit(value, 'a decimal number')
    refuseZeroPadded(value)
    if (isUnsafe(value)) throw misfit(value, 'exact, being past 2^53; give text')
    const unscaled = scaled(exact, scale)
    if (unscaled === undefined)
      throw misfit(value, `a decimal(${precision},${scale}): it has more than ${scale} digits after the point`)
    if (unscaled > -limit && unscaled < limit) return unscaled
    throw misfit(
      value,
      `a decimal(${precision},${scale}): it has more than ${precision - scale} digits before the point`,
    )
  }

  function quickly(value: unknown): number {
    if (typeof value !== 'number') return typeof value === 'string' ? quickUnscaled(value, scale) : Number.NaN
    const unscaled = Math.round(value * unit)
    return unscaled / unit === value ? unscaled : Number.NaN
  }

  return (view, at, value) => {
    const quick = quickly(value)
    if (Math.abs(quick) < quickLimit) {
      for (let word = 0; word < words; word++) storeWord(view, at + 8 * word, word === 0 ? quick : quick < 0 ? -1 : 0)
      return
    }
    const unscaled = exactly(value)
    for (let word = 0; word < words; word++) view.setBigInt64(at + 8 * word, unscaled >> BigInt(64 * word), true)
  }
}
