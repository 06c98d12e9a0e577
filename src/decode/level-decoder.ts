import { CorruptFileError, UnsupportedError } from '../base/errors.js'
import type { Encoding } from '../format/metadata.js'
import type { Region } from '../wasm/arena.js'
import { type Address, DECODER_STATE_BYTES } from '../wasm/kernels.js'
import type { DecodeContext } from './context.js'
import { type PageBytes, PageStream } from './page-stream.js'

export const LEVEL_BYTES = 2

/** Decodes one kind of a column's levels, a page after another. */
export class LevelDecoder {
  readonly #context: DecodeContext
  readonly #kind: 'repetition' | 'definition'
  readonly #maximum: number
  readonly #bitWidth: number
  readonly #state: Address
  /** For levels that a stream would move on from. */
  readonly #copy: Region
  /** Where the current page's levels start, if they are BIT_PACKED. */
  #legacyStart: Address = 0
  #legacyIndex = 0

  constructor(context: DecodeContext, kind: 'repetition' | 'definition', maximum: number) {
    this.#context = context
    this.#kind = kind
    this.#maximum = maximum
    this.#bitWidth = 32 - Math.clz32(maximum)
    this.#state = context.workspace.region().reserve(DECODER_STATE_BYTES)
    this.#copy = context.workspace.region()
  }

  openRuns(start: Address, length: number): void {
    this.#legacyStart = 0
    this.#context.kernels.hybridOpen(this.#state, start, length, this.#bitWidth)
  }

  /** Opens the levels at the start of a version 1 page's bytes, and passes over them there. */
  openV1(page: PageBytes, encoding: Encoding = 'RLE', slots: number): void {
    const isLegacy = encoding === 'BIT_PACKED'
    if (!isLegacy && encoding !== 'RLE') {
      throw new UnsupportedError(`${this.#kind} levels in the encoding ${encoding} are not supported`)
    }
    const used = isLegacy
      ? Math.ceil((slots * this.#bitWidth) / 8)
      : 4 + (page.reach(4) ? this.#context.workspace.view.getUint32(page.start, true) : 0)
    if (!page.reach(used)) throw new CorruptFileError(`${used} bytes of ${this.#kind} levels do not fit the page`)
    const start = page instanceof PageStream ? this.#copy.copyOf(page.start, used) : page.start
    page.pass(used)
    this.#legacyIndex = 0
    if (isLegacy) this.#legacyStart = start
    else this.openRuns(start + 4, used - 4)
  }

  /** Passes over `slots` levels if they are one run of the maximum, as they are where a page has no nulls. */
  passIfMaximal(slots: number): boolean {
    return this.#legacyStart === 0 && this.#context.kernels.hybridPassRun(this.#state, this.#maximum, slots) === 1
  }

  /** Decodes `slots` levels, and returns how many of them equal `counted`. */
  read(target: Address, slots: number, counted: number): number {
    const { kernels } = this.#context
    if (this.#legacyStart !== 0) {
      kernels.unpackLegacyLevels(this.#legacyStart, this.#legacyIndex, this.#bitWidth, target, slots)
      this.#legacyIndex += slots
    } else if (!kernels.hybridRead(this.#state, target, LEVEL_BYTES, slots)) {
      throw new CorruptFileError(`the page's ${this.#kind} levels are damaged, or fewer than its header says`)
    }
    const count = kernels.countLevel(target, slots, counted, this.#maximum)
    if (count < 0)
      throw new CorruptFileError(`a ${this.#kind} level is above ${this.#maximum}, the most that the schema allows`)
    return count
  }
}
