import { expect, it } from 'vitest'
import { asc, desc, expr, open, type Scan } from '../../src/index.js'
import { query } from '../../src/sql/index.js'
import { type WriteOptions, writeBytes } from '../../src/write/index.js'
import { times } from '../kernels/random.js'
import * as w from '../support/writer/index.js'

const SCHEMA = [
  w.required('id', w.INT32),
  w.optional('box', w.group(w.optional('size', w.INT32), w.optional('name', w.STRING))),
  w.required('real', w.DOUBLE),
  w.required('old', w.INT96),
]
const ROWS = times(20, id => ({
  id,
  box: { size: id % 3, name: `n${id}` },
  real: id ? id : Number.NaN,
  old: BigInt(id),
}))
const file = await open(w.writeParquet(SCHEMA, ROWS))

/** For each row group, its sorting columns as their positions and directions. */
async function claimsOf(scan: Scan, options?: WriteOptions): Promise<(string | undefined)[]> {
  const written = await open(await writeBytes(scan, { threads: 1, ...options }))
  return (await written.metadata()).rowGroups.map(({ sortingColumns }) =>
    sortingColumns
      ?.map(
        ({ columnIdx, descending, nullsFirst }) =>
          `${columnIdx}${descending ? ' desc' : ''}${nullsFirst ? ' first' : ''}`,
      )
      .join(', '),
  )
}

it.each<[string, (scan: Scan) => Scan, string | undefined]>([
  ['no order', scan => scan, undefined],
  ['leaves and directions', scan => scan.orderBy(desc('box.name'), asc('ID', { nulls: 'first' })), '2 desc, 0 first'],
  ['a projection', scan => scan.select('box.name', 'id').orderBy('id', 'box.name', 'id'), '1, 0'],
  ['a key that is not written', scan => scan.select('id', 'box.name').orderBy('id', 'box.size', 'box.name'), '0'],
  ['an expression', scan => scan.orderBy(expr`id % 2`, 'id'), undefined],
  ['a computed column', scan => scan.select('id', { odd: expr`id % 2` }).orderBy('odd', 'id'), '1, 0'],
  ['a column in the place of another', scan => scan.orderBy('id').select({ id: expr`0 - id` }), undefined],
  ['a renamed column', scan => scan.select({ size: expr`box.size` }).orderBy('box.size'), '0'],
  ['INT96', scan => scan.orderBy('old', 'id'), undefined],
])('records what is true of %s', async (_, narrow, claim) => {
  expect(await claimsOf(narrow(file.scan({ threads: 1 })))).toEqual([claim])
})

it("records a query's order", async () => {
  const scan = await query('SELECT id, id % 2 AS odd FROM t ORDER BY odd DESC, 1', { tables: { t: file } })
  expect(await claimsOf(scan as Scan)).toEqual(['1 desc, 0'])
})

it('claims no order of floats in a row group that may hold NaN', async () => {
  const scan = file.scan({ threads: 1 }).orderBy('real', 'id')
  expect(await claimsOf(scan, { rowGroupRows: 10 })).toEqual(['3, 0', undefined])
  expect(await claimsOf(scan, { columns: { real: { statistics: false } } })).toEqual([undefined])
})
