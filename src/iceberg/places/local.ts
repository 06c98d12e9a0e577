import { readdir, readFile, stat } from 'node:fs/promises'
import { basename, join, resolve } from 'node:path'
import { MarquetError, SourceError } from '../../base/errors.js'
import type { Limits } from '../../base/limits.js'
import { fileSource, fileSystemError } from '../../io/file-source.js'
import { pathOf } from '../../io/local-store.js'
import { mostWholeBytes, type Place, tooLarge } from './place.js'

const isMissing = (error: unknown): boolean =>
  ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')

/** `path` is absolute, so that a change of working directory does not move the table. */
function placeAt(path: string, name: string, limits: Limits): Place {
  async function attempt<T>(work: Promise<T>, signal: AbortSignal | undefined, ifMissing?: () => T): Promise<T> {
    try {
      return await work
    } catch (cause) {
      signal?.throwIfAborted()
      if (ifMissing && isMissing(cause)) return ifMissing()
      throw cause instanceof MarquetError ? cause : fileSystemError(cause, name)
    }
  }
  async function read(signal: AbortSignal | undefined): Promise<Uint8Array> {
    const found = await stat(path)
    // A device or a pipe has no size, and may have no end.
    if (!found.isFile() && !found.isDirectory()) throw new SourceError('it is not a regular file', { file: name })
    if (found.isFile() && found.size > mostWholeBytes(limits)) throw tooLarge(limits, name)
    // A plain view, since a Buffer's `slice` and `subarray` behave differently.
    const { buffer, byteOffset, length } = await readFile(path, { signal })
    return new Uint8Array(buffer, byteOffset, length)
  }
  const child = (rest: string): Place => placeAt(join(path, rest), join(name, rest), limits)
  return {
    kind: 'local',
    name,
    location: path,
    baseName: basename(path),
    child,
    parent: () => child('..'),
    open: () => fileSource(path, name),
    readAll: signal => attempt(read(signal), signal),
    readIfPresent: signal => attempt<Uint8Array | undefined>(read(signal), signal, () => undefined),
    list(signal, isOptional) {
      const names = readdir(path).catch(cause =>
        isOptional && cause.code === 'EACCES' ? undefined : Promise.reject(cause),
      )
      return attempt(names, signal, () => [])
    },
  }
}

export function localPlace(location: string | URL, limits: Limits): Place {
  const path = typeof location === 'string' ? location : pathOf(location)
  return placeAt(resolve(path), path, limits)
}
