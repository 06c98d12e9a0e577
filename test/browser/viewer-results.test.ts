// The rows behind the grid, without a page.

import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { openTable } from '../../src/iceberg/index.js'
import { readCsv } from '../../src/import/index.js'
import { open } from '../../src/index.js'
import type { Table } from '../../src/scan/table.js'
import { type Query, resultOf } from '../../viewer/data/query.js'
import { RowIndex } from '../../viewer/data/row-index.js'
import { startDuckDb } from '../support/duckdb.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { tempFolder } from '../support/temp-folder.js'

const temp = tempFolder()
const sql = await startDuckDb()
const [parquet, csv, nested] = ['a.parquet', 'a.csv', 'nested.parquet'].map(name => join(temp.path, name))
await sql(`CREATE TABLE data AS SELECT i AS id, i * 7919 % 101 AS "#", 'c' || i % 7 AS city FROM range(5000) AS t(i)`)
await sql(`COPY data TO '${parquet}' (ROW_GROUP_SIZE 2048); COPY data TO '${csv}'`)
await sql(`COPY (SELECT {'a': id % 3, 'b': 'x' || id % 3} AS s, [id % 3, 9] AS l FROM data) TO '${nested}'`)

const TABLES = {
  Parquet: (await open(parquet)).scan().description.table,
  CSV: (await readCsv(csv)).scan().description.table,
}

/** Reads a few rows at a time, and the columns backwards, as no run of the whole query would. */
async function rowsOf(table: Table, query: Query): Promise<string[][]> {
  const index = await RowIndex.of(await resultOf({ table }, query))
  while (!index.isComplete) await index.advance()
  const columns = [...index.fields.keys()].reverse()
  const rows: string[][] = []
  for (let start = 0; start < index.rowCount; start += 1500) {
    const end = Math.min(start + 1500, index.rowCount)
    const values = (await index.read(start, end, columns, new AbortController().signal)).reverse()
    rows.push(...values[0].map((_, row) => values.map(column => String(column[row]))))
  }
  expect(rows).toHaveLength(index.rowCount)
  return rows
}

const by = (column: string, descending = false) => [{ column, descending }]

describe.each(Object.entries(TABLES))('the rows of %s', (_, table) => {
  it.each<[Query, string?]>([
    [{ filter: 'id < 0' }, 'FROM data WHERE false'],
    [{ filter: '1 = 1', order: by('#', true) }, 'FROM data ORDER BY "#" DESC, id'],
    [
      { columns: ['-id AS id', 'city'], filter: 'id > 9', order: by('id') },
      'SELECT -id, city FROM data WHERE id > 9 ORDER BY 1',
    ],
    [{ columns: ['*, 1 AS one'] }, 'SELECT *, 1 AS one FROM data'],
    [{ sql: 'SELECT * FROM data LIMIT 0' }],
    [{ sql: 'SELECT * FROM data OFFSET 9000' }],
    [{ sql: 'SELECT id, id AS again FROM data LIMIT 3000 OFFSET 2040' }],
    [{ sql: 'SELECT id FROM data WHERE 1 = 1 LIMIT 5 OFFSET 7' }],
    [{ sql: `SELECT city, "#" FROM data WHERE city > 'c2' LIMIT 2000 OFFSET 1100` }],
    [{ sql: 'SELECT city FROM data ORDER BY "#", id DESC OFFSET 4000' }],
    [{ sql: 'SELECT city, count(*) AS n FROM data WHERE id < 0 GROUP BY city' }],
    [{ sql: 'SELECT city, count(*) AS n FROM data GROUP BY city HAVING n > 714 ORDER BY city DESC' }],
    [
      { sql: 'SELECT city, sum(id) FROM data GROUP BY 1', order: by('sum(id)', true) },
      'SELECT city, sum(id) FROM data GROUP BY 1 ORDER BY 2 DESC',
    ],
  ])('%j', async (query, same = query.sql) => {
    const expected = (await sql(same as string)).map(row => Object.values(row).map(String))
    expect(await rowsOf(table, query)).toEqual(expected)
  })
})

it('computes groups once, for every order and for any values', async () => {
  let runs = 0
  const table: Table = {
    ...TABLES.Parquet,
    list(...given) {
      runs++
      return TABLES.Parquet.list(...given)
    },
  }
  const query = { sql: 'SELECT id % 999 AS bucket, max(id) AS most FROM data GROUP BY 1' }
  const shown = await rowsOf(table, query)
  await rowsOf(table, { ...query, order: by('most') })
  const saved = await (await resultOf({ table }, query, { values: { int64: 'number' } })).toArray()
  expect(saved).toEqual(shown.map(([bucket, most]) => ({ bucket: Number(bucket), most: Number(most) })))
  expect(runs).toBe(1)
  // The next query lets them go.
  await resultOf({ table }, {})
  await resultOf({ table }, query)
  expect(runs).toBe(2)
})

it('holds nested values', async () => {
  const { table } = (await open(nested, { values: { int64: 'number' } })).scan().description
  const result = await resultOf({ table }, { sql: 'SELECT DISTINCT s, l, s.a FROM data', order: by('a', true) })
  expect(await result.select('s.b', 'l').toArray()).toEqual([2, 1, 0].map(i => ({ s: { b: `x${i}` }, l: [i, 9] })))
})

it('leaves out the rows of a table that are deleted here and there', async () => {
  const ids = Array.from({ length: 6000 }, (_, id) => id)
  const builder = new TableBuilder({ fields: [field(1, 'id', 'int')] })
  const file = builder.dataFile(
    ids.map(id => ({ id })),
    { write: { rowGroupRows: 2500 } },
  )
  builder.commit({ add: [file] })
  builder.commit({ add: [builder.positionDeletes([[file, ids.filter(id => id % 3 === 0)]])] })
  const { table } = (await openTable(builder.writeTo(join(temp.path, 'deletes')))).scan().description
  const live = ids.filter(id => id % 3 !== 0).map(id => [String(id)])
  expect(await rowsOf(table, {})).toEqual(live)
  expect(await rowsOf(table, { filter: 'id % 2 = 0' })).toEqual(live.filter(([id]) => Number(id) % 2 === 0))
})
