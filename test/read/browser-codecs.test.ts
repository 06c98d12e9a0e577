// The decoders that browsers use, on what would take them gigabytes or minutes.

import { brotliCompressSync, constants, deflateRawSync, gzipSync } from 'node:zlib'
import { describe, expect, it } from 'vitest'
import { loadUnbrotli } from '../../src/codec/brotli.browser.js'
import { gunzip } from '../../src/codec/gzip.browser.js'
import { inflate } from '../../src/iceberg/avro/inflate.browser.js'
import { Random } from '../kernels/random.js'
import { concat } from '../support/writer/index.js'

const unbrotli = await loadUnbrotli()
const { BROTLI_PARAM_QUALITY, BROTLI_PARAM_LGWIN, BROTLI_PARAM_LARGE_WINDOW } = constants
const brotli = (plain: Uint8Array, params = {}) =>
  brotliCompressSync(plain, { params: { [BROTLI_PARAM_QUALITY]: 4, ...params } })

const MIXED = concat([new Random(1).bytes(700_000), new Uint8Array(3 << 20)])

describe.each([
  ['Brotli', unbrotli, brotli],
  ['gzip', gunzip, gzipSync],
  ["Avro's deflate", inflate, deflateRawSync],
])('%s', (_, decode, compress: (plain: Uint8Array) => Uint8Array) => {
  const encoded = compress(MIXED)

  it('gives a page of many steps, and not a byte more than it is told to', () => {
    expect(Buffer.compare(decode(encoded, MIXED.length), MIXED)).toBe(0)
    expect(() => decode(encoded, MIXED.length - 1)).toThrow('it gives more')
  })

  it('gives all of a page that ends in a long run', () => {
    for (const size of [1 << 18, 1 << 22, (1 << 22) + 1])
      expect(decode(compress(new Uint8Array(size)), size).length).toBe(size)
  })

  it('stops before it comes to the end of a longer stream', () => {
    const cut = compress(new Uint8Array(48 << 20)).subarray(0, -10)
    expect(() => decode(cut, 100)).toThrow('it gives more')
  })

  it('refuses a stream that is cut short, and reads the next', () => {
    expect(() => decode(encoded.subarray(0, 400_000), MIXED.length)).toThrow(/cut short|unexpected EOF/)
    expect(decode(encoded, MIXED.length).length).toBe(MIXED.length)
  })
})

it('refuses a Brotli window above the 16 MB of RFC 7932', () => {
  const encoded = brotli(MIXED, { [BROTLI_PARAM_LARGE_WINDOW]: 1, [BROTLI_PARAM_LGWIN]: 25 })
  expect(() => unbrotli(encoded, MIXED.length)).toThrow(/window/)
})

it('refuses megabytes that give nothing, which fflate would go over at each step', () => {
  const filler = new Uint8Array(1 << 20).fill(1)
  const withName = Uint8Array.of(0x1f, 0x8b, 8, 8, 0, 0, 0, 0, 0, 0)
  expect(() => gunzip(concat([withName, filler]), 1)).toThrow(/gives nothing/)
  expect(() => inflate(concat([deflateRawSync('a'), filler]), 1)).toThrow(/gives nothing/)
})
