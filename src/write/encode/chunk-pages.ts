// Chooses how one chunk's values are encoded.

import type { Address } from '../../wasm/kernels.js'
import type { Leaf } from '../schema/leaves.js'
import type { EncodeContext } from './context.js'
import { Dictionary } from './dictionary.js'
import { offersFor, type ValueEncoding } from './encodings.js'
import {
  compressed,
  dictionaryPage,
  indexPage,
  type Page,
  type PageHead,
  queued,
  type RawPage,
  valuePage,
} from './page.js'
import type { PageValues } from './page-values.js'
import type { Values } from './values.js'

/** An encoding that is slower to read must be this much of the size, or less. */
const WORTHWHILE = 0.85
/** A dictionary may be this much larger than the alternative, since it also speeds up filters. */
const DICTIONARY_MARGIN = 1.1
/** A dictionary is kept without comparing sizes if it has this many values for each entry. */
const SURE_REPEATS = 16
/** A first page with so few repeats promises more entries than a dictionary may have. */
const HOPELESSLY_DISTINCT = 0.98
/** So does a dictionary that grows nearly as fast as its values do, from at least so many of them. */
const STEADY_GROWTH = 0.975
const LEAST_GROWN_VALUES = 16_384
/** About the size of a page's header. */
const HEADER_BYTES = 26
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
  /** The size of the dictionary at its end. */
  readonly entryCount: number
  /** Present if it has been compressed, for its size. */
  readonly page: Page | undefined
}

/** What the held pages take in memory, and would take in the file with a dictionary and as PLAIN. */
interface HeldBytes {
  memory: number
  stored: number
  plain: number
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
 * and if it never does they are encoded again without it. No choice depends on a page that waits to be compressed, so
 * that the file is the same on any number of threads.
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
  #keptBytes = 0
  #heldBytes: HeldBytes = { memory: 0, stored: 0, plain: 0 }
  /** Stored bytes for each byte of the latest held page that was compressed. */
  #indexRatio = 1
  /** The same for the entries that the first page brought. Without their repeats, they compress less well than it does. */
  #entryRatio = 1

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

