// Ungrouped aggregates over small dictionaries, which count each entry's uses instead of decoding values.

import { describe, expect, it } from 'vitest'
import { avg, CorruptFileError, count, max, min, open, sum } from '../../src/index.js'
import { Random, times } from '../kernels/random.js'
import * as w from '../support/writer/index.js'

type Value = number | bigint | string | null

interface Kind {
  readonly name: string
  readonly type: w.LeafType
  readonly pool: readonly Value[]
  readonly family: 'integer' | 'float' | 'decimal' | 'other'
}

const INFINITY = Number.POSITIVE_INFINITY
const kind = (family: Kind['family'], name: string, type: w.LeafType, pool: Value[]): Kind => ({
  family,
  name,
  type,
  pool,
})

// Floats are such that their sum is exact in any order, and decimals all have two digits after the point.
const KINDS = [
  kind('integer', 'int8', w.INT8, [5, -128, 127, 0]),
  kind('integer', 'int32', w.INT32, [7, -(2 ** 31), 2 ** 31 - 1, -1]),
  kind('integer', 'uint32', w.UINT32, [1, 2 ** 32 - 1, 2 ** 31, 0]),
  kind('integer', 'int64', w.INT64, [3n, 2n ** 63n - 1n, -(2n ** 63n), 2n ** 62n]),
  kind('integer', 'uint64', w.UINT64, [9n, 2n ** 64n - 1n, 2n ** 63n, 0n]),
  kind('float', 'float', w.FLOAT, [0.5, -1024.25, 3, 2 ** 20]),
  kind('float', 'float16', w.FLOAT16, [0.5, -2.25, 3, 1024]),
  kind('float', 'double', w.DOUBLE, [0.125, -(2 ** 30) - 0.5, 2 ** 33 + 1, 7]),
  kind('float', 'huge doubles', w.DOUBLE, [2 ** 1000, -(2 ** 1001), 3 * 2 ** 1000]),
  kind('float', 'tiny doubles', w.DOUBLE, [5e-324, -1.5e-323, 2 ** -1060]),
  kind('float', 'an infinity', w.DOUBLE, [1, INFINITY, -2]),
  kind('float', 'both infinities', w.DOUBLE, [1, INFINITY, -INFINITY]),
  kind('float', 'NaN', w.DOUBLE, [1, Number.NaN, -2, INFINITY]),
  kind('decimal', 'decimal in INT32', w.decimal(9, 2, 'INT32'), ['0.01', '-9999999.99', '12.50']),
  kind('decimal', 'decimal in INT64', w.decimal(18, 2, 'INT64'), ['-0.01', '9999999999999999.99', '12.50']),
  kind('decimal', 'wide decimal', w.decimal(38, 2, 'FIXED_LEN_BYTE_ARRAY'), [
    '1.00',
    `-${'9'.repeat(36)}.99`,
    `${'8'.repeat(25)}.00`,
  ]),
  kind('decimal', 'decimal in bytes', w.decimal(25, 2, 'BYTE_ARRAY'), ['1.00', `-${'9'.repeat(23)}.99`, '-1.28']),
  kind('other', 'string', w.STRING, ['m', '', '\uffee', '😀']),
  kind('other', 'date', w.DATE, ['2024-02-29', '1969-12-31', '2100-01-01']),
  kind(
    'other',
    'uuid',
    w.UUID,
    ['7', '0', 'f'].map(digit => '00000000-0000-0000-0000-000000000000'.replaceAll('0', digit)),
  ),
]

const unscaled = (value: Value): bigint => BigInt(String(value).replace('.', ''))

function compare(family: Kind['family'], a: Value, b: Value): number {
  if (family === 'other') return Buffer.compare(w.utf8(a as string), w.utf8(b as string))
  if (family !== 'float') return Number(unscaled(a) - unscaled(b))
  // NaN is the greatest, as in SQL.
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b)) || Math.sign((a as number) - (b as number)) || 0
}

