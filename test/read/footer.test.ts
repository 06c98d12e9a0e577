import { describe, expect, it } from 'vitest'
import { CorruptFileError, count, open, UnsupportedError } from '../../src/index.js'
import { expectFailure, range, readRows, readValues } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import type { ColumnMetaData, SchemaElement } from '../support/writer/parquet-thrift.js'
import * as thrift from '../support/writer/thrift.js'

const { WIRE } = thrift

const schema = [w.required('id', w.INT32), w.optional('name', w.STRING)]
const rows = range(10).map(id => ({ id, name: id % 3 ? `n${id % 3}` : null }))
const fileWith = (options: w.WriteOptions): Uint8Array => w.writeParquet(schema, rows, { rowGroupRows: 6, ...options })

it("meets damage to a chunk's metadata only where it reads that chunk", async () => {
  const editChunk = (metadata: ColumnMetaData): void => {
    if (metadata.path_in_schema[0] === 'name') metadata.codec = undefined as never
  }
  const dataset = await open(fileWith({ editChunk }))
  expect(await dataset.scan().select('id').toArray()).toEqual(rows.map(({ id }) => ({ id })))
  const damage = /<bytes>.*footer is damaged: a column chunk lacks its codec/
  await expectFailure(dataset.scan().toArray(), CorruptFileError, damage)
  await expectFailure(dataset.metadata(), CorruptFileError, damage)
})

it('shows the footer as it is stored', async () => {
  const bytes = fileWith({ statistics: true, codec: w.CODECS.gzip, createdBy: 'zoë 1.0', keyValues: { unit: 'm' } })
  const metadata = await (await open(bytes)).metadata()
  expect(metadata).toMatchObject({
    numRows: 10,
    createdBy: 'zoë 1.0',
    keyValueMetadata: [{ key: 'unit', value: 'm' }],
    columnOrders: ['TYPE_ORDER', 'TYPE_ORDER'],
    schema: [{ numChildren: 2 }, { name: 'id', type: 'INT32' }, { name: 'name', logicalType: { type: 'STRING' } }],
    rowGroups: [{ numRows: 6 }, { numRows: 4 }],
  })
  expect(metadata.rowGroups[0].columns[1].metaData).toMatchObject({
    pathInSchema: ['name'],
    codec: 'GZIP',
    numValues: 6,
    statistics: { nullCount: 2, minValue: w.utf8('n1'), maxValue: w.utf8('n2') },
  })
})

it('reads a footer of more than the first read holds', async () => {
  const value = 'x'.repeat(300_000)
  const dataset = await open(fileWith({ keyValues: { value } }))
  expect((await dataset.metadata()).keyValueMetadata).toEqual([{ key: 'value', value }])
  expect(await dataset.scan().toArray()).toEqual(rows)
})

describe('where a chunk starts', () => {
  it('ignores a dictionary offset of 0', async () => {
    const bytes = fileWith({ editChunk: metadata => Object.assign(metadata, { dictionary_page_offset: 0 }) })
    expect(await readRows(bytes)).toEqual(rows)
  })

  it.each<[string, (dictionaryAt: number) => Partial<ColumnMetaData>]>([
    ['that is not declared', at => ({ data_page_offset: at, dictionary_page_offset: undefined })],
    ['that is declared at offset 0', at => ({ data_page_offset: at, dictionary_page_offset: 0 })],
    ['that is declared after the data pages', at => ({ data_page_offset: at, dictionary_page_offset: at + 20 })],
    ['inside which the data pages are said to start', at => ({ data_page_offset: at + 5 })],
  ])('finds a dictionary %s', async (_, offsets) => {
    const bytes = fileWith({
      dictionary: 'RLE_DICTIONARY',
      editChunk: metadata => Object.assign(metadata, offsets(Number(metadata.dictionary_page_offset))),
    })
    expect(await readRows(bytes)).toEqual(rows)
  })

  it('ignores file_offset', async () => {
    expect(await readRows(fileWith({ editChunk: (_, chunk) => Object.assign(chunk, { file_offset: 7 }) }))).toEqual(
      rows,
    )
  })

  it('refuses pages in another file', async () => {
    const bytes = fileWith({ editChunk: (_, chunk) => Object.assign(chunk, { file_path: 'part-0.parquet' }) })
    await expectFailure(readRows(bytes), UnsupportedError, /part-0\.parquet/)
  })

  it.each([-1, 0, 1_000_000, 2 ** 60])('rejects the offset %d', async data_page_offset => {
    const bytes = fileWith({ editChunk: metadata => Object.assign(metadata, { data_page_offset }) })
    await expectFailure(readRows(bytes), CorruptFileError, /column id, row group 0.*outside the file/)
  })
})

