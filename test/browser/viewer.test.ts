import { join } from 'node:path'
import type { Locator } from 'playwright-core'
import { describe, expect, it } from 'vitest'
import { startViewer } from '../cli/view-server.js'
import { encryptedFile } from '../encryption/files.js'
import { startDuckDb } from '../support/duckdb.js'
import { rangeServer } from '../support/range-server.js'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { PATIENCE, startBrowser, type Viewer } from './viewer-page.js'

const temp = tempFolder()
const sql = await startDuckDb()
const { view, visit } = await startBrowser()

const SCHEMA = [w.required('id', w.INT32), w.required('even', w.INT32), w.optional('city', w.STRING)]
const ROWS = range(400).map(id => ({
  id,
  even: (2 * id * 37) % 400,
  city: id % 4 === 3 ? null : ['Lima', 'Oslo'][id % 2],
}))
/** Four row groups, of ten pages in each column. */
const LAYOUT: w.WriteOptions = {
  rowGroupRows: 100,
  pageSlots: 10,
  statistics: true,
  pageIndex: true,
  encodingStats: true,
  keyValues: { owner: 'Ada' },
  columns: { city: { dictionary: 'RLE_DICTIONARY' } },
}
const trips = temp.write('trips.parquet', w.writeParquet(SCHEMA, ROWS, LAYOUT))
const rowOf = (id: number, number = id + 1) => [number, ...Object.values(ROWS[id])].map(String)

/** Fails unless the key brings the focus there. */
async function tabTo(viewer: Viewer, target: Locator, key = 'Tab'): Promise<void> {
  const hasFocus = () => target.evaluate(element => element.contains(document.activeElement))
  for (let presses = 0; presses < 15 && !(await hasFocus()); presses++) await viewer.press(key)
  expect(await hasFocus()).toBe(true)
}

