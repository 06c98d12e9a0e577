// Which requests go through a proxy is as with curl 7.88, except that HTTP_PROXY counts in capitals too.

import { once } from 'node:events'
import { createServer, type IncomingMessage, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { expect, onTestFinished, test, vi } from 'vitest'
import { idFile } from '../dataset/trees.js'
import { rangeServer } from '../support/range-server.js'
import { expectError, lines, outputOf, run } from './marquet.js'

const ROW = lines('{"id":1}')

/** It forwards plain requests to this machine, unless it has a `status` to answer with, and grants no tunnel. */
async function startProxy(status?: number): Promise<{ host: string; requests: IncomingMessage[] }> {
  const requests: IncomingMessage[] = []
  const tunnels: Duplex[] = []
  const server = createServer((incoming, outgoing) => {
    requests.push(incoming)
    if (status) return void outgoing.writeHead(status).end()
    const { port, pathname: path } = new URL(incoming.url as string)
    const { 'proxy-authorization': _, ...headers } = incoming.headers
    request({ host: '127.0.0.1', port, path, headers }, reply =>
      reply.pipe(outgoing.writeHead(reply.statusCode as number, reply.headers)),
    ).end()
  }).on('connect', (incoming, socket) => {
    requests.push(incoming)
    tunnels.push(socket.on('error', () => {}))
    if (status) socket.end(`HTTP/1.1 ${status} No\r\n\r\n`)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    for (const socket of tunnels) socket.destroy()
    server.close().closeAllConnections()
  })
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, requests }
}

test.each<[Record<string, string>, string, boolean]>([
  [{ http_proxy: 'http://PROXY' }, '127.0.0.1', true],
  [{ HTTP_PROXY: 'PROXY' }, '127.0.0.1', true],
  [{ HTTP_PROXY: 'PROXY', REQUEST_METHOD: 'GET' }, '127.0.0.1', false],
  [{ http_proxy: 'PROXY', HTTP_PROXY: 'ftp://overruled', ALL_PROXY: 'ftp://overruled' }, '127.0.0.1', true],
  [{ http_proxy: '', ALL_PROXY: 'PROXY' }, '127.0.0.1', true],
  [{ HTTPS_PROXY: 'PROXY' }, '127.0.0.1', false],
  [{ http_proxy: 'PROXY', NO_PROXY: '*' }, '127.0.0.1', false],
  [{ http_proxy: 'PROXY', NO_PROXY: 'other, 127.0.0.1' }, '127.0.0.1', false],
  [{ http_proxy: 'PROXY', no_proxy: '::1,127.0.0.0/8' }, '127.0.0.1', false],
  [{ http_proxy: 'PROXY', no_proxy: '127.1.0.0/16,127.0.0.0/99,::/0', NO_PROXY: '*' }, '127.0.0.1', true],
  [{ http_proxy: 'PROXY', no_proxy: '.LOCALHOST' }, 'localhost', false],
  [{ http_proxy: 'PROXY', no_proxy: 'host,127.0.0.1' }, 'localhost', true],
])('with %j, a request to %s is proxied: %s', async (variables, host, isProxied) => {
  const [proxy, server] = await Promise.all([startProxy(), rangeServer(idFile(1))])
  const env = JSON.parse(JSON.stringify(variables).replaceAll(/(?<!_)PROXY/g, proxy.host))
  const url = server.url().replace('127.0.0.1', host)
  expect(await outputOf(['cat', url], { env })).toBe(ROW)
  expect(proxy.requests.map(({ url }) => url)).toEqual(isProxied ? [url] : [])
})

test.each([
  ['me:p%40ss', 'me:p@ss'],
  ['token', 'token:'],
])('the login %s goes to the proxy, and S3 goes through it too', async (login, sent) => {
  const [proxy, server] = await Promise.all([startProxy(), rangeServer({ 'b/k': idFile(1) })])
  const keys = { AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'secret', AWS_ENDPOINT_URL_S3: server.url('') }
  expect(await outputOf(['cat', 's3://b/k'], { env: { ...keys, http_proxy: `${login}@${proxy.host}` } })).toBe(ROW)
  const logins = proxy.requests.map(({ headers }) => headers['proxy-authorization'])
  expect(logins).toEqual(server.hits.map(() => `Basic ${btoa(sent)}`))
})

test.each([
  ['http', 407, /the proxy in http_proxy wants a valid login.*HTTP 407/],
  ['https', 407, /the proxy in https_proxy wants a valid login.*HTTP 407/],
  ['https', 403, /the proxy in https_proxy refused \(HTTP 403\)/],
])('a refusal of %s with %i is reported at once, without the password', async (scheme, status, message) => {
  const [proxy, server] = await Promise.all([startProxy(status), rangeServer({})])
  const url = new URL(server.url().replace('http', scheme))
  const outcome = await run(['cat', url.href], { env: { [`${scheme}_proxy`]: `me:hush-hush@${proxy.host}` } })
  expectError(outcome, 1, message)
  expect(outcome.stderr).not.toContain('hush')
  const asked = proxy.requests.map(({ method, url }) => `${method} ${url}`)
  expect(asked).toEqual([scheme === 'https' ? `CONNECT ${url.host}` : `GET ${url}`])
})

test('a tunnel that is never granted does not outlive the command', async () => {
  const proxy = await startProxy()
  // The second file fails once the third is being opened.
  const server = await rangeServer(idFile(1), async ({ index }) => {
    if (index === 0) return {}
    await vi.waitUntil(() => proxy.requests.length > 0, 30_000)
    return { status: 404 }
  })
  const sources = [server.url(), server.url('b.parquet'), server.url().replace('http', 'https')]
  expectError(await run(['cat', ...sources], { env: { https_proxy: proxy.host } }), 1, /HTTP 404/)
})

test('a variable that is no proxy is named and not shown, and only if a request needs it', async () => {
  const env = { ALL_PROXY: 'socks4://me:hush@127.0.0.1' }
  const { url } = await rangeServer(idFile(1))
  const outcome = await run(['cat', url()], { env })
  expectError(outcome, 1, /ALL_PROXY must be an http:, https: or socks5: URL/)
  expect(outcome.stderr).not.toContain('hush')
  expect(await outputOf(['cat', '-'], { env, input: idFile(1) })).toBe(ROW)
  expect(await outputOf(['cat', url()], { env: { ...env, NO_PROXY: '127.0.0.1' } })).toBe(ROW)
})
