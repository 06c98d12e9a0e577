import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { gunzipSync, gzipSync } from 'node:zlib'
import { RecordBatchReader, tableFromIPC } from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { open } from '../../src/index.js'
import { everyType, RAW_TEXT } from '../arrow/every-type.js'
import { typesOf } from '../arrow/reading.js'
import { idTable } from '../iceberg/small-tables.js'
import { startDuckDb } from '../support/duckdb.js'
import { rangeServer } from '../support/range-server.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { expectError, lines, outputOf, type RunOptions, run, start } from './marquet.js'

const folder = tempFolder()
const sql = await startDuckDb()
let count = 0
const fresh = (extension: string) => join(folder.path, `out-${count++}.${extension}`)

async function converted(inputs: string | string[], extension: string, flags: string[] = [], options?: RunOptions) {
  const target = fresh(extension)
  await outputOf(['convert', ...[inputs].flat(), target, ...flags], options)
  return target
}

const rowsOf = (file: string) => sql(`select * from '${file}'`)
const footerOf = async (file: string) => (await open(file)).metadata()

const SCHEMA = [w.required('id', w.INT32), w.optional('name', w.STRING)]
const ROWS = [
  { id: 1, name: 'a,b' },
  { id: -2, name: '=1+1' },
  { id: 3, name: null },
]
const small = folder.write('small.parquet', w.writeParquet(SCHEMA, ROWS))

describe('from Parquet', () => {
  test.each(['csv', 'tsv', 'json', 'jsonl'])('to .%s.gz', async extension => {
    const [plain, gzipped] = await Promise.all(
      [extension, `${extension}.gz`].map(name => converted(small, name, ['-q'])),
    )
    expect(gunzipSync(readFileSync(gzipped))).toEqual(readFileSync(plain))
  })

  test.each([
    ['csv', lines('id,name', '1,"a,b"', "-2,'=1+1", '3,')],
    ['TSV', lines('id\tname', '1\ta,b', "-2\t'=1+1", '3\t')],
    ['ndjson', lines(...ROWS.map(row => JSON.stringify(row)))],
    ['json', `[\n${ROWS.map(row => JSON.stringify(row)).join(',\n')}\n]\n`],
  ])('to .%s', async (extension, text) => {
    expect(readFileSync(await converted(small, extension, ['--quiet']), 'utf8')).toBe(text)
  })

  test('every type keeps its values', async () => {
    const source = folder.write('all.parquet', everyType())
    expect(await outputOf(['cat', await converted(source, 'parquet')])).toBe(await outputOf(['cat', source]))
  })

  test('a query applies, and - is standard output', async () => {
    const args = ['convert', small, '-', '--to', 'parquet', '--columns', 'name', '--where', 'id > 0', '--limit', '1']
    expect(await rowsOf(folder.write('piped.parquet', await buffer(start(args).stdout)))).toEqual([{ name: 'a,b' }])
  })

  test('columns are computed, made distinct and sorted, from text too', async () => {
    const text = folder.write('numbers.csv', lines('id,name', '1,a', '-2,b', '3,'))
    for (const input of [small, text]) {
      const flags = ['--columns', 'abs(id) % 2 AS odd', '--distinct', '--order-by', 'odd desc']
      expect(await rowsOf(await converted(input, 'parquet', flags))).toEqual([{ odd: 1n }, { odd: 0n }])
    }
    expect(readFileSync(await converted(text, 'csv', ['--order-by', 'id']), 'utf8')).toBe(
      lines('id,name', '-2,b', '1,a', '3,'),
    )
  })

  test("a dataset's partitions become columns", async () => {
    folder.write('set/k=x/0.parquet', readFileSync(small))
    folder.write('set/k=y/0.parquet', readFileSync(small))
    const target = await converted(join(folder.path, 'set'), 'parquet', ['--columns', 'k', '--where', 'id = 1'])
    expect(await rowsOf(target)).toEqual([{ k: 'x' }, { k: 'y' }])
  })

  test('a table keeps its field ids', async () => {
    const location = join(folder.path, 'table')
    const table = idTable([1, 2], { location })
    table.writeTo(location)
    const target = await converted(join(location, table.metadataName), 'parquet', ['--where', 'id > 1'])
    expect(await rowsOf(target)).toEqual([{ id: 2 }])
    expect(await sql(`select field_id from parquet_schema('${target}') where name = 'id'`)).toEqual([{ field_id: 1n }])
  })

  test('flags choose the codec, the row groups and Bloom filters', async () => {
    const flags = ['--codec', 'zstd', '--level', '9', '--row-group-rows', '2', '--bloom-filter', 'ID']
    const target = await converted(small, 'parquet', flags)
    const chunks = await sql(
      `select compression c, num_values::int n, bloom_filter_offset is not null b from parquet_metadata('${target}')`,
    )
    expect(chunks.map(Object.values).join(' ')).toBe('ZSTD,2,true ZSTD,2,false ZSTD,1,true ZSTD,1,false')
  })

  test('flags make text of bytes', async () => {
    const schema = [w.required('b', w.BINARY), w.required('t', RAW_TEXT)]
    const source = folder.write(
      'bytes.parquet',
      w.writeParquet(schema, [{ b: Uint8Array.of(97), t: Uint8Array.of(255) }]),
    )
    const target = await converted(source, 'parquet', ['--binary-as-string', '--replace-invalid-text'])
    expect(await rowsOf(target)).toEqual([{ b: 'a', t: '\ufffd' }])
  })

  test.each(['parquet', 'arrow'])(
    'an INT96 past 2262 is kept, unless the flag asks for nanoseconds, for %s',
    async extension => {
      const far = folder.write('far.parquet', w.writeParquet([w.required('t', w.INT96)], [{ t: 10n ** 19n }]))
      const outcome = await run(['convert', far, fresh(extension), '--int96-unit', 'nanos'])
      expectError(outcome, 1, /column t.*2286-11-20T17:46:40.*; --int96-unit micros/)
      const target = await converted(far, extension, ['--replace-invalid-text'])
      if (extension === 'parquet') expect(await rowsOf(target)).toEqual([{ t: 10n ** 16n }])
    },
  )
})

