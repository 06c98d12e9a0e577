import { expect, it } from 'vitest'
import * as m from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { expectFailure } from '../support/reading.js'
import { firstColumn } from '../support/scanning.js'
import * as w from '../support/writer/index.js'

const UUID = 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'

const COLUMNS: [w.Field, unknown[]][] = [
  [w.required('row', w.INT32), [0, 1, 2]],
  [w.required('tiny', w.INT8), [-128, 2, 127]],
  [w.required('big', w.INT64), [5n, 2n ** 60n, 2n ** 60n + 1n]],
  [w.required('unsigned', w.UINT64), [0n, 2n ** 63n, 2n ** 64n - 1n]],
  [w.required('price', w.decimal(9, 2, 'INT32')), ['-0.01', '0.10', '19.90']],
  [w.required('half', w.FLOAT16), [0.0999755859375, 2048, Number.POSITIVE_INFINITY]],
  [w.required('single', w.FLOAT), [0.1, Number.POSITIVE_INFINITY, Number.NaN]],
  [w.required('day', w.DATE), ['1969-12-31', '2024-02-29', '+010000-01-01']],
  [w.required('at', w.TIMESTAMP_MICROS), [-1n, 0n, 1_000_001n]],
  [w.required('flag', w.BOOLEAN), [false, true, true]],
  [w.required('text', w.STRING), ['', '5', '%_']],
  [w.required('bytes', w.BINARY), [w.utf8('é'), Uint8Array.of(0xe9), Uint8Array.of(0xff, 0xff)]],
  [w.required('uuid', w.UUID), [UUID, UUID.replace('f', '0'), UUID.replace('f', '1')]],
  [w.optional('tags', w.listOf(w.required('element', w.INT32))), [[1], [], null]],
]
const file = w.writeParquet(
  COLUMNS.map(([field]) => field),
  [0, 1, 2].map(row => Object.fromEntries(COLUMNS.map(([{ name }, values]) => [name, values[row]]))),
  { statistics: true, rowGroupRows: 2, bloomBlocks: 1 },
)
const dataset = await m.open(file)

it.each<[m.Predicate | string, number[]]>([
  [m.eq('big', 5), [0]],
  [m.eq('big', 5n), [0]],
  [m.eq('big', '5'), [0]],
  [m.eq('big', 2n ** 60n), [1]],
  ['big = 1152921504606846977', [2]],
  ['tiny < 2.5', [0, 1]],
  ['tiny = 2.5', []],
  ['tiny != 2.5', [0, 1, 2]],
  ['tiny < 300', [0, 1, 2]],
  ['tiny = 258', []],
  ['tiny = 4294967298', []],
  ['tiny < 1e999999999', [0, 1, 2]],
  ['unsigned > 1e-999999999', [1, 2]],
  ['unsigned = -1', []],
  ['unsigned >= 18446744073709551615', [2]],
  ['unsigned > 18446744073709551615', []],
  [m.eq('price', 0.1), [1]],
  [m.eq('price', '19.900'), [2]],
  ['price > -0.005', [1, 2]],
  ['half = 0.1', [0]],
  ['half = 2049', [1]],
  ['half = 65520', [2]],
  ['single = 0.1', [0]],
  ["single = 'Infinity'", [1]],
  ["single > 'Infinity'", [2]],
  [m.eq('single', Number.NaN), [2]],
  [m.eq('day', new Date('2024-02-29')), [1]],
  ["day < timestamp '1969-12-31 00:00:01'", [0]],
  ["day = '+010000-01-01'", [2]],
  ["at = '1970-01-01'", [1]],
  ["at = '1969-12-31T19:00-05:00'", [1]],
  ["at > '1970-01-01 00:00:01.0000005'", [2]],
  [m.lt('at', new Date(0)), [0]],
  [m.eq('at', new m.Timestamp(1, 1000)), [2]],
  [m.gt('flag', false), [1, 2]],
  [m.eq('text', ''), [0]],
  [m.startsWith('text', '%'), [2]],
  [m.startsWith('text', ''), [0, 1, 2]],
  ["bytes = 'é'", [0]],
  [m.gtEq('bytes', Uint8Array.of(0xe9)), [1, 2]],
  [m.eq('uuid', UUID.toUpperCase()), [0]],
  [m.isIn('row', new Set([2, 0])), [0, 2]],
  [m.isIn('row', []), []],
  [m.notIn('row', []), [0, 1, 2]],
  [m.and(), [0, 1, 2]],
  [m.or(), []],
  [m.isNotNull('tags'), [0, 1]],
  ['tags = null', []],
  [JSON.parse(JSON.stringify(m.not(m.between(['row'], 1, 5)))), [0]],
])('%o passes rows %j', async (filter, rows) => {
  for (const pushdown of [true, false])
    expect(await firstColumn(dataset.scan({ pushdown }).where(filter))).toEqual(rows)
})

