// Turns a local path, folder or glob into files.

import { type Dirent, readdir as readdirWithCallback } from 'node:fs'
import { readdir, realpath, stat } from 'node:fs/promises'
import { dirname, isAbsolute, join, sep } from 'node:path'
import type { SourceError } from '../base/errors.js'
import { fileSystemError } from './file-source.js'
import { emptyFolder, fixedParts, isHidden, noMatch, refuseTable } from './folder-rules.js'

export interface Listing {
  /** The folder below which the path names no file by itself. */
  readonly root: string
  /** In code-unit order. */
  readonly paths: readonly string[]
}

const failAt = (path: string) => (cause: unknown) => Promise.reject(fileSystemError(cause, path))

/** `above` holds the real paths of the folders that led here, so that a link back to one of them is not followed. */
async function walk(folder: string, above: readonly string[], paths: string[]): Promise<void> {
  const real = await realpath(folder).catch(failAt(folder))
  if (above.includes(real)) return
  const entries = await readdir(folder, { withFileTypes: true }).catch(failAt(folder))
  for (const entry of entries) {
    refuseTable(entry.name, folder)
    if (isHidden(entry.name, true)) continue
    const path = join(folder, entry.name)
    const kind = entry.isSymbolicLink() ? await stat(path).catch(failAt(path)) : entry
    if (kind.isDirectory()) await walk(path, [...above, real], paths)
    else if (!isHidden(entry.name, false)) paths.push(path)
  }
}

async function expandGlob(pattern: string): Promise<Listing | undefined> {
  const { glob, isDynamicPattern } = await import('tinyglobby')
  const parts = pattern.split(sep === '/' ? '/' : /[/\\]/)
  const fixed = fixedParts(parts, isDynamicPattern)
  if (fixed < 0) return undefined
  const root = parts.slice(0, fixed).join(sep) || (isAbsolute(pattern) ? sep : '.')

  // The library passes over a folder that it cannot read, and with it over that folder's rows.
  let failure: SourceError | undefined
  function watchedReaddir(
    path: string,
    options: { withFileTypes: true },
    done: (error: Error | null, entries: Dirent[]) => void,
  ): void {
    readdirWithCallback(path, options, (error, entries) => {
      if (error && error.code !== 'ENOENT' && error.code !== 'ENOTDIR') failure ??= fileSystemError(error, path)
      done(error, entries)
    })
  }
  const fs = { readdir: watchedReaddir as typeof readdirWithCallback }
  const matches = await glob(parts.slice(fixed).join('/'), {
    cwd: root,
    onlyFiles: false,
    expandDirectories: false,
    fs,
  })
  if (failure) throw failure

  const paths: string[] = []
  for (const match of matches) {
    const names = match.split('/')
    if (names.some((name, i) => isHidden(name, i < names.length - 1))) continue
    if (!match.endsWith('/')) paths.push(join(root, match))
    else if (!parts.includes('**') || parts.at(-1) !== '**') await walk(join(root, match), [], paths)
  }
  if (paths.length === 0) throw noMatch(pattern)
  return { root, paths: [...new Set(paths)].sort() }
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
  await walk(path, [], paths)
  if (paths.length === 0) throw emptyFolder(path)
  return { root: path, paths: paths.sort() }
}
