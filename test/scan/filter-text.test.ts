// The SQL text form of filters. DuckDB says what each means, on a table in memory.

import { join } from 'node:path'
import { expect, it } from 'vitest'
import {
  and,
  between,
  eq,
  gt,
  InvalidArgumentError,
  isDistinctFrom,
  isIn,
  isNull,
  LimitExceededError,
  like,
  not,
  open,
  or,
  type Predicate,
} from '../../src/index.js'
import { startDuckDb } from '../support/duckdb.js'
import { expectFailure, range } from '../support/reading.js'
import { filtered } from '../support/scanning.js'
import { tempFolder } from '../support/temp-folder.js'

const sql = await startDuckDb()
const path = join(tempFolder().path, 'text.parquet')
await sql(`create table t as from (values
    (0, 1, 'it''s', true, date '2024-01-31', 1, 1, 1, {'in': 1}),
    (1, 2, 'a\\b', false, date '2024-02-01', 2, 2, 2, {'in': null}),
    (2, -3, '😀', null, null, 3, 3, 3, null),
    (3, null, null, true, date '1969-12-31', 4, 4, 4, {'in': 4})
  ) v(id, n, s, flag, "date", "a ""b"".c", "not", größe, box)`)
await sql(`copy t to '${path}'`)
const dataset = await open(path)

it.each([
  'n = 1 or n = 2 and flag',
  '(n = 1 or n = 2) and not flag',
  'not n = 1 and not not flag is not null',
  'n between -3 and 1 and flag',
  'n NoT BeTwEeN 1 AnD null',
  'n between 2 and 1',
  'n==1 or(n<>2)',
  '\tn\n>=\r\n+2 ',
  'n = - 3',
  'n < .15e1',
  'n = 2.',
  '1 < n',
  'n in (1, null)',
  'n not in (1, null)',
  'n not in (1, 1, 2.5)',
  'n = null or not n = null',
  'null is distinct from n',
  '2 is not distinct from n',
  'n is distinct from 2',
  'flag is not true',
  'flag is false',
  'true',
  'null or flag',
  'not (null and flag)',
  'not null',
  "s = 'it''s'",
  "s like 'a\\%'",
  "s like '_'",
  "s not like '%'",
  's not like null',
  "s > '\uffee'",
  "date < date '2024-02-01'",
  "date > timestamp '2024-01-31 00:00:01'",
  '"a ""b"".c" = 2',
  '"not" = 3',
  'größe = 4',
  'box."in" is null',
  'box.in = 4',
  'box is null',
  'n = id',
  'n = "größe"',
  '1 = 2',
  'n + 1 = 2',
  'n - 1 * 2 < -id % 2',
  '- n - 1 = -3',
  "s || 'x' like '%sx' = flag",
  'not n + 1 between id and 2 and flag',
  'n = 1 is not null',
  'n in (id, id + 1)',
  'n /* one */ = 1 -- or n = 2',
])('reads %j as DuckDB does', async filter => {
  const expected = (await sql(`select id from t where ${filter} order by id`)).map(({ id }) => id)
  expect((await filtered(dataset, filter)).result).toEqual(expected)
})

function errorFor(filter: string): Error {
  try {
    dataset.scan().where(filter)
  } catch (error) {
    expect(error).toBeInstanceOf(InvalidArgumentError)
    return error as Error
  }
  throw new Error(`${filter} was accepted`)
}

