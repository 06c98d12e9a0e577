// The values of the page that is being filled.

import type { BytesVector } from '../../vector/vector.js'
import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { EncodeContext } from './context.js'
import { Values } from './values.js'

/** The dictionary of the latest batch. The batches of a chunk share theirs, so it is copied in once. */
interface Source {
  dictionary?: BytesVector
  readonly bytes: Region
  readonly offsets: Region
  /** As `renumberIndices` keeps them. Those up to `base` belong to earlier pages. */
  readonly numbers: Region
  base: number
}

/** Past this, the numbers of a source's entries start again, so that they never overflow. */
const MAX_BASE = 2 ** 30

/**
 * For as long as a page's values come from dictionaries, it holds each entry that it uses once, and an index for each
 * value. Bounds, filters and the file's own dictionary then look only at those entries.
 */
export class PageValues {
  /** Every value at least once, in the order in which they first came. */
  readonly entries: Values
  readonly #context: EncodeContext
  readonly #indices: Region
  readonly #source: Source
  /** Of the values that have indices, which are all or none. */
  #indexed = { count: 0, byteLength: 0 }

  constructor(context: EncodeContext, width: number) {
    const { arena } = context
    this.entries = new Values(arena, width)
    this.#context = context
    this.#indices = arena.region()
    this.#source = { bytes: arena.region(), offsets: arena.region(), numbers: arena.region(), base: 0 }
  }

  get count(): number {
    return this.#indexed.count || this.entries.count
  }

  get plainLength(): number {
    const { count, byteLength } = this.#indexed
    return count > 0 ? byteLength + 4 * count : this.entries.plainLength
  }

  /** Appends the entries of a dictionary that some indices pick. */
  appendIndexed(dictionary: BytesVector, indices: Address, count: number): void {
    const { kernels, scratch } = this.#context
    const { entries } = this
    const source = this.#load(dictionary)
    const indexed = this.#indexed
    if (indexed.count === 0 && entries.count > 0) {
      entries.appendPicked(source, indices, count)
      return
    }

    const work = scratch[1].reserve(4 * count + 4)
    indexed.byteLength += kernels.measureGathered(source.offsets, indices, work, count)
    const target = this.#indices.reserve(4 * (indexed.count + count), 4 * indexed.count) + 4 * indexed.count
    const { numbers, base } = this.#source
    const added = kernels.renumberIndices(indices, count, numbers.address, base, entries.count, target, work)
    entries.appendPicked(source, work, added)
    indexed.count += count
  }

  /** Turns a 32-bit id for each of the entries into one for each value. */
  idsOfValues(entryIds: Address, target: Region): Address {
    const { count } = this.#indexed
    if (count === 0) return entryIds
    this.#context.kernels.gather(entryIds, 4, this.#indices.address, target.reserve(4 * count), count)
    return target.address
  }

  /** Makes `entries` the values themselves, one for one. */
  flatten(): Values {
    const { entries } = this
    const { count } = this.#indexed
    if (count === 0) return entries
    const [bytes, offsets] = [this.#context.scratch[1], this.#context.scratch[2]]
    const from = {
      bytes: bytes.copyOf(entries.bytes, entries.byteLength),
      offsets: offsets.copyOf(entries.offsets, 4 * entries.count + 4),
    }
    this.clear()
    entries.appendPicked(from, this.#indices.address, count)
    return entries
  }

  clear(): void {
    if (this.#indexed.count > 0) this.#source.base += this.entries.count
    if (this.#source.base > MAX_BASE) this.#source.dictionary = undefined
    this.#indexed = { count: 0, byteLength: 0 }
    this.entries.clear()
  }

  #load(dictionary: BytesVector): Pick<Values, 'bytes' | 'offsets'> {
    const source = this.#source
    if (source.dictionary !== dictionary) {
      source.bytes.loadArray(dictionary.values)
      source.offsets.loadArray(dictionary.offsets)
      const numbers = source.numbers.reserve(4 * dictionary.length)
      this.#context.arena.slice(numbers, 4 * dictionary.length).fill(0)
      source.dictionary = dictionary
      source.base = 0
    }
    return { bytes: source.bytes.address, offsets: source.offsets.address }
  }
}
