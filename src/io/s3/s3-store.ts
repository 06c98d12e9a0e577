// An S3 bucket as a store. Its paths are keys.

import { SourceError } from '../../base/errors.js'
import type { ByteSource } from '../byte-source.js'
import { emptyFolder, expand, type ListableStore } from '../folder-rules.js'
import { HttpSource } from '../remote/http-source.js'
import { RemoteStore } from '../remote/http-store.js'
import {
  type Entry,
  type FindOptions,
  type FoundFile,
  type ListOptions,
  type SizeLimit,
  type StoreContext,
  StorePath,
} from '../store.js'
import { Bucket, type S3Target } from './bucket.js'
import { parseLocation } from './config.js'
import { CredentialCache } from './credentials.js'
import type { S3Options } from './options.js'
import { readPage } from './replies.js'

/** The most bytes that `find` keeps of the objects that it has opened, until their first reader takes them. */
const MAX_HELD_BYTES = 64 << 20

/** What the buckets of one dataset or table share. */
class S3Session {
  readonly stores = new Map<string, S3Store>()
  heldBytes = 0
  readonly #chooseOptions: (address: string) => S3Options
  readonly #accounts = new Map<S3Options, { credentials: CredentialCache; buckets: Map<string, Bucket> }>()

  constructor({ options: { s3 = {}, chooseS3 = () => s3 } }: StoreContext) {
    this.#chooseOptions = chooseS3
  }

  /** A catalog may vend different credentials for different keys of one bucket. */
  bucketFor(name: string, key: string): Bucket {
    const options = this.#chooseOptions(`s3://${name}/${key}`)
    const account = this.#accounts.get(options) ?? { credentials: new CredentialCache(options), buckets: new Map() }
    this.#accounts.set(options, account)
    const bucket = account.buckets.get(name) ?? new Bucket(name, options, account.credentials)
    account.buckets.set(name, bucket)
    return bucket
  }
}

/** S3 denies a missing key to those who may not list. */
const mayBeMissing = ({ refusal }: S3Target): boolean => refusal?.kind === 'missing' || refusal?.kind === 'denied'

class S3Store extends RemoteStore implements ListableStore {
  readonly #bucket: string
  readonly #session: S3Session

  constructor(bucket: string, context: StoreContext) {
    super(context)
    this.#bucket = bucket
    this.#session = context.shared(S3Session)
  }

  protected target(key: string): S3Target {
    return this.#session.bucketFor(this.#bucket, key).object(key)
  }

  nameOf(key: string): string {
    return `s3://${this.#bucket}/${key}`
  }

  override foldersOf(key: string): string[] {
    return [this.#bucket, ...super.foldersOf(key)]
  }

  ancestorsOf(folder: string): string[] {
    const names = super.foldersOf(folder)
    return names.map((_, depth) => [...names.slice(0, depth), ''].join('/'))
  }

  async readIfPresent(key: string, limit: SizeLimit, signal: AbortSignal | undefined): Promise<Uint8Array | undefined> {
    const target = this.target(key)
    return this.client
      .send(target, { receive: reply => reply.wholeBody(limit) }, signal)
      .catch(error => (mayBeMissing(target) ? undefined : Promise.reject(error)))
  }

  /** A path is read before it is listed: that needs no permission to list, and is the request that a key needs anyway. */
  override async find(path: string, options: FindOptions): Promise<FoundFile[]> {
    if (path === '' || path.endsWith('/'))
      return (await expand(this, path, options)) ?? Promise.reject(emptyFolder(this.nameOf(path)))
    const target = this.target(path)
    let opened: HttpSource
    try {
      opened = await HttpSource.open(target, this.client, options.signal)
    } catch (error) {
      return (mayBeMissing(target) && (await expand(this, path, options))) || Promise.reject(error)
    }
    // An empty object may stand in for a folder.
    return (opened.size === 0 && (await expand(this, path, options))) || [this.#holding(path, opened)]
  }

  /** Hands the source that is already open to the file's first reader. */
  #holding(key: string, opened: HttpSource): FoundFile {
    const open = this.opener(key, opened)
    this.#session.heldBytes += opened.size - opened.fetchedFrom
    let held = this.#session.heldBytes <= MAX_HELD_BYTES ? opened : undefined
    async function source(signal?: AbortSignal): Promise<ByteSource> {
      const first = held
      held = undefined
      return first ?? open(signal)
    }
    return { ...this.fileAt(key), size: opened.size, source }
  }

  async exists(key: string, signal: AbortSignal | undefined): Promise<boolean> {
    const name = this.baseNameOf(key)
    const entries = await this.list(key.slice(0, -name.length), { prefix: name, isOptional: true, signal })
    return entries?.some(({ path }) => path === name || path === `${name}/`) ?? false
  }

  /** ListObjectsV2, page after page. */
  async list(folder: string, options: ListOptions): Promise<Entry[] | undefined> {
    const { prefix = '', isRecursive, isOptional, signal, name = this.nameOf(folder) } = options
    const root = this.join(folder, '')
    const bucket = this.#session.bucketFor(this.#bucket, folder)
    const query = { 'list-type': '2', 'encoding-type': 'url', prefix: root + prefix, delimiter: isRecursive ? '' : '/' }
    const entries: Entry[] = []
    const tokens = new Set<string | undefined>()
    let token: string | undefined
    do {
      if (tokens.has(token)) throw new SourceError('the server repeats a page of the listing', { file: name })
      tokens.add(token)
      const target = bucket.listing(name, { ...query, 'continuation-token': token })
      const page = await this.client
        .send(target, { receive: readPage }, signal)
        .catch(error => (isOptional && target.refusal?.kind === 'denied' ? undefined : Promise.reject(error)))
      if (!page) return undefined
      for (const { path, size } of page.entries)
        if (path.startsWith(root)) entries.push({ path: path.slice(root.length), size })
      token = page.next
    } while (token !== undefined)
    return entries
  }
}

export function resolve(location: string | URL, context: StoreContext): StorePath {
  const { bucket, path } = parseLocation(location)
  const { stores } = context.shared(S3Session)
  const store = stores.get(bucket) ?? new S3Store(bucket, context)
  stores.set(bucket, store)
  return new StorePath(store, path)
}