describe('row counts', () => {
  const claiming = (num_rows: number): w.WriteOptions => ({
    editFooter: footer => Object.assign(footer.row_groups[1], { num_rows }),
  })

  it.each([0, 99])('come from the row groups where the file claims %i', async num_rows => {
    const dataset = await open(fileWith({ editFooter: footer => Object.assign(footer, { num_rows }) }))
    expect((await dataset.metadata()).numRows).toBe(num_rows)
    expect(await dataset.scan().aggregate({ n: count() })).toEqual({ n: 10 })
    expect(await dataset.scan().toArray()).toEqual(rows)
  })

  it('may be 0 in a row group between others', async () => {
    const empty = { columns: [], total_byte_size: 0, num_rows: 0 }
    expect(await readRows(fileWith({ editFooter: footer => footer.row_groups.splice(1, 0, empty) }))).toEqual(rows)
  })

  it.each([
    [5, /ends before row/],
    [2 ** 20, /ends before row/],
    [3, /more than/],
    [-1, /-1 rows/],
  ])('are damage where a row group of 4 claims %d', async (claimed, message) => {
    await expectFailure(readRows(fileWith(claiming(claimed))), CorruptFileError, message)
  })
})

describe('chunks', () => {
  it('are matched to columns by path', async () => {
    expect(await readRows(fileWith({ editFooter: footer => footer.row_groups[0].columns.reverse() }))).toEqual(rows)
  })

  it('must be as many as the columns', async () => {
    const bytes = fileWith({ editFooter: footer => footer.row_groups[1].columns.pop() })
    await expectFailure(readRows(bytes), CorruptFileError, /row group 1.*1 chunks for 2 columns/)
  })

  it("must have their column's type", async () => {
    const bytes = fileWith({ editChunk: metadata => Object.assign(metadata, { type: 'FLOAT' }) })
    await expectFailure(readRows(bytes), CorruptFileError, /INT32.*FLOAT/)
  })
})

