// More groups than the calling thread lets wait, so that it merges them while tasks still run.

import { expect, it } from 'vitest'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { marquet } from './built.js'

const { count, max, min, open, sum } = marquet
const path = `${tempFolder().path}/groups.parquet`
const sql = await startDuckDb()
await sql(`copy (
  select nullif(i * 7919 % 20011, 5)::int - 9000 as small, 'k' || i % 3 as text, (i % 9 - 4.5)::double as half,
    nullif(i % 5, 0)::bigint * 1000000000000000000 as large, (i::hugeint * 10000000000000000000)::decimal(38, 0) as wide
  from range(150000) t(i)
) to '${path}' (row_group_size 30000)`)

it('refuses groups that outgrow the memory, without trying smaller batches', async () => {
  let reports = 0
  const scan = (await open(path, { limits: { memoryBytes: 3e6 } })).scan({
    threads: 1,
    batchSize: 2000,
    onProgress: () => reports++,
  })
  await expect(scan.aggregate({ total: sum('half') }, { groupBy: ['small', 'wide'] })).rejects.toThrow(
    /groups.*memoryBytes/,
  )
  expect(reports).toBeLessThan(15)
})

it('reports each batch of an aggregate once', async () => {
  const reported: number[] = []
  await (await open(path))
    .scan({ threads: 1, onProgress: ({ rows }) => reported.push(rows) })
    .aggregate({ total: sum('half') })
  const ends = await sql(`select (sum(row_group_num_rows) over (order by row_group_id))::int as rows
    from parquet_metadata('${path}') where column_id = 0 order by 1`)
  expect(reported).toEqual(ends.map(({ rows }) => rows))
})

it.each([1, 2])('gives what DuckDB does, on %i threads', async threads => {
  const aggregates = {
    n: count('large'),
    total: sum('large'),
    halves: sum('half'),
    low: min('wide'),
    high: max('half'),
  }
  const groups = await (await open(path)).scan({ threads }).aggregate(aggregates, { groupBy: ['small', 'text'] })
  const expected =
    await sql(`select small::text, text, count(large)::text, sum(large)::text, sum(half), min(wide)::text, max(half)
    from '${path}' group by small, text`)
  const linesOf = (rows: object[]) => rows.map(row => Object.values(row).map(String).join(' ')).sort()
  expect(groups.length).toBeGreaterThan(60_000)
  expect(linesOf(groups).join('\n') === linesOf(expected).join('\n')).toBe(true)
})
