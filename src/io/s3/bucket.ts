import { AwsV4Signer } from 'aws4fetch'
import { UnsupportedError } from '../../base/errors.js'
import type { Target } from '../remote/client.js'
import { RetryableError } from '../remote/reply.js'
import {
  awsEndpoint,
  type EndpointVariant,
  endpointFromEnvironment,
  parseRegion,
  regionFromEnvironment,
  switchFromEnvironment,
} from './config.js'
import type { CredentialCache } from './credentials.js'
import type { S3Credentials, S3Options } from './options.js'
import { movesRegion, type Refusal, readRefusal } from './replies.js'

export interface S3Target extends Target {
  /** Why the latest attempt was refused, if it was. */
  refusal?: Refusal
}

/** Percent-encodes text as Signature Version 4 does. A bare `+` would be signed as a space. */
const encode = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, sign => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`)

/** Whether a bucket can be a subdomain: host names lose capitals, certificates cover no extra dots, and IP addresses have none. */
function fitsHostName(bucket: string, { protocol, hostname }: URL): boolean {
  return (protocol === 'https:' ? /^[a-z\d-]+$/ : /^[a-z\d.-]+$/).test(bucket) && !/^(\[.*\]|[\d.]+)$/.test(hostname)
}

/** Addresses and signs the requests to one bucket. */
export class Bucket {
  readonly name: string
  readonly #credentials: CredentialCache
  readonly #endpoint: string | undefined
  readonly #isPathStyle: boolean
  readonly #variant: EndpointVariant
  readonly #followsRegion: boolean
  readonly #signingKeys = new Map<string, ArrayBuffer>()
  #region: string

  constructor(name: string, options: S3Options, credentials: CredentialCache) {
    const named = options.region ?? regionFromEnvironment()
    this.name = name
    this.#credentials = credentials
    this.#endpoint = options.endpoint ?? endpointFromEnvironment()
    this.#isPathStyle = options.pathStyle ?? this.#endpoint !== undefined
    this.#followsRegion = options.crossRegion ?? named === undefined
    // With a custom endpoint the region is taken as it is, since AWS's aliases do not apply.
    const { region, fips } =
      this.#endpoint && named ? { region: named, fips: false } : parseRegion(named ?? 'us-east-1')
    this.#region = region
    this.#variant = {
      fips: fips || (options.fips ?? switchFromEnvironment('AWS_USE_FIPS_ENDPOINT')),
      dualStack: options.dualStack ?? switchFromEnvironment('AWS_USE_DUALSTACK_ENDPOINT'),
    }
  }

  nameOf(key: string): string {
    return `s3://${this.name}/${key}`
  }

  object(key: string): S3Target {
    const parts = key.split('/')
    // `fetch` would resolve `.` and `..`, and so ask for another key.
    if (parts.includes('.') || parts.includes('..'))
      throw new UnsupportedError('a key with . or .. for a part cannot be requested', { file: this.nameOf(key) })
    return this.#target(this.nameOf(key), parts.map(encode).join('/'), false)
  }

  /** `name` is what messages call it. */
  listing(name: string, query: Readonly<Record<string, string | undefined>>): S3Target {
    const pairs = Object.entries(query).flatMap(([key, value]) => (value ? `${key}=${encode(value)}` : []))
    return this.#target(name, `?${pairs.join('&')}`, true)
  }

  #root(): string {
    const endpoint = new URL(this.#endpoint ?? awsEndpoint(this.#region, this.#variant))
    const { protocol, host, pathname } = endpoint
    const path = pathname.replace(/\/$/, '')
    return this.#isPathStyle || !fitsHostName(this.name, endpoint)
      ? `${protocol}//${host}${path}/${this.name}/`
      : `${protocol}//${this.name}.${host}${path}/`
  }

  async #sign(url: string, keys: S3Credentials): Promise<Headers> {
    if (!globalThis.crypto?.subtle)
      throw new UnsupportedError('signing needs Web Crypto, which a page has only on https: or localhost')
    const signer = new AwsV4Signer({ ...keys, url, service: 's3', region: this.#region, cache: this.#signingKeys })
    return (await signer.sign()).headers
  }

  #target(name: string, rest: string, isListing: boolean): S3Target {
    let keys: S3Credentials | undefined
    let region = this.#region
    const target: S3Target = {
      name,
      request: async () => {
        target.refusal = undefined
        keys = await this.#credentials.current()
        region = this.#region
        const url = this.#root() + rest
        return { url, headers: keys ? await this.#sign(url, keys) : new Headers() }
      },
      // A redirect to another region is not followed. The request is signed again, for that region's own host.
      handlesRedirect: redirect => movesRegion(redirect, region),
      explain: async reply => {
        const used = keys
        const refusal = await readRefusal(reply, { isListing, isSigned: used !== undefined, region })
        if (refusal.kind === 'expired' && used && (await this.#credentials.replace(used)))
          throw new RetryableError(refusal.reason)
        if (refusal.region && this.#followsRegion) {
          this.#region = refusal.region
          throw new RetryableError(refusal.reason)
        }
        target.refusal = refusal
        return refusal.reason
      },
    }
    return target
  }
}
