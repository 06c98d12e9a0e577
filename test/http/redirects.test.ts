// Credentials stay with the origin that they were given for.

import { describe, expect, it } from 'vitest'
import { openCatalog } from '../../src/iceberg/index.js'
import { type OpenOptions, open, SourceError } from '../../src/index.js'
import { restServer } from '../iceberg/rest-server.js'
import { filesUnder, idsAt, idTable } from '../iceberg/small-tables.js'
import { isolateFromAws } from '../s3/environment.js'
import { type Quirk, type RangeServer, rangeServer } from '../support/range-server.js'
import { expectFailure } from '../support/reading.js'
import { FILE, ROWS, readAll } from './files.js'

isolateFromAws()
const headers = { authorization: 'Bearer SECRET', 'x-api-key': 'SECRET', cookie: 'a=SECRET', 'user-agent': 'app' }
const credentials = { accessKeyId: 'SECRET', secretAccessKey: 'key', sessionToken: 'SECRET' }

const to = (location: string, status = 302): Quirk => ({ status, headers: { location } })
const frontOf = (store: RangeServer, status?: number): Promise<RangeServer> =>
  rangeServer({}, ({ url }) => to(store.url(url.pathname.slice(1)), status))

function expectNoSecrets(requests: readonly unknown[]): void {
  expect(requests).not.toEqual([])
  expect(JSON.stringify(requests)).not.toContain('SECRET')
}

interface Call extends RequestInit {
  readonly url: string
}

/** A `fetch` without a network. It serves the file wherever `answer` gives nothing. */
function mockFetch(answer: (call: Call) => Response | undefined): { calls: Call[]; fetch: OpenOptions['fetch'] } {
  const calls: Call[] = []
  async function fetch(url: string, init: RequestInit): Promise<Response> {
    calls.push({ url, ...init })
    return answer({ url, ...init }) ?? new Response(FILE.slice())
  }
  return { calls, fetch }
}

const redirecting = (from: string, location: string): ReturnType<typeof mockFetch> =>
  mockFetch(({ url }) => (url === from ? new Response(null, to(location) as ResponseInit) : undefined))

