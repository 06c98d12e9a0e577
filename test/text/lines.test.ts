// Text written straight from vectors must be what the rows' JavaScript values would give.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { open, type Source, stringify } from '../../src/index.js'
import { csvField } from '../../src/text/cells.js'
import { type Framing, jsonRows, type RowWriters, csvRows as rowsIn, textOf } from '../../src/text/lines.js'
import { Random, times } from '../kernels/random.js'
import { arbitraryFile } from '../support/arbitrary-file.js'
import { collect } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { DAYS, fileOf, integer, JSON_TEXT, marked, time, timestamp } from '../values/columns.js'

const csvRows = rowsIn({ delimiter: ',' })

const LINES: Framing = { start: '', between: '', after: '\n', end: '', empty: '' }
const folder = tempFolder()
const random = new Random(1)

async function textFrom(source: Source, rows: RowWriters, framing = LINES, batchSize?: number): Promise<string> {
  const chunks = await collect(textOf((await open(source)).scan({ batchSize }).batches(), rows, framing))
  return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(w.concat(chunks))
}

async function expectSameText(source: Source, batchSize?: number): Promise<void> {
  const rows = await (await open(source)).scan().toArray()
  const forms: [RowWriters, (row: w.Row) => string][] = [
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
