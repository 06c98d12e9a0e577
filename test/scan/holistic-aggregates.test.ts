import { join } from 'node:path'
import { beforeAll, describe, expect, it } from 'vitest'
import * as marquet from '../../src/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { fileOf } from '../support/one-column.js'
import { collect, expectFailure, range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { sent, throughTasks } from '../support/through-tasks.js'
import * as w from '../support/writer/index.js'

const { count, countDistinct, expr, median, mergePartials, open, runTask, sum } = marquet
const sql = await startDuckDb()
const path = join(tempFolder().path, 'values.parquet')

const NUMBERS = {
  small: '(hash(i, 1) % 7)::TINYINT - 3',
  wide: '(hash(i % 30000, 2) >> 13)::BIGINT - (1::BIGINT << 50)',
  unsigned: '(hash(i, 3) % 1000)::UBIGINT',
  ascending: 'i',
  same: '5',
  sparse: 'CASE WHEN i % 3 = 0 AND i % 5 <> 1 THEN i % 1001 END',
  none: 'NULL::INT',
  double:
    "CASE WHEN i % 50 = 0 THEN 'nan'::DOUBLE WHEN i % 51 = 0 THEN -(0::DOUBLE) ELSE (hash(i, 4) % 999) / 8 - 40 END",
  float: '((hash(i, 5) % 64) / 4)::FLOAT',
  money: '((hash(i, 6) % 100000)::INT - 70000)::DECIMAL(12, 0) * 0.25',
  huge: '(((hash(i, 7) % 5000)::INT - 3000) * (1::HUGEINT << 70))::DECIMAL(38, 2)',
}
const OTHERS = {
  word: "['', ' ', 'a b', '%20', '%', 'é', NULL][1 + (hash(i, 8) % 7)::INT]",
  text: "'user ' || hash(i, 9) % 40000",
  uuid: 'md5((i % 777)::TEXT)::UUID',
  day: "DATE '2020-01-01' + (i % 400)::INT",
  flag: 'i % 2 = 0',
}
const KEYS = {
  few: "CASE WHEN i % 5 > 0 THEN 'k' || i % 5 END",
  many: '(hash(i, 10) % 9000)::INT',
  run: '(i // 20480)::INT',
}
const COLUMNS = { ...NUMBERS, ...OTHERS }

beforeAll(async () => {
  const columns = Object.entries({ ...COLUMNS, ...KEYS }).map(([name, value]) => `${value} AS "${name}"`)
  await sql(`COPY (SELECT ${columns} FROM range(70001) t(i)) TO '${path}' (ROW_GROUP_SIZE 20480)`)
})

type Figure = [name: string, aggregate: marquet.Aggregate, sql: string]
const distinctOf = (name: string): Figure => [`distinct_${name}`, countDistinct(name), `count(DISTINCT "${name}")::INT`]
const medianOf = (name: string): Figure => [`median_${name}`, median(name), `median("${name}"::DOUBLE) + 0`]
const ROWS: Figure = ['rows', count(), 'count(*)::INT']

async function expectAsDuckDb(figures: Figure[], keys: string[], isStored = false): Promise<void> {
  const scan = (await open(path)).scan()
  const aggregates = Object.fromEntries(figures.map(([name, aggregate]) => [name, aggregate]))
  const got = await (isStored
    ? throughTasks(marquet).aggregate(scan, aggregates, keys)
    : scan.aggregate(aggregates, { groupBy: keys }))
  const columns = [...keys, ...figures.map(([name, , text]) => `${text} AS "${name}"`)]
  const lines = (rows: unknown): string[] => (rows as object[]).map(row => Object.values(row).map(String).join()).sort()
  expect(lines(got)).toEqual(lines(await sql(`SELECT ${columns} FROM '${path}' GROUP BY ALL`)))
}

describe.each([[[]], [['few']], [['many']], [['run', 'few']]])('grouped by %j', keys => {
  it('countDistinct takes every type that has keys', () => expectAsDuckDb(Object.keys(COLUMNS).map(distinctOf), keys))

  it('countDistinct merges the sets of tasks whose values repeat', () =>
    expectAsDuckDb([ROWS, ...['small', 'word', 'none', 'flag'].map(distinctOf)], keys))

  it('countDistinct goes with other figures, whether or not their values repeat', () =>
    expectAsDuckDb(
      [
        ROWS,
        distinctOf('ascending'),
        distinctOf('word'),
        ['n', count('word'), 'count(word)'],
        ['s', sum('small'), 'sum(small)'],
      ],
      keys,
    ))

  it('median takes every kind of number', () => expectAsDuckDb([ROWS, ...Object.keys(NUMBERS).map(medianOf)], keys))

  it('both take expressions and filters', () =>
    expectAsDuckDb(
      [
        [
          'a',
          countDistinct(expr`ascending % 100`, { where: 'small > 1' }),
          'count(DISTINCT ascending % 100) FILTER (small > 1)',
        ],
        ['b', median(expr`small * ascending`, { where: 'flag' }), 'median(small * ascending) FILTER (flag)'],
        ['c', countDistinct('text', { where: 'small > 9' }), '0'],
        ['d', sum('small'), 'sum(small)'],
        ['e', median(expr`3`), '3'],
        ['f', countDistinct(expr`'x'`), '1'],
      ],
      keys,
    ))

  it('both go through stored partials', () =>
    expectAsDuckDb(
      [ROWS, ...['word', 'uuid', 'double'].map(distinctOf), ...['sparse', 'huge'].map(medianOf)],
      keys,
      true,
    ))
})

describe('a median', () => {
  const MAX = Number.MAX_VALUE
  it.each([
    [w.DOUBLE, [MAX, MAX], MAX],
    [w.DOUBLE, [Number.MIN_VALUE, Number.MIN_VALUE], Number.MIN_VALUE],
    [w.DOUBLE, [Number.NaN, 1, Number.POSITIVE_INFINITY], Number.POSITIVE_INFINITY],
    [w.DOUBLE, [Number.NaN, 1], Number.NaN],
    [w.INT64, [-(2n ** 63n), 2n ** 63n - 1n], -0.5],
    [w.INT64, [2n ** 63n - 1n, 2n ** 63n - 1n], 2 ** 63],
    [w.INT32, [null], null],
    [w.INT32, [], null],
  ])('is midway between the middle two, case %#', async (type, values, expected) => {
    expect(await (await open(fileOf(w.optional('x', type), values))).scan().aggregate({ m: median('x') })).toEqual({
      m: expected,
    })
  })

  it('is found in more values than one step looks at', async () => {
    const big = join(path, '../big.parquet')
    await sql(`COPY (SELECT (i * 7919 % 2500000)::INT AS x, (i % 2)::INT AS y FROM range(2500000) t(i)) TO '${big}'`)
    const figures = await (await open(big)).scan().aggregate({ x: median('x'), y: median('y') })
    expect(figures).toEqual({ x: 1249999.5, y: 0.5 })
  })

  it('is refused for text', async () => {
    await expectFailure(
      (await open(path)).scan().aggregate({ m: median('text') }),
      marquet.InvalidArgumentError,
      /median takes numbers/,
    )
  })
})

it('counts distinct values and groups whose tables outgrow the cache', async () => {
  const big = join(path, '../many.parquet')
  await sql(`COPY (SELECT i % 200000 * 1000000007 AS x, 'n' || i % 150000 AS s FROM range(600000) t(i)) TO '${big}'`)
  const groups = await (await open(big)).scan().groups({ n: countDistinct('s') }, { groupBy: ['x'] })
  expect(await groups.aggregate({ groups: count(), pairs: sum('n') })).toEqual({ groups: 200_000, pairs: 600_000n })
})

it('counts no distinct values in no rows', async () => {
  const scan = (await open(path)).scan().where('ascending < 0')
  expect(await scan.aggregate({ n: countDistinct('text'), m: median('small') })).toEqual({ n: 0, m: null })
})

it.each([countDistinct('x'), median('x')])('keeps the values of $fn within the memory limit', async figure => {
  const file = w.writeParquet(
    [w.required('x', w.INT32)],
    range(150_000).map(x => ({ x })),
    { rowGroupRows: 5000 },
  )
  const scan = (await open(file, { limits: { memoryBytes: 1 << 20 } })).scan()
  await expectFailure(scan.aggregate({ figure }), marquet.LimitExceededError, /memoryBytes/)
})

describe.each([countDistinct('x'), median('x')])('a stored list of $fn', figure => {
  it.each(['1 2', '1 2 3 4', '1 2 x', '1 2 ', '1 2 03', `1 2 ${2n ** 64n}`])('is refused as %j', async damaged => {
    const file = join(path, '../three.parquet')
    await sql(`COPY (FROM range(1, 4) t(x)) TO '${file}'`)
    const [task] = await collect((await open(file)).scan().plan({ aggregate: { figure } }))
    const text = JSON.stringify(await runTask(sent(task)).partial())
    const partial = JSON.parse(text.replace(/"[123] [123] [123]"/, JSON.stringify(damaged)))
    await expectFailure(mergePartials([partial]), marquet.InvalidArgumentError, /damaged/)
  })
})
