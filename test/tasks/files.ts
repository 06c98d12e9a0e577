import { range } from '../support/reading.js'
import { INT32, optional, required, STRING, writeParquet } from '../support/writer/index.js'

export const rowsFrom = (first: number, count: number) =>
  range(count).map(i => ({ id: first + i, name: (first + i) % 3 === 0 ? null : `n${(first + i) % 2}` }))

/** Row groups of ten. */
export const fileOf = (rows: ReturnType<typeof rowsFrom>) =>
  writeParquet([required('id', INT32), optional('name', STRING)], rows, { rowGroupRows: 10, statistics: true })
