// `query`: from SQL text to a scan.

import { invalidArgument, isObject, optionsOf, refuseSurplus, showArgument } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { limitsOf } from '../base/limits.js'
import type { Interpolated } from '../compute/expr.js'
import { open } from '../dataset/dataset.js'
import { checkOpenOptions, type OpenOptions } from '../dataset/options.js'
import type { TextFormat } from '../import/formats.js'
import type { TableFormat } from '../io/folder-rules.js'
import { remoteOptionsOf } from '../io/remote/options.js'
import { SCAN_CHECKS, type ScanOptions } from '../scan/options.js'
import { Scan } from '../scan/scan.js'
import { suggestion } from '../schema/nearest-name.js'
import { onlyTable, openAs, openEither, textFormatsOf } from '../table-formats/recognise.js'
import type { Retyped } from '../vector/value-types.js'
import { scanFor } from './plan.js'
import { type Statement, StatementParser, withUrlsMasked } from './statement.js'

/**
 * What a query can read: a dataset, a table or a scan. Of a scan, it sees only the rows and columns that the scan gives. The query's
 * filter and columns are pushed down through that scan, unless it has an order, a slice or a pruned struct.
 */
export type Queryable = Scan<unknown, unknown> | { scan(options: ScanOptions): Scan<unknown, unknown> }

/** What a query reads, and how it runs. An option of scans that is given here replaces that of a scan among `tables`. */
export interface QueryOptions extends ScanOptions {
  /** The sources, by the names that `FROM` uses. With this, `FROM` can name nothing else, so a query cannot open a file or a URL. */
  readonly tables?: Readonly<Record<string, Queryable>>
  /**
   * The values of the parameters: an object for `$name`, or an array for `$1` and `?`. A parameter is a value, and never text of the query.
   * A list can stand for all the items of an `IN ($ids)`.
   */
  readonly params?: Readonly<Record<string, Interpolated>> | readonly Interpolated[]
  /** How to open the files or the table that FROM names, where there are no `tables`. */
  readonly open?: OpenOptions
}

const isQueryable = (value: unknown): value is Queryable =>
  value instanceof Scan || (isObject(value) && typeof value.scan === 'function')

const checkOptions = optionsOf<QueryOptions>({
  ...SCAN_CHECKS,
  tables(name, tables) {
    if (!isObject(tables) || tables instanceof Map) throw invalidArgument(name, 'a plain object', tables)
    for (const [key, table] of Object.entries(tables))
      if (!isQueryable(table)) throw invalidArgument(`${name}.${key}`, 'a dataset, a table or a scan', table)
  },
  params(name, params) {
    if (typeof params !== 'object' || params === null) throw invalidArgument(name, 'an object or an array', params)
  },
  open: checkOpenOptions,
})

function tableFor(
  { from: { locations, start }, tokens }: Statement,
  tables: Readonly<Record<string, Queryable>>,
): Queryable {
  const names = Object.keys(tables)
  const wanted = locations.length === 1 ? locations[0] : undefined
  const name = names.find(own => own === wanted) ?? names.find(own => own.toLowerCase() === wanted?.toLowerCase())
  if (name !== undefined) return tables[name]
  const nearest = suggestion(names, locations[0])
  throw tokens.errorAt(
    start,
    `there is no table ${showArgument(locations.map(withUrlsMasked).join(', ').slice(0, 100))}${nearest}`,
  )
}

const STORED_OPTIONS = ['fileNameColumn', 'rowNumberColumn'] as const

async function openText(
  locations: readonly string[],
  formats: readonly TextFormat[],
  options: OpenOptions,
): Promise<Queryable> {
  const given = STORED_OPTIONS.find(name => options[name])
  if (given) throw new InvalidArgumentError(`options.open.${given} does not apply to CSV or JSON`)
  const { readText } = await import('../import/dataset.js')
  return readText(
    locations.map((source, i) => ({ source, formatOf: () => formats[i] })),
    options,
  )
}

function openFrom(locations: readonly string[], options: OpenOptions): Promise<Queryable> {
  const formats = textFormatsOf(locations)
  if (formats) return openText(locations, formats, options)
  const { limits, signal } = options
  const table = (format: TableFormat): Promise<Queryable> => openAs(format, onlyTable(locations), options)
  return openEither(
    locations,
    { ...remoteOptionsOf(options), limits, signal },
    { table, files: () => open(locations, options) },
  )
}

function scanOf(source: Queryable, options: ScanOptions): Scan {
  if (!(source instanceof Scan)) return source.scan(options) as Scan
  // A scan keeps its steps, and the options that are not given.
  const { table, steps, options: own } = source.description
  const given = Object.entries(options).filter(([, value]) => value !== undefined)
  const fresh = Scan.of(table, { ...own, ...Object.fromEntries(given) }).description
  const { pushdown, batchSize } = fresh.steps
  return new Scan({ ...fresh, steps: { ...steps, pushdown, batchSize } })
}

/** The scan that a statement makes of what its FROM names. */
export function scanOfStatement(statement: Statement, source: Queryable, options: ScanOptions): Promise<Scan> {
  const { alias, locations } = statement.from
  return scanFor(statement, scanOf(source, options), alias === undefined ? locations : [alias])
}

/**
 * Reads a `SELECT` over one table, and gives its result as a scan. No row is read until that scan runs, and its later steps can use the
 * names of the result's columns. `Row` types the rows, and is not checked.
 *
 * A fault in the text rejects the promise. The message points at its place, and masks the login and the query string of any URL.
 */
export async function query<Row = Record<string, unknown>>(
  text: string,
  options: QueryOptions = {},
): Promise<Scan<Row, Row & Retyped>> {
  refuseSurplus('query', arguments, 2)
  if (typeof text !== 'string') throw invalidArgument('the query', 'text', text)
  checkOptions('options', options)
  const { tables, params, open: opening, ...running } = options
  // A service whose tables are missing must not fall back on its disk.
  if ('tables' in options && !tables) throw invalidArgument('options.tables', 'a plain object', tables)
  const statement = new StatementParser(text, 'the query', limitsOf(opening?.limits), params).statement()
  if (statement.isExplain) throw new InvalidArgumentError('leave out EXPLAIN, and call explain() on the result')
  const source = tables
    ? tableFor(statement, tables)
    : await openFrom(statement.from.locations, { signal: running.signal, ...opening })
  return (await scanOfStatement(statement, source, running)) as Scan<Row> as Scan<Row, Row & Retyped>
}
