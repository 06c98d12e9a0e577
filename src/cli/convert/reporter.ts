// What the command says on standard error as it works.

import { type ErrorPlace, withPlace } from '../../base/errors.js'
import { escapeControls } from '../terminal-text.js'

const REDRAW_MS = 100
const ERASE_LINE = '\r\x1b[K'

export const rowCount = (rows: number): string => `${rows.toLocaleString('en-US')} ${rows === 1 ? 'row' : 'rows'}`

export class Reporter {
  readonly #isQuiet: boolean
  readonly #showsProgress: boolean
  #drawnAt: number | undefined

  /** Progress would mingle with rows that go to the same terminal. */
  constructor(isQuiet: boolean, printsRows: boolean) {
    this.#isQuiet = isQuiet
    const isFree = process.stderr.isTTY && !(printsRows && process.stdout.isTTY)
    this.#showsProgress = !isQuiet && isFree && process.env.TERM !== 'dumb'
  }

  note(reason: string, place: ErrorPlace): void {
    if (this.#isQuiet) return
    this.erase()
    process.stderr.write(`marquet: note: ${escapeControls(withPlace(reason, place))}\n`)
  }

  progress(describe: () => string): void {
    if (!this.#showsProgress || (this.#drawnAt !== undefined && performance.now() - this.#drawnAt < REDRAW_MS)) return
    this.#drawnAt = performance.now()
    process.stderr.write(ERASE_LINE + describe())
  }

  erase(): void {
    if (this.#drawnAt !== undefined) process.stderr.write(ERASE_LINE)
    this.#drawnAt = undefined
  }

  finish(summary: string): void {
    this.erase()
    if (this.#showsProgress) process.stderr.write(`${escapeControls(summary)}\n`)
  }
}
