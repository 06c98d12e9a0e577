// `marquet/import` in a page.

import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import * as esbuild from 'esbuild'
import { expect, it } from 'vitest'
import { userProject } from '../support/user-project.js'
import { serveFolder } from './static-server.js'
import { startBrowser } from './viewer-page.js'

const ROWS = 100_000
const project = userProject()
const csv = `id,name\n${Array.from({ length: ROWS }, (_, i) => `${i},é${i}\n`).join('')}`
project.write('a.csv', csv)
project.write('a.csv.gz', gzipSync(csv))
project.write('cut.csv.gz', gzipSync(csv).subarray(0, -9))
project.write('latin.csv', Buffer.from(csv, 'latin1'))
project.write('a.jsonl', '{"a":{"b":[1.5]}}\n')
project.write('index.html', '<!doctype html><script type="module" src="out/main.js"></script>')
const main = project.write('main.js', "import * as app from 'marquet/import'\nglobalThis.app = app")
await esbuild.build({
  entryPoints: [main],
  bundle: true,
  splitting: true,
  format: 'esm',
  outdir: join(project.path, 'out'),
})
const site = await serveFolder(project.path)
const browser = await startBrowser()

async function evaluate(code: string): Promise<unknown> {
  const { page } = await browser.visit(`${site.origin}/index.html`)
  await page.waitForFunction('globalThis.app')
  return page.evaluate(`(async () => ${code})()`)
}

it.each([
  "'a.csv'",
  "await (await fetch('a.csv')).blob()",
  "await (await fetch('a.csv.gz')).blob()",
  "'latin.csv', { encoding: 'windows-1252' }",
])('readCsv(%s) gives the rows at an offset', async source => {
  const rows = await evaluate(`(await app.readCsv(${source})).scan().select('name').offset(90000).limit(2).toArray()`)
  expect(rows).toEqual([{ name: 'é90000' }, { name: 'é90001' }])
})

it('reads JSON', async () => {
  expect(await evaluate("(await app.readJson('a.jsonl')).scan().toArray()")).toEqual([{ a: { b: [1.5] } }])
})

it.each([
  ['latin.csv', /line 2: the text is not UTF-8/],
  ['cut.csv.gz', /its gzip data is damaged/],
])('refuses %s', async (name, message) => {
  await expect(evaluate(`app.readCsv('${name}')`)).rejects.toThrow(message)
})

it('lets a timer cancel the survey', async () => {
  const endless = "new Blob(['a,b\\n', ...Array(100).fill(new Blob(['1,2\\n'.repeat(1e6)]))])"
  const outcome = `app.readCsv(${endless}, { signal: AbortSignal.timeout(50) }).catch(error => error.name)`
  expect(await evaluate(outcome)).toBe('TimeoutError')
})
