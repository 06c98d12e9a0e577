// More groups than the JavaScript heap of a process could hold as objects.

import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, it } from 'vitest'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'

const GROUPS = 600_000
const dist = (name: string): URL => new URL(`../../dist/${name}`, import.meta.url)
const path = `${tempFolder().path}/groups.parquet`
await (await startDuckDb())(`copy (select i, 'the group of row ' || i as name from range(${GROUPS}) t(i)) to '${path}'`)

async function inSmallHeap(...parameters: string[]): Promise<string> {
  const all = ['--max-old-space-size=48', ...parameters]
  return (await promisify(execFile)(process.execPath, all, { maxBuffer: 1 << 30 })).stdout
}

it('the command prints them all', async () => {
  const flags = ['--select', 'sum(i)', '--group-by', 'name', '--format', 'csv']
  const [, ...lines] = (await inSmallHeap(fileURLToPath(dist('cli.js')), 'agg', path, ...flags)).trim().split('\n')
  expect(new Set(lines).size).toBe(GROUPS)
  expect(lines.filter(line => !/^the group of row (\d+),\1$/.test(line))).toEqual([])
})

it('`aggregate` refuses them, and then still gives as many as fit', async () => {
  const program = `
    import { open, sum } from ${JSON.stringify(dist('index.js').href)}
    const scan = (await open(${JSON.stringify(path)})).scan()
    const groupsOf = scan => scan.aggregate({ total: sum('i') }, { groupBy: ['name'] })
    await groupsOf(scan).catch(error => console.log(error.name, error.message))
    console.log((await groupsOf(scan.where('i < 50000'))).length)`
  expect(await inSmallHeap('--input-type=module', '-e', program)).toMatch(
    /^LimitExceededError .*--max-old-space-size.*\n50000\n$/,
  )
})
