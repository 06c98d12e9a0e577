// The values that parquetjs takes, as those that Marquet's writer does. Each is checked here, since a bad row must fail
// its own `appendRow` and leave the writer in use; and copied, since the caller may change it once that has returned.

import { invalidArgument } from '../../base/arguments.js'
import { InvalidArgumentError, messageOf } from '../../base/errors.js'
import { type Exact, NUMERAL, parseDays, parseNumeral, parseTimestamp } from '../../expr/exact-text.js'
import { signedBigEndian } from '../../expr/stored-keys.js'
import { FRACTION_DIGITS, UNITS_PER_SECOND } from '../../schema/field.js'
import type { TimeUnit } from '../../schema/parquet-types.js'
import type { SchemaNode } from '../../schema/schema-tree.js'
import { SECONDS_PER_DAY } from '../../time/calendar.js'
import { formatTime } from '../../time/iso.js'
import type { Bson } from './peers.js'

/** Takes neither null nor undefined. */
export type Accept = (value: unknown) => unknown

const MILLIS_PER_DAY = SECONDS_PER_DAY * 1000

function refuse(expected: string, value: unknown): never {
  throw invalidArgument('the value', expected, value)
}

/** `exact` times ten to the power of `scale`, if that is whole. */
function scaled(exact: Exact | undefined, scale: number): bigint | undefined {
  if (!exact) return undefined
  const exponent = exact.exponent + scale
  const power = 10n ** BigInt(Math.abs(exponent))
  if (exponent >= 0) return exact.digits * power
  return exact.digits % power === 0n ? exact.digits / power : undefined
}

function integers(bits: number, isSigned: boolean): (value: unknown) => number | bigint {
  const lowest = isSigned ? -(1n << BigInt(bits - 1)) : 0n
  const highest = lowest + (1n << BigInt(bits)) - 1n
  const [low, high] = [Number(lowest), Number(highest)]
  return value => {
    if (typeof value === 'number' && Number.isSafeInteger(value) && value >= low && value <= high) return value
    const whole = typeof value === 'string' ? scaled(parseNumeral(value), 0) : value
    if (typeof whole === 'bigint' && whole >= lowest && whole <= highest) return bits === 64 ? whole : Number(whole)
    const hint = bits === 64 && typeof value === 'number' ? ' (past 2^53, a bigint)' : ''
    return refuse(`a whole number from ${lowest} to ${highest}${hint}`, value)
  }
}

const int32 = integers(32, true)
const int64 = integers(64, true)

function double(value: unknown): number {
  if (typeof value === 'number') return value
  const number = typeof value === 'string' && NUMERAL.test(value) ? Number(value) : Number.NaN
  return Number.isFinite(number) ? number : refuse('a number', value)
}

function float(value: unknown): number {
  const number = double(value)
  const nearest = Math.fround(number)
  return Number.isFinite(nearest) === Number.isFinite(number) ? nearest : refuse('in the range of a FLOAT', value)
}

function boolean(value: unknown): boolean {
  return typeof value === 'boolean' ? value : value === 0 || value === 1 ? value === 1 : refuse('a boolean', value)
}

/** A double tells all decimals of this many digits apart. */
const SURE_DIGITS = 15

function decimals(precision: number, scale: number): Accept {
  const limit = 10n ** BigInt(precision)
  const [unit, sureLimit] = [Number(`1e${scale}`), Number(`1e${Math.min(precision, SURE_DIGITS)}`)]
  return value => {
    if (typeof value === 'number' && scale <= SURE_DIGITS) {
      const guess = Math.round(value * unit)
      if (guess / unit === value && Math.abs(guess) < sureLimit) return BigInt(guess)
    }
    const text = ['number', 'string', 'bigint'].includes(typeof value) ? String(value) : ''
    const unscaled = value instanceof Uint8Array && value.length > 0 ? signedBigEndian(value) : scaled(parseNumeral(text), scale)
    if (unscaled !== undefined && -limit < unscaled && unscaled < limit) return unscaled
    return refuse(`a decimal of at most ${precision - scale} digits before the point and ${scale} after`, value)
  }
}

