// The map's surface: scrolling, zooming, and picking a chunk.

import { el, styled } from '../ui/dom.js'
import { clamp } from '../ui/format.js'
import { moveFor, type Position } from '../ui/moves.js'
import { MAX_EXTENT, Scroller } from '../ui/scroller.js'
import { onThemeChange } from '../ui/theme.js'
import { FATES, fateClass, type Scene } from './fates.js'
import { AXIS_PIXELS, type PageSpan, type Palette, paint, TRACK_PIXELS } from './paint.js'

const MOST_LABEL_PIXELS = 190
const MOST_LABEL_SHARE = 0.38
const LEAST_TRACK_PIXELS = 100
const RIGHT_MARGIN_PIXELS = 12
const MOST_GROUP_PIXELS = 16_000
const WHEEL_PIXELS_PER_DOUBLING = 200
const WHOLE_CHUNK: PageSpan = [0, 1]
const ZOOM_KEYS: Record<string, number | undefined> = { '+': 2, '=': 2, '-': 0.5, 0: 0 }

/** A canvas cannot use the style sheet's variables, so an element is asked what they come to. */
function paletteOf(parent: HTMLElement): Palette {
  const probe = parent.appendChild(el('i'))
  const colorOf = (variable: string, className = ''): string =>
    getComputedStyle(styled(Object.assign(probe, { className }), { color: `var(--${variable})` })).color
  const fates = FATES.map(fate => [fate, colorOf('fate', fateClass(fate))])
  const palette = {
    ...Object.fromEntries(fates),
    text: colorOf('text'),
    muted: colorOf('muted'),
    surface: colorOf('surface'),
  }
  probe.remove()
  return palette
}

export interface MapListeners {
  /** `at` is how far into the row group a click was, as a share of it. */
  onPick(position: Position, at: number | undefined): void
  onZoom(): void
  describe(position: Position): string
}

export class MapCanvas {
  readonly element = el('div', {
    class: 'map',
    role: 'application',
    tabindex: 0,
    'aria-roledescription': 'map',
    'aria-label': 'Columns by row groups. Arrow keys move, and plus and minus zoom.',
  })
  /** Its row is a column's track, and its column a row group. */
  position: Position = { row: 0, column: 0 }
  readonly #canvas = el('canvas')
  readonly #scroller = new Scroller(this.element, () => this.#draw())
  readonly #listeners: MapListeners
  #pageRows = new Map<string, readonly number[] | undefined>()
  /** Keys of `#pageRows`. */
  readonly #failed: string[] = []
  #scene: Scene | undefined
  #page: PageSpan | undefined
  #largestChunk = 1
  /** With 1, all row groups fit. */
  #zoom = 1

  constructor(listeners: MapListeners, signal: AbortSignal) {
    this.#listeners = listeners
    this.#scroller.view.append(this.#canvas)
    this.element.addEventListener('keydown', event => this.#onKey(event))
    this.element.addEventListener('wheel', event => this.#onWheel(event), { passive: false })
    this.#canvas.addEventListener('click', event => {
      const position = this.#positionAt(event)
      const isOnTrack = event.offsetX >= this.#labelPixels
      if (position) this.moveTo(position, isOnTrack ? this.#rowGroupsBefore(event) % 1 : undefined)
    })
    this.#canvas.addEventListener('pointermove', event => {
      const position = this.#positionAt(event)
      this.#canvas.title = position ? listeners.describe(position) : ''
    })
    onThemeChange(this.#scroller.redraw, signal)
  }

  show(scene: Scene): void {
    const isSameFile = scene.file === this.#scene?.file
    this.#scene = scene
    this.#scroller.redraw()
    if (isSameFile) return
    this.#pageRows = new Map()
    this.#largestChunk = 1
    for (const { chunks } of scene.file.layout.rowGroups)
      for (const { storedBytes } of chunks) this.#largestChunk = Math.max(this.#largestChunk, storedBytes)
    this.#zoom = 1
    this.position = { row: 0, column: 0 }
    this.#scroller.scrollTo(0, 0)
  }

