// Metadata that real writers get wrong, or that says less than it seems to. None of it may change an answer.

import { describe, expect, it } from 'vitest'
import { count, eq, gt, isNotNull, isNull, lt, max, min, notEq, open, type Predicate } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { filtered } from '../support/scanning.js'
import * as w from '../support/writer/index.js'
import type { ColumnIndex, FileMetaData, Statistics } from '../support/writer/parquet-thrift.js'

/** `values` ascend, and any nulls come last. Asks for each value, what lies on each side of it, and the aggregates. */
async function expectTrueAnswers(type: w.LeafType, values: unknown[], options: w.WriteOptions): Promise<void> {
  const file = fileOf(w.optional('x', type), values, options)
  const dataset = await open(file)
  const all = (await filtered(dataset, 'true', false)).result
  const present = all.slice(0, values.filter(value => value !== null).length) as string[]
  const cases: [Predicate, unknown[]][] = [
    [isNull('x'), all.slice(present.length)],
    [isNotNull('x'), present],
    ...present.flatMap((value, i): [Predicate, unknown[]][] => [
      [eq('x', value), [value]],
      [notEq('x', value), present.toSpliced(i, 1)],
      [lt('x', value), present.slice(0, i)],
      [gt('x', value), present.slice(i + 1)],
    ]),
  ]
  expect(all).toHaveLength(values.length)
  for (const [filter, expected] of cases) {
    expect({ filter, rows: (await filtered(dataset, filter)).result }).toEqual({ filter, rows: expected })
  }
  expect(await dataset.scan().aggregate({ n: count('x'), min: min('x'), max: max('x') })).toEqual({
    n: present.length,
    min: present[0],
    max: present.at(-1),
  })
}

const stating = (statistics: Statistics): w.WriteOptions => ({
  statistics: true,
  editChunk: metadata => Object.assign(metadata, { statistics }),
})

const old = <T>({ store }: w.LeafType<T>, min: T, max: T): w.WriteOptions =>
  stating({ min: store(min), max: store(max), null_count: 0 })

const modern = <T>({ store }: w.LeafType<T>, min: T, max: T, rest?: Statistics): w.WriteOptions =>
  stating({ min_value: store(min), max_value: store(max), null_count: 0, ...rest })

const ordered = (column_orders: FileMetaData['column_orders']): w.WriteOptions => ({
  editFooter: footer => Object.assign(footer, { column_orders }),
})

const DECIMAL = w.decimal(4, 2, 'FIXED_LEN_BYTE_ARRAY')
const TOTAL_ORDER = ordered([{ IEEE_754_TOTAL_ORDER: {} }])
const INEXACT = { is_min_value_exact: false, is_max_value_exact: false }
const NAN = Number.NaN

