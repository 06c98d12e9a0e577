// Gives chunks, filters and indexes their places in the file, and describes them in the footer.

import { fromBase64, type Pieces, viewOf } from '../base/bytes.js'
import { bloomFilterHeader } from '../format/bloom-header.js'
import { encodeStruct } from '../format/compact-writer.js'
import type * as Stored from '../format/metadata.js'
import * as thrift from '../format/parquet-thrift.js'
import type { SchemaElement } from '../schema/schema-element.js'
import type { Codec } from './compress/compressor.js'
import type { EncodedChunk } from './encode/column-encoder.js'
import type { StoredPage } from './encode/page.js'
import { VERSION } from './version.generated.js'

const STORED_CODECS: Record<Codec, Stored.Codec> = {
  snappy: 'SNAPPY',
  zstd: 'ZSTD',
  gzip: 'GZIP',
  brotli: 'BROTLI',
  lz4: 'LZ4_RAW',
  none: 'UNCOMPRESSED',
}

export type StoredChunk = EncodedChunk<StoredPage>

const MAX_ORDINAL = 2 ** 15 - 1

/** About what a chunk or a column of the schema takes in the footer. */
const FOOTER_ENTRY_BYTES = 160

const footerStruct = thrift.fileMetadataWith(thrift.schemaElement)

function toStoredElement(element: SchemaElement): thrift.StoredElement {
  const { name, logicalType: value, unknownAnnotation = '' } = element
  const bytes = fromBase64(unknownAnnotation)
  // One byte is a union without a member, which Thrift's readers refuse. INTERVAL has only a legacy annotation.
  const logicalType = bytes.length > 1 ? { bytes } : value && value.type !== 'INTERVAL' ? { value } : undefined
  return { ...element, name: name ?? '', logicalType }
}

const magic = (): Uint8Array => new TextEncoder().encode('PAR1')

/** A chunk in its place. Its page index waits for the end of the file, where one read finds all of them. */
interface PlacedChunk {
  readonly metaData: Stored.ColumnMetadata
  readonly columnIndex: Uint8Array | undefined
  readonly offsetIndex: Uint8Array
}

interface PlacedGroup extends Omit<Stored.RowGroup, 'columns'> {
  readonly chunks: readonly PlacedChunk[]
}

function encodingStatsOf({ dictionary, pages }: StoredChunk): Stored.PageEncodingStats[] {
  const counts = new Map<Stored.Encoding, number>()
  for (const { encoding } of pages) counts.set(encoding, (counts.get(encoding) ?? 0) + 1)
  const pageType: Stored.PageType = pages[0]?.isVersion2 ? 'DATA_PAGE_V2' : 'DATA_PAGE'
  const ofData = Array.from(counts, ([encoding, count]) => ({ pageType, encoding, count }))
  return dictionary ? [{ pageType: 'DICTIONARY_PAGE', encoding: dictionary.encoding, count: 1 }, ...ofData] : ofData
}

const mayHoldNaN = ({ leaf, statistics }: StoredChunk): boolean =>
  leaf.type.kind === 'float' && statistics?.nanCount !== 0

export class FileLayout {
  readonly #codec: Stored.Codec
  readonly #groups: PlacedGroup[] = []
  #pieces: Uint8Array[] = []
  #length = 0
  #indexBytes = 0

  constructor(codec: Codec) {
    this.#codec = STORED_CODECS[codec]
  }

  get length(): number {
    return this.#length
  }

  get rowGroupCount(): number {
    return this.#groups.length
  }

  /** About what the page index and the footer will take, with one more row group. */
  endBytes(columnCount: number): number {
    return this.#indexBytes + FOOTER_ENTRY_BYTES * columnCount * (this.#groups.length + 2)
  }

  /** The bytes since the last call. */
  take(): Pieces {
    return this.#pieces.splice(0)
  }

