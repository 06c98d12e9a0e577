import { countAtOrBelow } from '../../src/base/search.js'
import { displayWidth } from '../../src/cli/terminal-text.js'
import type { Cell, GridColumn } from './model.js'

/** Of the grid's font, or a little over. */
export const CHARACTER_PIXELS = 7.3
export const PADDING_PIXELS = 22
const MOST_CHARACTERS = 40
const SWATCH_CHARACTERS = 2.5
const LEAST_PIXELS = 48

/** Each column widens to what it has shown, and never narrows, until the user sets its width. */
export class Widths {
  readonly #columns: readonly GridColumn[]
  readonly #widths: number[]
  readonly #setByUser = new Set<number>()
  #starts: number[] | undefined

  constructor(columns: readonly GridColumn[]) {
    this.#columns = columns
    this.#widths = columns.map(() => LEAST_PIXELS)
    for (const [column, { name, detail = '', sort }] of columns.entries()) {
      // The control for sorting is as wide as a swatch.
      this.fit(column, { text: name, hasSwatch: sort !== undefined })
      this.fit(column, { text: detail })
    }
  }

  get total(): number {
    return this.startOf(this.#widths.length)
  }

  of(column: number): number {
    return this.#widths[column]
  }

  startOf(column: number): number {
    return this.#allStarts()[column]
  }

  /** The number of columns, for a place past the last. */
  columnAt(x: number): number {
    return Math.max(countAtOrBelow(this.#allStarts(), x) - 1, 0)
  }

  fit(column: number, { text, hasSwatch }: Cell): void {
    const { mostCharacters = MOST_CHARACTERS } = this.#columns[column]
    const widthOf = (characters: number): number => Math.ceil(characters * CHARACTER_PIXELS) + PADDING_PIXELS
    if (this.#setByUser.has(column) || this.#widths[column] >= widthOf(mostCharacters)) return
    const width = widthOf(Math.min(displayWidth(text) + (hasSwatch ? SWATCH_CHARACTERS : 0), mostCharacters))
    if (width > this.#widths[column]) this.#change(column, width)
  }

  set(column: number, width: number): void {
    this.#setByUser.add(column)
    this.#change(column, Math.max(width, LEAST_PIXELS))
  }

  #change(column: number, width: number): void {
    this.#widths[column] = width
    this.#starts = undefined
  }

  #allStarts(): readonly number[] {
    let end = 0
    this.#starts ??= [0, ...this.#widths.map(width => (end += width))]
    return this.#starts
  }
}
