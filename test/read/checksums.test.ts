import { describe, expect, it } from 'vitest'
import { CorruptFileError } from '../../src/index.js'
import { fileOf, withHeaders } from '../support/one-column.js'
import { expectFailure, range, readValues } from '../support/reading.js'
import * as w from '../support/writer/index.js'

const field = w.optional('n', w.INT32)
const values = [1, null, 3, 4]

/** Flips the lowest bit of one byte in one page, after its checksum was taken. */
function flipping(pageIndex: number, byteIndex: number): w.WriteOptions {
  return {
    crc: true,
    editPages(pages) {
      const { body } = pages[pageIndex]
      body[byteIndex < 0 ? body.length + byteIndex : byteIndex] ^= 1
      return pages
    },
  }
}

describe.each([1, 2] as const)('in version %i pages', pageVersion => {
  const damaged = fileOf(field, values, { pageVersion, pageSlots: 2, ...flipping(1, -4) })

  it('a changed value is caught by default, and its page named', async () => {
    await expectFailure(readValues(damaged), CorruptFileError, /column n, row group 0, page 1: .*checksum/)
  })

  it('a changed value is read when verification is off', async () => {
    expect(await readValues(damaged, { verifyChecksums: false })).toEqual([1, null, 3, 5])
  })

  it('a changed level is caught', async () => {
    const bytes = fileOf(field, values, { pageVersion, ...flipping(0, pageVersion === 1 ? 5 : 1) })
    await expectFailure(readValues(bytes), CorruptFileError, /checksum/)
  })

  it('the checksum covers the bytes as stored, of any length', async () => {
    const words = range(70).map(length => 'x'.repeat(length))
    for (const codec of [w.CODECS.uncompressed, w.CODECS.gzip]) {
      const bytes = fileOf(w.optional('word', w.STRING), words, { pageVersion, codec, crc: true, pageSlots: 1 })
      expect(await readValues(bytes)).toEqual(words)
    }
  })
})

it('a dictionary page is verified too', async () => {
  const bytes = fileOf(field, values, { dictionary: 'RLE_DICTIONARY', ...flipping(0, 0) })
  await expectFailure(readValues(bytes), CorruptFileError, /checksum/)
  expect(await readValues(bytes, { verifyChecksums: false })).toEqual([0, null, 3, 4])
})

it('a checksum of 0 is not taken for none', async () => {
  const zeroed = withHeaders(() => ({ crc: 0 }))
  await expectFailure(readValues(fileOf(field, values, zeroed)), CorruptFileError, /checksum/)
})
