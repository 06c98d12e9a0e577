import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { InvalidArgumentError, Timestamp } from '../../src/index.js'
import { expectFailure } from '../support/reading.js'
import { annotated, INT64, INT96 } from '../support/writer/index.js'
import { INT64_MAX, INT64_MIN, NANOS_PER_UNIT, readBack, timestamp } from './columns.js'

const BILLION = 1_000_000_000n
const nanosAt = (iso: string): bigint => BigInt(Date.parse(iso)) * 1_000_000n
const floorDivide = (value: bigint, by: bigint): bigint => (value - (((value % by) + by) % by)) / by

/** Lets `Date` print the instant, moved by whole 400-year cycles into its range. */
function isoOf(nanos: bigint, digits: number): string {
  const cycle = 146_097n * 86_400n * BILLION
  const cycles = floorDivide(nanos, cycle)
  const rest = nanos - cycles * cycle
  const near = new Date(Number(rest / 1_000_000n)).toISOString()
  const year = Number(near.slice(0, 4)) + 400 * Number(cycles)
  const sign = year < 0 ? '-' : year > 9999 ? '+' : ''
  const fraction = String(rest % BILLION)
    .padStart(9, '0')
    .slice(0, digits)
  return `${sign}${String(Math.abs(year)).padStart(sign ? 6 : 4, '0')}${near.slice(4, 20)}${fraction}Z`
}

describe('a TIMESTAMP', () => {
  test.each([
    ['MILLIS', -1n, '1969-12-31T23:59:59.999'],
    ['MICROS', -1n, '1969-12-31T23:59:59.999999'],
    ['NANOS', -1n, '1969-12-31T23:59:59.999999999'],
    ['MICROS', 0n, '1970-01-01T00:00:00.000000'],
    ['MILLIS', INT64_MIN, '-292275055-05-16T16:47:04.192'],
    ['MILLIS', INT64_MAX, '+292278994-08-17T07:12:55.807'],
    ['MICROS', INT64_MIN, '-290308-12-21T19:59:05.224192'],
    ['MICROS', INT64_MAX, '+294247-01-10T04:00:54.775807'],
    ['NANOS', INT64_MIN, '1677-09-21T00:12:43.145224192'],
    ['NANOS', INT64_MAX, '2262-04-11T23:47:16.854775807'],
  ] as const)('in %s of %s is %s, with a Z only in UTC', async (unit, units, text) => {
    expect((await readBack(timestamp(unit), [units])).map(String)).toEqual([`${text}Z`])
    expect((await readBack(timestamp(unit, false), [units])).map(String)).toEqual([text])
    expect(await readBack(timestamp(unit, false), [units, null], { timestamp: 'string' })).toEqual([text, null])
  })

  test('is a Timestamp whose seconds round down', async () => {
    const [value, missing] = await readBack(timestamp('MICROS', false), [-1_500_000n, null])
    expect(value).toBeInstanceOf(Timestamp)
    expect({ ...(value as Timestamp) }).toEqual({ epochSeconds: -2, nanos: 500_000_000, isUtc: false })
    expect(missing).toBeNull()
  })

  test.each([
    ['MILLIS', 3],
    ['MICROS', 6],
    ['NANOS', 9],
  ] as const)('in %s loses nothing anywhere in 64 bits', async (unit, digits) => {
    const drawn = fc.sample(fc.noBias(fc.bigInt(INT64_MIN, INT64_MAX)), { seed: 1, numRuns: 1000 })
    const nearUnsafeSeconds = [-1001n, -1000n, -1n, 0n, 999n, 1000n, 2000n].map(step => 2n ** 53n * 1000n + step)
    const nearEnds = drawn.slice(0, 200).map(value => INT64_MAX - BigInt.asUintN(57, value))
    const stored = [...drawn.map((value, i) => value >> BigInt(i % 64)), ...nearUnsafeSeconds, ...nearEnds].flatMap(
      value => [value, -value],
    )
    const nanos = stored.map(units => units * NANOS_PER_UNIT[unit])
    const values = (await readBack(timestamp(unit), stored)) as Timestamp[]
    expect(values.map(value => BigInt(value.epochSeconds) * BILLION + BigInt(value.nanos))).toEqual(nanos)
    expect(values.map(String)).toEqual(nanos.map(each => isoOf(each, digits)))
    expect(await readBack(timestamp(unit), stored, { timestamp: 'bigint', int64: 'number' })).toEqual(stored)
  })

  test("rounds down to the millisecond as 'date'", async () => {
    expect(await readBack(timestamp('NANOS'), [-1n, 1_999_999n, null], { timestamp: 'date' })).toEqual([
      new Date(-1),
      new Date(1),
      null,
    ])
  })

  test.each([1n, -1n])("throws just past the range of a 'date' (sign %s)", async sign => {
    const end = sign * 8_640_000_000_000_000n
    expect(await readBack(timestamp('MILLIS'), [end], { timestamp: 'date' })).toEqual([new Date(Number(end))])
    await expectFailure(
      readBack(timestamp('MILLIS'), [end + sign], { timestamp: 'date' }),
      InvalidArgumentError,
      /column v.*range of a Date/,
    )
  })

  test('with only the legacy annotation is in UTC', async () => {
    expect(
      await readBack(annotated(INT64, { converted_type: 'TIMESTAMP_MILLIS' }), [1n], { timestamp: 'string' }),
    ).toEqual(['1970-01-01T00:00:00.001Z'])
  })
})

