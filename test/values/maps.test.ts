import { expect, test } from 'vitest'
import { CorruptFileError, Timestamp } from '../../src/index.js'
import { expectFailure } from '../support/reading.js'
import {
  BINARY,
  DOUBLE,
  type Field,
  type GroupType,
  group,
  INT32,
  INT64,
  listOf,
  mapOf,
  optional,
  required,
  STRING,
  utf8,
} from '../support/writer/index.js'
import { readBack, timestamp } from './columns.js'

const keyedBy = (key: Field['type']): GroupType => mapOf(required('key', key), optional('value', INT32))
const pairs = (...keys: unknown[]): [unknown, number][] => keys.map((key, i) => [key, i])

test('string keys give an object, or on request a Map or entries', async () => {
  const entries = Object.entries({ b: 1, a: null })
  const stored = [entries, [], null]
  expect(await readBack(keyedBy(STRING), stored)).toStrictEqual([{ b: 1, a: null }, {}, null])
  expect(await readBack(keyedBy(STRING), stored, { map: 'map' })).toStrictEqual([new Map(entries), new Map(), null])
  expect(await readBack(keyedBy(STRING), stored, { map: 'entries' })).toStrictEqual(stored)
})

test('other keys give a Map, even an empty one', async () => {
  expect(await readBack(keyedBy(INT64), [pairs(5n, -1n), []])).toStrictEqual([new Map(pairs(5n, -1n)), new Map()])
})

test('binary keys give an object once they are read as strings', async () => {
  expect(await readBack(keyedBy(BINARY), [pairs(utf8('a'))])).toStrictEqual([new Map(pairs(utf8('a')))])
  expect(await readBack(keyedBy(BINARY), [pairs(utf8('a'))], { binary: 'string' })).toStrictEqual([{ a: 0 }])
})

test('keys that every object inherits become own properties', async () => {
  const entries = ['__proto__', 'constructor', 'toString', 'hasOwnProperty', ''].map(key => [key, { n: 1 }])
  const type = mapOf(required('key', STRING), required('value', group(required('n', INT32))))
  const [object] = await readBack(type, [entries])
  expect(Object.entries(object as object)).toEqual(entries)
  expect(Object.getPrototypeOf(object)).toBe(Object.prototype)
})

test('the last of duplicate keys wins, except in entries', async () => {
  const stored = [pairs('a', '__proto__', 'a', '__proto__')]
  const winners = pairs('a', '__proto__', 'a', '__proto__').slice(2)
  expect(Object.entries((await readBack(keyedBy(STRING), stored))[0] as object)).toEqual(winners)
  expect(await readBack(keyedBy(STRING), stored, { map: 'map' })).toEqual([new Map(winners)])
  expect(await readBack(keyedBy(STRING), stored, { map: 'entries' })).toEqual(stored)
})

test.each<[string, Field['type'], unknown, unknown]>([
  ['bigint', INT64, 2n ** 53n, 2n ** 53n + 1n],
  ['NaN', DOUBLE, Number.NaN, 1],
  ['binary', BINARY, utf8('a'), utf8('b')],
  ['struct', group(optional('n', INT64)), { n: 1n }, { n: null }],
  ['list', listOf(optional('element', DOUBLE)), [Number.NaN], [null]],
  ['map', keyedBy(INT32), new Map(pairs(1)), new Map(pairs(2))],
])('equal %s keys are one key', async (_, type, twice, other) => {
  const [map] = await readBack(keyedBy(type), [pairs(twice, other, twice)])
  expect([...(map as Map<unknown, number>)]).toEqual([
    [twice, 2],
    [other, 1],
  ])
})

test('timestamp keys a nanosecond apart stay apart', async () => {
  const [map] = await readBack(keyedBy(timestamp('NANOS')), [pairs(1n, 2n, 1n)])
  expect([...(map as Map<unknown, number>)]).toEqual([
    [new Timestamp(0, 1), 2],
    [new Timestamp(0, 2), 1],
  ])
})

test('a null key never turns into the text "null"', async () => {
  const type = mapOf(optional('key', STRING), optional('value', INT32))
  const stored = [pairs(null, 'null')]
  await expectFailure(readBack(type, stored), CorruptFileError, /null key.*entries/)
  expect(await readBack(type, stored, { map: 'entries' })).toEqual(stored)
})
