import fc from 'fast-check'
import { expect, it } from 'vitest'
import { open } from '../../src/index.js'
import { byteCache } from '../../viewer/data/byte-cache.js'
import { RowIndex } from '../../viewer/data/row-index.js'
import { range } from '../support/reading.js'
import * as w from '../support/writer/index.js'

const SCHEMA = [
  w.required('id', w.INT32),
  w.required('noise', w.INT32),
  w.optional('list', w.listOf(w.required('element', w.INT32))),
]
const ROWS = range(3000).map(id => ({ id, noise: (id * 7919) % 101, list: id % 5 === 0 ? null : range(id % 3) }))
type Row = (typeof ROWS)[number]

const FILTERS: [string, (row: Row) => boolean][] = [
  ['true', () => true],
  ['noise < 30', ({ noise }) => noise < 30],
  ['id between 450 and 2210', ({ id }) => id >= 450 && id <= 2210],
  ['id > 1400 and noise = 7', ({ id, noise }) => id > 1400 && noise === 7],
  ['id < 20 or list is null', ({ id, list }) => id < 20 || list === null],
]

it.each([true, false])('reads any rows of a filtered scan, with the page index %s', async pageIndex => {
  const options = { rowGroupRows: 700, pageSlots: 50, statistics: true, pageIndex }
  const dataset = await open([ROWS.slice(0, 1000), ROWS.slice(1000)].map(rows => w.writeParquet(SCHEMA, rows, options)))
  for (const [filter, passes] of FILTERS) {
    const expected = ROWS.filter(passes)
    // In small batches, many of which the filter leaves empty.
    const index = await RowIndex.of(dataset.scan({ batchSize: 64 }).where(filter))
    while (!index.isComplete) await index.advance()
    expect(index.rowCount, filter).toBe(expected.length)
    const reads = fc.asyncProperty(
      fc.nat(expected.length - 1),
      fc.integer({ min: 1, max: 900 }),
      async (start, count) => {
        const rows = expected.slice(start, start + count)
        const columns = await index.read(start, start + rows.length, [2, 0], new AbortController().signal)
        expect(columns, filter).toEqual([rows.map(({ list }) => list), rows.map(({ id }) => id)])
      },
    )
    await fc.assert(reads, { seed: 9, numRuns: 20 })
  }
})

const BYTES = Buffer.from(Uint8Array.from(range(100_003), i => (i * 31) % 251))

it('gives the right bytes to reads that overlap, and reads none again', async () => {
  const spans = fc.array(fc.tuple(fc.nat(BYTES.length - 1), fc.integer({ min: 1, max: 40_000 })), { minLength: 1 })
  const property = fc.asyncProperty(spans, async wanted => {
    let reads = 0
    async function read(offset: number, length: number): Promise<Uint8Array> {
      reads++
      return BYTES.subarray(offset, offset + length)
    }
    const source = byteCache.wrap({ size: BYTES.length, read })
    async function check([offset, most]: [number, number]): Promise<void> {
      const expected = BYTES.subarray(offset, offset + most)
      expect(expected.equals(await source.read(offset, expected.length))).toBe(true)
    }
    await Promise.all(wanted.map(check))
    expect(reads).toBeLessThanOrEqual(wanted.length)
    reads = 0
    await Promise.all(wanted.map(check))
    expect(reads).toBe(0)
  })
  await fc.assert(property, { seed: 9, numRuns: 40 })
})

it('reads for itself when the read that it waits for is given up', async () => {
  const read = (offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array> =>
    signal ? new Promise(() => {}) : Promise.resolve(BYTES.subarray(offset, offset + length))
  const source = byteCache.wrap({ size: BYTES.length, read })
  const first = new AbortController()
  const [stale, fresh] = [source.read(0, 10, first.signal), source.read(1, 2)]
  first.abort(new Error('out of view'))
  await expect(stale).rejects.toThrow('out of view')
  expect([...(await fresh)]).toEqual([31, 62])
})
