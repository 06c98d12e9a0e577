// Pages that are odd but valid, and pages that contradict themselves.

import { describe, expect, it } from 'vitest'
import { CorruptFileError, UnsupportedError } from '../../src/index.js'
import { fileOf, withHeaders } from '../support/one-column.js'
import { expectFailure, range, readRows, readValues } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import type { PageHeader } from '../support/writer/parquet-thrift.js'

const { concat, lengthPrefixed, packedRun, rawV1Page, rleRun } = w

const REQUIRED = w.required('n', w.INT32)
const OPTIONAL = w.optional('n', w.INT32)
const TEXT = w.required('n', w.STRING)
const [optionalColumn] = w.columnsOf([OPTIONAL])

const plain = (...values: number[]): Uint8Array => concat(values.map(w.INT32.store))
const dictionary = w.dictionaryPage(3, plain(10, 20, 30))
const indexPage = (count: number, width: number, runs: w.Bytes): w.Page =>
  rawV1Page(count, 'RLE_DICTIONARY', concat([[width], runs]))

function readPages(field: w.Field, rowCount: number, pages: w.Page[], options?: w.WriteOptions): Promise<unknown[]> {
  return readValues(w.writePages([field], [{ rowCount, chunks: [pages] }], options))
}

describe.each([1, 2] as const)('version %i pages', pageVersion => {
  const values = [1, null, 3, null, null, null, 7]
  const options = { pageVersion, pageSlots: 3 }

  it('may be empty', async () => {
    const empty = w.dataPage(optionalColumn, [], 'PLAIN', [], options)
    const editPages = (pages: w.Page[]) => [empty, ...pages.flatMap(page => [page, empty])]
    expect(await readValues(fileOf(OPTIONAL, values, { ...options, editPages }))).toEqual(values)
  })

  it.each(['PLAIN', 'RLE_DICTIONARY', 'DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT'] as const)(
    'need no %s bytes for nothing but nulls',
    async encoding => {
      const page = w.dataPage(optionalColumn, w.shred([OPTIONAL], [{}, {}])[0], encoding, [], options)
      expect(await readPages(OPTIONAL, 2, [page])).toEqual([null, null])
    },
  )

  it.each([undefined, 'RLE_DICTIONARY'] as const)('may end in padding (dictionary: %s)', async dictionary => {
    const editPages = (pages: w.Page[]) =>
      pages.map(({ header, body }) => ({
        header: { ...header, compressed_page_size: body.length + 7, uncompressed_page_size: body.length + 7 },
        body: concat([body, new Uint8Array(7)]),
      }))
    expect(await readValues(fileOf(OPTIONAL, values, { ...options, dictionary, editPages }))).toEqual(values)
  })

  it('fall back from a dictionary within a chunk and a batch', async () => {
    const words = ['a', 'b', 'a', 'c', 'd', 'e', 'f', 'a']
    const fallback = { dictionary: 'RLE_DICTIONARY', dictionaryLimit: 2, encoding: 'DELTA_BYTE_ARRAY' } as const
    expect(await readValues(fileOf(TEXT, words, { ...options, ...fallback }))).toEqual(words)
  })

  it('put a length before RLE booleans', async () => {
    const field = w.required('n', w.BOOLEAN)
    const slots = w.shred([field], new Array(3).fill({ n: true }))[0]
    const page = w.dataPage(w.columnsOf([field])[0], slots, 'RLE', [2, 0, 0, 0, 3 << 1, 1], options)
    expect(await readPages(field, 3, [page])).toEqual([true, true, true])
  })
})

