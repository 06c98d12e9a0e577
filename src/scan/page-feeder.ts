import { joinPieces } from '../base/bytes.js'
import { CorruptFileError, locate } from '../base/errors.js'
import { type Decompress, loadCodec } from '../codec/codecs.js'
import type { Page, PageSupply } from '../decode/page-supply.js'
import type { ChunkLocation } from '../format/chunk-location.js'
import type { ReadRange } from '../format/footer.js'
import { dataPageOf, type PageHeader, parsePageHeader } from '../format/page-header.js'
import type { Quirks } from '../format/quirks.js'
import { ByteWindow } from '../io/byte-window.js'
import { formatPath } from '../schema/path.js'
import type { StoredColumn } from '../schema/stored-field.js'

/** Holds nearly every page header. One with long statistics is retried with more. */
const HEADER_BYTES = 1024

export interface FeedOptions {
  readonly read: ReadRange
  /** Where the footer starts. */
  readonly dataEnd: number
  readonly quirks: Quirks
  /** How much to read at a time, unless a page is larger. */
  readonly windowBytes: number
  /** Whether every page will be wanted, so that the next window is worth reading while this one is decoded. */
  readonly readAhead: boolean
}

/** Walks a chunk's page headers through a bounded window. The only part of reading a column that waits. */
export class PageFeeder implements PageSupply {
  readonly #column: StoredColumn
  readonly #chunk: ChunkLocation
  readonly #options: FeedOptions
  readonly #window: ByteWindow
  #decompress: Decompress | undefined
  /** Where the next page's header starts. */
  #position: number
  /** The end of the bytes that `next` is waiting for. */
  #needed: number
  #headerBytes = HEADER_BYTES
  #slotsPassed = 0
  #ordinal = 0

  constructor(column: StoredColumn, chunk: ChunkLocation, options: FeedOptions) {
    this.#column = column
    this.#chunk = chunk
    this.#options = options
    this.#window = new ByteWindow(options.read)
    this.#position = chunk.start
    this.#needed = chunk.start + 1
  }

  /** Begins the first read. Columns that start together can share one. */
  start(): void {
    this.#request()
  }

  async fetch(): Promise<void> {
    try {
      while (this.#window.end < this.#needed) {
        this.#request()
        await this.#window.settle()
      }
      this.#decompress ??= await loadCodec(this.#chunk.codec)
    } catch (error) {
      throw locate(error, { column: formatPath(this.#column.path) })
    }
  }

  next(row: number): Page | 'pending' | 'end' {
    try {
      while (this.#slotsPassed < this.#chunk.slots) {
        const page = this.#step(row)
        if (page !== 'passed') return page
      }
      return 'end'
    } catch (error) {
      throw locate(error, { page: this.#ordinal })
    }
  }

  #step(row: number): Page | 'pending' | 'passed' {
    if (this.#position >= this.#chunk.end) {
      throw new CorruptFileError(`the chunk ends after ${this.#slotsPassed} of its ${this.#chunk.slots} values`)
    }
    const decompress = this.#decompress
    const parsed = decompress && this.#parseHeader()
    if (!parsed) return 'pending'
    const header = parsed.value
    const bodyStart = this.#position + parsed.length
    const bodyEnd = bodyStart + header.compressedSize
    if (bodyEnd > this.#options.dataEnd) {
      throw new CorruptFileError(`the page's ${header.compressedSize} bytes run past the end of the file's data`)
    }

    const slots = dataPageOf(header)?.numValues
    const isFlat = this.#column.elementLevels.length === 0
    const rows =
      isFlat && slots !== undefined ? { start: this.#slotsPassed, end: this.#slotsPassed + slots } : undefined
    const isWanted =
      slots === undefined ? header.type === 'DICTIONARY_PAGE' : !rows || rows.end > row || this.#isChained(header)
    if (isWanted && this.#window.end < bodyEnd) {
      this.#needed = bodyEnd
      return 'pending'
    }

    const page = isWanted && {
      header,
      body: this.#window.slice(bodyStart, bodyEnd),
      decompress,
      ordinal: this.#ordinal,
      rows,
    }
    this.#position = bodyEnd
    this.#slotsPassed += slots ?? 0
    if (slots !== undefined) this.#ordinal++
    if (page && this.#options.readAhead) this.#readAhead(header.compressedSize)
    return page || 'passed'
  }

  /** Whether the next page may depend on this one. */
  #isChained(header: PageHeader): boolean {
    return this.#options.quirks.prefixesCrossPages && dataPageOf(header)?.encoding === 'DELTA_BYTE_ARRAY'
  }

  #parseHeader(): ReturnType<typeof parsePageHeader> {
    for (;;) {
      const end = Math.min(this.#position + this.#headerBytes, this.#window.end)
      const parsed = parsePageHeader(joinPieces(this.#window.slice(this.#position, end)))
      if (parsed) return parsed
      if (end >= this.#chunk.end) throw new CorruptFileError("the page header is damaged: it runs past the chunk's end")
      if (end === this.#position + this.#headerBytes) this.#headerBytes *= 4
      else {
        this.#needed = Math.min(this.#position + this.#headerBytes, this.#chunk.end)
        return undefined
      }
    }
  }

  /** Reads what is needed, and the header after it, or a window's worth if that is more. */
  #request(): void {
    const wanted = Math.max(this.#needed + HEADER_BYTES, this.#position + this.#options.windowBytes)
    this.#window.request(this.#position, Math.max(this.#needed, Math.min(wanted, this.#chunk.end)))
  }

  /** Pages of one chunk tend to be alike in size. */
  #readAhead(lastPageBytes: number): void {
    const reach = Math.max(lastPageBytes + 2 * HEADER_BYTES, this.#options.windowBytes)
    if (this.#window.end - this.#position >= reach / 2) return
    this.#window.request(this.#position, Math.min(this.#position + reach, this.#chunk.end))
  }
}
