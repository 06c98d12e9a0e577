// A random table with a column of every kind that functions take. Its values are few, so that they meet, and often in order.

import { type Random, times } from '../kernels/random.js'
import {
  annotated,
  BINARY,
  BOOLEAN,
  DATE,
  DOUBLE,
  decimal,
  type Field,
  FLOAT,
  fixed,
  group,
  INT8,
  INT32,
  INT64,
  INT96,
  listOf,
  mapOf,
  optional,
  type Row,
  required,
  STRING,
  TIMESTAMP_MICROS,
  UINT32,
  UINT64,
  unsignedOf,
  utf8,
  type WriteOptions,
} from '../support/writer/index.js'

export const WORDS = [
  '',
  ' ',
  'a',
  'A',
  'ab',
  'aB ',
  '  b',
  'a%',
  'a_c',
  'abc',
  'é',
  'Éa',
  'жЖ',
  '日本語',
  '😀',
  'a😀b',
  '\ta\t',
]
const LONG_WORDS = ['the quick brown fox jumps over a dog', 'größere Übungen für Ärzte – 😀 und mehr']
const NUMERALS = ['0', '7', '-3', '12', ' 5 ', '+4', '007', '-12']

const integer = (bitWidth: number, isSigned: boolean) =>
  annotated(INT32, {
    converted_type: `${isSigned ? '' : 'U'}INT_${bitWidth}` as 'INT_8',
    logicalType: { INTEGER: { bitWidth, isSigned } },
  })

export const timestamp = (unit: 'MILLIS' | 'MICROS' | 'NANOS') =>
  annotated(INT64, { logicalType: { TIMESTAMP: { isAdjustedToUTC: false, unit: { [unit]: {} } } } })

