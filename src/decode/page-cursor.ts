import { CorruptFileError } from '../base/errors.js'
import { dataPageOf } from '../format/page-header.js'
import type { DataPageV1, DataPageV2 } from '../format/parquet-thrift.js'
import type { StoredColumn } from '../schema/stored-field.js'
import type { Region } from '../wasm/arena.js'
import { type Address, DECODER_STATE_BYTES } from '../wasm/kernels.js'
import type { DecodeContext } from './context.js'
import { decodeDictionary } from './dictionary.js'
import { type ChunkState, openValues } from './encodings/choose.js'
import type { PreviousValue } from './encodings/delta.js'
import { inSteps, type ValueDecoder } from './encodings/value-decoder.js'
import { LEVEL_BYTES, LevelDecoder } from './level-decoder.js'
import { PageUnpacker } from './page-bytes.js'
import type { PageBytes } from './page-stream.js'
import type { Decoding, Page, PageSupply } from './page-supply.js'
import type { Dictionary, ValueBuffer } from './value-buffers.js'

/** How many repetition levels are decoded ahead, to find where rows end. */
const LOOKAHEAD_SLOTS = 4096

/** The next slots of the current page, and how many rows start in them. */
export interface SlotRun {
  readonly slots: number
  readonly rows: number
}

/** A position in a column chunk: a page, and a slot in it. It does the least work that its moves allow. */
export class PageCursor implements ChunkState {
  readonly physicalType: StoredColumn['physicalType']
  readonly bitLength: number | undefined
  readonly out: ValueBuffer
  readonly previous: PreviousValue
  readonly state: Address
  /** The data page being read. */
  page: Page | undefined
  slotsLeft = 0

  readonly #context: DecodeContext
  readonly #column: StoredColumn
  readonly #supply: PageSupply
  readonly #skipsValues: boolean
  readonly #maxDefinition: number
  readonly #repetition: LevelDecoder | undefined
  readonly #definition: LevelDecoder | undefined
  readonly #unpacker: PageUnpacker
  readonly #lookahead: Region
  #dictionaryPage: Page | undefined
  #dictionary: Dictionary | undefined
  /** The decoded repetition levels that have yet to be passed. */
  #ahead: Address = 0
  #aheadSlots = 0
  /** A version 2 page's values stay compressed until one is wanted. */
  #valueBytes: PageBytes | undefined
  #values: ValueDecoder | undefined
  #valuesToSkip = 0

  constructor(
    context: DecodeContext,
    column: StoredColumn,
    maxDefinition: number,
    supply: PageSupply,
    out: ValueBuffer,
    skipsValues: boolean,
  ) {
    const { workspace } = context
    const maxRepetition = column.elementLevels.length
    this.physicalType = column.physicalType
    this.bitLength = column.bitLength
    this.out = out
    this.previous = { region: workspace.region(), length: 0 }
    this.#context = context
    this.#column = column
    this.#supply = supply
    this.#skipsValues = skipsValues
    this.#maxDefinition = maxDefinition
    this.#repetition = maxRepetition > 0 ? new LevelDecoder(context, 'repetition', maxRepetition) : undefined
    this.#definition = maxDefinition > 0 ? new LevelDecoder(context, 'definition', maxDefinition) : undefined
    this.#unpacker = new PageUnpacker(context, workspace.region(), column.physicalType !== 'BOOLEAN')
    this.#lookahead = workspace.region()
    this.state = workspace.region().reserve(2 * DECODER_STATE_BYTES)
  }