  /** Pages count as they are before compression. */
  get heldBytes(): number {
    return this.#keptBytes + this.#heldBytes.memory + (this.#isShared ? 0 : this.#dictionary.heldBytes)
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
  add(head: PageHead, values: PageValues): void {
    if (this.#isOversized) {
      this.#isShared = this.#isOversized = false
      this.#dictionary.clear()
    }
    this.#valueCount += values.count
    if (this.#state === 'direct') this.keep(this.#direct(head, values.flatten()))
    else this.#addIndexed(head, values)
  }

  #addIndexed(head: PageHead, values: PageValues): void {
    const context = this.#context
    const { entries } = this.#dictionary
    const { count } = values
    const entryIds = context.ids.reserve(4 * values.entries.count)
    this.#dictionary.intern(values.entries, entryIds)
    const ids = values.idsOfValues(entryIds, context.scratch[0])
    // A page of nulls says nothing about the values to come, and not every reader takes an empty dictionary.
    const isSure = entries.count > 0 && (this.#isForced || (!this.#trial && entries.count * SURE_REPEATS <= count))
    if (isSure && this.#state === 'undecided') this.#accept()
    if (this.#state === 'dictionary') this.keep(queued(context, indexPage(context, head, ids, count, entries.count)))
    else {
      this.#hold(head, ids, values)
      if (entries.count > 0) this.#judge(head, values)
    }
    const mostBytes = this.#isShared ? MAX_SHARED_BYTES : MAX_DICTIONARY_PAGES * this.#context.limits.pageBytes
    if (entries.plainLength <= mostBytes) return
    this.#isShared = false
    this.endDictionary(values)
  }

  /** Ends the chunk, and starts the next. `spare` is overwritten. */
  finish(spare: PageValues): { dictionary: Page | undefined; pages: Page[] } {
    this.endDictionary(spare)
    const { entries } = this.#dictionary
    const chunk = {
      dictionary: entries.count > 0 ? queued(this.#context, dictionaryPage(this.#context, entries)) : undefined,
      pages: this.#pages,
    }
    this.#state = this.#firstState
    this.#pages = []
    this.#trial = undefined
    this.#keptBytes = 0
    this.hasPlainChunk ||= !chunk.dictionary
    if (!this.#isShared) this.#dictionary.clear()
    this.#isOversized =
      !this.isOrdered && entries.count > this.#valueCount && entries.plainLength > MAX_SPARSE_SHARED_BYTES
    this.#valueCount = 0
    return chunk
  }

  keep(page: Page): void {
    this.#pages.push(page)
    this.#keptBytes += HEADER_BYTES + page.head.levels.length + page.length
  }

  /** Adds nothing more to the dictionary, and drops it if no page has come to rely on it. `spare` is overwritten. */
  endDictionary(spare: PageValues): void {
    this.#state = 'direct'
    if (this.#held.length === 0) return
    for (const { head, ids } of this.#release()) {
      spare.clear()
      spare.entries.appendPicked(this.#dictionary.entries, this.#context.ids.loadArray(ids), ids.length)
      this.keep(this.#direct(head, spare.entries))
    }
    this.#dictionary.clear()
  }

  /** Only the first, second, fourth, eighth… are compressed, and each stands for those after it. */
  #hold(head: PageHead, address: Address, { count, plainLength }: PageValues): void {
    const context = this.#context
    const entryCount = this.#dictionary.entries.count
    const ids = context.arena.copyOut(Uint32Array, address, count)
    const raw = indexPage(context, head, address, count, entryCount)
    const { length } = raw.bytes
    const isSampled = (this.#held.length & (this.#held.length + 1)) === 0 || !this.#trial
    const page = isSampled ? compressed(context, raw) : undefined
    if (page) this.#indexRatio = page.size / length
    this.#held.push({ head, ids, entryCount, page })
    const bytes = this.#heldBytes
    bytes.memory += HEADER_BYTES + ids.byteLength + head.levels.length + (page?.size ?? 0)
    bytes.stored += HEADER_BYTES + length * this.#indexRatio
    bytes.plain += plainLength
  }

  #release(): HeldPage[] {
    this.#heldBytes = { memory: 0, stored: 0, plain: 0 }
    return this.#held.splice(0)
  }

  #judge(head: PageHead, values: PageValues): void {
    const { entries } = this.#dictionary
    const isFirst = !this.#trial
    this.#trial ??= this.#try(head, values.flatten())
    const isDistinct = entries.count > HOPELESSLY_DISTINCT * values.count
    if (isFirst) this.#entryRatio = isDistinct ? this.#trial.plainRatio : this.#tryEntries()
    const { stored, plain } = this.#heldBytes
    const withDictionary = stored + entries.plainLength * this.#entryRatio
    const isHopeless = isFirst ? values.count >= 1000 && isDistinct : this.#growsSteadily()
    // Numbers that seldom repeat are read no sooner by way of a dictionary, whose ids also grow wider than they are so far.
    const margin = entries.width > 0 && 4 * entries.count > this.#valueCount ? WORTHWHILE : DICTIONARY_MARGIN
    if (withDictionary <= margin * plain * this.#trial.ratio) this.#accept()
    else if (isHopeless) this.endDictionary(values)
  }

  /** Whether the later half of the values has brought about as many entries as the earlier. It looks as the pages double. */
  #growsSteadily(): boolean {
    const { length } = this.#held
    if ((length & (length - 1)) !== 0) return false
    const earlier = this.#held.slice(0, length >> 1)
    const count = earlier.reduce((sum, { ids }) => sum + ids.length, 0)
    if (count < LEAST_GROWN_VALUES) return false
    const growth = this.#dictionary.entries.count / earlier[earlier.length - 1].entryCount
    return growth > (STEADY_GROWTH * this.#valueCount) / count
  }

  #accept(): void {
    const context = this.#context
    this.#state = 'dictionary'
    for (const { head, ids, entryCount, page } of this.#release()) {
      const rebuilt = (): RawPage => indexPage(context, head, context.ids.loadArray(ids), ids.length, entryCount)
      this.keep(page ?? queued(context, rebuilt()))
    }
  }

  #direct(head: PageHead, values: Values): Page {
    if (values.count > 0 && this.#offers.length > 1) this.#trial ??= this.#try(head, values)
    if (this.#trial?.head === head) return this.#trial.page
    return queued(this.#context, valuePage(this.#context, head, values, this.#trial?.encoding ?? this.#offers[0]))
  }

  #try(head: PageHead, values: Values): Trial {
    const context = this.#context
    const tried = this.#offers.map(encoding => ({
      encoding,
      page: compressed(context, valuePage(context, head, values, encoding)),
    }))
    const best = tried.reduce((a, b) => (b.page.size <= WORTHWHILE * a.page.size ? b : a))
    const [ratio, plainRatio] = [best, tried[0]].map(({ page }) => (HEADER_BYTES + page.size) / values.plainLength)
    return { ...best, head, ratio, plainRatio }
  }

  #tryEntries(): number {
    const { entries } = this.#dictionary
    return compressed(this.#context, dictionaryPage(this.#context, entries)).size / entries.plainLength
  }
}
