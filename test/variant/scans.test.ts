import { describe, expect, it } from 'vitest'
import { openTable } from '../../src/iceberg/index.js'
import { CorruptFileError, count, InvalidArgumentError, min, open, SchemaIncompatibleError } from '../../src/index.js'
import { apacheTable } from '../arrow/reading.js'
import { lines, outputOf } from '../cli/marquet.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { fileOf } from '../support/one-column.js'
import { collect, expectFailure, readRows, readValues } from '../support/reading.js'
import { filtered, measure } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { marquet, tasksSent } from '../threads/built.js'
import { array, int8, metadata, NULL, object, shredded, text, variant, variantOf } from './encoding.js'

const folder = tempFolder()
const NAMES = metadata(['type', 'tags', 'email', 'zone'])
const EVENT = w.group(shredded('type', w.STRING), shredded('tags', w.listOf(shredded('element', w.INT32))))
const stored = (parts: object) => ({ metadata: NAMES, ...parts })
const column = (type: w.Field['type'], ...rows: (object | null)[]) =>
  fileOf(
    w.optional('v', type),
    rows.map(parts => parts && stored(parts)),
  )

const EVENTS: [parts: object | null, value: unknown][] = [
  [
    { typed_value: { type: { typed_value: 'a' }, tags: { typed_value: [{ typed_value: 1 }, { value: text('x') }] } } },
    { tags: [1, 'x'], type: 'a' },
  ],
  [
    { value: object([2, 3], [text('e'), int8(2)]), typed_value: { type: { value: NULL }, tags: {} } },
    { email: 'e', type: null, zone: 2 },
  ],
  [{ typed_value: { type: {}, tags: {} } }, {}],
  [{ typed_value: { type: {}, tags: { typed_value: [{}] } } }, { tags: [null] }],
  [{ value: text('no object') }, 'no object'],
  [{ value: NULL }, null],
  [{}, null],
  [null, null],
]
const VALUES = EVENTS.map(([, value]) => value)
const events = column(variant(EVENT), ...EVENTS.map(([parts]) => parts))

