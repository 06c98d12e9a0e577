// How a run starts, pauses and ends, and what it holds meanwhile.

import { fstatSync, statSync } from 'node:fs'
import { describe, expect, it, vi } from 'vitest'
import { type ByteSource, CorruptFileError, count, InvalidArgumentError, open } from '../../src/index.js'
import { collect, range, recordingSource } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

const folder = tempFolder()
const schema = [
  w.required('id', w.INT32),
  w.optional('label', w.STRING),
  w.required('tags', w.listOf(w.required('element', w.STRING))),
]
const rows = range(120).map(id => ({
  id,
  label: id % 7 ? `label ${id % 50}` : null,
  tags: range(id % 3).map(tag => `tag ${id + tag}`),
}))
const options: w.WriteOptions = {
  rowGroupRows: 40,
  pageSlots: 15,
  codec: w.CODECS.snappy,
  columns: { label: { dictionary: 'RLE_DICTIONARY' } },
}
const bytes = w.writeParquet(schema, rows, options)

describe('a scan', () => {
  it('starts afresh on each run, and is not changed by limit', async () => {
    const scan = (await open(bytes)).scan()
    expect(await scan.limit(50).limit(70).toArray()).toEqual(rows.slice(0, 50))
    expect(await scan.limit(70).limit(50).toArray()).toEqual(rows.slice(0, 50))
    expect(await scan.toArray()).toEqual(rows)
    expect(await collect(scan.rows())).toEqual(rows)
  })

  it('refuses a wrong limit or batch size, and an aggregate after a limit', async () => {
    const dataset = await open(bytes)
    for (const limit of [-1, 1.5, Number.NaN]) expect(() => dataset.scan().limit(limit)).toThrow(InvalidArgumentError)
    expect(() => dataset.scan({ batchSize: 0 })).toThrow(InvalidArgumentError)
    await expect(dataset.scan().limit(1).aggregate({ n: count() })).rejects.toBeInstanceOf(InvalidArgumentError)
  })

  it('leaves its batches valid after later batches and later scans', async () => {
    const batches = await collect((await open(bytes)).scan({ batchSize: 9 }).batches())
    await (await open(w.writeParquet(schema, rows.toReversed(), options))).scan().toArray()
    expect(batches.flatMap(batch => [...batch.column('id').values])).toEqual(range(rows.length))
    expect(batches.flatMap(batch => batch.toRows())).toEqual(rows)
  })

  it("completes inside another's loop", async () => {
    const scan = (await open(folder.write('nested.parquet', bytes))).scan({ batchSize: 9 })
    const outer: unknown[] = []
    for await (const batch of scan.batches()) {
      expect(await scan.toArray()).toEqual(rows)
      outer.push(...batch.toRows())
    }
    expect(outer).toEqual(rows)
  })

  it('runs beside many others', async () => {
    const dataset = await open(folder.write('shared.parquet', bytes))
    const results = await Promise.all(range(12).map(i => dataset.scan({ batchSize: i + 1 }).toArray()))
    expect(results).toEqual(new Array(12).fill(rows))
  })

  it('answers overlapping calls of next in order', async () => {
    const iterator = (await open(bytes)).scan({ batchSize: 7 }).rows()
    const results = await Promise.all(range(rows.length + 2).map(() => iterator.next()))
    expect(results.map(({ value }) => value)).toEqual([...rows, undefined, undefined])
  })
})

describe.each(['rows', 'batches'] as const)('%s()', method => {
  it('ends at a break, and reports once', async () => {
    const onStats = vi.fn()
    const iterator = (await open(bytes)).scan({ batchSize: 9, onStats })[method]()
    for await (const _ of iterator) break
    expect(onStats).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ rowGroupsRead: 1 }))
    expect(await iterator.next()).toEqual({ done: true, value: undefined })
  })

  it('rejects with the reason of an abort, within a batch of it', async () => {
    const controller = new AbortController()
    const reason = new Error('enough')
    const scan = (await open(bytes)).scan({ batchSize: 5, signal: controller.signal })
    let delivered = 0
    const run = async (): Promise<void> => {
      for await (const _ of scan[method]()) {
        delivered++
        controller.abort(reason)
      }
    }
    await expect(run()).rejects.toBe(reason)
    expect(delivered).toBeLessThanOrEqual(method === 'rows' ? 5 : 1)
  })
})

describe('a signal', () => {
  const reason = new Error('enough')

  it('that has already aborted stops open and scan before any read', async () => {
    const signal = AbortSignal.abort(reason)
    const source = recordingSource(bytes)
    const dataset = await open(source)
    source.reads.length = 0
    await expect(open(source, { signal })).rejects.toBe(reason)
    await expect(dataset.scan({ signal }).toArray()).rejects.toBe(reason)
    expect(source.reads).toEqual([])
  })

  it('that has already aborted stops an aggregate', async () => {
    const scan = (await open(bytes)).scan({ signal: AbortSignal.abort(reason) })
    await expect(scan.aggregate({ n: count() })).rejects.toBe(reason)
  })

  it('reaches the source, and ends the wait for a read that never answers', async () => {
    const controller = new AbortController()
    const source: ByteSource = recordingSource(bytes)
    const dataset = await open(source)
    let given: AbortSignal | undefined
    source.read = (_offset, _length, signal) => {
      given = signal
      setImmediate(() => controller.abort(reason))
      return new Promise(() => {})
    }
    await expect(dataset.scan({ signal: controller.signal }).toArray()).rejects.toBe(reason)
    expect(given?.aborted).toBe(true)
  })
})

describe('no descriptor stays open', () => {
  /** Descriptors are small numbers, so trying each works on every system. */
  function descriptorsOn(path: string): number[] {
    const file = statSync(path, { bigint: true })
    return range(256).filter(descriptor => {
      try {
        const { dev, ino } = fstatSync(descriptor, { bigint: true })
        return dev === file.dev && ino === file.ino
      } catch {
        return false
      }
    })
  }

  const damaged = w.writeParquet(schema, rows, { editPages: () => [w.rawV1Page(rows.length, 'PLAIN', [])] })

  it.each<[string, Uint8Array, (path: string) => Promise<unknown>]>([
    ['after opening', bytes, open],
    ['after a whole scan', bytes, async path => (await open(path)).scan().toArray()],
    ['while a scan is paused', bytes, async path => (await open(path)).scan().batches().next()],
    [
      'after a break',
      bytes,
      async path => {
        for await (const _ of (await open(path)).scan().rows()) break
      },
    ],
    [
      'after an abort',
      bytes,
      async path => {
        const controller = new AbortController()
        const batches = (await open(path)).scan({ signal: controller.signal }).batches()
        await batches.next()
        const next = batches.next()
        controller.abort()
        await expect(next).rejects.toBe(controller.signal.reason)
      },
    ],
    ['after a failure to open', w.utf8('a,b\n'), path => expect(open(path)).rejects.toBeInstanceOf(CorruptFileError)],
    [
      'after a failed scan',
      damaged,
      async path => expect((await open(path)).scan().toArray()).rejects.toBeInstanceOf(CorruptFileError),
    ],
  ])('%s', async (name, content, use) => {
    const path = folder.write(`${name}.parquet`, content)
    await use(path)
    // Closing is asynchronous.
    await vi.waitFor(() => expect(descriptorsOn(path)).toEqual([]), { interval: 5, timeout: 10_000 })
  })
})
