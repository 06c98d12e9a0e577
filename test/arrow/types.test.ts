import * as flechette from '@uwdata/flechette'
import { tableFromIPC } from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { toArrowStream, toArrowTable } from '../../src/arrow/index.js'
import { CorruptFileError, InvalidArgumentError, open, UnsupportedError } from '../../src/index.js'
import { fileOf } from '../support/one-column.js'
import { expectFailure, range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { everyType, INTERVAL, interval, SAMPLES, TIME_MILLIS } from './every-type.js'
import { apacheTable, firstColumn, ipcOf, storedValues, typesOf } from './reading.js'

const folder = tempFolder()
const EXACT = { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true }

const TYPES = {
  flag: 'Bool',
  tiny: 'Int8',
  u32: 'Uint32',
  i64: 'Int64',
  u64: 'Uint64',
  half: 'Float16',
  single: 'Float32',
  double: 'Float64',
  money: 'Decimal[9e+2]',
  wide: 'Decimal[50e+1]',
  day: 'Date32<DAY>',
  clock: 'Time32<MILLISECOND>',
  fineClock: 'Time64<NANOSECOND>',
  zoned: 'Timestamp<MICROSECOND, UTC>',
  local: 'Timestamp<NANOSECOND>',
  legacy: 'Timestamp<NANOSECOND, UTC>',
  span: 'Interval<MONTH_DAY_NANO>',
  text: 'Utf8',
  json: 'Utf8',
  uuid: 'FixedSizeBinary[16]',
  bytes: 'Binary',
  triple: 'FixedSizeBinary[3]',
  nothing: 'Null',
  point: 'Struct<{x:Int32, label:Utf8, tags:List<Utf8>}>',
  grid: 'List<List<Int32>>',
  names: 'Map<{key:Utf8, value:Int32}>',
  numbers: 'Map<{key:Int32, value:Utf8}>',
}

const NULLS = Object.fromEntries(Object.keys(SAMPLES).map(name => [name, null]))
const FIRST = {
  ...Object.fromEntries(Object.entries(SAMPLES).map(([name, [, value]]) => [name, value])),
  money: -1990n,
  wide: 1n - 10n ** 50n,
  day: -86_400_000,
  span: Float64Array.of(1, 2, (2 ** 32 - 1) * 1e6),
  uuid: Uint8Array.from(range(16)),
  grid: [[1, null], Int32Array.of()],
  names: [
    ['a', 1],
    ['b', null],
  ],
  numbers: [[7, 'seven']],
}
const plain = (rows: unknown): unknown =>
  JSON.parse(
    JSON.stringify(rows, (_, value) =>
      typeof value === 'bigint' ? `${value}n` : ArrayBuffer.isView(value) ? Array.from(value as Uint8Array) : value,
    ),
  )

describe('every type', () => {
  test('has its Arrow type and extension', async () => {
    const table = await apacheTable(everyType())
    expect(typesOf(table)).toEqual(TYPES)
    const extensions = table.schema.fields.flatMap(({ name, metadata }) =>
      metadata.size > 0 ? [[name, ...metadata.values()]] : [],
    )
    expect(extensions).toEqual([
      ['json', 'arrow.json', ''],
      ['uuid', 'arrow.uuid', ''],
    ])
    const row = table.get(0)?.toJSON()
    expect(row).toMatchObject({ flag: true, u64: 2n ** 64n - 1n, half: -1.5, text: 'é😀', clock: 86_399_999 })
    expect(String(row?.money)).toBe('-1990')
    expect(plain([row?.point, row?.grid, row?.names])).toEqual([SAMPLES.point[1], SAMPLES.grid[1], SAMPLES.names[1]])
    expect(table.get(1)?.toJSON()).toEqual(NULLS)
  })

  test.each([false, true])('keeps its values in a stream and in a table, with dictionaries: %s', async dictionaries => {
    const scan = (await open(everyType())).scan()
    const table = await toArrowTable(scan, { dictionaries }, EXACT)
    const rewritten = flechette.tableFromIPC(flechette.tableToIPC(table, {}) as Uint8Array, EXACT)
    for (const read of [table, rewritten, flechette.tableFromIPC(await ipcOf(scan, { dictionaries }), EXACT)]) {
      expect(plain(read.toArray())).toEqual(plain([FIRST, NULLS]))
    }
  })

  test('keeps its type where there are no rows', async () => {
    const scan = (await open(everyType())).scan().where('tiny = 5')
    const table = tableFromIPC(await ipcOf(scan))
    expect([table.numRows, typesOf(table)]).toEqual([0, TYPES])
    const empty = await toArrowTable(scan, { dictionaries: true })
    expect([empty.names, empty.toArray()]).toEqual([Object.keys(TYPES), []])
  })

  test('is null in a file that lacks it, beside partition and generated columns', async () => {
    folder.write('set/city=Oslo/year=2024/a.parquet', everyType())
    folder.write('set/city=__HIVE_DEFAULT_PARTITION__/year=2025/b.parquet', fileOf(w.optional('tiny', w.INT8), [1, 2]))
    const dataset = await open(`${folder.path}/set`, {
      mergeSchema: true,
      partitions: { year: 'int32' },
      rowNumberColumn: 'n',
    })
    const bytes = await ipcOf(dataset.scan())
    expect(typesOf(tableFromIPC(bytes))).toEqual({
      ...TYPES,
      city: 'Dictionary<Int32, Utf8>',
      year: 'Int32',
      n: 'Int64',
    })
    expect(plain(flechette.tableFromIPC(bytes, EXACT).toArray())).toEqual(
      plain([
        { ...FIRST, city: 'Oslo', year: 2024, n: 0n },
        { ...NULLS, city: 'Oslo', year: 2024, n: 1n },
        { ...NULLS, tiny: 1, city: null, year: 2025, n: 0n },
        { ...NULLS, tiny: 2, city: null, year: 2025, n: 1n },
      ]),
    )
  })
})

test('a required field has no nulls, even where its struct does', async () => {
  const point = (await apacheTable(everyType())).getChild('point')
  expect([point?.nullCount, point?.getChild('x')?.nullCount, point?.type.children[0].nullable]).toEqual([1, 0, false])
})

test('a pruned struct, a filter and a slice carry over, and so do field ids', async () => {
  const type = w.annotated(w.group(w.required('a', w.BOOLEAN), w.required('b', w.INT32)), { field_id: 7 })
  const file = fileOf(
    w.required('s', type),
    range(100).map(b => ({ a: b % 3 === 0, b })),
  )
  const table = tableFromIPC(await ipcOf((await open(file)).scan().select('s.a').where('s.b >= 5').limit(20)))
  expect(plain(firstColumn(table))).toEqual(range(20).map(i => ({ a: (i + 5) % 3 === 0 })))
  expect(table.schema.fields[0].metadata.get('PARQUET:field_id')).toBe('7')
})

test('every FLOAT16 keeps its bits', async () => {
  const type = w.annotated(w.fixed(2), { logicalType: { FLOAT16: {} } })
  const file = fileOf(
    w.required('x', type),
    range(2 ** 16).map(bits => w.littleEndian(bits, 2)),
  )
  expect(storedValues(await apacheTable(file))).toEqual(range(2 ** 16))
})

describe('decimals', () => {
  test.each([1, 9, 18, 19, 38, 39, 57, 58, 76])('of %i digits hold their extremes, and no more', async precision => {
    const field = w.required('x', w.decimal(precision, 0, 'BYTE_ARRAY'))
    const most = 10n ** BigInt(precision) - 1n
    const values = [most, -most, 0n, -1n, most / 7n]
    const table = flechette.tableFromIPC(await ipcOf((await open(fileOf(field, values.map(String)))).scan()), EXACT)
    expect(table.schema.fields[0].type).toMatchObject({ precision, bitWidth: precision > 38 ? 256 : 128 })
    expect([...table.getChild('x')]).toEqual(values)
    for (const over of [most + 1n, -most - 1n]) {
      await expectFailure(apacheTable(fileOf(field, [String(over)])), CorruptFileError, /column x.*more digits/)
    }
  })
})

describe('INT96', () => {
  const int96 = (...nanos: bigint[]): Uint8Array => fileOf(w.required('t', w.INT96), nanos)

  test('reaches both ends of 64 bits, and fails past them', async () => {
    const ends = [2n ** 63n - 1n, -(2n ** 63n), 0n, -1n]
    expect(storedValues(await apacheTable(int96(...ends)))).toEqual(ends)
    for (const past of [2n ** 63n, -(2n ** 63n) - 1n]) {
      await expectFailure(apacheTable(int96(past)), InvalidArgumentError, /column t.*(2262|1677).*int96Unit: 'micros'/)
    }
  })

  test('takes microseconds where only they hold every value', async () => {
    const table = await apacheTable(int96(-1000n, 253_402_300_799_999_999_000n))
    expect(typesOf(table)).toEqual({ t: 'Timestamp<MICROSECOND, UTC>' })
    expect(storedValues(table)).toEqual([-1n, 253_402_300_799_999_999n])
  })

  test('reaches the year 9999 in a coarser unit, rounding down', async () => {
    const file = int96(253_402_300_799_999_999_999n, -1n)
    expect(storedValues(await apacheTable(file, { int96Unit: 'micros' }))).toEqual([253_402_300_799_999_999n, -1n])
    expect(storedValues(await apacheTable(file, { int96Unit: 'millis' }))).toEqual([253_402_300_799_999n, -1n])
  })

  test('follows int96Zone', async () => {
    const table = await apacheTable(int96(0n), {}, { values: { int96Zone: 'Europe/Paris' } })
    expect(storedValues(table)).toEqual([-3_600_000_000_000n])
  })
})

test.each([
  ['77 digits', w.decimal(77, 0, 'BYTE_ARRAY'), '1', /76 digits/],
  ['a negative scale', w.decimal(5, -1, 'INT32'), '1', /scale -1/],
  ['24:00:00', TIME_MILLIS, 86_400_000, /24:00:00/],
  ['2^31 days', INTERVAL, interval(0, 2 ** 31, 0), /intervals/],
  ['a null key', w.mapOf(w.optional('key', w.INT32), w.required('value', w.INT32)), [[null, 1]], /null key/],
])('what Arrow cannot hold is refused: %s', async (_, type, value, message) => {
  await expectFailure(apacheTable(fileOf(w.required('x', type), [value])), UnsupportedError, message)
})

test('optional map keys become required', async () => {
  const type = w.mapOf(w.optional('key', w.STRING), w.required('value', w.INT32))
  const table = await apacheTable(fileOf(w.required('x', type), [{ a: 1 }]))
  expect(table.schema.fields[0].type.children[0].type.children[0].nullable).toBe(false)
  expect(plain(firstColumn(table))).toEqual([{ a: 1 }])
})

test('wrong arguments are refused', async () => {
  const dataset = await open(everyType())
  expect(() => toArrowStream(dataset as never)).toThrow(/the scan must be the result of dataset.scan/)
  expect(() => toArrowStream(dataset.scan(), { int96Unit: 's' as never })).toThrow(InvalidArgumentError)
  await expectFailure(toArrowTable(dataset.scan(), { useDate: true } as never), InvalidArgumentError, /no "useDate"/)
  await expectFailure(toArrowTable(dataset.scan().select('txt')), InvalidArgumentError, /nearest is text/)
})