describe('files with different columns', () => {
  const place = (...names: string[]) => w.optional('place', w.group(...names.map(name => w.optional(name, w.INT32))))
  const id = w.required('id', w.INT32)
  folder.write('drift/a.parquet', w.writeParquet([id, place('x')], [{ id: 1, place: { x: 1 } }]))
  folder.write(
    'drift/b.parquet',
    w.writeParquet(
      [id, place('x', 'y'), w.required('email', w.STRING)],
      [{ id: 2, place: { x: 2, y: 3 }, email: 'a@b' }],
    ),
  )
  const drift = join(folder.path, 'drift')

  test('are merged', async () => {
    expect(await rowsOf(await converted(drift, 'parquet'))).toEqual([
      { id: 1, place: { x: 1, y: null }, email: null },
      { id: 2, place: { x: 2, y: 3 }, email: 'a@b' },
    ])
    expect(readFileSync(await converted(drift, 'csv', ['--columns', 'email,id']), 'utf8')).toBe(
      lines('email,id', ',1', 'a@b,2'),
    )
  })

  test('get the types that hold them all', async () => {
    const typed = (n: w.Field['type'], x: w.Field['type'], row: w.Row) =>
      w.writeParquet([w.required('n', n), w.optional('x', w.listOf(w.optional('element', x)))], [row])
    folder.write('widths/a.parquet', typed(w.INT32, w.INT32, { n: -1, x: [2, null] }))
    folder.write('widths/b.parquet', typed(w.INT64, w.DOUBLE, { n: 2n ** 60n, x: [0.5] }))
    expect(await rowsOf(await converted(join(folder.path, 'widths'), 'parquet'))).toEqual([
      { n: -1n, x: [2, null] },
      { n: 2n ** 60n, x: [0.5] },
    ])
  })

  test("are held to the first one's with --no-merge-schema", async () => {
    expect(await rowsOf(await converted(drift, 'parquet', ['--no-merge-schema']))).toEqual([
      { id: 1, place: { x: 1 } },
      { id: 2, place: { x: 2 } },
    ])
  })

  test('are merged when they are CSV too', async () => {
    const inputs = [folder.write('one.csv', Buffer.from('a\nx\n')), folder.write('two.csv', Buffer.from('a,b\ny,z\n'))]
    expect(await rowsOf(await converted(inputs, 'parquet'))).toEqual([
      { a: 'x', b: null },
      { a: 'y', b: 'z' },
    ])
    expectError(await run(['convert', ...inputs, fresh('parquet'), '--no-merge-schema']), 1, /two\.csv/)
  })
})

