// Every type that can be written. A value comes as the reader gives it, and as plain text that any reader's value can be turned into.

import { type LogicalType, type PhysicalType, Timestamp } from '../../src/index.js'
import type { ColumnOptions } from '../../src/write/index.js'
import type { Random } from '../kernels/random.js'

export interface Drawn {
  readonly value: unknown
  /** Integers, unscaled decimals and counts of a time unit as digits; floats as a double's bytes; bytes and text in hex. */
  readonly plain: unknown
}

export interface Kind {
  readonly type: PhysicalType
  readonly typeLength?: number
  readonly logicalType?: LogicalType
  /** `rank` is from 0 to 1, and values mostly rise with it. */
  draw(rank: number, random: Random): Drawn
}

export const hex = (bytes: Uint8Array | string) => Buffer.from(bytes).toString('hex')

export const plainFloat = (value: number) =>
  Number.isNaN(value) ? 'nan' : hex(new Uint8Array(Float64Array.of(value).buffer))

/** Mostly near zero, where deltas are small; the ends of the range at the ends of the ranks. */
function integerAt(rank: number, lowest: bigint, highest: bigint): bigint {
  if (rank < 0.005 || rank > 0.995) return rank < 0.5 ? lowest : highest
  const spread = rank < 0.1 || rank > 0.9 ? (BigInt(Math.floor(rank * 2 ** 40)) * (highest - lowest)) >> 40n : undefined
  const near = (lowest + highest) / 2n + BigInt(Math.round((rank - 0.5) * Math.min(Number(highest - lowest), 50_000)))
  return spread === undefined ? near : lowest + spread
}

const counted =
  (lowest: bigint, highest: bigint, asValue: (count: bigint) => unknown): Kind['draw'] =>
  rank => {
    const count = integerAt(rank, lowest, highest)
    return { value: asValue(count), plain: String(count) }
  }

function integer(bitWidth: number, isSigned: boolean): Kind {
  const lowest = isSigned ? -(2n ** BigInt(bitWidth - 1)) : 0n
  return {
    type: bitWidth === 64 ? 'INT64' : 'INT32',
    logicalType: isSigned && bitWidth >= 32 ? undefined : { type: 'INTEGER', bitWidth, isSigned },
    draw: counted(lowest, lowest + 2n ** BigInt(bitWidth) - 1n, bitWidth === 64 ? count => count : Number),
  }
}

