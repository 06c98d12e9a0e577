// Turns a source into its store, and into the files that it names.

import { invalidArgument } from '../base/arguments.js'
import { bytesOf } from '../base/bytes.js'
import { InvalidArgumentError, UnsupportedError } from '../base/errors.js'
import { HAS_FILES } from '../base/platform.js'
import { type ByteSource, blobSource, isByteSource, memorySource } from './byte-source.js'
import type { RemoteOptions } from './remote/options.js'
import { withPlainScheme } from './schemes.js'
import type { FindOptions, FoundFile, StoreContext, StoreModule, StoreOptions, StorePath } from './store.js'

/** Each store, with the schemes that it serves. Its code loads when a source first needs it. */
const STORES: readonly (readonly [schemes: readonly string[], load: () => Promise<StoreModule>])[] = [
  [['file:'], () => import('./local-store.js')],
  [['http:', 'https:', 'blob:'], () => import('./remote/http-store.js')],
  [['s3:'], () => import('./s3/s3-store.js')],
  [['gs:'], () => import('./gcs/gcs-store.js')],
  [['abfs:', 'abfss:', 'az:'], () => import('./azure/azure-store.js')],
  [['hf:'], () => import('./hf/hf-store.js')],
]

/**
 * What `open` can read: a path to a file or a folder, a glob, a URL, an address in a cloud store, a file's bytes, a
 * `Blob` or `File`, or a {@link ByteSource} of your own.
 *
 * In a bucket, a string is taken as it is, so spaces, `+`, `%`, `#` and `?` are part of the key. A `URL` object is
 * percent-decoded first. A login in an `http:` or `https:` URL is sent as Basic authorization.
 */
export type Source = string | URL | Uint8Array | ArrayBuffer | Blob | ByteSource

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

/** A location, and the scheme that chooses its store. */
export interface Location {
  readonly scheme: string
  readonly location: string | URL
}

/** Only the web's and `file:` URLs are parsed. A key in a bucket is plain text, whose `%`, `#` and `?` mean nothing. */
export function locationOf(source: string | URL): Location {
  const [, scheme] = /^(?!https?:|file:)([a-z][a-z\d+.-]+:)\/\//i.exec(String(source)) ?? []
  if (scheme) return { scheme: scheme.toLowerCase(), location: source }
  const url = urlOf(source)
  return { scheme: url?.protocol ?? 'file:', location: url ?? source }
}

/** Hadoop writes `s3a://` and `file:/path`, which people copy from its logs and tables. */
export function fromHadoop(source: string | URL): string | URL {
  const text = withPlainScheme(String(source)).replace(/^file:\/(?!\/)/i, 'file:///')
  return typeof source === 'string' ? text : new URL(text)
}

/** Resolves the locations of one dataset or table, which share connections and credentials. */
export class Stores implements StoreContext {
  readonly options: StoreOptions
  readonly #shared = new Map<unknown, unknown>()
  readonly #modules = new Map<string, StoreModule>()

  constructor(options: StoreOptions) {
    this.options = options
  }

  shared<T>(Shared: new (context: StoreContext) => T): T {
    if (!this.#shared.has(Shared)) this.#shared.set(Shared, new Shared(this))
    return this.#shared.get(Shared) as T
  }

  async resolve(source: string | URL): Promise<StorePath> {
    const found = locationOf(source)
    if (!this.#modules.has(found.scheme)) await this.load(found.scheme)
    const path = this.resolveLoaded(found)
    if (path) return path
    throw new UnsupportedError(`${found.scheme} URLs are not supported; pass the bytes or a ByteSource`)
  }

  /** Loads the store of a scheme, if there is one. */
  async load(scheme: string): Promise<void> {
    for (const [schemes, load] of STORES) {
      if (!schemes.includes(scheme)) continue
      const module = await load()
      for (const each of schemes) this.#modules.set(each, module)
    }
  }

  /** For callers that cannot wait. Undefined if no store that has been loaded serves the scheme. */
  resolveLoaded({ scheme, location }: Location): StorePath | undefined {
    return this.#modules.get(scheme)?.resolve(location, this)
  }
}

function byteSourceOf(source: Source): ByteSource {
  if (ArrayBuffer.isView(source)) return memorySource(bytesOf(source))
  if (source instanceof ArrayBuffer) return memorySource(new Uint8Array(source))
  if (source instanceof Blob) return blobSource(source)
  if (isByteSource(source)) return source
  throw invalidArgument('the source', 'a path, bytes, a Blob, or a ByteSource with a size and a read method', source)
}

/** Returns the function that finds the files of a source, of which there is at least one. */
export function fileFinder(options: RemoteOptions & FindOptions): (source: Source) => Promise<FoundFile[]> {
  const stores = new Stores(options)
  return async source => {
    if ((typeof source === 'string' && source !== '') || source instanceof URL) {
      const { store, path } = await stores.resolve(source)
      return store.find(path, options)
    }
    const bytes = byteSourceOf(source)
    return [{ name: bytes.name ?? '<source>', folders: [], rootDepth: 0, source: async () => bytes }]
  }
}
