import { describe, expect, it } from 'vitest'
import { type Aggregate, avg, count, InvalidArgumentError, max, min, open, sum } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { expectFailure, range } from '../support/reading.js'
import { measure, type Pushdown } from '../support/scanning.js'
import * as w from '../support/writer/index.js'

const schema = [
  w.required('id', w.INT32),
  w.optional('name', w.STRING),
  w.required('tens', w.INT32),
  w.required('day', w.DATE),
  w.required('ratio', w.DOUBLE),
  w.optional('tags', w.listOf(w.required('element', w.INT32))),
]
const rows = range(40).map(id => ({
  id,
  name: id % 4 ? `n${10 + id}` : null,
  tens: Math.floor(id / 10),
  day: `${2000 + id}-01-01`,
  ratio: id / 2,
  tags: [],
}))
/** Four row groups, of one page in each column. */
const file = w.writeParquet(schema, rows, { rowGroupRows: 10, statistics: true })

const figures = (aggregates: Record<string, Aggregate>, filter = 'true', pushdown?: Pushdown) =>
  measure(file, scan => scan.where(filter).aggregate(aggregates), { pushdown })

describe('from footers', () => {
  const aggregates = { n: count(), named: count('name'), first: min('name'), last: max('day') }

  it('come counts and bounds, unless that is switched off', async () => {
    const result = { n: 40, named: 30, first: 'n11', last: '2039-01-01' }
    expect(await figures(aggregates)).toMatchObject({ result, rows: 40, pagesRead: 0 })
    for (const pushdown of [false, { aggregate: false }, { statistics: false }])
      expect(await figures(aggregates, 'true', pushdown)).toMatchObject({ result, rows: 40, pagesRead: 8 })
    expect(await figures(aggregates, 'true', { date: false })).toMatchObject({ result, pagesRead: 4 })
  })

  it('come the row groups that a filter passes whole', async () => {
    const result = { n: 25, named: 19, first: 'n25', last: '2039-01-01' }
    expect(await figures(aggregates, 'id >= 15')).toMatchObject({ result, rows: 25, rowGroupsRead: 1 })
  })

  it("leave only a sum's column to be read", async () => {
    expect(await figures({ ...aggregates, total: sum('id') })).toMatchObject({ result: { total: 780n }, pagesRead: 4 })
  })

  it('come groups that fill whole row groups', async () => {
    const { result, pagesRead } = await measure(file, scan => scan.aggregate({ top: max('id') }, { groupBy: ['tens'] }))
    expect(new Set(result)).toEqual(new Set(range(4).map(tens => ({ tens, top: 10 * tens + 9 }))))
    expect(pagesRead).toBe(0)
  })

  it('come the bounds of floats only where NaNs are counted', async () => {
    const counted = w.writeParquet(schema, rows, { statistics: true, nanCounts: true })
    const result = { top: 19.5 }
    expect(await figures({ top: max('ratio') })).toMatchObject({ result, pagesRead: 4 })
    expect(await measure(counted, scan => scan.aggregate({ top: max('ratio') }))).toMatchObject({
      result,
      pagesRead: 0,
    })
  })
})

it('over no rows, counts 0, gives null for the rest, and has no groups', async () => {
  const aggregates = { n: count(), low: min('id'), high: max('name'), total: sum('id'), mean: avg('ratio') }
  for (const filter of ['false', 'id > 99', "name = 'n111'"]) {
    expect((await figures(aggregates, filter)).result).toEqual({ n: 0, low: null, high: null, total: null, mean: null })
    const scan = (await open(file)).scan().where(filter)
    expect(await scan.aggregate(aggregates, { groupBy: ['tens'] })).toEqual([])
  }
})

