// No result depends on where the text is cut, or on which thread reads a piece.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import type { TextFormat } from '../../src/import/formats.js'
import { readCsv, readJson } from '../../src/import/index.js'
import { byteSize } from '../../src/vector/vector.js'
import { expectError, outputOf, run } from '../cli/marquet.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { imported, type Options } from './importing.js'

/** The first 64 kB are read at once, so the rest of each text starts at various distances before their end. */
const HEAD_BYTES = 64 << 10
const FILLER_ROWS = 250

async function inEveryCut(
  format: TextFormat,
  start: string,
  filler: (pad: string) => string,
  rest: string,
  options?: Options,
) {
  const outcomes = []
  const rows = filler('x'.repeat(200)).repeat(FILLER_ROWS - 1)
  for (let before = 0; before <= Buffer.byteLength(rest); before++) {
    const pad = 'x'.repeat(HEAD_BYTES - before - Buffer.byteLength(start + rows + filler('')))
    const result = imported(format, start + rows + filler(pad) + rest, { ...options, pieceBytes: 1 + (before % 7) })
    outcomes.push(await result.then(({ rows, notes }) => ({ rows: rows.slice(FILLER_ROWS), notes }), String))
  }
  for (const outcome of outcomes) expect(outcome).toEqual(outcomes[0])
  return outcomes[0]
}

describe('CSV, wherever it is cut', () => {
  const cut = (rest: string, options?: Options, delimiter = ',') =>
    inEveryCut('csv', `n${delimiter}s\n`, pad => `1${delimiter}${pad}\n`, rest, options)

  test('has the same rows, and notes on the same lines', async () => {
    expect(await cut('2,"a""\r\n€" \r\n,\r\n3\r4,😀\nTotal,x\n5,y', { skipLast: 1, nulls: ['Total'] })).toEqual({
      rows: [
        { n: 2, s: 'a"\r\n€' },
        { n: 3, s: null },
        { n: 4, s: '😀' },
        { n: null, s: 'x' },
      ],
      notes: [
        expect.stringMatching(/line 254: blank rows/),
        expect.stringMatching(/line 255: the row has 1 of 2/),
        expect.stringMatching(/line 257: the last row looks like a total/),
      ],
    })
  })

  test('may have a delimiter of several bytes', async () => {
    expect(await cut('"2"§©\n3§"§"\n', { delimiter: '§' }, '§')).toMatchObject({
      rows: [
        { n: 2, s: '©' },
        { n: 3, s: '§' },
      ],
    })
  })

  test.each<[string, Options, RegExp]>([
    ['2,"a\nb"\n3,c,d\n', {}, /line 254: the row has 3 fields/],
    ['2,"a\nb"\n3,"c\n4,d\n', {}, /line 254: a quote opens a field/],
    ['2,"a\nb"\n300,c\n400,d\n', { types: 'n:int8' }, /line 254, column n: "300" does not fit/],
  ])('%j has its fault on the same line', async (rest, options, message) => {
    expect(await cut(rest, options)).toMatch(message)
  })
})

describe('JSON, wherever it is cut', () => {
  const cut = (rest: string, options?: Options) => inEveryCut('json', '[', pad => `{"s":"${pad}"},\n`, rest, options)

  test('has the same rows, and notes on the same lines', async () => {
    const rest = '{"l":[1.5e1,null],"m":{}}, /* \n */ // x\r\n\ufeff{"s":"\\ud83d\\ude00é","m":[true, NaN,]}]'
    expect(await cut(rest)).toEqual({
      rows: [
        { s: null, l: [15, null], m: '{}' },
        { s: '😀é', l: null, m: '[true,"NaN"]' },
      ],
      notes: [expect.stringMatching(/line 253, column m: its values are not all of one shape/)],
    })
  })

  test.each<[string, Options, RegExp]>([
    [
      '{"a":1},\n{"a":tru, "b":"to be shown"}]',
      {},
      /line 252: expected a JSON value, but found "tru, \\"b\\":\\"to be show"/,
    ],
    ['{"a":1},\n{"b":1,"b":2},\n{"a":1,"a":2}]', {}, /line 252, column b: an object has this key twice/],
    [
      '{"a":1},\n{"b":\n{"c":0.5}},\n{"a":0.5}]',
      { types: 'a:int8,b.c:int8' },
      /line 252, column b.c: "0.5" does not fit/,
    ],
    ['{"a":1}\n', {}, /line 252: expected the \] that closes the array/],
  ])('%j has its fault on the same line', async (rest, options, message) => {
    expect(await cut(rest, options)).toMatch(message)
  })
})

