// What a folder or a glob stands for, on a disk and in a bucket alike.

import { SourceError } from '../base/errors.js'

/** Writers keep their markers and unfinished work under such names. A partition's key may start with `_`, though. */
export function isHidden(name: string, isFolder: boolean): boolean {
  return name.startsWith('.') || (name.startsWith('_') && !(isFolder && name.includes('=')))
}

/** These keep deleted and replaced rows in their Parquet files, so reading those as they are gives wrong rows. */
const TABLE_MARKERS = new Map([
  ['_delta_log', 'Delta Lake'],
  ['.hoodie', 'Hudi'],
])

/** Throws if an entry called `name` makes its folder such a table. */
export function refuseTable(name: string, folder: string): void {
  const format = TABLE_MARKERS.get(name)
  if (!format) return
  const advice = 'to read its Parquet files as they are, name them with a glob'
  throw new SourceError(`it is a ${format} table, whose log says which rows are live; ${advice}`, { file: folder })
}

export const VERSION_HINT = 'version-hint.text'
export const METADATA_ENDING = /\.metadata\.json(\.gz)?$/

/** Whether a file of this name in `metadata/` makes the folder above that an Iceberg table. */
export const isIcebergMetadata = (name: string): boolean => name === VERSION_HINT || METADATA_ENDING.test(name)

export function icebergTable(folder: string): SourceError {
  const advice = 'read it with openTable from marquet/iceberg, or give the command that folder alone'
  return new SourceError(`it is an Iceberg table, whose metadata says which rows are live; ${advice}`, { file: folder })
}

export const emptyFolder = (file: string): SourceError => new SourceError('the folder holds no data files', { file })

export const noMatch = (file: string): SourceError =>
  new SourceError('no file matches the pattern, and none has it for a name', { file })
