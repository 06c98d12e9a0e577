// Opens files and folders that were dropped on the page, or picked.

import { SourceError, UnsupportedError } from '../../src/base/errors.js'
import { DEFAULT_LIMITS } from '../../src/base/limits.js'
import { folderOf } from '../../src/delta/log.js'
import { deltaTableAt } from '../../src/delta/table.js'
import { ParquetFile } from '../../src/file/parquet-file.js'
import { findMetadata } from '../../src/iceberg/locate.js'
import { parseMetadataFile } from '../../src/iceberg/read-metadata.js'
import { type ByteSource, blobSource } from '../../src/io/byte-source.js'
import {
  DELTA_LOG,
  emptyFolder,
  isHidden,
  isIcebergMetadata,
  TABLE_MARKERS,
  withoutStrays,
} from '../../src/io/folder-rules.js'
import { type Entry, type FoundFile, Store, StorePath } from '../../src/io/store.js'
import { pathBelow, type Storage, withoutSecrets } from '../../src/table/storage.js'
import { cachedStorage } from './byte-cache.js'
import { openDelta, versionsOf } from './open-delta.js'
import { openFiles } from './open-files.js'
import { openIceberg } from './open-iceberg.js'
import { type Opening, Question, type Source } from './source.js'

/** By path, which starts with the name of what was picked. */
export type Picked = ReadonlyMap<string, File>

const DELTA_LOG_FILE = /^(\d{20}\.(json|crc)|_last_checkpoint)$/

/** The names of what was picked, without what lies within. */
const topsOf = (picked: Picked): string[] => [...new Set([...picked.keys()].sort().map(path => path.split('/')[0]))]

export function nameOfPicked(picked: Picked): string {
  const [first, ...others] = topsOf(picked)
  return others.length === 0 ? first : `${first} and ${others.length} more`
}

const sourceOf = (file: File, name: string): ByteSource => ({ ...blobSource(file), name })

class PickedStore extends Store {
  readonly #picked: Picked

  constructor(picked: Picked) {
    super()
    this.#picked = picked
  }

  nameOf(path: string): string {
    return path
  }

