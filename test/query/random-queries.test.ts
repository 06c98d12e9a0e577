// Random queries on random files give what DuckDB gives. QUERY_SEEDS=from-to tries other seeds.

import { join } from 'node:path'
import { afterEach, expect, it, vi } from 'vitest'
import * as marquet from '../../src/index.js'
import * as marquetSql from '../../src/sql/index.js'
import { Random, times } from '../kernels/random.js'
import { startDuckDb } from '../support/duckdb.js'
import { tempFolder } from '../support/temp-folder.js'
import { optional, type Row, STRING, writeParquet } from '../support/writer/index.js'
import { drawLayout, drawRows, SCHEMA } from './random-rows.js'
import { DUCK_COLUMNS, Expressions, joined, type Sql, sql, TYPES } from './random-sql.js'

const [FIRST_SEED, LAST_SEED] = (process.env.QUERY_SEEDS ?? '1-4').split('-').map(Number)
const QUERIES = 120
const PARTITIONS = ['1', '2', '30', null]
const PARTITION_ROWS = 45

const duck = await startDuckDb()
// Its rewrites of arithmetic move and hide overflows.
await duck('PRAGMA disable_optimizer')
const folder = tempFolder()
afterEach(() => void vi.unstubAllEnvs())

/** Gives the folder that has the same rows as DuckDB's table `t`. */
async function drawTable(random: Random, name: string): Promise<string> {
  const rows = drawRows(random, PARTITIONS.length * PARTITION_ROWS)
  for (const [i, part] of PARTITIONS.entries()) {
    const own = rows.slice(i * PARTITION_ROWS, (i + 1) * PARTITION_ROWS)
    folder.write(
      `${name}/part=${part ?? '__HIVE_DEFAULT_PARTITION__'}/0.parquet`,
      writeParquet(SCHEMA, own, drawLayout(random)),
    )
    for (const row of own) row.part = part
  }
  const whole = folder.write(`${name}.parquet`, writeParquet([...SCHEMA, optional('part', STRING)], rows))
  await duck(`CREATE OR REPLACE TABLE t AS SELECT ${DUCK_COLUMNS} FROM '${whole}'`)
  return join(folder.path, name)
}

interface Query extends Sql {
  /** Its order is open but for its keys, and it may give either zero. */
  readonly isGrouped?: boolean
}

class Queries {
  readonly #random: Random
  readonly #expressions: Expressions

  constructor(random: Random) {
    this.#random = random
    this.#expressions = new Expressions(random)
  }

  async next(): Promise<Query> {
    const forms = [
      this.#outputs,
      this.#outputs,
      this.#bounded,
      this.#bounded,
      this.#ordered,
      this.#grouped,
      this.#distinct,
    ]
    return this.#random.pick<() => Query | Promise<Query>>(forms).call(this)
  }

  #any(depth = this.#random.between(1, 3)): Sql {
    return this.#expressions.of(this.#random.pick(TYPES), depth)
  }

  #items(values: readonly Sql[]): Sql {
    return joined(values.map((value, i) => sql`${value} AS c${i}`))
  }

  #from(): Sql {
    return this.#random.chance(0.5) ? sql`FROM t` : sql`FROM t WHERE ${this.#expressions.of('boolean', 3)}`
  }

  #direction(): string {
    return this.#random.pick(['', ' DESC']) + this.#random.pick(['', ' NULLS FIRST', ' NULLS LAST'])
  }

  #slice(): string {
    return this.#random.pick(['', ' LIMIT 1', ' LIMIT 7', ' LIMIT 30 OFFSET 2'])
  }

  #orderOfAll(count: number): string {
    return `ORDER BY ${times(count, i => `${i + 1}${this.#direction()}`)}${this.#slice()}`
  }

  #outputs(): Query {
    return sql`SELECT id, ${this.#items(times(2, () => this.#any()))} ${this.#from()}`
  }

  /** Compares an expression with one of its own values, so that statistics have something to rule out. */
  async #bounded(): Promise<Query> {
    const random = this.#random
    const value = this.#expressions.of(random.pick(TYPES.filter(type => type !== 'binary')), random.between(1, 2))
    const texts = await duck(`SELECT CAST(${value.duck} AS VARCHAR) AS text FROM t`).catch(() => [{ text: null }])
    const { text } = random.pick(texts)
    const test = text === null ? 'IS NULL' : `${random.pick(['=', '<>', '<', '>='])} '${text}'`
    return sql`SELECT ${random.pick(['id', 'id', 'count(*) AS n'])} FROM t WHERE ${random.pick(['', 'NOT '])}${value} ${test}`
  }

  #ordered(): Query {
    const keys = joined(times(this.#random.between(1, 2), () => sql`${this.#key()}${this.#direction()}`))
    // Our ties keep the order of the source.
    const ties = { ours: '', duck: ', id' }
    return sql`SELECT id, ${this.#any()} AS c0 ${this.#from()} ORDER BY ${keys}${ties}${this.#slice()}`
  }

  /** Never a bare literal, which would be a position. */
  #key(): Sql {
    const key = this.#any(this.#random.between(0, 2))
    return /^(\(-?[\d.e-]+\)|'[^']*'|TRUE|FALSE)$/.test(key.ours) ? sql`i16` : key
  }

  /** Sums of other doubles would depend on their order. */
  #aggregate(): Sql {
    const random = this.#random
    const expressions = this.#expressions
    const call = random.pick([
      () => sql`count(*)`,
      () => sql`count(${random.chance(0.2) ? random.pick(['points', 'box', 'grid[1]']) : this.#any()})`,
      () => sql`count(DISTINCT ${this.#any()})`,
      () => sql`${random.pick(['min', 'max'])}(${this.#any()})`,
      () => sql`sum(${expressions.of(random.pick(['integer', 'decimal']), 2)})`,
      () => sql`${random.pick(['sum', 'avg', 'median'])}(${random.pick(['quarters * i8', 'i16 + u8', 'ints[1]'])})`,
    ])()
    return random.chance(0.3) ? sql`${call} FILTER (WHERE ${expressions.of('boolean', 2)})` : call
  }

  #grouped(): Query {
    const random = this.#random
    const keys = times(random.between(0, 2), () => this.#key())
    const derived = sql`${random.pick(['sum(i16) * 2 - count(*)', 'max(d9) - min(d9)', 'sum(u8) / (count(*) + 1)'])}`
    const items = this.#items([...keys, this.#aggregate(), this.#aggregate(), derived])
    const groupBy =
      keys.length > 0 ? sql`GROUP BY ${random.pick([joined(keys), `${times(keys.length, i => `c${i}`)}`])}` : ''
    const having = random.pick(['', '', sql`HAVING ${this.#aggregate()} IS NOT NULL`, 'HAVING count(*) % 3 < sum(u16)'])
    const order = this.#orderOfAll(keys.length + 1)
    return { ...sql`SELECT ${items} ${this.#from()} ${groupBy} ${having} ${order}`, isGrouped: true }
  }

  #distinct(): Query {
    const items = times(this.#random.between(1, 2), () => this.#any())
    const order = this.#orderOfAll(items.length)
    return { ...sql`SELECT DISTINCT ${this.#items(items)} ${this.#from()} ${order}`, isGrouped: true }
  }
}

