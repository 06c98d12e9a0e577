import { withSignals } from '../../base/abort.js'
import { locate } from '../../base/errors.js'
import { appendRun } from '../../base/row-ranges.js'
import type { ReadRange } from '../../format/footer.js'
import type { ColumnChunk } from '../../format/metadata.js'
import { readExactly } from '../../io/byte-source.js'
import { mergeReads } from '../../io/merge-reads.js'
import { bridge, RangeCache } from '../../io/range-cache.js'
import type { ParquetFile } from './parquet-file.js'
import type { Planning } from './planning.js'

/** Indexes and Bloom blocks are small, and lie close together. */
const GAP_BYTES = 4096
/** All column indexes come before all offset indexes, so a row group's two kinds lie some way apart. */
const REMOTE_GAP_BYTES = 1 << 20

/** Reads one file's page indexes and Bloom filters, for one run. */
export class IndexReader {
  /** How many reads have had to go to a remote source. */
  requests = 0
  readonly #parquet: ParquetFile
  readonly #cache: RangeCache
  readonly #read: ReadRange

  constructor(parquet: ParquetFile, { keeper, signal }: Planning, over: AbortSignal) {
    const { source } = parquet
    this.#parquet = parquet
    this.#cache = new RangeCache((offset, length) => {
      keeper.stats.bytesRead += length
      if (offset < (source.fetchedFrom ?? 0)) this.requests++
      if (!parquet.isRemote) return readExactly(source, offset, length, signal)
      return withSignals([signal, over], either => readExactly(source, offset, length, either))
    })
    this.#read = mergeReads(this.#cache.read, GAP_BYTES)
  }

  /** Undefined for a range that the footer lacks, or that lies outside the file's data or is larger than a footer may be. */
  async read(offset: number | undefined, length: number | undefined): Promise<Uint8Array | undefined> {
    const [start, end] = this.#rangeOf(offset, length) ?? []
    if (start === undefined || end === undefined) return undefined
    return this.#read(start, end - start).catch(error => Promise.reject(locate(error, { file: this.#parquet.name })))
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
    this.#cache.prefetch(bridge(ranges, REMOTE_GAP_BYTES))
  }

  #rangeOf(offset = 0, length = 0): [start: number, end: number] | undefined {
    const { dataEnd, limits } = this.#parquet
    return offset > 0 && length > 0 && length <= limits.footerBytes && offset + length <= dataEnd
      ? [offset, offset + length]
      : undefined
  }
}