describe('metadata', () => {
  const keyValues = { owner: 'me', 'ARROW:schema': 'x', pandas: '{}', 'org.apache.spark.legacyDateTime': '' }
  const source = folder.write('keys.parquet', w.writeParquet(SCHEMA, ROWS, { keyValues }))

  test.each([
    [[], ['owner', 'pandas']],
    [['--where', 'id > 1'], ['owner']],
    [['--columns', 'id'], ['owner']],
    [['--order-by', 'id'], ['owner']],
    [['--no-metadata'], []],
    [[small], []],
  ])('with %j, %j stay true', async (args, keys) => {
    const target = await (args[0] === small
      ? converted([source, small], 'parquet')
      : converted(source, 'parquet', args))
    expect((await footerOf(target)).keyValueMetadata?.map(({ key }) => key) ?? []).toEqual(keys)
  })

  async function carriedFrom(all: Record<string, unknown>[], flags: string[] = []) {
    const inputs = all.map(values => {
      const keyValues = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, JSON.stringify(value)]))
      return folder.write(`keys-${count++}.parquet`, w.writeParquet(SCHEMA, ROWS, { keyValues }))
    })
    const { keyValueMetadata = [] } = await footerOf(await converted(inputs, 'parquet', flags))
    return Object.fromEntries(keyValueMetadata.map(({ key, value }) => [key, JSON.parse(value)]))
  }

  test('of several files is what they agree on, less what describes their rows', async () => {
    expect(await carriedFrom([1, 2].map(part => ({ owner: 'me', part, r: 'rows' })))).toEqual({ owner: 'me' })
  })

  test("of several files keeps pandas' common dtypes, and a range that goes on through them", async () => {
    const id = { name: 'id', pandas_type: 'int32', numpy_type: 'Int32' }
    const name = { name: 'name', pandas_type: 'unicode', numpy_type: 'object' }
    const range = (start: number, stop: number) => ({ kind: 'range', name: 'row', start, stop, step: 1 })
    const frame = (index: unknown[], columns = [id, name]) => ({ pandas: { index_columns: index, columns } })
    expect(await carriedFrom([frame(['name']), frame(['name'])])).toEqual(frame(['name']))
    expect(await carriedFrom([frame([range(5, 8)]), frame([range(8, 11)])])).toEqual(frame([range(5, 11)]))
    const other = frame([range(0, 3)], [id, { ...name, numpy_type: 'string' }])
    expect(await carriedFrom([frame([range(0, 3)]), other])).toEqual(frame([], [id]))
  })

  test('says nothing of a column that is computed, or of the positions of rows that are sorted', async () => {
    const id = { name: 'id', pandas_type: 'int32', numpy_type: 'Int32' }
    const name = { name: 'name', pandas_type: 'unicode', numpy_type: 'object' }
    const range = { kind: 'range', name: 'row', start: 5, stop: 8, step: 1 }
    const geo = { primary_column: 'name', columns: { name: { encoding: 'WKB', bbox: [0, 1, 2, 3] } } }
    const all = { pandas: { index_columns: [range], columns: [id, name] }, geo, huggingface: 'types' }
    expect(await carriedFrom([all], ['--order-by', 'id'])).toEqual({
      ...all,
      pandas: { index_columns: [], columns: [id, name] },
    })
    expect(await carriedFrom([all], ['--columns', 'id, coalesce(name, name) AS name'])).toEqual({
      pandas: { index_columns: [range], columns: [id] },
    })
  })

  test("of several files joins GeoParquet's bounds and types, and a filter drops the bounds", async () => {
    const geo = (geometry_types: string[], bbox?: number[], edges = 'planar') => ({
      geo: {
        version: '1.1.0',
        primary_column: 'name',
        columns: { name: { encoding: 'WKB', edges, geometry_types, bbox } },
      },
    })
    const points = geo(['Point'], [0, 1, 2, 3])
    expect(await carriedFrom([points, geo(['Polygon'], [-1, 2, 1, 4])])).toEqual(
      geo(['Point', 'Polygon'], [-1, 1, 2, 4]),
    )
    expect(await carriedFrom([points, geo([], [170, 0, -170, 1])])).toEqual(geo([]))
    expect(await carriedFrom([points, geo(['Point'], [0, 1, 2, 3], 'spherical')])).toEqual({})
    expect(await carriedFrom([points], ['--limit', '1'])).toEqual(geo(['Point']))
  })
})

