// Numbers, dates and letters at their edges. BigInt, Date and DuckDB give the answers.

import { describe, expect, it } from 'vitest'
import { InvalidArgumentError } from '../../src/index.js'
import { Random, times } from '../kernels/random.js'
import { startDuckDb } from '../support/duckdb.js'
import { expectFailure } from '../support/reading.js'
import { annotated, DOUBLE, decimal, INT32, INT64, INT96, STRING, UINT64 } from '../support/writer/index.js'
import { answer, tableOf, valuesOf } from './querying.js'
import { decimalText, timestamp } from './random-rows.js'

const duck = await startDuckDb()
const ten = (exponent: number): bigint => 10n ** BigInt(exponent)
const magnitude = (value: bigint): bigint => (value < 0n ? -value : value)

/** Those next to the powers at which words and digits run out, and some of every size. */
function edgesWithin(least: bigint, most: bigint): bigint[] {
  const random = new Random(1)
  const powers = [0, 31, 32, 53, 62, 63, 64, 65, 126, 127, 128].map(bits => 1n << BigInt(bits))
  const tens = [2, 9, 18, 19, 37].flatMap(digits => [ten(digits), ten(digits) / 2n])
  const drawn = times(12, i => BigInt.asUintN(11 * i + 9, (random.bits(64) << 70n) ^ random.bits(64)))
  const near = [...powers, ...tens, most, 3_037_000_499n].flatMap(edge => [edge - 1n, edge, edge + 1n])
  return [...new Set([...near, ...drawn].flatMap(edge => [edge, -edge]))].filter(edge => edge >= least && edge <= most)
}

const decimals = (precision: number, scale: number) => ({
  name: `decimal(${precision}, ${scale})`,
  scale,
  precision,
  edges: edgesWithin(1n - ten(precision), ten(precision) - 1n),
  column: (values: bigint[]) =>
    [decimal(precision, scale, 'FIXED_LEN_BYTE_ARRAY'), values.map(value => decimalText(value, scale))] as const,
})
const words = (name: string, type: typeof INT64, least: bigint) => ({
  name,
  scale: 0,
  precision: 0,
  edges: edgesWithin(least, least + 2n ** 64n - 1n),
  column: (values: bigint[]) => [type, values] as const,
})

const [SIGNED, UNSIGNED] = [words('int64', INT64, -(2n ** 63n)), words('uint64', UINT64, 0n)]
const TYPES = [SIGNED, UNSIGNED, decimals(9, 2), decimals(18, 2), decimals(38, 2), decimals(38, 30), decimals(70, 2)]
type Exact = (typeof TYPES)[number]

/** Each case that fits gives its result, and the misfits that are nearest to fitting fail. */
async function expectExact(
  types: readonly Exact[],
  expression: string,
  cases: readonly bigint[][],
  rule: (...operands: bigint[]) => bigint,
  fits: (result: bigint) => boolean,
): Promise<void> {
  const run = async (some: readonly bigint[][]) => {
    const columns = types.map((type, i) => ['ab'[i], type.column(some.map(operands => operands[i]))])
    return valuesOf(await tableOf(Object.fromEntries(columns), {}, { values: { decimal: 'bigint' } }), expression)
  }
  const fitting = cases.filter(operands => fits(rule(...operands)))
  expect(await run(fitting), expression).toEqual(fitting.map(operands => rule(...operands)))
  for (const sign of [1n, -1n]) {
    const misfits = cases.filter(operands => !fits(rule(...operands)) && sign * rule(...operands) > 0n)
    misfits.sort((a, b) => Number(sign * (rule(...a) - rule(...b))))
    for (const operands of [...misfits.slice(0, 2), ...misfits.slice(-1)])
      await expectFailure(run([fitting[0], operands]), InvalidArgumentError, /overflows|does not fit/)
  }
}

const isWord = (value: bigint): boolean => BigInt.asIntN(64, value) === value
const hasDigits = (digits: number) => (value: bigint) => magnitude(value) < ten(digits)

