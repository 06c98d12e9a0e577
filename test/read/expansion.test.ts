// Small files that stand for a great deal: what a scan may decode in all, and what it may hold at once.

import { describe, expect, it } from 'vitest'
import { count, intersects, LimitExceededError, type Limits, max, open, type Scan, sum } from '../../src/index.js'
import { asTextLimit } from '../../src/text/text-buffer.js'
import { geometry, line, multi, point, polygon, positions, ringOf } from '../geo/shapes.js'
import { fileOf } from '../support/one-column.js'
import { collect, expectFailure, range, readRows } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { array, metadata, NULL, object, variant } from '../variant/encoding.js'

const refuses = (work: Promise<unknown>, limit: string) =>
  expectFailure(work, LimitExceededError, new RegExp(`limits\\.${limit} allows`))

const IN_DICTIONARY = { dictionary: 'RLE_DICTIONARY', codec: w.CODECS.gzip } as const
const JSON_TEXT = w.annotated(w.STRING, { converted_type: 19, logicalType: undefined })
const values = { json: 'parse', geometry: 'geojson' } as const

async function batchesOf(file: Uint8Array, limits: Partial<Limits>, batchSize?: number) {
  return collect((await open(file, { limits, values })).scan({ batchSize }).batches())
}

describe('expansion', () => {
  // A file counts as 1,024 bytes at least, so each row group of `small` is an expansion of 100, and of `large` 200.
  const GROUP_ROWS = 25_600
  const file = w.writeParquet(
    [w.required('small', w.INT32), w.required('large', w.INT64)],
    range(2 * GROUP_ROWS).map(i => ({ small: Math.floor(i / GROUP_ROWS), large: 7n })),
    { dictionary: 'RLE_DICTIONARY', rowGroupRows: GROUP_ROWS, pageSlots: GROUP_ROWS, statistics: true },
  )

  it.each<[string, number, (scan: Scan) => Scan]>([
    ['everything', 600, scan => scan],
    ['one column', 200, scan => scan.select('small')],
    ['the row groups that statistics leave', 300, scan => scan.where('small = 1')],
    ['a limit', 6, scan => scan.limit(512)],
    ['a tail', 6, scan => scan.tail(512)],
    ['a limit that a filter may never fill', 600, scan => scan.where('large = 7').limit(1)],
  ])('is judged on what is read: %s', async (_, needed, narrow) => {
    const rowsOf = async (expansion: number) => narrow((await open(file, { limits: { expansion } })).scan()).toArray()
    expect(file.length).toBeLessThan(1024)
    expect(await rowsOf(needed)).not.toEqual([])
    await expectFailure(rowsOf(needed - 1), LimitExceededError, new RegExp(`of ${needed}, more than limits.expansion`))
  })

  it('counts text by the size statistics', async () => {
    const texts = fileOf(w.required('s', w.STRING), Array(1024).fill('x'.repeat(96)), {
      ...IN_DICTIONARY,
      editChunk: chunk => Object.assign(chunk, { size_statistics: { unencoded_byte_array_data_bytes: 1024 * 96 } }),
    })
    expect(await readRows(texts, { limits: { expansion: 100 } })).toHaveLength(1024)
    await refuses(readRows(texts, { limits: { expansion: 99 } }), 'expansion')
  })

  it('does not count what the footer answers', async () => {
    const scan = (await open(file, { limits: { expansion: 1 } })).scan()
    expect(await scan.aggregate({ n: count(), top: max('small') })).toEqual({ n: 2 * GROUP_ROWS, top: 1 })
    await refuses(scan.aggregate({ total: sum('large') }), 'expansion')
  })
})

it('cuts batches of a long string that repeats, so that each fits once it is written out', async () => {
  const texts = range(3000).map(i => (i % 7 === 0 ? null : String(i % 2).repeat(1000)))
  const file = fileOf(w.optional('s', w.STRING), texts, IN_DICTIONARY)
  const columns = (await batchesOf(file, { memoryBytes: 1.2e6 })).map(batch => batch.column('s'))
  expect(columns.flatMap(column => column.toArray())).toEqual(texts)
  for (const column of columns) expect(column.values.length).toBeLessThanOrEqual(3e5)
})

