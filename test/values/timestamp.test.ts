import { expect, test } from 'vitest'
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
  expect(new Date(moment as unknown as number)).toEqual(new Date('2024-01-31T13:45:00.123Z'))
  expect([justBefore1970 < moment, moment < justBefore1970]).toEqual([true, false])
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
