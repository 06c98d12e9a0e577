import { fstatSync } from 'node:fs'
import { InvalidArgumentError } from '../base/errors.js'
import { DEFAULT_LIMITS } from '../base/limits.js'
import type { IcebergTable, Snapshot } from '../iceberg/index.js'
import type { FileSchema, Scan, ScanStats, SchemaNode } from '../index.js'
import { storedFields } from '../schema/stored-field.js'
import { aggregateOf, checkEscaping, type Flags, scanOf } from './flags.js'
import { type ArrowFlags, type FormatName, scanAsArrow } from './formats.js'
import { print, printStats } from './output.js'
import { batchSizeFor, columnNames, formatFor, formatOf, printBatches } from './print-rows.js'
import { Reporter } from './reporter.js'
import { rowInterface } from './row-interface.js'
import { openSources } from './sources.js'
import { openTableSource } from './table-source.js'
import { escapeControlsInLines } from './terminal-text.js'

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
function snapshotColumns(table: IcebergTable, withSummary: boolean): Record<string, unknown[]> {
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

/** Runs `job` on the scan that the flags describe, then prints the figures if they were asked for. */
async function withScan(
  operands: readonly string[],
  flags: Flags,
  batchSize: number | undefined,
  job: (scan: Scan) => Promise<void>,
): Promise<void> {
  let figures: ScanStats | undefined
  const source = await openSources(operands, flags)
  // Rows in a pipe may well be on their way to the same terminal.
  const isQuiet = flags.select === undefined && !fstatSync(process.stdout.fd).isFile()
  const reporter = new Reporter(isQuiet, false)
  const onStats = (stats: ScanStats): void => {
    figures = stats
    reporter.erase()
  }
  await job(scanOf(source, flags, { batchSize, onStats, onProgress: reporter.scanProgress }))
  if (flags.stats) printStats(figures)
}

/** The flags of a command that has formats of its own. */
type FlagsWith<Format> = Omit<Flags, 'format'> & { readonly format?: Format }

async function catArrow(operands: readonly string[], flags: Flags & ArrowFlags): Promise<void> {
  if (process.stdout.isTTY)
    throw new InvalidArgumentError('Arrow is binary: send it to a file or a pipe, not a terminal')
  return withScan(operands, flags, undefined, async scan => {
    for await (const message of scanAsArrow('arrows', scan, flags)) await print(message)
  })
}

export function cat(
  operands: readonly string[],
  { format, ...flags }: FlagsWith<FormatName | 'arrow'> & ArrowFlags,
): Promise<void> {
  checkEscaping(format ?? 'jsonl', flags)
  return format === 'arrow' ? catArrow(operands, flags) : catText(operands, { ...flags, format })
}

function catText(operands: readonly string[], flags: Flags): Promise<void> {
  return withScan(operands, flags, batchSizeFor(flags), scan =>
    printBatches(columnNames(scan.schema), scan.batches({ reuse: true }), flags),
  )
}

export function agg(operands: readonly string[], flags: Flags): Promise<void> {
  checkEscaping(formatOf(flags), flags)
  const { aggregate = {}, groupBy } = aggregateOf(flags)
  return withScan(operands, flags, undefined, async scan => {
    const result = await scan.aggregated({ aggregate, groupBy })
    await printBatches(result.names, result.batches(), flags)
  })
}

export async function sql([text]: readonly string[], flags: Flags): Promise<void> {
  const [{ scanOfStatement }, { StatementParser }] = await Promise.all([
    import('../sql/query.js'),
    import('../sql/statement.js'),
  ])
  const statement = new StatementParser(text, 'the query', DEFAULT_LIMITS).statement()
  return withScan(statement.from.locations, flags, batchSizeFor(flags), async source => {
    const scan = await scanOfStatement(statement, source, {})
    await printBatches(columnNames(scan.schema), scan.batches({ reuse: true }), flags)
  })
}

/** A report is made safe for a terminal even in a pipe, since it may reach one through `head` or `grep`. */
const printReport = (text: string): Promise<void> => print(`${escapeControlsInLines(text)}\n`)

export async function explain(operands: readonly string[], flags: Flags): Promise<void> {
  const plan = await scanOf(await openSources(operands, flags), flags, {}).explain(aggregateOf(flags))
  await printReport(flags.format === 'json' ? JSON.stringify(plan) : String(plan))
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
  const columns = snapshotColumns(await openTableSource([operand], flags), formatOf(flags) !== 'table')
  const format = formatFor(Object.keys(columns), flags)
  await print(format.rows(Object.values(columns), columns.snapshot_id.length) + format.end())
}
