// An S3 bucket as a store. Its paths are keys.

import { lazy } from '../../base/lazy.js'
import { BucketStore, type PageQuery, type PageRequest, type Writer } from '../bucket/bucket-store.js'
import { type StoreContext, StorePath } from '../store.js'
import { Bucket, type S3Target } from './bucket.js'
import { parseLocation, readProfile } from './config.js'
import { s3Credentials } from './credentials.js'
import { checkS3Options } from './options.js'
import { readPage } from './replies.js'
import { KeySigner, type S3Access, type Signer } from './signer.js'

/** What the buckets of one dataset or table share. */
class S3Session {
  readonly stores = new Map<string, S3Store>()
  readonly profile = lazy(readProfile)
  readonly #chooseOptions: (address: string) => S3Access
  readonly #accounts = new Map<S3Access, { signer: Signer; buckets: Map<string, Bucket> }>()

  constructor({ options: { s3 = {}, choose } }: StoreContext) {
    checkS3Options('options.s3', s3)
    this.#chooseOptions = choose?.s3 ?? (() => s3)
  }

  /** A catalog may vend different credentials for different keys of one bucket. */
  bucketFor(name: string, key: string): Bucket {
    const options = this.#chooseOptions(`s3://${name}/${key}`)
    const account = this.#accounts.get(options) ?? {
      signer: options.signer ?? new KeySigner(s3Credentials(options), 's3'),
      buckets: new Map(),
    }
    this.#accounts.set(options, account)
    const bucket = account.buckets.get(name) ?? new Bucket(name, options, account.signer, this.profile)
    account.buckets.set(name, bucket)
    return bucket
  }
}

class S3Store extends BucketStore {
  override readonly isWritable = true
  readonly #session: S3Session
  readonly #bucketFor: (key: string) => Bucket

  constructor(bucket: string, context: StoreContext) {
    super(`s3://${bucket}/`, bucket, context)
    this.#session = context.shared(S3Session)
    this.#bucketFor = key => this.#session.bucketFor(bucket, key)
  }

  protected target(key: string): S3Target {
    return this.#bucketFor(key).object(key)
  }

  /** ListObjectsV2. */
  protected pageRequest({ folder, prefix, startAfter, isRecursive, token, name }: PageQuery): PageRequest {
    const query = {
      'list-type': '2',
      'encoding-type': 'url',
      prefix: prefix || undefined,
      delimiter: isRecursive ? undefined : '/',
      'continuation-token': token,
      // Directory buckets list in no order, and refuse it.
      'start-after': this.nameOf('').endsWith('--x-s3/') ? undefined : startAfter,
    }
    return { target: this.#bucketFor(folder).itself(name, { query }), receive: readPage }
  }

  protected override async loadWriter(): Promise<Writer> {
    const { s3Writer } = await import('./writes.js')
    await this.#session.profile.load()
    return s3Writer(this.client, this.#bucketFor)
  }
}

export function resolve(location: string | URL, context: StoreContext): StorePath {
  const { bucket, path } = parseLocation(location)
  const { stores } = context.shared(S3Session)
  const store = stores.get(bucket) ?? new S3Store(bucket, context)
  stores.set(bucket, store)
  return new StorePath(store, path)
}
