import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { field, partitionField, TableBuilder } from '../support/iceberg/index.js'
import { writeSample } from '../support/sample-delta.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { serveFolder } from './static-server.js'
import { startBrowser, type Viewer } from './viewer-page.js'

const temp = tempFolder()
const { view, visit } = await startBrowser()
const PAGE = new URL('../../dist/viewer/index.html', import.meta.url)
temp.write('index.html', readFileSync(PAGE))
const [site, otherSite] = [await serveFolder(temp.path), await serveFolder(temp.path)]

const fileOf = (id: number) => w.writeParquet([w.required('id', w.INT32)], [{ id }])
const single = temp.write('single.parquet', fileOf(7))
for (const year of [2023, 2024]) temp.write(`years/year=${year}/part.parquet`, fileOf(year - 2000))
temp.write('years/_SUCCESS', '')
const YEARS = [
  ['1', '23', '2023'],
  ['2', '24', '2024'],
]

const table = new TableBuilder({
  fields: [field(1, 'id', 'int'), field(2, 'city', 'string')],
  partitionBy: [partitionField(2, 'identity')],
})
const dataFile = (city: string, ...ids: number[]) =>
  table.dataFile(
    ids.map(id => ({ id, city })),
    { partition: [city], write: { rowGroupRows: 1, statistics: true } },
  )
const oslo = dataFile('Oslo', 1, 2)
table.tag('launch', table.commit({ add: [oslo] }))
table.setSchema([field(1, 'key', 'int'), field(2, 'city', 'string')])
const later = (city: string, key: number) => table.dataFile([{ key, city }], { partition: [city] })
table.commit({ add: [later('Lima', 3), later('Oslo', 4)], summary: { 'added-records': '2' } })
table.commit({ add: [table.positionDeletes([[oslo, [0]]])] })
const tableFolder = table.writeTo(join(temp.path, 'table'))
const CURRENT = [
  ['1', '3', 'Lima'],
  ['2', '4', 'Oslo'],
  ['3', '2', 'Oslo'],
]

const deltaFolder = writeSample(temp.path, 'delta')
const DELTA = [
  [2, 'Oslo'],
  [4, 'Oslo'],
  [6, 'Lima'],
  [7, 'null'],
].map(([key, city], i) => [`${i + 1}`, `${key}`, `{street: "street ${key}"}`, `${city}`])

describe('through the command', () => {
  it("shows a Delta table's files, and its versions under their own columns", async () => {
    const viewer = await view(deltaFolder)
    await viewer.seesRows(DELTA)
    await viewer.filter("city = 'Lima'")
    await viewer.tab('Files')
    await viewer.sees(/3 data files .* the filter opens 1/)
    expect(
      (await viewer.rows('Files')).map(([name, outcome, , rows, deleted]) => [name, outcome, rows, deleted]),
    ).toEqual([
      ['2.parquet', 'opened', '2', '1'],
      ['ab/1.parquet', 'skipped by partition values', '4', '2'],
      ['3.parquet', 'skipped by partition values', '1', ''],
    ])
    await viewer.tab('Snapshots')
    await viewer.sees(/3 snapshots[\s\S]*operationMetrics.numFiles/)
    await viewer.page.getByRole('gridcell', { name: 'WRITE' }).click()
    await viewer.sees(/Version 0[\s\S]*id\s+int32/)
    await viewer.tab('Rows')
    await viewer.sees('2 matching rows')
    await viewer.tab('Metadata')
    await viewer.sees(/Partition columns\s+city/)
  })

  it('reads a folder as one table, and maps each file', async () => {
    const viewer = await view(join(temp.path, 'years'))
    await viewer.seesRows(YEARS)
    await viewer.filter('year = 2024')
    await viewer.tab('Map')
    await viewer.sees(/File 2 of 2: year=2024[\s\S]*read, at most .*100%/)
    await viewer.tab('Files')
    await viewer.seesRows(
      [
        ['year=2024/part.parquet', 'opened', `${fileOf(24).length} B`],
        ['year=2023/part.parquet', 'skipped by partition values', `${fileOf(23).length} B`],
      ],
      'Files',
    )
    await viewer.page.getByRole('gridcell', { name: 'year=2023' }).click()
    await viewer.sees('skipped by partition values The file is not opened.')
    await viewer.page.getByRole('button', { name: 'Next file' }).click()
    await viewer.sees(/File 2 of 2[\s\S]*read, at most/)
  })

  it('shows and filters a merged column as its one type', async () => {
    temp.write('drift/month=01/part.parquet', fileOf(7))
    temp.write(
      'drift/month=02/part.parquet',
      w.writeParquet([w.optional('id', w.decimal(4, 2, 'INT32'))], [{ id: '1.25' }]),
    )
    const viewer = await view(join(temp.path, 'drift'), '--merge-schema')
    await viewer.seesRows([
      ['1', '7.00', '01'],
      ['2', '1.25', '02'],
    ])
    await viewer.filter('id < 6.5 and month = 2')
    await viewer.seesRows([['1', '1.25', '02']])
  })

  it("shows a table's files, and what a filter and its deletes skip", async () => {
    const viewer = await view(tableFolder)
    await viewer.seesRows(CURRENT)
    await viewer.sees(/key\s+int32\s+\d+ B/)
    await viewer.filter("city = 'Oslo' and key < 4")
    await viewer.tab('Files')
    await viewer.sees(/3 data files · 1 delete file · .* · the filter opens 1/)
    expect((await viewer.rows('Files')).map(([, outcome, , rows, content]) => [outcome, rows, content])).toEqual([
      ['opened', '2', 'data'],
      ['skipped by partition values', '1', 'data'],
      ['skipped by statistics', '1', 'data'],
      ['applied to 1 data file', '1', 'position deletes'],
    ])
    await viewer.page.getByRole('gridcell', { name: 'opened' }).click()
    await viewer.sees(/skipped by deleted positions .* 1 row group/)
  })

  it('shows a table as it was at a snapshot', async () => {
    const viewer = await view(tableFolder)
    await viewer.filter('key > 0')
    await viewer.sees('3 matching rows')
    await viewer.tab('Snapshots')
    await viewer.sees(/3 snapshots[\s\S]*Snapshot 4611686018427387907/)
    await viewer.sees(/Refs\s+Added rows\s+Snapshot\s/)
    await viewer.page.getByRole('gridcell', { name: 'launch' }).click()
    await viewer.sees(/Snapshot 4611686018427387905 of 2023-11-14 22:13:20 UTC[\s\S]*there is no column key/)
    await viewer.tab('Rows')
    await viewer.seesRows([
      ['1', '1', 'Oslo'],
      ['2', '2', 'Oslo'],
    ])
    await (await view(tableFolder, '--ref', 'launch')).seesRows([['1', '1', 'Oslo']])
  })
})

