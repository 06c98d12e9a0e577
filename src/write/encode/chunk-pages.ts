// Chooses how one chunk's values are encoded.

import type { Leaf } from '../schema/leaves.js'
import type { EncodeContext } from './context.js'
import { Dictionary } from './dictionary.js'
import { offersFor, type ValueEncoding } from './encodings.js'
import { dictionaryPage, indexPage, type Page, type PageHead, storedLength, valuePage } from './page.js'
import type { Values } from './values.js'

/** An encoding that is slower to read must be this much of the size, or less. */
const WORTHWHILE = 0.85
/** A dictionary may be this much larger than the alternative, since it also speeds up filters. */
const DICTIONARY_MARGIN = 1.1
/** A dictionary is kept without comparing sizes if it has this many values for each entry. */
const SURE_REPEATS = 16
/** A first page with so few repeats promises more entries than a dictionary may have. */
const HOPELESSLY_DISTINCT = 0.98
const MAX_DICTIONARY_PAGES = 2
/** Every row group repeats a categorical's dictionary. Past this size, each gets one of its own values instead. */
const MAX_SHARED_BYTES = 32 << 20
/** The same for an unordered one that has more entries than a row group has values, where it would outweigh the data. */
const MAX_SPARSE_SHARED_BYTES = 64 << 10

type State = 'undecided' | 'dictionary' | 'direct'

/** A page whose encoding is still open. */
interface HeldPage {
  readonly head: PageHead
  readonly ids: Uint32Array
  readonly page: Page
}

/** What the first page took without a dictionary. */
interface Trial {
  readonly encoding: ValueEncoding
  readonly head: PageHead
  readonly page: Page
  /** Stored bytes for each byte of PLAIN values, in the best encoding and in PLAIN itself. */
  readonly ratio: number
  readonly plainRatio: number
}

/**
 * A dictionary pays off over many pages, so one page cannot judge it. Until it has paid, pages are held with their ids,
 * and if it never does they are encoded again without it.
 *
 * A categorical always has a dictionary, which goes on from one chunk to the next: fastparquet reads all of a file's
 * indices by its last dictionary.
 */
export class ChunkPages {
  readonly #context: EncodeContext
  readonly #offers: readonly ValueEncoding[]
  readonly #firstState: State
  readonly #isForced: boolean
  readonly #dictionary: Dictionary
  #state: State
  #isShared: boolean
  /** Whether a chunk has ended without a dictionary, as one of only nulls does. */
  hasPlainChunk = false
  /** Whether the order of a categorical's dictionary has meaning. */
  isOrdered = false
  /** Whether the last chunk's dictionary is too large to repeat. */
  #isOversized = false
  #valueCount = 0
  #pages: Page[] = []
  #held: HeldPage[] = []
  #trial: Trial | undefined
  #bytes = { stored: 0, heldIds: 0, heldStored: 0, heldPlain: 0 }

  constructor(context: EncodeContext, { column, isCategorical, options: { encoding = 'auto' } }: Leaf) {
    const offers = offersFor(column)
    this.#context = context
    // pyarrow cannot read deltas into a categorical.
    this.#offers = offers[isCategorical ? 'dictionary' : encoding] as readonly ValueEncoding[]
    this.#isForced = isCategorical || encoding === 'dictionary'
    this.#isShared = isCategorical
    const mayChoose = encoding === 'auto' || encoding === 'smallest'
    this.#firstState = this.#isForced || (mayChoose && offers.dictionary) ? 'undecided' : 'direct'
    this.#state = this.#firstState
    this.#dictionary = new Dictionary(context, column.width)
  }

