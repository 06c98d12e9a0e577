import fc from 'fast-check'
import { expect, test } from 'vitest'
import { day, imported, micros } from './importing.js'

const csv = (cells: string[], types?: string, delimiter = ',') =>
  imported('csv', [`i${delimiter}v`, ...cells.map(cell => `0${delimiter}"${cell}"`)].join('\n'), { types })

const valuesOf = async (cells: string[]) => (await csv(cells)).rows.map(row => row.v)

const joined = (...parts: string[][]) =>
  fc.tuple(...parts.map(part => fc.constantFrom(...part))).map(all => all.join(''))

const numerals = joined(
  ['', '-'],
  ['0', '00', '07', '1', '127', '128', '1000', ''],
  ['', '', '.', '.0', '.5', '.50', '.123'],
)
const moments = joined(
  ['2024-', '2023-', '1699-', '1700-', '2200-', '2263-'],
  ['02-28', '02-29', '12-31', '13-01', '01-00'],
  ['', ' 23:59:59', 'T00:00:00', 'T24:00:00', ' 10:60:00', ' 10:00:00.5', ' 10:00:00.', ' 10:00:00.1234567'],
  ['', '', '', 'Z', '+01', '-0530', '+23:59', '+24:00', '+01:6', 'x'],
)

test.each([
  ['numbers', numerals, ['v:int8', 'v:double']],
  ['dates', moments, ['v:date', 'v:timestamp', 'v:timestamptz']],
])('%s mean the same with spaces around them, which rule out every short cut', async (_, cell, given) => {
  const cells = fc.array(cell, { minLength: 1, maxLength: 3 })
  const types = fc.constantFrom(undefined, ...given)
  await fc.assert(
    fc.asyncProperty(cells, types, fc.constantFrom(',', ';'), async (some, type, delimiter) => {
      const outcome = (pad: string) =>
        csv(
          [...some, ...some].map(text => pad + text + pad),
          type,
          delimiter,
        ).then(
          ({ types, rows, notes }) => ({ types, notes, values: types.v === 'string' ? [] : rows }),
          error => error.message,
        )
      expect(await outcome('')).toEqual(await outcome(' '.repeat(8)))
    }),
    { seed: 7, numRuns: 600 },
  )
})

test('a short number is the nearest double', async () => {
  const parts = fc.sample(fc.tuple(fc.integer({ min: -999_999, max: 999_999 }), fc.nat(9_999_999)), {
    seed: 7,
    numRuns: 5000,
  })
  const cells = parts.map(([whole, fraction]) => `${whole}.${fraction}`)
  expect(await valuesOf(cells)).toEqual(cells.map(Number))
})

test('an ISO date is the day or instant that Date makes of it', async () => {
  const range = { min: new Date('1690-01-01'), max: new Date('2210-01-01'), noInvalidDate: true }
  const dates = fc.sample(fc.date(range), { seed: 7, numRuns: 2000 }).map(date => date.toISOString())
  const zoned = dates.map((text, i) => text.replace('Z', ['Z', '+01:00', '-09:30'][i % 3]))
  const days = dates.map(text => text.slice(0, 10))
  expect(await valuesOf(zoned)).toEqual(zoned.map(micros))
  expect(await valuesOf(days)).toEqual(days.map(day))
})

test('a number that is plain in one file is still in doubt in the next', async () => {
  await expect(imported('csv', ['i,v\n0,1.234\n', 'i;v\n0;5.678\n'])).rejects.toThrow(/^2.csv, line 2.*thousands/)
})

test('a JSON key is not taken for an earlier one that starts alike', async () => {
  const { rows } = await imported('jsonl', String.raw`{"a":1}{"ab":2}{"a\"":3}{"a":4}{"\u0061":5}`)
  expect(rows.map(row => Object.entries(row).find(([, value]) => value !== null))).toEqual([
    ['a', 1],
    ['ab', 2],
    ['a"', 3],
    ['a', 4],
    ['a', 5],
  ])
})

const ALIKE = '{"a.b": "x", "(n": 1, "ok": true}\n'.repeat(300)

test.each([
  '{"a.b":"","(n":-1.5e3,"ok":false}',
  '{"a.b":null,"(n":0,"ok":null}',
  String.raw`{"a.b":"\"\u00e9","(n":1,"ok":true}`,
  '{"a-b":"y","(n":1,"ok":true}',
  '{"ok":false,"(n":2,"a.b":"y"}',
  '{"a.b":"y","(n":1,"ok":true,"more":[1]}',
])('after many rows alike, %s is what JSON.parse makes of it', async line => {
  const { rows } = await imported('jsonl', `${ALIKE}${line}\n${ALIKE}`)
  expect(rows[300]).toMatchObject(JSON.parse(line))
  expect(rows[301]).toMatchObject({ 'a.b': 'x', '(n': 1, ok: true })
})

test('after many rows alike, a fault is still found on its line', async () => {
  await expect(imported('jsonl', `${ALIKE}{"a.b":"x","(n":01,"ok":true}`)).rejects.toThrow(/line 301: expected a JSON/)
})

test('a very long string may follow many rows alike', async () => {
  const long = 'x'.repeat(20_000_000)
  const { rows } = await imported('jsonl', `${ALIKE}{"a.b":"${long}","(n":1,"ok":true}`)
  expect(rows[300]['a.b'] === long).toBe(true)
})

test.each(['01', '1.', '-', '1.5.5', '1x', 'nullx', 'tru'])('%s is no JSON value', async word => {
  await expect(imported('jsonl', `{"a":${word}}`)).rejects.toThrow(/expected a JSON value/)
})