/** Not `instanceof`, which fails for a `Date` from another realm, as under Jest. */
function millisOf(value: unknown): number {
  if (typeof (value as Date).getTime !== 'function') return refuse('a Date', value)
  const millis = (value as Date).getTime()
  if (Number.isNaN(millis)) throw new InvalidArgumentError('the value is an invalid Date')
  return millis
}

function date(value: unknown): unknown {
  if (typeof value === 'object') return Math.floor(millisOf(value) / MILLIS_PER_DAY)
  if (typeof value !== 'string' || NUMERAL.test(value)) return int32(value)
  return int32(parseDays(value) ?? refuse('a Date, an ISO date or a count of days', value))
}

function timestamps(unit: TimeUnit): Accept {
  const perMilli = BigInt(UNITS_PER_SECOND[unit] / 1000)
  return value => {
    if (typeof value === 'object') return BigInt(millisOf(value)) * perMilli
    if (typeof value !== 'string' || NUMERAL.test(value)) return BigInt(int64(value))
    const count = scaled(parseTimestamp(value), FRACTION_DIGITS[unit])
    return int64(count ?? refuse(`a Date, ISO text or a count of ${unit.toLowerCase()}`, value))
  }
}

function times(unit: TimeUnit): Accept {
  const perSecond = UNITS_PER_SECOND[unit]
  return given => {
    const { value, unit: givenUnit = unit } = (typeof given === 'object' ? given : { value: given }) as Record<string, unknown>
    const count = Number(int64(value)) * (perSecond / UNITS_PER_SECOND[givenUnit as TimeUnit])
    if (!(Number.isInteger(count) && count >= 0 && count <= SECONDS_PER_DAY * perSecond)) {
      refuse(`a time of day in ${unit.toLowerCase()}`, value)
    }
    return formatTime(Math.floor(count / perSecond), (count % perSecond) * (1e9 / perSecond), FRACTION_DIGITS[unit])
  }
}

const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

function text(value: unknown): string {
  if (typeof value === 'string') return /\p{Surrogate}/u.test(value) ? refuse('Unicode text', value) : value
  try {
    return decoder.decode(value as Uint8Array)
  } catch {
    return refuse('text, or its UTF-8', value)
  }
}

function binaries(length: number | undefined): Accept {
  return value => {
    const isBytes = ArrayBuffer.isView(value) && (value as Uint8Array).BYTES_PER_ELEMENT === 1
    if (!isBytes && typeof value !== 'string') refuse('a Buffer or text', value)
    const bytes = isBytes ? new Uint8Array(value as Uint8Array) : encoder.encode(text(value))
    if (length === undefined || bytes.length === length) return bytes
    throw new InvalidArgumentError(`the value must have ${length} bytes, not ${bytes.length}`)
  }
}

function serialized(format: string, serialize: (value: object) => unknown): Accept {
  return value => {
    let encoded: unknown
    try {
      encoded = serialize(value as object)
    } catch (cause) {
      throw new InvalidArgumentError(`the value has no ${format}: ${messageOf(cause)}`, { cause })
    }
    return encoded ?? refuse(`something that ${format} can hold`, value)
  }
}

const uint32 = integers(32, false)

function interval(value: unknown): unknown {
  const { months, days, milliseconds } = value as Record<string, unknown>
  if ([months, days, milliseconds].includes(undefined)) refuse('an object with months, days and milliseconds', value)
  return { months: uint32(months), days: uint32(days), milliseconds: uint32(milliseconds) }
}

export function leafAcceptor({ logicalType: logical, element }: SchemaNode, bson: Bson | undefined): Accept {
  switch (logical?.type) {
    case 'STRING':
    case 'ENUM':
      return text
    case 'JSON':
      return serialized('JSON', JSON.stringify)
    case 'BSON':
      return serialized('BSON', document => (bson as Bson).serialize(document))
    case 'INTEGER':
      return integers(logical.bitWidth, logical.isSigned)
    case 'DECIMAL':
      return decimals(logical.precision, logical.scale)
    case 'DATE':
      return date
    case 'TIME':
      return times(logical.unit)
    case 'TIMESTAMP':
      return timestamps(logical.unit)
    case 'INTERVAL':
      return interval
    default: {
      const byType: Record<string, Accept> = { BOOLEAN: boolean, INT32: int32, INT64: int64, FLOAT: float, DOUBLE: double }
      return byType[element.type as string] ?? binaries(element.typeLength)
    }
  }
}
