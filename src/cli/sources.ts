// From the command's operands to something that can be scanned: files, or one version of a table.

import { CorruptFileError, SourceError } from '../base/errors.js'
import { type OpenOptions, open, type Source } from '../index.js'
import { type Flags, headersOf, readOptionsOf, refuseFlags, type Scannable } from './flags.js'
import { keysOf } from './keys.js'
import { parsePartitions } from './lists.js'
import { sourcesOf } from './piped-source.js'
import {
  isPlainlyTable,
  isRemoteTable,
  isWebUrl,
  mayBeRemoteTable,
  openTableSource,
  refuseCatalogFlags,
} from './table-source.js'

const VERSION_FLAGS = ['snapshot', 'ref', 'asOf'] as const

/** Opens Parquet files as one dataset. */
export type Opener = (sources: readonly Source[], options: OpenOptions) => Promise<Scannable>

async function openFiles(operands: readonly string[], flags: Flags, opener: Opener): Promise<Scannable> {
  refuseCatalogFlags(flags)
  refuseFlags(flags, VERSION_FLAGS, "applies only to an Iceberg table's folder or metadata file")
  const keys = keysOf(flags)
  const sources = await sourcesOf(operands)
  const { mergeSchema, partitions, schemaCheck, fileNameColumn, rowNumberColumn } = flags
  return opener(sources, {
    ...readOptionsOf(flags),
    headers: headersOf(flags),
    keys,
    mergeSchema,
    partitions:
      typeof partitions === 'string' ? (parsePartitions(partitions) as OpenOptions['partitions']) : partitions,
    schemaCheck,
    fileNameColumn,
    rowNumberColumn,
  })
}

async function openVersion(operands: readonly string[], flags: Flags): Promise<Scannable> {
  const table = await openTableSource(operands, flags)
  const { snapshot, ref, asOf } = flags
  return { scan: options => table.scan({ ...options, snapshot, ref, asOf }) }
}

/** Tries a URL as a file first: most are, and they should not wait for a request for table metadata. */
async function openFromWeb(url: string, flags: Flags, opener: Opener): Promise<Scannable> {
  try {
    return await openFiles([url], flags, opener)
  } catch (error) {
    if (!(error instanceof SourceError || error instanceof CorruptFileError)) throw error
    // A folder is opened as a table even without a version hint, since that error says what to do.
    if (new URL(url).pathname.endsWith('/') || (await isRemoteTable(url, flags))) return openVersion([url], flags)
    throw error
  }
}

export async function openSources(
  operands: readonly string[],
  flags: Flags,
  opener: Opener = open,
): Promise<Scannable> {
  if (flags.catalog !== undefined || operands.some(isPlainlyTable)) return openVersion(operands, flags)
  const [only] = operands
  if (operands.length > 1 || !mayBeRemoteTable(only)) return openFiles(operands, flags, opener)
  if (VERSION_FLAGS.some(name => flags[name] !== undefined)) return openVersion(operands, flags)
  if (isWebUrl(only)) return openFromWeb(only, flags, opener)
  // A bucket is checked for table metadata first, since listing all of a table's files would take long.
  return (await isRemoteTable(only, flags)) ? openVersion(operands, flags) : openFiles(operands, flags, opener)
}
