import { describe, expect, it } from 'vitest'
import { FileSchema, InvalidArgumentError, open, Timestamp } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { times } from '../kernels/random.js'
import { expectFailure } from '../support/reading.js'
import { KINDS } from './kinds.js'
import { columnFile, rowsIn, schemaOf } from './written.js'

const TYPES = {
  ...KINDS,
  interval: { type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 12, logicalType: { type: 'INTERVAL' } },
  whole: { type: 'INT64', logicalType: { type: 'DECIMAL', precision: 18, scale: 0 } },
  huge: { type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 32, logicalType: { type: 'DECIMAL', precision: 76, scale: 2 } },
}

it.each([
  ['int32', 5n, 5],
  ['int64', -5, -5n],
  ['int64', '-9223372036854775808', -(2n ** 63n)],
  ['uint64', 2 ** 53 - 1, 2n ** 53n - 1n],
  ['float64', 2n ** 70n, 2 ** 70],
  ['float32', 0.1, Math.fround(0.1)],
  ['float32', 0.33333334, Math.fround(1 / 3)],
  ['float16', 0.1, 0.0999755859375],
  ['decimal32', 19.99, '19.99'],
  ['decimal32', -1.1, '-1.10'],
  ['decimal32', '1.500', '1.50'],
  ['decimal32', '-.5e1', '-5.00'],
  ['decimal128', 1e-10, '0.0000000001'],
  ['whole', 10n ** 17n, '100000000000000000'],
  ['huge', `-${'9'.repeat(74)}`, `-${'9'.repeat(74)}.00`],
  ['huge', -3, '-3.00'],
  ['date', new Date('1969-12-31'), '1969-12-31'],
  ['date', 365, '1971-01-01'],
  ['timeMicros', '13:45', '13:45:00.000000'],
  ['timeMillis', 1500, '00:00:01.500'],
  ['micros', new Date(-1), '1969-12-31T23:59:59.999000Z'],
  ['micros', '2024-01-31T13:45:00+01:00', '2024-01-31T12:45:00.000000Z'],
  ['micros', { epochSeconds: 1, nanos: 1000 }, '1970-01-01T00:00:01.000001Z'],
  ['millis', 1500, '1970-01-01T00:00:01.500Z'],
  ['localNanos', -1n, '1969-12-31T23:59:59.999999999'],
  ['localMicros', '2024-01-31 13:45', '2024-01-31T13:45:00.000000'],
  ['uuid', 'F81D4FAE7DEC11D0A76500A0C91E6BF6', 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'],
  ['binary', Buffer.from('ab'), Uint8Array.of(97, 98)],
  ['interval', { months: 2 ** 32 - 1, milliseconds: 3 }, { months: 2 ** 32 - 1, days: 0, milliseconds: 3 }],
  ['string', undefined, null],
])('%s takes %o', async (type, value, v) => {
  expect(await rowsIn(await columnFile(TYPES[type], [value]), { timestamp: 'string' })).toEqual([{ v }])
})

it.each([
  ['boolean', 'true', /"true" is not a boolean/],
  ['boolean', 1, /not a boolean/],
  ['int32', 2 ** 31, /2147483648 is not an integer from -2147483648 to 2147483647/],
  ['int32', 1.5, /not an integer/],
  ['int32', '1', /not an integer/],
  ['uint8', -1, /from 0 to 255/],
  ['uint64', -1, /from 0 to/],
  ['int64', 2n ** 63n, /not an integer from/],
  ['int64', 2 ** 53, /past 2\^53; give a bigint/],
  ['float64', '1.5', /not a number/],
  ['float64', 2n ** 53n + 1n, /holds exactly/],
  ['float32', Math.PI, /Math.fround/],
  ['float32', 16_777_217, /32-bit float/],
  ['float32', 1e39, /32-bit float/],
  ['float16', 70_000, /16-bit float/],
  ['decimal32', '19.999', /more than 2 digits after the point/],
  ['decimal32', 0.1 + 0.2, /after the point/],
  ['decimal32', 1e7, /more than 7 digits before the point/],
  ['decimal32', '1e999999999', /before the point/],
  ['decimal32', 1999n, /give text/],
  ['decimal32', '', /not a decimal number/],
  ['decimal32', '-', /not a decimal number/],
  ['decimal32', Number.NaN, /not a decimal number/],
  ['date', '2023-02-29', /not a date/],
  ['date', new Date('2024-01-31T05:00Z'), /not at midnight in UTC/],
  ['timeMillis', '13:45:00.0001', /whole milliseconds/],
  ['timeMicros', '25:00', /time of day/],
  ['millis', new Timestamp(0, 1), /not in whole milliseconds/],
  ['micros', 1_700_000_000, /bigint of microseconds/],
  ['micros', new Date(Number.NaN), /the Date that is invalid/],
  ['micros', '2024-01-31T13:45:00', /has no zone/],
  ['localMicros', new Timestamp(0, 0, true), /it has a zone/],
  ['localNanos', '2300-01-01', /within 64 bits of nanoseconds/],
  ['string', 5, /5 is not a string/],
  ['string', `${'x'.repeat(99)}\ud800`, /"x{60}"… is not Unicode text/],
  ['json', '{a}', /not JSON text/],
  ['json', { a: 1 }, /stringify it/],
  ['binary', 'ab', /not a Uint8Array/],
  ['fixed', new Uint8Array(4), /4 bytes is not a Uint8Array of 5 bytes/],
  ['uuid', 'f81d4fae', /not a UUID/],
  ['interval', { weeks: 1 }, /not an interval/],
])('%s refuses %o', async (type, value, message) => {
  const writing = columnFile(TYPES[type], [null, value])
  await expectFailure(writing, InvalidArgumentError, message)
  await expect(writing).rejects.toMatchObject({ place: { row: 1, column: 'v' } })
})

it('keeps every price to the cent', async () => {
  const prices = times(20_000, cents => cents / 100)
  const rows = await rowsIn(await columnFile(KINDS.decimal32, prices), { decimal: 'bigint' })
  expect(rows.findIndex(({ v }, cents) => v !== BigInt(cents))).toBe(-1)
})

describe('nested rows', () => {
  const schema = FileSchema.builder('nested')
    .primitive('id', 'INT32', 'REQUIRED')
    .list('items', 'OPTIONAL', list =>
      list.struct('item', 'OPTIONAL', item => item.primitive('n', 'INT32', 'REQUIRED')),
    )
    .map('tags', 'OPTIONAL', map =>
      map.primitive('k', 'BYTE_ARRAY', 'REQUIRED', { type: 'STRING' }).primitive('v', 'DOUBLE', 'OPTIONAL'),
    )
    .primitive('constructor', 'INT32', 'OPTIONAL')
    .build()

  it('take keys in any order, getters, and each form of map', async () => {
    class Row {
      get id() {
        return 2
      }
    }
    const rows = [
      { tags: new Map([['a', 1]]), id: 0, extra: undefined },
      { id: 1, tags: JSON.parse('{"__proto__":2}') },
      new Row(),
    ]
    const read = await rowsIn(await writeBytes(rows, { schema }), { map: 'entries' })
    expect(read.map(Object.values)).toEqual([
      [0, null, [['a', 1]], null],
      [1, null, [['__proto__', 2]], null],
      [2, null, null, null],
    ])
  })

  it.each([
    [{}, /^row 9000, column id: it is required, and has no value$/],
    [{ id: 1, Id: 2 }, /row 9000, column Id: the schema has no field "Id" here; it has id, items/],
    [{ id: 1, items: [{ n: 1 }, {}] }, /column items.element.n: it is required/],
    [{ id: 1, items: [{ n: 1, m: 2 }] }, /column items.element.m: the schema has no field/],
    [{ id: 1, items: 'abc' }, /column items: "abc" is not an array/],
    [{ id: 1, items: [new Map()] }, /column items.element: a Map is not an object/],
    [{ id: 1, tags: [[null, 1]] }, /column tags.key: it is required/],
    [{ id: 1, tags: new Set() }, /a Set is not a Map/],
    [null, /^row 9000: null is not a row/],
    [Promise.resolve(), /a Promise is not a row/],
  ])('name the place of the fault in %o', (row, message) =>
    expectFailure(writeBytes([...times(9000, id => ({ id })), row], { schema }), InvalidArgumentError, message),
  )

  it('go 40 lists deep', async () => {
    const lists = (depth: number) => group =>
      depth === 0 ? group.primitive('v', 'INT32', 'OPTIONAL') : group.list('v', 'OPTIONAL', lists(depth - 1))
    const v = times(40, () => 0).reduce<unknown>(inner => [inner, null], 7)
    expect(await rowsIn(await writeBytes([{ v }], { schema: lists(40)(FileSchema.builder('deep')).build() }))).toEqual([
      { v },
    ])
  })
})

describe('batches under another schema', () => {
  const scanOf = async (type, values: unknown[]) => (await open(await columnFile(type, values))).scan({ batchSize: 2 })

  it('are checked value by value', async () => {
    const scan = await scanOf(KINDS.int64, [1n, null, 3n, 300n])
    expect(await rowsIn(await writeBytes(scan, { schema: schemaOf(KINDS.int16) }))).toEqual(
      [1, null, 3, 300].map(v => ({ v })),
    )
    await expect(writeBytes(scan, { schema: schemaOf(KINDS.int8) })).rejects.toThrow(/^row 3, column v: 300n is not/)
  })

  it('may not bring a null to a required column, nor a column that it lacks', async () => {
    const scan = await scanOf(KINDS.int32, [1, 2, 3, null])
    const under = (change: object) => writeBytes(scan, { schema: schemaOf({ ...KINDS.int32, ...change }) })
    await expect(under({ repetitionType: 'REQUIRED' })).rejects.toThrow(/^row 3, column v: it is required/)
    await expect(under({ name: 'w' })).rejects.toThrow(/^row 0, column v: the schema has no field "v"/)
  })

  it('change between binary of a fixed length and of any', async () => {
    const v = Uint8Array.of(1, 2, 3, 4, 5)
    for (const [from, to] of [
      [KINDS.fixed, KINDS.binary],
      [KINDS.binary, KINDS.fixed],
    ]) {
      expect(await rowsIn(await writeBytes(await scanOf(from, [null, v]), { schema: schemaOf(to) }))).toEqual([
        { v: null },
        { v },
      ])
    }
  })
})
