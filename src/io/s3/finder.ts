import type { ByteSource } from '../byte-source.js'
import { emptyFolder, withoutStrays } from '../folder-rules.js'
import { parseGlob } from '../glob.js'
import type { Finding, FoundFile } from '../open-source.js'
import type { Remote } from '../remote/remote.js'
import { Bucket, type S3Target } from './bucket.js'
import { parseLocation } from './config.js'
import { CredentialCache } from './credentials.js'
import { expand, type List } from './expand.js'
import { type Entry, listObjects } from './list-objects.js'

/** How much of the tails of a long list of keys is kept until those are read. */
const MAX_HELD_BYTES = 64 << 20

/** Finds the objects that one dataset's `s3://` sources name. */
export class S3Finder {
  readonly #remote: Remote
  readonly #credentials: CredentialCache
  readonly #buckets = new Map<string, Bucket>()
  /** The listings that look for tables above folders, which sources share. */
  readonly #marks = new Map<string, Promise<Entry[]>>()
  #heldBytes = 0

  constructor(remote: Remote) {
    this.#remote = remote
    this.#credentials = new CredentialCache(remote.options.s3 ?? {})
  }

  async find(source: string | URL, finding: Finding): Promise<FoundFile[]> {
    const { bucket: name, path } = parseLocation(source)
    const bucket = this.#buckets.get(name) ?? new Bucket(name, this.#remote.options.s3 ?? {}, this.#credentials)
    this.#buckets.set(name, bucket)
    if (path === '' || path.endsWith('/')) {
      const files = await this.#list(bucket, path, finding)
      if (files) return files
      throw emptyFolder(bucket.nameOf(path))
    }

    // Reading comes first: it needs no permission to list, and is the request that a key needs anyway.
    const target = bucket.object(path)
    const file = this.#fileAt(bucket, path, target)
    let opened: ByteSource
    try {
      opened = await file.source(finding.signal)
    } catch (error) {
      const kind = target.refusal?.kind
      const files = (kind === 'missing' || kind === 'denied') && (await this.#list(bucket, path, finding))
      if (files) return files
      throw error
    }
    // An empty object may stand in for a folder.
    return (opened.size === 0 && (await this.#list(bucket, path, finding))) || [this.#holding(file, opened)]
  }

  #fileAt(bucket: Bucket, key: string, target: S3Target = bucket.object(key)): FoundFile {
    const folders = [bucket.name, ...key.split('/').slice(0, -1)]
    return { name: target.name, folders, rootDepth: folders.length, source: this.#remote.opener(target) }
  }

  /** Hands the source that is already open to the file's first reader. */
  #holding(file: FoundFile, opened: ByteSource): FoundFile {
    this.#heldBytes += opened.size - (opened.fetchedFrom ?? 0)
    let held = this.#heldBytes <= MAX_HELD_BYTES ? opened : undefined
    async function source(signal?: AbortSignal): Promise<ByteSource> {
      const first = held
      held = undefined
      return first ?? file.source(signal)
    }
    return { ...file, size: opened.size, source }
  }

  /** A listing that `isOptional` is empty where it is denied. */
  async #entries(
    bucket: Bucket,
    path: string,
    query: { prefix: string; delimiter?: '/' },
    isOptional: boolean,
    signal: AbortSignal | undefined,
  ): Promise<Entry[]> {
    let latest: S3Target | undefined
    function targetOf(query: Record<string, string | undefined>): S3Target {
      latest = bucket.listing(bucket.nameOf(path), query)
      return latest
    }
    return listObjects(this.#remote.client, targetOf, query, signal).catch(error => {
      if (isOptional && latest?.refusal?.kind === 'denied') return []
      throw error
    })
  }

  /** Undefined if nothing shows the path to be a folder or a glob. */
  async #list(bucket: Bucket, path: string, { signal, takesAnyFormat }: Finding): Promise<FoundFile[] | undefined> {
    const glob = parseGlob(path)
    // The path may well be meant as a key, and then the refusal to read it says more.
    const mayBeKey = !glob && /[^/]$/.test(path)
    const list: List = (prefix, delimiter) => this.#entries(bucket, path, { prefix, delimiter }, mayBeKey, signal)
    // Credentials may reach no further up than the folder itself.
    const listAbove: List = (prefix, delimiter) => {
      const name = bucket.nameOf(prefix)
      const entries = this.#marks.get(name) ?? this.#entries(bucket, path, { prefix, delimiter }, true, signal)
      this.#marks.set(name, entries)
      return entries
    }
    const found = await expand(bucket, path, glob, list, listAbove)
    if (!found) return undefined
    const rootDepth = found.root.split('/').length
    const files = found.objects.map(({ key, size }) => ({ ...this.#fileAt(bucket, key), rootDepth, size }))
    return takesAnyFormat ? files : withoutStrays(files, signal)
  }
}
