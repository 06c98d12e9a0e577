// Never run: `types.test.ts` compiles it. A `@ts-expect-error` above a line that compiles is itself an error.

import {
  and,
  avg,
  between,
  count,
  eq,
  gt,
  isIn,
  isNotNull,
  isNull,
  like,
  max,
  mergePartials,
  min,
  not,
  notIn,
  open,
  or,
  type Path,
  type Predicate,
  runTask,
  type Scan,
  startsWith,
  sum,
  type Timestamp,
} from 'marquet'
import { toArrowStream, toArrowTable } from 'marquet/arrow'

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
declare function rowsOf<Row, Whole>(scan: Scan<Row, Whole>): { are<Expected>(same: Same<Row, Expected>): void }
declare function typeOf<Value>(value: Value): { is<Expected>(same: Same<Value, Expected>): void }
declare const text: string
declare const texts: string[]
declare const path: Path

interface Trip {
  id: bigint
  fare: number | null
  at: Timestamp
  driver: { name: string; car: { seats: number; plate: string } } | null
  stops: ({ place: string; minutes: number } | null)[]
  prices: Record<string, { amount: string; currency: string }>
  byHour: Map<number, { low: number; high: number }>
  'sepal.length': number
  'say "hi"': { 'a.b': number; c: number }
  2024: number
  extra: unknown
}
const trips = (await open<Trip>('trips')).scan()

// `select` narrows.
rowsOf(trips).are<Trip>(true)
rowsOf(trips.select('id', 'fare').limit(1)).are<{ id: bigint; fare: number | null }>(true)
rowsOf(trips.select('id').select('at')).are<{ at: Timestamp }>(true)
rowsOf(trips.select('driver.car.seats')).are<{ driver: { car: { seats: number } } | null }>(true)
rowsOf(trips.select(['driver', 'name'])).are<{ driver: { name: string } | null }>(true)
rowsOf(trips.select('driver.name', 'driver')).are<{ driver: Trip['driver'] }>(true)
rowsOf(trips.select('stops.element.place')).are<{ stops: ({ place: string } | null)[] }>(true)
rowsOf(trips.select('stops.list.element.place')).are<{ stops: ({ place: string } | null)[] }>(true)
rowsOf(trips.select('prices.value.amount')).are<{ prices: { [key: string]: { amount: string } } }>(true)
rowsOf(trips.select('byHour.key_value.value.low')).are<{ byHour: Map<number, { low: number }> }>(true)
rowsOf(trips.select('byHour.key')).are<{ byHour: Trip['byHour'] }>(true)
rowsOf(trips.select('sepal.length')).are<{ 'sepal.length': number }>(true)
rowsOf(trips.select('"sepal.length"')).are<{ 'sepal.length': number }>(true)
rowsOf(trips.select('"say ""hi"""."a.b"')).are<{ 'say "hi"': { 'a.b': number } }>(true)
rowsOf(trips.select('2024')).are<{ 2024: number }>(true)
rowsOf(trips.select('extra.anything')).are<{ extra: unknown }>(true)
for await (const batch of trips.select('fare').batches()) {
  typeOf(batch.column('fare').toArray()).is<(number | null)[]>(true)
  // @ts-expect-error
  batch.column('id')
}

// A misspelt column does not compile.
// @ts-expect-error
trips.select('id', 'fair')
// @ts-expect-error
trips.select('driver.car.seat')
// @ts-expect-error
trips.select(['driver', 'nam'])
// @ts-expect-error
trips.select('stops.place')
// @ts-expect-error
trips.select('prices.value.amont')
// @ts-expect-error
trips.select('at.nanos')
// @ts-expect-error
trips.select('driver.name.length')
// @ts-expect-error
trips.where(eq('fair', 1))
// @ts-expect-error
trips.where(and(eq('id', 1), or(not(isNull('driver.nam')), gt('fare', 1))))
// @ts-expect-error
trips.where(between('fair', 1, 2))
// @ts-expect-error
trips.where(notIn(['driver', 'nam'], ['a']))
// @ts-expect-error
trips.where(like('stops.element.place', 'a%'))
// @ts-expect-error
trips.aggregate({ n: count(), total: sum('fair') })
// @ts-expect-error
trips.aggregate({ n: count('fair') }, { groupBy: ['id'] })
// @ts-expect-error
trips.aggregate({ n: count() }, { groupBy: ['id', 'driver.nam'] })

