import { invalidArgument } from '../base/arguments.js'
import { bytesOf } from '../base/bytes.js'
import { InvalidArgumentError, UnsupportedError } from '../base/errors.js'
import { HAS_FILES } from '../base/platform.js'
import { type ByteSource, blobSource, isByteSource, memorySource } from './byte-source.js'
import type { RemoteOptions } from './remote/options.js'
import type { Remote } from './remote/remote.js'
import type { S3Finder } from './s3/finder.js'

/** A path to a file or folder, a glob, a URL, a file's bytes, a `Blob` or `File`, or a source of your own. */
export type Source = string | URL | Uint8Array | ArrayBuffer | Blob | ByteSource

/** A file that a source names. */
export interface FoundFile {
  readonly name: string
  /** The names of the folders above it, from the outside in. */
  readonly folders: readonly string[]
  /** How many of those the source named itself, rather than found. */
  readonly rootDepth: number
  /** Present where a listing gave it. */
  readonly size?: number
  source(signal?: AbortSignal): Promise<ByteSource>
}

/** Undefined for a path. */
export function urlOf(source: string | URL): URL | undefined {
  if (typeof source !== 'string') return source
  const isUrl = /^([a-z][a-z\d+.-]+:\/\/|[\s"'<]*https?:)/i.test(source)
  if (!isUrl && HAS_FILES) return undefined
  try {
    return new URL(source, isUrl ? undefined : location.href)
  } catch {
    throw new InvalidArgumentError(`${source.replace(/\/\/.*@/, '//').replace(/\?.*/s, '')} is not a valid URL`)
  }
}

function byteSourceOf(source: Source): ByteSource {
  if (ArrayBuffer.isView(source)) return memorySource(bytesOf(source))
  if (source instanceof ArrayBuffer) return memorySource(new Uint8Array(source))
  if (source instanceof Blob) return blobSource(source)
  if (isByteSource(source)) return source
  throw invalidArgument('the source', 'a path, bytes, a Blob, or a ByteSource with a size and a read method', source)
}

/** How the files of one source are found. */
export interface Finding {
  readonly signal?: AbortSignal
  /** Whether a folder or a glob also stands for its files that are not Parquet. */
  readonly takesAnyFormat?: boolean
}

/** Returns the function that finds the files of a source, of which there is at least one. */
export function fileFinder(options: RemoteOptions & Finding): (source: Source) => Promise<FoundFile[]> {
  let remote: Promise<Remote> | undefined
  function loadRemote(): Promise<Remote> {
    remote ??= import('./remote/remote.js').then(({ Remote }) => new Remote(options))
    return remote
  }
  let s3: Promise<S3Finder> | undefined
  function loadS3(): Promise<S3Finder> {
    s3 ??= Promise.all([import('./s3/finder.js'), loadRemote()]).then(([{ S3Finder }, shared]) => new S3Finder(shared))
    return s3
  }

  return async source => {
    if ((typeof source !== 'string' || source === '') && !(source instanceof URL)) {
      const bytes = byteSourceOf(source)
      return [{ name: bytes.name ?? '<source>', folders: [], rootDepth: 0, source: async () => bytes }]
    }
    // Before any parsing, which would take a key's `%`, `#` and `?` for a URL's.
    if (/^s3:\/\//i.test(String(source))) return (await loadS3()).find(source, options)
    const url = urlOf(source)
    if (url && ['http:', 'https:', 'blob:'].includes(url.protocol)) return [(await loadRemote()).fileAt(url)]
    if (HAS_FILES && (!url || url.protocol === 'file:'))
      return (await import('./local-store.js')).findLocalFiles(url ?? source, options)
    throw new UnsupportedError(`${url?.protocol} URLs are not supported; pass the bytes or a ByteSource`)
  }
}
