import { brotliDecompressSync, gunzipSync } from 'node:zlib'
import { decompress, init } from '@bokuweb/zstd-wasm'
import { tableFromIPC } from 'apache-arrow'
import { readParquet } from 'parquet-wasm'
import { describe, expect, it } from 'vitest'
import { InvalidArgumentError, open } from '../../src/index.js'
import { loadBrotli } from '../../src/write/compress/brotli-wasm.js'
import { CODECS } from '../../src/write/compress/compressor.js'
import { loadCompressor } from '../../src/write/compress/compressors.js'
import { gzipAt } from '../../src/write/compress/gzip-fflate.js'
import { loadZstd } from '../../src/write/compress/zstd-wasm.js'
import { KINDS } from '../kernels/compressible.js'
import { forSeeds, Random, times } from '../kernels/random.js'
import { startDuckDb } from '../support/duckdb.js'
import { fileOf } from '../support/one-column.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

await init()
const sql = await startDuckDb()
const folder = tempFolder()
const NAMES = { snappy: 'SNAPPY', zstd: 'ZSTD', gzip: 'GZIP', brotli: 'BROTLI', lz4: 'LZ4_RAW' } as const
const text = KINDS[4](new Random(5), 100_000)
const hex = bytes => Buffer.from(bytes).toString('hex')

describe.each(Object.keys(NAMES))('%s', codec => {
  it('gives pages that DuckDB, parquet-wasm and our reader decode', async () => {
    const random = new Random(1)
    const lengths = [...times(30, i => i), 60, 61, 255, 256, 257, 4000, 65_531, 65_532, 65_533, 300_000]
    const values = KINDS.flatMap(kind => lengths.map(length => kind(random, length)))
    const lent = await loadCompressor(codec, undefined)
    const compress = (page: Uint8Array) => new Uint8Array(lent(page))
    const file = fileOf(w.required('v', w.BINARY), values, { codec: { name: NAMES[codec], compress }, pageSlots: 1 })
    const decoded = {
      duckdb: await sql(`from '${folder.write(`${codec}.parquet`, file)}'`),
      parquetWasm: tableFromIPC(readParquet(file).intoIPCStream()).toArray(),
      marquet: await (await open(file)).scan().toArray(),
    }
    for (const [reader, rows] of Object.entries(decoded)) {
      expect(rows.length, reader).toBe(values.length)
      const firstWrong = rows.findIndex(({ v }, i) => Buffer.compare(v, values[i]) !== 0)
      expect(firstWrong, reader).toBe(-1)
    }
  })

  it('adds little to what does not compress', async () => {
    const compress = await loadCompressor(codec, undefined)
    expect(compress(new Random(1).bytes(1_000_000)).length).toBeLessThan(1_005_000)
  })
})

it.each(['snappy', 'lz4', 'zstd'])('%s is as small as what DuckDB writes', async codec => {
  const query = "select 'order ' || hash(i) % 5000 || ' of ' || i // 7 as v from range(30000) t(i)"
  const path = `${folder.path}/theirs.parquet`
  await sql(`copy (${query}) to '${path}' (compression ${codec}, dictionary_size_limit 1, parquet_version v1)`)
  const [{ size, encodings }] = await sql(
    `select total_compressed_size size, encodings from parquet_metadata('${path}')`,
  )
  expect(encodings).toBe('PLAIN')
  const page = w.concat((await sql(query)).flatMap(({ v }) => [w.littleEndian(v.length, 4), Buffer.from(v)]))
  expect((await loadCompressor(codec, undefined))(page).length).toBeLessThan(Number(size) * 1.02)
})

it.each(CODECS)('%s gives the same bytes whatever came before', async codec => {
  const compress = await loadCompressor(codec, undefined)
  const page = Buffer.from(text.subarray(0, 3000)).subarray(3)
  const expected = hex(compress(page))
  compress(KINDS[3](new Random(2), 2_000_000))
  expect(hex(compress(page))).toBe(expected)
})

describe.each([
  ['zstd', level => loadCompressor('zstd', level), decompress, [1, 19, 22]],
  ['zstd in WebAssembly', loadZstd, decompress, [1, 19, 22]],
  ['gzip', level => loadCompressor('gzip', level), gunzipSync, [0, 1, 9]],
  ['gzip for browsers', gzipAt, gunzipSync, [0, 1, 9]],
  ['brotli', level => loadCompressor('brotli', level), brotliDecompressSync, [0, 5, 11]],
  ['brotli for browsers', loadBrotli, brotliDecompressSync, [0, 2, 11]],
])('%s', (_, load, decode, levels) => {
  it.each(levels)('compresses any page at level %i', async level => {
    const compress = await load(level)
    expect(decode(compress(new Uint8Array(0)))).toHaveLength(0)
    forSeeds(15, random => {
      const page = random.pick(KINDS)(random, 1 + random.size(30_000))
      expect(Buffer.compare(decode(compress(page)), page)).toBe(0)
    })
  })

  it('compresses a page of many blocks, which outgrows its first memory', async () => {
    const page = w.concat([new Random(1).bytes(1_000_000), ...times(170, () => text)])
    expect(Buffer.compare(decode((await load(2))(page)), page)).toBe(0)
  })

  it('compresses more at a higher level', async () => {
    const [low, high] = [await load(levels[0]), await load(levels[2])]
    expect(high(text).length).toBeLessThan(low(text).length)
  })
})

it.each([
  ['snappy', 1, 'the codec snappy has no compression levels'],
  ['lz4', 0, 'the codec lz4 has no compression levels'],
  ['none', 0, 'the codec none has no compression levels'],
  ['zstd', 0, 'from 1 to 22, not 0'],
  ['zstd', 23, 'from 1 to 22, not 23'],
  ['gzip', 10, 'from 0 to 9, not 10'],
  ['gzip', 1.5, 'from 0 to 9, not 1.5'],
  ['brotli', 12, 'from 0 to 11, not 12'],
])('refuses %s at level %d', async (codec, level, message) => {
  await expect(loadCompressor(codec, level)).rejects.toThrow(InvalidArgumentError)
  await expect(loadCompressor(codec, level)).rejects.toThrow(message)
})
