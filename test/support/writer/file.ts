// Lays pages out as a file, with its page index and footer.

import { bloomFilterOf } from './bloom.js'
import { type Bytes, concat, inPartsOf, littleEndian, utf8 } from './bytes.js'
import { type ChunkOptions, chunkPages } from './chunk.js'
import { type Encryption, Encryptor, type Seal } from './encryption.js'
import type { Page } from './pages.js'
import {
  type ColumnChunk,
  type ColumnIndex,
  type ColumnMetaData,
  columnIndex,
  type Encoding,
  type FileMetaData,
  fileMetaData,
  type OffsetIndex,
  offsetIndex,
  type PageHeader,
  pageHeader,
} from './parquet-thrift.js'
import { type Column, columnsOf, type Row, type Schema, schemaElements } from './schema.js'
import { countRows, type Slot, shred, valuesOf } from './shred.js'
import { columnIndexOf, statisticsOf } from './statistics.js'

export interface WriteOptions extends ChunkOptions {
  readonly rowGroupRows?: number
  /** Options of single columns, by dotted path. */
  readonly columns?: Readonly<Record<string, ChunkOptions>>
  /** Writes each chunk's bounds and null count. */
  readonly statistics?: boolean
  /** Adds NaN counts to the statistics and column indexes of floats. */
  readonly nanCounts?: boolean
  /** Counts each chunk's data pages by their encoding. */
  readonly encodingStats?: boolean
  /** Gives each chunk a Bloom filter of this many blocks. */
  readonly bloomBlocks?: number
  /** Null leaves it out. */
  readonly createdBy?: string | null
  readonly keyValues?: Readonly<Record<string, string>>
  /** Offsets count this many bytes after the opening magic, which the result leaves out. */
  readonly holeBytes?: number
  readonly encryption?: Encryption

  // For damaged and quirky files. Sizes and offsets in the footer follow the edited pages.
  readonly editPages?: (pages: Page[], column: Column, rowGroup: number) => Page[]
  readonly editChunk?: (metadata: ColumnMetaData, chunk: ColumnChunk) => void
  readonly editColumnIndex?: (index: ColumnIndex) => void
  readonly editFooter?: (footer: FileMetaData) => void
}

export interface RowGroupPages {
  readonly rowCount: number
  /** The pages of each column. */
  readonly chunks: readonly Page[][]
}

const MAGIC = utf8('PAR1')

class Output {
  readonly parts: Bytes[] = []
  readonly encryptor: Encryptor | undefined
  position: number

  constructor({ holeBytes = 0, encryption }: WriteOptions) {
    this.encryptor = encryption && new Encryptor(encryption)
    this.position = MAGIC.length + holeBytes
  }

  /** Returns where the bytes start, and their length. */
  append(bytes: Bytes): [offset: number, length: number] {
    this.parts.push(bytes)
    this.position += bytes.length
    return [this.position - bytes.length, bytes.length]
  }
}

const optionsFor = ({ path }: Column, options: WriteOptions): WriteOptions => ({
  ...options,
  ...options.columns?.[path.join('.')],
})

interface WrittenChunk {
  readonly column: Column
  readonly chunk: ColumnChunk
  readonly seal: Seal | undefined
  readonly locations: OffsetIndex['page_locations']
  readonly slotsByPage: readonly (readonly Slot[])[]
}

function countPage(metadata: ColumnMetaData, page_type: PageHeader['type'], encoding: Encoding): void {
  metadata.encoding_stats ??= []
  const known = metadata.encoding_stats.find(stats => stats.page_type === page_type && stats.encoding === encoding)
  if (known) known.count++
  else metadata.encoding_stats.push({ page_type, encoding, count: 1 })
}

function appendChunk(
  output: Output,
  column: Column,
  pages: readonly Page[],
  options: WriteOptions,
  seal?: Seal,
): WrittenChunk {
  const start = output.position
  const metadata: ColumnMetaData = {
    type: column.type.element.type,
    encodings: [],
    path_in_schema: [...column.path],
    codec: options.codec?.name ?? 'UNCOMPRESSED',
    num_values: 0,
    total_uncompressed_size: 0,
    total_compressed_size: 0,
    data_page_offset: start,
  }
  const encodings = new Set(metadata.encodings).add('RLE')
  const locations: OffsetIndex['page_locations'] = []
  const slotsByPage: (readonly Slot[])[] = []
  let rows = 0

  for (const page of pages) {
    const { header, slots = [] } = page
    const [head, body] = seal
      ? output.encryptor.page(page, seal, locations.length)
      : [pageHeader.encode(header), page.body]
    const [offset, headerLength] = output.append(head)
    output.append(body)
    metadata.total_compressed_size += headerLength + body.length
    metadata.total_uncompressed_size += headerLength + header.uncompressed_page_size
    if (header.dictionary_page_header) {
      metadata.dictionary_page_offset ??= offset
      encodings.add(header.dictionary_page_header.encoding)
    }
    if (header.data_page_header) encodings.add(header.data_page_header.definition_level_encoding)
    const data = header.data_page_header ?? header.data_page_header_v2
    if (!data) continue
    encodings.add(data.encoding)
    metadata.num_values += data.num_values
    if (options.encodingStats) countPage(metadata, header.type, data.encoding)
    locations.push({ offset, compressed_page_size: headerLength + body.length, first_row_index: rows })
    slotsByPage.push(slots)
    rows += countRows(slots)
  }

  metadata.encodings = [...encodings]
  metadata.data_page_offset = locations[0]?.offset ?? start
  if (options.statistics) metadata.statistics = statisticsOf(column.type, slotsByPage.flat(), options.nanCounts)
  return { column, chunk: { file_offset: 0, meta_data: metadata }, seal, locations, slotsByPage }
}

