// Divides one leaf's rows into pages, and collects those of a row group.

import { locate } from '../../base/errors.js'
import type { GeospatialStatistics, Statistics } from '../../format/metadata.js'
import type { ColumnIndex } from '../../format/parquet-thrift.js'
import { spatialOf } from '../../schema/field.js'
import { namesOf } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import type { StoredField } from '../../schema/stored-field.js'
import { positionsOf } from '../../vector/sparse.js'
import type { ListVector, Vector } from '../../vector/vector.js'
import type { Leaf } from '../schema/leaves.js'
import { BloomBuilder } from './bloom.js'
import { MAX_BOUND_BYTES } from './bounds.js'
import { Categories } from './categories.js'
import { ChunkPages } from './chunk-pages.js'
import type { EncodeContext, Steps } from './context.js'
import { GeoStatistics } from './geo-statistics.js'
import { LeafRows, type Span } from './leaf-rows.js'
import { asVersion2, longValuePage, type Page, type PageHead } from './page.js'
import { PageLevels } from './page-levels.js'
import { PageValues } from './page-values.js'
import { PhysicalAppender } from './physical.js'
import type { Shredded, Shredder } from './shred.js'
import { chunkStatistics, columnIndexOf, type PageStatistics, pageStatistics } from './statistics.js'
import { checkPageBytes } from './values.js'

/** A chunk that has yet to be given its place in the file. */
export interface EncodedChunk<P = Page> {
  readonly leaf: Leaf
  readonly dictionary: P | undefined
  readonly pages: readonly P[]
  /** The rows in each page. */
  readonly rowCounts: readonly number[]
  readonly slots: number
  readonly statistics: Statistics | undefined
  readonly geospatialStatistics: GeospatialStatistics | undefined
  readonly columnIndex: ColumnIndex | undefined
  readonly bloomFilter: Uint8Array | undefined
}

/** A byte array that is longer than this, and than a page, is written without the copies that others go through. */
const LONG_VALUE_BYTES = 4 << 20

/** pyarrow cannot read a fixed-size list that is null from Parquet, so a null counts as another size. */
function hasOnlySize(vector: ListVector, size: number): boolean {
  const { offsets, length, nullCount } = vector
  for (let i = 0; i < length; i++) if (offsets[i + 1] - offsets[i] !== size) return false
  return nullCount === 0 && !positionsOf(vector)
}

export class ColumnEncoder {
  readonly categories: Categories | undefined
  /** The lists above the leaf that have a fixed size in Arrow, and a row of another. */
  readonly irregularLists: Set<StoredField> = new Set()
  readonly #context: EncodeContext
  readonly #shredder: Shredder
  readonly #leaf: Leaf
  readonly #levels: PageLevels
  readonly #values: PageValues
  readonly #appender: PhysicalAppender
  readonly #pages: ChunkPages
  readonly #bloom: BloomBuilder | undefined
  /** Whether nothing but the page needs more than the start of a value. */
  readonly #takesLongValues: boolean
  #geometries: GeoStatistics | undefined
  #rows = 0
  #ended: (PageStatistics & { readonly rows: number })[] = []

