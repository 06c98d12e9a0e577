import { describe, expect, it } from 'vitest'
import { FileSchema, InvalidArgumentError, open, SchemaElement, Timestamp } from '../../src/index.js'
import { type WriteOptions, writeBytes } from '../../src/write/index.js'
import { times } from '../kernels/random.js'
import { expectFailure } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { KINDS } from './kinds.js'
import { columnFile, footerOf, rowsIn } from './written.js'

const folder = tempFolder()

describe('an inferred schema', () => {
  it('gives the same values back', async () => {
    const row = {
      flag: true,
      price: 1,
      big: 2n ** 60n,
      text: 'é',
      bytes: Uint8Array.of(1),
      at: new Timestamp(1, 1000, false, 6),
      items: [{ tags: ['a', null], none: null }],
      byId: new Map([[1n, { x: 0.5 }]]),
    }
    const bytes = await writeBytes([{}, row])
    expect(await rowsIn(bytes)).toEqual([Object.fromEntries(Object.keys(row).map(key => [key, null])), row])
    expect((await open(bytes)).schema.leaves[5].logicalType).toEqual({
      type: 'TIMESTAMP',
      unit: 'MICROS',
      isAdjustedToUTC: false,
    })
  })

  it('holds what each row was when it was given', async () => {
    function* reused() {
      const row = { n: 0, list: [0], at: new Date(0) }
      for (; row.n < 3; row.n++, row.list[0]++, row.at.setTime(row.n)) yield row
    }
    expect(await rowsIn(await writeBytes(reused()), { timestamp: 'date' })).toEqual(
      times(3, n => ({ n, list: [n], at: new Date(n) })),
    )
  })

  const circular = { self: {} }
  circular.self = circular
  const late = (early: object, last: object) => [...times(10_000, () => early), last]
  it.each([
    ['no rows', [], /no values to infer a schema from/],
    ['two types', [{ a: [1] }, { a: ['x'] }], /^row 1, column a.element: "x" cannot share a column with 1/],
    ['a function', [{ a: () => 1 }], /row 0, column a: no type can be inferred for a function/],
    ['empty objects', [{ a: {} }], /column a: no type can be inferred from only empty objects/],
    ['a cycle', [circular], /holds itself/],
    ['a late key', late({ a: 1 }, { a: 1, b: 2 }), /^row 10000, column b: the schema has no field/],
    ['a late value', late({ a: null }, { a: 1 }), /^row 10000, column a: .*give a schema/],
    ['a late type', late({ a: 1 }, { a: '1' }), /^row 10000, column a: "1" is not a number/],
  ])('refuses %s', (_, rows, message) => expectFailure(writeBytes(rows), InvalidArgumentError, message))
})

