import { describe, expect, test } from 'vitest'
import { type Batch, type Column, InvalidArgumentError, open, type ValueOptions } from '../../src/index.js'
import { collect, range } from '../support/reading.js'
import {
  BOOLEAN,
  DOUBLE,
  decimal,
  type Field,
  FLOAT,
  fixed,
  group,
  INT32,
  INT64,
  listOf,
  mapOf,
  optional,
  required,
  STRING,
  utf8,
  type WriteOptions,
  writeParquet,
} from '../support/writer/index.js'
import { DAYS, fileOf, integer, marked, time, timestamp } from './columns.js'

async function batchesOf(file: Uint8Array, batchSize?: number, values?: ValueOptions): Promise<Batch[]> {
  return collect((await open(file, { values })).scan({ batchSize }).batches())
}

async function columnOf(type: Field['type'], stored: unknown[], options?: WriteOptions): Promise<Column> {
  return (await batchesOf(fileOf(type, stored, options)))[0].column('v')
}

describe('a Batch', () => {
  const rows = range(20).map(id => ({ name: id % 3 === 0 ? null : `n${id}`, id }))
  const file = writeParquet([optional('name', STRING), required('id', INT32)], rows)

  test('stays valid after later ones, and after another scan', async () => {
    const batches = await batchesOf(file, 9)
    await batchesOf(fileOf(INT32, range(1000).reverse()))
    expect(batches.map(batch => batch.length)).toEqual([9, 9, 2])
    expect(batches.flatMap(batch => batch.toRows())).toEqual(rows)
    expect(batches[2].column('id').values).toEqual(Int32Array.of(18, 19))
  })

  test('lists its columns in order', async () => {
    const [batch] = await batchesOf(file)
    expect(batch.columns.map(column => [column.name, column.length])).toEqual([
      ['name', 20],
      ['id', 20],
    ])
  })

  test.each(['nmae', 'constructor'])('has no column %s, and says which it has', async name => {
    const [batch] = await batchesOf(file)
    expect(() => batch.column(name)).toThrow(InvalidArgumentError)
    expect(() => batch.column(name)).toThrow(/name, id/)
  })
})

describe('values', () => {
  test.each<[string, Field['type'], unknown, ArrayBufferView]>([
    ['a boolean', BOOLEAN, true, Uint8Array.of(0, 1)],
    ['an int8', integer(8, true), -5, Int8Array.of(0, -5)],
    ['a uint8', integer(8, false), 255, Uint8Array.of(0, 255)],
    ['an int16', integer(16, true), -5, Int16Array.of(0, -5)],
    ['a uint16', integer(16, false), 65_535, Uint16Array.of(0, 65_535)],
    ['an int32', INT32, -5, Int32Array.of(0, -5)],
    ['a uint32', integer(32, false), 2 ** 31, Uint32Array.of(0, 2 ** 31)],
    ['an int64', INT64, -5n, BigInt64Array.of(0n, -5n)],
    ['a uint64', integer(64, false), 2n ** 63n, BigUint64Array.of(0n, 2n ** 63n)],
    ['a float16', marked(fixed(2), 'FLOAT16'), Uint8Array.of(0, 0x3e), Float32Array.of(0, 1.5)],
    ['a float', FLOAT, 1.5, Float32Array.of(0, 1.5)],
    ['a double', DOUBLE, 0.1, Float64Array.of(0, 0.1)],
    ['a date', DAYS, -1, Int32Array.of(0, -1)],
    ['a time', time('MICROS'), 7n, BigInt64Array.of(0n, 7n)],
    ['a timestamp', timestamp('NANOS'), -7n, BigInt64Array.of(0n, -7n)],
    ['a narrow decimal', decimal(5, 2, 'INT32'), '-1.25', BigInt64Array.of(0n, -125n)],
    ['a wide decimal', decimal(38, 2, 'BYTE_ARRAY'), '-1.25', BigInt64Array.of(0n, 0n, -125n, -1n)],
    ['fixed bytes', fixed(2), utf8('ab'), Uint8Array.of(0, 0, 97, 98)],
  ])('of %s are a typed array, with zeros under nulls', async (_, type, value, expected) => {
    const column = await columnOf(type, [null, value])
    expect(column.values).toStrictEqual(expected)
    expect([column.offsets, column.children]).toEqual([undefined, []])
  })

  test.each<[string, WriteOptions]>([
    ['plain', {}],
    ['dictionary', { dictionary: 'RLE_DICTIONARY' }],
    ['dictionary, then plain', { dictionary: 'RLE_DICTIONARY', dictionaryLimit: 0, pageSlots: 2 }],
  ])('of text in %s pages are UTF-8 that offsets divide', async (_, options) => {
    const column = await columnOf(STRING, ['é', null, '', 'abc', 'é'], options)
    expect(column.values).toEqual(utf8('éabcé'))
    expect(column.offsets).toEqual(Int32Array.of(0, 2, 2, 2, 5, 7))
  })

  test('are as stored, while at and toArray follow the options', async () => {
    const [batch] = await batchesOf(fileOf(INT64, [1n, 2n ** 60n]), undefined, { int64: 'number' })
    const column = batch.column('v')
    expect(column.values).toEqual(BigInt64Array.of(1n, 2n ** 60n))
    expect(column.at(0)).toBe(1)
    expect(() => column.toArray()).toThrow(InvalidArgumentError)
  })
})