describe('the static page', () => {
  async function openUrl(viewer: Viewer, url: string): Promise<void> {
    await viewer.page.getByLabel('URL').fill(url)
    await viewer.press('Enter')
  }

  it.each([
    ['a static host', `${site.origin}/index.html`],
    ['a disk', PAGE.href],
  ])('takes a dropped file on %s, and makes no request', async (_, url) => {
    const viewer = await visit(url)
    const requests: string[] = []
    viewer.page.on('request', request => requests.push(request.url()))
    await viewer.sees('Nothing is uploaded')
    const devTools = await viewer.page.context().newCDPSession(viewer.page)
    const data = { items: [], files: [single], dragOperationsMask: 1 }
    for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
      await devTools.send('Input.dispatchDragEvent', { type, x: 300, y: 300, data })
    await viewer.seesRows([['1', '7']])
    expect(requests).toEqual([])
  })

  it('takes a dropped folder', async () => {
    const viewer = await visit(`${site.origin}/index.html`)
    const devTools = await viewer.page.context().newCDPSession(viewer.page)
    const data = { items: [], files: [join(temp.path, 'years')], dragOperationsMask: 1 }
    for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
      await devTools.send('Input.dispatchDragEvent', { type, x: 300, y: 300, data })
    await viewer.seesRows(YEARS)
  })

  it('takes a picked file, folder or table, one after another', async () => {
    const viewer = await visit(PAGE.href)
    const picks = [
      ['Choose files', single, [['1', '7']]],
      ['Choose a folder', join(temp.path, 'years'), YEARS],
      ['Choose a folder', tableFolder, CURRENT],
      ['Choose a folder', deltaFolder, DELTA],
    ] as const
    for (const [name, path, rows] of picks) {
      const chooser = viewer.page.waitForEvent('filechooser')
      await viewer.page.getByRole('button', { name }).click()
      await (await chooser).setFiles(path)
      await viewer.seesRows(rows)
      await viewer.page.getByRole('button', { name: 'Open another' }).click()
    }
  })

  it('takes the URL of a file or a table, typed or in a link', async () => {
    const viewer = await visit(`${site.origin}/index.html`)
    await openUrl(viewer, `${otherSite.origin}/single.parquet?access-control-allow-origin=*`)
    await viewer.seesRows([['1', '7']])
    await (await visit(`${site.origin}/index.html#url=table/`)).seesRows(CURRENT)
    await (await visit(`${site.origin}/index.html#url=delta/`)).seesRows(DELTA)
    expect(
      [...site.requests, ...otherSite.requests].filter(({ method }) => method !== 'GET' && method !== 'OPTIONS'),
    ).toEqual([])
  })

  it('says why a URL cannot be opened', async () => {
    const viewer = await visit(`${site.origin}/index.html`)
    await openUrl(viewer, `${site.origin}/absent.parquet`)
    await viewer.sees('absent.parquet: there is no such file')
    await openUrl(viewer, `${otherSite.origin}/single.parquet`)
    await viewer.sees('must allow this page by CORS')
    await openUrl(viewer, 'file:///single.parquet')
    await viewer.sees('the page takes http: and https: URLs')
  })

  it('runs no script but its own', async () => {
    const { page } = await visit(PAGE.href)
    await expect(page.addScriptTag({ content: 'globalThis.ran = true' })).rejects.toThrow(/Content Security Policy/)
  })
})