  async open(path: string): Promise<ByteSource> {
    return sourceOf(this.#file(path), path)
  }

  async readAll(path: string): Promise<Uint8Array> {
    return new Uint8Array(await this.#file(path).arrayBuffer())
  }

  async readIfPresent(path: string): Promise<Uint8Array | undefined> {
    return this.#picked.has(path) ? this.readAll(path) : undefined
  }

  async list(folder: string): Promise<Entry[]> {
    const root = this.join(folder, '')
    return [...this.#picked].flatMap(([path, { size, lastModified }]) =>
      path.startsWith(root) ? { path: path.slice(root.length), size, modifiedMs: lastModified } : [],
    )
  }

  #file(path: string): File {
    const found = this.#picked.get(path)
    if (found) return found
    throw new SourceError('the folder has no such file', { file: path })
  }
}

/** `location` is where the table's paths say that `folder` is. */
function storageOf(store: PickedStore, folder: string, location: string): Omit<Storage, 'resolve'> {
  function resolve(path: string): string {
    const rest = pathBelow(location, path)
    if (rest !== undefined) return store.join(folder, rest)
    throw new SourceError("it lies outside the table's folder; marquet view can reach it", {
      file: withoutSecrets(path),
    })
  }
  return {
    nameOf: withoutSecrets,
    locationOf: withoutSecrets,
    open: async path => store.open(resolve(path)),
    readAll: async path => store.readAll(resolve(path)),
  }
}

async function openPickedIceberg(root: StorePath, store: PickedStore, signal: AbortSignal): Promise<Source> {
  const { location, bytes } = await findMetadata(root, signal)
  const metadata = await parseMetadataFile(bytes, location.name, DEFAULT_LIMITS)
  return openIceberg(
    { title: root.path, name: { operands: [root.path] }, metadata, options: {} },
    storageOf(store, root.path, metadata.location),
  )
}

async function openPickedDelta(root: StorePath, store: PickedStore, signal: AbortSignal): Promise<Source> {
  const storage = cachedStorage(storageOf(store, root.path, folderOf(root)))
  return openDelta(root.path, { operands: [root.path] }, versionsOf(await deltaTableAt(root, storage, { signal })))
}

/** The entries that make folders tables, each as its path's names. */
function marksIn(paths: readonly string[][]): string[][] {
  const marked = (names: readonly string[], depth: number): boolean =>
    TABLE_MARKERS.includes(names[depth]) ||
    (names[depth] === 'metadata' && depth === names.length - 2 && isIcebergMetadata(names[depth + 1]))
  return paths.flatMap(names => {
    const depth = names.findIndex((_, at) => marked(names, at))
    return depth < 0 ? [] : [names.slice(0, depth + 1)]
  })
}

/** `mark` is the path of an entry that makes the folder above it a table. */
function refuseTable(mark: readonly string[]): never {
  const [name, folder] = [mark[mark.length - 1], mark.slice(0, -1).join('/')]
  if (name === '.hoodie')
    throw new UnsupportedError('it is a Hudi table, which Marquet does not read', { file: folder || name })
  const table = name === DELTA_LOG ? 'a Delta table' : 'an Iceberg table'
  if (folder === '') throw new SourceError(`it is only a part of ${table}; choose the folder above it`, { file: name })
  throw new SourceError(`it is ${table}, which cannot be read along with other files; choose that folder alone`, {
    file: folder,
  })
}

/** A page cannot reach the files that lie beside one that was picked. */
function refusePartOfTable(paths: readonly string[][]): void {
  for (const [file] of paths.filter(names => names.length === 1)) {
    const folder = isIcebergMetadata(file) ? 'metadata' : DELTA_LOG_FILE.test(file) && DELTA_LOG
    if (!folder) continue
    const table = folder === DELTA_LOG ? 'a Delta table' : 'an Iceberg table'
    throw new SourceError(`it only describes ${table}; choose the table's folder, which has ${folder} in it`, { file })
  }
}

/** The page cannot look above a folder for a table, so it goes by how Iceberg names the folder and writes its files. */
async function askIfTableData(folder: string, first: FoundFile, signal: AbortSignal): Promise<void> {
  // A file that cannot be read is reported when it is opened in earnest.
  const file = await ParquetFile.open(await first.source(), signal).catch(() => {})
  if (!file) return
  const { keyValueMetadata = [], schema } = file.lazyMetadata
  const hasIds = schema.some(({ fieldId }) => fieldId !== undefined)
  if (!(folder === 'data' && hasIds) && !keyValueMetadata.some(({ key }) => key === 'iceberg.schema')) return
  const text = `${folder} looks like a part of an Iceberg table. Its files may hold rows that were deleted or replaced. To see the table, choose the folder above it, which has metadata in it.`
  throw new Question({ text, choices: [{ label: 'Read the files as they are', settings: { from: 'parquet' } }] })
}

export async function openPicked(picked: Picked, signal: AbortSignal, opening: Opening = {}): Promise<Source> {
  const paths = [...picked.keys()].sort().map(path => path.split('/'))
  const tops = topsOf(picked)
  const marks = marksIn(paths)
  const isMarked = (mark: string): boolean =>
    tops.length === 1 && marks.some(names => names.length === 2 && names[1] === mark)
  const store = new PickedStore(picked)
  if (isMarked(DELTA_LOG)) return openPickedDelta(new StorePath(store, tops[0]), store, signal)
  if (isMarked('metadata')) return openPickedIceberg(new StorePath(store, tops[0]), store, signal)
  for (const names of marks) refuseTable(names)
  refusePartOfTable(paths)

  const found = paths
    .filter(names => !names.some((name, depth) => depth > 0 && isHidden(name, depth < names.length - 1)))
    .map(names => {
      const name = names.join('/')
      const file = picked.get(name) as File
      const folders = names.slice(0, -1)
      const rootDepth = tops.length === 1 ? Math.min(folders.length, 1) : 0
      return { name, folders, rootDepth, size: file.size, source: async () => sourceOf(file, name) }
    })
  if (found.length === 0) throw emptyFolder(tops[0] ?? 'what was dropped')
  // Files that were picked one by one are all meant.
  const hasFolders = paths.some(names => names.length > 1)
  const { from } = opening.settings ?? {}
  const files = hasFolders && (from ?? 'parquet') === 'parquet' ? await withoutStrays(found, signal) : found
  if (hasFolders && from === undefined) await askIfTableData(files[0].folders[0], files[0], signal)
  const title = nameOfPicked(picked)
  return openFiles({ title, name: { operands: tops }, options: {}, settings: {} }, files, signal, opening)
}
