// Which rows an expression meets, and where its results lie.

import { afterEach, describe, expect, it, vi } from 'vitest'
import { TEXT } from '../../src/compute/functions/text.js'
import { expr, InvalidArgumentError, type Scan, sum, type ValueOptions } from '../../src/index.js'
import { idsWhere, marquet, measured } from '../iceberg/tables.js'
import { times } from '../kernels/random.js'
import { field, partitionField, TableBuilder } from '../support/iceberg/index.js'
import { collect, expectFailure, range } from '../support/reading.js'
import { filtered, firstColumn } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'
import {
  annotated,
  BINARY,
  DATE,
  DOUBLE,
  decimal,
  type Field,
  FLOAT,
  FLOAT16,
  fixed,
  group,
  INT32,
  INT64,
  INT96,
  listOf,
  mapOf,
  optional,
  required,
  STRING,
  UINT32,
  UINT64,
  UUID,
  utf8,
} from '../support/writer/index.js'
import { answer, fileOf, tableOf, valuesOf } from './querying.js'

const folder = tempFolder()
afterEach(() => {
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
})

describe.each([undefined, 'RLE_DICTIONARY'] as const)('a failure, with the dictionary %s,', async dictionary => {
  const t = await tableOf(
    { n: [INT64, [0n, 3n, null, 0n, 4n, 3n]], s: [STRING, ['x', '3', null, 'x', '4', '3']] },
    { dictionary },
  )

  it.each([
    ['CASE WHEN n <> 0 THEN 10 % n END', [null, 1n, null, null, 2n, 1n]],
    ["CASE s WHEN 'x' THEN -1 ELSE CAST(s AS BIGINT) END", [-1n, 3n, null, -1n, 4n, 3n]],
    ['CASE WHEN n = 0 THEN 0 WHEN 10 % n = 1 THEN 1 END', [0n, 1n, null, 0n, null, 1n]],
    ["CASE WHEN n > 9 THEN CAST('x' AS BIGINT) + 1 % 0 ELSE 1 END", [1n, 1n, 1n, 1n, 1n, 1n]],
    ['coalesce(nullif(n, 3), CAST(s AS BIGINT))', [0n, 3n, null, 0n, 4n, 3n]],
    ['n <> 0 AND 10 % n = 1', [false, true, null, false, false, true]],
    ["s = 'x' OR CAST(s AS BIGINT) > 3", [true, false, null, true, true, false]],
    ['sum(10 % n) FILTER (WHERE n > 0)', [4n]],
  ])('is guarded against in %s', async (expression, expected) =>
    expect(await valuesOf(t, expression)).toEqual(expected),
  )

  it.each([
    ["s <> 'x' AND CAST(s AS BIGINT) = 3", [3n, 3n]],
    ["upper(s) <> 'X' AND CAST(s AS BIGINT) = 3", [3n, 3n]],
    ['NOT (n + 0 = 0 OR 10 % n = 1)', [4n]],
    ['n = 0 OR 10 % n = 2', [0n, 0n, 4n]],
  ])('is guarded against in the filter %s', async (filter, expected) => {
    for (const pushdown of [true, false]) expect((await filtered(t, filter, pushdown)).result).toEqual(expected)
    expect(await answer(t.scan().limit(9), `SELECT n FROM t WHERE ${filter}`)).toEqual(expected)
  })

  it('is raised where a row meets it, with the value', async () => {
    await expectFailure(valuesOf(t, 'CAST(s AS BIGINT)'), InvalidArgumentError, /'x' cannot be cast/)
    await expectFailure(filtered(t, '10 % n = 1'), InvalidArgumentError, /10 % 0 is a division by zero/)
  })
})

