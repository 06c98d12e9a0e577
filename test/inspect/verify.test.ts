import { describe, expect, it } from 'vitest'
import { openTable } from '../../src/iceberg/index.js'
import { type OpenOptions, open } from '../../src/index.js'
import { verify } from '../../src/inspect/index.js'
import { encryptedFile, FOOTER, KEYS } from '../encryption/files.js'
import { geography, geometry, point, shapesFile } from '../geo/shapes.js'
import { filesUnder, idTable } from '../iceberg/small-tables.js'
import { rangeServer } from '../support/range-server.js'
import { range } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { randomFile } from '../write/random-file.js'

const verified = async (source, options?: OpenOptions) => verify((await open(source, options)).scan())

const SOUND = {
  rowGroupRows: 20,
  pageSlots: 10,
  statistics: true,
  pageIndex: true,
  bloomBlocks: 4,
  crc: true,
  codec: w.CODECS.snappy,
}
const fileWith = (options: w.WriteOptions = {}) =>
  w.writeParquet(
    [w.optional('n', w.INT32)],
    range(40).map(n => ({ n: n === 5 ? null : n })),
    { ...SOUND, ...options },
  )
const statistics = (claims: object): w.WriteOptions => ({ editChunk: chunk => Object.assign(chunk.statistics, claims) })

it('counts what it checked', async () => {
  expect(await verified(fileWith())).toMatchObject({
    faults: [],
    checked: {
      files: 1,
      rowGroups: 2,
      rows: 40,
      pages: 4,
      checksums: 4,
      statistics: 2,
      offsetIndexes: 2,
      columnIndexes: 2,
      bloomFilters: 2,
    },
  })
})

it.each(range(8))("finds no fault in the writer's files (seed %i)", async seed => {
  const { faults, checked } = await verified((await randomFile(seed)).bytes)
  expect(faults).toEqual([])
  expect(checked.columnIndexes).toBeGreaterThan(0)
})

it.each<[string, w.WriteOptions, RegExp]>([
  [
    'a false maximum',
    statistics({ max_value: w.INT32.store(30) }),
    /column n, row group [01]: .*maximum 30, but it is (19|39)/,
  ],
  [
    'a false minimum',
    statistics({ min_value: w.INT32.store(1) }),
    /row group 0: the statistics give the minimum 1, but it is 0/,
  ],
  [
    'a minimum above the maximum',
    statistics({ min_value: w.INT32.store(19), max_value: w.INT32.store(0) }),
    /row group 0: the statistics give the minimum 19, but it is 0/,
  ],
  [
    'a false order of pages',
    { editColumnIndex: index => Object.assign(index, { boundary_order: 'DESCENDING' }) },
    /its bounds are descending, but they are not/,
  ],
  ['a false null count', statistics({ null_count: 0 }), /row group 0: the statistics give 0 nulls, but there are 1/],
  [
    'a false page bound',
    { editColumnIndex: index => index.max_values.splice(1, 1, index.min_values[1]) },
    /page 1: the column index gives the maximum 10, but it is 19/,
  ],
  [
    'a false null page',
    { editColumnIndex: index => Object.assign(index, { null_pages: [true, false], null_counts: undefined }) },
    /page 0: .*only nulls/,
  ],
  ['a short column index', { editColumnIndex: index => index.min_values.pop() }, /column index is damaged/],
  ['an offset index out of place', { editChunk: (_, chunk) => chunk.offset_index_offset++ }, /offset index is damaged/],
  [
    "another chunk's Bloom filter",
    {
      editFooter: ({ row_groups: [a, b] }) =>
        Object.assign(a.columns[0].meta_data, { bloom_filter_offset: b.columns[0].meta_data.bloom_filter_offset }),
    },
    /row group 0: the Bloom filter lacks the value \d/,
  ],
  [
    'a false claim to be all dictionary',
    { editChunk: chunk => Object.assign(chunk, { encodings: ['PLAIN_DICTIONARY'] }) },
    /every page uses the dictionary/,
  ],
  ['a false row count', { editFooter: footer => footer.num_rows++ }, /gives 41 rows, but its row groups have 40/],
  [
    'a bad checksum',
    { editPages: ([a, b]) => [a, { ...b, header: { ...b.header, crc: 1 } }] },
    /row group 0, page 1: .*checksum/,
  ],
  [
    'false statistics in a page header',
    {
      editPages: pages =>
        pages.map(page => ({
          ...page,
          header: {
            ...page.header,
            data_page_header: { ...page.header.data_page_header, statistics: { null_count: 7 } },
          },
        })),
    },
    /page 0: the page header's statistics give 7 nulls/,
  ],
])('finds %s', async (_, options, message) => {
  const { faults } = await verified(fileWith(options))
  expect(faults[0].message).toMatch(message)
})

