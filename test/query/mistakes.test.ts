// The mistakes that people bring from other languages, and the names that they misspell.

import { describe, expect, it } from 'vitest'
import { desc, expr, open } from '../../src/index.js'
import { nearestName } from '../../src/schema/nearest-name.js'
import { query } from '../../src/sql/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'

const file = `${tempFolder().path}/trips.parquet`
await (
  await startDuckDb()
)(`COPY (SELECT 1 AS trip_id, TIMESTAMP '2024-02-02' AS pickup_at, 20240202 AS day_key, 'Queens' AS borough,
  12.5::DOUBLE AS fare_amount, 1.5::DOUBLE AS tip_amount, 3 AS "unit price", true AS paid, {name: 'Ada'} AS driver) TO '${file}'`)
const trips = await open(file)

async function messageOf(job: () => Promise<unknown>): Promise<string> {
  try {
    await job()
  } catch (error) {
    return (error as Error).message
  }
  return 'no error'
}

describe('the nearest name', () => {
  const known = [
    'trip_id',
    'pickup_at',
    'passenger_count',
    'fare_amount',
    'tip_amount',
    'borough',
    'driver',
    'driver.name',
  ]
  it.each([
    ['fare', 'fare_amount'],
    ['fares', 'fare_amount'],
    ['tip', 'tip_amount'],
    ['id', 'trip_id'],
    ['fareAmount', 'fare_amount'],
    ['Fare Amount', 'fare_amount'],
    ['fare_amt', 'fare_amount'],
    ['amount_fare', 'fare_amount'],
    ['passengers', 'passenger_count'],
    ['boruogh', 'borough'],
    ['borough_name', 'borough'],
    ['name', 'driver.name'],
    ['driver_name', 'driver.name'],
    ['total_amount', undefined],
    ['dropoff_at', undefined],
    ['vendor_id', undefined],
    ['price', undefined],
    ['x', undefined],
    ['$', undefined],
  ])('to %s is %s', (name, nearest) => expect(nearestName(known, name)).toBe(nearest))
})

const PLAIN = /write a plain number/
const DATE = /a date takes single quotes, as in '2024-01-31'/
const TEXT = /text takes 'single quotes'/
const OR = /write OR/

const MISTAKES: [string, RegExp][] = [
  ['▸fare > 100', /no column fare; the nearest is fare_amount$/],
  ['paid and 100 < ▸fare', /nearest is fare_amount$/],
  ['round(▸fare) > 1', /nearest is fare_amount$/],
  ['▸weather = 1', /no column weather$/],
  ['fare_amount > ▸tip', /nearest is tip_amount$/],
  ['fare_amount > ▸"tip amount"', /nearest is tip_amount$/],
  ['fare_amount =▸> 100', /found > \(write >=\)$/],
  ['fare_amount =▸< 100', /write <=/],
  ['fare_amount ▸≥ 100', /write >=/],
  ['fare_amount ==▸= 100', /write =\)/],
  ['fare_amount !=▸= 100', /write !=/],
  ['fare_amount > ▸$100', PLAIN],
  ['fare_amount > ▸€100', PLAIN],
  ['fare_amount > 1▸,000', PLAIN],
  ['fare_amount > 2▸,500', PLAIN],
  ['fare_amount > ▸1_000', PLAIN],
  ['fare_amount > 100%▸', PLAIN],
  ['pickup_at > ▸2024-02-01', /as in '2024-02-01'/],
  ['pickup_at > ▸2024-02-01 10:30:00', /as in '2024-02-01 10:30:00'/],
  ['pickup_at > ▸2024-02-01T10:30:00Z', /as in '2024-02-01T10:30:00Z'/],
  ['pickup_at > ▸2024/02/01', DATE],
  ['pickup_at > ▸2/1/2024', DATE],
  ['pickup_at > ▸01.02.2024', DATE],
  ['pickup_at > date ▸2024-02-01', /single quotes/],
  ['pickup_at > ▸#2024-02-01#', /single quotes/],
  ["pickup_at between '2024-01-01' and ▸2024-02-01", /as in '2024-02-01'/],
  ['pickup_at in (▸2024-02-01, 2024-02-02)', /as in '2024-02-01'/],
  ['day_key > ▸2024-2-1', DATE],
  ['day_key < ▸9999-12-31', /as in '9999-12-31'/],
  ['day_key > ▸2024-02', DATE],
  ['day_key > ▸24/02/01', DATE],
  ['pickup_at ▸> 2/1/24', DATE],
  ['pickup_at > ▸"2024-02-01"', TEXT],
  ['paid ▸&& trip_id = 1', /write AND/],
  ['(paid) ▸| (trip_id = 1)', OR],
  ['trip_id = 1 ▸|| trip_id = 2', OR],
  ["borough = 'a' ▸|| borough is null", OR],
  ["borough = 'a' ▸|| borough like 'b%'", OR],
  ['(trip_id = 1) ▸|| paid', OR],
  ['▸!paid', /write NOT/],
  ['▸AND(paid, trip_id = 1)', /between conditions/],
  ['1 < trip_id ▸< 5', /join them with AND/],
  ['trip_id in ▸[1, 2]', /parentheses/],
  ['borough == ▸None', /IS NULL/],
  ['borough = ▸Queens', /no column Queens \(text takes 'single quotes'\)$/],
  ['borough = ▸"Queens"', TEXT],
  ["borough in ('a', ▸Queens)", TEXT],
  ['borough = Staten ▸Island', TEXT],
  ['borough like ▸"Q%"', TEXT],
  ['borough like Q%▸', TEXT],
  ['borough = ▸‘Queens’', /must be straight/],
  ["borough = 'Hell'▸s Kitchen", /doubled/],
  ['unit ▸price > 2', /"double quotes"/],
  ['▸`unit price` > 2', /"double quotes"/],
  ['▸[unit price] > 2', /"double quotes"/],
  ["▸'borough' = 'Queens'", /the column is "borough"/],
  ["paid and (▸'borough' = 'a' or 'borough' = 'b')", /the column is "borough"/],
  ["borough.includes▸('Q')", /function comes first/],
  ["▸includes(borough, 'Q')", /nearest is contains$/],
  ['pickup_at < ▸now()', /no function now$/],
]

