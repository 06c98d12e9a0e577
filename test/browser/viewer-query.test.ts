import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { startDuckDb } from '../support/duckdb.js'
import { rangeServer, silence } from '../support/range-server.js'
import { tempFolder } from '../support/temp-folder.js'
import { PATIENCE, startBrowser, type Viewer } from './viewer-page.js'

const temp = tempFolder()
const sql = await startDuckDb()
const { view } = await startBrowser()

const [trips, wide, odd] = ['trips', 'wide', 'odd'].map(name => join(temp.path, `${name}.parquet`))
// More rows than a top-N is used for.
await sql(`CREATE TABLE data AS SELECT i::INT AS id, (i * 7919 % 1009)::INT AS fare,
  ['Lima', 'Oslo', 'Pune', NULL][i % 4 + 1] AS city FROM range(90000) AS t(i)`)
await sql(`COPY data TO '${trips}' (ROW_GROUP_SIZE 10240)`)
// Too large for the page to hold it whole once it has shown the first rows.
await sql(`COPY (SELECT id, md5(id::VARCHAR) AS code FROM data) TO '${wide}' (ROW_GROUP_SIZE 10240)`)
await sql(`COPY (SELECT i::INT AS "unit price", i::INT * 2 AS "order", {'name': 'n' || i, 'home town': 't' || i} AS driver,
  [i::INT] AS tags FROM range(3) AS t(i)) TO '${odd}'`)

/** Waits until the grid has DuckDB's rows from this one on, wherever in view that is. */
async function seesResult(viewer: Viewer, query: string, first = 1): Promise<void> {
  const rows = await sql(`SELECT * FROM (${query}) LIMIT 5 OFFSET ${first - 1}`)
  const expected = rows.map((row, i) => [(first + i).toLocaleString('en-US'), ...Object.values(row).map(String)])
  expect(expected).not.toEqual([])
  if (first > 1) await viewer.goToRow(String(first + expected.length - 1))
  await expect.poll(() => viewer.rows(), PATIENCE).toEqual(expect.arrayContaining(expected))
}

const header = (viewer: Viewer, name: string) => viewer.grid().getByRole('columnheader', { name, exact: true })
const editor = (viewer: Viewer) => viewer.page.getByRole('combobox', { name: 'SQL query' })
const click = (viewer: Viewer, name: string) => viewer.page.getByRole('button', { name, exact: true }).click()
const hasFocus = (viewer: Viewer) => viewer.grid().evaluate(grid => grid === document.activeElement)

const sortBy = (viewer: Viewer, name: string, ...modifiers: 'Shift'[]) =>
  viewer.page.getByRole('button', { name: `Sort by ${name}`, exact: true }).click({ modifiers })

async function run(viewer: Viewer, text: string): Promise<void> {
  if (!(await editor(viewer).isVisible())) await click(viewer, 'SQL')
  await editor(viewer).fill(text)
  await viewer.press('Control+Enter')
}

describe('sorting', () => {
  it('goes up, down and off, adds a key with Shift, and reaches any row', async () => {
    const viewer = await view(trips)
    await viewer.sees('90,000 rows')
    await sortBy(viewer, 'fare')
    await seesResult(viewer, 'FROM data ORDER BY fare, id')
    await sortBy(viewer, 'fare')
    await seesResult(viewer, 'FROM data ORDER BY fare DESC, id')
    expect(await header(viewer, 'fare').getAttribute('aria-sort')).toBe('descending')
    await sortBy(viewer, 'city', 'Shift')
    for (const row of [1, 300, 70_000, 89_996]) await seesResult(viewer, 'FROM data ORDER BY fare DESC, city, id', row)
    await viewer.filter('id % 3 = 0')
    await viewer.sees('30,000 matching rows')
    await seesResult(viewer, 'FROM data WHERE id % 3 = 0 ORDER BY fare DESC, city, id', 20_000)
    await sortBy(viewer, 'fare')
    await seesResult(viewer, 'FROM data WHERE id % 3 = 0')
  })

  it('says why a column has no order', async () => {
    const viewer = await view(odd)
    await viewer.sees('3 rows')
    await sortBy(viewer, 'tags')
    await viewer.sees('Rows cannot be sorted by tags: lists have no order.')
    expect(await header(viewer, 'tags').getAttribute('aria-sort')).toBe('none')
  })

  it('computes a column, filters and sorts by it, and forgets the sort with the column', async () => {
    const viewer = await view(trips)
    await viewer.page.getByLabel('Columns to select').fill("id, coalesce(city, 'none') AS town, fare * 2 AS twice")
    await viewer.filter('twice > 2000')
    const query = "SELECT id, coalesce(city, 'none') AS town, fare * 2 AS twice FROM data WHERE twice > 2000"
    await seesResult(viewer, query)
    await sortBy(viewer, 'town')
    await seesResult(viewer, `${query} ORDER BY town, id`)
    await viewer.page.getByLabel('Columns to select').fill('fare * 2 AS twice')
    await seesResult(viewer, 'SELECT fare * 2 AS twice FROM data WHERE twice > 2000')
  })
})