describe('to Arrow', () => {
  test('.arrow is the file format, whose footer finds each batch', async () => {
    const bytes = readFileSync(await converted([small, small, small], 'arrow'))
    const reader = RecordBatchReader.from(bytes).open()
    expect(reader.isFile() && reader.numRecordBatches).toBe(3)
    expect(
      reader.isFile() &&
        reader
          .readRecordBatch(2)
          ?.toArray()
          .map(row => row.toJSON()),
    ).toEqual(ROWS)
  })

  test('without rows it has its schema', async () => {
    const table = tableFromIPC(readFileSync(await converted(small, 'feather', ['--where', 'id > 9'])))
    expect([table.numRows, typesOf(table)]).toEqual([0, { id: 'Int32', name: 'Utf8' }])
  })

  test('.arrows is the stream', async () => {
    const reader = RecordBatchReader.from(readFileSync(await converted(small, 'arrows'))).open()
    expect(reader.isStream()).toBe(true)
    expect(reader.readAll()[0].numRows).toBe(3)
  })
})

describe('--escape-formulas', () => {
  const texts = ['=A1', '+1', '-1', '@x', '\tx', ' =1', '=a,b', 'a=b']
  const rows = texts.map(text => ({ '=n': -1, text }))
  const source = folder.write(
    'formulas.parquet',
    w.writeParquet([w.required('=n', w.INT32), w.required('text', w.STRING)], rows),
  )
  const escaped = lines(
    "'=n,text",
    ...["'=A1", "'+1", "'-1", "'@x", "'\tx", "' =1", `"'=a,b"`, 'a=b'].map(text => `-1,${text}`),
  )

  test('marks text and names, and leaves numbers', async () => {
    expect(await outputOf(['convert', source, '-', '--to', 'csv', '--escape-formulas'])).toBe(escaped)
    expect(await outputOf(['cat', source, '--format', 'csv', '--escape-formulas'])).toBe(escaped)
  })

  test('is wrong usage with JSON', async () => {
    expectError(await run(['cat', source, '--escape-formulas']), 2, /only to CSV and TSV/)
  })
})

