// Deletes and overwrites, by copy on write: a file with matching rows is dropped, or rewritten without them.

import { invalidArgument, oneOf, optionsOf } from '../../../base/arguments.js'
import { InvalidArgumentError } from '../../../base/errors.js'
import type { Expr } from '../../../compute/expr.js'
import type { Predicate } from '../../../expr/predicate.js'
import type { RowSource } from '../../../write/input/source.js'
import type { ContentFile } from '../../manifests/content-file.js'
import type { TableParts } from '../../parts.js'
import type { SnapshotFile } from '../../plan/snapshot-table.js'
import { despiteExpiry, discardFiles } from '../cleanup.js'
import { checkWritable, refresh } from '../commit/commit.js'
import { writeDataFiles } from '../data-files.js'
import { anIdempotencyKey, hasKey } from '../idempotency.js'
import { checkNotExpired } from './conflicts.js'
import { type Choice, REWRITE_CHECKS, Rewrite, type RewriteOptions, type RewritePlan, sumOf } from './rewrite.js'
import { SnapshotReader } from './snapshot-reader.js'

/** Which rows an overwrite replaces, and how it runs. */
export interface OverwriteOptions extends RewriteOptions {
  /**
   * The rows to replace, as `scan.where` takes them. Leave the key out to replace all. `undefined` or an empty filter
   * is an error, so that a slip cannot empty the table.
   */
  readonly where?: Predicate | Expr | string
  /**
   * What to do with new rows for which `where` is not true. `refuse`, the default, fails, since they often mean that
   * the filter is wrong. `append` adds them too.
   */
  readonly otherRows?: 'refuse' | 'append'
  /** Makes the overwrite safe to repeat, as {@link AppendOptions.idempotencyKey} does for an append. */
  readonly idempotencyKey?: string
}

const checkDeleteOptions = optionsOf<RewriteOptions>(REWRITE_CHECKS)

const checkOverwriteOptions = optionsOf<OverwriteOptions>({
  where: () => {},
  otherRows: oneOf('refuse', 'append'),
  idempotencyKey: anIdempotencyKey,
  ...REWRITE_CHECKS,
})

/** A filter that is missing, or made of an empty list of conditions, is more often a slip than a wish to lose every row. */
function filterOf(base: SnapshotReader, where: unknown): Predicate {
  const advice = "to remove every row, give the filter 'true'"
  if (where === undefined || where === null)
    throw invalidArgument('the filter', `SQL text, a predicate or an expression (${advice})`, where)
  const filter = base.parse(where)
  if (filter.op === 'and' && filter.operands?.length === 0)
    throw new InvalidArgumentError(`the filter is an and() of no conditions; ${advice}`)
  return filter
}

async function choose(base: SnapshotReader, filter: Predicate | undefined): Promise<Choice> {
  const seen: SnapshotFile[] = []
  for await (const file of base.files(filter)) seen.push(file)
  const matches = await base.count(seen, filter)
  const deletedRows = sumOf(seen, file => matches.get(file))
  const isProven = (file: SnapshotFile): boolean => file.filter.length === 0
  // Files are removed by their paths, so all the entries of one that was added twice go together.
  const paths = new Set(seen.filter(file => matches.get(file) || isProven(file)).map(({ entry }) => entry.path))
  const removed = deletedRows > 0 ? seen.filter(({ entry }) => paths.has(entry.path)) : []
  const live = await base.count(removed.filter(file => !isProven(file)))
  const keptRows = new Map(Array.from(live, ([file, rows]) => [file, rows - (matches.get(file) as number)]))
  return { base, filter, seen, removed, keptRows, deletedRows }
}

/** The plan is made on the caller's own version of the table, since that is what the caller means to change. */
async function prepare(base: SnapshotReader, filter: Predicate | undefined, latest: TableParts): Promise<Rewrite> {
  async function planFor(current: TableParts): Promise<Rewrite> {
    checkNotExpired(base.table, current)
    return Rewrite.of(await choose(base, filter), current)
  }
  return despiteExpiry(latest, planFor, base.options.signal)
}

async function prepareDelete(table: TableParts, where: unknown, options: RewriteOptions): Promise<Rewrite> {
  checkDeleteOptions('options', options)
  await checkWritable(table, options.signal)
  const base = new SnapshotReader(table, options)
  return prepare(base, filterOf(base, where), await refresh(table, options.signal))
}

/** What `deleteRows` would do now. It changes nothing. */
export async function planDelete(
  table: TableParts,
  where: unknown,
  options: RewriteOptions = {},
): Promise<RewritePlan> {
  return (await prepareDelete(table, where, options)).plan
}

export async function deleteRows(table: TableParts, where: unknown, options: RewriteOptions = {}): Promise<TableParts> {
  const rewrite = await prepareDelete(table, where, options)
  options.onPlan?.(rewrite.plan)
  return rewrite.commit(options)
}

/** A row outside the filter suggests the wrong filter, and would be added once more by each repeat of the overwrite. */
async function checkAllMatch(base: SnapshotReader, files: readonly ContentFile[], filter: Predicate): Promise<void> {
  const rows = sumOf(files, file => file.recordCount)
  const others = rows - (await base.countNew(files, filter))
  if (others === 0) return
  const reason = `the filter is not true of ${others} of the ${rows} new rows; to add them even so, give otherRows: 'append'`
  throw new InvalidArgumentError(reason, { file: base.table.name })
}

export async function overwrite<Row>(
  table: TableParts,
  source: RowSource<Row>,
  options: OverwriteOptions = {},
): Promise<TableParts> {
  checkOverwriteOptions('options', options)
  const { otherRows = 'refuse', idempotencyKey, signal, threads, onPlan, onProgress } = options
  await checkWritable(table, signal)
  const base = new SnapshotReader(table, options)
  const filter = 'where' in options ? filterOf(base, options.where) : undefined
  const latest = await refresh(table, signal)
  if (hasKey(latest.metadata, idempotencyKey)) return latest
  const rewrite = await prepare(base, filter, latest)
  onPlan?.(rewrite.plan)
  const report = ({ rows }: { rows: number }): void => onProgress?.({ rows, totalRows: undefined })
  const appended = await writeDataFiles(table, source, { signal, threads, onProgress: report })
  try {
    if (filter && otherRows === 'refuse') await checkAllMatch(base, appended, filter)
  } catch (error) {
    await discardFiles(table.storage, appended)
    throw error
  }
  return rewrite.commit(options, appended)
}
