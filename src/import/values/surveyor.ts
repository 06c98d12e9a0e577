// Surveys columns of cells. A kernel counts the values whose forms have been seen, so few of them become strings.

import type { Address } from '../../wasm/kernels.js'
import type { Cell, Splitter } from '../splitter.js'
import type { Survey, Tally } from './survey.js'

/** Text is not among them, since the survey has to know at which value a column has had enough of that. */
const TALLIES: readonly Tally[] = ['uncounted', 'unseen', 'boolean', 'number', 'date', 'time', 'code']
const TABLE_BITS = 17
const TABLE_BYTES = 16 << TABLE_BITS

export class Surveyor {
  readonly #splitter: Splitter
  readonly #table: Address
  readonly #tallies: Address
  /** The numbers under which the table has the columns of this file. */
  readonly #columns = new Map<Survey, number>()
  #nextColumn = 0
  #knownForms = 0

  /** It takes the splitter's first two scratch regions. */
  constructor(splitter: Splitter) {
    this.#splitter = splitter
    this.#table = splitter.scratch[0].reserve(TABLE_BYTES)
    this.#tallies = splitter.scratch[1].loadArray(new Uint32Array(TALLIES.length))
    this.#forget()
  }

  get columnCount(): number {
    return this.#columns.size
  }

  /** A form may show something else in the next file, which has its own delimiter. */
  endFile(): void {
    this.#columns.clear()
  }

  /** Calls `look` for each cell that may show something new. That tells how it was counted, or nothing to stop there. */
  survey(survey: Survey, first: Cell, limit: Cell, look: (cell: Cell) => Tally | undefined): void {
    const splitter = this.#splitter
    const { kernels } = splitter
    const column = this.#columns.get(survey) ?? this.#nextColumn++
    this.#columns.set(survey, column)
    for (let from = first; from < limit; ) {
      const cell =
        kernels.countKnownForms(from, limit, this.#table, TABLE_BITS, column, survey.isText, this.#tallies) >>> 0
      if (cell !== from) this.#addTallies(survey)
      const tally = cell < limit ? look(cell) : undefined
      if (!tally) return
      if (tally !== 'text') {
        this.#knownForms += kernels.learnForm(this.#table, TABLE_BITS, TALLIES.indexOf(tally), survey.mayBeDouble)
        if (this.#knownForms > 2 ** (TABLE_BITS - 1)) this.#forget()
      }
      from = splitter.nextOf(cell)
    }
  }

  #addTallies(survey: Survey): void {
    const { view } = this.#splitter
    for (let i = 0, at = this.#tallies; i < TALLIES.length; i++, at += 4) {
      const count = view.getUint32(at, true)
      if (count === 0) continue
      survey.repeat(TALLIES[i], count)
      view.setUint32(at, 0, true)
    }
  }

  #forget(): void {
    this.#splitter.slice(this.#table, TABLE_BYTES).fill(0)
    this.#knownForms = 0
  }
}