it('takes a wide bound for a fault only if it is said to be exact', async () => {
  const wide = { max_value: w.INT32.store(99) }
  expect((await verified(fileWith(statistics({ ...wide, is_max_value_exact: false })))).faults).toEqual([])
  expect((await verified(fileWith(statistics(wide)))).faultCount).toBe(2)
})

it('finds text that is not UTF-8, and leaves that disagree', async () => {
  const text = w.annotated(w.BINARY, { converted_type: 'UTF8' })
  expect(
    (await verified(w.writeParquet([w.required('s', text)], [{ s: Uint8Array.of(0xff) }]))).faults[0].message,
  ).toMatch(/column s.*UTF-8/)

  const pair = [w.optional('p', w.group(w.required('a', w.INT32), w.required('b', w.INT32)))]
  const [[a], [, b]] = [{ p: { a: 1, b: 2 } }, { p: null }].map(row => w.shred(pair, [row]))
  expect((await verified(w.writeSlots(pair, [a, b]))).faults[0].message).toMatch(/levels disagree/)
})

it('finds a geometry outside its box', async () => {
  const boxed = (xmin: number, xmax: number) =>
    shapesFile(geometry(), [point([175, 1])], {
      editChunk: chunk => Object.assign(chunk, { geospatial_statistics: { bbox: { xmin, xmax, ymin: 0, ymax: 2 } } }),
    })
  expect((await verified(boxed(170, -170))).faults).toEqual([])
  expect((await verified(boxed(-170, 170))).faults[0].message).toMatch(/leaves out the point \(175, 1\)/)
})

it("allows for rounding in a geography's box, and checks heights", async () => {
  const faultsOf = async (type: w.Field['type'], shape: Uint8Array) => {
    const bbox = { xmin: 10, xmax: 20, ymin: 0, ymax: 2, zmin: 0, zmax: 5 }
    const editChunk = (chunk: object) => Object.assign(chunk, { geospatial_statistics: { bbox } })
    return (await verified(shapesFile(type, [shape], { editChunk }))).faults.map(({ message }) => message)
  }
  expect(await faultsOf(geography(), point([10 - 1e-14, 1]))).toEqual([])
  expect(await faultsOf(geography(), point([9.999, 1]))).toHaveLength(1)
  expect(await faultsOf(geometry(), point([10 - 1e-14, 1]))).toHaveLength(1)
  expect(await faultsOf(geometry(), point([15, 1, 6], { flags: 1000 }))).toEqual([expect.stringMatching(/z value 6/)])
})

describe.each([undefined, 'RLE_DICTIONARY'] as const)('a Bloom filter, with the dictionary %s', dictionary => {
  const unsigned = w.annotated(w.INT64, { converted_type: 'UINT_64' })
  it.each<[string, w.Field['type'], unknown[], unknown]>([
    ['int32', w.INT32, [-1, 7], 8],
    ['uint64', unsigned, [0n, 2n ** 62n], 8n],
    ['float', w.FLOAT, [-0, -1.5, Number.NaN], -2.5],
    ['double', w.DOUBLE, [-0, -1.5, Number.NaN], 2.5],
    ['text', w.STRING, ['', 'é'.repeat(40)], 'x'],
  ])('is probed for each %s', async (_, type, values, absent) => {
    const rows = [...values, null, ...values, absent].map(v => ({ v }))
    const options = { dictionary, bloomBlocks: 4, rowGroupRows: values.length + 1 }
    const write = (editFooter?: w.WriteOptions['editFooter']) =>
      w.writeParquet([w.optional('v', type)], rows, { ...options, editFooter })
    expect((await verified(write())).faults).toEqual([])
    const { faults } = await verified(
      write(({ row_groups: [a, b] }) =>
        Object.assign(b.columns[0].meta_data, { bloom_filter_offset: a.columns[0].meta_data.bloom_filter_offset }),
      ),
    )
    expect(faults.map(({ message }) => message)).toEqual([expect.stringMatching(`lacks the value "?${absent}`)])
  })
})

