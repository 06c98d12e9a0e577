// Never run: `types.test.ts` compiles it. A `@ts-expect-error` above a line that compiles is itself an error.

import {
  type Aggregate,
  and,
  asc,
  count,
  countDistinct,
  desc,
  type Expr,
  eq,
  expr,
  gt,
  max,
  median,
  mergePartials,
  min,
  not,
  type OrderKey,
  open,
  or,
  type Path,
  type Predicate,
  runTask,
  type Scan,
  type Stored,
  sum,
  type Timestamp,
} from 'marquet'
import { toArrowStream } from 'marquet/arrow'
import { openTable } from 'marquet/iceberg'
import { query } from 'marquet/sql'
import { write } from 'marquet/write'

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
declare function rowsOf<Row, Whole>(scan: Scan<Row, Whole>): { are<Expected>(same: Same<Row, Expected>): void }
declare function typeOf<Value>(value: Value): { is<Expected>(same: Same<Value, Expected>): void }
declare const text: string
declare const texts: string[]

interface Trip {
  id: bigint
  fare: number | null
  kind: string
  at: Timestamp
  driver: { name: string; seats: number } | null
  stops: { place: string }[]
}
const dataset = await open<Trip>('trips')
const trips = dataset.scan()
const untyped = (await open('trips')).scan()
const rate = expr<number>`tip / fare`
const day = expr<Timestamp>`date_trunc('day', at)`

// Computed columns are in the row's type.
rowsOf(trips.select('id', { rate })).are<{ id: bigint; rate: number }>(true)
rowsOf(trips.select({ a: expr`1`, rate }, 'driver.name', { day })).are<{
  a: unknown
  rate: number
  driver: { name: string } | null
  day: Timestamp
}>(true)
rowsOf(trips.select({ fare: expr<string>`cast(fare as varchar)` })).are<{ fare: string }>(true)
rowsOf(trips.select({ one: expr.column<bigint>(text) })).are<{ one: bigint }>(true)
const [loose] = await untyped.select('id', { rate }).toArray()
typeOf([loose.id, loose.rate] as const).is<readonly [unknown, number]>(true)
const computed: Record<string, Expr> = Object.fromEntries(texts.map(name => [name, expr.column(name)]))
trips.select('id', computed).where(gt('anything', 1)).orderBy('at all')
// @ts-expect-error
trips.select('fair', { rate })
// @ts-expect-error
trips.select(rate)
// @ts-expect-error
trips.select({ rate: 'fare' })

// Later steps take their names, and still those of the table.
const rated = trips.select('id', { rate })
rowsOf(rated.where(and(gt('rate', 1), eq('kind', 'a'))).orderBy(desc('rate'), 'at')).are<{ id: bigint; rate: number }>(
  true,
)
rowsOf(trips.select({ kind: rate }).select('kind')).are<{ kind: number }>(true)
rowsOf(rated.select('rate', 'kind')).are<{ rate: number; kind: string }>(true)
rowsOf(rated.select({ day }).select('rate', 'day')).are<{ rate: number; day: Timestamp }>(true)
typeOf(await rated.aggregate({ best: max('rate') }, { groupBy: ['rate'] })).is<{ rate: number; best: number }[]>(true)
// @ts-expect-error
rated.where(gt('rat', 1))
// @ts-expect-error
trips.where(gt('rate', 1))

// An order refuses a misspelt column.
trips.orderBy('id', ['driver', 'name'], asc('driver.seats', { nulls: 'first' }), rate, desc(day), text, desc(text))
trips.orderBy(...texts.map(name => desc(name))).orderBy(JSON.parse(text))
const keys: OrderKey<Path>[] = [desc('fare'), asc(rate)]
trips.orderBy(...keys)
// @ts-expect-error
trips.orderBy('id', 'fair')
// @ts-expect-error
trips.orderBy(desc('fair'))
// @ts-expect-error
trips.orderBy(rate, asc(['driver', 'nam']))
// @ts-expect-error
trips.orderBy('stops.element.place')
// @ts-expect-error
trips.orderBy(desc('fare', { nulls: 'middle' }))

