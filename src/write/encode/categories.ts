// A categorical column's dictionary, which readers take for its list of categories.

import { bytesOf } from '../../base/bytes.js'
import type { ArrowDetails } from '../../schema/arrow-details.js'
import { enumCategoriesOf } from '../../vector/categories.js'
import type { BytesVector, Vector } from '../../vector/vector.js'
import type { WrittenCategories } from '../options.js'
import type { ChunkPages } from './chunk-pages.js'
import type { EncodeContext } from './context.js'
import { Values } from './values.js'

/**
 * Puts the categories that the source declares into the dictionary first, so that they keep their order. Where rows may
 * have been left out it declares none, since they would give those rows' values away.
 */
export class Categories {
  readonly #context: EncodeContext
  readonly #pages: ChunkPages
  readonly #spare: Values
  readonly #followsSource: boolean
  #latest: BytesVector | undefined
  #declared = 0
  #isInOrder: boolean

  constructor(context: EncodeContext, pages: ChunkPages, details: ArrowDetails, path: string) {
    this.#context = context
    this.#pages = pages
    this.#spare = new Values(context.arena, 0)
    const { rowsKept, sortedCategories } = context.source
    const listed = rowsKept !== 'some' && enumCategoriesOf(details)
    const declared = listed ? [listed] : details.dictionary && sortedCategories?.get(path)
    this.#isInOrder = rowsKept === 'all' || Boolean(declared)
    this.#followsSource = rowsKept === 'all' && !listed && details.dictionary !== undefined
    pages.isOrdered = this.#isInOrder && Boolean(listed || details.dictionary?.ordered)
    for (const categories of declared ?? []) this.#declare(categories)
  }

  get written(): WrittenCategories {
    const { sharedEntries, hasPlainChunk } = this.#pages
    return {
      count: hasPlainChunk ? undefined : sharedEntries,
      isAsDeclared: this.#isInOrder && sharedEntries === this.#declared,
    }
  }

  observe(vector: Vector): void {
    if (this.#followsSource && vector.kind === 'dictionary' && vector.dictionary !== this.#latest)
      this.#declare(vector.dictionary)
  }

  #declare(categories: BytesVector): void {
    const { offsets, values, length } = categories
    const { arena } = this.#context
    const spare = this.#spare
    this.#latest = categories
    spare.clear()
    const [bytesAt, offsetsAt] = [spare.reserveBytes(offsets[length]), spare.reserveOffsets(length)]
    arena.bytes.set(values.subarray(0, offsets[length]), bytesAt)
    arena.bytes.set(bytesOf(offsets.subarray(0, length + 1)), offsetsAt)
    spare.grow(length, offsets[length])
    const before = this.#pages.sharedEntries ?? 0
    const ids = this.#pages.declare(spare)
    this.#declared += (this.#pages.sharedEntries ?? 0) - before
    this.#isInOrder &&= ids.every((id, i) => i === 0 || id > ids[i - 1])
  }
}
