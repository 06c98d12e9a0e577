// Names and queries, spelled as SQL.

import { DEFAULT_LIMITS } from '../../src/base/limits.js'
import { faultOfName, itemsOf } from '../../src/cli/lists.js'
import { Tokens } from '../../src/expr/tokens.js'
import { lookUp, namesOf } from '../../src/schema/lookup.js'
import { quoteName } from '../../src/schema/path.js'
import { StatementParser } from '../../src/sql/statement.js'
import { type Query, scanOf, TABLE_NAME } from './query.js'
import type { Version } from './source.js'

/** The parser knows which words are its own. */
function isBare(name: string): boolean {
  if (!/^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u.test(name)) return false
  try {
    return new StatementParser(name, 'a name', DEFAULT_LIMITS).expression().op === 'column'
  } catch {
    return false
  }
}

/** With quotes only where they are needed. */
export const sqlPath = (...names: readonly string[]): string =>
  names.map(name => (isBare(name) ? name : quoteName(name))).join('.')

/** A list of columns takes a name with spaces as it is, and SQL does not. */
function selectListOf(version: Version, columns: readonly string[]): string {
  const { fields, caseSensitive } = version.table
  const items = itemsOf(columns.join(', ')).map(item => {
    const path = item.trim()
    if (isBare(path) || faultOfName(scanOf(version), path)) return item
    return item.replace(path, () => sqlPath(...namesOf(lookUp(fields, path, caseSensitive))))
  })
  return items.join(',')
}

/** The columns, the filter and the order as a statement, with a clause on each line. */
export function sqlOf(version: Version, { columns, filter, order = [] }: Omit<Query, 'sql'>): string {
  const keys = order.map(({ column, descending }) => sqlPath(column) + (descending ? ' DESC' : ''))
  const clauses = [
    `SELECT ${columns ? selectListOf(version, columns) : '*'}`,
    `FROM ${TABLE_NAME}`,
    filter !== undefined && `WHERE ${filter.trim()}`,
    keys.length > 0 && `ORDER BY ${keys.join(', ')}`,
  ]
  return clauses.filter(Boolean).join('\n')
}

/** What follows EXPLAIN, with each character at its own place. Undefined for any other statement. */
export function explainedBy(sql: string): string | undefined {
  const { keyword, start, end } = new Tokens(sql, 'the query').current
  return keyword === 'EXPLAIN' ? sql.slice(0, start).padEnd(end) + sql.slice(end) : undefined
}
