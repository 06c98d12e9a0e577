import { invalidArgument } from '../base/arguments.js'
import { UnsupportedError } from '../base/errors.js'
import { type ByteSource, blobSource, isByteSource, memorySource } from './byte-source.js'

/** One Parquet file: a path, a `file:` URL, its bytes, a `Blob` or `File`, or a source of your own. */
export type Source = string | URL | Uint8Array | ArrayBuffer | Blob | ByteSource

async function localPath(source: string | URL): Promise<string> {
  const scheme = source instanceof URL ? source.protocol : /^[a-z][a-z\d+.-]+:(?=\/\/)/i.exec(source)?.[0]
  if (scheme === undefined) return source as string
  if (scheme !== 'file:') throw new UnsupportedError(`${scheme} URLs are not supported; pass the bytes or a ByteSource`)
  try {
    return (await import('node:url')).fileURLToPath(source)
  } catch {
    throw invalidArgument('a file: URL', 'an absolute local path', String(source))
  }
}

export async function openSource(source: Source): Promise<ByteSource> {
  if ((typeof source === 'string' && source !== '') || source instanceof URL) {
    const { fileSource } = await import('./file-source.js')
    return fileSource(await localPath(source))
  }
  if (ArrayBuffer.isView(source))
    return memorySource(new Uint8Array(source.buffer, source.byteOffset, source.byteLength))
  if (source instanceof ArrayBuffer) return memorySource(new Uint8Array(source))
  if (source instanceof Blob) return blobSource(source)
  if (isByteSource(source)) return source
  throw invalidArgument('the source', 'a path, bytes, a Blob, or a ByteSource with a size and a read method', source)
}
