import { join } from 'node:path'
import { beforeAll, describe, expect, it } from 'vitest'
import {
  avg,
  count,
  countDistinct,
  expr,
  LimitExceededError,
  max,
  median,
  min,
  open,
  type Scan,
  sum,
} from '../../src/index.js'
import { write } from '../../src/write/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { fileOf } from '../support/one-column.js'
import { expectFailure, range } from '../support/reading.js'
import { measure } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const sql = await startDuckDb()
const folder = tempFolder()
const [path, out] = ['values', 'out'].map(name => join(folder.path, `${name}.parquet`))

const oneOf = (salt: number, ...values: string[]): string =>
  `[${values}, NULL][1 + (hash(i, ${salt}) % ${values.length + 1})::INT]`
const FLAT = {
  flag: oneOf(1, 'true', 'false'),
  tiny: oneOf(2, '-1::TINYINT', '0::TINYINT'),
  unsigned: oneOf(3, '18446744073709551615::UBIGINT', '1::UBIGINT'),
  float: oneOf(4, "'nan'::FLOAT", '1.5::FLOAT', '-2::FLOAT'),
  text: oneOf(5, "''", "'é'"),
  blob: oneOf(6, "'\\xFF'::BLOB", "''::BLOB"),
  money: oneOf(7, '-1.25::DECIMAL(9, 2)', '3::DECIMAL(9, 2)'),
  wide: oneOf(
    8,
    '-123456789012345678901234567.89::DECIMAL(38, 2)',
    '4294967295.99::DECIMAL(38, 2)',
    '-0.01::DECIMAL(38, 2)',
  ),
  uuid: oneOf(9, "md5('a')::UUID", "md5('b')::UUID"),
  day: oneOf(10, "DATE '1960-01-01'", "DATE '2020-01-01'"),
  clock: oneOf(11, "TIME '01:02:03'"),
  moment: oneOf(12, "TIMESTAMP '2020-01-01 01:02:03.004005'"),
}
const NESTED = {
  words: oneOf(20, '[]', "['']", "['', '']", '[NULL]', "['a', 'b']", "['ab']", "['b', 'a']"),
  floats: oneOf(
    21,
    '[]',
    '[NULL]',
    '[0::FLOAT]',
    '[-(0::FLOAT)]',
    "['nan'::FLOAT]",
    "[-('nan'::FLOAT)]",
    '[1::FLOAT, NULL]',
  ),
  lists: oneOf(22, '[]', '[[]]', '[NULL]', '[[NULL]]', '[[1], [2]]', '[[1, 2]]', '[[1], []]'),
  struct: oneOf(23, '{a: NULL, b: NULL}', '{a: 0, b: []}', '{a: 0, b: NULL}', '{a: 1, b: [{c: 1}]}'),
  single: oneOf(24, '{a: NULL}', '{a: 0}'),
  map: oneOf(25, 'MAP {}', "MAP {'a': 1}", "MAP {'a': NULL}", "MAP {'b': 1}"),
  span: oneOf(26, 'INTERVAL 1 DAY', 'INTERVAL 2 MONTH', 'INTERVAL 0 DAY'),
  variant: oneOf(27, '1::VARIANT', "'1'::VARIANT", '{a: 1}::VARIANT', '{b: 1}::VARIANT'),
  late: 'CASE WHEN i > 9000 THEN [i % 3] WHEN i > 4096 THEN [] END',
}

beforeAll(async () => {
  const columns = Object.entries({ ...FLAT, ...NESTED }).map(([name, value]) => `${value} AS "${name}"`)
  await sql(`COPY (SELECT i, ${columns} FROM range(10000) t(i)) TO '${path}' (ROW_GROUP_SIZE 4096)`)
})

const scanned = async (): Promise<Scan> => (await open(path)).scan()

/** Writes the scan's rows, for DuckDB to compare with its own. */
async function expectRows(scan: Scan, query: string): Promise<void> {
  await write(out, scan, { overwrite: true })
  const [ours, theirs] = [`(FROM '${out}')`, `(${query.replace('FROM t', `FROM '${path}'`)})`]
  expect(await sql(`(${ours} EXCEPT ALL ${theirs}) UNION ALL (${theirs} EXCEPT ALL ${ours})`)).toEqual([])
}