describe.each<[string, (filter: string) => Promise<unknown>]>([
  ['a filter', filter => trips.scan().where(filter).toArray()],
  ['a filter after a computed column', filter => trips.scan().select({ one: expr`1` }).where(filter).toArray()],
  ['SQL', filter => query(`select paid from t where ${filter}`, { tables: { t: trips } })],
])('in %s', (_, run) => {
  it.each(MISTAKES)('%s gets its advice, and a caret', async (marked, advice) => {
    const [message, excerpt = '', caret = ''] = (await messageOf(() => run(marked.replace('▸', '')))).split('\n')
    expect(message).toMatch(advice)
    expect(excerpt.slice(caret.indexOf('^'))).toBe(marked.split('▸')[1])
  })
})

it.each([
  'fare_amount == 12.5',
  'trip_id = 2024 - 02 - 2021',
  'trip_id < 3600/60/10',
  'trip_id in (1,500)',
  'trip_id in (1,010,020)',
  'trip_id in (100,001)',
  'trip_id > 0 = true',
  'trip_id = 1 <> FALSE',
  "borough = 'Que' || 'ens' is true",
  "borough = 'Que' || 'ens' = true",
  "'borough' = 'borough'",
  "'borough' in ('borough', 'city')",
  "'borough' = 'all' or borough = 'Queens'",
  "case when 'borough' = 'city' then false else paid end",
  "borough = 'Que' || 'ens' and paid",
  "'Que' || 'ens' = borough",
  "borough || 's' like '%ss'",
  '(1 < 2) = paid',
  'trip_id = 101% 2',
])('%s is no mistake', async filter => expect(await trips.scan().where(filter).toArray()).toHaveLength(1))

it('points at an unknown name in an order', async () => {
  const message = await messageOf(() => trips.scan().orderBy(desc(expr`fare`)).toArray())
  expect(message).toMatch(/nearest is fare_amount\n {2}fare\n {2}\^$/)
})

it('says how to name several columns, where an array is taken for a path', async () => {
  const advice = /an array is one path, so to name 2 columns, write 'driver', 'paid' without its brackets/
  expect(await messageOf(() => trips.scan().select(['driver', 'paid']).toArray())).toMatch(advice)
  expect(await messageOf(() => trips.scan().orderBy(['driver', 'paid']).toArray())).toMatch(advice)
  expect(await messageOf(() => trips.scan().aggregate({}, { groupBy: [['driver', 'paid']] }))).toMatch(advice)
  expect(await messageOf(() => trips.scan().select(['driver', 'nme']).toArray())).toMatch(/nearest is driver.name$/)
})
