import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { startViewer } from '../cli/view-server.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { serveFolder } from './static-server.js'
import { PATIENCE, startBrowser, type Viewer } from './viewer-page.js'

const temp = tempFolder()
const { view, visit } = await startBrowser()
const ON_DISK = new URL('../../dist/viewer/index.html', import.meta.url)
temp.write('index.html', readFileSync(ON_DISK))
const site = await serveFolder(temp.path)
const PAGE = `${site.origin}/index.html`

const fileOf = (...ids: number[]) =>
  w.writeParquet(
    [w.required('id', w.INT32)],
    ids.map(id => ({ id })),
  )
const rowsOf = (...ids: number[]) => ids.map((id, i) => [`${i + 1}`, `${id}`])
const numbers = temp.write('numbers.parquet', fileOf(1, 20, 300))
const other = temp.write('other.parquet', fileOf(7))
const bad = temp.write('bad.parquet', fileOf(1).subarray(0, 30))
temp.write('parts/a.parquet', fileOf(1))
temp.write('parts/b.parquet', fileOf(2))

const table = new TableBuilder({ fields: [field(1, 'id', 'int')] })
table.commit({ add: [table.dataFile([{ id: 1 }])] })
const tableFolder = table.writeTo(join(temp.path, 'table'))

const hashOf = ({ page }: Viewer): string => new URL(page.url()).hash
const hasHash = (viewer: Viewer, hash: string) => expect.poll(() => hashOf(viewer), PATIENCE).toBe(hash)
const click = ({ page }: Viewer, name: string) => page.getByRole('button', { name }).click()
const filterOf = ({ page }: Viewer) => page.getByLabel('Filter', { exact: true })

async function openUrl(viewer: Viewer, url: string): Promise<void> {
  await viewer.page.getByLabel('URL').fill(url)
  await viewer.press('Enter')
}

async function drop({ page }: Viewer, path: string): Promise<void> {
  const devTools = await page.context().newCDPSession(page)
  const data = { items: [], files: [path], dragOperationsMask: 1 }
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
    await devTools.send('Input.dispatchDragEvent', { type, x: 300, y: 300, data })
}

