// Sources that are not quite of a table's schema. DuckDB writes them.

import { readdirSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { createTable, type IcebergTable } from '../../src/iceberg/index.js'
import type { NewType } from '../../src/iceberg/schema/changes.js'
import { schemaOf } from '../../src/iceberg/write/table-schema.js'
import {
  expr,
  FileSchema,
  InvalidArgumentError,
  type OpenOptions,
  open,
  type Scan,
  SchemaElement,
  Timestamp,
} from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { list, map, newTables, plainRows, struct, VERSION_3 } from './new-tables.js'

const duckdb = await startDuckDb()
const { newPath, newTable } = newTables()

async function scanOf(query: string): Promise<Scan> {
  const path = `${newPath()}.parquet`
  await duckdb(`COPY (${query}) TO '${path}'`)
  return (await open(path)).scan()
}

/** A column `c` of some values, with a null among them. */
const columnOf = (type: string, values: readonly string[]): Promise<Scan> =>
  scanOf(`SELECT unnest([NULL, ${values.map(value => `'${value}'::${type}`)}]) AS c`)

async function storedAs(element: SchemaElement, values: readonly unknown[], options?: OpenOptions): Promise<Scan> {
  const schema = FileSchema.builder('s').add(element).build()
  return (
    await open(
      await writeBytes(
        values.map(c => ({ c })),
        { schema },
      ),
      options,
    )
  ).scan()
}

const valuesIn = async (table: IcebergTable): Promise<unknown[]> => (await plainRows(table)).map(({ c }) => c)

const UUID = 'f79c3e09-677c-4bbd-a479-3f349cb785e7'
const NINES = '9'.repeat(30)

describe('a column of another type', () => {
  // biome-ignore format: a line for each
  it.each<[string, string[], NewType, unknown[]]>([
    ['TINYINT', ['-128', '127'], 'int', [-128, 127]],
    ['USMALLINT', ['65535'], 'int', [65535]],
    ['UINTEGER', ['4294967295'], 'long', ['4294967295']],
    ['UBIGINT', ['18446744073709551615', '1'], 'decimal(20, 0)', ['18446744073709551615', '1']],
    ['UBIGINT', ['9223372036854775807'], 'long', ['9223372036854775807']],
    ['BIGINT', ['-2147483648', '2147483647'], 'int', [-2147483648, 2147483647]],
    ['BIGINT', ['-9007199254740992', '1152921504606846976'], 'double', [-(2 ** 53), 2 ** 60]],
    ['BIGINT', ['16777216'], 'float', [16777216]],
    ['BIGINT', ['-12', '9223372036854775807'], 'decimal(38, 10)', ['-12.0000000000', '9223372036854775807.0000000000']],
    ['INTEGER', ['-12'], 'decimal(30, 2)', ['-12.00']],
    ['DECIMAL(4,1)', ['-1.5'], 'decimal(9, 3)', ['-1.500']],
    ['DECIMAL(38,4)', ['-1.5', '999.99'], 'decimal(5, 2)', ['-1.50', '999.99']],
    ['DECIMAL(38,4)', [`-${NINES}.5`], 'decimal(31, 1)', [`-${NINES}.5`]],
    ['DECIMAL(9,2)', ['-7.00'], 'int', [-7]],
    ['DECIMAL(38,18)', ['19.9', '-0.1'], 'double', [19.9, -0.1]],
    ['DECIMAL(9,2)', ['19.90'], 'float', [Math.fround(19.9)]],
    ['FLOAT', ['1.5'], 'double', [1.5]],
    ['DOUBLE', ['0.1', '1.5'], 'float', [Math.fround(0.1), 1.5]],
    ['DOUBLE', ['-3', '9007199254740991'], 'long', ['-3', '9007199254740991']],
    ['DOUBLE', ['19.9', '-0.07'], 'decimal(9, 2)', ['19.90', '-0.07']],
    ['TIMESTAMP_MS', ['1969-12-31 23:59:59.999'], 'timestamp', ['1969-12-31T23:59:59.999000']],
    ['TIMESTAMP_NS', ['1969-12-31 23:59:59.999999', '2200-01-01'], 'timestamp', ['1969-12-31T23:59:59.999999', '2200-01-01T00:00:00.000000']],
    ['DATE', ['1969-12-31'], 'timestamp', ['1969-12-31T00:00:00.000000']],
    ['TIMESTAMP', ['1969-12-31'], 'date', ['1969-12-31']],
    ['VARCHAR', [UUID], 'uuid', [UUID]],
    ['VARCHAR', ['2024-02-29'], 'date', ['2024-02-29']],
    ['VARCHAR', ['2024-01-01T01:00:00+01:00'], 'timestamptz', ['2024-01-01T00:00:00.000000Z']],
    ['VARCHAR', ['19.9'], 'decimal(9, 2)', ['19.90']],
    ['VARCHAR', ['a'], 'binary', [{ 0: 97 }]],
    ['UUID', [UUID], 'string', [UUID]],
    ['BLOB', ['ab'], 'fixed[2]', [{ 0: 97, 1: 98 }]],
    ['BLOB', ['ab'], 'string', ['ab']],
    ['JSON', ['[123456789.1234567891, 1e2]'], list('decimal(30, 10)'), [['123456789.1234567891', '100.0000000000']]],
    ['JSON', ['123456789.1234567891'], 'decimal(30, 10)', ['123456789.1234567891']],
    ['JSON', ['{"a": [1.50, true, "x"]}'], struct({ a: list('string') }), [{ a: ['1.50', 'true', 'x'] }]],
    ['JSON', ['{"a": 1}'], 'string', ['{"a": 1}']],
    ['JSON', ['{"a": 9007199254740993}'], map('string', 'long'), [{ a: '9007199254740993' }]],
  ])('%s %j fits %j', async (from, values, to, expected) => {
    const table = await (await newTable({ c: to })).append(await columnOf(from, values))
    expect(await valuesIn(table)).toEqual([null, ...expected])
  })

  // biome-ignore format: a line for each
  it.each<[string, string, string, string]>([
    ['BIGINT', '2147483648', 'int', "2147483648 is beyond the range of the table's int32"],
    ['UBIGINT', '9223372036854775808', 'long', 'beyond the range'],
    ['BIGINT', '9007199254740993', 'double', '9007199254740993 would be rounded in a float'],
    ['INTEGER', '16777217', 'float', 'is not a 32-bit float'],
    ['INTEGER', '-1000', 'decimal(5, 2)', 'beyond the range'],
    ['DECIMAL(9,3)', '-1.005', 'decimal(9, 2)', '-1.005 would be rounded, since the table holds 2 decimal places'],
    ['DECIMAL(38,0)', NINES, 'decimal(38, 9)', 'beyond the range'],
    ['DECIMAL(38,20)', '0.10000000000000000001', 'double', 'would be rounded in a float'],
    ['DOUBLE', '1.5', 'long', '1.5 is not an integer'],
    ['DOUBLE', 'nan', 'int', 'NaN is not an integer'],
    ['DOUBLE', '0.125', 'decimal(9, 2)', 'more than 2 digits after the point'],
    ['DOUBLE', '0.123456789012', 'float', 'is not a 32-bit float'],
    ['TIMESTAMP_NS', '1969-12-31 23:59:59.999999999', 'timestamp', 'would be rounded, since the table holds whole microseconds'],
    ['TIMESTAMP', '2024-01-01 12:00:00', 'date', 'whole days'],
    ['JSON', '0.10000000000000000001', 'decimal(9, 2)', 'more than 2 digits after the point'],
    ['JSON', '"?"', 'fixed[2]', 'is not base64'],
    ['VARCHAR', 'abc', 'double', '"abc" is not a number'],
    ['BLOB', 'abc', 'fixed[2]', '3 bytes is not'],
  ])('%s %s does not fit %s, in its row', async (from, value, to, message) => {
    const appended = (await newTable({ c: to })).append(await columnOf(from, [value]))
    await expect(appended).rejects.toThrow(message)
    await expect(appended).rejects.toMatchObject({ code: 'INVALID_ARGUMENT', place: { column: 'c', row: 1 } })
  })

  it.each<[string, NewType, string]>([
    ['1::BIGINT', 'string', 'int64 where the table has string'],
    ['1::BIGINT', 'timestamp', 'int64 where the table has timestamp'],
    ['1', 'date', 'int32 where the table has date'],
    ['true', 'int', 'boolean where the table has int'],
    ['now()::TIMESTAMP', 'timestamptz', 'timestamp where the table has timestamptz, and they differ by a time zone'],
    ['now()', 'timestamp', 'timestamptz where the table has timestamp, and they differ by a time zone'],
    ['[1]', 'int', 'list where the table has int'],
    ['{a: 1}', map('string', 'int'), 'struct where the table has map'],
  ])('%s does not fit %j', async (from, to, message) => {
    const appended = (await newTable({ c: to })).append(await scanOf(`SELECT ${from} AS c`))
    await expect(appended).rejects.toThrow(`column c: the source has ${message}`)
  })

  it('fits a timestamptz once it is cast to one, which takes it for UTC', async () => {
    const table = await newTable({ c: 'timestamptz' })
    const source = await columnOf('TIMESTAMP_NS', ['2024-01-31 10:00:00.123456001'])
    await expect(table.append(source)).rejects.toThrow('if that is UTC, cast the column to TIMESTAMPTZ')
    const cast = source.select({ c: expr`CAST(c AS TIMESTAMPTZ)` })
    expect(await valuesIn(await table.append(cast))).toEqual([null, '2024-01-31T10:00:00.123456Z'])
  })

  it('is refused where its bytes are not text', async () => {
    const appended = (await newTable({ c: 'string' })).append(await columnOf('BLOB', ['\\xff']))
    await expect(appended).rejects.toMatchObject({ place: { column: 'c' } })
  })

  it('has invalid text replaced where the source was opened so', async () => {
    const element = SchemaElement.primitive('c', 'BYTE_ARRAY', 'OPTIONAL')
    const source = await storedAs(element, [Uint8Array.of(97, 255)], { values: { invalidText: 'replace' } })
    expect(await valuesIn(await (await newTable({ c: 'string' })).append(source))).toEqual(['a\ufffd'])
  })

  it('fits any if it has only nulls, whatever type a tool gave it', async () => {
    const table = await newTable({ a: 'boolean', b: list('int'), c: 'double' })
    const source = await scanOf('SELECT NULL::VARCHAR AS a, NULL::DOUBLE AS b, NULL::DATE AS c')
    expect(await plainRows(await table.append(source))).toEqual([{ a: null, b: null, c: null }])
  })

  it('may be INT96, of any year and in any zone', async () => {
    const element = SchemaElement.primitive('c', 'INT96', 'OPTIONAL')
    const moments = ['0001-01-01T00:00:00.000001Z', '1969-12-31T23:59:59.999999Z', '9999-12-31T00:00:00.000000Z']
    const int96 = (values: string[], options?: OpenOptions): Promise<Scan> => storedAs(element, values, options)
    const table = await newTable({ c: 'timestamptz' })
    expect(await valuesIn(await table.append(await int96(moments)))).toEqual(moments)
    const zoned = await int96([moments[1]], { values: { int96Zone: 'Asia/Tokyo' } })
    expect(await valuesIn(await (await newTable({ c: 'timestamptz' })).append(zoned))).toEqual([
      '1969-12-31T14:59:59.999999Z',
    ])
    await expect(table.append(await int96(['2024-01-01T00:00:00.000000001Z']))).rejects.toThrow('whole microseconds')
  })

  it('may count a time of day in milliseconds', async () => {
    const millis = SchemaElement.primitive('c', 'INT32', 'OPTIONAL', {
      type: 'TIME',
      unit: 'MILLIS',
      isAdjustedToUTC: true,
    })
    const table = await (await newTable({ c: 'time' })).append(await storedAs(millis, ['23:59:59.999']))
    expect(await valuesIn(table)).toEqual(['23:59:59.999000'])
  })

  it('keeps the unit of the durations that the table was made from', async () => {
    const durations = (duration: 'MILLIS' | 'SECONDS'): Promise<Scan> =>
      storedAs(new SchemaElement({ name: 'c', type: 'INT64', repetitionType: 'OPTIONAL', arrow: { duration } }), [2n])
    const table = await createTable(newPath(), { schema: await durations('MILLIS') })
    expect(table.schema.columns[0]).toMatchObject({ type: 'long', doc: 'A duration in milliseconds' })
    expect(await valuesIn(await table.append(await durations('SECONDS')))).toEqual(['2000'])
  })

  it("names a geometry's reference system in a table whose version has only bytes for it", async () => {
    const schema = FileSchema.builder('row')
      .primitive('projected', 'BYTE_ARRAY', 'OPTIONAL', { type: 'GEOMETRY', crs: 'EPSG:3857' })
      .primitive('round', 'BYTE_ARRAY', 'OPTIONAL', { type: 'GEOGRAPHY' })
      .build()
    expect((await createTable(newPath(), { schema })).schema.columns).toMatchObject([
      { type: 'binary', doc: 'WKB with planar edges, in the reference system EPSG:3857' },
      { type: 'binary', doc: 'WKB with spherical edges, in the reference system OGC:CRS84' },
    ])
  })
})

describe('columns', () => {
  const item = struct({ 'sku!': 'string', price: 'decimal(9, 2)', note: 'string' })
  const orders = {
    'id!': 'long',
    items: list(item),
    tags: map('string', 'long'),
    at: struct({ x: 'double', 'y!': 'double' }),
    spare: item,
  }

  it('go by name at any depth, and absent ones are null', async () => {
    const source = await scanOf(`
      SELECT {y: 2, x: 1} AS "at", MAP {'a': 1} AS tags, [{price: 5, sku: 'p'}, NULL] AS items, 1 AS id
      UNION ALL SELECT NULL, NULL, [], 2`)
    expect(await plainRows(await (await newTable(orders)).append(source))).toEqual([
      {
        id: '1',
        items: [{ sku: 'p', price: '5.00', note: null }, null],
        tags: { a: '1' },
        at: { x: 1, y: 2 },
        spare: null,
      },
      { id: '2', items: [], tags: null, at: null, spare: null },
    ])
  })

  it('match without case, unless the table was opened otherwise or the source has both', async () => {
    const columns = { id: 'long', at: struct({ x: 'int' }) }
    const [table, strict] = [await newTable(columns), await newTable(columns, { caseSensitive: true })]
    const source = await scanOf('SELECT 1 AS "ID", {"X": 2} AS "At"')
    expect(await plainRows(await table.append(source))).toEqual([{ id: '1', at: { x: 2 } }])
    await expect(strict.append(source)).rejects.toThrow('column ID: the table has no such column')
    for (const row of [
      { ID: 1, id: 2 },
      { ID: 1, Id: 2 },
    ]) {
      const both = (await open(await writeBytes([row]))).scan()
      await expect(table.append(both)).rejects.toThrow('column ID: the table has no such column')
    }
  })

  it('must come from a scan, not from what has one', async () => {
    const table = await newTable({ a: 'double' })
    for (const source of [table, await open(await writeBytes([{ a: 1 }]))])
      await expect(table.append(source as never)).rejects.toThrow('give a scan of it, with .scan()')
  })

  it.each([
    ['SELECT 1 AS id, 2 AS quantity', 'column quantity: the table has no such column'],
    ['SELECT 1 AS ids', 'column ids: the table has no such column (the nearest is id)'],
    [
      `SELECT 1 AS id, [{sku: 'a', prize: 1}] AS items`,
      'column items.element.prize: the table has no such column (the nearest is price)',
    ],
    ['SELECT {x: 1} AS "at", 1 AS id', 'column at.y: the table requires it, and the source lacks it'],
    ['SELECT unnest([1, NULL]) AS id', 'row 1, column id: it is required'],
    ['SELECT 1 AS id, unnest([NULL, {y: 1}, {y: NULL}]) AS "at"', 'row 2, column at.y: it is required'],
    [
      `SELECT 1 AS id, unnest([[{sku: 'a'}, NULL, {sku: 'b'}], [{sku: NULL}]]) AS items`,
      'row 1, column items.element.sku: it is required',
    ],
    ['SELECT if(i = 150000, 0.5, i)::DOUBLE AS id FROM range(150001) t(i)', 'row 150000, column id: 0.5 is not'],
  ])('are refused in %s, and no file is left', async (query, message) => {
    const table = await newTable(orders, {
      partitionBy: ['bucket(2, id)'],
      properties: { 'write.target-file-size-bytes': '100000' },
    })
    await expect(table.append(await scanOf(query))).rejects.toThrow(message)
    expect(readdirSync(table.location, { recursive: true }).filter(name => /parquet|avro/.test(String(name)))).toEqual(
      [],
    )
  })

  it('take everyday values from rows and from arrays', async () => {
    let table = await newTable({
      id: 'long',
      price: 'decimal(9, 2)',
      size: 'double',
      at: 'timestamptz',
      local: 'timestamp',
    })
    const at = new Date('2024-01-31T13:45:00.001Z')
    table = await table.append([{ size: 1, price: 19.9, id: 1, at, local: at }])
    table = await table.append({
      id: Int32Array.of(2),
      price: Float64Array.of(0.07),
      size: Uint8Array.of(2),
      at: [new Timestamp(0, 1000)],
    })
    expect((await plainRows(table)).toSorted((a, b) => Number(a.id) - Number(b.id))).toEqual([
      { id: '1', price: '19.90', size: 1, at: '2024-01-31T13:45:00.001000Z', local: '2024-01-31T13:45:00.001000' },
      { id: '2', price: '0.07', size: 2, at: '1970-01-01T00:00:00.000001Z', local: null },
    ])
    await expect(table.append([{ id: 3 }, { id: 4, colour: 'red' }])).rejects.toMatchObject({
      place: { row: 1, column: 'colour' },
    })
  })

  it('get their write defaults where they are left out, but not where they are null', async () => {
    const withDefaults = async (): Promise<IcebergTable> =>
      (await newTable({ id: 'int', items: list(struct({ n: 'int' })) }, VERSION_3)).evolve(schema =>
        schema
          .addColumn('city', 'string', { default: 'Oslo' })
          .addColumn('size', 'long', { default: 2n ** 60n, required: true })
          .addColumn('items.day', 'date', { default: '2024-02-29' }),
      )
    const size = String(2n ** 60n)
    const expected = [{ id: 1, items: [{ n: 1, day: '2024-02-29' }, null], city: 'Oslo', size }]
    const items = [{ n: 1 }, null]
    for (const source of [
      [{ id: 1, items }],
      { id: Int32Array.of(1), items: [items] },
      await scanOf('SELECT 1 AS id, [{n: 1}, NULL] AS items'),
    ])
      expect(await plainRows(await (await withDefaults()).append(source))).toEqual(expected)
    expect(await plainRows(await (await withDefaults()).append([{ city: null }]))).toEqual([
      { id: null, items: null, city: null, size },
    ])
  })
})

describe("a new table's schema", () => {
  const typesOf = (scan: Scan, version?: number): unknown[] => schemaOf(scan, version).columns.map(({ type }) => type)

  it('holds the types that Iceberg lacks', async () => {
    const types =
      'UTINYINT SMALLINT UINTEGER UBIGINT TIMESTAMP_MS TIMESTAMP_NS TIMESTAMPTZ JSON UUID DECIMAL(38,2)'.split(' ')
    const scan = await scanOf(`SELECT ${types.map((type, i) => `NULL::${type} AS c${i}`)}`)
    const expected = [
      'int',
      'int',
      'long',
      'decimal(20, 0)',
      'timestamp',
      'timestamp',
      'timestamptz',
      'string',
      'uuid',
      'decimal(38, 2)',
    ]
    expect(typesOf(scan)).toEqual(expected)
    expect(typesOf(scan, 3)).toEqual(expected.with(5, 'timestamp_ns'))
  })

  it.each<[unknown, string]>([
    [{ name: 'a', type: 'int', nullable: false }, 'column a: a key of a field must be one of name, type, required'],
    [{ name: 'a', type: { type: 'list', element: 'int', required: true } }, 'column a: a key of a list must be'],
    [{ name: 'a', type: list(struct({ b: 'integer' })) }, 'column a.element.b: a type must be one of boolean, int'],
  ])('refuses the field %j by its name', (field, message) => {
    expect(() => schemaOf({ type: 'struct', fields: [field as never] })).toThrow(message)
  })

  it("numbers a struct's own fields before those below them, as a catalog does", () => {
    const schema = schemaOf(struct({ a: list(struct({ b: 'int' })), c: map('string', 'LONG'), d: 'Decimal(9,2)' }))
    expect(schema.flat.map(({ id, name }) => `${id} ${name}`)).toEqual([
      '1 a',
      '4 a.element',
      '5 a.element.b',
      '2 c',
      '6 c.key',
      '7 c.value',
      '3 d',
    ])
    expect([7, 3].map(id => schema.findField(id).type)).toEqual(['long', 'decimal(9, 2)'])
  })

  it.each<[string, () => Promise<unknown> | unknown]>([
    ['column c: Iceberg has no type for an interval', () => scanOf('SELECT INTERVAL 1 DAY AS c')],
    ['column a.element: the type variant takes a table of format version 3', () => struct({ a: list('variant') })],
    ['a type must be one of boolean, int, long', () => struct({ a: 'bigint' })],
    ['column A: there is already a column "a"', () => struct({ a: 'int', A: 'int' })],
    ['column a: a struct needs a field', () => struct({ a: struct({}) })],
    ['the schema must be a Schema or its JSON', () => ({ id: 'long' })],
  ])('is refused: %s', async (message, make) => {
    const input = await make()
    expect(() => schemaOf(input as Scan)).toThrow(message)
    expect(() => schemaOf(input as Scan)).toThrow(InvalidArgumentError)
  })
})
