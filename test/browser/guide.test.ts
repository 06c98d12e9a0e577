// Does what the guide to web pages says, with the files that it shows.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import * as vite from 'vite'
import { it, onTestFinished } from 'vitest'
import { blocksOf } from '../docs/pages.js'
import { startDuckDb } from '../support/duckdb.js'
import { userProject } from '../support/user-project.js'
import { startBrowser } from './viewer-page.js'

const project = userProject()
const root = project.path
const blocks = blocksOf('docs/guides/query-in-a-web-page.md')
execFileSync('bash', ['-ec', blocks[0].code], { cwd: root })
for (const { file, code } of blocks) if (file) project.write(file, code)
const browser = await startBrowser()
const sql = await startDuckDb()

async function summaryOf(day: string): Promise<RegExp> {
  const [{ trips, fare }] = await sql(`SELECT count(*) AS trips, avg(fare_amount) AS fare
    FROM '${join(root, 'public/trips.parquet')}' WHERE epoch_ms(pickup_at) // 86400000 = epoch(DATE '${day}') // 86400`)
  return new RegExp(`^${trips} trips, average fare ${Number(fare).toFixed(2)}, \\d{1,3} kB read$`, 'm')
}

const settings = { root, logLevel: 'error', configFile: false } as const
const onLoopback = { host: '127.0.0.1', port: 0 }
const SERVERS = {
  development: async () => (await vite.createServer({ ...settings, server: onLoopback })).listen(),
  built: () => vite.build(settings).then(() => vite.preview({ ...settings, preview: onLoopback })),
}

it.each(Object.entries(SERVERS))(
  'answers for a day in the %s page, from a small part of the file',
  async (_, serve) => {
    const server = await serve()
    onTestFinished(() => server.close())
    const reader = await browser.visit(server.resolvedUrls?.local[0] as string)
    await reader.sees(await summaryOf('2024-02-14'))
    await reader.page.fill('input', '2024-01-03')
    await reader.sees(await summaryOf('2024-01-03'))
  },
)