function decimal(type: PhysicalType, precision: number, scale: number, typeLength?: number): Kind {
  const highest = 10n ** BigInt(precision) - 1n
  function text(count: bigint): string {
    const digits = String(count < 0n ? -count : count).padStart(scale + 1, '0')
    return `${count < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
  }
  return {
    type,
    typeLength,
    logicalType: { type: 'DECIMAL', precision, scale },
    draw: counted(-highest, highest, text),
  }
}

function float(stored: Omit<Kind, 'draw'>, round: (value: number) => number): Kind {
  return {
    ...stored,
    draw(rank, random) {
      const special = random.chance(0.01) ? random.pick([0, -0, Infinity, -Infinity, 2 ** -24, Number.NaN]) : undefined
      const value = special ?? round((rank - 0.3) * 100)
      return { value, plain: plainFloat(value) }
    },
  }
}

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 } as const

function timestamp(unit: keyof typeof DIGITS, isAdjustedToUTC: boolean): Kind {
  const perSecond = 10n ** BigInt(DIGITS[unit])
  function asValue(count: bigint): Timestamp {
    const fraction = ((count % perSecond) + perSecond) % perSecond
    const nanos = Number(fraction) * 10 ** (9 - DIGITS[unit])
    return new Timestamp(Number((count - fraction) / perSecond), nanos, isAdjustedToUTC, DIGITS[unit])
  }
  const draw = counted(-(9n * 10n ** 9n) * perSecond, 9n * 10n ** 9n * perSecond, asValue)
  return { type: 'INT64', logicalType: { type: 'TIMESTAMP', unit, isAdjustedToUTC }, draw }
}

function time(unit: keyof typeof DIGITS): Kind {
  const perSecond = 10n ** BigInt(DIGITS[unit])
  const asValue = (count: bigint) =>
    new Date(Number(count / perSecond) * 1000).toISOString().slice(11, 20) +
    String(count % perSecond).padStart(DIGITS[unit], '0')
  const draw = counted(0n, 86_400n * perSecond - 1n, asValue)
  return {
    type: unit === 'MILLIS' ? 'INT32' : 'INT64',
    logicalType: { type: 'TIME', unit, isAdjustedToUTC: false },
    draw,
  }
}

/** Some share their first 64 bytes, or have a wide or a last character where a bound is cut. */
function textAt(rank: number): string {
  const digits = String(Math.floor(rank * 1e5)).padStart(5, '0')
  const stem = ['', 'a', 'k'.repeat(62), `${'m'.repeat(61)}\u{d7ff}`, 'é', '\u{10ffff}'.repeat(17)][
    Math.floor(rank * 6)
  ]
  return rank < 0.01 ? '' : stem + (rank > 0.4 ? '😀' : '') + digits
}

function bytesAt(rank: number, length: number): Uint8Array {
  const number = Math.floor(rank * 2 ** 32)
  return Uint8Array.from({ length }, (_, i) => (rank > 0.9 && i < 66 ? 0xff : number >>> (24 - 8 * (i % 4))))
}

const asIs = (value: string | Uint8Array): Drawn => ({ value, plain: hex(value) })

export const KINDS: Record<string, Kind> = {
  boolean: { type: 'BOOLEAN', draw: rank => ({ value: rank > 0.5, plain: String(rank > 0.5) }) },
  ...Object.fromEntries(
    [8, 16, 32, 64].flatMap(bits => [
      [`int${bits}`, integer(bits, true)],
      [`uint${bits}`, integer(bits, false)],
    ]),
  ),
  float16: float(
    { type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 2, logicalType: { type: 'FLOAT16' } },
    value => Math.round(value * 16) / 16,
  ),
  float32: float({ type: 'FLOAT' }, Math.fround),
  float64: float({ type: 'DOUBLE' }, value => value),
  decimal32: decimal('INT32', 9, 2),
  decimal64: decimal('INT64', 18, 4),
  decimalShort: decimal('FIXED_LEN_BYTE_ARRAY', 11, 3, 5),
  decimalPadded: decimal('FIXED_LEN_BYTE_ARRAY', 10, 1, 16),
  decimal128: decimal('FIXED_LEN_BYTE_ARRAY', 38, 10, 16),
  decimalBytes: decimal('BYTE_ARRAY', 30, 5),
  date: {
    type: 'INT32',
    logicalType: { type: 'DATE' },
    draw: counted(-719_162n, 2_932_896n, days => new Date(Number(days) * 86_400_000).toISOString().slice(0, 10)),
  },
  timeMillis: time('MILLIS'),
  timeMicros: time('MICROS'),
  timeNanos: time('NANOS'),
  millis: timestamp('MILLIS', true),
  micros: timestamp('MICROS', true),
  localMicros: timestamp('MICROS', false),
  localNanos: timestamp('NANOS', false),
  string: { type: 'BYTE_ARRAY', logicalType: { type: 'STRING' }, draw: rank => asIs(textAt(rank)) },
  json: { type: 'BYTE_ARRAY', logicalType: { type: 'JSON' }, draw: rank => asIs(JSON.stringify([textAt(rank)])) },
  binary: { type: 'BYTE_ARRAY', draw: rank => asIs(bytesAt(rank, Math.floor(rank * 1000) % 80)) },
  fixed: { type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 5, draw: rank => asIs(bytesAt(rank, 5)) },
  uuid: {
    type: 'FIXED_LEN_BYTE_ARRAY',
    typeLength: 16,
    logicalType: { type: 'UUID' },
    draw(rank) {
      const plain = hex(bytesAt(rank, 16))
      return { value: plain.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'), plain }
    },
  },
}

/** DuckDB reads byte streams only of floats, so `forAll` leaves out the others. */
export function encodingsOf({ type, logicalType }: Kind, forAll: boolean): ColumnOptions['encoding'][] {
  if (type === 'BOOLEAN') return ['auto', 'smallest', 'rle']
  const hasDeltas = type.startsWith('INT') || (type === 'BYTE_ARRAY' && logicalType?.type !== 'DECIMAL')
  const hasStreams = forAll ? type === 'FLOAT' || type === 'DOUBLE' : type !== 'BYTE_ARRAY'
  return [
    'auto',
    'smallest',
    'plain',
    'dictionary',
    ...(hasDeltas ? ['delta' as const] : []),
    ...(hasStreams ? ['byte-stream-split' as const] : []),
  ]
}
