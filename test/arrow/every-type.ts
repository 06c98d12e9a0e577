// A file with a column of each type, and the leaf types that it needs.

import * as w from '../support/writer/index.js'

const logical = <Type extends w.LeafType<never>>(type: Type, logicalType: w.LeafType['element']['logicalType']): Type =>
  w.annotated(type, { converted_type: undefined, logicalType })

const JSON_CODE = 19
const INTERVAL_CODE = 21

const JSON_TEXT = w.annotated(w.STRING, { converted_type: JSON_CODE, logicalType: undefined })
export const TIME_MILLIS = logical(w.INT32, { TIME: { isAdjustedToUTC: false, unit: { MILLIS: {} } } })
export const INTERVAL = w.annotated(w.fixed(12), { converted_type: INTERVAL_CODE })
/** Text whose bytes are given. */
export const RAW_TEXT = logical(w.BINARY, { STRING: {} })

export const interval = (...counts: number[]): Uint8Array => new Uint8Array(Uint32Array.from(counts).buffer)

const point = w.group(
  w.required('x', w.INT32),
  w.required('label', w.STRING),
  w.optional('tags', w.listOf(w.optional('element', w.STRING))),
)

/** Each column's type and its first value. Its second is null. */
export const SAMPLES: Record<string, [w.Field['type'], unknown]> = {
  flag: [w.BOOLEAN, true],
  tiny: [w.INT8, -128],
  u32: [w.UINT32, 2 ** 32 - 1],
  i64: [w.INT64, -(2n ** 63n)],
  u64: [w.UINT64, 2n ** 64n - 1n],
  half: [w.FLOAT16, -1.5],
  single: [w.FLOAT, 0.25],
  double: [w.DOUBLE, 0.1],
  money: [w.decimal(9, 2, 'INT32'), '-19.90'],
  wide: [w.decimal(50, 1, 'BYTE_ARRAY'), `-${'9'.repeat(49)}.9`],
  day: [w.DATE, '1969-12-31'],
  clock: [TIME_MILLIS, 86_399_999],
  fineClock: [logical(w.INT64, { TIME: { isAdjustedToUTC: true, unit: { NANOS: {} } } }), 5n],
  zoned: [w.TIMESTAMP_MICROS, 1_700_000_000_000_001n],
  local: [logical(w.INT64, { TIMESTAMP: { isAdjustedToUTC: false, unit: { NANOS: {} } } }), -1n],
  legacy: [w.INT96, -1_000_000_001n],
  span: [INTERVAL, interval(1, 2, 2 ** 32 - 1)],
  text: [w.STRING, 'é😀'],
  json: [JSON_TEXT, '{"a":1}'],
  uuid: [w.UUID, '00010203-0405-0607-0809-0a0b0c0d0e0f'],
  bytes: [w.BINARY, Uint8Array.of(0xff, 0)],
  triple: [w.fixed(3), Uint8Array.of(1, 2, 3)],
  nothing: [w.group(), null],
  point: [point, { x: 1, label: 'p', tags: ['a', null] }],
  grid: [w.listOf(w.required('element', w.listOf(w.optional('element', w.INT32)))), [[1, null], []]],
  names: [w.mapOf(w.required('key', w.STRING), w.optional('value', w.INT32)), { a: 1, b: null }],
  numbers: [w.mapOf(w.required('key', w.INT32), w.required('value', w.STRING)), new Map([[7, 'seven']])],
}

export function everyType(options?: w.WriteOptions): Uint8Array {
  const samples = Object.entries(SAMPLES)
  const schema = samples.map(([name, [type]]) => w.optional(name, type))
  const first = Object.fromEntries(samples.map(([name, [, value]]) => [name, value]))
  return w.writeParquet(schema, [first, Object.fromEntries(samples.map(([name]) => [name, null]))], options)
}
