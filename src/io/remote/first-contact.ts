// Finds a remote file's size and version, and usually its footer too, without a HEAD request: presigned URLs refuse those.

import { LimitExceededError, SourceError } from '../../base/errors.js'
import type { HttpClient, Target } from './client.js'
import { type Reply, Setback } from './reply.js'

/** Holds most footers, and often the page indexes before them. */
export const TAIL_BYTES = 128 << 10

export interface Version {
  readonly etag: string | null
  readonly modified: string | null
}

export interface Contact {
  readonly size: number
  readonly version: Version
  /** The file's last bytes: none, some or all. */
  readonly tail: Uint8Array
}

export const versionOf = ({ headers }: Reply): Version => ({
  etag: headers.get('etag')?.replace(/^W\//, '') ?? null,
  modified: headers.get('last-modified'),
})

export const hasChanged = (): SourceError => new SourceError('the file has changed since it was opened; open it again')

/** A browser may hide the ETag, but never the time. */
export function checkVersion(pinned: Version, reply: Reply): void {
  const { etag, modified } = versionOf(reply)
  const differs =
    pinned.etag && etag ? pinned.etag !== etag : pinned.modified && modified && pinned.modified !== modified
  if (differs) throw hasChanged()
}

/** Undefined where the header is absent, or hidden by a browser. The size is NaN where the server does not know it. */
export function contentRangeOf({ headers }: Reply): { start: number; end: number; size: number } | undefined {
  const match = /^bytes[ =](\d+)-(\d+)\/(\d+|\*)$/i.exec(headers.get('content-range')?.trim() ?? '')
  return match ? { start: Number(match[1]), end: Number(match[2]) + 1, size: Number(match[3]) } : undefined
}

export async function download(reply: Reply, { maxDownloadBytes }: HttpClient): Promise<Uint8Array> {
  const bytes = await reply.bytes(maxDownloadBytes)
  if (bytes) return bytes
  throw new LimitExceededError(
    `the server ignores Range, and the file is larger than http.maxDownloadBytes (${maxDownloadBytes})`,
  )
}

async function fromSuffix(reply: Reply, client: HttpClient): Promise<Partial<Contact>> {
  const version = versionOf(reply)
  if (reply.status === 200) {
    const { length = 0 } = reply
    // Some servers take only ranges that give their start. That is worth a try where a download would be long.
    if (reply.headers.get('accept-ranges') === 'bytes' && length > 32 * TAIL_BYTES) return { size: length, version }
    const tail = await download(reply, client)
    return { size: tail.length, version, tail }
  }
  if (reply.status !== 206) return {}
  const range = contentRangeOf(reply)
  if (range && range.end !== range.size) return { size: range.size || undefined, version }
  const tail = await reply.bytes(TAIL_BYTES)
  if (tail && range && tail.length !== range.end - range.start)
    throw new Setback('the body is not the range that it claims to be')
  return { size: range?.size ?? (tail && tail.length < TAIL_BYTES ? tail.length : undefined), version, tail }
}

/** Asks for the whole file, and hangs up after the headers. */
function probeSize(
  target: Target,
  client: HttpClient,
  pinned: Version | undefined,
  signal?: AbortSignal,
): Promise<Pick<Contact, 'size' | 'version'>> {
  async function receive(reply: Reply): Promise<Pick<Contact, 'size' | 'version'>> {
    if (pinned) checkVersion(pinned, reply)
    const size = reply.status === 416 ? 0 : contentRangeOf(reply)?.size || reply.length
    if (size === undefined)
      throw new SourceError("the server gives the file's size in neither Content-Range nor Content-Length")
    return { size, version: versionOf(reply) }
  }
  return client.get(target, { range: () => '0-', expected: [416], receive }, signal)
}

/** A page's request for a suffix needs a CORS preflight, which a server may refuse, while one for other ranges does not. */
const isInPage = (): boolean => typeof location !== 'undefined' && typeof process === 'undefined'

export async function makeContact(target: Target, client: HttpClient, signal?: AbortSignal): Promise<Contact> {
  const receive = (reply: Reply): Promise<Partial<Contact>> => fromSuffix(reply, client)
  const exchange = {
    range: () => `-${TAIL_BYTES}`,
    expected: [416, 501],
    receive,
    attempts: isInPage() ? 1 : undefined,
  }
  const known = await client.get(target, exchange, signal).catch((error): Partial<Contact> => {
    if (isInPage() && !signal?.aborted && error instanceof SourceError) return {}
    throw error
  })
  const { size, version } =
    known.size === undefined ? await probeSize(target, client, known.version, signal) : (known as Contact)
  return { size, version, tail: known.tail ?? new Uint8Array(0) }
}
