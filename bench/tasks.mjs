// node bench/tasks.mjs: what planning and running tasks cost. The figure for BullMQ needs `redis-server` on the path.
import { execFileSync, fork, spawn } from 'node:child_process'
import { once } from 'node:events'
import { linkSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Queue, Worker } from 'bullmq'
import { createProcessor, distribute } from '../dist/bullmq.js'
import { mergePartials, open, runTask, sum } from '../dist/index.js'
import { write } from '../dist/write.js'
import { DATA, makeData } from './data.mjs'

const CLI = join(import.meta.dirname, '../dist/cli.js')
const FILES = 1000
const ROW_GROUPS_PER_FILE = 1000
const SMALL_TASKS = 5000
const LATENCY_MS = 30
const ONE_THREAD = { threads: 1 }
const ACCESS = {}

const report = (what, figures) => console.log(`| ${what} | ${figures} |`)

async function bestMs(runs, work) {
  let best = Number.POSITIVE_INFINITY
  for (let run = 0; run < runs; run++) {
    const start = performance.now()
    await work()
    best = Math.min(best, performance.now() - start)
  }
  return best
}

async function collect(items) {
  const all = []
  for await (const item of items) all.push(item)
  return all
}

async function drain(batches) {
  for await (const _ of batches);
}

/** Links to one file, of ten rows to a row group. */
async function writeSmallGroups(folder, files, rowGroups) {
  mkdirSync(folder)
  const rows = Array.from({ length: 10 * rowGroups }, (_, id) => ({ id, name: `n${id % 7}`, price: id / 4 }))
  await write(join(folder, '0.parquet'), rows, { rowGroupRows: 10 })
  for (let i = 1; i < files; i++) linkSync(join(folder, '0.parquet'), join(folder, `${i}.parquet`))
  return folder
}

async function measurePlanning(folder, targetBytes) {
  const reportPeak =
    'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS >> 10))'
  const command = [process.execPath, '--import', reportPeak, CLI, 'plan', folder, '--target-bytes', targetBytes]
  const start = performance.now()
  // Through a shell, since a child that Node starts itself inherits its figure for peak memory.
  const child = spawn('sh', ['-c', '"$@"; exit $?', 'sh', ...command])
  const peak = collect(child.stderr)
  let [firstMs, tasks, bytes] = [undefined, 0, 0]
  for await (const chunk of child.stdout) {
    firstMs ??= performance.now() - start
    bytes += chunk.length
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) tasks++
  }
  const seconds = ((performance.now() - start) / 1000).toFixed(1)
  report(
    `marquet plan, of ${FILES * ROW_GROUPS_PER_FILE} row groups as ${tasks} tasks of ${Math.round(bytes / tasks)} bytes`,
    `${seconds} s, the first after ${firstMs.toFixed(0)} ms, in ${Number((await peak).join(''))} MB`,
  )
}

async function measureSmallTasks(scan) {
  const tasks = await collect(scan.plan({ aggregate: { total: sum('price') } }))
  const partials = []
  const runMs = await bestMs(3, async () => {
    for (const [i, task] of tasks.entries()) partials[i] = await runTask(task, ACCESS, ONE_THREAD).partial()
  })
  report('runTask, on a local file of ten rows', `${(runMs / tasks.length).toFixed(2)} ms`)
  const mergeMs = await bestMs(3, () => mergePartials(partials))
  report('mergePartials, for each partial', `${(mergeMs / tasks.length).toFixed(3)} ms`)
  const input = JSON.stringify(tasks[0])
  const processMs = await bestMs(10, () => execFileSync(process.execPath, [CLI, 'run', '--partials'], { input }))
  report('marquet run, as a process for one such task', `${processMs.toFixed(0)} ms`)
}

async function measureRemoteTask() {
  const server = fork(join(import.meta.dirname, 'server.mjs'), [LATENCY_MS])
  const [port] = await once(server, 'message')
  const takeTraffic = async () => server.send('traffic') && (await once(server, 'message'))[0]
  const scan = (await open(`http://127.0.0.1:${port}/trips.zstd.parquet`)).scan().select('passenger_count')
  const [task] = await collect(scan.plan({ targetBytes: 1 }))
  const run = () => drain(runTask(task, ACCESS, ONE_THREAD).batches())
  const ms = await bestMs(5, run)
  await takeTraffic()
  await run()
  const { requests } = await takeTraffic()
  report(`runTask, for one small column with ${LATENCY_MS} ms of latency`, `${ms.toFixed(0)} ms, ${requests} requests`)
  server.disconnect()
}

async function measureLargeTasks() {
  const scan = (await open(join(DATA, 'trips.zstd.parquet'))).scan(ONE_THREAD)
  const tasks = await collect(scan.plan({ targetBytes: 1 }))
  const megabytes = tasks.reduce((total, { bytes }) => total + bytes, 0) / 1e6
  const scanMs = await bestMs(7, () => drain(scan.batches()))
  const tasksMs = await bestMs(7, async () => {
    for (const task of tasks) await drain(runTask(task, ACCESS, ONE_THREAD).batches())
  })
  report(
    `All ${megabytes.toFixed(0)} MB of trips.zstd on one thread, as one scan and as ${tasks.length} tasks`,
    `${scanMs.toFixed(0)} ms and ${tasksMs.toFixed(0)} ms`,
  )
}

/** The worker shares the submitter's process, so this bounds the cost of both sides together. */
async function measureQueue(scan, folder) {
  const connection = { path: join(folder, 'redis.sock') }
  const redis = spawn('redis-server', ['--port', '0', '--unixsocket', connection.path, '--save', '', '--dir', folder])
  await once(redis, 'spawn')
  for await (const text of redis.stdout.iterator({ destroyOnReturn: false })) if (/ready to accept/i.test(text)) break
  const queue = new Queue('bench', { connection })
  const worker = new Worker('bench', createProcessor(ONE_THREAD), { connection, concurrency: 8 })
  try {
    const ms = await bestMs(3, () => distribute(scan, queue).aggregate({ total: sum('price') }))
    report('BullMQ, to plan, submit, run and merge a task of ten rows', `${(ms / SMALL_TASKS).toFixed(2)} ms`)
  } finally {
    await Promise.all([queue.close(), worker.close()])
    redis.kill()
  }
}

await makeData()
const scratch = mkdtempSync(join(tmpdir(), 'marquet-tasks-'))
try {
  const many = await writeSmallGroups(join(scratch, 'many'), FILES, ROW_GROUPS_PER_FILE)
  for (const targetBytes of [128 << 20, 1]) await measurePlanning(many, targetBytes)
  const small = (await open(await writeSmallGroups(join(scratch, 'small'), SMALL_TASKS, 1))).scan()
  await measureSmallTasks(small)
  await measureRemoteTask()
  await measureLargeTasks()
  await measureQueue(small, scratch)
} finally {
  rmSync(scratch, { recursive: true })
}
