import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, it } from 'vitest'
import { type ByteSource, open, sum } from '../../src/index.js'
import { range } from '../support/reading.js'
import { firstColumn, measure } from '../support/scanning.js'
import { idFile, treeMaker } from './trees.js'

const tree = treeMaker()

const IDS = range(600)
const files = IDS.map(id => idFile(id))

/** Sources that answer in a later turn of the event loop, so that reads overlap as they would on a disk. */
function watchedSources(): { sources: ByteSource[]; reads: { total: number; mostAtOnce: number } } {
  const reads = { total: 0, mostAtOnce: 0 }
  let underWay = 0
  const sources = files.map(bytes => ({
    size: bytes.length,
    async read(offset: number, length: number) {
      reads.total++
      reads.mostAtOnce = Math.max(reads.mostAtOnce, ++underWay)
      await new Promise(setImmediate)
      underWay--
      return bytes.subarray(offset, offset + length)
    },
  }))
  return { sources, reads }
}

it.each(['eager', 'lazy'] as const)('reads each footer once, and few files at a time (%s)', async schemaCheck => {
  const { sources, reads } = watchedSources()
  expect(await firstColumn((await open(sources, { schemaCheck })).scan())).toEqual(IDS)
  expect(reads.total).toBeLessThanOrEqual(2 * IDS.length)
  expect(reads.mostAtOnce).toBeGreaterThan(1)
  expect(reads.mostAtOnce).toBeLessThanOrEqual(40)
})

it('opens only the files that a limit or a tail needs', async () => {
  const dataset = await open(files)
  expect(await measure(dataset, scan => firstColumn(scan.limit(2)))).toMatchObject({ result: [0, 1], filesRead: 2 })
  expect(await measure(dataset, scan => firstColumn(scan.tail(2)))).toMatchObject({ result: [598, 599], filesRead: 2 })
})

it('stops opening files when a signal aborts', async () => {
  const { sources, reads } = watchedSources()
  const controller = new AbortController()
  const run = (await open(sources)).scan({ signal: controller.signal }).aggregate({ total: sum('id') })
  setImmediate(() => controller.abort('enough'))
  await expect(run).rejects.toBe('enough')
  expect(reads.total).toBeLessThan(100)
})

it.skipIf(process.platform === 'win32')('reads far more files than the process may have open', () => {
  const root = tree(Object.fromEntries(files.map((bytes, id) => [`k=${id % 10}/${id}.parquet`, bytes])))
  const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))
  const command = [process.execPath, cli, 'agg', root, '--merge-schema', '--select', 'sum(id)']
  const outcome = spawnSync('sh', ['-c', 'ulimit -n 100 && exec "$@"', 'sh', ...command], { encoding: 'utf8' })
  expect(outcome).toMatchObject({ status: 0, stderr: '', stdout: `{"sum(id)":${(599 * 600) / 2}}\n` })
})