describe('validity', () => {
  test('has a bit for each entry, least significant first', async () => {
    const column = await columnOf(INT32, [1, null, 3, 4, 5, 6, 7, null, null, 10])
    expect([column.nullCount, column.validity]).toEqual([3, Uint8Array.of(0b01111101, 0b10)])
  })

  test('is absent from each batch without nulls', async () => {
    const columns = (await batchesOf(fileOf(INT32, [1, 2, null, 4, 5]), 2)).map(batch => batch.column('v'))
    expect(columns.map(column => column.nullCount)).toEqual([0, 1, 0])
    expect(columns.map(column => column.validity)).toEqual([undefined, Uint8Array.of(0b10), undefined])
  })

  test('is all zeros in a NULL column', async () => {
    const column = await columnOf(marked(INT32, 'UNKNOWN'), [null, null, null])
    expect([column.nullCount, column.validity, column.at(2)]).toEqual([3, Uint8Array.of(0), null])
  })
})

describe('children', () => {
  const shapeOf = (column: Column): unknown[] => column.children.map(child => [child.name, child.toArray()])

  test('of a list hold nothing for a null or empty one', async () => {
    const column = await columnOf(listOf(optional('item', INT32)), [[1, null], null, [], [4]])
    expect([column.offsets, column.validity]).toEqual([Int32Array.of(0, 2, 2, 2, 3), Uint8Array.of(0b1101)])
    expect(shapeOf(column)).toEqual([['element', [1, null, 4]]])
    expect(column.children[0].values).toEqual(Int32Array.of(1, 0, 4))
    expect(() => column.values).toThrow(InvalidArgumentError)
  })

  test('of a map are its keys and values', async () => {
    const column = await columnOf(mapOf(required('k', STRING), optional('v', INT32)), [{ a: 1, b: null }, {}])
    expect(column.offsets).toEqual(Int32Array.of(0, 2, 2))
    expect(shapeOf(column)).toEqual([
      ['key', ['a', 'b']],
      ['value', [1, null]],
    ])
  })

  test('of a struct keep an entry under a null', async () => {
    const column = await columnOf(group(required('x', INT32), optional('y', STRING)), [null, { x: 1, y: 'a' }])
    expect([column.offsets, column.nullCount]).toEqual([undefined, 1])
    expect(shapeOf(column)).toEqual([
      ['x', [null, 1]],
      ['y', [null, 'a']],
    ])
  })
})

describe('at', () => {
  test.each<[string, Field['type'], unknown[]]>([
    ['text', STRING, ['é', null, '', '🦆b']],
    ['decimals', decimal(30, 1, 'FIXED_LEN_BYTE_ARRAY'), ['1.5', null, '-2.0']],
    [
      'lists of structs',
      listOf(optional('element', group(optional('s', STRING)))),
      [[{ s: 'a' }, null], null, [], [{ s: null }, { s: 'é' }]],
    ],
    ['maps', mapOf(required('key', STRING), optional('value', INT32)), [{ a: 1 }, null, { b: 2, c: null }]],
  ])('gives each entry of %s, as an array does', async (_, type, stored) => {
    const column = await columnOf(type, stored)
    const indices = range(2 * stored.length + 2).map(i => i - stored.length - 1)
    expect(indices.map(i => column.at(i))).toEqual(indices.map(i => stored.at(i)))
    expect(column.toArray()).toEqual(stored)
  })

  test.each([0.5, Number.NaN, '0'])('refuses the index %s', async index => {
    const column = await columnOf(INT32, [1])
    expect(() => column.at(index as number)).toThrow(InvalidArgumentError)
  })
})
