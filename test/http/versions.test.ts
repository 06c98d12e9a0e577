// Replies that must not pass for the bytes of the file that was opened.

import { expect, it } from 'vitest'
import { count, InvalidArgumentError, open, SourceError } from '../../src/index.js'
import { run } from '../cli/marquet.js'
import { idFile } from '../dataset/trees.js'
import { rangeServer, type Script } from '../support/range-server.js'
import { expectFailure } from '../support/reading.js'
import { FILE, ROWS, readAll } from './files.js'

const timeOf = (index: number): string => new Date(index ? 1e12 : 0).toUTCString()

it.each<[string, Script]>([
  [
    'a weak ETag stays but the time moves',
    ({ index }) => ({ headers: { etag: 'W/"a"', 'last-modified': timeOf(index) } }),
  ],
  ['the ETag is dropped', ({ index }) => (index ? { headers: { etag: null } } : {})],
])('fails where %s', async (_, script) => {
  await expectFailure(readAll((await rangeServer(FILE, script)).url()), SourceError, /changed/)
})

it('fails a count from the first footer once a weak ETag has stayed but the time has moved', async () => {
  let version = 0
  const server = await rangeServer(idFile(0), () => ({ headers: { etag: 'W/"a"', 'last-modified': timeOf(version) } }))
  Object.assign(server.files, { other: idFile(1) })
  const scan = (await open([server.url(), server.url('other')])).scan()
  for (const _ of [1, 2]) expect(await scan.aggregate({ n: count() })).toEqual({ n: 2 })
  version = 1
  await expectFailure(scan.aggregate({ n: count() }), SourceError, /changed/)
})

it('believes a strong ETag over the time, which mirrors disagree on', async () => {
  const server = await rangeServer(FILE, ({ index }) => ({ headers: { 'last-modified': timeOf(index) } }))
  expect(await readAll(server.url())).toEqual(ROWS)
})

it('takes no bytes past the range that a reply states', async () => {
  async function padded(url: string, init: RequestInit): Promise<Response> {
    const response = await fetch(url, init)
    const headers = { 'content-range': response.headers.get('content-range') as string }
    const isFirst = new Headers(init.headers).get('range')?.startsWith('bytes=-')
    return new Response(new Blob([await response.arrayBuffer(), isFirst ? '' : '\r\n']), { status: 206, headers })
  }
  expect(await readAll((await rangeServer(FILE, () => ({ cap: 150_000 }))).url(), { fetch: padded })).toEqual(ROWS)
})

it('follows a redirect anew in each scan', async () => {
  let latest = 'one'
  const server = await rangeServer(idFile(0), ({ url }) =>
    url.pathname === '/latest' ? { status: 302, headers: { location: `/${latest}` } } : {},
  )
  Object.assign(server.files, { one: idFile(1), two: idFile(2) })
  const scan = (await open([server.url(), server.url('latest')])).scan().offset(1)
  expect(await scan.toArray()).toEqual([{ id: 1 }])
  latest = 'two'
  expect(await scan.toArray()).toEqual([{ id: 2 }])
})

it('shows no secret of a mistyped argument', async () => {
  const url = 'http://me:SECRET@127.0.0.1/a?sig=SECRET'
  for (const args of [[url], ['cat', '--limit', url], ['cat', 'a', '--headers=Key: SECRET'], ['cat', `"${url}"`]]) {
    const { code, stderr } = await run(args)
    expect(code).toBe(2)
    expect(stderr).not.toContain('SECRET')
  }
})

it('refuses a header without a value', () =>
  expectFailure(open(FILE, { headers: { authorization: undefined as never } }), InvalidArgumentError, /headers/))
