// Reads ranges of a local file.

import {
  close,
  closeSync,
  constants,
  type Dirent,
  fstat,
  fstatSync,
  open,
  openSync,
  read,
  readdirSync,
  readSync,
  type Stats,
  stat,
} from 'node:fs'
import { readdir } from 'node:fs/promises'
import { promisify } from 'node:util'
import { messageOf, SourceError } from '../base/errors.js'
import { type ByteSource, type DirectReader, type FileAddress, type FileIdentity, hasChanged } from './byte-source.js'

// A file call that the system's cache serves takes far less time than a trip through Node's thread pool. So calls block,
// until they are slow. They then go through the pool for a while, which keeps the share of time spent blocked small.

const QUICK_MS = 0.25
const QUICK_BYTES_PER_MS = 200_000
/** A call also seems slow when the thread loses its core, so it takes this much delay to show a slow disk. */
const MAX_DELAY_MS = 20
/** Calls then go through the pool for this many times as long as the delay. */
const ASYNC_TIME_FACTOR = 50

/** How much longer the latest calls have taken than quick ones would. */
let delay = 0
let asyncUntil = 0

const mayBlock = (): boolean => asyncUntil === 0 || performance.now() >= asyncUntil

/** Makes a blocking call that moves about `bytes`, and notes whether it was slow. */
function block<T>(bytes: number, call: () => T): T {
  const start = performance.now()
  const result = call()
  delay = Math.max(delay + performance.now() - start - QUICK_MS - bytes / QUICK_BYTES_PER_MS, 0)
  if (delay > MAX_DELAY_MS) {
    asyncUntil = start + ASYNC_TIME_FACTOR * delay
    delay = 0
  }
  return result
}

// Plain descriptors are used, since a `FileHandle` costs more to make.
const statPath = promisify(stat)
const openPath = promisify(open)
const statOpen = promisify(fstat)
const readOpen = promisify(read)
const closeOpen = promisify(close)

/** A path may turn out to be a named pipe, which must not wait for a writer, or a terminal, which must not become ours. */
const FOR_READING = constants.O_RDONLY | (constants.O_NONBLOCK ?? 0) | (constants.O_NOCTTY ?? 0)

const MAX_READ_BYTES = 1 << 30
/** A larger task may have pages that are too large to buffer, so it reads directly even from a slow disk. */
const MAX_BUFFERED_BYTES = 64 << 20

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

const isSameFile = (file: FileIdentity, { ino, size, mtimeMs }: Stats): boolean =>
  ino === file.ino && size === file.size && mtimeMs === file.mtimeMs

class FileReader implements DirectReader {
  readonly #file: FileIdentity
  #descriptor: number | undefined

  constructor(file: FileIdentity) {
    this.#file = file
  }

  readInto(target: Uint8Array, offset: number): void {
    if (block(target.length, () => this.#read(target, offset)) < target.length) throw hasChanged(this.#file.name)
  }

  pause(): void {
    const descriptor = this.#descriptor
    if (descriptor === undefined) return
    this.#descriptor = undefined
    let stats: Stats
    try {
      stats = fstatSync(descriptor)
    } catch (cause) {
      throw fileSystemError(cause, this.#file.name)
    } finally {
      closeSync(descriptor)
    }
    if (!isSameFile(this.#file, stats)) throw hasChanged(this.#file.name)
  }

  #read(target: Uint8Array, offset: number): number {
    try {
      this.#descriptor ??= openSync(this.#file.path, FOR_READING)
      let done = 0
      for (let added = 1; done < target.length && added > 0; done += added) {
        added = readSync(this.#descriptor, target, done, Math.min(target.length - done, MAX_READ_BYTES), offset + done)
      }
      return done
    } catch (cause) {
      throw fileSystemError(cause, this.#file.name)
    }
  }
}

/**
 * A local file. It is open only while a read is under way, so nothing has to be closed, and a paused or dropped scan
 * holds no descriptor. Each closing checks that the file is still the one whose footer was read.
 */
class FileSource implements ByteSource {
  readonly name: string
  readonly size: number
  readonly localFile: FileIdentity
  readonly tail: Uint8Array | undefined
  #descriptor: Promise<number> | undefined
  #reads = 0

  constructor(file: FileIdentity, tail?: Uint8Array) {
    this.tail = tail
    this.name = file.name
    this.size = file.size
    this.localFile = file
  }

  get address(): FileAddress {
    return { location: this.localFile.path, mtimeMs: Math.floor(this.localFile.mtimeMs) }
  }

  directReader(bytes: number): DirectReader | undefined {
    return mayBlock() || bytes > MAX_BUFFERED_BYTES ? new FileReader(this.localFile) : undefined
  }

  read(offset: number, length: number): Promise<Uint8Array> | Uint8Array {
    if (!mayBlock()) return this.#readAsync(offset, length)
    const reader = new FileReader(this.localFile)
    const bytes = Buffer.allocUnsafeSlow(length)
    try {
      reader.readInto(bytes, offset)
    } finally {
      reader.pause()
    }
    return bytes
  }

  async #readAsync(offset: number, length: number): Promise<Uint8Array> {
    this.#descriptor ??= openPath(this.localFile.path, FOR_READING)
    const opening = this.#descriptor
    this.#reads++
    try {
      const descriptor = await opening
      const bytes = await readDescriptor(descriptor, offset, length)
      if (isSameFile(this.localFile, await statOpen(descriptor))) return bytes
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

/** A source that always reads directly, for a worker, which has nothing else to do while it waits. */
export function blockingFileSource(file: FileIdentity): ByteSource {
  return Object.assign(new FileSource(file), { directReader: () => new FileReader(file) })
}

export async function readFolder(path: string): Promise<Dirent[]> {
  const options = { withFileTypes: true } as const
  return mayBlock() ? block(0, () => readdirSync(path, options)) : readdir(path, options)
}

/** What is read of a file's end as it is opened, since that is what its reader asks for first. */
const TAIL_BYTES = 4 << 10

const tailBytesOf = (stats: Stats): number => (stats.isFile() ? Math.min(stats.size, TAIL_BYTES) : 0)

function probeSync(path: string): [stats: Stats, tail?: Uint8Array] {
  const descriptor = openSync(path, FOR_READING)
  try {
    const stats = fstatSync(descriptor)
    const tail = new Uint8Array(tailBytesOf(stats))
    const isWhole =
      tail.length > 0 && readSync(descriptor, tail, 0, tail.length, stats.size - tail.length) === tail.length
    return isWhole ? [stats, tail] : [stats]
  } finally {
    closeSync(descriptor)
  }
}

/** `path` is absolute, and `name` is what messages call it. */
export async function fileSource(path: string, name: string): Promise<ByteSource> {
  let stats: Stats
  let tail: Uint8Array | undefined
  try {
    ;[stats, tail] = mayBlock() ? block(0, () => probeSync(path)) : [await statPath(path)]
  } catch (cause) {
    throw fileSystemError(cause, name)
  }
  const { ino, size, mtimeMs } = stats
  if (stats.isFile()) return new FileSource({ path, name, ino, size, mtimeMs }, tail)
  const what = stats.isDirectory() ? 'a folder' : 'a pipe or device, but Parquet is read from its end: pass the bytes'
  throw new SourceError(`it is ${what}`, { file: name })
}
