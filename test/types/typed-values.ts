// Never run: `types.test.ts` compiles it. `run-time.test.ts` checks such types against what scans really give.

import {
  avg,
  type Batch,
  type Column,
  count,
  type Dataset,
  expr,
  max,
  median,
  min,
  type OpenOptions,
  open,
  runTask,
  type Scan,
  type Stored,
  sum,
  Timestamp,
} from 'marquet'
import { openDeltaTable } from 'marquet/delta'
import { openTable } from 'marquet/iceberg'
import { query } from 'marquet/sql'
import { asColumns, createWriter, write } from 'marquet/write'

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
declare function typeOf<Value>(value: Value): { is<Expected>(same: Same<Value, Expected>): void }
declare function first<Item>(items: AsyncIterable<Item>): Item
declare const text: string
declare const texts: string[]
declare const options: OpenOptions

// A Timestamp makes a Date, and the constructor's other uses are as they were.
const moment = new Timestamp(0)
export const dates = [new Date(moment), new Date(text ? moment : text), new Date(0), new Date(new Date())]
export const given: ConstructorParameters<typeof Date> = [text]
export const isEarlier = moment < new Timestamp(1)
// @ts-expect-error
new Date({ epochSeconds: 0 })

interface Trip {
  id: bigint
  fare: number | null
  price: string
  tip: Stored<number, 'float64'>
  seats: Stored<number, 'int32'>
  at: Timestamp
  isPaid: boolean
  note?: string
  driver: { rating: Stored<number, 'float32'> } | null
  car: { doors: Stored<number, 'uint8'> }
  legs: (Stored<number, 'float32'> | null)[] | null
  embedding: Float32Array
  extra: unknown
}
const trips = (await open<Trip>('trips', { values: { list: 'typed', timestamp: 'timestamp' } })).scan()

// Sums.
const sums = { id: sum('id'), fare: sum('fare'), price: sum('price'), tip: sum('tip'), seats: sum('seats') }
typeOf(await trips.aggregate(sums)).is<{
  id: bigint | null
  fare: number | bigint | null
  price: string | null
  tip: number | null
  seats: bigint | null
}>(true)
const others = { a: sum('driver.rating'), b: sum(expr<bigint>`id`), c: sum('extra'), d: sum(text), e: max('note') }
typeOf(await trips.aggregate(others, { groupBy: ['id'] })).is<
  {
    id: bigint
    a: number | null
    b: bigint | null
    c: number | bigint | string | null
    d: number | bigint | string | null
    e: string | null
  }[]
>(true)

// A group has a row, so a figure is null only if its column may be, or if it has a filter.
const figures = { a: sum('car.doors'), b: avg('id'), c: median('fare'), d: min('at'), e: min('at', { where: text }) }
typeOf(await trips.aggregate(figures, { groupBy: ['isPaid', 'note', 'driver.rating'] })).is<
  {
    isPaid: boolean
    note: string | null
    'driver.rating': Stored<number, 'float32'> | null
    a: bigint
    b: number
    c: number | null
    d: Timestamp
    e: Timestamp | null
  }[]
>(true)
typeOf((await trips.aggregate(figures, { groupBy: [] }))[0].a).is<bigint | null>(true)
typeOf((await trips.aggregate(figures, { groupBy: [{}] }))[0].a).is<bigint | null>(true)
typeOf((await trips.aggregate(figures, { groupBy: [] as 'id'[] }))[0].b).is<number | null>(true)

