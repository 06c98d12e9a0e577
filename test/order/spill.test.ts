import * as fs from 'node:fs/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { desc, expr, LimitExceededError, open, type ScanOptions, TargetError } from '../../src/index.js'
import { sortBudget } from '../../src/scan/order/sorter.js'
import { openSpillFile as openInBrowser } from '../../src/scan/order/spill.browser.js'
import { times } from '../kernels/random.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'

vi.mock('node:fs/promises', async original => {
  const real = await original<typeof fs>()
  return { ...real, open: vi.fn(real.open) }
})

const folder = tempFolder()
const BUDGET = { ...sortBudget }
const ROWS = times(3000, id => ({ id, secret: `confidential ${id}` }))
const file = await open(
  w.writeParquet([w.required('id', w.INT32), w.required('secret', w.STRING)], ROWS, { rowGroupRows: 500 }),
)
const scanOf = (options?: ScanOptions) => file.scan({ threads: 1, ...options })

const handles = (): Promise<fs.FileHandle[]> => Promise.all(vi.mocked(fs.open).mock.results.map(({ value }) => value))
const openHandles = async () => (await handles()).filter(({ fd }) => fd >= 0)

async function expectAllClosed(): Promise<void> {
  expect((await handles()).length).toBeGreaterThan(0)
  expect(await openHandles()).toEqual([])
  expect(await fs.readdir(folder.path)).toEqual([])
}

/** A sort that has spilled, and given its first batch. */
async function paused(options?: ScanOptions) {
  const batches = scanOf(options).orderBy(desc('id')).batches()
  await batches.next()
  expect(await openHandles()).toHaveLength(1)
  return batches
}

beforeEach(() => {
  Object.assign(sortBudget, { runBytes: 10_000, blockBytes: 3000 })
  for (const name of ['TMPDIR', 'TEMP']) vi.stubEnv(name, folder.path)
  vi.mocked(fs.open).mockClear()
})

afterEach(() => {
  Object.assign(sortBudget, BUDGET)
  vi.unstubAllEnvs()
})

it('merges in several passes, and leaves no file', async () => {
  const progress: number[] = []
  const scan = scanOf({ onProgress: ({ rows }) => progress.push(rows) })
  expect(await scan.orderBy(desc('id')).toArray()).toEqual(ROWS.toReversed())
  expect([progress[0], progress.at(-1)]).toEqual([0, ROWS.length])
  expect((await handles()).length).toBeGreaterThan(2)
  await expectAllClosed()
})

it('needs no file for a top-N', async () => {
  expect(await scanOf().orderBy(desc('secret')).limit(1).toArray()).toEqual([ROWS[999]])
  expect(await handles()).toEqual([])
})

it('keeps rows in a private file that has no name, and not in the clear', async () => {
  const batches = await paused()
  const [handle] = await openHandles()
  const { mode, size } = await handle.stat()
  if (process.platform !== 'win32') expect(mode & 0o777).toBe(0o600)
  expect(await fs.readdir(folder.path)).toEqual([])
  const { buffer } = await handle.read(Buffer.alloc(size), 0, size, 0)
  expect(size).toBeGreaterThan(ROWS.length * 'confidential'.length)
  expect(buffer.includes('confidential')).toBe(false)
  await batches.return?.()
  await expectAllClosed()
})

it('closes the file on an abort, although the caller is away', async () => {
  const controller = new AbortController()
  const batches = await paused({ signal: controller.signal })
  controller.abort(new Error('enough'))
  await vi.waitFor(expectAllClosed)
  await expect(batches.next()).rejects.toThrow('enough')
})

it('closes the file of an iterator that was dropped', async () => {
  await paused().then(() => {})
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('gc')
  await vi.waitFor(
    () => {
      collect()
      return expectAllClosed()
    },
    { timeout: 30_000 },
  )
})

it('closes the file when a row fails', async () => {
  const failing = scanOf().select({ big: expr`9223372036854773000 + id` })
  await expect(failing.orderBy('id').toArray()).rejects.toThrow(/overflow|range/i)
  await expectAllClosed()
})

it('says that the disk is full', async () => {
  const real = await vi.importActual<typeof fs>('node:fs/promises')
  const write = () => Promise.reject(Object.assign(new Error('no space left'), { code: 'ENOSPC' }))
  vi.mocked(fs.open).mockImplementationOnce(async (...given) => Object.assign(await real.open(...given), { write }))
  const error = await scanOf()
    .orderBy('id')
    .toArray()
    .catch(error => error)
  expect(error).toBeInstanceOf(TargetError)
  expect(error.message).toContain(`${folder.path}: the disk is full`)
  await expectAllClosed()
})

it('names a temporary folder that is missing', async () => {
  for (const name of ['TMPDIR', 'TEMP']) vi.stubEnv(name, `${folder.path}/missing`)
  await expect(scanOf().orderBy('id').toArray()).rejects.toThrow(/temporary file in .*missing: ENOENT/)
})

it('is a limit in a browser', () => {
  expect(() => openInBrowser(undefined, 1e9)).toThrow(LimitExceededError)
})
