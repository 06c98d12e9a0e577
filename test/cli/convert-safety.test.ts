import { once } from 'node:events'
import { linkSync, mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test, vi } from 'vitest'
import { idTable } from '../iceberg/small-tables.js'
import { rangeServer, silence } from '../support/range-server.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { expectError, outputOf, run, start } from './marquet.js'

const folder = tempFolder()
const at = (name: string) => join(folder.path, name)
const BYTES = w.writeParquet([w.required('n', w.INT32)], [{ n: 1 }])
const input = folder.write('data/in.parquet', BYTES)

test.each(['csv', 'parquet', 'arrow'])('a .%s is replaced only with --force', async extension => {
  const target = folder.write(`old.${extension}`, 'old')
  expectError(await run(['convert', input, target]), 1, /already exists; --force/)
  expect(readFileSync(target, 'utf8')).toBe('old')
  await outputOf(['convert', input, target, '--force'])
  expect(readFileSync(target, 'utf8')).not.toBe('old')
})

symlinkSync(input, at('soft.parquet'))
linkSync(input, at('hard.parquet'))
symlinkSync(at('data'), at('linked'))

test.each([
  ['itself', input, input],
  ['a symbolic link to it', input, at('soft.parquet')],
  ['what its link names', at('soft.parquet'), input],
  ['a hard link', input, at('hard.parquet')],
  ['its file: URL', input, pathToFileURL(input).href],
  ['a file in its folder', at('linked'), input],
  ['a hard link to one', at('data'), at('hard.parquet')],
  ['a file that its glob matches', at('d*/*.parquet'), at('linked/in.parquet')],
])('an input is not overwritten by way of %s', async (_, source, target) => {
  expectError(await run(['convert', source, target, '--force']), 2, /would overwrite the input/)
  expect(readFileSync(input).equals(BYTES)).toBe(true)
})

test("nor are a table's files", async () => {
  const table = idTable([1], { location: at('table') })
  table.writeTo(at('table'))
  const [dataFile] = table.files().keys()
  linkSync(join(at('table'), dataFile), at('row.parquet'))
  const metadata = join(at('table'), table.metadataName)
  for (const [source, target] of [
    [at('table'), metadata],
    [metadata, join(at('table'), dataFile)],
    [at('table'), at('row.parquet')],
  ])
    expectError(await run(['convert', source, target, '--force']), 2, /would overwrite the input/)
})

test.each(['csv', 'parquet', 'arrow'])('a failure leaves the old .%s, and nothing else', async extension => {
  const other = folder.write('other.parquet', w.writeParquet([w.required('n', w.STRING)], [{ n: 'x' }]))
  const place = mkdtempSync(at('failure-'))
  const target = join(place, `out.${extension}`)
  writeFileSync(target, 'old')
  expectError(await run(['convert', input, other, target, '--force', '--schema-check', 'lazy']), 1, /column n/)
  expect([readdirSync(place), readFileSync(target, 'utf8')]).toEqual([[`out.${extension}`], 'old'])
})

test.for([
  ['csv', 'SIGINT'],
  ['parquet', 'SIGINT'],
  ['arrow', 'SIGTERM'],
] as const)('a .%s that is stopped by %s leaves no file', async ([extension, signal]) => {
  const server = await rangeServer({ 'slow.parquet': BYTES }, silence)
  const place = mkdtempSync(at('signal-'))
  const inputs = [input, server.url('slow.parquet'), '--no-merge-schema', '--schema-check', 'lazy']
  const child = start(['convert', ...inputs, join(place, `out.${extension}`)])
  await vi.waitFor(() => expect(readdirSync(place)).toHaveLength(1), 20_000)
  child.kill(signal)
  expect(await once(child, 'close')).toEqual([null, signal])
  expect(readdirSync(place)).toEqual([])
})

test('a terminal is shown progress, and no binary', async () => {
  const env = { NODE_OPTIONS: '--import data:text/javascript,process.stderr.isTTY=true', TERM: 'xterm' }
  const { stderr } = await run(['convert', folder.write('in.csv', 'n\n1\n'), at('shown.parquet')], { env })
  expect(stderr).toMatch(/Finding types: 100%.*Wrote 1 row to .*shown.parquet\n$/s)
  expectError(await run(['convert', input, '-', '--to', 'parquet'], { terminalWidth: 80 }), 2, /not a terminal/)
})
