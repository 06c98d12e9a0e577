// The backward-compatibility rules of LogicalTypes.md. Values are written as they are stored, and must read as they are meant.

import { describe, expect, it } from 'vitest'
import { open } from '../../src/index.js'
import { writeBytes } from '../../src/write/index.js'
import { fileOf } from '../support/one-column.js'
import { readValues } from '../support/reading.js'
import * as w from '../support/writer/index.js'

const { annotated, group, INT32, optional, repeated, required, STRING } = w

const LIST = (inner: w.Field) => annotated(group(inner), { converted_type: 'LIST' })
const MAP = (inner: w.Field) => annotated(group(inner), { converted_type: 'MAP' })
const MAP_KEY_VALUE = (...fields: w.Field[]) => annotated(group(...fields), { converted_type: 'MAP_KEY_VALUE' })

/** Rows of an optional list or map: one with the entries, one null and one empty. */
function containerFile(annotate: (inner: w.Field) => w.GroupType, inner: w.Field, entries: unknown[]): Uint8Array {
  return fileOf(optional('items', annotate(inner)), [{ [inner.name]: entries }, null, { [inner.name]: [] }])
}

describe('in a LIST', () => {
  const str = required('str', STRING)

  it.each<[string, w.Field, unknown[]]>([
    ['is primitive', repeated('element', INT32), [1, 2]],
    ['has several fields', repeated('element', group(str, required('num', INT32))), [{ str: 'a', num: 1 }]],
    ['has one repeated field', repeated('list', group(repeated('num', INT32))), [{ num: [1, 2] }, { num: [] }]],
    ['is named array', repeated('array', group(str)), [{ str: 'a' }, { str: 'b' }]],
    ['is named after the list, with _tuple', repeated('items_tuple', group(str)), [{ str: 'a' }]],
  ])('the repeated field is the element if it %s', async (_, inner, elements) => {
    expect(await readValues(containerFile(LIST, inner, elements))).toEqual([elements, null, []])
  })

  it.each(['list', 'bag', 'element', 'other_tuple'])('a repeated group named %s only wraps the element', async name => {
    const bytes = containerFile(LIST, repeated(name, group(optional('str', STRING))), [{ str: 'a' }, { str: null }])
    expect(await readValues(bytes)).toEqual([['a', null], null, []])
  })

  it('a repeated two-level LIST is a list of lists', async () => {
    const inner = repeated('array', LIST(repeated('array', INT32)))
    const bytes = containerFile(LIST, inner, [{ array: [1, 2] }, { array: [] }, { array: [3] }])
    expect(await readValues(bytes)).toEqual([[[1, 2], [], [3]], null, []])
  })

  it('a logical type needs no converted type beside it', async () => {
    const annotate = (inner: w.Field) => annotated(group(inner), { logicalType: { LIST: {} } })
    expect(await readValues(containerFile(annotate, repeated('element', INT32), [1]))).toEqual([[1], null, []])
  })
})

describe('a bare repeated field is a required list', () => {
  it.each<[string, w.Field, unknown[]]>([
    ['of primitives', repeated('items', INT32), [[1, 2], [], [3]]],
    ['of structs, even with one field', repeated('items', group(optional('a', INT32))), [[{ a: 1 }, { a: null }], []]],
    ['inside a struct', optional('outer', group(repeated('items', INT32))), [{ items: [1] }, null, { items: [] }]],
  ])('%s', async (_, field, values) => {
    expect(await readValues(fileOf(field, values))).toEqual(values)
  })
})

describe('a map', () => {
  const key = required('key', STRING)
  const value = optional('value', INT32)
  const entries = [
    { key: 'a', value: 1 },
    { key: 'b', value: null },
  ]

  it.each<[string, typeof MAP, w.Field]>([
    ['may name its repeated group anything', MAP, repeated('map', group(key, value))],
    ['may have MAP_KEY_VALUE on its repeated group', MAP, repeated('map', MAP_KEY_VALUE(key, value))],
    ['may have MAP_KEY_VALUE in place of MAP', MAP_KEY_VALUE, repeated('map', group(key, value))],
    ['may have nothing but MAP_KEY_VALUE on its repeated group', group, repeated('map', MAP_KEY_VALUE(key, value))],
    ['may declare its keys optional', MAP, repeated('key_value', group(optional('key', STRING), value))],
  ])('%s', async (_, annotate, inner) => {
    expect(await readValues(containerFile(annotate, inner, entries))).toEqual([{ a: 1, b: null }, null, {}])
  })

  it('is known by the mark on its entries inside a list too, and is copied as a standard one', async () => {
    const map = optional('element', group(repeated('map', MAP_KEY_VALUE(key, value))))
    const bytes = fileOf(optional('items', LIST(repeated('list', group(map)))), [
      { list: [{ element: { map: entries } }] },
    ])
    const copy = await writeBytes((await open(bytes)).scan())
    for (const file of [bytes, copy]) expect(await readValues(file)).toEqual([[{ a: 1, b: null }]])
    expect(String((await open(copy)).schema)).toContain('element (MAP)')
  })

  it('is not a struct that holds more than marked entries, or a list of maps', async () => {
    const beside = group(repeated('map', MAP_KEY_VALUE(key, value)), required('n', INT32))
    expect(await readValues(fileOf(required('s', beside), [{ map: entries, n: 1 }]))).toEqual([{ map: entries, n: 1 }])
    const maps = group(repeated('maps', MAP_KEY_VALUE(repeated('map', group(key, value)))))
    expect(await readValues(fileOf(required('s', maps), [{ maps: [{ map: entries }] }]))).toEqual([
      { maps: [{ a: 1, b: null }] },
    ])
  })

  it('has its key first and its value second, whatever their names', async () => {
    const swapped = repeated('key_value', group(required('value', STRING), required('key', INT32)))
    expect(await readValues(containerFile(MAP, swapped, [{ value: 'a', key: 1 }]))).toEqual([{ a: 1 }, null, {}])
  })

  it('without values is the list of its keys', async () => {
    const bytes = containerFile(MAP, repeated('key_value', group(key)), entries)
    expect(await readValues(bytes)).toEqual([['a', 'b'], null, []])
  })

  it('keeps a null key where it is read as entries', async () => {
    const inner = repeated('key_value', group(optional('key', STRING), value))
    const bytes = containerFile(MAP, inner, [{ key: null, value: 1 }])
    expect(await readValues(bytes, { values: { map: 'entries' } })).toEqual([[[null, 1]], null, []])
  })

  it.each<[string, w.LeafType, unknown, unknown]>([
    ['text', STRING, 'a', { a: 2 }],
    ['integer', INT32, 7, new Map([[7, 2]])],
    ['binary', w.BINARY, Uint8Array.of(7), new Map([[Uint8Array.of(7), 2]])],
  ])('keeps the last value of a repeated %s key', async (_, keyType, repeatedKey, expected) => {
    const field = required('items', w.mapOf(required('key', keyType), value))
    const twice = [1, 2].map(number => [repeatedKey, number])
    expect(await readValues(fileOf(field, [twice]))).toEqual([expected])
  })
})
