import { text as textOf } from 'node:stream/consumers'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import {
  CorruptFileError,
  LimitExceededError,
  MarquetError,
  type OpenOptions,
  open,
  stringify,
  Timestamp,
  UnsupportedError,
} from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { parseVariant } from '../support/parsing.js'
import { expectFailure, range, readValues } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { array, int8, int64, metadata, NULL, object, primitive, text, variant } from './encoding.js'

const folder = tempFolder()
const le = w.littleEndian
const fileWith = (value: Uint8Array, names = metadata(['a', 'b'])) =>
  fileOf(w.optional('v', variant()), [{ metadata: names, value }])
const jsonOf = async (file: string | Uint8Array, options?: OpenOptions) =>
  textOf((await open(file, options)).scan().jsonLines())

const MICROS = 1_706_708_700_123_456n
const NANOS = -1n
const UUID = 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'
const instant = (isUtc: boolean) => new Timestamp(1_706_708_700, 123_456_000, isUtc)

describe('scalars', () => {
  it('follow the `values` option in JSON Lines', async () => {
    const file = fileWith(int64(2n ** 53n + 1n))
    expect(await jsonOf(file, { values: { int64: 'string' } })).toBe('{"v":"9007199254740993"}\n')
  })

  it.each<[string, Uint8Array, unknown]>([
    ['null', NULL, null],
    ['true', primitive(1), true],
    ['false', primitive(2), false],
    ['-128', int8(-128), -128],
    ['-300', primitive(4, le(-300, 2)), -300],
    ['-2147483648', primitive(5, le(-(2 ** 31), 4)), -(2 ** 31)],
    ['9223372036854775807', int64(2n ** 63n - 1n), 2n ** 63n - 1n],
    ['-0.0', primitive(7, w.DOUBLE.store(-0)), -0],
    ['"Infinity"', primitive(7, w.DOUBLE.store(Number.POSITIVE_INFINITY)), Number.POSITIVE_INFINITY],
    ['1.5', primitive(14, w.FLOAT.store(1.5)), 1.5],
    ['"-19.90"', primitive(8, [2], le(-1990, 4)), '-19.90'],
    ['"9007199254740993"', primitive(9, [0], le(2n ** 53n + 1n, 8)), '9007199254740993'],
    [`"-0.${'9'.repeat(38)}"`, primitive(10, [38], le(1n - 10n ** 38n, 16)), `-0.${'9'.repeat(38)}`],
    ['"1969-12-31"', primitive(11, le(-1, 4)), '1969-12-31'],
    ['"2024-01-31T13:45:00.123456Z"', primitive(12, le(MICROS, 8)), instant(true)],
    ['"2024-01-31T13:45:00.123456"', primitive(13, le(MICROS, 8)), instant(false)],
    ['"1969-12-31T23:59:59.999999999Z"', primitive(18, le(NANOS, 8)), new Timestamp(-1, 999_999_999)],
    ['"1969-12-31T23:59:59.999999999"', primitive(19, le(NANOS, 8)), new Timestamp(-1, 999_999_999, false)],
    ['"00:00:01.000002"', primitive(17, le(1_000_002, 8)), '00:00:01.000002'],
    ['"AP8="', primitive(15, w.lengthPrefixed([0, 255])), Uint8Array.of(0, 255)],
    [`"${'é'.repeat(40)}"`, primitive(16, w.lengthPrefixed(w.utf8('é'.repeat(40)))), 'é'.repeat(40)],
    ['""', text(''), ''],
    ['"a\\"\\\\\\n"', text('a"\\\n'), 'a"\\\n'],
    [`"${UUID}"`, primitive(20, w.UUID.store(UUID)), UUID],
  ])('reads %s', async (json, bytes, value) => {
    expect(await readValues(fileWith(bytes))).toEqual([value])
    expect(await jsonOf(fileWith(bytes))).toBe(`{"v":${json}}\n`)
  })

  it('follows the options', async () => {
    const items = [int64(5n), primitive(8, [1], le(15, 4)), primitive(12, le(MICROS, 8)), primitive(11, le(3, 4))]
    const file = fileWith(array([...items, primitive(15, w.lengthPrefixed(w.utf8('hi'))), Uint8Array.of(5, 0xff)]))
    const values = { int64: 'number', decimal: 'number', timestamp: 'date', date: 'number', binary: 'string' } as const
    expect(await readValues(file, { values: { ...values, invalidText: 'replace' } })).toEqual([
      [5, 1.5, new Date('2024-01-31T13:45:00.123Z'), 3, 'hi', '\ufffd'],
    ])
    await expect(readValues(fileWith(int64(2n ** 60n)), { values })).rejects.toThrow(/column v.*past 2\^53/)
  })
})