describe('Thrift', () => {
  const withFields = (...rawFields: thrift.RawField[]): Uint8Array =>
    fileWith({ createdBy: null, editFooter: footer => Object.assign(footer, { rawFields }) })

  const unknownFields: thrift.RawField[] = [
    [20, WIRE.TRUE, []],
    [21, WIRE.FALSE, []],
    [22, WIRE.I8, [0xff]],
    thrift.field(23, thrift.i16, -300),
    thrift.field(24, thrift.i32, 2 ** 30),
    thrift.field(25, thrift.i64, -(2 ** 62)),
    [26, WIRE.DOUBLE, new Uint8Array(8)],
    thrift.field(27, thrift.text, 'later'),
    [28, WIRE.LIST, [(3 << 4) | WIRE.TRUE, 1, 0, 2]],
    [29, WIRE.SET, thrift.list(thrift.i32).encode(range(40))],
    [30, WIRE.MAP, [1, (WIRE.BINARY << 4) | WIRE.TRUE, 1, 0x61, 1]],
    [31, WIRE.MAP, [0]],
    [32, WIRE.UUID, new Uint8Array(16)],
    [33, WIRE.LIST, [0]],
    [32_767, WIRE.STRUCT, thrift.encodeFields([thrift.field(100, thrift.list(thrift.empty), [{}, {}])])],
  ]

  it('skips unknown fields of every wire type, in the footer and in page headers', async () => {
    const bytes = fileWith({
      editChunk: metadata => Object.assign(metadata, { rawFields: unknownFields }),
      editPages: pages => pages.map(page => ({ ...page, header: { ...page.header, rawFields: unknownFields } })),
    })
    expect(await readRows(bytes)).toEqual(rows)
  })

  it('skips a known field of the wrong type', async () => {
    const dataset = await open(
      withFields(thrift.field(5, thrift.list(thrift.i32), [1]), thrift.field(6, thrift.i64, 9)),
    )
    const { createdBy, keyValueMetadata } = await dataset.metadata()
    expect([createdBy, keyValueMetadata]).toEqual([undefined, undefined])
    expect(await dataset.scan().toArray()).toEqual(rows)
  })

  it('takes an empty list of type 0', async () => {
    expect((await (await open(withFields([5, WIRE.LIST, [0]]))).metadata()).keyValueMetadata).toEqual([])
  })

  it.each<[string, thrift.RawField]>([
    ['a string longer than the footer', [6, WIRE.BINARY, w.varint(2 ** 31 - 1)]],
    ['a list longer than the footer', [5, WIRE.LIST, [0xf0 | WIRE.STRUCT, ...w.varint(2 ** 31 - 1)]]],
    ['a map longer than the footer', [20, WIRE.MAP, [...w.varint(2 ** 40), (WIRE.TRUE << 4) | WIRE.TRUE]]],
    ['an endless integer', [20, WIRE.I64, new Uint8Array(20).fill(0x80)]],
    ['structs nested without end', [20, WIRE.STRUCT, new Uint8Array(100_000).fill(0x10 | WIRE.STRUCT)]],
    ['a wire type that does not exist', [20, 15, []]],
  ])('rejects %s', async (_, field) => {
    await expectFailure(open(withFields(field)), CorruptFileError, /footer is damaged/)
  })

  const unknownMember = { rawFields: [thrift.field(99, thrift.empty, {})] }

  it.each<[string, SchemaElement]>([
    ['logical type', { logicalType: unknownMember }],
    ['time unit', { logicalType: { TIMESTAMP: { isAdjustedToUTC: true, unit: unknownMember } } }],
    ['converted type', { converted_type: 99 }],
  ])('reads a column with an unknown %s as its physical type', async (_, annotation) => {
    const bytes = w.writeParquet([w.required('n', w.annotated(w.INT64, annotation))], [{ n: 5n }])
    expect(await readValues(bytes)).toEqual([5n])
  })

  it('keeps the place of an unknown column order', async () => {
    const column_orders = [unknownMember, { TYPE_ORDER: {} }]
    const dataset = await open(fileWith({ editFooter: footer => Object.assign(footer, { column_orders }) }))
    expect((await dataset.metadata()).columnOrders).toEqual(['UNKNOWN', 'TYPE_ORDER'])
  })
})

describe('a damaged schema', () => {
  const withElement = (index: number, changes: SchemaElement): Uint8Array =>
    fileWith({ editFooter: footer => Object.assign(footer.schema[index], changes) })

  it('opens with a nameless element, which cannot be read', async () => {
    const dataset = await open(withElement(2, { name: undefined }))
    expect((await dataset.metadata()).schema.map(({ name }) => name)).toEqual(['schema', 'id', null])
    await expectFailure(dataset.scan().toArray(), CorruptFileError, /no name/)
  })

  it.each([undefined, 0, -4])('opens with a FIXED_LEN_BYTE_ARRAY of length %s, which cannot be read', async length => {
    const type = w.annotated(w.fixed(2), { type_length: length })
    const dataset = await open(w.writeParquet([w.required('code', type)], [{ code: Uint8Array.of(1, 2) }]))
    const [, element] = (await dataset.metadata()).schema
    expect([element.type, element.typeLength]).toEqual(['FIXED_LEN_BYTE_ARRAY', length])
    expect(await dataset.scan().aggregate({ n: count() })).toEqual({ n: 1 })
    await expectFailure(dataset.scan().toArray(), CorruptFileError, /column code.*no length/)
  })

  it('reads a field without a repetition as optional', async () => {
    expect(await readRows(withElement(2, { repetition_type: undefined }))).toEqual(rows)
  })

  it.each([-1, 1, 3])('does not open where a root of 2 children claims %i', async num_children => {
    await expectFailure(open(withElement(0, { num_children })), CorruptFileError, /child/)
  })
})
