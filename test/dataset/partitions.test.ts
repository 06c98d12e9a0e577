import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import * as marquet from '../../src/index.js'
import {
  avg,
  count,
  InvalidArgumentError,
  max,
  type OpenOptions,
  open,
  SchemaIncompatibleError,
  sum,
} from '../../src/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { expectFailure, readRows } from '../support/reading.js'
import { filtered, measure } from '../support/scanning.js'
import { throughTasks } from '../support/through-tasks.js'
import { INT32, optional, required, STRING, writeParquet } from '../support/writer/index.js'
import { idFile, treeMaker } from './trees.js'

const tree = treeMaker()
const sql = await startDuckDb()

const NULL = '__HIVE_DEFAULT_PARTITION__'

/** The values of `k`, for a file under each of these texts. */
async function valuesOf(texts: readonly string[], options?: OpenOptions): Promise<unknown[]> {
  const rows = await readRows(tree(Object.fromEntries(texts.map((text, id) => [`k=${text}/part`, id]))), options)
  return rows.sort((a, b) => Number(a.id) - Number(b.id)).map(({ k }) => k)
}

// biome-ignore format: a case on each line
it.each<[string[], unknown[]]>([
  [['0', '-5', '9223372036854775807', NULL], [0n, -5n, 2n ** 63n - 1n, null]],
  [['1', '007'], ['1', '007']],
  [['1', '9223372036854775808'], ['1', '9223372036854775808']],
  [['1', '1.5', 'true', ''], ['1', '1.5', 'true', '']],
  [[NULL], [null]],
  [['2', 'NULL'], [2n, null]],
  [['2024-01-31', 'NULL'], ['2024-01-31', null]],
  [['Nile', 'NULL'], ['Nile', 'NULL']],
  [['NULL'], ['NULL']],
  [['a%2Fb%3Dc', '%C3%A9', 'a+b c', '100%', 'x=y', '%2541'], ['a/b=c', 'é', 'a+b c', '100%', 'x=y', '%41']],
])('infers %j', async (texts, values) => {
  expect(await valuesOf(texts)).toEqual(values)
})

it('infers dates only if every value is one', async () => {
  const options = { values: { date: 'date' } } as const
  expect(await valuesOf(['2024-02-29', NULL], options)).toEqual([new Date('2024-02-29'), null])
  expect(await valuesOf(['2024-02-29', '2023-02-29'], options)).toEqual(['2024-02-29', '2023-02-29'])
})

describe('a declared type', () => {
  it.each([
    ['string', '12', '12'],
    ['int32', '007', 7],
    ['int64', '007', 7n],
    ['double', '-1.5', -1.5],
    ['boolean', 'false', false],
    ['date', '2024-01-31', '2024-01-31'],
    ['timestamp', '2024-01-31 13%3A45%3A00', '2024-01-31T13:45:00.000000Z'],
  ] as const)('%s reads %s', async (k, text, value) => {
    expect(await valuesOf([text, NULL], { partitions: { k }, values: { timestamp: 'string' } })).toEqual([value, null])
  })

  it.each([
    ['int32', '2147483648'],
    ['int64', '9223372036854775808'],
    ['int64', '1.5'],
    ['boolean', 'maybe'],
    ['date', '2024-01-31 12%3A00'],
  ] as const)('%s refuses %s, and names the file', (k, text) =>
    expectFailure(valuesOf([text], { partitions: { k } }), InvalidArgumentError, /part, column k: .*does not fit/),
  )

  it('must be a known type, of a key that is there', async () => {
    await expectFailure(valuesOf(['1'], { partitions: { k: 'int' as never } }), InvalidArgumentError, /partitions\.k/)
    await expectFailure(valuesOf(['1'], { partitions: { j: 'int32' } }), InvalidArgumentError, /key j/)
  })
})

describe('a partitioned folder', () => {
  const root = tree({
    'year=2023/city=Oslo/part': idFile(1, 2),
    'year=2024/city=Oslo/part': 3,
    'year=2024/city=Rome/part': 4,
    [`year=${NULL}/city=Rome/part`]: 5,
  })

  it('has trailing columns, from the outside in, unless they are switched off', async () => {
    expect(Object.keys((await readRows(root))[0])).toEqual(['id', 'year', 'city'])
    expect(Object.keys((await readRows(root, { partitions: false }))[0])).toEqual(['id'])
  })

  it('takes keys from below the source, and from above it only if they are declared or differ', async () => {
    const rome = join(root, 'year=2024/city=Rome')
    expect((await readRows(join(root, 'year=2024')))[0]).toEqual({ id: 3, city: 'Oslo' })
    expect(await readRows(join(root, '*4/*Rome/*'))).toEqual([{ id: 4, year: 2024n, city: 'Rome' }])
    expect(await readRows(rome, { partitions: { year: 'int32' } })).toEqual([{ id: 4, year: 2024 }])
    expect((await readRows([rome, join(root, 'year=2024/city=Oslo')]))[0]).toEqual({ id: 4, city: 'Rome' })
  })

  it.each<[string, number[], number]>([
    ['year = 2024', [3, 4], 2],
    ['year != 2024', [1, 2], 1],
    ['year is null', [5], 1],
    ["city like '%m_' and id > 4", [5], 2],
    ["year < 2024 or city = 'Rome'", [1, 2, 4, 5], 3],
    ['year = 2023 or id = 4', [1, 2, 4], 4],
    ['year > 2024', [], 0],
  ])('opens only the files that may pass %s', async (filter, result, filesRead) => {
    const dataset = await open(root)
    expect(await filtered(dataset, filter)).toMatchObject({ result, filesRead })
    expect(await filtered(dataset, filter, { partitions: false })).toMatchObject({ result, filesRead: 4 })
    const plan = await dataset.scan().where(filter).explain()
    expect(plan.skipped.partitions.files).toBe(4 - filesRead)
  })

  it('counts by partition without decoding a page', async () => {
    const { result, pagesRead } = await measure(await open(root), scan =>
      scan.aggregate({ n: count(), last: max('year') }, { groupBy: ['city'] }),
    )
    expect(new Set(result)).toEqual(
      new Set([
        { city: 'Oslo', n: 3, last: 2024n },
        { city: 'Rome', n: 2, last: 2024n },
      ]),
    )
    expect(pagesRead).toBe(0)
  })

  it('sums a partition column once for each row', async () => {
    const figures = await (await open(root)).scan().aggregate({ total: sum('year'), mean: avg('year') })
    expect(figures).toEqual({ total: 8094n, mean: 2023.5 })
  })
})