describe('text', () => {
  it.each(['csv', 'jsonl'])('jumps, filters and sorts in %s', async format => {
    const path = join(temp.path, `trips.${format}`)
    await sql(`COPY data TO '${path}'`)
    const viewer = await view(path)
    await viewer.sees('90,000 rows')
    await seesResult(viewer, 'FROM data', 80_000)
    await viewer.filter('id % 3 > 0')
    await viewer.sees('60,000 matching rows')
    await seesResult(viewer, 'FROM data WHERE id % 3 > 0', 59_996)
    await sortBy(viewer, 'fare')
    await viewer.sees('60,000 matching rows')
    await seesResult(viewer, 'FROM data WHERE id % 3 > 0 ORDER BY fare, id', 50_000)
  })
})

describe('SQL', () => {
  it('starts from the query that is shown, and goes back to it', async () => {
    const viewer = await view(odd)
    await viewer.page.getByLabel('Columns to select').fill('unit price, order')
    await viewer.filter('"unit price" > 0')
    await viewer.sees('2 matching rows')
    await sortBy(viewer, 'order')
    await sortBy(viewer, 'order')
    await click(viewer, 'SQL')
    expect(await editor(viewer).inputValue()).toBe(
      'SELECT "unit price", "order"\nFROM data\nWHERE "unit price" > 0\nORDER BY "order" DESC',
    )
    await click(viewer, 'Run')
    await viewer.sees(/\b2 rows/)
    await viewer.seesRows([
      ['1', '2', '4'],
      ['2', '1', '2'],
    ])
    await click(viewer, 'SQL')
    await viewer.sees('2 matching rows')
  })

  it('gives what DuckDB gives', async () => {
    const viewer = await view(trips)
    for (const [query, count, row] of [
      ['SELECT count(*) AS n, max(fare) AS most FROM data', '1 row', 1],
      ['SELECT city, sum(fare) AS fares FROM data GROUP BY city ORDER BY fares', '4 rows', 1],
      ['SELECT DISTINCT fare FROM data ORDER BY fare DESC', '1,009 rows', 900],
      ['SELECT id, fare + 1 AS next FROM data WHERE fare < 500 LIMIT 20000 OFFSET 7000', '20,000 rows', 19_996],
      ['SELECT city, id FROM data ORDER BY fare, id DESC LIMIT 5000 OFFSET 88000', '2,000 rows', 1996],
    ] as const) {
      await run(viewer, query)
      await viewer.sees(new RegExp(`\\n${count}\\n`))
      await seesResult(viewer, query, row)
    }
  })

  it('sorts the rows of a LIMIT, and not those that it leaves out', async () => {
    const viewer = await view(trips)
    await run(viewer, 'SELECT id, fare FROM data LIMIT 40')
    await viewer.sees('40 rows')
    await sortBy(viewer, 'fare')
    await seesResult(viewer, 'FROM (SELECT id, fare FROM data LIMIT 40) ORDER BY fare')
  })

  it('sorts many groups from their headers', async () => {
    const viewer = await view(trips)
    const query = 'SELECT id % 80000 AS bucket, sum(fare) AS fares FROM data GROUP BY bucket'
    await run(viewer, query)
    await viewer.sees('80,000 rows')
    await sortBy(viewer, 'fares')
    await sortBy(viewer, 'bucket', 'Shift')
    await viewer.sees('80,000 rows')
    for (const row of [1, 75_000]) await seesResult(viewer, `${query} ORDER BY fares, bucket`, row)
  })

  it('puts the caret at a fault, opens nothing else, and shows a plan', async () => {
    const viewer = await view(trips)
    await run(viewer, "SELECT '🙂',\n  fair FROM data")
    await viewer.sees('at character 15: there is no column fair')
    expect(await editor(viewer).evaluate((area: HTMLTextAreaElement) => area.value.slice(area.selectionStart))).toBe(
      'fair FROM data',
    )
    await run(viewer, `SELECT * FROM '${odd}'`)
    await viewer.sees('there is no table')
    await run(viewer, 'EXPLAIN SELECT city FROM data WHERE id < 5')
    await viewer.sees(/pushed down\s+id < 5[\s\S]*statistics/)
    await viewer.sees('still of the last query that ran')
    await seesResult(viewer, 'FROM data')
  })
})

