import { once } from 'node:events'
import { rmSync, symlinkSync } from 'node:fs'
import { type IncomingHttpHeaders, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { describe, expect, it, onTestFinished } from 'vitest'
import { offerFiles } from '../../src/cli/view/offer-files.js'
import { decodeContents } from '../../src/cli/view/protocol.js'
import { serve } from '../../src/cli/view/server.js'
import { restServer } from '../iceberg/rest-server.js'
import { idTable } from '../iceberg/small-tables.js'
import { isolateFromAws } from '../s3/environment.js'
import { KEYS, startMockS3 } from '../s3/mock-s3.js'
import { rangeServer } from '../support/range-server.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { expectError, run } from './marquet.js'
import { startViewer } from './view-server.js'

isolateFromAws()
const temp = tempFolder()
const mock = await startMockS3()
const fileOf = (id: number) => Buffer.from(w.writeParquet([w.required('id', w.INT32)], [{ id }]))
const [FIRST, SECOND] = [fileOf(1), fileOf(2)]
const first = temp.write('data/a.parquet', FIRST)
temp.write('data/b.parquet', SECOND)
const unnamed = temp.write('private.txt', 'not for the page')

interface Answer {
  readonly status?: number
  readonly headers: IncomingHttpHeaders
  readonly body: Buffer
}

/** Unlike `fetch`, this sends the path and the headers as they are. */
async function ask(url: string, rest = '', headers: Record<string, string> = {}, method = 'GET'): Promise<Answer> {
  const { hostname: host, port, pathname } = new URL(url)
  const [response] = await once(request({ host, port, path: pathname + rest, headers, method }).end(), 'response')
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) }
}

const fileAt = (url: string, id: string | number): Promise<Answer> => ask(url, `file?id=${encodeURIComponent(id)}`)
const contentsAt = async (url: string): Promise<string> => String((await ask(url, 'contents')).body)

