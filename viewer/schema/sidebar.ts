import { filterOf, Profiles, SAMPLE_ROWS, type Subject } from '../data/profiles.js'
import type { Query } from '../data/query.js'
import { button, type Child, el, fill, textInput } from '../ui/dom.js'
import { count, counted } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import { tryAgain } from '../ui/notice.js'
import { differ, type State, type View } from '../ui/view.js'
import { ProfilePanel } from './profile-panel.js'
import { Tree } from './tree.js'

/** All of a query that bears on a profile. */
const scopeOf = (query: Query): string => JSON.stringify([filterOf(query), query.columns, query.sql === undefined])

export class Sidebar implements View {
  readonly element: HTMLElement
  readonly #search = textInput({ type: 'search', 'aria-label': 'Find a column' })
  readonly #bySize = button('By size', () => this.#order(!this.#isBySize), {
    'aria-pressed': false,
    title: 'List the largest columns first',
  })
  readonly #place = el('div', 'layered')
  readonly #onSamples = el('span', { hidden: '' }, `Dashed charts are of the first ${count(SAMPLE_ROWS)} rows only. `)
  readonly #onQuery = el('span', { hidden: '' }, 'These charts ignore the query. ')
  readonly #onSizes = el('span')
  readonly #panel = new ProfilePanel({
    onClose: () => this.#closeProfile(),
    onWhole: (subject, whole) => this.#tree?.showProfile(subject, whole),
  })
  readonly #work = new Latest()
  readonly #sizing = new Latest()
  readonly #onColumn: (name: string) => void
  #tree: Tree | undefined
  #profile: ((state: State) => void) | undefined
  #state: State | undefined
  #isBySize = false

  constructor(onColumn: (name: string) => void) {
    this.#onColumn = onColumn
    this.#search.addEventListener('input', () => this.#tree?.search(this.#search.value))
    const note = el('p', 'note', this.#onSamples, this.#onQuery, this.#onSizes)
    const list = el('div', 'columns stack', el('div', 'toolbar', this.#search, this.#bySize), this.#place, note)
    const looks = { class: 'sidebar stack', 'aria-label': 'Columns', tabindex: -1 }
    this.element = el('aside', looks, el('div', 'sidebar-parts stack', list, this.#panel.element))
    this.element.addEventListener('keydown', event => {
      const clearsSearch = event.target === this.#search && this.#search.value !== ''
      if (event.key !== 'Escape' || clearsSearch || this.#panel.element.hidden) return
      event.preventDefault()
      this.#closeProfile()
    })
  }

  show(state: State, before: State | undefined): void {
    this.#state = state
    const { filter, sql } = state.query
    this.#onQuery.hidden = filter === undefined && sql === undefined
    if (differ(state, before, 'version')) {
      const hadFocus = this.#panel.element.contains(document.activeElement)
      this.#panel.close()
      this.#work.start(async signal => this.#open(state, signal), reportError)
      if (hadFocus) this.#tree?.element.focus()
    } else if (before && scopeOf(state.query) !== scopeOf(before.query) && !this.#panel.element.hidden)
      this.#profile?.(state)
  }

  close(): void {
    this.#work.stop()
    this.#sizing.stop()
    this.#panel.close()
  }

  pick(name: string): void {
    this.#tree?.pick(name)
  }

  #open({ source, version }: State, signal: AbortSignal): void {
    const { fields, text } = version.table
    const profiles = new Profiles(source, version, signal)
    const tree = new Tree(fields, profiles, {
      onChoose: subject => this.#choose(subject, profiles),
      onDrawn: hasSamples => {
        if (!signal.aborted) this.#onSamples.hidden = !hasSamples
      },
    })
    this.#tree = tree
    this.#bySize.hidden = text !== undefined
    Object.assign(this.#search, { value: '', placeholder: `Find among ${counted(fields.length, 'column')}` })
    fill(this.#place, tree.element)
    this.#order(this.#isBySize)
    this.#measure(tree, profiles)
  }

  #measure(tree: Tree, profiles: Profiles): void {
    const tell = (...words: Child[]): void => fill(this.#onSizes, ...words)
    const retry = (): void => {
      this.#measure(tree, profiles)
      tree.retrySamples()
    }
    tell()
    this.#sizing.start(
      async signal => {
        const sizes = await profiles.sizes()
        signal.throwIfAborted()
        if (!sizes) return
        tree.showSizes(sizes)
        tell(!sizes.isComplete && `Sizes are of the first ${counted(sizes.files, 'file')}.`)
      },
      () => tell('The sizes cannot be read. ', tryAgain(retry)),
    )
  }

  #order(isBySize: boolean): void {
    this.#isBySize = isBySize
    this.#bySize.setAttribute('aria-pressed', String(isBySize))
    this.#tree?.order(isBySize)
  }

  #choose(subject: Subject, profiles: Profiles): void {
    this.#onColumn(subject.names[0])
    this.#profile = state => this.#panel.show(profiles, subject, state)
    if (this.#state) this.#profile(this.#state)
  }

  #closeProfile(): void {
    this.#panel.close()
    this.#tree?.element.focus()
  }
}
