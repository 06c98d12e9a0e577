import { readdir, readFile } from 'node:fs/promises'
import { basename, join, resolve } from 'node:path'
import { fileSource, fileSystemError } from '../../io/file-source.js'
import { pathOf } from '../../io/local-files.js'
import type { Place } from './place.js'

const isMissing = (error: unknown): boolean =>
  ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')

/** `path` is absolute, so that a change of working directory does not move the table. */
function placeAt(path: string, name: string): Place {
  async function attempt<T>(work: Promise<T>, signal: AbortSignal | undefined, ifMissing?: () => T): Promise<T> {
    try {
      return await work
    } catch (cause) {
      signal?.throwIfAborted()
      if (ifMissing && isMissing(cause)) return ifMissing()
      throw fileSystemError(cause, name)
    }
  }
  async function read(signal: AbortSignal | undefined): Promise<Uint8Array> {
    // A plain view, since a Buffer's `slice` and `subarray` behave differently.
    const { buffer, byteOffset, length } = await readFile(path, { signal })
    return new Uint8Array(buffer, byteOffset, length)
  }
  const child = (rest: string): Place => placeAt(join(path, rest), join(name, rest))
  return {
    kind: 'local',
    name,
    baseName: basename(path),
    child,
    parent: () => child('..'),
    open: () => fileSource(path, name),
    readAll: signal => attempt(read(signal), signal),
    readIfPresent: signal => attempt<Uint8Array | undefined>(read(signal), signal, () => undefined),
    list: signal => attempt(readdir(path), signal, () => []),
  }
}

export function localPlace(location: string | URL): Place {
  const path = typeof location === 'string' ? location : pathOf(location)
  return placeAt(resolve(path), path)
}
