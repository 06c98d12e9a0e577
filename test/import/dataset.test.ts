// Scans of imported text. DuckDB writes the same rows as text and as Parquet, and every step must give the same on both.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { toArrowTable } from '../../src/arrow/index.js'
import { createTable } from '../../src/iceberg/index.js'
import { type ReadCsvOptions, readCsv, readJson } from '../../src/import/index.js'
import { count, type Dataset, desc, expr, max, open, type Scan, type ScanStats, sum } from '../../src/index.js'
import { query } from '../../src/sql/index.js'
import { writeBytes } from '../../src/write/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'

const ROWS = 24_000
const folder = tempFolder()
const at = (name: string): string => join(folder.path, name)
const sql = await startDuckDb()
const FLAT = `select i, nullif(i % 7, 0) / 4 as d, 'é, "' || (i % 5) || chr(10) as s, date '2020-01-01' + (i % 900)::int as day,
  i % 3 = 0 as b, repeat('x', 80) as pad from range(${ROWS}) t(i)`
const NESTED = `select *, case when i % 11 > 0 then {x: i % 4, y: [{z: s, w: j} for j in range(i % 3)]} end as o from (${FLAT})`
for (const name of ['a.csv', 'a.csv.gz', 'a.parquet']) await sql(`copy (${FLAT}) to '${at(name)}'`)
for (const name of ['b.jsonl', 'b.parquet']) await sql(`copy (${NESTED}) to '${at(name)}'`)
for (const part of [0, 1]) await sql(`copy (from (${FLAT}) where i // 12000 = ${part}) to '${at(`part-${part}.csv`)}'`)
const bytes = readFileSync(at('a.csv'))
const flat = await open(at('a.parquet'))

type Step = (scan: Scan) => Promise<unknown>
const STEPS: Record<string, Step> = {
  'a limit': scan => scan.limit(3).toArray(),
  'an offset': scan => scan.select('s', 'i').offset(9000).limit(6000).toArray(),
  'an offset past the end': scan => scan.offset(ROWS).toArray(),
  'a tail': scan => scan.tail(2).toArray(),
  'a filter': scan => scan.where("d > 1 and day < '2020-02-01'").select('i').offset(5).tail(300).toArray(),
  'a filter that nothing passes': scan => scan.where('i = 0.5').aggregate({ n: count() }),
  expressions: scan => scan.select({ twice: expr`d * 2`, one: expr`1` }).where('i % 1000 = 1').toArray(),
  'an order': scan => scan.select('s').orderBy(desc('day'), 'd', 'i').limit(20).toArray(),
  aggregates: scan => scan.aggregate({ n: count(), some: count('d'), total: sum('i'), last: max('day') }),
  groups: async scan => (await scan.groups({ n: count() }, { groupBy: ['s', 'b'] })).orderBy('s', 'b').toArray(),
  'distinct rows': scan => scan.select('d').distinct().orderBy('d').toArray(),
  SQL: async t => (await query('select b, median(i) as m from t group by b order by b', { tables: { t } })).toArray(),
  'a sample': scan => scan.sample(40, { seed: 1 }).toArray(),
  'a copy of rows by position': async scan =>
    (await open(await writeBytes(scan.take([20_000, 7, 8])))).scan().toArray(),
  Arrow: async scan => (await toArrowTable(scan.tail(3))).toArray(),
  'a copy': async scan => (await open(await writeBytes(scan))).scan().where('i % 999 = 0').toArray(),
}

describe.each<[string, () => Promise<Dataset>]>([
  ['a file', () => readCsv(at('a.csv'))],
  ['a gzipped file', () => readCsv(at('a.csv.gz'))],
  ['a glob', () => readCsv(at('part-*.csv'))],
  ['a Blob with a byte-order mark', () => readCsv(new Blob(['\ufeff', bytes]))],
  ['UTF-16', () => readCsv(Buffer.from(`\ufeff${bytes}`, 'utf16le'))],
])('%s', async (_, read) => {
  const text = await read()
  test.each(Object.entries(STEPS))('takes %s', async (_, step) => {
    expect(await step(text.scan())).toEqual(await step(flat.scan()))
  })
})

test.each<[string, Step]>([
  ['a field', scan => scan.select('o.x').tail(30).toArray()],
  ['a field in a list', scan => scan.select('o.y.element.w', 'i').where('o.x = 2').limit(30).toArray()],
  ['the nulls of a struct', scan => scan.where('o is null').aggregate({ n: count() })],
  ['the nulls of a list', scan => scan.where('o.y is not null').aggregate({ n: count() })],
  ['a copy', STEPS['a copy']],
])('JSON gives %s', async (_, step) => {
  expect(await step((await readJson(at('b.jsonl'))).scan())).toEqual(await step((await open(at('b.parquet'))).scan()))
})

test('SQL opens text by its name', async () => {
  const scan = await query(`select count(*) as n, max(i) as last from '${at('a.csv.gz')}'`)
  expect(await scan.toArray()).toEqual([{ n: ROWS, last: 23_999n }])
})

test('a table takes a scan of text', async () => {
  const scan = (await readCsv(at('a.csv'))).scan().limit(5)
  const table = await (await createTable(at('table'), { schema: scan.schema })).append(scan)
  expect(await table.scan().toArray()).toEqual(await flat.scan().limit(5).toArray())
})

