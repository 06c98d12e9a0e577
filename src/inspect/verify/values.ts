// All that is done with a chunk's values once they are decoded.

import { KeySpace } from '../../expr/key-space.js'
import type { Key } from '../../expr/keys.js'
import { spatialOf } from '../../schema/field.js'
import { converterFor } from '../../vector/convert.js'
import { flatten } from '../../vector/take.js'
import type { Converter, Vector } from '../../vector/vector.js'
import type { Workspace } from '../../wasm/workspace.js'
import type { Chunk } from '../chunk.js'
import type { Entries, EntrySpace } from '../entries.js'
import type { Leaf } from '../files.js'
import { BloomCheck } from './bloom.js'
import { type Observed, showKey } from './claims.js'
import { GeometryCheck } from './geometries.js'

/** Holds a row group's claim to be sorted against the first column that it names. Nulls and NaN may lie anywhere. */
class SortCheck {
  fault: string | undefined
  readonly #leaf: Leaf
  readonly #isDescending: boolean
  #last: Key | undefined

  /** Undefined unless the chunk is of that column. */
  static for({ file, rowGroup, leaf }: Chunk): SortCheck | undefined {
    const [first] = file.parquet.metadata.rowGroups[rowGroup].sortingColumns ?? []
    const { index, elementLevels, hasKnownOrder } = leaf.column
    const applies = first?.columnIdx === index && elementLevels.length === 0 && hasKnownOrder
    return applies ? new SortCheck(leaf, first.descending ?? false) : undefined
  }

  private constructor(leaf: Leaf, isDescending: boolean) {
    this.#leaf = leaf
    this.#isDescending = isDescending
  }

  /** There must be an entry for each row. */
  add({ space, keys, offsets, weights, count, nan, keyAt }: Entries): void {
    const found = space.results.reserve(16)
    space.kernels.findDisorder(keys, offsets, weights, count, nan, this.#isDescending ? -1 : 1, found)
    for (const index of space.integers(found, 3)) if (index >= 0) this.#follow(keyAt(index))
  }

  #follow(key: Key): void {
    const last = this.#last ?? key
    this.#last = key
    if (this.fault || !(this.#isDescending ? key > last : key < last)) return
    const [before, after] = [last, key].map(one => showKey(one, this.#leaf))
    const order = this.#isDescending ? 'descending' : 'ascending'
    this.fault = `the footer says that the rows are in its ${order} order, but ${after} follows ${before}`
  }
}

/** Decoding alone does not show that a value of these is valid. */
const CONVERTED_KINDS = ['string', 'json', 'time']

const isAscii = ({ space, keys, offsets, byteLength }: Entries): boolean =>
  offsets !== 0 && space.kernels.isAscii(keys, byteLength) !== 0

export class ValueChecks {
  readonly #leaf: Leaf
  readonly #space: EntrySpace
  readonly #keySpace: KeySpace
  readonly #convert: Converter | undefined
  readonly #geometries: GeometryCheck | undefined
  #bloom: BloomCheck | undefined
  readonly #sorting: SortCheck | undefined

  constructor(chunk: Chunk, space: EntrySpace, workspace: Workspace, bloomBits: Uint8Array | undefined) {
    const { field, column } = chunk.leaf
    this.#leaf = chunk.leaf
    this.#space = space
    this.#keySpace = new KeySpace(workspace)
    if (CONVERTED_KINDS.includes(field.type.kind)) this.#convert = converterFor(field, {}, column.path.slice(0, -1))
    const spatial = spatialOf(field.type)
    if (spatial) this.#geometries = new GeometryCheck(spatial, chunk.stored.metaData?.geospatialStatistics)
    this.#bloom = bloomBits && new BloomCheck(bloomBits, chunk.leaf, space)
    this.#sorting = SortCheck.for(chunk)
  }

  get faults(): string[] {
    const missing = this.#bloom?.missing
    const denial =
      missing === undefined ? undefined : `the Bloom filter lacks the value ${showKey(missing, this.#leaf)}`
    return [this.#geometries?.fault, denial, this.#sorting?.fault].filter(fault => fault !== undefined)
  }

  /** For a dictionary that holds every value: if the Bloom filter has all its entries, no row need be probed. */
  noteWholeDictionary(dictionary: Vector): void {
    const entries = this.#bloom && this.#space.load(dictionary, this.#leaf.field, this.#keySpace)
    if (entries && this.#bloom?.firstDenied(entries) === undefined) this.#bloom = undefined
  }

  /** Throws for a value that is none of its type. */
  add(vector: Vector, observed: Observed): void {
    const { field } = this.#leaf
    observed.values += vector.length - vector.nullCount
    observed.nulls += vector.nullCount
    const entries = this.#space.load(this.#sorting ? flatten(vector, field) : vector, field, this.#keySpace)
    if (!entries) return
    if (this.#convert && !isAscii(entries)) this.#convert(vector, 0, vector.length)
    observed.extremes.add(entries)
    this.#geometries?.add(entries)
    this.#bloom?.add(entries)
    this.#sorting?.add(entries)
  }
}