it.each<[m.Predicate | string, RegExp]>([
  ["big = 'five'", /'five' cannot be read as a value of big/],
  ["big = ''", /value of big/],
  ["big = '0x10'", /value of big/],
  ['big = true', /value of big/],
  [m.eq('big', Number.NaN), /value of big/],
  [m.eq('big', undefined as never), /value of big/],
  [m.eq('big', [5] as never), /value of big/],
  ["big in (5, 'x', null)", /'x' cannot be read/],
  ["big not in ('x', null)", /'x' cannot be read/],
  ["big between null and 'x'", /'x' cannot be read/],
  ["false and big = 'x'", /'x' cannot be read/],
  ["true or big = 'x'", /'x' cannot be read/],
  ["single = ''", /value of single/],
  ['text = 5', /value of text/],
  [m.eq('text', '\ud800'), /value of text/],
  ["day = '2023-02-29'", /takes the form '2024-01-31'/],
  ['day = 19782', /value of day/],
  ["day = date '2024-02-29 10:00'", /value of day/],
  ["at = '1970-01-01 25:00'", /value of at/],
  [m.eq('at', new Date(Number.NaN)), /value of at/],
  ["flag = 'yes'", /value of flag/],
  ["uuid = 'f81d4fae'", /value of uuid/],
  ["big like '5%'", /LIKE takes text or binary/],
  [m.startsWith('text', 5 as never), /value of text/],
  ['tags = 1', /only tested for null/],
  ['tags.element = 1', /lies in the list tags/],
  ['prize > 1', /no column prize; the nearest is price/],
  [{ op: 'near', column: 'big' } as never, /a filter/],
  [m.and(m.eq('big', 5), undefined as never), /a filter/],
  [m.not(m.or('big = 5' as never)), /a filter/],
  [{ op: 'constant' } as never, /a filter/],
])('%o is an error, not an empty result', (filter, message) =>
  expectFailure(dataset.scan().where(filter).toArray(), m.InvalidArgumentError, message),
)

it('refuses text as an IN list, which would be a list of its characters', () => {
  expect(() => m.isIn('text', 'abc')).toThrow(m.InvalidArgumentError)
})

it('compares stored values, whatever `values` says', async () => {
  const prices = fileOf(w.required('price', w.decimal(9, 2, 'INT32')), ['0.10', '10.00'])
  const unscaled = await m.open(prices, { values: { decimal: 'bigint' } })
  expect(await firstColumn(unscaled.scan().where(m.eq('price', 10n)))).toEqual([1000n])
})

it('takes a literal as it was when the predicate was made', async () => {
  const [date, bytes] = [new Date(0), Buffer.from('é')]
  const filters = [m.eq('at', date), m.between('at', date, date), m.isIn('bytes', [bytes])]
  date.setTime(5)
  bytes.fill(0)
  const rows = await Promise.all(filters.map(filter => firstColumn(dataset.scan().where(filter))))
  expect(rows).toEqual([[1], [1], [0]])
})

it('refuses a number that may have lost digits on its way to a 64-bit column', async () => {
  const scan = (await m.open(file)).scan()
  await expectFailure(scan.where(m.eq('big', 2 ** 60 + 1)).toArray(), m.InvalidArgumentError, /big.*bigint or text/)
  expect(await firstColumn(scan.where(m.lt('big', 1e30)))).toEqual([0, 1, 2])
})

it('takes a predicate with a Timestamp that has been cloned', async () => {
  const predicate = structuredClone(m.eq('at', new m.Timestamp(1, 1000)))
  expect(await firstColumn((await m.open(file)).scan().where(predicate))).toEqual([2])
})

it.each([
  [9, 2 ** 31 - 1],
  [9, -(2 ** 31)],
  [2 ** 31 - 1, 2],
  [-(2 ** 31), 2],
])('refuses a filter on a decimal of precision %i and scale %i as damage', async (precision, scale) => {
  const file = fileOf(w.required('v', w.fixed(16)), [new Uint8Array(16)], {
    editFooter: footer => void Object.assign(footer.schema[1], { converted_type: 'DECIMAL', precision, scale }),
  })
  await expectFailure(
    (await m.open(file)).scan().where('v = 1.5').toArray(),
    m.CorruptFileError,
    /gives a decimal precision/,
  )
})
