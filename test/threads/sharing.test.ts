// The calling thread and a worker on one scan, and many scans in one process.

import { setImmediate as nextTurn } from 'node:timers/promises'
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest'
import { pace } from '../../src/base/pace.js'
import { Admission } from '../../src/scan/execute/admission.js'
import { Executor } from '../../src/scan/execute/executor.js'
import type { PlannedTask } from '../../src/scan/task.js'
import { ReadAhead } from '../../src/threads/read-ahead.js'
import { startDuckDb } from '../support/duckdb.js'
import { collect, range, recordingSource } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { marquet, tasksSent, workersUsed } from './built.js'
import { countingFile, PAGE_ROWS } from './files.js'

const { open, count, sum } = marquet
const folder = tempFolder()
const sql = await startDuckDb()
const ROWS = 1_200_000
const table = `select i::int a, (i * 3)::double b, (i * 7)::double c, (i % 1000)::int d, 'k' || i % 3 k from range(${ROWS}) r(i)`

async function drain(batches: AsyncIterable<{ length: number }>): Promise<number> {
  let rows = 0
  for await (const { length } of batches) rows += length
  return rows
}

describe.each([
  ['one row group', ROWS],
  ['many row groups', 100_000],
])('the caller and one worker share %s', async (_, rowGroupSize) => {
  const path = `${folder.path}/${rowGroupSize}.parquet`
  await sql(`copy (${table}) to '${path}' (row_group_size ${rowGroupSize})`)
  const dataset = await open(path)
  const scan = dataset.scan({ threads: 2 })

  // With workers that have started, even a short scan uses them.
  beforeEach(async () => {
    await drain((await open(countingFile(1, 1))).scan({ threads: 2 }).batches())
    vi.stubEnv('MARQUET_FORCE_THREADS', '')
  })

  function expectShared(): void {
    const sent = tasksSent().filter(task => task.file.name === path)
    const values = sent.reduce((all, { rows, reads }) => all + (rows[1] - rows[0]) * reads.length, 0)
    expect(values).toBeGreaterThan(0)
    expect(values).toBeLessThan(ROWS * 4)
  }

  it.each([false, true])('in order, with reuse: %s', async reuse => {
    let [row, wrong] = [0, 0]
    for await (const batch of scan.select('a', 'b', 'c', 'd').batches({ reuse })) {
      const [a, b, c, d] = batch.columns.map(column => column.values)
      for (let i = 0; i < batch.length; i++, row++)
        if (a[i] !== row || b[i] !== 3 * row || c[i] !== 7 * row || d[i] !== row % 1000) wrong++
    }
    expect([row, wrong]).toEqual([ROWS, 0])
    expectShared()
  })

  it('in an aggregate', async () => {
    const total = (ROWS * (ROWS - 1)) / 2
    const figures = await scan.aggregate({ n: count(), a: sum('a'), b: sum('b'), c: sum('c'), d: sum('d') })
    expect(Object.values(figures).map(Number)).toEqual([ROWS, total, 3 * total, 7 * total, (ROWS * 999) / 2])
    expectShared()
  })

  it('under a filter and groups', async () => {
    const groups = await scan.where('d < 500').aggregate({ b: sum('b'), c: sum('c') }, { groupBy: ['k'] })
    expect(groups.toSorted((x, y) => String(x.k).localeCompare(String(y.k)))).toEqual(
      await sql(`select k, sum(b) b, sum(c) c from '${path}' where d < 500 group by k order by k`),
    )
  })
})

it('shares one budget among runs, and leaves each a little', () => {
  const runs = range(40).map(() => new ReadAhead())
  const megabytes = runs.map(run => run.renew() / 2 ** 20)
  expect(megabytes.slice(0, 4)).toEqual([64, 64, 32, 16])
  expect(megabytes.at(-1)).toBe(2)
  for (const run of runs.slice(0, -1)) run.end()
  expect(runs[39].renew()).toBe(64 << 20)
  runs[39].end()
})

it('reads little ahead of many stalled scans, and lets another go by them', async () => {
  const bytes = countingFile(4, 40)
  const sources = range(16).map(() => recordingSource(bytes))
  const stalled = []
  for (const source of sources) {
    stalled.push((await open(source)).scan({ threads: 2 }).batches())
    await stalled.at(-1)?.next()
  }
  expect(await drain((await open(bytes)).scan({ threads: 2 }).batches())).toBe(160 * PAGE_ROWS)
  expect(sources[15].reads.reduce((all, { length }) => all + length, 0)).toBeLessThan(10 << 20)
  expect(await drain(stalled[15])).toBe(158 * PAGE_ROWS)
  expect(workersUsed()).toHaveLength(2)
  await Promise.all(stalled.map(batches => batches.return?.()))
})

