import { once } from 'node:events'
import { describe, expect, it } from 'vitest'
import { cut } from '../../src/cli/report/layout.js'
import { displayWidth } from '../../src/cli/terminal-text.js'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { rangeServer } from '../support/range-server.js'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { expectError, lines, outputOf, run, start } from './marquet.js'

const folder = tempFolder()
const ESCAPE = '\x1b[31m'
const SCHEMA = [w.required('id', w.INT64), w.required('day', w.DATE), w.optional(`名前${ESCAPE}`, w.STRING)]
const ROWS = range(40).map(i => ({
  id: 2n ** 60n + BigInt(i),
  day: `2024-01-${10 + (i >> 2)}`,
  [`名前${ESCAPE}`]: i % 2 ? `${'東京'.repeat(30)}${ESCAPE}` : null,
}))
const OPTIONS: w.WriteOptions = {
  rowGroupRows: 20,
  pageSlots: 10,
  statistics: true,
  pageIndex: true,
  keyValues: { note: ESCAPE },
  columns: { [`名前${ESCAPE}`]: { dictionary: 'RLE_DICTIONARY' } },
}
const bytes = w.writeParquet(SCHEMA, ROWS, OPTIONS)
const path = folder.write('files/a.parquet', bytes)
const other = folder.write('files/b.parquet', w.writeParquet(SCHEMA, [{ id: 1n, day: '2020-01-01' }], OPTIONS))
const json = async (...args: string[]) => JSON.parse(await outputOf([...args, '--format', 'json']))

describe.each([
  'info',
  'inspect columns',
  'inspect rowgroups',
  'inspect pages',
  'inspect dictionary',
  'inspect footer',
  'profile',
  'verify',
])('%s', command => {
  it.each([40, 80])('fits %i columns, with no colour on request and no escape of the file', async terminalWidth => {
    const text = await outputOf([...command.split(' '), path], { terminalWidth, env: { NO_COLOR: '1' } })
    expect(text).not.toContain('\x1b')
    expect(Math.max(...text.split('\n').map(displayWidth))).toBeLessThanOrEqual(terminalWidth)
  })
})

it('has colour only on a terminal', async () => {
  const env = { NO_COLOR: '', TERM: 'xterm' }
  const coloured = await outputOf(['inspect', 'columns', path], { terminalWidth: 200, env })
  expect(coloured).toContain('\x1b[1mcolumn')
  expect(coloured).not.toContain(ESCAPE)
  expect(await outputOf(['inspect', 'columns', path], { env })).not.toContain('\x1b')
})

it('aligns wide characters, and says what it had no room for', async () => {
  const [, rule, ...rows] = (await outputOf(['profile', path], { terminalWidth: 90, env: { NO_COLOR: '1' } })).split(
    '\n',
  )
  const nullsEnd = rule.split('  ').slice(0, 2).join('  ').length
  expect(rows.slice(0, 3).map(row => displayWidth(/^\S+ +\d+/.exec(row)[0]))).toEqual([nullsEnd, nullsEnd, nullsEnd])
  expect(rows.join('\n')).toMatch(/Too narrow for: type, values/)
})

it.each([
  ['path', 'sources.list.element.dataset', 18, 'sources…dataset'],
  ['path', 'tags.key_value.value', 18, 'tags…value'],
  ['path', '出発地の名前.緯度と経度.x', 14, '出発地…経度.x'],
  ['text', '-1.7976931348623157e+308', 12, '-1.797…e+308'],
  ['list', 'card (62.8%) · cash (30.1%)', 20, 'card (62.8%)'],
  ['list', 'category_0 (3.2%) · other (1.0%)', 14, 'catego… (3.2%)'],
] as const)('cuts the %s %s to what says the most', (kind, text, width, expected) => {
  expect(cut(text, width, kind)).toBe(expected)
})

it("does not count a table's deleted rows", async () => {
  const table = new TableBuilder({ fields: [field(1, 'id', 'int')] })
  const file = table.dataFile(range(5).map(id => ({ id })))
  table.commit({ add: [file, table.positionDeletes([[file, [1, 3]]])] })
  for (const [name, contents] of table.files()) folder.write(`table/${name}`, contents)
  expect(await outputOf(['info', `${folder.path}/table`])).toMatch(/^Rows +3, and 2 that are deleted$/m)
})

it('sums a folder, and ranks its columns', async () => {
  const files = `${folder.path}/files`
  expect(await json('info', files)).toMatchObject({
    fileCount: 2,
    rows: 41,
    rowGroupCount: 3,
    columnCount: 3,
    keyValues: [{ key: 'note', value: ESCAPE }],
  })
  const columns = await json('inspect', 'columns', files)
  expect(columns.map(({ storedBytes }) => storedBytes)).toEqual(
    columns.map(({ storedBytes }) => storedBytes).sort((a, b) => b - a),
  )
  expect(columns.find(({ column }) => column === 'day')).toMatchObject({
    values: 41,
    min: '2020-01-01',
    max: '2024-01-19',
  })
  expect((await json('inspect', 'rowgroups', files, '--row-group', '0')).map(({ file }) => file)).toEqual([path, other])
})