it.each<[string, w.LeafType, unknown[], unknown]>([
  ['INT64 past 2^63', w.INT64, [2n ** 63n - 1n, 2n ** 63n - 1n, 2n], 2n ** 64n],
  ['UINT64 past 2^64', w.UINT64, [2n ** 64n - 1n, 2n ** 64n - 1n, 2n], 2n ** 65n],
  ['decimals past their precision', w.decimal(3, 2, 'INT32'), ['-9.99', '-9.99', '-0.02'], '-20.00'],
  ['doubles that cancel', w.DOUBLE, [1e100, 1, -1e100], 1],
  ['an infinity', w.DOUBLE, [1, Number.POSITIVE_INFINITY, 1], Number.POSITIVE_INFINITY],
  ['opposite infinities', w.FLOAT, [Number.NEGATIVE_INFINITY, 1, Number.POSITIVE_INFINITY], Number.NaN],
])('sums %s, within a row group and across several', async (_, type, values, total) => {
  for (const rowGroupRows of [1, 3]) {
    const dataset = await open(fileOf(w.required('x', type), values, { rowGroupRows }))
    expect(await dataset.scan().aggregate({ total: sum('x') })).toEqual({ total })
  }
})

it('makes one group of NaNs, one of zeros and one of nulls', async () => {
  const dataset = await open(fileOf(w.optional('x', w.DOUBLE), [0, Number.NaN, null, -0, Number.NaN, null]))
  const groups = await dataset.scan().aggregate({ n: count() }, { groupBy: ['x'] })
  expect(new Set(groups)).toEqual(new Set([0, Number.NaN, null].map(x => ({ x, n: 2 }))))
})

it('keeps thousands of groups apart as its tables grow', async () => {
  const many = range(6000).map(id => ({ id: id % 3000, name: `n${id % 1000}` }))
  const dataset = await open(w.writeParquet(schema.slice(0, 2), many, { rowGroupRows: 4000 }))
  const groups = await dataset.scan({ batchSize: 100 }).aggregate({ n: count() }, { groupBy: ['name', 'id'] })
  expect(groups.sort((a, b) => Number(a.id) - Number(b.id))).toEqual(many.slice(0, 3000).map(row => ({ ...row, n: 2 })))
})

it('keeps texts apart in a table that has outgrown the cache', async () => {
  const texts = range(40_000).map(i => String(i).padStart(i % 40, 'x'))
  const names = range(80_000).map(i => ({ name: i % 1000 === 0 ? null : texts[(i * 7919) % texts.length] }))
  const expected = new Map<string | null, number>()
  for (const { name } of names) expected.set(name, (expected.get(name) ?? 0) + 1)
  const dataset = await open(w.writeParquet([schema[1]], names))
  const groups = await dataset.scan().aggregate({ n: count() }, { groupBy: ['name'] })
  expect(groups.length).toBe(expected.size)
  expect(groups.filter(({ name, n }) => expected.get(name as string | null) !== n)).toEqual([])
})

it('gives bounds and group keys in the form that `values` asks for', async () => {
  const dataset = await open(file, { values: { date: 'date' } })
  const day = new Date('2000-01-01')
  const scan = dataset.scan().where('id = 0')
  expect(await scan.aggregate({ first: min('day') }, { groupBy: ['day'] })).toEqual([{ day, first: day }])
})

it.each<[unknown, unknown, RegExp]>([
  [{ x: sum('name') }, undefined, /sum takes numbers, not name/],
  [{ x: avg('day') }, undefined, /avg takes numbers, not day/],
  [{ x: min('tags') }, undefined, /min takes .* not tags/],
  [{ x: count('tags.element') }, undefined, /lies in the list tags/],
  [{ x: max('nam') }, undefined, /the nearest is name/],
  [{ x: 'count' }, undefined, /made by count/],
  [{ x: { fn: 'sum' } }, undefined, /a column/],
  [[count()], undefined, /an object/],
  [{ n: count() }, ['tags'], /cannot be grouped by tags/],
  [{ n: count() }, 'id', /an array of columns/],
  [{ id: count() }, ['ID'], /two columns named id/],
])('refuses %j grouped by %j', async (aggregates, groupBy, message) => {
  const scan = (await open(file)).scan()
  await expectFailure(scan.aggregate(aggregates as never, { groupBy } as never), InvalidArgumentError, message)
})
