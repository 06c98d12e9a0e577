// An instance of the kernels in `kernels/import`, where each is documented, with a piece of text and its cells.

import { bytesOf, joinPieces } from '../base/bytes.js'
import { Arena, type KernelModule, type Region } from '../wasm/arena.js'
import type { Address, Kernels } from '../wasm/kernels.js'
import { instantiate, sharedModule } from '../wasm/module.js'

// biome-ignore format: one signature a line is easier to check against the kernels
interface ImportKernels extends KernelModule, Pick<Kernels, 'countBits'> {
  xxHash64(source: Address, length: number): bigint

  splitAddress(): Address
  setDialect(bytes: number, length: number, quotes: boolean, backslashes: boolean, padded: boolean): void
  splitRecord(): number
  splitRows(chains: Address, width: number, named: number, rules: number, maxRows: number): number
  splitObjects(room: Address, capacity: number, maxSlots: number): number

  countKnownForms(cell: Address, limit: Address, table: Address, bits: number, column: number, isText: boolean, tallies: Address): Address
  learnForm(table: Address, bits: number, tally: number, mayBeDouble: boolean): number

  inheritSlots(cell: Address, limit: Address): number
  closeUpSlots(cell: Address, limit: Address, positions: Address): void
  markPresent(cell: Address, limit: Address, kind: number, validity: Address): void
  readOffsets(cell: Address, element: Address, limit: Address, length: number, offsets: Address): number
  readTexts(cell: Address, limit: Address, length: number, validity: Address, offsets: Address, values: Address, scratch: Address, quotesScalars: boolean): number
  readValues(cell: Address, limit: Address, validity: Address, values: Address, width: number, type: number, first: number, second: number, decimalMark: number, isMonthFirst: boolean): Address
}

const compiled = sharedModule('import', async () => (await import('./binary.generated.js')).EMBEDDED)

/** A cell is known by its address. An earlier one in the text has a lower. */
export type Cell = Address

/** Ends a column's chain of cells, and is past every limit. */
export const NO_CELL: Cell = 0xffffffff
export const CELL_BYTES = 20
/** The offsets of a cell's fields. */
const [START, END, SLOT, TAG] = [4, 8, 12, 16]
const KIND_BITS = 3

export const KIND = { null: 0, field: 1, string: 2, number: 3, boolean: 4, object: 5, list: 6 } as const

/** Why a kernel has stopped splitting. Each format's faults count on from `fault`. */
export const STATUS = { ended: 0, paused: 1, full: 2, fault: 3 } as const

/** The fields of the kernels' `Split`, in order. */
// biome-ignore format: grouped as they are there
const SPLIT_FIELDS = [
  'position', 'line', 'end', 'isLast', 'cells', 'cellsEnd', 'unescaped', 'nulls', 'nullsEnd', 'rows', 'faultLine',
  'blankLine', 'shortLine', 'shortCount', 'longLine', 'longCount', 'lastRow', 'spaceRows',
  'isInArray', 'faultStart', 'faultEnd',
] as const

type SplitFields = Record<(typeof SPLIT_FIELDS)[number], number>

/** What a kernel has made of some text. Lines count from 1 at its start, and the rows' cells lie before `cells`. */
export type Split = Readonly<SplitFields & { status: number; firstCell: Cell }>

/** Some of the splitter's text, from the start of a row. */
export interface TextRange {
  readonly start: Address
  readonly end: Address
  /** Whether no more will follow. */
  readonly isLast: boolean
  readonly isInArray?: boolean
}

export const ENCODER: TextEncoder = new TextEncoder()
const DECODER = new TextDecoder('utf-8', { ignoreBOM: true })

const FIRST_CELLS = 1 << 14
/** WebAssembly memory never shrinks, so one that has grown past this is left to the garbage collector. */
const MAX_SPARE_BYTES = 64 << 20

export class Splitter extends Arena<ImportKernels> {
  static #spare: Splitter | undefined

  readonly text: Region = this.region()
  /** For the columns that a kernel finds, and for the vectors that are made of those. */
  readonly columns: Region = this.region()
  readonly scratch: readonly Region[] = Array.from({ length: 4 }, () => this.region())
  /** How many columns of JSON there is room for. */
  columnCapacity = 256
  readonly #cells = this.region()
  readonly #unescaped = this.region()
  readonly #nulls = this.region()
  #cellCapacity = FIRST_CELLS
  #nullsLength = 0

  /** `nulls` are the texts that stand for null. */
  static async acquire(nulls: readonly string[] = []): Promise<Splitter> {
    const spare = Splitter.#spare
    Splitter.#spare = undefined
    const splitter = spare ?? new Splitter(await instantiate<ImportKernels>(await compiled(), 'importing'))
    const texts = nulls.map(text => ENCODER.encode(text))
    const bytes = joinPieces(texts.flatMap(text => [bytesOf(Uint32Array.of(text.length)), text]))
    splitter.#nulls.loadArray(bytes)
    splitter.#nullsLength = bytes.length
    return splitter
  }

  release(): void {
    if (this.bytes.length <= MAX_SPARE_BYTES) Splitter.#spare = this
  }

  /** Runs a kernel that splits, and again with more room for as long as it has too little. */
  split({ start, end, isLast, isInArray }: TextRange, kernel: () => number): Split {
    const address = this.kernels.splitAddress()
    for (; ; this.#cellCapacity *= 2) {
      const cells = this.#cells.reserve(this.#cellCapacity * CELL_BYTES)
      const given: Partial<SplitFields> = {
        position: start,
        line: 1,
        end,
        isLast: Number(isLast),
        isInArray: Number(isInArray ?? false),
        cells,
        cellsEnd: cells + this.#cellCapacity * CELL_BYTES,
        unescaped: this.#unescaped.reserve(end - start),
        nulls: this.#nulls.address,
        nullsEnd: this.#nulls.address + this.#nullsLength,
      }
      for (const [i, name] of SPLIT_FIELDS.entries()) this.view.setUint32(address + 4 * i, given[name] ?? 0, true)
      const split = { status: kernel(), firstCell: cells } as SplitFields & Split
      for (const [i, name] of SPLIT_FIELDS.entries()) (split as SplitFields)[name] = this.wordAt(address + 4 * i)
      if (split.status !== STATUS.full) return split
    }
  }

  wordAt(address: Address): number {
    return this.view.getUint32(address, true)
  }

  textIn(start: Address, end: Address): string {
    return DECODER.decode(this.bytes.subarray(start, end))
  }

  /** The next cell of its column. */
  nextOf(cell: Cell): Cell {
    return this.wordAt(cell)
  }

  textOf(cell: Cell): string {
    return this.textIn(this.wordAt(cell + START), this.wordAt(cell + END))
  }

  /** Its entry in its column's vector. */
  slotOf(cell: Cell): number {
    return this.wordAt(cell + SLOT)
  }

  kindOf(cell: Cell): number {
    return this.wordAt(cell + TAG) & ((1 << KIND_BITS) - 1)
  }

  /** The line of its row of CSV or its object, as a `Split` counts them. */
  lineOf(cell: Cell): number {
    return this.wordAt(cell + TAG) >>> KIND_BITS
  }

  /** Gives a cell other text, which is no longer than its own, or makes it null. */
  rewrite(cell: Cell, text: string | null): void {
    const start = this.wordAt(cell + START)
    if (text === null) this.view.setUint32(cell + TAG, this.lineOf(cell) << KIND_BITS, true)
    else this.view.setUint32(cell + END, start + ENCODER.encodeInto(text, this.bytes.subarray(start)).written, true)
  }
}
