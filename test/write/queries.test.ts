// Scans that compute, sort or group, as sources of Parquet and Arrow, and under inspection.

import { tableFromIPC } from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { count, desc, expr, InvalidArgumentError, max, open, type Scan, sum } from '../../src/index.js'
import { info, profile, verify } from '../../src/inspect/index.js'
import { query } from '../../src/sql/index.js'
import { writeBytes } from '../../src/write/index.js'
import { everyType, SAMPLES } from '../arrow/every-type.js'
import { ipcOf, typesOf } from '../arrow/reading.js'
import { startDuckDb } from '../support/duckdb.js'
import { expectFailure, range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const folder = tempFolder()
const duckDb = await startDuckDb()
const textOf = (scan: Scan) => new Response(scan.jsonLines()).text()
const copyOf = async (scan: Scan) => (await open(await writeBytes(scan, { int96Unit: 'nanos' }))).scan()

describe.each(Object.keys(SAMPLES))('a column of the type of %s', name => {
  const hasOrder = !['nothing', 'span', 'point', 'grid', 'names', 'numbers'].includes(name)

  test('is written as it is, however the scan came by it', async () => {
    const source = (await open(everyType())).scan()
    const column = expr.column(name)
    const plain = (await copyOf(source.select({ v: column }))) as Scan
    expect(await textOf(plain)).toBe((await textOf(source.select(name))).replaceAll(`{"${name}":`, '{"v":'))
    const scans: Scan<unknown, unknown>[] = [
      source.select({ v: column }).orderBy('flag'),
      source.select('flag', { v: column }).distinct().orderBy('flag').select('v'),
    ]
    if (hasOrder) {
      const groups = await source.groups({ v: max(name) }, { groupBy: ['flag'] })
      scans.push(source.select({ v: expr`CASE WHEN flag THEN ${column} END` }), groups.orderBy('flag').select('v'))
    }
    const arrowOf = async (scan: Scan) => {
      const table = tableFromIPC(await ipcOf(scan, { dictionaries: false }))
      return [typesOf(table), table.numRows, table.getChildAt(0).nullCount]
    }
    for (const scan of scans as Scan[]) {
      expect(await textOf(await copyOf(scan))).toBe(await textOf(plain))
      // Bytes that are computed have no fixed length.
      if (name !== 'triple') expect(await arrowOf(scan)).toEqual(await arrowOf(plain))
    }
  })
})

const schema = [
  w.required('id', w.INT64),
  w.optional('price', w.decimal(9, 2, 'INT32')),
  w.required('name', w.STRING),
  w.required('stops', w.listOf(w.required('element', w.group(w.required('x', w.INT32), w.optional('y', w.STRING))))),
]
const rows = range(30).map(i => ({
  id: BigInt(i),
  price: i % 7 === 0 ? null : `${i}.25`,
  name: 'abc'[i % 3],
  stops: range(i % 3).map(x => ({ x, y: `y${i}` })),
}))
const path = folder.write(
  'lines.parquet',
  w.writeParquet(schema, rows, { rowGroupRows: 10, statistics: true, dictionary: 'RLE_DICTIONARY' }),
)
const lines = (await open(path)).scan()

test.each([
  "select id * 2 a, id / 4 b, price * price * price c, upper(name) d, id > 3 e, null f, stops[2] g, 'k' h, 1.5 i from $t order by id desc",
  'select name, count(*) n, count(distinct price) d, sum(price) p, avg(id) a, median(id) m from $t group by name order by name',
  'select distinct id % 4 as name, name as id from $t order by 1, 2',
])('DuckDB reads back its own answer to %s', async text => {
  const sql = text.replace('$t', `'${path}'`)
  const copy = folder.write('copy.parquet', await writeBytes(await query(sql)))
  expect(await duckDb(`select * from '${copy}'`)).toEqual(await duckDb(sql))
})

describe('a sum of integers', () => {
  test('is INT64, with its sign and its nulls', async () => {
    const groups = await lines.groups({ s: sum(expr`-id`, { where: "name <> 'b'" }) }, { groupBy: ['name'] })
    const scan = groups.orderBy('name').select('s')
    const copy = folder.write('sums.parquet', await writeBytes(scan))
    expect(await duckDb(`select s, typeof(s) t from '${copy}'`)).toEqual(
      [-135n, null, -155n].map(s => ({ s, t: 'BIGINT' })),
    )
    expect([...tableFromIPC(await ipcOf(scan)).getChild('s')]).toEqual([-135n, null, -155n])
  })

  test('that is too large for that is an error, whose remedy works', async () => {
    const scan = await lines.groups({ s: sum(expr`id * 0 + 4611686018427387904`) })
    for (const output of [writeBytes, ipcOf])
      await expectFailure(output(scan), InvalidArgumentError, /column s: 138350580552821637120 does not fit INT64/)
    const copy = folder.write('wide.parquet', await writeBytes(scan.select({ s: expr`CAST(s AS DECIMAL(38,0))` })))
    expect(await duckDb(`select s::varchar s from '${copy}'`)).toEqual([{ s: '138350580552821637120' }])
  })
})

test("Arrow's dictionaries follow a column to its new name", async () => {
  const scan = lines.select({ label: expr`name`, name: expr`name || '!'`, id: expr`'text'` }) as Scan
  expect(typesOf(tableFromIPC(await ipcOf(scan)))).toEqual({
    label: 'Dictionary<Int32, Utf8>',
    name: 'Utf8',
    id: 'Utf8',
  })
})

test('an INT96 gets its unit under a new name, and among distinct rows', async () => {
  const scan = (await open(everyType())).scan().select({ at: expr`legacy` })
  for (const each of [scan, scan.distinct().limit(5)])
    expect(String((await open(await writeBytes(each))).schema)).toMatch(/int64 at \(TIMESTAMP\(NANOS/)
})

test('groups are inspected by the files and columns that they are made of, and profiled by their values', async () => {
  const groups = await lines.groups({ total: sum('id') }, { groupBy: ['name'] })
  expect((await info(groups)).columns.map(({ column }) => column)).toEqual(['id', 'name'])
  expect((await verify(groups)).checked).toMatchObject({ files: 1, rows: 30 })
  expect((await profile(groups))[1]).toMatchObject({ column: 'total', values: 3, min: 135n, max: 155n })
})

describe('explain', () => {
  test('counts the keys of an order as read, and no saving by its limit', async () => {
    const plan = await lines.select({ twice: expr`price * 2` }).orderBy(desc('name')).limit(1).explain()
    expect(plan.schema.root.children.map(({ name }) => name)).toEqual(['twice'])
    expect(plan.steps).toEqual(['ORDER BY name DESC', 'LIMIT 1', 'SELECT price * 2 AS twice'])
    expect(plan.read).toEqual((await lines.select('price', 'name').explain()).read)
  })

  test('shows what groups are made of, and what is made of them', async () => {
    const groups = await lines.where('id + 1 > 20').groups({ n: count() }, { groupBy: [{ big: expr`upper(name)` }] })
    const plan = await groups.where('n > 3').limit(1).explain()
    expect(plan.steps).toEqual(['GROUP BY upper(name) AS big', 'AGGREGATE n', 'WHERE n > 3', 'LIMIT 1'])
    expect(plan).toMatchObject({ filters: { pushedDown: ['(id + 1) > 20'] }, read: { files: 1, rowGroups: 1 } })
  })
})
