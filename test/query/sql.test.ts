// SQL as its users meet it: names, parameters, what `tables` hides, errors and limits.

import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { eq, expr, InvalidArgumentError, LimitExceededError, open } from '../../src/index.js'
import { type QueryOptions, query } from '../../src/sql/index.js'
import { times } from '../kernels/random.js'
import { startDuckDb } from '../support/duckdb.js'
import { expectFailure } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { group, INT64, optional, STRING } from '../support/writer/index.js'
import { answer, fileOf, tableOf } from './querying.js'

const duck = await startDuckDb()
const folder = tempFolder()
const path = folder.write(
  't.parquet',
  fileOf({
    n: [INT64, [3n, 1n, 2n, 4n]],
    city: [STRING, ['Oslo', 'Rome', 'Oslo', null]],
    interval: [INT64, [1n, 2n, 3n, 4n]],
    person: [
      group(optional('name', STRING), optional('secret', STRING)),
      times(4, i => ({ name: `p${i}`, secret: `s${i}` })),
    ],
  }),
)
await duck(`CREATE TABLE t AS FROM '${path}'`)
const t = await open(path)
const rowsOf = async (text: string, options?: QueryOptions) =>
  (await query(text, { tables: { t }, ...options })).toArray()

it.each([
  'SELECT n + 1 AS a, a * 2 AS b FROM t WHERE b > 4',
  'SELECT -n AS n FROM t WHERE n > 1 ORDER BY n',
  'SELECT -n AS n FROM t ORDER BY n + 0',
  'SELECT n AS city, city AS n FROM t ORDER BY n DESC, city',
  'SELECT N, T.City, t.person.name, person FROM T',
  'SELECT u.n m, *, n AS "__proto__" FROM t u ORDER BY 3 NULLS FIRST, 1 DESC',
  'SELECT interval FROM t ORDER BY interval DESC',
  'SELECT city, sum(n) AS n FROM t GROUP BY 1 HAVING sum(n) > 1 ORDER BY n',
  'SELECT lower(city) AS place, max(n) AS most FROM t GROUP BY place HAVING most < 4 ORDER BY sum(-n)',
  "SELECT upper(CITY) || '!' AS a, min(n) AS b FROM t GROUP BY upper(t.city) ORDER BY b",
  'SELECT person.name, 1 + 1 AS two, sum(n) AS total FROM t GROUP BY ALL ORDER BY total',
  'SELECT 1 + 1.0 AS two, sum(n) AS total FROM t WHERE n > 9 GROUP BY ALL',
  'SELECT city FROM t GROUP BY city ORDER BY count(*) DESC, city',
  'SELECT max(n) AS most FROM t HAVING min(n) > 1',
  "SELECT 'all' AS label FROM t HAVING count(*) > 1",
  'SELECT DISTINCT n % 2 AS odd FROM t ORDER BY n % 2 DESC',
  'SELECT DISTINCT sum(n * 0) AS zero FROM t GROUP BY city',
  'SELECT coalesce(NULL, NULL) AS a, NULL AS b, CASE WHEN n > 1 THEN NULL END AS c, nullif(NULL, n) AS d FROM t',
  'SELECT n FROM t ORDER BY n OFFSET 1 LIMIT 2;',
  'SELECT n FROM t LIMIT 0',
])('reads %s as DuckDB does', async text => {
  const plain = (rows: unknown): string =>
    JSON.stringify(rows, (_, value) => (/number|bigint/.test(typeof value) ? String(value) : value))
  expect(plain(await rowsOf(text))).toBe(plain(await duck(text)))
})

it('names an item by its text, and numbers names that repeat', async () => {
  const [row] = await rowsOf('SELECT n  + 1, n, n, person.name FROM t')
  expect(Object.keys(row)).toEqual(['n  + 1', 'n', 'n_1', 'name'])
})