describe('from text', () => {
  const csv = folder.write(
    'in.csv',
    'zip;price;id;day;at;time;ok\n01234;19,99;12345678901234567890;31.01.2024;2024-01-31T00:00:01Z;13:45:00;true\n',
  )

  test('DuckDB finds the types and values', async () => {
    const target = await converted(csv, 'parquet')
    const types = await sql(`select column_type t from (describe '${target}')`)
    expect(types.map(({ t }) => t).join()).toBe(
      'VARCHAR,DOUBLE,DECIMAL(38,0),DATE,TIMESTAMP WITH TIME ZONE,TIME,BOOLEAN',
    )
    expect(await rowsOf(target)).toEqual([
      {
        zip: '01234',
        price: 19.99,
        id: '12345678901234567890',
        day: '2024-01-31',
        at: 1706659201000000n,
        time: '13:45:00',
        ok: true,
      },
    ])
  })

  test('nested JSON comes from standard input', async () => {
    const input = Buffer.from('{"id":9007199254740993,"o":{"l":[1.5,null]}}\n{"o":null}\n')
    expect(await rowsOf(await converted('-', 'parquet', ['--from', 'jsonl'], { input }))).toEqual([
      { id: 9007199254740993n, o: { l: [1.5, null] } },
      { id: null, o: null },
    ])
  })

  test('inputs may be globs, gzipped or remote', async () => {
    folder.write('parts/1.csv.gz', gzipSync('n\n1\n'))
    folder.write('parts/2.csv.gz', gzipSync('n\n2\n'))
    const server = await rangeServer({ '3.tsv': Buffer.from('n\n3\n') })
    const target = await converted([join(folder.path, 'parts/*.csv.gz'), server.url('3.tsv')], 'parquet')
    expect(await rowsOf(target)).toEqual([{ n: 1n }, { n: 2n }, { n: 3n }])
  })

  test('queries and other formats apply', async () => {
    const args = [
      'convert',
      csv,
      '-',
      '--to',
      'jsonl',
      '-c',
      'price',
      '-w',
      'ok = true',
      '--types',
      'price:decimal(9,3)',
    ]
    expect(await outputOf(args)).toBe(lines('{"price":"19.990"}'))
    expectError(
      await run([...args, '--types', 'id:int8', '-c', 'id']),
      1,
      /in.csv, line 2, column id: .*does not fit int8/,
    )
  })

  test('notes go to standard error, unless --quiet', async () => {
    const source = folder.write('note.csv', 'n\n1\n2\nNA\n')
    const outcome = await run(['convert', source, fresh('parquet')])
    expect(outcome).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^marquet: note: .*line 4, column n: .*--null NA/),
    })
    expect(await rowsOf(await converted(source, 'parquet', ['--quiet']))).toEqual([{ n: '1' }, { n: '2' }, { n: 'NA' }])
    expect(await rowsOf(await converted(source, 'parquet', ['--null', 'NA']))).toEqual([
      { n: 1n },
      { n: 2n },
      { n: null },
    ])
  })

  test('text without a telling name needs --from', async () => {
    expectError(await run(['convert', '-', fresh('parquet')], { input: readFileSync(csv) }), 1, /give --from csv/)
  })

  test.each([
    [[csv], /inputs and then the output/],
    [[csv, '-'], /give --to/],
    [[csv, fresh('xlsx')], /give --to/],
    [[csv, small, fresh('parquet')], /Parquet and text/],
    [[csv, fresh('json'), '--codec', 'zstd'], /--codec applies only to Parquet output/],
    [[csv, fresh('parquet'), '--level', '3'], /snappy has no compression levels/],
    [[csv, fresh('parquet'), '--bloom-filter', 'zap'], /no column zap; the nearest is zip/],
    [[csv, fresh('parquet'), '--snapshot', '1'], /--snapshot does not apply/],
    [[csv, fresh('parquet'), '--encoding', 'klingon'], /must be an encoding/],
    [[small, fresh('parquet'), '--no-quotes'], /--no-quotes applies only to CSV/],
  ])('wrong usage %#', async (args, message) => {
    expectError(await run(['convert', ...args]), 2, message)
  })
})

describe('with --sql', () => {
  test('writes the result of a query over the inputs', async () => {
    const flags = ['--sql', 'select id > 0 as up, count(*) as n from anything group by 1 order by 1']
    expect(await rowsOf(await converted([small, small], 'parquet', flags))).toEqual([
      { up: false, n: 2n },
      { up: true, n: 4n },
    ])
  })

  test.each([
    [["select * from 'other.parquet'"], /FROM takes a plain name/],
    [['explain select * from t'], /--sql takes a SELECT/],
    [['select * from t', '--where', 'id > 0'], /--where cannot go with --sql/],
  ])('refuses %j', async (flags, message) => {
    expectError(await run(['convert', small, fresh('csv'), '--sql', ...flags]), 2, message)
  })
})
