import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { describe, expect, it, onTestFinished } from 'vitest'
import { SourceError } from '../../src/index.js'
import { HttpClient, UnknownOutcomeError } from '../../src/io/remote/client.js'
import type { HttpRequest } from '../../src/io/remote/redirects.js'
import { expectFailure } from '../support/reading.js'

/** A status, a connection that is dropped once the request has come, or a 200 whose body is cut short. */
type Answer = number | 'drop' | 'cut'
type Sent = Omit<HttpRequest, 'url' | 'headers'> & { readonly headers?: Record<string, string> }

/** Sends a request to a server that gives these answers in turn. `seen` has the method, path and body of each that came. */
async function exchange(sent: Sent, ...answers: Answer[]): Promise<{ status: Promise<number>; seen: string[] }> {
  const seen: string[] = []
  const server = createServer(async (request, response) => {
    const answer = answers[seen.push(`${request.method} ${request.url} ${await text(request)}`) - 1]
    if (answer === 'drop') request.socket.destroy()
    else if (answer === 'cut') response.writeHead(200, { 'content-length': 9 }).write('a', () => request.socket.end())
    else response.writeHead(answer, { location: '/moved' }).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/a`
  const target = { name: url, request: async () => ({ ...sent, url, headers: new Headers(sent.headers) }) }
  const status = new HttpClient({}).send(
    target,
    { receive: reply => reply.bytes(99).then(() => reply.status) },
    undefined,
  )
  return { status, seen }
}

it.each<[Sent, number, string]>([
  [{ method: 'PUT', body: new TextEncoder().encode('bytes') }, 201, 'PUT /a bytes'],
  [{ method: 'POST', body: '{"a":1}' }, 200, 'POST /a {"a":1}'],
  [{ method: 'DELETE' }, 204, 'DELETE /a '],
  [{ method: 'HEAD' }, 200, 'HEAD /a '],
])('sends the method and body of %j', async (sent, answer, request) => {
  const { status, seen } = await exchange(sent, answer)
  expect(await status).toBe(answer)
  expect(seen).toEqual([request])
})

describe.each<[string, Sent]>([
  ['a PUT', { method: 'PUT', body: 'x' }],
  ['a DELETE', { method: 'DELETE', body: 'x' }],
  ['a POST that is said to be idempotent', { method: 'POST', body: 'x', isIdempotent: true }],
])('%s', (_, sent) => {
  it.each<Answer>([503, 'drop', 'cut'])('is sent again, whole, after %s', async failure => {
    const { status, seen } = await exchange(sent, failure, 200)
    expect(await status).toBe(200)
    expect(seen).toEqual(Array(2).fill(`${sent.method} /a x`))
  })
})

describe.each<[string, Sent]>([
  ['a POST', { method: 'POST', body: 'x' }],
  ['a PUT that creates exclusively', { method: 'PUT', body: 'x', headers: { 'if-none-match': '*' } }],
  ['a DELETE of one version', { method: 'DELETE', headers: { 'if-match': '"1"' } }],
])('%s', (_, sent) => {
  it.each<Answer>([303, 500, 501, 503, 'drop', 'cut'])('has an unknown outcome after %s', async failure => {
    const { status, seen } = await exchange(sent, failure, 200)
    await expectFailure(status, UnknownOutcomeError, /may have been carried out/)
    expect(seen).toHaveLength(1)
  })

  it.each([408, 429])('is sent again after %s, which says that it was not carried out', async failure => {
    const { status, seen } = await exchange(sent, failure, 200)
    expect(await status).toBe(200)
    expect(seen).toHaveLength(2)
  })

  it.each([307, 409, 412])('is refused by %s, and goes nowhere else', async refusal => {
    const { status, seen } = await exchange(sent, refusal, 200)
    await expectFailure(status, SourceError, new RegExp(`refused the request \\(HTTP ${refusal}\\)$`))
    expect(seen).toHaveLength(1)
  })
})

it('keeps the method of a HEAD that is redirected', async () => {
  const { status, seen } = await exchange({ method: 'HEAD' }, 302, 200)
  expect(await status).toBe(200)
  expect(seen).toEqual(['HEAD /a ', 'HEAD /moved '])
})
