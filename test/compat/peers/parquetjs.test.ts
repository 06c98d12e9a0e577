// The same programs, on the real packages and on ours.

import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import fc from 'fast-check'
import { describe, expect, it, onTestFinished } from 'vitest'
import { startDuckDb } from '../../support/duckdb.js'
import { rangeServer } from '../../support/range-server.js'
import { tempFolder } from '../../support/temp-folder.js'
import { collector, drain, NESTED, NESTED_ROWS, readRows, writeRows } from '../parquetjs-programs.js'
import { dsnp, load, ours } from './packages.js'

const folder = tempFolder()
const sql = await startDuckDb()

async function writeFile(parquet, name: string, definition, rows, options) {
  const path = join(folder.path, name)
  const schema = new parquet.ParquetSchema(structuredClone(definition))
  const writer = await parquet.ParquetWriter.openFile(schema, path, { ...options })
  for (const row of rows) await writer.appendRow(row)
  await writer.close()
  return path
}

async function readFile(parquet, path: string, columns, options?) {
  const reader = await parquet.ParquetReader.openFile(path, options)
  return drain(reader.getCursor(columns)).finally(() => reader.close())
}

/** Whichever of the two writes, and whichever reads, the rows are those that the real package alone gives. */
async function expectSameRows(shapes: string, definition, rows, options = {}, columns?) {
  const real = load(shapes)
  const theirFile = await writeFile(real, 'theirs.parquet', definition, rows, options)
  const ourFile = await writeFile(ours, 'ours.parquet', definition, rows, options)
  const expected = await readFile(real, theirFile, columns)
  expect(expected).toHaveLength(rows.length)
  expect(await readFile(ours, theirFile, columns, { shapes }), 'we read theirs').toStrictEqual(expected)
  expect(await readFile(real, ourFile, columns), 'they read ours').toStrictEqual(expected)
  expect(await readFile(ours, ourFile, columns, { shapes }), 'we read ours').toStrictEqual(expected)
}

const MOMENT = new Date('2020-01-02T03:04:05.678Z')
const ALL = ['@dsnp/parquetjs', 'parquetjs-lite', 'parquetjs']
const [DSNP, LITE, OLDEST] = ALL

/** Each with the packages that can write it and read it back. */
const COLUMNS = [
  [{ type: 'BOOLEAN' }, [true, false, 1], ALL],
  [{ type: 'INT32' }, [1, -(2 ** 31)], ALL],
  [{ type: 'INT64' }, [1, '2', -(2 ** 40)], ALL],
  [{ type: 'INT64' }, [2n ** 62n], [DSNP, LITE]],
  ...['INT_8', 'INT_16', 'INT_32', 'INT_64', 'UINT_8', 'UINT_16', 'UINT_32', 'UINT_64'].map(type => [
    { type },
    [0, 127],
    ALL,
  ]),
  [{ type: 'FLOAT' }, [1 / 3, '1.5'], ALL],
  [{ type: 'DOUBLE' }, [1 / 3, Number.POSITIVE_INFINITY], ALL],
  [{ type: 'UTF8' }, ['', 'é😀'], ALL],
  [{ type: 'UTF8' }, [Buffer.from('b')], ALL],
  [{ type: 'ENUM' }, ['a'], [DSNP, LITE]],
  [{ type: 'BYTE_ARRAY' }, ['é'], ALL],
  [{ type: 'BYTE_ARRAY' }, [Buffer.of(), Buffer.of(0, 255)], ALL],
  [{ type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 2 }, [Buffer.of(0, 255)], ALL],
  [{ type: 'JSON' }, [{ a: [1] }, 'text', 0], ALL],
  [{ type: 'BSON' }, [{ a: 1, at: MOMENT }], [DSNP, OLDEST]],
  [{ type: 'DATE' }, [MOMENT, 5], ALL],
  [{ type: 'TIME_MILLIS' }, [5, '6'], ALL],
  [{ type: 'TIME_MICROS' }, [5, 6n], [DSNP, OLDEST]],
  [{ type: 'TIMESTAMP_MILLIS' }, [MOMENT, 5], [DSNP, OLDEST]],
  [{ type: 'TIMESTAMP_MICROS' }, [MOMENT, 5500], ALL],
  [{ type: 'INTERVAL' }, [{ months: 1, days: 2, milliseconds: 3 }], ALL],
  [{ type: 'DECIMAL', precision: 15, scale: 2 }, [1.5, -2.25], [DSNP]],
  [{ type: 'DECIMAL', precision: 25, scale: 2 }, [Buffer.of(1, 2)], [DSNP]],
  [{ type: 'DECIMAL', precision: 9, scale: 2, typeLength: 4 }, [Buffer.of(0, 0, 1, 2)], [DSNP]],
  [{ type: 'UINT_32', encoding: 'RLE', typeLength: 7 }, [1, 2, 100, ...Array(30).fill(5)], ALL],
  [{ type: 'INT64', encoding: 'RLE', typeLength: 7 }, [1, 2, 100], [OLDEST]],
  [{ type: 'BOOLEAN', encoding: 'RLE', typeLength: 1 }, [true, false, true], [DSNP]],
  [{ type: 'UTF8', compression: 'GZIP' }, ['a'], ALL],
  [{ type: 'UTF8', compression: 'SNAPPY' }, ['a'], ALL],
  [{ type: 'UTF8', compression: 'BROTLI' }, ['a'], [DSNP]],
  [{ type: 'UTF8', statistics: false }, ['a'], ALL],
]

