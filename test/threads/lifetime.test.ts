// Scans on workers that pause, are left, or fail.

import { appendFileSync, rmSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import type { Batch, ByteSource, MarquetError, Source } from '../../src/index.js'
import { recordingSource } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { marquet, ordersSent, tasksSent, workersUsed } from './built.js'
import { countingFile, PAGE_ROWS } from './files.js'

const folder = tempFolder()
const small = countingFile(3, 2)
const SMALL_ROWS = 6 * PAGE_ROWS
/** 160 MB, in row groups that each outgrow a run's budget. */
const large = countingFile(8, 80)
const LARGE_ROWS = 640 * PAGE_ROWS

const batchesOf = async (source: Source, signal?: AbortSignal) =>
  (await marquet.open(source)).scan({ threads: 2, signal }).batches()[Symbol.asyncIterator]()

async function drain(batches: AsyncIterator<Batch>): Promise<number> {
  let rows = 0
  for (let next = await batches.next(); !next.done; next = await batches.next()) rows += next.value.length
  return rows
}

const countRows = async (source: Source): Promise<number> => drain(await batchesOf(source))

/** A worker takes its oldest run first, so a whole later scan lets the earlier ones go as far as they can. */
async function readsOnceQuiet({ reads }: ReturnType<typeof recordingSource>): Promise<number> {
  for (let known = -1; known < reads.length; ) {
    known = reads.length
    await countRows(small)
    await countRows(small)
  }
  return reads.reduce((sum, read) => sum + read.length, 0)
}

it("completes a scan inside another's loop", async () => {
  const outer = await batchesOf(large)
  let rows = 0
  for (let i = 0; i < 3; i++) {
    rows += (await outer.next()).value.length
    expect(await countRows(small)).toBe(SMALL_ROWS)
  }
  expect(rows + (await drain(outer))).toBe(LARGE_ROWS)
  expect(workersUsed()).toHaveLength(2)
})

it('reads only so far ahead of a stalled consumer, and then goes on', async () => {
  const source = recordingSource(large)
  const batches = await batchesOf(source)
  const first = await batches.next()
  const read = await readsOnceQuiet(source)
  expect(read).toBeGreaterThan(8 << 20)
  expect(read).toBeLessThan(96 << 20)
  expect(first.value.length + (await drain(batches))).toBe(LARGE_ROWS)
})

it('cancels its runs after a break, and reads no more', async () => {
  const source = recordingSource(large)
  for await (const _ of (await marquet.open(source)).scan({ threads: 2 }).rows()) break
  const reads = source.reads.length
  expect(ordersSent().filter(order => order.type === 'cancel').length).toBeGreaterThan(0)
  await readsOnceQuiet(source)
  expect(source.reads).toHaveLength(reads)
})

/** Answers as usual until the footer has been read. */
async function failingLater(read: ByteSource['read'], signal?: AbortSignal): Promise<AsyncIterator<Batch>> {
  const bytes = countingFile(2, 8)
  const isData = (offset: number): boolean => offset < 1000 && tasksSent().length > 0
  const source: ByteSource = {
    name: 'store',
    size: bytes.length,
    read: (offset, length) => (isData(offset) ? read(offset, length) : bytes.subarray(offset, offset + length)),
  }
  return batchesOf(source, signal)
}

describe('an abort rejects with its reason', () => {
  const reason = new Error('enough')

  it('between batches, and cancels the runs without waiting for the next call', async () => {
    const controller = new AbortController()
    const batches = await batchesOf(large, controller.signal)
    await batches.next()
    controller.abort(reason)
    expect(ordersSent().some(order => order.type === 'cancel')).toBe(true)
    await expect(batches.next()).rejects.toBe(reason)
  })

  it('while a worker waits for bytes that never come', async () => {
    const controller = new AbortController()
    const hang = () => new Promise<never>(() => controller.abort(reason))
    await expect(drain(await failingLater(hang, controller.signal))).rejects.toBe(reason)
    expect(await countRows(small)).toBe(SMALL_ROWS)
  })
})

describe('an error crosses threads', () => {
  const failureOf = (work: Promise<unknown>) => work.catch(error => error) as Promise<MarquetError>

  it('with its class and place, after the rows before it', async () => {
    const bytes = countingFile(3, 2, {
      editPages: ([first, second], _, rowGroup) => {
        const header = { ...second.header, compressed_page_size: 8, uncompressed_page_size: 8 }
        return [first, rowGroup === 1 ? { header, body: second.body.subarray(0, 8) } : second]
      },
    })
    const file = folder.write('damaged.parquet', bytes)
    let rows = 0
    const read = async (threads: number): Promise<void> => {
      rows = 0
      for await (const batch of (await marquet.open(file)).scan({ threads }).batches()) rows += batch.length
    }
    const [inline, error] = [await failureOf(read(1)), await failureOf(read(2))]
    expect(error).toBeInstanceOf(marquet.CorruptFileError)
    expect(error.place).toEqual({ file, column: 'v', rowGroup: 1, page: 1 })
    expect(error.message).toBe(inline.message)
    expect(rows).toBeGreaterThanOrEqual(2 * PAGE_ROWS)
    expect(tasksSent()).not.toEqual([])
  })

  it('with the very cause that a source threw', async () => {
    const cause = Object.assign(new Error('offline'), { retry: () => {} })
    const error = await failureOf(drain(await failingLater(() => Promise.reject(cause))))
    expect(error).toBeInstanceOf(marquet.SourceError)
    expect(error.cause).toBe(cause)
    expect(error.place).toMatchObject({ file: 'store', rowGroup: 0 })
  })

  it.each([
    ['removed', (file: string) => rmSync(file), { cause: { code: 'ENOENT' } }],
    ['changed', (file: string) => appendFileSync(file, 'more'), { message: expect.stringContaining('changed') }],
  ])('from a file that was %s', async (name, spoil, details) => {
    // More row groups than are ever planned ahead.
    const file = folder.write(`${name}.parquet`, countingFile(80, 1))
    const batches = await batchesOf(file)
    await batches.next()
    spoil(file)
    const error = await failureOf(drain(batches))
    expect(error).toBeInstanceOf(marquet.SourceError)
    expect(error).toMatchObject({ place: { file }, ...details })
  })
})

it('rejects when its workers die, and the next scan has new ones', async () => {
  const batches = await batchesOf(large)
  await batches.next()
  const dead = workersUsed()
  await Promise.all(dead.map(worker => worker.terminate()))
  const rest = drain(batches)
  await expect(rest).rejects.toBeInstanceOf(marquet.WorkerError)
  await expect(rest).rejects.toMatchObject({ code: 'WORKER', cause: expect.any(Error), place: { rowGroup: 0 } })
  expect(await countRows(small)).toBe(SMALL_ROWS)
  expect(workersUsed()).toHaveLength(dead.length + 2)
})
