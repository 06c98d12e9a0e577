// Text written straight from vectors must be what the rows' JavaScript values would give.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { InvalidArgumentError, open, type Source, stringify, type ValueOptions } from '../../src/index.js'
import { type CsvDialect, csvField, FormulaEscaper } from '../../src/text/csv.js'
import { type Framing, textOf } from '../../src/text/lines.js'
import { Random, times } from '../kernels/random.js'
import { arbitraryFile } from '../support/arbitrary-file.js'
import { collect } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { DAYS, fileOf, integer, JSON_TEXT, marked, time, timestamp } from '../values/columns.js'

/** JSON has no dialect. */
type Dialect = CsvDialect | undefined
const [jsonRows, csvRows]: Dialect[] = [undefined, { delimiter: ',' }]

const LINES: Framing = { start: '', between: '', after: '\n', end: '', empty: '' }
const folder = tempFolder()
const random = new Random(1)

async function textFrom(source: Source, dialect: Dialect, framing = LINES, batchSize?: number): Promise<string> {
  const chunks = await collect(textOf((await open(source)).scan({ batchSize }).batches(), framing, dialect))
  return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(w.concat(chunks))
}

async function expectSameText(source: Source, batchSize?: number): Promise<void> {
  const rows = await (await open(source)).scan().toArray()
  const forms: [Dialect, (row: w.Row) => string][] = [
    [jsonRows, stringify],
    [
      csvRows,
      row =>
        Object.values(row)
          .map(value => csvField(value, { delimiter: ',' }))
          .join(','),
    ],
  ]
  for (const [writers, lineOf] of forms) {
    const [actual, expected] = [
      await textFrom(source, writers, LINES, batchSize),
      rows.map(row => `${lineOf(row)}\n`).join(''),
    ]
    expect(actual.split('\n')).toEqual(expected.split('\n'))
  }
}

/** Around each power of two and of ten, where digits and exactness change, and anywhere between. */
function integers(least: bigint, most: bigint): bigint[] {
  const edges = [...times(129, n => 2n ** BigInt(n)), ...times(39, n => 10n ** BigInt(n))]
  const days = [86_400n, 253_402_300_800n, 62_167_219_200n, 1_700_000_000n].flatMap(seconds =>
    [3n, 6n, 9n].map(digits => seconds * 10n ** digits),
  )
  const near = [...edges, ...days, ...times(400, () => random.bits(random.between(1, 64)))].flatMap(n => [
    n - 1n,
    n,
    n + 1n,
  ])
  return [least, most, ...near, ...near.map(n => -n)].filter(n => n >= least && n <= most)
}

const signed = (bits: number): bigint[] => integers(-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n)
const narrowed = (bits: number, values: bigint[]): unknown[] => (bits < 64 ? values.map(Number) : values)

const FLOATS = [
  ...[
    0,
    Number.NaN,
    Number.POSITIVE_INFINITY,
    Number.MIN_VALUE,
    Number.MAX_VALUE,
    0.1 + 0.2,
    999_999_999.999999,
    1.2345678901234567e-6,
  ],
  ...times(60, n => Number(`1e${n - 30}`)),
  ...times(1500, () => Number(`${random.bits(random.between(1, 56))}e-${random.between(0, 9)}`)),
  ...new Float64Array(random.bytes(4000).buffer),
].flatMap(value => [value, -value])

const STRINGS = [
  ...times(0x82, code => `a${String.fromCharCode(code)}b`),
  ...['', ' ', '"', '""', '\\', ',', '\r\n', 'null', 'é', '\u2028', '\ufeffa', '😀', '{"a": [1]}'],
  ...['x', 'é', '\u0001', '"'].map(unit => `${'y'.repeat(70_000)}${unit.repeat(30_000)}`),
]

type Case = [name: string, type: w.Field['type'], values: unknown[]]

