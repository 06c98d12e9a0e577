import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { count, open } from '../../src/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'

const folder = tempFolder()
const sql = await startDuckDb()

const ROWS = 2500
const DAY_MILLIS = 86_400_000

/** Each column as SQL over the row number `i`, and as the value that this stands for. */
const COLUMNS: Record<string, [sql: string, value: (i: number) => unknown]> = {
  id: ['i::integer', i => i],
  wide: ['(i - 1000) * 3000000000000007', i => BigInt(i - 1000) * 3000000000000007n],
  unsigned: ['(18446744073709551615 - i)::ubigint', i => 2n ** 64n - 1n - BigInt(i)],
  flag: ['case when i % 5 > 0 then i % 3 = 0 end', i => (i % 5 > 0 ? i % 3 === 0 : null)],
  single: ['(i / 4)::float', i => i / 4],
  real: ['i / 7', i => i / 7],
  label: ["'kind ' || i % 4", i => `kind ${i % 4}`],
  text: ["case when i % 7 > 0 then 'naïve 😀 ' || i end", i => (i % 7 > 0 ? `naïve 😀 ${i}` : null)],
  bytes: ["encode('b' || i)", i => new TextEncoder().encode(`b${i}`)],
  price: ["('-' || i || '.25')::decimal(9, 2)", i => `-${i}.25`],
  huge: ["(i + 1 || '00000000000000000000.125')::decimal(38, 3)", i => `${i + 1}00000000000000000000.125`],
  day: ["date '1969-01-01' + i::integer", i => new Date((i - 365) * DAY_MILLIS).toISOString().slice(0, 10)],
  instant: ['make_timestamp((i - 1000) * 1000003)', i => BigInt(i - 1000) * 1000003n],
  nothing: ['null::integer', () => null],
  numbers: [
    'case when i % 6 > 0 then [nullif(n, 1)::integer for n in range(i % 4)] end',
    i => (i % 6 > 0 ? range(i % 4).map(n => (n === 1 ? null : n)) : null),
  ],
  point: [
    "case when i % 4 > 0 then {x: nullif(i % 3, 0)::integer, tags: ['t' || i]} end",
    i => (i % 4 > 0 ? { x: i % 3 || null, tags: [`t${i}`] } : null),
  ],
  lookup: ["map {'k' || i % 3: i::integer, 'none': null}", i => ({ [`k${i % 3}`]: i, none: null })],
}

const columns = Object.entries(COLUMNS)
const query = `select ${columns.map(([name, [text]]) => `${text} as "${name}"`)} from range(${ROWS}) t(i)`

describe.each(['v1', 'v2'])('Parquet %s from DuckDB', version => {
  it.each(['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD', 'BROTLI', 'LZ4_RAW'])('reads %s', async codec => {
    const path = join(folder.path, `${version}-${codec}.parquet`)
    await sql(`copy (${query}) to '${path}' (compression ${codec}, parquet_version ${version}, row_group_size 2048)`)

    const dataset = await open(path, { values: { timestamp: 'bigint' } })
    const { rowGroups } = await dataset.metadata()
    expect(rowGroups.map(({ columns }) => columns[0].metaData?.codec)).toEqual([codec, codec])
    expect(await dataset.scan().aggregate({ n: count() })).toEqual({ n: ROWS })

    const rows = await dataset.scan().toArray()
    for (const [name, [, value]] of columns) {
      const found = rows.map(row => row[name])
      expect(found, name).toEqual(range(ROWS).map(value))
    }
  })
})

it('reads a file of no rows', async () => {
  const path = join(folder.path, 'no-rows.parquet')
  await sql(`copy (${query} limit 0) to '${path}'`)
  const dataset = await open(path)
  expect(dataset.schema.root.children.map(({ name }) => name)).toEqual(Object.keys(COLUMNS))
  expect(await dataset.scan().toArray()).toEqual([])
})
