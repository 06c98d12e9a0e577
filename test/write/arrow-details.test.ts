// What only `ARROW:schema` says, and logical types that we do not know, through a copy and into Arrow.

import { buffer } from 'node:stream/consumers'
import * as arrow from 'apache-arrow'
import { describe, expect, it } from 'vitest'
import { arrowFileOf } from '../../src/arrow/ipc.js'
import { expr, InvalidArgumentError, open, type Scan } from '../../src/index.js'
import { type WriteOptions, writeBytes } from '../../src/write/index.js'
import { ipcOf, typesOf } from '../arrow/reading.js'
import { times } from '../kernels/random.js'
import { arrowSchemaText, parseArrowSchema } from '../support/arrow-schema.js'
import { collect, expectFailure } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import * as thrift from '../support/writer/thrift.js'
import { firstChunkOf, footerOf, rowsIn } from './written.js'

const field = (name: string, type: arrow.DataType, metadata: Record<string, string> = {}) =>
  new arrow.Field(name, type, true, new Map(Object.entries(metadata)))
const categorical = (ordered = false) => new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8(), null, ordered)
const pairs = new arrow.FixedSizeList(2, field('element', new arrow.Int32()))
const LIST = w.listOf(w.optional('element', w.INT32))

const fileWith = (schema: w.Field[], fields: arrow.Field[], rows: w.Row[], options?: w.WriteOptions) =>
  w.writeParquet(schema, rows, {
    dictionary: 'RLE_DICTIONARY',
    statistics: true,
    keyValues: { 'ARROW:schema': arrowSchemaText(fields) },
    ...options,
  })
const oneColumn = (type: w.Field['type'], described: arrow.Field, values: unknown[], options?: w.WriteOptions) =>
  fileWith(
    [w.optional('v', type)],
    [described],
    values.map(v => ({ v })),
    options,
  )
const scanOf = async (...files: Uint8Array[]) => (await open(files)).scan()

async function schemaOfCopy(source: Parameters<typeof writeBytes>[0], options?: WriteOptions): Promise<arrow.Schema> {
  const { keyValueMetadata } = await footerOf(await writeBytes(source, options))
  return parseArrowSchema(keyValueMetadata.find(({ key }) => key === 'ARROW:schema').value)
}
const OUTPUTS = {
  Parquet: schemaOfCopy,
  'an Arrow stream': async (scan: Scan) => arrow.tableFromIPC(await ipcOf(scan)).schema,
  'an Arrow file': async (scan: Scan) => arrow.tableFromIPC(await buffer(arrowFileOf(scan, {}))).schema,
}
const typesIn = (schema: arrow.Schema) => typesOf({ schema } as arrow.Table)
const valuesOf = (table: arrow.Table) => JSON.parse(JSON.stringify([...table.getChild('v')]))

