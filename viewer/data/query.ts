// A query as plain data, and the way from it to its rows.

import { selectionOf } from '../../src/cli/clauses.js'
import type { ScanOptions } from '../../src/scan/options.js'
import { asc, desc } from '../../src/scan/order-keys.js'
import { begin, type Execution } from '../../src/scan/run.js'
import { Scan } from '../../src/scan/scan.js'
import type { Table, TableInput } from '../../src/scan/table.js'
import { query as sqlQuery } from '../../src/sql/query.js'
import { heldTableOf } from './held-rows.js'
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

/** The order after a click on a header: ascending, then descending, then none. Other keys stay only if `isAdded`. */
export function toggled(order: readonly SortKey[], column: string, isAdded: boolean): SortKey[] {
  const kept = isAdded ? order : order.filter(key => key.column === column)
  if (!kept.some(key => key.column === column)) return [...kept, { column, descending: false }]
  return kept.flatMap(key => (key.column !== column ? key : key.descending ? [] : { column, descending: true }))
}

function sorted(scan: Scan, order: readonly SortKey[] = []): Scan {
  if (order.length === 0) return scan
  const keys = order.map(({ column, descending }) => (descending ? desc : asc)([column]))
  return (scan.description.steps.slices.length > 0 ? scan.asSource() : scan).orderBy(...keys)
}

/** The query as a scan that has read no rows, for its columns, its faults and its plan. */
export async function plannedOf(version: Readable, query: Query, options: ScanOptions = {}): Promise<Scan> {
  return sorted(await unsorted(version, query, options), query.order)
}

interface ResultOptions extends ScanOptions {
  /** In place of the table's own. */
  readonly values?: Table['values']
}

/** For each table, the last query's result, if that had to be computed. */
const held = new WeakMap<Table, { readonly sql: string | undefined; readonly table: Table }>()

/**
 * The rows that the grid shows, in its order. Groups and distinct rows come in no particular order, so they are computed
 * here, once, and every reader gets the same ones. So are the rows of a LIMIT that are to be sorted.
 */
export async function resultOf(
  version: Readable,
  query: Query,
  { values, ...options }: ResultOptions = {},
): Promise<Scan> {
  const { sql, order = [] } = query
  const valued = (table: Table): Readable => ({ table: values ? { ...table, values } : table })
  await version.table.ready?.()
  const scan = await unsorted(valued(version.table), query, options)
  options.signal?.throwIfAborted()
  if (held.get(version.table)?.sql !== sql) held.delete(version.table)
  const { table, steps } = scan.description
  if (!table.input && (steps.slices.length === 0 || order.length === 0)) return sorted(scan, order)
  const kept = (): Table | undefined => {
    const last = held.get(version.table)
    return last?.sql === sql ? last?.table : undefined
  }
  const computed = kept() ?? { ...(await heldTableOf(scan)), values: version.table.values }
  options.signal?.throwIfAborted()
  // Another reader may have computed it meanwhile.
  const result = { sql, table: kept() ?? computed }
  held.set(version.table, result)
  return sorted(scanOf(valued(result.table), options), order)
}

/** The first stage of a scan, which reads the source itself. */
function firstStageOf({ description }: Scan): TableInput {
  let stage: TableInput = description
  while (stage.table.input) stage = stage.table.input
  return stage
}

/** What the query reads of the source's files. */
export async function planningOf(version: Readable, query: Query, options: ScanOptions = {}): Promise<Execution> {
  const stage = firstStageOf(await plannedOf(version, query, options))
  return begin({ ...stage, options }, stage.request)
}

/** The source's rows that pass the filter or the WHERE, with all its columns. */
export async function matchesOf(version: Readable, query: Query, options: ScanOptions = {}): Promise<Scan> {
  const { predicates } = firstStageOf(await unsorted(version, query, options)).steps
  const whole = scanOf(version, options).description
  return new Scan({ ...whole, steps: { ...whole.steps, predicates } })
}
