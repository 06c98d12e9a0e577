// Lists a chunk's pages from their headers, and reads no more of their bodies than it must.

import { CorruptFileError, locate } from '../base/errors.js'
import { mapAhead } from '../base/look-ahead.js'
import { pace } from '../base/pace.js'
import { moduleBytesAt } from '../crypto/modules.js'
import { parseIfSound } from '../format/compact-reader.js'
import type { PageDirectory } from '../format/indexes.js'
import { dataPageOf, parsePageHeader } from '../format/page-header.js'
import { type DataPageV2, type PageHeader, pageHeaderWith, statistics } from '../format/parquet-thrift.js'
import { readExactly } from '../io/byte-source.js'
import type { Chunk } from './chunk.js'

const fullPageHeader = /* @__PURE__ */ pageHeaderWith(statistics)

/** What a page header says beyond what decoding needs. */
type PageStatistics = Pick<DataPageV2, 'numNulls' | 'numRows' | 'statistics'>

function parsePageStatistics(bytes: Uint8Array): PageStatistics {
  const header = parseIfSound(fullPageHeader, bytes)?.value
  const { numNulls, numRows, statistics }: PageStatistics = header?.v1 ?? header?.v2 ?? {}
  return { numNulls, numRows, statistics }
}

const HEADER_BYTES = 4096
/** Remote headers are read in windows of this size, so that one round trip may bring many pages. */
const REMOTE_WINDOW_BYTES = 256 << 10
const REQUESTS_AT_ONCE = 16

export interface WalkedPage extends PageStatistics {
  readonly header: PageHeader
  readonly offset: number
  readonly headerBytes: number
  /** Among the data pages. */
  readonly ordinal: number | undefined
}

class HeaderReader {
  readonly #chunk: Chunk
  readonly #start: number
  readonly #end: number
  readonly #fetched = new Map<number, Uint8Array>()
  #window: { start: number; bytes: Uint8Array } = { start: 0, bytes: new Uint8Array(0) }

  constructor(chunk: Chunk) {
    const { start, end } = chunk.location
    this.#chunk = chunk
    this.#start = start
    this.#end = end
  }

  /** Fetches the headers of large pages in parallel. Otherwise each would wait for the one before it. */
  async prefetch({ starts }: PageDirectory): Promise<void> {
    if ((this.#end - this.#start) / starts.length < REMOTE_WINDOW_BYTES / REQUESTS_AT_ONCE) return
    const fetch = async (start: number): Promise<unknown> =>
      this.#fetched.set(start, await this.#read(start, HEADER_BYTES))
    for await (const _ of mapAhead(starts, REQUESTS_AT_ONCE, fetch));
  }

  async at(offset: number, ordinal: number): Promise<Omit<WalkedPage, 'ordinal'>> {
    const { start, bytes: held } = this.#window
    let bytes = this.#fetched.get(offset) ?? held.subarray(offset - start)
    for (;;) {
      const page = bytes.length > 0 && (await this.#parse(bytes, offset, ordinal))
      if (page) return page
      if (offset + bytes.length >= this.#end)
        throw new CorruptFileError("the page header is damaged: it runs past the chunk's end")
      const least = this.#chunk.file.parquet.isRemote && this.#fetched.size === 0 ? REMOTE_WINDOW_BYTES : HEADER_BYTES
      bytes = await this.#read(offset, Math.max(least, 4 * bytes.length))
      this.#window = { start: offset, bytes }
    }
  }

  #read(offset: number, most: number): Promise<Uint8Array> {
    const { source, file } = this.#chunk
    return readExactly(source, offset, Math.min(most, this.#end - offset), file.execution.signal)
  }

  async #parse(bytes: Uint8Array, offset: number, ordinal: number): Promise<Omit<WalkedPage, 'ordinal'> | undefined> {
    const { cipher } = this.#chunk
    const moduleBytes = cipher && (moduleBytesAt(bytes) ?? Number.POSITIVE_INFINITY)
    if (moduleBytes && moduleBytes > bytes.length) return undefined
    const plain = cipher
      ? await cipher.decryptPageHeader(bytes.subarray(0, moduleBytes), offset === this.#start, ordinal)
      : bytes
    const parsed = parsePageHeader(plain)
    // A copy, since statistics are views that would keep the whole window alive.
    const statistics = parsed && parsePageStatistics(new Uint8Array(plain.subarray(0, parsed.length)))
    return parsed && { ...statistics, header: parsed.value, offset, headerBytes: moduleBytes ?? parsed.length }
  }
}

export async function* walkPages(
  chunk: Chunk,
  directory?: PageDirectory | null,
): AsyncGenerator<WalkedPage, void, void> {
  const { start, end, slots } = chunk.location
  const headers = new HeaderReader(chunk)
  let ordinal = 0
  try {
    if (directory && chunk.file.parquet.isRemote) await headers.prefetch(directory)
    for (let offset = start, passed = 0; passed < slots; ) {
      if (offset >= end) throw new CorruptFileError(`the chunk ends after ${passed} of its ${slots} values`)
      const page = await headers.at(offset, ordinal)
      const values = dataPageOf(page.header)?.numValues
      yield { ...page, ordinal: values === undefined ? undefined : ordinal }
      if (values !== undefined) ordinal++
      passed += values ?? 0
      offset += page.headerBytes + page.header.compressedSize
      await pace(chunk.file.execution.signal)
    }
  } catch (error) {
    throw chunk.locate(locate(error, { page: ordinal }))
  }
}
