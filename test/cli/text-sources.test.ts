// Commands on CSV and JSON.

import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { tempFolder } from '../support/temp-folder.js'
import { expectError, lines, outputOf, run } from './marquet.js'

const folder = tempFolder()
const TEXT = lines('id;price', '1;2,5', '2;NA', '3;4')
const csv = folder.write('a.csv', TEXT)
const jsonl = folder.write('a.jsonl.gz', gzipSync(lines('{"id":1,"price":2.5}', '{"id":2}', '{"id":3,"price":4}')))

test.each<[string[], string]>([
  [['cat', csv, '--null', 'NA', '--tail', '2'], lines('{"id":2,"price":null}', '{"id":3,"price":4}')],
  [['head', jsonl, '-n', '1'], lines('{"id":1,"price":2.5}')],
  [['count', jsonl, '--where', 'price > 3'], '1\n'],
  [['agg', csv, '--null', 'NA', '--select', 'sum(price) as total'], lines('{"total":6.5}')],
  [['sql', `select max(price) as most from '${csv}'`, '--null', 'NA'], lines('{"most":4}')],
  [['schema', csv, '--types', 'id:int32'], 'optional int32 id'],
  [['explain', csv, '--where', 'id > 1'], 'left over    id > 1'],
  [['profile', jsonl, '--format', 'json'], '"column":"price","type":"float64","values":2,"nulls":1'],
])('%j', async (args, expected) => {
  expect((await run(args)).stdout).toContain(expected)
})

test('standard input needs its format', async () => {
  expect(await outputOf(['count', '-', '--from', 'csv', '--null', 'NA'], { input: Buffer.from(TEXT) })).toBe('3\n')
  expectError(await run(['count', '-'], { input: Buffer.from(TEXT) }), 1, /looks like CSV.*give --from csv/)
})

test.each([
  ['inspect', csv],
  ['verify', jsonl],
  ['plan', csv],
])('%s says that it needs Parquet', async (command, file) => {
  expectError(await run([command, file]), 1, /needs Parquet, which marquet convert makes/)
})

test('a gzipped output that fails leaves no file', async () => {
  const source = folder.write('late.csv', `a\n${'1\n'.repeat(400_000)}x\n`)
  const outcome = await run(['convert', source, join(folder.path, 'out.csv.gz'), '--types', 'a:int8'])
  expectError(outcome, 1, /line 400002, column a: "x" does not fit int8/)
  expect(readdirSync(folder.path).filter(name => name.includes('out.csv'))).toEqual([])
})
