// Ordinary queries that nobody chose: each type, from each writer, with and without nulls, under each operation.
import { join } from 'node:path'
import { Contest } from './compare.mjs'
import { DATA, makeFiles, rewriteWithSmallPages } from './data.mjs'

const ROWS = 2_000_000
const WORST_SHOWN = 10
/** Run once beforehand, so that the first type is not charged with the start of the processes. */
const WARM_UP_QUERIES = 100

const number = (of, sql) => ({ sql: `(${sql})::${of}`, isSummed: true })

/** `sql` makes a value of `k`, a whole number below `distinct`. A struct is tested and aggregated by its `field`. */
// biome-ignore format: a line for each
const TYPES = {
  boolean: { sql: 'k = 0', distinct: 2 },
  int16: { ...number('SMALLINT', 'k - 100'), distinct: 1000 },
  int32: { ...number('INT', 'k * 7'), distinct: 200_000 },
  int64: { ...number('BIGINT', 'hash(k) >> 2'), distinct: 200_000 },
  'int64-few': { ...number('BIGINT', 'k * 1000003'), distinct: 50 },
  float: { ...number('FLOAT', 'k / 8'), distinct: 200_000 },
  double: { ...number('DOUBLE', 'sqrt(k)'), distinct: 200_000 },
  decimal9: { ...number('DECIMAL(9, 2)', 'k / 100'), distinct: 10_000 },
  decimal18: { ...number('DECIMAL(18, 4)', 'k * 12345.6789'), distinct: 200_000 },
  decimal38: { ...number('DECIMAL(38, 10)', 'hash(k) * 1.1234567891'), distinct: 200_000 },
  'text-few': { sql: "'k' || md5(k::VARCHAR)[1:2 + k % 9]", distinct: 200, isText: true },
  'text-short': { sql: "'k' || md5(k::VARCHAR)[1:8 + k % 9]", distinct: 200_000, isText: true },
  'text-long': { sql: "'https://example.com/' || md5(k::VARCHAR) || '/items/' || k || '?from=' || md5((k % 50)::VARCHAR)", distinct: 200_000, isText: true },
  date: { sql: "DATE '2015-01-01' + k::INT", distinct: 3000 },
  timestamp: { sql: "TIMESTAMP '2024-01-01' + to_milliseconds(k * 151007)", distinct: 200_000 },
  struct: { sql: "{'x': sqrt(k), 'y': k}", distinct: 200_000, field: '.x', isSummed: true },
  'list-int': { sql: '[k + j FOR j IN range(k % 5)]', distinct: 200_000, isList: true },
  'list-text': { sql: "['tag' || (k + j) % 300 FOR j IN range(k % 4)]", distinct: 200_000, isList: true },
}
const WRITERS = ['duckdb', 'arrow']
/** A fifth of `nullable` is null. */
const COLUMNS = ['whole', 'nullable']

const fileOf = (type, writer) => `sweep.${type}.${writer}.parquet`

const recipeOf = (type, { sql, distinct }) => `
  CREATE MACRO pick(i, salt, n) AS (hash(i * 1009 + salt) % n)::BIGINT;
  CREATE MACRO made(k) AS ${sql};
  COPY (
    SELECT made(pick(i, 1, ${distinct})) AS whole, CASE WHEN pick(i, 2, 5) > 0 THEN made(pick(i, 3, ${distinct})) END AS nullable,
      ['north', 'east', 'south', 'west', 'none'][1 + pick(i, 4, 5)] AS region, pick(i, 5, 100)::INT AS score,
      pick(i, 6, 50000) AS customer
    FROM range(${ROWS}) t(i)
  ) TO '${fileOf(type, 'duckdb')}' (COMPRESSION snappy, ROW_GROUP_SIZE 500000);`