describe('the walk over page headers', () => {
  it.each(['INDEX_PAGE', 77] as const)('skips a page of type %s', async type => {
    const other = w.rawPage({ type }, [1, 2, 3])
    const pages = [other, rawV1Page(1, 'PLAIN', plain(1)), other, rawV1Page(1, 'PLAIN', plain(2))]
    expect(await readPages(REQUIRED, 2, pages)).toEqual([1, 2])
  })

  it('reads a header with long statistics', async () => {
    const statistics = { max_value: new Uint8Array(100_000).fill(0x7a) }
    const options = withHeaders(({ data_page_header: data }) => ({ data_page_header: data && { ...data, statistics } }))
    expect(await readValues(fileOf(TEXT, ['a', 'b'], { ...options, pageSlots: 1 }))).toEqual(['a', 'b'])
  })

  it('reads more than 32,767 pages', async () => {
    const pages = range(33_000).map(n => rawV1Page(1, 'PLAIN', plain(n)))
    expect(await readPages(REQUIRED, pages.length, pages)).toEqual(range(33_000))
  })

  it.each<[string, Partial<PageHeader>, RegExp]>([
    ['a negative size', { compressed_page_size: -1 }, /header is damaged/],
    ['a size past the end of the file', { compressed_page_size: 2 ** 31 - 1 }, /past the end/],
    ['no description of its data', { data_page_header: undefined }, /header is damaged/],
  ])('rejects a page with %s', async (_, changes, message) => {
    const options = withHeaders(() => changes)
    const bytes = fileOf(REQUIRED, [1], { ...options, editChunk: chunk => Object.assign(chunk, { num_values: 1 }) })
    await expectFailure(readRows(bytes), CorruptFileError, message)
  })
})

describe('dictionaries', () => {
  it('may be left and returned to', async () => {
    const words = w.dictionaryPage(2, concat(['x', 'y'].map(word => lengthPrefixed(w.utf8(word)))))
    const between = rawV1Page(1, 'PLAIN', lengthPrefixed(w.utf8('plain')))
    const pages = [words, indexPage(1, 1, rleRun(1, 1, 1)), between, indexPage(2, 1, packedRun([0, 1], 1))]
    expect(await readPages(TEXT, 4, pages)).toEqual(['y', 'plain', 'x', 'y'])
  })

  it.each<[string, w.Bytes]>([
    ['an RLE run', rleRun(0, 3, 0)],
    ['a packed run', packedRun([0, 0, 0], 0)],
    ['no run', []],
  ])('take indices of 0 bits as zeros, given %s', async (_, runs) => {
    expect(await readPages(REQUIRED, 3, [dictionary, indexPage(3, 0, runs)])).toEqual([10, 10, 10])
  })

  it('take indices of any width up to 32 bits', async () => {
    const indices = range(70).map(i => i % 3)
    for (let width = 2; width <= 32; width++) {
      const page = indexPage(72, width, concat([rleRun(2, 2, width), packedRun(indices, width, -1)]))
      expect(await readPages(REQUIRED, 72, [dictionary, page])).toEqual([30, 30, ...indices.map(i => 10 + 10 * i)])
    }
  })

  it('take a last packed run that is cut short', async () => {
    const page = indexPage(3, 8, packedRun([2, 0, 1], 8).subarray(0, 4))
    expect(await readPages(REQUIRED, 3, [dictionary, page])).toEqual([30, 10, 20])
  })

  it.each<[string, w.Page[], RegExp]>([
    ['an index past the end', [dictionary, indexPage(2, 2, packedRun([0, 3], 2))], /past the dictionary/],
    ['an index with its top bit set', [dictionary, indexPage(2, 32, rleRun(2 ** 31, 2, 32))], /past the dictionary/],
    ['indices of 33 bits', [dictionary, indexPage(2, 33, rleRun(0, 2, 33))], /33 bits/],
    ['too few indices', [dictionary, indexPage(2, 2, rleRun(0, 1, 2))], /fewer/],
    ['indices without a dictionary', [indexPage(2, 2, rleRun(0, 2, 2))], /dictionary/],
    ['a second dictionary', [dictionary, dictionary, indexPage(2, 2, rleRun(0, 2, 2))], /second dictionary/],
    ['too few entries', [w.dictionaryPage(2 ** 30, plain(1)), indexPage(2, 2, rleRun(0, 2, 2))], /too short/],
  ])('reject %s', async (_, pages, message) => {
    await expectFailure(readPages(REQUIRED, 2, pages), CorruptFileError, message)
  })
})