const decimals = ([precision, scale, storage]: Parameters<typeof w.decimal>): Case => {
  const largest = 10n ** BigInt(precision) - 1n
  return [
    `decimal(${precision}, ${scale}) in ${storage}`,
    w.decimal(precision, scale, storage),
    integers(-largest, largest).map(String),
  ]
}

const CASES: Case[] = [
  ['boolean', w.BOOLEAN, [true, false]],
  ...[8, 16, 32, 64].flatMap((bits): Case[] => [
    [`int${bits}`, integer(bits, true), narrowed(bits, signed(bits))],
    [`uint${bits}`, integer(bits, false), narrowed(bits, integers(0n, 2n ** BigInt(bits) - 1n))],
  ]),
  ['double', w.DOUBLE, FLOATS],
  ['float', w.FLOAT, FLOATS],
  ['float16', w.FLOAT16, [0, -0, 1.5, -65_504, 2 ** -24, 0.0999755859375, Number.NaN, Number.NEGATIVE_INFINITY]],
  ...[0, 1, 9].map(scale => decimals([9, scale, 'INT32'])),
  ...[0, 2, 9, 10, 18].map(scale => decimals([18, scale, 'INT64'])),
  decimals([16, 3, 'BYTE_ARRAY']),
  decimals([19, 2, 'FIXED_LEN_BYTE_ARRAY']),
  decimals([38, 9, 'FIXED_LEN_BYTE_ARRAY']),
  ['date', DAYS, signed(32).map(Number)],
  ...(['MILLIS', 'MICROS', 'NANOS'] as const).flatMap((unit): Case[] => [
    [`UTC timestamp in ${unit}`, timestamp(unit), signed(64)],
    [`local timestamp in ${unit}`, timestamp(unit, false), signed(64)],
    [`time in ${unit}`, time(unit), [0, 1, 86_399_999].map(count => (unit === 'MILLIS' ? count : BigInt(count)))],
  ]),
  ['int96', w.INT96, signed(64)],
  ['string', w.STRING, STRINGS],
  ['enum', marked(w.STRING, 'ENUM'), STRINGS],
  ['json', JSON_TEXT, STRINGS],
  ['binary', w.BINARY, [0, 1, 2, 3, 70_000].map(length => random.bytes(length))],
  ['uuid', w.UUID, ['00112233-4455-6677-8899-aabbccddeeff']],
]

test.each(CASES)('%s, alone and in a list that outgrows the buffer', async (_, type, values) => {
  await expectSameText(fileOf(type, [null, ...values, null]))
  const options = type === w.BOOLEAN ? {} : ({ dictionary: 'RLE_DICTIONARY' } as const)
  await expectSameText(fileOf(w.listOf(w.optional('element', type)), [[], [...values, null, ...values], null], options))
})

const OPTIONS: ValueOptions[] = [
  { int64: 'string', decimal: 'bigint', timestamp: 'bigint', date: 'number' },
  { int64: 'number', decimal: 'number', timestamp: 'date', date: 'date' },
]

test.each(CASES.filter(([name]) => /^(u?int(32|64|96)|decimal|date|.*time)/.test(name)))(
  '%s follows the `values` option',
  async (name, type) => {
    const counts = /int32|decimal|date|time in MILLIS/.test(name) ? [0, 1, 1990] : [0n, 1n, 1990n]
    const file = fileOf(type, [null, ...(name.startsWith('decimal') ? counts.map(String) : counts)])
    for (const values of OPTIONS) {
      const scan = (await open(file, { values })).scan()
      const lines = (await scan.toArray()).map(row => `${stringify(row)}\n`)
      expect(await new Response(scan.jsonLines()).text()).toBe(lines.join(''))
    }
  },
)

test('an integer past 2^53 is a string, or an error, as `int64` says', async () => {
  const linesOf = async (int64: ValueOptions['int64'], value: bigint): Promise<string> =>
    new Response((await open(fileOf(integer(64, true), [value]), { values: { int64 } })).scan().jsonLines()).text()
  expect(await linesOf('string', 2n ** 53n + 1n)).toBe('{"v":"9007199254740993"}\n')
  expect(await linesOf('number', 1n - 2n ** 53n)).toBe('{"v":-9007199254740991}\n')
  for (const value of [2n ** 53n, -(2n ** 53n)])
    await expect(linesOf('number', value)).rejects.toThrow(InvalidArgumentError)
})

