// Bloom filters and dictionaries as another writer makes them. The answers come from DuckDB's table in memory.

import { join } from 'node:path'
import { expect, it } from 'vitest'
import { avg, count, max, min, open, sum } from '../../src/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { filtered } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'

const sql = await startDuckDb()
const path = join(tempFolder().path, 'duck.parquet')

// Each of the three row groups has its own ten values of k, and their ranges overlap.
await sql(`create table t as select
    id::int id, (k - 20)::tinyint i8, (k + 200)::utinyint u8, (k - 20)::int i32, (4000000000 + k)::uinteger u32,
    k - 5000000000 i64, 18000000000000000000::ubigint + k::ubigint u64, (k / 4)::float f32, (k / 10)::double f64,
    (k - 20.25)::decimal(9, 2) d9, (k - 20.25)::decimal(18, 2) d18, (k - 20.25)::decimal(30, 2) d30,
    date '2024-01-01' + k::int "day", timestamp '2024-01-01' + to_seconds(k) micros,
    (timestamp '2024-01-01' + to_seconds(k))::timestamp_ms millis, time '12:00:00' + to_seconds(k) clock,
    case when id % 7 > 0 then 'é' || k end "text", ('b' || k)::blob bytes,
    ('f0000000-0000-0000-0000-0000000000' || (k + 10))::uuid "uuid", {'k': k} nested
  from (select range id, range % 10 * 3 + range // 2048 k from range(6144))`)
await sql(`copy t to '${path}' (row_group_size 2048, bloom_filter_false_positive_ratio 0.0001)`)
const dataset = await open(path)

it.each([
  'i8 = -7',
  'u8 = 213',
  'i32 in (-7, -4, 1000)',
  'u32 = 4000000013',
  'i64 = -4999999987',
  'u64 = 18000000000000000013',
  'f32 = 3.25',
  'f64 = 1.3',
  'd9 = -7.25',
  'd18 = -7.25',
  "day = date '2024-01-14'",
  "micros = timestamp '2024-01-01 00:00:13'",
  "millis = '2024-01-01 00:00:13'",
  "clock = '12:00:13'",
  "text = 'é13'",
  "bytes = 'b13'",
  "uuid = 'f0000000-0000-0000-0000-000000000023'",
  'nested.k = 13',
])('reads one row group for %s', async filter => {
  const result = (await sql(`select id from t where ${filter} order by id`)).map(({ id }) => id)
  expect(result).not.toEqual([])
  const rowGroupsBy = async (bloomFilters: boolean, dictionaries: boolean): Promise<number> => {
    const run = await filtered(dataset, filter, { bloomFilters, dictionaries })
    expect(run.result).toEqual(result)
    return run.rowGroupsRead
  }
  expect({
    bloomFilters: await rowGroupsBy(true, false),
    dictionaries: await rowGroupsBy(false, true),
    neither: await rowGroupsBy(false, false),
  }).toEqual({ bloomFilters: 1, dictionaries: 1, neither: 3 })
})

it('aggregates as DuckDB does', async () => {
  const expected = await sql(`select text, count(*)::int n, sum(u64) big, sum(d30) exact, min("day") "first",
    max(id) "last", avg(i8) mean from t where id >= 1000 group by text`)
  const figures = {
    n: count(),
    big: sum('u64'),
    exact: sum('d30'),
    first: min('day'),
    last: max('id'),
    mean: avg('i8'),
  }
  const actual = await dataset
    .scan()
    .where('id >= 1000')
    .aggregate(figures, { groupBy: ['text'] })
  expect(new Set(actual)).toEqual(new Set(expected.map(row => ({ ...row, mean: expect.closeTo(Number(row.mean), 9) }))))
})