it('shows the named columns, with statistics as values', async () => {
  expect(await outputOf(['inspect', 'pages', path, '-c', 'day', '--row-group', '1'])).toMatch(
    /^Row group 1, day: .*\n.*\n.*\n +0 .* 2024-01-15 {2}2024-01-17\n +1 .* 2024-01-17 {2}2024-01-19\n$/,
  )
  const footer = await outputOf(['inspect', 'footer', path, '-c', 'id', '--format', 'json'])
  expect(footer).toContain('"maxValue":1152921504606846995')
  expect(JSON.parse(footer)[0].rowGroups[0].columns).toHaveLength(1)
  expect(await outputOf(['inspect', 'dictionary', path, '-c', 'id'])).toBe(
    lines('None of these columns has a dictionary.'),
  )
  expect(await json('inspect', 'dictionary', path, '--entries', '0')).toMatchObject(
    range(2).map(rowGroup => ({ rowGroup, count: 1, entries: [] })),
  )
})

it('gives the schema as JSON', async () => {
  const { children } = await json('schema', path)
  expect(children[1]).toEqual({ name: 'day', repetition: 'REQUIRED', type: 'INT32', logicalType: { type: 'DATE' } })
})

it('reads a URL', async () => {
  const url = (await rangeServer({ 'a.parquet': bytes })).url('a.parquet')
  expect((await json('inspect', 'pages', url)).flatMap(({ pages }) => pages)).toHaveLength(14)
  expect(await json('verify', url)).toMatchObject({ faultCount: 0, checked: { rows: 40 } })
})

it('exits 1 on a fault, and says where', async () => {
  const lying = w.writeParquet(SCHEMA, ROWS, { ...OPTIONS, editChunk: chunk => chunk.statistics.null_count++ })
  const outcome = await run(['verify', folder.write('lying.parquet', lying), '--format', 'json'])
  expectError(outcome, 1, /6 faults; the first: .*lying.parquet, column id, row group 0: the statistics give 1 nulls/)
  expect(JSON.parse(outcome.stdout).faults[0].place).toMatchObject({ column: 'id', rowGroup: 0 })
  const { stdout, stderr } = await run(['verify', `${folder.path}/lying.parquet`], { terminalWidth: 200 })
  expect((stdout + stderr).match(/lying.parquet/g)).toHaveLength(1)
})

it('exits 1 on a fault even if its reader has left', async () => {
  const lying = w.writeParquet(SCHEMA, ROWS, { ...OPTIONS, editChunk: chunk => chunk.statistics.null_count++ })
  const statusOf = async (file: string) => {
    const child = start(['verify', file])
    child.stdout.destroy()
    return (await once(child, 'close'))[0]
  }
  expect([await statusOf(folder.write('unread.parquet', lying)), await statusOf(path)]).toEqual([1, 0])
})

describe('verify reports in JSON what it cannot open', () => {
  const cut = folder.write('cut.parquet', bytes.subarray(0, -9))
  const missing = `${folder.path}/missing.parquet`

  async function verified(...args: string[]) {
    const outcome = await run(['verify', ...args, '--format', 'json'])
    expectError(outcome, 1, /faults?; the first: /)
    return JSON.parse(outcome.stdout)
  }

  it.each([
    [cut, 'CORRUPT_FILE'],
    [missing, 'SOURCE'],
    [folder.write('nothing.parquet', ''), 'CORRUPT_FILE'],
    [folder.write('v1.metadata.json', '{'), 'CORRUPT_FILE'],
  ])('alone %#', async (file, code) => {
    expect(await verified(file)).toMatchObject({ faultCount: 1, faults: [{ code, place: { file } }], advice: [] })
  })

  it('when no file is readable', async () => {
    expect((await verified(cut, missing)).faults).toMatchObject([
      { place: { file: cut } },
      { place: { file: missing } },
    ])
  })

  it.each([[[cut, missing, path]], [[path, cut, missing, '--merge-schema', '--columns', 'id']]])(
    'and checks the other files %#',
    async args => {
      expect(await verified(...args)).toMatchObject({
        checked: { files: 3, rows: 40 },
        faults: [{ place: { file: cut } }, { place: { file: missing } }],
      })
    },
  )

  it('but not wrong usage', async () => {
    const outcome = await run(['verify', cut, path, '--columns', 'dya', '--format', 'json'])
    expectError(outcome, 2, /dya/)
    expect(outcome.stdout).toBe('')
  })
})

it('refuses a column or row group that is not there', async () => {
  expectError(await run(['inspect', 'columns', path, '-c', 'dya']), 2, /dya/)
  expectError(await run(['inspect', 'pages', path, '--row-group', '2']), 2, /no row group 2/)
})

it('shows progress only on a terminal', async () => {
  const server = await rangeServer({ 'a.parquet': bytes })
  server.script = () => new Promise(resume => setTimeout(resume, 600))
  const env = { TERM: 'xterm', NODE_OPTIONS: '--import=data:text/javascript,process.stderr.isTTY=true' }
  expect((await run(['verify', server.url('a.parquet')], { env })).stderr).toMatch(/B read/)
  expect((await run(['verify', server.url('a.parquet')])).stderr).toBe('')
})
