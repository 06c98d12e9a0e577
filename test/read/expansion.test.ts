// What rows come to as values and text, which may be far more than it takes to decode them.

import { describe, expect, it } from 'vitest'
import { intersects, LimitExceededError, type Limits, open } from '../../src/index.js'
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

/** Limits under which the file may stand for about this many bytes. */
const allowing = (bytes: number, file: Uint8Array): Partial<Limits> => ({
  expansion: Math.ceil(bytes / Math.max(file.length, 1024)),
})

async function batchesOf(file: Uint8Array, limits: Partial<Limits>, batchSize?: number) {
  return collect((await open(file, { limits })).scan({ batchSize }).batches())
}

describe('a long string that repeats', () => {
  const texts = range(3000).map(i => (i % 7 === 0 ? null : String(i % 2).repeat(1000)))
  const file = fileOf(w.optional('s', w.STRING), texts, IN_DICTIONARY)

  it('comes in batches that fit the allowance', async () => {
    const batches = (await batchesOf(file, allowing(3e6, file))).map(batch => batch.column('s'))
    expect(batches.flatMap(column => column.toArray())).toEqual(texts)
    for (const column of batches) expect(column.values.length).toBeLessThan(3.03e5)
  })

  it('is counted over all batches, however small', () => refuses(batchesOf(file, allowing(2e6, file), 10), 'expansion'))

  it('is counted over all row groups', async () => {
    const grouped = fileOf(w.optional('s', w.STRING), texts, { ...IN_DICTIONARY, rowGroupRows: 750 })
    expect(await readRows(grouped, { limits: allowing(3e6, grouped) })).toHaveLength(3000)
    await refuses(batchesOf(grouped, allowing(2e6, grouped)), 'expansion')
  })
})

it('counts the names that each row repeats', async () => {
  const fileNaming = (name: string) => fileOf(w.optional(name, w.INT32), new Array(5000).fill(null))
  const [short, long] = [fileNaming('n'), fileNaming('n'.repeat(1000))]
  expect(await readRows(short, { limits: allowing(1e6, short) })).toHaveLength(5000)
  await refuses(readRows(long, { limits: allowing(1e6, long) }), 'expansion')
})

it('counts the long names that many small variants repeat', async () => {
  const parts = { metadata: metadata(['x'.repeat(1000)], 2), value: array(new Array(40).fill(object([0], [NULL]))) }
  const rowsOf = (rows: number) =>
    readRows(fileOf(w.required('v', variant()), new Array(rows).fill(parts), IN_DICTIONARY), {
      limits: { expansion: 10_000 },
    })
  expect(await rowsOf(20)).toHaveLength(20)
  await refuses(rowsOf(40), 'expansion')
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
])('counts the objects that the bytes of %s stand for', async (_, type, value) => {
  const file = fileOf(w.required('c', type), [value], { codec: w.CODECS.gzip })
  expect(await readRows(file, { values, limits: allowing(4e7, file) })).toHaveLength(1)
  await refuses(readRows(file, { values, limits: allowing(2e7, file) }), 'expansion')
})

it('counts JSON as text unless it is parsed', async () => {
  const text = `[${new Array(50_000).fill('{}')}]`
  const file = fileOf(w.required('c', JSON_TEXT), [text], { codec: w.CODECS.gzip })
  expect(await readRows(file, { limits: allowing(2e7, file) })).toEqual([{ c: text }])
})

it('says what the limit would have to be', async () => {
  // A value counts as its 4 bytes, 32 for its one level and 1 for its name, and a small file as 1,024 bytes.
  const file = fileOf(w.required('c', w.INT32), new Array(102_400).fill(0), IN_DICTIONARY)
  expect(file.length).toBeLessThan(1024)
  await expectFailure(batchesOf(file, { expansion: 1 }), LimitExceededError, /an expansion of at least 3700,/)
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
