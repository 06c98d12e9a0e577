import { expect, it } from 'vitest'
import { count, type Explanation, isIn, max, open, type Scan, sum } from '../../src/index.js'
import { range } from '../support/reading.js'
import { measure } from '../support/scanning.js'
import * as w from '../support/writer/index.js'

const schema = [w.required('id', w.INT32), w.required('even', w.INT32), w.required('name', w.STRING)]
const rows = range(40).map(id => ({ id, even: 2 * id, name: `${id % 10}-${Math.floor(id / 10)}` }))

/** Each chunk's size, in the order of the file. */
const chunkBytes: number[] = []
/** Four row groups, of five pages in each column. Only `even` has Bloom filters, and only `name` dictionaries. */
const file = w.writeParquet(schema, rows, {
  rowGroupRows: 10,
  pageSlots: 2,
  statistics: true,
  encodingStats: true,
  pageIndex: true,
  bloomBlocks: 8,
  columns: { name: { dictionary: 'RLE_DICTIONARY' } },
  editChunk(metadata, chunk) {
    chunkBytes.push(metadata.total_compressed_size)
    if (metadata.path_in_schema[0] !== 'even') metadata.bloom_filter_offset = undefined
    if (metadata.path_in_schema[0] === 'name') chunk.column_index_offset = undefined
  },
})
const dataset = await open(file)
const total = (numbers: readonly (number | null)[]): number =>
  numbers.reduce<number>((a, b) => a + (b ?? Number.NaN), 0)

/** Row groups and pages, of whatever has any. */
function amounts({ skipped, read }: Explanation): Record<string, unknown> {
  const used = Object.entries({ ...skipped, read }).filter(([, { bytes }]) => bytes > 0)
  return Object.fromEntries(used.map(([name, { rowGroups, pages }]) => [name, [rowGroups, pages]]))
}

it.each<[string, (scan: Scan) => Scan, Record<string, [rowGroups: number, pages: number]>]>([
  ['nothing', scan => scan, { read: [4, 60] }],
  ['columns', scan => scan.select('id'), { projection: [0, 40], read: [4, 20] }],
  ['bounds', scan => scan.where('id >= 30'), { statistics: [3, 45], read: [1, 15] }],
  ['pages', scan => scan.where('id = 15'), { statistics: [3, 45], pageIndex: [0, 12], read: [1, 3] }],
  ['a Bloom filter', scan => scan.where('even = 29'), { statistics: [3, 45], bloomFilters: [1, 15] }],
  ['dictionaries', scan => scan.where("name like '%-2'"), { dictionaries: [3, 45], read: [1, 15] }],
  ['a slice', scan => scan.offset(12).limit(4), { slices: [3, 54], read: [1, 6] }],
  ['a tail', scan => scan.tail(2), { slices: [3, 57], read: [1, 3] }],
  ['a byte range', scan => scan.byteRange(0, total(chunkBytes.slice(0, 3))), { byteRange: [3, 45], read: [1, 15] }],
])('books what is skipped by %s, as a run bears out', async (_, build, expected) => {
  const plan = await build(dataset.scan()).explain()
  expect(amounts(plan)).toEqual(expected)
  const books = [...Object.values(plan.skipped), plan.read]
  expect(total(books.map(({ bytes }) => bytes))).toBe(total(chunkBytes))
  expect(total(books.map(({ files }) => files))).toBe(1)
  const [rowGroupsRead, pagesRead] = expected.read ?? [0, 0]
  expect(await measure(dataset, scan => build(scan).toArray())).toMatchObject({ rowGroupsRead, pagesRead })
})

it('counts every row group that is left as read where a slice cannot be placed without decoding', async () => {
  expect(amounts(await dataset.scan().where("name like '5%'").tail(1).explain())).toEqual({ read: [4, 60] })
})

it('says where each condition is worked out', async () => {
  const filter = "id >= 10 and (name like '%5%' or even = 4)"
  const either = "name LIKE '%5%' OR even = 4"
  const filtersWith = async (pushdown: boolean | object) =>
    (await dataset.scan({ pushdown }).where(filter).explain()).filters
  expect(await filtersWith(true)).toEqual({ pushedDown: ['id >= 10', either], leftOver: [either] })
  expect(await filtersWith({ dictionaries: false })).toEqual({ pushedDown: ['id >= 10'], leftOver: [either] })
  expect(await filtersWith(false)).toEqual({ pushedDown: [], leftOver: ['id >= 10', either] })
})

it('says where each aggregate is worked out', async () => {
  const plan = await dataset.scan().explain({ aggregate: { n: count(), top: max('id'), total: sum('even') } })
  expect(plan.aggregates).toEqual({ pushedDown: ['n', 'top'], leftOver: ['total'] })
  expect(amounts(plan)).toEqual({ projection: [0, 20], aggregates: [0, 20], read: [4, 20] })
})

it('decodes no data page', async () => {
  const garbled = w.writeParquet(schema, rows, {
    codec: w.CODECS.snappy,
    editPages: pages => pages.map(page => ({ ...page, body: page.body.map(() => 0xff) })),
  })
  const { read } = await (await open(garbled)).scan().where('id > 3').offset(2).tail(1).explain()
  // Nothing in this footer counts pages.
  expect(read).toMatchObject({ files: 1, rowGroups: 1, pages: null })
})

it('prints the pruned schema, short filters, and only the mechanisms that skip', async () => {
  const list = range(1000).map(i => 35 + i)
  const plan = await dataset.scan().select('name').where(isIn('id', list)).explain()
  const text = String(plan)
  expect(text).toContain('message schema {\n  required binary name (STRING);\n}')
  expect(text).toMatch(/id IN \(35, 36, .{0,40} 990 more\)/)
  expect(text).toMatch(/skipped by statistics +0 +3 +30 /)
  expect(text).not.toContain('Bloom')
  expect(JSON.parse(JSON.stringify(plan))).toMatchObject({ schema: String(plan.schema), read: { rowGroups: 1 } })
})
