// Text to values of a type, in forms that the writer takes.

import { InvalidArgumentError } from '../../base/errors.js'
import { describeType } from '../../schema/field.js'
import { NANOS_PER_SECOND, SECONDS_PER_DAY } from '../../time/calendar.js'
import { formatTime } from '../../time/iso.js'
import { formatDecimal } from '../../vector/numbers.js'
import type { ColumnType } from './column-type.js'
import type { Decision } from './decide.js'
import { showText } from './located-value.js'
import { clockOf, type DateOrder, momentOf } from './moments.js'
import {
  numeralOf,
  pointOf,
  SAFE_LENGTH,
  spellsDouble,
  unscaledOf,
  unusualNumeralOf,
  withoutCurrency,
} from './numerals.js'
import { booleanOf, MAX_KNOWN_DAYS, MAX_KNOWN_LENGTH } from './survey.js'
import { hasZone, usualDays, usualMicros, usualNumber } from './usual.js'

/** Throws for text that the type cannot hold exactly. */
export type ReadValue = (text: string) => unknown

/** Undefined for text that does not fit. */
type TryRead = (text: string) => unknown

const UINT64_DIGITS = 20
/** A number, unless the type is given. */
const COMPACT_DATE = /^(\d{4})(\d\d)(\d\d)$/

type IntegerType = ColumnType & { kind: 'integer' }

const rangeOf = ({ bits, signed }: IntegerType): [least: number, limit: number] =>
  signed ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits]

function integers(type: IntegerType): TryRead {
  const [least, limit] = rangeOf(type)
  return numeral => {
    const isPlain = numeral.length <= UINT64_DIGITS && pointOf(numeral) === numeral.length
    const parse = numeral.length <= SAFE_LENGTH ? Number : BigInt
    const value = isPlain ? parse(numeral) : unscaledOf(numeral, UINT64_DIGITS, 0)
    if (value === undefined || value < least || value >= limit) return undefined
    // Adding 0 turns -0 into 0.
    return type.bits < 64 || typeof value === 'number' ? Number(value) + 0 : value
  }
}

function moments(type: ColumnType, order: DateOrder | undefined): TryRead {
  return text => {
    const { day, clock } = momentOf(text.replace(COMPACT_DATE, '$1-$2-$3'), order) ?? {}
    const days = order === 'mdy' ? day?.mdy : (day?.dmy ?? day?.mdy)
    if (days === undefined) return undefined
    const { seconds = 0, nanos = 0, offset } = clock ?? {}
    if (type.kind !== 'timestamp') return seconds === 0 && nanos === 0 && !offset ? days : undefined
    if (offset !== undefined && !type.utc) return undefined
    const whole = BigInt(days * SECONDS_PER_DAY + seconds - (offset ?? 0))
    if (type.unit === 'MICROS') return nanos % 1000 === 0 ? whole * 1_000_000n + BigInt(nanos / 1000) : undefined
    const count = whole * NANOS_PER_SECOND + BigInt(nanos)
    return BigInt.asIntN(64, count) === count ? count : undefined
  }
}

function validJson(text: string): string | undefined {
  try {
    JSON.parse(text)
    return text
  } catch {
    return undefined
  }
}

function tryReaderOf({ type, decimalMark = '.', dateOrder, isInferred }: Decision): TryRead {
  const parse = (text: string): string | undefined =>
    numeralOf(text, decimalMark) ?? unusualNumeralOf(text, decimalMark)
  const numbers =
    (read: TryRead): TryRead =>
    text => {
      const numeral = parse(text) ?? parse(withoutCurrency(text))
      return numeral && read(numeral)
    }
  switch (type.kind) {
    case 'integer':
      return numbers(integers(type))
    case 'float':
      return numbers(numeral => (isInferred || spellsDouble(numeral) ? Number(numeral) : undefined))
    case 'decimal':
      return numbers(numeral => {
        const point = pointOf(numeral)
        const isAsStored = point > 0 && numeral.length - point - 1 === type.scale
        if (isAsStored && point <= type.precision - type.scale) return numeral
        const unscaled = unscaledOf(numeral, type.precision, type.scale)
        return unscaled === undefined ? undefined : formatDecimal(unscaled, type.scale)
      })
    case 'boolean':
      return text =>
        booleanOf(text) ?? (/^(1|yes|y|t)$/i.test(text) || (/^(0|no|n|f)$/i.test(text) ? false : undefined))
    case 'date':
    case 'timestamp':
      return moments(type, dateOrder)
    case 'time':
      return text => {
        const clock = clockOf(text)
        if (!clock || clock.offset !== undefined) return undefined
        return formatTime(clock.seconds, clock.nanos, type.unit === 'NANOS' ? 9 : 6)
      }
    default:
      return validJson
  }
}

export function misfit(shown: string, type: ColumnType): InvalidArgumentError {
  const name = type.kind === 'timestamp' && type.utc ? 'timestamptz' : describeType(type)
  return new InvalidArgumentError(`${shown} does not fit ${name}; give another type with --types, or make it --null`)
}

function carefulReaderOf(decision: Decision): ReadValue {
  const tryRead = tryReaderOf(decision)
  return cell => {
    const text = cell.trim()
    const value = text === '' ? null : tryRead(text)
    if (value === undefined) throw misfit(showText(text), decision.type)
    return value
  }
}

function remembering(read: ReadValue): ReadValue {
  const known = new Map<string, unknown>()
  return text => {
    let value = known.get(text)
    if (value !== undefined) return value
    value = read(text)
    if (known.size < MAX_KNOWN_DAYS && text.length <= MAX_KNOWN_LENGTH) known.set(text, value)
    return value
  }
}

/** A column's reader, which tries the type's usual spelling first. */
export function readerOf(decision: Decision): ReadValue {
  const { type, decimalMark = '.' } = decision
  if (type.kind === 'string') return text => text
  const read = carefulReaderOf(decision)
  if (type.kind === 'boolean') return text => text === 'true' || (text !== 'false' && read(text))
  if (type.kind === 'date') {
    const readOther = remembering(read)
    return text => usualDays(text) ?? readOther(text)
  }
  if (type.kind === 'timestamp' && type.unit === 'MICROS') {
    return text => {
      const micros = usualMicros(text)
      return Number.isNaN(micros) || (!type.utc && hasZone(text)) ? read(text) : BigInt(micros)
    }
  }
  if (decimalMark !== '.') return read
  if (type.kind === 'float') {
    return text => {
      const value = usualNumber(text)
      return Number.isNaN(value) ? read(text) : value
    }
  }
  if (type.kind !== 'integer') return read
  const [least, limit] = rangeOf(type)
  return text => {
    const value = usualNumber(text)
    return Number.isInteger(value) && value >= least && value < limit ? value + 0 : read(text)
  }
}
