import { open } from 'marquet'

export { expr } from 'marquet'
export { query } from 'marquet/sql'

export const trips = (await open('trips/')).scan()
