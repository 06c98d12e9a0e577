import { button, el } from './dom.js'
import type { Change, State, TabName, View } from './view.js'

const LABELS: Readonly<Record<TabName, string>> = {
  rows: 'Rows',
  map: 'Map',
  files: 'Files',
  snapshots: 'Snapshots',
  metadata: 'Metadata',
}

interface Tab {
  readonly name: TabName
  readonly view: View
  readonly button: HTMLElement
  readonly panel: HTMLElement
  seen?: State
}

export class Tabs {
  readonly element: HTMLElement
  readonly #tabs: readonly Tab[]
  readonly #change: Change
  #current: Tab

  /** `lead` stands before the tabs. */
  constructor(views: readonly (readonly [TabName, View])[], change: Change, lead: HTMLElement) {
    this.#change = change
    this.#tabs = views.map(([name, view]) => ({
      name,
      view,
      button: button(LABELS[name], () => change({ tab: name }), {
        role: 'tab',
        id: `tab-${name}`,
        'aria-controls': `panel-${name}`,
      }),
      panel: el(
        'div',
        { class: 'layered', role: 'tabpanel', id: `panel-${name}`, 'aria-labelledby': `tab-${name}`, tabindex: -1 },
        view.element,
      ),
    }))
    const list = el('div', { role: 'tablist', 'aria-label': 'Views' }, ...this.#tabs.map(({ button }) => button))
    list.addEventListener('keydown', event => this.#onKey(event))
    this.element = el('main', 'stack', el('div', 'tab-bar', lead, list), ...this.#tabs.map(({ panel }) => panel))
    this.#current = this.#tabs[0]
  }

  /** The tab of that name, if there is one. */
  named(name: string): TabName | undefined {
    return this.#tabs.find(tab => tab.name === name)?.name
  }

  focus(): void {
    this.#current.button.focus()
  }

  show(state: State): void {
    this.#select(this.#tabs.find(({ name }) => name === state.tab) ?? this.#tabs[0])
    const { view, seen } = this.#current
    this.#current.seen = state
    view.show(state, seen)
  }

  close(): void {
    for (const { view } of this.#tabs) view.close()
  }

  /** The focus follows, if it was on the tab that goes or in its panel. */
  #select(selected: Tab): void {
    const { button, panel } = this.#current
    const losesFocus = selected !== this.#current && [button, panel].some(part => part.contains(document.activeElement))
    this.#current = selected
    for (const tab of this.#tabs) {
      tab.button.setAttribute('aria-selected', String(tab === selected))
      tab.button.tabIndex = tab === selected ? 0 : -1
      tab.panel.hidden = tab !== selected
    }
    if (losesFocus) selected.button.focus()
  }

  #onKey(event: KeyboardEvent): void {
    const position = this.#tabs.indexOf(this.#current)
    const target = { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: -1 }[event.key]
    // With Alt or Meta, the arrows are the browser's Back and Forward.
    if (target === undefined || event.altKey || event.metaKey) return
    event.preventDefault()
    this.#change({ tab: (this.#tabs.at(target % this.#tabs.length) as Tab).name })
  }
}
