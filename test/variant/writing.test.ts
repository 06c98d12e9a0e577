import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { FileSchema, InvalidArgumentError, open, SchemaElement, Timestamp } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { fileOf } from '../support/one-column.js'
import { collect, expectFailure, range, readRows, readValues } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { array, int8, int64, metadata, NULL, object, primitive, shredded, text, variant } from './encoding.js'

const sql = await startDuckDb()
const folder = tempFolder()

const schemaOf = async (type: w.Field['type'], repetition = w.optional) =>
  (await open(fileOf(repetition('v', type), []))).schema
const UNSHREDDED = await schemaOf(variant())
const SHREDDED = await schemaOf(
  variant(w.group(shredded('a', w.INT32), shredded('c', w.listOf(shredded('element', w.STRING))))),
)

const written = (values: readonly unknown[], schema = UNSHREDDED) =>
  writeBytes(
    values.map(v => ({ v })),
    { schema, rowGroupRows: 128 },
  )

async function partsIn(file: Uint8Array): Promise<unknown[]> {
  const [batch] = await collect((await open(file)).scan().batches())
  return batch.column('v').children.map(part => part.at(0))
}

describe('writing variants', () => {
  it('encodes as the specification says, with names in the order of their UTF-8', async () => {
    const value = { '😀': null, '\uffff': [1n, 'x'], gone: undefined, a: -1 }
    expect(await partsIn(await written([value]))).toEqual([
      metadata(['a', '\uffff', '😀']),
      object([0, 1, 2], [int8(-1), array([int64(1n), text('x')]), NULL]),
    ])
  })

  it.each([UNSHREDDED, SHREDDED])('gives back what it was given, with schema %#', async schema => {
    const scalar = fc.oneof(
      fc.constantFrom(null, true, false),
      fc.integer(),
      fc.double(),
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      fc.string({ unit: 'grapheme', maxLength: 80 }),
      fc.uint8Array(),
      fc.tuple(fc.integer(), fc.nat(999_999_999), fc.boolean()).map(parts => new Timestamp(...parts)),
    )
    const name = fc.constantFrom('a', 'b', 'c', 'é', '', '__proto__')
    const { value } = fc.letrec(tie => ({
      value: fc.oneof(
        { maxDepth: 4 },
        scalar,
        fc.array(tie('value'), { maxLength: 4 }),
        fc.array(fc.tuple(name, tie('value')), { maxLength: 5 }).map(Object.fromEntries),
      ),
    }))
    const wide = Object.fromEntries(range(300).map(i => [`name ${i}`, 'x'.repeat(i)]))
    const values = [...fc.sample(value, { seed: 1, numRuns: 1000 }), wide, { epochSeconds: 1, nanos: 2 }]
    expect(await readValues(await written(values, schema))).toEqual(values)
  })

  it('takes dates, maps and wide integers too', async () => {
    expect(await readValues(await written([new Date(1500), new Map([['k', 1]]), -(10n ** 30n)]))).toEqual([
      new Timestamp(1, 500_000_000),
      { k: 1 },
      `-1${'0'.repeat(30)}`,
    ])
  })

  it('writes null as a value where the column is required', async () => {
    expect((await partsIn(await written([null], await schemaOf(variant(), w.required))))[1]).toEqual(NULL)
  })

  it('refuses what a variant cannot hold', async () => {
    const cycle: unknown[] = []
    cycle.push(cycle)
    for (const value of [cycle, new Set(), [Symbol()], new Map([[1, 1]]), 10n ** 38n, new Date(Number.NaN), '\ud800'])
      await expectFailure(written([1, value]), InvalidArgumentError, /^row 1, column v: /)
    const schema = FileSchema.builder('s')
      .add(SchemaElement.group('v', 'OPTIONAL', 1, { type: 'VARIANT' }), v => v.primitive('value', 'INT32', 'REQUIRED'))
      .build()
    await expectFailure(written([1], schema), InvalidArgumentError, /has no binary metadata/)
  })

  it.each([
    ['vectors', []],
    ['values', [w.optional('n', w.INT32)]],
  ])('keeps dates and decimals in a copy that goes by %s', async (_, others) => {
    const value = array([primitive(11, w.littleEndian(5, 4)), primitive(8, [2], w.littleEndian(150, 4))])
    const source = w.writeParquet([w.optional('v', variant()), ...others], [{ v: { metadata: metadata(), value } }])
    const typed = variant(w.listOf(shredded('element', w.decimal(3, 2, 'INT32'))))
    const { schema } = await open(w.writeParquet([w.optional('v', typed), w.optional('n', w.INT64)], []))
    expect(await partsIn(await writeBytes((await open(source)).scan(), { schema }))).toEqual([metadata(), value])
  })

  it.each<[w.LeafType, Uint8Array]>([
    [w.BOOLEAN, primitive(2)],
    [w.INT8, int8(-1)],
    [w.INT64, int64(-5n)],
    [w.FLOAT, primitive(14, w.FLOAT.store(0.1))],
    [w.DATE, primitive(11, w.littleEndian(-800_000, 4))],
    [w.TIMESTAMP_MICROS, primitive(12, w.littleEndian(2n ** 63n - 1n, 8))],
    [w.UUID, primitive(20, range(16))],
    [w.BINARY, primitive(15, w.lengthPrefixed([255]))],
    [w.STRING, primitive(16, w.lengthPrefixed(w.utf8('x'.repeat(64))))],
    [w.decimal(38, 2, 'BYTE_ARRAY'), primitive(10, [2], w.littleEndian(-(10n ** 37n), 16))],
  ])('shreds typed value %# in a copy', async (type, value) => {
    const source = await open(fileOf(w.optional('v', variant()), [{ metadata: metadata(), value }, null]))
    const file = await writeBytes(source.scan(), { schema: await schemaOf(variant(type)) })
    const { columns } = (await (await open(file)).metadata()).rowGroups[0]
    expect(columns.map(({ metaData }) => metaData?.statistics?.nullCount)).toEqual([1, 2, 1])
    expect(await partsIn(file)).toEqual([metadata(), value])
  })

  it('copies files that shred a column differently or lack it, in many row groups', async () => {
    const values = range(300).map(i => (i % 3 ? { a: i, c: [`${i}`] } : { b: i }))
    const files = [await written(values, SHREDDED), await written(values), fileOf(w.optional('n', w.INT32), [1])]
    const scan = (await open(files, { mergeSchema: true })).scan({ batchSize: 70 }).select('v')
    expect(await readValues(await writeBytes(scan, { rowGroupRows: 50 }))).toEqual([...values, ...values, null])
  })

  it('shreds only what fits', async () => {
    const file = await written([{ a: 1, c: ['x', 2] }, { a: 'one' }, { a: 300, b: 1 }], SHREDDED)
    const { columns } = (await (await open(file)).metadata()).rowGroups[0]
    expect(columns.map(({ metaData }) => [metaData?.pathInSchema?.join('.'), metaData?.statistics?.nullCount])).toEqual(
      [
        ['v.metadata', 0],
        ['v.value', 2],
        ['v.typed_value.a.value', 2],
        ['v.typed_value.a.typed_value', 1],
        ['v.typed_value.c.value', 3],
        ['v.typed_value.c.typed_value.list.element.value', 3],
        ['v.typed_value.c.typed_value.list.element.typed_value', 3],
      ],
    )
  })
})

describe('DuckDB', () => {
  const DOCUMENTS = [{ a: 1, b: { z: [1.5, 'é', null] }, c: ['x', 'y'] }, { a: 'one', c: [] }, {}, [true], 'text', 7]

  it.each([UNSHREDDED, SHREDDED])('reads what is written with schema %#', async schema => {
    const path = folder.write('ours.parquet', await written(DOCUMENTS, schema))
    const rows = await sql(`select v::json as json from '${path}'`)
    expect(rows.map(({ json }) => JSON.parse(json as string))).toEqual(DOCUMENTS)
  })

  it.each(['', ", shredding {v: 'struct(c varchar[], a bigint)'}"])('writes what is read%s', async shredding => {
    const path = `${folder.path}/theirs.parquet`
    const rows = DOCUMENTS.map(document => `('${JSON.stringify(document)}'::json::variant)`)
    await sql(`copy (from (values ${rows}) t(v)) to '${path}' (format parquet${shredding})`)
    expect(await readRows(path, { values: { int64: 'number' } })).toEqual(DOCUMENTS.map(v => ({ v })))
  })
})
