// Asks for several ranges in one request. Whatever goes wrong is left to single ranges, which retry and report it.

import { orAborted } from '../../base/abort.js'
import { SourceError } from '../../base/errors.js'
import type { ByteRange } from '../byte-source.js'
import type { HttpClient, Target } from './client.js'
import { checkVersion, isStoreUrl, parseContentRange, type Version } from './probe.js'
import type { Reply } from './reply.js'

// The parts of a reply to several ranges, which RFC 9110 lets a server join, reorder or leave out.

/** A bound on the boundary and headers between two parts. */
const MAX_PART_HEAD_BYTES = 1024

interface Part {
  readonly start: number
  readonly bytes: Uint8Array
}

/** Where the part lies, if its `Content-Range` fits a file of this size. */
function rangeIn(contentRange: string | null | undefined, size: number): { start: number; end: number } | undefined {
  const range = parseContentRange(contentRange)
  return range && range.start < range.end && range.end <= size && (range.size || size) === size ? range : undefined
}

/** Each part's length comes from its header, so that bytes which look like the boundary do no harm. */
function splitParts(body: Uint8Array, boundary: string, size: number): Part[] {
  const textAt = (at: number, length: number): string => String.fromCharCode(...body.subarray(at, at + length))
  const delimiter = `\r\n--${boundary}`
  const parts: Part[] = []
  for (let at = 0; ; ) {
    const text = textAt(at, MAX_PART_HEAD_BYTES)
    const opening = text.indexOf(`--${boundary}`)
    const blankLine = opening < 0 ? -1 : text.indexOf('\r\n\r\n', opening)
    if (blankLine < 0) return parts
    const range = rangeIn(/^content-range:(.*)/im.exec(text.slice(opening, blankLine))?.[1], size)
    if (!range) return parts
    const from = at + blankLine + 4
    at = from + range.end - range.start
    if (textAt(at, delimiter.length) !== delimiter) return parts
    parts.push({ start: range.start, bytes: body.subarray(from, at) })
  }
}

/** Those of a 206 reply, up to the first that is not what it claims to be. */
export function partsOf(headers: Headers, body: Uint8Array, size: number): Part[] {
  const type = /^multipart\/byteranges\s*;.*?\bboundary=(?:"([^"]{1,70})"|([^\s;"]{1,70}))/i.exec(
    headers.get('content-type') ?? '',
  )
  if (type) return splitParts(body, type[1] ?? type[2], size)
  const range = rangeIn(headers.get('content-range'), size)
  return range && range.end - range.start === body.length ? [{ start: range.start, bytes: body }] : []
}

/** Apache takes at most this many ranges. Their header then also fits the 8 kB that servers allow a line. */
const RANGES_PER_REQUEST = 200
/** How much of the gaps a server may send along, if it joins ranges, before single ones are cheaper. */
const SPARE_BYTES = 1 << 20

interface RemoteFile {
  readonly target: Target
  readonly client: HttpClient
  readonly size: number
  readonly version: Version
}

type Received = (Uint8Array | undefined)[]

interface Server {
  /** Whether it sends all the ranges that it is asked for. Undefined until it has been tried. */
  takesRanges?: boolean
  /** Other requests wait for the first, so that a server refuses only once. */
  trial?: Promise<unknown>
}

/** What is known of each origin's support for several ranges. It is kept by client, and so by dataset or table. */
const servers = new WeakMap<HttpClient, Map<string, Server>>()

function serverAt(client: HttpClient, origin: string): Server {
  const known = servers.get(client) ?? new Map<string, Server>()
  const server = known.get(origin) ?? {}
  servers.set(client, known.set(origin, server))
  return server
}

function request(file: RemoteFile, ranges: readonly ByteRange[], signal: AbortSignal): Promise<Received> {
  const most = ranges.reduce((sum, [start, end]) => sum + end - start + MAX_PART_HEAD_BYTES, SPARE_BYTES)
  async function receive(reply: Reply): Promise<Received> {
    if (reply.status !== 206) return []
    let body: Uint8Array | undefined
    try {
      checkVersion(file.version, reply)
      body = await reply.bytes(most)
    } catch {
      signal.throwIfAborted()
    }
    const parts = body ? partsOf(reply.headers, body, file.size) : []
    return ranges.map(([start, end]) => {
      const part = parts.find(part => part.start <= start && end <= part.start + part.bytes.length)
      return part?.bytes.subarray(start - part.start, end - part.start)
    })
  }
  const range = (): string => ranges.map(([start, end]) => `${start}-${end - 1}`).join(',')
  // The second attempt is for a busy server, which should get the pause that it asks for before it gets more requests.
  const exchange = { range, expected: [400, 416, 431, 500, 501], receive, attempts: 2 }
  return file.client.send(file.target, exchange, signal).catch(error => {
    if (error instanceof SourceError && !signal.aborted) return []
    throw error
  })
}

async function requestUnlessRefused(
  server: Server,
  file: RemoteFile,
  ranges: readonly ByteRange[],
  signal: AbortSignal,
): Promise<Received> {
  while (server.trial) await orAborted(server.trial, signal)
  if (server.takesRanges === false) return ranges.map(() => undefined)
  const receiving = request(file, ranges, signal).then(received => {
    server.takesRanges = (server.takesRanges ?? true) && ranges.every((_, i) => received[i])
    return ranges.map((_, i) => received[i])
  })
  if (!server.takesRanges) server.trial = receiving.catch(() => {}).finally(() => (server.trial = undefined))
  return receiving
}

/** Gives the bytes of each range that the server sent. One that does not send them all is not asked again. */
export async function readRanges(
  file: RemoteFile,
  ranges: readonly ByteRange[],
  signal: AbortSignal,
): Promise<Received> {
  const url = new URL((await file.target.request()).url)
  if (isStoreUrl(url)) return []
  const server = serverAt(file.client, url.origin)
  const requests = Array.from({ length: Math.ceil(ranges.length / RANGES_PER_REQUEST) }, (_, i) =>
    requestUnlessRefused(server, file, ranges.slice(i * RANGES_PER_REQUEST, (i + 1) * RANGES_PER_REQUEST), signal),
  )
  return (await Promise.all(requests)).flat()
}