describe.each(Object.entries(OUTPUTS))('in %s', (output, schemaIn) => {
  const extension = { 'ARROW:extension:name': 'example.range', note: 'kept' }
  const span = [field('wait', new arrow.DurationSecond()), field('n', new arrow.Int32())]
  const source = fileWith(
    [
      w.optional('at', w.TIMESTAMP_MICROS),
      w.optional('size', w.STRING),
      w.optional('pair', LIST),
      w.optional('span', w.group(w.optional('wait', w.INT64), w.optional('n', w.INT32))),
    ],
    [
      field('at', new arrow.TimestampMicrosecond('Europe/Paris')),
      field('size', categorical(true)),
      field('pair', pairs),
      field('span', new arrow.Struct(span), extension),
    ],
    [{ at: 1n, size: 'S', pair: [1, 2], span: { wait: 5n, n: 1 } }],
  )

  it('durations, zones, categoricals, fixed-size lists and extension types survive', async () => {
    const schema = await schemaIn(await scanOf(source, source))
    expect(typesIn(schema)).toEqual({
      at: 'Timestamp<MICROSECOND, Europe/Paris>',
      size: `Dictionary<${output === 'Parquet' ? 'Int8' : 'Int32'}, Utf8>`,
      pair: 'FixedSizeList[2]<Int32>',
      span: 'Struct<{wait:Duration<SECOND>, n:Int32}>',
    })
    expect(schema.fields[1].type.isOrdered).toBe(true)
    expect(Object.fromEntries(schema.fields[3].metadata)).toEqual(extension)
  })

  it('a pruned struct keeps its details, but not its extension type', async () => {
    const schema = await schemaIn((await scanOf(source)).select('span.wait', 'at'))
    expect(typesIn(schema)).toEqual({
      span: 'Struct<{wait:Duration<SECOND>}>',
      at: 'Timestamp<MICROSECOND, Europe/Paris>',
    })
    expect(Object.fromEntries(schema.fields[0].metadata)).toEqual({ note: 'kept' })
  })

  it('merged files keep the details that they agree on, in the merged type', async () => {
    const fileOf = (zone: string, wait: arrow.DataType, size: number, metadata: Record<string, string>) =>
      fileWith(
        [
          w.optional('at', w.TIMESTAMP_MICROS),
          w.optional('wait', w.INT64),
          w.optional('list', LIST),
          w.optional('n', w.INT32),
        ],
        [
          field('at', new arrow.TimestampMicrosecond(zone)),
          field('wait', wait),
          field('list', new arrow.FixedSizeList(size, field('element', new arrow.Int32()))),
          field('n', new arrow.Int32(), metadata),
        ],
        [{ wait: 1n, list: times(size, i => i) }],
      )
    const files = [
      fileOf('Asia/Tokyo', new arrow.DurationSecond(), 2, extension),
      fileOf('Europe/Paris', new arrow.DurationMillisecond(), 3, {}),
    ]
    const schema = await schemaIn((await open(files, { mergeSchema: true })).scan())
    expect(typesIn(schema)).toEqual({
      at: 'Timestamp<MICROSECOND, UTC>',
      wait: 'Duration<MILLISECOND>',
      list: 'List<Int32>',
      n: 'Int32',
    })
    expect(schema.fields[3].metadata.size).toBe(0)
  })

  it('a size that a later file does not share is not passed on', async () => {
    const triples = field('v', new arrow.FixedSizeList(3, field('element', new arrow.Int32())))
    for (const later of [triples, field('v', pairs)]) {
      const scan = await scanOf(oneColumn(LIST, field('v', pairs), [[1, 2]]), oneColumn(LIST, later, [[3, 4, 5]]))
      expect(typesIn(await schemaIn(scan))).toEqual({ v: 'List<Int32>' })
    }
  })

  it('a size that the lists do not have is not passed on', async () => {
    const ragged = oneColumn(LIST, field('v', pairs), [[1, 2], [3]])
    expect(typesIn(await schemaIn(await scanOf(ragged)))).toEqual({ v: 'List<Int32>' })
  })
})

describe('a copy', () => {
  it('of batches, or of rows with their schema, has the details too', async () => {
    const dataset = await open(oneColumn(w.INT64, field('v', new arrow.DurationNanosecond()), [1n]))
    const expected = { v: 'Duration<NANOSECOND>' }
    expect(typesIn(await schemaOfCopy(dataset.scan().batches()))).toEqual(expected)
    expect(typesIn(await schemaOfCopy([{ v: 2n }], { schema: dataset.schema }))).toEqual(expected)
  })

  it('refuses batches of durations in another unit', async () => {
    const scans = [new arrow.DurationSecond(), new arrow.DurationNanosecond()].map(type =>
      scanOf(oneColumn(w.INT64, field('v', type), [1n])),
    )
    const batches = await Promise.all(scans.map(async scan => collect((await scan).batches())))
    await expectFailure(
      writeBytes(batches.flat()),
      InvalidArgumentError,
      /column v.*duration\(nanos\).*duration\(seconds\)/,
    )
  })

  it("repeats the footer's metadata in the schema, and replaces a schema that was passed in", async () => {
    const scan = await scanOf(oneColumn(w.STRING, field('v', categorical()), ['a']))
    const schema = await schemaOfCopy(scan, { metadata: { owner: 'me', 'ARROW:schema': 'stale' } })
    expect([...schema.metadata]).toEqual([['owner', 'me']])
  })

  it('has a plain list where a fixed-size one is null, which pyarrow could not read', async () => {
    const scan = await scanOf(oneColumn(LIST, field('v', pairs), [[1, 2], null]))
    expect(typesIn(await schemaOfCopy(scan))).toEqual({ v: 'List<Int32>' })
  })
})