const PAIRS = [
  [SIGNED, SIGNED],
  [UNSIGNED, SIGNED],
  [decimals(9, 2), decimals(9, 2)],
  [decimals(18, 2), decimals(18, 2)],
  [decimals(18, 2), UNSIGNED],
  [decimals(38, 2), decimals(18, 2)],
  [decimals(38, 2), decimals(38, 2)],
  [decimals(38, 0), decimals(38, 2)],
  [decimals(70, 2), SIGNED],
]

describe.each(PAIRS.map(([left, right]) => [left.name, right.name, left, right] as const))(
  '%s and %s',
  (_, __, left, right) => {
    const pairs = left.edges.flatMap((a, i) =>
      right.edges.filter((_, j) => j < 6 || (i + j) % 3 === 0).map(b => [a, b]),
    )
    const fits = left.precision === 0 ? isWord : hasDigits(Math.max(38, left.precision))
    const scale = Math.max(left.scale, right.scale)
    const aligned = (a: bigint, b: bigint): bigint[] => [a * ten(scale - left.scale), b * ten(scale - right.scale)]
    const onAligned = (rule: (a: bigint, b: bigint) => bigint) => (a: bigint, b: bigint) =>
      rule(...(aligned(a, b) as [bigint, bigint]))

    it.each<[string, (a: bigint, b: bigint) => bigint]>([
      ['+', onAligned((a, b) => a + b)],
      ['-', onAligned((a, b) => a - b)],
      ['%', onAligned((a, b) => a % b)],
      ['*', (a, b) => a * b],
    ])('are exact under %s', (operator, rule) => {
      // As in DuckDB, each operand must fit at the result's scale.
      const isAligned = (a: bigint, b: bigint): boolean =>
        operator === '*' || left.precision === 0 || aligned(a, b).every(fits)
      const cases = pairs.filter(([a, b]) => (operator !== '%' || b !== 0n) && isAligned(a, b))
      return expectExact([left, right], `a ${operator} b`, cases, rule, fits)
    })

    it('compare exactly', async () => {
      const t = await tableOf({ a: left.column(pairs.map(([a]) => a)), b: right.column(pairs.map(([, b]) => b)) })
      const signs = pairs.map(([a, b]) => aligned(a, b)).map(([a, b]) => (a < b ? -1n : a > b ? 1n : 0n))
      expect(await valuesOf(t, 'CASE WHEN a < b THEN -1 WHEN a = b THEN 0 WHEN a > b THEN 1 END')).toEqual(signs)
    })
  },
)

const nearest = (value: bigint, divisor: bigint): bigint => (value + (value < 0n ? -divisor : divisor) / 2n) / divisor
const floor = (value: bigint, divisor: bigint): bigint => (value - (((value % divisor) + divisor) % divisor)) / divisor

describe.each(TYPES)('$name', type => {
  const { edges, scale, precision } = type
  const cases = edges.map(edge => [edge])
  const fits = precision === 0 ? isWord : () => true
  const check = (expression: string, rule: (a: bigint) => bigint, fitting: (result: bigint) => boolean = fits) =>
    expectExact([type], expression, cases, rule, fitting)

  it('changes its sign', async () => {
    await check('-a', a => -a)
    await check('abs(a)', magnitude, type === UNSIGNED ? () => true : fits)
  })

  it('rounds each way', async () => {
    const always = () => true
    await check('floor(a)', a => floor(a, ten(scale)), always)
    await check('ceil(a)', a => -floor(-a, ten(scale)), always)
    await check('round(a)', a => nearest(a, ten(scale)), always)
    await check('round(a, -2)', a => 100n * nearest(a, ten(scale + 2)))
    await check('round(a, -100)', () => 0n)
  })

  it('casts to any number of digits', async () => {
    const rescaled = (to: number) => (a: bigint) => (to < scale ? nearest(a, ten(scale - to)) : a * ten(to - scale))
    await check('CAST(a AS BIGINT)', rescaled(0), isWord)
    for (const [digits, to] of [
      [9, 1],
      [18, 0],
      [19, 12],
      [38, 1],
      [38, 20],
      [76, 40],
    ])
      await check(`CAST(a AS DECIMAL(${digits}, ${to}))`, rescaled(to), hasDigits(digits))
  })

  it('casts to the nearest double, to text, and back from that', async () => {
    const texts = edges.map(edge => decimalText(edge, scale))
    const t = await tableOf({ a: type.column(edges), text: [STRING, texts] })
    expect(await valuesOf(t, 'CAST(a AS DOUBLE)')).toEqual(texts.map(Number))
    expect(await valuesOf(t, 'CAST(text AS DOUBLE)')).toEqual(texts.map(Number))
    expect(await valuesOf(t, `CAST(text AS DECIMAL(${precision || 20}, ${scale}))`)).toEqual(texts)
    if (precision <= 38) expect(await valuesOf(t, 'CAST(a AS VARCHAR)')).toEqual(texts)
  })
})