describe('completion', () => {
  it('tells of an unfinished name only once the list has closed', async () => {
    const viewer = await view(odd)
    const fault = viewer.page.locator('#query-fault')
    await viewer.sees('3 rows')
    await viewer.filter('pri')
    await expect.poll(() => fault.textContent(), PATIENCE).toContain('there is no column pri')
    expect(await fault.isVisible()).toBe(false)
    await viewer.press('Enter')
    await viewer.sees('there is no column pri')
  })

  it('offers paths and quoted names by keyboard, in each field', async () => {
    const viewer = await view(odd)
    const { keyboard } = viewer.page
    const offers = () => viewer.page.getByRole('option').allTextContents()
    const filter = viewer.page.getByRole('combobox', { name: 'Filter' })
    await viewer.sees('3 rows')
    await filter.pressSequentially('driver.')
    expect(await offers()).toEqual(['driver.name string', 'driver."home town" string'])
    await viewer.press('ArrowDown', 'ArrowDown')
    const active = viewer.page.getByRole('option', { selected: true })
    expect(await filter.getAttribute('aria-activedescendant')).toBe(await active.getAttribute('id'))
    await viewer.press('Enter')
    await keyboard.type(" = 't")
    expect(await offers()).toEqual([])
    await keyboard.type("1'")
    await viewer.sees('1 matching row')

    await viewer.page.getByLabel('Columns to select').pressSequentially('pri')
    await viewer.press('Tab')
    await viewer.seesRows([['1', '1']])

    await click(viewer, 'SQL')
    await editor(viewer).fill('SELECT ord')
    await viewer.press('Escape')
    expect(await editor(viewer).getAttribute('aria-expanded')).toBe('false')
    await viewer.press('Control+Space', 'Enter')
    await keyboard.type(' FROM d')
    await viewer.page.getByRole('option', { name: 'data' }).click()
    expect(await editor(viewer).inputValue()).toBe('SELECT "order" FROM data')
  })

  it('leaves Enter and Esc to return to the grid, unless the filter is wrong', async () => {
    const viewer = await view(trips)
    await viewer.filter('id < 3 and')
    await viewer.press('Enter')
    await viewer.sees('but found the end')
    expect(await hasFocus(viewer)).toBe(false)
    await viewer.press('Escape')
    expect(await hasFocus(viewer)).toBe(true)
    await viewer.filter('id < 3')
    await viewer.press('Enter')
    await viewer.sees('3 matching rows')
    expect(await hasFocus(viewer)).toBe(true)
  })
})

describe('a source that is slow or away', () => {
  it('shows no old rows while a query runs, which can be cancelled and run again', async () => {
    let isSilent = false
    const viewer = await view((await rangeServer(readFileSync(wide), () => (isSilent ? silence() : undefined))).url())
    await viewer.seesRows([['1', '0', expect.any(String)]])
    isSilent = true
    await run(viewer, 'SELECT count(DISTINCT code) AS codes FROM data')
    await viewer.sees('Running the query…')
    await expect.poll(() => viewer.rows(), PATIENCE).toEqual([])
    await click(viewer, 'Cancel')
    await viewer.sees('Cancelled.')
    isSilent = false
    await viewer.press('Enter')
    await viewer.seesRows([['1', '90000']])
  })

  it('tries a filter again', async () => {
    let isDown = false
    const viewer = await view(
      (await rangeServer(readFileSync(wide), () => (isDown ? { status: 403 } : undefined))).url(),
    )
    await viewer.seesRows([['1', '0', expect.any(String)]])
    isDown = true
    await viewer.filter("code like '%00'")
    await viewer.sees('Try again')
    isDown = false
    await viewer.page.getByRole('button', { name: 'Try again' }).first().click()
    const [{ n }] = await sql(`SELECT count(*) AS n FROM '${wide}' WHERE code LIKE '%00'`)
    await viewer.sees(new RegExp(`\\n${n} matching rows\\n`))
  })
})
