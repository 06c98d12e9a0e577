// What only a whole process shows: whether workers start, and whether it exits.

import { execFile } from 'node:child_process'
import { cpSync, writeFileSync } from 'node:fs'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { build } from 'esbuild'
import { expect, it } from 'vitest'
import { rangeServer } from '../support/range-server.js'
import { tempFolder } from '../support/temp-folder.js'
import { countingFile, PAGE_ROWS } from './files.js'

const PACKAGE = new URL('../../dist/index.js', import.meta.url)
/** Less than the time after which idle workers end by themselves. */
const HANG_MS = 20_000

const folder = tempFolder()
const small = folder.write('small.parquet', countingFile(2, 1))
const large = folder.write('large.parquet', countingFile(4, 100))

/** Prints `rows`, and the workers that started and that gave a result, as the process exits. */
const program = (file: string, body: string, from = PACKAGE.href): string => `
  import { open } from ${JSON.stringify(from)}
  let [rows, started, working] = [0, 0, new Set()]
  process.on('worker', worker => {
    started++
    worker.on('message', message => message.type === 'output' && working.add(worker))
  })
  process.on('exit', () => console.log(JSON.stringify({ rows, started, working: working.size })))
  let data = await open(${JSON.stringify(file)})
  ${body}`

const readAll = (threads: number | undefined): string =>
  `for await (const batch of data.scan({ threads: ${threads} }).batches()) rows += batch.length`

async function node(parameters: string[], isForced: boolean): Promise<unknown> {
  const env = { ...process.env, MARQUET_FORCE_THREADS: isForced ? '1' : '' }
  const { stdout, stderr } = await promisify(execFile)(process.execPath, parameters, { env, timeout: HANG_MS })
  expect(stderr).toBe('')
  return JSON.parse(stdout)
}

const evaluate = (code: string, isForced = false) => node(['--input-type=module', '-e', code], isForced)

it('starts no worker for a small scan', async () => {
  expect(await evaluate(program(small, readAll(4)))).toEqual({ rows: 2 * PAGE_ROWS, started: 0, working: 0 })
})

it('starts no worker for the first rows of a large file', async () => {
  const body = 'rows = (await data.scan({ threads: 4 }).limit(10).toArray()).length'
  expect(await evaluate(program(large, body))).toEqual({ rows: 10, started: 0, working: 0 })
})

it('starts no worker with threads: 1', async () => {
  expect(await evaluate(program(large, readAll(1)), true)).toEqual({ rows: 400 * PAGE_ROWS, started: 0, working: 0 })
})

it('starts workers for a large scan unasked', async () => {
  const body = `data = await open(Array(8).fill(${JSON.stringify(large)}))\n${readAll(2)}`
  expect(await evaluate(program(large, body))).toMatchObject({ rows: 3200 * PAGE_ROWS, started: 1 })
})

/** A preload that shows Node a host of some cores, and a container with this `cpu.max`. */
const onHost = (cores: number, quota = 'max 100000'): string =>
  `--import=data:text/javascript,${encodeURIComponent(`
    import fs from 'node:fs'
    import { syncBuiltinESMExports } from 'node:module'
    import os from 'node:os'
    const { readFileSync } = fs
    const files = { '/proc/self/cgroup': '0::/', '/sys/fs/cgroup//cpu.max': '${quota}' }
    fs.readFileSync = (path, ...rest) => files[path] ?? readFileSync(path, ...rest)
    os.availableParallelism = () => ${cores}
    syncBuiltinESMExports()`)}`

it.each([
  ['no quota', 'max 100000', undefined, 7],
  ['a quota of 3 cores', '300000 100000', undefined, 2],
  ['a quota of half a core', '50000 100000', undefined, 0],
  ['a number of threads that is given', '300000 100000', 10, 9],
])('on 64 cores, with %s, starts a worker for each thread but the calling one', async (_, quota, threads, started) => {
  const body = `data = await open(Array(8).fill(${JSON.stringify(large)}))\n${readAll(threads)}`
  const outcome = await node([onHost(64, quota), '--input-type=module', '-e', program(large, body)], false)
  expect(outcome).toMatchObject({ rows: 3200 * PAGE_ROWS, started })
})