  dictionary(): Dictionary {
    if (this.#dictionaryPage) this.#dictionary = decodeDictionary(this.#dictionaryPage, this.#column, this.#context)
    this.#dictionaryPage = undefined
    if (!this.#dictionary) throw new CorruptFileError('the page refers to a dictionary, but the chunk has none')
    return this.#dictionary
  }

  /** Before any data page, fetches the dictionary alone. Undefined if the chunk has none. */
  *fetchDictionary(): Decoding<Dictionary | undefined> {
    while (!this.#dictionaryPage && !this.#dictionary) {
      const page = this.#supply.dictionary()
      if (page === 'end') return undefined
      if (page === 'pending') yield this.#supply
      else this.#dictionaryPage = page
    }
    return this.dictionary()
  }

  /** Whether the rest of the page may be left undecoded. */
  get mayAbandonPage(): boolean {
    if (this.#skipsValues) return true
    return !(this.#context.options.quirks.prefixesCrossPages && this.#details()?.encoding === 'DELTA_BYTE_ARRAY')
  }

  /** Moves to the next page that has slots, and that is not known to end before `row`. False at the chunk's end. */
  *nextPage(row: number): Decoding<boolean> {
    if (!this.mayAbandonPage && this.#valuesToSkip > 0) this.#catchUp()
    this.page = undefined
    this.slotsLeft = 0
    for (;;) {
      const page = this.#supply.next(row)
      if (page === 'end') return false
      if (page === 'pending') yield this.#supply
      else if (page.header.type === 'DICTIONARY_PAGE') {
        if (this.#dictionaryPage || this.#dictionary)
          throw new CorruptFileError('the chunk has a second dictionary page')
        this.#dictionaryPage = page
      } else if (dataPageOf(page.header)?.numValues) {
        this.#open(page)
        return true
      }
    }
  }

  /** The next slots of this page, up to where a row starts after `rows` others have. */
  measure(rows: number): SlotRun {
    if (!this.#repetition) {
      const slots = Math.min(rows, this.slotsLeft)
      return { slots, rows: slots }
    }
    if (this.#aheadSlots === 0) {
      this.#aheadSlots = Math.min(this.slotsLeft, LOOKAHEAD_SLOTS)
      this.#ahead = this.#lookahead.reserve(this.#aheadSlots * LEVEL_BYTES)
      this.#repetition.read(this.#ahead, this.#aheadSlots, 0)
    }
    const { kernels } = this.#context
    const slots = kernels.findRowStart(this.#ahead, this.#aheadSlots, rows)
    return { slots, rows: kernels.countLevel(this.#ahead, slots, 0, this.#column.elementLevels.length) }
  }

  /** Decodes measured slots: their levels to the two addresses, and their values to the buffer. Returns how many have a value. */
  read(slots: number, repetition: Address, definition: Address): number {
    if (this.#repetition) this.#context.workspace.copy(repetition, this.#ahead, slots * LEVEL_BYTES)
    const values = this.#definition?.read(definition, slots, this.#maxDefinition) ?? slots
    this.#readValues(values, slots)
    return values
  }

  /** Outside lists, decodes the values of measured slots if each is known to have one without a look at its level. */
  readIfDefined(slots: number): boolean {
    if (this.#definition && !this.#definition.passIfMaximal(slots)) return false
    this.#readValues(slots, slots)
    return true
  }

  /** Passes over measured slots. Their values are only counted, until one after them is wanted. */
  skip(slots: number): void {
    const definition = this.#definition
    const [discard] = this.#context.scratch
    if (!definition || definition.passIfMaximal(slots)) this.#valuesToSkip += slots
    else {
      inSteps(slots, step => {
        this.#valuesToSkip += definition.read(discard.reserve(step * LEVEL_BYTES), step, this.#maxDefinition)
      })
    }
    this.#pass(slots)
  }

  #readValues(values: number, slots: number): void {
    this.#pass(slots)
    if (this.#skipsValues) return
    if (values > 0) this.#catchUp().read(values)
    if (this.slotsLeft === 0) this.#valueBytes?.finish()
  }

  #pass(slots: number): void {
    this.slotsLeft -= slots
    if (!this.#repetition) return
    this.#ahead += slots * LEVEL_BYTES
    this.#aheadSlots -= slots
  }

  #details(): DataPageV1 | DataPageV2 | undefined {
    return this.page && dataPageOf(this.page.header)
  }

  #open(page: Page): void {
    this.page = page
    const details = this.#details() as DataPageV1 | DataPageV2
    this.slotsLeft = details.numValues
    this.#aheadSlots = 0
    this.#valueBytes = undefined
    this.#values = undefined
    this.#valuesToSkip = 0
    if (!this.#context.options.quirks.prefixesCrossPages) this.previous.length = 0
    this.#context.options.onPageRead()

    if ('definitionLevelsByteLength' in details) {
      const levels = this.#unpacker.loadV2Levels(page, details)
      this.#repetition?.openRuns(levels, details.repetitionLevelsByteLength)
      this.#definition?.openRuns(levels + details.repetitionLevelsByteLength, details.definitionLevelsByteLength)
    } else {
      this.#valueBytes = this.#unpacker.unpack(page)
      this.#repetition?.openV1(this.#valueBytes, details.repetitionLevelEncoding, details.numValues)
      this.#definition?.openV1(this.#valueBytes, details.definitionLevelEncoding, details.numValues)
    }
  }

  /** The page's value decoder, at the cursor's position. A page of nulls never needs one, and may have no bytes for it. */
  #catchUp(): ValueDecoder {
    if (!this.#values) {
      const details = this.#details() as DataPageV1 | DataPageV2
      this.#valueBytes ??= this.#unpacker.unpackV2Values(this.page as Page, details as DataPageV2)
      this.#values = openValues(details.encoding, this.#valueBytes, this.#context, this)
    }
    if (this.#valuesToSkip > 0) this.#values.skip(this.#valuesToSkip)
    this.#valuesToSkip = 0
    return this.#values
  }
}
