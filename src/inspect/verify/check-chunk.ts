// Decodes a chunk, and holds all that the file says about it against that.

import type { ErrorPlace } from '../../base/errors.js'
import { pace } from '../../base/pace.js'
import { bloomBlocksOf } from '../../file/bloom-filter.js'
import { isWhollyInDictionary } from '../../format/chunk-location.js'
import type { PageDirectory } from '../../format/indexes.js'
import type { ColumnMetadata, Statistics } from '../../format/metadata.js'
import { dataPageOf } from '../../format/page-header.js'
import type { ColumnIndex } from '../../format/parquet-thrift.js'
import { isJulian } from '../../format/quirks.js'
import type { Chunk } from '../chunk.js'
import { type FieldDecoder, withDecoder } from '../decoding.js'
import type { EntrySpace } from '../entries.js'
import { type WalkedPage, walkPages } from '../page-walk.js'
import { type Claims, claimedBounds, falseClaim, keepsOrder, Observed } from './claims.js'
import type { Findings } from './findings.js'
import { ValueChecks } from './values.js'

/** A larger remote chunk has its headers fetched apart from its pages. */
const MOST_HELD_BYTES = 16 << 20

/** A number of consecutive rows, and the page that holds exactly those, if it is known. */
interface PageRows {
  readonly rows: number
  readonly page?: WalkedPage
}

const valuesOf = ({ header }: WalkedPage): number => dataPageOf(header)?.numValues ?? 0

const usesDictionary = ({ header }: WalkedPage): boolean =>
  Boolean(dataPageOf(header)?.encoding.endsWith('_DICTIONARY'))

export class ChunkCheck {
  /** Uncompressed. */
  largestPageBytes = 0
  readonly place: ErrorPlace
  readonly #chunk: Chunk
  readonly #findings: Findings

  constructor(chunk: Chunk, findings: Findings) {
    this.#chunk = chunk
    this.#findings = findings
    this.place = { file: chunk.file.parquet.name, column: chunk.leaf.name, rowGroup: chunk.rowGroup }
  }

