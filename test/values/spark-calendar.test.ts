import { expect, test } from 'vitest'
import { UnsupportedError } from '../../src/index.js'
import { expectFailure } from '../support/reading.js'
import { INT96, listOf, optional, type WriteOptions } from '../support/writer/index.js'
import { DAYS, readBack, timestamp } from './columns.js'

// Spark 4.1.2 wrote these with datetimeRebaseModeInWrite=LEGACY. The stored values are as pyarrow reads them, and the
// instants are Spark's own unix_micros on reading the file.
const TIMESTAMPS: [zone: string, wallClock: string, stored: bigint, instant: bigint][] = [
  ['UTC', '0001-01-03 00:00:00', -62_135_596_800_000_000n, -62_135_424_000_000_000n],
  ['UTC', '1000-03-01 00:00:00.000001', -30_604_607_999_999_999n, -30_605_126_399_999_999n],
  ['UTC', '1582-10-04 23:59:59', -12_219_292_801_000_000n, -12_220_156_801_000_000n],
  ['UTC', '1582-10-15 00:00:00', -12_219_292_800_000_000n, -12_219_292_800_000_000n],
  ['UTC', '1700-06-15 12:00:00', -8_506_036_800_000_000n, -8_506_036_800_000_000n],
  ['America/Los_Angeles', '0001-01-03 00:00:00', -62_135_568_000_000_000n, -62_135_395_622_000_000n],
  ['America/Los_Angeles', '1000-03-01 00:00:00.000001', -30_604_579_199_999_999n, -30_605_098_021_999_999n],
  ['America/Los_Angeles', '1500-02-28 23:59:59.999999', -14_825_865_600_000_001n, -14_826_643_622_000_001n],
  ['America/Los_Angeles', '1582-10-04 23:59:59', -12_219_264_001_000_000n, -12_220_128_423_000_000n],
  ['America/Los_Angeles', '1582-10-15 00:00:00', -12_219_264_000_000_000n, -12_219_264_422_000_000n],
  ['America/Los_Angeles', '1700-06-15 12:00:00', -8_506_008_000_000_000n, -8_506_008_422_000_000n],
  ['America/Los_Angeles', '1883-11-18 11:00:00', -2_717_643_600_000_000n, -2_717_644_022_000_000n],
  ['America/Los_Angeles', '1890-07-01 12:00:00', -2_508_811_200_000_000n, -2_508_811_200_000_000n],
  ['America/Los_Angeles', '1899-12-31 23:30:00', -2_208_961_800_000_000n, -2_208_961_800_000_000n],
  ['America/Los_Angeles', '2020-07-01 12:00:00', 1_593_630_000_000_000n, 1_593_630_000_000_000n],
  ['Europe/Paris', '0001-01-03 00:00:00', -62_135_600_400_000_000n, -62_135_424_561_000_000n],
  ['Europe/Paris', '1500-02-28 23:59:59.999999', -14_825_898_000_000_001n, -14_826_672_561_000_001n],
  ['Europe/Paris', '1582-10-04 23:59:59', -12_219_296_401_000_000n, -12_220_157_362_000_000n],
  ['Europe/Paris', '1582-10-15 00:00:00', -12_219_296_400_000_000n, -12_219_293_361_000_000n],
  ['Europe/Paris', '1700-06-15 12:00:00', -8_506_040_400_000_000n, -8_506_037_361_000_000n],
  ['Europe/Paris', '1890-07-01 12:00:00', -2_508_843_600_000_000n, -2_508_840_561_000_000n],
  ['Europe/Paris', '1899-12-31 23:30:00', -2_208_994_200_000_000n, -2_208_991_161_000_000n],
  ['Europe/Paris', '1900-01-01 00:05:00', -2_208_992_100_000_000n, -2_208_989_061_000_000n],
  ['Europe/Paris', '1900-01-02 00:00:00', -2_208_902_961_000_000n, -2_208_902_961_000_000n],
  ['Europe/Paris', '2020-07-01 12:00:00', 1_593_597_600_000_000n, 1_593_597_600_000_000n],
  ['Asia/Kolkata', '1000-03-01 00:00:00.000001', -30_604_627_799_999_999n, -30_605_147_607_999_999n],
  ['Asia/Kolkata', '1700-06-15 12:00:00', -8_506_056_600_000_000n, -8_506_058_008_000_000n],
  ['Asia/Kolkata', '1890-07-01 12:00:00', -2_508_859_800_000_000n, -2_508_859_270_000_000n],
  ['Australia/Sydney', '1000-03-01 00:00:00.000001', -30_604_643_999_999_999n, -30_605_162_691_999_999n],
  ['Australia/Sydney', '1700-06-15 12:00:00', -8_506_072_800_000_000n, -8_506_073_092_000_000n],
  ['Australia/Sydney', '1899-12-31 12:00:00', -2_209_068_000_000_000n, -2_209_068_000_000_000n],
  ['+05:30', '0001-01-03 00:00:00', -62_135_616_600_000_000n, -62_135_443_800_000_000n],
  ['+05:30', '1700-06-15 12:00:00', -8_506_056_600_000_000n, -8_506_056_600_000_000n],
]

