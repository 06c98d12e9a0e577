import { join } from 'node:path'
import type { Locator } from 'playwright-core'
import { describe, expect, it } from 'vitest'
import { field, partitionField, TableBuilder } from '../support/iceberg/index.js'
import { linesOf, logName, sampleDelta, writeSample } from '../support/sample-delta.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { PATIENCE, startBrowser, type Viewer } from './viewer-page.js'

const temp = tempFolder()
const { view } = await startBrowser()

const ID = [w.required('id', w.INT32)]
const idsFrom = (first: number, length: number) => Array.from({ length }, (_, i) => ({ id: first + i }))

// Each file has two row groups of five rows.
const PARTS = ['year=2023/a', 'year=2024/b', 'year=2024/c']
for (const [i, name] of PARTS.entries())
  temp.write(`years/${name}.parquet`, w.writeParquet(ID, idsFrom(10 * i, 10), { rowGroupRows: 5, statistics: true }))
const years = join(temp.path, 'years')

const place = (...fields: ReturnType<typeof field>[]) => field(3, 'place', { type: 'struct', fields })
const table = new TableBuilder({
  fields: [
    field(1, 'id', 'int'),
    field(2, 'note', 'string'),
    place(field(4, 'road', 'string'), field(5, 'zip', 'int')),
    field(6, 'city', 'string'),
  ],
  partitionBy: [partitionField(6, 'identity')],
})
const dataFile = (city: string, ...ids: number[]) =>
  table.dataFile(
    ids.map(id => ({ id, note: 'old', place: { road: 'Main', zip: 1 }, city })),
    { partition: [city], write: { statistics: true } },
  )
const [oslo, lima] = [dataFile('Oslo', 1, 2), dataFile('Lima', 3, 4)]
table.commit({ add: [oslo, lima] })
// An equality delete applies only to the older files of its own partition, and Rome has none.
const equal = (city: string, id: number) => table.equalityDeletes([1], [{ id }], { partition: [city] })
const current = table.commit({ add: [table.positionDeletes([[oslo, [0]]]), equal('Lima', 3), equal('Rome', 9)] })
table.setSchema([
  field(1, 'key', 'int'),
  field(7, 'note', 'string'),
  place(field(4, 'street', 'string')),
  field(6, 'city', 'string'),
])
const iceberg = table.writeTo(join(temp.path, 'table'))

// One row group of 200 pages.
const paged = temp.write(
  'paged.parquet',
  w.writeParquet(ID, idsFrom(0, 2000), { pageSlots: 10, statistics: true, pageIndex: true }),
)

const map = (viewer: Viewer) => viewer.page.getByRole('application')
const chunk = (viewer: Viewer) => viewer.page.getByRole('region', { name: 'Chunk' })
const click = (viewer: Viewer, name: string) => viewer.page.getByRole('button', { name, exact: true }).click()

async function seesColumn(viewer: Viewer, grid: string, name: string, texts: readonly string[]): Promise<void> {
  async function column(): Promise<string[]> {
    const names = await viewer.grid(grid).getByRole('columnheader').allInnerTexts()
    return (await viewer.rows(grid)).map(row => row[names.indexOf(name)])
  }
  await expect.poll(column, PATIENCE).toEqual(texts)
}

/** The name of each of the map's tracks, and the name that the file stores where that differs. */
async function tracksOf(viewer: Viewer, count: number): Promise<(string | undefined)[][]> {
  await viewer.sees('1 data page')
  await map(viewer).press('Control+Home')
  const tracks: (string | undefined)[][] = []
  while (tracks.length < count) {
    const text = await chunk(viewer).innerText()
    tracks.push([text.split(', row group')[0], /Stored as\s+(\S+)/.exec(text)?.[1]])
    await viewer.press('ArrowDown')
  }
  return tracks
}

async function runSql(viewer: Viewer, sql: string): Promise<void> {
  const editor = viewer.page.getByLabel('SQL query')
  if (!(await editor.isVisible())) await click(viewer, 'SQL')
  await editor.fill(sql)
  await editor.press('Control+Enter')
}

describe('the file that is shown', () => {
  it('is one that the filter reads, in the map and the metadata alike, until another is picked', async () => {
    const viewer = await view(years)
    await viewer.tab('Metadata')
    await viewer.sees('File 1 of 3')
    await viewer.filter('year = 2024 and id = 27')
    await viewer.sees('File 3 of 3: year=2024/c.parquet')
    await viewer.tab('Map')
    await viewer.sees(/File 3 of 3[\s\S]*id, row group 1: .*, read/)
    await click(viewer, 'Previous file')
    await viewer.sees(/File 2 of 3[\s\S]*skipped by statistics .*100%/)
    await viewer.tab('Metadata')
    await viewer.sees('File 2 of 3')
  })
})

