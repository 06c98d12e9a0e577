// How the files of a dataset are held to one schema, or merged into one.

import { describe, expect, it } from 'vitest'
import { type ByteSource, count, max, open, SchemaIncompatibleError } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { expectFailure, readRows, readValues, recordingSource } from '../support/reading.js'
import { filtered, firstColumn, measure } from '../support/scanning.js'
import * as w from '../support/writer/index.js'
import { treeMaker } from './trees.js'

const tree = treeMaker()

const int = (name: string): w.Field => w.required(name, w.INT32)
const x = (type: w.Field['type']): w.Field => w.optional('x', type)

function named(name: string, schema: w.Schema, ...rows: w.Row[]): ByteSource {
  return { ...recordingSource(w.writeParquet(schema, rows)), name }
}

const localMicros = w.annotated(w.TIMESTAMP_MICROS, {
  logicalType: { TIMESTAMP: { isAdjustedToUTC: false, unit: { MICROS: {} } } },
})

// biome-ignore format: a case on each line
it.each<[string, w.Field, w.Field, RegExp]>([
  ['physical type', x(w.INT32), x(w.INT64), /^second, column x: .*INT64.*INT32 in first/],
  ['logical type', x(w.STRING), x(w.BINARY), /^second, column x: .*BYTE_ARRAY.*STRING/],
  ['sign', x(w.INT32), x(w.UINT32), /^second, column x: /],
  ['scale', x(w.decimal(9, 2, 'INT32')), x(w.decimal(9, 3, 'INT32')), /DECIMAL\(9, ?3\).*DECIMAL\(9, ?2\)/],
  ['zone', x(w.TIMESTAMP_MICROS), x(localMicros), /^second, column x: /],
  ['fixed length', x(w.fixed(2)), x(w.fixed(3)), /\(3\).*\(2\)/],
  ['repetition', x(w.INT32), int('x'), /required INT32.*optional INT32/],
  ['repetition of a group', x(w.group(int('a'))), w.required('x', w.group(int('a'))), /required struct.*optional struct/],
  ['shape', x(w.group(int('a'))), x(w.listOf(int('a'))), /list.*struct/],
  ['leaf of a list', x(w.listOf(int('element'))), x(w.listOf(w.required('element', w.FLOAT))), /column x\.element: .*FLOAT/],
  ['presence', x(w.group(int('a'), int('b'))), x(w.group(int('a'))), /column x\.b: the file lacks it.*mergeSchema/],
  ['case of a name', int('x'), int('X'), /column x: the file lacks it/],
])('refuses files that differ in %s', (_, first, second, message) =>
  expectFailure(readRows([named('first', [first]), named('second', [second])]), SchemaIncompatibleError, message),
)

it.each<[string, w.LeafType, w.LeafType, unknown]>([
  ['a string', w.STRING, w.annotated(w.STRING, { logicalType: undefined }), 'a'],
  ['a timestamp', w.TIMESTAMP_MICROS, w.annotated(w.TIMESTAMP_MICROS, { logicalType: undefined }), 5n],
  ['an integer', w.INT32, w.annotated(w.INT32, { converted_type: 'INT_32' }), 5],
])('takes the converted type of %s for its equivalent', async (_, first, second, value) => {
  const files = [first, second].map(type => fileOf(x(type), [value]))
  expect(await readValues(files, { values: { timestamp: 'bigint' } })).toEqual([value, value])
})

it('matches columns by path, whatever their order and whatever else is there', async () => {
  const row = { a: 1, s: { b: 2, c: 3 } }
  const first = named('first', [int('a'), w.required('s', w.group(int('b'), int('c')))], row)
  const second = named('second', [w.required('s', w.group(int('c'), int('b'))), int('z'), int('a')], { ...row, z: 9 })
  expect(JSON.stringify(await readRows([first, second]))).toBe(JSON.stringify([row, row]))
})

it('reads lists as one column, whatever their writers call the element', async () => {
  const files = ['element', 'item'].map(name => fileOf(x(w.listOf(int(name))), [[1, 2]]))
  expect(await readValues(files)).toEqual([
    [1, 2],
    [1, 2],
  ])
})