it('evaluates each entry of a dictionary once', async () => {
  const evaluate = vi.spyOn(TEXT.upper, 'evaluate')
  const t = await tableOf({ s: [STRING, times(5000, i => 'abc'[i % 3])] }, { dictionary: 'RLE_DICTIONARY' })
  const results = await answer(t, "SELECT upper(s || 'x') FROM t", { batchSize: 100, threads: 1 })
  expect(results).toEqual(times(5000, i => `${'ABC'[i % 3]}X`))
  expect(evaluate.mock.calls.map(([frame]) => frame.length)).toEqual([3])
})

it('leaves nothing under a null for a sum to add', async () => {
  const point = group(required('x', INT32))
  const t = await tableOf({
    n: [INT32, [5, null, 7]],
    f: [DOUBLE, [null, 2, 4]],
    points: [listOf(optional('element', point)), [[{ x: 9 }], [], [null, { x: 1 }]]],
  })
  const sums = { 'n + 1': 14n, '8 / f': 6, 'n + f': 11, '0.5 + n': '13.0', 'points[1].x': 9n, 'nullif(n, 5)': 7n }
  for (const [argument, total] of Object.entries(sums)) expect(await valuesOf(t, `sum(${argument})`)).toEqual([total])
})

const clock = (unit: string, type: typeof INT32 | typeof INT64) =>
  annotated(type, { logicalType: { TIME: { isAdjustedToUTC: false, unit: { [unit]: {} } } } })
const uuid = (digit: string): string => `${digit.repeat(8)}-0000-0000-0000-000000000000`

it.each<[string, Field['type'], unknown[], ValueOptions?]>([
  ['FLOAT16', FLOAT16, [-1.5, 2]],
  ['FLOAT', FLOAT, [0.25, Number.NaN]],
  ['uint32', UINT32, [1, 2 ** 32 - 1]],
  ['uint64', UINT64, [1n, 2n ** 64n - 1n]],
  ['a decimal of three words', decimal(50, 1, 'BYTE_ARRAY'), [`-${'9'.repeat(49)}.5`, '0.5']],
  ['TIME in milliseconds', clock('MILLIS', INT32), [1, 3_600_000]],
  ['TIME in nanoseconds', clock('NANOS', INT64), [1n, 2n]],
  ['INT96 in a zone', INT96, [0n, 10n ** 18n], { int96Zone: 'Asia/Tokyo' }],
  ['UUID', UUID, [uuid('1'), uuid('f')]],
  ['JSON', annotated(STRING, { converted_type: 'JSON', logicalType: { JSON: {} } }), ['[1]', '{}'], { json: 'parse' }],
  ['fixed-length binary', fixed(1), [Uint8Array.of(1), Uint8Array.of(255)]],
  ['binary as text', BINARY, [utf8('a'), utf8('é')], { binary: 'string' }],
])('chooses, compares and picks %s', async (_, type, [low, high], values) => {
  const t = await tableOf(
    {
      a: [type, [low, null, high]],
      b: [type, [high, high, high]],
      list: [listOf(optional('element', type)), [[low], [], [high, low]]],
    },
    { dictionary: 'RLE_DICTIONARY', statistics: true, rowGroupRows: 2 },
    { values },
  )
  const [first, , last] = await valuesOf(t, 'a')
  expect(await valuesOf(t, 'coalesce(a, b)')).toEqual([first, last, last])
  expect(await valuesOf(t, 'nullif(b, a)')).toEqual([last, last, null])
  expect(await valuesOf(t, 'list[1]')).toEqual([first, null, last])
  expect(await valuesOf(t, 'a < b AND a = list[1]')).toEqual([true, null, false])
  expect(await valuesOf(t, 'list_contains(list, b)')).toEqual([false, false, true])
  expect(await valuesOf(t, 'max(a) FILTER (WHERE a <> b)')).toEqual([first])
  expect(await answer(t, 'SELECT a FROM t WHERE coalesce(a, b) < b')).toEqual([first])
  expect(await answer(t, 'SELECT a FROM t GROUP BY a HAVING a >= min(b)')).toEqual([last])
})

