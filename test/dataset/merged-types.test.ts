// Files whose column has drifted from one type to another.

import * as arrow from 'apache-arrow'
import { describe, expect, it } from 'vitest'
import * as marquet from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { arrowSchemaText } from '../support/arrow-schema.js'
import { expectFailure, readValues } from '../support/reading.js'
import { filtered, firstColumn } from '../support/scanning.js'
import { throughTasks } from '../support/through-tasks.js'
import * as w from '../support/writer/index.js'
import { marked } from '../values/columns.js'
import { treeMaker } from './trees.js'

const { count, eq, max, min, open, SchemaIncompatibleError, sum } = marquet
const tree = treeMaker()
const tasks = throughTasks(marquet)
const OPTIONS = { mergeSchema: true, values: { timestamp: 'string' } } as const

const timeLike = (kind: 'TIME' | 'TIMESTAMP', unit: string, isAdjustedToUTC = true) =>
  w.annotated(kind === 'TIME' && unit === 'MILLIS' ? w.INT32 : w.INT64, {
    logicalType: { [kind]: { isAdjustedToUTC, unit: { [unit]: {} } } },
  })
const UINT8 = w.annotated(w.INT32, { converted_type: 'UINT_8' })
const ENUM = w.annotated(w.STRING, { converted_type: 'ENUM', logicalType: undefined })
const NULLS = marked(w.INT32, 'UNKNOWN')

type Part = [type: w.Field['type'], values: unknown[], arrowType?: arrow.DataType]

function folderOf(parts: Part[], options: w.WriteOptions = {}): string {
  const files = parts.map(([type, values, arrowType], i) => {
    const keyValues = arrowType && { 'ARROW:schema': arrowSchemaText([new arrow.Field('x', arrowType, true)]) }
    const rows = values.map(x => ({ x }))
    return [`part-${i}`, w.writeParquet([w.optional('x', type)], rows, { ...options, keyValues })]
  })
  return tree(Object.fromEntries(files))
}

