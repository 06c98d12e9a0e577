import { join } from 'node:path'
import { expect, test } from 'vitest'
import { tempFolder } from '../support/temp-folder.js'
import { INT32, required, writeParquet } from '../support/writer/index.js'
import { expectError, lines, outputOf, run } from './marquet.js'

const folder = tempFolder()
const schema = [required('id', INT32)]
const file = writeParquet(schema, [{ id: 1 }])
const path = folder.write('good.parquet', file)

test.each([
  ['no command', [], /Usage/],
  ['an unknown command', ['dog', path], /dog/],
  ['no source', ['cat'], /source/],
  ['an unknown flag', ['cat', path, '--limt', '1'], /--limt/],
  ['an unknown format', ['cat', path, '--format', 'xml'], /xml.*jsonl/],
  ['a negative limit', ['cat', path, '--limit', '-1'], /--limit/],
  ['a limit that is no whole number', ['cat', path, '--limit', '1.5'], /--limit/],
  ['an unknown time zone', ['cat', path, '--int96-zone', 'Mars/Olympus'], /Mars\/Olympus/],
  ['agg without --select', ['agg', path], /--select/],
  ['an aggregate that does not parse', ['agg', path, '--select', 'count(*'], /count\(\*/],
])('%s is wrong usage', async (_, args, message) => {
  const outcome = await run(args)
  expectError(outcome, 2, message)
  expect(outcome.stdout).toBe('')
})

test.each([
  ['a missing file', ['cat', join(folder.path, 'missing.parquet')], /missing\.parquet/],
  ['a CSV file', ['schema', folder.write('text.parquet', 'id,name\n1,a\n2,b\n')], /text\.parquet.*CSV/],
  [
    'a truncated file',
    ['agg', folder.write('cut.parquet', file.subarray(0, -9)), '--select', 'count(*)'],
    /cut\.parquet/,
  ],
])('%s is a failure that names it', async (_, args, message) => {
  const outcome = await run(args)
  expectError(outcome, 1, message)
  expect(outcome.stdout).toBe('')
})

test('a bad page fails after the rows before it, unless checksums are off', async () => {
  const damaged = writeParquet(schema, [{ id: 1 }, { id: 2 }], {
    rowGroupRows: 1,
    editPages: (pages, _, rowGroup) =>
      pages.map(page => (rowGroup === 1 ? { ...page, header: { ...page.header, crc: 1 } } : page)),
  })
  const args = ['cat', folder.write('checksum.parquet', damaged)]
  const outcome = await run(args)
  expectError(outcome, 1, /checksum\.parquet, column id, row group 1, page 0: .*(checksum|CRC)/)
  expect(outcome.stdout).toBe(lines('{"id":1}'))
  expect(await outputOf([...args, '--no-verify-checksums'])).toBe(lines('{"id":1}', '{"id":2}'))
})