describe('rows', () => {
  it('shows a file, its schema and its metadata', async () => {
    const viewer = await view(trips)
    await viewer.seesRows([0, 1, 2, 3].map(id => rowOf(id)))
    await viewer.sees(/id\s+int32 · required\s+[\d.]+ kB/)
    expect(await viewer.page.title()).toBe('trips.parquet · Marquet')
    await viewer.page.getByRole('treeitem', { name: 'city' }).click()
    await viewer.sees(
      /All 400 rows\s+Values\s+300\s+Nulls\s+100 \(25%\)\s+Distinct\s+2[\s\S]*Lima\s+50%\s+Oslo\s+25%\s+null\s+25%/,
    )
    await viewer.tab('Metadata')
    await viewer.sees(/Row groups\s+4[\s\S]*owner\s+Ada[\s\S]*required int32 id;/)
  })

  it('filters and selects, and tells a wrong query in place', async () => {
    const viewer = await view(trips)
    await viewer.filter("id > 190 and city = 'Oslo'")
    await viewer.sees('52 matching rows')
    await viewer.seesRows([193, 197, 201].map((id, i) => rowOf(id, i + 1)))
    await viewer.page.getByRole('treeitem', { name: /^id/ }).click()
    await viewer.sees(/All 52 matching rows[\s\S]*Minimum\s+193\s+Maximum\s+397/)

    await viewer.filter('id > > 1')
    await viewer.sees(/cannot read the filter at character 6/)
    expect(await viewer.page.getByLabel('Filter', { exact: true }).getAttribute('aria-invalid')).toBe('true')
    await viewer.filter('citty is null')
    await viewer.sees('there is no column citty; the nearest is city')
    await viewer.sees('52 matching rows')

    await viewer.filter('id = 7')
    await viewer.page.getByLabel('Columns to select').fill('city, id')
    await viewer.seesRows([['1', 'null', '7']])
    await viewer.filter('id < 0')
    await viewer.sees('No row passes the filter.')
  })

  it('filters by expressions, and tells of one that is wrong or fails', async () => {
    const viewer = await view(trips)
    await viewer.filter("id % 100 = 1 and regexp_matches(lower(city), '^o.+o$')")
    await viewer.sees('4 matching rows')
    await viewer.seesRows([1, 101, 201].map((id, i) => rowOf(id, i + 1)))

    await viewer.filter("regexp_matches(city, '(')")
    await viewer.sees("'(' is no regular expression")
    expect(await viewer.page.getByLabel('Filter', { exact: true }).getAttribute('aria-invalid')).toBe('true')
    await viewer.filter('lenght(city) = 4')
    await viewer.sees('the nearest is length')
    await viewer.sees('4 matching rows')

    await viewer.filter('cast(city as integer) > 0')
    await viewer.sees(/Not all rows can be reached[\s\S]*Lima/)
    await viewer.filter('id + 1 between 116 and 126')
    await viewer.sees('11 matching rows')
    await viewer.tab('Map')
    await viewer.sees(/skipped by statistics .* 3 row groups/)
  })

  it('opens nested values level by level', async () => {
    const stop = w.group(w.required('zone', w.INT32), w.required('via', w.listOf(w.required('element', w.STRING))))
    const schema = [w.required('stops', w.listOf(w.required('element', stop)))]
    const stops = range(150).map(zone => ({ zone, via: [`road ${zone}`] }))
    const viewer = await view(temp.write('nested.parquet', w.writeParquet(schema, [{ stops }])))
    await viewer.page.getByRole('gridcell', { name: '[{zone: 0, via: ["road 0"]}, {zone: 1' }).click()
    await viewer.sees(/150 elements\s+0:\s+zone: 0\s+via:\s+0: "road 0"/)
    await viewer.page.getByRole('button', { name: 'Show more' }).click()
    await viewer.page.getByText('149: {zone: 149').click()
    await viewer.page.getByText('via: ["road 149"]', { exact: true }).click()
    await viewer.sees('0: "road 149"')
  })

  it('shows variants, geometries, maps and bytes', async () => {
    const path = join(temp.path, 'kinds.parquet')
    await sql(`COPY (SELECT {'a': [1, 2]}::VARIANT AS v, 'POINT(1 2)'::GEOMETRY AS g, MAP {1: 'x'} AS m, '\\xAB'::BLOB AS b)
      TO '${path}'`)
    await (await view(path)).seesRows([
      ['1', '{a: [1, 2]}', '{type: "Point", coordinates: [1, 2]}', '{1: "x"}', 'qw=='],
    ])
  })

  it('shows markup as text, wherever it is', async () => {
    const markup = '<img src=x onerror=throw(1)><b>'
    const schema = [w.required(markup, w.STRING), w.required('list', w.listOf(w.required('element', w.STRING)))]
    const options = { statistics: true, createdBy: markup, keyValues: { [markup]: markup } }
    const rows = [markup, 'a\u202eb\nc'].map(text => ({ [markup]: text, list: [markup] }))
    const viewer = await view(temp.write(`${markup}.parquet`, w.writeParquet(schema, rows, options)))
    await viewer.seesRows([
      ['1', markup, `["${markup}"]`],
      ['2', 'a\\u202eb\\nc', `["${markup}"]`],
    ])
    await viewer.page.getByRole('treeitem').first().click()
    await viewer.sees(`Minimum\n${markup}`)
    await viewer.page.getByRole('gridcell').nth(1).click()
    await viewer.sees(`0: "${markup}"`)
    await viewer.tab('Map')
    const map = viewer.page.getByRole('tabpanel', { name: 'Map' })
    await expect.poll(() => map.innerText(), PATIENCE).toContain(`Minimum\n${markup}`)
    await viewer.tab('Metadata')
    await viewer.sees(`Written by\n${markup}`)
    await viewer.filter(markup)
    await viewer.sees('cannot read the filter')
    expect(await viewer.page.locator('img').count()).toBe(0)
  })

  it('works by keyboard alone', async () => {
    const viewer = await view(trips)
    await viewer.seesRows([rowOf(0)])
    await viewer.press('/')
    await viewer.page.keyboard.type('id >= 100')
    await viewer.press('Enter')
    await viewer.sees('300 matching rows')
    await tabTo(viewer, viewer.page.getByRole('tree'), 'Shift+Tab')
    await viewer.press('End', 'ArrowUp', 'Enter')
    await viewer.sees(/even\s+×\s+All 300 matching rows/)

    await tabTo(viewer, viewer.grid())
    await viewer.press('ArrowLeft', 'ArrowDown', 'ArrowDown')
    await expect.poll(() => viewer.activeCell(), PATIENCE).toBe('102')
    await viewer.press('PageDown')
    await expect.poll(async () => Number(await viewer.activeCell()), PATIENCE).toBeGreaterThan(112)
    await viewer.press('PageUp', 'ArrowRight', 'ArrowRight', 'Enter')
    await viewer.sees(/city, row 3\s+Copy\s+×\s+Lima/)
    await viewer.press('Escape')
    expect(await viewer.page.getByRole('complementary', { name: 'Value' }).isVisible()).toBe(false)

    await tabTo(viewer, viewer.page.getByRole('tab', { name: 'Rows' }), 'Shift+Tab')
    await viewer.press('ArrowRight')
    await viewer.sees('id, row group 1')
    await tabTo(viewer, viewer.page.locator('[tabindex="0"]:has(canvas)'))
    await viewer.press('+', 'ArrowDown', 'ArrowLeft')
    await viewer.sees(/even, row group 0: .*, skipped by statistics/)
  })

  it('has the focus where the next key is wanted', async () => {
    const viewer = await view(trips)
    await viewer.sees('400 rows')
    await viewer.press('End')
    await expect.poll(() => viewer.activeCell(), PATIENCE).toBe('399')
    await viewer.press('/')
    await tabTo(viewer, viewer.page.getByRole('tree'))
    await viewer.press('Enter')
    await viewer.sees(/id\s+×\s+All 400 rows/)
    await viewer.press('Escape')
    expect(await viewer.page.getByRole('region', { name: 'Profile' }).isVisible()).toBe(false)
    await viewer.page.getByRole('button', { name: 'Open another' }).press('Enter')
    expect(await viewer.page.locator(':focus').textContent()).toBe('Choose files')
  })

  it('keeps its controls within a narrow window', async () => {
    const viewer = await visit((await startViewer([trips])).url, { viewport: { width: 360, height: 720 } })
    await viewer.tab('Map')
    await viewer.sees('4 row groups')
    const boxOf = (label: string) =>
      viewer.page.getByLabel(label, { exact: true }).evaluate(element => element.getBoundingClientRect().toJSON())
    expect((await boxOf('Fit all row groups')).right).toBeLessThanOrEqual(360)
    expect((await boxOf('Filter')).width).toBeGreaterThan(250)
  })

  it('follows the system into the dark, and back on request', async () => {
    const { page } = await visit((await startViewer([trips])).url, { colorScheme: 'dark' })
    const lightness = () =>
      page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)?.[0]))
    expect(await lightness()).toBeLessThan(50)
    await page.getByRole('button', { name: 'light and dark' }).click()
    expect(await lightness()).toBeGreaterThan(200)
  })

  it('reads a URL through the command, which alone has its headers', async () => {
    const remote = await rangeServer(w.writeParquet(SCHEMA, ROWS, LAYOUT), ({ headers }) =>
      headers['x-key'] ? undefined : { status: 401 },
    )
    const viewer = await view(remote.url(), '-H', 'x-key: 1')
    await viewer.seesRows([rowOf(0)])
  })
})

