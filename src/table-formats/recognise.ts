// Tells tables from files, text from Parquet, and one table format from another, for whoever takes them all. A format's own code is loaded only
// where it is needed.

import { CorruptFileError, InvalidArgumentError, SourceError } from '../base/errors.js'
import type { DeltaTable } from '../delta/index.js'
import type { IcebergTable } from '../iceberg/index.js'
import type { VersionOptions } from '../iceberg/time-travel.js'
import { type TextFormat, textFormatOf } from '../import/formats.js'
import { DELTA_LOG, isIcebergMetadata, METADATA_ENDING, type TableFormat } from '../io/folder-rules.js'
import { isInBucket, isWebUrl } from '../io/schemes.js'
import type { ScanOptions } from '../scan/options.js'
import type { Scan } from '../scan/scan.js'
import type { OpenTableOptions } from '../table/options.js'

/** A table, and the scan of the version that was asked for. */
export type OpenedTable = { scan(options?: ScanOptions): Scan } & (
  | { readonly format: 'iceberg'; readonly table: IcebergTable }
  | { readonly format: 'delta'; readonly table: DeltaTable }
)

export const openedIceberg = (table: IcebergTable, version: VersionOptions): OpenedTable => ({
  format: 'iceberg',
  table,
  scan: options => table.scan({ ...options, ...version }),
})

export async function openAs(
  format: TableFormat,
  location: string,
  options: OpenTableOptions,
  version: VersionOptions = {},
): Promise<OpenedTable> {
  if (format === 'iceberg') {
    const { openTable } = await import('../iceberg/open-table.js')
    return openedIceberg(await openTable(location, options), version)
  }
  const { ref, ...choice } = version
  if (ref !== undefined) throw new InvalidArgumentError('a Delta table has no branches or tags')
  const { openDeltaTable } = await import('../delta/table.js')
  // It is opened at the version, since a later one may have other columns, or need an unknown feature.
  const table = await openDeltaTable(location, { ...options, ...choice })
  return { format, table, scan: options => table.scan(options) }
}

export function onlyTable(locations: readonly string[]): string {
  if (locations.length > 1) throw new InvalidArgumentError('a table must be the only source')
  return locations[0]
}

export const pathIn = (location: string): string => (isWebUrl(location) ? location.replace(/[?#].*/s, '') : location)

export const PARQUET_ENDING: RegExp = /\.(parquet|parq|pq)$/i

function localFormatOf(location: string): TableFormat | undefined {
  try {
    const { existsSync, readdirSync } = process.getBuiltinModule('node:fs')
    const path = /^file:/i.test(location) ? process.getBuiltinModule('node:url').fileURLToPath(location) : location
    if (existsSync(`${path}/${DELTA_LOG}`)) return 'delta'
    return readdirSync(`${path}/metadata`).some(isIcebergMetadata) ? 'iceberg' : undefined
  } catch {
    // There is no such folder, or in a browser no disk.
    return undefined
  }
}

/** The format of a table, as far as can be told without a request. */
const plainFormatOf = (location: string): TableFormat | undefined =>
  METADATA_ENDING.test(pathIn(location)) ? 'iceberg' : localFormatOf(location)

export const isPlainlyTable = (location: string): boolean => plainFormatOf(location) !== undefined

/** The format of each location, if their names say that they are CSV or JSON. One whose name says nothing is as the others. */
export function textFormatsOf(locations: readonly string[]): TextFormat[] | undefined {
  const named = locations.map(location => textFormatOf(pathIn(location)))
  const first = named.find(Boolean)
  if (!first || locations.some(isPlainlyTable)) return undefined
  if (locations.some(location => PARQUET_ENDING.test(pathIn(location))))
    throw new InvalidArgumentError('Parquet and text cannot be read together')
  return named.map(own => own ?? first)
}

/** Whether it takes a request to tell: the name is neither a glob nor plainly a Parquet file. */
export const mayBeRemoteTable = (location: string): boolean =>
  (isWebUrl(location) || isInBucket(location)) &&
  !pathIn(location).includes('*') &&
  !PARQUET_ENDING.test(pathIn(location))

const loadProbes = (): Promise<typeof import('./probes.js')> => import('./probes.js')

/** The format of what is meant to be a table. Without any format's marks it is Iceberg, whose error says what to do. */
export async function tableFormatOf(location: string, options: OpenTableOptions): Promise<TableFormat> {
  const plain = plainFormatOf(location)
  if (plain || !mayBeRemoteTable(location)) return plain ?? 'iceberg'
  const { formatByListing, formatByReading } = await loadProbes()
  const { format, isListed } = await formatByListing(location, options)
  return (isListed ? format : await formatByReading(location, options)) ?? 'iceberg'
}

interface Openers<Opened> {
  files(): Promise<Opened>
  /** It has to refuse several locations. */
  table(format: TableFormat): Promise<Opened>
}

/** Opens the locations as what they turn out to be. `options` are for the requests that it takes to tell. */
export async function openEither<Opened>(
  locations: readonly string[],
  options: OpenTableOptions,
  { files, table }: Openers<Opened>,
): Promise<Opened> {
  const plain = locations.map(plainFormatOf).find(Boolean)
  if (plain) return table(plain)
  const [only] = locations
  if (locations.length > 1 || !mayBeRemoteTable(only)) return files()
  // A bucket is checked for a table's marks first, since listing all of a table's files would take long.
  if (isInBucket(only)) {
    const { format, isListed } = await (await loadProbes()).formatByListing(only, options)
    if (isListed) return format ? table(format) : files()
  }
  // What cannot be listed is mostly a file, which should not wait for requests for a table's metadata.
  try {
    return await files()
  } catch (error) {
    if (!(error instanceof SourceError || error instanceof CorruptFileError)) throw error
    const format = await (await loadProbes()).formatByReading(only, options)
    if (format) return table(format)
    // A web server's folder can only be a table, and that error says what to do.
    if (isWebUrl(only) && pathIn(only).endsWith('/')) return table('iceberg')
    throw error
  }
}

/** Whether a file failed to open as Parquet because it may be CSV or JSON. */
export const mayBeText = (error: unknown): error is CorruptFileError =>
  error instanceof CorruptFileError && /looks like (JSON|.*text|a gzip)/.test(error.reason)

/** What such an error says of the file, without its advice to a program. */
export const findingOf = ({ reason }: CorruptFileError): string => reason.replace(/(; decompress|, which read).*/, '')
