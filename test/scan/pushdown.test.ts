// That each mechanism skips what it can, and that its switch stops it.

import { describe, expect, it } from 'vitest'
import { eq, InvalidArgumentError, isIn, notIn, open, type Predicate, startsWith } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { range, recordingSource } from '../support/reading.js'
import { filtered, measure, type Pushdown } from '../support/scanning.js'
import * as w from '../support/writer/index.js'

const ids = (start: number, end: number): number[] => range(end).slice(start)

const schema = [
  w.required('id', w.INT32),
  w.required('even', w.INT64),
  w.required('name', w.STRING),
  w.required('day', w.DATE),
  w.required('at', w.TIMESTAMP_MICROS),
  w.required('price', w.decimal(20, 2, 'FIXED_LEN_BYTE_ARRAY')),
  w.optional('inner', w.group(w.required('n', w.INT32))),
]
const rows = range(40).map(id => ({
  id,
  even: BigInt(2 * id),
  name: `n${String(id).padStart(2, '0')}`,
  day: `${2000 + id}-01-01`,
  at: BigInt(id) * 1_000_000n,
  price: `${id}.50`,
  inner: id < 10 ? null : { n: id },
}))

/** Four row groups, of five pages in each column. */
const fileWith = (options: w.WriteOptions): Uint8Array =>
  w.writeParquet(schema, rows, { rowGroupRows: 10, pageSlots: 2, ...options })

const withStatistics = fileWith({ statistics: true })

/** The ids that pass, and the pages that it took to find them: those of `id`, and of the filter's other columns. */
async function pagesFor(file: Uint8Array, filter: string, pushdown?: Pushdown): Promise<[unknown[], number]> {
  const { result, pagesRead } = await measure(file, scan => scan.where(filter).select('id').toArray(), { pushdown })
  return [result.map(({ id }) => id), pagesRead]
}

describe.each<[string, w.WriteOptions]>([
  ['statistics', { statistics: true }],
  ['pageIndex', { pageIndex: true }],
])('%s', (mechanism, options) => {
  const file = fileWith(options)

  it.each<[Predicate | string, number[], number]>([
    ['id = 15', [15], 1],
    ['id < 10', ids(0, 10), 1],
    ['id <= 10', ids(0, 11), 2],
    ['id > 39', [], 0],
    ['not id < 38', [38, 39], 1],
    ['id in (1, 35, 99)', [1, 35], 2],
    ['id not between 1 and 38', [0, 39], 2],
    ['id = 1 or even = 70', [1, 35], 2],
    ['id < 15 and even > 60', [], 0],
    ['inner.n = 22', [22], 1],
    ['inner.n is null', ids(0, 10), 1],
    ["name like 'n2_'", ids(20, 30), 1],
    ["name not like 'n2%'", [...ids(0, 20), ...ids(30, 40)], 3],
  ])('skip row groups for %s', async (filter, result, rowGroupsRead) => {
    expect(await filtered(file, filter)).toMatchObject({ result, rowGroupsRead })
    expect(await filtered(file, filter, { [mechanism]: false })).toMatchObject({ result, rowGroupsRead: 4 })
    expect(await filtered(file, filter, false)).toMatchObject({ result, rowGroupsRead: 4 })
  })

  const kinds: [string, Predicate | string][] = [
    ['date', "day = date '2025-01-01'"],
    ['timestamp', "at = '1970-01-01 00:00:25'"],
    ['decimal', 'price = 25.5'],
    ['startsWith', "name like 'n25%'"],
    ['startsWith', startsWith('name', 'n25')],
  ]
  it.each(kinds)('skip by %s unless that one kind is switched off', async (kind, filter) => {
    for (const [off] of kinds) {
      const rowGroupsRead = off === kind ? 4 : 1
      expect(await filtered(file, filter, { [off]: false }), off).toMatchObject({ result: [25], rowGroupsRead })
    }
  })

  it('know an IN list above the threshold only by its range', async () => {
    const [filter, result] = ['id in (1, 2, 25)', [1, 2, 25]]
    expect(await filtered(file, filter, { inThreshold: 3 })).toMatchObject({ result, rowGroupsRead: 2 })
    expect(await filtered(file, filter, { inThreshold: 2 })).toMatchObject({ result, rowGroupsRead: 3 })
  })

  it("leave the filter's column unread where all rows pass", async () => {
    expect(await pagesFor(file, 'even >= 60')).toEqual([ids(30, 40), 5])
  })
})

it("tests a struct for null by its fields' statistics", async () => {
  expect(await filtered(withStatistics, 'inner is null')).toMatchObject({ result: ids(0, 10), rowGroupsRead: 1 })
})

