// Servers that do less than they should, or fail.

import { afterEach, describe, expect, it, vi } from 'vitest'
import * as abort from '../../src/base/abort.js'
import { CorruptFileError, LimitExceededError, open, SourceError } from '../../src/index.js'
import { isSuffix, type Quirk, rangeServer, type Script, silence } from '../support/range-server.js'
import { FILE, ROWS, readAll, runBuilt, sortedFile } from './files.js'

const hidden = { 'content-range': null, etag: null, 'accept-ranges': null }
const claimsRanges = { ignoresRange: true, headers: { 'accept-ranges': 'bytes' } }

const SERVERS: [string, Script][] = [
  ['is good', () => ({})],
  ['ignores Range', () => ({ ignoresRange: true })],
  ['ignores Range, and gives no length', () => ({ ignoresRange: true, headers: { 'content-length': null } })],
  ['ignores Range after the first request', ({ index }) => ({ ignoresRange: index > 0 })],
  ['ignores suffixes', hit => (isSuffix(hit) ? claimsRanges : {})],
  ...[400, 416, 501].map((status): [string, Script] => [
    `answers a suffix with ${status}`,
    hit => (isSuffix(hit) ? { status } : {}),
  ]),
  ['caps ranges', () => ({ cap: 50_000 })],
  ['hides Content-Range', () => ({ headers: hidden })],
  ['hides Content-Range, and caps ranges below the tail', () => ({ cap: 50_000, headers: hidden })],
  ['hides Content-Range, and caps ranges above it', () => ({ cap: 150_000, headers: hidden })],
  ['gives no Content-Length', () => ({ headers: { 'content-length': null } })],
]

describe.each(SERVERS)('a server that %s', (_, script) => {
  it('is read', async () => expect(await readAll((await rangeServer(FILE, script)).url())).toEqual(ROWS))

  it('gives tiny files, and says what is wrong with an empty one', async () => {
    const files = {
      one: sortedFile(1, 1, {}),
      none: sortedFile(0, 1, {}),
      empty: new Uint8Array(0),
      short: Uint8Array.of(80),
    }
    const server = await rangeServer(files, script)
    expect(await readAll(server.url('one'), { http: { maxDownloadBytes: 0 } })).toEqual([ROWS[0]])
    expect(await readAll(server.url('none'))).toEqual([])
    await expect(open(server.url('empty'))).rejects.toThrow(/empty: .*empty/)
    await expect(open(server.url('short'))).rejects.toThrow(CorruptFileError)
  })
})

describe('a server that ignores Range', () => {
  it('sends each file once, for all threads and scans', async () => {
    const server = await rangeServer({ a: FILE, b: FILE }, () => ({ ignoresRange: true }))
    const code = `const dataset = await open(['${server.url('a')}', '${server.url('b')}'])
      for (const _ of [1, 2]) console.log((await dataset.scan({ threads: 2 }).toArray()).length)`
    expect(await runBuilt(code, { MARQUET_FORCE_THREADS: '1' })).toBe('1600\n1600')
    expect(server.hits).toHaveLength(2)
  })

  it('is not asked again if that shows only after the file is open', async () => {
    const server = await rangeServer({ a: FILE, b: FILE }, hit => ({ ignoresRange: !isSuffix(hit) }))
    const scan = (await open([server.url('a'), server.url('b')])).scan()
    await scan.toArray()
    const { length } = server.hits
    expect(await scan.toArray()).toHaveLength(1600)
    expect(server.hits).toHaveLength(length)
  })

  it.each<Quirk>([{ ignoresRange: true }, { ignoresRange: true, headers: { 'content-length': null } }, claimsRanges])(
    'is held to the size limit: %j',
    async quirk => {
      const { url } = await rangeServer(FILE, () => quirk)
      await expect(readAll(url(), { http: { maxDownloadBytes: FILE.length - 1 } })).rejects.toThrow(LimitExceededError)
      expect(await readAll(url(), { http: { maxDownloadBytes: FILE.length } })).toEqual(ROWS)
    },
  )

  it('may send 256 MB by default', async () => {
    const server = await rangeServer(FILE, () => ({
      ignoresRange: true,
      headers: { 'content-length': `${2 ** 28 + 1}` },
    }))
    await expect(open(server.url())).rejects.toThrow(`http.maxDownloadBytes (${2 ** 28})`)
  })
})