// Each file's values, and the merged ones, ascend.
// biome-ignore format: a case on each line
const MERGES: [name: string, schema: RegExp, parts: Part[], merged: unknown[]][] = [
  ['int8 and uint8', /int32 x \(INTEGER\(16,true\)\)/, [[w.INT8, [-128, 5]], [UINT8, [200, 255]]], [-128, 5, 200, 255]],
  ['int32 and uint32', /int64 x;/, [[w.INT32, [-7]], [w.UINT32, [2 ** 32 - 1]]], [-7n, 2n ** 32n - 1n]],
  ['uint32 and uint64', /INTEGER\(64,false\)/, [[w.UINT32, [2 ** 31]], [w.UINT64, [2n ** 64n - 1n]]], [2n ** 31n, 2n ** 64n - 1n]],
  ['int64 and uint64', /DECIMAL\(20,0\)/, [[w.INT64, [-(2n ** 63n)]], [w.UINT64, [2n ** 64n - 1n]]], ['-9223372036854775808', '18446744073709551615']],
  ['float16 and float', /float x/, [[w.FLOAT16, [0.5]], [w.FLOAT, [1.25]]], [0.5, 1.25]],
  ['float and double', /double x/, [[w.FLOAT, [0.1]], [w.DOUBLE, [0.2]]], [Math.fround(0.1), 0.2]],
  ['integers of any sign and a float', /double x/, [[w.INT64, [-(2n ** 62n), -3n]], [w.FLOAT, [0.5]], [w.INT8, [9]], [w.UINT64, [2n ** 63n]]], [-(2 ** 62), -3, 0.5, 9, 2 ** 63]],
  ['decimals of two scales', /DECIMAL\(11,3\)/, [[w.decimal(9, 1, 'INT32'), ['-99999999.9']], [w.decimal(6, 3, 'INT32'), ['1.001']]], ['-99999999.900', '1.001']],
  ['decimals past 38 digits', /DECIMAL\(58,20\)/, [[w.decimal(38, 0, 'FIXED_LEN_BYTE_ARRAY'), [`-${'9'.repeat(38)}`]], [w.decimal(21, 20, 'BYTE_ARRAY'), [`1.${'0'.repeat(19)}1`]]], [`-${'9'.repeat(38)}.${'0'.repeat(20)}`, `1.${'0'.repeat(19)}1`]],
  ['one decimal in two forms', /int32 x \(DECIMAL\(9,2\)\)/, [[w.decimal(9, 2, 'FIXED_LEN_BYTE_ARRAY'), ['-1.50']], [w.decimal(9, 2, 'INT64'), ['2.25']]], ['-1.50', '2.25']],
  ['int64 and a decimal', /DECIMAL\(21,2\)/, [[w.INT64, [-(2n ** 63n), 1n]], [w.decimal(4, 2, 'INT32'), ['1.01']]], ['-9223372036854775808.00', '1.00', '1.01']],
  ['timestamps', /TIMESTAMP\(NANOS,true\)/, [[timeLike('TIMESTAMP', 'MILLIS'), [-1n]], [timeLike('TIMESTAMP', 'NANOS'), [1n]]], ['1969-12-31T23:59:59.999000000Z', '1970-01-01T00:00:00.000000001Z']],
  ['INT96 and a timestamp', /int96 x/, [[w.TIMESTAMP_MICROS, [-1n]], [w.INT96, [1n]], [w.TIMESTAMP_MICROS, [253402214400000000n]]], ['1969-12-31T23:59:59.999999000Z', '1970-01-01T00:00:00.000000001Z', '9999-12-31T00:00:00.000000000Z']],
  ['times', /TIME\(MICROS,true\)/, [[timeLike('TIME', 'MILLIS'), [1500]], [timeLike('TIME', 'MICROS'), [2_000_001n]]], ['00:00:01.500000', '00:00:02.000001']],
  ['durations', /int64 x/, [[w.INT64, [-2n], new arrow.DurationSecond()], [w.INT64, [5n], new arrow.DurationMicrosecond()]], [-2_000_000n, 5n]],
  ['a duration and integers', /int64 x/, [[w.INT64, [-2n], new arrow.DurationSecond()], [w.INT64, [5n]], [w.INT32, [7]]], [-2n, 5n, 7n]],
  ['an enum and a string', /\(STRING\)/, [[ENUM, ['a']], [w.STRING, ['b']]], ['a', 'b']],
  ['binary of two lengths', /binary x;/, [[w.fixed(1), [Uint8Array.of(1)]], [w.fixed(2), [Uint8Array.of(2, 3)]]], [Uint8Array.of(1), Uint8Array.of(2, 3)]],
]

describe.each(MERGES)('%s', (_, schema, parts, merged) => {
  const SHORTCUTS = { statistics: true, bloomBlocks: 1, dictionary: 'RLE_DICTIONARY', encodingStats: true } as const

  it('have one type, in any order', async () => {
    for (const isReversed of [false, true]) {
      const dataset = await open(folderOf(isReversed ? parts.toReversed() : parts), OPTIONS)
      expect(String(dataset.schema)).toMatch(schema)
      expect(new Set(await firstColumn(dataset.scan()))).toEqual(new Set(merged))
    }
  })

  it('are refused without mergeSchema, which the error names', () =>
    expectFailure(readValues(folderOf(parts)), SchemaIncompatibleError, /part-1, column x: .*part-0; mergeSchema/))

  it.each([true, { statistics: false }, false])(
    'filter and aggregate as that type, with pushdown %o',
    async pushdown => {
      const dataset = await open(folderOf(parts, SHORTCUTS), OPTIONS)
      for (const value of merged)
        expect((await filtered(dataset, eq('x', value as marquet.Literal), pushdown)).result).toEqual([value])
      expect(await dataset.scan({ pushdown }).aggregate({ low: min('x'), high: max('x') })).toEqual({
        low: merged[0],
        high: merged.at(-1),
      })
    },
  )

  it('keep that type in tasks', async () => {
    const scan = (await open(folderOf(parts, SHORTCUTS), OPTIONS)).scan()
    expect(await tasks.rows(scan)).toEqual(merged.map(x => ({ x })))
    expect(await tasks.aggregate(scan, { low: min('x'), high: max('x') })).toEqual({
      low: merged[0],
      high: merged.at(-1),
    })
  })
})

