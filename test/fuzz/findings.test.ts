// Small files that once took gigabytes, minutes or the whole stack.

import { expect, it } from 'vitest'
import { toArrowStream } from '../../src/arrow/index.js'
import { count, InvalidArgumentError, LimitExceededError, max, open, stringify } from '../../src/index.js'
import { geometry, shapesFile } from '../geo/shapes.js'
import { collect, expectFailure, readRows } from '../support/reading.js'
import * as w from '../support/writer/index.js'

const refuses = (work: Promise<unknown>) => expectFailure(work, LimitExceededError, /limits.memoryBytes allows/)

/** One chunk, whose every value is the one entry of its dictionary. */
function repeating(field: w.Field, entry: w.Bytes, rowCount: number, slots: number, levels: w.Bytes[] = []) {
  const content = w.concat([...levels.map(w.lengthPrefixed), [0]])
  const pages = [w.dictionaryPage(1, entry), w.rawV1Page(slots, 'RLE_DICTIONARY', content)]
  return w.writePages([field], [{ rowCount, chunks: [pages] }])
}

it('refuses a list whose items would fill the heap as objects', async () => {
  const field = w.required('l', w.listOf(w.required('element', w.fixed(1))))
  const listOf = (items: number) =>
    repeating(field, [7], 1, items, [w.concat([w.rleRun(0, 1, 1), w.rleRun(1, items - 1, 1)]), w.rleRun(1, items, 1)])
  expect(await readRows(listOf(3))).toEqual([{ l: new Array(3).fill(Uint8Array.of(7)) }])
  await refuses(readRows(listOf(20_000_000)))
})

const JSON_CODE = 19
const ROWS = 40_000
const prefixed = w.deltaByteArray(new Array(ROWS).fill(new Uint8Array(100)))

it.each([
  ['from a dictionary', repeating(w.required('a', w.fixed(100)), new Uint8Array(100), ROWS, ROWS)],
  ['as text', repeating(w.required('a', w.STRING), w.lengthPrefixed(new Uint8Array(100)), ROWS, ROWS)],
  ['as nulls', repeating(w.optional('a', w.fixed(100)), new Uint8Array(100), ROWS, ROWS, [w.rleRun(0, ROWS, 1)])],
  [
    'as prefixes',
    w.writePages(
      [w.required('a', w.BINARY)],
      [{ rowCount: ROWS, chunks: [[w.rawV1Page(ROWS, 'DELTA_BYTE_ARRAY', prefixed)]] }],
    ),
  ],
])('groups wide values that repeat %s, in less memory than they come to', async (_, file) => {
  const scan = (await open(file, { limits: { memoryBytes: 50 * ROWS } })).scan()
  expect(await scan.aggregate({ rows: count(), last: max('a') }, { groupBy: ['a'] })).toMatchObject([{ rows: ROWS }])
})

it('takes a coordinate system that nests without end', async () => {
  const crs = `${'{"a":'.repeat(20_000)}0${'}'.repeat(20_000)}`
  const marked = shapesFile(w.BINARY, [null], {
    keyValues: { geo: `{"columns":{"g":{"encoding":"WKB","crs":${crs}}}}` },
  })
  for (const file of [marked, shapesFile(geometry(crs), [null])]) {
    expect(await readRows(file)).toEqual([{ id: 0, g: null }])
    expect(await collect(toArrowStream((await open(file)).scan()))).not.toEqual([])
  }
})

it('bounds the depth of a JSON value that it parses', async () => {
  const field = w.required('j', w.annotated(w.STRING, { converted_type: JSON_CODE, logicalType: undefined }))
  const textOf = (depth: number) => '['.repeat(depth) + ']'.repeat(depth)
  const rowsOf = (depth: number) =>
    readRows(w.writeParquet([field], [{ j: textOf(depth) }]), { values: { json: 'parse' } })
  expect(stringify(await rowsOf(256))).toBe(`[{"j":${textOf(256)}}]`)
  for (const depth of [257, 20_000]) await expectFailure(rowsOf(depth), LimitExceededError, /limits.schemaDepth allows/)
})

it('refuses a million digits that run into a word, without trying each way to split them', async () => {
  const scan = (await open(w.writeParquet([w.required('a', w.INT32)], []))).scan()
  expect(() => scan.where(`a = ${'9'.repeat(1_000_000)}x`)).toThrow(InvalidArgumentError)
})
