// Each way in which rows find their group, against DuckDB: by dictionary index, by small integer, by a pair of ids and by
// hash; in a task's table, and handed on as rows.

import { describe, expect, it } from 'vitest'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { marquet } from './built.js'

const { avg, count, countDistinct, max, median, mergePartials, min, open, runTask, sum } = marquet
const path = `${tempFolder().path}/kinds.parquet`
const sql = await startDuckDb()

const ROWS = 50_000
/** Each is null in a seventh of the rows. `k` is below the number. */
const COLUMNS: Record<string, [distinct: number, of: string]> = {
  flag: [2, 'k = 0'],
  tiny: [256, '(k - 128)::tinyint'],
  small: [600, 'k::usmallint'],
  // Small in the first batches, and then not.
  growing: [40, '(k * (1 + i // 3000 * 4000))::int'],
  large: [20_000, 'hash(k)'],
  signed: [300, '(hash(k) >> 1)::bigint * (1 - k % 2 * 2)'],
  half: [90, '(k / 2 - 20)::double'],
  price: [5000, '(k / 100 - 9)::decimal(12, 2)'],
  wide: [9000, "((k - 4000)::text || '0000000000000000000001.25')::decimal(38, 2)"],
  word: [30, "repeat('ab', k % 11) || chr((65 + k // 11)::int)"],
  // From a dictionary in some row groups, and plain in others.
  text: [ROWS, "repeat('path/', k % 9) || (CASE WHEN i // 20480 = 1 THEN k ELSE k % 700 END)"],
  blank: [3, "repeat(' ', k)"],
  id: [3000, 'md5(k::text)::uuid'],
  day: [400, "DATE '1969-06-01' + k::int"],
}
const made = Object.entries(COLUMNS).map(
  ([name, [distinct, of]], n) =>
    `(SELECT CASE WHEN hash(i, ${n}, 0) % 7 > 0 THEN ${of} END FROM (SELECT (hash(i, ${n}) % ${distinct})::bigint AS k)) AS ${name}`,
)
await sql(
  `copy (select i, i // 3 as run, ${made} from range(${ROWS}) t(i) order by i) to '${path}' (row_group_size 20480)`,
)

const NAMES = Object.keys(COLUMNS)
const FUNCTIONS = { count, min, max, sum, countDistinct, median }
type Figure = readonly [keyof typeof FUNCTIONS, string]

const textOf = (value: unknown): string => String(value).replace(/^(-?\d+)\.0$/, '$1')
const linesOf = (rows: readonly object[]): string[] => rows.map(row => Object.values(row).map(textOf).join('|')).sort()

async function expectAsDuckDb(groupBy: string[], figures: readonly Figure[], where = 'true'): Promise<void> {
  const calls = figures.map(([fn, column]) =>
    fn === 'countDistinct' ? `count(distinct ${column})` : `${fn}(${column})`,
  )
  const outputs = [...groupBy, ...calls].map(output => `${output}::text`)
  const expected = linesOf(await sql(`select ${outputs} from '${path}' where ${where} group by all`)).join('\n')
  const aggregate = Object.fromEntries(figures.map(([fn, column]) => [fn + column, FUNCTIONS[fn](column)]))
  const dataset = await open(path)
  for (const options of [{ threads: 1, batchSize: 5000 }, { threads: 2 }]) {
    const groups = await dataset.scan(options).where(where).aggregate(aggregate, { groupBy })
    expect(linesOf(groups).join('\n') === expected, JSON.stringify(options)).toBe(true)
  }
}

const SOME: Figure[] = [
  ['count', 'word'],
  ['sum', 'i'],
]

describe.each([[[]], [['flag']], [['large', 'word']]])('functions that keep their values, by %j', groupBy => {
  const distinct = (...names: string[]): Figure[] => names.map(name => ['countDistinct', name])
  it('count values that repeat', () => expectAsDuckDb(groupBy, [...SOME, ...distinct('word', 'blank', 'half')]))
  it('count values of every type', () => expectAsDuckDb(groupBy, [...SOME, ...distinct(...NAMES)]))
  it('find medians', () => expectAsDuckDb(groupBy, [...SOME, ['median', 'half'], ['median', 'tiny']], 'i > 99'))
})

describe('groups as DuckDB does', () => {
  it.each([...NAMES, 'i', 'run'])('by %s', name => expectAsDuckDb([name], SOME))

  it.each([
    [['flag', 'word']],
    [['word', 'growing']],
    [['blank', 'flag', 'half']],
    [['text', 'flag']],
    [['large', 'wide', 'word']],
  ])('by %j', groupBy => expectAsDuckDb(groupBy, SOME))

  it.each([['word'], ['large'], ['half', 'flag']])('without figures, by %s', (...groupBy) =>
    expectAsDuckDb(groupBy, []),
  )

  it.each(['price < -8.9', 'small > 10', 'text is null', 'i < 0'])('where %s', async where => {
    await expectAsDuckDb(['text'], SOME, where)
    await expectAsDuckDb(['word', 'flag'], SOME, where)
  })
})

describe.each([[[]], [['word']], [['small']], [['large']]])('by %j', groupBy => {
  it('sums as DuckDB does', () =>
    expectAsDuckDb(
      groupBy,
      ['tiny', 'small', 'growing', 'large', 'signed', 'half', 'price', 'wide'].map(name => ['sum', name]),
    ))

  it.each(['min', 'max'] as const)("finds DuckDB's %s", fn =>
    expectAsDuckDb(
      groupBy,
      NAMES.map(name => [fn, name]),
      'small > 0',
    ),
  )
})

it('gives the double that is nearest to an exact mean', async () => {
  const names = ['tiny', 'large', 'signed', 'price', 'wide']
  const aggregate = Object.fromEntries(names.map(name => [name, avg(name)]))
  const means = await (await open(path)).scan().aggregate(aggregate, { groupBy: ['small'] })
  const parts = names.map(name => `sum(${name})::text as ${name}, count(${name}) as n_${name}`)
  const expected = (await sql(`select small::int as small, ${parts} from '${path}' group by all`)).map(row => [
    row.small,
    ...names.map(name => {
      const [whole, fraction = ''] = String(row[name]).split('.')
      const digits = (BigInt(whole + fraction) * 10n ** 80n) / BigInt(row[`n_${name}`] as string)
      return Number(`${digits}e-${80 + fraction.length}`)
    }),
  ])
  expect(linesOf(means)).toEqual(linesOf(expected))
})

it('merges partials of several batches each', async () => {
  const scan = (await open(path)).scan()
  const aggregate = { n: count(), total: sum('wide'), last: max('text') }
  const groupBy = ['word', 'large']
  const partials = []
  for await (const task of scan.plan({ aggregate, groupBy, targetBytes: 1 }))
    partials.push(JSON.parse(JSON.stringify(await runTask(task).partial())))
  const expected = await sql(
    `select word, large::text, count(*)::text, sum(wide)::text, max(text) from '${path}' group by all`,
  )
  expect(partials.length).toBe(3)
  expect(linesOf(await mergePartials(partials)).join('\n') === linesOf(expected).join('\n')).toBe(true)
})
