import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { startViewer } from '../cli/view-server.js'
import { startDuckDb } from '../support/duckdb.js'
import { rangeServer } from '../support/range-server.js'
import { tempFolder } from '../support/temp-folder.js'
import { PATIENCE, startBrowser, type Viewer } from './viewer-page.js'

const temp = tempFolder()
const sql = await startDuckDb()
const { view, visit } = await startBrowser()

const [fares, heavy] = ['fares', 'heavy'].map(name => join(temp.path, `${name}.parquet`))
await sql(`COPY (SELECT i::INT AS id, if(i % 997 = 0, i, i // 100)::INT AS fare, if(i % 10 = 0, 'Y', NULL) AS flag,
  if(i % 5 < 3, NULL, list_transform(range(i % 3), lambda n: 'site' || n)) AS sites, md5(i::TEXT) AS token
  FROM range(30000) t(i)) TO '${fares}'`)
// More of one column than is fetched unasked.
await sql(
  `COPY (SELECT if(i % 100 = 0, NULL, i) AS n FROM range(2400000) t(i)) TO '${heavy}' (COMPRESSION uncompressed)`,
)

const panel = (viewer: Viewer) => viewer.page.getByRole('region', { name: 'Profile' })
const shows = (viewer: Viewer, text: RegExp) => expect.poll(() => panel(viewer).innerText(), PATIENCE).toMatch(text)
const line = (viewer: Viewer, name: string) => viewer.page.getByRole('treeitem', { name: new RegExp(`^${name}`) })
const click = (viewer: Viewer, name: string) => viewer.page.getByRole('button', { name }).click()
const focusedRole = (viewer: Viewer) => viewer.page.locator(':focus').getAttribute('role')

it('profiles all rows unasked, with exact bins, and then the rows that match', async () => {
  const viewer = await view(fares)
  await viewer.sees('Dashed charts are of the first 10,000 rows only')
  await line(viewer, 'fare').click()
  await shows(viewer, /All 30,000 rows[\s\S]*Maximum\s+29910/)
  expect(await panel(viewer).innerText()).not.toMatch(/sample/i)

  await line(viewer, 'id').click()
  await shows(viewer, /Distinct\s+about [\d,]+00\s[\s\S]*Maximum\s+29999/)
  await viewer.filter('fare % 7 > 2')
  const [{ rows }] = await sql(`SELECT count(*)::INT AS rows FROM '${fares}' WHERE fare % 7 > 2`)
  await shows(viewer, new RegExp(`All ${rows.toLocaleString('en-US')} matching rows`))
  await panel(viewer).getByText('Count in each bin').click()
  const bins = await viewer.page.getByRole('table', { name: 'Bins' }).getByRole('row').allInnerTexts()
  expect(bins).toHaveLength(16)
  for (const [i, bin] of bins.entries()) {
    const [from, to, count] = bin.replaceAll(',', '').split(/ to |\s+/)
    const within = `id >= ${from} AND id ${i < 15 ? '<' : '<='} ${to}`
    const [{ n }] = await sql(`SELECT count(*)::TEXT AS n FROM '${fares}' WHERE fare % 7 > 2 AND ${within}`)
    expect(count).toBe(n)
  }
})

it('says when the rows show a computed column in place of the one that is profiled', async () => {
  const viewer = await view(fares)
  const select = (columns: string) => viewer.page.getByLabel('Columns to select').fill(columns)
  await line(viewer, 'fare').click()
  await shows(viewer, /Maximum\s+29910/)
  await select('id, -fare AS Fare')
  await shows(viewer, /The rows show a computed one of the same name[\s\S]*Maximum\s+29910/)
  await select('fare, -fare AS refund')
  await shows(viewer, /All 30,000 rows\s+Values/)
})

it('shows nulls in its charts, and says what a list and its elements count', async () => {
  const viewer = await view(fares)
  await expect.poll(() => line(viewer, 'flag').innerText(), PATIENCE).toContain('~90% null')
  await line(viewer, 'flag').click()
  await shows(viewer, /as shares of 30,000 rows\s+Y\s+10%\s+null\s+90%/)
  await expect.poll(() => line(viewer, 'flag').innerText(), PATIENCE).toMatch(/\s90% null/)
  await line(viewer, 'sites').click()
  await shows(viewer, /Nulls\s+18,000 \(60%\)\s+Empty\s+4,000 \(13%\)\s+Elements\s+12,000\s+Shortest\s+0\s+Longest\s+2/)
  await line(viewer, 'element').click()
  await shows(viewer, /elements of sites, not rows. sites is null in 18,000 rows and empty in 4,000 rows/)
  await shows(viewer, /as shares of 12,000 elements\s+site0\s+67%/)
})

