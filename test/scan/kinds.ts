// Every comparable type, with random values of it, their order, and the literals that stand for them.

import { type Predicate, Timestamp } from '../../src/index.js'
import { type Random, times } from '../kernels/random.js'
import * as w from '../support/writer/index.js'

/** Something that `compare` orders as SQL orders the value. Bytes are a character each. */
export type Rank = number | bigint | string

export function compare(a: Rank, b: Rank): number {
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b))
  return a < b ? -1 : a > b ? 1 : 0
}

export interface Literal {
  readonly value: Extract<Predicate, { op: 'between' }>['low']
  /** Absent where SQL text cannot spell it. */
  readonly sql?: string
  readonly rank: Rank | null
}

export interface Sample {
  /** As the writer takes it, and as a scan with `ROW_VALUES` gives it. */
  readonly value: unknown
  readonly rank: Rank
  /** One of its spellings, or now and then that of a neighbour which the column cannot hold. */
  literal(): Literal
}

export interface Kind {
  readonly type: w.Field['type']
  draw(random: Random): Sample
  readonly sums?: 'integer' | 'float' | { readonly scale: number }
  readonly isText?: boolean
}

export const quote = (text: string): string => `'${text.replaceAll("'", "''")}'`

export function decimalText(unscaled: bigint, scale: number): string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0n ? '-' : ''}${scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits}`
}

type Spelling = Omit<Literal, 'rank'>

/** A type that counts units. Its ranks are in tenths of them, so that a literal can fall between two values. */
function counted(
  type: Kind['type'],
  [lowest, highest]: readonly [bigint, bigint],
  valueFor: (units: bigint) => unknown,
  spell: (tenths: bigint, random: Random) => Spelling,
  sums?: Kind['sums'],
): Kind {
  return {
    type,
    sums,
    draw(random) {
      const small = BigInt(random.between(lowest < 0n ? -9 : 0, 9))
      const any = lowest + (((random.bits(64) << 128n) + random.bits(64) * 7919n) % (highest - lowest + 1n))
      const units = random.pick([small, small, small, any, any, any >> 5n, lowest, highest])
      function literal(): Literal {
        const beyond = sums ? 20n * highest : 0n
        const shift = random.chance(0.8) ? 0n : random.pick([5n, -5n, 10n, -10n, beyond, -beyond])
        const rank = 10n * units + (sums || units > lowest ? shift : 0n)
        return { ...spell(rank, random), rank }
      }
      return { value: valueFor(units), rank: 10n * units, literal }
    },
  }
}

function spellNumber(tenths: bigint, scale: number, random: Random): Spelling {
  const text = tenths % 10n ? decimalText(tenths, scale + 1) : decimalText(tenths / 10n, scale)
  const forms = [text, ...(text.length < 15 ? [Number(text)] : []), ...(text.includes('.') ? [] : [BigInt(text)])]
  return { value: random.pick(forms), sql: random.pick([text, text, quote(text), `${tenths}e-${scale + 1}`]) }
}

function integer(bitWidth: number, isSigned: boolean): Kind {
  const base = bitWidth === 64 ? (isSigned ? w.INT64 : w.UINT64) : isSigned ? w.INT32 : w.UINT32
  const type = w.annotated(base, { converted_type: undefined, logicalType: { INTEGER: { bitWidth, isSigned } } })
  const lowest = isSigned ? -(2n ** BigInt(bitWidth - 1)) : 0n
  const range = [lowest, lowest + 2n ** BigInt(bitWidth) - 1n] as const
  return counted(type, range, bitWidth === 64 ? BigInt : Number, (n, random) => spellNumber(n, 0, random), 'integer')
}

function decimal(precision: number, scale: number, storage: Parameters<typeof w.decimal>[2]): Kind {
  const highest = 10n ** BigInt(precision) - 1n
  const spell = (tenths: bigint, random: Random): Spelling => spellNumber(tenths, scale, random)
  const type = w.decimal(precision, scale, storage)
  return counted(type, [-highest, highest], units => decimalText(units, scale), spell, { scale })
}

/** `units` is a count of 10^-`digits` seconds. */
function spellInstant(units: bigint, digits: number, random: Random): Spelling {
  const perSecond = 10n ** BigInt(digits)
  const fraction = ((units % perSecond) + perSecond) % perSecond
  const seconds = Number((units - fraction) / perSecond)
  const [zone, offset] = random.pick([['Z', 0] as const, ['', 0], ['+05:30', 19_800], ['-08', -28_800]])
  const clock = new Date(1000 * (seconds + offset)).toISOString().slice(0, -5)
  const text = `${clock.replace('T', random.pick(['T', ' ']))}.${String(fraction).padStart(digits, '0')}${zone}`
  const nanos = (fraction * 10n ** 9n) / perSecond
  const forms: Spelling['value'][] = [text]
  if (nanos * perSecond === fraction * 10n ** 9n) forms.push(new Timestamp(seconds, Number(nanos)))
  if (fraction === 0n) forms.push(new Date(1000 * seconds))
  return { value: random.pick(forms), sql: random.pick(['', 'TIMESTAMP ']) + quote(text) }
}

function timestamp(type: Kind['type'], digits: number, highest: bigint): Kind {
  return counted(type, [-highest, highest], BigInt, (tenths, random) => spellInstant(tenths, digits + 1, random))
}

const timestampIn = (unit: 'MILLIS' | 'NANOS', isAdjustedToUTC: boolean): Kind['type'] =>
  w.annotated(w.INT64, { logicalType: { TIMESTAMP: { isAdjustedToUTC, unit: { [unit]: {} } } } })

const isoDate = (days: bigint): string => new Date(Number(days) * 86_400_000).toISOString().split('T')[0]

const DATE = counted(w.DATE, [-900_000n, 3_000_000n], isoDate, (tenths, random) => {
  if (tenths % 10n || random.chance(0.2)) return spellInstant(tenths * 86_400n, 1, random)
  return { value: isoDate(tenths / 10n), sql: random.pick(['', 'DATE ']) + quote(isoDate(tenths / 10n)) }
})

const clockOf = (millis: bigint): string => new Date(Number(millis)).toISOString().slice(11, -1)

const TIME_MILLIS: w.LeafType<string> = {
  ...w.annotated(w.INT32, { logicalType: { TIME: { isAdjustedToUTC: false, unit: { MILLIS: {} } } } }),
  store: clock => w.INT32.store(Date.parse(`1970-01-01T${clock}Z`)),
}

const TIME = counted(TIME_MILLIS, [0n, 86_399_998n], clockOf, tenths => {
  const text = `${clockOf(tenths / 10n)}${tenths % 10n}`
  return { value: text, sql: quote(text) }
})

function float(type: Kind['type'], drawAny: (random: Random) => number): Kind {
  return {
    type,
    sums: 'float',
    draw(random) {
      const awkward = [0, -0, Number.NaN, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY]
      const value = random.pick([random.pick(awkward), random.between(-20, 20) / 4, drawAny(random)])
      const text = Object.is(value, -0) ? '-0.0' : String(value)
      const sql = Number.isFinite(value) ? text : quote(text)
      return { value, rank: value, literal: () => ({ value: random.pick([value, text]), sql, rank: value }) }
    },
  }
}

const anyDouble = (random: Random): number => (random.uint32() - 2 ** 31) / 10 ** random.between(0, 15)

export const rankOfBytes = (bytes: Uint8Array): string => w.asBuffer(bytes).toString('latin1')

// UTF-8 and UTF-16 order the last two differently.
const CHARACTERS = ['a', 'a', 'b', 'é', "'", '%', '_', '\0', '\x7f', 'sixteen letters…', '\uffee', '😀']

function spelled(value: string, rank: Rank): Sample {
  return { value, rank, literal: () => ({ value, sql: quote(value), rank }) }
}

const STRING: Kind = {
  type: w.STRING,
  isText: true,
  draw(random) {
    const text = times(random.between(0, 4), () => random.pick(CHARACTERS)).join('')
    return spelled(text, rankOfBytes(w.utf8(text)))
  },
}

const drawBytes = (random: Random, length: number): Uint8Array =>
  Uint8Array.from(times(length, () => random.pick([0, 0x61, 0x62, 0x7f, 0x80, 0xff])))

function binary(length?: number): Kind {
  return {
    type: length ? w.fixed(length) : w.BINARY,
    draw(random) {
      const value = drawBytes(random, length ?? random.size(20))
      function literal(): Literal {
        const bytes = random.chance(0.8) ? value : random.pick([value.slice(0, -1), w.concat([value, [0]])])
        const rank = rankOfBytes(bytes)
        return { value: bytes, sql: bytes.every(byte => byte < 0x80) ? quote(rank) : undefined, rank }
      }
      return { value, rank: rankOfBytes(value), literal }
    },
  }
}

const UUID: Kind = {
  type: w.UUID,
  draw(random) {
    const hex = w.asBuffer(drawBytes(random, 16)).toString('hex')
    return spelled(hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'), hex)
  },
}

const BOOLEAN: Kind = {
  type: w.BOOLEAN,
  draw(random) {
    const value = random.chance(0.5)
    return { value, rank: Number(value), literal: () => ({ value, sql: String(value), rank: Number(value) }) }
  },
}

const FLOATS = [
  float(w.FLOAT16, random => random.between(-2047, 2047) * 2 ** random.between(-24, 5)),
  float(w.FLOAT, random => Math.fround(anyDouble(random))),
  float(w.DOUBLE, anyDouble),
]

export const KINDS: readonly Kind[] = [
  ...[8, 16, 32, 64].flatMap(bits => [integer(bits, true), integer(bits, false)]),
  ...FLOATS,
  ...FLOATS,
  decimal(9, 2, 'INT32'),
  decimal(18, 0, 'INT64'),
  decimal(11, 3, 'FIXED_LEN_BYTE_ARRAY'),
  decimal(38, 10, 'FIXED_LEN_BYTE_ARRAY'),
  decimal(50, 4, 'FIXED_LEN_BYTE_ARRAY'),
  decimal(25, 1, 'BYTE_ARRAY'),
  timestamp(timestampIn('MILLIS', false), 3, 2n ** 49n),
  timestamp(w.TIMESTAMP_MICROS, 6, 2n ** 59n),
  timestamp(timestampIn('NANOS', true), 9, 2n ** 63n - 1n),
  timestamp(w.INT96, 9, 2n ** 66n),
  ...times(6, () => STRING),
  binary(),
  binary(1),
  binary(8),
  binary(5),
  DATE,
  TIME,
  UUID,
  BOOLEAN,
]