  addRowGroup(encoded: readonly StoredChunk[], numRows: number, sortedBy: readonly Stored.SortingColumn[]): void {
    this.#begin()
    const fileOffset = this.#length
    const placed = encoded.map(chunk => this.#putChunk(chunk))
    const totalCompressedSize = this.#length - fileOffset
    const chunks = placed.map((chunk, i) => this.#withBloomFilter(chunk, encoded[i].bloomFilter))
    for (const { columnIndex, offsetIndex } of chunks)
      this.#indexBytes += (columnIndex?.length ?? 0) + offsetIndex.length
    const totalByteSize = chunks.reduce((sum, { metaData }) => sum + (metaData.totalUncompressedSize ?? 0), 0)
    const ordinal = this.#groups.length <= MAX_ORDINAL ? this.#groups.length : undefined
    // Parquet's order of floats has no place for NaN.
    const unordered = sortedBy.findIndex(({ columnIdx = 0 }) => mayHoldNaN(encoded[columnIdx]))
    const ordered = unordered < 0 ? sortedBy : sortedBy.slice(0, unordered)
    const sortingColumns = ordered.length > 0 ? ordered : undefined
    this.#groups.push({ chunks, numRows, sortingColumns, fileOffset, totalCompressedSize, totalByteSize, ordinal })
  }

  end(schema: readonly SchemaElement[], metadata: ReadonlyMap<string, string>): Stored.FileMetadata {
    this.#begin()
    const placesOf = (index: 'columnIndex' | 'offsetIndex'): (number | undefined)[][] =>
      this.#groups.map(({ chunks }) => chunks.map(chunk => chunk[index] && this.#put(chunk[index])))
    const [columnIndexes, offsetIndexes] = [placesOf('columnIndex'), placesOf('offsetIndex')]
    const rowGroups = this.#groups.map(({ chunks, ...group }, g) => ({
      ...group,
      columns: chunks.map(({ metaData, columnIndex, offsetIndex }, c) => ({
        // parquet.thrift requires this field, though it is no longer used.
        fileOffset: 0,
        metaData,
        columnIndexOffset: columnIndexes[g][c],
        columnIndexLength: columnIndex?.length,
        offsetIndexOffset: offsetIndexes[g][c],
        offsetIndexLength: offsetIndex.length,
      })),
    }))
    const described = {
      version: 1,
      schema,
      numRows: rowGroups.reduce((sum, { numRows }) => sum + numRows, 0),
      rowGroups,
      keyValueMetadata: metadata.size > 0 ? Array.from(metadata, ([key, value]) => ({ key, value })) : undefined,
      createdBy: `marquet version ${VERSION}`,
      columnOrders: schema.filter(element => element.isPrimitive()).map(() => 'TYPE_ORDER' as const),
    }
    const footer = encodeStruct(footerStruct, { ...described, schema: schema.map(toStoredElement) })
    const footerLength = new Uint8Array(4)
    viewOf(footerLength).setUint32(0, footer.length, true)
    for (const piece of [footer, footerLength, magic()]) this.#put(piece)
    return described
  }

  /** The opening magic is written late, so that a stream gets nothing from a write that fails in its first row group. */
  #begin(): void {
    if (this.#length === 0) this.#put(magic())
  }

  /** Gives the piece's offset. */
  #put(piece: Uint8Array): number {
    this.#pieces.push(piece)
    this.#length += piece.length
    return this.#length - piece.length
  }

  #putPage({ pieces }: StoredPage): number {
    const offset = this.#length
    for (const piece of pieces) this.#put(piece)
    return offset
  }

  #putChunk(chunk: StoredChunk): PlacedChunk {
    const { leaf, dictionary, pages, rowCounts, columnIndex } = chunk
    const start = this.#length
    const dictionaryPageOffset = dictionary && this.#putPage(dictionary)
    let rows = 0
    const locations = pages.map((page, i): thrift.PageLocation => {
      const [offset, firstRow] = [this.#putPage(page), rows]
      rows += rowCounts[i]
      return { offset, size: this.#length - offset, firstRow }
    })
    const encodingStats = encodingStatsOf(chunk)
    const metaData: Stored.ColumnMetadata = {
      type: leaf.column.physicalType,
      encodings: [...new Set(['RLE' as const, ...encodingStats.map(({ encoding }) => encoding)])],
      pathInSchema: leaf.column.path,
      codec: this.#codec,
      numValues: chunk.slots,
      totalUncompressedSize: pages.reduce(
        (sum, page) => sum + page.uncompressedLength,
        dictionary?.uncompressedLength ?? 0,
      ),
      totalCompressedSize: this.#length - start,
      dataPageOffset: locations[0].offset,
      dictionaryPageOffset,
      statistics: chunk.statistics,
      geospatialStatistics: chunk.geospatialStatistics,
      encodingStats,
    }
    return {
      metaData,
      columnIndex: columnIndex && encodeStruct(thrift.columnIndex, columnIndex),
      offsetIndex: encodeStruct(thrift.offsetIndex, { pages: locations }),
    }
  }

  #withBloomFilter(chunk: PlacedChunk, bitset: Uint8Array | undefined): PlacedChunk {
    if (!bitset) return chunk
    const header = {
      bitsetBytes: bitset.length,
      algorithm: 'BLOCK',
      hash: 'XXHASH',
      compression: 'UNCOMPRESSED',
    } as const
    const bloomFilterOffset = this.#put(encodeStruct(bloomFilterHeader, header))
    this.#put(bitset)
    const bloomFilterLength = this.#length - bloomFilterOffset
    return { ...chunk, metaData: { ...chunk.metaData, bloomFilterOffset, bloomFilterLength } }
  }
}
