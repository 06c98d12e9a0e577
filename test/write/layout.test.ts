import { describe, expect, it } from 'vitest'
import { parseColumnIndex } from '../../src/format/indexes.js'
import { CorruptFileError, InvalidArgumentError, open } from '../../src/index.js'
import { type WriteOptions, writeBytes } from '../../src/write/index.js'
import { Random, times } from '../kernels/random.js'
import { expectFailure } from '../support/reading.js'
import { hex, KINDS } from './kinds.js'
import { columnFile, firstChunkOf, footerOf, rowsIn } from './written.js'

const metadataOf = async (...file: Parameters<typeof columnFile>) =>
  (await firstChunkOf(await columnFile(...file))).metaData

describe('statistics', () => {
  const [a63, a64] = ['a'.repeat(63), 'a'.repeat(64)]
  const bytesOf = (...parts: number[][]) => Uint8Array.from(parts.flat())
  it.each([
    ['int32', [5, -1], 'ffffffff', '05000000', true, true],
    ['uint32', [5, 2 ** 32 - 1], '05000000', 'ffffffff', true, true],
    ['float32', [0], '00000080', '00000000', false, true],
    ['float32', [-0], '00000080', '00000000', true, false],
    ['float16', [-2, -1], '00c0', '00bc', true, true],
    ['decimalBytes', ['-0.00129', '0.00128', '-0.00001'], 'ff7f', '0080', true, true],
    ['string', ['é', 'z', ''], '', 'c3a9', true, true],
    ['string', [a64], hex(a64), hex(a64), true, true],
    ['string', [`${a64}a`], hex(a64), hex(`${a63}b`), false, false],
    ['string', [`${a63}é`], hex(a63), hex(`${a63.slice(1)}b`), false, false],
    ['string', ['\ud7ff'.repeat(22)], hex('\ud7ff'.repeat(21)), hex(`${'\ud7ff'.repeat(20)}\ue000`), false, false],
    [
      'binary',
      [
        bytesOf(
          [1],
          times(70, () => 255),
        ),
      ],
      `01${'ff'.repeat(63)}`,
      '02',
      false,
      false,
    ],
    ['binary', [bytesOf(times(70, () => 255))], 'ff'.repeat(64), 'ff'.repeat(70), false, true],
  ])('bound %s %o', async (kind, values, ...expected) => {
    const { statistics } = await metadataOf(KINDS[kind], [null, ...values], { pageRows: 2 })
    const { minValue, maxValue, isMinValueExact, isMaxValueExact, nullCount } = statistics
    expect([hex(minValue), hex(maxValue), isMinValueExact, isMaxValueExact]).toEqual(expected)
    expect(nullCount).toBe(1)
  })

  it('count NaN, and then bound nothing', async () => {
    const chunk = await firstChunkOf(
      await columnFile(KINDS.float64, [1, 2, Number.NaN, null, Number.NaN], { pageRows: 2 }),
    )
    expect(chunk.metaData.statistics).toEqual({ nullCount: 1, nanCount: 2 })
    expect(chunk).toMatchObject({ offsetIndexOffset: expect.any(Number) })
    expect(chunk.columnIndexOffset).toBeUndefined()
  })

  it('describe each page', async () => {
    const bytes = await columnFile(KINDS.int32, [2, 1, null, null, 7, null], { pageRows: 2 })
    const { columnIndexOffset: start, columnIndexLength } = await firstChunkOf(bytes)
    const index = parseColumnIndex(bytes.subarray(start, start + columnIndexLength), 3)
    expect(index).toMatchObject({ nullPages: [false, true, false], nullCounts: [0, 2, 1] })
    expect([index.minValues.map(hex), index.maxValues.map(hex)]).toEqual([
      ['01000000', '', '07000000'],
      ['02000000', '', '07000000'],
    ])
    expect((await footerOf(bytes)).columnOrders).toEqual(['TYPE_ORDER'])
  })

  it('can be withheld', async () => {
    const chunk = await firstChunkOf(
      await columnFile(KINDS.string, ['secret'], { columns: { v: { statistics: false } } }),
    )
    expect([chunk.metaData.statistics, chunk.columnIndexOffset]).toEqual([undefined, undefined])
  })
})

