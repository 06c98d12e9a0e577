import { aFunction, integerFrom, isObject, type OptionCheck, optionsOf } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import type { AzureOptions } from '../azure/options.js'
import type { GcsOptions } from '../gcs/options.js'
import type { HfOptions } from '../hf/options.js'
import type { S3Options } from '../s3/options.js'

/** Retries, time limits and memory limits for remote files. They apply to web servers, buckets and catalogs alike. */
export interface HttpOptions {
  /**
   * How many times a request is tried before it fails. The default is 6. An attempt that brings some of a range's bytes
   * starts the count again.
   *
   * A request is tried again after a stall, a dropped connection, or HTTP 408, 429 or 5xx other than 501. The first
   * pause is about 0.1 s, and each is twice the last, with jitter. `Retry-After` is heeded for up to a minute. Without
   * it, a quota that the `RateLimit` header calls used up is awaited for up to five minutes at a time.
   */
  readonly attempts?: number
  /**
   * How many milliseconds a request may go without a byte before it is tried again. The default is 10,000, and it
   * doubles after each stall, up to a minute. An upload gets this long again for each 512 KiB of its body.
   */
  readonly stallMs?: number
  /** The most requests that a dataset or table has under way at once. The default is 16. */
  readonly concurrency?: number
  /**
   * The largest file that is downloaded whole from a server that ignores `Range`. The default is 256 MiB, and a larger
   * file is a `LimitExceededError`.
   *
   * A dataset also keeps up to this many bytes of such files. Its later scans read them as they were, without asking
   * the server again.
   */
  readonly maxDownloadBytes?: number
  /**
   * The most bytes of footers, page indexes, Bloom filters and manifests that a dataset or table keeps between scans.
   * The default is 64 MiB. A scan that uses more keeps what it met first.
   *
   * Before a scan uses what is kept of a dataset's file, it compares ETags: by listing a bucket's folder again, or else
   * by a request for one byte. Nothing is kept of such a file if it has no strong ETag. No check is made for an Iceberg
   * table's files, which are never rewritten, or for a dataset's only file, which is read as `open` found it.
   */
  readonly maxCacheBytes?: number
}

/** The settings of each cloud store. Environment variables supply whatever is left out. */
export interface BucketOptions {
  /** How to reach `s3://` addresses, at AWS or at another service with the same API. */
  readonly s3?: S3Options
  /** How to reach `abfss://`, `abfs://` and `az://` addresses. */
  readonly azure?: AzureOptions
  /** How to reach `gs://` addresses. */
  readonly gcs?: GcsOptions
  /** How to reach `hf://` addresses. */
  readonly hf?: HfOptions
}

/** How remote files are reached. */
export interface RemoteOptions extends BucketOptions {
  /**
   * Makes every request in place of the global `fetch`, for buckets too. It should pass on `init.signal` and
   * `init.redirect`.
   *
   * It is called for each step of a redirect, and for every host that a table's metadata names, so it must check the
   * URL before it adds credentials. If it follows redirects by itself, it also decides which headers go along.
   */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>
  /**
   * Headers, such as `Authorization`, for the `http:` and `https:` URLs that you give. They go only to the origins of
   * those URLs, and are not used for `s3://` and the other stores.
   *
   * Up to 20 redirects are followed. The headers go along within an origin, and from `http:` to `https:` on the same
   * host and the default ports. Once a redirect has led anywhere else, only `Range`, `User-Agent`, `Accept`,
   * `Accept-Encoding` and `Accept-Language` are sent. A redirect from `https:` to `http:`, to any other scheme or to a
   * URL with a login is a `SourceError`.
   *
   * A browser hides where a redirect leads, and drops only `Authorization` on the way. With any other header of yours,
   * or an S3 session token, every redirect there is a `SourceError`, so give the final URL.
   */
  readonly headers?: Readonly<Record<string, string>> | Headers
  /** Retries, time limits and memory limits. */
  readonly http?: HttpOptions
}

const someHeaders: OptionCheck = (name, value) => {
  try {
    if (Object.values(value as object).some(text => text === undefined || text === null)) throw new TypeError()
    new Headers(value as Record<string, string>)
  } catch {
    // The runtime's own message would show the value, which may be a secret.
    throw new InvalidArgumentError(`${name} must be an object of valid header names and values`)
  }
}

/** A store checks the rest when it is first used, so that only its users download those checks. The value may be a secret. */
const someSettings: OptionCheck = (name, value) => {
  if (!isObject(value)) throw new InvalidArgumentError(`${name} must be an object`)
}

export const BUCKET_CHECKS: Record<keyof BucketOptions, OptionCheck> = {
  s3: someSettings,
  azure: someSettings,
  gcs: someSettings,
  hf: someSettings,
}

export const REMOTE_CHECKS: Record<keyof RemoteOptions, OptionCheck> = {
  fetch: aFunction,
  headers: someHeaders,
  http: optionsOf<HttpOptions>({
    attempts: integerFrom(1),
    stallMs: integerFrom(1),
    concurrency: integerFrom(1),
    maxDownloadBytes: integerFrom(0),
    maxCacheBytes: integerFrom(0),
  }),
  ...BUCKET_CHECKS,
}

/** Those of a call's options that say how files are reached. */
export const remoteOptionsOf = (options: RemoteOptions): RemoteOptions =>
  Object.fromEntries(Object.entries(options).filter(([name]) => name in REMOTE_CHECKS))
