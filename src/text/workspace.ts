// An instance of the kernels that write text, and its memory.

import { bytesOf } from '../base/bytes.js'
import { LimitExceededError } from '../base/errors.js'
import { once } from '../base/lazy.js'
import { DEFAULT_LIMITS, type Limits, memoryExceeded } from '../base/limits.js'
import { Arena, type KernelModule } from '../wasm/arena.js'
import type { Address } from '../wasm/kernels.js'
import { compileEmbedded, instantiate } from '../wasm/module.js'
import { EMBEDDED } from './binary.generated.js'

/** The exports of `kernels/text/index.ts`, where each is documented. */
// biome-ignore format: one signature a line is easier to check against the kernels
interface TextKernels extends KernelModule {
  cellsOfOffsets(bytes: Address, offsets: Address, count: number, cells: Address): void
  gatherCells(entries: Address, entryCount: number, indices: Address, count: number, cells: Address): void
  markNulls(validity: Address, firstBit: number, text: Address, length: number, count: number, cells: Address): void
  findDeferred(cells: Address, from: number, count: number): number
  measureCells(cells: Address, count: number): number
  joinColumns(parts: Address, columns: number, count: number, target: Address, cells: Address): void
  joinLists(offsets: Address, elements: Address, count: number, target: Address, cells: Address): void

  formatBooleans(values: Address, count: number, target: Address, cells: Address): void
  formatIntegers(values: Address, width: number, signed: boolean, scale: number, isQuoted: boolean, isDouble: boolean, count: number, target: Address, cells: Address): void
  formatFloats(values: Address, width: number, count: number, target: Address, cells: Address): void
  formatDates(values: Address, isQuoted: boolean, count: number, target: Address, cells: Address): void
  formatTimestamps(values: Address, digits: number, isUtc: boolean, isQuoted: boolean, count: number, target: Address, cells: Address): void
  formatInstants(values: Address, isQuoted: boolean, count: number, target: Address, cells: Address): void
  powersOfTen(): Address

  quoteJson(cells: Address, count: number, target: Address): void
  quoteCsv(cells: Address, count: number, delimiter: number, formulas: number, target: Address): void
}

/** UTF-8 in the workspace. */
export interface Text {
  readonly address: Address
  readonly length: number
}

export const CELL_BYTES = 8

/** Follows every range, for the kernels to overrun into. */
const SLACK = 64
/** Ranges are cut from blocks of at least this size, so that the heap sees few requests. */
const BLOCK_BYTES = 1 << 20
const MAX_TEXT_BYTES = 2 ** 31 - 1
const MAX_SPARE_BYTES = 32 << 20

const utf8 = new TextEncoder()
const compiled = once(() => compileEmbedded(EMBEDDED))

/** The first 128 bits of each power of ten from 10^-292 to 10^324, rounded up. */
function powersOfTen(): Uint8Array {
  const words = new BigUint64Array(2 * 617)
  for (let i = 0; i < 617; i++) {
    const exponent = i - 292
    const shift = 127 - Math.floor(exponent * Math.log2(10))
    const side = (sign: number): bigint =>
      (10n ** BigInt(Math.max(sign * exponent, 0))) << BigInt(Math.max(sign * shift, 0))
    const power = (side(1) - 1n) / side(-1) + 1n
    words.set([power, power >> 64n], 2 * i)
  }
  return bytesOf(words)
}

/** Ranges of a workspace that are all freed at once. */
export class Scratch {
  readonly #space: TextWorkspace
  #blocks: { readonly address: Address; readonly size: number }[] = []
  #next: Address = 0
  #end: Address = 0

  constructor(space: TextWorkspace) {
    this.#space = space
  }

  take(bytes: number): Address {
    const size = Math.ceil(bytes / 16) * 16 + SLACK
    if (this.#next + size > this.#end) {
      // Blocks grow, since a schema may have thousands of columns that each keep a little.
      const blockSize = Math.max(size, Math.min(2 * (this.#blocks.at(-1)?.size ?? 0), BLOCK_BYTES))
      this.#next = this.#space.heap.allocate(blockSize)
      this.#end = this.#next + blockSize
      this.#blocks.push({ address: this.#next, size: blockSize })
    }
    this.#next += size
    return this.#next - size
  }

  load(array: ArrayBufferView): Address {
    const address = this.take(array.byteLength)
    this.#space.bytes.set(bytesOf(array), address)
    return address
  }

  text(text: string): Text {
    const address = this.take(3 * text.length)
    return { address, length: utf8.encodeInto(text, this.#space.slice(address, 3 * text.length)).written }
  }

  clear(): void {
    for (const { address, size } of this.#blocks.reverse()) this.#space.heap.free(address, size)
    this.#blocks = []
    this.#next = this.#end = 0
  }
}

/** Each stream of text has its own. Unless it is released, the garbage collector takes it back with the stream. */
export class TextWorkspace extends Arena<TextKernels> {
  /** Growing a memory provokes full garbage collections, so one is kept. */
  static #spare: TextWorkspace | undefined
  /** For the rows at hand. */
  readonly scratch: Scratch = new Scratch(this)
  /** For as long as the stream lasts. */
  readonly constants: Scratch = new Scratch(this)
  limits: Pick<Limits, 'memoryBytes'> = DEFAULT_LIMITS
  #hasPowers = false

  static async acquire(limits: Limits = DEFAULT_LIMITS): Promise<TextWorkspace> {
    const spare = TextWorkspace.#spare
    TextWorkspace.#spare = undefined
    const space = spare ?? new TextWorkspace(await instantiate<TextKernels>(await compiled(), 'text'))
    space.limits = limits
    return space
  }

  /** Nothing in it may be used afterwards. */
  release(): void {
    this.scratch.clear()
    this.constants.clear()
    this.heap.clear()
    if (this.bytes.length <= MAX_SPARE_BYTES) TextWorkspace.#spare = this
  }

  /** Comes before `formatFloats`. */
  prepareFloats(): void {
    if (!this.#hasPowers) this.bytes.set(powersOfTen(), this.kernels.powersOfTen())
    this.#hasPowers = true
  }

  /** Throws for a text that is too long to be made. The other half of the limit is for its copy. */
  checkLength(bytes: number): number {
    if (bytes > MAX_TEXT_BYTES) throw new LimitExceededError('the text of one row takes more than 2 GB')
    if (2 * bytes <= this.limits.memoryBytes) return bytes
    throw memoryExceeded(`the text of one row takes ${bytes} bytes or more`, 2 * bytes, this.limits)
  }

  setCell(cells: Address, index: number, { address, length }: Text): void {
    this.view.setUint32(cells + CELL_BYTES * index, address, true)
    this.view.setUint32(cells + CELL_BYTES * index + 4, length, true)
  }

  textAt(cells: Address, index: number): Text {
    const cell = cells + CELL_BYTES * index
    return { address: this.view.getUint32(cell, true), length: this.view.getUint32(cell + 4, true) }
  }
}