test('rows that each have one of many keys come in batches of bounded size', async () => {
  const text = Array.from({ length: 12_000 }, (_, i) => `{"k${i % 3000}":${i}}\n`).join('')
  const table = await readJson(Buffer.from(text))
  let row = 0
  for await (const {
    contents: { vectors },
    length,
  } of table.scan().batches()) {
    expect(vectors.reduce((sum, vector) => sum + byteSize(vector), 0)).toBeLessThan(40e6)
    expect(vectors.reduce((sum, { nullCount }) => sum + length - nullCount, 0)).toBe(length)
    const picked = Array.from({ length }, (_, i) => Number(Reflect.get(vectors[(row + i) % 3000], 'values')[i]))
    expect(picked).toEqual(Array.from({ length }, (_, i) => row + i))
    row += length
  }
  expect(row).toBe(12_000)
})

test.each<[TextFormat, string, string]>([
  ['csv', 'a\n1\n2\n', 'a\n1,2\n'],
  ['csv', 'a\n1\n2\n', 'a\n1\n3\n'],
  ['jsonl', '{"a":1}', '{"b":1}'],
  ['jsonl', '{"a":[1]}', '{"a":"1"}'],
])('%s that changes between its two readings is an error', async (format, before, after) => {
  const bytes = Buffer.from(before)
  const table = await (format === 'csv' ? readCsv : readJson)(bytes)
  bytes.write(after)
  await expect(table.scan().toArray()).rejects.toThrow('<bytes>: the file has changed since it was opened')
})

describe('on workers', async () => {
  const folder = tempFolder()
  const sql = await startDuckDb()
  const env = { MARQUET_FORCE_THREADS: '1' }
  const FLAT = `select i, nullif(i % 7, 0) / 3 as d, 'é "' || i || chr(10) as s, date '2020-01-01' + i::int as day,
    timestamp '2020-01-01' + to_microseconds(i * 1234567) as t, i % 3 = 0 as b from range(30000) t(i)`
  const NESTED = `select *, {x: i, y: [{z: s} for j in range(i % 3)]} as o from (${FLAT})`

  test.each([
    ['a.csv', FLAT],
    ['a.csv.gz', FLAT],
    ['a.jsonl', NESTED],
  ])('%s has the rows that DuckDB wrote', async (name, query) => {
    const [source, target] = [name, `${name}.parquet`].map(file => join(folder.path, file))
    await sql(`copy (${query}) to '${source}'`)
    await outputOf(['convert', source, target, '--threads', '2'], { env })
    const differing = `select count(*)::int as n from (${query}) l positional join '${target}' r where l is distinct from r`
    expect(await sql(differing)).toEqual([{ n: 0 }])
  })

  test('the first value that does not fit is the one that is named', async () => {
    const source = join(folder.path, 'misfits.csv.gz')
    writeFileSync(source, gzipSync(`a,b\n${'1,1\n'.repeat(300_000)}1,x\n${'y,1\n'.repeat(300_000)}`))
    const outcome = await run(['convert', source, '-', '--to', 'parquet', '--types', '*:int8', '--threads', '2'], {
      env,
    })
    expectError(outcome, 1, /line 300002, column b: "x" does not fit int8/)
  })
})