function linesOf(rows: readonly Row[], { isGrouped }: Query): string[] {
  function textOf(value: unknown): string {
    if (value instanceof Uint8Array) return Buffer.from(value).toString('hex')
    if (typeof value !== 'object' || value === null) return Object.is(value, -0) && !isGrouped ? '-0' : String(value)
    const { epochSeconds, nanos } = value as marquet.Timestamp
    return String(BigInt(epochSeconds) * 10n ** 9n + BigInt(nanos))
  }
  return rows.map(row => Object.values(row).map(textOf).join(' | '))
}

function firstDifference(actual: readonly string[] | Error, expected: readonly string[]): string {
  if (actual instanceof Error) return actual.message
  const at = [...expected, undefined].findIndex((line, i) => line !== actual[i])
  return at < 0 ? '' : `row ${at} is ${actual[at]}, not ${expected[at]}`
}

/** What values of this table can cause. Whether they do depends on the order of evaluation, and on the types' widths. */
const OUT_OF_RANGE =
  /overflow|does not fit|out of range|(Could not|Failed to) (cast|convert)|can't be cast|Needed scale/i

async function compare(
  seed: number,
  { open, query }: typeof marquet & typeof marquetSql,
  threads: number,
): Promise<void> {
  const random = new Random(seed)
  const t = await open(await drawTable(random, `${seed}-${threads}`), { partitions: { part: 'string' } })
  const queries = new Queries(random)
  let compared = 0
  for (let count = 0; count < QUERIES; count++) {
    const drawn = await queries.next()
    const options = { threads, pushdown: random.chance(0.85), batchSize: random.pick([2, 13, 1000, 1000]) }
    const context = `seed ${seed}, ${JSON.stringify(options)}: ${drawn.ours}`
    const outcomeOf = (rows: Promise<Row[]>): Promise<string[] | Error> =>
      rows.then(
        some => linesOf(some, drawn),
        error => error,
      )
    const expected = await outcomeOf(duck(drawn.duck))
    const actual = await outcomeOf(query(drawn.ours, { tables: { t }, ...options }).then(scan => scan.toArray()))
    for (const failure of [expected, actual])
      if (failure instanceof Error) expect.soft(OUT_OF_RANGE.test(failure.message), `${context}: ${failure}`).toBe(true)
    if (expected instanceof Error) continue
    // A row that one side's filter never computes cannot fail there, and DuckDB's table has no nanoseconds to outgrow.
    if (actual instanceof Error && (/WHERE|ORDER BY/.test(drawn.ours) || /timestamp/.test(actual.message))) continue
    const difference = firstDifference(actual, expected)
    expect.soft(difference, `${context}: ${difference}`).toBe('')
    compared++
  }
  expect(compared).toBeGreaterThan(0.7 * QUERIES)
}

const seeds = times(LAST_SEED - FIRST_SEED + 1, i => FIRST_SEED + i)

it.each(seeds)('answers as DuckDB does, with seed %i', seed => compare(seed, { ...marquet, ...marquetSql }, 1))

it.each(seeds.filter(seed => seed % 4 === 0))('answers the same on workers, with seed %i', async seed => {
  vi.stubEnv('MARQUET_FORCE_THREADS', '1')
  // Workers start only from the built package.
  const built = (name: string) => import(new URL(`../../dist/${name}.js`, import.meta.url).href)
  await compare(-seed, { ...(await built('index')), ...(await built('sql')) }, 2)
})