it.each<[w.Field['type'], unknown[], boolean, RegExp | undefined]>([
  [w.INT32, [null, -1, 2, 2, 3], false, undefined],
  [w.DOUBLE, [3, 0, -0, Number.NaN, null], true, undefined],
  [w.INT32, [1, 2, 3, null, 2, 4], false, /ascending order, but 2 follows 3/],
  [w.STRING, ['c', 'a', 'b'], true, /descending order, but "b" follows "a"/],
])('holds a claim to be sorted against the rows (%#)', async (type, values, descending, message) => {
  const sorting_columns = [{ column_idx: 0, descending, nulls_first: true }]
  const bytes = w.writeParquet(
    [w.optional('v', type)],
    values.map(v => ({ v })),
    {
      dictionary: 'RLE_DICTIONARY',
      pageSlots: 3,
      editFooter: footer => Object.assign(footer.row_groups[0], { sorting_columns }),
    },
  )
  expect((await verified(bytes)).faults).toMatchObject(message ? [{ message: expect.stringMatching(message) }] : [])
})

it("fetches a remote file's pages once", async () => {
  const rows = range(40).map(() => ({ b: new Uint8Array(100_000) }))
  const bytes = w.writeParquet([w.required('b', w.BINARY)], rows, { rowGroupRows: 10, pageSlots: 1 })
  const server = await rangeServer({ 'a.parquet': bytes })
  expect(await verified(server.url('a.parquet'))).toMatchObject({ faults: [], checked: { pages: 40 } })
  expect(server.sent()).toBeLessThan(1.2 * bytes.length)
})

it('reports a file that can no longer be fetched once, and not as corrupt', async () => {
  const rows = range(8).map(() => ({ b: new Uint8Array(400_000) }))
  const server = await rangeServer({
    'a.parquet': w.writeParquet([w.required('b', w.BINARY)], rows, { rowGroupRows: 1 }),
  })
  const dataset = await open(server.url('a.parquet'))
  server.script = ({ headers }) => (headers.range?.startsWith('bytes=0-') ? undefined : { status: 403 })
  expect((await verify(dataset.scan())).faults).toMatchObject([{ code: 'SOURCE' }])
})

it.each(['position', 'equality'])("finds that a table's %s deletes are lost", async kind => {
  const table = idTable([])
  const file = table.dataFile([{ id: 1 }, { id: 2 }])
  table.commit({ add: [file] })
  const deletes = kind === 'position' ? table.positionDeletes([[file, [0]]]) : table.equalityDeletes([1], [{ id: 2 }])
  table.commit({ add: [deletes] })
  const server = await rangeServer(filesUnder('table', table))
  const faults = async () => (await verify((await openTable(server.url('table'))).scan())).faults
  expect(await faults()).toEqual([])
  const name = deletes.path.split('/').at(-1)
  server.script = ({ url }) => (url.pathname.endsWith(name) ? { status: 404 } : undefined)
  expect(await faults()).toMatchObject([{ code: 'SOURCE', message: expect.stringContaining(name) }])
})

it("finds that a table's manifests are lost", async () => {
  const server = await rangeServer(filesUnder('table', idTable([1, 2])))
  server.script = ({ url }) => (url.pathname.endsWith('.avro') ? { status: 404 } : undefined)
  const { faults } = await verify((await openTable(server.url('table'))).scan())
  expect(faults).toMatchObject([{ code: 'SOURCE', message: expect.stringContaining('.avro') }])
})

it('goes on past a file that cannot be opened', async () => {
  const { faults, checked } = await verified([fileWith(), fileWith().subarray(0, 99), fileWith()])
  expect(faults.map(({ message }) => message)).toEqual([expect.stringMatching(/truncated/)])
  expect(checked).toMatchObject({ files: 3, rows: 80 })
})

it('checks an encrypted file, and does not pass a column that it cannot read', async () => {
  expect(await verified(encryptedFile(), { keys: KEYS })).toMatchObject({ faults: [], checked: { bloomFilters: 8 } })
  expect((await verified(encryptedFile(), { keys: { footer: FOOTER } })).faults[0].place.column).toBe('salary')
})

describe('advice', () => {
  const topicsOf = async (bytes: Uint8Array) => (await verified(bytes)).advice.map(({ topic }) => topic).sort()

  it('is none for a good layout', async () => expect(await topicsOf(fileWith({ rowGroupRows: 40 }))).toEqual([]))

  it('names what is lacking', async () => {
    const bare = fileWith({ codec: undefined, statistics: false, pageIndex: false })
    expect(await topicsOf(bare)).toEqual(['no compression', 'no page index', 'no statistics', 'tiny row groups'])
  })

  it('names a huge row group', async () => {
    const huge = fileWith({
      rowGroupRows: 40,
      editChunk: chunk => Object.assign(chunk, { total_uncompressed_size: 2e9 }),
    })
    expect(await topicsOf(huge)).toEqual(['huge row groups'])
  })
})
