import { expect, test } from 'vitest'
import { InvalidArgumentError, type OpenOptions, open, type ValueOptions } from '../../src/index.js'
import { expectFailure } from '../support/reading.js'
import { INT64 } from '../support/writer/index.js'
import { fileOf, readBack } from './columns.js'

const file = fileOf(INT64, [1n])

test.each<[unknown, RegExp]>([
  [{ value: { int64: 'number' } }, /no "value"; it takes values/],
  [{ values: { int46: 'number' } }, /values has no "int46"; it takes int64/],
  [{ values: { constructor: 'number' } }, /no "constructor"/],
  [{ values: { int64: 'Number' } }, /int64 must be one of "bigint", "number", "string", not "Number"/],
  [{ values: { int64: null } }, /int64 must be/],
  [{ values: { decimal: 'float' } }, /decimal must be/],
  [{ values: { timestamp: 'number' } }, /timestamp must be/],
  [{ values: { date: Date } }, /date must be/],
  [{ values: { json: true } }, /json must be/],
  [{ values: { binary: 'utf8' } }, /binary must be/],
  [{ values: { map: 'Map' } }, /map must be/],
  [{ values: { invalidText: 'ignore' } }, /invalidText must be/],
  [{ values: { int96Zone: 'Europe/Pariss' } }, /int96Zone must be a time zone/],
  [{ values: { int96Zone: '' } }, /int96Zone must be a time zone/],
  [{ values: { int96Zone: 2 } }, /int96Zone must be a time zone/],
  [{ values: 'number' }, /values must be an object/],
  [{ values: [] }, /values must be an object/],
])('open refuses %j, though no column may need it', async (options, message) => {
  await expectFailure(open(file, options as OpenOptions), InvalidArgumentError, message)
})

test('a default may be spelt out, or left undefined', async () => {
  const defaults: ValueOptions = {
    int64: 'bigint',
    decimal: 'string',
    timestamp: 'timestamp',
    date: 'string',
    json: 'string',
    binary: 'bytes',
    map: 'auto',
    invalidText: 'error',
  }
  expect(await readBack(INT64, [1n], defaults)).toEqual([1n])
  expect(await readBack(INT64, [1n], { int64: undefined, int96Zone: undefined })).toEqual([1n])
})

test('changing the options after open has no effect', async () => {
  const values = { int64: 'string' } as const
  const dataset = await open(file, { values })
  Object.assign(values, { int64: 'number' })
  expect(await dataset.scan().toArray()).toEqual([{ v: '1' }])
})
