// Where S3 requests go: `s3://` addresses, the `AWS_*` variables, profiles, and Amazon's host names.

import type { OptionCheck } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { once } from '../../base/lazy.js'
import { HAS_FILES } from '../../base/platform.js'
import { checkEndpoint } from '../bucket/checks.js'
import { importPeer } from '../bucket/credentials.js'
import { addressOf, variable } from '../bucket/settings.js'
import { checkCredentials, checkRegion, type S3Credentials, type S3Options } from './options.js'

export interface S3Location {
  readonly bucket: string
  /** A key, a prefix or a glob. Empty for the whole bucket. */
  readonly path: string
}

export function parseLocation(source: string | URL): S3Location {
  const [bucket, ...parts] = addressOf(source).slice('s3://'.length).split('/')
  // The source is not shown, since what stands in the bucket's place may be a login.
  if (!/^s3:\/\//i.test(String(source)) || !/^[a-z\d][\w.-]*$/i.test(bucket)) {
    throw new InvalidArgumentError(
      'an S3 source must be s3://bucket/key, with only letters, digits, dots, hyphens and underscores in the bucket',
    )
  }
  return { bucket, path: parts.join('/') }
}

/** A section of AWS's `config` and `credentials` files. A nested setting is named as in `s3.endpoint_url`. */
export type Profile = Readonly<Record<string, string | undefined>>

interface ProfileParser {
  getProfileName(init: object): string
  parseKnownFiles(init: { ignoreCache: boolean }): Promise<Record<string, Profile | undefined>>
}

/** The AWS SDK's parser, which has moved from the second of these packages to the first. */
const loadParser = once(() =>
  importPeer<ProfileParser>('@smithy/core/config')
    .catch(() => importPeer<ProfileParser>('@smithy/shared-ini-file-loader'))
    .catch(() => undefined),
)

/** The profile in use, with the settings of its `services` section. It is empty where the AWS SDK is not installed. */
export async function readProfile(): Promise<Profile> {
  const parser = HAS_FILES ? await loadParser() : undefined
  // Jest's jsdom loads the SDK's build for browsers, which has no parser.
  if (typeof parser?.parseKnownFiles !== 'function') return {}
  const sections = await parser.parseKnownFiles({ ignoreCache: true })
  const profile = sections[parser.getProfileName({})] ?? {}
  const services = profile.services ? sections[`services.${profile.services}`] : {}
  // Without it, keys that are meant for another service would go to AWS.
  if (!services) throw new InvalidArgumentError("the AWS profile's services section is missing from the config file")
  return { ...profile, 's3.endpoint_url': services['s3.endpoint_url'] }
}

/** The first that is set of some variables, and then of some settings of the profile. */
function setting(variables: string[], keys: string[], profile: Profile, check: OptionCheck): string | undefined {
  const found = [
    ...variables.map(name => ({ name, value: variable(name) })),
    ...keys.map(key => ({ name: `the AWS profile's ${key}`, value: profile[key] })),
  ].find(({ value }) => value)
  if (found) check(found.name, found.value)
  return found?.value
}

/** Any other value is an error, or a typing mistake would silently turn FIPS off. */
const trueOrFalse: OptionCheck = (name, value) => {
  if (!/^(true|false)$/i.test(String(value))) throw new InvalidArgumentError(`${name} must be true or false`)
}

const isSwitchedOn = (key: string, profile: Profile): boolean =>
  setting([`AWS_${key.toUpperCase()}`], [key, `s3.${key}`], profile, trueOrFalse)?.toLowerCase() === 'true'

export const configuredRegion = (profile: Profile): string | undefined =>
  setting(['AWS_REGION', 'AWS_DEFAULT_REGION'], ['region'], profile, checkRegion)

export function configuredEndpoint(profile: Profile): string | undefined {
  if (isSwitchedOn('ignore_configured_endpoint_urls', profile)) return undefined
  return setting(
    ['AWS_ENDPOINT_URL_S3', 'AWS_ENDPOINT_URL'],
    ['s3.endpoint_url', 'endpoint_url'],
    profile,
    checkEndpoint,
  )
}