describe('the page index', () => {
  it('narrows a row group to the pages that may pass', async () => {
    const file = fileWith({ statistics: true, pageIndex: true })
    expect(await pagesFor(file, 'even = 30', { lateMaterialization: false })).toEqual([[15], 2])
    expect(await pagesFor(file, 'even = 30', { lateMaterialization: false, pageIndex: false })).toEqual([[15], 10])
  })

  it('joins columns whose pages break at different rows', async () => {
    const file = fileWith({ pageIndex: true, columns: { even: { pageSlots: 3 }, name: { pageSlots: 5 } } })
    // The page of rows 13 to 15 meets that of rows 15 to 19 in one row, and all of the second passes.
    expect(await pagesFor(file, "even in (26, 30) and name between 'n15' and 'n19'")).toEqual([[15], 2])
  })

  it.each<[string, w.WriteOptions]>([
    ['that its bounds rule out', {}],
    ['in which no row passes', { editChunk: (_, chunk) => delete chunk.column_index_offset }],
  ])('leaves pages unfetched %s', async (_, options) => {
    const texts = range(40).map(i => String(i).padStart(2, '0').padEnd(20_000))
    const source = recordingSource(
      w.writeParquet(
        [w.required('id', w.INT32), w.required('text', w.STRING)],
        texts.map((text, id) => ({ id, text })),
        { pageIndex: true, pageSlots: 1, ...options },
      ),
    )
    const dataset = await open(source)
    source.reads.length = 0
    expect(await dataset.scan().where(eq('id', 17)).toArray()).toEqual([{ id: 17, text: texts[17] }])
    expect(source.reads.reduce((sum, { length }) => sum + length, 0)).toBeLessThan(2 * 20_000)
  })
})

describe.each<[string, string, w.WriteOptions]>([
  ['bloomFilters', 'of a stated length', { bloomBlocks: 8 }],
  ['bloomFilters', 'too large to read whole', { bloomBlocks: 300 }],
  ['bloomFilters', 'of no stated length', { bloomBlocks: 8, editChunk: meta => delete meta.bloom_filter_length }],
  ['dictionaries', 'vouched for by page counts', { dictionary: 'RLE_DICTIONARY', encodingStats: true }],
  ['dictionaries', 'vouched for by the old encoding', { dictionary: 'PLAIN_DICTIONARY' }],
])('%s %s', (mechanism, _, options) => {
  const file = fileWith(options)

  it.each<[string, number[], number]>([
    ['even = 31', [], 0],
    ["name in ('n03', 'n33', 'absent')", [3, 33], 2],
    ['price = 12.5 or inner.n = 39', [12, 39], 2],
    ["day = '2005-01-01' and id > 1", [5], 1],
  ])('skip row groups for %s', async (filter, result, rowGroupsRead) => {
    expect(await filtered(file, filter)).toMatchObject({ result, rowGroupsRead })
    expect(await filtered(file, filter, { [mechanism]: false })).toMatchObject({ result, rowGroupsRead: 4 })
  })

  it('are not asked about a kind that is switched off', async () => {
    expect(await filtered(file, 'price = 12.5', { decimal: false })).toMatchObject({ result: [12], rowGroupsRead: 4 })
  })
})

it('skips by a dictionary for a pattern that has no prefix', async () => {
  const file = fileWith({ dictionary: 'PLAIN_DICTIONARY' })
  expect(await filtered(file, "name like '%27'")).toMatchObject({ result: [27], rowGroupsRead: 1 })
})

describe('late materialisation', () => {
  it('decodes the other columns only where a row has passed', async () => {
    expect(await pagesFor(fileWith({}), 'even = 30')).toEqual([[15], 20 + 1])
    expect(await pagesFor(fileWith({}), 'even = 30', { lateMaterialization: false })).toEqual([[15], 20 + 20])
  })

  it('never decompresses a dead page', async () => {
    const garble = (page: w.Page): w.Page => ({ ...page, body: page.body.map(() => 0xff) })
    const file = fileWith({
      codec: w.CODECS.snappy,
      editPages: (pages, { path }) => pages.map((page, i) => (path[0] === 'name' && i !== 2 ? garble(page) : page)),
    })
    expect(await filtered(file, 'even in (8, 30)')).toMatchObject({ result: [4, 15] })
    await expect(filtered(file, 'even in (8, 30)', { lateMaterialization: false })).rejects.toThrow(/column name/)
  })
})

describe('an IN list of 100,000 values', () => {
  const list = range(100_000).map(i => 3 * i + 1000)
  const values = range(4000)
  const isListed = (value: number): boolean => value >= 1000 && value % 3 === 1
  const options = { statistics: true, rowGroupRows: 1000 }

  it('filters and skips integers, as a predicate and as text', async () => {
    const file = fileOf(w.required('x', w.INT32), values, options)
    const expected = { result: values.filter(isListed), rowGroupsRead: 3 }
    expect(await filtered(file, isIn('x', list))).toMatchObject(expected)
    expect(await filtered(file, `x in (${list})`)).toMatchObject(expected)
  })

  it('filters strings, negated', async () => {
    const file = fileOf(w.required('x', w.STRING), values.map(String), options)
    const { result } = await filtered(file, notIn('x', list.map(String)))
    expect(result).toEqual(values.filter(value => !isListed(value)).map(String))
  })
})

it.each([[{ statistic: false }], [{ statistics: 0 }], [{ inThreshold: -1 }], ['off']])(
  'refuses %j as pushdown',
  async pushdown => {
    const dataset = await open(withStatistics)
    expect(() => dataset.scan({ pushdown: pushdown as Pushdown })).toThrow(InvalidArgumentError)
  },
)
