import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, it } from 'vitest'
import { encryptedFile, FOOTER, key, plainFile, spellingsOf, TAGS } from '../encryption/files.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { checkpointOf, logName, sampleDelta, writeSample } from '../support/sample-delta.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { serveFolder } from './static-server.js'
import { PATIENCE, startBrowser, type Viewer } from './viewer-page.js'

const temp = tempFolder()
const { view, visit } = await startBrowser()
const PAGE = new URL('../../dist/viewer/index.html', import.meta.url)
temp.write('index.html', readFileSync(PAGE))
const site = await serveFolder(temp.path)

const click = ({ page }: Viewer, name: string | RegExp) => page.getByRole('button', { name }).click()
const type = ({ page }: Viewer, label: string, text: string) => page.getByLabel(label, { exact: true }).fill(text)
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex')

async function choose(viewer: Viewer, button: string, path: string): Promise<void> {
  const chooser = viewer.page.waitForEvent('filechooser')
  await click(viewer, button)
  await (await chooser).setFiles(path)
}

async function pick(path: string, button = 'Choose files'): Promise<Viewer> {
  const viewer = await visit(PAGE.href)
  await choose(viewer, button, path)
  return viewer
}

describe('text', () => {
  it('asks what is in doubt, keeps the answer in the address, and lets it be changed', async () => {
    const viewer = await view(
      temp.write('days.csv', 'Report of the year\n\nday,n\n03/04/2024,1\n05/06/2024,2\nTotal,3\n'),
      '--skip-last',
      '1',
    )
    await viewer.sees(/line 4, column day: "03\/04\/2024" may have its day or its month first\n/)
    await click(viewer, /^Month first/)
    await viewer.seesRows([['1', '2024-03-04', '1']])
    await viewer.sees(/Line 3: this is taken for the header, and what is above it left out\n/)
    expect(await viewer.page.getByRole('tab').allTextContents()).toEqual(['Rows'])
    await viewer.page.reload()
    await viewer.filter('n = 2')
    await viewer.seesRows([['1', '2024-05-06', '2']])
    await click(viewer, 'Change how it is read')
    await viewer.page.getByLabel('Dates').selectOption('dmy')
    await type(viewer, 'Column types', 'n:money')
    await viewer.press('Enter')
    await viewer.sees('“Column types” has no type money')
    await type(viewer, 'Column types', 'n:decimal(3,1)')
    await viewer.press('Enter')
    await viewer.seesRows([['1', '2024-06-05', '2.0']])
  })

  it("asks for a picked file's encoding and decimal mark, and offers what its notes advise", async () => {
    const viewer = await pick(
      temp.write(
        'old.csv',
        Buffer.from('city\tsum\tn\nZürich\t1,234\t1\nGenève\t2,500\tNA\nBern\t3,000\t3\n', 'latin1'),
      ),
    )
    await click(viewer, /^Western/)
    await click(viewer, /^Decimal comma/)
    await click(viewer, 'Read "NA" as null')
    await viewer.seesRows([
      ['1', 'Zürich', '1.234', '1'],
      ['2', 'Genève', '2.5', 'null'],
    ])
  })

  it('reads gzipped JSON Lines by URL, a folder of CSV, and text whose name says nothing', async () => {
    temp.write('rows.jsonl.gz', gzipSync('{"id":1,"tags":["a"]}\n{"id":2}\n'))
    await (await visit(`${site.origin}/index.html#url=rows.jsonl.gz`)).seesRows([['1', '1', '["a"]']])
    for (const [name, text] of Object.entries({
      'a.csv': 'x\n1\n',
      'b.csv': 'x,y\n2,b\n',
      'about.json': '{}',
      'README.md': '# Parts',
    }))
      temp.write(`parts/${name}`, text)
    const parts = [
      ['1', '1', 'null'],
      ['2', '2', 'b'],
    ]
    await (await pick(join(temp.path, 'parts'), 'Choose a folder')).seesRows(parts)
    await (await view(join(temp.path, 'parts'))).seesRows(parts)
    const viewer = await pick(temp.write('export.dat', 'x;y\n1;b\n'))
    await click(viewer, 'Read it as CSV')
    await viewer.seesRows([['1', '1', 'b']])
  })

  it("lets the last of the command's flags be cleared, for good", async () => {
    const viewer = await view(temp.write('regions.csv', 'region\nNA\n'), '--null', 'NA')
    await viewer.seesRows([['1', 'null']])
    await click(viewer, 'Change how it is read')
    await type(viewer, 'Texts that mean null', '')
    await viewer.press('Enter')
    await viewer.seesRows([['1', 'NA']])
    await viewer.page.reload()
    await viewer.seesRows([['1', 'NA']])
  })

  it('gives text the columns of its partition folders', async () => {
    temp.write('by-year/year=2023/a.csv', 'x\n1\n')
    temp.write('by-year/year=2024/a.csv', 'x\n2\n')
    const folder = join(temp.path, 'by-year')
    for (const viewer of [await view(folder), await pick(folder, 'Choose a folder')]) {
      await viewer.filter('year = 2024')
      await viewer.seesRows([['1', '2', '2024']])
    }
    await (await view(folder, '--no-partitions')).seesRows([['1', '1']])
  })

  it.each([
    ['rows.csv', '{"x":1,"y":"b"}\n', 'JSON'],
    ['rows.json', 'x,y\n1,b\n', 'CSV'],
    ['rows.dat', 'x,y\n1,b\n', 'CSV'],
  ])('offers the format that %s looks like, and names no function', async (name, text, format) => {
    const viewer = await pick(temp.write(name, text))
    await viewer.sees(`it looks like ${format}`)
    expect(await viewer.page.getByRole('dialog').innerText()).not.toMatch(/read(Csv|Json)/)
    await click(viewer, `Read it as ${format}`)
    await viewer.seesRows([['1', '1', 'b']])
  })

  it('shows how far the survey is, and stops it', async () => {
    temp.write('long.csv', `n\n${'1234567\n'.repeat(700_000)}`)
    const viewer = await visit(`${site.origin}/index.html`)
    // The second 4 MiB never arrive.
    await viewer.page.route(
      '**/long.csv',
      route => /^bytes=4\d{6}-/.test(route.request().headers().range) || route.continue(),
    )
    await type(viewer, 'URL', 'long.csv')
    await viewer.press('Enter')
    await viewer.sees(/Reading every row to find the types…\s+4\.2 MB of 5\.6 MB/)
    await click(viewer, 'Cancel')
    await viewer.sees('Choose files')
  })
})

