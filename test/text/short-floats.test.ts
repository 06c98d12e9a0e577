import { expect, test } from 'vitest'
import { withShortFloats } from '../../src/text/short-floats.js'
import { float16Of, roundToFloat16 } from '../../src/vector/numbers.js'

const short = (value: number, bits: 16 | 32 | 64): unknown => withShortFloats(value, { type: { kind: 'float', bits } })

test.each([0.1, -19.99, 16_777_216, 1e10, 3.4028235e38, 1e-45, -0, Number.NaN, Number.NEGATIVE_INFINITY])(
  'a FLOAT of %d is spelled so',
  value => expect(short(Math.fround(value), 32)).toBe(value),
)

test('a double keeps all its digits', () => expect(short(Math.fround(0.1), 64)).toBe(0.10000000149011612))

test('every FLOAT16 reads back from its spelling', () => {
  expect([0.0999755859375, 65_504].map(value => short(value, 16))).toEqual([0.1, 65_504])
  const values = Array.from({ length: 0x7c00 }, (_, bits) => float16Of(bits))
  expect(values.filter(value => roundToFloat16(short(value, 16) as number) !== value)).toEqual([])
})
