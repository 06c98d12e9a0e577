// From the command's flags to a query. Those that only name columns need no SQL, whose code is then not loaded.

import { InvalidArgumentError } from '../base/errors.js'
import type { Scan, ScanOptions } from '../index.js'
import type { AggregateRequest } from '../scan/aggregate/functions.js'
import type { Path } from '../schema/path.js'
import { type Flags, refuseFlags, type Scannable } from './flags.js'
import { faultOfName, itemsOf, plainAggregates } from './lists.js'
import { outputEnded } from './output.js'

const loadClauses = (): Promise<typeof import('./clauses.js')> => import('./clauses.js')

const SLICES = ['offset', 'limit', 'tail'] as const

const areColumns = (scan: Scan, paths: readonly Path[]): boolean => !paths.some(path => faultOfName(scan, path))

const namesIn = (list: string): string[] => itemsOf(list).map(name => name.trim())

async function filteredRows(source: Scannable, flags: Flags, options: ScanOptions): Promise<Scan> {
  const { columns, threads, pushdown, where = [] } = flags
  const scan = source.scan({ signal: outputEnded, ...options, threads, pushdown })
  const filtered = (rows: Scan): Scan => where.reduce((rest, filter) => rest.where(filter), rows)
  if (columns === undefined) return filtered(scan)
  const names = namesIn(columns)
  if (areColumns(scan, names)) return filtered(scan).select(...names)
  const { selection, added } = (await loadClauses()).selectionOf(scan, columns)
  // As in SQL, a filter can name a computed column, unless a stored one has that name.
  return filtered(added.length > 0 ? scan.select(...added) : scan).select(...selection)
}

const sliced = (rows: Scan, flags: Flags): Scan =>
  SLICES.reduce((scan, slice) => (flags[slice] === undefined ? scan : scan[slice](flags[slice])), rows)

/** The filter applies first, then `--distinct`, the order, the sample, the offset, the limit and the tail. */
export async function scanOf(source: Scannable, flags: Flags, options: ScanOptions): Promise<Scan> {
  const rows = await filteredRows(source, flags, options)
  let scan = flags.distinct ? rows.distinct() : rows
  if (flags.orderBy !== undefined) scan = (await loadClauses()).ordered(scan, flags.orderBy, rows)
  const { sample, seed } = flags
  if (sample === undefined) refuseFlags(flags, ['seed'], 'applies only with --sample')
  return sliced(sample === undefined ? scan : scan.sample(sample, { seed }), flags)
}

const ROW_FLAGS = ['where', 'columns', 'distinct', 'sample', 'seed', ...SLICES] as const

/** The result of `--sql`, whose FROM is only a name for the source. `--order-by` sorts it, after any LIMIT. */
export async function scanOfSql(source: Scannable, flags: Flags, options: ScanOptions): Promise<Scan> {
  refuseFlags(flags, ROW_FLAGS, 'cannot go with --sql; put it in the query')
  const { sql = '', orderBy, threads, pushdown } = flags
  const { ordered, scanOfStatement, statementOf } = await loadClauses()
  const statement = statementOf(sql, flags)
  const { from, tokens, isExplain } = statement
  if (isExplain) throw new InvalidArgumentError('--sql takes a SELECT; marquet sql takes EXPLAIN')
  if (!/^\w+$/.test(from.locations.join()))
    throw tokens.errorAt(from.start, 'with --sql, FROM takes a plain name, such as t, which stands for the inputs')
  const result = await scanOfStatement(statement, source, { signal: outputEnded, ...options, threads, pushdown })
  if (orderBy === undefined) return result
  const rows = result.description.steps.slices.length > 0 ? result.asSource() : result
  return ordered(rows, orderBy, rows)
}

function plainRequest(scan: Scan, { select, groupBy }: Flags): AggregateRequest | undefined {
  const aggregate = select === undefined ? {} : plainAggregates(select)
  const keys = groupBy === undefined ? undefined : namesIn(groupBy)
  const paths = [...(keys ?? []), ...Object.values(aggregate ?? {}).flatMap(({ column }) => (column as string) ?? [])]
  return aggregate && areColumns(scan, paths) ? { aggregate, groupBy: keys } : undefined
}

/** With a request, the result is those aggregates of the scan's rows. */
export interface Query {
  readonly scan: Scan
  readonly request?: AggregateRequest
}

const AFTER_GROUPS = ['having', 'orderBy', ...SLICES] as const

function isGrouped(flags: Flags): boolean {
  const hasGroups = flags.select !== undefined || flags.groupBy !== undefined
  if (hasGroups) refuseFlags(flags, ['distinct'], 'applies only to rows; for aggregates, there is count(DISTINCT x)')
  else refuseFlags(flags, ['having'], 'applies only with --select or --group-by')
  if (hasGroups) refuseFlags(flags, ['sample', 'seed'], 'applies only to rows')
  return hasGroups
}

/** With aggregates, the order and the slices are those of the groups. */
export async function queryOf(source: Scannable, flags: Flags, options: ScanOptions): Promise<Query> {
  if (!isGrouped(flags)) return { scan: await scanOf(source, flags, options) }
  const scan = await filteredRows(source, flags, options)
  const request = AFTER_GROUPS.every(name => flags[name] === undefined) && plainRequest(scan, flags)
  return request ? { scan, request } : { scan: sliced(await (await loadClauses()).grouped(scan, flags), flags) }
}
