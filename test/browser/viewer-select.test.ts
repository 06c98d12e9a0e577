import { join } from 'node:path'
import type { Locator } from 'playwright-core'
import { describe, expect, it } from 'vitest'
import { everyType, SAMPLES } from '../arrow/every-type.js'
import { outputOf } from '../cli/marquet.js'
import { startViewer } from '../cli/view-server.js'
import { startDuckDb } from '../support/duckdb.js'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { PATIENCE, startBrowser, type Viewer } from './viewer-page.js'

const temp = tempFolder()
const sql = await startDuckDb()
const { view, visit } = await startBrowser()

async function fileOf(name: string, select: string): Promise<string> {
  const path = join(temp.path, `${name}.parquet`)
  await sql(`COPY (${select}) TO '${path}' (ROW_GROUP_SIZE 2048, COMPRESSION uncompressed)`)
  return path
}

const numbers = await fileOf('numbers', "SELECT i AS id, 'n' || i AS name, -i AS less FROM range(5000) t(i)")
const lineOf = (id: number): string => `${id}\tn${id}\t${0 - id}`

const cell = (viewer: Viewer, row: number, column: number): Locator =>
  viewer.grid().locator(`[data-row="${row}"] [data-column="${column}"]`)

/** Found and measured in one step, since each frame may draw the cells anew. */
const cornerOf = (viewer: Viewer, row: number, column: number): Promise<{ x: number; y: number }> =>
  viewer.page.evaluate(
    selector => document.querySelector(selector)?.getBoundingClientRect().toJSON(),
    `[data-row="${row}"] [data-column="${column}"]`,
  )

interface Pasted {
  readonly plain: string
  /** The cells of the HTML: their texts, and whether they are marked as text. */
  readonly cells: [text: string, isText: boolean][][]
}

/** What another program gets from the clipboard, once the page has confirmed the copy. */
async function pasted(viewer: Viewer, confirmation: string): Promise<Pasted> {
  await viewer.sees(confirmation)
  const listening = await viewer.page.evaluateHandle(() => {
    const result = new Promise<Pasted>(resolve => {
      function onPaste({ clipboardData }: ClipboardEvent): void {
        const plain = clipboardData?.getData('text/plain') ?? ''
        const html = (clipboardData?.getData('text/html') ?? '').replaceAll('<br>', '\n')
        const rows = new DOMParser().parseFromString(html, 'text/html').querySelectorAll('tr')
        resolve({
          plain,
          cells: Array.from(rows, row =>
            Array.from(row.cells, td => [td.textContent, td.getAttribute('sdnum') === '1033;0;@']),
          ),
        })
      }
      document.addEventListener('paste', onPaste, { once: true })
    })
    // So that the next confirmation is not taken for this one.
    document.querySelector('.confirmations')?.replaceChildren()
    return { result }
  })
  await viewer.press('Control+v')
  return listening.evaluate(({ result }) => result)
}

async function copied(viewer: Viewer, confirmation: string, ...keys: string[]): Promise<string> {
  await viewer.press(...keys, 'Control+c')
  return (await pasted(viewer, confirmation)).plain
}

describe('selecting', () => {
  it('takes rows by their numbers, and ranges with Shift', async () => {
    const viewer = await view(numbers)
    const number = (name: string) => viewer.grid().getByRole('rowheader', { name, exact: true })
    await cell(viewer, 7, 1).click()
    await number('3').click()
    expect(await copied(viewer, 'Copied 1 row × 3 columns')).toBe(lineOf(2))
    await number('5').click({ modifiers: ['Shift'] })
    expect(await copied(viewer, 'Copied 3 rows')).toBe([2, 3, 4].map(lineOf).join('\n'))

    await cell(viewer, 2, 1).click()
    await cell(viewer, 1, 2).click({ modifiers: ['Shift'] })
    expect(await copied(viewer, 'Copied 2 rows × 2 columns')).toBe('n1\t-1\nn2\t-2')
    expect(await viewer.grid().getByRole('gridcell', { selected: true }).count()).toBe(4)
    expect(await copied(viewer, 'Copied 1 row', 'Shift+ArrowDown', 'Shift+ArrowLeft', 'Shift+ArrowLeft')).toBe('2\tn2')
    await viewer.page.getByRole('button', { name: 'Copy with header' }).click()
    expect((await pasted(viewer, 'with the header')).plain).toBe('id\tname\n2\tn2')
    await viewer.grid().focus()
    expect(await copied(viewer, 'Copied the value', 'Escape')).toBe('n2')
    expect(await copied(viewer, 'Copied 1 row', 'Shift+Space')).toBe(lineOf(2))
  })

  it('scrolls while a drag rests at an edge', async () => {
    const viewer = await view(numbers)
    await cell(viewer, 1, 0).hover()
    await viewer.page.mouse.down()
    await viewer.page.mouse.move((await cornerOf(viewer, 1, 1)).x + 30, 900, { steps: 3 })
    await expect.poll(async () => Number((await viewer.rows())[0][0]), PATIENCE).toBeGreaterThan(40)
    await viewer.page.mouse.up()
    const lines = (await copied(viewer, 'Copied')).split('\n')
    expect(lines.length).toBeGreaterThan(50)
    expect(lines).toEqual(range(lines.length).map(i => `${i + 1}\tn${i + 1}`))
  })

  it('leaves a finger to scroll', async () => {
    const viewer = await visit((await startViewer([numbers])).url, { hasTouch: true })
    await viewer.seesRows([['1', '0', 'n0', '0']])
    const { x, y } = await cornerOf(viewer, 12, 1)
    const session = await viewer.page.context().newCDPSession(viewer.page)
    for (const step of range(6)) {
      const touchPoints = [{ x: x + 9, y: y - 40 * step }]
      await session.send('Input.dispatchTouchEvent', { type: step === 0 ? 'touchStart' : 'touchMove', touchPoints })
    }
    await session.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] })
    await expect.poll(async () => (await viewer.rows())[0][0], PATIENCE).not.toBe('1')
    expect(await viewer.page.getByRole('group', { name: 'Selection' }).isVisible()).toBe(false)
  })

  it('sets a width by + and -', async () => {
    const viewer = await view(numbers)
    await cell(viewer, 0, 0).click()
    const width = () => cell(viewer, 0, 0).evaluate(({ style }) => Number.parseInt(style.width, 10))
    const before = await width()
    await viewer.press('+', '+', '-')
    await expect.poll(width, PATIENCE).toBe(before + 40)
  })
})

