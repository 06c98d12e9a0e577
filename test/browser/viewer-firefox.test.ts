// The viewer's main paths in Firefox.

import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { ElementHandle, KeyInput, Page } from 'puppeteer-core'
import { expect, it, onTestFinished } from 'vitest'
import { outputOf } from '../cli/marquet.js'
import { startViewer } from '../cli/view-server.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { launchFirefox } from './firefox.js'
import { PATIENCE } from './viewer-page.js'

const temp = tempFolder()
const sql = await startDuckDb()
const browser = await launchFirefox(temp.path)
const PAGE = new URL('../../dist/viewer/index.html', import.meta.url).href

const file = join(temp.path, 'fares.parquet')
await sql(`copy (
  select i::int as id, ['Oslo', 'Lima', '=1+1'][i % 3 + 1] as city, (i * 7919 % 30011)::int as fare from range(30720) t(i)
) to '${file}' (row_group_size 10240, compression zstd)`)

const labelled = (name: string): string => `[aria-label="${name}"]`
const click = (page: Page, tag: string, text: string) =>
  page.locator(`::-p-xpath(//${tag}[normalize-space()="${text}"])`).click()
const sees = (page: Page, text: string) =>
  expect.poll(() => page.evaluate('document.body.innerText'), PATIENCE).toContain(text)

async function pressWith(page: Page, modifier: KeyInput, key: KeyInput): Promise<void> {
  await page.keyboard.down(modifier)
  await page.keyboard.press(key)
  await page.keyboard.up(modifier)
}

async function seesRowsOf(page: Page, query: string): Promise<void> {
  const rows = await sql(`with data as (from '${file}') ${query} limit 3`)
  const shown = `Array.from(document.querySelectorAll('${labelled('Rows')} [data-row]'),
    row => Array.from(row.children, cell => cell.textContent)).slice(0, 3)`
  await expect
    .poll(() => page.evaluate(shown), PATIENCE)
    .toEqual(rows.map((row, i) => [i + 1, ...Object.values(row)].map(String)))
}

async function pick(page: Page): Promise<void> {
  const input = (await page.waitForSelector('input[type=file][multiple]')) as ElementHandle<never>
  await input.uploadFile(file)
}

it.each([
  { way: 'served', address: async () => (await startViewer([file])).url, open: async () => {} },
  { way: 'from disk', address: async () => PAGE, open: pick },
])('opens, filters, sorts, saves, reloads, runs SQL, copies and maps, $way', async ({ way, address, open }) => {
  const page = await browser.newPage()
  const errors: unknown[] = []
  page.on('pageerror', error => errors.push(error))
  onTestFinished(() => page.close())
  await page.goto(await address())
  await open(page)
  await seesRowsOf(page, 'from data')

  const filter = "city <> 'Oslo'"
  await page.type(labelled('Filter'), filter)
  await sees(page, '20,480 matching rows')
  await page.locator(labelled('Sort by fare')).click()
  const sorted = `from data where ${filter} order by fare, id`
  await seesRowsOf(page, sorted)

  await click(page, 'button', 'Save…')
  for (const [label, format] of Object.entries({
    'Parquet Keeps every type': 'parquet',
    'CSV For spreadsheets': 'csv',
  })) {
    const [saved, expected] = ['fares-result', way].map(name => join(temp.path, `${name}.${format}`))
    await outputOf(['convert', file, expected, '-q', '-w', filter, '--order-by', 'fare'])
    await click(page, 'label', label)
    await click(page, 'button', 'Save')
    await expect.poll(() => readFileSync(saved).equals(readFileSync(expected)), PATIENCE).toBe(true)
    rmSync(saved)
  }
  await page.keyboard.press('Escape')

  await page.reload()
  await open(page)
  await seesRowsOf(page, sorted)

  const totals = 'select city, sum(fare) as total from data group by city order by city desc'
  await click(page, 'button', 'SQL')
  await page.focus(labelled('SQL query'))
  await pressWith(page, 'Control', 'a')
  await page.keyboard.type(totals)
  await pressWith(page, 'Control', 'Enter')
  await seesRowsOf(page, totals)

  await click(page, '*[@role="gridcell"]', 'Oslo')
  await pressWith(page, 'Shift', 'ArrowDown')
  await pressWith(page, 'Control', 'c')
  await sees(page, 'Copied')
  await page.focus(labelled('SQL query'))
  await pressWith(page, 'Control', 'a')
  await pressWith(page, 'Control', 'v')
  await expect.poll(() => page.evaluate('document.activeElement.value.trimEnd()'), PATIENCE).toBe('Oslo\nLima')

  await click(page, '*[@role="tab"]', 'Map')
  await sees(page, '3 row groups')
  expect(errors).toEqual([])
})
