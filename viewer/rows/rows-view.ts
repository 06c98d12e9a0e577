import { MissingKeyError } from '../../src/base/errors.js'
import { pace } from '../../src/base/pace.js'
import { keyKindOf } from '../../src/expr/keys.js'
import type { ScanStats } from '../../src/scan/stats.js'
import { describeType, type Field } from '../../src/schema/field.js'
import { clearColumns } from '../data/clear-columns.js'
import { isSameQuery, type Query, resultOf, type SortKey, toggled } from '../data/query.js'
import { RowCache, range } from '../data/row-cache.js'
import { RowIndex } from '../data/row-index.js'
import { Fault } from '../data/salvage.js'
import { Grid } from '../grid/grid.js'
import type { Cell, GridColumn } from '../grid/model.js'
import { saveButton } from '../save/save-dialog.js'
import { button, type Child, el, fill, textInput } from '../ui/dom.js'
import { count, counted, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import type { Position } from '../ui/moves.js'
import { announce, emptyNotice, errorNotice, loadingNotice, tryAgain } from '../ui/notice.js'
import { isNested, preview } from '../ui/value-text.js'
import { type Change, differ, type State, type View } from '../ui/view.js'
import { ValuePanel } from './value-panel.js'

/** Counting waits for a word after this much, so that typing a filter never downloads a huge table. */
const COUNT_BYTES = 256e6

function columnOf(field: Field, order: readonly SortKey[] = []): GridColumn {
  const rank = order.findIndex(({ column }) => column === field.name)
  return {
    name: preview(field.name),
    detail: describeType(field.type),
    isNumeric: ['integer', 'float', 'decimal'].includes(field.type.kind),
    field,
    sort: rank < 0 ? 'none' : order[rank].descending ? 'descending' : 'ascending',
    sortRank: rank >= 0 && order.length > 1 ? rank + 1 : undefined,
  }
}

const selectionOf = ({ columns, sql }: Query): Query => ({ columns, sql })

function cellOf(value: unknown, field: Field): Cell | undefined {
  if (value === undefined) return undefined
  if (value instanceof Fault) return { text: 'unreadable', tone: 'fault' }
  return { text: preview(value, field), tone: value === null ? 'null' : isNested(value) ? 'nested' : '' }
}

type Phase = 'counting' | 'stopped' | 'complete' | 'cancelled'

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
  readonly #progress = loadingNotice('')
  readonly #working = el(
    'div',
    'working',
    this.#progress,
    button('Cancel', () => this.#cancel()),
  )
  readonly #trouble = el('div')
  readonly #work = new Latest()
  readonly #change: Change
  #state: State | undefined
  /** The state whose rows the grid has. Its query leaves out any columns that lack their keys. */
  #opened: State | undefined
  /** Those of the headers, which outlast the rows while only the filter or the sort changes. */
  #fields: readonly Field[] = []
  #rows: { index: RowIndex; cache: RowCache } | undefined
  #phase: Phase = 'counting'
  #shownFault: Fault | undefined

  constructor(onColumn: (name: string) => void, change: Change) {
    this.#change = change
    this.#grid = new Grid('Rows', {
      onMove: () => this.#showValue(),
      onChoose: (position, isClick) => this.#choose(position, isClick),
      onHeader: column => this.#isStored(this.#fields[column]) && onColumn(this.#fields[column].name),
      onSort: (column, isAdded) => this.#sort(this.#fields[column], isAdded),
    })
    const toolbar = el('div', 'toolbar', this.#status, this.#control, el('span', 'spacer'), this.#rowField())
    toolbar.append(saveButton(() => this.#opened))
    const body = el('div', 'beside', el('div', 'layered', this.#grid.element, this.#overlay), this.#panel.element)
    this.element = el('div', 'stack', toolbar, this.#trouble, body)
    this.element.addEventListener('keydown', ({ key }) => key === 'Escape' && this.#closePanel())
  }

  show(state: State, before: State | undefined): void {
    this.#state = state
    if (!differ(state, before, 'version', 'query')) return
    if (state.version !== before?.version || !isSameQuery(selectionOf(state.query), selectionOf(before.query)))
      this.#fields = []
    this.#run()
  }

  close(): void {
    this.#work.stop()
    this.#rows?.cache.want(undefined)
  }

  focus(): void {
    this.#grid.element.focus()
  }

  revealColumn(name: string): void {
    const column = this.#fields.findIndex(field => field.name === name)
    if (column >= 0) this.#grid.revealColumn(column)
  }

  /** A computed column may have the name of a stored one, whose profile is not its own. */
  #isStored({ name, type }: Field): boolean {
    return this.#state?.version.table.fields.some(field => field.name === name && field.type === type) ?? false
  }

  #sort({ name, type }: Field, isAdded: boolean): void {
    const { query } = this.#state as State
    if (keyKindOf(type)) {
      const order = toggled(query.order ?? [], name, isAdded)
      this.#change({ query: { ...query, order: order.length > 0 ? order : undefined } })
    } else {
      const advice = type.kind === 'interval' ? '' : ' Select a value inside it AS a column, and sort by that.'
      announce(`Rows cannot be sorted by ${preview(name)}: ${type.kind}s have no order.${advice}`)
    }
  }

  /** The rows that were shown go at once, so that they cannot be taken for the new ones. */
  #clear(): void {
    this.close()
    fill(this.#trouble)
    fill(this.#control)
    this.#shownFault = undefined
    this.#rows = undefined
    this.#grid.show({
      columns: this.#columns(),
      isNumbered: true,
      rowCount: 0,
      cellAt: () => undefined,
      read: async () => [],
    })
  }

  #columns(): GridColumn[] {
    return this.#fields.map(field => columnOf(field, this.#state?.query.order))
  }

  #run(): void {
    const state = this.#state as State
    this.#clear()
    this.#report('counting')
    this.#work.start(
      signal => this.#open(state, signal).catch(error => this.#openClear(state, error, signal)),
      error => {
        const title = this.#rows ? 'Not all rows can be reached' : 'The rows cannot be read'
        fill(
          this.#trouble,
          errorNotice(
            title,
            error,
            tryAgain(() => this.#runAgain()),
          ),
        )
        this.#report('stopped')
      },
    )
  }

  #runAgain(): void {
    this.focus()
    this.#run()
  }

  #cancel(): void {
    this.#clear()
    this.#report('cancelled')
    this.#overlay.querySelector('button')?.focus()
  }

  async #open(state: State, signal: AbortSignal): Promise<void> {
    const { version, query } = state
    this.#opened = state
    const onProgress = ({ bytesRead }: ScanStats): void => {
      if (!this.#rows && !signal.aborted) this.#status.textContent = `${size(bytesRead)} read so far…`
    }
    const index = await RowIndex.of(await resultOf(version, query, { signal, onProgress }))
    signal.throwIfAborted()
    const cache = new RowCache(index, () => this.#redraw())
    this.#rows = { index, cache }
    this.#fields = index.fields
    this.#grid.show({
      columns: this.#columns(),
      isNumbered: true,
      get rowCount() {
        return index.rowCount
      },
      cellAt: (row, column) => cellOf(this.#noted(cache.at(row, column)), index.fields[column]),
      read: ({ top, bottom, left, right }, stop) => index.read(top, bottom, range(left, right), stop),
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
    if (!(error instanceof MissingKeyError) || state.query.columns || state.query.sql) throw error
    const columns = await clearColumns(state.version, signal)
    signal.throwIfAborted()
    if (columns.length === 0 || columns.length === state.version.table.fields.length) throw error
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

  #report(phase: Phase): void {
    this.#phase = phase
    const { rowCount = 0 } = this.#rows?.index ?? {}
    const rows = counted(rowCount, this.#state?.query.filter === undefined ? 'row' : 'matching row')
    const stopped = rowCount > 0 ? `At least ${rows}` : `${rows} so far`
    const texts = { counting: `${rows} so far…`, stopped, complete: rows, cancelled: '' }
    this.#status.textContent = this.#rows ? texts[phase] : ''
    this.#status.setAttribute('aria-busy', String(phase === 'counting'))
    if (phase !== 'counting') fill(this.#control)
    this.#redraw()
  }

  /** What stands over the grid while it has no values to show. */
  #notice(): Child {
    const { index, cache } = this.#rows ?? {}
    const { filter, sql, order } = (this.#state as State).query
    if (this.#phase === 'cancelled')
      return el(
        'div',
        'working',
        emptyNotice('Cancelled.'),
        button('Run again', () => this.#runAgain()),
      )
    const hasRows = index !== undefined && index.rowCount > 0
    if (hasRows ? !(index.isSorted && cache?.isEmpty) : this.#phase === 'stopped') return false
    if (!hasRows && this.#phase === 'complete')
      return emptyNotice(filter === undefined ? 'There are no rows.' : 'No row passes the filter.')
    const doing = hasRows || order ? 'Sorting…' : sql === undefined ? 'Looking for rows…' : 'Running the query…'
    if (this.#progress.textContent !== doing) this.#progress.textContent = doing
    return this.#working
  }

  #redraw(): void {
    const notice = this.#notice()
    if (notice !== this.#overlay.firstChild) {
      if (this.#overlay.contains(document.activeElement)) this.focus()
      fill(this.#overlay, notice)
    }
    this.#grid.redraw()
    this.#showValue()
  }

  /** The first fault that comes into view is told in full. */
  #noted(value: unknown): unknown {
    if (!(value instanceof Fault) || this.#shownFault) return value
    this.#shownFault = value
    const retry = tryAgain(() => {
      this.focus()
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