function totals(family: Kind['family'], values: readonly Value[]): { sum: Value; avg: number | null } {
  if (values.length === 0) return { sum: null, avg: null }
  if (family === 'float') {
    const total = (values as number[]).reduce((a, b) => a + b)
    return { sum: total, avg: total / values.length }
  }
  const total = values.map(unscaled).reduce((a, b) => a + b)
  if (family === 'integer') return { sum: total, avg: Number(total) / values.length }
  const digits = String(total < 0n ? -total : total).padStart(3, '0')
  return {
    sum: `${total < 0n ? '-' : ''}${digits.slice(0, -2)}.${digits.slice(-2)}`,
    avg: Number(total) / 100 / values.length,
  }
}

const ROWS = 3000
const LAYOUTS: [name: string, nulls: number, options: w.WriteOptions][] = [
  ['without nulls', 0, {}],
  ['with nulls, in two row groups', 0.3, { rowGroupRows: ROWS / 2, pageSlots: 400, pageVersion: 2, pageIndex: true }],
  ['falling back from the dictionary', 0.1, { pageSlots: 700, dictionaryLimit: 1 }],
  ['of nothing but nulls', 1, {}],
]
const FILTERS: [text: string, passes: (row: { n: number; v: Value }) => boolean][] = [
  ['n >= 0', () => true],
  // The dictionary then has entries that no row uses.
  ['n < 900', ({ n }) => n < 900],
  ['n < 10 or n > 1700', ({ n }) => n < 10 || n > 1700],
  ['v is not null', ({ v }) => v !== null],
  ['n = 1 and n = 2', () => false],
]

describe.each(KINDS)('$name', ({ type, pool, family }) => {
  it.each(LAYOUTS)('%s', async (_, nulls, options) => {
    const random = new Random(1)
    const rows = times(ROWS, n => ({ n, v: random.chance(nulls) ? null : n < 1000 ? pool[0] : random.pick(pool) }))
    const schema = [w.required('n', w.INT32), (nulls ? w.optional : w.required)('v', type)]
    const dataset = await open(
      w.writeParquet(schema, rows, { ...options, columns: { v: { dictionary: 'RLE_DICTIONARY' } } }),
    )
    const measures = { rows: count(), count: count('v'), min: min('v'), max: max('v') }

    for (const [filter, passes] of FILTERS) {
      const passed = rows.filter(passes)
      const values = passed.map(({ v }) => v).filter(v => v !== null)
      const sorted = [...new Set(values)].sort((a, b) => compare(family, a, b))
      const expected = { rows: passed.length, count: values.length, min: sorted[0] ?? null, max: sorted.at(-1) ?? null }
      const scan = dataset.scan({ batchSize: 500 }).where(filter)
      expect(await scan.aggregate(measures), filter).toEqual(expected)
      if (family === 'other') continue

      const [actual, plain] = [await scan.aggregate({ sum: sum('v'), avg: avg('v') }), totals(family, values)]
      expect(actual.sum, filter).toBe(plain.sum)
      if (plain.avg && Number.isFinite(plain.avg)) expect((actual.avg as number) / plain.avg, filter).toBeCloseTo(1, 12)
      else expect(actual.avg, filter).toBe(plain.avg)
    }
  })
})

it('loses no digits in multiplying an entry by its count', async () => {
  // The first entry times its count is no double, and all but its last bits cancel.
  const rows = times(3 * 1001, n => ({ v: n % 3 ? -0.5 : 1 + 2 ** -52 }))
  const dataset = await open(w.writeParquet([w.required('v', w.DOUBLE)], rows, { dictionary: 'RLE_DICTIONARY' }))
  expect(await dataset.scan().aggregate({ total: sum('v') })).toEqual({ total: 1001 * 2 ** -52 })
})

it('refuses an index past the dictionary', async () => {
  const indices = w.concat([[2], w.rleRun(1, 999, 2), w.rleRun(2, 1, 2)])
  const pages = [w.dictionaryPage(2, new Uint8Array(8)), w.rawV1Page(1000, 'RLE_DICTIONARY', indices)]
  const dataset = await open(w.writePages([w.required('v', w.INT32)], [{ rowCount: 1000, chunks: [pages] }]))
  await expect(dataset.scan().aggregate({ total: sum('v') })).rejects.toBeInstanceOf(CorruptFileError)
})
