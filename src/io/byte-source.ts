import { orAborted, throwIfAborted, withSignals } from '../base/abort.js'
import { bytesOf } from '../base/bytes.js'
import { MarquetError, messageOf, SourceError } from '../base/errors.js'

/**
 * A file whose bytes can be read in any order. To read from a store that Marquet does not know, implement this and pass
 * it to `open`.
 */
export interface ByteSource {
  /** The file's length in bytes. */
  readonly size: number
  /**
   * Gives exactly `length` bytes from `offset`, which must not be changed afterwards. Several reads may be under way at
   * once, and `signal` aborts when the bytes are no longer wanted. An error of your own reaches the caller as the
   * `cause` of a `SourceError`.
   */
  read(offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array> | Uint8Array
  /** The name that error messages give the file. */
  readonly name?: string
  /** @internal Present on a remote source: the bytes from here to the end need no request. */
  readonly fetchedFrom?: number
  /** @internal The last bytes of a local file, as they were when it was opened. */
  readonly tail?: Uint8Array
  /** @internal Present where reads are costly, and what is kept of this version of the file outlasts the scan. */
  readonly cache?: FileCache
  /** @internal */
  readonly localFile?: FileIdentity
  /** @internal Absent where no other process could find the bytes. */
  readonly address?: FileAddress
  /** @internal A synchronous reader for about `bytes`. Undefined where blocking would be too slow. */
  directReader?(bytes: number): DirectReader | undefined
  /** @internal Tries to get ascending ranges in one request. What it does not give has to be `read`. */
  readonly readRanges?: (ranges: readonly ByteRange[], signal: AbortSignal) => Promise<(Uint8Array | undefined)[]>
}

/** @internal */
export type ByteRange = readonly [start: number, end: number]

/** Reads without waiting, straight into the kernels' memory: buffers that last a row group force full garbage collections. */
export interface DirectReader {
  readInto(target: Uint8Array, offset: number): void
  /** Lets go of any handle until the next read. Throws if what was read since the last pause cannot be trusted. */
  pause(): void
}

/** @internal It may drop or refuse anything. */
export interface FileCache {
  get<T>(key: string): T | undefined
  set(key: string, value: unknown, bytes: number): void
}

/** @internal The key of a file's footer in its cache. */
export const FOOTER_KEY = 'footer'

/** @internal How another machine finds a file, and tells its version. It holds no secret. */
export interface FileAddress {
  /** An absolute path, an address in a bucket, or a URL without its login and query. */
  readonly location: string
  readonly mtimeMs?: number
  readonly etag?: string
  /** Present only where there is no strong ETag. */
  readonly lastModified?: string
}

/** @internal What another thread needs to read the same local file. */
export interface FileIdentity {
  readonly path: string
  readonly name: string
  /** One of these three changes when the file does. */
  readonly ino: number
  readonly size: number
  readonly mtimeMs: number
}

export function isByteSource(value: unknown): value is ByteSource {
  const { size, read } = (value ?? {}) as Partial<ByteSource>
  return typeof read === 'function' && Number.isSafeInteger(size) && (size as number) >= 0
}

/** Whether two openings of one file have found the same version of it. */
export function isSameVersion(a: ByteSource, b: ByteSource): boolean {
  const versionOf = ({ size, localFile, address }: ByteSource): string =>
    JSON.stringify([size, localFile ?? address?.etag])
  const [one, other] = [a.address?.lastModified, b.address?.lastModified]
  return versionOf(a) === versionOf(b) && (!one || !other || one === other)
}

export const hasChanged = (file?: string): SourceError =>
  new SourceError('the file has changed since it was opened; open it again', file === undefined ? undefined : { file })

export function memorySource(bytes: Uint8Array): ByteSource {
  const read = (offset: number, length: number): Uint8Array => bytes.subarray(offset, offset + length)
  function readInto(target: Uint8Array, offset: number): void {
    // The bytes may have been transferred to another thread.
    if (offset + target.length > bytes.length) throw new SourceError('the bytes are no longer there')
    target.set(read(offset, target.length))
  }
  return { name: '<bytes>', size: bytes.length, read, directReader: () => ({ readInto, pause() {} }) }
}

export function blobSource(blob: Blob): ByteSource {
  return {
    name: (blob as Partial<File>).name || '<blob>',
    size: blob.size,
    read: async (offset, length) => new Uint8Array(await blob.slice(offset, offset + length).arrayBuffer()),
  }
}

/** Reads a footer or an index, of which many may be under way at once. */
export async function readMetadata(
  source: ByteSource,
  offset: number,
  length: number,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const { tail, size } = source
  if (tail && offset >= size - tail.length) return tail.subarray(offset - size).subarray(0, length)
  if (source.directReader) return readExactly(source, offset, length, signal)
  // Each read listens to a signal of its own, since Node warns of more than ten listeners on one.
  return withSignals([signal], own => readExactly(source, offset, length, own))
}

/** Reads a range, and checks that the source gave exactly that, since it may be the user's own. */
export async function readExactly(
  source: ByteSource,
  offset: number,
  length: number,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  throwIfAborted(signal)
  if (length === 0) return new Uint8Array(0)
  let bytes: Uint8Array
  try {
    const reading = source.read(offset, length, signal)
    bytes = reading instanceof Uint8Array ? reading : await orAborted(reading, signal)
  } catch (cause) {
    signal?.throwIfAborted()
    if (cause instanceof MarquetError) throw cause
    throw new SourceError(`cannot read ${length} bytes at offset ${offset}: ${messageOf(cause)}`, { cause })
  }
  if (!ArrayBuffer.isView(bytes)) throw new SourceError("the source's read must give a Uint8Array")
  if (bytes.byteLength !== length) {
    throw new SourceError(`a read of ${length} bytes at offset ${offset} gave ${bytes.byteLength}`)
  }
  // A plain view, since a Buffer's `slice` and `subarray` behave differently.
  return bytesOf(bytes)
}
