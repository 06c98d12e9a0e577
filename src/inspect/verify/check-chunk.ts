// Decodes a chunk, and holds all that the file says about it against that.

import type { ErrorPlace } from '../../base/errors.js'
import { pace } from '../../base/pace.js'
import { KeySpace } from '../../expr/key-space.js'
import { factsOfPage, factsOfStatistics, type Provenance } from '../../expr/statistics.js'
import { isWhollyInDictionary } from '../../format/chunk-location.js'
import type { ColumnMetadata, Statistics } from '../../format/metadata.js'
import { dataPageOf } from '../../format/page-header.js'
import type { ColumnIndex, PageDirectory } from '../../format/page-index.js'
import { isJulian } from '../../format/quirks.js'
import { bloomBlocksOf } from '../../scan/plan/bloom-blocks.js'
import { spatialOf } from '../../schema/field.js'
import { converterFor } from '../../vector/convert.js'
import type { Converter } from '../../vector/vector.js'
import type { Chunk } from '../chunk.js'
import { type FieldDecoder, withDecoder } from '../decoding.js'
import { entriesOf } from '../entries.js'
import { type WalkedPage, walkPages } from '../page-walk.js'
import { BloomCheck } from './bloom.js'
import { type Claims, falseClaim, Observed, showKey } from './claims.js'
import type { Findings } from './findings.js'
import { GeometryCheck } from './geometries.js'

/** Decoding alone does not show that a value of these is valid. */
const CONVERTED_KINDS = ['string', 'json', 'time']

/** Some rows, and the page that they are, where that is known. */
interface Stretch {
  readonly rows: number
  readonly page?: WalkedPage
}

const valuesOf = ({ header }: WalkedPage): number => dataPageOf(header)?.numValues ?? 0

export class ChunkCheck {
  /** Uncompressed. */
  largestPageBytes = 0
  readonly #chunk: Chunk
  readonly #findings: Findings
  readonly #place: ErrorPlace
  readonly #convert: Converter | undefined
  readonly #geometries: GeometryCheck | undefined

  constructor(chunk: Chunk, findings: Findings) {
    const { field, column, name } = chunk.leaf
    this.#chunk = chunk
    this.#findings = findings
    this.#place = { file: chunk.file.parquet.name, column: name, rowGroup: chunk.rowGroup }
    if (spatialOf(field.type)) this.#geometries = new GeometryCheck(chunk.stored.metaData?.geospatialStatistics)
    if (CONVERTED_KINDS.includes(field.type.kind)) this.#convert = converterFor(field, {}, column.path.slice(0, -1))
  }

