import { open } from '../../../src/index.js'
import { query } from '../../../src/sql/index.js'
import { type Random, times } from '../../kernels/random.js'
import { drawLayout, drawRows, SCHEMA } from '../../query/random-rows.js'
import { Expressions, TYPES } from '../../query/random-sql.js'
import { writeParquet } from '../../support/writer/index.js'
import type { Target } from '../harness/trial.js'
import { mutateText } from '../mutate/text.js'

const OPERANDS = [
  ...SCHEMA.map(({ name }) => name),
  ..."NULL TRUE 0 -1 2 0.5 1e999 1e-999 9223372036854775807 -9223372036854775808 '' 'NaN' 'day' '(' $1 ? a".split(' '),
  ...['9'.repeat(38), `0.${'9'.repeat(70)}`, '9'.repeat(90), 'INTERVAL 1 DAY', 'INTERVAL 999999999999 WEEK'],
  ...["DATE '+5000000-01-01'", "TIMESTAMP '2024-01-01 00:00:00.000000001'", 'count(*)', 'sum(u64)', 'points[1]'],
]
const OPERATORS = ['+', '-', '*', '/', '%', '||', '=', '<', 'AND', 'OR', 'LIKE', 'ILIKE', 'IS DISTINCT FROM']
const FUNCTIONS = [
  ...'abs round floor ceil lower length trim substring contains starts_with regexp_matches list_contains'.split(' '),
  ...'year minute date_trunc coalesce nullif intersects count sum min avg median'.split(' '),
]
const CASTS = [
  'BIGINT',
  'DOUBLE',
  'VARCHAR',
  'DATE',
  'TIMESTAMP',
  'DECIMAL(1, 1)',
  'DECIMAL(38, 30)',
  'DECIMAL(76, 50)',
]
const CLAUSES = 'SELECT,DISTINCT,FROM,WHERE,GROUP BY,ALL,HAVING,ORDER BY,DESC,NULLS,LIMIT,AS,CASE,WHEN,END,FILTER,OVER'
const VOCABULARY = [
  ...'( ) [ ] , . :: ; -- /* " *'.split(' '),
  ...[...OPERANDS, ...OPERATORS, ...CLAUSES.split(',')].map(word => ` ${word} `),
]

/** Sound syntax, with no regard to types. */
function drawUntyped(random: Random, depth: number): string {
  if (depth === 0 || random.chance(0.2)) return random.pick(OPERANDS)
  const any = (): string => drawUntyped(random, depth - 1)
  return random.pick([
    () => `(${any()} ${random.pick(OPERATORS)} ${any()})`,
    () => `${random.pick(FUNCTIONS)}(${times(random.pick([1, 1, 2, 2, 3]), any)})`,
    () => `CAST(${any()} AS ${random.pick(CASTS)})`,
    () => `${any()}[${any()}]`,
    () => `(${random.pick(['NOT', '-'])} ${any()})`,
    () => `(${any()} ${random.pick(['IS NULL', `IN (${any()}, ${any()})`, `BETWEEN ${any()} AND ${any()}`])})`,
    () => `CASE WHEN ${random.pick(['flag', any()])} THEN ${any()} ELSE ${any()} END`,
  ])()
}

function drawStatement(random: Random, item: string): string {
  return random.pick([
    `SELECT id AS a, ${item} FROM t`,
    `SELECT id AS a FROM t WHERE ${item}`,
    `SELECT id AS a FROM t WHERE ${item} IS NOT NULL`,
    `SELECT DISTINCT i8 AS a, ${item} FROM t ORDER BY 2 DESC LIMIT 3`,
    `SELECT *, id AS a FROM t ORDER BY ${item} NULLS FIRST`,
    `SELECT flag AS a, ${item}, count(DISTINCT s) FILTER (WHERE i8 > 0) FROM t GROUP BY ALL HAVING max(${item}) IS NOT NULL`,
  ])
}

/** Damaged and ill-typed statements are parsed, bound to a sound file's schema, and run. */
export const sqlText: Target = {
  share: 25,
  checkedShare: 0.1,
  async prepare(random) {
    const t = await open(writeParquet(SCHEMA, drawRows(random, 30), drawLayout(random)))
    const options = { tables: { t }, params: [[1, 'a', null], new Date(0), Uint8Array.of(255)], threads: 1 }
    return random => {
      const typed = (): string => new Expressions(random).of(random.pick(TYPES), 2).ours.replaceAll('part', 's')
      const text = random.chance(0.3)
        ? mutateText(random, drawStatement(random, typed()), VOCABULARY)
        : drawStatement(random, drawUntyped(random, random.between(1, 2)))
      return async () => (await query(text, options)).toArray()
    }
  },
}
