// Tiny files that stand for a great deal: which are read and which refused, however the scan is run.

import { statSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import type { Scan } from '../../src/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { marquet } from './built.js'

const { open, max, LimitExceededError } = marquet
const folder = tempFolder()
const sql = await startDuckDb()

async function lengthsOf(scan: Scan): Promise<number[]> {
  const lengths: number[] = []
  for await (const { length } of scan.batches()) lengths.push(length)
  return lengths
}

const rowsOf = async (scan: Scan) => (await lengthsOf(scan)).reduce((sum, length) => sum + length, 0)

const nulls = (rows: number) => w.rawV1Page(rows, 'PLAIN', w.lengthPrefixed(w.rleRun(0, rows, 1)))

/** Pages in which every value is the same `length` bytes. */
const repeats = (length: number, ...pageRows: number[]) => [
  w.dictionaryPage(1, w.lengthPrefixed(new Uint8Array(length).fill(120)), { codec: w.CODECS.gzip }),
  ...pageRows.map(rows => w.rawV1Page(rows, 'RLE_DICTIONARY', [0], { codec: w.CODECS.gzip })),
]

describe('the defaults read', () => {
  it.each([
    ['null decimals', 'null::decimal(38, 10)', 20_000_000],
    ['a constant', '1::bigint', 50_000_000],
    ['embeddings of zeros', 'list_resize([0::float], 768, 0::float)', 100_000],
    ['a long constant string', "repeat('x', 50000)", 10_000],
  ])("DuckDB's file of %s", async (name, value, rows) => {
    const path = `${folder.path}/${name}.parquet`
    await sql(`copy (select ${value} a from range(${rows})) to '${path}' (compression zstd, row_group_size ${rows})`)
    expect(statSync(path).size).toBeLessThan(2000)
    expect(await rowsOf((await open(path)).scan())).toBe(rows)
  })

  it("DuckDB's file of one long list", async () => {
    const path = `${folder.path}/list.parquet`
    await sql(`copy (select list((i % 251)::int order by i) a from range(12000000) t(i)) to '${path}'`)
    const [{ a }] = await (await open<{ a: number[] }>(path)).scan().toArray()
    expect([a.length, a.at(-1)]).toEqual([12_000_000, 11_999_999 % 251])
  })

  it('100,000 nulls of 4 kB each', async () => {
    const file = w.writePages([w.optional('a', w.fixed(4096))], [{ rowCount: 100_000, chunks: [[nulls(100_000)]] }])
    expect(await rowsOf((await open(file)).scan())).toBe(100_000)
  })

  it('more shared prefixes than one batch could hold', async () => {
    const [rows, length] = [8000, 50_000]
    const lengths = (first: number, rest: number) =>
      w.deltaBinaryPacked([first, ...new Array(rows - 1).fill(rest)].map(BigInt), 32)
    const content = w.concat([lengths(0, length), lengths(length, 0), new Uint8Array(length).fill(120)])
    const options = { codec: w.CODECS.gzip }
    const chunks = [[w.rawV1Page(rows, 'DELTA_BYTE_ARRAY', content, options)]]
    const file = w.writePages([w.required('a', w.STRING)], [{ rowCount: rows, chunks }], options)
    expect(await (await open(file)).scan().aggregate({ a: max('a') })).toEqual({ a: 'x'.repeat(length) })
  })
})

describe('the verdict is the same for any threads and batchSize', () => {
  const [PAGES, PAGE_ROWS, LENGTH] = [8, 100_000, 500]
  const ROWS = PAGES * PAGE_ROWS
  const names = ['a', 'b', 'c', 'd']
  const file = w.writePages(
    names.map(name => w.required(name, w.STRING)),
    [{ rowCount: ROWS, chunks: names.map(() => repeats(LENGTH, ...range(PAGES).map(() => PAGE_ROWS))) }],
    { codec: w.CODECS.gzip },
  )
  const NEEDED = Math.ceil((names.length * ROWS * 4) / file.length)
  const WAYS = [1, 2, 4].flatMap(threads => [1000, 1 << 20].map(batchSize => ({ threads, batchSize })))

  it.each(WAYS)('with %o', async options => {
    const scanOf = async (expansion: number) => (await open(file, { limits: { expansion } })).scan(options)
    const lengths = await lengthsOf(await scanOf(NEEDED))
    expect(lengths.reduce((sum, length) => sum + length)).toBe(ROWS)
    expect(Math.max(...lengths)).toBeLessThanOrEqual(options.batchSize)
    await expect(rowsOf(await scanOf(NEEDED - 1))).rejects.toThrow(LimitExceededError)
  })

  it.each([100, 65_536])('for wide rows, in batches of %i', async batchSize => {
    const wide = w.writePages([w.optional('a', w.fixed(1000))], [{ rowCount: 20_000, chunks: [[nulls(20_000)]] }])
    const dataset = await open(wide, { limits: { memoryBytes: 2.5e6 } })
    expect(await rowsOf(dataset.scan({ batchSize }))).toBe(20_000)
  })
})

it('refuses a row whose columns each fit in memory, but not all together', async () => {
  const scanOf = async (columns: number) => {
    const schema = range(columns).map(i => w.optional(`c${i}`, w.fixed(1 << 20)))
    const file = w.writePages(schema, [{ rowCount: 1, chunks: schema.map(() => [nulls(1)]) }])
    return (await open(file, { limits: { memoryBytes: 16e6 } })).scan()
  }
  expect(await rowsOf(await scanOf(3))).toBe(1)
  await expect(rowsOf(await scanOf(4))).rejects.toThrow(/a row takes 4194304 bytes.*limits\.memoryBytes/)
})

it('takes no smaller batches for a footer that overstates a chunk', async () => {
  const file = w.writePages([w.optional('a', w.STRING)], [{ rowCount: 100_000, chunks: [[nulls(100_000)]] }], {
    editChunk: chunk => Object.assign(chunk, { total_uncompressed_size: 2 ** 50 }),
  })
  expect((await lengthsOf((await open(file)).scan())).length).toBeLessThanOrEqual(1024)
})
