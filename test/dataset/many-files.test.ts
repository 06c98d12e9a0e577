import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, it } from 'vitest'
import { type ByteSource, open, sum } from '../../src/index.js'
import { range } from '../support/reading.js'
import { firstColumn, measure } from '../support/scanning.js'
import * as w from '../support/writer/index.js'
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

it('plans each file by its own schema, statistics and folder', async () => {
  const [id, name] = [w.required('id', w.INT32), w.optional('name', w.STRING)]
  const rowsOf = (file: number) => range(4).map(i => ({ id: 4 * file + i, name: i === file % 4 ? null : `n${i}` }))
  const fileAt = (file: number) =>
    w.writeParquet(file % 3 ? [id, name] : [name, id], rowsOf(file), { statistics: true, rowGroupRows: 2 + (file % 2) })
  const dataset = await open(tree(Object.fromEntries(range(9).map(file => [`k=${file}/a.parquet`, fileAt(file)]))), {
    partitions: { k: 'int32' },
  })
  const all = range(9).flatMap(k => rowsOf(k).map(row => ({ ...row, k })))
  const passing = all.filter(({ id, name, k }) => (id > 5 && id < 30 && name !== null) || k === 8)
  const scan = dataset.scan().where('(id > 5 and id < 30 and name is not null) or k = 8')
  expect(await scan.toArray()).toEqual(passing)
  expect(await scan.select('name').toArray()).toEqual(passing.map(({ name }) => ({ name })))
})

it.skipIf(process.platform === 'win32')('reads far more files than the process may have open', () => {
  const root = tree(Object.fromEntries(files.map((bytes, id) => [`k=${id % 10}/${id}.parquet`, bytes])))
  const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))
  const command = [process.execPath, cli, 'agg', root, '--merge-schema', '--select', 'sum(id)']
  const outcome = spawnSync('sh', ['-c', 'ulimit -n 100 && exec "$@"', 'sh', ...command], { encoding: 'utf8' })
  expect(outcome).toMatchObject({ status: 0, stderr: '', stdout: `{"sum(id)":${(599 * 600) / 2}}\n` })
})
