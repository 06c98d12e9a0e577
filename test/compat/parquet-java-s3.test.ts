import { inspect } from 'node:util'
import { beforeEach, expect, test } from 'vitest'
import { Binary, FilterApi, FilterCompat } from '../../src/compat/parquet-java/index.js'
import { s3OptionsOf } from '../../src/compat/parquet-java/s3a.js'
import { InvalidArgumentError, SourceError, UnsupportedError } from '../../src/index.js'
import { isolateFromAws, setVariables } from '../s3/environment.js'
import { KEYS, startMockS3 } from '../s3/mock-s3.js'
import { collect, expectFailure, range } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { builderOf, confOf, idsOf } from './parquet-java-reading.js'

isolateFromAws()
const mock = await startMockS3()
const { endpoint } = mock.s3
const idFile = (id: number) => w.writeParquet([w.required('id', w.INT32)], [{ id }])
const bucketOf = async (...bucket: Parameters<typeof mock.bucket>) =>
  (await mock.bucket(...bucket)).slice('s3://'.length)
const own = await bucketOf(
  { 't/a b%.parquet': idFile(1), 't/b.parquet': idFile(2), 't/_SUCCESS': '' },
  { region: 'eu-west-1' },
)
const shared = await bucketOf({ a: idFile(3) }, { isPublic: true })

const PROVIDER = 'fs.s3a.aws.credentials.provider'
const provider = (name: string) => `org.apache.hadoop.fs.s3a.${name}CredentialsProvider`
const SIGNED = {
  'fs.s3a.endpoint': endpoint,
  'fs.s3a.access.key': KEYS.accessKeyId,
  'fs.s3a.secret.key': KEYS.secretAccessKey,
}

const builderWith = (path: string, keys = {}) => builderOf(`s3a://${path}`).withConf(confOf({ ...SIGNED, ...keys }))
const read = async (path: string, keys = {}) => idsOf(await collect(builderWith(path, keys).build()))
const sent = (header: string) => [...new Set(mock.requests.splice(0).map(({ headers }) => headers[header]))]

beforeEach(() => void mock.requests.splice(0))

test('reads a key and a folder', async () => {
  expect(await read(`${own}/t/a b%.parquet`)).toEqual([1])
  expect(await read(`${own}/t`, { 'fs.s3a.path.style.access': 'false' })).toEqual([1, 2])
})

test('takes an endpoint without a scheme, a region and a session token', async () => {
  const keys = {
    'fs.s3a.endpoint': endpoint.slice('http://'.length),
    'fs.s3a.connection.ssl.enabled': 'false',
    'fs.s3a.endpoint.region': 'eu-west-1',
    'fs.s3a.session.token': 'token',
  }
  expect(await read(`${own}/t/b.parquet`, keys)).toEqual([2])
  expect(sent('x-amz-security-token')).toEqual(['token'])
  await expectFailure(read(`${own}/t/b.parquet`, { 'fs.s3a.endpoint.region': 'us-west-2' }), SourceError, /eu-west-1/)
})

test("a bucket's own keys override the shared ones for it alone", async () => {
  const keys = { [`fs.s3a.bucket.${shared}.aws.credentials.provider`]: provider('AnonymousAWS') }
  expect(await read(`${shared}/a`, keys)).toEqual([3])
  expect(sent('authorization')).toEqual([undefined])
  expect(await read(`${own}/t`, keys)).toEqual([1, 2])
})

test('asks providers in order', async () => {
  const keys = { [PROVIDER]: `${provider('TemporaryAWS')},\n ${provider('SimpleAWS')}` }
  expect(await read(`${own}/t`, keys)).toEqual([1, 2])
  await read(`${shared}/a`, { [PROVIDER]: provider('SimpleAWS'), 'fs.s3a.session.token': 'unused' })
  expect(sent('x-amz-security-token')).toEqual([undefined])
  setVariables({
    AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
    AWS_SESSION_TOKEN: 'variable',
  })
  await read(`${shared}/a`, { [PROVIDER]: 'com.amazonaws.auth.EnvironmentVariableCredentialsProvider' })
  await read(`${shared}/a`, { 'fs.s3a.access.key': '', 'fs.s3a.secret.key': '' })
  expect(sent('x-amz-security-token')).toEqual(['variable'])
})

test('a column that is both compared as a number and returned as bytes', async () => {
  const price = w.decimal(20, 0, 'FIXED_LEN_BYTE_ARRAY')
  const rows = range(30_000).map(id => ({ id, price: String(id - 15_000) }))
  const bytes = w.writeParquet([w.required('id', w.INT32), w.required('price', price)], rows, {
    pageSlots: 1000,
    pageIndex: true,
  })
  const below = FilterApi.lt(FilterApi.binaryColumn('price'), Binary.fromConstantByteArray(price.store('2')))
  const groups = await collect(
    builderWith(`${await bucketOf({ bytes })}/bytes`)
      .withFilter(FilterCompat.get(below))
      .build(),
  )
  expect(idsOf(groups)).toEqual(range(15_002))
  expect(groups[14_999].getBinary('price', 0).getBytes()).toEqual(new Uint8Array(9).fill(255))
})

test.each([
  [{ 'fs.s3a.secret.key': '' }, InvalidArgumentError, /fs\.s3a\.access\.key and fs\.s3a\.secret\.key must be/],
  [{ 'fs.s3a.endpoint.region': 'eu west' }, InvalidArgumentError, /fs\.s3a\.endpoint\.region must be/],
  [{ 'fs.s3a.endpoint': `${endpoint}?a` }, InvalidArgumentError, /fs\.s3a\.endpoint must be/],
  [{ [PROVIDER]: provider('TemporaryAWS') }, InvalidArgumentError, /no provider .* has the keys/],
  [{ [PROVIDER]: provider('auth.AssumedRole') }, UnsupportedError, /names AssumedRoleCredentialsProvider/],
])('refuses %o before any request', async (keys, kind, message) => {
  await expectFailure(read(`${shared}/a`, keys), kind, message)
  expect(mock.requests).toEqual([])
})

test('shows no secret', async () => {
  const keys = { 'fs.s3a.secret.key': 'wrong-secret' }
  const error = await read(`${own}/t/b.parquet`, keys).catch(error => error)
  expect(error).toBeInstanceOf(SourceError)
  expect(inspect([error, confOf(keys), builderWith(own, keys).build()], { depth: 9 })).not.toContain('wrong-secret')
})

// Only the options are looked at: nothing is sent.
test.each([
  [{ 'fs.s3a.endpoint': 'store.invalid:9000' }, { endpoint: 'https://store.invalid:9000' }],
  [{ 'fs.s3a.endpoint': 's3.amazonaws.com', 'fs.s3a.path.style.access': 'TRUE' }, { pathStyle: true }],
  [{ 'fs.s3a.path.style.access': 'true', 'fs.s3a.bucket.a.b.path.style.access': 'false' }, { pathStyle: false }],
  [{ [PROVIDER]: provider('auth.IAMInstance'), 'fs.s3a.access.key': 'unused' }, {}],
])('%o becomes %o', (keys, options) => {
  expect(s3OptionsOf(confOf(keys), 'a.b')).toEqual(options)
})
