import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { type ByteSource, readExactly } from '../../io/byte-source.js'
import { REMOTE_HEADER } from './protocol.js'

const PIECE_BYTES = 8 << 20

/** Undefined for the whole file, which HTTP lets a server send for any range that it does not know. */
function rangeOf(header: string | undefined, size: number): [start: number, end: number] | undefined {
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? []
  if (!from && !to) return undefined
  if (!from) return [Math.max(size - Number(to), 0), size]
  return [Number(from), to ? Math.min(Number(to) + 1, size) : size]
}

/** The first piece is read before the status is sent, so that a fault can still be told. Hanging up stops the reading. */
export async function sendFile(source: ByteSource, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { size } = source
  const range = rangeOf(request.headers.range, size)
  const [start, end] = range ?? [0, size]
  if (range && start >= end) return void response.writeHead(416, { 'content-range': `bytes */${size}` }).end()

  const hungUp = new AbortController()
  const { signal } = hungUp
  response.on('close', () => hungUp.abort())
  const stop = request.method === 'HEAD' ? start : end
  const pieceAt = (offset: number): Promise<Uint8Array> =>
    readExactly(source, offset, Math.min(stop - offset, PIECE_BYTES), signal)

  let piece = await pieceAt(start)
  response.writeHead(range ? 206 : 200, {
    'accept-ranges': 'bytes',
    'content-length': end - start,
    'content-type': 'application/octet-stream',
    ...(range && { 'content-range': `bytes ${start}-${end - 1}/${size}` }),
    ...(source.fetchedFrom !== undefined && { [REMOTE_HEADER]: 'true' }),
  })
  for (let offset = start + piece.length; offset < stop; offset += piece.length) {
    if (!response.write(piece)) await once(response, 'drain', { signal })
    piece = await pieceAt(offset)
  }
  response.end(piece)
}
