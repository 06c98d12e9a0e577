import { MissingKeyError } from '../../src/base/errors.js'
import { pace } from '../../src/base/pace.js'
import { describeType, type Field } from '../../src/schema/field.js'
import { clearColumns } from '../data/clear-columns.js'
import { planningOf } from '../data/query.js'
import { RowCache } from '../data/row-cache.js'
import { RowIndex } from '../data/row-index.js'
import { Fault } from '../data/salvage.js'
import { Grid } from '../grid/grid.js'
import type { Cell, GridColumn } from '../grid/model.js'
import { saveButton } from '../save/save-dialog.js'
import { button, el, fill, textInput } from '../ui/dom.js'
import { count, counted } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import type { Position } from '../ui/moves.js'
import { emptyNotice, errorNotice, loadingNotice } from '../ui/notice.js'
import { isNested, preview } from '../ui/value-text.js'
import { differ, type State, type View } from '../ui/view.js'
import { ValuePanel } from './value-panel.js'

/** Counting waits for a word after this much, so that typing a filter never downloads a huge table. */
const COUNT_BYTES = 256e6

const columnOf = (field: Field): GridColumn => ({
  name: preview(field.name),
  detail: describeType(field.type),
  isNumeric: ['integer', 'float', 'decimal'].includes(field.type.kind),
  field,
})

function cellOf(value: unknown, field: Field): Cell | undefined {
  if (value === undefined) return undefined
  if (value instanceof Fault) return { text: 'unreadable', tone: 'fault' }
  return { text: preview(value, field), tone: value === null ? 'null' : isNested(value) ? 'nested' : '' }
}