describe('a batch that turns out too large for memory', () => {
  // The long values share their bytes, so the footer shows nothing of them.
  const rows = range(6000).map(id => ({ id, text: id >= 5000 && id < 5600 ? 'x'.repeat(5000) : '' }))
  const chunks = [
    [w.rawV1Page(rows.length, 'PLAIN', new Uint8Array(Int32Array.from(range(rows.length)).buffer))],
    [w.rawV1Page(rows.length, 'DELTA_BYTE_ARRAY', w.deltaByteArray(rows.map(({ text }) => w.utf8(text))))],
  ]
  const file = w.writePages(
    [w.required('id', w.INT32), w.required('text', w.STRING)],
    [{ rowCount: rows.length, chunks }],
  )
  const scanOf = async (memoryBytes: number, onProgress?: (stats: { rows: number }) => void) =>
    (await open(file, { limits: { memoryBytes } })).scan({ batchSize: 2000, onProgress })

  it('is read in smaller ones, with each row once', async () => {
    const scan = await scanOf(2e6)
    expect(await scan.toArray()).toEqual(rows)
    expect(await scan.where('id != 3').offset(10).limit(5500).toArray()).toEqual(rows.slice(11, 5511))
    const sizes = (await collect(scan.batches())).map(batch => batch.column('text').values.length)
    expect(Math.max(...sizes)).toBeLessThanOrEqual(5e5)
  })

  it('counts once in an aggregate and its progress', async () => {
    let progress = 0
    const scan = await scanOf(2e6, stats => {
      progress = stats.rows
    })
    const groups = await scan.aggregate({ ids: sum('id') }, { groupBy: ['text'] })
    const idsOf = (length: number) => rows.reduce((total, row) => total + (row.text.length === length ? row.id : 0), 0)
    expect(Object.fromEntries(groups.map(({ text, ids }) => [String(text).length, Number(ids)]))).toEqual({
      0: idsOf(0),
      5000: idsOf(5000),
    })
    expect(progress).toBe(rows.length)
  })

  it('counts once in an aggregate whose task has handed on some rows already', async () => {
    const groups = await (await scanOf(2e6)).where("text not like '%y%'").aggregate({ n: count() }, { groupBy: ['id'] })
    expect(new Set(groups.map(({ id, n }) => `${id} ${n}`))).toEqual(new Set(rows.map(({ id }) => `${id} 1`)))
  })

  it('is refused where one row is too large', async () => refuses((await scanOf(19_000)).toArray(), 'memoryBytes'))
})

it.each([
  ['JSON', JSON_TEXT, `[${new Array(50_000).fill('{}')}]`],
  ['a geometry', geometry(), polygon(new Array(40_000).fill([]))],
  [
    'a variant',
    variant(),
    {
      metadata: metadata(),
      value: array(new Array(250).fill(array(new Array(200).fill(NULL), { offset: 2 })), { offset: 3 }),
    },
  ],
  ['a list', w.listOf(w.required('element', w.TIMESTAMP_MICROS)), new Array(20_000).fill(7n)],
])('makes no more objects of %s than fit in memory, but gives its vectors', async (_, type, value) => {
  const file = fileOf(w.required('c', type), [value], { codec: w.CODECS.gzip })
  expect(await readRows(file, { values, limits: { memoryBytes: 8e6 } })).toHaveLength(1)
  const [batch] = await batchesOf(file, { memoryBytes: 4e6 })
  expect(() => batch.toRows()).toThrow(/as JavaScript values.*limits\.memoryBytes/)
  expect(() => batch.column('c').at(0)).toThrow(LimitExceededError)
})

it('bounds the text of one row, which escapes make longer', async () => {
  const file = fileOf(w.required('s', w.STRING), ['\x01'.repeat(100_000)])
  const textOf = async (memoryBytes: number) =>
    new Response((await open(file, { limits: { memoryBytes } })).scan().jsonLines()).text()
  expect(await textOf(4e6)).toBe(`{"s":"${'\\u0001'.repeat(100_000)}"}\n`)
  await expectFailure(textOf(1e6), LimitExceededError, /the text of one row .* limits.memoryBytes allows/)
})

it('counts JSON as text unless it is parsed', async () => {
  const text = `[${new Array(50_000).fill('{}')}]`
  const file = fileOf(w.required('c', JSON_TEXT), [text], { codec: w.CODECS.gzip })
  expect(await readRows(file, { limits: { memoryBytes: 4e6 } })).toEqual([{ c: text }])
})

describe('rowValues', () => {
  const shapes = multi(7, [point([0, 0]), line(positions('1 1, 2 2')), polygon([ringOf([0, 0, 1, 1])])])

  it.each([
    ['JSON', JSON_TEXT, '[1, {"a,[\\"{,": 2, "b": [3]}]', 5],
    ['a geometry', geometry(), shapes, 3 + 2 + 1 + 5],
    ['a variant', variant(), { metadata: metadata(['a']), value: array([NULL, object([0], [array([NULL])])]) }, 4],
  ])('bounds the members of %s, row by row', async (_, type, value, members) => {
    const file = fileOf(w.required('c', type), [value, value])
    expect(await readRows(file, { values, limits: { rowValues: members } })).toHaveLength(2)
    await refuses(readRows(file, { values, limits: { rowValues: members - 1 } }), 'rowValues')
  })

  it('bounds a geometry that is only tested', async () => {
    const dataset = await open(fileOf(w.required('c', geometry()), [shapes]), { limits: { rowValues: 10 } })
    const scan = dataset.scan().where(intersects('c', [0, 0, 1, 1]))
    await refuses(scan.toArray(), 'rowValues')
  })
})

it("takes the engine's refusal of a long string for a limit", () => {
  const makeText = () => {
    try {
      return 'x'.repeat(2 ** 30)
    } catch (error) {
      throw asTextLimit(error)
    }
  }
  expect(makeText).toThrow(LimitExceededError)
  expect(asTextLimit(new RangeError('Invalid array length'))).toBeInstanceOf(RangeError)
})