it('says that later files have other columns, and merges them', async () => {
  temp.write('grown/1.parquet', w.writeParquet([w.required('id', w.INT32)], [{ id: 1 }]))
  temp.write(
    'grown/2.parquet',
    w.writeParquet([w.required('id', w.INT32), w.required('tip', w.INT32)], [{ id: 2, tip: 5 }]),
  )
  const viewer = await view(join(temp.path, 'grown'))
  await viewer.sees('Later files have columns that the first lacks, and that are not shown: tip.')
  await click(viewer, 'Merge the schemas')
  await viewer.seesRows([
    ['1', '1', 'null'],
    ['2', '2', '5'],
  ])
  await viewer.page.goBack()
  await viewer.seesRows([['1', '1']])
})

describe('keys', () => {
  // Chromium has no AES with keys of 192 bits.
  const OWN = key(4)
  const secret = (options = {}) =>
    encryptedFile({ columnKeys: { id: null, salary: OWN, 'tags.list.element': TAGS }, ...options })

  it('asks for each key, tells a wrong one, and lets none out of the page', async () => {
    const viewer = await view(temp.write('secret.parquet', secret()))
    const sent: string[] = []
    viewer.page.on('request', request =>
      sent.push(JSON.stringify([request.url(), request.headers(), request.postData()])),
    )
    await viewer.sees('secret.parquet is encrypted, and needs its footer key')
    for (const [text, reply] of [
      ['abc', 'The footer key must be 32, 48 or 64 hexadecimal digits'],
      [hex(OWN), 'The footer key or the AAD prefix is wrong'],
      [hex(FOOTER), 'There is no key for 2 encrypted columns: salary, tags.list.element'],
    ]) {
      await type(viewer, 'Footer key', text)
      await viewer.press('Enter')
      await viewer.sees(reply)
    }
    await click(viewer, 'Add keys')
    await type(viewer, 'Key of salary', hex(FOOTER))
    await viewer.press('Enter')
    await viewer.sees('The key of salary is wrong')
    await type(viewer, 'Key of salary', hex(OWN))
    await viewer.press('Enter')
    await viewer.sees('There is no key for 1 encrypted column: tags.list.element')
    await viewer.filter('salary = 1002')
    await viewer.seesRows([['1', '1', 'name 1', '1002']])
    await viewer.page.getByRole('treeitem', { name: /^salary/ }).click()
    await viewer.sees(/Maximum\s+1002/)
    await viewer.tab('Map')
    await viewer.sees(/statistics .* 1 row group/)

    const kept = await viewer.page.evaluate(
      'JSON.stringify([location.href, history.state, localStorage, sessionStorage, document.cookie])',
    )
    const seen = [kept, await viewer.page.content(), ...sent].join()
    expect(sent).not.toEqual([])
    for (const spelling of [FOOTER, OWN].flatMap(spellingsOf)) expect(seen).not.toContain(spelling)
  })

  it("takes the command's key file, and an AAD prefix", async () => {
    const viewer = await pick(temp.write('bound.parquet', secret({ aadPrefix: 'pay', hidesAadPrefix: true })))
    await viewer.sees('encrypted with an AAD prefix that it does not store')
    await choose(viewer, 'Choose a key file', temp.write('bad.json', `footer: ${hex(FOOTER)}`))
    await viewer.sees('A key file must hold JSON')
    await type(viewer, 'AAD prefix', 'pay')
    const keys = { footer: hex(FOOTER), columns: { tags: hex(TAGS) }, metadata: { salary: hex(OWN) } }
    await choose(viewer, 'Choose a key file', temp.write('keys.json', JSON.stringify(keys)))
    await viewer.seesRows([['1', '0', 'null', '1000', 'null']])
  })

  it('reads plain files among encrypted ones only if told to', async () => {
    temp.write('mixed/1.parquet', plainFile())
    temp.write('mixed/2.parquet', encryptedFile({ columnKeys: {} }))
    const viewer = await pick(join(temp.path, 'mixed'), 'Choose a folder')
    await click(viewer, 'Add keys')
    await type(viewer, 'Footer key', hex(FOOTER))
    await viewer.press('Enter')
    await viewer.sees('keys were given, but the file is not encrypted; “Also read what is not encrypted”')
    await viewer.page.getByLabel('Also read what is not encrypted').check()
    await click(viewer, 'Unlock')
    await viewer.filter('id = 119')
    await expect.poll(async () => (await viewer.rows()).map(([, id]) => id), PATIENCE).toEqual(['119', '119'])
  })
})

