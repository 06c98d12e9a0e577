// Point lookups whose pages lie too far apart for 4 single ranges.

import { describe, expect, it, vi } from 'vitest'
import { type Dataset, type OpenOptions, open, type ScanStats, SourceError } from '../../src/index.js'
import { HttpClient } from '../../src/io/remote/client.js'
import { HttpSource } from '../../src/io/remote/http-source.js'
import { urlTarget } from '../../src/io/remote/http-store.js'
import { partsOf } from '../../src/io/remote/multi-range.js'
import { isStoreUrl } from '../../src/io/remote/probe.js'
import { isolateFromAws } from '../s3/environment.js'
import { startMockS3 } from '../s3/mock-s3.js'
import { isMultiRange, isSuffix, type Quirk, rangeServer, type Script, silence } from '../support/range-server.js'
import { expectFailure, range } from '../support/reading.js'
import * as w from '../support/writer/index.js'
import { CELL_BYTES, cell, sortedFile, TAIL } from './files.js'

isolateFromAws()
const store = await startMockS3()

const COLUMNS = 5
const PAGE = 40 * CELL_BYTES
/** Chunks of 2.4 MB, which are too long to bridge. */
const FILE = sortedFile(2400, COLUMNS, { pageSlots: 40, pageIndex: true })
const rowOf = (id: number) => ({ id, ...Object.fromEntries(range(COLUMNS).map(i => [`c${i}`, cell(id)])) })
const lookUp = (dataset: Dataset, id = 1210) => dataset.scan().where(`id = ${id}`).toArray()

async function served(script?: Script, options?: OpenOptions) {
  const server = await rangeServer(FILE, script)
  const dataset = await open(server.url(), options)
  return { server, dataset, multiRanges: () => server.hits.filter(isMultiRange) }
}
const whenMultiRange =
  (quirk: Quirk): Script =>
  hit =>
    isMultiRange(hit) ? quirk : undefined

describe('a server that answers several ranges', () => {
  it.each<[string, Quirk]>([
    ['in order', {}],
    ['in reverse', { parts: asked => asked.toReversed() }],
    ['widened', { parts: asked => asked.map(([start, end]) => [start - 3, end + 3]) }],
    ['with one twice', { parts: asked => [asked[1], ...asked] }],
    ['after a preamble', { editParts: body => `\r\nignore this\r\n\r\n${body}` }],
    [
      'with a quoted boundary',
      { headers: { 'content-type': 'Multipart/Byteranges;a=b; boundary="THIS_STRING_SEPARATES"' } },
    ],
    ['without a length', { headers: { 'content-length': null } }],
  ])('%s sends just the pages, in one request for each lookup', async (_, quirk) => {
    const { server, dataset } = await served(whenMultiRange(quirk))
    expect(await lookUp(dataset)).toEqual([rowOf(1210)])
    expect(await lookUp(dataset, 333)).toEqual([rowOf(333)])
    expect(server.hits.map(isMultiRange)).toEqual([false, true, true])
    expect(server.sent() - TAIL).toBeLessThan(2 * (COLUMNS + 1.1) * PAGE)
  })

  it('is not asked for what came with the footer', async () => {
    const { server, dataset } = await served()
    expect(await lookUp(dataset, 2399)).toEqual([rowOf(2399)])
    expect(server.hits).toHaveLength(2)
    expect(server.sent() - TAIL).toBeLessThan((COLUMNS - 0.5) * PAGE)
  })

  it('has its bytes counted', async () => {
    const bytesRead = async (dataset: Dataset): Promise<number | undefined> => {
      let stats: ScanStats | undefined
      await dataset
        .scan({ onStats: figures => (stats = figures) })
        .where('id = 1210')
        .toArray()
      return stats?.bytesRead
    }
    const refusing = await served(whenMultiRange({ status: 416 }))
    expect(await bytesRead((await served()).dataset)).toBe(await bytesRead(refusing.dataset))
  })

  it('sends the other columns in one request once a row has passed, where there is no page index', async () => {
    const server = await rangeServer(sortedFile(2400, 8, {}))
    const scan = (await open(server.url())).scan().select('c1', 'c3', 'c5', 'c7')
    expect(await scan.where('id = 7').toArray()).toEqual([{ c1: cell(7), c3: cell(7), c5: cell(7), c7: cell(7) }])
    expect(server.hits.map(isMultiRange)).toEqual([false, false, true])
  })

  it('is asked for at most 200 ranges at a time', async () => {
    const server = await rangeServer(FILE)
    const source = await HttpSource.open(urlTarget(new URL(server.url()), {}), new HttpClient({}))
    const ranges = range(401).map(i => [i * 1001, i * 1001 + 9] as const)
    const received = await source.readRanges?.(ranges, new AbortController().signal)
    expect(received?.map(bytes => bytes && [...bytes])).toEqual(ranges.map(run => [...FILE.subarray(...run)]))
    expect(
      server.hits
        .slice(1)
        .map(hit => hit.headers.range?.split(',').length)
        .sort(),
    ).toEqual([1, 200, 200])
  })

  it('is asked again if it was only busy', async () => {
    const { server, dataset } = await served(({ index }) => (index === 1 ? { status: 429 } : {}))
    expect(await lookUp(dataset)).toEqual([rowOf(1210)])
    expect(server.hits.map(isMultiRange)).toEqual([false, true, true])
  })
})