describe.each(ALL)('with %s', shapes => {
  it.each(COLUMNS.filter(column => column[2].includes(shapes)))('%j has the same values', async (field, values) => {
    await expectSameRows(
      shapes,
      { a: field },
      values.map(a => ({ a })),
    )
    await expectSameRows(
      shapes,
      { a: { ...field, optional: true } },
      [null, ...values, undefined].map(a => ({ a })),
    )
  })

  // The oldest reads one page of a chunk, and decompresses it only if it is of version 2.
  it.each(shapes === OLDEST ? [true] : [true, false])(
    'many pages and row groups have the same rows (version 2 pages: %s)',
    async useDataPageV2 => {
      const definition = {
        id: { type: 'INT64' },
        name: { type: 'UTF8', optional: true, compression: 'SNAPPY' },
        tags: { type: 'UTF8', repeated: true },
      }
      const rows = Array.from({ length: 3000 }, (_, id) => ({
        id,
        name: id % 3 ? `n${id}` : null,
        tags: Array(id % 4).fill('t'),
      }))
      await expectSameRows(shapes, definition, rows, {
        useDataPageV2,
        rowGroupSize: 1100,
        pageSize: shapes === OLDEST ? 1100 : 300,
      })
    },
  )

  // The oldest cannot read a group inside a group.
  it('groups and repeated fields have the same shapes', async () => {
    const { id, maybe, many, group } = NESTED
    await expectSameRows(shapes, shapes === OLDEST ? { id, maybe, many, group } : NESTED, NESTED_ROWS)
  })
})

