// The pages of one column chunk, from its stored bytes.

import type { StoredBytes } from '../base/bytes.js'
import { CorruptFileError, locate } from '../base/errors.js'
import type { RowRanges } from '../base/row-ranges.js'
import { countAtOrBelow } from '../base/search.js'
import { type Decompressor, decompressorFor, loadCodec } from '../codec/codecs.js'
import type { ChunkEncryption } from '../crypto/modules.js'
import type { Page, PageSupply } from '../decode/page-supply.js'
import type { ChunkLocation } from '../format/chunk-location.js'
import { bytesHolding, type PageDirectory, pageOf } from '../format/indexes.js'
import { dataPageOf, parsePageHeader } from '../format/page-header.js'
import type { PageHeader } from '../format/parquet-thrift.js'
import type { Quirks } from '../format/quirks.js'
import type { ByteWindow } from '../io/byte-window.js'
import { formatPath } from '../schema/path.js'
import type { StoredColumn } from '../schema/stored-field.js'

/** All that it takes to find and open a chunk's pages. Plain data. */
export interface Chunk extends ChunkLocation {
  readonly directory?: PageDirectory
  readonly encryption?: ChunkEncryption
}

export interface FramedHeader {
  readonly value: PageHeader
  /** As it is stored. */
  readonly length: number
}

/** Gets a chunk's headers and bodies out of its stored bytes. After `'pending'`, ask again once `settle` has. */
export interface PageFraming {
  /** Of the header at `position`, with which `bytes` start. Undefined if it runs past their end. */
  header(bytes: Uint8Array, position: number, ordinal: number): FramedHeader | 'pending' | undefined
  /** Of the page whose header was last given. */
  open(header: PageHeader, body: StoredBytes, ordinal: number): { header: PageHeader; body: StoredBytes } | 'pending'
  settle?(): Promise<void>
}

const PLAIN_FRAMING: PageFraming = {
  header: bytes => parsePageHeader(bytes),
  open: (header, body) => ({ header, body }),
}

/** Holds nearly every page header. One with long statistics is retried with more. */
const HEADER_BYTES = 1024
/** An unwanted page below this costs less to read through than to step over with a read of its own. */
const SMALL_PAGE_BYTES = 16 << 10

export interface PageReaderOptions {
  readonly window: ByteWindow
  /** Where the footer starts. */
  readonly dataEnd: number
  readonly quirks: Quirks
  /** The most to read at a time, unless a page is larger. */
  readonly windowBytes: number
  /** Whether every page that holds one of `rows` will be wanted. If not, reads grow only as pages are used in a row. */
  readonly isDense: boolean
  /** The only rows that may be asked for, for a chunk that has a directory. */
  readonly rows?: RowRanges
  /** Present for an encrypted chunk. */
  readonly loadFraming?: () => Promise<PageFraming>
  /** Throws for a page of too many bytes. */
  readonly checkPageBytes?: (stored: number, decompressed: number) => void
}

/** Walks a chunk's page headers through a bounded window. The only part of reading a column that waits. */
export class PageReader implements PageSupply {
  readonly #column: StoredColumn
  readonly #chunk: Chunk
  readonly #options: PageReaderOptions
  readonly #window: ByteWindow
  /** The ranges of bytes that may be wanted. No read runs ahead past the end of one. */
  readonly #wanted: readonly number[]
  #codec: Decompressor | undefined
  #framing: PageFraming | undefined
  /** Where the next page's header starts. */
  #position: number
  /** The end of the bytes that `next` is waiting for. */
  #needed: number
  #headerBytes = HEADER_BYTES
  #slotsPassed = 0
  #ordinal = 0
  /** How many bytes have been used since the last jump. */
  #streak = 0

  constructor(column: StoredColumn, chunk: Chunk, options: PageReaderOptions) {
    const { directory, start, end } = chunk
    this.#column = column
    this.#chunk = chunk
    this.#options = options
    this.#window = options.window
    this.#wanted = directory && options.rows ? bytesHolding(options.rows, directory, start) : [start, end]
    this.#codec = decompressorFor(chunk.codec)
    this.#framing = options.loadFraming ? undefined : PLAIN_FRAMING
    this.#position = start
    this.#needed = start + 1
  }

  /** Begins the first read on the way to a row. Columns that start together can share one. */
  start(row: number): void {
    this.#jump(row)
    this.#request()
  }

