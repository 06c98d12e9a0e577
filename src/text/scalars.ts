// Common values as text, straight from their vectors. Each writer gives what `stringify` would, less any quotes.

import { type DataType, FRACTION_DIGITS, UNITS_PER_SECOND } from '../schema/field.js'
import { SECONDS_PER_DAY } from '../time/calendar.js'
import { formatDate } from '../time/iso.js'
import { wordAt } from '../vector/numbers.js'
import { halvesOf, type NumericArray } from '../vector/vector.js'
import { Snippet, type TextBuffer } from './text-buffer.js'

/** Writes an entry that is not null. For one that is out of the ordinary, it writes nothing and returns false. */
export type TryWrite = (index: number, out: TextBuffer) => boolean

export interface ScalarText {
  /** Whether JSON has it as a string. */
  readonly isQuoted: boolean
  writerFor(values: NumericArray): TryWrite
}

const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const COLON = 0x3a
const ZULU = 0x5a

function writeScaled(unscaled: number, scale: number, unit: number, out: TextBuffer): true {
  if (unscaled < 0) out.byte(MINUS)
  const magnitude = Math.abs(unscaled)
  const whole = Math.floor(magnitude / unit)
  out.whole(whole)
  if (scale > 0) {
    out.byte(POINT)
    out.digits((magnitude - whole * unit) | 0, scale)
  }
  return true
}

/** Counts below this can be divided as doubles, since the quotient's floor is exact. */
const MAX_COUNT = 2 ** 52

const booleans: ScalarText['writerFor'] = values => (index, out) => {
  out.ascii(values[index] ? 'true' : 'false')
  return true
}

const smallIntegers: ScalarText['writerFor'] = values => (index, out) => writeScaled(values[index] as number, 0, 1, out)

function words(scale: number, signed: boolean): ScalarText['writerFor'] {
  const unit = 10 ** scale
  return values => {
    const halves = halvesOf(values)
    return (index, out) => {
      const word = wordAt(halves, index)
      return Math.abs(word) < MAX_COUNT && (signed || word >= 0) && writeScaled(word, scale, unit, out)
    }
  }
}

const floats: ScalarText['writerFor'] = values => (index, out) => {
  const value = values[index] as number
  if (!Number.isFinite(value) || Object.is(value, -0)) return false
  // No two decimals of up to 15 digits are the same double, so one that reads back right is the shortest.
  const millionths = Math.round(value * 1e6)
  if (Math.abs(millionths) >= 1e15 || millionths / 1e6 !== value) out.ascii(String(value))
  else {
    writeScaled(millionths, 6, 1e6, out)
    while (out.bytes[out.length - 1] === ZERO) out.length--
    if (out.bytes[out.length - 1] === POINT) out.length--
  }
  return true
}

/** Rows tend to have few distinct days. */
function dayWriter(suffix: string): (day: number, out: TextBuffer) => void {
  let known = new Map<number, Snippet>()
  return (day, out) => {
    let snippet = known.get(day)
    if (!snippet) {
      if (known.size >= 1 << 16) known = new Map()
      snippet = new Snippet(formatDate(day) + suffix)
      known.set(day, snippet)
    }
    out.snippet(snippet)
  }
}

function dates(): ScalarText['writerFor'] {
  const writeDay = dayWriter('')
  return days => (index, out) => {
    writeDay(days[index] as number, out)
    return true
  }
}

function timestamps({ unit, utc }: DataType & { kind: 'time' | 'timestamp' }): ScalarText['writerFor'] {
  const writeDay = dayWriter('T')
  const [perSecond, digits] = [UNITS_PER_SECOND[unit], FRACTION_DIGITS[unit]]
  return values => {
    const halves = halvesOf(values)
    return (index, out) => {
      const count = wordAt(halves, index)
      if (Math.abs(count) >= MAX_COUNT && unit !== 'NANOS') return false
      // A count of nanoseconds is rarely exact as a double, but its remainder is exact in 32 bits.
      let seconds = Math.floor(count / perSecond)
      let fraction = (halves[2 * index] - Math.imul(seconds, perSecond)) | 0
      const carry = fraction < 0 ? -1 : fraction >= perSecond ? 1 : 0
      seconds += carry
      fraction -= carry * perSecond

      const day = Math.floor(seconds / SECONDS_PER_DAY)
      const second = (seconds - day * SECONDS_PER_DAY) | 0
      writeDay(day | 0, out)
      out.digits((second / 3600) | 0, 2)
      out.byte(COLON)
      out.digits(((second % 3600) / 60) | 0, 2)
      out.byte(COLON)
      out.digits(second % 60, 2)
      out.byte(POINT)
      out.digits(fraction, digits)
      if (utc) out.byte(ZULU)
      return true
    }
  }
}

/** Undefined for a type that is left to `stringify`. */
export function scalarText(type: DataType): ScalarText | undefined {
  switch (type.kind) {
    case 'boolean':
      return { isQuoted: false, writerFor: booleans }
    case 'integer':
      return { isQuoted: false, writerFor: type.bits < 64 ? smallIntegers : words(0, type.signed) }
    case 'float':
      return { isQuoted: false, writerFor: floats }
    case 'decimal':
      if (type.precision > 18 || type.scale < 0 || type.scale > 9) return undefined
      return { isQuoted: true, writerFor: words(type.scale, true) }
    case 'date':
      return { isQuoted: true, writerFor: dates() }
    case 'timestamp':
      return { isQuoted: true, writerFor: timestamps(type) }
    default:
      return undefined
  }
}