describe('objects and arrays', () => {
  it.each([1, 2, 3, 4])('reads numbers of %i bytes, and values in any order', async size => {
    const widths = { offset: size, id: size, isLarge: size % 2 === 0 }
    const inner = array([int8(1), array([], widths)], widths)
    const value = object([1, 0], [text('x'), inner], { ...widths, offsets: [2, 0, 2 + inner.length] })
    const file = fileWith(value, metadata(['é"', 'a'], size))
    expect(await readValues(file)).toEqual([{ a: [1, []], 'é"': 'x' }])
    expect(await jsonOf(file)).toBe('{"v":{"a":[1,[]],"é\\"":"x"}}\n')
  })

  it('takes names out of order, and metadata that ends after its count of none', () => {
    expect(parseVariant(metadata(['a', 'b']), object([1, 0], [int8(1), int8(2)]))).toEqual({ b: 1, a: 2 })
    expect(parseVariant(Uint8Array.of(1, 0), int8(34))).toBe(34)
  })

  it('keeps __proto__ as data', async () => {
    const file = fileWith(object([0], [object([1], [int8(1)])]), metadata(['__proto__', 'isAdmin']))
    const [value] = await readValues(file)
    expect(Object.getPrototypeOf(value)).toBe(Object.prototype)
    expect(stringify(value)).toBe('{"__proto__":{"isAdmin":1}}')
  })

  it.each([true, false])('gives each row its own names, with dictionary: %s', async dictionary => {
    const rows = range(50).map(i => ({ metadata: metadata([i % 2 ? 'Aa' : 'BB']), value: object([0], [int8(i)]) }))
    const file = fileOf(w.required('v', variant()), rows, dictionary ? { dictionary: 'RLE_DICTIONARY' } : {})
    expect(await readValues(file, { batchSize: 7 })).toEqual(range(50).map(i => ({ [i % 2 ? 'Aa' : 'BB']: i })))
  })
})

