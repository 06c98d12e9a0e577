import { invalidArgument, refuseSurplus } from '../base/arguments.js'
import { SourceError } from '../base/errors.js'
import { limitsOf } from '../base/limits.js'
import { findMetadata, holdsMetadata } from './locate.js'
import type { TableMetadata } from './metadata.js'
import { checkOpenTableOptions, type OpenTableOptions } from './options.js'
import type { Place } from './places/place.js'
import { canonical, Places } from './places/places.js'
import { parseMetadataFile } from './read-metadata.js'
import { type Move, pathBelow, storageOf } from './storage.js'
import { IcebergTable } from './table.js'

const METADATA_FILE = /\.json(\.gz)?$/

/** A table's folder is the one above `metadata/`. A file that is kept elsewhere says nothing of where the rest is. */
function moveOf(file: Place, { location, properties }: TableMetadata): Move | undefined {
  const folder = file.parent()
  if (folder.baseName !== 'metadata') return undefined
  const elsewhere = properties['write.metadata.path']
  const isKeptElsewhere =
    elsewhere !== undefined &&
    pathBelow(location, `${canonical(elsewhere)}/`)?.replace(/(?<!\/)\/+$/, '') !== 'metadata'
  return isKeptElsewhere ? undefined : { from: location, to: folder.parent() }
}

/**
 * Opens the Iceberg table in a folder, at a URL or under an `s3://` prefix, or as one of its metadata files describes it.
 * `Row` types the rows, and is not checked against the table.
 */
export async function openTable<Row = Record<string, unknown>>(
  location: string | URL,
  options: OpenTableOptions = {},
): Promise<IcebergTable<Row>> {
  refuseSurplus('openTable', arguments, 2)
  if ((typeof location !== 'string' || location === '') && !(location instanceof URL)) {
    throw invalidArgument('the location', "a path or URL of a table's folder or metadata file", location)
  }
  checkOpenTableOptions('options', options)
  const { signal } = options
  signal?.throwIfAborted()
  const limits = limitsOf(options.limits)
  const places = new Places(options)
  const given = places.given(location)
  const isFile = METADATA_FILE.test(given.baseName) && !given.name.endsWith('/')
  const { place, bytes } = isFile
    ? { place: given, bytes: await given.readAll(signal) }
    : await findMetadata(given, signal, limits)
  const metadata = await parseMetadataFile(bytes, place.name, limits)
  signal?.throwIfAborted()
  const move = isFile ? moveOf(place, metadata) : { from: metadata.location, to: given }
  return new IcebergTable(given.name, metadata, storageOf(places, move), options)
}

/** For the command, which takes tables and files alike. What cannot be looked into is no table. */
export async function isTableFolder(location: string, options: OpenTableOptions): Promise<boolean> {
  checkOpenTableOptions('options', options)
  try {
    return await holdsMetadata(new Places(options).given(location), options.signal)
  } catch (error) {
    if (error instanceof SourceError) return false
    throw error
  }
}