// biome-ignore format: a case on each line
it.each<[string, w.LeafType, unknown[], w.WriteOptions]>([
  ['old string bounds in signed order', w.STRING, ['a', 'b', 'é'], old(w.STRING, 'é', 'b')],
  ['old string bounds that look sound', w.STRING, ['aa', 'aé', 'b'], old(w.STRING, 'aé', 'b')],
  ['old unsigned bounds', w.UINT32, [1, 2, 2 ** 31], old(w.UINT32, 2 ** 31, 2)],
  ['old decimal bounds in the order of signed bytes', DECIMAL, ['0.01', '1.28', '2.56'], old(DECIMAL, '1.28', '2.56')],
  ['corrupt bounds of parquet-mr 1.7', w.STRING, ['a', 'b'], { ...old(w.STRING, 'b', 'b'), createdBy: 'parquet-mr version 1.7.0' }],
  ['corrupt bounds of a nameless writer', w.STRING, ['a', 'b'], { ...old(w.STRING, 'b', 'b'), createdBy: null }],
  ['corrupt bounds of an unparsable writer', w.STRING, ['a', 'b'], { ...old(w.STRING, 'b', 'b'), createdBy: 'parquet-mr' }],
  ['decimal bounds of old Arrow', DECIMAL, ['0.01', '1.28', '2.56'], { ...modern(DECIMAL, '1.28', '2.56'), createdBy: 'parquet-cpp version 1.5.1' }],
  ['new bounds without a column order', w.STRING, ['aa', 'aé', 'b'], { ...modern(w.STRING, 'aé', 'b'), ...ordered(undefined) }],
  ['more column orders than columns', w.STRING, ['aa', 'aé', 'b'], { ...modern(w.STRING, 'aé', 'b'), ...ordered([{ TYPE_ORDER: {} }, { TYPE_ORDER: {} }]) }],
  ['a float order on strings', w.STRING, ['aa', 'aé', 'b'], { ...modern(w.STRING, 'aé', 'b'), ...TOTAL_ORDER }],
  ['an unknown column order', w.INT32, [1, 2, 3], { ...modern(w.INT32, 2, 3), ...ordered([{ UNASSIGNED: {} }]) }],
  ['INT96 bounds', w.INT96, [1n, 256n, 257n], modern(w.INT96, 256n, 257n)],
  ['bounds the wrong way round', w.INT32, [1, 2, 3], modern(w.INT32, 3, 1)],
  ['bounds of the wrong width', w.INT64, [1n, 2n ** 40n], modern(w.INT32, 0, 1)],
  ['truncated bounds', w.STRING, ['apple', 'melon'], modern(w.STRING, 'ap', 'mf', INEXACT)],
  ['truncated bounds that do not say so', w.STRING, ['apple', 'melon'], modern(w.STRING, 'ap', 'mf')],
  ['bounds cut inside a character', w.STRING, ['éa', 'éb'], modern(w.BINARY, Uint8Array.of(0xc3), Uint8Array.of(0xc4))],
  ['loose integer bounds', w.INT32, [3, 5], modern(w.INT32, 0, 9, INEXACT)],
  ['no null count', w.INT32, [7, null], modern(w.INT32, 7, 7, { null_count: undefined })],
  ['a negative null count', w.INT32, [7, null], modern(w.INT32, 7, 7, { null_count: -1 })],
  ['more nulls than rows', w.INT32, [7, null], modern(w.INT32, 7, 7, { null_count: 3 })],
  ['bounds beside nothing but nulls', w.INT32, [7, 8], modern(w.INT32, 7, 8, { null_count: 2 })],
  ['bounds that leave out an uncounted NaN', w.DOUBLE, [1, NAN], modern(w.DOUBLE, 1, 1)],
  ['bounds that leave out a counted NaN', w.FLOAT, [1, NAN], modern(w.FLOAT, 1, 1, { nan_count: 1 })],
  ['a NaN lower bound', w.DOUBLE, [1, 2, NAN], modern(w.DOUBLE, NAN, 2)],
  ['NaN for both bounds', w.DOUBLE, [1, 2, NAN], modern(w.DOUBLE, NAN, NAN)],
  ['NaN bounds in the total order', w.DOUBLE, [NAN, null], { ...modern(w.DOUBLE, NAN, NAN, { null_count: 1, nan_count: 1 }), ...TOTAL_ORDER }],
  ['a dictionary that falls back', w.INT32, [1, 2, 3, 4], { dictionary: 'RLE_DICTIONARY', dictionaryLimit: 1, pageSlots: 1 }],
  ['an old dictionary that falls back', w.INT32, [1, 2, 3, 4], { dictionary: 'PLAIN_DICTIONARY', dictionaryLimit: 1, pageSlots: 1 }],
  ['a counted fallback', w.INT32, [1, 2, 3, 4], { dictionary: 'RLE_DICTIONARY', dictionaryLimit: 1, pageSlots: 1, encodingStats: true }],
  ['a dictionary, which holds no null', w.STRING, ['a', null], { dictionary: 'PLAIN_DICTIONARY' }],
  ['a Bloom filter past the end', w.INT32, [1, 2], { bloomBlocks: 1, editChunk: meta => Object.assign(meta, { bloom_filter_offset: 1e6 }) }],
  ['a Bloom filter that is a page', w.INT32, [1, 2], { bloomBlocks: 1, editChunk: meta => Object.assign(meta, { bloom_filter_offset: 4 }) }],
  ['a Bloom filter longer than stated', w.INT32, [1, 2], { bloomBlocks: 4, editChunk: meta => Object.assign(meta, { bloom_filter_length: 40 }) }],
])('%s', (_, type, values, options) => expectTrueAnswers(type, values, options))

describe('a column index', () => {
  const empty = { null_pages: [true, true], min_values: [[], []], max_values: [[], []] }
  const [zero, nine] = [0, 9].map(w.INT32.store)

  it.each<[string, w.LeafType, Partial<ColumnIndex>]>([
    ['with null pages that count no null', w.INT32, empty],
    ['with null pages that stand for missing float bounds', w.DOUBLE, { ...empty, null_counts: undefined }],
    ['with null pages of unknown null counts', w.INT32, { ...empty, null_counts: [-1, -1] }],
    ['with too few bounds', w.INT32, { min_values: [nine], max_values: [nine] }],
    ['with too many bounds', w.INT32, { min_values: [nine, nine, nine], max_values: [nine, nine, nine] }],
    ['with sorted pages that overlap', w.INT32, { min_values: [zero, zero], max_values: [nine, nine] }],
  ])('%s', (_, type, changes) => {
    const editColumnIndex = (index: ColumnIndex): unknown => Object.assign(index, changes)
    return expectTrueAnswers(type, [1, 2, 3, 4], { pageIndex: true, pageSlots: 2, editColumnIndex })
  })

  it('that leaves out NaN', () => expectTrueAnswers(w.DOUBLE, [1, 2, 3, NAN], { pageIndex: true, pageSlots: 2 }))
})

