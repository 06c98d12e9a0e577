import { MarquetError, messageOf, SourceError } from '../../base/errors.js'
import { HAS_FILES } from '../../base/platform.js'
import { credentialsFromEnvironment } from './config.js'
import { checkCredentials, type S3Credentials, type S3Options } from './options.js'

// Profiles, single sign-on, and the roles of containers and instances, where the AWS SDK is installed.

type Chain = (options: { forceRefresh: boolean }) => Promise<S3Credentials>

/** Imports an optional peer. Its name is a variable, so that bundlers do not demand the package. */
const importPeer = (name: string): Promise<{ fromNodeProviderChain?(): Chain }> =>
  import(/* webpackIgnore: true */ /* @vite-ignore */ name)

/** The process has one chain, which caches what it finds and so saves each `open` a trip to AWS. */
let chain: Promise<Chain | undefined> | undefined

/** Undefined if the package is absent, or finds that nothing is set up. */
async function credentialsFromChain(forceRefresh: boolean): Promise<S3Credentials | undefined> {
  if (!HAS_FILES) return undefined
  chain ??= importPeer('@aws-sdk/credential-providers').then(
    sdk => sdk.fromNodeProviderChain?.(),
    () => undefined,
  )
  try {
    return await (await chain)?.({ forceRefresh })
  } catch (error) {
    // Only "nothing is set up" means anonymous access, and the SDK tells it from other failures by its message alone.
    if (messageOf(error).startsWith('Could not load credentials from any providers')) return undefined
    throw error
  }
}

const EXPIRY_MARGIN_MS = 5 * 60_000

/** Undefined stands for anonymous access. */
type Keys = S3Credentials | undefined

/** The error's message and cause are left out: they may quote the secret that was being fetched. */
function failureOf(what: string, error: unknown): SourceError {
  return new SourceError(`${what} failed${error instanceof Error ? ` with ${error.name}` : ''}`)
}

async function lookUp({ anonymous, credentials }: S3Options, isRenewal: boolean): Promise<Keys> {
  if (anonymous) return undefined
  if (typeof credentials === 'function') {
    let provided: S3Credentials
    try {
      provided = await credentials()
    } catch (error) {
      // Our own messages, such as a catalog's refusal to renew, hold no secret.
      throw error instanceof MarquetError ? error : failureOf('the s3.credentials function', error)
    }
    checkCredentials('the result of s3.credentials', provided)
    return provided
  }
  return (
    credentials ??
    credentialsFromEnvironment() ??
    credentialsFromChain(isRenewal).catch(error => {
      throw failureOf('the search for AWS credentials (check the profile, or sign in again)', error)
    })
  )
}

/** Holds a dataset's credentials, and renews them. Requests that come at once share one look-up. */
export class CredentialCache {
  readonly #options: S3Options
  #lookup: Promise<Keys> | undefined
  #keys: Keys
  #renewAt = 0

  constructor(options: S3Options) {
    this.#options = options
  }

  async current(): Promise<Keys> {
    if (Date.now() < this.#renewAt) return this.#keys
    this.#lookup ??= this.#renew().finally(() => (this.#lookup = undefined))
    return this.#lookup
  }

  /** Renews keys that the server has called expired. Returns whether the new ones differ. */
  async replace(expired: S3Credentials): Promise<boolean> {
    // `#keys` is our own copy, so this test works even if a provider changes its object in place.
    if (this.#keys === expired) this.#renewAt = 0
    const keys = await this.current()
    return keys?.accessKeyId !== expired.accessKeyId || keys.sessionToken !== expired.sessionToken
  }

  async #renew(): Promise<Keys> {
    const keys = await lookUp(this.#options, this.#keys !== undefined)
    const now = Date.now()
    const lifeMs = keys?.expiration ? keys.expiration.getTime() - now : Number.POSITIVE_INFINITY
    // Short-lived keys would otherwise be renewed for every request.
    this.#renewAt = now + lifeMs - Math.min(EXPIRY_MARGIN_MS, lifeMs / 2)
    this.#keys = keys && {
      accessKeyId: keys.accessKeyId,
      secretAccessKey: keys.secretAccessKey,
      sessionToken: keys.sessionToken,
    }
    return this.#keys
  }
}
