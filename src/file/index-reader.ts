// Fetches the bytes of a file's page indexes and Bloom filters.

import { locate } from '../base/errors.js'
import { appendRun } from '../base/row-ranges.js'
import { countAtOrBelow } from '../base/search.js'
import type { ReadRange } from '../format/footer.js'
import type { ColumnChunk } from '../format/metadata.js'
import { readMetadata } from '../io/byte-source.js'
import { type ByteRanges, bridge, mergeReads, RangeCache } from '../io/range-reads.js'
import type { ParquetFile } from './parquet-file.js'

/** Indexes and Bloom blocks are small, and lie close together. */
const GAP_BYTES = 4096
/** All column indexes come before all offset indexes, so a row group's two kinds lie some way apart. */
const REMOTE_GAP_BYTES = 1 << 20
/** A remote Bloom filter up to this size is read whole. */
export const SMALL_REMOTE_FILTER_BYTES: number = 256 << 10

/** One for each file and run. It merges reads that lie close together. */
export class IndexReader {
  /** How many reads have had to go to a remote source. */
  requests = 0
  readonly #parquet: ParquetFile
  readonly #stats: { bytesRead: number }
  readonly #signal: AbortSignal | undefined
  /** Ranges that are fetched together, once one of them is wanted that is not in the source's cache. */
  readonly #expected: ByteRanges[] = []
  #fetched: RangeCache | undefined
  #readMerged: ReadRange | undefined

  constructor(parquet: ParquetFile, stats: { bytesRead: number }, signal: AbortSignal | undefined) {
    this.#parquet = parquet
    this.#stats = stats
    this.#signal = signal
  }

  /** Undefined for a range that the footer lacks, or that lies outside the file's data or is larger than a footer may be. */
  async read(offset: number | undefined, length: number | undefined): Promise<Uint8Array | undefined> {
    const range = this.#rangeOf(offset, length)
    if (!range) return undefined
    const [start, end] = range
    const { source, name } = this.#parquet
    const { cache } = source
    const kept = cache?.get<Uint8Array>(range.join())
    if (kept) return kept
    try {
      const bytes = await this.#readNew(start, end - start)
      // A view would keep all that was fetched with it alive.
      cache?.set(range.join(), bytes.slice(), bytes.length)
      return bytes
    } catch (error) {
      throw locate(error, { file: name })
    }
  }

  /** From a remote source, asks for a row group's page indexes at once, since some are wanted only after others. */
  expectPageIndexes(chunks: readonly ColumnChunk[], tested: readonly ColumnChunk[]): void {
    const all = [
      ...tested.map(chunk => this.#rangeOf(chunk.columnIndexOffset, chunk.columnIndexLength)),
      ...chunks.map(chunk => this.#rangeOf(chunk.offsetIndexOffset, chunk.offsetIndexLength)),
    ]
    const ranges: number[] = []
    for (const [start, end] of all.filter(range => range !== undefined).sort((a, b) => a[0] - b[0]))
      appendRun(ranges, start, end)
    this.#expected.push(bridge(ranges, REMOTE_GAP_BYTES))
  }

  #readNew(offset: number, length: number): Promise<Uint8Array> {
    const { tail, size } = this.#parquet.source
    if (tail && offset >= size - tail.length) return this.#fetch(offset, length)
    this.#fetched ??= new RangeCache((offset, length) => this.#fetch(offset, length))
    this.#readMerged ??= mergeReads(this.#fetched.read, GAP_BYTES)
    const position = this.#expected.findIndex(ranges => countAtOrBelow(ranges, offset) % 2 === 1)
    if (position >= 0) this.#fetched.prefetch(this.#expected.splice(position, 1)[0])
    return this.#readMerged(offset, length)
  }

  #fetch(offset: number, length: number): Promise<Uint8Array> {
    const { source } = this.#parquet
    this.#stats.bytesRead += length
    if (offset < (source.fetchedFrom ?? 0)) this.requests++
    return readMetadata(source, offset, length, this.#signal)
  }

  #rangeOf(offset = 0, length = 0): [start: number, end: number] | undefined {
    const { dataEnd, limits } = this.#parquet
    return offset > 0 && length > 0 && length <= limits.footerBytes && offset + length <= dataEnd
      ? [offset, offset + length]
      : undefined
  }
}
