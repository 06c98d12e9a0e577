import { close, closeSync, fstat, fstatSync, open, openSync, read, readSync, type Stats, stat } from 'node:fs'
import { promisify } from 'node:util'
import { messageOf, SourceError } from '../base/errors.js'
import { type ByteSource, type FileIdentity, localFiles } from './byte-source.js'

// Plain descriptors: a `FileHandle` costs more to make, and there is nothing here for it to guard.
const statPath = promisify(stat)
const openPath = promisify(open)
const statOpen = promisify(fstat)
const readOpen = promisify(read)
const closeOpen = promisify(close)

const MAX_READ_BYTES = 1 << 30

const REASONS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
}

export function fileSystemError(cause: unknown, file: string): SourceError {
  return new SourceError(REASONS[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause), { file, cause })
}

/** Reads until `length` bytes have come, or the file ends. */
export async function readDescriptor(descriptor: number, offset: number, length: number): Promise<Uint8Array> {
  const bytes = Buffer.allocUnsafeSlow(length)
  let done = 0
  while (done < length) {
    const { bytesRead } = await readOpen(
      descriptor,
      bytes,
      done,
      Math.min(length - done, MAX_READ_BYTES),
      offset + done,
    )
    if (bytesRead === 0) break
    done += bytesRead
  }
  return bytes.subarray(0, done)
}

const versionOf = ({ ino, size, mtimeMs }: Stats): string => `${ino}:${size}:${mtimeMs}`

const hasChanged = (file: string): SourceError =>
  new SourceError('the file has changed since it was opened; open it again', { file })

/**
 * A local file. It is open only while a read is under way, so nothing has to be closed, and a paused or dropped scan
 * holds no descriptor. Each opening checks that the file is still the one whose footer was read.
 */
class FileSource implements ByteSource {
  readonly name: string
  readonly size: number
  readonly #file: FileIdentity
  #descriptor: Promise<number> | undefined
  #reads = 0

  constructor(file: FileIdentity) {
    this.name = file.name
    this.size = file.size
    this.#file = file
    localFiles.set(this, file)
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    this.#descriptor ??= openPath(this.#file.path, 'r')
    const opening = this.#descriptor
    this.#reads++
    try {
      const descriptor = await opening
      const bytes = await readDescriptor(descriptor, offset, length)
      if (versionOf(await statOpen(descriptor)) === this.#file.version) return bytes
    } catch (cause) {
      throw fileSystemError(cause, this.name)
    } finally {
      if (--this.#reads === 0) {
        this.#descriptor = undefined
        // A failure to open has been reported above, and one to close loses nothing.
        opening.then(closeOpen).catch(() => {})
      }
    }
    throw hasChanged(this.name)
  }
}

/** As a `FileSource`, for a thread that has nothing else to do while it waits. */
export function blockingFileSource({ path, name, size, version }: FileIdentity): ByteSource {
  function read(offset: number, length: number): Uint8Array {
    let descriptor: number | undefined
    try {
      descriptor = openSync(path, 'r')
      const bytes = Buffer.allocUnsafeSlow(length)
      let done = 0
      for (let added = 1; done < length && added > 0; done += added) {
        added = readSync(descriptor, bytes, done, Math.min(length - done, MAX_READ_BYTES), offset + done)
      }
      if (versionOf(fstatSync(descriptor)) === version) return bytes.subarray(0, done)
    } catch (cause) {
      throw fileSystemError(cause, name)
    } finally {
      if (descriptor !== undefined) closeSync(descriptor)
    }
    throw hasChanged(name)
  }
  return { name, size, read }
}

/** `path` is absolute, and `name` is what messages call it. */
export async function fileSource(path: string, name: string): Promise<ByteSource> {
  const stats = await statPath(path).catch(cause => Promise.reject(fileSystemError(cause, name)))
  if (stats.isFile()) return new FileSource({ path, name, size: stats.size, version: versionOf(stats) })
  const what = stats.isDirectory() ? 'a folder' : 'a pipe or device, but Parquet is read from its end: pass the bytes'
  throw new SourceError(`it is ${what}`, { file: name })
}