describe('shredding', () => {
  it('is undone', async () => {
    expect(await readValues(events, { batchSize: 3 })).toEqual(VALUES)
    expect(Object.keys((await readValues(events))[1] as object)).toEqual(['email', 'type', 'zone'])
  })

  it.each<[w.LeafType, unknown]>([
    [w.BOOLEAN, false],
    [w.INT8, -5],
    [w.INT64, -(2n ** 63n)],
    [w.FLOAT, 0.5],
    [w.DATE, '1969-12-31'],
    [w.BINARY, Uint8Array.of(255)],
    [w.STRING, 'x'.repeat(70)],
    [w.UUID, 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'],
    [w.decimal(9, 2, 'INT32'), '-1.50'],
    [w.decimal(18, 1, 'BYTE_ARRAY'), '-12345678901234567.8'],
    [w.decimal(38, 3, 'FIXED_LEN_BYTE_ARRAY'), '-123456789012345678901234567890.123'],
  ])('reads typed value %#, with the parts in any order and no value', async (type, typed_value) => {
    const parts = variantOf(w.optional('typed_value', type), w.required('metadata', w.BINARY))
    expect(await readValues(column(parts, {}, { typed_value }))).toEqual([null, typed_value])
  })

  it('builds large arrays', async () => {
    const items = Array.from({ length: 20_000 }, (_, i) => i)
    const typed_value = items.map(item => ({ typed_value: item }))
    expect(await readValues(column(variant(w.listOf(shredded('element', w.INT32))), { typed_value }))).toEqual([items])
  })

  it('spells out a dictionary in batches that fit limits.memoryBytes', async () => {
    const rows = new Array(2000).fill(stored({ typed_value: 'x'.repeat(10_000) }))
    const file = fileOf(w.optional('v', variant(w.STRING)), rows, { dictionary: 'RLE_DICTIONARY' })
    const sizes: number[] = []
    for await (const batch of (await open(file, { limits: { memoryBytes: 4e6 } })).scan().batches()) {
      expect(new Set(batch.column('v').toArray())).toEqual(new Set(['x'.repeat(10_000)]))
      sizes.push(batch.length)
    }
    expect(sizes.reduce((sum, size) => sum + size)).toBe(2000)
    expect(Math.max(...sizes)).toBeLessThan(100)
  })

  const empty = { type: {}, tags: {} }
  it.each<[RegExp, w.Field['type'], object]>([
    [/both a value and a typed_value/, variant(w.INT32), { value: NULL, typed_value: 1 }],
    [/value is something else/, variant(EVENT), { value: text('a'), typed_value: empty }],
    [/"type" is in its object's value too/, variant(EVENT), { value: object([0], [NULL]), typed_value: empty }],
    [
      /runs past the end/,
      variant(EVENT),
      { typed_value: { type: { value: NULL }, tags: { value: Uint8Array.of(12) } } },
    ],
    [/lacks the shredded field "x"/, variant(w.group(shredded('x', w.INT32))), { typed_value: { x: { value: NULL } } }],
    [/v.typed_value is uint32/, variant(w.UINT32), { value: NULL }],
    [/v.typed_value is binary in FIXED/, variant(w.fixed(4)), { value: NULL }],
    [/typed_value.x has neither/, variant(w.group(w.optional('x', w.INT32))), { value: NULL }],
    [/v has no binary metadata/, variantOf(w.required('value', w.BINARY)), { value: NULL }],
    [/v.other is no part/, variantOf(...variant().fields, w.optional('other', w.INT32)), { value: NULL }],
  ])('refuses %s', async (reason, type, parts) => {
    const path = folder.write('bad.parquet', column(type, parts))
    await expectFailure(readValues(path), CorruptFileError, new RegExp(`bad.parquet, column v, .*${reason.source}`))
  })
})

describe('a variant column', () => {
  const one = stored({ typed_value: 1 })
  const nested = w.writeParquet(
    [
      w.optional('s', w.group(w.optional('v', variant(w.INT32)), w.required('n', w.INT32))),
      w.optional('l', w.listOf(w.optional('element', variant(w.INT32)))),
      w.optional('m', w.mapOf(w.required('key', w.STRING), w.required('value', variant(w.INT32)))),
    ],
    [
      { s: { v: one, n: 1 }, l: [one, null, stored({ value: array([text('a,b')]) })], m: { k: one } },
      { s: { v: null, n: 2 }, l: [], m: null },
      { s: null, l: null, m: {} },
    ],
  )
  const NESTED = [
    { s: { v: 1, n: 1 }, l: [1, null, ['a,b']], m: { k: 1 } },
    { s: { v: null, n: 2 }, l: [], m: null },
    { s: null, l: null, m: {} },
  ]

  it('lies in structs, lists and maps', async () => {
    const dataset = await open(nested)
    expect(await dataset.scan().toArray()).toEqual(NESTED)
    expect(await dataset.scan().select('s.v').where('s.n = 1').toArray()).toEqual([{ s: { v: 1 } }])
    expect(await dataset.scan().select('s.n').where('s.v is not null').toArray()).toEqual([{ s: { n: 1 } }])
    expect(await dataset.scan().select('l').where('s is null').toArray()).toEqual([{ l: null }])
  })

  it('is read on workers', async () => {
    const scan = (await marquet.open(folder.write('events.parquet', events))).scan({ threads: 2 })
    expect((await scan.toArray()).map(row => row.v)).toEqual(VALUES)
    expect(tasksSent()).not.toEqual([])
  })

  it.each([true, false])('is null only where the column is, with pushdown: %s', async pushdown => {
    expect((await filtered(events, 'v is not null', pushdown)).result).toEqual(VALUES.slice(0, -1))
    const counted = await measure(events, scan => scan.aggregate({ n: count('v') }), { pushdown })
    expect(counted).toMatchObject({ result: { n: 7 }, pagesRead: 1 })
  })

  it('has no parts to name, and no order', async () => {
    const scan = (await open(events)).scan()
    await expectFailure(scan.select('v.value').toArray(), InvalidArgumentError, /the variant v is read whole/)
    await expectFailure(scan.where('v = 1').toArray(), InvalidArgumentError, /v \(variant\) cannot be compared/)
    await expectFailure(scan.aggregate({ m: min('v') }), InvalidArgumentError, /not v \(variant\)/)
    await expectFailure(scan.aggregate({}, { groupBy: ['v'] }), InvalidArgumentError, /cannot be grouped/)
  })

  it('is shredded in each file its own way, or absent', async () => {
    const files = [column(variant(w.INT32), { typed_value: 7 }), events, column(variant(), { value: text('z') })]
    const expected = [7, ...VALUES, 'z']
    expect(await collect((await open(files)).scan().rows())).toEqual(expected.map(v => ({ v })))
    const merged = await open([...files, fileOf(w.optional('n', w.INT32), [1])], { mergeSchema: true })
    expect(await merged.scan().select('v').toArray()).toEqual([...expected, null].map(v => ({ v })))
    expect(String(merged.schema)).toContain('optional group v (VARIANT)')
    const struct = column(w.group(...variant().fields), { value: NULL })
    await expectFailure((await open([events, struct])).scan().toArray(), SchemaIncompatibleError, /optional variant/)
  })

  it('is its metadata and whole value in batches and in Arrow', async () => {
    const file = column(variant(w.INT8), { typed_value: 7 }, null)
    const options = { values: { binary: 'string' } } as const
    const [batch] = await collect((await open(file, options)).scan().batches())
    expect(batch.column('v').children.map(part => [part.name, part.at(0)])).toEqual([
      ['metadata', NAMES],
      ['value', int8(7)],
    ])
    const table = await apacheTable(file, {}, options)
    expect(table.schema.fields[0].metadata.get('ARROW:extension:name')).toBe('arrow.parquet.variant')
    expect(table.toArray().map(({ v }) => v?.toJSON() ?? null)).toEqual([{ metadata: NAMES, value: int8(7) }, null])
  })

  it('is read from an Iceberg table, shredded or not, annotated or not', async () => {
    const table = new TableBuilder({ fields: [field(1, 'n', 'int')], formatVersion: 3 })
    table.commit({ add: [table.dataFile([{ n: 1 }])] })
    table.setSchema([field(2, 'renamed', 'variant'), field(1, 'n', 'int')])
    const files: [w.GroupType, object][] = [
      [variant(EVENT), EVENTS[0][0] as object],
      [variant(), { value: int8(2) }],
      [w.group(...variant(w.INT32).fields), { typed_value: 3 }],
    ]
    const add = files.map(([type, parts], i) => {
      const bytes = column(w.annotated(type, { field_id: 2 }), parts)
      return table.entry({ path: table.store(`data/v${i}.parquet`, bytes), recordCount: 1, size: bytes.length })
    })
    table.commit({ add })
    const scan = (await openTable(table.writeTo(`${folder.path}/table`))).scan()
    expect(new Set((await scan.toArray()).map(row => row.renamed))).toEqual(new Set([VALUES[0], 2, 3, null]))
    expect(await scan.aggregate({ n: count('renamed') })).toEqual({ n: 3 })
  })

  it('is JSON in the command, in CSV too', async () => {
    const path = folder.write('cat.parquet', events)
    expect(await outputOf(['cat', path, '--format', 'csv', '--offset', '3'])).toBe(
      lines('v', '"{""tags"":[null]}"', '"""no object"""', 'null', 'null', ''),
    )
    expect(await outputOf(['cat', folder.write('nested.parquet', nested), '--format', 'jsonl'])).toBe(
      lines(...NESTED.map(row => JSON.stringify(row))),
    )
    expect(await outputOf(['schema', path, '--format', 'typescript'])).toBe('export interface Row {\n  v: unknown\n}\n')
  })

  it.each([[], ['--binary-as-string']])('is copied by convert %s', async (...flags) => {
    const [from, to] = [folder.write('from.parquet', nested), `${folder.path}/to${flags.length}.parquet`]
    await outputOf(['convert', from, to, ...flags])
    expect(await readRows(to)).toEqual(NESTED)
  })
})
