import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, it } from 'vitest'
import { cell, sortedFile } from '../http/files.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { isSuffix, rangeServer, silence } from '../support/range-server.js'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'

const COUNTS = { warmUp: 1000, inARow: 10_000, atOnce: 200 }
const GROUP_ROWS = 10
/** So that two row groups lie before the tail that opening fetches. */
const REMOTE_GROUP_ROWS = 70
const WORKERS = 2
/** Each thread keeps this many instances for its next tasks. */
const IDLE_WORKSPACES = 3
/** The calling thread keeps one more, for its next stream of text. */
const MOST_MEMORIES = (1 + WORKERS) * IDLE_WORKSPACES + 1
const MB = 1 << 20

const folder = tempFolder()

/** Spoils the length before the text of a row in the second row group. */
function damage(file: Uint8Array, groupRows = GROUP_ROWS): Uint8Array {
  const at = Buffer.from(file).indexOf(cell(groupRows + 5))
  return at < 0 ? file : file.slice().fill(0x7f, at - 4, at)
}

function writeTable(name: string, edit: (file: Uint8Array) => Uint8Array): string {
  const table = new TableBuilder({ fields: [field(1, 'id', 'int'), field(2, 'c0', 'string')] })
  const fileOf = (ids: number[]) => table.dataFile(ids.map(id => ({ id, c0: cell(id) })))
  table.commit({
    add: range(3).map(group => fileOf(range(GROUP_ROWS + 1).map(i => (i ? group * GROUP_ROWS + i - 1 : -1)))),
  })
  table.commit({ add: [table.equalityDeletes([1], [{ id: -1 }])] })
  for (const [path, bytes] of table.files()) folder.write(`${name}/${path}`, edit(bytes))
  return `${folder.path}/${name}`
}

it('holds no more after 10,000 scans in a row and 200 at once than before', async () => {
  const [local, remote] = [GROUP_ROWS, REMOTE_GROUP_ROWS].map(rows => sortedFile(3 * rows, 1, { rowGroupRows: rows }))
  const files = { good: remote, damaged: damage(remote, REMOTE_GROUP_ROWS), stalling: remote }
  const server = await rangeServer(files, hit =>
    hit.url.pathname !== '/stalling' || isSuffix(hit) || hit.headers.range?.startsWith('bytes=4-') ? {} : silence(),
  )
  const places = {
    rows: 3 * GROUP_ROWS,
    remoteRows: 3 * REMOTE_GROUP_ROWS,
    file: { good: folder.write('good', local), damaged: folder.write('damaged', damage(local)) },
    url: { good: server.url('good'), damaged: server.url('damaged'), stalling: server.url('stalling') },
    table: { good: writeTable('table', bytes => bytes), damaged: writeTable('damaged-table', damage) },
  }

  // The process must also exit by itself, and without a warning or an unhandled rejection.
  // The optimising compiler is off, since what it keeps would blur the figures.
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    [
      '--expose-gc',
      '--no-opt',
      fileURLToPath(new URL('run.mjs', import.meta.url)),
      JSON.stringify({ places, ...COUNTS }),
    ],
    { env: { ...process.env, MARQUET_FORCE_THREADS: '1' }, timeout: 800_000 },
  )
  expect(stderr).toBe('')
  const { cpu, usualDescriptors, ...stages } = JSON.parse(stdout)
  console.log(`${server.hits.length} requests, ${Math.round((cpu.user + cpu.system) / 1e6)} s of CPU time`)
  console.table(stages)

  const { before, afterInARow, afterAtOnce } = stages
  for (const after of [afterInARow, afterAtOnce]) {
    expect.soft(after.descriptors, 'descriptors').toBeLessThanOrEqual(usualDescriptors)
    expect.soft(after.listeners, 'listeners').toBe(0)
    expect.soft(after.workers, 'workers').toBeLessThanOrEqual(WORKERS)
    expect.soft(after.wasmMemories, 'WebAssembly memories').toBeLessThanOrEqual(MOST_MEMORIES)
    expect.soft(after.wasmBytes, 'WebAssembly bytes').toBeLessThan(32 * MB)
    expect.soft(after.externalBytes - before.externalBytes, 'growth of external memory').toBeLessThan(8 * MB)
    expect.soft(after.heapBytes - before.heapBytes, 'growth of the heaps').toBeLessThan(4 * MB)
  }
  expect(server.pending()).toBe(0)
})
