// Writing with workers, which start only from the built package.

import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { Worker } from 'node:worker_threads'
import { expect, it, onTestFinished, vi } from 'vitest'
import { CODECS } from '../../src/write/compress/compressor.js'
import { times } from '../kernels/random.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { marquet, ordersSent, PACKAGE_URL, workersUsed } from '../threads/built.js'

const { createWriter, write, writeBytes }: typeof import('../../src/write/index.js') = await import(
  new URL('write.js', PACKAGE_URL).href
)
const sql = await startDuckDb()
const folder = tempFolder()
const source = `${folder.path}/source.parquet`
await sql(`copy (
  select i, hash(i) % 50 as few, 'name ' || hash(i) % 9000 as name, md5(i::varchar) as text,
    case when i % 5 > 0 then [i % 3, null, i] end as list
  from range(40000) t(i)) to '${source}' (row_group_size 20000)`)
const file = await marquet.open(source)
const SMALL = { rowGroupBytes: 1 << 20, pageRows: 3000 }
const jobsSent = () => ordersSent().filter(order => order.type === 'call' && order.name === 'compress').length

it.each(CODECS)('gives the same bytes in %s on any number of threads', async codec => {
  const bytesOn = (threads: number) => writeBytes(file.scan({ threads: 1 }), { ...SMALL, codec, threads })
  const alone = await bytesOn(1)
  expect(jobsSent()).toBe(0)
  for (const threads of [2, 4]) expect(Buffer.compare(await bytesOn(threads), alone)).toBe(0)
  expect(jobsSent()).toBeGreaterThan(4)
  const copy = folder.write(`${codec}.parquet`, alone)
  const digest = (path: string) => sql(`select md5(string_agg(t::varchar)) from '${path}' t`)
  expect(await digest(copy)).toEqual(await digest(source))
})

it('takes its threads from the scan', async () => {
  await writeBytes(file.scan({ threads: 1 }))
  await writeBytes(file.scan({ threads: 1 }).batches())
  expect(ordersSent()).toEqual([])
  await writeBytes(file.scan({ threads: 2 }))
  expect(jobsSent()).toBeGreaterThan(0)
})

it('keeps apart the pages of writers that are open at once, though nobody waits for them', async () => {
  const paths = times(40, i => `${folder.path}/part-${i}.parquet`)
  const writers = await Promise.all(
    paths.map(path => createWriter(path, { threads: 3, columns: { row: { encoding: 'plain' } } })),
  )
  for (let row = 0; row < 5; row++) {
    for (const [part, writer] of writers.entries()) {
      writer.write({ part, row })
      writer.flush()
    }
  }
  await Promise.all(writers.map(writer => writer.close()))
  expect(jobsSent()).toBeGreaterThanOrEqual(writers.length)
  for (const [part, path] of paths.entries())
    expect(await sql(`from '${path}'`)).toEqual(times(5, row => ({ part, row })))
})

/** Starts a write in a folder of its own, and waits until it has sent a job, which no worker ever gets. */
async function stuckWrite(name: string, signal?: AbortSignal) {
  const own = `${folder.path}/${name}`
  mkdirSync(own)
  const posted = vi.mocked(Worker.prototype.postMessage).mockImplementation(() => {})
  onTestFinished(() => void posted.mockReset())
  const writing = write(`${own}/out.parquet`, file.scan({ threads: 1 }), { threads: 2, signal })
  writing.catch(() => {})
  await vi.waitUntil(jobsSent, 50_000)
  return { writing, own }
}

it('leaves nothing when it is aborted while workers compress', async () => {
  const controller = new AbortController()
  const { writing, own } = await stuckWrite('aborted', controller.signal)
  controller.abort(new Error('enough'))
  await expect(writing).rejects.toThrow('enough')
  expect(readdirSync(own)).toEqual([])
  await vi.waitUntil(() => ordersSent().filter(({ type }) => type === 'cancel').length === jobsSent(), 50_000)
})

it('fails and leaves nothing when a worker dies', async () => {
  const { writing, own } = await stuckWrite('died')
  await Promise.all(workersUsed().map(worker => worker.terminate()))
  await expect(writing).rejects.toMatchObject({ name: 'WorkerError', place: { file: `${own}/out.parquet` } })
  expect(readdirSync(own)).toEqual([])
})

it('compresses on the calling thread where workers cannot start', async () => {
  const copy = `${folder.path}/package`
  cpSync(fileURLToPath(new URL('.', PACKAGE_URL)), copy, { recursive: true })
  folder.write('package/package.json', '{ "type": "module" }')
  rmSync(`${copy}/marquet-worker.js`)
  const program = `
    import { write } from '${pathToFileURL(`${copy}/write.js`)}'
    await write(process.argv[1], [{ v: 1 }], { threads: 2, columns: { v: { encoding: 'plain' } } })`
  const target = `${folder.path}/alone.parquet`
  await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program, target])
  expect(await sql(`from '${target}'`)).toEqual([{ v: 1 }])
})