it.each([
  [4, 1, 0],
  [4, 8, 1],
  [2, 8, 0],
  [2, 800, 1],
])('on %i cores, %i modest scans of small row groups start %i workers', async (cores, scans, started) => {
  const modest = folder.write('modest.parquet', countingFile(2, 16))
  const body = `for (let i = 0; i < ${scans} && started === 0; i++) ${readAll(2)}`
  expect(await node([onHost(cores), '--input-type=module', '-e', program(modest, body)], false)).toMatchObject({
    started,
  })
})

it('shares workers between scans, under --input-type=module', async () => {
  const outcome = await evaluate(program(small, `${readAll(2)}\n${readAll(2)}`), true)
  expect(outcome).toEqual({ rows: 4 * PAGE_ROWS, started: 2, working: 2 })
})

it.each([
  ['paused', 'globalThis.kept = '],
  ['dropped', ''],
])('exits with a %s iterator', async (_, keep) => {
  const body = `if ((await (${keep}data.scan({ threads: 2 }).rows()[Symbol.asyncIterator]()).next()).value.v === 0) rows++`
  expect(await evaluate(program(large, body), true)).toMatchObject({ rows: 1, started: 2 })
})

// A memory reserves 8 to 10 GB of addresses, so this leaves room for one.
it.runIf(process.platform === 'linux').each([
  ['rows', readAll(2)],
  [
    'aggregates',
    "rows = (await data.scan({ threads: 2, pushdown: false }).aggregate({ n: { fn: 'count', column: 'v' } })).n",
  ],
])('takes back the tasks for %s from workers that can get no WebAssembly memory', async (_, body) => {
  const capped = ['-c', 'ulimit -v 15000000 && exec "$@"', 'sh', process.execPath, '--input-type=module', '-e']
  const env = { ...process.env, MARQUET_FORCE_THREADS: '1' }
  const { stdout } = await promisify(execFile)('sh', [...capped, program(large, body)], { env })
  expect(JSON.parse(stdout)).toEqual({ rows: 400 * PAGE_ROWS, started: 2, working: 0 })
})

it.runIf(process.platform === 'linux').each([
  ['a file', 8_000_000, 400, async () => large],
  ['a file', 4_000_000, 400, async () => large],
  ['a URL', 8_000_000, 8, async () => (await rangeServer(countingFile(4, 2))).url()],
])('says what helps to read %s under ulimit -v %i, and that helps', async (_, kilobytes, pages, source) => {
  const command = [fileURLToPath(new URL('cli.js', PACKAGE)), 'agg', await source(), '--select', 'sum(v)']
  const capped = ['-c', `ulimit -v ${kilobytes} && exec "$@"`, 'sh', process.execPath, ...command]
  const { code, stderr } = await promisify(execFile)('sh', capped).catch(error => error)
  expect(code).toBe(1)
  const [, NODE_OPTIONS] = /^marquet: .*ulimit -v.* NODE_OPTIONS=(--disable-wasm-trap-handler)\n$/.exec(stderr) ?? []
  const { stdout } = await promisify(execFile)('sh', capped, { env: { ...process.env, NODE_OPTIONS } })
  expect(Object.values(JSON.parse(stdout))).toEqual([(pages * PAGE_ROWS * (PAGE_ROWS - 1)) / 2])
})

it('runs inline when the code for workers cannot be loaded', async () => {
  const copy = `${folder.path}/incomplete`
  cpSync(new URL('.', PACKAGE), copy, { recursive: true, filter: path => !path.includes('scheduler') })
  writeFileSync(`${copy}/package.json`, '{ "type": "module" }')
  const code = program(small, readAll(2), pathToFileURL(`${copy}/index.js`).href)
  expect(await evaluate(code, true)).toEqual({ rows: 2 * PAGE_ROWS, started: 0, working: 0 })
})

it('runs inline from a single-file bundle', async () => {
  const outfile = `${folder.path}/bundle/app.mjs`
  const { warnings } = await build({
    stdin: { contents: program(small, readAll(2), fileURLToPath(PACKAGE)), resolveDir: folder.path },
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
  })
  expect(warnings).toEqual([])
  expect(await node([outfile], true)).toMatchObject({ rows: 2 * PAGE_ROWS, working: 0 })
})
