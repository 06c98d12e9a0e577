// What the command says on standard error as it works.

import { type ErrorPlace, withPlace } from '../base/errors.js'
import type { ScanStats } from '../index.js'
import { printMessage, showProgress } from './output.js'
import { formatBytes, formatCount } from './report/cells.js'
import { escapeControls } from './terminal-text.js'

const REDRAW_MS = 100
/** `lateProgress` shows nothing until the process has run this long. */
const QUIET_START_MS = 500

/** When the line of progress was drawn, if it is showing. All reporters share the one line. */
let drawnAt: number | undefined

export const rowCount = (rows: number): string => `${formatCount(rows)} ${rows === 1 ? 'row' : 'rows'}`

export class Reporter {
  readonly #isQuiet: boolean
  readonly #showsProgress: boolean

  /** Progress would mingle with rows that go to the same terminal. */
  constructor(isQuiet: boolean, printsRows: boolean) {
    this.#isQuiet = isQuiet
    const isFree = process.stderr.isTTY && !(printsRows && process.stdout.isTTY)
    this.#showsProgress = !isQuiet && isFree && process.env.TERM !== 'dumb'
  }

  note(reason: string, place: ErrorPlace): void {
    if (this.#isQuiet) return
    this.erase()
    printMessage(`marquet: note: ${escapeControls(withPlace(reason, place))}\n`)
  }

  progress(describe: () => string): void {
    if (!this.#showsProgress || (drawnAt !== undefined && performance.now() - drawnAt < REDRAW_MS)) return
    drawnAt = performance.now()
    showProgress(describe())
  }

  erase(): void {
    showProgress()
    drawnAt = undefined
  }

  /** Shows progress only after a delay, for work that is usually over at once. */
  lateProgress(describe: () => string): void {
    if (performance.now() >= QUIET_START_MS) this.progress(describe)
  }

  readonly scanProgress = ({ rows, bytesRead, filesRead }: ScanStats): void => {
    this.lateProgress(() => {
      const files = filesRead > 1 ? `${formatCount(filesRead)} files, ` : ''
      return `${files}${rows > 0 ? `${rowCount(rows)}, ` : ''}${formatBytes(bytesRead)} read`
    })
  }

  finish(summary: string): void {
    this.erase()
    if (this.#showsProgress) printMessage(`${escapeControls(summary)}\n`)
  }
}