describe('with @dsnp/parquetjs', () => {
  it.each([
    [['maybe', 'id']],
    [
      [
        ['groups', 'x'],
        ['map', 'key_value', 'value'],
      ],
    ],
  ])('the columns %j are the same', columns => expectSameRows(DSNP, NESTED, NESTED_ROWS, {}, columns))

  it('random nested rows are the same', async () => {
    const maybe = value => fc.option(value, { freq: 3 })
    const some = value => fc.array(value, { maxLength: 3 })
    const int = maybe(fc.integer())
    const row = fc.record({
      id: fc.integer(),
      many: some(fc.integer()),
      group: maybe(fc.record({ x: int, y: some(fc.integer()) })),
      groups: some(fc.record({ x: int, inner: maybe(fc.record({ z: int })) })),
      list: maybe(fc.record({ list: some(fc.record({ element: int })) })),
      map: maybe(fc.record({ key_value: some(fc.record({ key: fc.string(), value: int })) })),
    })
    const property = fc.asyncProperty(fc.array(row, { minLength: 1, maxLength: 40, size: 'max' }), rows =>
      expectSameRows(DSNP, NESTED, rows, { rowGroupSize: 25, pageSize: 10 }),
    )
    await fc.assert(property, { seed: 1, numRuns: 30 })
  })

  it("DuckDB's file has the same rows and footer", async () => {
    const path = join(folder.path, 'duck.parquet')
    await sql(`copy (select i::int as id, i as big, 'n' || i % 3 as name, (i / 4)::decimal(9, 2) as price,
      i::decimal(30, 1) as wide, date '2020-01-01' + i::int as day, make_timestamp(i * 1000) as moment,
      make_timestamp_ns(i) as nanos, time '01:02:03' as clock, md5(i::varchar)::uuid as key, [[i], []] as lists,
      map {i: {'x': i}} as pairs from range(100) t(i)) to '${path}'`)
    const [real, mine] = await Promise.all([dsnp, ours].map(parquet => parquet.ParquetReader.openFile(path)))
    const plain = value =>
      JSON.parse(JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? `${part}n` : part)))
    expect(plain(real.metadata)).toMatchObject(plain(mine.metadata))
    expect(Number(mine.getRowCount())).toBe(Number(real.getRowCount()))
    const outline = ({ fieldList }) =>
      fieldList.map(field => [field.path, field.originalType, field.repetitionType, field.dLevelMax, field.rLevelMax])
    expect(outline(mine.getSchema())).toEqual(outline(real.getSchema()))
    expect(await drain(mine.getCursor())).toStrictEqual(await drain(real.getCursor()))
    await real.close()
  })

  it('its INT96 integers are the same', async () => {
    const rows = [{ a: 5 }, { a: -3 }, { a: 2 ** 50 }]
    expect(await readRows(ours, await writeRows(dsnp, { a: { type: 'INT96' } }, rows))).toEqual(rows)
  })

  it('it reads our narrow decimals and our dictionaries', async () => {
    const definition = {
      a: { type: 'DECIMAL', precision: 5, scale: 2 },
      b: { type: 'UTF8', encoding: 'PLAIN_DICTIONARY' },
    }
    const rows = [19.99, 2, -0.07].map(a => ({ a, b: 'same' }))
    expect(await readRows(dsnp, await writeRows(ours, definition, rows))).toEqual(rows)
  })

  it('it finds text in our Bloom filters', async () => {
    const bytes = await writeRows(ours, { a: { type: 'UTF8' } }, [{ a: 'apples' }], {
      bloomFilters: [{ column: 'a', numFilterBytes: 1024 }],
    })
    const reader = await dsnp.ParquetReader.openFile(folder.write('bloom.parquet', bytes))
    onTestFinished(() => reader.close())
    const [{ sbbf }] = (await reader.getBloomFiltersFor(['a'])).a
    expect([await sbbf.check('apples'), await sbbf.check('pears')]).toEqual([true, false])
  })

  /** Runs a program on both, and compares what it returns. */
  const same = program => async () => expect(await program(ours)).toEqual(await program(dsnp))

  it(
    'schemas are the same',
    same(
      ({ ParquetSchema }) =>
        new ParquetSchema(
          structuredClone({ ...NESTED, ...Object.fromEntries(COLUMNS.map(([field], i) => [`c${i}`, field])) }),
        ).fieldList,
    ),
  )

  it(
    'field builders and JSON Schemas give the same fields',
    same(({ ParquetSchema, ParquetFieldBuilder: build }) => {
      const [text, item] = [
        { type: 'string' },
        { type: 'object', properties: { x: { type: 'number' } }, required: ['x'] },
      ]
      const properties = {
        text,
        item,
        at: { ...text, format: 'date-time' },
        texts: { type: 'array', items: text },
        items: { type: 'array', items: item },
      }
      const built = [
        ...['String', 'Boolean', 'Float', 'Double', 'Timestamp'].map(kind => build[`create${kind}Field`]()),
        build.createIntField(64, false, { compression: 'GZIP' }),
        build.createDecimalField(5),
        build.createListField('UTF8', false, { optional: false }),
        build.createStructListField({ x: build.createIntField(32) }),
      ]
      return [
        new ParquetSchema({ ...built }),
        ParquetSchema.fromJsonSchema({ type: 'object', properties, required: ['texts'] }),
      ].map(schema => schema.fieldList)
    }),
  )

  it(
    'a file is written, rewound, iterated and copied alike',
    same(async parquet => {
      const path = join(folder.path, 'life.parquet')
      const writer = await parquet.ParquetWriter.openFile(new parquet.ParquetSchema(structuredClone(NESTED)), path)
      writer.setRowGroupSize(2)
      writer.setMetadata('version', 2)
      const refusal = await writer.appendRow({ maybe: 1 }).catch(() => 'refused')
      for (const row of NESTED_ROWS) await writer.appendRow(row)
      await writer.close()

      const reader = await parquet.ParquetReader.openFile(path)
      const cursor = reader.getCursor(['id'])
      const seen = [await cursor.next()]
      cursor.rewind()
      seen.push(await drain(cursor), await cursor.next())
      const { sink, bytes } = collector()
      const copier = await parquet.ParquetWriter.openStream(reader.getSchema(), sink)
      for await (const row of reader) await copier.appendRow(row)
      await copier.close()
      const observed = [
        reader.getRowCount() + 1,
        reader.getMetadata(),
        reader.metadata.row_groups.map(group => `${group.num_rows}`),
      ]
      await reader.close()
      return [refusal, seen, observed, await readRows(dsnp, bytes()), await readRows(dsnp, readFileSync(path))]
    }),
  )

  it(
    'a transformer gives the same rows',
    same(async parquet => {
      const transformer = new parquet.ParquetTransformer(new parquet.ParquetSchema(structuredClone(NESTED)))
      transformer.writer.setMetadata('k', 'v')
      const bytes = await buffer(Readable.from(NESTED_ROWS).pipe(transformer))
      return [await readRows(dsnp, bytes), (await dsnp.ParquetReader.openBuffer(bytes)).getMetadata()]
    }),
  )

  it(
    'a URL gives the same rows',
    same(async parquet => {
      const server = await rangeServer(await writeRows(dsnp, NESTED, NESTED_ROWS))
      return drain((await parquet.ParquetReader.openUrl(server.url())).getCursor())
    }),
  )

  it(
    "the AWS SDK's client gives the same rows",
    same(async parquet => {
      const bytes = await writeRows(dsnp, NESTED, NESTED_ROWS)
      const server = createServer(({ headers }, response) => {
        const [first, last] = headers.range?.match(/\d+/g).map(Number) ?? [0, bytes.length - 1]
        response.writeHead(headers.range ? 206 : 200, { 'content-length': last + 1 - first, connection: 'close' })
        response.end(bytes.subarray(first, last + 1))
      })
      await once(server.listen(0, '127.0.0.1'), 'listening')
      onTestFinished(() => void server.close())
      const client = new (load('@aws-sdk/client-s3').S3Client)({
        endpoint: `http://127.0.0.1:${server.address().port}`,
        forcePathStyle: true,
        region: 'us-east-1',
        defaultsMode: 'standard',
        credentials: { accessKeyId: 'test-key-id', secretAccessKey: 'test-secret' },
      })
      return drain((await parquet.ParquetReader.openS3(client, { Bucket: 'bucket', Key: 'a.parquet' })).getCursor())
    }),
  )
})