// The ▸ marks the place of the mistake.
it.each([
  ['▸', /a column, a literal or a function, but found the end/],
  ['n > ▸', /a literal.*found the end/],
  ['n = 1 and ▸or flag', /found or/],
  ['n = 1 ▸flag', /an operator or the end/],
  ['(n = 1▸', /expected \)/],
  ['n = 1▸)', /found \)/],
  ['n in ▸1', /expected \(/],
  ['n in (▸)', /a literal/],
  ['n in (1,▸)', /a literal/],
  ['n between 1 ▸or 2', /expected AND/],
  ['n is ▸1', /NULL, TRUE, FALSE or DISTINCT FROM/],
  ['n is distinct ▸1', /expected FROM/],
  ['n not ▸= 1', /IN, LIKE or BETWEEN/],
  ['case when flag ▸1 end', /expected THEN/],
  ['cast(n ▸bigint) = 1', /expected AS/],
  ['box.▸= 1', /a column/],
  ["s = ▸'it''s", /never closed/],
  ['▸"n = 1', /never closed/],
  ['n = ▸12abc', /12abc is not/],
  ['n = 1 ▸&& flag', /&& is not/],
  ['n = 1\nand\t▸= 2', /found =/],
  ["s = '😀😀' ▸flag", /found flag/],
])('points at the mistake in %j', (marked, reason) => {
  const column = [...marked].indexOf('▸')
  const [message, excerpt, caret] = errorFor(marked.replace('▸', '')).message.split('\n')
  expect(message).toMatch(reason)
  expect(message).toContain(`at character ${column + 1}:`)
  expect(excerpt).toBe(`  ${marked.replace('▸', '').replace(/\s/g, ' ')}`)
  expect(caret).toBe(`  ${' '.repeat(column)}^`)
})

it.each([
  ['n = s', /n \(int32\) and s \(string\) are of unlike types/],
  ['s = "text"', /no column text.*single quotes/],
  ['s like 5', /LIKE takes text, not int64/],
  ["n = -'1'", /- takes numbers, not string/],
  ['n + 1', /takes a condition, not int64/],
])('refuses %j once it meets the schema', (filter, reason) =>
  expectFailure(filtered(dataset, filter), InvalidArgumentError, reason),
)

it.each('case when end interval date timestamp select from cast extract ilike escape exists $x'.split(' '))(
  'takes %s for a column, and leaves nothing of its tests to compute',
  column => {
    const two = { spelled: 'number', text: '2' } as never
    const cases: [string, Predicate][] = [
      ['§', eq(column, true)],
      ['not § or (§)', or(not(eq(column, true)), eq(column, true))],
      ['§ = 2 and 2 < §', and(eq(column, two), gt(column, two))],
      ['§ in (2) or § not in (2)', or(isIn(column, [two]), not(isIn(column, [two])))],
      ['§ between 2 and 2 and § is null', and(between(column, two, two), isNull(column))],
      ["§ like 'a' and § not like 'a'", and(like(column, 'a'), not(like(column, 'a')))],
      ['2 is distinct from § or §.§ = 2', or(isDistinctFrom(column, two), eq(`${column}.${column}`, two))],
    ]
    for (const [text, predicate] of cases)
      expect(dataset.scan().where(text.replaceAll('§', column)).description.steps.predicates).toEqual([predicate])
  },
)

it('shows only the surroundings of a mistake in a long filter', () => {
  const [, excerpt, caret] = errorFor(`n in (${range(5000)} oops, ${range(5000)})`).message.split('\n')
  expect(excerpt.length).toBeLessThan(100)
  expect(excerpt.slice(caret.indexOf('^'))).toMatch(/^oops/)
})

it('cuts no character in half where it shortens a filter or a literal', async () => {
  for (const padding of ['', ' ']) {
    const { message } = errorFor(`s = '${'😀'.repeat(60)}'${padding} '${padding}${'😀'.repeat(60)}'`)
    expect(message).not.toMatch(/\p{Surrogate}/u)
    await expect(filtered(dataset, `n = '${padding}${'😀'.repeat(200)}'`)).rejects.toThrow(/😀…' cannot be read/)
  }
})

it('takes long chains, which need no nesting', async () => {
  const tests = range(2000).map(i => eq('n', i + 2))
  for (const filter of [
    tests.reduce((a, b) => or(a, b)),
    range(2000)
      .map(i => `n = ${i + 2}`)
      .join(' or '),
  ])
    expect((await filtered(dataset, filter)).result).toEqual([1])
})

it.each<[string, Predicate | string]>([
  ['parentheses', `${'('.repeat(20_000)}flag${')'.repeat(20_000)}`],
  ['NOTs', `${'not '.repeat(20_000)}flag`],
  ['predicates', range(20_000).reduce(inner => not(and(inner, eq('n', 1))), eq('n', 1))],
])('refuses %s too deep for the stack', (_, filter) =>
  expectFailure(filtered(dataset, filter), LimitExceededError, /limits.filterDepth/),
)
