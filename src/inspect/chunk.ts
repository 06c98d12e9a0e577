// One leaf column of one row group, and the reading of its parts.

import { locate } from '../base/errors.js'
import type { ModuleCipher } from '../crypto/modules.js'
import type { ChunkLocation } from '../format/chunk-location.js'
import { type PageDirectory, parseColumnIndex, parsePageDirectory } from '../format/indexes.js'
import type { ColumnChunk } from '../format/metadata.js'
import type { ColumnIndex } from '../format/parquet-thrift.js'
import { type ByteSource, readExactly } from '../io/byte-source.js'
import type { InspectedFile, Leaf } from './files.js'

/** Each is undefined if the chunk has none, and null if it is damaged. */
export interface PageIndexes {
  readonly directory: PageDirectory | null | undefined
  readonly columnIndex: ColumnIndex | null | undefined
}

export class Chunk {
  readonly file: InspectedFile
  readonly rowGroup: number
  readonly leaf: Leaf
  readonly stored: ColumnChunk
  readonly cipher: ModuleCipher | undefined
  /** Where its pages are read from. */
  source: ByteSource

  constructor(file: InspectedFile, rowGroup: number, leaf: Leaf) {
    this.file = file
    this.rowGroup = rowGroup
    this.leaf = leaf
    this.stored = file.parquet.chunkOf(rowGroup, leaf.column)
    this.cipher = file.parquet.unlockedChunk(rowGroup, leaf.column)?.cipher
    this.source = file.parquet.source
  }

  get rowCount(): number {
    return this.file.parquet.rowCount(this.rowGroup)
  }

  get location(): ChunkLocation {
    return this.file.parquet.locate(this.rowGroup, this.leaf.column)
  }

  /** Fetches its pages in one request, for a caller who will read them more than once. */
  async hold(): Promise<void> {
    const {
      source,
      location: { start, end },
    } = this
    const bytes = await readExactly(source, start, end - start, this.file.execution.signal)
    const read: ByteSource['read'] = (offset, length, signal) =>
      offset >= start && offset + length <= end
        ? bytes.subarray(offset - start, offset - start + length)
        : source.read(offset, length, signal)
    this.source = { size: source.size, read }
  }

  /** For `throw chunk.locate(error)`. */
  locate(error: unknown): unknown {
    return locate(error, { file: this.file.parquet.name, column: this.leaf.name, rowGroup: this.rowGroup })
  }

  /** Undefined for a range that lies outside the file's data, or is larger than a footer may be. */
  readonly read = async (offset = 0, length = 0): Promise<Uint8Array | undefined> => {
    const { source, dataEnd, limits } = this.file.parquet
    const isInside = offset > 0 && length > 0 && offset + length <= dataEnd && length <= limits.footerBytes
    return isInside ? readExactly(source, offset, length, this.file.execution.signal) : undefined
  }

  async pageIndexes(): Promise<PageIndexes> {
    const { offsetIndexOffset, offsetIndexLength, columnIndexOffset, columnIndexLength } = this.stored
    const [offsets, bounds] = await Promise.all([
      this.#readIndex('offset index', offsetIndexOffset, offsetIndexLength),
      this.#readIndex('column index', columnIndexOffset, columnIndexLength),
    ])
    const directory = offsets && (parsePageDirectory(offsets, this.location, this.rowCount) ?? null)
    // A column index means nothing without the other.
    const columnIndex = directory ? bounds && (parseColumnIndex(bounds, directory.starts.length) ?? null) : undefined
    return { directory, columnIndex }
  }

  async #readIndex(
    kind: 'offset index' | 'column index',
    offset?: number,
    length?: number,
  ): Promise<Uint8Array | null | undefined> {
    if (!offset) return undefined
    const bytes = await this.read(offset, length)
    return (bytes && this.cipher ? this.cipher.decrypt(kind, bytes) : bytes) ?? null
  }
}