export class RowsView implements View {
  readonly element: HTMLElement
  readonly #grid: Grid
  readonly #panel = new ValuePanel(
    () => this.#closePanel(),
    () => this.#grid.copyValue(),
  )
  readonly #status = el('span', { class: 'row-count', role: 'status' })
  readonly #control = el('span')
  readonly #overlay = el('div', 'overlay')
  readonly #trouble = el('div')
  readonly #work = new Latest()
  #rows: { index: RowIndex; cache: RowCache; isFiltered: boolean } | undefined
  #shown: State | undefined
  #shownFault: Fault | undefined

  constructor(onColumn: (name: string) => void) {
    this.#grid = new Grid('Rows', {
      onMove: () => this.#showValue(),
      onChoose: (position, isClick) => this.#choose(position, isClick),
      onHeader: column => this.#rows && onColumn(this.#rows.index.fields[column].name),
    })
    const toolbar = el('div', 'toolbar', this.#status, this.#control, el('span', 'spacer'), this.#rowField())
    toolbar.append(saveButton(() => this.#shown))
    const body = el('div', 'beside', el('div', 'layered', this.#grid.element, this.#overlay), this.#panel.element)
    this.element = el('div', 'stack', toolbar, this.#trouble, body)
    this.element.addEventListener('keydown', ({ key }) => key === 'Escape' && this.#closePanel())
  }

  show(state: State, before: State | undefined): void {
    this.#shown = state
    if (!differ(state, before, 'version', 'query')) return
    this.close()
    fill(this.#trouble)
    this.#shownFault = undefined
    this.#work.start(
      signal => this.#open(state, signal).catch(error => this.#openClear(state, error, signal)),
      error => {
        this.#report('stopped')
        fill(this.#trouble, errorNotice('Not all rows can be reached', error))
      },
    )
  }

  close(): void {
    this.#work.stop()
    this.#rows?.cache.want(undefined)
  }

  focus(): void {
    this.#grid.element.focus()
  }

  revealColumn(name: string): void {
    const column = this.#rows?.index.fields.findIndex(field => field.name === name) ?? -1
    if (column >= 0) this.#grid.revealColumn(column)
  }

  async #open({ version, query }: State, signal: AbortSignal): Promise<void> {
    const index = new RowIndex(await planningOf(version, query, { signal }))
    signal.throwIfAborted()
    const cache = new RowCache(index, () => this.#redraw())
    this.#rows = { index, cache, isFiltered: query.filter !== undefined }
    this.#grid.show({
      columns: index.fields.map(columnOf),
      isNumbered: true,
      get rowCount() {
        return index.rowCount
      },
      cellAt: (row, column) => cellOf(this.#noted(cache.at(row, column)), index.fields[column]),
      read: ({ top, bottom, left, right }, stop) => index.read(top, bottom, index.fields.slice(left, right), stop),
      want: area => cache.want(area),
    })
    while (!index.isComplete) {
      await this.#countOn(index, signal)
      if (index.isComplete) break
      this.#report('stopped')
      await new Promise<void>(resume => fill(this.#control, button('Count on', resume)))
    }
    this.#report('complete')
  }

  /** Where only some columns are encrypted, and none was asked for by name, the others are shown. */
  async #openClear(state: State, error: unknown, signal: AbortSignal): Promise<void> {
    if (!(error instanceof MissingKeyError) || state.query.columns) throw error
    const columns = await clearColumns(state.version, signal)
    signal.throwIfAborted()
    const lockedCount = state.version.table.fields.length - columns.length
    if (columns.length === 0 || lockedCount === 0) throw error
    fill(this.#trouble, errorNotice(`Shown without ${counted(lockedCount, 'encrypted column')}`, error))
    await this.#open({ ...state, query: { ...state.query, columns } }, signal)
  }

  async #countOn(index: RowIndex, signal: AbortSignal): Promise<void> {
    let mostBytes = index.bytesRead + COUNT_BYTES
    fill(
      this.#control,
      button('Stop counting', () => (mostBytes = 0)),
    )
    while (!index.isComplete && index.bytesRead < mostBytes) {
      this.#report('counting')
      await index.advance()
      await pace(signal)
    }
  }

  #report(phase: 'counting' | 'stopped' | 'complete'): void {
    const { rowCount = 0 } = this.#rows?.index ?? {}
    const { isFiltered = false } = this.#rows ?? {}
    const rows = counted(rowCount, isFiltered ? 'matching row' : 'row')
    const stopped = rowCount > 0 ? `At least ${rows}` : `${rows} so far`
    this.#status.textContent = { counting: `${rows} so far…`, stopped, complete: rows }[phase]
    this.#status.setAttribute('aria-busy', String(phase === 'counting'))
    if (phase !== 'counting') fill(this.#control)
    if (rowCount > 0 || phase === 'stopped') fill(this.#overlay)
    else if (phase === 'complete')
      fill(this.#overlay, emptyNotice(isFiltered ? 'No row passes the filter.' : 'There are no rows.'))
    else if (!this.#overlay.querySelector('.loading')) fill(this.#overlay, loadingNotice('Looking for rows…'))
    this.#redraw()
  }

  #redraw(): void {
    this.#grid.redraw()
    this.#showValue()
  }

  /** The first fault that comes into view is told in full. */
  #noted(value: unknown): unknown {
    if (!(value instanceof Fault) || this.#shownFault) return value
    this.#shownFault = value
    const retry = button('Try again', () => {
      this.#rows?.cache.forgetFaults()
      this.#shownFault = undefined
      fill(this.#trouble)
      this.#redraw()
    })
    fill(this.#trouble, errorNotice('Some values cannot be read', value.error, retry))
    return value
  }

  #valueAt({ row, column }: Position): unknown {
    return this.#rows?.cache.at(row, column)
  }

  #showValue(): void {
    const { position } = this.#grid
    if (!this.#rows || this.#rows.index.rowCount === 0) this.#panel.element.hidden = true
    else
      this.#panel.show(
        `${this.#rows.index.fields[position.column]?.name}, row ${count(position.row + 1)}`,
        this.#valueAt(position),
        this.#rows.index.fields[position.column],
      )
  }

  /** A click opens only what a cell cannot show. */
  #choose(position: Position, isClick: boolean): void {
    const value = this.#valueAt(position)
    const cell = this.#grid.element.querySelector(`[data-row="${position.row}"] [data-column="${position.column}"]`)
    if (isClick && !isNested(value) && !(value instanceof Fault) && !(cell && cell.scrollWidth > cell.clientWidth))
      return
    this.#panel.element.hidden = false
    this.#grid.moveTo(position)
  }

  #closePanel(): void {
    this.#panel.element.hidden = true
    this.#grid.element.focus()
  }

  #rowField(): HTMLElement {
    const input = textInput({ id: 'row-number', inputmode: 'numeric', size: 12 })
    input.addEventListener('input', () => input.setCustomValidity(''))
    input.addEventListener('keydown', event => {
      if (event.key !== 'Enter') return
      const digits = input.value.replace(/[,_ ]/g, '')
      input.setCustomValidity(/^\d+$/.test(digits) ? '' : 'Type the number of a row.')
      if (!input.reportValidity()) return
      this.#grid.moveTo({ row: Number(digits) - 1 })
      this.#grid.element.focus()
    })
    return el('label', {}, 'Go to row ', input)
  }
}
