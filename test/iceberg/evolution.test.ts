import { tableFromIPC } from 'apache-arrow'
import { describe, expect, it } from 'vitest'
import { field, listType, mapType, partitionField, structType, TableBuilder } from '../support/iceberg/index.js'
import * as w from '../support/writer/index.js'
import { arrow, marquet, opened, rowsOf } from './tables.js'

const ID = field(1, 'id', 'int')
const AS_TEXT = { values: { timestamp: 'string' } } as const
const INDEXED = {
  statistics: true,
  pageIndex: true,
  bloomBlocks: 1,
  dictionary: 'RLE_DICTIONARY',
  encodingStats: true,
} as const

function evolved(before, rows, after, options = {}) {
  const table = new TableBuilder({ fields: before, formatVersion: 3 })
  table.commit({ add: [table.dataFile(rows, { write: INDEXED, ...options })] })
  table.setSchema(after)
  return table
}

/** A table of one column, whose file was written by other means. */
function imported(type: string, stored: w.LeafType, values: unknown[]) {
  const table = new TableBuilder({ fields: [field(1, 'v', type)], formatVersion: 3 })
  const bytes = w.writeParquet(
    [w.optional('v', w.annotated(stored, { field_id: 1 }))],
    values.map(v => ({ v })),
    INDEXED,
  )
  table.commit({ add: [table.rawFile(bytes, { recordCount: values.length })] })
  return table
}

async function expectReadAs(table: TableBuilder, value: unknown, literal: string) {
  expect(await rowsOf(table, 'true', AS_TEXT)).toEqual([{ v: value }, { v: null }])
  expect(await rowsOf(table, `v = ${literal}`, AS_TEXT)).toEqual([{ v: value }])
  expect(await rowsOf(table, `v > ${literal} OR v < ${literal}`)).toEqual([])
  expect(await (await opened(table, AS_TEXT)).scan().aggregate({ v: marquet.max('v') })).toEqual({ v: value })
}

describe('promotion', () => {
  it.each([
    ['int', 'long', -5, -5n, '-5'],
    ['float', 'double', 0.1, Math.fround(0.1), String(Math.fround(0.1))],
    ['decimal(5,2)', 'decimal(12,2)', '-1.25', '-1.25', '-1.25'],
    ['decimal(5,2)', 'decimal(38,2)', '-1.25', '-1.25', '-1.25'],
    ['decimal(20,2)', 'decimal(38,2)', '-1.25', '-1.25', '-1.25'],
    ['date', 'timestamp', '1969-12-30', '1969-12-30T00:00:00.000000', "'1969-12-30'"],
    ['date', 'timestamp_ns', '2024-02-29', '2024-02-29T00:00:00.000000000', "'2024-02-29'"],
  ])('reads, filters and aggregates %s as %s', (from, to, stored, value, literal) =>
    expectReadAs(evolved([field(1, 'v', from)], [{ v: stored }, { v: null }], [field(1, 'v', to)]), value, literal),
  )

  const inUnit = (unit: string) =>
    w.annotated(w.INT64, { logicalType: { TIMESTAMP: { isAdjustedToUTC: true, unit: { [unit]: {} } } } })
  const beforeEpoch = '1969-12-31T23:59:59.999999Z'
  it.each([
    ['int', 'INT8', w.INT8, -5, -5, '-5'],
    ['long', 'UINT32', w.UINT32, 2 ** 32 - 1, 2n ** 32n - 1n, '4294967295'],
    ['string', 'bare bytes', w.BINARY, w.utf8('é'), 'é', "'é'"],
    ['binary', 'fixed bytes', w.fixed(2), Uint8Array.of(104, 105), Uint8Array.of(104, 105), "'hi'"],
    [
      'uuid',
      'fixed bytes',
      w.fixed(16),
      new Uint8Array(16).fill(255),
      'ffffffff-ffff-ffff-ffff-ffffffffffff',
      `'${'f'.repeat(32)}'`,
    ],
    ['timestamptz', 'INT96', w.INT96, -1n, beforeEpoch, `'${beforeEpoch}'`],
    ['timestamptz', 'nanoseconds', inUnit('NANOS'), -1n, beforeEpoch, `'${beforeEpoch}'`],
    ['timestamp', 'milliseconds', inUnit('MILLIS'), 1500n, '1970-01-01T00:00:01.500000', "'1970-01-01 00:00:01.5'"],
  ])('reads an imported %s from %s', (type, _, stored, given, value, literal) =>
    expectReadAs(imported(type, stored, [given, null]), value, literal),
  )

  it('refuses a date that nanoseconds cannot hold', async () => {
    const table = evolved([field(1, 'v', 'date')], [{ v: '9999-01-01' }], [field(1, 'v', 'timestamp_ns')])
    await expect(rowsOf(table)).rejects.toThrow(/column v.*outside the range/)
  })

  it.each([
    ['long', 'int', 1n],
    ['decimal(5,2)', 'decimal(9,3)', '1.00'],
    ['date', 'timestamptz', '2024-01-01'],
    ['int', 'string', 1],
  ])('refuses %s as %s, but only where it is read', async (from, to, v) => {
    const table = await opened(evolved([ID, field(2, 'v', from)], [{ id: 1, v }], [ID, field(2, 'v', to)]))
    await expect(table.scan().toArray()).rejects.toMatchObject({
      name: 'SchemaIncompatibleError',
      place: { column: 'v' },
    })
    expect(await table.scan().select('id').toArray()).toEqual([{ id: 1 }])
  })
})

