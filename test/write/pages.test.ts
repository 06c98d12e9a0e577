// Pages that are filled in more than one way, as DuckDB reads them.

import { createHash } from 'node:crypto'
import { tableFromIPC } from 'apache-arrow'
import { readParquet } from 'parquet-wasm'
import { expect, it } from 'vitest'
import { open } from '../../src/index.js'
import { CODECS } from '../../src/write/compress/compressor.js'
import { writeBytes } from '../../src/write/index.js'
import { Random, times } from '../kernels/random.js'
import { startDuckDb } from '../support/duckdb.js'
import { collect } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { hex, KINDS } from './kinds.js'
import { columnFile, firstChunkOf, rowsIn } from './written.js'

const sql = await startDuckDb()
const folder = tempFolder()
const valuesIn = async (bytes: Uint8Array, expression = 'v') =>
  (await sql(`select ${expression} as v from '${folder.write('file.parquet', bytes)}'`)).map(({ v }) => v)

it.each(['auto', 'plain', 'dictionary'] as const)(
  'takes dictionaries and plain values in any mix, with and without nulls, as %s',
  async encoding => {
    const random = new Random(1)
    const values: unknown[] = []
    const batches = []
    for (let part = 0; part < 30; part++) {
      const draw = () => (part % 4 === 1 && random.between(0, 3) === 0 ? null : `w${random.between(0, 5 + 9 * part)}`)
      const some = times(random.between(1, 400), draw)
      const columns = { v: { encoding: part % 7 === 3 ? 'plain' : 'dictionary' } } as const
      const file = await open(await columnFile(KINDS.string, some, { columns }))
      const own = await collect(file.scan({ batchSize: 90 }).batches())
      values.push(...some, ...some)
      batches.push(...own, ...own)
    }
    const bytes = await writeBytes(batches, { pageRows: 250, columns: { v: { encoding, bloomFilter: true } } })
    expect(await valuesIn(bytes)).toEqual(values)
    // A page's bounds and the filter must let every value be found.
    const file = await open(bytes)
    for (const wanted of new Set(values.filter(Boolean))) {
      const found = await file.scan().where(`v = '${wanted}'`).toArray()
      expect(found.length).toBe(values.filter(value => value === wanted).length)
    }
  },
)

it('bounds a page by the entries that it uses, not by all of a dictionary', async () => {
  const file = await open(
    await columnFile(KINDS.string, ['a', 'm', 'k', 'z'], { columns: { v: { encoding: 'dictionary' } } }),
  )
  const { statistics } = (await firstChunkOf(await writeBytes(file.scan().offset(1).limit(2)))).metaData
  expect([hex(statistics.minValue), hex(statistics.maxValue)]).toEqual([hex('k'), hex('m')])
})

it('packs indices of every width', async () => {
  for (let width = 1; width <= 17; width++) {
    const values = times(2 ** width + 27, i => (i * 7) % 2 ** width)
    const options = { pageRows: 1e6, columns: { v: { encoding: 'dictionary' } } } as const
    expect(await valuesIn(await columnFile(KINDS.int32, values, options))).toEqual(values)
  }
})

const md5 = (text: string | null) => text && createHash('md5').update(text).digest('hex')
const long = `${hex(new Random(1).bytes(1_200_000))}${'é'.repeat(1_000_000)}`

it.each(CODECS)('writes long values among short ones in %s', async codec => {
  const values = ['1', '1', null, long, `z${long}`, '1', null]
  const compressionLevel = codec === 'brotli' ? 1 : undefined
  const bytes = await columnFile(KINDS.string, values, { codec, compressionLevel })
  expect(await valuesIn(bytes, 'md5(v)')).toEqual(values.map(md5))
  expect((await rowsIn(bytes)).map(({ v }) => md5(v as string))).toEqual(values.map(md5))
  const table = tableFromIPC(readParquet(bytes).intoIPCStream())
  expect(table.toArray().map(({ v }) => md5(v))).toEqual(values.map(md5))
  const { statistics } = (await firstChunkOf(bytes)).metaData
  expect(statistics).toMatchObject({ nullCount: 2, isMaxValueExact: false })
  expect(hex(statistics.maxValue.subarray(0, 63))).toBe(hex(`z${long.slice(0, 62)}`))
})

it('writes a long value in a list, from a dictionary, and with a Bloom filter', async () => {
  const rows = [{ v: [] }, { v: [long] }, { v: [null] }, { v: [long, 'a'] }]
  const expected = rows.map(({ v }) => v.map(md5))
  expect(await valuesIn(await writeBytes(rows), '[md5(x) for x in v]')).toEqual(expected)

  const filtered = await columnFile(KINDS.string, ['a', long], {
    columns: { v: { bloomFilter: true, encoding: 'dictionary' } },
  })
  const copy = await writeBytes((await open(filtered)).scan())
  for (const bytes of [filtered, copy]) expect(await valuesIn(bytes, 'md5(v)')).toEqual([md5('a'), md5(long)])
})