  get #metadata(): ColumnMetadata {
    return this.#chunk.stored.metaData as ColumnMetadata
  }

  /** Other readers believe bounds that a scan knows to distrust. */
  get #believed(): Provenance {
    const { leaf } = this.#chunk
    return { ...leaf, quirks: { ...leaf.quirks, misorderedDecimalBounds: false } }
  }

  /** Throws for a chunk that cannot be decoded. */
  async run(): Promise<void> {
    const { file, rowGroup, leaf } = this.#chunk
    const indexes = await this.#findings.attempt(this.#place, () => this.#chunk.pageIndexes())
    const pages = await this.#dataPages(indexes?.directory)
    const directory = this.#checkDirectory(indexes?.directory, pages)
    if (indexes?.columnIndex === null) this.#fault('the column index is damaged, or contradicts itself')
    const columnIndex = (directory && indexes?.columnIndex) ?? undefined
    const bits = await this.#findings.attempt(this.#place, () => this.#bloomBits())

    await withDecoder(file, { rowGroup, field: leaf.field, directory }, async decoder => {
      const bloom = bits && new BloomCheck(bits, leaf, decoder.workspace)
      const space = new KeySpace(decoder.workspace)
      const whole = new Observed()
      await decoder.drive(decoder.reader.readDictionary())
      for (const [i, { rows, page }] of this.#stretches(pages, directory).entries()) {
        const observed = await this.#observe(rows, decoder, space, bloom)
        whole.merge(observed)
        if (page?.statistics)
          this.#checkStatistics("the page header's statistics give", page.statistics, observed, page)
        if (page && columnIndex) this.#checkIndexed(columnIndex, i, observed, page)
      }
      await decoder.drive(decoder.reader.checkEnd())
      if (this.#metadata.statistics) this.#checkStatistics('the statistics give', this.#metadata.statistics, whole)
      if (this.#geometries?.fault) this.#fault(this.#geometries.fault)
      if (bloom?.missing !== undefined) this.#fault(`the Bloom filter lacks the value ${showKey(bloom.missing, leaf)}`)
    })
    const { checked } = this.#findings
    checked.offsetIndexes += Number(indexes?.directory !== undefined)
    checked.columnIndexes += Number(columnIndex !== undefined)
    checked.bloomFilters += Number(bits !== undefined)
  }

  #fault(reason: string, page?: WalkedPage): void {
    this.#findings.fault(reason, page ? { ...this.#place, page: page.ordinal } : this.#place)
  }

  /** Those that have values. */
  async #dataPages(directory: PageDirectory | null | undefined): Promise<WalkedPage[]> {
    const { checked } = this.#findings
    const { verifyChecksums } = this.#chunk.file.execution.query.table
    const pages: WalkedPage[] = []
    for await (const page of walkPages(this.#chunk, directory)) {
      this.largestPageBytes = Math.max(this.largestPageBytes, page.header.uncompressedSize)
      if (valuesOf(page) > 0) pages.push(page)
      else if (page.header.type !== 'DICTIONARY_PAGE') continue
      checked.pages++
      if (verifyChecksums && page.header.crc !== undefined) checked.checksums++
    }
    const stray = pages.find(({ header }) => !dataPageOf(header)?.encoding.endsWith('_DICTIONARY'))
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

  #stretches(pages: readonly WalkedPage[], directory: PageDirectory | undefined): Stretch[] {
    const { rowCount, leaf } = this.#chunk
    if (directory) return pages.map((page, i) => ({ page, rows: directory.firstRows[i + 1] - directory.firstRows[i] }))
    const stretches = pages.map(page => ({ page, rows: valuesOf(page) }))
    const isFlat = leaf.column.elementLevels.length === 0
    return isFlat && stretches.reduce((sum, { rows }) => sum + rows, 0) === rowCount ? stretches : [{ rows: rowCount }]
  }

  async #observe(
    rows: number,
    { reader, drive, span }: FieldDecoder,
    space: KeySpace,
    bloom: BloomCheck | undefined,
  ): Promise<Observed> {
    const { field } = this.#chunk.leaf
    const observed = new Observed()
    for (let done = 0; done < rows; done += span) {
      const vector = await drive(reader.read({ span: Math.min(span, rows - done) }))
      this.#convert?.(vector, 0, vector.length)
      observed.slots += reader.levels.slots
      observed.values += vector.length - vector.nullCount
      observed.nulls += vector.nullCount
      const entries = entriesOf(vector, field, space)
      if (entries) {
        observed.extremes.add(entries, field.type)
        this.#geometries?.add(entries)
        bloom?.add(entries)
      }
      await pace(this.#chunk.file.execution.signal)
    }
    return observed
  }

  #checkStatistics(subject: string, statistics: Statistics, observed: Observed, page?: WalkedPage): void {
    const { nullCount, nanCount } = statistics
    const facts = factsOfStatistics(statistics, observed.slots, this.#believed)
    this.#findings.checked.statistics++
    this.#checkClaims(subject, { ...facts, nullCount, nanCount }, observed, page)
  }

  #checkIndexed(index: ColumnIndex, i: number, observed: Observed, page: WalkedPage): void {
    const { min, max } = factsOfPage(index, i, observed.slots, this.#believed)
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
