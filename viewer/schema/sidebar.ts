import { columnSizes } from '../data/column-sizes.js'
import { SAMPLE_ROWS, Samples } from '../data/profiles.js'
import { el, fill, textInput } from '../ui/dom.js'
import { count, counted } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import { differ, type State, type View } from '../ui/view.js'
import { ProfilePanel } from './profile-panel.js'
import { Tree, type TreeNode } from './tree.js'

const ON_CHARTS = `Charts are of the first ${count(SAMPLE_ROWS)} rows.`

export class Sidebar implements View {
  readonly element: HTMLElement
  readonly #search = textInput({ type: 'search', 'aria-label': 'Find a column' })
  readonly #place = el('div', 'layered')
  readonly #note = el('p', 'note')
  readonly #panel = new ProfilePanel()
  readonly #work = new Latest()
  readonly #onColumn: (name: string) => void
  #tree: Tree | undefined
  #profile: ((state: State) => void) | undefined
  #state: State | undefined

  constructor(onColumn: (name: string) => void) {
    this.#onColumn = onColumn
    this.#search.addEventListener('input', () => this.#tree?.search(this.#search.value))
    const parts = [el('div', 'toolbar', this.#search), this.#place, this.#note, this.#panel.element]
    this.element = el('aside', { class: 'sidebar stack', 'aria-label': 'Columns' }, ...parts)
    this.element.addEventListener('keydown', ({ key, target }) => {
      if (key !== 'Escape' || target === this.#search) return
      this.#panel.close()
      this.#tree?.element.focus()
    })
  }

  show(state: State, before: State | undefined): void {
    this.#state = state
    if (differ(state, before, 'version')) {
      this.#panel.close()
      this.#work.start(
        signal => this.#open(state, signal),
        () => fill(this.#note, `${ON_CHARTS} The sizes cannot be read.`),
      )
    } else if (state.query.filter !== before?.query.filter && !this.#panel.element.hidden) this.#profile?.(state)
  }

  close(): void {
    this.#work.stop()
    this.#panel.close()
  }

  pick(name: string): void {
    this.#tree?.pick(name)
  }

  async #open({ version }: State, signal: AbortSignal): Promise<void> {
    const { fields } = version.table
    const samples = new Samples(version, signal)
    const tree = new Tree(fields, samples, node => this.#choose(node, samples))
    this.#tree = tree
    Object.assign(this.#search, { value: '', placeholder: `Find among ${counted(fields.length, 'column')}` })
    fill(this.#place, tree.element)
    fill(this.#note, ON_CHARTS)
    const sizes = await columnSizes(version, signal)
    signal.throwIfAborted()
    tree.showSizes(sizes)
    if (!sizes.isComplete) this.#note.append(` Sizes are of the first ${counted(sizes.files, 'file')}.`)
  }

  #choose({ names, children }: TreeNode, samples: Samples): void {
    this.#onColumn(names[0])
    if (children.length > 0 || !this.#state) return
    this.#profile = state => this.#panel.show(state, samples, names)
    this.#profile(this.#state)
  }
}