  get heldBytes(): number {
    const { stored, heldIds, heldStored } = this.#bytes
    return stored + heldIds + heldStored + (this.#isShared ? 0 : this.#dictionary.heldBytes)
  }

  /** The size of a categorical's dictionary, for as long as all chunks share it. */
  get sharedEntries(): number | undefined {
    return this.#isShared ? this.#dictionary.entries.count : undefined
  }

  /** Adds values to a categorical's dictionary, though no row may use them. Gives their ids. */
  declare(values: Values): Uint32Array {
    if (!this.#isShared || this.#dictionary.entries.plainLength > MAX_SHARED_BYTES) return new Uint32Array(0)
    const ids = this.#context.ids.reserve(4 * values.count)
    this.#dictionary.intern(values, ids)
    return this.#context.arena.copyOut(Uint32Array, ids, values.count)
  }

  /** Leaves `values` with other contents. */
  add(head: PageHead, values: Values): void {
    if (this.#isOversized) {
      this.#isShared = this.#isOversized = false
      this.#dictionary.clear()
    }
    this.#valueCount += values.count
    if (this.#state === 'direct') this.#keep(this.#direct(head, values))
    else this.#addIndexed(head, values)
  }

  #addIndexed(head: PageHead, values: Values): void {
    const { entries } = this.#dictionary
    // A page of nulls says nothing about the values to come, and not every reader takes an empty dictionary.
    const isBlank = values.count === 0 && entries.count === 0
    const ids = this.#context.ids.reserve(4 * values.count)
    this.#dictionary.intern(values, ids)
    const page = indexPage(this.#context, head, ids, values.count, entries.count)
    if (this.#state === 'dictionary') this.#keep(page)
    else {
      this.#hold({ head, ids: this.#context.arena.copyOut(Uint32Array, ids, values.count), page }, values)
      if (!isBlank) this.#judge(head, values)
    }
    const mostBytes = this.#isShared ? MAX_SHARED_BYTES : MAX_DICTIONARY_PAGES * this.#context.limits.pageBytes
    if (entries.plainLength <= mostBytes) return
    this.#isShared = false
    this.#giveUp(values)
  }

  /** Ends the chunk, and starts the next. `spare` is overwritten. */
  finish(spare: Values): { dictionary: Page | undefined; pages: Page[] } {
    this.#giveUp(spare)
    const { entries } = this.#dictionary
    const chunk = {
      dictionary: entries.count > 0 ? dictionaryPage(this.#context, entries) : undefined,
      pages: this.#pages,
    }
    this.#state = this.#firstState
    this.#pages = []
    this.#trial = undefined
    this.#bytes.stored = 0
    this.hasPlainChunk ||= !chunk.dictionary
    if (!this.#isShared) this.#dictionary.clear()
    this.#isOversized =
      !this.isOrdered && entries.count > this.#valueCount && entries.plainLength > MAX_SPARSE_SHARED_BYTES
    this.#valueCount = 0
    return chunk
  }

  #keep(page: Page): void {
    this.#pages.push(page)
    this.#bytes.stored += storedLength(page)
  }

  #hold(held: HeldPage, values: Values): void {
    this.#held.push(held)
    this.#bytes.heldIds += held.ids.byteLength + held.head.levels.length
    this.#bytes.heldStored += storedLength(held.page)
    this.#bytes.heldPlain += values.plainLength
  }

  #release(): HeldPage[] {
    Object.assign(this.#bytes, { heldIds: 0, heldStored: 0, heldPlain: 0 })
    return this.#held.splice(0)
  }

  #judge(head: PageHead, values: Values): void {
    const { entries } = this.#dictionary
    const isFirst = !this.#trial
    if (!this.#isForced && (!isFirst || entries.count * SURE_REPEATS > values.count)) {
      this.#trial ??= this.#try(head, values)
      const { heldStored, heldPlain } = this.#bytes
      const withDictionary = heldStored + entries.plainLength * this.#trial.plainRatio
      if (withDictionary > DICTIONARY_MARGIN * heldPlain * this.#trial.ratio) {
        if (isFirst && values.count >= 1000 && entries.count > HOPELESSLY_DISTINCT * values.count) this.#giveUp(values)
        return
      }
    }
    this.#accept()
  }

  #accept(): void {
    this.#state = 'dictionary'
    for (const { page } of this.#release()) this.#keep(page)
  }

  /** Adds nothing more to the dictionary, and drops it if no page has come to rely on it. */
  #giveUp(spare: Values): void {
    this.#state = 'direct'
    if (this.#held.length === 0) return
    for (const { head, ids } of this.#release()) {
      spare.clear()
      spare.appendPicked(this.#dictionary.entries, this.#context.ids.loadArray(ids), ids.length)
      this.#keep(this.#direct(head, spare))
    }
    this.#dictionary.clear()
  }

  #direct(head: PageHead, values: Values): Page {
    if (values.count > 0) this.#trial ??= this.#try(head, values)
    if (this.#trial?.head === head) return this.#trial.page
    return valuePage(this.#context, head, values, this.#trial?.encoding ?? this.#offers[0])
  }

  #try(head: PageHead, values: Values): Trial {
    const tried = this.#offers.map(encoding => ({ encoding, page: valuePage(this.#context, head, values, encoding) }))
    const best = tried.reduce((a, b) => (b.page.body.length <= WORTHWHILE * a.page.body.length ? b : a))
    const [ratio, plainRatio] = [best, tried[0]].map(({ page }) => storedLength(page) / values.plainLength)
    return { ...best, head, ratio, plainRatio }
  }
}
