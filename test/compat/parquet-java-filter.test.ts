import { describe, expect, test } from 'vitest'
import { Binary, FilterApi, FilterCompat } from '../../src/compat/parquet-java/index.js'
import { InvalidArgumentError } from '../../src/index.js'
import { expectFailure, range } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { builderOf, fileWriter, idsOf, readGroups } from './parquet-java-reading.js'

const {
  and,
  binaryColumn,
  booleanColumn,
  eq,
  gt,
  gtEq,
  intColumn,
  isNull,
  longColumn,
  lt,
  ltEq,
  not,
  notEq,
  notIn,
  or,
} = FilterApi
const fileOf = fileWriter()

const LITERALS = {
  INT32: (stored: Buffer) => [intColumn, stored.readInt32LE()],
  INT64: (stored: Buffer) => [longColumn, stored.readBigInt64LE()],
  FLOAT: (stored: Buffer) => [FilterApi.floatColumn, stored.readFloatLE()],
  DOUBLE: (stored: Buffer) => [FilterApi.doubleColumn, stored.readDoubleLE()],
}

const LAYOUTS: w.WriteOptions[] = [
  {},
  { rowGroupRows: 2, statistics: true, bloomBlocks: 1, dictionary: 'RLE_DICTIONARY', encodingStats: true },
  { pageSlots: 1, pageIndex: true, statistics: true },
]

// Each list is in the order that the format gives its type.
test.each([
  ['int32', w.INT32, [-(2 ** 31), -1, 0, 7]],
  ['int8', w.INT8, [-128, -1, 0, 127]],
  ['int64', w.INT64, [-(2n ** 63n), -1n, 2n ** 53n + 1n, 2n ** 63n - 1n]],
  ['uint32', w.UINT32, [0, 5, 2 ** 31, 2 ** 32 - 1]],
  ['uint64', w.UINT64, [0n, 5n, 2n ** 63n, 2n ** 64n - 1n]],
  ['date', w.DATE, ['1500-01-01', '1969-12-31', '1970-01-01', '2024-02-29']],
  ['timestamp', w.TIMESTAMP_MICROS, [-1n, 0n, 1n, 2n ** 62n]],
  ['float', w.FLOAT, [-1.5, 0, 0.1, 1 / 0]],
  ['double', w.DOUBLE, [-1.5, 0, 0.1, Number.NaN]],
  ['float16', w.FLOAT16, [-2, -0.5, 1.0009765625, 2]],
  ['string', w.STRING, ['', 'a', '\uffee', '😀']],
  ['uuid', w.UUID, ['0', '7', '8', 'f'].map(digit => digit.repeat(32))],
  ['int96', w.INT96, [-1n, 0n, 255n, 10n ** 18n]],
  ...(['INT32', 'INT64', 'BYTE_ARRAY', 'FIXED_LEN_BYTE_ARRAY'] as const).map(
    storage => [`decimal in ${storage}`, w.decimal(9, 2, storage), ['-300.00', '-0.01', '1.28', '19.99']] as const,
  ),
])('%s is compared with physical values, in its own order', async (_, type, values) => {
  const schema = [w.required('id', w.INT32), w.optional('s', w.group(w.required('x', type)))]
  const rows = [...values.map((x, id) => ({ id, s: { x } })), { id: 4 }]
  const stored = Buffer.from(type.store(values[2]))
  const [factory, value] = LITERALS[type.element.type]?.(stored) ?? [binaryColumn, Binary.fromConstantByteArray(stored)]
  const x = factory('s.x')
  const filters = [...[eq, notEq, lt, ltEq, gt, gtEq].map(compare => compare(x, value)), eq(x, null)]
  for (const layout of LAYOUTS) {
    const path = fileOf(schema, rows, layout)
    for (const schema of [undefined, 'message m { required int32 id; }']) {
      const found = await Promise.all(filters.map(async filter => idsOf(await readGroups(path, { filter, schema }))))
      expect(found).toEqual([[2], [0, 1, 3], [0, 1], [0, 1, 2], [3], [2, 3], [4]])
    }
    const [match] = await readGroups(path, { filter: filters[0] })
    expect(String(match)).toBe(String((await readGroups(path))[2]))
  }
})

