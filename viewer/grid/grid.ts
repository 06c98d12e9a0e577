// A table of any size, of which only the cells in view are elements.

import type { Area } from '../data/row-cache.js'
import { onCopy } from '../ui/clipboard.js'
import { el, fill, styled } from '../ui/dom.js'
import { clamp, count } from '../ui/format.js'
import { moveFor, type Position, shortcutOf } from '../ui/moves.js'
import { Scroller } from '../ui/scroller.js'
import { CopyBar } from './copy-bar.js'
import { followDrag, onRelease } from './drag.js'
import { type Cell, type GridModel, listModel } from './model.js'
import { areaOf, cellSelection, cellsIn, type Selection } from './selection.js'
import { CHARACTER_PIXELS, PADDING_PIXELS, Widths } from './widths.js'

const ROW_PIXELS = 26
const DETAIL_PIXELS = 16
/** A drag scrolls this near the far edges, which may be the screen's too. */
const EDGE_PIXELS = 10
const RESIZE_PIXELS: Record<string, number | undefined> = { '+': 40, '=': 40, '-': -40 }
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
  readonly #scroller: Scroller
  readonly #listeners: GridListeners
  readonly #id = `grid-${grids++}`
  readonly #copyBar: CopyBar
  #model = listModel([], [])
  #selection = cellSelection({ row: 0, column: 0 })
  #widths = new Widths([])
  #headerPixels = ROW_PIXELS
  /** Whether the active cell is to stay in view while columns widen. */
  #followsPosition = false

  constructor(label: string, listeners: GridListeners = {}) {
    const aria = { role: 'grid', 'aria-label': label, 'aria-readonly': true, 'aria-multiselectable': true }
    this.element = el('div', { class: 'grid', tabindex: 0, ...aria })
    this.#copyBar = new CopyBar(this.element)
    onCopy(this.element, event => this.#copyBar.copy({}, event))
    this.#scroller = new Scroller(this.element, () => this.#draw())
    this.#listeners = listeners
    this.element.addEventListener('keydown', event => this.#onKey(event))
    this.element.addEventListener('pointerdown', event => this.#onPointer(event))
    this.element.addEventListener('wheel', () => (this.#followsPosition = false), { passive: true })
  }

  /** The active cell. */
  get position(): Position {
    return this.#selection.anchor
  }

  /** Starts at the first row. Columns that are the same as before keep their widths and their place. */
  show(model: GridModel): void {
    const namesOf = ({ columns }: GridModel): string => columns.map(({ name }) => name).join('\n')
    const isAlike = namesOf(model) === namesOf(this.#model)
    if (!isAlike) this.#widths = new Widths(model.columns)
    this.#model = model
    this.#headerPixels = ROW_PIXELS + 2 + (model.columns.some(({ detail }) => detail) ? DETAIL_PIXELS : 0)
    this.#select(cellSelection({ row: 0, column: isAlike ? this.position.column : 0 }))
    this.#scroller.scrollTo(isAlike ? this.#scroller.left : 0, 0)
  }

  /** For when the model has more rows, or other cells. */
  redraw(): void {
    this.#scroller.redraw()
  }

  moveTo({ row = this.position.row, column = this.position.column }: Partial<Position>): void {
    this.#select(cellSelection(this.#within({ row, column })))
    this.#followsPosition = true
    this.#resize()
    this.#reveal()
    this.#listeners.onMove?.(this.position)
  }

  /** Copies the active cell's exact value, once it is read. */
  copyValue(): void {
    this.#select(cellSelection(this.position))
    this.#copyBar.copy({ isExact: true })
  }

  /** Stays at the rows in view. */
  revealColumn(column: number): void {
    const { top, bottom } = this.#areaInView()
    this.moveTo({ row: clamp(this.position.row, top, bottom - 1), column })
  }

  #within({ row, column }: Position): Position {
    const { rowCount, columns } = this.#model
    return { row: clamp(row, 0, rowCount - 1), column: clamp(column, 0, columns.length - 1) }
  }

  get #selectedArea(): Area {
    return areaOf(this.#selection, this.#model)
  }

  #select(selection: Selection): void {
    this.#selection = selection
    this.#copyBar.show(this.#model, this.#selectedArea)
    this.redraw()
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
    const { row, column } = this.#selection.reach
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
    const { row } = this.#selection.reach
    if (this.#followsPosition && row >= top && row < bottom && this.#widths.total > before) this.#reveal()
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
    this.element.setAttribute('aria-activedescendant', this.element.querySelector('.active')?.id ?? '')
    // A grid may hold only rows, so the bar lies beside it.
    if (!this.#copyBar.element.parentElement) this.element.after(this.#copyBar.element)
    this.#copyBar.show(this.#model, this.#selectedArea)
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
    const { left, right } = this.#selectedArea
    const isRange = cellsIn(this.#selectedArea) > 1
    const cells = shown.map(column => {
      const { name, detail, sort, sortRank } = this.#model.columns[column]
      const marks = isRange && column >= left && column < right ? 'cell marked' : 'cell'
      const looks = { class: marks, role: 'columnheader', title: name, 'aria-label': name, 'aria-sort': sort }
      const parts = [el('b', {}, name), detail && el('small', {}, detail), sort && sortControl(name, sortRank)]
      return this.#placed(el('div', looks, ...parts, el('i', 'handle')), column)
    })
    const looks = { class: 'row header', role: 'row', 'aria-rowindex': 1 }
    return styled(el('div', looks, this.#gutter('columnheader', '#'), ...cells), { height: `${this.#headerPixels}px` })
  }

  #row(row: number, shown: readonly number[]): HTMLElement {
    const area = this.#selectedArea
    const isMarked = row >= area.top && row < area.bottom
    const cells = shown.map(column => {
      const { text, tone = '' } = this.#model.cellAt(row, column) ?? PENDING
      const isActive = row === this.position.row && column === this.position.column
      const looks = {
        class: `cell ${tone}${isActive ? ' active' : ''}`,
        role: 'gridcell',
        id: isActive ? `${this.#id}-${row}-${column}` : undefined,
        'aria-selected': isMarked && column >= area.left && column < area.right,
      }
      return this.#placed(el('div', looks, text), column)
    })
    const marks = !isMarked ? 'row' : cellsIn(area) > 1 ? 'row marked' : 'row current'
    const looks = { class: marks, role: 'row', 'aria-rowindex': row + 2, 'data-row': row }
    return styled(el('div', looks, this.#gutter('rowheader', count(row + 1)), ...cells), {
      top: `${this.#headerPixels + row * ROW_PIXELS - this.#scroller.top}px`,
      height: `${ROW_PIXELS}px`,
    })
  }

  #onKey(event: KeyboardEvent): void {
    if (!this.#moveFor(event) && !this.#actFor(event)) return
    event.preventDefault()
  }

  #moveFor(event: KeyboardEvent): boolean {
    const { rowCount, columns } = this.#model
    const pageRows = Math.max(Math.floor((this.element.clientHeight - this.#headerPixels) / ROW_PIXELS), 1)
    const from = event.shiftKey ? this.#selection.reach : this.position
    const target = moveFor(event, from, { row: rowCount, column: columns.length }, pageRows)
    if (!target) return false
    if (!event.shiftKey) this.moveTo(target)
    else {
      this.#select({ ...this.#selection, reach: target })
      this.#reveal()
    }
    return true
  }

  #actFor(event: KeyboardEvent): boolean {
    const { key, shiftKey, ctrlKey, metaKey } = event
    const { column } = this.position
    const shortcut = shortcutOf(event)
    const widening = !ctrlKey && !metaKey && RESIZE_PIXELS[key]
    if (key === 'Escape') {
      // The key goes on to close whatever is open beside the grid.
      this.#copyBar.cancel()
      this.#select(cellSelection(this.position))
      return false
    }
    if (widening) this.#setWidth(column, this.#widths.of(column) + widening)
    else if (shortcut === 's') this.#sort(column, event)
    else if (shortcut === 'ctrl+c') this.#copyBar.copy(shiftKey ? { hasHeader: true } : {})
    else if (shortcut === 'ctrl+a') this.#select({ ...this.#selection, hasAllColumns: true, hasAllRows: true })
    else if (key === ' ' && shiftKey) this.#select({ ...this.#selection, hasAllColumns: true })
    else if (key === ' ' && ctrlKey) this.#select({ ...this.#selection, hasAllRows: true })
    else if (key !== 'Enter' && key !== ' ') return false
    else if (this.#model.rowCount > 0) this.#listeners.onChoose?.(this.position, false)
    return true
  }

  /** Not on `click`, which needs an element that lasts from press to release. */
  #onPointer(event: PointerEvent): void {
    const target = event.target as HTMLElement
    const cell = target.closest<HTMLElement>('.cell')
    this.#followsPosition = false
    if (!cell || event.button !== 0) return
    const [{ column }, row] = [cell.dataset, cell.parentElement?.dataset.row]
    if (target.matches('.handle')) this.#dragWidth(Number(column), event)
    else if (target.matches('.sort')) onRelease(this.element, event, () => this.#sort(Number(column), event))
    else this.#press(event, row === undefined ? row : Number(row), column === undefined ? column : Number(column))
  }

  /** A row's number has no column, and a header no row. A finger selects only when it lifts, since it may be scrolling. */
  #press(event: PointerEvent, row: number | undefined, column: number | undefined): void {
    const { top, left } = this.#areaInView()
    const reach = this.#within({ row: row ?? top, column: column ?? left })
    const anchor = event.shiftKey ? this.position : reach
    const select = (): void => {
      this.#select({ anchor, reach, hasAllColumns: column === undefined, hasAllRows: row === undefined })
      this.#listeners.onMove?.(anchor)
    }
    const click = (): void => {
      const isChoice = !event.shiftKey && column !== undefined
      if (isChoice && row !== undefined) {
        this.moveTo(reach)
        this.#listeners.onChoose?.(reach, true)
        return
      }
      if (isChoice) this.#listeners.onHeader?.(column)
      select()
    }
    if (event.pointerType === 'touch') onRelease(this.element, event, click)
    else {
      select()
      followDrag(this.element, event, click, pointer => this.#dragTo(pointer))
    }
  }

  /** Runs in each frame of a drag. Near an edge or past it, the further the pointer is, the faster the cells come. */
  #dragTo({ clientX, clientY }: PointerEvent): void {
    const { hasAllColumns, hasAllRows } = this.#selection
    const box = this.element.getBoundingClientRect()
    const [x, y] = [clientX - box.left - this.#gutterPixels, clientY - box.top - this.#headerPixels]
    const inX = clamp(x, 0, this.element.clientWidth - this.#gutterPixels - EDGE_PIXELS)
    const inY = clamp(y, 0, this.element.clientHeight - this.#headerPixels - EDGE_PIXELS)
    const scroller = this.#scroller
    scroller.scrollTo(
      scroller.left + (hasAllColumns ? 0 : Math.round(x - inX)),
      scroller.top + (hasAllRows ? 0 : Math.round(y - inY)),
    )
    const reach = {
      row: Math.floor((scroller.top + inY) / ROW_PIXELS),
      column: this.#widths.columnAt(scroller.left + inX),
    }
    this.#select({ ...this.#selection, reach: this.#within(reach) })
  }

  #sort(column: number, { shiftKey }: KeyboardEvent | PointerEvent): void {
    if (this.#model.columns[column]?.sort) this.#listeners.onSort?.(column, shiftKey)
  }

  #dragWidth(column: number, start: PointerEvent): void {
    const width = this.#widths.of(column)
    const resize = ({ clientX }: PointerEvent): void => this.#setWidth(column, width + clientX - start.clientX)
    followDrag(this.element, start, () => {}, resize)
  }

  #setWidth(column: number, width: number): void {
    this.#widths.set(column, width)
    this.redraw()
  }
}
