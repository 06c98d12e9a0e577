import { byteStream } from '../base/byte-stream.js'
import { UnsupportedError } from '../base/errors.js'

const STRICT_UTF8 = new TextDecoder('utf-8', { fatal: true })

export function isUtf8(bytes: Uint8Array): boolean {
  try {
    STRICT_UTF8.decode(bytes)
    return true
  } catch {
    return false
  }
}

/** Every page that scans downloads the worker's source, so that has no importer. A piece takes only a few milliseconds. */
export const WORKERS_READ_PIECES: boolean = false

export async function* gunzipped(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void, void> {
  const stored = byteStream(async function* () {
    yield* chunks
  }) as ReadableStream<BufferSource>
  const reader = stored.pipeThrough(new DecompressionStream('gzip')).getReader()
  for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value
}

export function readLocal(): void {
  throw new UnsupportedError('a browser has no local files')
}
