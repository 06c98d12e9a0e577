import { afterEach, describe, expect, it, vi } from 'vitest'
import type { Scan, ScanOptions, ScanStats } from '../../src/index.js'
import { marquet, measured } from '../iceberg/tables.js'
import { times } from '../kernels/random.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import * as w from '../support/writer/index.js'

const { desc, expr, open } = marquet
const SCHEMA = [w.required('id', w.INT32), w.required('same', w.INT32), w.required('real', w.DOUBLE)]

function fileOf(rowCount: number, options: w.WriteOptions): Uint8Array {
  const rows = times(rowCount, id => ({ id, same: 7, real: id === 3 ? Number.NaN : id }))
  return w.writeParquet(SCHEMA, rows, { rowGroupRows: 100, statistics: true, ...options })
}

async function run(bytes: Uint8Array, narrow: (scan: Scan) => Scan, options?: ScanOptions) {
  let stats: ScanStats | undefined
  const rows = await narrow((await open(bytes)).scan({ ...options, onStats: figures => (stats = figures) })).toArray()
  return { ids: rows.map(({ id }) => id), ...(stats as ScanStats) }
}

afterEach(() => void vi.unstubAllEnvs())

describe.each([1, 2])('on %i threads, a top-N', threads => {
  const bytes = fileOf(2400, { nanCounts: true })

  it.each<[string, (scan: Scan) => Scan, number[], number]>([
    ['the last rows', scan => scan.orderBy(desc('id')).limit(2), [2399, 2398], 1],
    ['a tail', scan => scan.orderBy('id').tail(2), [2398, 2399], 1],
    ['an offset', scan => scan.orderBy(desc('id')).offset(150).limit(1), [2249], 2],
    ['an expression', scan => scan.orderBy(expr`5 - id`).limit(1), [2399], 1],
    ['ties', scan => scan.orderBy('same').limit(2), [0, 1], 1],
    ['a tail of ties', scan => scan.orderBy('same').tail(2), [2398, 2399], 1],
    ['a second key', scan => scan.orderBy('same', desc('id')).limit(1), [2399], 1],
    ['a filter', scan => scan.where('id < 1250').orderBy(desc('id')).limit(1), [1249], 1],
    ['NaN', scan => scan.orderBy(desc('real')).limit(2), [3, 2399], 2],
    ['no rows', scan => scan.orderBy('id').limit(0), [], 0],
  ])('reads only the row groups that it needs for %s', async (_, narrow, ids, rowGroupsRead) => {
    vi.stubEnv('MARQUET_FORCE_THREADS', '1')
    expect(await run(bytes, narrow, { threads })).toMatchObject({ ids, rowGroupsRead, rows: ids.length })
  })
})

it('believes no statistics without pushdown', async () => {
  const top = await run(fileOf(2400, {}), scan => scan.orderBy(desc('id')).limit(1), { pushdown: false })
  expect(top).toMatchObject({ ids: [2399], rowGroupsRead: 24 })
})

it('finds a NaN that statistics do not count', async () => {
  const top = await run(fileOf(2400, { nanCounts: false }), scan => scan.orderBy(desc('real')).limit(1))
  expect(top.ids).toEqual([3])
})

it('keeps the winners of thousands of row groups that have no statistics', async () => {
  const bytes = fileOf(2400, { rowGroupRows: 1, statistics: false })
  const top = await run(bytes, scan => scan.orderBy(desc('real')).limit(3), { threads: 1 })
  expect(top.ids).toEqual([3, 2399, 2398])
})

it("leaves most of a table's files unopened", async () => {
  const table = new TableBuilder({ fields: [field(1, 'id', 'int'), field(2, 'name', 'string')] })
  table.commit({ add: times(40, file => table.dataFile(times(5, i => ({ id: 5 * file + i, name: `row ${i}` })))) })
  const { result, filesRead } = await measured(table, scan => scan.orderBy(desc('id')).limit(1).toArray())
  expect(result).toEqual([{ id: 199, name: 'row 4' }])
  expect(filesRead).toBeLessThanOrEqual(4)
})
