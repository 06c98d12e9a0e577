// Divides one leaf's rows into pages, and collects those of a row group.

import { locate } from '../../base/errors.js'
import type { GeospatialStatistics, Statistics } from '../../format/metadata.js'
import type { ColumnIndex } from '../../format/parquet-thrift.js'
import { spatialOf } from '../../schema/field.js'
import { namesOf } from '../../schema/lookup.js'
import { formatPath } from '../../schema/path.js'
import type { StoredField } from '../../schema/stored-field.js'
import type { ListVector, Vector } from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { Leaf } from '../schema/leaves.js'
import { BloomBuilder } from './bloom.js'
import { Categories } from './categories.js'
import { ChunkPages } from './chunk-pages.js'
import type { EncodeContext } from './context.js'
import { encodePrefixedHybrid } from './encodings.js'
import { GeoStatistics } from './geo-statistics.js'
import { LeafRows, type Span } from './leaf-rows.js'
import { asVersion2, type Page } from './page.js'
import { PhysicalAppender } from './physical.js'
import type { Shredder } from './shred.js'
import { chunkStatistics, columnIndexOf, type PageStatistics, pageStatistics } from './statistics.js'
import { Values } from './values.js'

/** A chunk that has yet to be given its place in the file. */
export interface EncodedChunk {
  readonly leaf: Leaf
  readonly dictionary: Page | undefined
  readonly pages: readonly Page[]
  /** The rows in each page. */
  readonly rowCounts: readonly number[]
  readonly slots: number
  readonly statistics: Statistics | undefined
  readonly geospatialStatistics: GeospatialStatistics | undefined
  readonly columnIndex: ColumnIndex | undefined
  readonly bloomFilter: Uint8Array | undefined
}

/** The repetition or the definition levels of the open page. */
interface Levels {
  readonly kind: 'repetition' | 'definition'
  readonly maximum: number
  readonly region: Region
}

/** pyarrow cannot read a fixed-size list that is null from Parquet, so a null counts as another size. */
function hasOnlySize({ offsets, length, nullCount }: ListVector, size: number): boolean {
  for (let i = 0; i < length; i++) if (offsets[i + 1] - offsets[i] !== size) return false
  return nullCount === 0
}

export class ColumnEncoder {
  readonly categories: Categories | undefined
  /** The lists above the leaf that have a fixed size in Arrow, and a row of another. */
  readonly irregularLists: Set<StoredField> = new Set()
  readonly #context: EncodeContext
  readonly #shredder: Shredder
  readonly #leaf: Leaf
  readonly #levels: readonly Levels[]
  readonly #values: Values
  readonly #appender: PhysicalAppender
  readonly #pages: ChunkPages
  readonly #bloom: BloomBuilder | undefined
  #geometries: GeoStatistics | undefined
  #rows = 0
  #slots = 0
  #ended: (PageStatistics & { readonly rows: number })[] = []

  constructor(context: EncodeContext, shredder: Shredder, leaf: Leaf) {
    const { arena } = context
    const { bloomFilter } = leaf.options
    this.#context = context
    this.#shredder = shredder
    this.#leaf = leaf
    const levels: Levels[] = [
      { kind: 'repetition', maximum: leaf.maxRepetition, region: arena.region() },
      { kind: 'definition', maximum: leaf.maxDefinition, region: arena.region() },
    ]
    this.#levels = levels.filter(({ maximum }) => maximum > 0)
    this.#values = new Values(arena, leaf.column.width)
    this.#appender = new PhysicalAppender(context, leaf, this.#values)
    this.#pages = new ChunkPages(context, leaf)
    const details = leaf.isCategorical && leaf.chain.at(-1)?.arrow
    this.categories = details ? new Categories(context, this.#pages, leaf.column.width === 0 ? details : {}) : undefined
    this.#bloom = bloomFilter ? new BloomBuilder(context, bloomFilter) : undefined
  }

  get heldBytes(): number {
    const open = this.#values.plainLength + 4 * this.#slots * this.#levels.length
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

  /** Takes some rows of a batch. An error's row is one of that batch. */
  append(rows: LeafRows, { start, end }: Span): void {
    const { pageRows, pageBytes } = this.#context.limits
    try {
      while (start < end) {
        const wanted = Math.min(end, start + Math.max(pageRows - this.#rows, 1))
        const fitting = rows.endWithin({ start, end: wanted }, pageBytes - this.#openBytes)
        this.#add(rows, { start, end: fitting })
        if (fitting < wanted || this.#rows >= pageRows || this.#openBytes >= pageBytes) this.#endPage()
        start = fitting
      }
    } catch (error) {
      throw locate(error, { column: formatPath(namesOf(this.#leaf.chain)) })
    }
  }

  /** Ends the chunk, and starts the next. */
  finish(): EncodedChunk {
    if (this.#rows > 0) this.#endPage()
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
    return this.#values.plainLength + this.#slots - this.#values.count
  }

  #add(rows: LeafRows, span: Span): void {
    const shredded = this.#shredder.shred(this.#leaf, rows, span)
    const [held, added] = [4 * this.#slots, 4 * shredded.slots]
    for (const { kind, region } of this.#levels) {
      this.#context.arena.copy(region.reserve(held + added, held) + held, shredded[kind], added)
    }
    this.#appender.append(rows, shredded)
    this.#slots += shredded.slots
    this.#rows += span.end - span.start
  }

  #endPage(): void {
    const values = this.#values
    this.#ended.push({ ...pageStatistics(values, this.#slots, this.#leaf, this.#context), rows: this.#rows })
    this.#bloom?.add(values)
    const spatial = this.#leaf.options.statistics !== false && spatialOf(this.#leaf.type)
    if (spatial) this.#geometries ??= new GeoStatistics(spatial.edges)
    this.#geometries?.add(values, this.#context.arena)
    const head = { slots: this.#slots, levels: this.#encodeLevels() }
    const isVersion2 = this.#context.limits.pageVersion === 2
    this.#pages.add(isVersion2 ? asVersion2(head, this.#rows, this.#slots - values.count) : head, values)
    values.clear()
    this.#rows = 0
    this.#slots = 0
  }

  #encodeLevels(): Uint8Array {
    const context = this.#context
    const start = context.body.reserve(this.#levels.length * (5 * this.#slots + 64))
    const end = this.#levels.reduce(
      (at: Address, { region, maximum }) =>
        at + encodePrefixedHybrid(region.address, this.#slots, maximum, at, context),
      start,
    )
    return context.arena.copyOut(Uint8Array, start, end - start)
  }
}
