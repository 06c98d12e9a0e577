// Opens files and folders that were dropped on the page, or picked.

import { SourceError } from '../../src/base/errors.js'
import { DEFAULT_LIMITS } from '../../src/base/limits.js'
import { folderOf } from '../../src/delta/log.js'
import { deltaTableAt } from '../../src/delta/table.js'
import { findMetadata } from '../../src/iceberg/locate.js'
import { parseMetadataFile } from '../../src/iceberg/read-metadata.js'
import { type ByteSource, blobSource } from '../../src/io/byte-source.js'
import {
  DELTA_LOG,
  emptyFolder,
  isHidden,
  isIcebergMetadata,
  refuseMarked,
  TABLE_MARKERS,
  withoutStrays,
} from '../../src/io/folder-rules.js'
import { type Entry, Store, StorePath } from '../../src/io/store.js'
import { pathBelow, type Storage, withoutSecrets } from '../../src/table/storage.js'
import { cachedStorage } from './byte-cache.js'
import { openDelta, versionsOf } from './open-delta.js'
import { openFiles } from './open-files.js'
import { openIceberg } from './open-iceberg.js'
import type { Opening, Source } from './source.js'

/** By path, which starts with the name of what was picked. */
export type Picked = ReadonlyMap<string, File>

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

export async function openPicked(picked: Picked, signal: AbortSignal, opening: Opening = {}): Promise<Source> {
  const paths = [...picked.keys()].sort().map(path => path.split('/'))
  const tops = [...new Set(paths.map(([top]) => top))]
  const marks = marksIn(paths)
  const isMarked = (mark: string): boolean =>
    tops.length === 1 && marks.some(names => names.length === 2 && names[1] === mark)
  const store = new PickedStore(picked)
  if (isMarked(DELTA_LOG)) return openPickedDelta(new StorePath(store, tops[0]), store, signal)
  if (isMarked('metadata')) return openPickedIceberg(new StorePath(store, tops[0]), store, signal)
  for (const names of marks) refuseMarked(names[names.length - 1], names.slice(0, -1).join('/') || names[0])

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
  const files = paths.every(names => names.length === 1) ? found : await withoutStrays(found, signal)
  const title = tops.length === 1 ? tops[0] : `${tops[0]} and ${tops.length - 1} more`
  return openFiles({ title, name: { operands: tops }, options: {} }, files, signal, opening)
}