  moveTo(position: Position, at?: number): void {
    this.position = position
    this.#page = undefined
    for (const key of this.#failed.splice(0)) this.#pageRows.delete(key)
    this.#reveal()
    this.#listeners.onPick(position, at)
  }

  /** Marks a page of the active chunk, and brings it into view. */
  showPage(page: PageSpan | undefined): void {
    this.#page = page
    this.#reveal()
  }

  /** What is `anchor` pixels into the tracks stays in its place. Without one, the active page comes to the middle. */
  zoomBy(factor: number, anchor?: number): void {
    const before = this.#groupPixels
    const { left, top } = this.#scroller
    const mostPixels = Math.min(MOST_GROUP_PIXELS, MAX_EXTENT / this.#counts.column)
    this.#zoom = clamp(this.#zoom * factor, 1, (this.#zoom * mostPixels) / before)
    this.#resize()
    const [start, end] = this.#page ?? WHOLE_CHUNK
    const rowGroups = anchor === undefined ? this.position.column + (start + end) / 2 : (left + anchor) / before
    this.#scroller.scrollTo(rowGroups * this.#groupPixels - (anchor ?? this.#trackPixels / 2), top)
    if (anchor === undefined) this.#listeners.onZoom()
  }

  #reveal(): void {
    this.#resize()
    const { row, column } = this.position
    const [start, end] = this.#page ?? WHOLE_CHUNK
    const width = this.#groupPixels
    const box = new DOMRect((column + start) * width, row * TRACK_PIXELS, (end - start) * width, TRACK_PIXELS)
    this.#scroller.reveal(box, { x: this.#labelPixels, y: AXIS_PIXELS })
  }

  get #counts(): Position {
    const { columns = [], rowGroups = [] } = this.#scene?.file.layout ?? {}
    return { row: columns.length, column: rowGroups.length }
  }

  get #labelPixels(): number {
    return Math.min(MOST_LABEL_PIXELS, Math.round(this.element.clientWidth * MOST_LABEL_SHARE))
  }

  get #trackPixels(): number {
    return Math.max(this.element.clientWidth - this.#labelPixels - RIGHT_MARGIN_PIXELS, LEAST_TRACK_PIXELS)
  }

  get #groupPixels(): number {
    return (this.#zoom * this.#trackPixels) / Math.max(this.#counts.column, 1)
  }

  #resize(): void {
    const width = Math.floor(this.#labelPixels + this.#zoom * this.#trackPixels + RIGHT_MARGIN_PIXELS)
    this.#scroller.resize(width, AXIS_PIXELS + this.#counts.row * TRACK_PIXELS + 2)
  }

  #draw(): void {
    const pen = this.#canvas.getContext('2d')
    if (!pen || !this.#scene) return
    this.#resize()
    const box = new DOMRect(
      this.#scroller.left,
      this.#scroller.top,
      this.element.clientWidth,
      this.element.clientHeight,
    )
    Object.assign(this.#canvas, { width: box.width * devicePixelRatio, height: box.height * devicePixelRatio })
    pen.scale(devicePixelRatio, devicePixelRatio)
    pen.font = `12px ${getComputedStyle(this.element).fontFamily}`
    paint(pen, {
      scene: this.#scene,
      palette: paletteOf(this.element),
      box,
      labelPixels: this.#labelPixels,
      groupPixels: this.#groupPixels,
      active: this.position,
      activePage: this.#page,
      largestChunk: this.#largestChunk,
      pageRows: (rowGroup, column) => this.#pageRowsOf(rowGroup, column),
    })
  }

  /** A chunk whose index cannot be read stays whole until the next move, and its details tell why. */
  #pageRowsOf(rowGroup: number, column: number): readonly number[] | undefined {
    const [known, key] = [this.#pageRows, `${rowGroup} ${column}`]
    if (known.has(key)) return known.get(key)
    known.set(key, undefined)
    this.#scene?.file.pageRows(rowGroup, column).then(
      rows => {
        known.set(key, rows)
        this.#scroller.redraw()
      },
      () => this.#failed.push(key),
    )
    return undefined
  }

  #rowGroupsBefore({ offsetX }: MouseEvent): number {
    return (offsetX - this.#labelPixels + this.#scroller.left) / this.#groupPixels
  }

  /** A label stands for its column in the active row group. */
  #positionAt(event: MouseEvent): Position | undefined {
    const { offsetX, offsetY } = event
    const row = Math.floor((offsetY - AXIS_PIXELS + this.#scroller.top) / TRACK_PIXELS)
    const column = offsetX < this.#labelPixels ? this.position.column : Math.floor(this.#rowGroupsBefore(event))
    return offsetY >= AXIS_PIXELS && row < this.#counts.row && column < this.#counts.column
      ? { row, column }
      : undefined
  }

  #onKey(event: KeyboardEvent): void {
    const pageRows = Math.max(Math.floor((this.element.clientHeight - AXIS_PIXELS) / TRACK_PIXELS), 1)
    const target = moveFor(event, this.position, this.#counts, pageRows)
    const factor = event.ctrlKey || event.metaKey ? undefined : ZOOM_KEYS[event.key]
    if (target) this.moveTo(target)
    else if (factor !== undefined) this.zoomBy(factor)
    else return
    event.preventDefault()
  }

  /** A pinch arrives as this too. */
  #onWheel(event: WheelEvent): void {
    if (!event.ctrlKey && !event.metaKey) return
    event.preventDefault()
    this.zoomBy(2 ** (-event.deltaY / WHEEL_PIXELS_PER_DOUBLING), Math.max(event.offsetX - this.#labelPixels, 0))
  }
}
