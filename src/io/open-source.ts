import { invalidArgument } from '../base/arguments.js'
import { bytesOf } from '../base/bytes.js'
import { UnsupportedError } from '../base/errors.js'
import { type ByteSource, blobSource, isByteSource, memorySource } from './byte-source.js'

/** A path to a file or folder, a glob, a `file:` URL, a file's bytes, a `Blob` or `File`, or a source of your own. */
export type Source = string | URL | Uint8Array | ArrayBuffer | Blob | ByteSource

/** A file that a source names. */
export interface FoundFile {
  readonly name: string
  /** The names of the folders above it, from the outside in. */
  readonly folders: readonly string[]
  /** How many of those the source named itself, rather than found. */
  readonly rootDepth: number
  source(): Promise<ByteSource>
}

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

async function findLocalFiles(source: string | URL): Promise<FoundFile[]> {
  const [{ fileSource }, { listFiles }, { resolve, sep }] = await Promise.all([
    import('./file-source.js'),
    import('./list-files.js'),
    import('node:path'),
  ])
  const { root, paths } = await listFiles(await localPath(source))
  const namesIn = (path: string): string[] => path.split(sep).filter(Boolean)
  const rootDepth = namesIn(resolve(root)).length
  return paths.map(name => {
    const path = resolve(name)
    return { name, folders: namesIn(path).slice(0, -1), rootDepth, source: () => fileSource(path, name) }
  })
}

function byteSourceOf(source: Source): ByteSource {
  if (ArrayBuffer.isView(source)) return memorySource(bytesOf(source))
  if (source instanceof ArrayBuffer) return memorySource(new Uint8Array(source))
  if (source instanceof Blob) return blobSource(source)
  if (isByteSource(source)) return source
  throw invalidArgument('the source', 'a path, bytes, a Blob, or a ByteSource with a size and a read method', source)
}

/** At least one. */
export async function findFiles(source: Source): Promise<FoundFile[]> {
  if ((typeof source === 'string' && source !== '') || source instanceof URL) return findLocalFiles(source)
  const bytes = byteSourceOf(source)
  return [{ name: bytes.name ?? '<source>', folders: [], rootDepth: 0, source: async () => bytes }]
}
