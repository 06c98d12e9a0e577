// No request is made here: `fetch` is always a stand-in.

import { inspect } from 'node:util'
import { expect, it } from 'vitest'
import { InvalidArgumentError, type OpenOptions, open, SourceError, UnsupportedError } from '../../src/index.js'
import { idFile } from '../dataset/trees.js'
import { expectFailure } from '../support/reading.js'
import { isolateFromAws, setVariables } from './environment.js'

isolateFromAws()

const aFile = (): Response => new Response(Buffer.from(idFile(1)))

async function urlsFor(
  source: string | URL,
  s3: OpenOptions['s3'],
  answer = (_url: string) => aFile(),
): Promise<string[]> {
  const urls: string[] = []
  async function fetch(url: string): Promise<Response> {
    urls.push(url)
    return answer(url)
  }
  await open(source, { s3, fetch })
  return urls
}

it.each<[string, OpenOptions['s3'], string]>([
  ['s3://b/a b+%#?é', {}, 'https://b.s3.us-east-1.amazonaws.com/a%20b%2B%25%23%3F%C3%A9'],
  ['s3://b//k', { region: 'eu-west-1' }, 'https://b.s3.eu-west-1.amazonaws.com//k'],
  ['s3://b/k', { region: 'cn-north-1' }, 'https://b.s3.cn-north-1.amazonaws.com.cn/k'],
  ['s3://b.c/k', {}, 'https://s3.us-east-1.amazonaws.com/b.c/k'],
  ['s3://b/k', { pathStyle: true }, 'https://s3.us-east-1.amazonaws.com/b/k'],
  ['s3://b/k', { endpoint: 'https://store.test/v1/' }, 'https://store.test/v1/b/k'],
  ['s3://b/k', { endpoint: 'https://store.test', pathStyle: false }, 'https://b.store.test/k'],
  // From here on, as the endpoint rules of the AWS SDK give them.
  ['s3://bkt/k', { endpoint: 'http://127.0.0.1', pathStyle: false }, 'http://127.0.0.1/bkt/k'],
  ['s3://bkt/k', { endpoint: 'http://[::1]:9000', pathStyle: false }, 'http://[::1]:9000/bkt/k'],
  ['s3://bkt.two/k', { endpoint: 'https://store.test', pathStyle: false }, 'https://store.test/bkt.two/k'],
  ['s3://bkt.two/k', { endpoint: 'http://store.test', pathStyle: false }, 'http://bkt.two.store.test/k'],
  ['s3://bkt/k', { region: 'eusc-de-east-1' }, 'https://bkt.s3.eusc-de-east-1.amazonaws.eu/k'],
  ['s3://bkt/k', { region: 'us-iso-east-1' }, 'https://bkt.s3.us-iso-east-1.c2s.ic.gov/k'],
  ['s3://bkt/k', { region: 'us-isob-east-1' }, 'https://bkt.s3.us-isob-east-1.sc2s.sgov.gov/k'],
  ['s3://bkt/k', { region: 'eu-isoe-west-1' }, 'https://bkt.s3.eu-isoe-west-1.cloud.adc-e.uk/k'],
  ['s3://bkt/k', { region: 'us-isof-south-1' }, 'https://bkt.s3.us-isof-south-1.csp.hci.ic.gov/k'],
  ['s3://bkt/k', { region: 'fips-us-gov-west-1' }, 'https://bkt.s3-fips.us-gov-west-1.amazonaws.com/k'],
  ['s3://bkt/k', { region: 'us-east-2-fips' }, 'https://bkt.s3-fips.us-east-2.amazonaws.com/k'],
  ['s3://bkt/k', { region: 'aws-global', fips: true }, 'https://bkt.s3-fips.us-east-1.amazonaws.com/k'],
  ['s3://bkt/k', { region: 'cn-north-1', dualStack: true }, 'https://bkt.s3.dualstack.cn-north-1.amazonaws.com.cn/k'],
  ['s3://bkt.two/k', { fips: true, dualStack: true }, 'https://s3-fips.dualstack.us-east-1.amazonaws.com/bkt.two/k'],
])('addresses %s with %j', async (source, s3, url) => {
  expect(await urlsFor(source, s3)).toEqual([url])
})