describe('encodings', () => {
  const SMALLEST = { encoding: 'smallest' } as const
  const random = new Random(1)
  const someOf = (distinct: number) => () => Math.sin(random.between(1, distinct))
  it.each<[string, string, (i: number) => unknown, WriteOptions, string[]]>([
    ['few strings', 'string', i => `value ${i % 7}`, {}, ['RLE_DICTIONARY']],
    ['repeats that only later pages show', 'float64', someOf(4000), { pageRows: 1000 }, ['RLE_DICTIONARY']],
    ['repeats too rare to pay', 'float64', someOf(100_000), { pageRows: 4000, codec: 'none' }, ['PLAIN']],
    [
      'a dictionary that overflows',
      'float64',
      i => (i < 5000 ? i % 3 : Math.sin(i)),
      { pageBytes: 8000, codec: 'none' },
      ['RLE_DICTIONARY', 'PLAIN'],
    ],
    ['runs that compression takes better', 'int64', i => i >> 2, { pageRows: 5000 }, ['PLAIN']],
    ['ascending integers', 'int64', i => 1e12 + (i >> 1), SMALLEST, ['DELTA_BINARY_PACKED']],
    [
      'the same after a page of nulls',
      'int64',
      i => (i < 2000 ? null : i),
      { ...SMALLEST, pageRows: 2000 },
      ['DELTA_BINARY_PACKED'],
    ],
    ['sorted strings', 'string', i => `key ${1e9 + i}`, { ...SMALLEST, codec: 'none' }, ['DELTA_BYTE_ARRAY']],
    ['smooth floats', 'float64', i => 1000 + Math.sin(i) / 1e6, SMALLEST, ['BYTE_STREAM_SPLIT']],
    ['one column', 'int64', i => 1e12 + i, { columns: { v: SMALLEST } }, ['DELTA_BINARY_PACKED']],
    ['every reader by default: integers', 'int64', i => 1e12 + i, {}, ['PLAIN']],
    ['every reader by default: strings', 'string', i => `key ${1e9 + i}`, { codec: 'none' }, ['PLAIN']],
    ['every reader by default: floats', 'float64', i => 1000 + Math.sin(i) / 1e6, {}, ['PLAIN']],
    [
      'only nulls, though a dictionary is asked for',
      'string',
      () => null,
      { columns: { v: { encoding: 'dictionary' } } },
      ['PLAIN'],
    ],
  ])('suit %s', async (_, kind, valueAt, options, expected) => {
    const values = times(20_000, valueAt)
    const bytes = await columnFile(KINDS[kind], values, options)
    const { encodingStats, dictionaryPageOffset } = (await firstChunkOf(bytes)).metaData
    expect(encodingStats.filter(({ pageType }) => pageType === 'DATA_PAGE').map(({ encoding }) => encoding)).toEqual(
      expected,
    )
    expect(dictionaryPageOffset !== undefined).toBe(expected.includes('RLE_DICTIONARY'))
    expect((await rowsIn(bytes, { int64: 'number' })).findIndex(({ v }, i) => v !== values[i])).toBe(-1)
  })
})

it('ends pages and row groups by their bytes, whichever way the values come', async () => {
  const values = times(300, i => String(i % 3).repeat(10_000))
  const small: WriteOptions = {
    pageBytes: 50_000,
    rowGroupBytes: 1e6,
    codec: 'none',
    columns: { v: { encoding: 'plain' } },
  }
  const fromDictionary = await writeBytes((await open(await columnFile(KINDS.string, values))).scan(), small)
  for (const bytes of [await columnFile(KINDS.string, values, small), fromDictionary]) {
    const chunks = (await footerOf(bytes)).rowGroups.map(({ columns }) => columns[0].metaData)
    expect(Math.max(...chunks.map(chunk => chunk.totalCompressedSize))).toBeLessThan(1.3e6)
    expect(chunks[0].totalCompressedSize / chunks[0].encodingStats[0].count).toBeLessThan(61_000)
  }
})

it('has checksums that catch a changed byte', async () => {
  const bytes = await columnFile(KINDS.string, ['abcdef'], { codec: 'none' })
  bytes[Buffer.from(bytes).indexOf('abcdef')] ^= 1
  await expectFailure(rowsIn(bytes), CorruptFileError, /checksum/)
})

it('has Bloom filters that keep to their rate', async () => {
  const options = { columns: { v: { bloomFilter: 0.02, encoding: 'plain' as const } } }
  const file = await open(
    await columnFile(
      KINDS.int32,
      times(5000, i => 2 * i),
      options,
    ),
  )
  let passed = 0
  for (let i = 0; i < 500; i++)
    await file
      .scan({ onStats: stats => (passed += stats.rowGroupsRead) })
      .where(`v = ${2 * i + 1}`)
      .toArray()
  expect(passed).toBeLessThanOrEqual(10)
  expect(await file.scan().where('v = 4000').toArray()).toEqual([{ v: 4000 }])
})

it.each<[string, unknown, RegExp]>([
  ['int32', { codec: 'SNAPPY' }, /codec must be one of "snappy"/],
  ['int32', { compression: 'zstd' }, /has no "compression"; it takes schema, codec.*signal/],
  ['int32', { metadata: { a: 1 } }, /metadata\["a"\] must be Unicode text/],
  ['int32', { columns: { vv: {} } }, /no column vv; the nearest is v/],
  ['float64', { columns: { v: { encoding: 'delta' } } }, /column v: the encoding delta is not for float64/],
  ['boolean', { columns: { v: { bloomFilter: true } } }, /a boolean cannot have a Bloom filter/],
  ['float16', { columns: { v: { bloomFilter: true } } }, /a float16 cannot have a Bloom filter/],
])('refuses for %s the options %o', (kind, options, message) =>
  expectFailure(columnFile(KINDS[kind], [], options as WriteOptions), InvalidArgumentError, message),
)
