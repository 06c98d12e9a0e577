import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { CorruptFileError, InvalidArgumentError } from '../../src/index.js'
import { expectFailure } from '../support/reading.js'
import {
  annotated,
  BOOLEAN,
  DOUBLE,
  decimal,
  FLOAT,
  fixed,
  INT32,
  INT64,
  littleEndian,
  UINT64,
} from '../support/writer/index.js'
import { INT64_MAX, INT64_MIN, integer, marked, readBack } from './columns.js'

const SAFE = 2n ** 53n - 1n

test('booleans', async () => {
  expect(await readBack(BOOLEAN, [true, null, false])).toEqual([true, null, false])
})

describe('integers of up to 32 bits', () => {
  test.each([
    [8, true, -128, 127],
    [8, false, 0, 255],
    [16, true, -32_768, 32_767],
    [16, false, 0, 65_535],
    [32, true, -(2 ** 31), 2 ** 31 - 1],
    [32, false, 0, 2 ** 32 - 1],
  ])('are numbers whatever the int64 option: %i bits, signed %s', async (bits, signed, lowest, highest) => {
    const values = [lowest, null, highest]
    expect(await readBack(integer(bits, signed), values, { int64: 'string' })).toEqual(values)
  })

  test('are never wrapped to fit their annotation', async () => {
    await expectFailure(readBack(integer(8, true), [128]), CorruptFileError, /column v/)
  })
})

describe('64-bit integers', () => {
  const edges = [0n, 1n, 2n ** 31n, 2n ** 32n - 1n, 2n ** 32n, SAFE, SAFE + 1n, SAFE + 2n, INT64_MAX]
  const signed = [...edges, ...edges.map(value => -value), INT64_MIN]
  const unsigned = [...edges, 2n ** 63n, 2n ** 64n - SAFE, 2n ** 64n - 1n]

  describe.each([
    ['signed', INT64, signed],
    ['unsigned', UINT64, unsigned],
  ])('%s', (_, type, values) => {
    const isSafe = (value: bigint): boolean => value <= SAFE && value >= -SAFE

    test('are bigints, however small', async () => {
      expect(await readBack(type, [...values, null])).toEqual([...values, null])
    })

    test("keep every digit as 'string'", async () => {
      expect(await readBack(type, [...values, null], { int64: 'string' })).toEqual([...values.map(String), null])
    })

    test("are exact as 'number', or throw", async () => {
      const safe = values.filter(isSafe)
      expect(await readBack(type, [...safe, null], { int64: 'number' })).toEqual([...safe.map(Number), null])
      for (const value of values.filter(each => !isSafe(each))) {
        await expectFailure(
          readBack(type, [value], { int64: 'number' }),
          InvalidArgumentError,
          new RegExp(`column v.*: ${value} `),
        )
      }
    })
  })
})

describe('floats', () => {
  const special = [0, -0, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, null]

  test.each([
    ['DOUBLE', DOUBLE, [Number.MIN_VALUE, Number.MAX_VALUE, 0.1, ...special]],
    ['FLOAT', FLOAT, [2 ** -149, 2 ** 128 - 2 ** 104, Math.fround(0.1), ...special]],
  ])('%s keeps its exact value', async (_, type, values) => {
    expect(await readBack(type, values)).toEqual(values)
  })

  test('FLOAT16 is widened', async () => {
    const stored = [0x0001, 0x7bff, 0xbe00, 0, 0x8000, 0x7e00, 0x7c00, 0xfc00].map(half => littleEndian(half, 2))
    expect(await readBack(marked(fixed(2), 'FLOAT16'), [...stored, null])).toEqual([2 ** -24, 65_504, -1.5, ...special])
  })
})

describe('decimals', () => {
  function textOf(unscaled: bigint, scale: number): string {
    const magnitude = unscaled < 0n ? -unscaled : unscaled
    const one = 10n ** BigInt(scale)
    const fraction = scale > 0 ? `.${String(one + (magnitude % one)).slice(1)}` : ''
    return `${unscaled < 0n ? '-' : ''}${magnitude / one}${fraction}`
  }

  test('are strings at the scale of the column', async () => {
    const texts = ['19.90', '0.00', '-0.05', '-1.00', null]
    expect(await readBack(decimal(9, 2, 'INT32'), texts)).toEqual(texts)
  })

  test.each([
    ['INT32', 9, 0],
    ['INT32', 9, 9],
    ['INT64', 18, 4],
    ['FIXED_LEN_BYTE_ARRAY', 2, 1],
    ['FIXED_LEN_BYTE_ARRAY', 18, 18],
    ['FIXED_LEN_BYTE_ARRAY', 19, 2],
    ['FIXED_LEN_BYTE_ARRAY', 38, 22],
    ['FIXED_LEN_BYTE_ARRAY', 39, 23],
    ['FIXED_LEN_BYTE_ARRAY', 76, 38],
    ['BYTE_ARRAY', 10, 3],
    ['BYTE_ARRAY', 38, 10],
    ['BYTE_ARRAY', 200, 100],
  ] as const)('in %s with precision %i and scale %i convert under each option', async (physical, precision, scale) => {
    const largest = 10n ** BigInt(precision) - 1n
    const edges = [
      0n,
      1n,
      127n,
      128n,
      SAFE,
      SAFE + 2n,
      INT64_MAX,
      2n ** 63n,
      2n ** 64n - 1n,
      2n ** 64n,
      2n ** 64n + 5n,
      2n ** 128n,
      largest,
    ]
    const drawn = fc.sample(fc.bigInt(0n, largest), { seed: 1, numRuns: 100 }).map((value, i) => value >> BigInt(i))
    const unscaled = [...edges, ...drawn].filter(value => value <= largest).flatMap(value => [value, -value])
    const texts = unscaled.map(value => textOf(value, scale))
    const [type, stored] = [decimal(precision, scale, physical), [null, ...texts]]
    expect(await readBack(type, stored)).toEqual(stored)
    expect(await readBack(type, stored, {}, { dictionary: 'RLE_DICTIONARY' })).toEqual(stored)
    expect(await readBack(type, stored, { decimal: 'bigint' })).toEqual([null, ...unscaled])
    expect(await readBack(type, stored, { decimal: 'number' })).toEqual([null, ...texts.map(Number)])
  })

  test('may have only the legacy annotation', async () => {
    const type = annotated(INT32, { converted_type: 'DECIMAL', precision: 5, scale: 3 })
    expect(await readBack(type, [-1250])).toEqual(['-1.250'])
  })

  test('are never cut to fit their precision', async () => {
    await expectFailure(readBack(decimal(5, 0, 'BYTE_ARRAY'), [String(2n ** 64n + 1n)]), CorruptFileError, /column v/)
  })
})
