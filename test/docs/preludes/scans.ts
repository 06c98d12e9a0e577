import { open } from 'marquet'

export { avg, count, desc, expr, open } from 'marquet'
export type { Row } from '../row.js'

export const trips = (await open('trips.parquet')).scan()
export const costly = trips.where('fare_amount > 20')