describe('the map', () => {
  it('shows the pages that a filter reads', async () => {
    const viewer = await view(trips)
    await viewer.tab('Map')
    await viewer.filter('id between 115 and 125')
    await viewer.sees(/read, at most .* 1 row group · 6 pages/)
    await viewer.sees(/skipped by statistics .* 3 row groups · 90 pages\s+skipped by page index .* 24 pages/)
    await viewer.sees(/id, row group 1: .*, partly read · 10 data pages/)
    const outcomes = async () =>
      (await viewer.rows('Pages')).slice(0, 4).map(([, outcome, , , least]) => [least, outcome])
    await expect.poll(outcomes, PATIENCE).toEqual([
      ['100', 'skipped by page index'],
      ['110', 'read'],
      ['120', 'read'],
      ['130', 'skipped by page index'],
    ])

    // Across the first track: statistics, the page index, what is read, the page index, statistics.
    const stripes = await viewer.page.locator('canvas').evaluate((canvas: HTMLCanvasElement) => {
      const { data } = (canvas.getContext('2d') as CanvasRenderingContext2D).getImageData(0, 84, canvas.width, 1)
      const pixels = Array.from(new Uint32Array(data.buffer)).slice(190)
      const colours = pixels.filter((pixel, i) => pixel !== 0 && pixel !== pixels.slice(0, i).findLast(Boolean))
      return colours.map(colour => colours.indexOf(colour))
    })
    expect(stripes).toEqual([0, 1, 2, 1, 0])
  })

  it('names the other mechanisms', async () => {
    const viewer = await view(temp.write('bloom.parquet', w.writeParquet(SCHEMA, ROWS, { ...LAYOUT, bloomBlocks: 64 })))
    await viewer.tab('Map')
    await viewer.filter('even = 201')
    await viewer.sees(/skipped by Bloom filters .* 4 row groups/)
    await viewer.filter("city like '%x%'")
    await viewer.sees(/skipped by dictionaries .* 4 row groups/)
    await viewer.filter('')
    await viewer.page.getByLabel('Columns to select').fill('city')
    await viewer.sees(/skipped by projection .* 80 pages/)
  })
})

