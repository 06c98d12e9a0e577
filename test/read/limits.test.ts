import { brotliCompressSync, constants } from 'node:zlib'
import { describe, expect, it } from 'vitest'
import { CorruptFileError, InvalidArgumentError, LimitExceededError, open } from '../../src/index.js'
import { expectError, outputOf, run } from '../cli/marquet.js'
import { collect, expectFailure, range, readRows, recordingSource } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const folder = tempFolder()
const LIST = [w.required('l', w.listOf(w.optional('element', w.INT32)))]
const lists = (...lengths: number[]) => lengths.map(length => ({ l: range(length) }))

const refuses = (work: Promise<unknown>, limit: string) =>
  expectFailure(work, LimitExceededError, new RegExp(`limits\\.${limit} allows`))

/** `count` copies of a level, as one run. */
const run1 = (count: number, level: number) => [...w.varint(2 * count), level]

describe('each limit passes what is at it, and refuses one more', () => {
  const nested = w.writeParquet(
    [w.required('a', w.group(w.required('b', w.group(w.required('c', w.INT32))))), w.required('d', w.INT32)],
    [{ a: { b: { c: 1 } }, d: 2 }],
  )
  const flat = w.writeParquet(
    [w.required('n', w.INT32)],
    range(100).map(n => ({ n })),
    { codec: w.CODECS.gzip },
  )

  it.each([
    ['footerBytes', nested, Buffer.from(nested).readUInt32LE(nested.length - 8)],
    ['schemaDepth', nested, 3],
    ['schemaWidth', nested, 4],
    ['pageBytes', flat, 400],
    ['rowValues', w.writeParquet(LIST, lists(5, 9000, 7, 8999), { pageSlots: 1000, rowsSpanPages: true }), 9000],
  ])('%s', async (limit, file, needed) => {
    expect(await readRows(file, { limits: { [limit]: needed } })).toEqual(await readRows(file))
    await refuses(readRows(file, { limits: { [limit]: needed - 1 } }), limit)
  })

  it('filterDepth', async () => {
    const filtered = async (filterDepth: number) =>
      (await open(flat, { limits: { filterDepth } })).scan().where('not not n = 1').toArray()
    expect(await filtered(3)).toEqual([{ n: 1 }])
    await refuses(filtered(2), 'filterDepth')
  })
})

it('refuses a large footer before it reads it', async () => {
  const source = recordingSource(w.writeParquet(LIST, [], { keyValues: { long: 'x'.repeat(200_000) } }))
  await refuses(open(source, { limits: { footerBytes: 100_000 } }), 'footerBytes')
  expect(source.reads).toHaveLength(1)
})

it('refuses a footer of millions of empty structs', async () => {
  const items = 7_000_000
  const footer = w.concat([[0x29, 0xfc], w.varint(items), new Uint8Array(items + 1)])
  await refuses(
    open(w.concat([w.utf8('PAR1'), footer, w.littleEndian(footer.length, 4), w.utf8('PAR1')])),
    'footerBytes',
  )
})

describe('a file of a kilobyte', () => {
  const nulls = (schema: w.Schema, rows: number, rowGroups = 1) => {
    const chunks = [[w.rawV1Page(rows, 'PLAIN', w.lengthPrefixed(run1(rows, 0)))]]
    return w.writePages(
      schema,
      range(rowGroups).map(() => ({ rowCount: rows, chunks })),
    )
  }
  const oneRow = (slots: number) =>
    w.rawV1Page(
      slots,
      'PLAIN',
      w.concat([w.lengthPrefixed([...run1(1, 0), ...run1(slots - 1, 1)]), w.lengthPrefixed(run1(slots, 1))]),
    )

  it('cannot claim tens of billions of values, unless that is allowed', async () => {
    const file = nulls([w.optional('n', w.INT64)], 2e9, 10)
    await refuses(readRows(file), 'expansion')
    expect(await (await open(file)).scan().limit(1).toArray()).toEqual([{ n: null }])
    const allowed = await open(file, { limits: { expansion: Number.POSITIVE_INFINITY } })
    expect((await allowed.scan().rows().next()).value).toEqual({ n: null })
  })

  it('cannot claim a row of two billion values', async () => {
    const source = recordingSource(w.writePages(LIST, [{ rowCount: 1, chunks: [[oneRow(2e9)]] }]))
    await refuses(readRows(source), 'memoryBytes')
    expect(source.reads).toHaveLength(1)
  })

  it('cannot hide values from its footer', async () => {
    const file = w.writePages(LIST, [{ rowCount: 1, chunks: [[oneRow(2e9)]] }], {
      editChunk: chunk => Object.assign(chunk, { num_values: 1 }),
    })
    await expectFailure(readRows(file), CorruptFileError, /more than its 1 values/)
  })

  it('cannot claim a gigabyte for a null', async () => {
    await refuses(readRows(nulls([w.optional('wide', w.fixed(1 << 30))], 1)), 'memoryBytes')
  })

  it('cannot claim millions of decimals of ten thousand digits', async () => {
    await refuses(readRows(nulls([w.optional('d', w.decimal(10_000, 0, 'BYTE_ARRAY'))], 1e7)), 'expansion')
  })

  it('cannot claim a gigabyte for a page', async () => {
    const page = w.rawV1Page(1, 'PLAIN', [0, 0, 0, 0], { codec: w.CODECS.brotli })
    const chunks = [[{ ...page, header: { ...page.header, uncompressed_page_size: 1 << 30 } }]]
    await refuses(
      readRows(w.writePages([w.required('n', w.INT32)], [{ rowCount: 1, chunks }], { codec: w.CODECS.brotli })),
      'memoryBytes',
    )
  })

  it('gives a large value that repeats to tens of gigabytes in small batches', async () => {
    const compress = (bytes: Uint8Array) =>
      brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } })
    const options = { codec: { name: 'BROTLI', compress } } as const
    const pages = [
      w.dictionaryPage(1, w.lengthPrefixed(new Uint8Array(1 << 20)), options),
      w.rawV1Page(19_000, 'RLE_DICTIONARY', [1, ...run1(19_000, 0)], options),
    ]
    const dataset = await open(
      w.writePages([w.required('b', w.BINARY)], [{ rowCount: 19_000, chunks: [pages] }], options),
    )
    const lengths = (await collect(dataset.scan().batches())).map(({ length }) => length)
    expect(lengths.reduce((sum, length) => sum + length)).toBe(19_000)
    expect(Math.max(...lengths)).toBeLessThanOrEqual(256)
  })
})

it.each([
  { pageBytes: 0 },
  { pageBytes: 1.5 },
  { schemaDepth: 1001 },
  { filterDepth: Number.POSITIVE_INFINITY },
  { pages: 1 },
])('refuses the limits %o', limits =>
  expectFailure(open(w.writeParquet(LIST, []), { limits }), InvalidArgumentError, /options\.limits/),
)

it('takes limits on the command line', async () => {
  const path = folder.write('lists.parquet', w.writeParquet(LIST, lists(3)))
  expectError(await run(['cat', path, '--limits', 'rowValues=2']), 1, /limits\.rowValues.*--limits rowValues=N/)
  expect(await outputOf(['cat', path, '--limits', 'rowValues=3e0,pageBytes=Infinity'])).toBe('{"l":[0,1,2]}\n')
  expectError(await run(['cat', path, '--limits', 'rowValues']), 2, /pairs/)
})