describe("Azure's anonymous blobs", () => {
  /** Version 2009-09-19 of the service takes only ranges with both ends, does not announce them, and quotes no ETag. */
  const azure: Script = ({ headers }) => ({
    ignoresRange: !/^bytes=\d+-\d+$/.test(headers.range ?? ''),
    headers: { 'accept-ranges': null, etag: '0x8D193DF6FABC526', 'x-ms-version': '2009-09-19' },
  })

  it('are read past the limit for downloads', async () => {
    expect(await readAll((await rangeServer(FILE, azure)).url(), { http: { maxDownloadBytes: 0 } })).toEqual(ROWS)
  })

  it('are read in ranges by default', async () => {
    // The first reply never ends, so it cannot be what the rows come from.
    const server = await rangeServer(sortedFile(5000, 1, { rowGroupRows: 100 }), async hit => ({
      ...(await azure(hit)),
      stallAfter: hit.index === 0 ? 1000 : undefined,
    }))
    expect(await (await open(server.url())).scan().where('id = 7').toArray()).toEqual([ROWS[7]])
    expect(server.sent()).toBeLessThan(300_000)
  })
})

describe('redirects', () => {
  it('are followed once', async () => {
    const store = await rangeServer(FILE)
    const front = await rangeServer({}, () => ({ status: 302, headers: { location: store.url() } }))
    expect(await readAll(front.url())).toEqual(ROWS)
    expect(front.hits).toHaveLength(1)
  })

  it.each([403, 400, 503])('are followed again, at no cost in attempts, when their URL gives %i', async status => {
    let valid = '?1'
    const store = await rangeServer(FILE, ({ url }) => (url.search === valid ? {} : { status }))
    const front = await rangeServer({}, () => ({ status: 302, headers: { location: store.url() + valid } }))
    const dataset = await open(front.url(), { http: { attempts: 1 } })
    valid = '?2'
    expect(await dataset.scan().toArray()).toEqual(ROWS)
  })

  /** Opens a file behind signed links. `read` makes a small scan, and gives how many links have been issued. */
  async function behindLinks(isValid: (link: number, uses: number) => boolean) {
    const store = await rangeServer(FILE, ({ url }) => {
      const uses = store.hits.filter(hit => hit.url.search === url.search).length
      return isValid(Number(url.search.slice(1)), uses) ? {} : { status: 403 }
    })
    const front = await rangeServer({}, ({ index }) => ({
      status: 302,
      headers: { location: `${store.url()}?${index + 1}` },
    }))
    const dataset = await open(front.url())
    async function read(): Promise<number> {
      expect(await dataset.scan().select('c0').limit(1).toArray()).toEqual([{ c0: ROWS[0].c0 }])
      return front.hits.length
    }
    return { read, store }
  }

  it('are skipped again after each link that expires', async () => {
    let expired = 0
    const { read } = await behindLinks(link => link > expired)
    for (; expired < 6; expired++)
      expect([await read(), await read(), await read()]).toEqual(Array(3).fill(expired + 1))
  })

  it('are no longer skipped where each link works only once', async () => {
    const { read, store } = await behindLinks((_, uses) => uses === 1)
    for (let i = 0; i < 7; i++) await read()
    const issued = await read()
    expect(store.hits).toHaveLength(issued + 3)
  })

  it('fail in a loop', async () => {
    const server = await rangeServer({}, () => ({ status: 302, headers: { location: '/again' } }))
    await expect(open(server.url(), { http: { attempts: 1 } })).rejects.toThrow(/redirect/)
  })
})

