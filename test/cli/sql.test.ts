// The command's side of SQL: sources, parameters, formats and faults. What a query means is tested with the library.

import { buffer } from 'node:stream/consumers'
import { tableFromIPC } from 'apache-arrow'
import { expect, test } from 'vitest'
import { typesOf } from '../arrow/reading.js'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { expectError, lines, outputOf, run, start } from './marquet.js'

const rows = range(30).map(id => ({ id, code: String(id).padStart(3, '0') }))
const file = w.writeParquet([w.required('id', w.INT32), w.required('code', w.STRING)], rows, {
  rowGroupRows: 10,
  statistics: true,
})
const from = `from '${tempFolder().write('codes.parquet', file)}'`

test('reads standard input, and prints CSV and figures', async () => {
  const args = ['sql', "select id * 1.5 as x from '-' where id = 15", '-f', 'csv', '--stats']
  const { stdout, stderr } = await run(args, { input: file })
  expect(stdout).toBe(lines('x', '22.5'))
  expect(JSON.parse(stderr)).toMatchObject({ rowGroupsRead: 1 })
})

test('a query may start with a comment', async () => {
  const text = `-- The last one\nselect max(id) as id, $note as note ${from};\n`
  expect(await outputOf(['sql', '--param=note=a\nb', text, '-f', 'jsonl'])).toBe(lines('{"id":29,"note":"a\\nb"}'))
})

test('prints Arrow', async () => {
  const table = tableFromIPC(await buffer(start(['sql', `select count(*) n, sum(id) s ${from}`, '-f', 'arrow']).stdout))
  expect([typesOf(table), table.get(0).toJSON()]).toEqual([
    { n: 'Int64', s: 'Int64' },
    { n: 30n, s: 435n },
  ])
})

test('a parameter is text, unless it is given as a literal', async () => {
  const text = `select $word as word, id * $rate as x ${from} where code = $code or id in ($ids) order by $n desc limit $n`
  const parameters = ["word=x' or 1=1", 'rate:=1.10', 'code=007', 'ids:=8, 9', 'n:=2'].flatMap(one => ['--param', one])
  expect(await outputOf(['sql', text, ...parameters])).toBe(
    lines(`{"word":"x' or 1=1","x":"7.70"}`, `{"word":"x' or 1=1","x":"8.80"}`),
  )
})

test('EXPLAIN prints the plan, as text or JSON', async () => {
  const text = `explain select code ${from} where id >= 20 order by id desc limit 1`
  expect(await outputOf(['sql', text])).toMatch(/Steps\n {2}ORDER BY id DESC\n {2}LIMIT 1\n/)
  expect(JSON.parse(await outputOf(['sql', text, '-f', 'json'])).skipped.statistics.rowGroups).toBe(2)
})

test('the caret stands under the fault, after escapes and wide characters', async () => {
  const outcome = await run(['sql', `select '日本\x1b', idd ${from}`])
  expectError(outcome, 2, /the nearest is id/)
  const [, excerpt, caret] = outcome.stderr.split('\n')
  expect(excerpt).toMatch(/^ {2}select '日本\\u001b', idd/)
  expect(caret).toBe(`${' '.repeat(excerpt.indexOf('idd') + 2)}^`)
})

test.each([
  ['a join', 2, [`select * ${from} join other`], /JOIN/],
  ['a missing parameter', 2, [`select $x ${from}`], /no value was given for the parameter \$x/],
  [
    'a parameter that is no literal',
    2,
    [`select $x ${from}`, '--param', 'x:=id'],
    /expected a literal.*\n {2}id\n {2}\^/,
  ],
  ['a flag for a clause', 2, [`select * ${from}`, '--where', 'id = 1'], /unknown option '--where'/],
  ['a plan as CSV', 2, [`explain select * ${from}`, '-f', 'csv'], /EXPLAIN prints text/],
  ['an overflow in rows', 1, [`select id + 9223372036854775807 ${from}`], /overflows/],
  ['an overflow in groups', 1, [`select count(*) + 9223372036854775807 ${from}`], /overflows/],
  ['a failed cast in groups', 1, [`select cast(max(code) as date) ${from}`], /'029' cannot be cast/],
])('%s exits with %i', async (_, code, args, message) => {
  expectError(await run(['sql', ...args]), code, message)
})
