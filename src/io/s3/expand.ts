// Turns a folder or a glob into objects, by the rules of local ones.

import {
  emptyFolder,
  icebergTable,
  isHidden,
  isIcebergMetadata,
  noMatch,
  refuseTable,
  TABLE_MARKERS,
} from '../folder-rules.js'
import type { Glob } from '../glob.js'
import type { Bucket } from './bucket.js'
import type { Entry } from './list-objects.js'

export type List = (prefix: string, delimiter?: '/') => Promise<Entry[]>

export interface Expansion {
  /** The folder below which the path names no object by itself: empty, or with a slash at its end. */
  readonly root: string
  /** In code-unit order. */
  readonly objects: readonly Entry[]
}

/** Whether a key is a data file of the root, or with a glob, one that it names. */
function isChosen(bucket: Bucket, key: string, root: string, glob?: Glob): boolean {
  const names = key.slice(root.length).split('/')
  let isInside = !glob
  let path = ''
  for (const [level, name] of names.entries()) {
    const isFolder = level < names.length - 1
    if (isInside) refuseTable(name, bucket.nameOf(root + path))
    if (isInside && name === 'metadata' && level === names.length - 2 && isIcebergMetadata(names[level + 1]))
      throw icebergTable(bucket.nameOf(root + path))
    if (isHidden(name, isFolder)) return false
    if (glob && !isInside && (!isFolder || glob.takesFolders)) isInside = glob.matches(path + name)
    path += `${name}/`
  }
  return isInside
}

/** Consoles and Hadoop stand in for a folder with an empty object: `a/`, `a_$folder$`, or `a` beside `a/b`. */
function withoutFolders(entries: readonly Entry[]): Entry[] {
  const folders = new Set<string>()
  for (const { key } of entries) {
    for (let end = key.indexOf('/'); end >= 0; end = key.indexOf('/', end + 1)) folders.add(key.slice(0, end))
  }
  return entries.filter(
    ({ key, size }) => !key.endsWith('/') && (size > 0 || !(key.endsWith('_$folder$') || folders.has(key))),
  )
}

function choose(bucket: Bucket, entries: readonly Entry[], root: string, glob?: Glob): Entry[] {
  const chosen = entries.filter(({ key }) => key.startsWith(root) && isChosen(bucket, key, root, glob))
  // S3 sorts by UTF-8 bytes, if at all.
  return withoutFolders(chosen).sort((a, b) => (a.key < b.key ? -1 : 1))
}

/** A glob such as `*.parquet` need not list all that lies in the folders beside its files. */
async function listFor(glob: Glob, folder: string, list: List): Promise<Entry[]> {
  if (!glob.isShallow) return list(glob.prefix)
  const entries = await list(glob.prefix, '/')
  const isWanted = ({ key }: Entry): boolean =>
    key === folder || (key.endsWith('/') && key !== glob.root && glob.matches(key.slice(glob.root.length, -1)))
  return entries.some(isWanted) ? list(glob.prefix) : entries
}

/** Throws if a table's folder lies above this one. It lists only the marks of tables, since a folder above may be huge. */
async function refuseInsideTable(bucket: Bucket, folder: string, list: List): Promise<void> {
  const inner = bucket.nameOf(folder)
  const names = folder.split('/').slice(0, -1)
  const above = names.map((_, depth) => [...names.slice(0, depth), ''].join('/'))
  const marks = above.flatMap(path => [...TABLE_MARKERS.keys(), 'metadata/'].map(mark => ({ path, mark })))
  const listings = await Promise.all(marks.map(({ path, mark }) => list(path + mark, '/')))
  for (const [i, { path, mark }] of marks.entries()) {
    for (const { key } of listings[i]) {
      const [name, child] = key.slice(path.length).split('/')
      refuseTable(name, bucket.nameOf(path), inner)
      if (mark === 'metadata/' && isIcebergMetadata(child)) throw icebergTable(bucket.nameOf(path), inner)
    }
  }
}

/** Undefined if the path is that of an object, or of nothing. One that exists is never taken for a pattern. */
export async function expand(
  bucket: Bucket,
  path: string,
  glob: Glob | undefined,
  list: List,
  listAbove: List,
): Promise<Expansion | undefined> {
  const folder = path === '' || path.endsWith('/') ? path : `${path}/`
  const entries = await (glob ? listFor(glob, folder, list) : list(folder))
  if (entries.some(({ key }) => key.startsWith(folder))) {
    await refuseInsideTable(bucket, folder, listAbove)
    const objects = choose(bucket, entries, folder)
    if (objects.length === 0) throw emptyFolder(bucket.nameOf(path))
    return { root: folder, objects }
  }
  if (!glob || entries.some(({ key }) => key === path)) return undefined
  const objects = choose(bucket, entries, glob.root, glob)
  if (objects.length === 0) throw noMatch(bucket.nameOf(path))
  return { root: glob.root, objects }
}
