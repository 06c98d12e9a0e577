import { describe, expect, it } from 'vitest'
import { times } from '../kernels/random.js'
import { field, partitionField, structType, TableBuilder } from '../support/iceberg/index.js'
import { idsOf, idsWhere, marquet, measured, opened } from './tables.js'

const { count, min } = marquet
const ID = field(1, 'id', 'int')
const micros = (text: string) => BigInt(Date.parse(`${text}Z`)) * 1000n

/** A file, and a manifest, for each value. Only their partitions can prune them. */
function partitioned(type: string, transform: string, files: [value: unknown, partition: unknown][]) {
  const table = new TableBuilder({
    fields: [ID, field(2, 'v', type)],
    partitionBy: [partitionField(2, transform)],
    formatVersion: 3,
  })
  const add = files.map(([v, partition], id) => table.dataFile([{ id, v }], { partition: [partition], metrics: false }))
  table.commit({ add, manifestEntries: 1 })
  return table
}

describe('partitions', () => {
  it("find -128 units in the specification's bucket, and in PyIceberg's", async () => {
    const table = partitioned(
      'decimal(9,2)',
      'bucket[1000003]',
      [98876, 54_401, 7].map(bucket => ['-1.28', bucket]),
    )
    expect((await idsWhere(table, 'v = -1.28')).result).toEqual([0, 1])
  })

  // The hashes are those of the specification's appendix B.
  it.each([
    ['int', 34, '34', 2017239379],
    ['long', 34n, '34', 2017239379],
    ['decimal(9,2)', '14.20', '14.2', -500754589],
    ['decimal(38,2)', '14.20', '14.2', -500754589],
    ['date', '2017-11-16', "'2017-11-16'", -653330422],
    ['time', 81_068_000_000n, "'22:31:08'", -662762989],
    ['timestamp', micros('2017-11-16T22:31:08'), "'2017-11-16T22:31:08'", -2047944441],
    ['timestamp_ns', micros('2017-11-16T22:31:08') * 1000n + 1001n, "'2017-11-16T22:31:08.000001001'", -1207196810],
    ['string', 'iceberg', "'iceberg'", 1210000089],
    ['uuid', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', "'f79c3e09-677c-4bbd-a479-3f349cb785e7'", 1488055340],
    ['binary', Uint8Array.of(0, 1, 2, 3), "'\x00\x01\x02\x03'", -188683207],
  ])('find the bucket of a %s', async (type, value, literal, hash) => {
    const bucket = (hash & 0x7fffffff) % 1_000_003
    const table = partitioned(type, 'bucket[1000003]', [
      [value, bucket - 1],
      [value, bucket],
      [value, bucket + 1],
      [null, null],
    ])
    expect(await idsWhere(table, `v = ${literal}`)).toMatchObject({ result: [1], filesRead: 1 })
    expect(await idsWhere(table, `v >= ${literal}`)).toMatchObject({ result: [0, 1, 2], filesRead: 3 })
  })

  it.each([
    ['year', '2023-12-31T23:59:59.999', 53, '2024-01-01T00:00:00'],
    ['month', '2024-02-29T23:59:59.999', 649, '2024-03-01T00:00:00'],
    ['day', '1970-01-03T23:59:59.999', 2, '1970-01-04T00:00:00'],
    ['hour', '1970-01-01T05:59:59.999', 5, '1970-01-01T06:00:00'],
  ])('end exactly with their %s', async (transform, last, period, next) => {
    const table = partitioned('timestamp', transform, [
      [micros(last), period],
      [micros(next), period + 1],
    ])
    expect(await idsWhere(table, `v < '${next}'`)).toMatchObject({ result: [0], filesRead: 1 })
    expect(await idsWhere(table, `v >= '${next}'`)).toMatchObject({ result: [1], filesRead: 1 })
    const counted = await measured(table, scan => scan.where(`v >= '${next}'`).aggregate({ n: count() }))
    expect(counted).toMatchObject({ result: { n: 1 }, filesRead: 0 })
  })

  it('allow for old writers, which put times before 1970 one period late', async () => {
    const table = partitioned('timestamp', 'day', [
      [micros('1969-12-31T10:00:00'), 0],
      [micros('1969-12-30T10:00:00'), -1],
    ])
    expect(await idsOf(table, "v < '1970-01-01'")).toEqual([0, 1])
    expect(await idsOf(table, "v >= '1969-12-31'")).toEqual([0])
  })

  it('allow for a truncation that wrapped around', async () => {
    expect(await idsOf(partitioned('int', 'truncate[10]', [[-(2 ** 31), 2 ** 31 - 2]]), 'v < 0')).toEqual([0])
  })

  it('prune by a truncated text and decimal, a pattern, and nothing unknown', async () => {
    const texts = partitioned('string', 'truncate[2]', [
      ['é', 'é'],
      ['ééx', 'éé'],
      ['z', 'z'],
    ])
    expect(await idsWhere(texts, "v = 'ééx'")).toMatchObject({ result: [1], filesRead: 1 })
    const prices = partitioned('decimal(20,2)', 'truncate[50]', [
      ['-0.01', '-0.50'],
      ['0.49', '0.00'],
    ])
    expect(await idsWhere(prices, 'v < 0')).toMatchObject({ result: [0], filesRead: 1 })
    const names = partitioned('string', 'identity', [
      ['ab', 'ab'],
      ['ba', 'ba'],
    ])
    expect(await idsWhere(names, "v LIKE '%a'")).toMatchObject({ result: [1], filesRead: 1 })
    expect(await idsOf(partitioned('int', 'zorder', [[1, null]]), 'v = 1')).toEqual([0])
    expect(await idsOf(partitioned('int', 'void', [[1, null]]), 'v = 1')).toEqual([0])
  })

  it('skip whole manifests, unless that is switched off', async () => {
    const table = partitioned(
      'int',
      'identity',
      times(5, v => [v, v]),
    )
    const plan = await (await opened(table)).scan().where('v = 3').explain()
    expect(plan).toMatchObject({
      manifests: { read: 1, skipped: 4 },
      skipped: { partitions: { files: 4, bytes: null } },
      read: { files: 1 },
    })
    expect(String(plan)).toContain('Manifests: 1 read, 4 skipped')
    expect(await idsWhere(table, 'v = 3', { pushdown: { partitions: false } })).toMatchObject({
      result: [3],
      filesRead: 5,
    })
  })

  it('answer grouped counts and their own extremes', async () => {
    const table = partitioned('int', 'identity', [
      [4, 4],
      [4, 4],
      [null, null],
    ])
    const { result, filesRead } = await measured(table, scan =>
      scan.aggregate({ n: count(), least: min('v') }, { groupBy: ['v'] }),
    )
    expect(new Set(result)).toEqual(
      new Set([
        { v: 4, n: 2, least: 4 },
        { v: null, n: 1, least: null },
      ]),
    )
    expect(filesRead).toBe(0)
  })
})

describe('metrics', () => {
  function tens(options = {}) {
    const table = new TableBuilder({ fields: [ID] })
    table.commit({
      add: times(5, file =>
        table.dataFile(
          times(10, i => ({ id: 10 * file + i })),
          options,
        ),
      ),
      manifestEntries: 2,
    })
    return table
  }
  const ids = async scan => (await scan.toArray()).map(({ id }) => id)

  it('rule files out, and count those that they rule in', async () => {
    expect(await idsWhere(tens(), 'id IN (5, 45)')).toMatchObject({ result: [5, 45], filesRead: 2 })
    expect(await measured(tens(), scan => scan.where('id >= 15').aggregate({ n: count() }))).toMatchObject({
      result: { n: 35 },
      filesRead: 1,
    })
    const plan = await (await opened(tens()))
      .scan()
      .where('id >= 15')
      .explain({ aggregate: { n: count() } })
    expect(plan).toMatchObject({ skipped: { statistics: { files: 1 }, aggregates: { files: 3 } }, read: { files: 1 } })
  })

  it('let slices open only the files that they reach', async () => {
    expect(await measured(tens(), scan => ids(scan.offset(29).limit(2)))).toMatchObject({
      result: [29, 30],
      filesRead: 2,
    })
    expect(await measured(tens(), scan => ids(scan.offset(50)))).toMatchObject({ result: [], filesRead: 0 })
    expect(await measured(tens(), scan => ids(scan.tail(1)))).toMatchObject({ result: [49], filesRead: 1 })
  })

  it('are not believed without pushdown, nor where they are unknown or contradictory', async () => {
    const counted = (table, options?) => measured(table, scan => scan.aggregate({ n: count() }), options)
    expect((await counted(tens({ recordCount: 3 }), { pushdown: false })).result).toEqual({ n: 50 })
    expect((await counted(tens({ recordCount: -1 }))).result).toEqual({ n: 50 })
    expect(await idsOf(tens({ metrics: { 1: { lower: 99, upper: 70 } } }), 'id = 5')).toEqual([5])
    expect(await idsOf(tens({ metrics: { 1: { nulls: 10 } } }), 'id = 5')).toEqual([5])
  })

  it('are an error where a file that is opened has other rows', async () => {
    await expect(idsOf(tens({ recordCount: 3 }))).rejects.toThrow(/it has 10 rows, but the table lists it with 3/)
  })

  it('are missed where a manifest list has been cut down to its header', async () => {
    const table = new TableBuilder({ fields: [field(1, 'id', 'int')] })
    table.commit({ summary: { 'total-data-files': '2', 'total-records': '20' } })
    await expect(idsOf(table)).rejects.toThrow(/snap-.*lists no manifest, but the snapshot has 2 data files/)
  })

  it('give no minimum, since a bound need not be a value', async () => {
    const loose = tens({ metrics: { 1: { lower: -7 } } })
    expect((await measured(loose, scan => scan.aggregate({ least: min('id') }))).result).toEqual({ least: 0 })
  })

  it('leave room for NaN, and for nulls that a nested count leaves out', async () => {
    const table = new TableBuilder({ fields: [ID, field(2, 's', structType(field(3, 'x', 'double')))] })
    const rows = [
      { id: 0, s: null },
      { id: 1, s: { x: 1 } },
      { id: 2, s: { x: Number.NaN } },
    ]
    table.commit({ add: [table.dataFile(rows, { metrics: { 3: { values: 2, nulls: 0, nans: undefined } } })] })
    expect(await idsOf(table, 's.x > 5')).toEqual([2])
    expect(await idsOf(table, 's.x IS NULL')).toEqual([0])
  })
})

describe('UUIDs', () => {
  const uuid = (high: string, low = '00'): string => `${high}000000-0000-4000-${low}00-000000000000`

  // Java takes the least of the row groups' minimums and the greatest of their maximums, both as signed numbers.
  it.each([
    ['leave out a value', ['10', '90', '20', '30'], '10', '30'],
    ['are equal', ['10', '90', '10', '10'], '10', '10'],
    ['are reversed', ['90', 'a0', '10', '20'], '90', '20'],
  ])("are found where Java's bounds %s", async (_, highs, lower, upper) => {
    const table = new TableBuilder({ fields: [ID, field(2, 'v', 'uuid')] })
    const metrics = { 2: { lower: uuid(lower), upper: uuid(upper), nulls: 0 } }
    const rows = highs.map((high, id) => ({ id, v: uuid(high) }))
    table.commit({ add: [table.dataFile(rows, { metrics, write: { rowGroupRows: 2 } })] })
    expect(await idsOf(table, `v = '${rows[1].v}'`)).toEqual([1])
    expect(await idsOf(table, `v != '${rows[1].v}'`)).toEqual([0, 2, 3])
    table.commit({ add: [table.equalityDeletes([2], rows, { metrics })] })
    expect(await idsOf(table, `v = '${rows[1].v}'`)).toEqual([])
  })

  it("are found where a manifest's summary is in signed order", async () => {
    const values = [uuid('10', '90'), uuid('10', '10'), uuid('20', '90')]
    const table = new TableBuilder({
      fields: [ID, field(2, 'v', 'uuid')],
      partitionBy: [partitionField(2, 'identity')],
    })
    const [lower_bound, , upper_bound] = values.map(value => Buffer.from(value.replaceAll('-', ''), 'hex'))
    table.commit({
      add: values.map((v, id) => table.dataFile([{ id, v }], { partition: [v] })),
      editManifest: listed =>
        Object.assign(listed, { partitions: [{ contains_null: false, lower_bound, upper_bound }] }),
    })
    expect(await idsWhere(table, `v = '${values[1]}'`)).toMatchObject({ result: [1], filesRead: 1 })
  })
})
