// No check here shows the value that it refuses, since a secret may have been put in the wrong place.

import { aBoolean, isObject, type OptionCheck, optionsOf } from '../../base/arguments.js'
import { checkAnonymous, checkEndpoint, checkExpiration, checkToken, demand, isToken } from '../bucket/checks.js'

/** A pair of AWS access keys. */
export interface S3Credentials {
  /** The key's ID, as in `AWS_ACCESS_KEY_ID`. */
  readonly accessKeyId: string
  /** The key's secret, as in `AWS_SECRET_ACCESS_KEY`. */
  readonly secretAccessKey: string
  /** The token that comes with temporary keys, as in `AWS_SESSION_TOKEN`. */
  readonly sessionToken?: string
  /**
   * When the keys expire. The function that gave them is called again five minutes earlier, or halfway if they last
   * under ten minutes.
   */
  readonly expiration?: Date
}

/**
 * How to reach Amazon S3, or a service with its API such as MinIO or Cloudflare R2.
 *
 * An option wins over its environment variable, and the variable over the AWS profile, which is `AWS_PROFILE` or else
 * `default`. Profiles are read only where `@aws-sdk/credential-providers` is installed, and never in a bundle.
 */
export interface S3Options {
  /**
   * Keys, or a function that gives them, such as a provider of the AWS SDK. The function is called again shortly before
   * their `expiration`, and when the server says that they have expired. If it throws, the error shows only the name of
   * what it threw, since the message may hold a secret.
   *
   * Bundlers leave out the SDK, so to use profiles or roles in a bundle, pass its `fromNodeProviderChain()`.
   */
  readonly credentials?: S3Credentials | (() => S3Credentials | Promise<S3Credentials>)
  /**
   * Sends requests unsigned. It also skips the search for credentials, which may wait for an instance's metadata
   * service.
   */
  readonly anonymous?: boolean
  /**
   * The bucket's region. The default is `AWS_REGION` or `AWS_DEFAULT_REGION`. A wrong region is an error that names the
   * right one, unless {@link crossRegion} is set.
   *
   * If none is set, the first request goes to the profile's `region` or to `us-east-1`, whose reply says where the
   * bucket is. Outside AWS's commercial partition, as in China, GovCloud, the European Sovereign Cloud and the isolated
   * regions, a region must be set.
   */
  readonly region?: string
  /**
   * The URL of a service other than AWS, without the bucket. It is used as it is, whatever `fips` and `dualStack` say.
   *
   * The default is `AWS_ENDPOINT_URL_S3`, then `AWS_ENDPOINT_URL`, then the profile's `endpoint_url`, for which the one
   * under `s3` in its `services` section comes first. `AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true`, or the profile's
   * `ignore_configured_endpoint_urls`, turns those defaults off.
   */
  readonly endpoint?: string
  /**
   * Puts the bucket in the URL's path rather than in its host name. By default it follows the profile's
   * `addressing_style` under `s3`, and is otherwise true where there is an endpoint.
   *
   * The bucket always goes in the path if the endpoint is an IP address, or if the bucket's name has capitals,
   * underscores or, over `https:`, dots.
   */
  readonly pathStyle?: boolean
  /**
   * Follows a bucket to its own region, after asking `region` first. It is true by default unless an option or a
   * variable sets the region.
   */
  readonly crossRegion?: boolean
  /**
   * Uses AWS's FIPS endpoints, as a region such as `fips-us-gov-west-1` does too. China has none. The default is
   * `AWS_USE_FIPS_ENDPOINT`, or the profile's `use_fips_endpoint`.
   */
  readonly fips?: boolean
  /**
   * Uses AWS's endpoints for both IPv4 and IPv6. The default is `AWS_USE_DUALSTACK_ENDPOINT`, or the profile's
   * `use_dualstack_endpoint`.
   */
  readonly dualStack?: boolean
  /**
   * Agrees to be charged for requests to a requester-pays bucket, which otherwise denies them. It needs credentials. It
   * is true by default if `AWS_REQUEST_PAYER` is `requester` or `true`.
   */
  readonly requesterPays?: boolean
}

export const isRegion = (value: unknown): value is string => typeof value === 'string' && /^[\w-]{1,32}$/.test(value)

/** Other fields are let through, since the AWS SDK adds its own. */
export const checkCredentials: OptionCheck = (name, value) => {
  const { accessKeyId, secretAccessKey, sessionToken, expiration } = isObject(value) ? value : ({} as S3Credentials)
  demand(
    isToken(accessKeyId) && typeof secretAccessKey === 'string' && /^.+$/.test(secretAccessKey),
    name,
    'an accessKeyId and a secretAccessKey, each one line of text',
  )
  if (sessionToken) checkToken(`the sessionToken of ${name}`, sessionToken)
  checkExpiration(name, expiration)
}

export const checkRegion: OptionCheck = (name, value) => demand(isRegion(value), name, 'a region such as eu-west-1')

const checkEach: OptionCheck = optionsOf<S3Options>({
  credentials: (name, value) => typeof value === 'function' || checkCredentials(name, value),
  anonymous: aBoolean,
  region: checkRegion,
  endpoint: checkEndpoint,
  pathStyle: aBoolean,
  crossRegion: aBoolean,
  fips: aBoolean,
  dualStack: aBoolean,
  requesterPays: aBoolean,
})

export const checkS3Options: OptionCheck = (name, value) => {
  demand(isObject(value), name, 'an object')
  checkEach(name, value)
  checkAnonymous(name, value as S3Options)
}