describe('single ranges give the row, and the dataset does not ask again, after', () => {
  it.each<[string, Quirk]>([
    ['the whole file', { ignoresRange: true, stallAfter: 1000 }],
    ...[400, 403, 416, 500, 501].map((status): [string, Quirk] => [`HTTP ${status}`, { status }]),
    ['one range over them all', { parts: asked => [[asked[0][0], asked[asked.length - 1][1]]], stallAfter: 1000 }],
    ['only the first range', { parts: asked => asked.slice(0, 1) }],
    ['one range that does not say which', { parts: asked => asked.slice(1, 2), headers: { 'content-range': null } }],
    ['a missing part', { parts: asked => asked.toSpliced(2, 1) }],
    ['capped parts', { parts: asked => asked.map(([start, end]) => [start, Math.min(end, start + 5000)]) }],
    ['a cut body', { cutAfter: 2.5 * PAGE }],
    ['a stall', { stallAfter: 2.5 * PAGE }],
    ['a body that ends early', { editParts: body => body.slice(0, 2.5 * PAGE) }],
    ['a part that is shorter than it says', { editParts: body => body.replace('1210.', '1210') }],
    ['parts of a file of another size', { editParts: body => body.replaceAll(`/${FILE.length}`, '/99999999') }],
    ['no boundary', { headers: { 'content-type': 'multipart/byteranges' } }],
    ['bytes of another version', { headers: { etag: '"new"' }, editParts: body => body.replaceAll('1210.', 'wrong') }],
  ])('%s', async (_, quirk) => {
    const http = quirk.stallAfter === 2.5 * PAGE ? { stallMs: 2000 } : { stallMs: 600_000 }
    const { server, dataset, multiRanges } = await served(whenMultiRange(quirk), { http })
    expect(await Promise.all([lookUp(dataset), lookUp(dataset, 50)])).toEqual([[rowOf(1210)], [rowOf(50)]])
    expect(await lookUp(dataset, 333)).toEqual([rowOf(333)])
    expect(multiRanges()).toHaveLength(1)
    await vi.waitFor(() => expect(server.pending()).toBe(0))
  })

  it('a fetch that fails, as one does that CORS forbids', async () => {
    const isAllowed = (init: RequestInit): boolean => !new Headers(init.headers).get('range')?.includes(',')
    const custom = vi.fn((url: string, init: RequestInit) =>
      isAllowed(init) ? fetch(url, init) : Promise.reject(new TypeError('Failed to fetch')),
    )
    const { dataset } = await served(undefined, { fetch: custom })
    expect(await lookUp(dataset)).toEqual([rowOf(1210)])
    custom.mockClear()
    expect(await lookUp(dataset)).toEqual([rowOf(1210)])
    expect(custom.mock.calls.every(([, init]) => isAllowed(init))).toBe(true)
  })
})

it('fetches only the parts that were left out', async () => {
  const { server, dataset } = await served(whenMultiRange({ parts: asked => asked.toSpliced(2, 1) }))
  await lookUp(dataset)
  expect(server.hits.slice(2).map(hit => hit.headers.range)).toEqual([
    `bytes=${server.hits[1].headers.range?.split(',')[2]}`,
  ])
})

