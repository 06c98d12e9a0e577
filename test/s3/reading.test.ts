import { expect, it } from 'vitest'
import { type OpenOptions, open, SourceError } from '../../src/index.js'
import { idFile } from '../dataset/trees.js'
import { expectFailure, readValues } from '../support/reading.js'
import { describeStore } from './behaviour.js'
import { isolateFromAws } from './environment.js'
import { startMockS3 } from './mock-s3.js'

isolateFromAws()
const mock = await startMockS3()
const { s3 } = mock
await describeStore(mock)

it('says which permission is lacking', async () => {
  const root = await mock.bucket({ f: 1 }, { deniesListing: true })
  expect(await readValues(`${root}/f`, { s3 })).toEqual([1])
  await expectFailure(open(`${root}/g`, { s3 }), SourceError, /s3:GetObject.*a missing key is denied too/)
  await expectFailure(open(`${root}/*`, { s3 }), SourceError, /\*: listing is denied/)
})

it("takes the bucket's region where none is set", async () => {
  expect(await readValues(await mock.bucket({ a: 1, b: 2 }, { region: 'eu-north-1' }), { s3 })).toEqual([1, 2])
})

it('takes an empty object beside a folder of its name for that folder', async () => {
  const root = await mock.bucket({ t: '', 't/a': '', 't/a/f': 1 })
  expect(await readValues(`${root}/t`, { s3 })).toEqual([1])
})

it('sends S3 none of the headers option', async () => {
  await open(await mock.bucket({ f: 1 }), { s3, headers: { 'x-private': 'yes' } })
  expect(mock.requests.filter(({ headers }) => 'x-private' in headers)).toEqual([])
})

it('stops a listing at the signal', async () => {
  const controller = new AbortController()
  async function aborting(): Promise<Response> {
    controller.abort(new Error('enough'))
    return new Response(null, { status: 503 })
  }
  await expect(open('s3://b/', { s3, fetch: aborting, signal: controller.signal })).rejects.toThrow('enough')
})

const listingAs = (xml: string): OpenOptions => ({
  s3,
  http: { attempts: 1 },
  fetch: async url => new Response(url.includes('list-type') ? xml : Buffer.from(idFile(1))),
})
const page = (content: string): string => `<ListBucketResult>${content}</ListBucketResult>`

it('reads a listing whose keys are not URL-encoded', async () => {
  const options = listingAs(page('<Contents><Key>a+%20&amp;lt;&#233;&#x41;</Key><Size>9</Size></Contents>'))
  expect((await open('s3://b', options)).files).toEqual(['s3://b/a+%20&lt;éA'])
})

it.each([
  [/not an S3 listing/, '<html></html>'],
  [/not an S3 listing/, page('<Contents><Key>a</Key></Contents>')],
  [/cut short/, '<ListBucketResult><Contents><Key>a</Key><Size>9</Size></Contents>'],
  [/incomplete/, page('<IsTruncated>true</IsTruncated>')],
  [/repeats/, page('<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>')],
])('refuses a bad listing: %s', (message, xml) => expectFailure(open('s3://b', listingAs(xml)), SourceError, message))