describe('a parameter', () => {
  it.each<[string, QueryOptions['params'], unknown[]]>([
    ['SELECT n FROM t WHERE city = $city LIMIT $most', { city: 'Oslo', most: 1 }, [3n]],
    ['SELECT n FROM t WHERE n > ? AND n < ?', [1, 3n], [2n]],
    ['SELECT n FROM t WHERE n IN ($2) OR n = $1', [4, [1, 2]], [1n, 2n, 4n]],
    ['SELECT n FROM t WHERE city = ?', ["' OR TRUE --"], []],
    ["SELECT '$1 ?' || ? FROM t LIMIT 1", ['city'], ['$1 ?city']],
    ["SELECT DATE '2024-01-31' + INTERVAL ? DAY FROM t LIMIT 1", [1], ['2024-02-01']],
    ['SELECT n FROM t ORDER BY ?', [1], [3n, 1n, 2n, 4n]],
  ])('is a value in %s', async (text, params, expected) => expect(await answer(t, text, { params })).toEqual(expected))

  it.each<[string, unknown, RegExp]>([
    ['SELECT $constructor FROM t', {}, /no value was given for the parameter \$constructor/],
    ['SELECT $length FROM t', [1], /no value was given/],
    ['SELECT ?, ? FROM t', [1], /parameter \$2/],
    ['SELECT $a FROM t', { a: { op: 'expression', term: { op: 'column', column: 'n' } } }, /the parameter \$a must be/],
    ['SELECT * FROM $a', { a: 't' }, /expected a table's name/],
    ['SELECT * FROM t LIMIT ?', ['1'], /LIMIT takes a whole number/],
  ])('is refused in %s', (text, params, reason) =>
    expectFailure(rowsOf(text, { params: params as never }), InvalidArgumentError, reason),
  )
})

describe('with tables', () => {
  it.each([`'${path}'`, `"${path}"`, `['t', '${path}']`, '__proto__', 'constructor', 'toString', 't.t'])(
    'FROM cannot name %s',
    name => expectFailure(rowsOf(`SELECT * FROM ${name}`), InvalidArgumentError, /there is no table/),
  )

  it('a missing table does not open the disk', async () => {
    for (const tables of [undefined, null, {}])
      await expectFailure(query(`SELECT * FROM '${path}'`, { tables: tables as never }), InvalidArgumentError, /table/)
  })

  describe.each([
    ['columns', t.scan().select('n').where(eq('city', 'Oslo'))],
    ['a pruned struct', t.scan().select('n', 'person.name').where(eq('city', 'Oslo'))],
    ['computed columns', t.scan().where("city = 'Oslo'").select({ city: expr`1` }).select({ n: expr`n + 0` })],
    ['a slice', t.scan().select('n').where("city = 'Oslo'").limit(2)],
  ])('a scan of %s', (_, view) => {
    it.each([
      'SELECT city FROM t',
      'SELECT t.CITY FROM t',
      'SELECT cit FROM t',
      "SELECT n FROM t WHERE city LIKE 'O%'",
      'SELECT n FROM t ORDER BY "city"',
      'SELECT count(*) FROM t GROUP BY city',
      'SELECT max(n) FILTER (WHERE city IS NULL) FROM t',
      'SELECT person.secret FROM t',
      'SELECT person.secre FROM t',
      "SELECT person['SECRET'] FROM t",
      "SELECT person['secre'] FROM t",
      'SELECT person AS p, (p).secret FROM t',
    ])('hides the rest from %s', async text => {
      const error = await answer(view, text).catch(failure => failure)
      expect(error.message).toMatch(/there is no column/)
      expect(error.message).not.toMatch(/nearest is \S*(city|secret)/)
    })

    it('shows only its rows and fields', async () => {
      expect(await answer(view, 'SELECT n FROM t WHERE n > 0 OR TRUE ORDER BY 1')).toEqual([2n, 3n])
      expect(await answer(view, 'SELECT -n AS city FROM t WHERE city < 0 ORDER BY city')).toEqual([-3n, -2n])
      expect(await answer(view, 'SELECT count(*) FROM t WHERE 1 % (n - 1) >= 0')).toEqual([2])
      const rows = await rowsOf('SELECT * FROM t', { tables: { t: view } })
      expect(rows).toEqual(await view.toArray())
    })
  })

  it('no message names a folder that the filter of a scan leaves out', async () => {
    for (const tenant of ['7', 'rival']) folder.write(`shared/tenant=${tenant}/0.parquet`, fileOf({ n: [INT64, [1n]] }))
    const all = await open(join(folder.path, 'shared'))
    await expectFailure(answer(all, 'SELECT n FROM t WHERE tenant = 7'), InvalidArgumentError, /'rival'/)
    for (const text of [
      'SELECT n FROM t WHERE tenant = 7',
      'SELECT tenant = 7 FROM t',
      'SELECT max(tenant > 7) FROM t',
    ])
      await expectFailure(answer(all.scan().where("tenant = '7'"), text), InvalidArgumentError, /has other text/)
  })
})

// The ▸ marks the place of the mistake.
it.each([
  ['SELECT * FROM t ▸JOIN u ON a = b', /JOIN/],
  ['SELECT * FROM t a ▸LEFT JOIN u', /JOIN/],
  ['SELECT * FROM t▸, u', /JOIN/],
  ['SELECT * FROM ▸(SELECT 1)', /subqueries/],
  ['SELECT n FROM t WHERE n IN (▸SELECT -1)', /subqueries/],
  ['SELECT (▸SELECT (1)) FROM t', /subqueries/],
  ['SELECT n FROM t WHERE ▸EXISTS (SELECT 1)', /subqueries/],
  ['▸WITH u AS (SELECT 1) SELECT * FROM u', /WITH/],
  ['SELECT sum(n) ▸OVER () FROM t', /window/],
  ['SELECT row_number() ▸OVER () FROM t', /window/],
  ['SELECT n FROM t WHERE n > 1 ▸UNION SELECT 1', /UNION/],
  ['SELECT n FROM t; ▸SELECT 1', /further statements/],
  ["SELECT * FROM ▸read_parquet('x')", /no function/],
  ['▸DELETE FROM t', /expected SELECT/],
  ['SELECT * FROM ▸tt', /no table.*nearest is t/],
  ['SELECT 1 + ▸citty FROM t', /no column citty; the nearest is city/],
  ['SELECT ▸person.nam FROM t', /nearest is person.name/],
  ['SELECT n + 1 AS total FROM t ORDER BY ▸totl', /nearest is total/],
  ['SELECT n FROM t WHERE city = ▸"Oslo"', /single quotes/],
  ['SELECT ▸uper(city) FROM t', /nearest is upper/],
  ['SELECT ▸upper(city, 1) FROM t', /takes 1 argument, not 2/],
  ['SELECT n FROM t WHERE n ▸= city', /unlike types/],
  ['SELECT n FROM t WHERE ▸n', /WHERE takes a condition/],
  ['SELECT n FROM t WHERE ▸sum(n) > 1', /aggregate sum cannot stand here/],
  ['SELECT sum(▸max(n)) FROM t', /aggregate max cannot stand here/],
  ['SELECT ▸sum(city) FROM t', /sum takes numbers/],
  ['SELECT ▸n, count(*) FROM t GROUP BY city', /n must be in GROUP BY/],
  ['SELECT count(*) FROM t GROUP BY ▸person', /cannot be grouped/],
  ['SELECT n FROM t ORDER BY ▸person', /cannot be ordered/],
  ['SELECT n FROM t ORDER BY ▸2', /no item 2/],
  ['SELECT DISTINCT city FROM t ORDER BY ▸n', /only what is selected/],
  ['SELECT n FROM t LIMIT ▸-1', /not negative/],
  ["SELECT ▸regexp_matches(city, '(') FROM t", /no regular expression/],
  ["SELECT n FROM t WHERE ▸regexp_matches(city, '(')", /no regular expression/],
  ["SELECT n FROM t ORDER BY ▸regexp_matches(city, '(')", /no regular expression/],
  ["SELECT n > 1 FROM t GROUP BY 1, ▸regexp_matches(city, '(')", /no regular expression/],
  ['SELECT ▸INTERVAL 1 DAY FROM t', /can only be added/],
  ['SELECT ▸CAST(n AS BLOB) FROM t', /CAST takes/],
  ['SELECT city, ▸summ(n) FROM t GROUP BY city', /no function summ; the nearest is sum/],
  ['SELECT count(*) FROM t HAVING ▸stddev(n) > 1', /no function stddev/],
  ['SELECT * FROM t ORDER BY ▸person', /cannot be ordered/],
  ["SELECT n FROM t ORDER BY ▸'city' DESC", /orders nothing/],
  ['SELECT n ▸FORM t', /found FORM/],
  ['SELECT n FROM t ▸WHER NOT n > 1', /found WHER/],
  ['SELECT n FROM t ▸LIMT 5', /found LIMT/],
  ...['trips/', './t.parquet', 'my-trips.parquet', 'data/*.parquet', 's3://lake/t', 'C:\\t', '*.parquet'].map(
    (path): [string, RegExp] => [`SELECT n FROM ▸${path}`, /takes 'single quotes'/],
  ),
])('points at the mistake in %s', async (marked, reason) => {
  const error = await query(marked.replace('▸', ''), { tables: { t } }).catch(failure => failure)
  expect(error).toBeInstanceOf(InvalidArgumentError)
  expect(error.message.split('\n')[0]).toMatch(reason)
  expect(error.message).toContain(`at character ${marked.indexOf('▸') + 1}:`)
})

it.each([
  'SELECT n::DOUBLE PRECISION AS x FROM t',
  'SELECT CAST(n AS double precision) x FROM t/* all */u;',
  'SELECT n::DOUBLE x FROM t-- all',
])('reads %s', async text => {
  expect(String((await query(text, { tables: { t } })).schema)).toMatch(/double x;/)
})

describe.each([
  'https://host/a.parquet?sig=ZZZ',
  `https://host/a.parquet?sig=${'Z'.repeat(200)}`,
  "https://ZZ:Z''Z Z@host/a?to=Z@Z&sig=ZZ",
  's3://ZZZ:Z/Z?Z@lake/a',
  `https://ZZ:${'Z'.repeat(200)}@host/a`,
])('no message shows the login or the signature of a URL (%#)', url => {
  it.each([
    `SELECT n FROM '${url}'`,
    `SELECT n FROM "${url}"`,
    `SELECT n FROM ${url}`,
    `SELECT n FROM '${url}`,
    `SELECT n '${url}'`,
    `SELECT n ${url}`,
    `SELECT , FROM '${url}'`,
    `SELECT n FROM ['${url}', '${url}'] JOIN u`,
  ])('in a statement (%#)', async text => {
    const { message } = await query(text, { tables: { t } }).catch(failure => failure)
    expect(message).toMatch(/^cannot read the query at character \d+: [^Z]*$/)
  })
})

it('a masked URL keeps its host, its path and the place of the mistake', async () => {
  const { message } = await query("SELECT * FROM 'http://u:p@h/a?s=1' JOIN u", { tables: { t } }).catch(own => own)
  expect(message.split('\n').slice(1)).toEqual(["  SELECT * FROM 'http://***@h/a?***' JOIN u", `${' '.repeat(37)}^`])
})

const nested = (before: string, after: string, levels: number): string =>
  `${before.repeat(levels)}n${after.repeat(levels)}`
const chained = (count: number, item: (last: string) => string): string =>
  `n AS a0, ${times(count, i => `${item(`a${i}`)} AS a${i + 1}`)}`
const large = nested('nullif(', ', 0)', 13)

it.each([
  ['parentheses', nested('(', ')', 50_000)],
  ['signs', nested('- ', '', 50_000)],
  ['NOTs', nested('NOT ', '', 50_000)],
  ['calls', nested('abs(', ')', 50_000)],
  ['CASEs', nested('CASE ', ' WHEN 1 THEN 1 END', 30_000)],
  ['intervals', nested('INTERVAL (', ') DAY', 50_000)],
  ['sums', nested('', ' + 1', 50_000)],
  ['tests', nested('', ' IS NOT NULL', 50_000)],
  ['comparisons with NOTs', nested('n = NOT ', '', 50_000)],
  ['subscripts', nested('', '[1]', 50_000)],
  ['fields of an item', `n AS a, a${'.a'.repeat(50_000)}`],
  ['forms that use an operand twice', nested('nullif(', ', 0)', 60)],
  ['items that each nest the last', `${chained(9000, last => `${last} + 1`)}, count(*)`],
  ['items that each double the last', chained(60, last => `${last} + ${last}`)],
  ['items that each repeat a large one', `n IN (${times(50_000, String)}) AS a, ${times(9000, () => 'NOT a')}`],
  ['many large items', `${times(1000, () => large)}`],
  ['many large aggregates', `${times(1000, i => `sum(${large} + ${i})`)}`],
  ['arguments', `coalesce(${'1.5, '.repeat(150_000)}n)`],
  ['columns in a list', `n IN (${'n,'.repeat(60_000)}n)`],
  ['items', `${times(20_000, () => 'n')}`],
  ['stars', `${times(9000, () => '*')}`],
  ['characters', `n${' '.repeat(1_000_000)}`],
])('refuses too many %s', (_, items) => expectFailure(rowsOf(`SELECT ${items} FROM t`), LimitExceededError, /./))

it.each([
  ['levels', nested('round(0.5 - ', ', -1)', 80), '0'],
  ['branches', `CASE n ${times(3000, i => `WHEN ${i} THEN ${-i}`).join(' ')} END`, -3n],
  ['alternatives', times(3000, i => `n + ${i} = 2000`).join(' OR '), true],
  ['far exponents', `n IN (${times(20_000, i => `1e${i % 2 ? '-' : ''}${9000 + i}`)})`, false],
  ['comments', `n ${'--\n/**/ '.repeat(100_000)}`, 3n],
])('takes many %s', async (_, item, expected) =>
  expect(await answer(t, `SELECT ${item} FROM t LIMIT 1`)).toEqual([expected]),
)

it.each([`TIMESTAMP '${':'.repeat(900_000)}'`, `${'1'.repeat(900_000)}x`, `n ${'/* '.repeat(300_000)}`])(
  'refuses a long token that is malformed (%#)',
  item => expectFailure(rowsOf(`SELECT ${item} FROM t`), InvalidArgumentError, /at character/),
)

describe('a hostile pattern', async () => {
  const long = await tableOf({ s: [STRING, ['a'.repeat(20_000)]] })

  it.each([
    `s LIKE '${'%a'.repeat(200)}%b%'`,
    `s ILIKE '${'%_'.repeat(200)}B'`,
    `s LIKE substring(s, 1, 0) || '${'%a_'.repeat(200)}b'`,
    "regexp_matches(s, '(a+)+b')",
    "regexp_matches(s, '^(a|aa)*$^b')",
    `regexp_matches(s, '${'a?'.repeat(30)}${'a'.repeat(30)}b')`,
  ])('does not backtrack (%#)', async test => expect(await answer(long, `SELECT ${test} FROM t`)).toEqual([false]))

  it.each(['(', '(a)\\1', '(?=a)', '((a{1000}){1000}){1000}', `${'('.repeat(50_000)}${')'.repeat(50_000)}`])(
    'is refused if it is no regular expression (%#)',
    pattern =>
      expectFailure(
        answer(long, 'SELECT regexp_matches(s, ?) FROM t', { params: [pattern] }),
        InvalidArgumentError,
        /regular expression/,
      ),
  )
})
