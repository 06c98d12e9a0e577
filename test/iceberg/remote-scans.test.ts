import { afterEach, expect, it, vi } from 'vitest'
import { times } from '../kernels/random.js'
import { field, partitionField, TableBuilder } from '../support/iceberg/index.js'
import { isSuffix, rangeServer, silence } from '../support/range-server.js'
import { iceberg } from './tables.js'

async function served() {
  const fields = [field(1, 'id', 'int'), field(2, 'part', 'int')]
  const table = new TableBuilder({ fields, partitionBy: [partitionField(2, 'identity')] })
  const files = times(6, part =>
    table.dataFile(
      times(3, id => ({ id, part })),
      { partition: [part] },
    ),
  )
  table.commit({ add: files, manifestEntries: 1 })
  const byKey = table.equalityDeletes([1], [{ id: 0 }], { partition: [4], name: 'data/keys.parquet' })
  table.commit({ add: [byKey, table.positionDeletes([[files[4], [2]]])] })
  const server = await rangeServer(Object.fromEntries([...table.files()].map(([name, bytes]) => [`t/${name}`, bytes])))
  return { server, table: await iceberg.openTable(server.url('t')) }
}

afterEach(() => void vi.unstubAllEnvs())

it.each([1, 2])('asks once for each file that a filter leaves, with %i threads', async threads => {
  vi.stubEnv('MARQUET_FORCE_THREADS', '1')
  const { server, table } = await served()
  server.hits.length = 0
  expect(await table.scan({ threads }).where('part = 4').toArray()).toEqual([{ id: 1, part: 4 }])
  // The manifest list, two manifests, two delete files and the data.
  expect(server.hits).toHaveLength(6)
})

it('asks only for pages in a second scan', async () => {
  const { server, table } = await served()
  const scan = table.scan().where('part = 4')
  await scan.toArray()
  server.hits.length = 0
  expect(await scan.toArray()).toEqual([{ id: 1, part: 4 }])
  // The two delete files and the data.
  expect(server.hits.map(({ url }) => url.pathname.endsWith('.avro'))).toEqual([false, false, false])
  expect(server.hits.filter(isSuffix)).toEqual([])
})

it.each([/-m\d+\.avro/, /keys\.parquet/])('drops its requests when it is aborted during %s', async stalled => {
  const { server, table } = await served()
  const controller = new AbortController()
  server.script = async ({ url }) => {
    if (!stalled.test(url.pathname)) return undefined
    controller.abort(new Error('enough'))
    return silence()
  }
  await expect(table.scan({ signal: controller.signal }).toArray()).rejects.toThrow('enough')
  await expect.poll(() => server.pending()).toBe(0)
})

it('drops its requests for manifests when it is left early', async () => {
  const { server, table } = await served()
  server.script = ({ url }) => (/-m[1-5]\.avro/.test(url.pathname) ? silence() : undefined)
  for await (const row of table.scan().rows()) {
    expect(row).toEqual({ id: 0, part: 0 })
    break
  }
  await expect.poll(() => server.pending()).toBe(0)
})
