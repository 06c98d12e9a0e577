import fc from 'fast-check'
import { expect, test } from 'vitest'
import { InvalidArgumentError, stringify, Timestamp } from '../../src/index.js'

test.each<[string, unknown, string]>([
  ['null and booleans', [null, true, false], '[null,true,false]'],
  ['bigints with all their digits', [2n ** 64n - 1n, -(2n ** 63n)], '[18446744073709551615,-9223372036854775808]'],
  ['NaN and the infinities as strings', [Number.NaN, 1 / 0, -1 / 0], '["NaN","Infinity","-Infinity"]'],
  ['bytes in base64', [Uint8Array.of(251, 255), new Uint8Array(0), Buffer.from('foo')], '["+/8=","","Zm9v"]'],
  ['only the viewed part of a buffer', Uint8Array.of(0, 102, 0).subarray(1, 2), '"Zg=="'],
  ['a Timestamp to the nanosecond', new Timestamp(0, 1), '"1970-01-01T00:00:00.000000001Z"'],
  ['a Date', new Date(1), '"1970-01-01T00:00:00.001Z"'],
  ['a Map as pairs', { m: new Map([[1n, new Map([[Uint8Array.of(0), null]])]]) }, '{"m":[[1,[["AA==",null]]]]}'],
  ['empty containers', [[], {}, new Map()], '[[],{},[]]'],
  ['undefined as JSON does', { a: undefined, b: [undefined] }, '{"b":[null]}'],
  ['an own __proto__', JSON.parse('{"__proto__":{"a":1}}'), '{"__proto__":{"a":1}}'],
  ['a column named toJSON', { toJSON: 1n }, '{"toJSON":1}'],
  ['a lone surrogate as an escape', '\ud800', '"\\ud800"'],
])('writes %s', (_, value, json) => {
  expect(stringify(value)).toBe(json)
})

test('every finite number parses back to itself, -0 included', () => {
  const property = fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), value =>
    Object.is(JSON.parse(stringify(value)), value),
  )
  fc.assert(property, { seed: 1, numRuns: 1000, examples: [[-0], [1e21], [Number.MIN_VALUE]] })
})

test('whatever JSON can hold parses back, from one line', () => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), value => {
    expect(JSON.parse(stringify(value))).toEqual(value)
    expect(stringify(value)).not.toContain('\n')
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test.each([() => 1, Symbol('s')])('refuses what is not data', value => {
  expect(() => stringify({ value })).toThrow(InvalidArgumentError)
})