/** Twenty literals that are spread over the type's values, in their order. */
async function literalsOf(connection, { sql, distinct, field = '', isText }) {
  const values = `SELECT (${sql})${field} AS v FROM (SELECT i * ${distinct} // 20 AS k FROM range(20) t(i))`
  const rows = (await connection.runAndReadAll(`SELECT v::VARCHAR FROM (${values}) ORDER BY v`)).getRows()
  return rows.map(([text]) => (isText || /^\d+-/.test(text) ? `'${text}'` : text))
}

/** The operations that apply to a column, by name. */
function operationsOf(column, { field = '', isSummed, isText, isList }, literals) {
  const value = column + field
  const countWhere = where => ({ job: 'aggregate', where, aggregates: [['count']] })
  const of = (functions, groupBy) => ({ job: 'aggregate', aggregates: functions.map(f => [f, value]), groupBy })
  const total = isSummed ? 'sum' : 'max'
  const ofAny = {
    read: { job: 'vectors', columns: [column] },
    'read a twentieth': { job: 'vectors', columns: [column], where: 'score < 5' },
    'read most': { job: 'vectors', columns: [column], where: 'score >= 20' },
    ...(column === 'nullable' && { 'is null': countWhere(`${column} is null and score > 0`) }),
  }
  if (isList) return ofAny
  return {
    ...ofAny,
    '=': countWhere(`${value} = ${literals[7]}`),
    between: countWhere(`${value} between ${literals[4]} and ${literals[14]}`),
    in: countWhere(`${value} in (${literals.filter((_, i) => i % 2).join(', ')})`),
    or: countWhere(`${value} < ${literals[2]} or region = 'west'`),
    ...(isText && {
      'like a part': countWhere(`${value} like '%abc%'`),
      'like an end': countWhere(`${value} like '%a_'`),
    }),
    // Without a filter, statistics would answer some of these.
    'min and max': { ...of(['min', 'max']), where: 'score > 0' },
    ...(isSummed && { 'sum and avg': of(['sum', 'avg']) }),
    [`${total} of a range`]: { ...of([total, 'count']), where: `${value} > ${literals[9]} and score < 50` },
    [`${total} by few`]: of([total], ['region']),
    [`${total} by many`]: of([total], ['customer']),
    [`${total} by two`]: of([total], ['region', 'score']),
    'count by it': { job: 'aggregate', aggregates: [['count']], groupBy: [value] },
  }
}

/** The same for expressions, orders and figures that need all the values. */
function questionsOf(column, { sql, field = '', isSummed, isText, isList }, literals) {
  const value = column + field
  const ask = (select, rest = '') => ({ job: 'question', sql: `SELECT ${select} FROM t ${rest}` })
  const countBy = key => ask(`${key} AS k, count(*) AS n`, 'GROUP BY 1')
  const countWhere = where => ask('count(*) AS n', `WHERE ${where}`)
  if (isList) {
    return {
      list_contains: countWhere(`list_contains(${value}, ${sql.includes('tag') ? "'tag7'" : 7})`),
      'by its length': countBy(`len(${value})`),
      'its first element': ask(`max(${value}[1]) AS m`),
    }
  }
  const isTime = /^(DATE|TIMESTAMP)/.test(sql)
  return {
    'top ten': ask(`${value} AS v`, 'ORDER BY v DESC LIMIT 10'),
    'count distinct': ask(`count(DISTINCT ${value}) AS n`),
    'count distinct by few': ask(`region, count(DISTINCT ${value}) AS n`, 'GROUP BY region'),
    'in a CASE': ask(`max(CASE WHEN score < 50 THEN ${value} ELSE ${literals[3]} END) AS m`),
    // Sorting takes long, and nulls make little difference to it.
    ...(column === 'whole' && { sorted: { ...ask(`${value} AS v, customer`, 'ORDER BY v'), asObjects: false } }),
    ...(isSummed && {
      arithmetic: ask(`sum(${value} * 2 - score) AS total`),
      'against a column': countWhere(`${value} > customer`),
      'rounded quotient': ask(`sum(round(${value} / 7, 1)) AS total`),
      'median by few': ask(`region, median(CAST(${value} AS DOUBLE)) AS m`, 'GROUP BY region'),
    }),
    ...(isText && {
      'by a substring': countBy(`upper(substring(${value}, 2, 2))`),
      joined: ask(`max(length(region || '/' || ${value})) AS m`),
      ilike: countWhere(`${value} ILIKE '%AB%'`),
      regexp_matches: countWhere(`regexp_matches(${value}, 'a[0-9]+b')`),
    }),
    ...(isTime && {
      'by month': countBy(`month(${value})`),
      'by day': countBy(`CAST(date_trunc('day', ${value}) AS DATE)`),
      shifted: countWhere(`${value} + INTERVAL 30 DAY > ${literals[9]}`),
    }),
  }
}

