import { AwsV4Signer } from 'aws4fetch'
import { InvalidArgumentError, UnsupportedError } from '../../base/errors.js'
import type { Target } from '../remote/client.js'
import { Setback } from '../remote/reply.js'
import { endpointFromEnvironment, regionFromEnvironment } from './environment.js'
import type { Keyring } from './keyring.js'
import type { S3Credentials, S3Options } from './options.js'
import { movesRegion, type Refusal, readRefusal } from './refusal.js'

export interface S3Target extends Target {
  /** Why the latest attempt was refused, if it was. */
  refusal?: Refusal
}

/** As a signature spells it. A bare `+` would be signed as a space. */
const encode = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, sign => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`)

/** Addresses and signs the requests to one bucket. */
export class Bucket {
  readonly name: string
  readonly #keyring: Keyring
  readonly #endpoint: string | undefined
  readonly #isPathStyle: boolean
  readonly #isRegionChosen: boolean
  readonly #signingKeys = new Map<string, ArrayBuffer>()
  #region: string

  constructor(name: string, options: S3Options, keyring: Keyring) {
    const region = options.region ?? regionFromEnvironment()
    this.name = name
    this.#keyring = keyring
    this.#endpoint = options.endpoint ?? endpointFromEnvironment()
    // AWS's certificates do not cover a name with dots, and a host name loses its capitals.
    this.#isPathStyle = options.pathStyle ?? (this.#endpoint !== undefined || /[^a-z\d-]/.test(name))
    this.#isRegionChosen = region !== undefined
    this.#region = region ?? 'us-east-1'
  }

  nameOf(key: string): string {
    return `s3://${this.name}/${key}`
  }

  object(key: string): S3Target {
    const parts = key.split('/')
    // `fetch` would resolve these, and so ask for another key.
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
    const domain = this.#region.startsWith('cn-') ? 'amazonaws.com.cn' : 'amazonaws.com'
    const { protocol, host, pathname } = new URL(this.#endpoint ?? `https://s3.${this.#region}.${domain}`)
    const path = pathname.replace(/\/$/, '')
    if (this.#isPathStyle) return `${protocol}//${host}${path}/${this.name}/`
    const root = `${protocol}//${this.name}.${host}${path}/`
    if (URL.canParse(root)) return root
    throw new InvalidArgumentError('s3.pathStyle cannot be false where the endpoint is an IP address')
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
      address: async () => {
        target.refusal = undefined
        keys = await this.#keyring.current()
        region = this.#region
        const url = this.#root() + rest
        return { url, headers: keys ? await this.#sign(url, keys) : new Headers() }
      },
      // Signed anew, the request goes to that region's own host, and not to one that the reply names.
      declines: redirect => movesRegion(redirect, region),
      explain: async reply => {
        const used = keys
        const refusal = await readRefusal(reply, { isListing, isSigned: used !== undefined, region })
        if (refusal.kind === 'expired' && used && (await this.#keyring.replace(used))) throw new Setback(refusal.reason)
        if (refusal.region && !this.#isRegionChosen) {
          this.#region = refusal.region
          throw new Setback(refusal.reason)
        }
        target.refusal = refusal
        return refusal.reason
      },
    }
    return target
  }
}
