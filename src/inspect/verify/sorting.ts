import type { Key } from '../../expr/keys.js'
import type { Chunk } from '../chunk.js'
import type { Entries } from '../entries.js'
import type { Leaf } from '../files.js'
import { showKey } from './claims.js'

/** Holds a row group's claim to be sorted against the first column that it names. Nulls and NaN may lie anywhere. */
export class SortCheck {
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
