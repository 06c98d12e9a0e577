import fc from 'fast-check'
import { expect, it } from 'vitest'
import { count, open } from '../../src/index.js'
import { arbitraryFile } from '../support/arbitrary-file.js'
import { ROW_VALUES } from '../support/arbitrary-rows.js'
import { collect, range, readRows } from '../support/reading.js'

const batchSizes = fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 10, max: 300 }))

it('reads back any schema, in any encoding, codec, page size and batch size', async () => {
  await fc.assert(
    fc.asyncProperty(arbitraryFile(), batchSizes, async ({ bytes, rows }, batchSize) => {
      expect(await readRows(bytes, { values: ROW_VALUES, batchSize })).toStrictEqual(rows)
    }),
    { seed: 1, numRuns: 200 },
  )
})

it('reads back pages and batches of thousands of values', async () => {
  const files = arbitraryFile({ depth: 1, maxColumns: 1, minRows: 5000, maxRows: 9000 })
  await fc.assert(
    fc.asyncProperty(files, async ({ bytes, rows }) => {
      expect(await readRows(bytes, { values: ROW_VALUES })).toStrictEqual(rows)
    }),
    { seed: 2, numRuns: 12, endOnFailure: true },
  )
})

it('gives the same data as rows, as columns, under a limit and as a count', async () => {
  await fc.assert(
    fc.asyncProperty(arbitraryFile({ maxRows: 60 }), batchSizes, fc.nat(70), async (file, batchSize, limit) => {
      const { bytes, schema, rows } = file
      const scan = (await open(bytes, { values: ROW_VALUES })).scan({ batchSize })
      expect(await collect(scan.rows())).toStrictEqual(rows)
      expect(await scan.limit(limit).toArray()).toStrictEqual(rows.slice(0, limit))
      expect(await scan.aggregate({ n: count() })).toEqual({ n: rows.length })

      const batches = await collect(scan.batches())
      expect(batches.filter(({ length }) => length < 1 || length > batchSize)).toEqual([])
      for (const { name } of schema) {
        const columns = batches.map(batch => batch.column(name))
        const values = rows.map(row => row[name])
        expect(columns.flatMap(column => column.toArray())).toStrictEqual(values)
        expect(columns.flatMap(column => range(column.length).map(i => column.at(i)))).toStrictEqual(values)
        expect(columns.reduce((sum, column) => sum + column.nullCount, 0)).toBe(values.filter(v => v === null).length)
      }
    }),
    { seed: 3, numRuns: 50 },
  )
})
