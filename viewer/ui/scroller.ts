// Scrolls over content of any height, of which only the part in view exists.

import { el, perFrame, styled } from './dom.js'
import { clamp } from './format.js'

/** Browsers cap an element's size, Firefox at under 18 million pixels, and lose precision before that. */
export const MAX_EXTENT = 8_000_000
const LINE_PIXELS = 28

/** In either order, since a box may be larger than the view. */
const between = (value: number, a: number, b: number): number => clamp(value, Math.min(a, b), Math.max(a, b))

export class Scroller {
  readonly element: HTMLElement
  /** Stays in place, and is as large as what is seen. */
  readonly view = el('div', { class: 'scroller-view', role: 'presentation' })
  /** Has the view drawn again. */
  readonly redraw: () => void
  readonly #extent = el('div', { role: 'presentation' }, this.view)
  #height = 0
  #top = 0
  /** Where the bar was last put or seen, to tell the user's moves from ours. */
  #barTop = 0

  constructor(element: HTMLElement, draw: () => void) {
    this.element = element
    this.redraw = perFrame(() => {
      if (element.clientHeight === 0) return
      styled(this.view, { width: `${element.clientWidth}px`, height: `${element.clientHeight}px` })
      draw()
    })
    element.classList.add('scroller')
    element.append(this.#extent)
    element.addEventListener('scroll', () => this.#followBar())
    element.addEventListener('wheel', event => this.#followWheel(event), { passive: false })
    new ResizeObserver(() => element.clientHeight > 0 && this.scrollTo(this.left, this.#top)).observe(element)
  }

  get left(): number {
    return this.element.scrollLeft
  }

  get top(): number {
    return this.#top
  }

  resize(width: number, height: number): void {
    const hasChanged = height !== this.#height
    this.#height = height
    styled(this.#extent, { width: `${width}px`, height: `${Math.min(height, MAX_EXTENT)}px` })
    if (hasChanged) this.scrollTo(this.left, this.#top)
  }

  scrollTo(left: number, top: number): void {
    this.#top = clamp(top, 0, this.#height - this.element.clientHeight)
    this.element.scrollTo(left, this.#top / this.#scale)
    this.#barTop = this.element.scrollTop
    this.redraw()
  }

  /** Scrolls no further than it takes. `margin` is what covers the view's top and left, and comes before the content. */
  reveal(box: DOMRect, margin: { x: number; y: number }): void {
    const { clientWidth, clientHeight } = this.element
    this.scrollTo(
      between(this.left, box.right + margin.x - clientWidth, box.left),
      between(this.#top, box.bottom + margin.y - clientHeight, box.top),
    )
  }

  /** How many pixels of content one of the bar's stands for. */
  get #scale(): number {
    const { clientHeight } = this.element
    return this.#height > MAX_EXTENT ? (this.#height - clientHeight) / (MAX_EXTENT - clientHeight) : 1
  }

  #followBar(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.element
    if (scrollTop !== this.#barTop) {
      const isAtEnd = scrollTop > 0 && scrollTop > scrollHeight - clientHeight - 1
      this.#top = isAtEnd ? this.#height - clientHeight : Math.max(Math.round(scrollTop * this.#scale), 0)
    }
    this.#barTop = scrollTop
    this.redraw()
  }

  /** Left to the browser, one notch would pass thousands of rows. */
  #followWheel(event: WheelEvent): void {
    if (this.#scale === 1 || event.ctrlKey || event.shiftKey) return
    event.preventDefault()
    const unit = [1, LINE_PIXELS, this.element.clientHeight][event.deltaMode]
    this.scrollTo(this.left + event.deltaX * unit, this.#top + Math.round(event.deltaY * unit))
  }
}