describe('a file', () => {
  it.each([301, 302, 303, 307, 308])('takes no credential to another origin after %i', async status => {
    const store = await rangeServer(FILE)
    const front = await frontOf(store, status)
    expect(await readAll(`${front.url()}?sig=SECRET`, { headers })).toEqual(ROWS)
    expect(front.hits).toMatchObject([{ headers }])
    expectNoSecrets(store.hits)
    for (const hit of store.hits) expect(hit.headers).toMatchObject({ 'user-agent': 'app', range: expect.any(String) })
  })

  it("takes a URL's login no further either", async () => {
    const store = await rangeServer(FILE)
    await readAll((await frontOf(store)).url().replace('//', '//me:word@'))
    expect(store.hits.filter(hit => hit.headers.authorization)).toEqual([])
  })

  it('keeps its headers within the origin, and follows a path in UTF-8', async () => {
    const location = Buffer.from('é').toString('latin1')
    const server = await rangeServer({ '%C3%A9': FILE }, ({ url }) => (url.pathname === '/old' ? to(location) : {}))
    expect(await readAll(server.url('old'), { headers })).toEqual(ROWS)
    for (const hit of server.hits) expect(hit.headers).toMatchObject(headers)
  })

  it('does not get them back when another origin leads home', async () => {
    const home = await rangeServer(FILE, ({ url }) => (url.pathname === '/start' ? to(other.url()) : {}))
    const other: RangeServer = await frontOf(home)
    expect(await readAll(home.url('start'), { headers })).toEqual(ROWS)
    expectNoSecrets([...other.hits, ...home.hits.slice(1)])
  })

  it('says where it was refused without them', async () => {
    const front = await frontOf(await rangeServer({}, () => ({ status: 401 })))
    const message = /wants credentials \(HTTP 401 at http:\/\/127.0.0.1:\d+, where a redirect led and no credentials/
    await expectFailure(open(front.url(), { headers }), SourceError, message)
  })

  it.each([
    ['http://a.invalid/f', /from https: to http:/],
    ['file:///a.parquet', /from https: to file:/],
    ['data:,PAR1', /from https: to data:/],
    ['s3://bucket/key', /from https: to s3:/],
    ['https://me:word@b.invalid/f', /with a login/],
    ['https://[', /not a URL/],
  ])('is not redirected to %s', async (location, message) => {
    const { calls, fetch } = redirecting('https://a.invalid/f', location)
    await expectFailure(open('https://a.invalid/f', { fetch, headers }), SourceError, message)
    expect(calls).toHaveLength(1)
  })

  it.each([
    ['https://a.invalid/f', true],
    ['https://a.invalid:8443/f', false],
    ['https://sub.a.invalid/f', false],
  ])('keeps its headers from http: to %s: %s', async (location, isKept) => {
    const { calls, fetch } = redirecting('http://a.invalid/f', location)
    await open('http://a.invalid/f', { fetch, headers })
    expect(calls.map(call => 'x-api-key' in Object(call.headers))).toEqual([true, isKept])
  })

  it('lets a custom fetch keep its own credentials to one origin', async () => {
    const store = await rangeServer(FILE)
    const front = await frontOf(store)
    const custom: OpenOptions['fetch'] = (url, init) =>
      fetch(url, { ...init, headers: { ...init.headers, ...(url === front.url() && headers) } })
    expect(await readAll(front.url(), { fetch: custom })).toEqual(ROWS)
    expectNoSecrets(store.hits)
  })

  it('refuses a downgrade that a custom fetch has followed by itself', async () => {
    const properties = { redirected: { value: true }, url: { value: 'http://a.invalid/f' } }
    const { fetch } = mockFetch(() => Object.defineProperties(new Response(FILE.slice()), properties))
    await expectFailure(open('https://a.invalid/f', { fetch }), SourceError, /from https: to http:/)
  })
})

describe('S3', () => {
  it('follows a redirect to another origin without its signature or token', async () => {
    const store = await rangeServer({ 'b/key': FILE })
    const front = await frontOf(store, 307)
    expect(await readAll('s3://b/key', { s3: { endpoint: front.url(''), credentials } })).toEqual(ROWS)
    expect(front.hits[0].headers['x-amz-security-token']).toBe('SECRET')
    expectNoSecrets(store.hits)
  })

  it.each([301, 307])("signs anew for the region that a %i names, and ignores the reply's host", async status => {
    const moved = { status, headers: { location: 'https://other.invalid/key', 'x-amz-bucket-region': 'eu-west-1' } }
    const { calls, fetch } = mockFetch(({ url }) => (url.includes('us-east-1') ? new Response(null, moved) : undefined))
    expect(await readAll('s3://b/key', { fetch, s3: { credentials } })).toEqual(ROWS)
    expect(calls.slice(1)).toMatchObject([
      {
        url: 'https://b.s3.eu-west-1.amazonaws.com/key',
        headers: { authorization: expect.stringContaining('/eu-west-1/s3/') },
      },
    ])
  })
})

describe('Iceberg', () => {
  it("takes no header to where a table's files are redirected", async () => {
    const store = await rangeServer(filesUnder('t', idTable([1, 2])))
    expect(await idsAt((await frontOf(store)).url('t'), { headers })).toEqual([1, 2])
    expectNoSecrets(store.hits)
  })

  it("takes neither a catalog's token nor its headers to another origin", async () => {
    const other = await restServer({ tables: [[['db', 't'], () => ({})]] })
    const { url } = await restServer({
      script: request => [307, undefined, { location: new URL(request.url.pathname, other.url).href }],
    })
    const catalog = await openCatalog(url, { token: 'SECRET', headers: { 'x-api-key': 'SECRET' } })
    expect(await catalog.listTables('db')).toEqual(['db.t'])
    expectNoSecrets(other.requests)
  })
})

describe('where redirects are hidden, as in a browser', () => {
  const hiding = (): ReturnType<typeof mockFetch> =>
    mockFetch(({ redirect }) =>
      redirect === 'manual' ? Object.defineProperty(Response.error(), 'type', { value: 'opaqueredirect' }) : undefined,
    )

  it('fetch follows them with Authorization, which it knows to drop', async () => {
    const options = { fetch: hiding().fetch, headers: { authorization: 'Bearer SECRET' } }
    expect(await readAll('https://a.invalid/f', options)).toEqual(ROWS)
  })

  it.each<[string, (fetch: OpenOptions['fetch']) => Promise<unknown>]>([
    ['the header x-api-key', fetch => open('https://a.invalid/f', { fetch, headers: { 'x-api-key': 'SECRET' } })],
    ['the header x-amz-security-token', fetch => open('s3://b/key', { fetch, s3: { credentials } })],
    ['the client secret', fetch => openCatalog('https://a.invalid', { fetch, oauth: { clientSecret: 'SECRET' } })],
  ])('none is followed with %s', async (secret, start) => {
    const { calls, fetch } = hiding()
    await expectFailure(start(fetch), SourceError, new RegExp(`a browser would pass ${secret} on`))
    expect(calls.map(({ redirect }) => redirect)).toEqual(['manual'])
  })
})
