import { describe, expect, it } from 'vitest'
import { CorruptFileError, LimitExceededError, open } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { collect, expectFailure, range, readRows, readValues } from '../support/reading.js'
import * as w from '../support/writer/index.js'

const { group, INT32, listOf, mapOf, optional, repeated, required, STRING } = w

/** Slots of a text column, with a, b, c… for the values of those at the maximum definition level. */
function letters(repetitions: number[], definitions: number[], maximum: number): w.Slot[] {
  const values = [...'abcdefgh'].map(w.utf8)
  return repetitions.map((repetition, i) => ({
    repetition,
    definition: definitions[i],
    value: definitions[i] === maximum ? values.shift() : undefined,
  }))
}

const listOfOptionalText = [required('items', listOf(optional('element', STRING)))]

describe('levels', () => {
  it('starts a row at each repetition level 0', async () => {
    const bytes = w.writeSlots([repeated('items', STRING)], [letters([0, 1, 1, 0, 0, 1], [1, 1, 1, 1, 1, 1], 1)])
    expect(await readValues(bytes)).toEqual([['a', 'b', 'c'], ['d'], ['e', 'f']])
  })

  it("rejects the example in Flink's documentation, which continues an empty list", async () => {
    const bytes = w.writeSlots(listOfOptionalText, [letters([0, 1, 0, 1, 1, 0], [2, 1, 0, 2, 1, 2], 2)])
    await expectFailure(readRows(bytes), CorruptFileError, /column items\.list\.element.*no schema allows/)
  })

  it("reads Flink's example once its fourth slot starts a row", async () => {
    const bytes = w.writeSlots(listOfOptionalText, [letters([0, 1, 0, 0, 1, 0], [2, 1, 0, 2, 1, 2], 2)])
    expect(await readValues(bytes)).toEqual([['a', null], [], ['b', null], ['c']])
  })

  it('keeps a null list, an empty list and a null element apart', async () => {
    const schema = [optional('items', listOf(optional('element', STRING)))]
    const bytes = w.writeSlots(schema, [letters([0, 0, 0, 0], [0, 1, 2, 3], 3)])
    expect(await readValues(bytes)).toEqual([null, [], [null], ['a']])
  })

  it("assembles the Dremel paper's Name.Language.Country column", async () => {
    const schema = [repeated('Name', group(repeated('Language', group(optional('Country', STRING)))))]
    const bytes = w.writeSlots(schema, [letters([0, 2, 1, 1, 0], [3, 2, 1, 3, 1], 3)])
    expect(await readValues(bytes)).toEqual([
      [{ Language: [{ Country: 'a' }, { Country: null }] }, { Language: [] }, { Language: [{ Country: 'b' }] }],
      [{ Language: [] }],
    ])
  })
})

describe.each<[string, w.WriteOptions]>([
  ['in one page', {}],
  ['in a page each', { pageSlots: 1, rowsSpanPages: true }],
  ['in version 2 pages', { pageVersion: 2 }],
])('impossible levels %s', (_, options) => {
  const schema = [optional('items', listOf(required('element', STRING)))]

  it.each([
    ['a chunk that starts inside a row', [1, 0], [2, 2], /repetition level/],
    ['an element after a null list', [0, 1], [0, 2], /no schema allows/],
    ['an element after an empty list', [0, 1], [1, 2], /no schema allows/],
    ['a list that goes on with no element', [0, 1], [2, 1], /no schema allows/],
    ['a definition level above the maximum', [0, 0], [2, 3], /definition level is above 2/],
  ])('rejects %s', async (_, repetitions, definitions, message) => {
    const bytes = w.writeSlots(schema, [letters(repetitions, definitions, 2)], options)
    await expectFailure(readRows(bytes), CorruptFileError, message)
  })

  const lists = [repeated('outer', group(repeated('inner', STRING)))]

  it('rejects a repetition level above the maximum', async () => {
    const bytes = w.writeSlots(lists, [letters([0, 3], [2, 2], 2)], options)
    await expectFailure(readRows(bytes), CorruptFileError, /repetition level is above 2/)
  })

  it('rejects an element after an empty inner list', async () => {
    const bytes = w.writeSlots(lists, [letters([0, 2], [1, 2], 2)], options)
    await expectFailure(readRows(bytes), CorruptFileError, /no schema allows/)
  })
})

