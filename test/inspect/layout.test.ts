import { join } from 'node:path'
import { expect, it } from 'vitest'
import { openTable } from '../../src/iceberg/index.js'
import { InvalidArgumentError, type OpenOptions, open } from '../../src/index.js'
import { info, inspect } from '../../src/inspect/index.js'
import { encryptedFile, FOOTER, KEYS, plainFile } from '../encryption/files.js'
import { idTable } from '../iceberg/small-tables.js'
import { startDuckDb } from '../support/duckdb.js'
import { collect, expectFailure, range, recordingSource } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const folder = tempFolder()
const sql = await startDuckDb()
const layoutOf = async (source, options?: OpenOptions) =>
  (await collect(inspect((await open(source, options)).scan())))[0]

it("agrees with DuckDB's parquet_metadata, with bounds as values", async () => {
  const path = join(folder.path, 'duckdb.parquet')
  const columns =
    "i::int as n, (i / 4)::decimal(20,2) as d, date '2024-01-01' + (i % 90)::int as day, nullif('t' || i % 5, 't0') as t"
  await sql(`copy (select ${columns} from range(5000) t(i)) to '${path}' (row_group_size 2048, codec zstd)`)
  const expected = await sql(`select * from parquet_metadata('${path}') order by row_group_id, column_id`)
  const file = await layoutOf(path)
  expect(file).toMatchObject({ name: path, rows: 5000, rowGroupCount: 3, isEncrypted: false })
  expect(file.rowGroups.map(({ firstRow }) => firstRow)).toEqual([0, 2048, 4096])
  expect(
    file.rowGroups
      .flatMap(({ chunks }) => chunks)
      .map(chunk => ({ ...chunk, min: `${chunk.min}`, max: `${chunk.max}` })),
  ).toMatchObject(
    expected.map(row => ({
      column: row.path_in_schema,
      storedBytes: Number(row.total_compressed_size),
      uncompressedBytes: Number(row.total_uncompressed_size),
      codec: row.compression,
      nulls: Number(row.stats_null_count),
      min: row.stats_min_value,
      max: row.stats_max_value,
      hasBloomFilter: row.bloom_filter_offset !== null,
    })),
  )
  const stored = expected
    .filter(row => row.path_in_schema === 'd')
    .reduce((sum, row) => sum + Number(row.total_compressed_size), 0)
  expect(file.columns[1]).toMatchObject({
    type: 'decimal(20,2)',
    storedBytes: stored,
    values: 5000,
    min: '0.00',
    max: '1249.75',
  })
  expect((await file.dictionary(1, 't')).sort()).toEqual(['t1', 't2', 't3', 't4'])
  expect(await file.dictionary(1, 'n')).toBeNull()
})

it.each([
  ['plain', plainFile(), undefined],
  ['encrypted', encryptedFile(), KEYS],
])('lists the pages of a %s file, which fill their chunk', async (_, bytes, keys) => {
  const file = await layoutOf(bytes, { keys })
  const salaries = await file.pages(1, 'salary')
  expect(salaries).toMatchObject(
    range(6).map(page => ({
      page,
      firstRow: 10 * page,
      rows: 10,
      nulls: 0,
      min: 1120 + 20 * page,
      max: 1138 + 20 * page,
    })),
  )
  for (const { column, offset, storedBytes, values } of file.rowGroups[1].chunks) {
    const pages = await file.pages(1, column)
    const data = pages.filter(({ page }) => page !== null)
    expect(pages[0].offset).toBe(offset)
    expect(pages.reduce((sum, page) => sum + page.storedBytes, 0)).toBe(storedBytes)
    expect(data.reduce((sum, page) => sum + page.values, 0)).toBe(values)
    expect(data.reduce((sum, page) => sum + page.rows, 0)).toBe(60)
  }
  expect((await file.pages(0, 'name'))[0]).toMatchObject({ page: null, type: 'DICTIONARY_PAGE', values: 9 })
  expect((await file.dictionary(0, 'name')).slice(0, 2)).toEqual(['name 1', 'name 2'])
})

it('lists pages without reading their bodies', async () => {
  const rows = range(4).map(() => ({ b: new Uint8Array(500_000) }))
  const source = recordingSource(w.writeParquet([w.required('b', w.BINARY)], rows, { pageSlots: 1 }))
  expect(await (await layoutOf(source)).pages(0, 'b')).toHaveLength(4)
  expect(source.reads.reduce((sum, { length }) => sum + length, 0)).toBeLessThan(100_000)
})

it('names the columns that have no key, and shows the others', async () => {
  const file = await layoutOf(encryptedFile(), { keys: { footer: FOOTER } })
  expect(file.lockedColumns).toEqual(['salary', 'tags.list.element'])
  expect(file.columns.map(({ column }) => column)).toEqual(['id', 'name'])
})

it('sums files and their columns', async () => {
  const fileOf = (values: (number | null)[], createdBy: string) =>
    w.writeParquet(
      [w.optional('n', w.INT32)],
      values.map(n => ({ n })),
      { statistics: true, createdBy, rowGroupRows: 2 },
    )
  const files = [fileOf([5, 7, null], 'one'), fileOf([-1, 6], 'other')]
  expect(await info((await open(files)).scan())).toMatchObject({
    fileCount: 2,
    rows: 5,
    hasDeletes: false,
    rowGroupCount: 3,
    bytes: files[0].length + files[1].length,
    writers: ['one', 'other'],
    columns: [{ column: 'n', values: 5, nulls: 1, min: -1, max: 7 }],
  })
})

it("does not take a dictionary's own encoding for that of the data", async () => {
  const bytes = w.writeParquet([w.required('n', w.INT32)], [{ n: 1 }], {
    dictionary: 'RLE_DICTIONARY',
    encodingStats: true,
    editChunk: chunk => Object.assign(chunk, { encodings: ['PLAIN', 'RLE', 'RLE_DICTIONARY'] }),
  })
  expect((await layoutOf(bytes)).columns[0].encodings).toEqual(['RLE_DICTIONARY'])
})

it('keeps to the selected columns, and refuses others', async () => {
  const [file] = await collect(inspect((await open(plainFile())).scan().select('tags')))
  expect(file.columns.map(({ column }) => column)).toEqual(['tags.list.element'])
  await expectFailure(file.pages(0, 'id'), InvalidArgumentError, /"id" is not among/)
  await expectFailure(file.pages(2, 'tags.list.element'), InvalidArgumentError, /no row group 2/)
})

it('shows files whose schemas differ, and those of an Iceberg table', async () => {
  const other = w.writeParquet([w.required('id', w.STRING)], [{ id: 'a' }])
  const files = await collect(inspect((await open([plainFile(), other])).scan()))
  expect(files.map(({ columns }) => columns[0].type)).toEqual(['int32', 'string'])

  for (const [name, bytes] of idTable([1, 2, 3]).files()) folder.write(`table/${name}`, bytes)
  const table = await openTable(join(folder.path, 'table'))
  expect((await collect(inspect(table.scan()))).map(({ rows }) => rows)).toEqual([1, 1, 1])
})
