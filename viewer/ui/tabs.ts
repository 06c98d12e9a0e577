import { button, el } from './dom.js'
import type { State, View } from './view.js'

interface Tab {
  readonly view: View
  readonly button: HTMLElement
  readonly panel: HTMLElement
  seen?: State
}

export class Tabs {
  readonly element: HTMLElement
  readonly #tabs: readonly Tab[]
  #current: Tab
  #state: State | undefined

  constructor(views: readonly (readonly [label: string, view: View])[]) {
    this.#tabs = views.map(([label, view]) => ({
      view,
      button: button(label, () => this.select(view), {
        role: 'tab',
        id: `tab-${label}`,
        'aria-controls': `panel-${label}`,
      }),
      panel: el(
        'div',
        { class: 'layered', role: 'tabpanel', id: `panel-${label}`, 'aria-labelledby': `tab-${label}` },
        view.element,
      ),
    }))
    const list = el('div', { role: 'tablist', 'aria-label': 'Views' }, ...this.#tabs.map(({ button }) => button))
    list.addEventListener('keydown', event => this.#onKey(event))
    this.element = el('main', 'stack', list, ...this.#tabs.map(({ panel }) => panel))
    this.#current = this.#tabs[0]
    this.select(this.#current.view)
  }

  show(state: State): void {
    this.#state = state
    const { view, seen } = this.#current
    this.#current.seen = state
    view.show(state, seen)
  }

  /** The focus follows, if it was in the panel that goes. */
  select(view: View): void {
    const hadFocus = this.#current.panel.contains(document.activeElement)
    for (const tab of this.#tabs) {
      const isSelected = tab.view === view
      if (isSelected) this.#current = tab
      tab.button.setAttribute('aria-selected', String(isSelected))
      tab.button.tabIndex = isSelected ? 0 : -1
      tab.panel.hidden = !isSelected
    }
    if (hadFocus) this.#current.button.focus()
    if (this.#state) this.show(this.#state)
  }

  close(): void {
    for (const { view } of this.#tabs) view.close()
  }

  #onKey(event: KeyboardEvent): void {
    const position = this.#tabs.indexOf(this.#current)
    const target = { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: -1 }[event.key]
    if (target === undefined) return
    event.preventDefault()
    this.select((this.#tabs.at(target % this.#tabs.length) as Tab).view)
    this.#current.button.focus()
  }
}
