import { fstatSync } from 'node:fs'
import { InvalidArgumentError } from '../base/errors.js'
import type { DeltaTable } from '../delta/index.js'
import type { IcebergTable, Snapshot } from '../iceberg/index.js'
import { count, type FileSchema, type Scan, type ScanOptions, type ScanStats, type SchemaNode } from '../index.js'
import { storedFields } from '../schema/stored-field.js'
import { checkEscaping, type Flags, refuseFlags } from './flags.js'
import { type ArrowFlags, type FormatName, scanAsArrow } from './formats.js'
import { outputEnded, print, usePager, withStats } from './output.js'
import { batchSizeFor, columnNames, formatFor, formatOf, printBatches } from './print-rows.js'
import { type Query, queryOf, scanOf } from './query.js'
import { Reporter } from './reporter.js'
import { rowInterface } from './row-interface.js'
import { openSources } from './sources.js'
import { openTableSource } from './table-source.js'
import { escapeControlsInLines } from './terminal-text.js'

const DEFAULT_TERMINAL_ROWS = 24

function nodeAsJson({ name, repetition, element, logicalType, children }: SchemaNode): object {
  const { type, typeLength, fieldId } = element
  const length = type === 'FIXED_LEN_BYTE_ARRAY' ? typeLength : undefined
  return {
    name,
    repetition,
    type,
    typeLength: length,
    logicalType,
    fieldId,
    children: type ? undefined : children.map(nodeAsJson),
  }
}

/** The tree as it is stored. What a node lacks is left out. */
const schemaAsJson = ({ name, root }: FileSchema): object => ({ name, children: root.children.map(nodeAsJson) })

// A table's snapshots as columns to print.
function countOf({ summary }: Snapshot, key: string): bigint | null {
  return /^\d+$/.test(summary[key] ?? '') ? BigInt(summary[key]) : null
}

/** Oldest first. The whole summary is too wide for a table, which has only its main counts. */
function icebergSnapshots(table: IcebergTable, withSummary: boolean): Record<string, unknown[]> {
  const snapshots = table.snapshots.toSorted((a, b) => a.timestampMs - b.timestampMs)
  const refs = new Map<bigint, string[]>()
  for (const [name, { snapshotId }] of Object.entries(table.refs))
    refs.set(snapshotId, [...(refs.get(snapshotId) ?? []), name])
  return {
    snapshot_id: snapshots.map(({ id }) => id),
    parent_id: snapshots.map(({ parentId }) => parentId ?? null),
    sequence_number: snapshots.map(({ sequenceNumber }) => sequenceNumber),
    committed_at: snapshots.map(({ timestampMs }) => new Date(timestampMs).toJSON()),
    operation: snapshots.map(({ summary }) => summary.operation ?? null),
    schema_id: snapshots.map(({ schemaId }) => schemaId ?? null),
    refs: snapshots.map(({ id }) => refs.get(id)?.sort() ?? []),
    added_records: snapshots.map(snapshot => countOf(snapshot, 'added-records')),
    total_records: snapshots.map(snapshot => countOf(snapshot, 'total-records')),
    ...(withSummary && { summary: snapshots.map(({ summary }) => summary) }),
  }
}

/** A commit's other figures are whatever its writer chose, so they are only in the summary. */
async function deltaSnapshots(table: DeltaTable, withSummary: boolean): Promise<Record<string, unknown[]>> {
  const { summaryOf } = await import('../delta/inventory.js')
  const commits = await table.history()
  return {
    snapshot_id: commits.map(({ version }) => version),
    committed_at: commits.map(({ timestampMs }) => new Date(timestampMs).toJSON()),
    operation: commits.map(({ operation }) => operation ?? null),
    ...(withSummary && { summary: commits.map(summaryOf) }),
  }
}

/** Runs `job` with the options for its scan, then prints the figures if they were asked for. */
async function reporting(
  flags: Flags,
  batchSize: number | undefined,
  job: (options: ScanOptions) => Promise<void>,
  printsRows = flags.select === undefined,
): Promise<void> {
  let figures: ScanStats | undefined
  // Rows in a pipe may well be on their way to the same terminal.
  const isQuiet = printsRows && !fstatSync(process.stdout.fd).isFile()
  const reporter = new Reporter(isQuiet, false)
  const onStats = (stats: ScanStats): void => {
    figures = stats
    reporter.erase()
  }
  await withStats(flags, () => figures, job({ batchSize, onStats, onProgress: reporter.scanProgress }))
}

/** The flags of a command that has formats of its own. */
type FlagsWith<Format> = Omit<Flags, 'format'> & { readonly format?: Format }

