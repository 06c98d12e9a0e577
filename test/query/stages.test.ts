// Scans that go on from the result of another: of groups, of distinct rows, or of SQL.

import { describe, expect, it } from 'vitest'
import { count, expr, InvalidArgumentError, max, type Scan, type ScanStats } from '../../src/index.js'
import { query } from '../../src/sql/index.js'
import { range } from '../support/reading.js'
import { firstColumn } from '../support/scanning.js'
import { group, INT32, optional } from '../support/writer/index.js'
import { answer, tableOf } from './querying.js'

const ids = range(100)
const dataset = await tableOf(
  {
    id: [INT32, ids],
    k: [INT32, ids.map(id => id % 3)],
    pair: [group(optional('a', INT32)), ids.map(id => ({ a: id % 2 }))],
  },
  { rowGroupRows: 10, statistics: true },
)
const scan = dataset.scan({ batchSize: 7 })

async function rowGroupsRead(t: Scan, text: string, pushdown?: boolean): Promise<number | undefined> {
  let stats: ScanStats | undefined
  await answer(t, text, { pushdown, onStats: figures => (stats = figures) })
  return stats?.rowGroupsRead
}

it("means by a name the result's column, in steps after SQL", async () => {
  const tables = { t: dataset }
  const scaled = await query('SELECT k * 100 AS k FROM t', { tables })
  expect(await scaled.aggregate({ most: max('k') })).toEqual({ most: 200n })
  const counted = await query('SELECT count(*) AS k FROM t GROUP BY t.k', { tables })
  expect(await firstColumn(counted.where('k > 33'))).toEqual([34])
})

describe('SQL over a scan with computed columns', () => {
  const t = scan.select('id', { k: expr`k + 10`, both: expr`pair` })

  it('sees those, and not the columns that they hide', async () => {
    expect(await answer(t, 'SELECT k + 1 AS k FROM t WHERE k = 12 ORDER BY k, id LIMIT 1')).toEqual([13n])
    expect(await answer(t, 'SELECT sum(k) FROM t GROUP BY both.a ORDER BY both.a')).toEqual([550n, 549n])
    expect(await answer(t, 'SELECT DISTINCT k FROM t ORDER BY k')).toEqual([10n, 11n, 12n])
  })

  it('pushes its filter down', async () => expect(await rowGroupsRead(t, 'SELECT k FROM t WHERE id = 5')).toBe(1))
})

it('names a key in a computed struct by its path', async () => {
  const keys = await scan.select({ both: expr`pair` }).groups({}, { groupBy: [['both', 'a']] })
  expect(keys.schema.toString()).toContain('both.a')
})

it('switches pushdown off in the scan that reads the files', async () => {
  const t = scan.where('id < 5').select('k').distinct()
  expect(await rowGroupsRead(t, 'SELECT k FROM t')).toBe(1)
  expect(await rowGroupsRead(t, 'SELECT k FROM t', false)).toBe(10)
})

it('keeps aggregates and keys as they were when they were given', async () => {
  const [aggregates, groupBy] = [{ n: count() }, ['k']]
  const groups = await scan.groups(aggregates, { groupBy })
  aggregates.n = count({ where: 'id = 0' })
  groupBy[0] = 'id'
  expect(await groups.orderBy('k').toArray()).toEqual([34, 33, 33].map((n, k) => ({ k, n })))
})

it('refuses a byte range of what is no file', async () => {
  for (const derived of [scan.distinct(), await scan.groups({ n: count() })])
    expect(() => derived.byteRange(0, 1)).toThrow(InvalidArgumentError)
})

it.each<[string, (rows: Scan) => Scan, number[]]>([
  ['no rows', rows => rows.tail(0), []],
  ['the last rows', rows => rows.tail(12), ids.slice(-12)],
  ['more than there are', rows => rows.tail(200), ids],
  ['what an offset leaves', rows => rows.offset(98).tail(5), [98, 99]],
  ['what a limit leaves', rows => rows.offset(3).limit(20).tail(2), [21, 22]],
  ['rows that are sliced again', rows => rows.tail(30).offset(4).limit(9).tail(2), [81, 82]],
])('takes a tail of %s of a stream', async (_, slice, expected) => {
  const rows = await query('SELECT id FROM t', { tables: { t: scan.limit(100) } })
  expect(await firstColumn(slice(rows))).toEqual(expected)
})