describe('a scan reads', async () => {
  let read = 0
  const text = await readCsv({
    size: bytes.length,
    read(offset, length) {
      read += length
      return bytes.subarray(offset, offset + length)
    },
  })
  async function costOf(step: Step): Promise<ScanStats> {
    let stats!: ScanStats
    read = 0
    await step(text.scan({ onStats: given => (stats = given) }))
    expect(stats.bytesRead).toBe(read)
    return stats
  }

  test('nothing for a count', async () => {
    expect(await costOf(scan => scan.aggregate({ n: count() }))).toMatchObject({ rows: ROWS, bytesRead: 0 })
  })

  test('only the piece that has its rows, as explain says', async () => {
    const sliced = (scan: Scan): Scan => scan.offset(15_000).limit(10)
    const { rows, bytesRead } = await costOf(scan => sliced(scan).toArray())
    expect([rows, bytesRead < bytes.length / 4]).toEqual([10, true])
    expect((await sliced(text.scan()).explain()).read).toMatchObject({ files: 1, bytes: bytesRead })
  })

  test('only the columns that it names', async () => {
    const typed = await readCsv(Buffer.from('a,b\n1,x\n'), { types: { b: 'int32' } })
    expect(await typed.scan().select('a').toArray()).toEqual([{ a: 1n }])
    await expect(typed.scan().toArray()).rejects.toThrow(/line 2, column b: "x" does not fit int32.*the option types/)
  })
})

test('lines of spaces among a single column of numbers shift no offset', async () => {
  const numbers = Array.from({ length: 150_000 }, (_, i) => (i % 1000 === 0 ? `  \n${i}\n` : `${i}\n`))
  const scan = (await readCsv(Buffer.from(`n\n${numbers.join('')}`))).scan()
  expect(await scan.offset(149_998).toArray()).toEqual([{ n: 149_998n }, { n: 149_999n }])
})

test('a file that has changed fails even a count', async () => {
  const text = await readCsv(folder.write('changing.csv', Buffer.from('a\n1\n')))
  writeFileSync(at('changing.csv'), 'a\n1\n2\n')
  await expect(text.scan().aggregate({ n: count() })).rejects.toThrow('has changed since it was opened')
})

test('a signal stops the survey, and a scan', async () => {
  const [survey, scan] = [new AbortController(), new AbortController()]
  const stopped = readCsv(gzipSync(bytes, { level: 0 }), {
    signal: survey.signal,
    onProgress: () => survey.abort('no'),
  })
  await expect(stopped).rejects.toBe('no')
  const rows = (await readCsv(bytes)).scan({ signal: scan.signal, onProgress: () => scan.abort('enough') })
  await expect(rows.where('i < 0').toArray()).rejects.toBe('enough')
})

test('what needs Parquet is refused', async () => {
  const text = await readCsv(at('a.csv'))
  for (const call of [text.metadata(), text.scan().plan().next(), text.scan().byteRange(0, 9).toArray()].map(done =>
    done.catch(error => error),
  ))
    expect(await call).toMatchObject({ code: 'UNSUPPORTED' })
})

test.each<[string, ReadCsvOptions, string]>([
  ['a\n03/04/2024\n', {}, "give dateOrder: 'dmy' or dateOrder: 'mdy', or types: { 'a': 'string' }"],
  ['a\n"1\n', {}, 'give quotes: false'],
  ['a\n1\n', { types: { b: 'string' } }, 'the option types: '],
  ['a\n1\n', { types: { a: 'text' as never } }, 'options.types has no type text'],
  ['a\n1\n', { delimiter: '::' }, 'options.delimiter must be one character'],
  ['a\n1\n', { encoding: 'klingon' }, 'options.encoding must be an encoding'],
])('a message about %j with %j names options, not flags', async (text, options, message) => {
  await expect(readCsv(Buffer.from(text), options)).rejects.toThrow(message)
})

describe('in a folder', () => {
  function folderOf(name: string, files: Record<string, string>): string {
    mkdirSync(at(name))
    for (const [file, text] of Object.entries(files)) writeFileSync(join(at(name), file), text)
    return at(name)
  }
  const rowsOf = async (dataset: Promise<Dataset>): Promise<unknown> => (await dataset).scan().toArray()

  test('what lies beside the data gives no rows', async () => {
    const notices = { 'README.md': '# Sales\nBy day\n', 'LICENSE.txt': 'Free\nto use\n' }
    const csv = folderOf('csv', { ...notices, 'a.csv': 'n\n1\n', b: 'n\n2\n', 'c.txt': 'n\n3\n', 'd.json': '{\n}' })
    expect(await rowsOf(readCsv(csv))).toEqual([{ n: 1n }, { n: 2n }, { n: 3n }])
    const json = folderOf('json', { ...notices, 'a.jsonl': '{"n":1}', 'b.log': '{"n":2}', 'c.csv': 'n\n3\n' })
    expect(await rowsOf(readJson(`${json}/*`))).toEqual([{ n: 1n }, { n: 2n }])
  })

  test('every file is read if none is named for the format', async () => {
    const json = folderOf('misnamed', { 'a.txt': '{"n":1}', 'b.txt': '{"n":2}' })
    expect(await rowsOf(readJson(json))).toEqual([{ n: 1n }, { n: 2n }])
  })
})
