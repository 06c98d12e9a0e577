// A query as plain data, and the way from it to its rows.

import { selectionOf } from '../../src/cli/clauses.js'
import type { ScanOptions } from '../../src/scan/options.js'
import { asc, desc } from '../../src/scan/order-keys.js'
import { begin, type Execution } from '../../src/scan/run.js'
import { Scan } from '../../src/scan/scan.js'
import type { TableInput } from '../../src/scan/table.js'
import { query as sqlQuery } from '../../src/sql/query.js'
import type { Version } from './source.js'

/** What SQL calls the open source. */
export const TABLE_NAME = 'data'

export interface SortKey {
  /** The exact name of a column of the result. It is no path. */
  readonly column: string
  readonly descending: boolean
}

export interface Query {
  /** Joined by commas, they are what `--columns` takes: paths, `*`, and `expression AS name`. */
  readonly columns?: readonly string[]
  readonly filter?: string
  /** Takes the place of `columns` and `filter`. */
  readonly sql?: string
  /** Sorts the result, so it comes after any LIMIT of `sql`. */
  readonly order?: readonly SortKey[]
}

type Readable = Pick<Version, 'table'>

const spellingOf = ({ columns, filter, sql, order = [] }: Query): string =>
  JSON.stringify([columns, filter?.trim(), sql?.trim(), order.map(key => [key.column, key.descending])])

export const isSameQuery = (a: Query, b: Query): boolean => spellingOf(a) === spellingOf(b)

/** All the rows and columns. */
export const scanOf = ({ table }: Readable, options: ScanOptions = {}): Scan => Scan.of(table, options)

async function unsorted(version: Readable, { columns, filter, sql }: Query, options: ScanOptions): Promise<Scan> {
  const whole = scanOf(version, options)
  if (sql !== undefined) return sqlQuery(sql, { tables: { [TABLE_NAME]: whole } })
  await whole.ready()
  const filtered = (rows: Scan): Scan => (filter === undefined ? rows : rows.where(filter))
  if (!columns) return filtered(whole)
  const { selection, added } = selectionOf(whole, columns.join(', '))
  return filtered(added.length > 0 ? whole.select(...added) : whole).select(...selection)
}

function sorted(scan: Scan, order: readonly SortKey[] = []): Scan {
  if (order.length === 0) return scan
  const keys = order.map(({ column, descending }) => (descending ? desc : asc)([column]))
  return (scan.description.steps.slices.length > 0 ? scan.asSource() : scan).orderBy(...keys)
}

/** The rows that the grid shows, in its order. */
export async function resultOf(version: Readable, query: Query, options: ScanOptions = {}): Promise<Scan> {
  return sorted(await unsorted(version, query, options), query.order)
}

/** The first stage of a scan, which reads the source itself. */
function firstStageOf({ description }: Scan): TableInput {
  let stage: TableInput = description
  while (stage.table.input) stage = stage.table.input
  return stage
}

/** What the query reads of the source's files. */
export async function planningOf(version: Readable, query: Query, options: ScanOptions = {}): Promise<Execution> {
  const stage = firstStageOf(await resultOf(version, query, options))
  return begin({ ...stage, options }, stage.request)
}

/** The source's rows that pass the filter or the WHERE, with all its columns. */
export async function matchesOf(version: Readable, query: Query, options: ScanOptions = {}): Promise<Scan> {
  const { predicates } = firstStageOf(await unsorted(version, query, options)).steps
  const whole = scanOf(version, options).description
  return new Scan({ ...whole, steps: { ...whole.steps, predicates } })
}
