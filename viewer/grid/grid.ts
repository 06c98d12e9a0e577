// A table of any size, of which only the cells in view are elements.

import type { Area } from '../data/row-cache.js'
import { el, fill, styled } from '../ui/dom.js'
import { clamp, count } from '../ui/format.js'
import { moveFor, type Position, shortcutOf } from '../ui/moves.js'
import { Scroller } from '../ui/scroller.js'
import type { Cell, GridModel } from './model.js'
import { CHARACTER_PIXELS, PADDING_PIXELS, Widths } from './widths.js'

const ROW_PIXELS = 26
const DETAIL_PIXELS = 16
const RESIZE_STEP_PIXELS = 40
const PENDING: Cell = { text: '', tone: 'pending' }

export interface GridListeners {
  onMove?(position: Position): void
  /** By Enter, or by a click. */
  onChoose?(position: Position, isClick: boolean): void
  onHeader?(column: number): void
  /** By the header's control, or by S. With Shift, the column is to be added to those that are sorted by. */
  onSort?(column: number, isAdded: boolean): void
}

let grids = 0

const sortControl = (name: string, rank: number | undefined): HTMLElement =>
  el('span', {
    class: 'sort',
    role: 'button',
    title: 'Sort (S). With Shift, sort by this column too.',
    'aria-label': `Sort by ${name}`,
    'aria-keyshortcuts': 'S',
    'data-rank': rank,
  })

export class Grid {
  readonly element: HTMLElement
  position: Position = { row: 0, column: 0 }
  readonly #scroller: Scroller
  readonly #listeners: GridListeners
  readonly #id = `grid-${grids++}`
  #model: GridModel = { columns: [], rowCount: 0, cellAt: () => undefined }
  #widths = new Widths([])
  #headerPixels = ROW_PIXELS
  /** Whether the active cell is to stay in view while columns widen. */
  #followsPosition = false