describe('sibling leaves', () => {
  const pair = group(optional('a', INT32), optional('b', INT32))
  const one = { a: 1, b: 1 }

  it.each<[string, w.Field, unknown[], unknown[]]>([
    ['whether their struct is null', optional('x', pair), [one, null], [null, one]],
    ['where their lists end', repeated('x', pair), [[one, one], [one]], [[one], [one, one]]],
    ['how many elements there are', repeated('x', pair), [[one]], [[one, one]]],
    ['whether their list is null or empty', optional('x', listOf(required('element', pair))), [null], [[]]],
    [
      "a map's entries",
      required('x', mapOf(required('key', STRING), optional('value', INT32))),
      [one, {}],
      [{ a: 1 }, { b: 1 }],
    ],
  ])('must agree on %s', async (_, field, first, second) => {
    const slots = [first, second].map((values, leaf) => {
      const rows = values.map(x => ({ x }))
      return w.shred([field], rows)[leaf]
    })
    await expectFailure(readRows(w.writeSlots([field], slots)), CorruptFileError, /column x\..*disagree/)
  })
})

describe('long rows', () => {
  const schema = [required('id', INT32), optional('items', listOf(optional('element', INT32)))]
  const rows = [3, 0, 9000, 1, 4096, 4097, 2].map((length, id) => ({
    id,
    items: range(length).map(i => (i % 11 === 5 ? null : i)),
  }))

  it.each([3, 4096, 100_000])('span pages of %i slots, in batches of any size', async pageSlots => {
    const bytes = w.writeParquet(schema, rows, { pageSlots, rowsSpanPages: true })
    for (const batchSize of [1, 3, 100]) expect(await readRows(bytes, { batchSize })).toEqual(rows)
  })

  it('are whole when they are the last under a limit', async () => {
    const dataset = await open(w.writeParquet(schema, rows, { pageSlots: 1000, rowsSpanPages: true }))
    expect(await dataset.scan().limit(3).toArray()).toEqual(rows.slice(0, 3))
  })
})

describe('depth', () => {
  type Wrap = [field: (inner: w.Field) => w.Field, value: (inner: unknown) => unknown]
  const inStruct: Wrap = [inner => optional('x', group(inner)), x => ({ x })]
  const inList: Wrap = [inner => optional('x', listOf(inner)), x => [x, null]]

  function nest<T>(depth: number, innermost: T, wrap: (inner: T) => T): T {
    return range(depth).reduce(wrap, innermost)
  }

  it.each([
    ['structs', inStruct],
    ['lists', inList],
  ])('reads %s 300 deep, with nulls at any level', async (_, [wrapField, wrapValue]) => {
    const schema = [nest(300, optional('x', INT32), wrapField)]
    const values = [nest(300, 7, wrapValue), ...[0, 1, 127, 128, 256, 300].map(depth => nest(depth, null, wrapValue))]
    const rows = values.map(x => ({ x }))
    expect(await readRows(w.writeParquet(schema, rows), { limits: { schemaDepth: 1000 } })).toEqual(rows)
  })

  it('refuses a schema so deep that it could overflow the stack', async () => {
    const groups = range(100_000).map(() => ({ name: 'x', num_children: 1 }))
    const bytes = w.writeParquet([optional('x', INT32)], [], {
      editFooter: footer => {
        footer.schema = [...groups, footer.schema[1]]
      },
    })
    await expectFailure(open(bytes), LimitExceededError, /deep/)
  })
})

describe('vectors', () => {
  async function columnOf(field: w.Field, values: unknown[]) {
    const [batch] = await collect((await open(fileOf(field, values))).scan().batches())
    return batch.column('x')
  }

  it('keep a slot in the children for a null struct', async () => {
    const column = await columnOf(optional('x', group(optional('a', INT32))), [{ a: 1 }, null, { a: null }, { a: 4 }])
    expect(column.validity?.[0]).toBe(0b1101)
    expect(column.children[0].toArray()).toEqual([1, null, null, 4])
  })

  it('keep none for a null or empty list', async () => {
    const column = await columnOf(optional('x', listOf(optional('element', INT32))), [[1, null], null, [], [4]])
    expect(column.validity?.[0]).toBe(0b1101)
    expect(column.offsets).toEqual(Int32Array.of(0, 2, 2, 2, 3))
    expect(column.children[0].values).toEqual(Int32Array.of(1, 0, 4))
  })
})
