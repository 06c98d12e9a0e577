import { buffer } from 'node:stream/consumers'
import { type Table, tableFromIPC } from 'apache-arrow'
import { expect, test } from 'vitest'
import { everyType } from '../arrow/every-type.js'
import { typesOf } from '../arrow/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { expectError, run, start } from './marquet.js'

const file = tempFolder().write('all.parquet', everyType({ columns: { text: { dictionary: 'RLE_DICTIONARY' } } }))

async function catArrow(...flags: string[]): Promise<Table> {
  return tableFromIPC(await buffer(start(['cat', file, '--format', 'arrow', ...flags]).stdout))
}

test('cat writes the rows of its query as an Arrow stream', async () => {
  const table = await catArrow('--columns', 'text,u64', '--where', 'flag = true')
  expect(typesOf(table)).toEqual({ text: 'Dictionary<Int32, Utf8>', u64: 'Uint64' })
  expect(table.toArray().map(row => row.toJSON())).toEqual([{ text: 'é😀', u64: 2n ** 64n - 1n }])
})

test('flags choose the types', async () => {
  const flags = ['--no-arrow-dictionaries', '--int96-unit', 'micros', '--binary-as-string', '--replace-invalid-text']
  const table = await catArrow('--columns', 'text,legacy,bytes', ...flags)
  expect(typesOf(table)).toEqual({ text: 'Utf8', legacy: 'Timestamp<MICROSECOND, UTC>', bytes: 'Utf8' })
})

test('Arrow is refused on a terminal, and by agg', async () => {
  const outcome = await run(['cat', file, '--format', 'arrow'], { terminalWidth: 80 })
  expectError(outcome, 2, /a file or a pipe/)
  expect(outcome.stdout).toBe('')
  expectError(await run(['agg', file, '--select', 'count(*)', '--format', 'arrow']), 2, /Allowed choices/)
})