  get #metadata(): ColumnMetadata {
    return this.#chunk.stored.metaData as ColumnMetadata
  }

  /** Throws for a chunk that cannot be decoded. */
  async run(space: EntrySpace): Promise<void> {
    const { file, rowGroup, leaf } = this.#chunk
    const { start, end } = this.#chunk.location
    const [indexes] = await Promise.all([
      this.#findings.attempt(this.place, () => this.#chunk.pageIndexes()),
      file.parquet.isRemote && end - start <= MOST_HELD_BYTES && this.#chunk.hold(),
    ])
    const pages = await this.#dataPages(indexes?.directory)
    const directory = this.#checkDirectory(indexes?.directory, pages)
    if (indexes?.columnIndex === null) this.#fault('the column index is damaged, or contradicts itself')
    const columnIndex = (directory && indexes?.columnIndex) ?? undefined
    if (columnIndex) this.#checkBoundaryOrder(columnIndex)
    const bits = await this.#findings.attempt(this.place, () => this.#bloomBits())

    await withDecoder(file, { rowGroup, field: leaf.field, directory, source: this.#chunk.source }, async decoder => {
      const values = new ValueChecks(this.#chunk, space, decoder.workspace, bits)
      const whole = new Observed()
      const dictionary = await decoder.drive(decoder.reader.readDictionary())
      if (dictionary && pages.every(usesDictionary)) values.noteWholeDictionary(dictionary)
      for (const [i, { rows, page }] of this.#rowsByPage(pages, directory).entries()) {
        const observed = await this.#observe(rows, decoder, values)
        whole.merge(observed)
        if (page) this.#checkClaims('the page header gives', { nullCount: page.numNulls }, observed, page)
        if (page?.statistics)
          this.#checkStatistics("the page header's statistics give", page.statistics, observed, page)
        if (page && columnIndex) this.#checkIndexed(columnIndex, i, observed, page)
      }
      await decoder.drive(decoder.reader.checkEnd())
      if (this.#metadata.statistics) this.#checkStatistics('the statistics give', this.#metadata.statistics, whole)
      for (const fault of values.faults) this.#fault(fault)
    })
    const { checked } = this.#findings
    checked.offsetIndexes += Number(indexes?.directory !== undefined)
    checked.columnIndexes += Number(columnIndex !== undefined)
    checked.bloomFilters += Number(bits !== undefined)
  }

  #fault(reason: string, page?: WalkedPage): void {
    this.#findings.fault(reason, page ? { ...this.place, page: page.ordinal } : this.place)
  }

  /** The chunk's data pages that have values. */
  async #dataPages(directory: PageDirectory | null | undefined): Promise<WalkedPage[]> {
    const { checked } = this.#findings
    const { verifyChecksums } = this.#chunk.file.execution.table
    const pages: WalkedPage[] = []
    for await (const page of walkPages(this.#chunk, directory)) {
      this.largestPageBytes = Math.max(this.largestPageBytes, page.header.uncompressedSize)
      if (valuesOf(page) > 0) pages.push(page)
      else if (page.header.type !== 'DICTIONARY_PAGE') continue
      checked.pages++
      if (verifyChecksums && page.header.crc !== undefined) checked.checksums++
    }
    const stray = pages.find(page => !usesDictionary(page))
    if (stray && isWhollyInDictionary(this.#metadata))
      this.#fault('the footer says that every page uses the dictionary, but this one does not', stray)
    return pages
  }

  /** Gives it back if it lists these pages. */
  #checkDirectory(
    directory: PageDirectory | null | undefined,
    pages: readonly WalkedPage[],
  ): PageDirectory | undefined {
    if (directory === null) this.#fault('the offset index is damaged, or does not fit the chunk')
    if (!directory) return undefined
    const { starts, ends } = directory
    const stray = pages.find(
      ({ offset, headerBytes, header }, i) =>
        offset !== starts[i] || offset + headerBytes + header.compressedSize !== ends[i],
    )
    if (stray) this.#fault('the offset index gives the page another position or size', stray)
    else if (starts.length !== pages.length)
      this.#fault(`the offset index lists ${starts.length} pages, but there are ${pages.length}`)
    else return directory
    return undefined
  }

  async #bloomBits(): Promise<Uint8Array | undefined> {
    const { file, leaf, cipher, read } = this.#chunk
    // The filter of a rebased column holds the values as they were before.
    if (!this.#metadata.bloomFilterOffset || isJulian(leaf.field.type, leaf.quirks)) return undefined
    const blocks = await bloomBlocksOf(file.parquet, this.#metadata, read, cipher)
    const bits = await blocks?.read(0, blocks.count)
    if (!bits) this.#fault('the Bloom filter is damaged, or of an unknown kind')
    return bits
  }

  #rowsByPage(pages: readonly WalkedPage[], directory: PageDirectory | undefined): PageRows[] {
    const { rowCount, leaf } = this.#chunk
    if (directory) return pages.map((page, i) => ({ page, rows: directory.firstRows[i + 1] - directory.firstRows[i] }))
    const byPage = pages.map(page => ({ page, rows: valuesOf(page) }))
    const isFlat = leaf.column.elementLevels.length === 0
    return isFlat && byPage.reduce((sum, { rows }) => sum + rows, 0) === rowCount ? byPage : [{ rows: rowCount }]
  }

  async #observe(rows: number, { reader, drive, span }: FieldDecoder, values: ValueChecks): Promise<Observed> {
    const observed = new Observed()
    for (let done = 0; done < rows; done += span) {
      values.add(await drive(reader.read({ span: Math.min(span, rows - done) })), observed)
      observed.slots += reader.levels.slots
      await pace(this.#chunk.file.execution.signal)
    }
    return observed
  }

  #checkStatistics(subject: string, statistics: Statistics, observed: Observed, page?: WalkedPage): void {
    const { nullCount, nanCount } = statistics
    const bounds = claimedBounds(statistics, this.#chunk.leaf)
    this.#findings.checked.statistics++
    this.#checkClaims(subject, { ...bounds, nullCount, nanCount }, observed, page)
  }

  #boundsOfPage({ nullPages, minValues, maxValues }: ColumnIndex, i: number): Claims {
    return nullPages[i] ? {} : claimedBounds({ minValue: minValues[i], maxValue: maxValues[i] }, this.#chunk.leaf)
  }

  #checkBoundaryOrder(index: ColumnIndex): void {
    if (!index.boundaryOrder || index.boundaryOrder === 'UNORDERED') return
    const order = index.boundaryOrder === 'ASCENDING' ? 'ascending' : 'descending'
    const pages = index.nullPages.flatMap((isNull, i) => (isNull ? [] : this.#boundsOfPage(index, i)))
    if (!keepsOrder(pages, order)) this.#fault(`the column index says that its bounds are ${order}, but they are not`)
  }

  #checkIndexed(index: ColumnIndex, i: number, observed: Observed, page: WalkedPage): void {
    const { min, max } = this.#boundsOfPage(index, i)
    const claims = { min, max, nullCount: index.nullCounts?.[i], nanCount: index.nanCounts?.[i] }
    if (index.nullPages[i] && observed.values > 0)
      this.#fault('the column index says that the page has only nulls', page)
    else this.#checkClaims('the column index gives', claims, observed, page)
  }

  #checkClaims(subject: string, claims: Claims, observed: Observed, page: WalkedPage | undefined): void {
    const claim = falseClaim(claims, observed, this.#chunk.leaf)
    if (claim) this.#fault(`${subject} ${claim}`, page)
  }
}
