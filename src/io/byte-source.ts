import { bytesOf } from '../base/bytes.js'
import { MarquetError, messageOf, SourceError } from '../base/errors.js'

/** Bytes that can be read in any order. Implement it to read from a store of your own. */
export interface ByteSource {
  /** The length in bytes. */
  readonly size: number
  /** Resolves to exactly `length` bytes, which must not change afterwards. Several reads may be under way at once. */
  read(offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array> | Uint8Array
  /** What messages call it. */
  readonly name?: string
}

/** What another thread needs to read the same local file. */
export interface FileIdentity {
  readonly path: string
  readonly name: string
  readonly size: number
  /** Changes when the file does. */
  readonly version: string
}

/** The sources that are local files. A user's wrapper around one is not, and so sees every read. */
export const localFiles = new WeakMap<ByteSource, FileIdentity>()

export function isByteSource(value: unknown): value is ByteSource {
  const { size, read } = (value ?? {}) as Partial<ByteSource>
  return typeof read === 'function' && Number.isSafeInteger(size) && (size as number) >= 0
}

export function memorySource(bytes: Uint8Array): ByteSource {
  return { name: '<bytes>', size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) }
}

export function blobSource(blob: Blob): ByteSource {
  return {
    name: (blob as Partial<File>).name || '<blob>',
    size: blob.size,
    read: async (offset, length) => new Uint8Array(await blob.slice(offset, offset + length).arrayBuffer()),
  }
}

/** Settles as `work` does, or with the signal's reason as soon as that aborts. */
function orAborted<T>(work: Promise<T> | T, signal: AbortSignal | undefined): Promise<T> | T {
  if (!signal) return work
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    signal.addEventListener('abort', abort)
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort))
  })
}

/** Holds any source to its contract. */
export async function readExactly(
  source: ByteSource,
  offset: number,
  length: number,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  signal?.throwIfAborted()
  if (length === 0) return new Uint8Array(0)
  let bytes: Uint8Array
  try {
    bytes = await orAborted(source.read(offset, length, signal), signal)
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
