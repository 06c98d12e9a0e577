// What a folder holds before it is written to, and what new files must have in common with that.

import { SchemaIncompatibleError, TargetError } from '../../base/errors.js'
import { DEFAULT_LIMITS } from '../../base/limits.js'
import { mapAhead } from '../../base/look-ahead.js'
import { partitionTypesIn } from '../../dataset/partition-types.js'
import { generatedField, inferType, keyOfFolder, parseFolder } from '../../dataset/partitions.js'
import { ParquetFile } from '../../file/parquet-file.js'
import { isHidden, startsAsParquet, tableAbove } from '../../io/folder-rules.js'
import { type StorePath, withoutEndSlashes } from '../../io/store.js'
import { FILES_AT_ONCE } from '../../scan/table.js'
import { describeType } from '../../schema/field.js'
import { fieldNamed } from '../../schema/lookup.js'
import type { StoredField } from '../../schema/stored-field.js'
import type { Batch } from '../../vector/batch.js'

type Signal = AbortSignal | undefined

const foldersOf = (path: string): string[] => path.split('/').slice(0, -1)

function isVisible(path: string): boolean {
  const names = path.split('/')
  return names.every((name, i) => !isHidden(name, i < names.length - 1))
}

/** The files that a reader of the folder would see, as relative paths, in the order in which it takes them. */
export async function visibleFilesIn({ store, path }: StorePath, signal: Signal): Promise<string[]> {
  const entries = (await store.list(path, { isRecursive: true, wants: isVisible, signal })) ?? []
  return entries.flatMap(entry => (/[^/]$/.test(entry.path) && isVisible(entry.path) ? entry.path : [])).sort()
}

/** Lists of a folder's files, which Spark, Dask and pyarrow may read instead of the folder itself. */
const FILE_LISTS = ['_metadata', '_spark_metadata']

/** Such a list would lack the new files, and still name those that they replace. */
export async function refuseFileLists({ store, path, name }: StorePath, signal: Signal): Promise<void> {
  const entries = (await store.list(path, { prefix: '_', signal })) ?? []
  const list = FILE_LISTS.find(each => entries.some(entry => withoutEndSlashes(entry.path) === each))
  if (!list) return
  const reason = `readers that go by its ${list} would miss the new files; delete that first, or write to another folder`
  throw new TargetError(reason, { file: name })
}

/** No reader of a table would see the new files. `file` is one that the folder has, which may lie in a table below it. */
export async function refuseTable(folder: StorePath, file: string | undefined, signal: Signal): Promise<void> {
  const table = await tableAbove(folder.store, folder.child(file ?? 'file').path, signal)
  if (table)
    throw new TargetError(`it belongs to ${table}, whose files only a commit may change`, { file: folder.name })
}

/** Leaves out notes and other strays, which are never deleted. Only files without Parquet's extension are opened. */
export async function dataFilesAmong(folder: StorePath, paths: readonly string[], signal: Signal): Promise<string[]> {
  const { store } = folder
  const isData = async (path: string): Promise<string[]> =>
    path.endsWith('.parquet') || (await startsAsParquet(store.fileAt(folder.child(path).path), signal)) ? [path] : []
  const found: string[] = []
  for await (const data of mapAhead(paths, FILES_AT_ONCE, isData)) found.push(...data)
  return found
}

const describeLayout = (names: readonly unknown[]): string =>
  names.length > 0 ? `partitioned by ${names.join(', ')}` : 'not partitioned'

/** Readers need every file to lie in folders of the same keys, in the same order. */
export function checkLayout(folder: StorePath, paths: readonly string[], keys: readonly string[]): void {
  for (const path of paths) {
    const names = foldersOf(path).map(name => parseFolder(name)?.name)
    if (names.length === keys.length && names.every((name, i) => name === keys[i])) continue
    const theirs = names.includes(undefined) ? 'lies in a folder that is no partition' : `is ${describeLayout(names)}`
    const reason = `${path} ${theirs}, but the new files are ${describeLayout(keys)}; write to another folder`
    throw new SchemaIncompatibleError(reason, { file: folder.name })
  }
}

/** Refuses a column of text where the folder has numbers. The writer would take its digits, and text would come back as numbers. */
export function keepingText(
  fields: readonly StoredField[],
  folder: StorePath,
): (batch: Batch<unknown>) => Batch<unknown> {
  return batch => {
    const { views, vectors } = batch.contents
    for (const [i, { field }] of views.entries()) {
      const type = fieldNamed(fields, field.name)?.type
      const hasText = field.type.kind === 'string' && vectors[i].nullCount < vectors[i].length
      if (!hasText || (type?.kind !== 'integer' && type?.kind !== 'decimal')) continue
      const reason = `it is text, but ${describeType(type)} in the files that are there; cast it, or write to another folder`
      throw new SchemaIncompatibleError(reason, { file: folder.name, column: field.name })
    }
    return batch
  }
}

/** The columns of a folder, going by its first file, as a reader does. */
export interface FolderSchema {
  readonly stored: readonly StoredField[]
  /** The keys whose types that file records. */
  readonly recorded: readonly StoredField[]
  /** Every key, with the type that the folders' names suggest. */
  readonly inferred: readonly StoredField[]
}

export async function schemaOfFolder(
  folder: StorePath,
  paths: readonly string[],
  signal: Signal,
): Promise<FolderSchema> {
  const source = await folder.store.open(folder.child(paths[0]).path, signal)
  const { fields, lazyMetadata } = await ParquetFile.open(source, signal, {
    limits: DEFAULT_LIMITS,
    readsKeyValues: true,
  })
  const keys = paths.map(path => foldersOf(path).map(parseFolder))
  return {
    stored: fields,
    recorded: Array.from(partitionTypesIn(lazyMetadata), ([name, type]) => generatedField(name, type, true)),
    inferred: keys[0].map((key, i) =>
      generatedField(key?.name as string, inferType(keys.map(own => own[i]?.text)), true),
    ),
  }
}

/** Is the same for all spellings of a partition, such as `month=01` and `month=1`, or `a%20b` and `a b`. */
export function partitionOf(path: string, keys: readonly StoredField[]): string {
  const values = foldersOf(path).map((name, i) => keyOfFolder(parseFolder(name)?.text, keys[i]))
  return JSON.stringify(values.map(value => (value === undefined ? false : value)))
}

const folded = (name: string): string => name.normalize('NFD').toUpperCase()

/** Whether a file system that ignores case, or changes Unicode's forms, could give some of the files other paths. */
export function mayBeFolded(paths: readonly string[]): boolean {
  const folders = new Set(paths.flatMap(path => foldersOf(path).map((_, i, all) => all.slice(0, i + 1).join('/'))))
  return new Set(Array.from(folders, folded)).size < folders.size || [...folders].some(name => /[^ -~]/.test(name))
}