test('any table', async () => {
  const property = fc.asyncProperty(
    arbitraryFile({ depth: 4, maxRows: 300 }),
    fc.constantFrom(undefined, 7),
    (file, batchSize) => expectSameText(file.bytes, batchSize),
  )
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

test('deep nesting, at every place in the buffer', async () => {
  let type: w.Field['type'] = w.DOUBLE
  let value: unknown = -1.2345678901234567e-6
  for (let depth = 0; depth < 40; depth++) {
    type = depth % 8 ? w.listOf(w.required('element', type)) : w.group(w.required('a"\\é\n', type))
    value = depth % 8 ? [value] : { 'a"\\é\n': value }
  }
  const schema = [w.required('pad', w.STRING), w.required('v', type)]
  for (let pad = 65_300; pad < 65_540; pad += 23) {
    await expectSameText(w.writeParquet(schema, [{ pad: 'x'.repeat(pad), v: value }]))
  }
})

test('constant columns', async () => {
  for (const part of ['n=1/s=a%2C%22b/d=2024-02-29', 'n=__HIVE_DEFAULT_PARTITION__/s=%C3%A9/d=1969-12-31']) {
    folder.write(`${part}/0.parquet`, fileOf(w.INT32, [1, null, 3]))
  }
  expect(await textFrom(folder.path, csvRows)).toContain('3,1,"a,""b",2024-02-29\n')
  await expectSameText(folder.path)
})

test('framing goes around and between rows, across batches', async () => {
  const framing = { start: '<', between: '|', after: ';', end: '>', empty: 'none' }
  expect(await textFrom(fileOf(w.INT32, [1, null, 3]), csvRows, framing, 2)).toBe('<1;|;|3;>')
  expect(await textFrom(fileOf(w.INT32, []), csvRows, framing)).toBe('none')
})

test.each([jsonRows, csvRows])('invalid UTF-8 is refused, with its place', async rows => {
  const file = fileOf(w.annotated(w.BINARY, w.STRING.element), [Uint8Array.of(97, 0xc3)])
  await expect(textFrom(file, rows)).rejects.toMatchObject({
    code: 'CORRUPT_FILE',
    place: { column: 'v', rowGroup: 0 },
  })
})

test('doubles have the digits that JavaScript gives them', async () => {
  const view = new DataView(new ArrayBuffer(8))
  const fromBits = (bits: bigint): number => {
    view.setBigUint64(0, bits)
    return view.getFloat64(0)
  }
  const values = [
    ...times(2047, exponent => [-1n, 0n, 1n].map(step => fromBits((BigInt(exponent) << 52n) + step))).flat(),
    ...times(633, n => [1, 2, 5, 9].map(digit => Number(`${digit}e${n - 324}`))).flat(),
    ...times(2000, n => n * Number.MIN_VALUE),
    ...times(2000, n => 2 ** 53 + 2 * n),
    ...times(2000, n => 2 ** 49 + n / 8),
    ...times(20_000, () => Number(`${random.bits(random.between(1, 57))}e${random.between(-30, 25)}`)),
    ...new Float64Array(random.bytes(400_000).buffer),
    ...new Float32Array(random.bytes(100_000).buffer),
  ].filter(value => Number.isFinite(value) && value !== 0)
  const lines = (await textFrom(fileOf(w.DOUBLE, values), csvRows)).split('\n')
  expect(values.filter((value, i) => lines[i] !== String(value))).toEqual([])
})

test('each day of 400 years, and those around the years 1 and 9999, are as Date has them', async () => {
  const days = [...times(146_100, n => n - 40_000), ...times(800, n => n - 719_562), ...times(800, n => n + 2_932_500)]
  const lines = (await textFrom(fileOf(DAYS, days), csvRows)).split('\n')
  expect(days.filter((day, i) => lines[i] !== new Date(day * 86_400_000).toISOString().split('T')[0])).toEqual([])
})

test.each([jsonRows, csvRows])('UTF-8 is judged as TextDecoder judges it', async dialect => {
  const edges = [
    0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5,
  ]
  const tails = [[], [0x41], [0x80], [0x80, 0x41], [0x41, 0x80], [0xbf, 0xbf]]
  const values = edges.flatMap(a => edges.flatMap(b => tails.map(tail => Uint8Array.of(a, b, ...tail))))
  const file = await open(fileOf(w.annotated(w.BINARY, w.STRING.element), values), {
    values: { invalidText: 'replace' },
  })
  const texts = values.map(bytes => new TextDecoder().decode(bytes))
  const expected = texts.map(text => `${dialect ? text : JSON.stringify({ v: text })}\n`).join('')
  const actual = w.concat(await collect(textOf(file.scan().batches(), LINES, dialect)))
  expect(Buffer.from(actual).equals(Buffer.from(expected))).toBe(true)
})

test.each([false, true])('formulas are escaped and counted in each row (strictly: %s)', async isStrict => {
  const starts = ['', '=', '+', '-', '@', '\t', '\r', '\n', ' ', ' =', '\u00a0+', '＝', 'a']
  const values = starts.flatMap(start => ['', '1', 'SUM(1)', '(1)', 'a|b', ',"'].map(rest => start + rest))
  const twice = [...values, ...values]
  for (const options of [{}, { dictionary: 'RLE_DICTIONARY' } as const]) {
    const [actual, expected] = times(2, (): CsvDialect => ({ delimiter: '\t', formulas: new FormulaEscaper(isStrict) }))
    expect(await textFrom(fileOf(w.STRING, twice, options), actual)).toBe(
      twice.map(value => `${csvField(value, expected)}\n`).join(''),
    )
    expect(actual.formulas.count).toBe(expected.formulas.count)
  }
})

const LONG = 'a😀é'.repeat(620_000)

test.each<[string, w.Field['type'], unknown]>([
  ['a string', w.STRING, LONG],
  ['a string whose end needs escapes', w.STRING, `${LONG}"\n\u0001`],
  ['binary', w.BINARY, random.bytes(4_300_001)],
  ['a list', w.listOf(w.optional('element', w.INT32)), times(300_000, i => (i % 9 ? i : null))],
  ['a list of one', w.listOf(w.optional('element', w.STRING)), [LONG]],
  [
    'a struct',
    w.group(w.required('a', w.INT32), w.required('b', w.listOf(w.optional('element', w.STRING)))),
    { a: 1, b: ['"', LONG, null, 'x'] },
  ],
])('%s that is long comes in small chunks', async (_, type, value) => {
  const file = w.writeParquet(
    [w.required('n', w.INT32), w.optional('v', type)],
    [value, null, value].map((v, n) => ({ n, v })),
  )
  await expectSameText(file)
  const framing = { ...LINES, start: '[', between: ',' }
  const chunks = await collect(textOf((await open(file)).scan().batches(), framing))
  expect(Math.max(...chunks.map(({ length }) => length))).toBeLessThan(1e6)
  expect(JSON.parse(`${Buffer.concat(chunks)}]`).map(({ n }) => n)).toEqual([0, 1, 2])
})

test('a long formula is escaped, wherever its call is', async () => {
  const file = fileOf(w.STRING, [`-${LONG}`, `-${LONG}SUM(1)`])
  const text = await textFrom(file, { delimiter: ',', formulas: new FormulaEscaper(false) })
  expect(text === `-${LONG}\n'-${LONG}SUM(1)\n`).toBe(true)
})

test('a dictionary that is too large to be quoted whole', async () => {
  const values = [...times(18, n => `${n},${'x'.repeat(1e6)}`), null, 'a', 'a']
  await expectSameText(fileOf(w.STRING, values, { dictionary: 'RLE_DICTIONARY' }))
})