// Only the selected columns are left after `distinct`.
rowsOf(trips.select('kind', { day }).distinct().orderBy('day')).are<{ kind: string; day: Timestamp }>(true)
// @ts-expect-error
trips.select('kind').distinct().orderBy('fare')

// Figures, and named keys.
const figures = { kinds: countDistinct('kind'), typical: median(rate), first: min(day), any: max(expr`1`) }
interface Figures {
  kinds: number
  typical: number | null
  first: Timestamp | null
  any: unknown
}
typeOf(await trips.aggregate(figures)).is<Figures>(true)
typeOf(await trips.aggregate({ n: count(rate, { where: 'fare > 1' }) }, { groupBy: ['kind', { day }] })).is<
  { kind: string; day: Timestamp; n: number }[]
>(true)
export const declared: Aggregate[] = [sum(rate), sum('fare', { where: expr`a` }), count({ where: eq('id', 1) })]
await trips.explain({ aggregate: figures, groupBy: ['kind', { day }] })
// @ts-expect-error
trips.aggregate({ n: countDistinct('fair') })
// @ts-expect-error
trips.aggregate({ n: count() }, { groupBy: [{ day }, 'fair'] })
// @ts-expect-error
trips.aggregate({ n: count() }, { groupBy: [day] })

// Groups are a typed scan.
const groups = await trips.groups({ n: count() }, { groupBy: ['driver.name', { day }] })
rowsOf(groups.where(gt('n', 1)).orderBy(desc('n'), 'driver.name')).are<{
  'driver.name': string | null
  day: Timestamp
  n: Stored<number, 'int64'>
}>(true)
rowsOf(await trips.groups(figures)).are<{
  [Name in keyof Figures]: Name extends 'kinds' ? Stored<number, 'int64'> : Figures[Name]
}>(true)
const looseGroups = await untyped.groups({ n: count() }, { groupBy: ['any'] })
rowsOf(looseGroups.orderBy('any')).are<{ any: unknown; n: Stored<number, 'int64'> }>(true)
;(await trips.groups({ n: count() }, { groupBy: texts })).orderBy('anything', 'n')
await write('groups.parquet', groups)
toArrowStream(groups)
// @ts-expect-error
groups.orderBy('fare')
// @ts-expect-error
trips.groups({ n: sum('fair') })
// @ts-expect-error
trips.groups({ n: count() }, { groupBy: ['fair'] })

// An expression is a predicate.
const predicate: Predicate = expr<boolean>`len(stops) > 1`
trips.where(predicate).where(and(expr`a`, or(not(expr`b`), eq('id', 1))))
// @ts-expect-error
trips.where(and(expr`a`, eq('fair', 1)))

// Tasks carry these types too.
for await (const task of rated.orderBy('rate').limit(1).plan())
  typeOf(await mergePartials([await runTask(task).partial()])).is<{ id: bigint; rate: number }[]>(true)
for await (const task of trips.plan({ aggregate: { typical: median('fare') }, groupBy: [{ day }] }))
  typeOf(await mergePartials([await runTask(task).partial()])).is<{ day: Timestamp; typical: number | null }[]>(true)

// SQL reads any of them.
const table = await openTable<Trip>('lake/trips')
const tables = { dataset, table, trips, rated, groups, untyped, any: await open('trips') }
rowsOf(await query<{ n: number }>(text, { tables, params: { least: 100 }, threads: 2 })).are<{ n: number }>(true)
rowsOf(await query(text, { params: [1n, [2, 3], rate] })).are<Record<string, unknown>>(true)
// @ts-expect-error
query(text, { tables: { trips: 'trips' } })

// Untyped rows take any name, and so does generic code.
untyped.orderBy(desc('fare'), 'id').limit(10)
untyped.where(expr`list_contains(tags, ${text})`).select('kind').distinct()
await untyped.aggregate({ ...figures, net: sum(expr`total - tip`) }, { groupBy: [{ day }] })
export const loosened: Scan[] = [rated.distinct(), groups, untyped.select({ rate })]

export function generic<Row>(scan: Scan<Row>, column: string): unknown {
  const ordered = scan.where(rate).orderBy(desc(column), rate)
  return [ordered.select(column, { rate }), scan.groups({ n: count() }, { groupBy: [column, { day }] })]
}
