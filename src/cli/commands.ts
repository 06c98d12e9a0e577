import { fstatSync } from 'node:fs'
import type { ArrowOptions } from '../arrow/index.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { Scan, ScanStats } from '../index.js'
import { lookUp, namesOf } from '../schema/lookup.js'
import { storedFields } from '../schema/stored-field.js'
import { aggregateOf, checkEscaping, type Flags, scanOf } from './flags.js'
import type { FormatName } from './formats.js'
import { print, printStats } from './output.js'
import { batchSizeFor, formatFor, formatOf, printBatches, printRows } from './print-rows.js'
import { Reporter } from './reporter.js'
import { rowInterface } from './row-interface.js'
import { schemaAsJson } from './schema-json.js'
import { snapshotColumns } from './snapshots.js'
import { openSources } from './sources.js'
import { openTableSource } from './table-source.js'
import { escapeControlsInLines } from './terminal-text.js'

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

interface ArrowFlags {
  readonly arrowDictionaries?: boolean
  readonly int96Unit?: ArrowOptions['int96Unit']
}

async function catArrow(operands: readonly string[], flags: Flags & ArrowFlags): Promise<void> {
  if (process.stdout.isTTY)
    throw new InvalidArgumentError('Arrow is binary: send it to a file or a pipe, not a terminal')
  const { toArrowStream } = await import('../arrow/index.js')
  const options: ArrowOptions = { dictionaries: flags.arrowDictionaries ? 'auto' : false, int96Unit: flags.int96Unit }
  return withScan(operands, flags, undefined, async scan => {
    for await (const message of toArrowStream(scan, options)) await print(message)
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
  return withScan(operands, flags, batchSizeFor(flags), scan => printBatches(scan.schema, scan.batches(), flags))
}

export function agg(operands: readonly string[], flags: Flags): Promise<void> {
  checkEscaping(formatOf(flags), flags)
  const { aggregate: aggregates = {}, groupBy = [] } = aggregateOf(flags)
  return withScan(operands, flags, undefined, async scan => {
    const rows = await scan.aggregate(aggregates, { groupBy })
    const fields = storedFields(scan.schema)
    const groupNames = groupBy.map(path => namesOf(lookUp(fields, path, false)).join('.'))
    await printRows([...groupNames, ...Object.keys(aggregates)], rows, flags)
  })
}

/** What is written for people reaches a terminal through `head` or `grep` too. */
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
