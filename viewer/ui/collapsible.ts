// A sidebar that can be put away. On a narrow page it starts so, and takes the place of the view beside it while it is open.

import { button } from './dom.js'
import type { State, View } from './view.js'

/** As in frame.css. */
const narrow = matchMedia('(width < 760px)')

export class Collapsible {
  readonly toggle: HTMLElement
  readonly #view: View
  readonly #closed = new AbortController()
  #state: State | undefined
  #seen: State | undefined

  constructor(view: View, label: string) {
    this.#view = view
    const attributes = { class: 'sidebar-toggle', 'aria-label': label, title: label }
    this.toggle = button('', () => this.#setOpen(Boolean(view.element.hidden)), attributes)
    narrow.addEventListener('change', () => this.#setOpen(!narrow.matches), { signal: this.#closed.signal })
    this.#setOpen(!narrow.matches)
  }

  get isCovering(): boolean {
    return narrow.matches && !this.#view.element.hidden
  }

  /** The view hears of a state only while it is open. */
  show(state: State): void {
    this.#state = state
    const seen = this.#seen
    if (this.#view.element.hidden || state === seen) return
    this.#seen = state
    this.#view.show(state, seen)
  }

  open(): void {
    this.#setOpen(true)
    if (this.isCovering) this.toggle.focus()
  }

  /** Closes it if it covers the view beside it. */
  makeRoom(): void {
    if (this.isCovering) this.#setOpen(false)
  }

  close(): void {
    this.#closed.abort()
    this.#view.close()
  }

  #setOpen(isOpen: boolean): void {
    if (!isOpen && this.#view.element.contains(document.activeElement)) this.toggle.focus()
    this.#view.element.hidden = !isOpen
    this.toggle.setAttribute('aria-pressed', String(isOpen))
    if (this.#state) this.show(this.#state)
  }
}
