import { Writable } from 'node:stream'
import { open } from 'marquet'

export { pipeline } from 'node:stream/promises'
export { count, expr, gt, open, sum } from 'marquet'
export type { Row } from '../row.js'

export const trips = await open('trips/')
export const scan = trips.scan()
export const response = new Writable({ write: (_chunk, _encoding, done) => done() })
