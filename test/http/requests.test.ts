// How many requests and bytes each kind of read takes, and how they overlap.

import { Readable } from 'node:stream'
import { setTimeout } from 'node:timers/promises'
import { describe, expect, it, vi } from 'vitest'
import { open, type Scan } from '../../src/index.js'
import { outputOf } from '../cli/marquet.js'
import { isSuffix, rangeServer, type Script } from '../support/range-server.js'
import { range } from '../support/reading.js'
import { CELL_BYTES, cell, FILE, ROWS, readAll, sortedFile, TAIL } from './files.js'

/** The requests, opening included, and the bytes beyond the first one's. */
async function costOf(file: Uint8Array, build: (scan: Scan) => Scan): Promise<{ requests: number; bytes: number }> {
  const server = await rangeServer(file)
  const rows = await build((await open(server.url())).scan()).toArray()
  expect(rows).toEqual(await build((await open(file)).scan()).toArray())
  return { requests: server.hits.length, bytes: server.sent() - TAIL }
}

/** Holds the requests that match until `count` of them are waiting, and so hangs a reader that takes turns. */
function barrier(count: number, matches: (...hit: Parameters<Script>) => boolean): Script {
  const waiting: (() => void)[] = []
  return hit =>
    new Promise(resolve => {
      if (!matches(hit)) return resolve(undefined)
      if (waiting.push(() => resolve(undefined)) >= count) for (const resume of waiting) resume()
    })
}

describe('opening', () => {
  it('takes one GET for a suffix', async () => {
    const server = await rangeServer(FILE)
    expect((await (await open(new URL(server.url()))).metadata()).numRows).toBe(800)
    expect(server.hits.map(({ method, headers }) => [method, headers.range])).toEqual([['GET', `bytes=-${TAIL}`]])
  })

  it('takes a second for a long footer, and fetches no byte twice', async () => {
    const server = await rangeServer(sortedFile(300, 1, { keyValues: { note: 'x'.repeat(2 * TAIL) } }))
    await open(server.url())
    expect(server.hits).toHaveLength(2)
    expect(server.sent()).toBeLessThan(2.1 * TAIL)
  })

  it('sends headers and the query with each request, and a login as a header', async () => {
    const server = await rangeServer(FILE)
    await readAll(`${server.url().replace('//', '//me:p%40ss@')}?sig=a%2Fb`, { headers: { 'X-Key': 'k' } })
    for (const { headers, url } of server.hits) {
      expect([headers['x-key'], headers.authorization, url.search]).toEqual([
        'k',
        `Basic ${btoa('me:p@ss')}`,
        '?sig=a%2Fb',
      ])
    }
  })

  it('makes each request through a custom fetch', async () => {
    const server = await rangeServer(FILE)
    const custom = vi.fn(fetch)
    expect(await readAll(server.url(), { fetch: custom })).toEqual(ROWS)
    expect(custom).toHaveBeenCalledTimes(server.hits.length)
  })

  it('takes a fetch whose bodies are Node streams', async () => {
    async function custom(url: string, init: RequestInit): Promise<Response> {
      const response = await fetch(url, init)
      const body = Readable.from([Buffer.from(await response.arrayBuffer())])
      return { status: response.status, headers: response.headers, body } as unknown as Response
    }
    expect(await readAll((await rangeServer(FILE)).url(), { fetch: custom })).toEqual(ROWS)
  })

  it('takes --header', async () => {
    const server = await rangeServer(FILE, ({ headers }) =>
      headers['x-a'] === 'b: c' && headers['x-d'] ? {} : { status: 401 },
    )
    const args = ['cat', server.url(), '--header', 'X-A: b: c', '--header', 'X-D: e', '--limit=1', '--format=jsonl']
    expect(JSON.parse(await outputOf(args))).toEqual(ROWS[0])
  })
})

const PAGE = 20 * CELL_BYTES
const CHUNK = 200 * CELL_BYTES
const layout = { rowGroupRows: 200, pageSlots: 20 }
const longFooter = { keyValues: { note: 'x'.repeat(TAIL) } }
const indexed = sortedFile(600, 12, { ...layout, pageIndex: true })
const plain = sortedFile(600, 12, layout)
const lookUp = (scan: Scan): Scan => scan.where('id = 310')