it('ends many scans that run at once, and one of them that is aborted', async () => {
  const dataset = await open(countingFile(1, 100))
  const controller = new AbortController()
  const scans = range(8).map(() => drain(dataset.scan({ threads: 2, onProgress: () => controller.abort() }).batches()))
  const aborted = drain(dataset.scan({ threads: 2, signal: controller.signal }).batches())
  await expect(aborted).rejects.toMatchObject({ name: 'AbortError' })
  expect(await Promise.all(scans)).toEqual(new Array(8).fill(100 * PAGE_ROWS))
})

it('holds up no scan for those that wait for a source of their own', async () => {
  // No run is then admitted for having waited long.
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  const controller = new AbortController()
  onTestFinished(() => {
    controller.abort()
    vi.useRealTimers()
  })
  const bytes = countingFile(1, 400)
  for (const _ of range(8)) {
    let onRead: (() => void) | undefined
    const read = async (offset: number, length: number): Promise<Uint8Array> =>
      onRead ? new Promise(onRead) : bytes.subarray(offset, offset + length)
    const dataset = await open({ size: bytes.length, read })
    await new Promise<void>((resolve, reject) => {
      onRead = () => resolve()
      dataset
        .scan({ threads: 2, signal: controller.signal })
        .aggregate({ v: sum('v') })
        .catch(reject)
    })
  }
  expect(await drain((await open(bytes)).scan({ threads: 2 }).batches())).toBe(400 * PAGE_ROWS)
})

it.each([1, 2])("ends many scans on %i threads under a test's fake timers", async threads => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const dataset = await open(countingFile(2, 200))
  const sums = await Promise.all(range(8).map(() => dataset.scan({ threads }).aggregate({ v: sum('v') })))
  expect(sums).toEqual(new Array(8).fill({ v: 200 * PAGE_ROWS * (PAGE_ROWS - 1) }))
})

it('admits runs in order: when one ends, when its caller stalls, and when none has for long', () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const admission = new Admission()
  const runs = range(6).map(() => ({ mostBusy: 2, isBusy: false }))
  for (const run of runs) {
    admission.awaited.add(run)
    void admission.enter(run, () => (run.isBusy = true))
  }
  function startedAfter(ms: number): number[] {
    vi.advanceTimersByTime(ms)
    return range(6).filter(i => runs[i].isBusy)
  }
  expect(startedAfter(100)).toEqual([0, 1])
  admission.leave(runs[0])
  expect(startedAfter(100)).toEqual([0, 1, 2])
  admission.awaited.delete(runs[1])
  expect(startedAfter(100)).toEqual([0, 1, 2, 3])
  expect(startedAfter(1000)).toEqual([0, 1, 2, 3, 4])
  admission.leave(runs[5])
  expect(vi.getTimerCount()).toBe(0)
})

it('gives one piece of work each turn of the event loop, in order', async () => {
  const resumed: number[] = []
  for (const id of range(5)) void pace(new AbortController().signal).then(() => resumed.push(id))
  for (const turn of range(5)) {
    await nextTurn()
    expect(resumed).toEqual(range(turn + 1))
  }
})

describe('a planner', () => {
  const sink = { kind: 'rows', keyCount: 0 }
  const plannedOf = (rowCount: number): PlannedTask =>
    [
      {
        file: {},
        rowCount,
        rows: [0, rowCount],
        filter: [],
        reads: [],
        generated: [],
        chunks: {},
        outputs: [],
        sink,
        batchSize: 100,
      },
      { source: {}, meter() {} },
    ] as never
  const run = (tasks: AsyncIterable<PlannedTask>) => {
    vi.stubEnv('MARQUET_FORCE_THREADS', '')
    return new Executor(2, undefined).run(tasks)
  }

  it('that is slow holds up no task before', async () => {
    async function* tasks() {
      yield plannedOf(7)
      await new Promise(() => {})
    }
    expect((await run(tasks()).next()).value?.[0].length).toBe(7)
  })

  it('that fails does so after the tasks before', async () => {
    const failure = new Error('no more')
    async function* tasks() {
      yield* [plannedOf(1), plannedOf(2)]
      throw failure
    }
    const results = run(tasks())
    expect([(await results.next()).value?.[0].length, (await results.next()).value?.[0].length]).toEqual([1, 2])
    await expect(collect(results)).rejects.toBe(failure)
  })
})