const DATES: [date: string, stored: number][] = [
  ['0001-01-03', -719_162],
  ['1000-03-01', -354_220],
  ['1500-02-28', -171_597],
  ['1582-10-04', -141_428],
  ['1582-10-15', -141_427],
  ['1700-06-15', -98_450],
  ['2020-07-01', 18_444],
]

const AS_BIGINT = { timestamp: 'bigint' } as const
const [, , STORED, INSTANT] = TIMESTAMPS[0]

const spark = (keys: Record<string, string>): WriteOptions => ({
  keyValues: Object.fromEntries(Object.entries(keys).map(([key, value]) => [`org.apache.spark.${key}`, value])),
})
const legacyIn = (timeZone: string): WriteOptions =>
  spark({ version: '4.1.2', legacyDateTime: '', legacyINT96: '', timeZone })

test.each(DATES)('the date %s reads as Spark shows it, in any zone', async (date, stored) => {
  expect(await readBack(DAYS, [stored, null], {}, legacyIn('America/Los_Angeles'))).toEqual([date, null])
})

test.each(TIMESTAMPS)('in %s, %s is the instant that Spark reads', async (zone, _, stored, instant) => {
  const footer = legacyIn(zone)
  expect(await readBack(timestamp('MICROS'), [stored, null], AS_BIGINT, footer)).toEqual([instant, null])
  expect(await readBack(INT96, [stored * 1000n], AS_BIGINT, footer)).toEqual([instant * 1000n])
  const millis = (micros: bigint): bigint => (micros - (((micros % 1000n) + 1000n) % 1000n)) / 1000n
  expect(await readBack(timestamp('MILLIS'), [millis(stored)], AS_BIGINT, footer)).toEqual([millis(instant)])
})

test.each<[Record<string, string>, boolean, boolean]>([
  [{}, false, false],
  [{ version: '2.4.8' }, true, true],
  [{ version: '3.0.3' }, false, true],
  [{ version: '3.1.0' }, false, false],
  [{ version: '10.0.0' }, false, false],
  [{ version: '3.5.1', legacyDateTime: '' }, true, false],
  [{ version: '3.5.1', legacyINT96: '' }, false, true],
])('the footer keys %j rebase 64-bit timestamps: %s, and INT96: %s', async (keys, rebases64, rebases96) => {
  expect(await readBack(timestamp('MICROS'), [STORED], AS_BIGINT, spark(keys))).toEqual([rebases64 ? INSTANT : STORED])
  expect(await readBack(INT96, [STORED * 1000n], AS_BIGINT, spark(keys))).toEqual([
    (rebases96 ? INSTANT : STORED) * 1000n,
  ])
})

test('a timestamp without a zone is never rebased', async () => {
  expect(await readBack(timestamp('MICROS', false), [STORED], AS_BIGINT, legacyIn('UTC'))).toEqual([STORED])
})

test('values in lists and dictionaries are rebased exactly once', async () => {
  const options = { ...legacyIn('UTC'), dictionary: 'RLE_DICTIONARY', pageSlots: 1 } as const
  const type = listOf(optional('element', timestamp('MICROS')))
  expect(await readBack(type, [[STORED, null], [STORED]], AS_BIGINT, options)).toEqual([[INSTANT, null], [INSTANT]])
})

test('an unknown zone matters only to timestamps that need it', async () => {
  const footer = legacyIn('Mars/Olympus')
  expect(await readBack(timestamp('MICROS'), [5n], AS_BIGINT, footer)).toEqual([5n])
  await expectFailure(readBack(timestamp('MICROS'), [STORED], AS_BIGINT, footer), UnsupportedError, /Mars\/Olympus/)
})