describe("a table's columns", () => {
  it('have their names in an Iceberg table, where a dropped one says so', async () => {
    const viewer = await view(iceberg)
    await viewer.sees(`Current snapshot ${current.id} of`)
    await viewer.tab('Map')
    expect(await tracksOf(viewer, 5)).toEqual([
      ['key', 'id'],
      ['note (dropped)', undefined],
      ['place.street', 'place.road'],
      ['place.zip (dropped)', undefined],
      ['city', undefined],
    ])
  })

  it.each([
    ['name', 'col'],
    ['id', 'other'],
  ] as const)('have their names in a Delta table that maps them by %s', async (mapping, prefix) => {
    const { files, commits } = sampleDelta({ mapping })
    const { metaData } = commits[1][1]
    const schema = JSON.parse(metaData.schemaString as string)
    const schemaString = JSON.stringify({ ...schema, fields: schema.fields.slice(1) })
    const dropping = linesOf([commits[2][0], { metaData: { ...metaData, schemaString } }])
    const viewer = await view(writeSample(temp.path, mapping, { ...files, [logName(3)]: dropping }))
    await viewer.sees('Version 3')
    await viewer.filter("city = 'Oslo'")
    await viewer.tab('Map')
    await viewer.sees(/ab\/1.parquet[\s\S]*read, at most/)
    expect(await tracksOf(viewer, 2)).toEqual([
      [`${prefix}-1 (dropped)`, undefined],
      ['place.street', `${prefix}-2.${prefix}-3`],
    ])
    await viewer.tab('Metadata')
    await viewer.sees(/Deletes\s+a deletion vector of 2 rows/)
  })
})

describe('delete files', () => {
  it('say whether they apply in the snapshot and under the query, and data files name theirs', async () => {
    const viewer = await view(iceberg)
    await viewer.page.setViewportSize({ width: 1900, height: 800 })
    await viewer.tab('Files')
    await seesColumn(viewer, 'Files', 'Deletes', [
      'has 1 delete file',
      'has 1 delete file',
      'applies to 1 data file',
      'applies to 1 data file',
      'applies to no data file',
    ])
    await viewer.filter("city = 'Lima'")
    await seesColumn(viewer, 'Files', 'This query', [
      'opened',
      'skipped by partition values',
      'not needed',
      'applied to 1 data file',
      'not needed',
    ])
    await viewer.sees(/Deletes\s+\S+\s+equality deletes, 1 row\s*$/)
    await viewer.page.getByRole('gridcell', { name: 'has 1 delete file' }).nth(1).click()
    await viewer.sees(/Deletes\s+\S+\s+position deletes, 1 row, not needed by this query/)
  })
})

describe('under SQL', () => {
  it('a limit and an offset count across files', async () => {
    const viewer = await view(years)
    await viewer.tab('Files')
    await runSql(viewer, 'select id from data limit 2 offset 16')
    await seesColumn(viewer, 'Files', 'This query', ['opened', 'opened', 'skipped by position'])
    await viewer.tab('Map')
    await viewer.sees(/File 2 of 3[\s\S]*skipped by position .* 1 row group[\s\S]*id, row group 1: .*, read/)
  })

  it('the filter below groups counts, and an order keeps a limit from skipping', async () => {
    const viewer = await view(years)
    await viewer.tab('Map')
    await runSql(viewer, 'select year, sum(id) from data where id > 26 group by year')
    await viewer.sees(/File 3 of 3[\s\S]*skipped by statistics .* 1 row group/)
    await runSql(viewer, 'select year from data order by id desc limit 1')
    await viewer.sees(/File 1 of 3[\s\S]*read, at most .*100%.* 2 row groups[\s\S]*can spare more/)
  })

  it("a count that a table's log answers opens no file", async () => {
    const viewer = await view(writeSample(temp.path, 'counted'))
    await viewer.tab('Files')
    await runSql(viewer, 'select count(*) from data')
    await viewer.sees('the query opens 0')
    await seesColumn(viewer, 'Files', 'This query', Array(3).fill('skipped by footer aggregates'))
  })
})

