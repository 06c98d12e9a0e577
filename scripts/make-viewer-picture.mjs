// Takes docs/viewer.png, of made-up trips. It needs a build, and `chromium` on the path or in CHROMIUM.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { chromium } from 'playwright-core'

const CLI = resolve('dist/cli.js')
const folder = mkdtempSync(join(tmpdir(), 'marquet-picture-'))
const connection = await (await DuckDBInstance.create()).connect()
await connection.run(`
  CREATE MACRO u(i, salt) AS (hash(i * 1009 + salt) % 1000003) / 1000003.0;
  COPY (
    SELECT i AS trip_id,
      TIMESTAMP '2024-01-01' + to_seconds(i * 2) AS pickup_at,
      ['card', 'cash', 'no charge', 'dispute'][1 + floor(pow(u(i, 1), 3) * 4)::INT] AS payment,
      round(-ln(1 - u(i, 2)) * 3, 2) AS distance,
      (3 - ln(1 - u(i, 2)) * 6 - ln(1 - u(i, 3)) * 5 - ln(1 - u(i, 4)) * 5)::DECIMAL(10, 2) AS fare,
      {'name': ['Ada', 'José', 'Noor'][1 + i % 3], 'rating': round(5 - u(i, 5) * u(i, 6) * 2, 1)} AS driver,
      [floor(pow(u(i * 4 + stop, 7), 2) * 265)::INT FOR stop IN range(i % 3)] AS stops
    FROM range(1200000) t(i)
  ) TO '${join(folder, 'made.parquet')}'`)
const layout = ['--row-group-rows', '200000']
execFileSync(process.execPath, [CLI, 'convert', 'made.parquet', 'trips.parquet', ...layout], { cwd: folder })

const server = spawn(process.execPath, [CLI, 'view', '--no-open', 'trips.parquet'], { cwd: folder })
const onPath = process.env.PATH.split(delimiter).map(place => join(place, 'chromium'))
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
  args: ['--disable-lcd-text'],
})
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 863 } })
  await page.goto(String((await once(server.stdout, 'data'))[0]))
  await page.locator('.spark > *').nth(7).waitFor()
  await page.getByLabel('Filter', { exact: true }).fill("pickup_at between '2024-01-11' and '2024-01-16' and fare > 20")
  await page.keyboard.press('Enter')
  await page.getByText('matching rows').first().waitFor()
  await page.getByRole('treeitem', { name: 'fare' }).click()
  await page.getByRole('grid', { name: 'Rows' }).press('s')
  await page.getByRole('grid', { name: 'Rows' }).press('s')
  await page.locator('[aria-sort=descending]').waitFor()
  await page.waitForFunction(() => !document.querySelector('[aria-busy=true], .loading'))
  await page.screenshot({ path: 'docs/viewer.png' })
} finally {
  await browser.close()
  server.kill()
  rmSync(folder, { recursive: true })
}