describe('transient failures', () => {
  afterEach(() => void vi.restoreAllMocks())

  /** The pauses between attempts, which are noted and not made. */
  function notePauses(): number[] {
    const pauses: number[] = []
    vi.spyOn(abort, 'sleep').mockImplementation(async ms => void pauses.push(ms))
    return pauses
  }

  it.each([408, 429, 500, 502, 503, 504])('survives five of HTTP %i', async status => {
    notePauses()
    const server = await rangeServer(FILE, ({ index }) => (index < 5 || (index > 5 && index < 11) ? { status } : {}))
    expect(await readAll(server.url())).toEqual(ROWS)
  })

  it('gives up after six attempts, with growing and jittered pauses', async () => {
    const pauses = notePauses()
    const server = await rangeServer(FILE, () => ({ status: 503 }))
    await expect(open(server.url())).rejects.toThrow(`${server.url()}: the server answered HTTP 503, after 6 attempts`)
    expect(server.hits).toHaveLength(6)
    const factors = pauses.map((ms, i) => ms / (100 * 2 ** i))
    expect(new Set(factors.filter(factor => factor >= 0.5 && factor <= 1.5)).size).toBe(5)
  })

  it('heeds Retry-After, in seconds or as a date, for up to a minute', async () => {
    const pauses = notePauses()
    const asked = ['7', 'Fri, 01 Jan 2100 00:00:00 GMT', 'soon']
    const server = await rangeServer(FILE, ({ index }) =>
      index < 3 ? { status: 429, headers: { 'retry-after': asked[index] } } : {},
    )
    await open(server.url())
    expect(pauses).toEqual([7000, 60_000, expect.closeTo(400, -3)])
  })

  it.each<[Record<string, string>, number]>([
    [{ ratelimit: '"resolvers";r=0;t=217', 'ratelimit-policy': '"fixed window";"resolvers";q=3000;w=300' }, 218_000],
    [{ ratelimit: '"day";r=9;t=250, "a,b;t=99";t=20;r=0, "second";r=0;t=1' }, 21_000],
    [{ ratelimit: '"day";r=0;t=86400' }, 301_000],
    [{ ratelimit: '"api";r=0;t=217', 'retry-after': '7' }, 7000],
    [{ ratelimit: '"api";r=10;t=217' }, expect.closeTo(100, -2.1)],
  ])('waits for a quota to start again: %j', async (headers, pause) => {
    const pauses = notePauses()
    await open((await rangeServer(FILE, ({ index }) => (index === 0 ? { status: 429, headers } : {}))).url())
    expect(pauses).toEqual([pause])
  })

  it.each([401, 403, 404])('does not try again after HTTP %i', async status => {
    const server = await rangeServer(FILE, () => ({ status }))
    await expect(open(server.url())).rejects.toThrow(SourceError)
    expect(server.hits).toHaveLength(1)
  })

  it.each<[string, Script]>([
    ['before the headers', silence],
    ['in the body', () => ({ stallAfter: 1000 })],
  ])('survives stalls %s', async (_, stall) => {
    notePauses()
    const server = await rangeServer(FILE, hit => (hit.index === 0 || hit.index === 2 ? stall(hit) : {}))
    expect(await readAll(server.url(), { http: { stallMs: 100 } })).toEqual(ROWS)
    server.script = stall
    await expect(open(server.url(), { http: { stallMs: 20, attempts: 2 } })).rejects.toThrow(/nothing came.*2 attempts/)
  })

  it('asks only for the rest of a body that is cut short, however often', async () => {
    notePauses()
    const server = await rangeServer(FILE, ({ index }) => (index === 1 ? {} : { cutAfter: 20_000 }))
    expect(await readAll(server.url())).toEqual(ROWS)
    expect(server.sent()).toBeLessThan(1.5 * FILE.length)
  })

  it('starts a download again that is cut short', async () => {
    const server = await rangeServer(FILE, ({ index }) => ({ ignoresRange: true, cutAfter: index ? undefined : 9000 }))
    expect(await readAll(server.url())).toEqual(ROWS)
  })
})

describe('a replaced file', () => {
  const sameSize = FILE.map((byte, i) => (i === 5000 ? byte ^ 1 : byte))
  const dated: Script = hit => ({
    headers: { etag: null, 'last-modified': new Date(hit.index ? 1e12 : 0).toUTCString() },
  })

  it.each<[string, Uint8Array, Script | undefined]>([
    ['its ETag', sameSize, undefined],
    ['its ETag, in a whole reply', sameSize, ({ index }) => ({ ignoresRange: index > 0 })],
    ['its time', sameSize, dated],
    ['its size', FILE.subarray(1), () => ({ headers: { etag: null } })],
  ])('is told by %s', async (_, replacement, script) => {
    const server = await rangeServer(FILE, script)
    const dataset = await open(server.url())
    server.files['a.parquet'] = replacement
    await expect(dataset.scan().toArray()).rejects.toMatchObject({
      code: 'SOURCE',
      message: expect.stringMatching(/has changed/),
    })
  })

  it('is not joined to the start of a body that was cut short', async () => {
    const server = await rangeServer(FILE, ({ index }) => {
      if (index > 1) server.files['a.parquet'] = sameSize
      return index === 1 ? { cutAfter: 1000 } : {}
    })
    await expect(readAll(server.url(), { http: { concurrency: 1 } })).rejects.toThrow(/has changed/)
  })
})
