import { once } from 'node:events'
import { mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { required, STRING, writeParquet } from '../support/writer/index.js'
import { expectError, lines, outputOf, run, start } from './marquet.js'

const folder = tempFolder()
/** Far more than a pipe holds, going in and coming out. */
const rows = range(5000).map(n => ({ text: String(n).padEnd(400, '.') }))
const file = writeParquet([required('text', STRING)], rows)
const path = folder.write('large.parquet', file)

test('- reads standard input, and leaves no temporary file', async () => {
  const TMPDIR = join(folder.path, 'temporary')
  mkdirSync(TMPDIR)
  expect(await outputOf(['cat', '-'], { input: file, env: { TMPDIR } })).toBe(
    lines(...rows.map(row => JSON.stringify(row))),
  )
  expect(readdirSync(TMPDIR)).toEqual([])
})

test('schema and agg read standard input too', async () => {
  expect(await outputOf(['schema', '-'], { input: file })).toContain('required binary text (STRING);')
  expect(await outputOf(['agg', '-', '--select', 'count(*)'], { input: file })).toBe(lines('{"count(*)":5000}'))
})

test('empty standard input is a failure that says so', async () => {
  expectError(await run(['cat', '-']), 1, /stdin.*empty/)
})

test.each([
  ['before any output', 'jsonl', false],
  ['after the first rows', 'jsonl', true],
  ['after the first rows', 'table', true],
])('a pipe that closes %s ends %s quietly', async (_, format, readsSome) => {
  const child = start(['cat', path, '--format', format])
  const ending = Promise.all([text(child.stderr), once(child, 'close')])
  if (readsSome) await once(child.stdout, 'readable')
  child.stdout.destroy()
  const [stderr, [code]] = await ending
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
})