it('prefers options to variables, and specific variables to general ones', async () => {
  setVariables({ AWS_REGION: 'eu-west-1', AWS_DEFAULT_REGION: 'eu-west-2' })
  expect(await urlsFor('s3://b/k', {})).toEqual(['https://b.s3.eu-west-1.amazonaws.com/k'])
  setVariables({ AWS_ENDPOINT_URL: 'https://all.test', AWS_ENDPOINT_URL_S3: 'https://s3.test' })
  expect(await urlsFor('s3://b/k', {})).toEqual(['https://s3.test/b/k'])
  expect(await urlsFor('s3://b/k', { endpoint: 'https://own.test' })).toEqual(['https://own.test/b/k'])
})

it('takes FIPS and dual stack from the variables, unless an option or an endpoint is given', async () => {
  setVariables({ AWS_USE_FIPS_ENDPOINT: 'true', AWS_USE_DUALSTACK_ENDPOINT: 'TRUE' })
  expect(await urlsFor('s3://b/k', {})).toEqual(['https://b.s3-fips.dualstack.us-east-1.amazonaws.com/k'])
  expect(await urlsFor('s3://b/k', { fips: false })).toEqual(['https://b.s3.dualstack.us-east-1.amazonaws.com/k'])
  expect(await urlsFor('s3://b/k', { endpoint: 'https://own.test' })).toEqual(['https://own.test/b/k'])
  setVariables({ AWS_USE_FIPS_ENDPOINT: 'yes' })
  await expectFailure(urlsFor('s3://b/k', {}), InvalidArgumentError, /AWS_USE_FIPS_ENDPOINT must be true or false/)
})

it('follows a bucket to its region only where none is set, or with crossRegion', async () => {
  const movedTo = (region: string) => (url: string) =>
    url.includes(region) ? aFile() : new Response(null, { status: 301, headers: { 'x-amz-bucket-region': region } })
  expect((await urlsFor('s3://b/k', {}, movedTo('eu-west-1')))[1]).toBe('https://b.s3.eu-west-1.amazonaws.com/k')
  const crossing = await urlsFor('s3://b/k', { region: 'us-west-2-fips', crossRegion: true }, movedTo('us-east-2'))
  expect(crossing[1]).toBe('https://b.s3-fips.us-east-2.amazonaws.com/k')
  const chosen = urlsFor('s3://b/k', { region: 'us-west-2' }, movedTo('eu-west-1'))
  await expectFailure(chosen, SourceError, /in region eu-west-1, not us-west-2/)
  await expectFailure(urlsFor('s3://b/k', {}, movedTo('no.region/')), SourceError, /not in region us-east-1/)
})

it.each<[string | URL, unknown, RegExp]>([
  ['s3://', {}, /s3:\/\/bucket\/key/],
  ['s3://id:hush/hush@b/k', {}, /s3:\/\/bucket\/key/],
  ['s3://b/\ud800', {}, /valid Unicode/],
  [new URL('s3://b/k?hush'), {}, /pass a string/],
  ['s3://b/k', 'hush', /s3 must be an object/],
  ['s3://b/k', { regoin: 'x' }, /has no "regoin"/],
  ['s3://b/k', { region: 'hush/' }, /region such as/],
  ['s3://b/k', { endpoint: 'localhost:9000' }, /http: or https: URL/],
  ['s3://b/k', { endpoint: 'https://id:hush@store.test' }, /without a login/],
  ['s3://b/k', { region: 'cn-north-1', fips: true }, /no FIPS endpoint in cn-north-1/],
  ['s3://b/k', { credentials: 'hush' }, /accessKeyId and a secretAccessKey/],
  ['s3://b/k', { credentials: { accessKeyId: 'a', secretAccessKey: 'b', sessionToken: 'hush\n!' } }, /sessionToken/],
  ['s3://b/k', { credentials: () => ({ AccessKeyId: 'hush' }) }, /the result of s3.credentials/],
  ['s3://b/k', { credentials: () => {}, anonymous: true }, /not both/],
])('refuses %j with %j', async (source, s3, message) => {
  const opening = urlsFor(source, s3 as OpenOptions['s3'])
  await expectFailure(opening, InvalidArgumentError, message)
  expect(inspect(await opening.catch(error => error))).not.toContain('hush')
})

it('refuses a key that a URL cannot hold', () =>
  expectFailure(urlsFor('s3://b/../other/k', {}), UnsupportedError, /cannot be requested/))
