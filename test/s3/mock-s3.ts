// A small S3 on loopback. It checks signatures by its own reckoning, and quotes secrets in its errors as S3 does.

import { createHash, createHmac } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { afterAll } from 'vitest'
import { contentOf, encode, type Objects, type Store } from './store.js'

export const KEYS = { accessKeyId: 'test-key-id', secretAccessKey: 'test-secret' }
const PAGE_KEYS = 3

export interface MockBucket {
  readonly region?: string
  readonly isPublic?: boolean
  readonly deniesListing?: boolean
  /** How many keys a page of a listing has. */
  readonly pageKeys?: number
  readonly listsNoEtags?: boolean
}

export interface MockS3 extends Store {
  readonly requests: IncomingMessage[]
  bucket(objects: Objects, settings?: MockBucket): Promise<string>
  /** By key. They may be changed. */
  objectsOf(bucket: string): Map<string, Uint8Array>
}

function signatureOf({ headers }: IncomingMessage, url: URL, scope: string, signed: string): string {
  const path = decodeURIComponent(url.pathname.replaceAll('+', ' ')).split('/').map(encode).join('/')
  const query = [...url.searchParams].map(pair => pair.map(encode).join('=')).sort()
  const lines = signed.split(';').map(name => `${name}:${headers[name]}`)
  const canonical = ['GET', path, query.join('&'), ...lines, '', signed, headers['x-amz-content-sha256']].join('\n')
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, createHash('sha256').update(canonical).digest('hex')]
  let key = Buffer.from(`AWS4${KEYS.secretAccessKey}`)
  for (const part of [...scope.split('/'), text.join('\n')]) key = createHmac('sha256', key).update(part).digest()
  return key.toString('hex')
}

const etagOf = (bytes: Uint8Array): string => `"${createHash('md5').update(bytes).digest('hex')}"`

function listing(objects: Map<string, Uint8Array>, query: URLSearchParams, settings: MockBucket): string {
  const { pageKeys = PAGE_KEYS, listsNoEtags } = settings
  const prefix = query.get('prefix') ?? ''
  const rolledUp = (key: string): string =>
    (query.has('delimiter') && key.slice(0, key.indexOf('/', prefix.length) + 1)) || key
  const keys = [...new Set([...objects.keys()].filter(key => key.startsWith(prefix)).map(rolledUp))]
  keys.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)))
  const start = Number(query.get('continuation-token')?.slice('+/&='.length) ?? 0)
  const items = keys.slice(start, start + pageKeys).map(key => {
    const text = encode(key).replaceAll('%20', '+').replaceAll('%2F', '/')
    const bytes = objects.get(key)
    const etag = bytes && !listsNoEtags ? `<ETag>${etagOf(bytes).replaceAll('"', '&quot;')}</ETag>` : ''
    return bytes
      ? `<Contents><Key>${text}</Key>${etag}<Size>${bytes.length}</Size></Contents>`
      : `<CommonPrefixes><Prefix>${text}</Prefix></CommonPrefixes>`
  })
  const end = start + pageKeys
  const next = end < keys.length ? `<NextContinuationToken>+/&amp;=${end}</NextContinuationToken>` : ''
  return `<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>${next !== ''}</IsTruncated>${next}${items.join('')}</ListBucketResult>`
}

function sendObject(bytes: Uint8Array, range: string, response: ServerResponse): ServerResponse {
  if (bytes.length === 0) return response.writeHead(range ? 416 : 200, { 'content-length': 0 }).end()
  if (!range) return response.end(bytes)
  const [from, to] = range.slice('bytes='.length).split('-')
  const start = from ? Number(from) : Math.max(bytes.length - Number(to), 0)
  const last = from && to ? Number(to) : bytes.length - 1
  response.writeHead(206, { etag: etagOf(bytes), 'content-range': `bytes ${start}-${last}/${bytes.length}` })
  return response.end(bytes.subarray(start, last + 1))
}

/** It stops after the calling file's tests. A session token that starts with `expired` is refused. */
export async function startMockS3(): Promise<MockS3> {
  const buckets = new Map<string, MockBucket & { objects: Map<string, Uint8Array> }>()
  const requests: IncomingMessage[] = []

  function answer(request: IncomingMessage, response: ServerResponse): ServerResponse {
    requests.push(request)
    const { authorization = '', range = '', 'x-amz-security-token': token = '' } = request.headers
    const refuse = (status: number, code: string, more = ''): ServerResponse =>
      response
        .writeHead(status)
        .end(`<Error><Code>${code}</Code><Message>${authorization} ${token}</Message>${more}</Error>`)
    const url = new URL(request.url ?? '', 'http://127.0.0.1')
    const [, name, ...parts] = decodeURIComponent(url.pathname.replaceAll('+', ' ')).split('/')
    const bucket = buckets.get(name)
    if (!bucket) return refuse(404, 'NoSuchBucket')
    const { objects, region = 'us-east-1' } = bucket

    const match = /Credential=(.+?)\/(.+), SignedHeaders=(.+), Signature=(.+)/.exec(authorization)
    if (match) {
      const [, id, scope, signed, signature] = match
      if (scope.split('/')[1] !== region)
        return refuse(400, 'AuthorizationHeaderMalformed', `<Region>${region}</Region>`)
      if (id !== KEYS.accessKeyId) return refuse(403, 'InvalidAccessKeyId')
      if (signature !== signatureOf(request, url, scope, signed)) return refuse(403, 'SignatureDoesNotMatch')
      if (String(token).startsWith('expired')) return refuse(400, 'ExpiredToken')
    } else if (!bucket.isPublic) return refuse(403, 'AccessDenied')

    const bytes = objects.get(parts.join('/'))
    if (bytes) return sendObject(bytes, range, response)
    if (bucket.deniesListing) return refuse(403, 'AccessDenied')
    return url.searchParams.has('list-type')
      ? response.end(listing(objects, url.searchParams, bucket))
      : refuse(404, 'NoSuchKey')
  }

  const server = createServer(answer).listen(0, '127.0.0.1')
  await once(server, 'listening')
  afterAll(() => server.close().closeAllConnections())
  return {
    s3: { endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, credentials: KEYS },
    requests,
    objectsOf: name => buckets.get(name.slice('s3://'.length))?.objects as Map<string, Uint8Array>,
    async bucket(objects, settings) {
      const name = `bucket-${buckets.size}`
      const entries = Object.entries(objects).map(([key, value]) => [key, contentOf(value)] as const)
      buckets.set(name, { ...settings, objects: new Map(entries) })
      return `s3://${name}`
    },
  }
}
