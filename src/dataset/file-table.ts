// The table that `open` makes of Parquet files. The first gives the schema.

import { once } from '../base/lazy.js'
import { limitsOf } from '../base/limits.js'
import { loadDecryption, ParquetFile } from '../file/parquet-file.js'
import { hasChanged, isSameVersion } from '../io/byte-source.js'
import type { FoundFile, ScanToken } from '../io/store.js'
import { type DataFile, tableOfOneFile } from '../scan/table.js'
import { schemaOfFields } from '../schema/file-schema.js'
import { refuseDefects } from '../schema/stored-field.js'
import type { FileTable } from './combined-table.js'
import type { OpenOptions } from './options.js'

const loadCombining = once(() => import('./combined-table.js'))

const hasKeys = ({ folders }: FoundFile): boolean => folders.some(folder => folder.includes('='))

export async function openFileTable(found: readonly FoundFile[], options: OpenOptions): Promise<FileTable> {
  const { signal, partitions = true, mergeSchema = false, fileNameColumn, rowNumberColumn } = options
  const limits = limitsOf(options.limits)
  const keys = options.keys === undefined ? undefined : (await loadDecryption()).copyKeys('options.keys', options.keys)
  const opening = { limits, keys, precedent: {}, readsKeyValues: true }
  const open = async ({ source }: FoundFile, signal: AbortSignal | undefined, scan?: ScanToken): Promise<ParquetFile> =>
    ParquetFile.open(await source(signal, scan), signal, opening)
  const first = await open(found[0], signal)
  let firstScan: ScanToken | undefined

  /**
   * Its footer may answer a scan by itself. A remote file's opening serves the first scan, and a lone one is not asked
   * after that either, since that would double a lookup's round trips.
   */
  async function checkedFirst(signal: AbortSignal | undefined, scan: ScanToken | undefined): Promise<ParquetFile> {
    firstScan ??= scan
    const isAsked = scan && (first.source.localFile || (found.length > 1 && scan !== firstScan))
    if (isAsked && !isSameVersion(first.source, await found[0].source(signal, scan))) throw hasChanged(first.name)
    return first
  }

  const files = found.map(
    ({ source, size }, position): DataFile => ({
      size: async signal => size ?? (position === 0 ? first.source : await source(signal)).size,
      open: (signal, scan) => (position === 0 ? checkedFirst(signal, scan) : open(found[position], signal, scan)),
      fieldsOf: ({ fields, name }, touched) => refuseDefects(fields, touched, name),
    }),
  )
  const ofFirst = tableOfOneFile(
    {
      fields: first.fields,
      values: { ...options.values },
      caseSensitive: options.caseSensitive ?? false,
      verifyChecksums: options.verifyChecksums ?? true,
      limits,
      checksLazily: options.schemaCheck === 'lazy',
      schemaOf: fields => schemaOfFields(fields, first.schema, first.fields),
    },
    () => files[0],
  )
  const table: FileTable = { ...ofFirst, files }
  const declared = partitions === true ? found.some(hasKeys) && {} : partitions
  if (found.length === 1 && !declared && fileNameColumn === undefined && rowNumberColumn === undefined) return table
  const combination = { declared, mergeSchema, fileNameColumn, rowNumberColumn, signal }
  return (await loadCombining()).combinedTable(table, found, combination)
}
