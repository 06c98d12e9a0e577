import { join } from 'node:path'
import { expect, it } from 'vitest'
import { expr, open } from '../../src/index.js'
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
  const { histogram } = profiles[name]
  expect(histogram.length).toBeGreaterThan(12)
  for (const [i, { from, count }] of histogram.entries()) {
    const below = histogram[i + 1] ? `and ${name} < '${histogram[i + 1].from}'` : ''
    const [{ n }] = await sql(`select count(*)::int as n from '${path}' where ${name} >= '${from}' ${below}`)
    expect(count).toBe(n)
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
  expect(floats.histogram).toEqual(
    range(16).map(from => ({ from, to: from + 1, count: from === 0 || from === 15 ? 2 : 1 })),
  )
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

/** Checks each bin against DuckDB's count of `value` in the rows of `source`. */
async function expectBins({ histogram, isExact }, value, source, type = 'double') {
  expect(isExact).toBe(false)
  const edge = at => `'${at instanceof Date ? at.toISOString() : at}'::${type}`
  const counts = histogram.map(
    ({ from, to }, i) =>
      `count(*) filter (${value} >= ${edge(from)} and ${value} ${i < 15 ? '<' : '<='} ${edge(to)})::int as n${i}`,
  )
  const [expected] = await sql(`select ${counts} from ${source}`)
  expect(histogram.map(({ count }) => count)).toEqual(Object.values(expected))
  expect(histogram).toHaveLength(16)
}

const SKEWED = {
  tail: ['if(i % 9973 = 0, i, i / 1000)::double', 'double'],
  wild: ["case i % 50 when 0 then 'nan' when 1 then 'inf' when 2 then '-inf' else sqrt(i) end::double", 'double'],
  single: ['if(i % 7 = 0, null, ln(i + 1))::float', 'float'],
  close: ['(1e15 + i / 8)::double', 'double'],
  wide: ['(i * i - 5000)::decimal(38,3)', 'decimal(38,3)'],
  moment: ["timestamp '1969-12-31' + to_milliseconds(i * i)", 'timestamp'],
  clock: ["time '00:00' + to_microseconds(i * i)", 'time'],
}
const skewed = `${path}.skewed.parquet`
const skewedColumns = Object.entries(SKEWED).map(([name, [value]]) => `${value} as ${name}`)
await sql(`copy (select i, ${skewedColumns} from range(40000) t(i)) to '${skewed}' (format parquet)`)

it.each(Object.entries(SKEWED))('counts the bins of many distinct values exactly: %s', async (name, [, type]) => {
  const scan = (await open(skewed, { values: { timestamp: 'string' } })).scan().select(name)
  await expectBins((await profile(scan))[0], name, `'${skewed}'`, type)
  const [sliced] = await profile(scan.where('i % 3 > 0').offset(100).limit(20_000))
  await expectBins(sliced, name, `(from '${skewed}' where i % 3 > 0 limit 20000 offset 100)`, type)
})

it('spans the finite values with its bins, and bins a sample', async () => {
  const scan = (await open(skewed)).scan()
  const [{ histogram }] = await profile(scan.select('wild'))
  expect([histogram[0].from, histogram[15].to]).toEqual([Math.sqrt(3), Math.sqrt(39_999)])
  const sample = scan.select('i', 'tail').sample(15_000)
  const rows = (await sample.toArray()).map(({ i }) => i)
  await expectBins((await profile(sample))[1], 'tail', `'${skewed}' where i in (select unnest([${rows}]))`)
})

it('reads again only the columns that it could not keep, and reports one run', async () => {
  const large = `${path}.large.parquet`
  const few = range(16).map(n => `(i % 2)::double as few${n}`)
  await sql(
    `copy (select ${few}, {'a': sqrt(i), 'b': 'b'} as s, i from range(600000) t(i)) to '${large}' (format parquet)`,
  )
  const dataset = await open(large)
  const [once, twice, progress] = [[], [], []]
  const columns = [...range(16).map(n => `few${n}`), 's.a', { square: expr`i * i` }]
  for await (const _ of dataset
    .scan({ onStats: stats => once.push(stats) })
    .select(...columns)
    .batches());
  const scan = dataset.scan({ onStats: stats => twice.push(stats), onProgress: ({ rows }) => progress.push(rows) })
  const [root, square] = (await profile(scan.select(...columns))).slice(16)
  await expectBins(root, 's.a', `'${large}'`)
  await expectBins(square, 'i * i', `'${large}'`, 'bigint')
  expect(twice).toMatchObject([{ rows: 600_000, filesRead: 1 }])
  expect(twice[0].pagesRead).toBeGreaterThan(once[0].pagesRead)
  expect(twice[0].pagesRead).toBeLessThan(1.5 * once[0].pagesRead)
  expect(progress).toEqual(progress.toSorted((a, b) => a - b))
})

it.each([
  ['all rows', scan => scan, ''],
  ['some rows', scan => scan.where('i % 11 > 2').offset(7).limit(999), 'where i % 11 > 2 limit 999 offset 7'],
])('describes the lists, maps and structs of %s', async (_, narrow, clause) => {
  const nested = `${path}.nested.parquet`
  await sql(`copy (select i,
    if(i % 3 = 0, null, range(i % 5)) as l,
    if(i % 4 = 0, null, {'m': if(i % 7 = 0, map {}, map {'k': i, 'n': null})}) as s
    from range(3000) t(i)) to '${nested}' (format parquet)`)
  const [element, key, value] = await profile(narrow((await open(nested)).scan().select('l', 's')))
  const figuresOf = async (column, length) => {
    const [{ min, max, ...counts }] = await sql(`select count(${column})::int as values,
      count_if(${column} is null)::int as nulls, count_if(${length} = 0)::int as empty, sum(${length})::int as elements,
      min(${length})::int as min, max(${length})::int as max from (from '${nested}' ${clause})`)
    return { column, ...counts, lengths: { min, max } }
  }
  const [list, map] = [await figuresOf('l', 'len(l)'), await figuresOf('s.m', 'cardinality(s.m)')]
  expect(element).toMatchObject({ values: list.elements, nulls: 0, containers: [list] })
  const struct = { column: 's', type: 'struct', values: map.values, nulls: map.nulls, lengths: null }
  expect(key.containers).toMatchObject([struct, map])
  expect(value).toMatchObject({ values: map.elements / 2, nulls: map.elements / 2 })
})

it('counts a required field of a null struct as null', async () => {
  const file = w.writeParquet([w.optional('s', w.group(w.required('a', w.INT32)))], [{ s: { a: 5 } }, { s: null }])
  expect(await profile((await open(file)).scan())).toMatchObject([{ values: 1, nulls: 1, min: 5 }])
})

it('divides a wide range of integers evenly, and a narrow one into bins of a whole width', async () => {
  const startsOf = async values => (await profileOf(w.INT32, values))[0].histogram.map(({ from }) => from)
  expect(await startsOf([...range(9), 3208])).toEqual(range(16).map(i => Math.ceil(i * 200.5)))
  expect(await startsOf(range(25))).toEqual(range(13).map(i => 2 * i))
})