describe('distinct', () => {
  const sets = [
    ...Object.keys({ ...FLAT, ...NESTED }).map(name => [name]),
    Object.keys(FLAT),
    ['text', 'words', 'struct', 'map'],
  ]
  it.each(sets.map(names => [names]))('keeps the first of equal rows of %j', async names => {
    const columns = names.map(name => `"${name}"`)
    const firsts = new Set((await sql(`SELECT min(i)::INT i FROM '${path}' GROUP BY ${columns}`)).map(({ i }) => i))
    const scan = (await scanned()).select(...names)
    const expected = (await scan.toArray()).filter((_, i) => firsts.has(i))
    expect(await scan.distinct().limit(1e6).toArray()).toEqual(expected)
    await expectRows(scan.distinct(), `SELECT DISTINCT ${columns} FROM t`)
  })

  it('stops reading once a limit has its rows', async () => {
    const file = fileOf(
      w.required('x', w.INT32),
      range(1000).map(i => i >> 3),
      { rowGroupRows: 10 },
    )
    const { result, rowGroupsRead } = await measure(file, scan => scan.distinct().offset(1).limit(2).toArray())
    expect(result).toEqual([{ x: 1 }, { x: 2 }])
    expect(rowGroupsRead).toBeLessThan(50)
  })

  it('keeps its keys within the memory limit', async () => {
    const big = join(folder.path, 'big.parquet')
    await sql(`COPY (SELECT [i] AS x FROM range(200000) t(i)) TO '${big}' (ROW_GROUP_SIZE 4096)`)
    const scan = (await open(big, { limits: { memoryBytes: 4 << 20 } })).scan()
    await expectFailure(scan.distinct().aggregate({ n: count() }), LimitExceededError, /memoryBytes/)
  })

  it('can be filtered and aggregated', async () => {
    const rows = (await scanned()).select('words', 'tiny').distinct()
    expect(await rows.where('tiny = 0').aggregate({ n: count(), words: count('words') })).toEqual({ n: 8, words: 7 })
    expect(await (await scanned()).where('i < 0').distinct().toArray()).toEqual([])
  })
})

describe('groups as a scan', () => {
  it.each(Object.keys(FLAT))('has %s as a key and as a figure', async name => {
    const figures = { n: count(), least: min(name), most: max(name), kinds: countDistinct(name) }
    const texts = `count(*), min("${name}"), max("${name}"), count(DISTINCT "${name}")`
    for (const key of [name, 'flag'])
      await expectRows(
        await (await scanned()).groups(figures, { groupBy: [key] }),
        `SELECT "${key}", ${texts} FROM t GROUP BY 1`,
      )
  })

  it.each([['flag'], ['i'], [undefined]])('has exact sums by %s', async key => {
    const figures = {
      a: sum('wide'),
      b: sum('money'),
      c: sum('tiny'),
      d: sum(expr`money * i * money`),
      e: avg('tiny'),
      f: median('i'),
    }
    const groups = await (await scanned()).groups(figures, { groupBy: key ? [key] : [] })
    const texts = 'sum(wide), sum(money), sum(tiny), sum(money * i * money), avg(tiny), median(i)'
    await expectRows(groups, `SELECT ${key ? `${key},` : ''} ${texts} FROM t GROUP BY ALL`)
  })

  it('keeps a sum of integers exact past 64 bits', async () => {
    const [expected] = await sql(`SELECT sum(unsigned) AS total FROM '${path}'`)
    expect(await (await (await scanned()).groups({ total: sum('unsigned') })).toArray()).toEqual([expected])
  })

  it('has one row over no rows, unless it has keys', async () => {
    const scan = (await scanned()).where('i < 0')
    const figures = {
      n: count(),
      kinds: countDistinct('text'),
      total: sum('wide'),
      least: min('uuid'),
      middle: median('i'),
    }
    expect(await (await scan.groups(figures)).toArray()).toEqual([
      { n: 0, kinds: 0, total: null, least: null, middle: null },
    ])
    expect(await (await scan.groups(figures, { groupBy: ['flag'] })).toArray()).toEqual([])
  })

  it('has binary of a fixed length', async () => {
    const values = [Uint8Array.of(1, 2, 3), null, Uint8Array.of(0, 0, 0)]
    const scan = (await open(fileOf(w.optional('x', w.fixed(3)), [...values, ...values]))).scan()
    const groups = await scan.groups({ most: max('x') }, { groupBy: ['x'] })
    for (const rows of [
      scan.distinct(),
      scan.distinct().limit(9),
      groups.select({ x: expr`most` }),
      groups.select('x'),
    ]) {
      await write(out, rows, { overwrite: true })
      expect(await sql(`FROM '${out}' ORDER BY x`)).toEqual([values[2], values[0], null].map(x => ({ x })))
    }
  })

  it('can be aggregated again', async () => {
    const groups = await (await scanned()).groups({ n: count(), total: sum('i') }, { groupBy: ['text', 'day', 'flag'] })
    const figures = {
      rows: sum('n'),
      middle: median('total'),
      most: max('n'),
      days: countDistinct('day'),
      all: sum('total'),
    }
    await expectRows(
      await groups.groups(figures, { groupBy: ['text'] }),
      `SELECT text, sum(n), median(total), max(n), count(DISTINCT day), sum(total)
       FROM (SELECT text, day, flag, count(*) n, sum(i) total FROM t GROUP BY ALL) GROUP BY 1`,
    )
  })
})
