import type { ByteSource } from '../byte-source.js'
import { emptyFolder } from '../folder-rules.js'
import { parseGlob } from '../glob.js'
import type { FoundFile } from '../open-source.js'
import type { Remote } from '../remote/remote.js'
import { Bucket, type S3Target } from './bucket.js'
import { expand, type List } from './expand.js'
import { Keyring } from './keyring.js'
import { listObjects } from './list-objects.js'
import { parseLocation } from './location.js'

/** How much of the tails of a long list of keys is kept until those are read. */
const MAX_HELD_BYTES = 64 << 20

/** Finds the objects that one dataset's `s3://` sources name. */
export class S3Finder {
  readonly #remote: Remote
  readonly #keyring: Keyring
  readonly #buckets = new Map<string, Bucket>()
  #heldBytes = 0

  constructor(remote: Remote) {
    this.#remote = remote
    this.#keyring = new Keyring(remote.options.s3 ?? {})
  }

  async find(source: string | URL, signal: AbortSignal | undefined): Promise<FoundFile[]> {
    const { bucket: name, path } = parseLocation(source)
    const bucket = this.#buckets.get(name) ?? new Bucket(name, this.#remote.options.s3 ?? {}, this.#keyring)
    this.#buckets.set(name, bucket)
    if (path === '' || path.endsWith('/')) {
      const files = await this.#list(bucket, path, signal)
      if (files) return files
      throw emptyFolder(bucket.nameOf(path))
    }

    // Reading comes first: it needs no permission to list, and is the request that a key needs anyway.
    const target = bucket.object(path)
    const file = this.#fileAt(bucket, path, target)
    let opened: ByteSource
    try {
      opened = await file.source(signal)
    } catch (error) {
      const kind = target.refusal?.kind
      const files = (kind === 'missing' || kind === 'denied') && (await this.#list(bucket, path, signal))
      if (files) return files
      throw error
    }
    // An empty object may stand in for a folder.
    return (opened.size === 0 && (await this.#list(bucket, path, signal))) || [this.#holding(file, opened)]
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

  /** Undefined if nothing shows the path to be a folder or a glob. */
  async #list(bucket: Bucket, path: string, signal: AbortSignal | undefined): Promise<FoundFile[] | undefined> {
    const glob = parseGlob(path)
    let latest: S3Target | undefined
    function targetOf(query: Record<string, string | undefined>): S3Target {
      latest = bucket.listing(bucket.nameOf(path), query)
      return latest
    }
    const list: List = (prefix, delimiter) => listObjects(this.#remote.client, targetOf, { prefix, delimiter }, signal)
    const found = await expand(bucket, path, glob, list).catch(error => {
      // The path may well be meant as a key, and then the refusal to read it says more.
      if (latest?.refusal?.kind === 'denied' && !glob && /[^/]$/.test(path)) return undefined
      throw error
    })
    const rootDepth = found?.root.split('/').length ?? 0
    return found?.objects.map(({ key, size }) => ({ ...this.#fileAt(bucket, key), rootDepth, size }))
  }
}
