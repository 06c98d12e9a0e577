import { statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { PATIENCE, startBrowser, type Viewer } from './viewer-page.js'

const temp = tempFolder()
const sql = await startDuckDb()
const { view } = await startBrowser()

const [tall, wide] = ['tall', 'wide'].map(name => join(temp.path, `${name}.parquet`))
const NOISE = '(hash(i) % 16)::UTINYINT'
await sql(`COPY (SELECT i AS id, ${NOISE} AS noise FROM range(100000000) t(i))
  TO '${tall}' (PARQUET_VERSION V2, ROW_GROUP_SIZE 40960)`)
await sql(
  `COPY (SELECT ${Array.from({ length: 3000 }, (_, n) => `i + ${n} AS c${n}`)} FROM range(5) t(i)) TO '${wide}'`,
)

async function rowOf(id: number, number = id + 1): Promise<string[]> {
  const [{ noise }] = await sql(`SELECT ${NOISE} AS noise FROM (SELECT ${id}::BIGINT AS i)`)
  return [number.toLocaleString('en-US'), String(id), String(noise)]
}

const lastInView = async (viewer: Viewer) => (await viewer.rows()).at(-1)

it('scrolls through 100 million rows, and fetches little', async () => {
  const viewer = await view(tall)
  let fetched = 0
  viewer.page.on('response', response => (fetched += Number(response.headers()['content-length'] ?? 0)))
  await viewer.page.reload()
  await viewer.sees(/100,000,000 rows\n/)
  await viewer.seesRows([await rowOf(0), await rowOf(1)])

  await viewer.grid().evaluate(grid => grid.scrollTo(0, grid.scrollHeight))
  await expect.poll(() => lastInView(viewer), PATIENCE).toEqual(await rowOf(99_999_999))

  await viewer.grid().press('Home')
  await viewer.seesRows([await rowOf(0)])
  // Ten rows, and not the thousands that as many pixels of the scroll bar stand for.
  await viewer.grid().hover()
  await viewer.page.mouse.wheel(0, 260)
  await viewer.seesRows([await rowOf(10)])

  await viewer.goToRow('54,321,987')
  await expect.poll(() => viewer.activeCell(), PATIENCE).toBe('54321986')
  await viewer.press('End')
  await expect.poll(() => viewer.activeCell(), PATIENCE).toBe('99999999')
  expect(fetched).toBeGreaterThan(0)
  expect(fetched).toBeLessThan(statSync(tall).size / 40)
})

it('gives up the reads of rows that have left the view', async () => {
  const viewer = await view(tall)
  await viewer.sees(/100,000,000 rows\n/)
  await viewer.seesRows([await rowOf(0)])
  await viewer.page.locator('.histogram').nth(1).waitFor()
  const asked = viewer.page.waitForRequest(/file\?/)
  await viewer.page.route(/file\?/, () => {}, { times: 1 })
  await viewer.goToRow('30000000')
  const stalled = await asked
  const givenUp = viewer.page.waitForEvent('requestfailed', request => request === stalled)
  await viewer.goToRow('70000000')
  expect((await givenUp).failure()?.errorText).toBe('net::ERR_ABORTED')
  await expect.poll(() => viewer.activeCell(), PATIENCE).toBe('69999999')
})

it('filters them, and maps thousands of row groups', async () => {
  const viewer = await view(tall)
  await viewer.filter('id >= 99900000 and noise = 3')
  const [{ n, least, most }] = await sql(`SELECT count(*)::INT AS n, min(id)::INT AS least, max(id)::INT AS most
    FROM '${tall}' WHERE id >= 99900000 AND noise = 3`)
  await viewer.sees(`${Number(n).toLocaleString('en-US')} matching rows\n`)
  await viewer.seesRows([await rowOf(Number(least), 1)])
  await viewer.grid().press('End')
  await expect.poll(() => lastInView(viewer), PATIENCE).toEqual(await rowOf(Number(most), Number(n)))

  await viewer.tab('Map')
  await viewer.sees(/2,442 row groups[\s\S]*read, at most .* 4 row groups[\s\S]*statistics .* 2,438 row groups/)
  await viewer.sees(/id, row group 2,438: .*, read/)
})

it('scrolls on while all rows are profiled, until that is cancelled', async () => {
  const viewer = await view(tall)
  await viewer.page.getByRole('treeitem', { name: 'noise' }).click()
  await viewer.sees('Sample only: the first 10,000 rows')
  // The file's second half never comes, so that the profile cannot end first.
  await viewer.page.route(/file\?/, async route => {
    if (Number(/\d+/.exec(route.request().headers().range)?.[0]) < statSync(tall).size / 2) await route.continue()
  })
  await viewer.page.getByRole('button', { name: 'Profile all rows' }).click()
  await viewer.sees(/[\d,]+ rows, .* read…/)
  await viewer.goToRow('1000001')
  await expect.poll(() => viewer.rows(), PATIENCE).toContainEqual(await rowOf(1_000_000))
  await viewer.page.getByRole('button', { name: 'Cancel' }).click()
  await viewer.sees(/Profile all rows[\s\S]*Sample only: the first 10,000 rows/)
})

it('reaches the last of thousands of columns, with few cells', async () => {
  const viewer = await view(wide)
  await viewer.sees('5 rows')
  await viewer.grid().press('Control+ArrowRight')
  await viewer.press('End')
  await expect.poll(() => viewer.activeCell(), PATIENCE).toBe('3003')
  expect(await viewer.grid().getByRole('gridcell').count()).toBeLessThan(150)

  await viewer.page.getByLabel('Find a column').fill('c1234')
  await viewer.page.getByRole('treeitem', { name: 'c1234' }).click()
  await viewer.sees(/Minimum\s+1234\s+Maximum\s+1238/)
  await expect.poll(() => viewer.grid().getByRole('columnheader', { name: 'c1234' }).count(), PATIENCE).toBe(1)

  await viewer.tab('Map')
  await viewer.sees('c0, row group 0')
  await viewer.page.getByRole('application').press('End')
  await viewer.sees('c2999, row group 0')
})
