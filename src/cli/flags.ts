// From the command's flags to a dataset and a scan.

import { InvalidArgumentError } from '../base/errors.js'
import { type Dataset, type OpenOptions, open, type Scan, type ScanOptions, type Source } from '../index.js'
import type { FormatName } from './formats.js'
import { parseColumns, parseHeaders, parsePartitions } from './lists.js'
import { sourceOf } from './piped-source.js'

export interface Flags {
  readonly format?: FormatName
  readonly stats?: boolean

  readonly header?: readonly string[]
  readonly mergeSchema?: boolean
  readonly partitions?: string | false
  readonly schemaCheck?: 'eager' | 'lazy'
  readonly caseSensitive?: boolean
  readonly fileNameColumn?: string
  readonly rowNumberColumn?: string
  readonly binaryAsString?: boolean
  readonly replaceInvalidText?: boolean
  readonly int96Zone?: string
  readonly verifyChecksums?: boolean

  readonly threads?: number
  readonly pushdown?: boolean
  readonly columns?: string
  readonly where?: readonly string[]
  readonly offset?: number
  readonly limit?: number
  readonly tail?: number
  readonly select?: string
  readonly groupBy?: string
}

export async function openDataset(operands: readonly string[], flags: Flags): Promise<Dataset> {
  if (operands.indexOf('-') !== operands.lastIndexOf('-'))
    throw new InvalidArgumentError('standard input can be read only once')
  const sources: Source[] = []
  for (const operand of operands) sources.push(await sourceOf(operand))
  const { mergeSchema, partitions, schemaCheck, caseSensitive, fileNameColumn, rowNumberColumn, verifyChecksums } =
    flags
  return open(sources, {
    headers: flags.header && parseHeaders(flags.header),
    mergeSchema,
    partitions:
      typeof partitions === 'string' ? (parsePartitions(partitions) as OpenOptions['partitions']) : partitions,
    schemaCheck,
    caseSensitive,
    fileNameColumn,
    rowNumberColumn,
    verifyChecksums,
    values: {
      timestamp: 'string',
      binary: flags.binaryAsString ? 'string' : 'bytes',
      invalidText: flags.replaceInvalidText ? 'replace' : 'error',
      int96Zone: flags.int96Zone,
    },
  })
}

/** The offset applies first, then the limit, then the tail. */
export function scanOf(dataset: Dataset, flags: Flags, options: ScanOptions): Scan {
  let scan = dataset.scan({ ...options, threads: flags.threads, pushdown: flags.pushdown })
  if (flags.columns !== undefined) scan = scan.select(...parseColumns(flags.columns, '--columns'))
  for (const filter of flags.where ?? []) scan = scan.where(filter)
  for (const slice of ['offset', 'limit', 'tail'] as const)
    if (flags[slice] !== undefined) scan = scan[slice](flags[slice])
  return scan
}