export function decimalText(unscaled: bigint, scale: number): string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0n ? '-' : ''}${scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits}`
}

/** `at` rises with a step from -20 to 20. `edges` are drawn now and then. */
interface Kind {
  readonly type: Field['type']
  at(step: number, random: Random): unknown
  readonly edges?: readonly unknown[]
}

const NEW_YEAR = Date.UTC(2024, 0, 1)
const HOUR = 3_600_000

function moments(type: Field['type'], ticksPerMilli: bigint, stepMillis: number): Kind {
  const ticks = (millis: number): bigint => BigInt(millis) * ticksPerMilli
  const edges = [0, -1, Date.UTC(1900, 1, 28, 23, 59), Date.UTC(2000, 1, 29, 12)].map(ticks)
  return { type, at: step => ticks(NEW_YEAR + step * stepMillis), edges }
}

function decimals(precision: number, scale: number, type: Parameters<typeof decimal>[2], unit: bigint): Kind {
  const most = 10n ** BigInt(precision) - 1n
  return {
    type: decimal(precision, scale, type),
    at: step => decimalText(BigInt(step) * unit, scale),
    edges: [most, -most, 1n].map(edge => decimalText(edge, scale)),
  }
}

const dayAt = (step: number): string => new Date(NEW_YEAR + step * 9 * 24 * HOUR).toISOString().slice(0, 10)
const among = <Value>(values: readonly Value[], step: number): Value =>
  values[Math.floor(((step + 20) * values.length) / 41)]
const orNull = (random: Random, value: unknown): unknown => (random.chance(0.2) ? null : value)
const some = (random: Random, make: (i: number) => unknown): unknown[] => times(random.between(0, 3), make)
const FLOAT_EDGES = [Number.NaN, -0, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY]

const POINT = group(required('x', INT32), optional('name', STRING), required('code', fixed(2)))
const point = (random: Random): Row => ({
  x: random.between(-3, 3),
  name: orNull(random, random.pick(WORDS)),
  code: utf8(random.pick(['ab', 'é', 'zz'])),
})

const KINDS: Record<string, Kind> = {
  flag: { type: BOOLEAN, at: step => step > 0 },
  i8: { type: INT8, at: step => step, edges: [-128, 127] },
  i16: { type: integer(16, true), at: step => step >> 2, edges: [-32768, 32767] },
  i32: { type: INT32, at: step => 3 * step, edges: [-(2 ** 31), 2 ** 31 - 1] },
  i64: { type: INT64, at: BigInt, edges: [-(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n + 1n] },
  u8: { type: integer(8, false), at: step => step + 20, edges: [255] },
  u16: { type: integer(16, false), at: step => (step + 20) >> 3, edges: [65535] },
  u32: { type: UINT32, at: step => step + 20, edges: [2 ** 32 - 1] },
  u64: { type: UINT64, at: step => BigInt(step + 20), edges: [2n ** 64n - 1n, 2n ** 63n] },
  d9: decimals(9, 2, 'INT32', 25n),
  d18: decimals(18, 3, 'INT64', 1500n),
  d30: decimals(30, 6, 'FIXED_LEN_BYTE_ARRAY', 123_456_789_012_345_678_905n),
  f32: { type: FLOAT, at: step => step / 4, edges: [...FLOAT_EDGES, Math.fround(0.1)] },
  f64: { type: DOUBLE, at: step => step / 2, edges: [...FLOAT_EDGES, 0.1, 1e308, 5e-324] },
  quarters: { type: DOUBLE, at: step => step / 4 },
  d: { type: DATE, at: dayAt, edges: ['1969-12-31', '0001-03-01', '9998-12-31', '2000-02-29'] },
  ms: moments(timestamp('MILLIS'), 1n, 7 * 60_001),
  us: moments(timestamp('MICROS'), 1000n, 5 * HOUR + 1),
  ns: moments(timestamp('NANOS'), 1_000_000n, 12 * 24 * HOUR),
  utc: moments(TIMESTAMP_MICROS, 1000n, 24 * HOUR),
  t96: moments({ ...INT96, sortKey: unsignedOf }, 1_000_000n, 31 * HOUR + 60_000),
  s: { type: STRING, at: step => among(WORDS, step), edges: LONG_WORDS },
  w: { type: STRING, at: step => among([...WORDS.slice(2, 12), ...LONG_WORDS], step) },
  numeral: { type: STRING, at: step => among(NUMERALS, step) },
  moment: { type: STRING, at: (step, random) => dayAt(step) + random.pick(['', ' 10:20:30', 'T23:59:59.25']) },
  bin: { type: BINARY, at: step => utf8(among(WORDS, step)) },
  pair: { type: fixed(2), at: step => utf8(among(['ab', 'zz', 'é'], step)) },
  ints: { type: listOf(optional('element', INT32)), at: (_, r) => some(r, () => orNull(r, r.between(-2, 4))) },
  tags: { type: listOf(optional('element', STRING)), at: (_, r) => some(r, () => orNull(r, r.pick(WORDS))) },
  points: { type: listOf(optional('element', POINT)), at: (_, r) => some(r, () => orNull(r, point(r))) },
  grid: {
    type: listOf(optional('element', listOf(required('element', INT64)))),
    at: (_, r) => some(r, () => orNull(r, some(r, BigInt))),
  },
  scores: {
    type: mapOf(required('key', STRING), optional('value', DOUBLE)),
    at: (step, r) => some(r, i => [WORDS[2 + i], orNull(r, step / 2)]),
  },
  labels: {
    type: mapOf(required('key', INT32), optional('value', STRING)),
    at: (_, r) => some(r, i => [i, orNull(r, r.pick(WORDS))]),
  },
  box: {
    type: group(required('n', INT32), optional('at', POINT), optional('ints', listOf(required('element', INT32)))),
    at: (n, r) => ({ n, at: orNull(r, point(r)), ints: orNull(r, some(r, Number)) }),
  },
}

export const SCHEMA = [required('id', INT32), ...Object.entries(KINDS).map(([name, { type }]) => optional(name, type))]

function drawColumn(random: Random, { at, edges }: Kind, length: number): unknown[] {
  const [nulls, extremes] = [random.pick([0, 0, 0.1, 0.5]), random.pick([0, 0, 0.03])]
  const rising = (row: number): number => Math.floor((41 * row) / length) - 20
  const stepAt = random.pick<(row: number) => number>([
    rising,
    rising,
    row => 0 - rising(row),
    row => 10 * Math.trunc(rising(row) / 10) + 0,
    () => random.between(-20, 20),
  ])
  const gap = random.chance(0.3) ? random.between(0, length) : length
  return times(length, row => {
    if (random.chance(nulls) || (row >= gap && row < gap + 40)) return null
    return edges && random.chance(extremes) ? random.pick(edges) : at(stepAt(row), random)
  })
}

export function drawRows(random: Random, length: number): Row[] {
  const columns = Object.entries(KINDS).map(([name, kind]) => [name, drawColumn(random, kind, length)] as const)
  return times(length, id => ({ id, ...Object.fromEntries(columns.map(([name, values]) => [name, values[id]])) }))
}

export function drawLayout(random: Random): WriteOptions {
  return {
    statistics: true,
    pageIndex: true,
    nanCounts: random.chance(0.5),
    rowGroupRows: random.pick([9, 20, 70]),
    pageSlots: random.pick([3, 8, 100]),
    dictionary: random.pick([undefined, 'RLE_DICTIONARY', 'RLE_DICTIONARY']),
    dictionaryLimit: random.pick([5, 1000, 1000]),
    columns: { flag: { dictionary: undefined } },
    // Only under this order do the bounds of an INT96 count.
    editFooter(footer) {
      const position = footer.row_groups?.[0].columns?.findIndex(({ meta_data }) => meta_data?.type === 'INT96')
      footer.column_orders?.splice(position as number, 1, { INT96_TIMESTAMP_ORDER: {} })
    },
  }
}