describe('a categorical', () => {
  const sizes = (ordered: boolean, ...values: string[]) => oneColumn(w.STRING, field('v', categorical(ordered)), values)

  /** Of each row group. */
  async function dictionariesIn(bytes: Uint8Array): Promise<string[][]> {
    const found: string[][] = []
    for await (const { contents } of (await open(bytes)).scan().batches()) {
      const { offsets, values, length } = contents.vectors[0].dictionary
      found.push(times(length, i => Buffer.from(values.subarray(offsets[i], offsets[i + 1])).toString()))
    }
    return found
  }

  it('has a dictionary however distinct it is, whose indices mean the same in every row group', async () => {
    const names = times(3000, i => `user-${i}`)
    const scan = await scanOf(sizes(false, ...names))
    const options = { encoding: 'smallest', rowGroupRows: 2000, pageBytes: 1000 } as const
    expect(await dictionariesIn(await writeBytes(scan, options))).toEqual([names, names])
    expect(typesIn(await schemaOfCopy(scan, options))).toEqual({ v: 'Dictionary<Int32, Utf8>' })
  })

  it('does not repeat a large dictionary in small row groups, unless it is ordered', async () => {
    const names = times(9000, i => `user-${i}`)
    const dictionariesOf = async (ordered: boolean, rows: number) =>
      dictionariesIn(await writeBytes(await scanOf(sizes(ordered, ...names)), { rowGroupRows: rows }))
    expect(await dictionariesOf(false, 3000)).toEqual([names, names.slice(3000, 6000), names.slice(6000)])
    expect(await dictionariesOf(true, 3000)).toEqual([names, names, names])
  })

  it.each([
    ['unordered', field('v', categorical())],
    ['ordered', field('v', categorical(true))],
    ['an enum', field('v', categorical(true), { _PL_ENUM_VALUES2: '1;S6;SECRET1;L' })],
  ])('that is %s gives away no value of rows that are left out', async (_, described) => {
    const whole = await scanOf(oneColumn(w.STRING, described, ['S', 'SECRET', 'L']))
    for (const scan of [whole.where("v <> 'SECRET'"), whole.where("v = 'none'"), whole.limit(1), whole.offset(2)]) {
      const outputs = [writeBytes(scan, { codec: 'none' }), ipcOf(scan), buffer(arrowFileOf(scan, {}))]
      for (const bytes of await Promise.all(outputs)) expect(Buffer.from(bytes).includes('SECRET')).toBe(false)
      for (const schemaIn of Object.values(OUTPUTS)) {
        const [{ type, metadata }] = (await schemaIn(scan)).fields
        expect([type.isOrdered, metadata.size]).toEqual([false, 0])
      }
    }
  })

  it.each([
    ['ordered', {}],
    ['an enum', { _PL_ENUM_VALUES2: '1;S1;M1;L' }],
  ])('that is %s keeps its order under a sort and a new name', async (_, metadata) => {
    const whole = await scanOf(oneColumn(w.STRING, field('v', categorical(true), metadata), ['S', 'M', 'L', 'S']))
    for (const scan of [whole.orderBy('v'), whole.select({ size: expr`v` }).orderBy('size')] as Scan[]) {
      expect(await dictionariesIn(await writeBytes(scan))).toEqual([['S', 'M', 'L']])
      const column = arrow.tableFromIPC(await ipcOf(scan)).getChildAt(0)
      expect([[...column], [...column.data[0].dictionary]]).toEqual([
        ['L', 'M', 'S', 'S'],
        ['S', 'M', 'L'],
      ])
      for (const schemaIn of Object.values(OUTPUTS)) {
        const [described] = (await schemaIn(scan)).fields
        expect([described.type.isOrdered, Object.fromEntries(described.metadata)]).toEqual([true, metadata])
      }
    }
    const computed = whole.select({ v: expr`lower(v)` }) as Scan
    expect(typesOf(arrow.tableFromIPC(await ipcOf(computed)))).toEqual({ v: 'Utf8' })
  })

  it('stays ordered after a row group of nulls', async () => {
    const source = oneColumn(w.STRING, field('v', categorical(true)), [null, 'S'], { rowGroupRows: 1 })
    const { fields } = await schemaOfCopy(await scanOf(source), { rowGroupRows: 1 })
    expect(fields[0].type.isOrdered).toBe(true)
  })

  it('is no longer ordered where files disagree on the order', async () => {
    const { fields } = await schemaOfCopy(await scanOf(sizes(true, 'S', 'L'), sizes(true, 'L', 'S')))
    expect(fields[0].type.isOrdered).toBe(false)
  })

  it('is plain text where the column is given another encoding', async () => {
    const schema = await schemaOfCopy(await scanOf(sizes(false, 'S')), { columns: { v: { encoding: 'delta' } } })
    expect(typesIn(schema)).toEqual({ v: 'Utf8' })
  })

  it('has one dictionary for all batches of an Arrow file', async () => {
    const scan = await scanOf(sizes(false, 'a', 'b'), sizes(false, 'c', 'a'))
    expect(valuesOf(arrow.tableFromIPC(await buffer(arrowFileOf(scan, {}))))).toEqual(['a', 'b', 'c', 'a'])
  })

  it("stays a Polars enum only while its values are among the enum's", async () => {
    const enumOf = (list: string, value: string) =>
      oneColumn(w.STRING, field('v', categorical(true), { _PL_ENUM_VALUES2: list }), [value])
    const [first, other] = [enumOf('1;z2;é', 'é'), enumOf('1;q', 'q')]
    expect(await dictionariesIn(await writeBytes(await scanOf(first)))).toEqual([['z', 'é']])
    expect((await schemaOfCopy(await scanOf(first))).fields[0].metadata.size).toBe(1)
    expect((await schemaOfCopy(await scanOf(first, other))).fields[0].metadata.size).toBe(0)
    for (const schemaIn of Object.values(OUTPUTS)) {
      expect((await schemaIn(await scanOf(first, first))).fields[0].metadata.size).toBe(1)
      const [{ type, metadata }] = (await schemaIn(await scanOf(first, other))).fields
      expect([type.isOrdered, metadata.size]).toEqual([false, 0])
    }
    expect(valuesOf(arrow.tableFromIPC(await ipcOf(await scanOf(first, other))))).toEqual(['é', 'q'])
  })
})

