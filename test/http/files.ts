import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { type OpenOptions, open } from '../../src/index.js'
import { range } from '../support/reading.js'
import * as w from '../support/writer/index.js'

/** What the first request asks for. */
export const TAIL = 128 << 10
export const CELL_BYTES = 1000

export const cell = (id: number): string => String(id).padEnd(CELL_BYTES - 4, '.')

/** As real writers do. */
const shortenBounds: w.WriteOptions['editColumnIndex'] = index => {
  index.min_values = index.min_values.map(bound => bound.subarray(0, 8))
  index.max_values = index.max_values.map(bound =>
    bound.length > 8 ? Uint8Array.of(...bound.subarray(0, 7), 126) : bound,
  )
}

/** Sorted by `id`, with text columns `c0`, `c1`… of wide values, so that few rows make many bytes. */
export function sortedFile(rows: number, columns: number, options: w.WriteOptions): Uint8Array {
  const names = range(columns).map(i => `c${i}`)
  return w.writeParquet(
    [w.required('id', w.INT32), ...names.map(name => w.required(name, w.STRING))],
    range(rows).map(id => ({ id, ...Object.fromEntries(names.map(name => [name, cell(id)])) })),
    { statistics: true, editColumnIndex: shortenBounds, ...options },
  )
}

/** Four row groups of 200 kB. */
export const FILE = sortedFile(800, 1, { rowGroupRows: 200, pageSlots: 50 })
export const ROWS = range(800).map(id => ({ id, c0: cell(id) }))

export const readAll = async (url: string | string[], options?: OpenOptions): Promise<unknown[]> =>
  (await open(url, options)).scan().toArray()

/** Runs code that has the built `open` in a process of its own, which must exit by itself. Gives what it prints. */
export async function runBuilt(code: string, env?: NodeJS.ProcessEnv): Promise<string> {
  const program = `import { open } from '${new URL('../../dist/index.js', import.meta.url)}'\n${code}`
  const options = { env: { ...process.env, FORCE_COLOR: '0', ...env }, timeout: 50_000 }
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ['--input-type=module', '-e', program],
    options,
  )
  return `${stdout}${stderr}`.trim()
}
