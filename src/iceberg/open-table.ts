import { invalidArgument, refuseSurplus } from '../base/arguments.js'
import { limitsOf } from '../base/limits.js'
import { type StorePath, withoutEndSlashes } from '../io/store.js'
import { checkOpenTableOptions, type OpenTableOptions } from '../table/options.js'
import { canonical, FileIO, type Move, pathBelow, storageOf } from '../table/storage.js'
import type { KeepsTypes, Retyped } from '../vector/value-types.js'
import { findMetadata } from './locate.js'
import type { TableMetadata } from './metadata.js'
import { parseMetadataJson, readMetadata } from './read-metadata.js'
import { IcebergTable, tableFrom } from './table.js'
import type { CreateTableOptions } from './write/create.js'

const METADATA_FILE = /\.json(\.gz)?$/

/** A table's folder is the one above `metadata/`. A file that is kept elsewhere says nothing of where the rest is. */
function moveOf(file: StorePath, { location, properties }: TableMetadata): Move | undefined {
  const folder = file.parent()
  if (folder.baseName !== 'metadata') return undefined
  const elsewhere = properties['write.metadata.path']
  const isKeptElsewhere =
    elsewhere !== undefined && withoutEndSlashes(pathBelow(location, `${canonical(elsewhere)}/`) ?? '') !== 'metadata'
  return isKeptElsewhere ? undefined : { from: location, to: folder.parent() }
}

/**
 * Opens an Iceberg table of format version 1, 2 or 3, by its folder or by one of its metadata files. It may be on a
 * disk, in a bucket or on a web server. `Row` types the rows, and is not checked against the table.
 *
 * In a folder, the current metadata file is the one with the highest number, or the last of those that a catalog has
 * numbered from 0 after taking the table over. `metadata/version-hint.text` only says where to start, and may be stale
 * or missing. A web server cannot be listed, so there the hint is needed, and only the `vN` files that directly follow
 * it are found.
 *
 * A metadata file that you name is read as it stands, and a remote table keeps its manifests, footers and indexes
 * between scans.
 *
 * If the folder leaves the current file in doubt, a `SourceError` names the candidates. Open the right one, or use the
 * catalog. That happens when two files have the highest number, when files belong to different tables, or when several
 * files lack numbers and so have no clear order.
 *
 * A table that is opened elsewhere than its recorded `location` has been moved, so paths under that location resolve
 * under the new one. Paths are not percent-decoded, and `s3a:` and `s3n:` mean `s3:`.
 */
export function openTable<Row = Record<string, unknown>>(
  location: string | URL,
  options?: OpenTableOptions & KeepsTypes,
): Promise<IcebergTable<Row>>
/** The same, with `values` options that may change the types of numbers. */
export function openTable<Row = Record<string, unknown>>(
  location: string | URL,
  options?: OpenTableOptions,
): Promise<IcebergTable<Row & Retyped>>
export async function openTable<Row>(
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
  const io = await FileIO.create(options, location)
  const given = io.given(location)
  const isFile = METADATA_FILE.test(given.baseName) && !given.name.endsWith('/')
  const { location: file, bytes } = isFile
    ? { location: given, bytes: await given.store.readAll(given.path, io.limit, signal) }
    : await findMetadata(given, signal, limits)
  const [metadata, json] = await parseMetadataJson(
    bytes,
    file.name,
    limits,
    root => [readMetadata(root, limits), root] as const,
  )
  signal?.throwIfAborted()
  const move = isFile ? moveOf(file, metadata) : { from: metadata.location, to: given }
  return new IcebergTable(given.name, metadata, storageOf(io, move), options, {
    type: 'folder',
    json,
    file,
    isPinned: isFile,
  })
}

/**
 * Creates an Iceberg table in a folder, on a disk or in a bucket. With a `source`, the table appears together with its
 * rows, so a failure leaves no table. A local table records its absolute path, without `file:`.
 *
 * A table that exists already is a `TargetError`. So is a folder that holds other files, apart from hidden ones and
 * those that a killed `createTable` left.
 */
export function createTable<Row = Record<string, unknown>>(
  location: string | URL,
  options: CreateTableOptions<NoInfer<Row>> & KeepsTypes,
): Promise<IcebergTable<Row>>
/** The same, with `values` options that may change the types of numbers. */
export function createTable<Row = Record<string, unknown>>(
  location: string | URL,
  options: CreateTableOptions<NoInfer<Row>>,
): Promise<IcebergTable<Row & Retyped>>
export async function createTable<Row>(
  location: string | URL,
  options: CreateTableOptions<NoInfer<Row>>,
): Promise<IcebergTable<Row>> {
  refuseSurplus('createTable', arguments, 2)
  return tableFrom(writer => writer.createTable(location, options))
}
