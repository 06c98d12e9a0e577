// Text to values of a type, as vectors store them. It reads every spelling, and the kernels only the usual ones.

import { InvalidArgumentError } from '../../base/errors.js'
import { describeType } from '../../schema/field.js'
import { NANOS_PER_SECOND, SECONDS_PER_DAY } from '../../time/calendar.js'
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
import { booleanOf, MAX_KNOWN_LENGTH, MAX_KNOWN_VALUES } from './survey.js'

/** A decimal is its unscaled integer, and a time a count of its unit. */
export type Value = number | bigint | boolean | string

/** Gives null for a blank. Throws for text that the type cannot hold exactly. */
export type ReadValue = (text: string) => Value | null

/** Undefined for text that does not fit. */
type TryRead = (text: string) => Value | undefined

const UINT64_DIGITS = 20
/** A number, unless the type is given. */
const COMPACT_DATE = /^(\d{4})(\d\d)(\d\d)$/

type IntegerType = ColumnType & { kind: 'integer' }

function integers({ bits, signed }: IntegerType): TryRead {
  const [least, limit] = signed ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits]
  return numeral => {
    const isPlain = numeral.length <= UINT64_DIGITS && pointOf(numeral) === numeral.length
    const parse = numeral.length <= SAFE_LENGTH ? Number : BigInt
    const value = isPlain ? parse(numeral) : unscaledOf(numeral, UINT64_DIGITS, 0)
    return value === undefined || value < least || value >= limit ? undefined : value
  }
}

function countOf(unit: 'MICROS' | 'NANOS', seconds: number, nanos: number): bigint | undefined {
  if (unit === 'MICROS') return nanos % 1000 === 0 ? BigInt(seconds) * 1_000_000n + BigInt(nanos / 1000) : undefined
  const count = BigInt(seconds) * NANOS_PER_SECOND + BigInt(nanos)
  return BigInt.asIntN(64, count) === count ? count : undefined
}

function moments(type: ColumnType, order: DateOrder | undefined): TryRead {
  return text => {
    const { day, clock } = momentOf(text.replace(COMPACT_DATE, '$1-$2-$3'), order) ?? {}
    const days = order === 'mdy' ? day?.mdy : (day?.dmy ?? day?.mdy)
    if (days === undefined) return undefined
    const { seconds = 0, nanos = 0, offset } = clock ?? {}
    if (type.kind !== 'timestamp') return seconds === 0 && nanos === 0 && !offset ? days : undefined
    if (offset !== undefined && !type.utc) return undefined
    return countOf(type.unit, days * SECONDS_PER_DAY + seconds - (offset ?? 0), nanos)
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
      return numbers(numeral => unscaledOf(numeral, type.precision, type.scale))
    case 'boolean':
      return text =>
        booleanOf(text) ?? (/^(1|yes|y|t)$/i.test(text) || (/^(0|no|n|f)$/i.test(text) ? false : undefined))
    case 'date':
    case 'timestamp':
      return moments(type, dateOrder)
    case 'time':
      return text => {
        const clock = clockOf(text)
        return clock && clock.offset === undefined ? countOf(type.unit, clock.seconds, clock.nanos) : undefined
      }
    default:
      return validJson
  }
}

export function misfit(shown: string, type: ColumnType): InvalidArgumentError {
  const name = type.kind === 'timestamp' && type.utc ? 'timestamptz' : describeType(type)
  return new InvalidArgumentError(`${shown} does not fit ${name}`)
}

export function readerOf(decision: Decision): ReadValue {
  const tryRead = tryReaderOf(decision)
  const known = new Map<string, Value>()
  return cell => {
    const text = cell.trim()
    if (text === '') return null
    const isShort = text.length <= MAX_KNOWN_LENGTH
    const value = (isShort ? known.get(text) : undefined) ?? tryRead(text)
    if (value === undefined) throw misfit(showText(text), decision.type)
    if (isShort && known.size < MAX_KNOWN_VALUES) known.set(text, value)
    return value
  }
}