it('casts doubles to integers as far as those reach', async () => {
  const run = async (...values: number[]) => valuesOf(await tableOf({ a: [DOUBLE, values] }), 'CAST(a AS BIGINT)')
  expect(await run(-(2 ** 63), 2 ** 63 - 1024, 0.49999999999999994, -1.6)).toEqual([
    -(2n ** 63n),
    2n ** 63n - 1024n,
    0n,
    -2n,
  ])
  for (const value of [2 ** 63, -(2 ** 63) - 2048, 1e300, Number.NaN, Number.NEGATIVE_INFINITY])
    await expectFailure(run(1, value), InvalidArgumentError, /does not fit/)
})

it.each([
  ['BIGINT', ['', ' ', '-', '+5', ' 5\t', '1.5', '-2.5', '.4', '5.', '1e3', '1 2', '--1', '1.2.3', 'x', '٣']],
  ['BIGINT', ['9223372036854775807', '9223372036854775808', '-9223372036854775808', '-9223372036854775809']],
  [
    'DECIMAL(4, 2)',
    ['99.99', '99.994', '99.995', '-99.995', '100', '0.005', '1e1', '1e-9', '.', '0000000000000000000001'],
  ],
  ['DOUBLE', ['-0', '0.1', '1e308', '5e-324', 'NaN', '-inf', 'Infinity', '9007199254740993', '1e', '', '0x10', '1,5']],
  [
    'DATE',
    ['2024-02-29', '2023-02-29', '2024-04-31', '2024-13-01', '2024-00-10', '2024-1-5', ' 2024-01-05 ', '2024-01'],
  ],
  ['DATE', ['0001-01-01', '9999-12-31', '1900-02-29', '2024-01-05 23:59:59', '2024-01-05T01:00:00Z', '20240105']],
  ['TIMESTAMP', ['2024-01-05', '2024-01-05 1:02:03', '2024-01-05 10:20', '2024-01-05 24:00:00', '2024-01-05 25:00:00']],
  [
    'TIMESTAMP',
    ['1969-12-31 23:59:59.999999', '2024-01-05T10:20:30.5Z', '2024-01-05 10:20:30.1234567', '2024-01-05 10:61:00'],
  ],
])('reads text as %s where DuckDB does', async (type, texts) => {
  for (const text of texts) {
    const [{ value }] = await duck(`SELECT TRY_CAST('${text}' AS ${type}) AS value`)
    const t = await tableOf({ a: [STRING, [text]] }, {}, { values: { timestamp: 'bigint' } })
    const result = valuesOf(t, `CAST(a AS ${type})`)
    if (value === null) await expectFailure(result, InvalidArgumentError, /cannot be cast/)
    else expect(await result, text).toEqual([type === 'TIMESTAMP' ? (value as bigint) / 1000n : value])
  }
})

it('finds the parts of far and negative dates, and prints them', async () => {
  const random = new Random(2)
  const days = [-719_529, -719_528, -719_163, -719_162, -1, 0, 11_016, -2_147_400_000, 2_147_483_646]
  days.push(...times(600, i => random.between(0, 2 ** (8 + (i % 23))) * (i % 2 ? 1 : -1)))
  const t = await tableOf({ a: [annotated(INT32, { converted_type: 'DATE' }), days] })
  const dates = `(SELECT DATE '1970-01-01' + unnest([${days}]) AS a)`
  const same = ['year(a)', 'month(a)', 'day(a)', 'CAST(a AS VARCHAR)'].map(call => [call, call])
  const starts = [
    ["a - date_trunc('month', a)", 'day(a) - 1'],
    ["a - date_trunc('year', a)", 'dayofyear(a) - 1'],
  ]
  for (const [ours, theirs] of [...same, ...starts])
    expect(await valuesOf(t, ours), ours).toEqual((await duck(`SELECT ${theirs} AS x FROM ${dates}`)).map(({ x }) => x))
})

