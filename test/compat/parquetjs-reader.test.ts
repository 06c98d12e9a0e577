// Expected shapes are those of the real packages, which `npm run test:compat` runs side by side with ours.

import { readFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { describe, expect, it } from 'vitest'
import parquet, { ParquetReader } from '../../src/compat/parquetjs/index.js'
import { fileOf } from '../support/one-column.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { drain, readRows } from './parquetjs-programs.js'

const { annotated, group, INT32, optional, repeated, required, STRING } = w
const folder = tempFolder()
const [JSON_CODE, BSON_CODE] = [19, 20]

const valuesOf = async (bytes, options?) => (await readRows(parquet, bytes, options)).map(row => row.a)
const ids = (count: number) => Array.from({ length: count }, (_, a) => a)
const MANY = fileOf(required('a', INT32), ids(20_000), { rowGroupRows: 9000 })

describe('values', () => {
  const converted = (type, converted_type) => annotated(type, { converted_type })
  const NANOS = annotated(w.INT64, { logicalType: { TIMESTAMP: { isAdjustedToUTC: true, unit: { NANOS: {} } } } })

  it.each([
    ['INT64', w.INT64, 2n ** 63n - 1n, 2n ** 63n - 1n],
    ['UINT_32', w.UINT32, 2 ** 32 - 1, 2 ** 32 - 1],
    ['UINT_64', w.UINT64, 2n ** 64n - 1n, 2n ** 64n - 1n],
    ['bytes', w.BINARY, Uint8Array.of(1, 2), Buffer.of(1, 2)],
    ['UUID', w.UUID, '00000000-0000-0000-0000-0000000000ff', Buffer.from(`${'0'.repeat(30)}ff`, 'hex')],
    ['FLOAT16', w.FLOAT16, 1, Buffer.of(0, 0x3c)],
    ['JSON', converted({ ...w.BINARY, store: w.utf8 }, JSON_CODE), '{"b":[1]}', { b: [1] }],
    ['DATE', w.DATE, '1969-12-31', new Date('1969-12-31')],
    ['TIME_MILLIS', converted(INT32, 'TIME_MILLIS'), 5, 5],
    ['TIME_MICROS', converted(w.INT64, 'TIME_MICROS'), 5n, 5n],
    ['TIMESTAMP_MICROS', w.TIMESTAMP_MICROS, -1500n, new Date(-2)],
    ['a timestamp in nanoseconds', NANOS, 7n, 7n],
    ['INT96', w.INT96, 1_600_000_000_123_000_000n, new Date(1_600_000_000_123)],
    ['a narrow decimal in an INT64', w.decimal(5, 2, 'INT64'), '19.99', 19.99],
    ['a decimal in bytes', w.decimal(6, 2, 'FIXED_LEN_BYTE_ARRAY'), '-0.02', Buffer.of(255, 255, 254)],
  ])('of %s', async (_, type, stored, expected) => {
    const bytes = fileOf(optional('a', type), [stored, null, stored])
    expect(await valuesOf(bytes)).toStrictEqual([expected, null, expected])
  })

  it('of INT96 are numbers in a file that parquetjs wrote', async () => {
    const INTEGER = { ...w.INT96, store: (value: bigint) => w.littleEndian(value, 12) }
    const bytes = fileOf(required('a', INTEGER), [5n, -3n, 2n ** 50n, -(2n ** 50n)], { createdBy: 'parquet.js' })
    expect(await valuesOf(bytes)).toEqual([5, -3, 2 ** 50, -(2 ** 50)])
    expect((await valuesOf(bytes, { treatInt96AsTimestamp: true }))[0]).toBeInstanceOf(Date)
  })

  it.each([
    [INT32, [100, 100, 100, 1, 2, 127]],
    [w.INT64, [100n, 100n, 100n, 1n, 2n, 127n]],
  ])("come from parquetjs's RLE integers", async (type, expected) => {
    const runs = w.lengthPrefixed(w.concat([w.rleRun(100, 3, 7), w.packedRun([1, 2, 127], 7)]))
    const editPages = () => [w.rawV1Page(6, 'RLE', runs)]
    expect(await valuesOf(fileOf(required('a', annotated(type, { type_length: 7 })), expected, { editPages }))).toEqual(
      expected,
    )
  })

  it('that are not UTF-8 are an error, or replaced on request', async () => {
    const bytes = fileOf(required('a', converted(w.BINARY, 'UTF8')), [Uint8Array.of(0x61, 0xff)])
    await expect(valuesOf(bytes)).rejects.toMatchObject({ code: 'CORRUPT_FILE', place: { column: 'a', rowGroup: 0 } })
    expect(await valuesOf(bytes, { invalidText: 'replace' })).toEqual(['a\ufffd'])
  })

  it('of BSON name the package that they need, and leave the other columns readable', async () => {
    const schema = [required('a', INT32), required('b', converted(w.BINARY, BSON_CODE))]
    const bytes = w.writeParquet(schema, [{ a: 1, b: Uint8Array.of(5, 0, 0, 0, 0) }])
    await expect(valuesOf(bytes)).rejects.toThrow('a BSON column needs the package bson')
    expect(await valuesOf(bytes, { columns: ['a'] })).toEqual([1])
  })
})

describe('nesting', () => {
  const container = (converted_type, inner) => annotated(group(inner), { converted_type })
  const entry = group(required('key', STRING), optional('value', INT32))

  it.each([
    ['a list', 'LIST', repeated('list', group(optional('element', INT32))), [{ element: 1 }, { element: null }]],
    ['a list of two levels', 'LIST', repeated('array', INT32), [1, 2]],
    ["Hive's list", 'LIST', repeated('bag', group(optional('array_element', INT32))), [{ array_element: 1 }]],
    [
      'a map',
      'MAP',
      repeated('key_value', entry),
      [
        { key: 'k', value: 1 },
        { key: 'k', value: null },
      ],
    ],
    [
      'an old map',
      'MAP',
      repeated('map', annotated(entry, { converted_type: 'MAP_KEY_VALUE' })),
      [{ key: 'k', value: 1 }],
    ],
  ])('%s keeps its wrappers', async (_, annotation, inner, entries) => {
    const bytes = fileOf(optional('a', container(annotation, inner)), [
      { [inner.name]: entries },
      null,
      { [inner.name]: [] },
    ])
    expect(await valuesOf(bytes)).toStrictEqual([{ [inner.name]: entries }, null, { [inner.name]: null }])
  })

  const schema = [
    required('id', w.INT64),
    optional('a.b', INT32),
    repeated('stock', group(required('price', w.DOUBLE), optional('count', w.INT64))),
  ]
  const shop = w.writeParquet(schema, [
    { id: 1n, 'a.b': 2, stock: [{ price: 1.5, count: null }] },
    { id: 2n, 'a.b': null, stock: [] },
  ])

  it("a cursor takes names and paths, and keeps the file's order", async () => {
    const rows = await readRows(parquet, shop, { columns: [['stock', 'price'], 'a.b'] })
    expect(JSON.stringify(rows)).toBe('[{"a.b":2,"stock":[{"price":1.5}]},{"a.b":null,"stock":null}]')
  })

  it.each([
    ['ID', 'there is no column ID; the nearest is id'],
    [['stock', 'prize'], 'there is no column stock.prize; the nearest is stock.price'],
  ])('the unknown column %j is an error', async (column, message) => {
    await expect(readRows(parquet, shop, { columns: [column] })).rejects.toThrow(message)
  })

  it.each([
    ['parquetjs-lite', 1n, 2n],
    ['parquetjs', 1, 2],
  ])('the shapes of %s have no nulls', async (shapes, first, second) => {
    expect(await readRows(parquet, shop, { shapes })).toStrictEqual([
      { id: first, 'a.b': 2, stock: [{ price: 1.5 }] },
      { id: second },
    ])
  })

  it('the shapes of parquetjs lose no digits', async () => {
    const bytes = fileOf(required('a', w.INT64), [2n ** 53n + 1n])
    await expect(valuesOf(bytes, { shapes: 'parquetjs' })).rejects.toThrow(/column a.*9007199254740993 is past 2\^53/)
  })
})

describe('a cursor', () => {
  it('gives every row, then null for good, and starts again after rewind', async () => {
    const cursor = (await ParquetReader.openBuffer(MANY)).getCursor()
    expect((await drain(cursor)).map(row => row.a)).toEqual(ids(20_000))
    expect([await cursor.next(), await cursor.next()]).toEqual([null, null])
    cursor.rewind()
    expect([await cursor.next(), await cursor.next()]).toEqual([{ a: 0 }, { a: 1 }])
    cursor.rewind()
    expect(await cursor.next()).toEqual({ a: 0 })
  })

  it('answers overlapping calls in order, apart from other cursors', async () => {
    const reader = await ParquetReader.openBuffer(MANY)
    const [first, second] = [reader.getCursor(), reader.getCursor()]
    const rows = await Promise.all(ids(2500).map(() => first.next()))
    expect(rows.map(row => row.a)).toEqual(ids(2500))
    expect(await second.next()).toEqual({ a: 0 })
  })

  it('does not pass a failure off as the end', async () => {
    const cursor = (
      await ParquetReader.openBuffer(
        fileOf(required('a', INT32), [1], { editPages: () => [w.rawV1Page(1, 'PLAIN', [1])] }),
      )
    ).getCursor()
    await expect(cursor.next()).rejects.toMatchObject({ code: 'CORRUPT_FILE' })
    await expect(cursor.next()).rejects.toMatchObject({ code: 'CORRUPT_FILE' })
  })

  it('fails once its reader is closed', async () => {
    const reader = await ParquetReader.openBuffer(MANY)
    const cursor = reader.getCursor()
    await cursor.next()
    await reader.close()
    await expect(drain(cursor)).rejects.toThrow('the reader is closed')
    expect(() => reader.getCursor()).toThrow('the reader is closed')
    expect(reader.metadata).toBeNull()
  })
})

describe('a reader', () => {
  it('can be iterated more than once', async () => {
    const reader = await ParquetReader.openBuffer(MANY)
    for await (const row of reader) if (row.a === 5) break
    const seen = []
    for await (const row of reader) seen.push(row.a)
    expect(seen).toEqual(ids(20_000))
  })

  it('describes its file', async () => {
    const schema = [required('a', w.UINT32), optional('b', w.listOf(required('element', STRING)))]
    const rows = [1, 2 ** 32 - 1].map(a => ({ a, b: null }))
    const bytes = w.writeParquet(schema, rows, { statistics: true, keyValues: { owner: 'me' }, createdBy: 'hand' })
    const reader = await ParquetReader.openBuffer(bytes)
    const count = reader.getRowCount()
    expect([Number(count), `${count}`, count.toNumber(), count.toOctetString()]).toEqual([
      2,
      '2',
      2,
      '0000000000000002',
    ])
    expect(reader.getMetadata()).toEqual({ owner: 'me' })
    expect(reader.getSchema().fields.a).toMatchObject({ primitiveType: 'INT32', originalType: 'UINT_32' })
    expect(reader.getSchema().findField('b,list,element')).toMatchObject({ rLevelMax: 1, dLevelMax: 2 })
    expect(reader.metadata.created_by).toBe('hand')
    expect(reader.metadata.schema[1]).toMatchObject({ name: 'a', type: 1, converted_type: 13, scale: null })
    const statisticsOf = ({ metadata }) => metadata.row_groups[0].columns[0].meta_data.statistics
    expect(statisticsOf(reader)).toMatchObject({ min_value: 1, max_value: 2 ** 32 - 1 })
    expect(statisticsOf(await ParquetReader.openBuffer(bytes, { rawStatistics: true })).min_value).toEqual(
      Buffer.of(1, 0, 0, 0),
    )
  })

  it('opens a path as text, bytes or a URL, and takes no column from its folders', async () => {
    const path = folder.write('year=2020/one.parquet', fileOf(required('a', INT32), [1]))
    for (const form of [path, Buffer.from(path), pathToFileURL(path)]) {
      expect(await drain((await ParquetReader.openFile(form)).getCursor())).toEqual([{ a: 1 }])
    }
    folder.write('year=2020/two.parquet', readFileSync(path))
    await expect(ParquetReader.openFile(folder.path)).rejects.toThrow('names 2 files')
    await expect(ParquetReader.openFile(`${path}x`)).rejects.toMatchObject({
      code: 'SOURCE',
      cause: { code: 'ENOENT' },
    })
  })

  it('refuses unknown shapes', async () => {
    await expect(valuesOf(MANY, { shapes: 'lite' })).rejects.toThrow('options.shapes must be one of')
  })
})

it('takes limits', async () => {
  await expect(valuesOf(MANY, { limits: { pageBytes: 10 } })).rejects.toThrow(/limits\.pageBytes/)
  await expect(valuesOf(MANY, { limits: { pagBytes: 10 } })).rejects.toThrow(/options\.limits has no "pagBytes"/)
  expect(await valuesOf(MANY, { limits: { pageBytes: Number.POSITIVE_INFINITY } })).toEqual(ids(20_000))
})