describe('field ids', () => {
  it('follow renames, moves, drops and additions at every depth', async () => {
    const item = (...fields) => listType(3, structType(...fields))
    const table = evolved(
      [
        field(2, 'items', item(field(4, 'a', 'int'), field(5, 'b', 'string'))),
        field(6, 'm', mapType(7, 'string', 8, structType(field(9, 'x', 'int')))),
      ],
      [
        { items: [{ a: 1, b: 'one' }, null], m: { k: { x: 2 }, none: null } },
        { items: null, m: {} },
      ],
      [
        field(6, 'items', mapType(7, 'string', 8, structType(field(10, 'x', 'int')))),
        field(2, 'm', item(field(5, 'a', 'string'), field(4, 'b', 'long'))),
      ],
    )
    expect(await rowsOf(table)).toEqual([
      { items: { k: { x: null }, none: null }, m: [{ a: 'one', b: 1n }, null] },
      { items: {}, m: null },
    ])
  })

  it('refuses a file without a required column, and one with an id twice', async () => {
    await expect(rowsOf(evolved([ID], [{ id: 1 }], [ID, field(2, 'v', 'int', { required: true })]))).rejects.toThrow(
      /column v: the file lacks it/,
    )
    const twice = evolved([ID], [{ id: 1, again: 2 }], [ID], { fields: [ID, field(1, 'again', 'int')] })
    await expect(rowsOf(twice)).rejects.toThrow(/2 of the file's columns have its field id/)
  })

  it('refuses a type from the future only where it is read', async () => {
    const table = await opened(evolved([ID], [{ id: 1 }], [ID, field(2, 'v', 'tensor(3)')]))
    await expect(table.scan().select('id').where('v IS NULL').toArray()).rejects.toThrow(
      /column v: the type tensor\(3\)/,
    )
    expect(await table.scan().select('id').toArray()).toEqual([{ id: 1 }])
  })
})

describe('a file without ids', () => {
  const fields = [
    ID,
    field(2, 'p', structType(field(3, 'x', 'int'))),
    field(4, 'l', listType(5, structType(field(6, 'y', 'int')))),
  ]
  const mapped = (mapping?: unknown) => {
    const table = evolved(fields, [{ id: 1, p: { x: 2 }, l: [{ y: 3 }] }], fields, { fieldIds: false })
    if (mapping) table.properties['schema.name-mapping.default'] = JSON.stringify(mapping)
    return table
  }
  const name = (id: number, names: string[], ...inner) => ({ 'field-id': id, names, fields: inner })

  it('is read by the name mapping, whatever its metrics say of what that leaves out', async () => {
    const table = mapped([name(2, ['q', 'p'], name(3, ['x'])), name(4, ['l'], name(5, ['element'], name(6, ['y'])))])
    expect(await rowsOf(table, 'id IS NULL')).toEqual([{ id: null, p: { x: 2 }, l: [{ y: 3 }] }])
    expect(await rowsOf(table, 'id = 1')).toEqual([])
  })

  it.each([
    [
      'has gone to a new column',
      [field(1, 'old', 'int'), field(3, 'a', 'int')],
      [name(1, ['old']), name(3, ['a'])],
      null,
    ],
    ['has been swapped', [field(1, 'b', 'int'), field(2, 'a', 'int')], [name(1, ['b']), name(2, ['a'])], 7],
    ['differs in case', [field(1, 'A', 'int')], [name(1, ['A'])], null],
    ['has left a default', [field(1, 'c', 'int', { 'initial-default': 7 })], [name(1, ['c'])], 7],
  ])('is not judged by its metrics where a name %s', async (_, after, mapping, value) => {
    const table = evolved([field(1, 'a', 'int'), field(2, 'b', 'int')], [{ a: 1, b: 7 }], after, { fieldIds: false })
    table.properties['schema.name-mapping.default'] = JSON.stringify(mapping)
    const column = after[0].name
    const scan = (await opened(table)).scan().select(column)
    expect(await scan.where(`${column} = 1`).toArray()).toEqual([])
    expect(await scan.where(`${column} ${value ? '= 7' : 'IS NULL'}`).toArray()).toEqual([{ [column]: value }])
    expect(await scan.aggregate({ n: marquet.count(column) })).toEqual({ n: value ? 1 : 0 })
  })

  it('is refused without one, or with a damaged one', async () => {
    await expect(rowsOf(mapped())).rejects.toThrow(/no field ids.*schema.name-mapping.default/)
    await expect(rowsOf(mapped([7, null]))).rejects.toThrow(/schema.name-mapping.default is damaged/)
  })
})

describe('a column that the file lacks', () => {
  const withDefault = (id: number, name: string, type, value) => field(id, name, type, { 'initial-default': value })

  it('takes the value of an identity partition before its default', async () => {
    const fields = [ID, withDefault(2, 'v', 'double', 1)]
    const table = new TableBuilder({ fields, partitionBy: [partitionField(2, 'identity')] })
    const values = [-0, Number.NaN, null]
    table.commit({ add: values.map((v, id) => table.dataFile([{ id }], { fields: [ID], partition: [v] })) })
    expect(await rowsOf(table)).toEqual(values.map((v, id) => ({ id, v })))
    expect(await rowsOf(table, 'v = 0')).toEqual([{ id: 0, v: -0 }])
    expect(await rowsOf(table, 'v > 5')).toEqual([{ id: 1, v: Number.NaN }])
  })

  it('takes it also inside a struct that the file lacks', async () => {
    const fields = [ID, field(2, 'p', structType(field(3, 'x', 'int'), withDefault(4, 'y', 'int', 9)))]
    const table = new TableBuilder({ fields, partitionBy: [partitionField(3, 'identity')] })
    table.commit({ add: [5, null].map((x, id) => table.dataFile([{ id }], { fields: [ID], partition: [x] })) })
    const rows = [
      { id: 0, p: { x: 5, y: 9 } },
      { id: 1, p: null },
    ]
    expect(await rowsOf(table)).toEqual(rows)
    expect(await rowsOf(table, 'p.x = 5')).toEqual([rows[0]])
    expect(await (await opened(table)).scan().select('p.y').toArray()).toEqual([{ p: { y: 9 } }, { p: null }])
  })

  it.each([
    ['long', 2n ** 63n - 1n, 2n ** 63n - 1n],
    ['binary', '00FF', Uint8Array.of(0, 255)],
    ['string', '', ''],
    [structType(withDefault(3, 'x', 'int', 4), field(4, 'y', 'int')), {}, { x: 4, y: null }],
    [listType(3, 'int'), [1, null], [1, null]],
    [mapType(3, 'string', 4, listType(5, 'int')), { keys: ['a', 'b'], values: [[1], []] }, { a: [1], b: [] }],
  ])('takes its default: %#', async (type, json, v) => {
    const rows = await rowsOf(
      evolved([ID], [{ id: 1 }, { id: 2 }], [ID, withDefault(2, 'v', type, json)]),
      'v IS NOT NULL',
    )
    expect(rows).toEqual([
      { id: 1, v },
      { id: 2, v },
    ])
    if (typeof v === 'object') expect(rows[0].v).not.toBe(rows[1].v)
  })

  it('takes its default inside a list, and as Arrow', async () => {
    const holder = (...more) => [field(2, 'l', listType(3, structType(field(4, 'x', 'int'), ...more)))]
    const table = evolved(holder(), [{ l: [null, { x: 1 }] }], holder(withDefault(5, 'code', 'fixed[2]', '0102')))
    expect(await rowsOf(table)).toEqual([{ l: [null, { x: 1, code: Uint8Array.of(1, 2) }] }])
    const ipc = await new Response(arrow.toArrowStream((await opened(table)).scan())).arrayBuffer()
    expect(Array.from(tableFromIPC(ipc).get(0)?.l.get(1).code)).toEqual([1, 2])
  })

  it.each([
    ['int', 2 ** 31],
    ['decimal(5,1)', '1.25'],
    ['fixed[2]', '01'],
    ['date', 'soon'],
  ])('refuses a default that is no %s', async (type, json) => {
    await expect(rowsOf(evolved([ID], [{ id: 1 }], [ID, withDefault(2, 'v', type, json)]))).rejects.toThrow(
      /column v: its default is not/,
    )
  })
})
