import { join } from 'node:path'
import { expect, it } from 'vitest'
import { open } from '../../src/index.js'
import { profile } from '../../src/inspect/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const sql = await startDuckDb()
const path = join(tempFolder().path, 'profiled.parquet')
const COLUMNS = {
  id: 'i - 70000',
  unsigned: '18446744073709551615::ubigint - (i % 1000)::ubigint',
  price: 'if(i % 10 = 0, null, (i % 777) / 4)::decimal(30,2)',
  day: "date '1969-12-01' + (i % 400)::int",
  flag: 'i % 4 = 0',
  kind: "['a', 'a', 'é', null][i % 4 + 1]",
  token: "if(i % 5 = 0, 'common', md5(i::text))",
}
const selected = Object.entries(COLUMNS).map(([name, value]) => `${value} as ${name}`)
await sql(`copy (select ${selected} from range(200000) t(i)) to '${path}' (row_group_size 60000)`)
const profiles = Object.fromEntries((await profile((await open(path)).scan())).map(one => [one.column, one]))
const profileOf = async (type, values) =>
  await profile(
    (
      await open(
        w.writeParquet(
          [w.optional('v', type)],
          values.map(v => ({ v })),
        ),
      )
    ).scan(),
  )

it.each(Object.keys(COLUMNS))('agrees with DuckDB on %s', async name => {
  const [expected] = await sql(
    `select count(${name})::int as n, count(distinct ${name})::int as d, min(${name}) as min, max(${name}) as max from '${path}'`,
  )
  const { distinct, isExact } = profiles[name]
  expect(profiles[name]).toMatchObject({
    values: expected.n,
    nulls: 200_000 - expected.n,
    min: expected.min,
    max: expected.max,
  })
  expect(isExact).toBe(expected.d <= 8192)
  expect(Math.abs(distinct / expected.d - 1)).toBeLessThanOrEqual(isExact ? 0 : 0.03)
})

it.each(['id', 'unsigned', 'price', 'day'])('bins %s as DuckDB counts it', async name => {
  const { histogram, isExact } = profiles[name]
  expect(histogram.length).toBeGreaterThan(12)
  for (const [i, { from, count }] of histogram.entries()) {
    const below = histogram[i + 1] ? `and ${name} < '${histogram[i + 1].from}'` : ''
    const [{ n }] = await sql(`select count(*)::int as n from '${path}' where ${name} >= '${from}' ${below}`)
    expect(Math.abs(count / n - 1)).toBeLessThanOrEqual(isExact ? 0 : 0.15)
  }
})

it('gives the commonest values, and of many only those that stand out', () => {
  expect(profiles.kind.commonest).toEqual([
    { value: 'a', count: 100_000 },
    { value: 'é', count: 50_000 },
  ])
  expect(profiles.token.commonest.map(({ value }) => value)).toEqual(['common'])
  expect(profiles.token.commonest[0].count / 40_000).toBeCloseTo(1, 1)
})

it('puts NaN last, and leaves it and the infinities out of the bins', async () => {
  const [floats] = await profileOf(w.DOUBLE, [Number.NaN, Number.NEGATIVE_INFINITY, -0, ...range(17)])
  expect(floats).toMatchObject({ min: Number.NEGATIVE_INFINITY, max: Number.NaN, distinct: 19 })
  expect(floats.histogram).toEqual(range(16).map(from => ({ from, count: from === 0 || from === 15 ? 2 : 1 })))
})

it('counts the elements of lists, and describes a column of nulls', async () => {
  const [element] = await profileOf(w.listOf(w.optional('element', w.INT32)), [[1, null, 3], [], null, [3]])
  expect(element).toMatchObject({ column: 'v.element', values: 3, nulls: 1, distinct: 2, min: 1, max: 3 })
  expect(await profileOf(w.INT32, [null])).toMatchObject([
    { values: 0, nulls: 1, distinct: 0, min: null, commonest: [] },
  ])
})

it('keeps to the rows and columns of the scan', async () => {
  const scan = (await open(path)).scan().select('id').where('id >= 0').limit(5)
  expect(await profile(scan)).toMatchObject([{ column: 'id', values: 5, min: 0n, max: 4n }])
})

it('is exact up to 8,192 values, and close at each size past that', async () => {
  const sizes = [8192, 8193, 20_000, 45_000, 60_000]
  const columns = sizes.flatMap(size => [`i % ${size} as n${size}`, `(i % ${size})::text as t${size}`])
  await sql(`copy (select ${columns} from range(70000) t(i)) to '${path}.sizes' (format parquet)`)
  for (const { column, distinct, isExact } of await profile((await open(`${path}.sizes`)).scan())) {
    const size = Number(column.slice(1))
    expect(isExact).toBe(size === 8192)
    expect(Math.abs(distinct / size - 1)).toBeLessThanOrEqual(isExact ? 0 : 0.025)
  }
})

it('keeps what it counted before the values became too many', async () => {
  await sql(
    `copy (select if(i < 90000, 'early', i::text) as v from range(120000) t(i)) to '${path}.late' (format parquet)`,
  )
  const [{ commonest }] = await profile((await open(`${path}.late`)).scan())
  expect(commonest.map(({ value }) => value)).toEqual(['early'])
  expect(commonest[0].count / 90_000).toBeCloseTo(1, 1)
})

it("finds the ends of a type's range", async () => {
  const [least, greatest] = [-(2n ** 63n), 2n ** 63n - 1n]
  expect(await profileOf(w.INT64, [null, greatest])).toMatchObject([{ min: greatest, max: greatest }])
  expect(await profileOf(w.INT64, [least, null])).toMatchObject([{ min: least, max: least }])
  expect(await profileOf(w.DOUBLE, [Number.NaN, null])).toMatchObject([{ min: Number.NaN, max: Number.NaN }])
})
