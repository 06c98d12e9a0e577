// A loopback file server that knows ranges, logs what it is asked, and misbehaves to order.

import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { crc32 } from 'node:zlib'
import { onTestFinished } from 'vitest'

export interface Hit {
  /** Its position in the log. */
  readonly index: number
  readonly method: string
  readonly url: URL
  readonly headers: IncomingHttpHeaders
  /** The bytes of the body. */
  sent: number
  isOpen: boolean
}

export type Range = [start: number, end: number]

/** How a reply departs from a good server's. */
export interface Quirk {
  /** Answers with this, and no body. */
  readonly status?: number
  /** Null leaves a header out. */
  readonly headers?: Readonly<Record<string, string | null>>
  readonly ignoresRange?: boolean
  /** The most bytes of a range that it serves. */
  readonly cap?: number
  /** Which parts it sends when it is asked for several ranges. By default those, as nginx does. */
  readonly parts?: (asked: Range[]) => Range[]
  /** Changes a multipart body, as text of one character for each byte. */
  readonly editParts?: (body: string) => string
  /** Drops the connection after this many bytes of the body. */
  readonly cutAfter?: number
  /** Falls silent after this many bytes of the body. */
  readonly stallAfter?: number
}

/** The reply waits for it. */
export type Script = (hit: Hit) => Quirk | undefined | Promise<Quirk | undefined>

export interface RangeServer {
  /** By path, without the leading slash. */
  readonly files: Record<string, Uint8Array>
  readonly hits: Hit[]
  script: Script | undefined
  url(path?: string): string
  /** The bytes of all bodies in the log. */
  sent(): number
  /** How many requests are neither answered nor given up. */
  pending(): number
}

/** For a script that never answers. */
export const silence = (): Promise<undefined> => new Promise(() => {})

export const isSuffix = ({ headers }: Hit): boolean => headers.range?.startsWith('bytes=-') ?? false

export const isMultiRange = ({ headers }: Hit): boolean => headers.range?.includes(',') ?? false

function rangeOf(header: string | undefined, size: number): Range | undefined {
  const [, from, to] = /^(?:bytes=)?(\d*)-(\d*)$/.exec(header ?? '') ?? []
  if (from === undefined) return undefined
  return from ? [Number(from), to ? Math.min(Number(to) + 1, size) : size] : [Math.max(size - Number(to), 0), size]
}

const BOUNDARY = 'THIS_STRING_SEPARATES'

/** RFC 9110, section 14.6. */
function multipart(file: Uint8Array, ranges: readonly Range[]): string {
  const parts = ranges.map(([start, end]) => {
    const head = `Content-Type: application/octet-stream\r\nContent-Range: bytes ${start}-${end - 1}/${file.length}`
    return `--${BOUNDARY}\r\n${head}\r\n\r\n${Buffer.from(file.subarray(start, end)).toString('latin1')}\r\n`
  })
  return `${parts.join('')}--${BOUNDARY}--\r\n`
}

function answer(hit: Hit, file: Uint8Array | undefined, quirk: Quirk, response: ServerResponse): void {
  function head(status: number, usual: Record<string, string | null>): ServerResponse {
    const headers = Object.entries({ ...usual, ...quirk.headers }).filter(([, value]) => value !== null)
    return response.writeHead(status, Object.fromEntries(headers) as Record<string, string>)
  }
  if (quirk.status || !file) return void head(quirk.status ?? 404, {}).end()
  function send(whole: Uint8Array): void {
    const body = whole.subarray(0, quirk.cutAfter ?? quirk.stallAfter)
    hit.sent = body.length
    if (body.length === whole.length) response.end(body)
    else response.write(body, () => quirk.cutAfter !== undefined && response.socket?.end())
  }
  const asked = (hit.headers.range ?? '')
    .split(',')
    .flatMap(text => [rangeOf(text, file.length)].filter(range => !!range))
  const ranges = quirk.ignoresRange ? [] : (isMultiRange(hit) && quirk.parts?.(asked)) || asked
  if (ranges.length > 1) {
    const text = multipart(file, ranges)
    const body = Buffer.from(quirk.editParts?.(text) ?? text, 'latin1')
    const type = `multipart/byteranges; boundary=${BOUNDARY}`
    head(206, { etag: `"${crc32(file)}"`, 'content-type': type, 'content-length': String(body.length) })
    return void send(body)
  }
  const range = ranges.at(0)
  if (range && range[0] >= range[1]) return void head(416, { 'content-range': `bytes */${file.length}` }).end()
  const [start, end] = range ? [range[0], Math.min(range[1], range[0] + (quirk.cap ?? file.length))] : [0, file.length]
  head(range ? 206 : 200, {
    etag: `"${crc32(file)}"`,
    'accept-ranges': quirk.ignoresRange ? null : 'bytes',
    'content-length': String(end - start),
    'content-range': range ? `bytes ${start}-${end - 1}/${file.length}` : null,
  })
  send(file.subarray(start, end))
}

/** It stops when the calling test ends. A single file is served as `a.parquet`, which is also the default path. */
export async function rangeServer(
  content: Uint8Array | Record<string, Uint8Array>,
  script?: Script,
): Promise<RangeServer> {
  const http = createServer(async ({ method = '', url = '', headers }, response) => {
    const hit: Hit = { index: hits.length, method, url: new URL(url, server.url('')), headers, sent: 0, isOpen: true }
    hits.push(hit)
    response.on('close', () => (hit.isOpen = false))
    const quirk = await server.script?.(hit)
    answer(hit, server.files[hit.url.pathname.slice(1)], quirk ?? {}, response)
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => http.close().closeAllConnections())
  const { port } = http.address() as AddressInfo
  const hits: Hit[] = []
  const server: RangeServer = {
    files: content instanceof Uint8Array ? { 'a.parquet': content } : content,
    hits,
    script,
    url: (path = 'a.parquet') => `http://127.0.0.1:${port}/${path}`,
    sent: () => hits.reduce((sum, { sent }) => sum + sent, 0),
    pending: () => hits.filter(({ isOpen }) => isOpen).length,
  }
  return server
}
