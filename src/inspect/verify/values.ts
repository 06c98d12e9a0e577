// All that is done with a chunk's values once they are decoded.

import { KeySpace } from '../../expr/key-space.js'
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
import { SortCheck } from './sorting.js'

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