describe('levels', () => {
  it('are most significant bit first, with no length, in BIT_PACKED', async () => {
    const page = rawV1Page(3, 'PLAIN', concat([[0b1100_0000], plain(1, 2)]), { levelEncoding: 'BIT_PACKED' })
    expect(await readPages(OPTIONAL, 3, [page])).toEqual([1, 2, null])
  })

  it("stop at the page's count, in a run that goes on", async () => {
    const page = rawV1Page(2, 'PLAIN', concat([lengthPrefixed(rleRun(1, 2 ** 31 - 1, 1)), plain(1, 2)]))
    expect(await readPages(OPTIONAL, 2, [page])).toEqual([1, 2])
  })

  it.each<[string, w.Bytes, RegExp]>([
    ['fewer than the values', lengthPrefixed(rleRun(1, 2, 1)), /definition levels.*fewer/],
    ['longer than the page', w.littleEndian(2 ** 32 - 1, 4), /do not fit/],
  ])('may not be %s', async (_, levels, message) => {
    const page = rawV1Page(3, 'PLAIN', concat([levels, plain(1, 2, 3)]))
    await expectFailure(readPages(OPTIONAL, 3, [page]), CorruptFileError, message)
  })
})

describe('values', () => {
  it.each<[w.LeafType, unknown[]]>([
    [w.INT32, [-(2 ** 31), 2 ** 31 - 1, -(2 ** 31), 0, 2 ** 31 - 1, -1]],
    [w.INT64, [-(2n ** 63n), 2n ** 63n - 1n, -(2n ** 63n), 0n, 2n ** 63n - 1n, -1n]],
  ])('wrap in delta arithmetic, past junk padding and junk widths (%#)', async (type, values) => {
    const bytes = fileOf(w.required('n', type), values, { encoding: 'DELTA_BINARY_PACKED', junkPadding: true })
    expect(await readValues(bytes)).toEqual(values)
  })

  it.each([undefined, 'RLE_DICTIONARY'] as const)('keep a byte order mark (dictionary: %s)', async dictionary => {
    const words = ['\ufefffirst', 'plain', '\ufeff']
    expect(await readValues(fileOf(TEXT, words, { dictionary }))).toEqual(words)
  })

  it.each([1, 2, 32, 33, 34, 128, 129, 130])('follow their delta lengths when there are %i', async length => {
    const words = range(length).map(i => `word ${'s'.repeat(i % 7)}`)
    for (const encoding of ['DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY'] as const) {
      expect(await readValues(fileOf(TEXT, words, { encoding, junkPadding: true }))).toEqual(words)
    }
  })

  it.each<[w.ValueEncoding, w.LeafType, unknown]>([
    ['PLAIN', w.INT32, 5],
    ['PLAIN', w.STRING, 'a'],
    ['PLAIN', w.BOOLEAN, true],
    ['RLE', w.BOOLEAN, true],
    ['DELTA_BINARY_PACKED', w.INT32, 5],
    ['DELTA_LENGTH_BYTE_ARRAY', w.STRING, 'a'],
    ['DELTA_BYTE_ARRAY', w.STRING, 'a'],
    ['BYTE_STREAM_SPLIT', w.DOUBLE, 1.5],
  ])('may not be fewer than the header says, in %s (%#)', async (encoding, type, value) => {
    const eight = w.encodeValues(encoding, type.element.type, new Array(8).fill(type.store(value)))
    const reading = readPages(w.required('n', type), 9, [rawV1Page(9, encoding, eight)])
    await expectFailure(reading, CorruptFileError, new RegExp(`column n, row group 0, page 0.*${encoding}`))
  })

  it.each([5, 2 ** 31 - 1, -1])('may not have a length of %i with 4 bytes left', async length => {
    const page = rawV1Page(1, 'PLAIN', plain(length, 0))
    await expectFailure(readPages(TEXT, 1, [page]), CorruptFileError, /PLAIN/)
  })

  it('may not be in an encoding of another type', async () => {
    const page = rawV1Page(1, 'DELTA_BYTE_ARRAY', w.deltaByteArray([plain(1)]))
    await expectFailure(readPages(REQUIRED, 1, [page]), CorruptFileError, /INT32.*DELTA_BYTE_ARRAY/)
  })

  it.each(['ALP', 42] as const)('are unsupported in the encoding %s', async encoding => {
    const reading = readPages(REQUIRED, 1, [rawV1Page(1, encoding, plain(1))])
    await expectFailure(reading, UnsupportedError, new RegExp(`encoding.*${encoding}`))
  })
})