describe('a point lookup in a sorted file', () => {
  it('fetches only the pages of a few columns', async () => {
    const { requests, bytes } = await costOf(indexed, scan => lookUp(scan).select('c3', 'c9'))
    expect(requests).toBeLessThanOrEqual(4)
    expect(bytes).toBeLessThan(2.1 * PAGE)
  })

  it.each([
    ['a page index', { pageIndex: true }],
    ['no page index', {}],
    ['a page index and Bloom filters', { pageIndex: true, bloomBlocks: 100 }],
    ['small Bloom filters and a long footer', { bloomBlocks: 100, ...longFooter }],
    ['large Bloom filters and a long footer', { bloomBlocks: 9000, ...longFooter }],
    ['a page index, Bloom filters and a long footer', { pageIndex: true, bloomBlocks: 100, ...longFooter }],
    ['a long footer', longFooter],
  ])('takes at most 4 requests with %s', async (_, options) => {
    const file = sortedFile(600, 5, { ...layout, ...options })
    for (const columns of [['id'], ['c4'], ['c0', 'c2', 'c4'], ['id', 'c0', 'c1', 'c2', 'c3', 'c4']]) {
      const { requests, bytes } = await costOf(file, scan => lookUp(scan).select(...columns))
      expect(requests, String(columns)).toBeLessThanOrEqual(4)
      expect(bytes).toBeLessThan(file.length / 2)
    }
  })

  it('takes at most 4 requests for many columns without a page index', async () => {
    const { requests, bytes } = await costOf(plain, lookUp)
    expect(requests).toBeLessThanOrEqual(4)
    expect(bytes).toBeLessThan(12.1 * CHUNK)
  })

  it('takes at most 4 requests for many columns whose pages lie near each other', async () => {
    const { requests, bytes } = await costOf(indexed, lookUp)
    expect(requests).toBeLessThanOrEqual(4)
    expect(bytes).toBeLessThan(12.1 * CHUNK)
  })

  it('takes a request for each page of a range, where the gaps between them are too costly', async () => {
    const { requests, bytes } = await costOf(indexed, scan => scan.where('id between 310 and 311'))
    expect(requests).toBeLessThanOrEqual(1 + 13)
    expect(bytes).toBeLessThan(13.1 * PAGE)
  })

  it('joins the nearest pages of still more columns, so that all run at once', async () => {
    const file = sortedFile(200, 20, { rowGroupRows: 100, pageSlots: 5, pageIndex: true })
    const { requests, bytes } = await costOf(file, scan => scan.where('id between 51 and 52'))
    expect(requests).toBe(1 + 16)
    expect(bytes).toBeLessThan(file.length / 6)
  })

  it('fetches the other columns only once a row has passed', async () => {
    const inFirstGroup = "id = 10 and c0 like '%x'"
    expect((await costOf(plain, scan => scan.where(inFirstGroup))).bytes).toBeLessThan(1.1 * CHUNK)
  })

  it('fetches no other column for a key that is absent', async () => {
    expect(await costOf(plain, scan => scan.where('id = 9999'))).toEqual({ requests: 1, bytes: 0 })
    expect((await costOf(plain, scan => scan.where("c0 = '310'"))).bytes).toBeLessThan(3.1 * CHUNK)
  })
})

describe('projections and limits', () => {
  it('fetches the chunks of the columns, and neighbours together', async () => {
    const { requests, bytes } = await costOf(plain, scan => scan.select('c2', 'c3', 'c8'))
    expect(requests).toBe(1 + 3 * 2)
    expect(bytes).toBeLessThan(9.5 * CHUNK)
  })

  it('fetches each byte of a whole file once', async () => {
    const { requests, bytes } = await costOf(plain, scan => scan)
    expect(requests).toBe(1 + 3)
    expect(bytes).toBeLessThanOrEqual(plain.length - TAIL)
  })

  it.each([
    ['with', indexed],
    ['without', plain],
  ])('fetches the first pages for a limit, %s a page index', async (_, file) => {
    const { requests, bytes } = await costOf(file, scan => scan.select('c1', 'c7').limit(5))
    expect(requests).toBeLessThanOrEqual(4)
    expect(bytes).toBeLessThan(CHUNK)
  })
})

describe('round trips', () => {
  it('are no more at once than http.concurrency', async () => {
    let most = 0
    const server = await rangeServer(plain, async () => {
      most = Math.max(most, server.pending())
      return setTimeout(5, undefined)
    })
    await (await open(server.url(), { http: { concurrency: 3 } })).scan().select('c1', 'c4', 'c7', 'c10').toArray()
    expect(most).toBeLessThanOrEqual(3)
  })

  it('overlap across row groups', async () => {
    const server = await rangeServer(
      FILE,
      barrier(4, hit => !isSuffix(hit)),
    )
    expect(await readAll(server.url())).toEqual(ROWS)
  })

  it('overlap across files, for footers and for data', async () => {
    const file = sortedFile(200, 1, {})
    const server = await rangeServer(file)
    const [footers, data] = [barrier(2, hit => hit.index > 0 && isSuffix(hit)), barrier(6, hit => !isSuffix(hit))]
    server.script = async hit => (await footers(hit)) ?? data(hit)
    expect(await readAll(range(6).map(() => server.url()))).toHaveLength(1200)
  })

  it("overlap across files' Bloom filters", async () => {
    const server = await rangeServer(sortedFile(200, 1, { bloomBlocks: 8000, statistics: false }))
    const dataset = await open(range(6).map(i => `${server.url()}?file=${i}`))
    server.script = barrier(2, hit => !isSuffix(hit) && hit.url.search !== '?file=0')
    expect(await dataset.scan().where('id = -1').toArray()).toEqual([])
  })

  it('overlap across columns, for a limit in pages of unknown size', async () => {
    const server = await rangeServer(sortedFile(600, 4, { pageSlots: 200 }))
    const dataset = await open(server.url())
    server.script = barrier(3, ({ index }) => index > 3)
    expect(await dataset.scan().select('c0', 'c1', 'c2').limit(1).toArray()).toEqual([
      { c0: cell(0), c1: cell(0), c2: cell(0) },
    ])
    expect(server.hits).toHaveLength(7)
  })
})
