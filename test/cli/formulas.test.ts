import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { tempFolder } from '../support/temp-folder.js'
import { INT32, required, STRING, writeParquet } from '../support/writer/index.js'
import { expectError, lines, outputOf, run } from './marquet.js'

const FORMULAS = [
  '=HYPERLINK(A1)',
  '=1+1',
  '=',
  '=é',
  '+SUM(A1)',
  '-2+3+cmd|x!A0',
  '@SUM(1)',
  '-1+LOG10(2)',
  '+СУММ(1)',
]
const EXACT = [
  '-5',
  '@ada',
  '+44 (20) 7946',
  '+1(555)0100',
  '- milk',
  '- milk (2)',
  '-(5)',
  'a=b',
  'f(x)',
  'a|b',
  ' =1',
]

const folder = tempFolder()
const fileOf = (name: string, texts: string[]): string =>
  folder.write(
    name,
    writeParquet(
      [required('=text', STRING), required('n', INT32)],
      texts.map(text => ({ '=text': text, n: -1 })),
    ),
  )
const path = fileOf('cells.parquet', [...FORMULAS, ...EXACT])

const table = (mark: string, delimiter = ','): string =>
  lines(
    `${mark}=text${delimiter}n`,
    ...[...FORMULAS.map(text => mark + text), ...EXACT].map(text => `${text}${delimiter}-1`),
  )
const note = (cells: string): string =>
  `marquet: note: put ' before ${cells} that a spreadsheet would run as a formula; --no-escape-formulas keeps the text exact\n`

test.each([
  ['cat FILE -f csv', ','],
  ['cat FILE -f tsv', '\t'],
  ['convert FILE - --to csv', ','],
  ['run -f tsv', '\t'],
])('%s escapes and counts formulas, unless told not to', async (line, delimiter) => {
  const args = line.split(' ').map(word => (word === 'FILE' ? path : word))
  const input = args[0] === 'run' ? Buffer.from(await outputOf(['plan', path])) : undefined
  expect(await run(args, { input })).toEqual({ code: 0, stdout: table("'", delimiter), stderr: note('10 cells') })
  expect(await outputOf([...args, '--no-escape-formulas'], { input })).toBe(table('', delimiter))
})

test('so does a conversion from text to a file, and --quiet drops the count', async () => {
  const [source, target] = [folder.write('in.csv', table('')), join(folder.path, 'out.csv')]
  expect(await run(['convert', source, target])).toEqual({ code: 0, stdout: '', stderr: note('10 cells') })
  expect(readFileSync(target, 'utf8')).toBe(table("'"))
  expect(await outputOf(['convert', source, '-', '--to', 'csv', '--quiet'])).toBe(table("'"))
})

test('a tab, a return or a sign counts only before a call or a bar, on any line of the cell', async () => {
  const source = fileOf('spaces.parquet', ['\tf(1)', '\r|', '-\nf(1)', '\tx', '\rx'])
  expect(await run(['cat', source, '-c', '"=text"', '-f', 'csv'])).toMatchObject({
    stdout: lines("'=text", "'\tf(1)", `"'\r|"`, `"'-\nf(1)"`, '\tx', '"\rx"'),
    stderr: note('4 cells'),
  })
})

test('the groups and results of an aggregate are escaped, and its numbers never', async () => {
  const query = [fileOf('one.parquet', ['=A1']), '--select', 'sum(n)', '--group-by', '"=text"']
  const stdout = lines("'=text,sum(n)", "'=A1,-1")
  const input = Buffer.from(await outputOf(['plan', ...query]))
  expect(await run(['agg', ...query, '-f', 'csv'])).toEqual({ code: 0, stdout, stderr: note('2 cells') })
  expect(await run(['run', '-f', 'csv'], { input })).toEqual({ code: 0, stdout, stderr: note('2 cells') })
  expect(await outputOf(['agg', ...query, '-f', 'csv', '--escape-formulas'])).toBe(stdout)
  expect(await outputOf(['agg', ...query, '-f', 'csv', '--no-escape-formulas'])).toBe(stdout.replaceAll("'", ''))
})

test('each cell of a partition column counts', async () => {
  fileOf('keyed/k=%3DA1/a.parquet', ['a', 'b', 'c'])
  expect(await run(['cat', join(folder.path, 'keyed'), '-c', 'k', '-f', 'csv'])).toMatchObject({
    stdout: lines('k', "'=A1", "'=A1", "'=A1"),
    stderr: note('3 cells'),
  })
})

test.each([
  [['cat', path, '-f', 'csv']],
  [['agg', path, '--select', 'count(*)', '--group-by', '"=text"', '-f', 'csv']],
  [['convert', path, '-', '--to', 'csv']],
])('the line of --stats comes after the count %#', async args => {
  const [count, stats, end] = (await run([...args, '--stats'])).stderr.split('\n')
  expect([`${count}\n`, JSON.parse(stats).filesRead, end]).toEqual([note('10 cells'), 1, ''])
})

test('JSON is exact, and takes neither flag', async () => {
  expect(await outputOf(['cat', path, '-n', '1'])).toBe(lines('{"=text":"=HYPERLINK(A1)","n":-1}'))
  expectError(await run(['agg', path, '--select', 'count(*)', '--no-escape-formulas']), 2, /only to CSV and TSV/)
})