  async fetch(): Promise<void> {
    try {
      while (this.#window.end < this.#needed) {
        this.#request()
        await this.#window.settle()
      }
      this.#codec ??= await loadCodec(this.#chunk.codec)
      this.#framing ??= await this.#options.loadFraming?.()
      await this.#framing?.settle?.().catch(error => Promise.reject(locate(error, { page: this.#ordinal })))
    } catch (error) {
      throw locate(error, { column: formatPath(this.#column.path) })
    }
  }

  dictionary(): Page | 'pending' | 'end' {
    const parsed = this.#codec && this.#parseHeader()
    if (!parsed) return 'pending'
    return parsed.value.type === 'DICTIONARY_PAGE' ? this.next(0) : 'end'
  }

  next(row: number): Page | 'pending' | 'end' {
    const { directory, slots } = this.#chunk
    try {
      for (;;) {
        this.#jump(row)
        if (directory ? this.#ordinal >= directory.starts.length : this.#slotsPassed >= slots) return 'end'
        const page = this.#step(row)
        if (page !== 'passed') return page
      }
    } catch (error) {
      throw locate(error, { page: this.#ordinal })
    }
  }

  /** Once past the dictionary, goes straight to the page that holds a row, if the directory knows where that is. */
  #jump(row: number): void {
    const { directory } = this.#chunk
    if (!directory || this.#position < directory.starts[0]) return
    const page = Math.max(this.#ordinal, pageOf(directory, row))
    if (page > this.#ordinal) this.#streak = 0
    this.#ordinal = page
    if (page >= directory.starts.length) return
    this.#position = directory.starts[page]
    this.#needed = Math.max(this.#needed, directory.ends[page])
  }

  #step(row: number): Page | 'pending' | 'passed' {
    if (this.#position >= this.#chunk.end) {
      throw new CorruptFileError(`the chunk ends after ${this.#slotsPassed} of its ${this.#chunk.slots} values`)
    }
    const codec = this.#codec
    const parsed = codec && this.#parseHeader()
    if (!parsed || !this.#framing) return 'pending'
    const header = parsed.value
    const bodyStart = this.#position + parsed.length
    const bodyEnd = bodyStart + header.compressedSize
    if (bodyEnd > this.#options.dataEnd) {
      throw new CorruptFileError(`the page's ${header.compressedSize} bytes run past the end of the file's data`)
    }

    const slots = dataPageOf(header)?.numValues
    const rows = this.#rowsOf(slots)
    const isWanted =
      slots === undefined ? header.type === 'DICTIONARY_PAGE' : !rows || rows.end > row || this.#isChained(header)
    if (this.#slotsPassed + (slots ?? 0) > this.#chunk.slots)
      throw new CorruptFileError(`the chunk's pages hold more than its ${this.#chunk.slots} values`)
    if (isWanted) this.#options.checkPageBytes?.(header.compressedSize, codec.whole ? header.uncompressedSize : 0)
    if (isWanted && this.#window.end < bodyEnd) {
      this.#needed = bodyEnd
      return 'pending'
    }

    const opened = isWanted && this.#framing.open(header, this.#window.take(bodyStart, bodyEnd), this.#ordinal)
    if (opened === 'pending') return opened
    const page = opened && { header: opened.header, body: opened.body, codec, ordinal: this.#ordinal, rows }
    this.#streak = isWanted || header.compressedSize < SMALL_PAGE_BYTES ? this.#streak + bodyEnd - this.#position : 0
    this.#position = bodyEnd
    this.#slotsPassed += slots ?? 0
    if (slots !== undefined && (slots > 0 || !this.#chunk.directory)) this.#ordinal++
    if (page && slots !== undefined) this.#readAhead(header.compressedSize)
    return page || 'passed'
  }

  /** The rows of the page at the position, which has `slots` if it is a data page. */
  #rowsOf(slots: number | undefined): Page['rows'] {
    const { directory } = this.#chunk
    const isFlat = this.#column.elementLevels.length === 0
    if (!directory) {
      return isFlat && slots !== undefined ? { start: this.#slotsPassed, end: this.#slotsPassed + slots } : undefined
    }
    if (!slots && this.#position < directory.starts[0]) return undefined
    const [start, end] = directory.firstRows.slice(this.#ordinal, this.#ordinal + 2)
    const isListed = slots !== undefined && this.#position === directory.starts[this.#ordinal]
    if (isListed && (isFlat ? slots === end - start : slots >= end - start)) return { start, end }
    throw new CorruptFileError(`the offset index puts rows ${start} to ${end - 1} in a page that does not hold them`)
  }

  /** Whether the next page may depend on this one. */
  #isChained(header: PageHeader): boolean {
    return this.#options.quirks.prefixesCrossPages && dataPageOf(header)?.encoding === 'DELTA_BYTE_ARRAY'
  }

  #parseHeader(): FramedHeader | undefined {
    while (this.#framing) {
      const end = Math.min(this.#position + this.#headerBytes, this.#window.end, this.#chunk.end)
      const parsed =
        end > this.#position &&
        this.#framing.header(this.#window.peek(this.#position, end), this.#position, this.#ordinal)
      if (parsed) return parsed === 'pending' ? undefined : parsed
      if (end >= this.#chunk.end) throw new CorruptFileError("the page header is damaged: it runs past the chunk's end")
      if (end === this.#position + this.#headerBytes) this.#headerBytes *= 4
      else {
        this.#needed = Math.max(this.#needed, this.#position + 1, this.#window.end + 1)
        break
      }
    }
    return undefined
  }

  get #reach(): number {
    const { isDense, windowBytes } = this.#options
    return isDense ? windowBytes : Math.min(this.#streak, windowBytes)
  }

  /** Where a read from the position should stop, at the latest. */
  get #limit(): number {
    const passed = countAtOrBelow(this.#wanted, this.#position)
    return passed % 2 === 1 ? this.#wanted[passed] : this.#position
  }

  /** Reads what is needed, and the header after it, or as far as the reach if that is more. */
  #request(): void {
    const wanted = Math.max(this.#needed + this.#headerBytes, this.#position + this.#reach)
    const limit = this.#needed > this.#limit ? this.#chunk.end : this.#limit
    this.#window.request(this.#position, Math.max(this.#needed, Math.min(wanted, limit)))
  }

  /** Reads the next window while this one is decoded. Pages of one chunk tend to be alike in size. */
  #readAhead(lastPageBytes: number): void {
    if (this.#reach < this.#options.windowBytes) return
    const reach = Math.max(lastPageBytes + 2 * HEADER_BYTES, this.#reach)
    if (this.#window.end - this.#position >= reach / 2) return
    this.#window.request(this.#position, Math.min(this.#position + reach, this.#limit))
  }
}