// Arrays need no cast.
const batch = first(trips.batches())
const fares = batch.column('fare').values
typeOf([fares[0], fares.reduce((a, b) => a + b, 0), [...fares][0]] as const).is<readonly [number, number, number]>(true)
const ids = batch.column('id').values
typeOf([ids[0], ids.reduce((a, b) => a + b, 0n), [...ids][0]] as const).is<readonly [bigint, bigint, bigint]>(true)
typeOf(batch.column('tip').values).is<Float64Array>(true)
typeOf(batch.column('at').values).is<BigInt64Array>(true)
typeOf(batch.column('isPaid').values).is<Uint8Array>(true)
typeOf(batch.column('legs').children[0].values).is<Float32Array>(true)
typeOf(batch.column('embedding').children[0].values).is<Float32Array>(true)
typeOf(batch.column('price').values[0]).is<number | bigint>(true)
typeOf(batch.column('extra').values).is<Column['values']>(true)
typeOf(first(trips.select('tip').distinct().batches()).column('tip').values).is<Float64Array>(true)
typeOf(first((await trips.groups({ n: count() })).batches()).column('n').values).is<BigInt64Array>(true)
typeOf((await trips.select('embedding.element').toArray())[0]).is<{ embedding: Float32Array }>(true)

// Stored values are ordinary ones.
const [trip] = await trips.toArray()
trip.tip = trip.seats
trip.seats = trip.tip + 1
await write('copy.parquet', [trip])

// Under some options, and in SQL, a number may be stored in 64 bits.
type Counted = { id: number; exact: Stored<number, 'int64'> }
const asNumbers = { values: { int64: 'number' } } as const
const retyped = (await open<Counted>('trips', asNumbers)).scan()
type Either = number | bigint
typeOf(first(retyped.batches()).column('id').values[0]).is<Either>(true)
typeOf(first(retyped.select('id').distinct().batches()).column('id').values[0]).is<Either>(true)
typeOf(first(runTask(first(retyped.select('id').plan())).batches()).column('id').values[0]).is<Either>(true)
typeOf(first((await retyped.groups({}, { groupBy: ['id'] })).batches()).column('id').values[0]).is<Either>(true)
typeOf(first((await open<Counted>('trips', options)).scan().batches()).column('id').values[0]).is<Either>(true)
typeOf(first((await openTable<Counted>('', asNumbers)).scan().batches()).column('id').values[0]).is<Either>(true)
typeOf(first((await openDeltaTable<Counted>('', asNumbers)).scan().batches()).column('id').values[0]).is<Either>(true)
typeOf(first((await query<Counted>(text)).batches()).column('id').values[0]).is<Either>(true)
typeOf(first((await openTable<Counted>('')).scan().batches()).column('id').values[0]).is<number>(true)
typeOf(first(retyped.batches()).column('exact').values).is<BigInt64Array>(true)
typeOf(await retyped.select({ one: expr`1` }).aggregate({ id: sum('id'), exact: sum('exact') })).is<{
  id: number | bigint | string | null
  exact: bigint | null
}>(true)

const table = await openTable<Counted>('', asNumbers)
await table.append([{ id: 1, exact: 2 }])
await table.append(retyped)
await (await createWriter<Counted>('')).write(asColumns({ id: [1], exact: Float64Array.of(2) }))

// Casts, annotations and generic code compile as before.
export const cast = [fares as Float64Array, ids as BigInt64Array, fares instanceof Float64Array && fares.subarray(1)]
export const columns: [Column, Column<number | null>] = [batch.column('legs'), batch.column('fare')]
export const looser: [Batch, Batch<Counted>] = [first(retyped.select('id').batches()), first(retyped.batches())]
export const datasets: Dataset<Counted>[] = [await open('trips', asNumbers), await open<Counted>('trips', options)]
export const scans: Scan[] = [(await open('trips', options)).scan().select('any'), await query(text), retyped]
;(await open<unknown>('trips', options)).scan().select('any')
trips.aggregate(Object.fromEntries(texts.map(name => [name, sum(name)])))
// @ts-expect-error
open('trips', { values: { int64: 'float' } })
// @ts-expect-error
open('trips', { values: { lists: 'typed' } })

export async function generic<Row>(name: keyof Row & string): Promise<[Row[], Row[], Batch<Row>, number, unknown[]]> {
  const scan: Scan<Row> = (await open<Row>('trips', options)).scan()
  const some: Batch<Row> = first(scan.batches())
  const queried: Scan<Row> = (await query<Row>(text)).distinct()
  return [
    await scan.toArray(),
    await queried.toArray(),
    some,
    some.column(name).values.length,
    some.column(name).children,
  ]
}
