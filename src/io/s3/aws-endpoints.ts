// The host names of Amazon S3.

import { InvalidArgumentError } from '../../base/errors.js'

/** The partitions outside `amazonaws.com`, by how the names of their regions start. */
const DOMAINS = Object.entries({
  'cn-': 'amazonaws.com.cn',
  'eusc-': 'amazonaws.eu',
  'us-iso-': 'c2s.ic.gov',
  'us-isob-': 'sc2s.sgov.gov',
  'eu-isoe-': 'cloud.adc-e.uk',
  'us-isof-': 'csp.hci.ic.gov',
})

const domainOf = (region: string): string => DOMAINS.find(([start]) => region.startsWith(start))?.[1] ?? 'amazonaws.com'

export interface EndpointVariant {
  readonly fips: boolean
  readonly dualStack: boolean
}

/** AWS's tools also take `aws-global`, and a region with `fips-` before it or `-fips` after it. */
export function parseRegion(name: string): { readonly region: string; readonly fips: boolean } {
  const region = name.replace(/^fips-|-fips$/, '')
  return { region: region === 'aws-global' ? 'us-east-1' : region, fips: region !== name }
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