type RowFlags = FlagsWith<FormatName | 'arrow'> & ArrowFlags

const printScan = (scan: Scan, flags: Flags): Promise<void> =>
  printBatches(columnNames(scan.schema), scan.batches({ reuse: true }), flags)

/** `scanWith` is called once the flags are known to be sound. */
function printRows({ format, ...others }: RowFlags, scanWith: (options: ScanOptions) => Promise<Scan>): Promise<void> {
  checkEscaping(format ?? 'jsonl', others)
  if (format !== 'arrow') {
    const flags = { ...others, format }
    return reporting(flags, batchSizeFor(flags), async options => printScan(await scanWith(options), flags))
  }
  if (process.stdout.isTTY)
    throw new InvalidArgumentError('Arrow is binary: send it to a file or a pipe, not a terminal')
  return reporting(others, undefined, async options => {
    for await (const message of scanAsArrow('arrows', await scanWith(options), others)) await print(message)
  })
}

export function cat(operands: readonly string[], { format, ...flags }: RowFlags): Promise<void> {
  return printRows({ ...flags, format }, async options => scanOf(await openSources(operands, flags), flags, options))
}

/** A few rows are printed as `head` prints lines, with no pager to quit. */
export function head(operands: readonly string[], flags: RowFlags & { readonly limit: number }): Promise<void> {
  if (flags.limit <= (process.stdout.rows || DEFAULT_TERMINAL_ROWS)) usePager(false)
  return cat(operands, flags)
}

export function countRows(operands: readonly string[], flags: Flags): Promise<void> {
  async function job(options: ScanOptions): Promise<void> {
    const scan = await scanOf(await openSources(operands, flags), flags, options)
    const { rows } = await scan.aggregate({ rows: count() })
    await print(`${rows}\n`)
  }
  return reporting(flags, undefined, job, false)
}

export function agg(operands: readonly string[], flags: Flags): Promise<void> {
  checkEscaping(formatOf(flags), flags)
  return reporting(flags, undefined, async options => {
    const { scan, request } = await queryOf(await openSources(operands, flags), flags, options)
    if (!request) return printScan(scan, flags)
    const result = await scan.aggregated(request)
    await printBatches(result.names, result.batches(), flags)
  })
}

/** A report is made safe for a terminal even in a pipe, since it may reach one through `head` or `grep`. */
const printReport = (text: string): Promise<void> => print(`${escapeControlsInLines(text)}\n`)

async function printPlan({ scan, request }: Query, isJson: boolean): Promise<void> {
  const plan = await scan.explain(request)
  await printReport(isJson ? JSON.stringify(plan) : String(plan))
}

export async function explain(operands: readonly string[], flags: Flags): Promise<void> {
  await printPlan(await queryOf(await openSources(operands, flags), flags, {}), flags.format === 'json')
}

export async function sql(text: string, { format, ...flags }: RowFlags): Promise<void> {
  const { scanOfStatement, statementOf } = await import('./clauses.js')
  const statement = statementOf(text, flags)
  const { threads, pushdown } = flags
  const scanWith = async (options: ScanOptions): Promise<Scan> =>
    scanOfStatement(statement, await openSources(statement.from.locations, flags), {
      signal: outputEnded,
      ...options,
      threads,
      pushdown,
    })
  if (!statement.isExplain) return printRows({ ...flags, format }, scanWith)
  refuseFlags(flags, ['stats', 'escapeFormulas'], 'does not apply to EXPLAIN')
  if (format && !/^(table|jsonl?)$/.test(format))
    throw new InvalidArgumentError(`EXPLAIN prints text, or with --format json JSON, but not ${format}`)
  await printPlan({ scan: await scanWith({}) }, format === 'json' || format === 'jsonl')
}

export async function schema(
  operands: readonly string[],
  { format, ...flags }: FlagsWith<'text' | 'typescript' | 'json'>,
): Promise<void> {
  const { schema } = (await openSources(operands, flags)).scan()
  if (format === 'json') return printReport(JSON.stringify(schemaAsJson(schema)))
  await (format === 'typescript' ? print(rowInterface(storedFields(schema))) : printReport(String(schema)))
}

export async function snapshots(operand: string, flags: Flags): Promise<void> {
  checkEscaping(formatOf(flags), flags)
  const { format: kind, table } = await openTableSource([operand], flags)
  const withSummary = formatOf(flags) !== 'table'
  const columns = kind === 'delta' ? await deltaSnapshots(table, withSummary) : icebergSnapshots(table, withSummary)
  const format = formatFor(Object.keys(columns), flags)
  await print(format.rows(Object.values(columns), columns.snapshot_id.length) + format.end())
}