it.each([
  ['MILLIS', timestamp('MILLIS'), 1n, 2n ** 52n],
  ['MICROS', timestamp('MICROS'), 1000n, 2n ** 62n],
  ['NANOS', timestamp('NANOS'), 1_000_000n, 2n ** 62n],
  ['INT96', INT96, 1_000_000n, 2n ** 66n],
])('takes timestamps in %s apart, before 1970 too', async (_, type, perMilli, most) => {
  const ticks = edgesWithin(-most, most)
  const t = await tableOf({ a: [type, ticks] }, {}, { values: { timestamp: 'bigint', date: 'number' } })
  const dates = ticks.map(value => new Date(Number(floor(value, perMilli))))
  const parts = { year: 'FullYear', day: 'Date', hour: 'Hours', minute: 'Minutes' } as const
  for (const [part, getter] of Object.entries(parts))
    expect(await valuesOf(t, `${part}(a)`)).toEqual(dates.map(date => BigInt(date[`getUTC${getter}`]())))
  const [hour, day] = [3_600_000n * perMilli, 86_400_000n * perMilli]
  expect(await valuesOf(t, "date_trunc('hour', a)")).toEqual(ticks.map(value => floor(value, hour) * hour))
  expect(await valuesOf(t, 'a - INTERVAL 3 DAY')).toEqual(ticks.map(value => value - 3n * day))
  expect(await valuesOf(t, 'CAST(a AS DATE)')).toEqual(ticks.map(value => Number(floor(value, day))))
  expect(await valuesOf(t, 'a > CAST(a AS DATE)')).toEqual(ticks.map(value => value % day !== 0n))
})

it('drops nanoseconds as DuckDB does', async () => {
  const nanos = [1499n, 1500n, 1999n, -1n, -500n, -501n, -1500n]
  const t = await tableOf({ a: [timestamp('NANOS'), nanos] }, {}, { values: { timestamp: 'bigint' } })
  const rows = await duck(`SELECT epoch_us(make_timestamp_ns(unnest([${nanos}]))::TIMESTAMP) AS x`)
  expect(await valuesOf(t, 'CAST(a AS TIMESTAMP)')).toEqual(rows.map(({ x }) => x))
})

it('fails where a time leaves the range of its type', async () => {
  const t = await tableOf({ a: [timestamp('NANOS'), [2n ** 63n - 1n, -(2n ** 63n)]] })
  for (const expression of ['a + INTERVAL 1 SECOND', 'a - INTERVAL 1 SECOND', "date_trunc('minute', a)"])
    await expectFailure(valuesOf(t, expression), InvalidArgumentError, /the range of/)
})

it('changes the case of every letter, and trims every space, as DuckDB does', async () => {
  const rows = await duck(`SELECT a, lower(a) AS lower, upper(a) AS upper, trim(a) AS trim
    FROM (SELECT chr(i::INT) AS a FROM range(1, 131100) r(i) WHERE i NOT BETWEEN 55296 AND 57343)`)
  // Each has the Unicode of its own day.
  const isCommon = ({ a, lower, upper }: Record<string, unknown>, code: string): boolean =>
    !/[\u019b\u0264\u1c89\u1c8a\ua7cb-\ua7dc\u{10d50}-\u{10d85}\u{16ea0}-\u{16ed3}]/u.test(
      `${a}${lower}${upper}${code}`,
    )
  const t = await tableOf({ a: [STRING, rows.map(({ a }) => a)] })
  for (const name of ['lower', 'upper', 'trim']) {
    const results = await valuesOf(t, `${name}(a)`)
    expect(rows.filter((row, i) => row[name] !== results[i] && isCommon(row, `${results[i]}`))).toEqual([])
  }
})

it('sums past 64 bits, and computes on with that', async () => {
  const t = await tableOf({ a: [INT64, [2n ** 63n - 1n, 2n ** 63n - 1n]] })
  expect(await answer(t, 'SELECT sum(a) * 3 - 1 FROM t')).toEqual([(2n ** 64n - 2n) * 3n - 1n])
})
