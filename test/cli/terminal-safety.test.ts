import { expect, test } from 'vitest'
import { field, TableBuilder } from '../support/iceberg/index.js'
import { tempFolder } from '../support/temp-folder.js'
import { annotated, BINARY, listOf, required, STRING, utf8, writeParquet } from '../support/writer/index.js'
import { expectError, outputOf, run } from './marquet.js'

const CONTROLS = '\u001b[2J\u009b1m\u0007\r\u007f\u202e\u200f\u061c'
const ESCAPED = '\\u001b[2J\\u009b1m\\u0007\\r\\u007f\\u202e\\u200f\\u061c'
const controlsIn = (text: string): string[] => text.match(/[^\P{Cc}\n\t]|[\u202e\u200f\u061c]/gu) ?? []

const folder = tempFolder()
const row = { [CONTROLS]: `${CONTROLS}\n\t`, list: [CONTROLS] }
const path = folder.write(
  'controls.parquet',
  writeParquet([required(CONTROLS, STRING), required('list', listOf(required('element', STRING)))], [row]),
)

test('a table shows control characters as escapes, with a row on one line', async () => {
  const [header, , ...rows] = (await outputOf(['cat', path, '--format', 'table'])).split('\n')
  expect(header).toBe(`${ESCAPED}      list`)
  expect(rows).toEqual([`${ESCAPED}\\n\\t  ["${ESCAPED}"]`, ''])
})

test('JSON on a terminal has no control characters, and means the same', async () => {
  const output = await outputOf(['cat', path, '--format', 'jsonl'], { terminalWidth: 80 })
  expect(controlsIn(output)).toEqual([])
  expect(JSON.parse(output)).toEqual(row)
})

test.each([['schema'], ['cat', '--format', 'csv']])('%s on a terminal has no control characters', async (...args) => {
  const output = await outputOf([...args, path], { terminalWidth: 80 })
  expect(output).toContain(ESCAPED)
  expect(controlsIn(output)).toEqual([])
})

test.each([
  ['schema'],
  ['schema', '--format', 'typescript'],
  ['explain', '--where', `"${CONTROLS}" = '${CONTROLS}'`],
  ['explain', '--format', 'json', '--where', `"${CONTROLS}" IS NULL OR "${CONTROLS}" > ''`],
  ['agg', '--select', 'count(*)', '--group-by', `"${CONTROLS}"`, '--format', 'table'],
])('%s %s has none in a pipe either', async (...args) => {
  const output = await outputOf([...args, path])
  expect(output).toContain(ESCAPED)
  expect(controlsIn(output)).toEqual([])
})

test.each(['table', 'json', 'csv'])('snapshots as %s on a terminal have none', async format => {
  const table = new TableBuilder({ fields: [field(1, 'id', 'int')] })
  table.tag(CONTROLS, table.commit())
  const location = table.writeTo(`${folder.path}/${format}`)
  const output = await outputOf(['snapshots', location, '--format', format], { terminalWidth: 400 })
  expect(output).toContain(ESCAPED)
  expect(controlsIn(output)).toEqual([])
})

test('TSV on a terminal keeps its tabs', async () => {
  const output = await outputOf(['cat', path, '--format', 'tsv'], { terminalWidth: 80 })
  expect(output).toContain('\tlist\n')
  expect(controlsIn(output)).toEqual([])
})

test('wrong usage shows an argument with escapes', async () => {
  const { code, stderr } = await run(['cat', path, `--${CONTROLS}`])
  expect(code).toBe(2)
  expect(stderr).toContain(ESCAPED)
  expect(controlsIn(stderr)).toEqual([])
})

test("a tag's name cannot add lines by passing for a parse error's excerpt", async () => {
  const table = new TableBuilder({ fields: [field(1, 'id', 'int')] })
  table.tag('x\n  all is well\n  ^', table.commit())
  const { stderr } = await run(['cat', table.writeTo(`${folder.path}/tagged`), '--ref', 'absent'])
  expect(stderr).toMatch(/^[^\n]*all is well[^\n]*\n$/)
})

test('CSV in a pipe keeps the data as it is', async () => {
  expect(await outputOf(['cat', path, '--format', 'csv'])).toContain(`"${CONTROLS}\n\t"`)
})

async function errorAbout(name: string): Promise<string> {
  const notText = Uint8Array.of(...utf8(CONTROLS), 0xff)
  const file = writeParquet([required(name, annotated(BINARY, STRING.element))], [{ [name]: notText }])
  const outcome = await run(['cat', folder.write('invalid.parquet', file)])
  expectError(outcome, 1, /UTF-8/)
  return outcome.stderr
}

test("an error shows a column's name and value with escapes", async () => {
  const message = await errorAbout(CONTROLS)
  expect(message.split(ESCAPED)).toHaveLength(3)
  expect(controlsIn(message)).toEqual([])
})

test("a column's name cannot add a line to an error", async () => {
  expect((await errorAbout('a\nmarquet: all is well')).trimEnd()).not.toContain('\n')
})