  constructor(label: string, listeners: GridListeners = {}) {
    this.element = el('div', { class: 'grid', role: 'grid', tabindex: 0, 'aria-label': label, 'aria-readonly': true })
    this.#scroller = new Scroller(this.element, () => this.#draw())
    this.#listeners = listeners
    this.element.addEventListener('keydown', event => this.#onKey(event))
    this.element.addEventListener('pointerdown', event => this.#onPointer(event))
    this.element.addEventListener('wheel', () => (this.#followsPosition = false), { passive: true })
  }

  /** Starts at the first row. Columns that are the same as before keep their widths and their place. */
  show(model: GridModel): void {
    const namesOf = ({ columns }: GridModel): string => columns.map(({ name }) => name).join('\n')
    const isAlike = namesOf(model) === namesOf(this.#model)
    if (!isAlike) this.#widths = new Widths(model.columns)
    this.#model = model
    this.#headerPixels = ROW_PIXELS + 2 + (model.columns.some(({ detail }) => detail) ? DETAIL_PIXELS : 0)
    this.position = { row: 0, column: isAlike ? this.position.column : 0 }
    this.#scroller.scrollTo(isAlike ? this.#scroller.left : 0, 0)
  }

  /** For when the model has more rows, or other cells. */
  redraw(): void {
    this.#scroller.redraw()
  }

  moveTo({ row = this.position.row, column = this.position.column }: Partial<Position>): void {
    const { rowCount, columns } = this.#model
    this.position = { row: clamp(row, 0, rowCount - 1), column: clamp(column, 0, columns.length - 1) }
    this.#followsPosition = true
    this.#resize()
    this.#reveal()
    this.#listeners.onMove?.(this.position)
  }

  /** Stays at the rows in view. */
  revealColumn(column: number): void {
    const { top, bottom } = this.#areaInView()
    this.moveTo({ row: clamp(this.position.row, top, bottom - 1), column })
  }

  get #gutterPixels(): number {
    const { isNumbered, rowCount } = this.#model
    return isNumbered ? Math.ceil(count(rowCount).length * CHARACTER_PIXELS) + PADDING_PIXELS : 0
  }

  #resize(): void {
    this.#scroller.resize(
      this.#gutterPixels + this.#widths.total,
      this.#headerPixels + this.#model.rowCount * ROW_PIXELS,
    )
  }

  #reveal(): void {
    const { row, column } = this.position
    const box = new DOMRect(this.#widths.startOf(column), row * ROW_PIXELS, this.#widths.of(column), ROW_PIXELS)
    this.#scroller.reveal(box, { x: this.#gutterPixels, y: this.#headerPixels })
  }

  #areaInView(): Area {
    const { left, top } = this.#scroller
    const { clientWidth, clientHeight } = this.element
    const { rowCount, columns } = this.#model
    return {
      top: Math.floor(top / ROW_PIXELS),
      bottom: Math.min(Math.ceil((top + clientHeight - this.#headerPixels) / ROW_PIXELS), rowCount),
      left: this.#widths.columnAt(left),
      right: Math.min(this.#widths.columnAt(left + clientWidth - this.#gutterPixels) + 1, columns.length),
    }
  }

  #fitWidths({ top, bottom, left, right }: Area): void {
    const before = this.#widths.total
    for (let row = top; row < bottom; row++)
      for (let column = left; column < right; column++)
        this.#widths.fit(column, this.#model.cellAt(row, column) ?? PENDING)
    this.#resize()
    const isPositionInView = this.position.row >= top && this.position.row < bottom
    if (this.#followsPosition && isPositionInView && this.#widths.total > before) this.#reveal()
  }

  #draw(): void {
    this.#fitWidths(this.#areaInView())
    const area = this.#areaInView()
    const { rowCount, columns, isNumbered } = this.#model
    const shown = Array.from({ length: area.right - area.left }, (_, i) => area.left + i)
    const rows = Array.from({ length: Math.max(area.bottom - area.top, 0) }, (_, i) => this.#row(area.top + i, shown))
    fill(this.#scroller.view, this.#header(shown), ...rows)
    this.element.setAttribute('aria-rowcount', String(rowCount + 1))
    this.element.setAttribute('aria-colcount', String(columns.length + Number(isNumbered ?? false)))
    this.element.setAttribute('aria-busy', String(this.element.querySelector('.pending') !== null))
    this.element.setAttribute('aria-activedescendant', this.element.querySelector('[aria-selected=true]')?.id ?? '')
    this.#model.want?.(area)
  }

  #placed(cell: HTMLElement, column: number): HTMLElement {
    const left = this.#gutterPixels + this.#widths.startOf(column) - this.#scroller.left
    cell.dataset.column = String(column)
    cell.setAttribute('aria-colindex', String(column + (this.#model.isNumbered ? 2 : 1)))
    cell.classList.toggle('numeric', this.#model.columns[column].isNumeric ?? false)
    return styled(cell, { left: `${left}px`, width: `${this.#widths.of(column)}px` })
  }

  #gutter(role: string, text: string): HTMLElement | false {
    const cell = el('div', { class: 'cell gutter', role, 'aria-colindex': 1 }, text)
    return Boolean(this.#model.isNumbered) && styled(cell, { width: `${this.#gutterPixels}px` })
  }

  #header(shown: readonly number[]): HTMLElement {
    const cells = shown.map(column => {
      const { name, detail, sort, sortRank } = this.#model.columns[column]
      const looks = { class: 'cell', role: 'columnheader', title: name, 'aria-label': name, 'aria-sort': sort }
      const parts = [el('b', {}, name), detail && el('small', {}, detail), sort && sortControl(name, sortRank)]
      return this.#placed(el('div', looks, ...parts, el('i', 'handle')), column)
    })
    const looks = { class: 'row header', role: 'row', 'aria-rowindex': 1 }
    return styled(el('div', looks, this.#gutter('columnheader', '#'), ...cells), { height: `${this.#headerPixels}px` })
  }

  #row(row: number, shown: readonly number[]): HTMLElement {
    const isCurrent = row === this.position.row
    const cells = shown.map(column => {
      const { text, tone = '' } = this.#model.cellAt(row, column) ?? PENDING
      const active = isCurrent &&
        column === this.position.column && { id: `${this.#id}-${row}-${column}`, 'aria-selected': true }
      return this.#placed(el('div', { class: `cell ${tone}`, role: 'gridcell', ...active }, text), column)
    })
    const looks = { class: isCurrent ? 'row current' : 'row', role: 'row', 'aria-rowindex': row + 2, 'data-row': row }
    return styled(el('div', looks, this.#gutter('rowheader', count(row + 1)), ...cells), {
      top: `${this.#headerPixels + row * ROW_PIXELS - this.#scroller.top}px`,
      height: `${ROW_PIXELS}px`,
    })
  }

  #onKey(event: KeyboardEvent): void {
    const { rowCount, columns } = this.#model
    const pageRows = Math.max(Math.floor((this.element.clientHeight - this.#headerPixels) / ROW_PIXELS), 1)
    const target = moveFor(event, this.position, { row: rowCount, column: columns.length }, pageRows)
    const widening = event.shiftKey && { ArrowLeft: -RESIZE_STEP_PIXELS, ArrowRight: RESIZE_STEP_PIXELS }[event.key]
    if (widening) this.#setWidth(this.position.column, this.#widths.of(this.position.column) + widening)
    else if (target) this.moveTo(target)
    else if (shortcutOf(event) === 's') this.#sort(this.position.column, event)
    else if (event.key !== 'Enter' && event.key !== ' ') return
    else if (rowCount > 0) this.#listeners.onChoose?.(this.position, false)
    event.preventDefault()
  }

  /** Not on `click`, which needs an element that lasts from press to release. */
  #onPointer(event: PointerEvent): void {
    const target = event.target as HTMLElement
    const cell = target.closest<HTMLElement>('[data-column]')
    this.#followsPosition = false
    if (!cell || event.button !== 0) return
    const [column, row] = [Number(cell.dataset.column), cell.parentElement?.dataset.row]
    if (target.matches('.handle')) this.#drag(column, event)
    else if (target.matches('.sort')) this.#onRelease(event, () => this.#sort(column, event))
    else this.#onRelease(event, () => this.#click(column, row))
  }

  /** A finger that scrolls ends in `pointercancel`, and so chooses nothing. */
  #onRelease({ pointerId }: PointerEvent, action: () => void, onMove?: (event: PointerEvent) => void): void {
    const over = new AbortController()
    const { signal } = over
    this.element.setPointerCapture(pointerId)
    this.element.addEventListener('pointerup', action, { signal })
    this.element.addEventListener('pointermove', event => onMove?.(event), { signal })
    this.element.addEventListener('lostpointercapture', () => over.abort(), { signal })
  }

  #click(column: number, row: string | undefined): void {
    if (row === undefined) this.#listeners.onHeader?.(column)
    else {
      this.moveTo({ row: Number(row), column })
      this.#listeners.onChoose?.(this.position, true)
    }
  }

  #sort(column: number, { shiftKey }: KeyboardEvent | PointerEvent): void {
    if (this.#model.columns[column]?.sort) this.#listeners.onSort?.(column, shiftKey)
  }

  #drag(column: number, start: PointerEvent): void {
    const width = this.#widths.of(column)
    this.#onRelease(
      start,
      () => {},
      ({ clientX }) => this.#setWidth(column, width + clientX - start.clientX),
    )
  }

  #setWidth(column: number, width: number): void {
    this.#widths.set(column, width)
    this.redraw()
  }
}