it('reads binary as text wherever it lies, if that is asked for', async () => {
  const bytes = utf8('é')
  const t = await tableOf(
    {
      a: [BINARY, [bytes]],
      list: [listOf(required('element', BINARY)), [[bytes]]],
      byName: [mapOf(required('key', BINARY), required('value', BINARY)), [new Map([[bytes, bytes]])]],
      one: [group(required('a', BINARY)), [{ a: bytes }]],
    },
    {},
    { values: { binary: 'string' } },
  )
  for (const text of ['a', 'list[1]', "byName['é']", 'one.a', "one['a']"])
    expect(await valuesOf(t, `upper(${text})`), text).toEqual(['É'])
})

it('takes the parts of an INT96 from its wall clock', async () => {
  const t = await tableOf({ a: [INT96, [0n]] }, {}, { values: { int96Zone: 'Asia/Tokyo' } })
  expect(await valuesOf(t, "hour(a) || ' ' || CAST(a AS DATE)")).toEqual(['0 1970-01-01'])
})

describe('nested values', async () => {
  const code = Uint8Array.of(1, 2)
  const item = { x: 1, code, tags: ['a'] }
  const type = group(
    required('x', INT32),
    required('code', fixed(2)),
    required('tags', listOf(required('element', STRING))),
  )
  const t = await tableOf({
    items: [listOf(optional('element', type)), [[item, null], [], null, [null, item]]],
    byName: [mapOf(required('key', STRING), optional('value', type)), [{ a: item }, {}, null, { a: null, b: item }]],
    one: [type, [item, null, null, item]],
  })

  describe.each([
    ['a file', t.scan()],
    ['a scan', t.scan().limit(4)],
  ])('of %s', (_, source) => {
    it.each([
      ['len(items)', [2n, 0n, null, 2n]],
      ['len(byName)', [1n, 0n, null, 2n]],
      ['len(one.tags)', [1n, null, null, 1n]],
      ['items IS NULL', [false, false, true, false]],
      ['one IS NULL', [false, true, true, false]],
      ['items[1] IS NULL', [false, true, true, true]],
      ['items[-1]', [null, null, null, item]],
      ['items[1].code', [code, null, null, null]],
      ['items[1].tags', [['a'], null, null, null]],
      ["byName['a']", [item, null, null, null]],
      ["byName['b'].tags[1]", [null, null, null, 'a']],
      ["one['code']", [code, null, null, code]],
      ['one AS other', [item, null, null, item]],
      ["list_contains(items[2].tags, 'a')", [null, null, null, true]],
      ['CASE WHEN len(items) > 0 THEN items[2].x END', [null, null, null, 1]],
    ])('give %s', async (expression, expected) =>
      expect(await answer(source, `SELECT ${expression} FROM t`)).toEqual(expected),
    )
  })

  it('can be read further once they are computed', async () => {
    const firsts = t.scan().select({ first: expr`items[1]` })
    expect(await firstColumn(firsts.select('first.x'))).toEqual([1, null, null, null])
    expect(await answer(firsts, 'SELECT first.code FROM t')).toEqual([code, null, null, null])
    expect(await answer(firsts, 'SELECT len(first.tags) FROM t WHERE first IS NOT NULL')).toEqual([1n])
  })
})