describe('tables', () => {
  const table = new TableBuilder({ fields: [field(1, 'id', 'int')] })
  table.commit({ add: [table.dataFile([{ id: 1 }])] })
  const iceberg = table.writeTo(join(temp.path, 'lake/iceberg'))
  const delta = writeSample(temp.path, 'delta')

  it('says which folder to choose, when given a part of one', async () => {
    const viewer = await visit(PAGE.href)
    const lone = readdirSync(join(iceberg, 'metadata')).find(name => name.endsWith('.metadata.json')) as string
    for (const [button, path, advice] of [
      [
        'Choose a folder',
        join(iceberg, 'metadata'),
        'metadata: it is only a part of an Iceberg table; choose the folder above it',
      ],
      ['Choose a folder', join(delta, '_delta_log'), 'it is only a part of a Delta table; choose the folder above it'],
      ['Choose files', join(iceberg, 'metadata', lone), "choose the table's folder, which has metadata in it"],
      ['Choose files', join(delta, logName(0)), "choose the table's folder, which has _delta_log in it"],
      [
        'Choose a folder',
        join(temp.path, 'lake'),
        /lake\/iceberg: it is an Iceberg table, .* choose that folder alone/,
      ],
      ['Choose a folder', join(iceberg, 'data'), /may hold rows that were deleted.* choose the folder above it/],
    ] as const) {
      await choose(viewer, button, path)
      await viewer.sees(advice)
    }
    await click(viewer, 'Read the files as they are')
    await viewer.seesRows([['1', '1']])
    for (const [url, folder] of [
      ['lake/iceberg/metadata/', 'lake/iceberg/'],
      ['delta/_delta_log/', 'delta/'],
    ])
      await (await visit(`${site.origin}/index.html#url=${url}`)).sees(
        `give the folder above it, ${site.origin}/${folder}`,
      )
  })

  it('reads a Delta checkpoint that has lost its logins, and offers the versions after the one that was named', async () => {
    const { files, checkpoint } = sampleDelta()
    const actions = checkpoint.map(({ metaData, ...others }) =>
      metaData
        ? { metaData: { ...metaData, configuration: { ...(metaData.configuration as object), password: 'hush' } } }
        : others,
    )
    const folder = writeSample(temp.path, 'secretive', {
      ...files,
      [logName(1, 'checkpoint.parquet')]: checkpointOf(actions),
    })
    const viewer = await view(folder, '--snapshot', '1')
    await viewer.filter('key > 3')
    await expect.poll(async () => (await viewer.rows()).map(([, key]) => key), PATIENCE).toEqual(['4', '5', '6'])
    await viewer.tab('Snapshots')
    await viewer.page.getByText('MERGE').first().click()
    await viewer.sees('Version 2')
    await viewer.tab('Rows')
    await expect.poll(async () => (await viewer.rows()).map(([, key]) => key), PATIENCE).toEqual(['4', '6', '7'])
  })
})