describe('copying', () => {
  it('takes rows that were never in view, up to its limit', async () => {
    const viewer = await view(numbers)
    await cell(viewer, 0, 0).click()
    const lines = (await copied(viewer, 'Copied 5,000 rows', 'Control+a')).split('\n')
    expect([lines.length, lines.find((line, id) => line !== lineOf(id))]).toEqual([5000, undefined])

    const large = await view(await fileOf('large', 'SELECT true AS a, true AS b FROM range(500001)'))
    await large.sees('500,001 rows')
    await cell(large, 0, 0).click()
    await large.press('Control+a', 'Control+c')
    await large.sees(/Nothing was copied: a copy takes up to 1,000,000 cells.*Save/)
  })

  it('keeps text as text, and runs no formula', async () => {
    const texts = new Map([
      ...['=1+1', '+1', '-a', '@a', '  =1', '＝1'].map(text => [text, `'${text}`] as const),
      ...['007', '1-2', '1e5', "<b>&amp;'"].map(text => [text, text] as const),
      ['a\tb', '"a\tb"'],
      ['a\n=1', '"a\n=1"'],
      ['"=1"', '"""=1"""'],
    ])
    const schema = [w.required('=name', w.STRING), w.required('id', w.INT64), w.required('n', w.DOUBLE)]
    const rows = [...texts.keys()].map(text => ({ '=name': text, id: -(2n ** 63n), n: -1.5 }))
    const viewer = await view(temp.write('texts.parquet', w.writeParquet(schema, rows)))
    await cell(viewer, 0, 0).click()
    await viewer.press('Control+a', 'Control+Shift+C')
    const { plain, cells } = await pasted(viewer, "' before 7 cells")
    const id = '-9223372036854775808'
    expect(plain).toBe(["'=name\tid\tn", ...[...texts.values()].map(text => `${text}\t${id}\t-1.5`)].join('\n'))
    expect(cells.slice(1).map(row => row.flat())).toEqual(
      [...texts.keys()].map(text => [text, true, id, true, '-1.5', false]),
    )

    const alone = { 0: "'=1+1", 6: '007', 10: 'a\tb', 11: '"a\n=1"', 12: '"""=1"""' }
    for (const [row, text] of Object.entries(alone)) {
      await cell(viewer, Number(row), 0).click()
      expect(await copied(viewer, 'Copied the value')).toBe(text)
    }
    await viewer.press('Home', 'Enter')
    await viewer.page.getByRole('complementary', { name: 'Value' }).getByRole('button', { name: 'Copy' }).click()
    expect(await pasted(viewer, 'Copied the value')).toEqual({ plain: '=1+1', cells: [[['=1+1', true]]] })
  })

  it('waits for a value that is being read, and tells of a read that fails', async () => {
    const path = await fileOf('long', "SELECT i || repeat('x', 400) AS text FROM range(60000) t(i)")
    const viewer = await view(path)
    await viewer.sees('0xxx')
    const held: (() => void)[] = []
    await viewer.page.route('**', route => void held.push(() => route.fulfill({ status: 404 })))
    await viewer.goToRow('31001')
    await viewer.press('Control+c')
    await viewer.sees('Copying…')
    await viewer.page.route('**', route => route.fulfill({ status: 404 }))
    for (const fail of held.splice(0)) fail()
    await viewer.sees(/Nothing was copied: .*\w/)

    await viewer.page.route('**', route => void held.push(() => route.continue()))
    await viewer.goToRow('45001')
    await viewer.press('Enter')
    await viewer.sees('Reading…')
    await viewer.page.getByRole('complementary', { name: 'Value' }).getByRole('button', { name: 'Copy' }).click()
    await viewer.sees('Copying…')
    await viewer.page.route('**', route => route.continue())
    for (const go of held) go()
    expect((await pasted(viewer, 'Copied the value')).plain).toBe(`45000${'x'.repeat(400)}`)
  })

  it("works from disk, with Caps Lock, with a Cyrillic layout and by the browser's own Copy", async () => {
    const viewer = await visit(new URL('../../dist/viewer/index.html', import.meta.url).href)
    const chooser = viewer.page.waitForEvent('filechooser')
    await viewer.page.getByRole('button', { name: 'Choose files' }).click()
    await (await chooser).setFiles(numbers)
    const session = await viewer.page.context().newCDPSession(viewer.page)
    const withControl = { modifiers: 2, code: 'KeyC' }
    const ways = [{ key: 'C', ...withControl }, { key: 'с', ...withControl }, { commands: ['copy'] }]
    for (const [row, way] of ways.entries()) {
      await cell(viewer, row, 1).click()
      await session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', ...way })
      expect((await pasted(viewer, 'Copied the value')).plain).toBe(`n${row}`)
    }
  })

  it('has a second way to the clipboard, and says when the browser refuses both', async () => {
    const viewer = await view(numbers)
    await cell(viewer, 1, 0).click()
    await viewer.page.evaluate('void (document.execCommand = () => false)')
    await viewer.page.context().grantPermissions(['clipboard-read', 'clipboard-write'])
    await viewer.press('Shift+ArrowRight', 'Control+c')
    const { plain, cells } = await pasted(viewer, 'Copied 1 row')
    expect([plain, cells.flat(2)]).toEqual(['1\tn1', ['1', false, 'n1', true]])

    await viewer.page.evaluate('void (navigator.clipboard.write = () => Promise.reject(new Error()))')
    await viewer.press('ArrowDown', 'Control+c')
    await viewer.sees('Nothing was copied: the browser refused the clipboard')
  })

  it('copies the list of files', async () => {
    for (const name of ['a', 'b']) temp.write(`two/${name}.parquet`, everyType())
    const viewer = await view(join(temp.path, 'two'))
    await viewer.tab('Files')
    await viewer.grid('Files').getByRole('columnheader', { name: 'File', exact: true }).click()
    expect(await copied(viewer, 'Copied 2 rows × 1 column')).toBe('a.parquet\nb.parquet')
  })
})