// Filters and aggregates may name any column, selected or not.
trips.select('id').where(and(isIn('fare', [1]), isNotNull('stops'), startsWith(['driver', 'name'], 'J')))
typeOf(await trips.select('id').aggregate({ n: count(), last: max('at'), fare: avg('fare') })).is<{
  n: number
  last: Timestamp | null
  fare: number | null
}>(true)
const [group] = await trips.aggregate(
  { seats: min('driver.car.seats') },
  { groupBy: ['driver.name', '"sepal.length"'] },
)
typeOf([group['driver.name'], group['sepal.length'], group.seats] as const).is<
  readonly [string | null, number, number | null]
>(true)

// What is known only at run time is checked then.
rowsOf(trips.select(text)).are<Partial<Trip>>(true)
rowsOf(trips.select(...texts)).are<Partial<Trip>>(true)
rowsOf(trips.select(path, ['driver', text], `day_${texts.length}`)).are<Partial<Trip>>(true)
trips
  .where('fair > 1')
  .where(eq(text, 1))
  .where(isNull(path))
  .where(and(...texts.map(name => isNull(name))))
trips.where(texts.length > 0 ? 'id = 1' : eq('id', 1))
trips.aggregate({ n: sum(text) }, { groupBy: texts })
trips.aggregate(Object.fromEntries(texts.map(name => [name, max(name)])))

// Predicates on different columns mix.
let filter = eq('id', 1)
filter = and(filter, gt('fare', 2))
const filters = [eq('id', 1)]
filters.push(gt('fare', 2))
const declared: Predicate = filters.reduce((all, one) => or(all, one))
trips
  .where(filter)
  .where(declared)
  .where(and(...filters))

const untyped = (await open('trips')).scan()
rowsOf(untyped.select('any', 'thing.at.all').where(eq('else', 1))).are<Record<string, unknown>>(true)
untyped.aggregate({ n: sum('any') }, { groupBy: ['thing'] })

export function generic<Row>(scan: Scan<Row>, column: string, predicate: Predicate): unknown {
  return scan.where(predicate).where('a = 1').where(eq(column, 1)).select(column).toArray()
}

new Response(trips.select('id').jsonLines())
new Response(toArrowStream(trips.select('id')))
await toArrowTable(untyped, { dictionaries: false }, { useBigInt: true })

export function genericFigures<Row>(scan: Scan<Row>, column: string, predicate: Predicate): unknown {
  return scan.where(and(predicate, not(predicate))).aggregate({ n: count(), total: sum(column) }, { groupBy: [column] })
}

// Parsed JSON has no type to check.
trips
  .select(JSON.parse(text))
  .where(JSON.parse(text))
  .where(eq(JSON.parse(text), 1))
  .where(and())
trips.aggregate(JSON.parse(text), { groupBy: JSON.parse(text) })

// A typed scan goes where an untyped one does.
export const loosened: Scan = (await open<{ a: number; b: string }>('trips')).scan()
export const narrowed: Scan<{ a: number }, { a: number; b: string }> = (await open<{ a: number; b: string }>('trips'))
  .scan()
  .select('a')

interface Tree {
  name: string
  parent?: Tree
}
rowsOf((await open<Tree>('trees')).scan().select('parent.parent.name')).are<{ parent?: { parent?: { name: string } } }>(
  true,
)

// Tasks carry the types of their rows, and of their aggregate.
for await (const task of trips.select('id').plan()) typeOf(await runTask(task).toArray()).is<{ id: bigint }[]>(true)
for await (const task of trips.plan({ aggregate: { n: count() } }))
  typeOf((await mergePartials([await runTask(task).partial()])).n).is<number>(true)
for await (const task of trips.plan({ aggregate: { n: count() }, groupBy: ['fare'] }))
  typeOf((await mergePartials([await runTask(task).partial()]))[0].fare).is<number | null>(true)
// @ts-expect-error
trips.plan({ aggregate: { total: sum('fair') } })