it("remembers a refusal for the server's other files", async () => {
  const server = await rangeServer({ a: FILE, b: FILE }, whenMultiRange({ status: 416 }))
  expect(await lookUp(await open([server.url('a'), server.url('b')]))).toEqual([rowOf(1210), rowOf(1210)])
  expect(server.hits.filter(isMultiRange)).toHaveLength(1)
})

it('fails as usual if the file has been replaced', async () => {
  const { server, dataset } = await served()
  server.files['a.parquet'] = FILE.with(100, FILE[100] ^ 1)
  await expectFailure(lookUp(dataset), SourceError, /has changed since it was opened/)
})

it('ends the request with the scan, and does not take that for a refusal', async () => {
  const controller = new AbortController()
  const { server, dataset } = await served(hit => {
    if (hit.index !== 1) return undefined
    controller.abort(new Error('enough'))
    return silence()
  })
  await expect(dataset.scan({ signal: controller.signal }).where('id = 1210').toArray()).rejects.toThrow('enough')
  await vi.waitFor(() => expect(server.pending()).toBe(0))
  expect(await lookUp(dataset)).toEqual([rowOf(1210)])
  expect(server.hits.map(isMultiRange)).toEqual([false, true, true])
})

describe('several ranges are never asked', () => {
  it.each([
    ['for a lookup that single ones keep within 4 requests', 'id = 1210', ['c0', 'c4']],
    ['for a range of keys', 'id between 1210 and 1211', ['c0', 'c1', 'c2', 'c3', 'c4']],
  ])('%s', async (_, where, columns) => {
    const { dataset, multiRanges } = await served()
    expect(
      (
        await dataset
          .scan()
          .select(...columns)
          .where(where)
          .toArray()
      )[0].c4,
    ).toBe(cell(1210))
    expect(multiRanges()).toEqual([])
  })

  it.each<[string, Script]>([
    ['has the headers of S3', () => ({ headers: { 'x-amz-request-id': '1' } })],
    ['has those of Google Cloud Storage', () => ({ headers: { 'x-goog-generation': '1' } })],
    ['has those of Azure', () => ({ headers: { 'x-ms-request-id': '1' } })],
    ['has refused a suffix, as its CORS rules may', hit => (isSuffix(hit) ? { status: 416 } : {})],
  ])('of a server that %s', async (_, script) => {
    const { dataset, multiRanges } = await served(script)
    expect(await lookUp(dataset)).toEqual([rowOf(1210)])
    expect(multiRanges()).toEqual([])
  })

  it('of a presigned URL, to which another redirects', async () => {
    const server = await rangeServer(FILE, ({ url }) =>
      url.search ? {} : { status: 302, headers: { location: '?X-Amz-Signature=1' } },
    )
    expect(await lookUp(await open(server.url()))).toEqual([rowOf(1210)])
    expect(server.hits.filter(isMultiRange)).toEqual([])
  })

  it('of s3://', async () => {
    const bucket = await store.bucket({ a: FILE })
    expect(await lookUp(await open(`${bucket}/a`, { s3: store.s3 }))).toEqual([rowOf(1210)])
    expect(store.requests.filter(({ headers }) => headers.range?.includes(','))).toEqual([])
  })
})

it.each([
  ['https://lake.s3.eu-west-1.amazonaws.com/a', true],
  ['https://storage.googleapis.com/lake/a', true],
  ['https://lake.blob.core.windows.net/data/a', true],
  ['https://pub-1.r2.dev/a', true],
  ['https://amazonaws.com.example.com/a', false],
])('tells by its host whether %s is in an object store', (url, isStore) => {
  expect(isStoreUrl(new URL(url))).toBe(isStore)
})

it('splits parts whose bytes look like the boundary', () => {
  const inner = '\r\n--B\r\nContent-Range: bytes 0-0/99\r\n\r\nx'
  const body = `--B\r\ncontent-range: bytes 10-${9 + inner.length}/*\r\n\r\n${inner}\r\n--B--`
  const headers = new Headers({ 'content-type': 'multipart/byteranges; boundary=B' })
  expect(partsOf(headers, w.utf8(body), 99)).toEqual([{ start: 10, bytes: w.utf8(inner) }])
})