describe.each([1, 2])('results on %i threads', threads => {
  const ids = range(3000)
  const columns = { n: [INT64, ids.map(BigInt)], s: [STRING, ids.map(id => `s${id % 7}`)] } as const
  const expected = ids.map(id => {
    const [n, s] = [BigInt(id), `s${id % 7}`]
    return {
      n,
      s,
      same: n,
      cast: n,
      text: s,
      twice: 2n * n,
      upper: s.toUpperCase(),
      label: id % 2 ? 'odd' : 'even',
      one: 1n,
    }
  })

  it.each([undefined, 'RLE_DICTIONARY'] as const)('outlive their batch, and may share a column', async dictionary => {
    vi.stubEnv('MARQUET_FORCE_THREADS', '1')
    const { expr, open } = marquet
    const path = folder.write(`${threads}-${dictionary}.parquet`, fileOf(columns, { dictionary, rowGroupRows: 700 }))
    const scan = (await open(path)).scan({ threads, batchSize: 200 }).select('n', 's', {
      same: expr`n`,
      cast: expr`coalesce(n, 0)`,
      text: expr`coalesce(s, '')`,
      twice: expr`n + n`,
      upper: expr`upper(s)`,
      label: expr`CASE n % 2 WHEN 1 THEN 'odd' ELSE 'even' END`,
      one: expr`2 - 1`,
    })
    expect((await collect(scan.batches())).flatMap(batch => batch.toRows())).toEqual(expected)
    const reused: unknown[] = []
    for await (const batch of scan.batches({ reuse: true })) reused.push(...batch.toRows())
    expect(reused).toEqual(expected)
  })
})

describe('statistics', () => {
  const day = (i: number): string => new Date(Date.UTC(2020, 0, 1 + i)).toISOString().slice(0, 10)
  const columns = { n: [INT32, range(1000)], d: [DATE, times(1000, day)] } as const

  it.each([
    ['n * 2 + 1 = 501', [250]],
    ['1000 - n < 3', [998, 999]],
    ['n / 4 = 100', [400]],
    ["year(d + INTERVAL 1 DAY) = 2021 AND date_trunc('year', d) = DATE '2020-01-01'", [365]],
    ['n < 1 + 1 OR coalesce(n, 0) > 998', [0, 1, 999]],
  ])('skip row groups and pages through %s', async (filter, expected) => {
    const groups = await filtered(await tableOf(columns, { statistics: true, rowGroupRows: 100 }), filter)
    expect(groups.result).toEqual(expected)
    expect(groups.rowGroupsRead).toBeLessThanOrEqual(2)
    const pages = await filtered(await tableOf(columns, { statistics: true, pageIndex: true, pageSlots: 100 }), filter)
    expect(pages.result).toEqual(expected)
    expect(pages.pagesRead).toBeLessThanOrEqual(4)
  })
})

describe('an Iceberg table', () => {
  const fields = [field(1, 'id', 'int'), field(2, 'text', 'string')]

  it('computes nothing of a deleted row', async () => {
    const table = new TableBuilder({ fields })
    const texts = ['1', 'by position', '3', 'by key', '5']
    const file = table.dataFile(texts.map((text, i) => ({ id: i + 1, text })))
    table.commit({ add: [file] })
    table.commit({ add: [table.positionDeletes([[file, [1]]]), table.equalityDeletes([1], [{ id: 4 }])] })
    const number = marquet.expr`CAST(text AS BIGINT)`
    const total = (scan: Scan) => scan.where('CAST(text AS BIGINT) > 1').aggregate({ total: sum(number) })
    expect((await measured(table, total)).result).toEqual({ total: 8n })
    expect((await measured(table, scan => firstColumn(scan.select({ number })))).result).toEqual([1n, 3n, 5n])
  })

  it.each([
    ["upper(text) = 'B'", [10, 11]],
    ["coalesce(text, 'none') = 'none'", [20, 21]],
    ['id * 2 < 3', [0, 1]],
  ])('opens only the file that %s leaves', async (filter, expected) => {
    const table = new TableBuilder({ fields, partitionBy: [partitionField(2, 'identity')] })
    const fileFor = (text: string | null, i: number) =>
      table.dataFile(
        [10 * i, 10 * i + 1].map(id => ({ id, text })),
        { partition: [text] },
      )
    table.commit({ add: ['a', 'b', null].map(fileFor) })
    expect(await idsWhere(table, filter)).toMatchObject({ result: expected, filesRead: 1 })
  })
})
