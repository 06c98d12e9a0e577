// Turns a local path, folder or glob into files.

import { readdir, realpath, stat } from 'node:fs/promises'
import { dirname, join, resolve, sep } from 'node:path'
import { fileSystemError } from './file-source.js'
import {
  emptyFolder,
  icebergTable,
  isHidden,
  isIcebergMetadata,
  noMatch,
  refuseTable,
  TABLE_MARKERS,
} from './folder-rules.js'
import type { Glob } from './glob.js'

export interface Listing {
  /** The folder below which the path names no file by itself. */
  readonly root: string
  /** In code-unit order. */
  readonly paths: readonly string[]
}

const failAt = (path: string) => (cause: unknown) => Promise.reject(fileSystemError(cause, path))

/** Throws if the folder is a table's. It asks for names and lists only `metadata`, since a folder above may be huge. */
async function refuseIfTable(folder: string, inner?: string): Promise<void> {
  // What is missing or cannot be looked into shows no table.
  for (const marker of TABLE_MARKERS.keys()) {
    if (await stat(join(folder, marker)).catch(() => undefined)) refuseTable(marker, folder, inner)
  }
  const names = await readdir(join(folder, 'metadata')).catch(() => [])
  if (names.some(isIcebergMetadata)) throw icebergTable(folder, inner)
}

/** Throws if a table's folder lies above this one: along the path as it is written, or where its links lead. */
async function refuseInsideTable(folder: string): Promise<void> {
  const above = new Set<string>()
  for (let path of [resolve(folder), await realpath(folder).catch(failAt(folder))]) {
    for (; path !== dirname(path); path = dirname(path)) above.add(dirname(path))
  }
  for (const path of above) await refuseIfTable(path, folder)
}

/** `above` holds the real paths of the folders that led here, so that a link back to one of them is not followed. */
async function walk(folder: string, above: readonly string[], paths: string[], isGlob: boolean): Promise<void> {
  const real = await realpath(folder).catch(failAt(folder))
  if (above.includes(real)) return
  const entries = await readdir(folder, { withFileTypes: true }).catch(failAt(folder))
  if (entries.some(({ name }) => name === 'metadata' || TABLE_MARKERS.has(name))) await refuseIfTable(folder)
  for (const entry of entries) {
    if (isHidden(entry.name, true)) continue
    const path = join(folder, entry.name)
    const kind = entry.isSymbolicLink() ? await stat(path).catch(failAt(path)) : entry
    if (kind.isDirectory() && entry.isSymbolicLink() && !isGlob) await refuseInsideTable(path)
    if (kind.isDirectory()) await walk(path, [...above, real], paths, isGlob)
    else if (!isHidden(entry.name, false)) paths.push(path)
  }
}

/** `names` lead from the glob's root to the folder. As for `walk`, a link back up is not followed. */
async function search(glob: Glob, names: readonly string[], above: readonly string[], paths: string[]): Promise<void> {
  const folder = join(glob.root, ...names)
  const entries = await readdir(folder, { withFileTypes: true }).catch(cause =>
    names.length === 0 && ['ENOENT', 'ENOTDIR'].includes(cause.code) ? [] : failAt(folder)(cause),
  )
  for (const entry of entries) {
    const inner = [...names, entry.name]
    const [isMatch, mayHoldMatch] = [glob.matches(inner.join('/')), glob.mayHoldMatch(inner)]
    if (isHidden(entry.name, true) || !(isMatch || mayHoldMatch)) continue
    const path = join(folder, entry.name)
    const isLink = entry.isSymbolicLink()
    const kind = isLink ? await stat(path).catch(cause => (isMatch ? failAt(path)(cause) : entry)) : entry
    if (!kind.isDirectory()) {
      if (isMatch && !isHidden(entry.name, false)) paths.push(path)
    } else if (isMatch && glob.takesFolders) await walk(path, [], paths, true)
    else if (mayHoldMatch) {
      const real = isLink ? await realpath(path).catch(failAt(path)) : join(above[above.length - 1], entry.name)
      if (!above.includes(real)) await search(glob, inner, [...above, real], paths)
    }
  }
}

async function expandGlob(pattern: string): Promise<Listing | undefined> {
  const glob = (await import('./glob.js')).parseGlob(pattern.replaceAll(sep, '/'))
  if (!glob) return undefined
  const root = glob.root || '.'
  const paths: string[] = []
  await search(glob, [], [await realpath(root).catch(() => root)], paths)
  if (paths.length === 0) throw noMatch(pattern)
  return { root, paths: paths.sort() }
}

/** A path that exists is never taken for a pattern. */
export async function listFiles(path: string): Promise<Listing> {
  let isFolder: boolean
  try {
    isFolder = (await stat(path)).isDirectory()
  } catch (cause) {
    return (await expandGlob(path)) ?? failAt(path)(cause)
  }
  if (!isFolder) return { root: dirname(path), paths: [path] }
  const paths: string[] = []
  await refuseInsideTable(path)
  await walk(path, [], paths, false)
  if (paths.length === 0) throw emptyFolder(path)
  return { root: path, paths: paths.sort() }
}
