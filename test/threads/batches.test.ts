// Batches whose memory is used again, their copies, and their dictionaries.

import { describe, expect, it, vi } from 'vitest'
import type { Batch, Column } from '../../src/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { marquet, ordersSent } from './built.js'

const ROWS = 30_000
const path = `${tempFolder().path}/rows.parquet`
const sql = await startDuckDb()
await sql(`copy (select i::int id, ['', 'é', 'sixteen bytes :)', 'seventeen bytes :)', repeat('long ', 60), null][1 + i % 6] kind,
  case when i % 37 > 0 then repeat('k', i % 17) end flag, 'text ' || i * 31 note, ['tag ' || i % 7 for j in range(i % 3)] tags from range(${ROWS}) r(i))
  to '${path}' (row_group_size 10240)`)

const KINDS = ['', 'é', 'sixteen bytes :)', 'seventeen bytes :)', 'long '.repeat(60), null]
const rowAt = (id: number) => ({
  id,
  kind: KINDS[id % 6],
  flag: id % 37 > 0 ? 'k'.repeat(id % 17) : null,
  note: `text ${id * 31}`,
  tags: new Array(id % 3).fill(`tag ${id % 7}`),
})
const rowsFrom = (start: number, length: number) => Array.from({ length }, (_, i) => rowAt(start + i))

const dataset = await marquet.open(path)
const scanOn = (threads: number) => dataset.scan({ threads, batchSize: 2048 })
const firstBatch = async (): Promise<Batch> => (await scanOn(1).batches().next()).value

function textsOf({ values, offsets = new Int32Array(), length }: Column): string[] {
  const bytes = Buffer.from(values.buffer, values.byteOffset, values.byteLength)
  expect(offsets[length]).toBe(bytes.length)
  return Array.from({ length }, (_, i) => bytes.toString('utf8', offsets[i], offsets[i + 1]))
}

describe.each([1, 2])('on %i threads', threads => {
  it.each([false, true])('with reuse: %s, gives every row and its stored values', async reuse => {
    let start = 0
    for await (const batch of scanOn(threads).batches({ reuse })) {
      const rows = rowsFrom(start, batch.length)
      expect([...batch.column('id').values].join()).toBe(rows.map(({ id }) => id).join())
      for (const name of ['kind', 'flag', 'note'] as const)
        expect(textsOf(batch.column(name)).join()).toBe(rows.map(row => row[name] ?? '').join())
      expect(textsOf(batch.column('tags').children[0]).join()).toBe(rows.flatMap(({ tags }) => tags).join())
      expect(JSON.stringify(batch.toRows())).toBe(JSON.stringify(rows))
      start += batch.length
    }
    expect(start).toBe(ROWS)
  })

  it('keeps slices intact, and refuses a batch or column whose time is up', async () => {
    const kept: { batch: Batch; column: Column; slice: Batch }[] = []
    for await (const batch of scanOn(threads).batches({ reuse: true }))
      kept.push({ batch, column: batch.column('id'), slice: batch.slice() })
    expect(JSON.stringify(kept.flatMap(({ slice }) => slice.toRows()))).toBe(JSON.stringify(rowsFrom(0, ROWS)))
    const { batch, column } = kept[0]
    for (const use of [
      () => batch.toRows(),
      () => batch.columns,
      () => batch.slice(),
      () => column.values,
      () => column.at(0),
    ])
      expect(use).toThrow(/reuse: true/)
  })
})

it.each([
  [false, 14],
  [true, 1],
])('with reuse: %s, 14 batches take %i buffers for a column', async (reuse, count) => {
  const buffers = new Set()
  for await (const batch of scanOn(1)
    .select('id')
    .limit(14 * 2048)
    .batches({ reuse }))
    buffers.add(batch.column('id').values.buffer)
  expect(buffers.size).toBe(count)
})

it('gives buffers back to the worker that filled them', async () => {
  const many = await marquet.open(new Array(40).fill(path))
  for await (const _ of many.scan({ threads: 2 }).select('id').batches({ reuse: true }));
  expect(ordersSent().some(order => order.type === 'spares')).toBe(true)
})

it('shows a dictionary and its indices', async () => {
  const batches = scanOn(1).batches()
  const [first, second]: Batch[] = [(await batches.next()).value, (await batches.next()).value]
  await batches.return?.()
  const { dictionary, indices = [] } = first.column('kind')
  const entries = dictionary?.toArray() ?? []
  expect(entries.toSorted()).toEqual(KINDS.slice(0, 5).toSorted())
  expect(Array.from(indices, (index, i) => (i % 6 === 5 ? null : entries[index]))).toEqual(
    rowsFrom(0, 2048).map(({ kind }) => kind),
  )
  expect(second.column('kind').dictionary).toBe(dictionary)
  for (const name of ['id', 'note', 'tags'])
    expect(first.column(name)).toMatchObject({ dictionary: undefined, indices: undefined })
})

it('writes a dictionary out where no instance can be made at once', async () => {
  const batches = [1, 2, 3, 4].map(() => scanOn(1).batches())
  const [{ value: batch }] = await Promise.all(batches.map(paused => paused.next()))
  const refusing = vi.spyOn(WebAssembly, 'Instance').mockImplementation(
    class {
      constructor() {
        throw new RangeError('too large for this thread')
      }
    } as never,
  )
  expect(textsOf(batch.column('kind'))).toEqual(rowsFrom(0, 2048).map(({ kind }) => kind ?? ''))
  expect(refusing).toHaveBeenCalled()
  refusing.mockRestore()
})

it.each<[number?, number?]>([[], [5], [3, 12], [-9], [-9, -2], [7, 7], [9, 2], [2040, 9999], [-9999, 3]])(
  'slices from %s to %s as an array does',
  async (...range) => {
    expect((await firstBatch()).slice(...range).toRows()).toEqual(rowsFrom(0, 2048).slice(...range))
  },
)

it('refuses a fraction, and an unknown option', async () => {
  const batch = await firstBatch()
  expect(() => batch.slice(0.5)).toThrow('the start must be a whole number, not 0.5')
  expect(() => scanOn(1).batches({ reused: true } as never)).toThrow(marquet.InvalidArgumentError)
})
