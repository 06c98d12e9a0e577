import { inspect } from 'node:util'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { InvalidArgumentError, Timestamp } from '../../src/index.js'

const moment = new Timestamp(1_706_708_700, 123_456_789)

test('has exactly three own fields, which cannot change', () => {
  expect({ ...moment }).toEqual({ epochSeconds: 1_706_708_700, nanos: 123_456_789, isUtc: true })
  expect(() => Object.assign(moment, { nanos: 0 })).toThrow(TypeError)
})

test('keeps its fields through structuredClone', () => {
  expect(structuredClone(new Timestamp(-1, 2, false))).toEqual({ epochSeconds: -1, nanos: 2, isUtc: false })
})

test('prints as ISO 8601, in text and in JSON', () => {
  expect(`${moment}`).toBe('2024-01-31T13:45:00.123456789Z')
  expect(JSON.stringify([moment])).toBe('["2024-01-31T13:45:00.123456789Z"]')
  expect(String(new Timestamp(0, 5_000_000, false, 3))).toBe('1970-01-01T00:00:00.005')
})

test('counts milliseconds, rounded down, for Date and comparisons', () => {
  const justBefore1970 = new Timestamp(-1, 999_999_999)
  expect([moment.valueOf(), justBefore1970.valueOf()]).toEqual([1_706_708_700_123, -1])
  expect(moment.toDate()).toEqual(new Date('2024-01-31T13:45:00.123Z'))
  expect(new Date(moment)).toEqual(new Date('2024-01-31T13:45:00.123Z'))
  expect([justBefore1970 < moment, moment < justBefore1970]).toEqual([true, false])
})

describe.each(['America/New_York', 'Asia/Kolkata', 'UTC'])('in %s', zone => {
  afterEach(() => vi.unstubAllEnvs())

  test.each([
    [new Timestamp(1_706_708_700, 999_999_999), 1_706_708_700_999, '2024-01-31T13:45:00.999999999Z'],
    [new Timestamp(1_706_708_700, 5000, false, 6), 1_706_708_700_000, '2024-01-31T13:45:00.000005Z'],
    [new Timestamp(-1, 999_999_999), -1, '1969-12-31T23:59:59.999999999Z'],
    [new Timestamp(-62_135_596_800, 0, false, 3), -62_135_596_800_000, '0001-01-01T00:00:00.000Z'],
    [new Timestamp(-62_198_755_200, 1), -62_198_755_200_000, '-000001-01-01T00:00:00.000000001Z'],
    [new Timestamp(253_402_300_800, 1, false), 253_402_300_800_000, '+010000-01-01T00:00:00.000000001Z'],
    [new Timestamp(8.64e12, 0, true, 3), 8.64e15, '+275760-09-13T00:00:00.000Z'],
  ])('%s is one instant as a Date, a number and joined text', (timestamp, millis, text) => {
    vi.stubEnv('TZ', zone)
    // biome-ignore lint/style/useTemplate: `+` and a template ask for different primitives
    expect([new Date(timestamp).getTime(), +timestamp, '' + timestamp]).toEqual([millis, millis, text])
  })
})

test('a Date is right in an engine that rounds a fraction of a millisecond up', () => {
  const parse = vi.spyOn(Date, 'parse').mockReturnValue(0)
  const text = new Timestamp(-1, 999_999_999)[Symbol.toPrimitive]('default')
  parse.mockRestore()
  expect(text).toBe('1969-12-31T23:59:59.999Z')
})

test('never becomes an Invalid Date, and still prints', () => {
  const far = new Timestamp(8.64e12 + 1, 0, true, 3)
  expect(() => new Date(far)).toThrow('+275760-09-13T00:00:01.000Z is outside the range of a Date')
  expect([`${far}`, far > moment]).toEqual(['+275760-09-13T00:00:01.000Z', true])
})

test('the console shows its time', () => {
  expect(inspect({ at: moment })).toBe('{ at: Timestamp 2024-01-31T13:45:00.123456789Z }')
  expect(inspect(new Timestamp(0, 0, false, 3))).toBe('Timestamp 1970-01-01T00:00:00.000')
})

test('toDate throws outside the range of a Date', () => {
  expect(new Timestamp(8.64e12).toDate().getTime()).toBe(8.64e15)
  expect(() => new Timestamp(8.64e12, 1_000_000).toDate()).toThrow(InvalidArgumentError)
  expect(() => new Timestamp(-8.64e12 - 1, 999_999_999).toDate()).toThrow(InvalidArgumentError)
})

test.each([
  [0.5, 0],
  [Number.NaN, 0],
  [Number.POSITIVE_INFINITY, 0],
  [0, -1],
  [0, 1e9],
  [0, 0.5],
])('refuses %s seconds with %s nanos', (seconds, nanos) => {
  expect(() => new Timestamp(seconds, nanos)).toThrow(InvalidArgumentError)
})
