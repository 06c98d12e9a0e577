// The kernels read the usual spellings, and must agree with JavaScript on each.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { withPlace } from '../../src/base/errors.js'
import { parseTypes } from '../../src/import/values/column-type.js'
import { decider } from '../../src/import/values/decide.js'
import { readerOf } from '../../src/import/values/readers.js'
import { Survey } from '../../src/import/values/survey.js'
import { day, imported, micros, type Options } from './importing.js'

const csv = (cells: string[], options?: Options, delimiter = ',') =>
  imported('csv', [`i${delimiter}v`, ...cells.map(cell => `0${delimiter}"${cell}"`)].join('\n'), options)

const valuesOf = async (cells: string[]) => (await csv(cells)).rows.map(row => row.v)

const joined = (...parts: string[][]) =>
  fc.tuple(...parts.map(part => fc.constantFrom(...part))).map(all => all.join(''))

const numerals = joined(
  ['', '-'],
  ['0', '00', '07', '1', '127', '128', '1000', '', '1,000', '12.345', '9223372036854775807', '9223372036854775808'],
  ['', '', '.', '.0', '.5', ',5', '.50', '.123', ',123', '.30000000000000004', '.100000000000000000000'],
  ['', '', '', 'e3', 'E-30', 'e+999'],
)
const moments = joined(
  [
    '2024-02-29',
    '2023-02-29',
    '1677-01-01',
    '1678/1/2',
    '2262-12-31',
    '0000-01-01',
    '3/4/2024',
    '13.04.2024',
    '4-13-2024',
  ],
  ['', ' 23:59:59', 'T00:00:00', 'T24:00:00', ' 10:60', ' 12:05 AM', ' 10:00:00.5', ' 10:00:00.', ' 1:00:00.123456789'],
  ['', '', '', 'Z', ' UTC', '+01', '-0530', '+23:59', '+24:00', '+01:6', 'x'],
)

/** Looks at every value in JavaScript. */
function withoutKernels(cells: string[], types: string | undefined, delimiter: string) {
  const notes: string[] = []
  const options = {
    namesFlags: true,
    types: types ? parseTypes(types) : undefined,
    onNote: (reason: string, place: object) => notes.push(withPlace(reason, place)),
  }
  const survey = new Survey(['v'], options)
  for (const [i, cell] of cells.entries()) survey.addCell(cell, { file: '1.csv', line: i + 2, delimiter })
  const decision = decider([survey], options)(survey)
  return { notes, values: decision.type.kind === 'string' ? cells : cells.map(readerOf(decision)) }
}

/** A decimal's text is its unscaled integer with a point. */
const comparable = (value: unknown, type: unknown) =>
  value !== null && /^(decimal|u?int)/.test(type as string) ? BigInt(String(value).replace('.', '')) : value

test.each([
  ['numbers', numerals, ['v:int8', 'v:uint64', 'v:double', 'v:decimal(9,3)', 'v:decimal(38,18)']],
  ['dates', moments, ['v:date', 'v:timestamp', 'v:timestamptz']],
])('%s mean the same whether or not the kernels read them', async (_, cell, given) => {
  const cells = fc.array(cell, { minLength: 1, maxLength: 3 })
  const types = fc.constantFrom(undefined, undefined, ...given)
  await fc.assert(
    fc.asyncProperty(cells, types, fc.constantFrom(',', ';'), async (some, types, delimiter) => {
      const twice = [...some, ...some]
      const result = await csv(twice, { types }, delimiter).catch(error => error.reason as string)
      if (typeof result === 'string') {
        expect(() => withoutKernels(twice, types, delimiter)).toThrow(result.replace(/; give another type .*/, ''))
        return
      }
      const { notes, values } = withoutKernels(twice, types, delimiter)
      expect(result.notes).toEqual(notes)
      expect(result.rows.map(({ v }) => comparable(v, result.types.v))).toEqual(
        values.map(value => comparable(value, result.types.v)),
      )
    }),
    { seed: 7, numRuns: 600 },
  )
})

const doubles = fc.sample(fc.double({ noNaN: true, noDefaultInfinity: true }), { seed: 7, numRuns: 20_000 })
const everyday = fc.sample(fc.nat(), { seed: 7, numRuns: 20_000 }).map((n, i) => n / 977 / 10 ** (i % 9))
const powersOfTwo = Array.from({ length: 600 }, (_, i) => 2 ** (i - 300))

test.each<[string, (value: number) => string]>([
  ['as short as can be', String],
  ['with 17 digits', value => value.toPrecision(17)],
  ['as by %.18e', value => value.toExponential(18)],
])('a double that is printed %s reads back', async (_, print) => {
  const values = [...doubles, ...everyday, ...powersOfTwo].map(Math.abs)
  expect(await valuesOf(values.map(print))).toEqual(values)
})

test('a long number makes a double of its column only if it is printed as it was written', async () => {
  const cells = everyday.slice(0, 1500).map((value, i) => (value + 1).toPrecision(16 + (i % 2)))
  // The first value of each column has the other's length, and is a double.
  const first = cells.map(cell => cell.replace(/\d/g, '0').replace('0', '1'))
  const { types } = await imported('csv', [cells.map((_, i) => `c${i}`), first, cells].join('\n'))
  const survives = cells.map(cell => String(Number(cell)) === cell.replace(/\.?0+$/, ''))
  expect(new Set(survives).size).toBe(2)
  expect(Object.values(types).map(type => type === 'float64')).toEqual(survives)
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
