// From the command's operands to something that can be scanned: files, or one version of a table.

import { mayBeRemoteTable, openEither } from '../iceberg/recognise.js'
import { type OpenOptions, open, type Source } from '../index.js'
import { type Flags, headersOf, readOptionsOf, refuseFlags, type Scannable } from './flags.js'
import { keysOf } from './keys.js'
import { parsePartitions } from './lists.js'
import { sourcesOf } from './piped-source.js'
import { openTableSource, refuseCatalogFlags } from './table-source.js'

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

export async function openSources(
  operands: readonly string[],
  flags: Flags,
  opener: Opener = open,
): Promise<Scannable> {
  const table = (): Promise<Scannable> => openVersion(operands, flags)
  const namesVersion = VERSION_FLAGS.some(name => flags[name] !== undefined)
  if (flags.catalog !== undefined || (namesVersion && operands.length === 1 && mayBeRemoteTable(operands[0])))
    return table()
  return openEither(operands, { headers: headersOf(flags) }, { table, files: () => openFiles(operands, flags, opener) })
}