it.each<[string, number, w.WriteOptions]>([
  ['bounds of +0', -0, modern(w.DOUBLE, 0, 0, { nan_count: 0 })],
  ['bounds of -0', 0, modern(w.DOUBLE, -0, -0, { nan_count: 0 })],
  ['bounds in the total order', -0, { ...modern(w.DOUBLE, -0, -0, { nan_count: 0 }), ...TOTAL_ORDER }],
  ['a Bloom filter of -0', -0, { bloomBlocks: 1 }],
  ['a Bloom filter of +0', 0, { bloomBlocks: 1 }],
])('both zeros are equal under %s', async (_, zero, options) => {
  const file = fileOf(w.required('x', w.DOUBLE), [zero], options)
  for (const filter of ['x = 0', 'x = -0.0', 'x >= 0', 'x <= -0.0'])
    expect((await filtered(file, filter)).result, filter).toEqual([zero])
  for (const filter of ['x < 0', 'x > -0.0']) expect((await filtered(file, filter)).result, filter).toEqual([])
})

it('finds a NaN of any payload past a Bloom filter', async () => {
  const type = { ...w.DOUBLE, store: () => w.littleEndian(0xfff8000000000123n, 8) }
  expect((await filtered(fileOf(w.required('x', type), [NAN], { bloomBlocks: 1 }), eq('x', NAN))).result).toEqual([NAN])
})

it("counts rows, not a list's null slots", async () => {
  const file = fileOf(w.optional('x', w.listOf(w.optional('element', w.INT32))), [[null, null], [], null, [1]], {
    statistics: true,
    pageIndex: true,
  })
  expect((await filtered(file, 'x is null')).result).toEqual([null])
  expect(await (await open(file)).scan().aggregate({ n: count('x') })).toEqual({ n: 3 })
})

it("counts the row groups' rows, not the file's", async () => {
  const file = fileOf(w.required('x', w.INT32), [1, 2], {
    editFooter: footer => Object.assign(footer, { num_rows: 0 }),
  })
  expect(await (await open(file)).scan().aggregate({ n: count() })).toEqual({ n: 2 })
})

describe.each<[string, w.WriteOptions]>([
  ['statistics', { statistics: true }],
  ['a page index', { pageIndex: true, pageSlots: 1 }],
  ['a Bloom filter', { bloomBlocks: 4 }],
  ['a dictionary', { dictionary: 'PLAIN_DICTIONARY' }],
])("%s in Spark's old calendar", (_, options) => {
  const spark = { ...options, keyValues: { 'org.apache.spark.version': '2.4.8' } }
  // The Julian 1 January 1000 is the Gregorian 6 January, and the Julian 1 January 1500 the Gregorian 10 January.
  const stored = ['1000-01-06', '1500-01-10']

  it('of dates', async () => {
    await expectTrueAnswers(w.DATE, stored, spark)
    const { result } = await filtered(fileOf(w.required('x', w.DATE), stored, spark), "x = '1000-01-01'")
    expect(result).toEqual(['1000-01-01'])
  })

  it('of timestamps', () => {
    const micros = stored.map(day => BigInt(Date.parse(day)) * 1000n)
    return expectTrueAnswers(w.TIMESTAMP_MICROS, micros, spark)
  })
})

it.each<[string, w.LeafType, unknown[], w.WriteOptions, string]>([
  ['old bounds of signed integers', w.INT32, [-1, 1], old(w.INT32, -1, 1), 'x > 1'],
  ['old string bounds that are equal', w.STRING, ['é'], old(w.STRING, 'é', 'é'), "x = 'a'"],
  ['truncated bounds', w.STRING, ['apple'], modern(w.STRING, 'ap', 'aq', INEXACT), "x = 'b'"],
  ['float bounds, for a test that NaN fails', w.DOUBLE, [1], modern(w.DOUBLE, 1, 1), 'x < 1'],
  ['float bounds without NaN', w.DOUBLE, [1], modern(w.DOUBLE, 1, 1, { nan_count: 0 }), 'x > 1'],
])('still skips by %s', async (_, type, values, options, filter) => {
  const file = fileOf(w.optional('x', type), values, options)
  expect(await filtered(file, filter)).toMatchObject({ result: [], rowGroupsRead: 0 })
})

it.each(['Polars', 'Polars (python) version 1.44.2 (build abc)'])(
  'ignores the decimal bounds that %s joins as unsigned bytes',
  async createdBy => {
    const type = w.decimal(38, 0, 'FIXED_LEN_BYTE_ARRAY')
    const bytes = w.writeParquet(
      [w.required('v', type)],
      ['-9', '7', '-1'].map(v => ({ v })),
      {
        createdBy,
        statistics: true,
        editChunk: ({ statistics }) => Object.assign(statistics, { max_value: type.store('-1') }),
      },
    )
    expect((await filtered(bytes, 'v > 0')).result).toEqual(['7'])
  },
)
