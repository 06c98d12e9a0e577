// A submitter and a worker in one process, on a real Redis.

import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { Queue, type QueueOptions, Worker } from 'bullmq'
import { Redis } from 'ioredis'
import { expect, inject, it, onTestFinished, vi } from 'vitest'
import { createProcessor, distribute } from '../../src/bullmq/index.js'
import {
  CorruptFileError,
  count,
  countDistinct,
  desc,
  expr,
  InvalidArgumentError,
  open,
  type Scan,
  SourceError,
  UnsupportedError,
  WorkerError,
} from '../../src/index.js'
import { encryptedFile, FOOTER, KEYS, ROWS, spellingsOf } from '../encryption/files.js'
import { drawTable } from '../scan/random-table.js'
import { forSeedsAsync } from '../scan/seeds.js'
import { expectFailure, range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { fileOf, rowsFrom } from '../tasks/files.js'

const connection = inject('redis')
const folder = tempFolder()
const hundred = await open(folder.write('hundred.parquet', fileOf(rowsFrom(0, 100))))
const EACH_ROW_GROUP = { targetBytes: 1 }

function newQueue(options: Partial<QueueOptions> = {}) {
  const queue = new Queue(randomUUID(), { connection, defaultJobOptions: { backoff: 1 }, ...options })
  onTestFinished(() => queue.close())
  return queue
}

function served(processor = createProcessor(), queue = newQueue(), concurrency = 4) {
  const worker = new Worker(queue.name, processor, { connection, prefix: queue.opts.prefix, concurrency })
  onTestFinished(() => worker.close())
  return queue
}

const waitingJobs = (queue: Queue, jobs: number) =>
  vi.waitFor(async () => expect(await queue.getWaitingCount()).toBe(jobs), 30_000)

it('sends back rows of every type, in order', async () => {
  const queue = served()
  await forSeedsAsync(10, async random => {
    const { rows, files, options } = drawTable(random)
    const dataset = await open(
      files.map((file, i) => folder.write(`random-${i}.parquet`, file)),
      options,
    )
    expect(await distribute(dataset.scan(), queue, EACH_ROW_GROUP).toArray()).toStrictEqual(rows)
  })
})

it('merges a top-N, distinct rows and groups, and computes columns', async () => {
  const queue = served()
  const spread = (scan: Scan) => distribute(scan, queue, EACH_ROW_GROUP)
  const scan = hundred.scan()
  const top = scan.select('id').orderBy(desc('name')).offset(1).limit(3)
  expect(await spread(top).toArray()).toEqual([5, 7, 11].map(id => ({ id })))
  expect(await spread(scan.where('id > 97').select({ half: expr`id / 2` })).toArray()).toEqual([
    { half: 49 },
    { half: 49.5 },
  ])
  const groups = await scan.groups({ n: countDistinct(expr`id % 10`) }, { groupBy: ['name'] })
  expect(await spread(groups.where('n > 5')).toArray()).toEqual([{ name: null, n: 10 }])
  expect(await spread(scan.select('name').distinct()).aggregate({ n: count() })).toEqual({ n: 3 })
  await expectFailure(spread(top).map('any'), UnsupportedError, /map cannot follow orderBy/)
  await expectFailure(spread(scan.orderBy('name')).toArray(), UnsupportedError, /a full sort/)
  expect(await queue.getJobs()).toEqual([])
})

it('submits no more than maxPending ahead of the caller, and removes its jobs on a break', async () => {
  const queue = served()
  const onProgress = vi.fn()
  for await (const _ of distribute(hundred.scan(), queue, { ...EACH_ROW_GROUP, maxPending: 3, onProgress }).rows()) {
    await vi.waitFor(() => expect(onProgress).toHaveBeenCalledTimes(3), 30_000)
    break
  }
  expect(onProgress).toHaveBeenLastCalledWith(expect.objectContaining({ tasksPlanned: 3, isPlanned: false }))
  expect(await queue.getJobs()).toEqual([])
})

it("stops with the scan's signal, and withdraws the jobs that wait", async () => {
  const [queue, controller] = [newQueue(), new AbortController()]
  const result = distribute(hundred.scan({ signal: controller.signal }), queue, EACH_ROW_GROUP).map('any')
  await waitingJobs(queue, 10)
  controller.abort(new Error('enough'))
  await expect(result).rejects.toThrow('enough')
  expect(await queue.getJobs()).toEqual([])
})

it('keeps two submissions apart, on a queue with a prefix that would drop finished jobs', async () => {
  const queue = served(undefined, newQueue({ prefix: 'other', defaultJobOptions: { removeOnComplete: true } }))
  const counts = [35, 70].map(end =>
    distribute(hundred.scan().where(`id < ${end}`), queue, EACH_ROW_GROUP).aggregate({ n: count() }),
  )
  expect(await Promise.all(counts)).toEqual([{ n: 35 }, { n: 70 }])
})

it('works on a queue whose client gives up on requests, and leaves no connection open', async () => {
  const connectionName = randomUUID()
  const client = new Redis({ ...connection, connectionName })
  onTestFinished(() => client.disconnect())
  const queue = served(undefined, newQueue({ connection: client }))
  expect(await distribute(hundred.scan(), queue).aggregate({ n: count() })).toEqual({ n: 100 })
  const connections = async () => String(await client.client('LIST')).split(connectionName).length - 1
  await vi.waitFor(async () => expect(await connections()).toBe(1), 30_000)
})

it('fails if a function throws what is no error', async () => {
  const queue = served(createProcessor({ functions: { odd: () => Promise.reject(null) } }))
  await expect(distribute(hundred.scan(), queue).map('odd')).rejects.toThrow('null')
})

it('answers a query that no row passes', async () => {
  const spread = distribute(hundred.scan().where('id < 0'), served())
  expect([await spread.aggregate({ n: count() }), await spread.toArray(), await spread.map('any')]).toEqual([
    { n: 0 },
    [],
    [],
  ])
})

it('tries a function again, and passes on its last error', async () => {
  let calls = 0
  const flaky = () => (++calls < 3 ? Promise.reject(new RangeError('not yet')) : new Map([[1n, calls]]))
  const broken = () => Promise.reject(new RangeError('never'))
  const spread = distribute(
    hundred.scan(),
    served(createProcessor({ functions: { flaky, broken, odd: () => () => {} } })),
  )
  expect(await spread.map('flaky')).toEqual([new Map([[1n, 3]])])
  await expect(spread.map('broken')).rejects.toMatchObject({ name: 'RangeError', message: 'never' })
  await expectFailure(spread.map('toString'), UnsupportedError, /no function "toString"; it has flaky, broken, odd/)
  await expectFailure(spread.map('odd'), InvalidArgumentError, /what "odd" returns cannot be sent/)
})

it("fails with a worker's error, and does not try a corrupt file again", async () => {
  const path = folder.write('corrupt.parquet', fileOf(rowsFrom(0, 10)).fill(0xff, 4, 20))
  const processor = vi.fn(createProcessor())
  await expectFailure(
    distribute((await open(path)).scan(), served(processor)).toArray(),
    CorruptFileError,
    /corrupt.parquet, column id, row group 0/,
  )
  expect(processor).toHaveBeenCalledOnce()
})

it('fails if a file changes while its task waits', async () => {
  const [queue, path] = [newQueue(), folder.write('changing.parquet', fileOf(rowsFrom(0, 10)))]
  const failure = expectFailure(distribute((await open(path)).scan(), queue).toArray(), SourceError, /changed since/)
  await waitingJobs(queue, 1)
  writeFileSync(path, Buffer.concat([readFileSync(path), Buffer.of(0)]))
  served(undefined, queue)
  await failure
})

it('fails, rather than waits for ever, if its jobs vanish without an event', async () => {
  const queue = newQueue()
  const failure = expectFailure(distribute(hundred.scan(), queue).toArray(), WorkerError, /its job was removed/)
  await waitingJobs(queue, 1)
  await queue.obliterate()
  await failure
})

it("fails if the queue's worker is not Marquet's", async () => {
  await expectFailure(
    distribute(
      hundred.scan(),
      served(async () => {}),
    ).toArray(),
    WorkerError,
    /createProcessor/,
  )
})

it('puts no key in Redis', async () => {
  const queue = newQueue()
  const secret = await open(folder.write('secret.parquet', encryptedFile()), { keys: KEYS })
  const rows = distribute(secret.scan(), queue).toArray()
  await waitingJobs(queue, 1)
  const stored = JSON.stringify(await queue.getJobs())
  for (const spelling of spellingsOf(FOOTER)) expect(stored).not.toContain(spelling)
  served(createProcessor({ access: { keys: KEYS } }), queue)
  expect(await rows).toEqual(ROWS)
})

it('takes more tasks than Redis keeps events of', async () => {
  const queue = served(undefined, newQueue({ streams: { events: { maxLen: 1 } } }), 16)
  const paths = range(30).map(() => hundred.files[0])
  expect(await distribute((await open(paths)).scan(), queue, EACH_ROW_GROUP).aggregate({ n: count() })).toEqual({
    n: 3000,
  })
})

it('checks its arguments', () => {
  expect(() => distribute(hundred, newQueue())).toThrow(/the scan must be/)
  expect(() => distribute(hundred.scan(), 'scans')).toThrow(/the queue must be/)
  expect(() => createProcessor({ functions: { a: 1 } })).toThrow(/options.functions.a must be a function/)
})
