import { describe, expect, test } from 'vitest'
import { CorruptFileError, InvalidArgumentError } from '../../src/index.js'
import { expectFailure } from '../support/reading.js'
import { annotated, INT32, INT64 } from '../support/writer/index.js'
import { DAYS, INT64_MAX, readBack, time } from './columns.js'

describe('a DATE', () => {
  test.each([
    [0, '1970-01-01'],
    [-1, '1969-12-31'],
    [19_782, '2024-02-29'],
    [-141_428, '1582-10-14'],
    [-719_528, '0000-01-01'],
    [-719_529, '-000001-12-31'],
    [2_932_896, '9999-12-31'],
    [2_932_897, '+010000-01-01'],
    [2 ** 31 - 1, '+5881580-07-11'],
    [-(2 ** 31), '-5877641-06-23'],
  ])("of %i days is %s, or those days as 'number'", async (days, iso) => {
    expect(await readBack(DAYS, [days, null])).toEqual([iso, null])
    expect(await readBack(DAYS, [days, null], { date: 'number' })).toEqual([days, null])
  })

  test("is UTC midnight as 'date', up to the ends of its range", async () => {
    expect(await readBack(DAYS, [-1, null, 1e8, -1e8], { date: 'date' })).toEqual([
      new Date('1969-12-31T00:00:00Z'),
      null,
      new Date(8.64e15),
      new Date(-8.64e15),
    ])
  })

  test.each([1e8 + 1, -1e8 - 1])('of %i days throws rather than become an invalid Date', async days => {
    await expectFailure(readBack(DAYS, [days], { date: 'date' }), InvalidArgumentError, /column v.*range of a Date/)
  })
})

describe('a TIME', () => {
  test.each([
    ['MILLIS', 0, '00:00:00.000'],
    ['MILLIS', 86_399_999, '23:59:59.999'],
    ['MILLIS', 86_400_000, '24:00:00.000'],
    ['MICROS', 1, '00:00:00.000001'],
    ['MICROS', 49_500_123_456, '13:45:00.123456'],
    ['NANOS', 1, '00:00:00.000000001'],
    ['NANOS', 86_399_999_999_999, '23:59:59.999999999'],
  ] as const)('in %s of %i is %s', async (unit, units, text) => {
    expect(await readBack(time(unit), [units, null])).toEqual([text, null])
    expect(await readBack(time(unit), [units], { date: 'date' })).toEqual([text])
    expect(await readBack(time(unit), [units], { date: 'number' })).toEqual([units])
  })

  test('may have only the legacy annotation', async () => {
    expect(await readBack(annotated(INT32, { converted_type: 'TIME_MILLIS' }), [1001])).toEqual(['00:00:01.001'])
    expect(await readBack(annotated(INT64, { converted_type: 'TIME_MICROS' }), [1001])).toEqual(['00:00:00.001001'])
  })

  test.each([
    ['MILLIS', -1n],
    ['MILLIS', 86_400_001n],
    ['MICROS', -1n],
    ['NANOS', INT64_MAX],
  ] as const)('in %s of %s is no time of day', async (unit, units) => {
    await expectFailure(readBack(time(unit), [units]), CorruptFileError, new RegExp(`column v.*: ${units} `))
  })
})