describe('the page that is read', () => {
  const listed = async (viewer: Viewer) =>
    (await viewer.rows('Pages')).filter(([, outcome]) => outcome === 'read').map(([page]) => page)

  /** Whether the first track has the colour that the legend gives to what is read. */
  const isPainted = (viewer: Viewer) =>
    viewer.page.locator('canvas').evaluate((canvas: HTMLCanvasElement) => {
      const colour = getComputedStyle(document.querySelector('.shares .fate-read') as Element).backgroundColor
      const { data } = (canvas.getContext('2d') as CanvasRenderingContext2D).getImageData(0, 34, canvas.width, 1)
      return data.some((_, i) => i % 4 === 0 && `rgb(${data.slice(i, i + 3).join(', ')})` === colour)
    })

  it('comes into view with a zoom or a click', async () => {
    const viewer = await view(paged)
    await viewer.filter('id = 1705')
    await viewer.tab('Map')
    const inView = async () => [await isPainted(viewer), await listed(viewer)]
    const comesIntoView = () => expect.poll(inView, PATIENCE).toEqual([true, ['170']])
    await viewer.sees('200 data pages')
    await comesIntoView()
    async function scrollAway(): Promise<void> {
      for (const part of [map(viewer), viewer.grid('Pages')]) await part.evaluate(element => element.scrollTo(0, 0))
      await expect.poll(inView, PATIENCE).toEqual([false, []])
    }
    for (let zooms = 0; zooms < 3; zooms++) await click(viewer, 'Zoom in')
    await comesIntoView()
    await scrollAway()
    await click(viewer, 'Zoom in')
    await comesIntoView()
    await scrollAway()
    await map(viewer).click({ position: { x: 300, y: 34 } })
    await comesIntoView()
  })

  it('is listed on a phone', async () => {
    const viewer = await view(paged)
    await viewer.page.setViewportSize({ width: 360, height: 640 })
    await viewer.filter('id = 1705')
    await viewer.tab('Map')
    await expect.poll(() => listed(viewer), PATIENCE).toEqual(['170'])
    const bottoms = await viewer
      .grid('Pages')
      .locator('[data-row]')
      .evaluateAll(rows => rows.map(row => row.getBoundingClientRect().bottom))
    expect(bottoms.filter(bottom => bottom <= 640).length).toBeGreaterThanOrEqual(3)
  })
})

describe('after an outage', () => {
  const delta = writeSample(temp.path, 'outage')
  async function triesAgain(viewer: Viewer, failure: string, content: RegExp): Promise<void> {
    await viewer.sees(failure)
    await viewer.page.unrouteAll()
    await viewer.page.getByRole('tabpanel').getByRole('button', { name: 'Try again' }).click()
    await viewer.sees(content)
  }

  it.each([
    ['Files', iceberg, 'The files cannot be listed', /2 data files/],
    ['Snapshots', delta, 'The history cannot be read', /3 snapshots/],
    ['Metadata', delta, 'The footer cannot be read', /Row groups\s+\d/],
    ['Map', iceberg, 'The file cannot be mapped', /1 data page/],
  ])('%s can be tried again', async (tab, source, failure, content) => {
    const viewer = await view(source)
    await viewer.tab(tab)
    await viewer.sees(content)
    await viewer.page.route(/\d\.parquet|\.avro|history/, route => route.abort())
    // This empties the page's cache, and keeps the tab.
    await viewer.page.reload()
    await triesAgain(viewer, failure, content)
  })

  it("a chunk's pages can be tried again", async () => {
    const options = { rowGroupRows: 10_000, pageSlots: 10, statistics: true, pageIndex: true }
    const viewer = await view(temp.write('groups.parquet', w.writeParquet(ID, idsFrom(0, 30_000), options)))
    await viewer.tab('Map')
    await viewer.sees('1,000 data pages')
    await viewer.page.route(/file\?/, route => route.abort())
    await map(viewer).press('Control+ArrowRight')
    await triesAgain(viewer, 'Its pages cannot be read', /row group 2: .* 1,000 data pages/)
  })
})

describe('long text', () => {
  it('opens to its full length, and is copied whole', async () => {
    const [key, value, bound] = ['k', 'v', 'b'].map(letter => `${letter.repeat(300)} end`)
    const options = { statistics: true, pageIndex: true, keyValues: { [key]: value } }
    const viewer = await view(
      temp.write('long.parquet', w.writeParquet([w.required('text', w.STRING)], [{ text: bound }], options)),
    )
    await viewer.page.context().grantPermissions(['clipboard-read', 'clipboard-write'])
    async function expandAndCopy(within: Locator, text: string, name: string): Promise<void> {
      await within
        .locator('summary', { hasText: text.slice(0, 50) })
        .first()
        .click()
      await within.getByRole('button', { name }).click()
      expect(await within.innerText()).toContain(text)
      await expect.poll(() => viewer.page.evaluate(() => navigator.clipboard.readText()), PATIENCE).toBe(text)
    }
    const panel = viewer.page.getByRole('tabpanel')
    await viewer.tab('Map')
    await expandAndCopy(panel.getByRole('group', { name: "The page's bounds" }), bound, 'Copy the minimum')
    await viewer.tab('Metadata')
    await expandAndCopy(panel, key, 'Copy the key')
    await expandAndCopy(panel, value, 'Copy the value')
  })
})
