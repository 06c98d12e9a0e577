// Text to values of a type, in forms that the writer takes.

import { InvalidArgumentError } from '../../base/errors.js'
import { describeType } from '../../schema/field.js'
import { SECONDS_PER_DAY } from '../../time/calendar.js'
import { formatTime } from '../../time/iso.js'
import { formatDecimal } from '../../vector/numbers.js'
import type { ColumnType } from './column-type.js'
import type { Decision } from './decide.js'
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
import { showText } from './sighting.js'
import { booleanOf } from './survey.js'

/** Throws for text that the type cannot hold exactly. */
export type ReadValue = (text: string) => unknown

/** Undefined for text that does not fit. */
type TryRead = (text: string) => unknown

const UINT64_DIGITS = 20

function integers({ bits, signed }: ColumnType & { kind: 'integer' }): TryRead {
  const [least, limit] = signed ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits]
  return numeral => {
    const isShort = numeral.length <= SAFE_LENGTH && pointOf(numeral) === numeral.length
    // Adding 0 turns -0 into 0.
    const value = isShort ? Number(numeral) + 0 : unscaledOf(numeral, UINT64_DIGITS, 0)
    if (value === undefined || value < least || value >= limit) return undefined
    return bits < 64 ? Number(value) : value
  }
}

function moments(type: ColumnType, order: DateOrder | undefined): TryRead {
  return text => {
    const { day, clock } = momentOf(text, order) ?? {}
    const days = order === 'mdy' ? day?.mdy : (day?.dmy ?? day?.mdy)
    if (days === undefined) return undefined
    const { seconds = 0, nanos = 0, offset } = clock ?? {}
    if (type.kind !== 'timestamp') return seconds === 0 && nanos === 0 && !offset ? days : undefined
    if (offset !== undefined && !type.utc) return undefined
    const whole = BigInt(days * SECONDS_PER_DAY + seconds - (offset ?? 0))
    if (type.unit === 'MICROS') return nanos % 1000 === 0 ? whole * 1_000_000n + BigInt(nanos / 1000) : undefined
    const count = whole * 1_000_000_000n + BigInt(nanos)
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

function tryReaderOf({ type, decimalMark = '.', dateOrder }: Decision): TryRead {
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
      return numbers(numeral => (spellsDouble(numeral) ? Number(numeral) : undefined))
    case 'decimal':
      return numbers(numeral => {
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

export function readerOf(decision: Decision): ReadValue {
  if (decision.type.kind === 'string') return text => text
  const tryRead = tryReaderOf(decision)
  return cell => {
    const text = cell.trim()
    const value = text === '' ? null : tryRead(text)
    if (value === undefined) throw misfit(showText(text), decision.type)
    return value
  }
}