describe("another file's schema", () => {
  const copied = async (bytes: Uint8Array, options?: WriteOptions, values?) =>
    writeBytes((await open(bytes, { values })).scan(), options)

  it('has its lists made standard, and keeps its field ids', async () => {
    const schema = FileSchema.builder('old')
      .add(
        new SchemaElement({
          name: 'v',
          type: 'BYTE_ARRAY',
          repetitionType: 'REPEATED',
          convertedType: 'UTF8',
          fieldId: 7,
        }),
      )
      .build()
    const bytes = await writeBytes([{ v: ['a'] }], { schema })
    expect((await footerOf(bytes)).schema.slice(1)).toMatchObject([
      { name: 'v', repetitionType: 'REQUIRED', convertedType: 'LIST', logicalType: { type: 'LIST' }, fieldId: 7 },
      { name: 'list', repetitionType: 'REPEATED' },
      { name: 'element', repetitionType: 'REQUIRED', convertedType: 'UTF8', logicalType: { type: 'STRING' } },
    ])
    expect(await rowsIn(await copied(bytes))).toEqual([{ v: ['a'] }])
  })

  it.each([
    ['uint8', { convertedType: 'UINT_8' }],
    ['localMicros', { convertedType: 'TIMESTAMP_MICROS' }],
    ['localNanos', { convertedType: undefined }],
    ['decimal64', { convertedType: 'DECIMAL', precision: 18, scale: 4 }],
  ])('gives %s its legacy annotation too', async (kind, legacy) => {
    const footer = await footerOf(await columnFile(KINDS[kind], []))
    expect(footer).toMatchObject({
      numRows: 0,
      rowGroups: [],
      schema: [{}, { logicalType: KINDS[kind].logicalType, ...legacy }],
    })
  })

  it('has partition columns stored', async () => {
    for (const city of ['Oslo', '__HIVE_DEFAULT_PARTITION__'])
      folder.write(`city=${city}/a.parquet`, await columnFile(KINDS.int32, [1]))
    expect(await rowsIn(await writeBytes((await open(folder.path)).scan()))).toEqual([
      { v: 1, city: 'Oslo' },
      { v: 1, city: null },
    ])
  })

  describe('with INT96', () => {
    const instants = (...nanos: bigint[]) =>
      w.writeParquet(
        [w.optional('v', w.listOf(w.optional('element', w.INT96)))],
        nanos.map(one => ({ v: [null, one] })),
      )
    const textsIn = async (bytes: Uint8Array) => (await rowsIn(bytes, { timestamp: 'string' })).map(({ v }) => v[1])

    it('gives UTC nanoseconds to both ends of their range', async () => {
      expect(await textsIn(await copied(instants(-(2n ** 63n), -1n, 2n ** 63n - 1n)))).toEqual([
        '1677-09-21T00:12:43.145224192Z',
        '1969-12-31T23:59:59.999999999Z',
        '2262-04-11T23:47:16.854775807Z',
      ])
    })

    const END_OF_9999 = 253_402_300_799_999_999_000n
    const typesIn = async (bytes: Uint8Array) =>
      (await open(bytes)).schema.leaves.map(({ element, logicalType }) => logicalType?.unit ?? element.type)

    it('gives microseconds where they hold every value', async () => {
      const bytes = await copied(instants(1000n, END_OF_9999))
      expect(await textsIn(bytes)).toEqual(['1970-01-01T00:00:00.000001Z', '9999-12-31T23:59:59.999999Z'])
    })

    it('chooses for each column, by all of its values', async () => {
      const rows = times(300, i => ({ fine: i < 299 ? 0n : 1n, far: END_OF_9999, both: i < 299 ? END_OF_9999 : -1n }))
      const schema = Object.keys(rows[0]).map(name => w.required(name, w.INT96))
      const dataset = await open(w.writeParquet(schema, rows, { rowGroupRows: 100 }))
      const figures: unknown[] = []
      const scan = dataset.scan({ batchSize: 50, onStats: ({ rows }) => figures.push(rows) })
      const bytes = await writeBytes(scan, { rowGroupRows: 50 })
      expect(figures).toEqual([300])
      expect(await typesIn(bytes)).toEqual(['NANOS', 'MICROS', 'INT96'])
      expect((await rowsIn(bytes, { timestamp: 'string' })).slice(298)).toEqual([
        {
          fine: '1970-01-01T00:00:00.000000000Z',
          far: '9999-12-31T23:59:59.999999Z',
          both: '9999-12-31T23:59:59.999999000Z',
        },
        {
          fine: '1970-01-01T00:00:00.000000001Z',
          far: '9999-12-31T23:59:59.999999Z',
          both: '1969-12-31T23:59:59.999999999Z',
        },
      ])
      expect(await typesIn(await writeBytes(dataset.scan().limit(299)))).toEqual(['MICROS', 'MICROS', 'MICROS'])
    })

    it('keeps INT96 for batches and rows, which cannot be read twice', async () => {
      const dataset = await open(instants(END_OF_9999, -1n))
      const copies = [
        await writeBytes(dataset.scan().batches()),
        await writeBytes(dataset.scan().rows(), { schema: dataset.schema }),
      ]
      for (const bytes of copies) {
        expect(await typesIn(bytes)).toEqual(['INT96'])
        expect(await textsIn(bytes)).toEqual(['9999-12-31T23:59:59.999999000Z', '1969-12-31T23:59:59.999999999Z'])
      }
    })

    it.each([-(2n ** 63n) - 1n, 2n ** 63n, 10n ** 20n])('refuses %s if told to use nanoseconds', nanos =>
      expectFailure(
        copied(instants(0n, nanos), { int96Unit: 'nanos' }),
        InvalidArgumentError,
        /^row 1, column v.element: .*--int96-unit micros/,
      ),
    )

    it('reaches further in a coarser unit, but rounds nothing', async () => {
      expect(await textsIn(await copied(instants(10n ** 20n), { int96Unit: 'micros' }))).toEqual([
        '5138-11-16T09:46:40.000000Z',
      ])
      await expect(copied(instants(1n), { int96Unit: 'micros' })).rejects.toThrow(/would be rounded in micros/)
    })

    it("goes by the scan's zone", async () => {
      expect(await textsIn(await copied(instants(0n), {}, { int96Zone: 'Asia/Tokyo' }))).toEqual([
        '1969-12-31T15:00:00.000000Z',
      ])
      const inTokyo = await open(instants(0n), { values: { int96Zone: 'Asia/Tokyo' } })
      expect(await textsIn(await writeBytes(inTokyo.scan().batches()))).toEqual(['1969-12-31T15:00:00.000000000Z'])
    })
  })
})
