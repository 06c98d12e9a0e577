// A run that ends leaves no request behind.

import { expect, it, vi } from 'vitest'
import { open } from '../../src/index.js'
import { isSuffix, type RangeServer, rangeServer, type Script, silence } from '../support/range-server.js'
import { FILE, readAll, runBuilt, sortedFile } from './files.js'

const patient = { http: { stallMs: 600_000 } }
const until = (check: () => void): Promise<void> => vi.waitFor(check, { timeout: 20_000, interval: 5 })
const untilPending = (server: RangeServer, count: number): Promise<void> =>
  until(() => expect(server.pending()).toBe(count))
const firstGroupOnly: Script = hit => (isSuffix(hit) || hit.headers.range?.startsWith('bytes=4-') ? {} : silence())

it.each<[string, Script]>([
  ['a reply', silence],
  ['a body', () => ({ stallAfter: 10 })],
  ['Retry-After', () => ({ status: 429, headers: { 'retry-after': '600' } })],
])('aborts an open that waits for %s', async (_, script) => {
  const server = await rangeServer(FILE, script)
  const controller = new AbortController()
  const opening = open(server.url(), { ...patient, signal: controller.signal })
  await until(() => expect(server.hits).toHaveLength(1))
  controller.abort('enough')
  await expect(opening).rejects.toBe('enough')
  await untilPending(server, 0)
})

it('aborts the requests of a paused scan', async () => {
  const server = await rangeServer(FILE, firstGroupOnly)
  const controller = new AbortController()
  const batches = (await open(server.url(), patient)).scan({ signal: controller.signal }).batches()
  await batches.next()
  await untilPending(server, 3)
  controller.abort('enough')
  await untilPending(server, 0)
  await expect(batches.next()).rejects.toBe('enough')
})

it('aborts a scan that waits for its turn behind another', async () => {
  const server = await rangeServer({ a: FILE, b: FILE }, ({ index }) => (index === 0 ? {} : silence()))
  const dataset = await open([server.url('a'), server.url('b')], { http: { ...patient.http, concurrency: 1 } })
  const [ahead, behind] = [new AbortController(), new AbortController()]
  const [first, second] = [ahead, behind].map(({ signal }) => dataset.scan({ signal }).toArray().catch(String))
  await untilPending(server, 1)
  behind.abort('second')
  expect(await second).toBe('second')
  ahead.abort('first')
  expect(await first).toBe('first')
})

it('stops opening the other files when one fails', async () => {
  const server = await rangeServer({ a: FILE }, async ({ url }) => {
    if (url.pathname === '/missing') await untilPending(server, 2)
    return url.pathname === '/slow' ? silence() : {}
  })
  await expect(readAll(['a', 'missing', 'slow'].map(server.url), patient)).rejects.toThrow(/404/)
  await untilPending(server, 0)
})

it("stops the planner's requests after a break", async () => {
  const server = await rangeServer({ a: sortedFile(200, 1, {}) }, ({ url }) => (url.pathname === '/a' ? {} : silence()))
  const dataset = await open(['a', 'b', 'c'].map(server.url), { ...patient, schemaCheck: 'lazy' })
  for await (const _ of dataset.scan().rows()) {
    await untilPending(server, 2)
    break
  }
  await untilPending(server, 0)
})

it('drops a body although a custom fetch has not passed the signal on', async () => {
  const server = await rangeServer(FILE, () => ({ stallAfter: 10, ignoresRange: true }))
  const custom = (url: string, { headers }: RequestInit): Promise<Response> => fetch(url, { headers })
  await expect(open(server.url(), { fetch: custom, http: { maxDownloadBytes: 0 } })).rejects.toThrow(/ignores Range/)
  await untilPending(server, 0)
})

it.each(['', '1'])('lets the process exit after a break (MARQUET_FORCE_THREADS=%s)', async force => {
  const server = await rangeServer(FILE, firstGroupOnly)
  const code = `const dataset = await open('${server.url()}', ${JSON.stringify(patient)})
    for await (const { id } of dataset.scan({ threads: 2 }).rows()) { console.log(id); break }`
  expect(await runBuilt(code, { MARQUET_FORCE_THREADS: force })).toBe('0')
})
