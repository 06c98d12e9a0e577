// No check here shows the value that it refuses, since a secret may have been put in the wrong place.

import { aBoolean, anAbortSignal, type OptionCheck, optionsOf } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { checkToken, demand } from '../../io/bucket/checks.js'
import { BUCKET_CHECKS, type BucketOptions, REMOTE_CHECKS, type RemoteOptions } from '../../io/remote/options.js'
import { checkCredentials, checkRegion, checkS3Options, type S3Options } from '../../io/s3/options.js'
import { READ_CHECKS, type ReadOptions } from '../../table/options.js'

/**
 * OAuth 2 client credentials, with which Marquet gets tokens for a catalog. It renews each a minute before it expires.
 */
export interface OAuthOptions {
  /** The client's ID. Leave it out for a catalog that has only a secret. */
  readonly clientId?: string
  /** The client's secret. It is sent only to the token endpoint, and follows no redirect. */
  readonly clientSecret: string
  /** The URL that gives tokens. The default is the catalog's own `/v1/oauth/tokens`. */
  readonly tokenEndpoint?: string | URL
  /** The scope to ask for. The default is `catalog`. */
  readonly scope?: string
}

/** How a catalog's requests are signed with AWS Signature Version 4. */
export interface SigV4Options {
  /**
   * The service's signing name. The default is the one in a Glue or S3 Tables address, or else `execute-api`, for API
   * Gateway.
   */
  readonly service?: string
  /**
   * The region to sign for. The default is the one in the address, then `AWS_REGION`, `AWS_DEFAULT_REGION` and the
   * profile's.
   */
  readonly region?: string
  /**
   * The keys to sign with. The default is `s3.credentials`, or those that S3 would find. If there are none, requests go
   * unsigned.
   *
   * Unlike `s3.credentials`, these are used for a table's files only if the catalog gives no access of its own.
   */
  readonly credentials?: S3Options['credentials']
}

/** The options of a single call to a catalog. */
export interface RequestOptions {
  /** Stops this call. It has no effect on the catalog or table that the call gives. */
  readonly signal?: AbortSignal
}

/**
 * How to reach a catalog and log in to it.
 *
 * `headers` go to the catalog alone, and never to storage. `fetch`, `http` and the stores' options also serve its
 * tables' files.
 */
export interface CatalogOptions extends RemoteOptions, RequestOptions {
  /** Which of the server's warehouses to use. It is sent with the request for `/v1/config`. */
  readonly warehouse?: string
  /**
   * What follows `/v1/` in each path, for a server that does not say. It wins over the `defaults` in the server's
   * configuration, but not over its `overrides`.
   */
  readonly prefix?: string
  /**
   * A bearer token, or a function that gives one. The function is called before each request, so it should cache. After
   * HTTP 401 or 419, the request is made once more if a new token can be had.
   *
   * Like `headers`, the token does not follow a redirect to another origin.
   */
  readonly token?: string | (() => string | Promise<string>)
  /** Logs in with OAuth 2 client credentials, in place of `token`. */
  readonly oauth?: OAuthOptions
  /**
   * Signs requests with AWS credentials. It is on by default at the addresses of Glue and S3 Tables, including their
   * FIPS, dual-stack and VPC endpoints. Anywhere else it is off by default, whatever the server's configuration asks
   * for.
   *
   * Expired keys are renewed, and a throttled request is tried again, even if it is a commit. A bearer token is sent
   * beside the signature as `Original-Authorization`.
   */
  readonly sigv4?: boolean | SigV4Options
  /**
   * Lets the catalog's tables name files on this machine, as those of a development catalog with a `file:` warehouse
   * do. Without it such a table is a `SourceError`, so that a server cannot have your files read.
   */
  readonly allowLocalFiles?: boolean
}

/**
 * How a catalog's table is read. A store's option given here, such as `s3`, replaces the one given to `openCatalog`.
 */
export interface LoadTableOptions extends ReadOptions, RequestOptions, BucketOptions {}

const demanding =
  (expected: string, isMet: (value: unknown) => boolean): OptionCheck =>
  (name, value) =>
    demand(isMet(value), name, expected)

export const checkWebUrl: OptionCheck = demanding(
  'an http: or https: URL',
  value =>
    (typeof value === 'string' || value instanceof URL) &&
    /^https?:\/\//i.test(String(value)) &&
    URL.canParse(String(value)),
)

export const someText: OptionCheck = demanding(
  'text that is not empty',
  value => typeof value === 'string' && value !== '',
)
const anObject = demanding('an object', value => typeof value === 'object' && value !== null)

const checkOAuthFields = optionsOf<OAuthOptions>({
  clientId: someText,
  clientSecret: someText,
  tokenEndpoint: checkWebUrl,
  scope: someText,
})

const checkSigV4Fields = optionsOf<SigV4Options>({
  service: demanding('a signing name such as glue', value => typeof value === 'string' && /^[\w-]+$/.test(value)),
  region: checkRegion,
  credentials: (name, value) => typeof value === 'function' || checkCredentials(name, value),
})

const checkEach = optionsOf<CatalogOptions>({
  warehouse: someText,
  prefix: someText,
  token: (name, value) => typeof value === 'function' || checkToken(name, value),
  oauth(name, value) {
    anObject(name, value)
    checkOAuthFields(name, value)
    someText(`${name}.clientSecret`, (value as OAuthOptions).clientSecret)
  },
  sigv4(name, value) {
    if (typeof value === 'boolean') return
    anObject(name, value)
    checkSigV4Fields(name, value)
  },
  allowLocalFiles: aBoolean,
  signal: anAbortSignal,
  ...REMOTE_CHECKS,
  s3: checkS3Options,
})

export const checkCatalogOptions: OptionCheck = (name, value) => {
  anObject(name, value)
  checkEach(name, value)
  const { token, oauth } = value as CatalogOptions
  if (token && oauth) throw new InvalidArgumentError(`${name} takes token or oauth, not both`)
}

export const checkRequestOptions: OptionCheck = optionsOf<RequestOptions>({ signal: anAbortSignal })

export const LOAD_TABLE_CHECKS: Record<keyof LoadTableOptions, OptionCheck> = {
  ...READ_CHECKS,
  signal: anAbortSignal,
  ...BUCKET_CHECKS,
  s3: checkS3Options,
}

export const checkLoadTableOptions: OptionCheck = optionsOf<LoadTableOptions>(LOAD_TABLE_CHECKS)
