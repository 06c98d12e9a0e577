// From the command's operands to something that can be scanned: Parquet files, CSV or JSON, or one version of a table.

import { CorruptFileError } from '../base/errors.js'
import { isDelimited, type TextFormat } from '../import/formats.js'
import type { ImportOptions } from '../import/options.js'
import { parseTypes } from '../import/values/column-type.js'
import { type OpenOptions, open, type Source } from '../index.js'
import { findingOf, mayBeText, textFormatsOf } from '../table-formats/recognise.js'
import { type Flags, headersOf, readOptionsOf, refuseFlags, type Scannable } from './flags.js'
import { keysOf } from './keys.js'
import { parsePartitions } from './lists.js'
import { outputEnded } from './output.js'
import { sourcesOf } from './piped-source.js'
import { Reporter } from './reporter.js'
import { openOperands, refuseCatalogFlags } from './table-source.js'
import { CSV_FLAGS, TEXT_FLAGS, type TextFlags } from './text-flags.js'

type SourceFlags = Flags & TextFlags & { readonly int96Unit?: string }

/** Opens Parquet files as one dataset. */
export type Opener = (sources: readonly Source[], options: OpenOptions) => Promise<Scannable>

export type KnownTypes = ImportOptions['knownTypeOf']

/** What a command that copies rows says of its sources. */
export interface Copying {
  /** The types that the place where the rows go gives to columns of text. */
  knownTypes(isJson: boolean): KnownTypes | Promise<KnownTypes>
}

export const STORED_FLAGS = [
  'snapshot',
  'ref',
  'asOf',
  'catalog',
  'schemaCheck',
  'fileNameColumn',
  'rowNumberColumn',
  'binaryAsString',
  'timeAsInteger',
  'replaceInvalidText',
  'int96Zone',
  'int96Unit',
] as const

const partitionsOf = ({ partitions }: Flags): OpenOptions['partitions'] =>
  typeof partitions === 'string' ? (parsePartitions(partitions) as OpenOptions['partitions']) : partitions

async function openFiles(operands: readonly string[], flags: Flags, opener: Opener): Promise<Scannable> {
  const keys = keysOf(flags)
  const sources = await sourcesOf(operands)
  const { mergeSchema, schemaCheck, fileNameColumn, rowNumberColumn } = flags
  return opener(sources, {
    ...readOptionsOf(flags),
    headers: headersOf(flags),
    keys,
    mergeSchema,
    partitions: partitionsOf(flags),
    schemaCheck,
    fileNameColumn,
    rowNumberColumn,
  })
}

function openStored(operands: readonly string[], flags: Flags, opener: Opener): Promise<Scannable> {
  return openOperands<Scannable>(operands, flags, {
    files: () => openFiles(operands, flags, opener),
    table: opened => opened,
  })
}

/** Refuses the flags that do not apply to text of these formats, or without any, to Parquet and tables. */
export function checkTextFlags(flags: SourceFlags, formats: readonly TextFormat[] | undefined): void {
  if (!formats) {
    refuseFlags(flags, TEXT_FLAGS, 'applies only to CSV and JSON input; if this is such, give --from')
    return
  }
  refuseFlags(flags, STORED_FLAGS, 'does not apply to CSV or JSON input')
  refuseCatalogFlags(flags)
  if (!formats.some(isDelimited)) refuseFlags(flags, CSV_FLAGS, 'applies only to CSV and TSV input')
}

async function openText(
  operands: readonly string[],
  formats: readonly TextFormat[],
  flags: SourceFlags,
  copying: Copying | undefined,
): Promise<Scannable> {
  const isJson = !formats.some(isDelimited)
  const types = flags.types === undefined ? undefined : parseTypes(flags.types)
  const { readText } = await import('../import/dataset.js')
  const sources = (await sourcesOf(operands)).map((source, i) => ({ source, formatOf: () => formats[i] }))
  const reporter = new Reporter(flags.quiet ?? false, false)
  const { values, caseSensitive, limits } = readOptionsOf(flags)
  return readText(sources, {
    ...flags,
    values,
    caseSensitive,
    limits,
    headers: headersOf(flags),
    partitions: partitionsOf(flags),
    types,
    knownTypeOf: await copying?.knownTypes(isJson),
    nulls: flags.null,
    namesFlags: true,
    signal: outputEnded,
    warmUp: copying && { threads: flags.threads },
    onNote: (reason, place) => reporter.note(reason, place),
    onProgress: ({ bytesRead, totalBytes }) =>
      reporter[copying ? 'progress' : 'lateProgress'](
        () => `Finding types: ${Math.floor((100 * bytesRead) / totalBytes)}%`,
      ),
  }).finally(() => reporter.erase())
}

/** Each operand's format, or undefined if they are Parquet or a table. */
export function formatsOfText(operands: readonly string[], { from, catalog }: SourceFlags): TextFormat[] | undefined {
  if (from) return from === 'parquet' ? undefined : operands.map(() => from)
  return catalog === undefined ? textFormatsOf(operands) : undefined
}

const advised = (error: CorruptFileError, advice: string): CorruptFileError =>
  new CorruptFileError(`${findingOf(error)}; ${advice}`, error.place)

/** A copy merges the schemas of Parquet files unless it is told not to, since it would otherwise lose columns. */
export async function openSources(
  operands: readonly string[],
  flags: SourceFlags,
  copying?: Copying,
): Promise<Scannable> {
  const formats = formatsOfText(operands, flags)
  checkTextFlags(flags, formats)
  if (formats) return openText(operands, formats, flags, copying)
  const mergeSchema = flags.mergeSchema ?? copying !== undefined
  try {
    return await openStored(operands, flags, (sources, options) => open(sources, { ...options, mergeSchema }))
  } catch (error) {
    // The format is not taken from the bytes, since the JSON of a failed download would then pass for rows.
    throw mayBeText(error) ? advised(error, 'give --from csv, tsv, json or jsonl') : error
  }
}

/** For a command that needs Parquet itself. */
export async function openParquet(
  operands: readonly string[],
  flags: Flags,
  opener: Opener = open,
): Promise<Scannable> {
  const isNamedText = formatsOfText(operands, flags) !== undefined
  try {
    return await openStored(operands, flags, isNamedText ? open : opener)
  } catch (error) {
    if (!mayBeText(error) || (error.reason.includes('gzip') && !isNamedText)) throw error
    throw advised(
      error,
      'this command needs Parquet, which marquet convert makes; schema, head and profile read text as it is',
    )
  }
}
