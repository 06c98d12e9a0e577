// Copies a grid's cells. Its bar says what is selected, how far a copy has come, and why one failed.

import { InvalidArgumentError } from '../../src/base/errors.js'
import { pace } from '../../src/base/pace.js'
import type { Area } from '../data/row-cache.js'
import { messageFor } from '../ui/advice.js'
import { type Flavours, setFlavours, writeClipboard } from '../ui/clipboard.js'
import { button, el } from '../ui/dom.js'
import { count, counted, share } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import { announce } from '../ui/notice.js'
import type { GridModel } from './model.js'
import { cellsIn } from './selection.js'
import { SHEET_TYPES, SheetText } from './sheet-text.js'

const MOST_CELLS = 1_000_000
const MOST_CHARACTERS = 30_000_000
/** Reads start small, since a value may be a whole picture, and grow to about this much. */
const READ = { firstRows: 128, rows: 16_384, cells: 50_000, characters: 4_000_000 }
/** A quick copy does not flash its progress. */
const QUIET_MS = 300

export interface CopyOptions {
  readonly hasHeader?: boolean
  /** Whether a single value goes as it is, even if it looks like a formula. */
  readonly isExact?: boolean
}

interface Copy {
  readonly flavours: Flavours
  readonly confirmation: string
}

const tooMuch = (limit: string): InvalidArgumentError =>
  new InvalidArgumentError(`a copy takes up to ${limit}. Select less, or use Save, which has no limit.`)

const sizeOf = ({ top, bottom, left, right }: Area): string =>
  `${counted(bottom - top, 'row')} × ${counted(right - left, 'column')}`

async function read(
  model: GridModel,
  area: Area,
  { hasHeader = false, isExact = false }: CopyOptions,
  signal: AbortSignal,
  onProgress: (rows: number) => void,
): Promise<Copy> {
  if (cellsIn(area) > MOST_CELLS) throw tooMuch(`${count(MOST_CELLS)} cells`)
  const columns = model.columns.slice(area.left, area.right)
  const fields = columns.map(({ field }) => field)
  const text = new SheetText()
  if (hasHeader) text.add(columns.map(({ name, field }) => field?.name ?? name))
  for (let top = area.top, step = READ.firstRows; top < area.bottom; ) {
    const bottom = Math.min(top + step, area.bottom)
    const values = await model.read({ ...area, top, bottom }, signal)
    for (let row = 0; row < bottom - top; row++) {
      await pace(signal)
      const cells = values.map(column => column[row])
      text.add(cells, fields)
      if (text.length > MOST_CHARACTERS && cellsIn(area) > 1) throw tooMuch(`${count(MOST_CHARACTERS)} characters`)
    }
    top = bottom
    onProgress(top - area.top)
    const rowCharacters = text.length / (top - area.top)
    step = Math.ceil(Math.min(READ.rows, READ.cells / columns.length, READ.characters / rowCharacters))
  }
  const { flavours, escapedCount } = text.finish(isExact)
  await pace(signal)
  const what = `${cellsIn(area) > 1 ? sizeOf(area) : 'the value'}${hasHeader ? ', with the header' : ''}`
  const escapes = `. Plain text has ' before ${counted(escapedCount, 'cell')}, so no formula runs.`
  return { flavours, confirmation: `Copied ${what}${escapedCount > 0 ? escapes : ''}` }
}

export class CopyBar {
  readonly element: HTMLElement
  readonly #grid: HTMLElement
  readonly #text = el('span', { role: 'status' })
  readonly #failure = el('span', { role: 'alert' })
  readonly #cancel = button('Cancel', () => this.cancel())
  readonly #copies = [
    button('Copy', () => this.copy(), { title: 'Ctrl+C' }),
    button('Copy with header', () => this.copy({ hasHeader: true }), { title: 'Ctrl+Shift+C' }),
  ]
  readonly #work = new Latest()
  #selected: { model: GridModel; area: Area } | undefined
  #progress: string | undefined
  /** What was read, but came too late for the browser to take. The next request has it at once. */
  #refused: (Copy & CopyOptions) | undefined

  constructor(grid: HTMLElement) {
    this.#grid = grid
    const looks = { class: 'copy-bar', role: 'group', 'aria-label': 'Selection', hidden: '' }
    this.element = el('div', looks, this.#text, this.#failure, ...this.#copies, this.#cancel)
  }

  /** A copy that is running goes on while the selection moves, but not once the rows are others. */
  show(model: GridModel, area: Area): void {
    const before = this.#selected
    if (model === before?.model && JSON.stringify(area) === JSON.stringify(before.area)) return
    this.#selected = { model, area }
    this.#refused = undefined
    if (model !== before?.model) this.cancel()
    else this.#update(this.#progress)
  }

  cancel(): void {
    if (this.#progress !== undefined) announce('Nothing was copied')
    this.#work.stop()
    this.#update(undefined)
  }

  /** `event` is the browser's own Copy, if that is what asks. */
  copy(options: CopyOptions = {}, event?: ClipboardEvent): void {
    if (!this.#selected || cellsIn(this.#selected.area) === 0) return
    const { model, area } = this.#selected
    const { hasHeader, isExact } = this.#refused ?? {}
    const held = hasHeader === options.hasHeader && isExact === options.isExact ? this.#refused : undefined
    this.#refused = undefined
    this.#update(undefined)
    if (held && event) {
      setFlavours(event, held.flavours)
      announce(held.confirmation)
      return
    }
    event?.preventDefault()
    this.#work.start(
      signal => this.#write(model, area, options, held, signal),
      error => this.#update(undefined, `Nothing was copied: ${messageFor(error)}`),
    )
  }

  async #write(
    model: GridModel,
    area: Area,
    options: CopyOptions,
    held: Copy | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const timer = setTimeout(() => signal.aborted || this.#update('Copying…'), QUIET_MS)
    const onProgress = (rows: number): void => {
      if (this.#progress) this.#update(`Copying… ${share(rows, area.bottom - area.top)}`)
    }
    const coming = held ? Promise.resolve(held) : read(model, area, options, signal, onProgress)
    const flavours = coming.then(copy => copy.flavours)
    const isWritten = await writeClipboard(SHEET_TYPES, flavours).then(
      () => true,
      () => false,
    )
    const copy = await coming.finally(() => clearTimeout(timer))
    signal.throwIfAborted()
    if (isWritten) announce(copy.confirmation)
    else if (area === this.#selected?.area) this.#refused = { ...copy, ...options }
    this.#update(undefined, isWritten ? '' : 'Nothing was copied: the browser refused the clipboard. Copy again.')
  }

  #update(progress: string | undefined, failure = ''): void {
    const area = this.#selected?.area
    const isRange = area !== undefined && cellsIn(area) > 1
    const focused = document.activeElement
    this.#progress = progress
    this.element.hidden = !isRange && !progress && !failure
    this.#text.textContent = progress ?? (isRange && !failure ? sizeOf(area) : '')
    this.#failure.textContent = failure
    this.#cancel.hidden = !progress
    for (const control of this.#copies) control.hidden = Boolean(progress)
    if (this.element.contains(focused) && focused?.closest('[hidden]')) this.#grid.focus()
  }
}
