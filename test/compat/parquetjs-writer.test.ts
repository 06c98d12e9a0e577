import { createWriteStream, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { describe, expect, it } from 'vitest'
import parquet, {
  ParquetFieldBuilder,
  ParquetReader,
  ParquetSchema,
  ParquetTransformer,
  ParquetWriter,
} from '../../src/compat/parquetjs/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { collector, NESTED, NESTED_ROWS, readRows, writeRows } from './parquetjs-programs.js'

const folder = tempFolder()
const sql = await startDuckDb()

const IDS = new ParquetSchema({ a: { type: 'INT32' } })
const idRows = (count: number) => Array.from({ length: count }, (_, a) => ({ a }))
const fieldOf = type => (typeof type === 'string' ? { type } : type)
const decimal = (precision, typeLength?) => ({ type: 'DECIMAL', precision, scale: 2, typeLength })
const groupSizes = async bytes =>
  (await ParquetReader.openBuffer(bytes)).metadata.row_groups.map(group => +group.num_rows)

it.each([
  ['2', [2, 2, 1]],
  [2.5, [3, 2]],
  [Infinity, [5]],
  [0, [5]],
])('a rowGroupSize of %o gives groups of %j', async (rowGroupSize, sizes) => {
  expect(await groupSizes(await writeRows(parquet, IDS.schema, idRows(5), { rowGroupSize }))).toEqual(sizes)
})

describe('a value', () => {
  const MOMENT = new Date('2020-01-02T03:04:05.678Z')

  it.each([
    ['BOOLEAN', 1, 'true'],
    ['INT32', '-12', '-12'],
    ['INT64', 2 ** 53 - 1, '9007199254740991'],
    ['INT64', '9223372036854775807', '9223372036854775807'],
    ['INT64', MOMENT, '1577934245678'],
    ['DOUBLE', '-Infinity', '-inf'],
    [{ fields: { b: { type: 'INT32' } } }, [{ b: 1 }], "{'b': 1}"],
    ['INT_8', -128n, '-128'],
    ['UINT_32', 2 ** 32 - 1, '4294967295'],
    ['UINT_64', 2n ** 64n - 1n, '18446744073709551615'],
    ['FLOAT', 1 / 3, '0.33333334'],
    ['DOUBLE', '1.5', '1.5'],
    ['UTF8', Buffer.from('é'), 'é'],
    ['BYTE_ARRAY', 'é', '\\xC3\\xA9'],
    [{ type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 2 }, Buffer.from('ab'), 'ab'],
    ['JSON', [1, { b: 2 }], '[1,{"b":2}]'],
    ['DATE', MOMENT, '2020-01-02'],
    ['DATE', new Date(-1), '1969-12-31'],
    ['DATE', '2020-01-02', '2020-01-02'],
    ['DATE', 5, '1970-01-06'],
    ['TIME_MILLIS', 3_723_004, '01:02:03.004+00'],
    ['TIME_MICROS', 5n, '00:00:00.000005+00'],
    [
      ParquetFieldBuilder.createTimeField({ isAdjustedToUTC: false, unit: { MICROS: {} } }),
      { value: 5, unit: 'MILLIS' },
      '00:00:00.005',
    ],
    ['INTERVAL', { months: 1, days: 2, milliseconds: 3000 }, '1 month 2 days 00:00:03'],
    [decimal(5), 19.99, '19.99'],
    [decimal(18), '-1234567890123456.78', '-1234567890123456.78'],
    [decimal(18), 5n, '5.00'],
    [decimal(25), Buffer.of(255, 254), '-0.02'],
    [decimal(25, 12), 0.07, '0.07'],
  ])('of %j given as %o is %s to DuckDB', async (type, a, expected) => {
    const path = folder.write('value.parquet', await writeRows(parquet, { a: fieldOf(type) }, [{ a }]))
    expect(await sql(`select a::varchar as a from '${path}'`)).toEqual([{ a: expected }])
  })

  it.each([
    ['TIMESTAMP_MILLIS', MOMENT, 1_577_934_245_678_000n],
    ['TIMESTAMP_MILLIS', MOMENT.toISOString(), 1_577_934_245_678_000n],
    ['TIMESTAMP_MILLIS', -5, -5000n],
    ['TIMESTAMP_MICROS', MOMENT, 1_577_934_245_678_000n],
    ['TIMESTAMP_MICROS', '5500', 5500n],
  ])('of %s given as %o is %s microseconds to DuckDB', async (type, a, expected) => {
    const path = folder.write('value.parquet', await writeRows(parquet, { a: { type } }, [{ a }]))
    expect(await sql(`select a from '${path}'`)).toEqual([{ a: expected }])
  })

  it.each([
    ['BOOLEAN', 'false', 'a boolean'],
    ['INT32', 1.5, 'an integer'],
    ['INT32', 2 ** 31, 'an integer from -2147483648 to 2147483647'],
    ['INT32', '12abc', 'an integer'],
    ['INT32', [1, 2], 'an array is not'],
    ['INT32', undefined, 'required'],
    ['INT64', 2 ** 53, 'past 2^53'],
    ['UINT_8', -1, 'from 0 to 255'],
    ['FLOAT', 1e39, 'the range of a FLOAT'],
    ['DOUBLE', '', 'a number'],
    ['UTF8', 5, 'text'],
    ['UTF8', '\ud800', 'Unicode text'],
    ['BYTE_ARRAY', 5, 'a Buffer or text'],
    [{ type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 2 }, 'abc', '2 bytes, not 3'],
    ['JSON', { big: 1n }, 'has no JSON'],
    ['DATE', '2020-02-30', 'a date'],
    ['TIMESTAMP_MILLIS', new Date(Number.NaN), 'a valid Date'],
    ['TIMESTAMP_MILLIS', '2020-01-01T00:00:00.0001Z', 'whole milliseconds'],
    ['TIME_MILLIS', 86_400_001, 'a time of day'],
    ['INTERVAL', { weeks: 1 }, 'an interval'],
    [decimal(5), 1.005, '2 digits after the point'],
    [decimal(5), 1000, '3 digits before the point'],
    [{ type: 'INT32', repeated: true }, [1, null], 'cannot hold null'],
    [NESTED.list, [1, 2], 'an object with the fields list'],
  ])('of %j given as %o is refused, and the writer carries on', async (type, a, reason) => {
    const { sink, bytes } = collector()
    const writer = await ParquetWriter.openStream(new ParquetSchema({ a: fieldOf(type) }), sink)
    const error = await writer.appendRow({ a }).catch(error => error)
    expect(error).toMatchObject({ code: 'INVALID_ARGUMENT', place: { row: 0, column: 'a' } })
    expect(error.message).toContain(reason)
    await writer.close()
    expect(await readRows(parquet, bytes())).toEqual([])
  })

  it('may change once appendRow has been called', async () => {
    const { sink, bytes } = collector()
    const schema = new ParquetSchema({ at: { type: 'TIMESTAMP_MILLIS' }, data: { type: 'BYTE_ARRAY' } })
    const writer = await ParquetWriter.openStream(schema, sink)
    const row = { at: new Date(0), data: Buffer.of(0) }
    for (const step of [1, 2]) {
      row.at.setTime(step)
      row.data[0] = step
      writer.appendRow(row)
    }
    await writer.close()
    expect(await readRows(parquet, bytes())).toEqual(
      [1, 2].map(step => ({ at: new Date(step), data: Buffer.of(step) })),
    )
  })

  it('is not taken from what all objects inherit', async () => {
    const definition = Object.fromEntries(
      ['constructor', '__proto__'].map(name => [name, { type: 'UTF8', optional: true }]),
    )
    const rows = await readRows(parquet, await writeRows(parquet, definition, [{}, JSON.parse('{"__proto__":"p"}')]))
    expect(JSON.stringify(rows)).toBe('[{"constructor":null,"__proto__":null},{"constructor":null,"__proto__":"p"}]')
  })
})

describe('a schema', () => {
  it('is written as it is declared, so that DuckDB sees lists and maps', async () => {
    const path = folder.write('nested.parquet', await writeRows(parquet, NESTED, NESTED_ROWS))
    expect(await sql(`select many, list, bag, short, map from '${path}'`)).toEqual([
      { many: [], list: null, bag: null, short: null, map: null },
      { many: [], list: [], bag: [], short: [], map: {} },
      { many: [4], list: [1, null], bag: [7], short: [8, 9], map: { a: null, b: 2 } },
    ])
    const rows = await readRows(parquet, readFileSync(path), { columns: ['bag', 'short'] })
    expect(rows[2]).toEqual({ bag: { bag: [{ array_element: 7 }] }, short: { array: [8, 9] } })
  })

  it('sets the codec, encodings and statistics, and the options add Bloom filters', async () => {
    const definition = {
      a: { type: 'UTF8', statistics: false },
      b: { type: 'UTF8', compression: 'GZIP', encoding: 'RLE_DICTIONARY' },
    }
    const bytes = await writeRows(parquet, definition, Array(50).fill({ a: 'x', b: 'y' }), {
      bloomFilters: [{ column: 'b' }],
    })
    const columns = `compression, stats_min_value as min, bloom_filter_offset is not null as bloom, encodings like '%DICT%' as dictionary`
    expect(await sql(`select ${columns} from parquet_metadata('${folder.write('options.parquet', bytes)}')`)).toEqual([
      { compression: 'GZIP', min: null, bloom: false, dictionary: false },
      { compression: 'GZIP', min: 'y', bloom: true, dictionary: true },
    ])
  })

  it.each([
    [{ type: 'STRING' }, 'column a: the type must be one of'],
    [{ fields: { b: {} } }, 'column a.b: the type must be one of'],
    [{ type: 'INT32', compression: 'LZO' }, 'the compression must be one of'],
    [{ type: 'DECIMAL' }, 'the precision of a DECIMAL'],
    [{ type: 'DECIMAL', precision: 2, scale: 3 }, 'scale'],
    [{ type: 'FIXED_LEN_BYTE_ARRAY' }, 'needs a typeLength'],
    [{ type: 'INT96' }, 'INT96 is deprecated'],
  ])('with %j is refused', async (a, message) => {
    await expect(writeRows(parquet, { a }, [])).rejects.toThrow(message)
  })

  it('comes from a JSON Schema', () => {
    const properties = {
      at: { type: 'string', format: 'date-time' },
      ids: { type: 'array', items: { type: 'integer' } },
    }
    expect(ParquetSchema.fromJsonSchema({ properties, required: ['at'] }).schema).toEqual({
      at: { type: 'TIMESTAMP_MILLIS', optional: false },
      ids: {
        type: 'LIST',
        optional: true,
        fields: { list: { repeated: true, fields: { element: { type: 'INT64', optional: true } } } },
      },
    })
    expect(() => ParquetSchema.fromJsonSchema({ properties: { a: { $ref: '#/b' } } })).toThrow(
      'column a: a JSON Schema with $ref',
    )
  })
})

describe('a writer', () => {
  it('makes its file on close, with metadata and row groups of the size asked for', async () => {
    const path = join(folder.path, 'groups.parquet')
    const writer = await ParquetWriter.openFile(IDS, path)
    writer.setRowGroupSize(400)
    writer.setMetadata('version', 2)
    for (const row of idRows(1000)) await writer.appendRow(row)
    expect(existsSync(path)).toBe(false)
    await writer.close()
    expect(await groupSizes(readFileSync(path))).toEqual([400, 400, 200])
    const reader = await ParquetReader.openFile(path)
    expect(reader.getMetadata()).toEqual({ version: '2' })
    await expect(writer.appendRow({ a: 1 })).rejects.toThrow('writer was closed')
    await expect(writer.close()).rejects.toThrow('writer was closed')
  })

  it.each([
    [true, 3],
    [false, 0],
  ])('with useDataPageV2 %s writes pages of type %i, whose size may change', async (useDataPageV2, page_type) => {
    const path = join(folder.path, 'pages.parquet')
    const schema = new ParquetSchema({ a: { type: 'INT32', repeated: true, compression: 'SNAPPY' } })
    const writer = await ParquetWriter.openFile(schema, path, { useDataPageV2 })
    const rows = idRows(100).map(({ a }) => ({ a: Array(a % 3).fill(a) }))
    for (const [position, row] of rows.entries()) {
      if (position === 50) writer.setPageSize(10)
      await writer.appendRow(row)
    }
    await writer.close()
    expect(await sql(`select a from '${path}'`)).toEqual(rows)
    const { metadata } = await ParquetReader.openFile(path)
    expect(metadata.row_groups[0].columns[0].meta_data.encoding_stats).toMatchObject([{ page_type, count: 6 }])
  })

  it("heeds flags: 'wx', and refuses the options of a file that it cannot heed", async () => {
    const path = folder.write('kept.parquet', 'kept')
    await expect(ParquetWriter.openFile(IDS, path, { flags: 'wx' })).rejects.toThrow('exists')
    await expect(ParquetWriter.openFile(IDS, path, { flags: 'a' })).rejects.toThrow("does not take flags: 'a'")
    await expect(ParquetWriter.openFile(IDS, path, { mode: 0o600 })).rejects.toThrow('does not take mode')
    expect(readFileSync(path, 'utf8')).toBe('kept')
  })

  it('ends a Node stream before close settles', async () => {
    const stream = createWriteStream(join(folder.path, 'stream.parquet'))
    const writer = await ParquetWriter.openStream(IDS, stream)
    for (const row of idRows(5000)) await writer.appendRow(row)
    await writer.close()
    expect(await groupSizes(readFileSync(stream.path))).toEqual([4096, 904])
  })

  it('gives a sink Buffers', async () => {
    const { sink, chunks } = collector()
    await (await ParquetWriter.openStream(IDS, sink)).close()
    expect(new Set(chunks.map(Buffer.isBuffer))).toEqual(new Set([true]))
  })

  it.each([
    ['sink', () => ({ write: (_, callback) => callback(new Error('no room')), end: callback => callback() })],
    ['stream', () => createWriteStream(join(folder.path, 'no room/a.parquet'))],
  ])('reports a %s that fails', async (_, streamOf) => {
    const writing = ParquetWriter.openStream(IDS, streamOf()).then(writer => writer.close())
    await expect(writing).rejects.toMatchObject({ code: 'TARGET', message: expect.stringContaining('no room') })
  })
})

describe('a transformer', () => {
  it('turns rows into a file', async () => {
    const transformer = new ParquetTransformer(IDS, { rowGroupSize: 6000 })
    transformer.writer.setMetadata('k', 'v')
    const bytes = await buffer(Readable.from(idRows(20_000)).pipe(transformer))
    expect(await readRows(parquet, bytes)).toEqual(idRows(20_000))
    expect(await groupSizes(bytes)).toEqual([6000, 6000, 6000, 2000])
    expect((await ParquetReader.openBuffer(bytes)).getMetadata()).toEqual({ k: 'v' })
  })

  it('fails on a bad row', async () => {
    const rows = Readable.from([{ a: 1 }, { a: 'x' }])
    await expect(pipeline(rows, new ParquetTransformer(IDS), buffer)).rejects.toThrow('row 1, column a')
  })

  it('stops taking rows while nobody reads it', async () => {
    const transformer = new ParquetTransformer(IDS)
    const rows = Readable.from(idRows(200_000))
    rows.pipe(transformer)
    for (let turn = 0; turn < 50 || transformer.readableLength === 0; turn++) await new Promise(setImmediate)
    expect(transformer.readableLength).toBeLessThan(200_000)
    expect(await readRows(parquet, await buffer(transformer))).toHaveLength(200_000)
  })
})