describe('with an odd last file', () => {
  const good = w.writeParquet([int('id'), x(w.INT32)], [{ id: 1, x: 1 }])
  const odd = w.writeParquet([int('id'), x(w.STRING)], [{ id: 2, x: 'two' }])
  const root = tree({ 'k=1/part': good, 'k=2/part': good, 'k=3/part': odd })

  it.each([
    ['eager', 0],
    ['lazy', 2],
  ] as const)('the %s check fails after %i rows', async (schemaCheck, expected) => {
    let rows = 0
    const read = async (): Promise<void> => {
      for await (const _ of (await open(root, { schemaCheck })).scan().rows()) rows++
    }
    await expectFailure(read(), SchemaIncompatibleError, /k=3.part, column x/)
    expect(rows).toBe(expected)
  })

  it('checks a column that is only filtered, or only aggregated', async () => {
    const scan = (await open(root)).scan().select('id')
    await expectFailure(scan.where('x = 1').limit(1).toArray(), SchemaIncompatibleError, /column x/)
    await expectFailure(scan.aggregate({ top: max('x') }), SchemaIncompatibleError, /column x/)
  })

  it('checks no untouched column, pruned file or footer', async () => {
    const dataset = await open(root)
    expect(await firstColumn(dataset.scan().select('id'))).toEqual([1, 1, 2])
    expect(await dataset.scan().aggregate({ n: count() })).toEqual({ n: 3 })
    expect((await filtered(dataset, 'k < 3')).result).toEqual([1, 1])
    expect((await dataset.metadata(2)).rowGroups).toHaveLength(1)
  })

  it('stops planning at the file that fills a limit', async () => {
    const dataset = await open(root)
    expect(await measure(dataset, scan => firstColumn(scan.limit(2)))).toMatchObject({ result: [1, 1], filesRead: 2 })
    await expectFailure(dataset.scan().limit(3).batches().next(), SchemaIncompatibleError, /column x/)
  })
})

describe('mergeSchema', () => {
  const struct = (...names: string[]): w.Field => w.required('s', w.group(...names.map(int)))
  const list = (name: string): w.Field => w.required('l', w.listOf(w.required('element', w.group(int(name)))))
  const files = [
    named('first', [int('id'), int('old'), struct('a'), list('p')], { id: 1, old: 1, s: { a: 1 }, l: [{ p: 1 }] }),
    named('second', [int('new'), struct('b'), list('q'), int('id')], { id: 2, new: 2, s: { b: 2 }, l: [{ q: 2 }] }),
  ]
  const options = { mergeSchema: true }

  it('takes the union of columns and of struct fields, with null for what a file lacks', async () => {
    expect(await readRows(files, options)).toEqual([
      { id: 1, old: 1, s: { a: 1, b: null }, l: [{ p: 1, q: null }], new: null },
      { id: 2, old: null, s: { a: null, b: 2 }, l: [{ p: null, q: 2 }], new: 2 },
    ])
    const schema = String((await open(files, options)).schema)
    expect(schema).toMatch(/required int32 id;\s+optional int32 old;\s+required group s {\s+optional int32 a;/)
  })

  it('keeps the shape of a container of which a file has no selected leaf', async () => {
    const rows = await (await open(files, options)).scan().select('l.element.q').toArray()
    expect(rows).toEqual([{ l: [{ q: null }] }, { l: [{ q: 2 }] }])
  })

  it('filters and counts what is absent as null', async () => {
    const dataset = await open(files, options)
    expect((await filtered(dataset, 's.b is null')).result).toEqual([1])
    expect(await filtered(dataset, 'new != 5')).toMatchObject({ result: [2], rowGroupsRead: 1 })
    expect(await dataset.scan().aggregate({ n: count('old'), top: max('s.b') })).toEqual({ n: 1, top: 2 })
  })

  it('fails on a conflict only where a scan touches it', async () => {
    const third = named('third', [int('id'), w.required('new', w.STRING)], { id: 3, new: '' })
    const scan = (await open([...files, third], options)).scan()
    expect(await firstColumn(scan.select('id'))).toEqual([1, 2, 3])
    await expectFailure(scan.toArray(), SchemaIncompatibleError, /^third, column new: .*STRING.*INT32 in second/)
  })
})

it('is not changed by what a caller does to its metadata', async () => {
  const dataset = await open(w.writeParquet([w.required('id', w.INT32)], [{ id: 1 }, { id: 2 }], { rowGroupRows: 1 }))
  ;((await dataset.metadata()).rowGroups as unknown[]).reverse()
  expect(await dataset.scan().toArray()).toEqual([{ id: 1 }, { id: 2 }])
})
