import { execFile } from 'node:child_process'
import { chmodSync, readFileSync, rmSync } from 'node:fs'
import { basename, delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import { transformSync } from 'esbuild'
import { describe, expect, it } from 'vitest'
import { CLI, lines, outputOf } from '../cli/marquet.js'
import { encryptedFile, FOOTER, spellingsOf } from '../encryption/files.js'
import { startDuckDb } from '../support/duckdb.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { writeSample } from '../support/sample-delta.js'
import { userProject } from '../support/user-project.js'
import * as w from '../support/writer/index.js'
import { serveFolder } from './static-server.js'
import { PATIENCE, startBrowser, type Viewer } from './viewer-page.js'

const temp = userProject()
const { view, visit } = await startBrowser()
const sql = await startDuckDb()
const PAGE = new URL('../../dist/viewer/index.html', import.meta.url)
temp.write('index.html', readFileSync(PAGE))
const site = await serveFolder(temp.path)
chmodSync(temp.write('bin/marquet', `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`), 0o755)

const typed = join(temp.path, 'typed.parquet')
await sql(`copy (
  select i::int as id, ['=1+1', 'a,"b"', null][i % 3 + 1] as note, (i / 8)::decimal(9, 3) as price,
    timestamp '2024-01-31' + to_seconds(i) as seen, map {'k': i} as tags, {'bytes': '\\xFF'::blob} as nested
  from range(9) t(i)
) to '${typed}' (kv_metadata {owner: 'Ada'})`)
const large = join(temp.path, 'large.parquet')
await sql(`copy (select i as id, md5(i::text) as hash from range(200000) t(i)) to '${large}' (row_group_size 20000)`)

const dialog = ({ page }: Viewer) => page.getByRole('dialog', { name: 'Save the result' })
const press = (viewer: Viewer, name: string) => dialog(viewer).getByRole('button', { name, exact: true }).click()
const snippet = (viewer: Viewer, name: string) => dialog(viewer).getByRole('group', { name }).innerText()

async function choose(viewer: Viewer, format: string): Promise<void> {
  if (!(await dialog(viewer).isVisible())) await viewer.page.getByRole('button', { name: 'Save…' }).click()
  await dialog(viewer).getByRole('radio', { name: format }).check()
}

/** As in a browser without a picker. */
async function download(viewer: Viewer, format: string): Promise<string> {
  await viewer.page.evaluate('window.showSaveFilePicker = undefined')
  await choose(viewer, format)
  const [file] = await Promise.all([viewer.page.waitForEvent('download'), press(viewer, 'Save')])
  return file.path()
}

/** A headless browser shows no picker. This one picks real files, in the origin's private folder. */
const PICKER = `window.showSaveFilePicker = async ({ suggestedName }) =>
  (await navigator.storage.getDirectory()).getFileHandle(suggestedName, { create: true }); 0`
const pickedFiles = ({ page }: Viewer) =>
  page.evaluate(`navigator.storage.getDirectory().then(folder => Array.fromAsync(folder.values(),
    async file => [file.name, await (await file.getFile()).text()]))`)

const sortDown = async ({ page }: Viewer, column: string): Promise<void> => {
  const header = page.getByRole('columnheader', { name: column })
  for (const order of ['ascending', 'descending']) {
    await header.locator('.sort').click()
    await expect.poll(() => header.getAttribute('aria-sort'), PATIENCE).toBe(order)
  }
}

async function runSql(viewer: Viewer, text: string): Promise<void> {
  await viewer.page.getByRole('button', { name: 'SQL' }).click()
  await viewer.page.getByLabel('SQL query').fill(text)
  await viewer.press('Control+Enter')
}

/** From a host that stands for another machine. The test answers for it, and nothing leaves the browser. */
async function remote(path: string): Promise<Viewer> {
  const viewer = await visit(`${site.origin}/index.html`)
  await viewer.page.route('https://files.invalid/*', async route => {
    const response = await route.fetch({ url: `${site.origin}/${basename(path)}` })
    const allowed = { 'access-control-allow-origin': '*', 'access-control-expose-headers': '*' }
    await route.fulfill({ response, headers: { ...response.headers(), ...allowed } })
  })
  await viewer.page.getByLabel('URL').fill(`https://files.invalid/${basename(path)}`)
  await viewer.press('Enter')
  return viewer
}

async function pick(path: string, button = 'Choose files'): Promise<Viewer> {
  const viewer = await visit(PAGE.href)
  const chooser = viewer.page.waitForEvent('filechooser')
  await viewer.page.getByRole('button', { name: button }).click()
  await (await chooser).setFiles(path)
  return viewer
}

describe('a saved file', () => {
  it('is what convert writes, in each format', async () => {
    const viewer = await pick(typed)
    await viewer.filter('id > 2')
    await viewer.sees('6 matching rows')
    await sortDown(viewer, 'price')
    for (const [label, format] of Object.entries({ Parquet: 'parquet', 'JSON Lines': 'jsonl', CSV: 'csv' })) {
      const expected = join(temp.path, `expected.${format}`)
      await outputOf(['convert', typed, expected, '-q', '-w', 'id > 2', '--order-by', 'price desc'])
      const saved = await download(viewer, label)
      expect(readFileSync(saved)).toEqual(readFileSync(expected))
      if (format !== 'parquet') continue
      expect(await sql(`from read_parquet('${saved}')`)).toEqual(await sql(`from '${typed}' where id > 2 order by -id`))
      expect(await sql(`select decode(value) as v from parquet_kv_metadata('${saved}')`)).toEqual([{ v: 'Ada' }])
    }
    await viewer.sees("Saved 6 rows as typed-result.csv. Put ' before 2 cells")
    await viewer.press('Escape')
    expect(await viewer.page.locator(':focus').innerText()).toBe('Save…')
  })

  it('keeps the bytes of bad text in Parquet, and refuses to change them in CSV', async () => {
    const bytes = Uint8Array.of(0x61, 0xff)
    const file = Buffer.from(w.writeParquet([w.required('text', w.STRING)], [{ text: 'a~' }]))
    file.set(bytes, file.indexOf('a~'))
    const viewer = await remote(temp.write('bad.parquet', file))
    await viewer.seesRows([['1', 'a\ufffd']])
    expect(readFileSync(await download(viewer, 'Parquet')).includes(Buffer.from([2, 0, 0, 0, ...bytes]))).toBe(true)
    await viewer.page.evaluate(PICKER)
    await choose(viewer, 'CSV')
    await press(viewer, 'Save')
    await viewer.sees(/Nothing was saved[\s\S]*UTF-8/)
    expect(await pickedFiles(viewer)).toEqual([])
  })

  it('goes through the picker, unless that could empty the source', async () => {
    const [far, near] = [await remote(typed), await view(typed)]
    for (const viewer of [far, near]) {
      await viewer.page.getByLabel('Columns to select').fill('note')
      await viewer.filter('id < 2')
      await viewer.sees('2 matching rows')
      await viewer.page.evaluate(PICKER)
      await choose(viewer, 'CSV')
    }
    await press(far, 'Save')
    await far.sees('Saved 2 rows')
    expect(await pickedFiles(far)).toEqual([['typed-result.csv', lines('note', "'=1+1", '"a,""b"""')]])
    const [file] = await Promise.all([near.page.waitForEvent('download'), press(near, 'Save')])
    expect(file.suggestedFilename()).toBe('typed-result.csv')
    expect(await pickedFiles(near)).toEqual([])
  })

  it('has the columns that the grid shows of a partly encrypted file', async () => {
    const viewer = await view(temp.write('partly.parquet', encryptedFile({ plaintextFooter: true })))
    await viewer.filter('id = 70')
    await viewer.seesRows([['1', '70']])
    expect(await sql(`from read_parquet('${await download(viewer, 'Parquet')}')`)).toEqual([{ id: 70 }])
  })

  it('says how many rows it has, of a whole file, a table and groups', async () => {
    const file = await view(typed)
    const table = await view(writeSample(temp.path, 'saved-delta'))
    const groups = await view(typed)
    await runSql(groups, 'select note, count(*) as n from data group by note')
    for (const [viewer, rows] of [
      [file, 9],
      [table, Number(await outputOf(['count', join(temp.path, 'saved-delta')]))],
      [groups, 3],
    ] as const) {
      await viewer.sees(new RegExp(`\\b${rows} rows\\n`))
      const saved = await download(viewer, 'Parquet')
      await viewer.sees(`Saved ${rows} rows`)
      expect(await sql(`from read_parquet('${saved}')`)).toHaveLength(rows)
    }
  })

  it('shows its progress, and leaves nothing when it is cancelled', async () => {
    const viewer = await remote(large)
    await viewer.sees('200,000 rows')
    await viewer.page.evaluate(PICKER)
    const half = readFileSync(large).length / 2
    await viewer.page.route('https://files.invalid/*', route =>
      Number.parseInt(route.request().headers().range.slice('bytes='.length), 10) < half ? route.fallback() : undefined,
    )
    await choose(viewer, 'JSON Lines')
    await press(viewer, 'Save')
    await viewer.sees(/[1-9][\d,]+ of 200,000 rows/)
    await press(viewer, 'Cancel')
    await viewer.sees('Cancelled. Nothing was saved.')
    expect(await pickedFiles(viewer)).toEqual([])
  })

  it('is said to be plain if its source is encrypted, and no key is shown', async () => {
    const viewer = await view(temp.write('secret.parquet', encryptedFile({ columnKeys: {} })))
    await viewer.page.getByLabel('Footer key').fill(Buffer.from(FOOTER).toString('hex'))
    await viewer.press('Enter')
    await viewer.sees('120 rows')
    expect(await sql(`select max(id) as id from read_parquet('${await download(viewer, 'Parquet')}')`)).toEqual([
      { id: 119 },
    ])
    const text = await dialog(viewer).innerText()
    expect(text).toMatch(/The saved file is not: anyone[\s\S]*--key-file keys.json[\s\S]*\{ keys \}/)
    for (const spelling of spellingsOf(FOOTER)) expect(text).not.toContain(spelling)
  })

  it('is sorted even where the rows do not fit in memory', async () => {
    const viewer = await view(large, '--limits', 'memoryBytes=24e6')
    await viewer.sees('200,000 rows')
    await sortDown(viewer, 'hash')
    const saved = await download(viewer, 'Parquet')
    const digest = "md5(string_agg(id::text, ',' order by place)) as digest"
    expect(
      await sql(
        `select ${digest} from (select id, file_row_number as place from read_parquet('${saved}', file_row_number = true))`,
      ),
    ).toEqual(await sql(`select ${digest} from (select id, rank() over (order by hash desc) as place from '${large}')`))
  })
})

describe('the command and the program', () => {
  const env = { ...process.env, PATH: join(temp.path, 'bin') + delimiter + process.env.PATH }
  const execute = (file: string, ...args: string[]) => promisify(execFile)(file, args, { cwd: temp.path, env })
  const asCells = (text: string) =>
    text
      .trimEnd()
      .split('\n')
      .map((line, i) => [i + 1, ...Object.values(JSON.parse(line))].map(String))

  /** Runs both, and holds their rows and the grid's to these. */
  async function expectRows(viewer: Viewer, values: readonly unknown[][]): Promise<void> {
    const rows = values.map((row, i) => [i + 1, ...row].map(String))
    await expect.poll(() => viewer.rows(), PATIENCE).toEqual(rows)
    await choose(viewer, 'JSON Lines')
    const command = await snippet(viewer, 'As a command')
    await execute('sh', '-c', command)
    const output = join(temp.path, /\S+-result\.jsonl/.exec(command)?.[0].replaceAll("'", '') ?? '')
    expect(asCells(readFileSync(output, 'utf8'))).toEqual(rows)
    rmSync(output)
    const { code } = transformSync(await snippet(viewer, 'As TypeScript'), { loader: 'ts' })
    const asJson = "const console = { log: row => process.stdout.write(show(row) + '\\n') }"
    const program = temp.write('program.mjs', lines("import { stringify as show } from 'marquet'", asJson, code))
    expect(asCells((await execute(process.execPath, program)).stdout)).toEqual(rows)
    await press(viewer, 'Close')
  }

  const NAME = 'it\'s, "$HOME" `id` \\'
  const QUOTED = `"${NAME.replaceAll('"', '""')}"`
  const awkward = temp.write(
    '-it\'s "$(id)" `id` [1]\n.parquet',
    w.writeParquet(
      [w.required('-n', w.INT32), w.required(NAME, w.STRING), w.required('order', w.INT32)],
      ["$x'", '`y`', 'z'].map((text, i) => ({ '-n': i, [NAME]: text, order: i })),
    ),
  )

  it('keep awkward names and filters as text', async () => {
    const viewer = await pick(awkward)
    await viewer.page.getByLabel('Columns to select').fill(`-n, ${QUOTED}, order`)
    await viewer.filter(`-"-n" <= 0 and ${QUOTED} in ('$x''', '\`y\`', '\${z}')`)
    await viewer.sees('2 matching rows')
    await sortDown(viewer, '$HOME')
    await expectRows(viewer, [
      [1, '`y`', 1],
      [0, "$x'", 0],
    ])
    await runSql(viewer, `-- it's $1\nselect ${QUOTED} as "new \\n"\nfrom data limit 2`)
    await viewer.sees('new \\n')
    await sortDown(viewer, 'new')
    await expectRows(viewer, [['`y`'], ["$x'"]])
  })

  it("spell out a link's control characters, which would act on a terminal", async () => {
    const controls = '\x1b[201~\x03\x9b1'
    const rows = [
      { n: 1, text: `it's${controls}` },
      { n: 2, text: "it's" },
    ]
    const viewer = await view(
      temp.write('controls.parquet', w.writeParquet([w.required('n', w.INT32), w.required('text', w.STRING)], rows)),
    )
    const link = new URLSearchParams({ select: 'n', where: `text = 'it''s${controls}'` })
    await viewer.page.goto(`${viewer.page.url().split('#')[0]}#${link}`)
    await expectRows(viewer, [[1]])
    await choose(viewer, 'CSV')
    for (const name of ['As a command', 'As TypeScript'])
      expect(await snippet(viewer, name)).not.toMatch(/[^\P{Cc}\n]/u)
  })

  it('sort by a computed column that has the name of a stored one', async () => {
    const viewer = await view(typed)
    await viewer.page.getByLabel('Columns to select').fill('-id AS id')
    await viewer.filter('id > 6')
    await viewer.sees('2 matching rows')
    await sortDown(viewer, 'id')
    await expectRows(viewer, [[-7], [-8]])
  })

  it('compute the same columns', async () => {
    const viewer = await view(awkward)
    await viewer.page.getByLabel('Columns to select').fill(`"-n" * 2 AS twice, '\`\${' || ${QUOTED} AS "order"`)
    await viewer.filter('twice > 0 and "order" < 2')
    await expectRows(viewer, [[2, '`${`y`']])
  })

  it('read a folder with the same options', async () => {
    temp.write('years/year=01/a.parquet', w.writeParquet([w.required('a', w.BINARY)], [{ a: Buffer.from('x') }]))
    const wider = [w.required('a', w.BINARY), w.required('b', w.INT32)]
    temp.write('years/year=02/a.parquet', w.writeParquet(wider, [{ a: Buffer.from('y'), b: 5 }]))
    const flags = [join(temp.path, 'years'), '--binary-as-string', '--partitions', 'year:int32']
    await expectRows(await view(...flags, '--row-number-column', 'n'), [
      ['x', 1, 0],
      ['y', 2, 0],
    ])
    await expectRows(await view(...flags, '--merge-schema'), [
      ['x', null, 1],
      ['y', 5, 2],
    ])
  })

  it('read CSV with the same settings', async () => {
    const path = temp.write('prices.dat', lines('a title', 'zip\tprice', '12\t1,5', 'NA\t2,5'))
    const flags = ['--from', 'csv', '--delimiter', 'tab', '--header-line', '2', '--decimal-mark', ',', '--null', 'NA']
    await expectRows(await view(path, ...flags, '--types', 'zip:string,price:decimal(4,2)'), [
      [12, '1.50'],
      [null, '2.50'],
    ])
  })

  it("read an Iceberg table's snapshot under the schema that is shown", async () => {
    const table = new TableBuilder({ fields: [field(1, 'id', 'int')] })
    table.tag('launch', table.commit({ add: [table.dataFile([{ id: 1 }])] }))
    table.commit({ add: [table.dataFile([{ id: 2 }])] })
    table.setSchema([field(1, 'key', 'int')])
    const folder = table.writeTo(join(temp.path, 'iceberg'))
    await expectRows(await view(folder, '--ref', 'launch'), [[1]])
    const viewer = await view(folder)
    await viewer.filter('key > 1')
    await expectRows(viewer, [[2]])
  })

  it("read a Delta table's version", async () => {
    const viewer = await view(writeSample(temp.path, 'delta'), '--snapshot', '0')
    await runSql(viewer, 'select min(id) from data')
    await expectRows(viewer, [[1]])
  })

  it('leave out a signed query, and can be copied', async () => {
    const link = encodeURIComponent(`${site.origin}/typed.parquet?signature=hush`)
    const viewer = await visit(`${site.origin}/index.html#url=${link}`, {
      permissions: ['clipboard-read', 'clipboard-write'],
    })
    await choose(viewer, 'CSV')
    expect(await dialog(viewer).innerText()).toMatch(/signed query are left out/)
    expect(await dialog(viewer).innerText()).not.toMatch(/hush/)
    await press(viewer, 'Copy: As a command')
    await viewer.sees('Copied')
    expect(await viewer.page.evaluate('navigator.clipboard.readText()')).toBe(
      `marquet convert ${site.origin}/typed.parquet typed-result.csv`,
    )
  })
})