describe('logic and misuse', () => {
  const schema = [
    w.required('id', w.INT32),
    w.optional('n', w.INT32),
    w.optional('ok', w.BOOLEAN),
    w.optional('price', w.decimal(9, 2, 'BYTE_ARRAY')),
    w.optional('at', w.INT96),
    w.optional('s', w.group(w.repeated('r', w.INT32))),
  ]
  const path = fileOf(schema, [{ id: 0, n: 1, ok: true }, { id: 1, n: 2, ok: false }, { id: 2 }], { statistics: true })
  const n = intColumn('n')

  test.each([
    ['notEq drops nulls', notEq(n, 1), [1]],
    ['so does not(eq)', not(eq(n, 1)), [1]],
    ['and notIn', notIn(n, new Set([1])), [1]],
    ['or(notEq, isNull) keeps them', or(notEq(n, 1), isNull(n)), [1, 2]],
    ['notEq null', notEq(n, null), [0, 1]],
    ['not(notEq null)', not(notEq(n, null)), [2]],
    ['in with a null', FilterApi.in(n, [2, null]), [1, 2]],
    ['notIn with a null', notIn(n, [2, null]), [0]],
    ['in nothing', FilterApi.in(n, []), []],
    ['not(lt)', not(lt(n, 2)), [1]],
    ['booleans', and(eq(booleanColumn('ok'), false), gt(n, 0)), [1]],
    [
      'a long chain',
      range(1000)
        .map(i => eq(n, i + 2))
        .reduce((left, right) => or(left, right)),
      [1],
    ],
  ])('%s', async (_, filter, ids) => {
    expect(idsOf(await readGroups(path, { filter }))).toEqual(ids)
  })

  test.each([
    [eq(longColumn('n'), 1), /\.parquet, column n: it is INT32, which is filtered with intColumn, not longColumn/],
    [isNull(binaryColumn('n')), /filtered with intColumn, not binaryColumn/],
    [eq(intColumn('N'), 1), /there is no column N; the nearest is n/],
    [eq(intColumn('s.r'), 1), /column s\.r: it has many values/],
    [isNull(intColumn('s')), /a group cannot be filtered/],
    [eq(binaryColumn('price'), Binary.fromString('')), /column price: a Binary of 0 bytes is no value/],
    [eq(binaryColumn('at'), Binary.fromString('2024')), /column at: a Binary of 4 bytes is no value/],
    [eq(binaryColumn('at'), Binary.fromString('2024-01-31T0')), /is no time of day/],
  ])('a filter that does not fit the file is refused (%#)', async (filter, message) => {
    await expectFailure(readGroups(path, { filter }), InvalidArgumentError, message)
  })

  test.each([
    [() => eq(n, 2 ** 31), /intColumn n must be an int/],
    [() => eq(n, 1.5), /must be an int/],
    [() => eq(n, undefined), /not undefined/],
    [() => lt(n, null), /not null/],
    [() => eq(longColumn('n'), 2 ** 53), /must be a long/],
    [() => eq(longColumn('n'), 2n ** 63n), /must be a long/],
    [() => eq(binaryColumn('price'), '19.99'), /must be a Binary/],
    [() => eq(FilterApi.doubleColumn('n'), '1'), /must be a number/],
    [() => lt(booleanColumn('ok'), true), /use eq or notEq/],
    [() => eq('n', 1), /a column must be one made by FilterApi/],
    [() => FilterApi.in(n, 1), /an array or a set/],
    [() => and(eq(n, 1)), /a predicate must be/],
    [() => FilterCompat.get(null), /a predicate must be/],
    [() => builderOf(path).withFilter(eq(n, 1)), /must be FilterCompat\.get/],
  ])('refuses %s', (misuse, message) => {
    expect(misuse).toThrow(InvalidArgumentError)
    expect(misuse).toThrow(message)
  })
})
