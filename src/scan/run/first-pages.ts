import { dataPageOf, parsePageHeader } from '../../format/page-header.js'
import type { RangeCache } from '../../io/range-cache.js'
import type { TaskChunk } from '../task.js'

const HEADER_BYTES = 1024
/** Where no index says how far the first rows reach, this much more is fetched. */
export const MARGIN_BYTES = 32 << 10

/**
 * Fetches the pages that hold a chunk's first `rows`, by their headers, and none that starts past `limit`. Left to the decoders,
 * which take turns, each column would wait for the round trips of those before it.
 */
export async function fetchFirstPages(
  cache: RangeCache,
  chunk: TaskChunk,
  rows: number,
  fetchedTo: number,
  limit: number,
): Promise<void> {
  for (let position = chunk.start, slots = 0; slots < rows && position < Math.min(fetchedTo, limit); ) {
    const header = parsePageHeader(await cache.read(position, Math.min(HEADER_BYTES, fetchedTo - position)))
    if (!header) return
    position += header.length + header.value.compressedSize
    slots += dataPageOf(header.value)?.numValues ?? 0
    const needed = Math.min(position + HEADER_BYTES, chunk.end)
    if (needed <= fetchedTo) continue
    const end = slots < rows ? Math.min(position + MARGIN_BYTES, chunk.end) : needed
    cache.prefetch([fetchedTo, end])
    fetchedTo = end
  }
}
