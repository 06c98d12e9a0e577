import { CorruptFileError, SourceError, UnsupportedError } from '../../base/errors.js'
import { type Limits, limitsOf } from '../../base/limits.js'
import { urlOf } from '../../io/open-source.js'
import { HttpClient } from '../../io/remote/client.js'
import type { RemoteOptions } from '../../io/remote/options.js'
import { Bucket } from '../../io/s3/bucket.js'
import { parseLocation, type S3Location } from '../../io/s3/config.js'
import { CredentialCache } from '../../io/s3/credentials.js'
import type { S3Options } from '../../io/s3/options.js'
import type { ReadOptions } from '../options.js'
import { httpPlace } from './http.js'
import { localPlace } from './local.js'
import type { Place } from './place.js'
import { s3Place } from './s3.js'

/** The options for the object at an `s3://` address. Objects that share credentials get the very same options. */
export type S3Chooser = (address: string) => S3Options

interface CatalogRules {
  readonly chooseS3?: S3Chooser
  readonly allowLocalFiles?: boolean
}

/** One spelling for the several that writers have for a place. A local path loses its `file:`. */
export function canonical(recorded: string): string {
  return recorded
    .replace(/^s3[an]?:\/\//i, 's3://')
    .replace(/^file:(\/\/(localhost)?(?=\/)|\/\/)?(\/(?=[a-z]:[\\/]))?/i, '')
    .replace(/^(\.\/)+/, '')
}

/** A recorded path as a message may show it. */
export const withoutSecrets = (path: string): string => path.replace(/\/\/[^/:]*:[^/]*@/, '//').replace(/\?.*/s, '')

function unsupportedScheme(scheme: string, file: string): UnsupportedError {
  const advice = 'a copy of the table can be opened from a disk, a web server or S3'
  return new UnsupportedError(`${scheme} locations are not supported; ${advice}`, { file: withoutSecrets(file) })
}

/** Turns one table's locations into places, which share connections and credentials. */
export class Places {
  readonly #options: RemoteOptions
  readonly #limits: Limits
  readonly #client: HttpClient
  readonly #chooseS3: S3Chooser
  readonly #accounts = new Map<S3Options, { credentials: CredentialCache; buckets: Map<string, Bucket> }>()
  /** Otherwise a server could have a table read any Parquet file on this machine. */
  #mayBeLocal: boolean
  #origin: string | undefined

  constructor(
    options: RemoteOptions & Pick<ReadOptions, 'limits'>,
    { chooseS3, allowLocalFiles = false }: CatalogRules = {},
  ) {
    const s3 = options.s3 ?? {}
    this.#options = options
    this.#limits = limitsOf(options.limits)
    this.#client = new HttpClient(options)
    this.#chooseS3 = chooseS3 ?? (() => s3)
    this.#mayBeLocal = allowLocalFiles
  }

  /** The origin that `headers` were given for. */
  get origin(): string | undefined {
    return this.#origin
  }

  /** The location that the caller named, which decides what the table is trusted with. */
  given(location: string | URL): Place {
    if (/^s3[an]?:\/\//i.test(String(location))) {
      const text = canonical(String(location))
      return this.#s3(parseLocation(typeof location === 'string' ? text : new URL(text)))
    }
    // Hadoop writes `file:/path`, which people copy from logs.
    const url = urlOf(typeof location === 'string' ? location.replace(/^file:\/(?!\/)/i, 'file:///') : location)
    if (url?.protocol === 'http:' || url?.protocol === 'https:') {
      this.#origin = url.origin
      return this.#http(url)
    }
    if (url && url.protocol !== 'file:') throw unsupportedScheme(url.protocol, url.href)
    this.#mayBeLocal = true
    return localPlace(url ?? location, this.#limits)
  }

  /** A path that the table records. It is plain text, whatever its scheme. */
  recorded(recordedPath: string): Place {
    const path = canonical(recordedPath)
    if (path.startsWith('s3://')) return this.#s3(parseLocation(path))
    const [, server, rest] = /^(https?:\/\/[^/]*)\/?(.*)$/is.exec(path) ?? []
    if (server) {
      if (URL.canParse(server)) return this.#http(new URL(server)).child(rest)
      throw new CorruptFileError('the table names this, which is not a valid URL', { file: withoutSecrets(path) })
    }
    const [scheme] = /^[a-z][a-z\d+.-]+:(?=\/)/i.exec(path) ?? []
    if (scheme) throw unsupportedScheme(scheme, path)
    if (this.#mayBeLocal) return localPlace(path, this.#limits)
    const advice = 'a catalog that you trust can be given allowLocalFiles (--allow-local-files)'
    throw new SourceError(`a remote table may not name a local file; ${advice}`, { file: recordedPath })
  }

  #http(url: URL): Place {
    return httpPlace(url, this.#client, url.origin === this.#origin ? this.#options.headers : undefined, this.#limits)
  }

  #s3(location: S3Location): Place {
    return s3Place(location, this.#client, at => this.#bucketFor(at), this.#limits)
  }

  #bucketFor({ bucket: name, path }: S3Location): Bucket {
    const options = this.#chooseS3(`s3://${name}/${path}`)
    const account = this.#accounts.get(options) ?? { credentials: new CredentialCache(options), buckets: new Map() }
    this.#accounts.set(options, account)
    const bucket = account.buckets.get(name) ?? new Bucket(name, options, account.credentials)
    account.buckets.set(name, bucket)
    return bucket
  }
}