it('prunes by bounds of the merged type', async () => {
  const parts: Part[] = [
    [w.INT32, [1, 2]],
    [w.decimal(4, 2, 'INT32'), ['2.50', '3.00']],
  ]
  const dataset = await open(folderOf(parts, { statistics: true }), OPTIONS)
  expect(await filtered(dataset, 'x > 2.001')).toMatchObject({ result: ['2.50', '3.00'], rowGroupsRead: 1 })
  expect(await dataset.scan().aggregate({ total: sum('x') })).toEqual({ total: '8.50' })
})

it('merges at any depth, and gives the null type the shape of the others', async () => {
  const shape = (number: w.LeafType, text: w.LeafType) =>
    w.group(
      w.optional('list', w.listOf(w.optional('element', text))),
      w.optional('map', w.mapOf(w.required('key', number), w.optional('value', number))),
    )
  const parts: Part[] = [
    [NULLS, [null]],
    [shape(w.INT32, NULLS), [{ list: [null], map: [[1, 2]] }]],
    [shape(w.INT64, w.STRING), [{ list: ['a'], map: [[3n, 4n]] }]],
  ]
  const dataset = await open(folderOf(parts), OPTIONS)
  const merged = [null, { list: [null], map: new Map([[1n, 2n]]) }, { list: ['a'], map: new Map([[3n, 4n]]) }]
  expect(await firstColumn(dataset.scan())).toEqual(merged)
  expect(await tasks.rows(dataset.scan())).toEqual(merged.map(x => ({ x })))
  expect(await dataset.scan().where('x.list is not null').aggregate({ n: count() })).toEqual({ n: 2 })
  expect(await readValues(await writeBytes(dataset.scan()))).toEqual(merged)
})

// biome-ignore format: a case on each line
it.each<[string, Part[], RegExp]>([
  ['text and numbers', [[w.STRING, ['a']], [w.INT32, [1]]], /INT32, but .*STRING.*part-0; no type holds/],
  ['text and binary', [[w.STRING, ['a']], [w.BINARY, [Uint8Array.of(255)]]], /no type holds/],
  ['a decimal and a float', [[w.INT32, [1]], [w.decimal(4, 2, 'INT32'), ['1.10']], [w.DOUBLE, [1]]], /part-2.*DECIMAL.*part-1; no type/],
  ['local and UTC timestamps', [[w.TIMESTAMP_MICROS, [1n]], [timeLike('TIMESTAMP', 'MICROS', false), [1n]]], /no type holds/],
  ['a date and a timestamp', [[w.DATE, ['2024-01-31']], [w.TIMESTAMP_MICROS, [1n]]], /no type holds/],
  ['a duration and a float', [[w.DOUBLE, [1]], [w.INT64, [1n], new arrow.DurationSecond()]], /duration\(seconds\).*no type holds/],
  ['an integer after durations of two units', [[w.INT64, [1n], new arrow.DurationSecond()], [w.INT64, [1n], new arrow.DurationNanosecond()], [w.INT64, [1n]]], /part-2.*several units and plain integers/],
  ['an integer before durations of two units', [[w.INT64, [1n]], [w.INT64, [1n], new arrow.DurationSecond()], [w.INT64, [1n], new arrow.DurationNanosecond()]], /part-2.*several units and plain integers/],
  ['an integer that no double is', [[w.INT64, [2n ** 53n + 1n]], [w.DOUBLE, [1]]], /part-0, column x.*9007199254740993 cannot be held exactly/],
  ['a timestamp past the finer unit', [[w.TIMESTAMP_MICROS, [2n ** 60n]], [timeLike('TIMESTAMP', 'NANOS'), [1n]]], /part-0, column x.*outside the range/],
])('refuses %s', async (_, parts, message) => {
  const scan = (await open(folderOf(parts, { statistics: true }), OPTIONS)).scan()
  await expectFailure(scan.toArray(), SchemaIncompatibleError, message)
  await expectFailure(scan.aggregate({ high: max('x') }), SchemaIncompatibleError, message)
})