describe('the address', () => {
  it('gives the same query, tab and file after a reload, and says what is gone', async () => {
    const viewer = await view(join(temp.path, 'parts'))
    await viewer.filter('id > 0')
    await viewer.sees('2 matching rows')
    await viewer.tab('Metadata')
    await click(viewer, 'Next file')
    await hasHash(viewer, '#where=id+%3E+0&tab=metadata&file=b.parquet')
    await viewer.page.reload()
    await viewer.sees(/File 2 of 2: b.parquet[\s\S]*Row groups/)
    expect(await filterOf(viewer).inputValue()).toBe('id > 0')

    const base = viewer.page.url().split('#')[0]
    await viewer.page.goto(`${base}#where=gone%3D1&tab=metadata&file=c.parquet`)
    await viewer.sees(/there is no column gone[\s\S]*is not applied[\s\S]*c.parquet, which is not among/)
    await viewer.page.goto(`${base}#desc=id`)
    await viewer.seesRows(rowsOf(2, 1))
    await viewer.page.goto(`${base}#${new URLSearchParams({ sql: 'select id * 10 as ten from data', desc: 'ten' })}`)
    await viewer.seesRows(rowsOf(20, 10))
  })

  it('keeps a reader on a snapshot after the table has moved on, and puts no other in its place', async () => {
    const viewer = await visit(`${PAGE}#url=table/`)
    await viewer.seesRows(rowsOf(1))
    expect(hashOf(viewer)).toMatch(/^#snapshot=\d+&url=/)
    table.commit({ add: [table.dataFile([{ id: 2 }])] })
    table.writeTo(tableFolder)
    await viewer.page.reload()
    await viewer.sees(/The address keeps you on snapshot \d+[\s\S]*\b1 row\b/)
    await click(viewer, 'Show that instead')
    await viewer.sees(/\b2 rows/)
    await viewer.page.goBack()
    await viewer.sees(/\b1 row\b/)

    await viewer.page.goto(`${PAGE}#snapshot=99&url=table/`)
    await viewer.sees('Snapshot 99 cannot be shown')
    expect(await viewer.grid().count()).toBe(0)
    await click(viewer, 'Show the source as it is now')
    await viewer.sees(/\b2 rows/)
  })

  it('steps back and forward through what was done, without opening the source again', async () => {
    const viewer = await view(numbers)
    await viewer.seesRows(rowsOf(1, 20, 300))
    const openings: string[] = []
    viewer.page.on('request', request => request.url().endsWith('/contents') && openings.push(request.url()))
    // The page's clock stands still, so no pause divides the typing.
    await viewer.page.evaluate(() => Object.assign(performance, { now: () => 1 }) && undefined)
    await viewer.filter('id > 1')
    await viewer.seesRows(rowsOf(20, 300))
    await viewer.press('End', '0', '0')
    await viewer.seesRows(rowsOf(300))
    await viewer.tab('Metadata')
    await viewer.page.goBack()
    await viewer.seesRows(rowsOf(300))
    await viewer.page.goBack()
    await viewer.seesRows(rowsOf(1, 20, 300))
    expect(await filterOf(viewer).inputValue()).toBe('')
    await viewer.page.goForward()
    await viewer.seesRows(rowsOf(300))
    expect(openings).toEqual([])
  })

  it('names the source that is open, and asks again for one that was picked', async () => {
    const viewer = await visit(`${PAGE}#url=other.parquet`)
    await viewer.seesRows(rowsOf(7))
    await drop(viewer, numbers)
    await viewer.seesRows(rowsOf(1, 20, 300))
    await viewer.filter('id = 20')
    await hasHash(viewer, '#picked=numbers.parquet&where=id+%3D+20')
    await viewer.page.reload()
    await viewer.sees('Choose or drop numbers.parquet again')
    await drop(viewer, numbers)
    await viewer.seesRows(rowsOf(20))
    await viewer.page.goBack()
    await viewer.seesRows(rowsOf(1, 20, 300))
    await viewer.page.goBack()
    await viewer.seesRows(rowsOf(7))
  })

  it('takes a URL as it is, with its own query, or percent-encoded', async () => {
    temp.write('a%20b.parquet', fileOf(5))
    const url = `${site.origin}/a%20b.parquet?x-a=1&tab=map&x-b=%2B`
    for (const hash of [`#url=${url}`, `#url=${encodeURIComponent(url)}`]) {
      const viewer = await visit(PAGE + hash)
      await viewer.seesRows(rowsOf(5))
      expect(hashOf(viewer)).toBe(`#url=${url}`)
    }
  })

  it('holds no login or signature, and says why such a link cannot be reopened', async () => {
    const plain = `${site.origin}/numbers.parquet`
    const viewer = await visit(`${PAGE}#where=id%3D20&url=${plain}?sv=2024&sig=s3cr3t`)
    const keepsNoSecret = async (): Promise<void> => {
      await viewer.seesRows(rowsOf(20))
      expect(hashOf(viewer)).toBe(`#where=id%3D20&redacted=true&url=${plain}`)
      const kept = await viewer.page.evaluate(() =>
        JSON.stringify([document.title, document.cookie, history.state, localStorage, sessionStorage]),
      )
      expect(kept).not.toContain('s3cr3t')
    }
    await keepsNoSecret()
    for (const url of [`${plain}?t=s3cr3t`, plain.replace('//', '//me:s3cr3t@')]) {
      await viewer.page.reload()
      await viewer.sees('cannot be reopened by itself')
      await openUrl(viewer, url)
      await keepsNoSecret()
    }
  })

  it('holds the settings with which a source is read', async () => {
    temp.write('gaps.csv', 'word\nnone\nsome\n')
    const hash = `#${new URLSearchParams({ settings: '{"nulls":["none"]}' })}&url=${site.origin}/gaps.csv`
    const viewer = await visit(`${PAGE}#url=gaps.csv`)
    await viewer.seesRows([['1', 'none']])
    await viewer.page.goto(PAGE + hash)
    await viewer.seesRows([['1', 'null']])
    expect(hashOf(viewer)).toBe(hash)
    await viewer.page.goBack()
    await viewer.seesRows([['1', 'none']])
  })

  it('takes no other options from a link, and reads no other source for its SQL', async () => {
    const settings = JSON.stringify({ http: { headers: { 'x-any': '1' } } })
    const viewer = await visit(`${PAGE}#${new URLSearchParams({ settings })}&url=other.parquet`)
    await viewer.sees('settings that the viewer does not take')
    await click(viewer, 'Open it without the settings')
    await viewer.seesRows(rowsOf(7))
    const sql = `select * from '${site.origin}/bad.parquet'`
    await viewer.page.goto(`${PAGE}#${new URLSearchParams({ sql })}&url=other.parquet`)
    await viewer.sees('is not applied')
    expect(site.requests.filter(({ path }) => path === '/bad.parquet')).toEqual([])
  })
})

describe('the frame', () => {
  it('keeps what is open until another source has opened', async () => {
    const viewer = await visit(`${PAGE}#where=id%3E1&url=numbers.parquet`)
    await viewer.seesRows(rowsOf(20, 300))
    const hash = hashOf(viewer)
    await click(viewer, 'Open another')
    await openUrl(viewer, `${site.origin}/absent.parquet`)
    await viewer.sees('Check the URL')
    expect(await viewer.page.locator('body').innerText()).not.toContain('CORS')
    await viewer.page.route('**/slow.parquet', () => {})
    await openUrl(viewer, `${site.origin}/slow.parquet`)
    await click(viewer, 'Cancel')
    await click(viewer, 'Back to numbers.parquet')
    await viewer.seesRows(rowsOf(20, 300))
    await drop(viewer, bad)
    await viewer.sees('That cannot be opened')
    await viewer.press('Escape')
    await viewer.seesRows(rowsOf(20, 300))
    expect(hashOf(viewer)).toBe(hash)
    expect(await viewer.grid().evaluate(grid => grid.contains(document.activeElement))).toBe(true)
  })

  it('takes a dropped folder on the page opened from disk', async () => {
    const viewer = await visit(ON_DISK.href)
    await drop(viewer, join(temp.path, 'parts'))
    await viewer.seesRows(rowsOf(1, 2))
  })

  it('keeps the theme, on disk and on another port', async () => {
    const served = async (): Promise<string> => (await startViewer([other])).url
    const viewer = await visit('about:blank', { colorScheme: 'light' })
    for (const [first, second] of [
      [ON_DISK.href, ON_DISK.href],
      [await served(), await served()],
    ]) {
      await viewer.page.goto(first)
      await click(viewer, 'Switch between light and dark')
      await viewer.page.goto(second)
      expect(await viewer.page.evaluate(() => getComputedStyle(document.body).colorScheme)).toBe('dark')
    }
  })

  it('fits a phone, where the columns and a view take turns', async () => {
    const viewer = await visit(`${PAGE}#url=table/`, { viewport: { width: 360, height: 640 } })
    const { page } = viewer
    await viewer.grid().waitFor()
    const rights = await page.locator('.top button').evaluateAll(all => all.map(e => e.getBoundingClientRect().right))
    expect(Math.max(...rights)).toBeLessThanOrEqual(360)
    const columns = page.getByRole('complementary', { name: 'Columns' })
    expect(await columns.count()).toBe(0)
    await click(viewer, 'Show the columns')
    await page.getByRole('treeitem').first().click()
    for (const part of [page.getByRole('tree'), page.locator('.profile')])
      expect((await part.boundingBox())?.height).toBeGreaterThan(100)
    await viewer.tab('Rows')
    await viewer.grid().waitFor()
    expect(await columns.count()).toBe(0)
    await page.setViewportSize({ width: 1280, height: 640 })
    await columns.waitFor()
    await click(viewer, 'Show the columns')
    expect(await columns.count()).toBe(0)
  })
})