describe('trouble', () => {
  it('tells of a file that is cut short', async () => {
    const viewer = await view(temp.write('cut.parquet', w.writeParquet(SCHEMA, ROWS).subarray(0, -20)))
    await viewer.sees(/That cannot be opened\s+.*cut\.parquet: .*(cut short|truncated)/)
  })

  it('shows the rest of a file that has a damaged page', async () => {
    const editPages: w.WriteOptions['editPages'] = (pages, { path }, rowGroup) =>
      path[0] === 'even' && rowGroup === 0
        ? pages.map(page => ({ ...page, header: { ...page.header, crc: 1 } }))
        : pages
    const viewer = await view(temp.write('damaged.parquet', w.writeParquet(SCHEMA, ROWS, { ...LAYOUT, editPages })))
    await viewer.seesRows([['1', '0', 'unreadable', 'Lima']])
    await viewer.sees(/damaged\.parquet, column even, row group 0, page 0: .*checksum/)
    await viewer.grid().press('End')
    await expect.poll(async () => (await viewer.rows()).at(-1), PATIENCE).toEqual(rowOf(399))
    await viewer.filter('even = 2')
    await viewer.sees(/Not all rows can be reached\s+.*checksum/)
  })

  it('hides only the rows of a damaged page', async () => {
    const editPages: w.WriteOptions['editPages'] = (pages, { path }, rowGroup) =>
      pages.map((page, i) =>
        path[0] === 'even' && rowGroup === 0 && i === 1 ? { ...page, header: { ...page.header, crc: 1 } } : page,
      )
    const layout = { ...LAYOUT, pageSlots: 5, editPages }
    const viewer = await view(temp.write('one-page.parquet', w.writeParquet(SCHEMA, ROWS, layout)))
    await viewer.seesRows(range(13).map(id => (id >= 5 && id < 10 ? rowOf(id).with(2, 'unreadable') : rowOf(id))))
  })

  it('shows the plain columns of a partly encrypted file', async () => {
    const viewer = await view(temp.write('partly.parquet', encryptedFile({ plaintextFooter: true })))
    await viewer.seesRows([['1', '0']])
    await viewer.filter('id = 70')
    await viewer.seesRows([['1', '70']])
    await viewer.filter('salary > 0')
    await viewer.sees(/Not all rows can be reached\s+.*column salary/)
  })

  it('says what to do about a file that has changed', async () => {
    const { url } = await startViewer([temp.write('changed.parquet', w.writeParquet(SCHEMA, ROWS))])
    temp.write('changed.parquet', w.writeParquet(SCHEMA, ROWS.slice(1)))
    await (await visit(url)).sees('the file has changed since it was opened; run marquet view again')
  })

  it('tells of a file without rows', async () => {
    const viewer = await view(temp.write('empty.parquet', w.writeParquet(SCHEMA, [])))
    await viewer.sees('There are no rows.')
    await viewer.tab('Map')
    await viewer.sees('The file has no column chunks.')
  })

  it('tells when the command cannot be reached, and tries again', async () => {
    const rows = range(50_000).map(id => ({ id }))
    const viewer = await view(temp.write('long.parquet', w.writeParquet([SCHEMA[0]], rows, { rowGroupRows: 10_000 })))
    await viewer.sees('50,000 rows')
    await viewer.page.route(/file\?/, route => route.abort())
    await viewer.goToRow('25000')
    await viewer.sees('marquet view does not answer')
    await viewer.page.unrouteAll()
    await viewer.page.getByRole('button', { name: 'Try again' }).click()
    await expect.poll(() => viewer.activeCell(), PATIENCE).toBe('24999')
    expect(await viewer.page.locator(':focus').getAttribute('role')).toBe('grid')
  })
})