/** Each has a mean of its own. */
const PARTS = { Sweep: operationsOf, 'Sweep of questions': questionsOf }

/** The workloads whose names `isChosen` picks. It makes the files that they need. */
async function sweepWorkloads(part, isChosen) {
  const { DuckDBInstance } = await import('@duckdb/node-api')
  const connection = await (await DuckDBInstance.create()).connect()
  const workloads = []
  for (const [type, traits] of Object.entries(TYPES)) {
    const literals = traits.isList ? [] : await literalsOf(connection, traits)
    const chosen = WRITERS.flatMap(writer =>
      COLUMNS.flatMap(column =>
        Object.entries(PARTS[part](column, traits, literals)).map(([operation, query]) => ({
          name: `${part}: ${type}, ${column}, from ${writer}: ${operation}`,
          path: join(DATA, fileOf(type, writer)),
          asObjects: true,
          ...query,
        })),
      ),
    ).filter(isChosen)
    if (chosen.length === 0) continue
    const rewrite = () => rewriteWithSmallPages(fileOf(type, 'duckdb'), fileOf(type, 'arrow'))
    await makeFiles(`sweep.${type}`, recipeOf(type, traits), rewrite)
    workloads.push(...chosen)
  }
  return workloads
}

function report(part, results, threads, shown) {
  const ratioOf = ([, ours, theirs]) => ours.ms / theirs.ms
  const mean = Math.exp(results.reduce((sum, result) => sum + Math.log(ratioOf(result)), 0) / results.length)
  const slower = results.filter(result => ratioOf(result) > 1).length
  console.log(
    `\nThe ${part.toLowerCase()}, with threads: ${threads}. Over ${results.length} queries, the geometric mean of our time over ` +
      `DuckDB's is **${mean.toFixed(2)}**, and ${slower} are slower.\n`,
  )
  console.log('| The worst | Marquet | DuckDB | Ratio |\n| --- | ---: | ---: | ---: |')
  for (const result of results.sort((a, b) => ratioOf(b) - ratioOf(a)).slice(0, shown)) {
    const [{ name }, ...players] = result
    const times = players.map(({ ms }) => `${ms.toFixed(1)} ms`).join(' | ')
    console.log(`| ${name.replace(`${part}: `, '')} | ${times} | **${ratioOf(result).toFixed(2)}** |`)
  }
}

/** One pair of processes runs all the queries, as a service would. */
async function sweepPart(part, isChosen, threadCounts, settings, shown) {
  const workloads = await sweepWorkloads(part, isChosen)
  if (workloads.length === 0) return
  for (const [i, threads] of threadCounts.entries()) {
    const contest = await Contest.start(['marquet', 'duckdb'], threads)
    for (const workload of workloads.slice(0, WARM_UP_QUERIES))
      await contest.run({ ...workload, threads }, { turns: 1, turnMs: 0 })
    const results = []
    for (const workload of workloads) {
      const once = { ...settings, turnMs: 0, checks: settings.checks && i === threadCounts.length - 1 }
      results.push([workload, ...(await contest.run({ ...workload, threads }, once))])
    }
    contest.stop()
    report(part, results, threads, shown)
  }
}

export async function sweep(isChosen, threadCounts, settings, shown = WORST_SHOWN) {
  for (const part of Object.keys(PARTS)) await sweepPart(part, isChosen, threadCounts, settings, shown)
}
