import { afterEach, describe, expect, it, vi } from 'vitest'
import { type CatalogOptions, openCatalog } from '../../src/iceberg/index.js'
import { InvalidArgumentError, SourceError, UnsupportedError } from '../../src/index.js'
import { rangeServer } from '../support/range-server.js'
import { expectFailure } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { CLIENT, failure, type RestServer, restServer } from './rest-server.js'
import { filesUnder, idsOf, idTable } from './small-tables.js'

const temp = tempFolder()
const load = (): object => ({ metadata: idTable([1]).metadata() })
const tables = [
  ['a', 't'],
  ['b', 't'],
  ['c', 't1'],
  ['c', 't2'],
  ['c', 't3'],
  ['c', 'x.y', 'z/ é%', 'a+b?'],
].map(names => [names, load] as const)

describe('names', () => {
  it('lists every page', async () => {
    const catalog = await openCatalog((await restServer({ tables })).url)
    expect(await catalog.listNamespaces()).toEqual(['a', 'b', 'c'])
    expect(await catalog.listTables('c')).toEqual(['c.t1', 'c.t2', 'c.t3'])
  })

  it.each([undefined, '%7C'])('goes down namespaces that are joined by %s', async escaped => {
    const config = { overrides: { 'namespace-separator': escaped } }
    const catalog = await openCatalog((await restServer({ tables, config, separator: escaped && '|' })).url)
    expect(await catalog.listNamespaces('c')).toEqual(['c."x.y"'])
    const [namespace] = await catalog.listNamespaces(['c', 'x.y'])
    const [name] = await catalog.listTables(namespace)
    expect(name).toBe('c."x.y".z/ é%.a+b?')
    expect((await catalog.loadTable(name)).currentSnapshot?.id).toBe(2n ** 62n + 1n)
  })

  it.each(['t', 'a.', ['a', '..'], [], 7])('refuses the table name %j', async name => {
    const catalog = await openCatalog((await restServer()).url)
    await expectFailure(catalog.loadTable(name as string), InvalidArgumentError, /namespace.table/)
  })

  it('notices a listing that goes round', async () => {
    const { url } = await restServer({ script: () => [200, { namespaces: [], 'next-page-token': 'again' }] })
    await expectFailure((await openCatalog(url)).listNamespaces(), SourceError, /repeats a page/)
  })
})

describe('configuration', () => {
  it.each<[object, CatalogOptions]>([
    [{ defaults: { prefix: 'a/b%7Cc' } }, {}],
    [{ defaults: { prefix: 'other' } }, { prefix: 'a/b%7Cc' }],
    [{ overrides: { prefix: 'a/b%7Cc' } }, { prefix: 'other' }],
  ])('takes the prefix from %j and %j', async (config, options) => {
    const { url, requests } = await restServer({ tables, config, prefix: 'a/b%7Cc' })
    expect(await (await openCatalog(`${url}/`, { ...options, warehouse: 's3://w/' })).listTables('a')).toEqual(['a.t'])
    expect(requests[0].url.searchParams.get('warehouse')).toBe('s3://w/')
  })

  it('stays with the origin that it was given', async () => {
    const other = await restServer()
    const { url } = await restServer({ tables, config: { overrides: { uri: other.url } } })
    expect(await (await openCatalog(url, { token: 'secret' })).listTables('a')).toEqual(['a.t'])
    expect(other.requests).toEqual([])
  })

  it.each<[unknown, RegExp]>([
    [{ token: 'a secret' }, /^options.token must be ASCII text without spaces$/],
    [{ oauth: 'id:secret' }, /^options.oauth must be an object$/],
    [{ oauth: { clientId: 'a' } }, /clientSecret must be/],
    [{ token: 'a', oauth: CLIENT }, /not both/],
    [{ credential: 'secret' }, /has no "credential"/],
  ])('refuses %j', async (options, message) => {
    await expectFailure(openCatalog((await restServer()).url, options as CatalogOptions), InvalidArgumentError, message)
  })
})

