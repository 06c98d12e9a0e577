import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { CorruptFileError, InvalidArgumentError } from '../../src/index.js'
import { expectFailure, range } from '../support/reading.js'
import {
  annotated,
  BINARY,
  concat,
  fixed,
  INT32,
  littleEndian,
  STRING,
  UUID,
  utf8,
  type WriteOptions,
} from '../support/writer/index.js'
import { JSON_TEXT, marked, readBack } from './columns.js'

/** Text that is written as bytes, valid or not. */
const RAW_TEXT = annotated(BINARY, STRING.element)
const INTERVAL_CODE = 21

describe.each<[string, WriteOptions]>([
  ['plain', {}],
  ['dictionary', { dictionary: 'RLE_DICTIONARY' }],
])('in %s pages', (_, layout) => {
  test('text keeps byte order marks, NULs and characters of every length', async () => {
    const texts = ['\ufefffirst', '', null, 'größe', '\ufeff', '日本語', '🦆a🦆', 'a\0b', '\ufffd', '', 'last']
    expect(await readBack(STRING, texts, {}, layout)).toEqual(texts)
  })

  test('any text reads back, also past the size that is decoded at once', async () => {
    const texts = fc.sample(fc.option(fc.string({ unit: 'binary', maxLength: 40, size: 'max' })), {
      seed: 1,
      numRuns: 2000,
    })
    texts.splice(1000, 0, 'é'.repeat(50_000), ...range(2000).map(n => `ascii ${n}`.padEnd(50)))
    expect(await readBack(STRING, texts, {}, layout)).toEqual(texts)
  })

  test.each([
    ['a stray byte', [[0x61, 0xff, 0x62]], ['a\ufffdb']],
    ['an overlong form', [[0xc0, 0xaf]], ['\ufffd\ufffd']],
    ['a surrogate', [[0xed, 0xa0, 0x80]], ['\ufffd\ufffd\ufffd']],
    ['a character split over two values', [[0xc3], [0xa9]], ['\ufffd', '\ufffd']],
    ['a character split around an empty value', [[0xe2, 0x82], [], [0xac]], ['\ufffd', '', '\ufffd']],
  ])('%s is an error, or replaced on request', async (_, pieces, replaced) => {
    const stored = [utf8('é'), ...pieces.map(piece => Uint8Array.from(piece)), utf8('z')]
    await expectFailure(readBack(RAW_TEXT, stored, {}, layout), CorruptFileError, /column v.*UTF-8.*invalidText/)
    await expectFailure(readBack(BINARY, stored, { binary: 'string' }, layout), InvalidArgumentError, /UTF-8/)
    const expected = ['é', ...replaced, 'z']
    expect(await readBack(RAW_TEXT, stored, { invalidText: 'replace' }, layout)).toEqual(expected)
    expect(await readBack(BINARY, stored, { binary: 'string', invalidText: 'replace' }, layout)).toEqual(expected)
  })

  test.each([
    ['of varying length', BINARY, ['ab', '', '\ufeffé', 'ab']],
    ['of fixed length', fixed(3), ['abc', '\ufeff', 'é\0', 'abc']],
  ])('binary %s is a Uint8Array, or text on request', async (_, type, texts) => {
    const stored = [null, ...texts.map(utf8)]
    expect(await readBack(type, stored, {}, layout)).toStrictEqual(stored)
    expect(await readBack(type, stored, { binary: 'string' }, layout)).toEqual([null, ...texts])
  })

  test('each binary value has a buffer of its own', async () => {
    const [first, second] = (await readBack(BINARY, [utf8('ab'), utf8('ab')], {}, layout)) as Uint8Array[]
    new Uint8Array(first.buffer).fill(0)
    expect(second).toEqual(utf8('ab'))
  })

  test("JSON is text, or under 'parse' a value that no other row shares", async () => {
    const texts = ['{"a": [1, null]}', '{"a": [1, null]}', '"é"', 'null', null]
    expect(await readBack(JSON_TEXT, texts, {}, layout)).toEqual(texts)
    const parsed = await readBack(JSON_TEXT, texts, { json: 'parse' }, layout)
    expect(parsed).toEqual([{ a: [1, null] }, { a: [1, null] }, 'é', null, null])
    expect(parsed[0]).not.toBe(parsed[1])
  })
})

test("broken JSON is an error only under 'parse'", async () => {
  expect(await readBack(JSON_TEXT, ['{'])).toEqual(['{'])
  await expectFailure(readBack(JSON_TEXT, ['{'], { json: 'parse' }), CorruptFileError, /column v.*JSON/)
  expect(await readBack(STRING, ['{'], { json: 'parse' })).toEqual(['{'])
})

test('an ENUM is text', async () => {
  expect(await readBack(marked(STRING, 'ENUM'), ['RED'])).toEqual(['RED'])
})

test.each(['BSON', 'FUTURE'] as const)('bytes annotated %s stay bytes', async marker => {
  expect(await readBack(marked(BINARY, marker), [utf8('abc')])).toStrictEqual([utf8('abc')])
})

test('a UUID is lower-case text, whatever the binary option', async () => {
  const uuids = ['f81d4fae-7dec-11d0-a765-00a0c91e6bf6', null, '00000000-0000-0000-0000-000000000001']
  expect(await readBack(UUID, uuids)).toEqual(uuids)
  expect(await readBack(UUID, uuids, { binary: 'string' })).toEqual(uuids)
})

test('an INTERVAL has three unsigned parts', async () => {
  const stored = concat([1, 2 ** 31, 2 ** 32 - 1].map(part => littleEndian(part, 4)))
  expect(await readBack(annotated(fixed(12), { converted_type: INTERVAL_CODE }), [null, stored])).toEqual([
    null,
    { months: 1, days: 2 ** 31, milliseconds: 2 ** 32 - 1 },
  ])
})

test('a NULL column holds nulls', async () => {
  expect(await readBack(marked(INT32, 'UNKNOWN'), [null, null])).toEqual([null, null])
})
