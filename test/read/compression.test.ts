import { gzipSync } from 'node:zlib'
import { describe, expect, it } from 'vitest'
import { CorruptFileError, UnsupportedError } from '../../src/index.js'
import { fileOf, withHeaders } from '../support/one-column.js'
import { expectFailure, range, readRows, readValues } from '../support/reading.js'
import * as w from '../support/writer/index.js'

const REQUIRED = w.required('n', w.INT32)
const OPTIONAL = w.optional('n', w.INT32)

describe('compression', () => {
  const values = range(300).map(i => i % 20)
  const compressors = Object.entries<w.Codec>(w.CODECS).filter(([name]) => name !== 'uncompressed')

  describe.each(compressors)('%s', (_, codec) => {
    const options = { pageVersion: 2, codec } as const

    it('reads a page of several blocks', async () => {
      expect(await readValues(fileOf(REQUIRED, values, { codec }))).toEqual(values)
    })

    it('reads nulls whose values are no bytes at all, or a stream of none', async () => {
      for (const compress of [() => new Uint8Array(0), codec.compress]) {
        const bytes = fileOf(OPTIONAL, [null, null], { ...options, codec: { ...codec, compress } })
        expect(await readValues(bytes)).toEqual([null, null])
      }
    })

    it.each([-4, 4, 2 ** 27])('rejects a stated size that is off by %i', async error => {
      const edit = withHeaders(header => ({ uncompressed_page_size: header.uncompressed_page_size + error }))
      const bytes = fileOf(REQUIRED, values, { codec, ...edit })
      await expectFailure(readRows(bytes), CorruptFileError, new RegExp(`page 0.*${codec.name}`))
    })

    it('rejects a stream that is cut short', async () => {
      const compress = (input: Uint8Array) => codec.compress(input).subarray(0, -9)
      const bytes = fileOf(REQUIRED, values, { codec: { ...codec, compress } })
      await expectFailure(readRows(bytes), CorruptFileError, new RegExp(`page 0.*${codec.name}`))
    })
  })

  it.each<[string, w.Codec['name'], (part: Uint8Array) => Uint8Array]>([
    ['gzip members', 'GZIP', part => gzipSync(part)],
    ['Zstandard frames', 'ZSTD', w.CODECS.zstd.compress],
    ['LZ4 frames', 'LZ4', w.CODECS.lz4Frame.compress],
  ])('reads a page of several %s', async (_, name, compressPart) => {
    const compress = (input: Uint8Array) => w.concat(w.inPartsOf(500, input).map(compressPart))
    expect(await readValues(fileOf(REQUIRED, values, { codec: { name, compress } }))).toEqual(values)
  })

  it.each(['LZO', 42] as const)('is unsupported with the codec %s', async name => {
    const bytes = fileOf(REQUIRED, values, { codec: { name, compress: input => input } })
    await expectFailure(readRows(bytes), UnsupportedError, new RegExp(`column n.*codec.*${name}`))
  })
})