it('gives null for a key that a path lacks', async () => {
  expect(await readRows(tree({ '_k=1/part': 1, part: 2 }))).toEqual([
    { id: 1, _k: 1n },
    { id: 2, _k: null },
  ])
})

describe('a key that the files also store', () => {
  it("keeps the column's type, and prunes", async () => {
    const dataset = await open(tree({ 'id=1/part': 1, 'id=2/part': 2 }))
    expect(await filtered(dataset, 'id = 2')).toMatchObject({ result: [2], filesRead: 1 })
  })

  it.each([
    ['does not fit the column', { 'id=a/part': 1, 'id=b/part': 2 }],
    ['is not in every path', { 'id=1/part': 1, part: 2 }],
  ])('leaves the stored values if it %s', async (_, files) => {
    expect(await readRows(tree(files))).toEqual([{ id: 1 }, { id: 2 }])
  })

  it('replaces the column if it is declared', async () => {
    expect(await readRows(tree({ 'id=a/part': 1 }), { partitions: { id: 'string' } })).toEqual([{ id: 'a' }])
  })

  it('is an error where only a file outside its folders stores it', async () => {
    const stray = writeParquet([required('id', INT32), required('k', INT32)], [{ id: 2, k: 2 }])
    const dataset = await open(tree({ 'k=1/part': 1, stray }))
    await expectFailure(filtered(dataset, 'k = 2'), SchemaIncompatibleError, /stray, column k/)
  })
})

it('reads what DuckDB partitions', async () => {
  const root = join(tree({ _keep: '' }), 'out')
  await sql(`create table t as from (values (1, 'a/b c', 5::bigint), (2, 'é=%', -1), (3, 'x', 5)) v(id, "my key", n)`)
  await sql(`copy t to '${root}' (format parquet, partition_by ("my key", n))`)
  expect(new Set(await readRows(root))).toEqual(new Set(await sql('from t')))
})

describe('a text key', () => {
  const openKeys = (texts: readonly string[]) =>
    open(tree(Object.fromEntries(texts.map((text, id) => [`k=${text}/part`, id]))))
  const MONTHS = ['01', '02', '09', '10', NULL]
  const MOMENTS = ['2024-01-31', '2024-01-31 09%3A00%3A00', '2024-01-31T10%3A00%3A00.000000001']

  // biome-ignore format: a case on each line
  it.each<[readonly string[], string | marquet.Predicate, number[]]>([
    [MONTHS, 'k = 1', [0]],
    [MONTHS, marquet.eq('k', 9n), [2]],
    [MONTHS, 'k between 2 and 9.5', [1, 2]],
    [MONTHS, "k in (1, '10')", [0, 3]],
    [MONTHS, 'not k > 2', [0, 1]],
    [MONTHS, 'k is distinct from 2', [0, 2, 3, 4]],
    [MONTHS, 'k = 3', []],
    [MONTHS, "k = '1'", []],
    [['-0.5', '1.50', '1e3'], 'k >= 1.5', [1, 2]],
    [['False', 'true'], 'k', [1]],
    [MOMENTS, "k > TIMESTAMP '2024-01-31 10:00:00'", [2]],
    [MOMENTS, "k = DATE '2024-01-31'", [0]],
    [MOMENTS, marquet.gtEq('k', new Date('2024-01-31T09:00Z')), [1, 2]],
  ])('of %j compares as its literal does: %o', async (texts, filter, ids) => {
    const dataset = await openKeys(texts)
    expect(await filtered(dataset, filter)).toMatchObject({ result: ids, filesRead: ids.length })
    expect((await filtered(dataset, filter, false)).result).toEqual(ids)
    const rows = await throughTasks(marquet).rows(dataset.scan().where(filter))
    expect(rows.map(({ id }) => id)).toEqual(ids)
  })

  it('stays text', async () => {
    expect(await (await openKeys(MONTHS)).scan().where('k = 1').toArray()).toEqual([{ id: 0, k: '01' }])
  })

  it('does not compare with a number if one value is none', async () => {
    const scan = (await openKeys(['01', 'été'])).scan().where('k = 1')
    await expectFailure(scan.toArray(), InvalidArgumentError, /cannot be compared with 1.*'été'/)
  })

  it('is left to the files that store it, where a folder says NULL', async () => {
    const stored = (k: string | null) => writeParquet([optional('k', STRING)], [{ k }])
    expect(
      await readRows(tree({ 'k=NULL/a': stored(null), 'k=NULL/b': stored('NULL'), 'k=x/c': stored('x') })),
    ).toEqual([{ k: null }, { k: 'NULL' }, { k: 'x' }])
  })
})
