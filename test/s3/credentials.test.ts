import { inspect } from 'node:util'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { InvalidArgumentError, open, SourceError } from '../../src/index.js'
import type { S3Credentials } from '../../src/io/s3/options.js'
import { expectFailure, readValues } from '../support/reading.js'
import { isolateFromAws, setVariables } from './environment.js'
import { KEYS, startMockS3 } from './mock-s3.js'

const chain = vi.hoisted(() => vi.fn())
vi.mock('@aws-sdk/credential-providers', () => ({ fromNodeProviderChain: () => chain }))

isolateFromAws()
const mock = await startMockS3()
const { endpoint } = mock.s3
const root = await mock.bucket({ a: 1, b: 2, c: 3 }, { isPublic: true })
const VARIABLES = { AWS_ACCESS_KEY_ID: KEYS.accessKeyId, AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey }

const withToken = (sessionToken: string): S3Credentials => ({ ...KEYS, sessionToken })
const tokensSent = (): unknown[] => [...new Set(mock.requests.splice(0).map(r => r.headers['x-amz-security-token']))]

beforeEach(() => {
  mock.requests.length = 0
  chain.mockReset()
})
afterEach(() => void vi.useRealTimers())

it('takes options, then variables, then the AWS chain', async () => {
  chain.mockResolvedValue(withToken('chain'))
  await open(root, { s3: { endpoint } })
  setVariables({ ...VARIABLES, AWS_SESSION_TOKEN: 'variable' })
  await open(root, { s3: { endpoint } })
  await open(root, { s3: { endpoint, credentials: withToken('option') } })
  await open(root, { s3: { endpoint, anonymous: true } })
  expect(tokensSent()).toEqual(['chain', 'variable', 'option', undefined])
})

it('refuses half a pair of variables', async () => {
  setVariables({ AWS_ACCESS_KEY_ID: 'alone' })
  await expectFailure(open(root, { s3: { endpoint } }), InvalidArgumentError, /AWS_SECRET_ACCESS_KEY/)
})

it('says that fixed credentials have expired, without trying them again', async () => {
  await expectFailure(open(root, { s3: { endpoint, credentials: withToken('expired') } }), SourceError, /have expired/)
  expect(mock.requests).toHaveLength(1)
})

describe('the AWS chain', () => {
  it('leaves access anonymous where it finds nothing, but not where it fails', async () => {
    chain.mockRejectedValue(new Error('Could not load credentials from any providers'))
    expect(await readValues(root, { s3: { endpoint } })).toEqual([1, 2, 3])
    chain.mockRejectedValue(new Error('the session is over'))
    await expectFailure(open(root, { s3: { endpoint } }), SourceError, /search for AWS credentials/)
  })

  it('is made to refresh what the server calls expired', async () => {
    chain.mockImplementation(async ({ forceRefresh }) => withToken(forceRefresh ? 'fresh' : 'expired'))
    await open(root, { s3: { endpoint } })
    expect(tokensSent()).toEqual(['expired', 'fresh'])
  })
})

describe('a provider', () => {
  it('is called again only when its keys are about to expire', async () => {
    vi.useFakeTimers({ toFake: ['Date'] })
    let calls = 0
    const credentials = (): S3Credentials => ({
      ...withToken(`token${++calls}`),
      expiration: new Date(Date.now() + 60 * 60_000),
    })
    const scan = (await open(root, { s3: { endpoint, credentials } })).scan()
    for (const [minutes, token] of [
      [50, 'token1'],
      [6, 'token2'],
    ] as const) {
      vi.setSystemTime(Date.now() + minutes * 60_000)
      await scan.toArray()
      expect(tokensSent()).toEqual([token])
    }
  })

  it('is called once for all the requests that find its keys expired', async () => {
    const credentials = vi.fn().mockResolvedValueOnce(withToken('expired')).mockResolvedValue(withToken('fresh'))
    await open([`${root}/a`, `${root}/b`, `${root}/c`], { s3: { endpoint, credentials } })
    expect(credentials).toHaveBeenCalledTimes(2)
  })

  it('fails without its error being quoted', async () => {
    const opening = open(root, { s3: { endpoint, credentials: () => Promise.reject(new SyntaxError('hush')) } })
    await expectFailure(opening, SourceError, /s3.credentials function failed with SyntaxError/)
    expect(inspect(await opening.catch(error => error))).not.toContain('hush')
  })
})