it('Arrow has elements under a null fixed-size list', async () => {
  for (const values of [[null, [1, null], null, [3, 4]], [null]]) {
    const table = arrow.tableFromIPC(await ipcOf(await scanOf(oneColumn(LIST, field('v', pairs), values))))
    expect([typesOf(table), valuesOf(table)]).toEqual([{ v: 'FixedSizeList[2]<Int32>' }, values])
  }
})

describe('a logical type that we do not know', () => {
  const holds = (bytes: Uint8Array, part: number[]) => Buffer.from(bytes).includes(Buffer.from(part))

  it('is copied byte for byte on a leaf, which gets no bounds', async () => {
    const logicalType = { rawFields: [[99, thrift.WIRE.STRUCT, [0x18, 2, 0x68, 0x69, 0]] as thrift.RawField] }
    const rows = [{ v: 7n }]
    const copy = await writeBytes(
      await scanOf(w.writeParquet([w.optional('v', w.annotated(w.INT64, { logicalType }))], rows)),
    )
    expect([holds(copy, [0x0c, 0xc6, 0x01, 0x18, 2, 0x68, 0x69, 0, 0]), await rowsIn(copy)]).toEqual([true, rows])
    expect((await firstChunkOf(copy)).metaData.statistics.minValue).toBeUndefined()
  })

  it('is copied on a timestamp of 12 bytes', async () => {
    const { logicalType } = w.TIMESTAMP_MICROS.element
    const wide = w.annotated(w.BINARY, { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 12, logicalType })
    const rows = [{ v: new Uint8Array(12).fill(1) }]
    const copy = await writeBytes(await scanOf(w.writeParquet([w.optional('v', wide)], rows)))
    expect((await footerOf(copy)).schema[1].logicalType).toEqual({
      type: 'TIMESTAMP',
      unit: 'MICROS',
      isAdjustedToUTC: true,
    })
    expect(await rowsIn(copy)).toEqual(rows)
  })

  it('is copied on a group, unless the group is pruned', async () => {
    // FILE is member 19 of the union.
    const logicalType = { rawFields: [thrift.field(19, thrift.empty, {})] }
    const file = w.annotated(w.group(w.optional('uri', w.STRING), w.optional('size', w.INT64)), { logicalType })
    const rows = [{ id: 1, photo: { uri: 'a.jpg', size: 5n } }]
    const scan = await scanOf(w.writeParquet([w.optional('id', w.INT32), w.optional('photo', file)], rows))
    const copies = await Promise.all(
      [scan, scan.select('photo'), scan.select('photo.size')].map(some => writeBytes(some)),
    )
    expect(copies.map(copy => holds(copy, [0x0c, 2 * 19, 0, 0]))).toEqual([true, true, false])
    expect(await rowsIn(copies[0])).toEqual(rows)
  })
})