describe('values', () => {
  /** The cells of the first row of the command's table, in which only the gaps are two spaces. */
  const printed = async (path: string): Promise<string[]> =>
    (await outputOf(['cat', path, '--format', 'table', '--geojson'])).split('\n')[2].trim().split(/ {2,}/)

  async function firstRow(viewer: Viewer): Promise<string[]> {
    await viewer.grid().getByRole('rowheader').first().click()
    await viewer.press('Control+c')
    return (await pasted(viewer, 'Copied 1 row')).cells[0].map(([text]) => text || 'NULL')
  }

  it('shows and copies every type as the command prints it', async () => {
    const path = temp.write('every.parquet', everyType())
    const expected = await printed(path)
    expect(expected).toHaveLength(Object.keys(SAMPLES).length)
    const viewer = await visit((await startViewer([path])).url, { viewport: { width: 6000, height: 400 } })
    const shown = expected.map(text => (text === 'NULL' ? 'null' : /^[[{]/.test(text) ? expect.any(String) : text))
    await viewer.seesRows([['1', ...shown]])
    expect(await firstRow(viewer)).toEqual(expected)
  })

  it('spells floats and binary alike at every depth', async () => {
    const path = await fileOf(
      'deep',
      `SELECT 0.1::FLOAT AS f, '-0.0'::DOUBLE AS z, 'nan'::FLOAT AS n, '\\xAB'::BLOB AS b,
        {'b': b, 'l': [f, z::FLOAT], 'm': MAP {'k': f}, 'p': MAP {f: 0.1::FLOAT::DOUBLE}} AS s,
        {'a': [1, 2]}::VARIANT AS v, 'POINT(1 2)'::GEOMETRY AS g`,
    )
    const scalars = ['0.1', '-0.0', 'NaN', 'qw==']
    const whole = '{"b":"qw==","l":[0.1,-0.0],"m":{"k":0.1},"p":[[0.1,0.10000000149011612]]}'
    const expected = [...scalars, whole, '{"a":[1,2]}', '{"type":"Point","coordinates":[1,2]}']
    expect(await printed(path)).toEqual(expected)
    const viewer = await visit((await startViewer([path])).url, { viewport: { width: 2000, height: 600 } })
    const line = '{b: qw==, l: [0.1, -0.0], m: {"k": 0.1}, p: {0.1: 0.10000000149011612}}'
    await viewer.seesRows([['1', ...scalars, line, expect.any(String), expect.any(String)]])
    expect(await firstRow(viewer)).toEqual(expected)
    await cell(viewer, 0, 4).click()
    await viewer.sees(/b: qw==\s+l:\s+0: 0\.1\s+1: -0\.0\s+m:\s+"k": 0\.1\s/)
    await cell(viewer, 0, 3).click()
    await viewer.sees(/1 byte, in base64\s+qw==/)
  })
})