describe('failures', () => {
  it("shows the server's message", async () => {
    const catalog = await openCatalog((await restServer({ tables })).url)
    await expectFailure(catalog.loadTable('a.u'), SourceError, /tables\/u: Table does not exist: u \(HTTP 404\)/)
    const prefixed = await openCatalog((await restServer({ prefix: 'p' })).url)
    await expectFailure(prefixed.listNamespaces(), SourceError, /namespaces: .*check the URL and the prefix/)
  })

  it('tries again, and then says what the server said', async () => {
    let failures = 3
    const { url } = await restServer({
      script: () => (failures-- > 0 ? failure(503, 'The database is down') : undefined),
    })
    await expectFailure(
      openCatalog(url, { http: { attempts: 2 } }),
      SourceError,
      /503 \(The database is down\), after 2 attempts/,
    )
    await openCatalog(url)
  })

  it('says that a reply is not what it should be', async () => {
    const { url } = await rangeServer({ 'v1/config': Buffer.from('<html>') })
    await expectFailure(openCatalog(url('')), SourceError, /not an Iceberg REST catalog's configuration/)
    const catalog = await openCatalog((await restServer({ tables: [[['a', 't'], () => ({})]] })).url)
    await expectFailure(catalog.loadTable('a.t'), SourceError, /metadata is missing/)
  })

  it('refuses a table that only the server may plan', async () => {
    const { url } = await restServer({ tables, config: { overrides: { 'scan-planning-mode': 'server' } } })
    await expectFailure((await openCatalog(url)).loadTable('a.t'), UnsupportedError, /server-side scan planning/)
  })
})

describe('tokens', () => {
  afterEach(() => void vi.useRealTimers())
  const grantsOf = ({ requests }: RestServer): URLSearchParams[] =>
    requests.map(({ form }) => form).filter(form => form.size > 0)

  it('sends a token, and never shows it', async () => {
    const { url, requests } = await restServer({ tokens: new Set(['right']) })
    await openCatalog(url, { token: 'right' })
    await expectFailure(
      openCatalog(`${url}?key=hidden`, { token: 'wrong' }),
      SourceError,
      /config: Not authorized: (Bearer )?… \(HTTP 401\)$/,
    )
    expect(requests).toHaveLength(2)
  })

  it('asks a function again after a refusal', async () => {
    const { url } = await restServer({ tokens: new Set(['new']) })
    const given = ['old', 'new']
    await openCatalog(url, { token: async () => given.shift() ?? '' })
    const token = (): Promise<string> => Promise.reject(new TypeError('secret'))
    await expectFailure(openCatalog(url, { token }), SourceError, /^the token function failed with TypeError$/)
  })

  it('shares one grant, and renews it before it expires', async () => {
    vi.useFakeTimers({ toFake: ['Date'] })
    const server = await restServer({ tables, tokens: new Set(), expiresIn: 3600 })
    const catalog = await openCatalog(server.url, { oauth: CLIENT, http: { concurrency: 1 } })
    await catalog.listNamespaces()
    expect(grantsOf(server).map(form => form.get('scope'))).toEqual(['catalog'])
    vi.setSystemTime(Date.now() + 3590_000)
    await Promise.all([catalog.listTables('a'), catalog.listTables('b')])
    expect(grantsOf(server)).toHaveLength(2)
  })

  it.each([401, 419])('renews after HTTP %i, once', async status => {
    let refusals = 0
    const server = await restServer({
      tables,
      tokens: new Set(),
      script: ({ form }) => (form.size === 0 && refusals-- > 0 ? failure(status, 'Expired') : undefined),
    })
    const catalog = await openCatalog(server.url, { oauth: CLIENT })
    refusals = 1
    expect(await catalog.listTables('a')).toEqual(['a.t'])
    refusals = 9
    await expectFailure(catalog.listTables('a'), SourceError, /Expired/)
    expect(grantsOf(server)).toHaveLength(3)
  })

  it("uses another token endpoint, without the catalog's headers", async () => {
    const tokens = new Set<string>()
    const [issuer, server] = [await restServer({ tokens }), await restServer({ tokens })]
    const oauth = { ...CLIENT, tokenEndpoint: `${issuer.url}/v1/oauth/tokens`, scope: 'read all' }
    await openCatalog(server.url, { oauth, headers: { 'x-realm': 'r' } })
    expect(grantsOf(issuer)[0].get('scope')).toBe('read all')
    expect([issuer, server].map(({ requests }) => requests[0].headers['x-realm'])).toEqual([undefined, 'r'])
  })

  it('keeps the client secret out of messages and redirects', async () => {
    const other = await restServer()
    const refused = openCatalog(other.url, { oauth: { ...CLIENT, clientId: 'nobody' } })
    await expectFailure(refused, SourceError, /invalid_client: … is wrong/)
    await expect(refused).rejects.not.toThrow(/sesame/)
    const { url } = await restServer({ script: () => [307, undefined, { location: `${other.url}/v1/oauth/tokens` }] })
    await expectFailure(openCatalog(url, { oauth: CLIENT }), SourceError, /HTTP 307/)
    expect(other.requests).toHaveLength(1)
  })

  it('gives storage neither the token nor the headers', async () => {
    const storage = await rangeServer({})
    const table = idTable([1, 2], { location: storage.url('t') })
    Object.assign(storage.files, filesUnder('t', table))
    const { url } = await restServer({ tables: [[['a', 't'], () => ({ metadata: table.metadata() })]] })
    const catalog = await openCatalog(url, { token: 'secret', headers: { 'x-key': 'secret' } })
    expect(await idsOf((await catalog.loadTable('a.t')).scan())).toEqual([1, 2])
    expect(JSON.stringify(storage.hits)).not.toContain('secret')
  })
})

it('reads local files only when allowed to', async () => {
  const table = idTable([1], { location: `file:${temp.path}` })
  table.writeTo(temp.path)
  const { url } = await restServer({ tables: [[['a', 't'], () => ({ metadata: table.metadata() })]] })
  const read = async (options: CatalogOptions): Promise<number[]> =>
    idsOf((await (await openCatalog(url, options)).loadTable('a.t')).scan())
  await expectFailure(read({}), SourceError, /may not name a local file/)
  expect(await read({ allowLocalFiles: true })).toEqual([1])
})