describe('an invalid variant', () => {
  const huge = 2 ** 32 - 1
  it.each<[string, RegExp, Uint8Array, Uint8Array?]>([
    ['no bytes', /runs past the end/, new Uint8Array(0)],
    ['a cut number', /runs past the end/, int64(1n).subarray(0, 8)],
    ['a cut string', /runs past the end/, text('abc').subarray(0, 3)],
    ['a huge string', /runs past the end/, primitive(16, le(huge, 4))],
    ['a huge array', /runs past the end/, w.concat([[0x13], le(huge, 4), [0, 0]])],
    ['a huge object', /runs past the end/, w.concat([[0x7e], le(huge, 4), [0, 0]])],
    ['an element that runs into the next', /runs past the end/, array([[3 << 2], NULL])],
    ['elements that share a value', /runs past the end/, array([NULL], { offsets: [0, 0, 1] })],
    ['fields that share a value', /values overlap/, object([0, 1], [NULL], { offsets: [0, 0, 1] })],
    ['a field outside its object', /runs past the end/, array([object([0], [NULL], { offsets: [1, 1] }), NULL])],
    ['a name that is not there', /name 2, but its metadata has 2/, object([2], [NULL])],
    ['one name twice', /two fields named "a"/, object([0, 1, 2], [NULL, NULL, NULL]), metadata(['a', 'b', 'a'])],
    ['a scale past 38', /scale 39/, primitive(8, [39], le(1, 4))],
    ['a time past midnight', /not a time of day/, primitive(17, le(-1, 8))],
    ['a string that is not UTF-8', /not valid UTF-8/, Uint8Array.of(5, 0xff)],
    ['a name that is not UTF-8', /not valid UTF-8/, object([0], [NULL]), Uint8Array.of(1, 1, 0, 1, 0xff)],
    ['no metadata', /metadata is cut short/, NULL, new Uint8Array(0)],
    ['metadata of version 0', /version 0/, NULL, Uint8Array.of(0, 0, 0)],
    ['cut metadata', /metadata is cut short/, NULL, metadata(['abc']).subarray(0, 6)],
    ['a huge dictionary', /metadata is cut short/, NULL, w.concat([[0xc1], le(huge, 4), le(0, 4)])],
    ['names that overlap', /names in its metadata overlap/, NULL, Uint8Array.of(1, 3, 0, 1, 0, 1, 0x61)],
  ])('is an error that names its place: %s', async (_, reason, value, names) => {
    const path = folder.write('bad.parquet', fileWith(value, names))
    const message = new RegExp(`bad.parquet, column v, row group 0: .*${reason.source}`)
    await expectFailure(readValues(path), CorruptFileError, message)
    await expectFailure(jsonOf(path), CorruptFileError, message)
  })

  it('is told from one of a later version', async () => {
    await expectFailure(readValues(fileWith(primitive(21))), UnsupportedError, /unknown type 21/)
    await expectFailure(readValues(fileWith(NULL, Uint8Array.of(2, 0, 0))), UnsupportedError, /version 2/)
  })

  it('cannot double at each level', () => {
    let value = NULL
    for (const _ of range(100)) value = object([0, 1], [value], { offset: 2, offsets: [0, 0, value.length] })
    expect(() => parseVariant(metadata(['a', 'b']), value)).toThrow(/values overlap/)
  })

  it('cannot repeat a long name without end', async () => {
    const objects = array(new Array(200).fill(object([0], [NULL])), { offset: 2 })
    const file = fileWith(objects, metadata(['x'.repeat(2000)], 2))
    expect(await readValues(file, { limits: { memoryBytes: 1.6e6 } })).toHaveLength(1)
    await expectFailure(
      jsonOf(file, { limits: { memoryBytes: 1.5e6 } }),
      LimitExceededError,
      /variant's names.*memoryBytes/,
    )
  })

  it('nests no deeper than limits.schemaDepth', async () => {
    const nested = (depth: number) => fileWith(range(depth).reduce(inner => array([inner], { offset: 2 }), NULL))
    const limits = { schemaDepth: 1000 }
    expect(await jsonOf(nested(1000), { limits })).toBe(`{"v":${'['.repeat(1000)}null${']'.repeat(1000)}}\n`)
    expect(await readValues(nested(256))).toHaveLength(1)
    await expectFailure(readValues(nested(257)), LimitExceededError, /column v.*limits.schemaDepth allows \(256\)/)
    await expectFailure(jsonOf(nested(1001), { limits }), LimitExceededError, /column v.*allows \(1000\)/)
  })

  it('gives a value or a MarquetError, whichever bytes are changed', () => {
    const value = object([0, 1], [array([int64(1n), text('abc'), primitive(8, [1], le(5, 4))]), object([0], [NULL])])
    const changes = fc.array(fc.tuple(fc.boolean(), fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 })
    const survives = fc.property(changes, edits => {
      const parts = [metadata(['a', 'b']), value.slice()] as const
      for (const [inValue, at, byte] of edits) parts[Number(inValue)][at % parts[Number(inValue)].length] = byte
      try {
        stringify(parseVariant(...parts))
        return true
      } catch (error) {
        return error instanceof MarquetError
      }
    })
    fc.assert(survives, { seed: 1, numRuns: 5000 })
  })
})