describe('the server', () => {
  it('listens on loopback, under a path that differs each time', async () => {
    const offer = await offerFiles([first], { operands: [first] }, {})
    const [one, other] = [await serve('', offer, 0), await serve('', offer, 0)]
    onTestFinished(() => [one, other].forEach(({ server }) => void server.close()))
    expect((one.server.address() as AddressInfo).address).toBe('127.0.0.1')
    expect(one.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\da-f]{32}\/$/)
    expect(new URL(one.url).pathname).not.toBe(new URL(other.url).pathname)
  })

  it('gives the page, which no other may frame', async () => {
    const { url } = await startViewer([first])
    const { body, headers } = await ask(url)
    expect(String(body)).toContain("default-src 'none'")
    expect(headers).toMatchObject({ 'content-security-policy': "frame-ancestors 'none'", 'cache-control': 'no-store' })
    expect((await ask(url.slice(0, -1))).headers.location).toBe(new URL(url).pathname)
  })

  it('gives ranges', async () => {
    const { url } = await startViewer([first])
    const size = FIRST.length
    const cases = {
      '4-9': [4, 10],
      '-8': [size - 8, size],
      '10-': [10, size],
      '0-99999': [0, size],
      '-99999': [0, size],
    }
    for (const [range, [start, end]] of Object.entries(cases)) {
      const { status, headers, body } = await ask(url, 'file?id=0', { range: `bytes=${range}` })
      expect([status, headers['content-range']]).toEqual([206, `bytes ${start}-${end - 1}/${size}`])
      expect(body).toEqual(FIRST.subarray(start, end))
    }
    expect((await ask(url, 'file?id=0', { range: `bytes=${size}-` })).status).toBe(416)
    expect((await ask(url, 'file?id=0', {}, 'HEAD')).headers['content-length']).toBe(String(size))
  })

  it('gives a file that takes several reads', async () => {
    const large = Buffer.alloc(20_000_003, 'abcdefg')
    const { url } = await startViewer([temp.write('large.bin', large)])
    expect((await fileAt(url, 0)).body.equals(large)).toBe(true)
  })

  it('answers only its own page', async () => {
    const { url } = await startViewer([first])
    const { origin, port } = new URL(url)
    const statusOf = async (rest: string, headers = {}, method?: string) =>
      (await ask(url, rest, headers, method)).status
    expect(await statusOf('file?id=0', { host: `localhost:${port}`, 'sec-fetch-site': 'same-origin' })).toBe(200)
    for (const host of [`other.example:${port}`, '127.0.0.1.other.example'])
      expect(await statusOf('', { host })).toBe(403)
    for (const origin of ['http://other.example', 'null']) expect(await statusOf('contents', { origin })).toBe(403)
    const link = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }
    expect([await statusOf('', link), await statusOf('file?id=0', link)]).toEqual([200, 403])
    expect(await statusOf('', { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe' })).toBe(403)
    expect(await statusOf('file?id=0', {}, 'PUT')).toBe(405)
    for (const path of ['', 'contents', `${'0'.repeat(32)}/file?id=0`])
      expect((await ask(origin, path)).status).toBe(404)
  })

  it('takes a port, and says if that is in use', async () => {
    const { url, child } = await startViewer([first])
    const { port } = new URL(url)
    expectError(await run(['view', '--no-open', first, '--port', port]), 1, /cannot listen on port \d+: it is in use/)
    child.kill()
    await once(child, 'close')
    expect(new URL((await startViewer([first, '--port', port])).url).port).toBe(port)
  })

  it('stops at Ctrl-C, though a browser is connected', async () => {
    const { url, child } = await startViewer([first])
    await (await fetch(url)).text()
    child.kill('SIGINT')
    expect(await once(child, 'exit')).toEqual([null, 'SIGINT'])
  })

  it.each([
    [[join(temp.path, 'absent.parquet')], 1, /no such file/],
    [[first, '--port', '70000'], 2, /65535 or less/],
    [[first, '--footer-key', '00'], 2, /--footer-key does not apply to the viewer/],
    [[first, '--delimiter', ';'], 2, /--delimiter applies only to CSV and JSON input/],
    [['rows.json', '--skip-last', '1'], 2, /--skip-last applies only to CSV and TSV input/],
    [[first, '--ref', 'main'], 2, /applies only to a table/],
    [[first, '--limits', 'pagBytes=1'], 2, /pagBytes/],
  ])('refuses case %#', async (args, code, message) =>
    expectError(await run(['view', '--no-open', ...args]), code, message),
  )
})

describe('files', () => {
  it.each(['data', 'data/*.parquet'])('serves those of %s, and no other', async source => {
    const { url } = await startViewer([join(temp.path, source)])
    expect([(await fileAt(url, 0)).body, (await fileAt(url, 1)).body]).toEqual([FIRST, SECOND])
    for (const id of [2, -1, '', 'length', '../private.txt', unnamed, first])
      expect((await fileAt(url, id)).status).toBe(404)
    for (const path of ['../private.txt', '..%2fprivate.txt', 'a.parquet'])
      expect((await ask(url, path)).status).toBe(404)
  })

  it('serves standard input', async () => {
    expect((await fileAt((await startViewer(['-'], { input: FIRST })).url, 0)).body).toEqual(FIRST)
  })

  it('follows a link out of a folder only if the link was named', async () => {
    const inner = temp.write('linked/a.parquet', FIRST)
    const folder = join(temp.path, 'linked')
    symlinkSync(inner, join(folder, 'b.parquet'))
    expect((await fileAt((await startViewer([folder])).url, 1)).body).toEqual(FIRST)
    symlinkSync(first, join(folder, 'c.parquet'))
    for (const source of [folder, join(folder, '*.parquet')])
      expectError(await run(['view', '--no-open', source]), 1, /c.parquet: it is a link that leads out of the folder/)
    expect((await fileAt((await startViewer([join(folder, 'c.parquet')])).url, 0)).body).toEqual(FIRST)
  })

  it('does not serve what takes the place of a file later', async () => {
    const path = temp.write('swapped/a.parquet', 'not for the page')
    const { url } = await startViewer([path])
    rmSync(path)
    symlinkSync(unnamed, path)
    const { status, body } = await fileAt(url, 0)
    expect([status, String(body)]).toEqual([502, expect.stringContaining('the file has changed')])
  })

  it('fetches a URL itself, and keeps its headers and its signature from the page', async () => {
    const remote = await rangeServer(FIRST, ({ headers }) =>
      headers['x-key'] === 'hush' ? undefined : { status: 401 },
    )
    const source = `${remote.url()}?signature=hush`
    expectError(await run(['view', '--no-open', source]), 1, /wants credentials/)
    const { url } = await startViewer([source, '-H', 'x-key: hush'])
    expect((await fileAt(url, 0)).body).toEqual(FIRST)
    expect(await contentsAt(url)).not.toContain('hush')
  })

  it('fetches from S3 itself, and keeps the keys from the page', async () => {
    const root = await mock.bucket({ 'p/a.parquet': FIRST, 'p/b.parquet': SECOND })
    const env = {
      AWS_ENDPOINT_URL: mock.s3.endpoint,
      AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
    }
    const { url } = await startViewer([`${root}/p`], { env })
    expect((await fileAt(url, 1)).body).toEqual(SECOND)
    for (const secret of Object.values(env)) expect(await contentsAt(url)).not.toContain(secret)
  })
})

describe('a table', () => {
  it('has its own files served, each after the one that names it', async () => {
    const location = join(temp.path, 'table')
    const secrets = ['s3.secret-access-key', 'adls.account-key', 'adls.connection-string.a', 'fs.azure.sas.c.a']
    secrets.push('openai.api_key', 'header.Authorization', 'db.passwd')
    const urls = { from: 'jdbc:mysql://db/a?p=hush', also: 'jdbc:sqlserver://db;p=hush', to: 's3a://id:hush@b/t' }
    const properties = { owner: 'ada', ...urls, ...Object.fromEntries(secrets.map(name => [name, 'hush'])) }
    const table = idTable([1], { location, properties })
    table.writeTo(location)
    const stray = temp.write('table/data/stray.parquet', FIRST)
    const [data, manifest, list] = [...table.files()].map(([name, bytes]) => ({ path: join(location, name), bytes }))
    const { url } = await startViewer([location])
    expect((await fileAt(url, data.path)).status).toBe(404)
    for (const { path, bytes } of [list, manifest, data])
      expect((await fileAt(url, path)).body).toEqual(Buffer.from(bytes))
    for (const id of [stray, unnamed, `${location}/../private.txt`]) expect((await fileAt(url, id)).status).toBe(404)
    expect(decodeContents(await contentsAt(url))).toMatchObject({
      metadata: { currentSnapshot: { id: 2n ** 62n + 1n } },
    })
    const kept = { owner: 'ada', from: 'jdbc:mysql://db/a', also: 'jdbc:sqlserver://db', to: 's3a://b/t' }
    expect(await contentsAt(url)).toContain(`"properties":${JSON.stringify(kept)}`)

    const again = await startViewer([location])
    rmSync(data.path)
    symlinkSync(unnamed, data.path)
    for (const { path } of [list, manifest]) await fileAt(again.url, path)
    expect(String((await fileAt(again.url, data.path)).body)).toMatch(/does not end as a Parquet or Puffin file does/)
  })

  it('comes from a catalog, whose token stays behind', async () => {
    const table = idTable([1, 2])
    table.tag('launch', table.snapshots[0])
    const tables = [[['db', 'trips'], () => ({ metadata: table.metadata() })]] as const
    const catalog = await restServer({ tables, prefix: 'p', tokens: new Set(['hush']) })
    const args = ['db.trips', '--catalog', catalog.url, '--catalog-prefix', 'p', '--ref', 'launch']
    const text = await contentsAt((await startViewer(args, { env: { MARQUET_CATALOG_TOKEN: 'hush' } })).url)
    expect(decodeContents(text)).toMatchObject({ kind: 'iceberg', title: 'db.trips', start: { ref: 'launch' } })
    expect(text).not.toContain('hush')
  })
})