/** AWS's tools have no variable for this. Others that read this one take `requester` or `true`. */
function paysByEnvironment(): boolean {
  const value = variable('AWS_REQUEST_PAYER') ?? 'false'
  if (!/^(requester|true|false)$/i.test(value))
    throw new InvalidArgumentError('AWS_REQUEST_PAYER must be requester, true or false')
  return value.toLowerCase() !== 'false'
}

export function credentialsFromEnvironment(): S3Credentials | undefined {
  const accessKeyId = variable('AWS_ACCESS_KEY_ID') ?? ''
  const secretAccessKey = variable('AWS_SECRET_ACCESS_KEY') ?? ''
  if (!accessKeyId && !secretAccessKey) return undefined
  const credentials = { accessKeyId, secretAccessKey, sessionToken: variable('AWS_SESSION_TOKEN') }
  checkCredentials('AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY', credentials)
  return credentials
}

/** The partitions outside `amazonaws.com`, by how the names of their regions start. */
const DOMAINS = Object.entries({
  'cn-': 'amazonaws.com.cn',
  'eusc-': 'amazonaws.eu',
  'us-iso-': 'c2s.ic.gov',
  'us-isob-': 'sc2s.sgov.gov',
  'eu-isoe-': 'cloud.adc-e.uk',
  'us-isof-': 'csp.hci.ic.gov',
})

export const domainOf = (region: string): string =>
  DOMAINS.find(([start]) => region.startsWith(start))?.[1] ?? 'amazonaws.com'

interface EndpointVariant {
  readonly fips: boolean
  readonly dualStack: boolean
}

/** AWS's tools also take `aws-global`, and a region with `fips-` before it or `-fips` after it. */
export function parseRegion(name: string): { readonly region: string; readonly fips: boolean } {
  const region = name.replace(/^fips-|-fips$/, '')
  return { region: region === 'aws-global' ? 'us-east-1' : region, fips: region !== name }
}

/** How a bucket is addressed, once every default has been filled in. */
export interface BucketSettings extends EndpointVariant {
  /** Undefined for AWS's own. */
  readonly endpoint: string | undefined
  readonly region: string
  readonly pathStyle: boolean
  readonly crossRegion: boolean
  readonly requesterPays: boolean
}

/** Options win over variables, and those over the profile. */
export function bucketSettings(options: S3Options, profile: Profile): BucketSettings {
  const endpoint = options.endpoint ?? configuredEndpoint(profile)
  const named = options.region ?? configuredRegion(profile) ?? 'us-east-1'
  // With a custom endpoint the region is taken as it is, since AWS's aliases do not apply.
  const { region, fips } = endpoint ? { region: named, fips: false } : parseRegion(named)
  const style = profile['s3.addressing_style']
  return {
    endpoint,
    region,
    pathStyle: options.pathStyle ?? (style === 'path' || (style !== 'virtual' && endpoint !== undefined)),
    // A profile's region is set for all of AWS's services, and says little of where any one bucket is.
    crossRegion: options.crossRegion ?? (options.region ?? configuredRegion({})) === undefined,
    fips: fips || (options.fips ?? isSwitchedOn('use_fips_endpoint', profile)),
    dualStack: options.dualStack ?? isSwitchedOn('use_dualstack_endpoint', profile),
    requesterPays: options.requesterPays ?? paysByEnvironment(),
  }
}

export function awsEndpoint(region: string, { fips, dualStack }: EndpointVariant): string {
  if (fips && region.startsWith('cn-')) throw new InvalidArgumentError(`S3 has no FIPS endpoint in ${region}`)
  return `https://s3${fips ? '-fips' : ''}${dualStack ? '.dualstack' : ''}.${region}.${domainOf(region)}`
}

/** Whether an origin is S3's own. Other names in AWS's domains may be any customer's. */
export function isAwsEndpoint(origin: string): boolean {
  const [, region = '', domain] =
    /^https:\/\/s3(?:-fips)?(?:\.dualstack)?(?:[.-]((?:eusc|[a-z]{2})(?:-[a-z]+)+-\d+))?\.(.+)$/.exec(origin) ?? []
  return domain === domainOf(region)
}