function appendBloomFilters(output: Output, written: readonly WrittenChunk[], { bloomBlocks }: WriteOptions): void {
  if (!bloomBlocks) return
  for (const { chunk, slotsByPage, seal } of written) {
    const filter = bloomFilterOf(valuesOf(slotsByPage.flat()), bloomBlocks)
    const [header, bits] = [filter.subarray(0, -32 * bloomBlocks), filter.subarray(-32 * bloomBlocks)]
    const [offset, length] = output.append(
      seal ? concat([seal('bloomHeader', header), seal('bloomBits', bits)]) : filter,
    )
    chunk.meta_data.bloom_filter_offset = offset
    chunk.meta_data.bloom_filter_length = length
  }
}

const asItIs: Seal = (_, plain) => concat([plain])

function appendPageIndexes(output: Output, written: readonly WrittenChunk[], options: WriteOptions): void {
  const indexed = written.filter(({ column }) => optionsFor(column, options).pageIndex)
  for (const { column, chunk, slotsByPage, seal = asItIs } of indexed) {
    const index = columnIndexOf(column.type, slotsByPage, options.nanCounts)
    if (!index) continue
    options.editColumnIndex?.(index)
    const [offset, length] = output.append(seal('columnIndex', columnIndex.encode(index)))
    chunk.column_index_offset = offset
    chunk.column_index_length = length
  }
  for (const { chunk, locations, seal = asItIs } of indexed) {
    const [offset, length] = output.append(seal('offsetIndex', offsetIndex.encode({ page_locations: locations })))
    chunk.offset_index_offset = offset
    chunk.offset_index_length = length
  }
}

/** A file of exactly these pages. */
export function writePages(
  schema: Schema,
  rowGroups: readonly RowGroupPages[],
  options: WriteOptions = {},
): Uint8Array {
  const { createdBy = 'reference-writer version 1.0.0', keyValues, editPages = pages => pages } = options
  const columns = columnsOf(schema)
  const output = new Output(options)
  const { encryptor } = output
  const written = rowGroups.map(({ chunks }, rowGroup) =>
    columns.map((column, i) =>
      appendChunk(
        output,
        column,
        editPages(chunks[i], column, rowGroup),
        optionsFor(column, options),
        encryptor?.sealOf(column, rowGroup, i),
      ),
    ),
  )
  appendBloomFilters(output, written.flat(), options)
  appendPageIndexes(output, written.flat(), options)

  const hasBounds = options.statistics || written.flat().some(({ chunk }) => chunk.column_index_offset)
  const footer: FileMetaData = {
    version: 1,
    schema: schemaElements(schema),
    num_rows: rowGroups.reduce((sum, { rowCount }) => sum + rowCount, 0),
    row_groups: written.map((chunks, i) => ({
      columns: chunks.map(({ chunk }) => chunk),
      total_byte_size: chunks.reduce((sum, { chunk }) => sum + chunk.meta_data.total_uncompressed_size, 0),
      num_rows: rowGroups[i].rowCount,
    })),
    key_value_metadata: keyValues && Object.entries(keyValues).map(([key, value]) => ({ key, value })),
    created_by: createdBy ?? undefined,
    column_orders: hasBounds ? columns.map(() => ({ TYPE_ORDER: {} })) : undefined,
  }
  for (const { chunk } of written.flat()) options.editChunk?.(chunk.meta_data, chunk)
  for (const { chunk, column, seal } of written.flat()) if (seal) encryptor.hideMetadata(chunk, column, seal)
  options.editFooter?.(footer)

  const [, footerLength] = output.append(encryptor?.footer(footer) ?? fileMetaData.encode(footer))
  const magic = encryptor?.magic ?? MAGIC
  return concat([magic, ...output.parts, littleEndian(footerLength, 4), magic])
}

function pagesOf(schema: Schema, slots: readonly Slot[][], options: WriteOptions): Page[][] {
  return columnsOf(schema).map((column, i) => chunkPages(column, slots[i], optionsFor(column, options)))
}

/** One row group with exactly these levels in each column. The first column gives the row count. */
export function writeSlots(schema: Schema, slots: readonly Slot[][], options: WriteOptions = {}): Uint8Array {
  return writePages(schema, [{ rowCount: countRows(slots[0]), chunks: pagesOf(schema, slots, options) }], options)
}

export function writeParquet(schema: Schema, rows: readonly Row[], options: WriteOptions = {}): Uint8Array {
  const rowGroups = inPartsOf(options.rowGroupRows ?? rows.length, rows).map(part => ({
    rowCount: part.length,
    chunks: pagesOf(schema, shred(schema, part), options),
  }))
  return writePages(schema, rowGroups, options)
}