describe('an INT96', () => {
  test.each([
    '0001-01-01T00:00:00.000',
    '1969-12-31T23:59:59.999',
    '2024-01-31T13:45:00.123',
    '9999-12-31T23:59:59.999',
    '+200000-06-01T00:00:00.000',
  ])('at %s is a UTC timestamp to the nanosecond, under each option', async millisText => {
    const nanos = nanosAt(`${millisText}Z`) + 456_789n
    const text = `${millisText}456789Z`
    const [value] = await readBack(INT96, [nanos])
    expect(value).toBeInstanceOf(Timestamp)
    expect(String(value)).toBe(text)
    expect(await readBack(INT96, [null, nanos], { timestamp: 'string' })).toEqual([null, text])
    expect(await readBack(INT96, [nanos], { timestamp: 'bigint' })).toEqual([nanos])
    expect(await readBack(INT96, [nanos], { timestamp: 'date' })).toEqual([new Date(`${millisText}Z`)])
  })

  // As in java.time, a skipped time moves forward by the gap, and a repeated one is its first.
  test.each([
    ['Europe/Paris', '2024-03-31T01:59:59', '2024-03-31T00:59:59'],
    ['Europe/Paris', '2024-03-31T02:30:00', '2024-03-31T01:30:00'],
    ['Europe/Paris', '2024-03-31T03:00:00', '2024-03-31T01:00:00'],
    ['Europe/Paris', '2024-10-27T02:59:59', '2024-10-27T00:59:59'],
    ['Europe/Paris', '2024-10-27T03:00:00', '2024-10-27T02:00:00'],
    ['Europe/Paris', '1800-01-01T00:09:21', '1800-01-01T00:00:00'],
    ['America/Los_Angeles', '2024-03-10T01:59:59', '2024-03-10T09:59:59'],
    ['America/Los_Angeles', '2024-03-10T02:00:00', '2024-03-10T10:00:00'],
    ['America/Los_Angeles', '2024-03-10T03:00:00', '2024-03-10T10:00:00'],
    ['America/Los_Angeles', '2024-11-03T01:30:00', '2024-11-03T08:30:00'],
    ['America/Los_Angeles', '2024-11-03T02:00:00', '2024-11-03T10:00:00'],
    ['Australia/Lord_Howe', '2024-04-07T01:45:00', '2024-04-06T14:45:00'],
    ['Australia/Lord_Howe', '2024-04-07T02:00:00', '2024-04-06T15:30:00'],
    ['Pacific/Apia', '2011-12-29T23:59:59', '2011-12-30T09:59:59'],
    ['Pacific/Apia', '2011-12-31T00:00:00', '2011-12-30T10:00:00'],
    ['+05:30', '2024-01-01T00:00:00', '2023-12-31T18:30:00'],
    ['GMT-8', '2024-01-01T00:00:00', '2024-01-01T08:00:00'],
    ['UTC', '2024-07-01T00:00:00', '2024-07-01T00:00:00'],
  ])('stored in %s as %s is %sZ', async (int96Zone, wallClock, instant) => {
    expect(await readBack(INT96, [nanosAt(`${wallClock}Z`) + 7n], { int96Zone, timestamp: 'string' })).toEqual([
      `${instant}.000000007Z`,
    ])
  })

  test('is the only type that int96Zone moves', async () => {
    expect(await readBack(timestamp('MILLIS', false), [0n], { int96Zone: 'Asia/Tokyo', timestamp: 'string' })).toEqual([
      '1970-01-01T00:00:00.000',
    ])
  })
})