it('marks a sample of a large remote column, beside what the footers know', async () => {
  const server = await rangeServer({ 'heavy.parquet': readFileSync(heavy) })
  const viewer = await view(server.url('heavy.parquet'))
  await line(viewer, 'n').click()
  await shows(
    viewer,
    /from the footers\s+Nulls\s+24,000 \(1.0%\) of 2,400,000 rows\s+Lower bound\s+1\s+Upper bound\s+2399999/,
  )
  await shows(viewer, /Sample only: the first 10,000 rows[\s\S]*Maximum in sample\s+9999/)
  await viewer.filter('n % 2 = 1')
  await shows(viewer, /the first 10,000 matching rows[\s\S]*Maximum in sample\s+19999/)
  expect(await panel(viewer).innerText()).not.toContain('footers')

  await click(viewer, 'Profile matching rows')
  await shows(viewer, /All 1,200,000 matching rows[\s\S]*Maximum\s+2399999/)
  await viewer.press('Escape')
  expect(await panel(viewer).isVisible()).toBe(false)
  expect(await focusedRole(viewer)).toBe('tree')
})

it('tries a failed profile again, and gives the focus back when it closes', async () => {
  const viewer = await view(heavy)
  await expect.poll(() => line(viewer, 'n').innerText(), PATIENCE).toMatch(/null[\s\S]*MB/)
  await viewer.page.route(/file\?/, route => route.abort())
  await line(viewer, 'n').click()
  await shows(viewer, /This column cannot be profiled/)
  await viewer.page.unroute(/file\?/)
  await panel(viewer).getByRole('button', { name: 'Try again' }).click()
  await shows(viewer, /All 2,400,000 rows/)
  expect(await viewer.page.locator(':focus').getAttribute('aria-label')).toBe('Profile')
  await click(viewer, 'Close the profile')
  expect(await focusedRole(viewer)).toBe('tree')
})

it('reads the sizes again after a failure', async () => {
  for (const name of ['a', 'b']) temp.write(`parts/${name}.parquet`, readFileSync(fares))
  const { url } = await startViewer([join(temp.path, 'parts')])
  const viewer = await visit('about:blank')
  await viewer.page.route(/file\?id=1/, route => route.abort())
  await viewer.page.goto(url)
  await viewer.sees('The sizes cannot be read')
  await viewer.page.unroute(/file\?id=1/)
  await viewer.page.getByRole('complementary', { name: 'Columns' }).getByRole('button', { name: 'Try again' }).click()
  await expect.poll(() => line(viewer, 'token').innerText(), PATIENCE).toMatch(/\d MB/)
})

it('spells a FLOAT as it was written', async () => {
  const floats = join(temp.path, 'floats.parquet')
  await sql(`COPY (SELECT 0.1::FLOAT AS f) TO '${floats}'`)
  const viewer = await view(floats)
  await line(viewer, 'f').click()
  await shows(viewer, /Maximum\s+0\.1\s/)
})

it('says under SQL that the profile is of the table', async () => {
  const { url } = await startViewer([fares])
  const viewer = await visit(`${url}#${new URLSearchParams({ sql: 'SELECT fare FROM data WHERE id < 5' })}`)
  await line(viewer, 'fare').click()
  await shows(viewer, /All 30,000 rows\s+This is the column of the table. The SQL does not apply/)
})

it('profiles a column of a CSV file', async () => {
  const csv = join(temp.path, 'fares.csv')
  await sql(`COPY (SELECT id, fare FROM '${fares}') TO '${csv}'`)
  const viewer = await view(csv)
  await line(viewer, 'fare').click()
  await shows(viewer, /All 30,000 rows[\s\S]*Maximum\s+29910/)
  await viewer.filter('id < 1000')
  await shows(viewer, /All 1,000 matching rows[\s\S]*Maximum\s+997/)
})

it('leaves room for both the list and the profile on a phone', async () => {
  const viewer = await visit((await startViewer([fares])).url, { viewport: { width: 360, height: 640 } })
  await click(viewer, 'Show the columns')
  await line(viewer, 'fare').click()
  await shows(viewer, /All 30,000 rows/)
  expect((await viewer.page.getByRole('tree').boundingBox())?.height).toBeGreaterThanOrEqual(80)
  expect((await panel(viewer).boundingBox())?.height).toBeGreaterThanOrEqual(200)
})

it('lists the columns by size, and as the schema has them again', async () => {
  const viewer = await view(fares)
  const listed = () => viewer.page.locator('[role=treeitem][aria-level="1"] .name').allInnerTexts()
  const bySize = await sql(`SELECT split_part(path_in_schema, ',', 1) AS name FROM parquet_metadata('${fares}')
    GROUP BY 1 ORDER BY sum(total_compressed_size) DESC`)
  await click(viewer, 'By size')
  await expect.poll(listed, PATIENCE).toEqual(bySize.map(({ name }) => name))
  await click(viewer, 'By size')
  await expect.poll(listed, PATIENCE).toEqual(['id', 'fare', 'flag', 'sites', 'token'])
})