  constructor(context: EncodeContext, shredder: Shredder, leaf: Leaf) {
    const { bloomFilter, encoding = 'auto' } = leaf.options
    this.#context = context
    this.#shredder = shredder
    this.#leaf = leaf
    this.#levels = new PageLevels(context, leaf)
    this.#values = new PageValues(context, leaf.column.width)
    this.#appender = new PhysicalAppender(context, leaf, this.#values)
    this.#pages = new ChunkPages(context, leaf)
    const details = leaf.isCategorical && leaf.chain.at(-1)?.arrow
    this.categories = details
      ? new Categories(context, this.#pages, leaf.column.width === 0 ? details : {}, formatPath(namesOf(leaf.chain)))
      : undefined
    this.#bloom = bloomFilter ? new BloomBuilder(context, bloomFilter) : undefined
    this.#takesLongValues =
      !bloomFilter && !leaf.isCategorical && !spatialOf(leaf.type) && ['auto', 'smallest', 'plain'].includes(encoding)
  }

  get heldBytes(): number {
    const open = this.#values.plainLength + this.#levels.heldBytes
    return open + this.#pages.heldBytes + (this.#bloom?.heldBytes ?? 0)
  }

  /** Starts on a batch. */
  rowsOf(columns: readonly Vector[]): LeafRows {
    const rows = new LeafRows(this.#leaf, columns)
    this.categories?.observe(rows.leaf)
    for (const [level, field] of this.#leaf.chain.entries()) {
      const [vector, size] = [rows.vectors[level], field.arrow?.listSize]
      if (size !== undefined && vector.kind === 'list' && !hasOnlySize(vector, size)) this.irregularLists.add(field)
    }
    return rows
  }

  /** Takes some rows of a batch, and pauses after each page. An error's row is one of that batch. */
  *append(rows: LeafRows, { start, end }: Span): Steps {
    const { pageRows, pageBytes } = this.#context.limits
    try {
      while (start < end) {
        const wanted = Math.min(end, start + Math.max(pageRows - this.#rows, 1))
        const fitting = rows.endWithin({ start, end: wanted }, pageBytes - this.#openBytes)
        const shredded = this.#shredder.shred(this.#leaf, rows, { start, end: fitting })
        const isSole = this.#takesLongValues && fitting - start === 1 && shredded.count === 1
        const value = isSole ? rows.soleByteArrayOf(start) : undefined
        if (value && value.length > Math.max(LONG_VALUE_BYTES, pageBytes)) yield* this.#addLong(value, shredded)
        else {
          this.#addSlots(shredded, fitting - start)
          this.#appender.append(rows, shredded)
          if (fitting < wanted || this.#rows >= pageRows || this.#openBytes >= pageBytes) this.#endPage()
        }
        yield
        start = fitting
      }
    } catch (error) {
      throw locate(error, { column: formatPath(namesOf(this.#leaf.chain)) })
    }
  }

  /** Ends the chunk, and starts the next. */
  finish(): EncodedChunk {
    this.#endPage()
    const leaf = this.#leaf
    const ended = this.#ended.splice(0)
    const pages = this.#pages.finish(this.#values)
    const geospatialStatistics = this.#geometries?.statistics
    this.#geometries = undefined
    this.#values.clear()
    return {
      leaf,
      ...pages,
      rowCounts: ended.map(({ rows }) => rows),
      slots: ended.reduce((sum, { valueCount, nullCount }) => sum + valueCount + nullCount, 0),
      statistics: chunkStatistics(ended, leaf),
      geospatialStatistics,
      columnIndex: columnIndexOf(ended, leaf),
      bloomFilter: this.#bloom?.finish(),
    }
  }

  /** A null counts for something, or lists of nothing else would never fill a page. */
  get #openBytes(): number {
    return this.#values.plainLength + this.#levels.slots - this.#values.count
  }

  #addSlots(shredded: Shredded, rows: number): void {
    this.#levels.add(shredded)
    this.#rows += rows
  }

  /** Gives a row a page of its own. The start of its value has the same bounds as all of it. */
  *#addLong(value: Uint8Array, shredded: Shredded): Steps {
    checkPageBytes(value.length)
    this.#endPage()
    this.#pages.endDictionary(this.#values)
    this.#values.clear()
    this.#addSlots(shredded, 1)
    this.#values.entries.appendByteArray(value.subarray(0, MAX_BOUND_BYTES + 1))
    const head = this.#describePage()
    this.#values.clear()
    this.#pages.keep(yield* longValuePage(this.#context, head, value))
  }

  #endPage(): void {
    if (this.#rows === 0) return
    this.#pages.add(this.#describePage(), this.#values)
    this.#values.clear()
  }

  /** Records the page's statistics, and takes its slots. */
  #describePage(): PageHead {
    const values = this.#values
    const [rows, slots] = [this.#rows, this.#levels.slots]
    this.#ended.push({ ...pageStatistics(values, slots, this.#leaf, this.#context), rows })
    this.#bloom?.add(values.entries)
    const spatial = this.#leaf.options.statistics !== false && spatialOf(this.#leaf.type)
    if (spatial) this.#geometries ??= new GeoStatistics(spatial.edges)
    this.#geometries?.add(values.entries, this.#context.arena)
    const head = { slots, levels: this.#levels.take() }
    this.#rows = 0
    return this.#context.limits.pageVersion === 2 ? asVersion2(head, rows, slots - values.count) : head
  }
}
