import { expect, it } from 'vitest'
import { Fault, type Read, salvaging } from '../../viewer/data/salvage.js'
import { range } from '../support/reading.js'

const ROWS = 256

/** Reads two columns, of which the second is damaged from `from` to `to`. A fault comes back as null. */
async function readAround(from: number, to: number): Promise<{ columns: unknown[][]; reads: number }> {
  let reads = 0
  const read: Read = async (start, end, columns) => {
    reads++
    if (columns.includes(1) && start < to && end > from) throw new Error('damaged')
    return columns.map(() => range(end - start).map(i => start + i))
  }
  const columns = await salvaging(read, new AbortController().signal)(0, ROWS, [0, 1])
  return { columns: columns.map(values => values.map(value => (value instanceof Fault ? null : value))), reads }
}

it.each([
  [0, 1],
  [0, 77],
  [10, 20],
  [100, 200],
  [255, 256],
  [0, 256],
])('loses only rows %i to %i, in few reads', async (from, to) => {
  const { columns, reads } = await readAround(from, to)
  expect(columns).toEqual([range(ROWS), range(ROWS).map(row => (row >= from && row < to ? null : row))])
  expect(reads).toBeLessThan(to - from === ROWS ? 6 : 64)
})
