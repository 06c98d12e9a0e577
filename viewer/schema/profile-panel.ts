// One column's profile: of the first rows at once, and of all on demand.

import type { ScanStats } from '../../src/scan/stats.js'
import { formatPath } from '../../src/schema/path.js'
import { type Profiled, profileLeaf, SAMPLE_ROWS, type Samples } from '../data/profiles.js'
import { button, el, fill, propertyList } from '../ui/dom.js'
import { count, counted, share, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import { errorNotice, loadingNotice } from '../ui/notice.js'
import { preview } from '../ui/value-text.js'
import type { State } from '../ui/view.js'
import { chart } from './charts.js'

function figuresOf({ profile }: Profiled): HTMLElement {
  const { values, nulls, distinct, isExact, min, max } = profile
  return propertyList([
    ['Values', count(values)],
    ['Nulls', nulls === 0 ? '0' : `${count(nulls)} (${share(nulls, values + nulls)})`],
    ['Distinct', distinct !== null && `${isExact ? '' : 'about '}${count(distinct)}`],
    ['Minimum', min !== null && preview(min)],
    ['Maximum', max !== null && preview(max)],
  ])
}

export class ProfilePanel {
  readonly element: HTMLElement
  readonly #title = el('h2')
  readonly #basis = el('span', { class: 'muted', role: 'status' })
  /** Starts and cancels, so that the focus has somewhere to stay. */
  readonly #action = button('', () => this.#onAction())
  readonly #body = el('div')
  readonly #work = new Latest()
  #onAction = (): void => {}

  constructor() {
    const head = el(
      'header',
      {},
      this.#title,
      button('×', () => this.close(), { 'aria-label': 'Close the profile' }),
    )
    const looks = { class: 'profile', 'aria-label': 'Profile', hidden: '' }
    this.element = el('section', looks, head, el('div', 'basis', this.#basis, this.#action), this.#body)
  }

  show(state: State, samples: Samples, names: readonly string[]): void {
    this.element.hidden = false
    this.#title.textContent = preview(formatPath(names))
    this.#basis.textContent = ''
    const isFiltered = state.query.filter !== undefined
    this.#offer(isFiltered ? 'Profile matching rows' : 'Profile all rows', () =>
      this.#profileAll(state, samples, names),
    )
    fill(this.#body, loadingNotice('Profiling…'))
    this.#run(async signal => {
      const sample = await samples.of(names)
      signal.throwIfAborted()
      const isWhole = sample.rows < SAMPLE_ROWS
      this.#present(
        sample,
        `${isWhole ? 'All' : 'First'} ${counted(sample.rows, 'row')}${isFiltered ? ', unfiltered' : ''}`,
      )
      this.#action.hidden = isWhole && !isFiltered
    })
  }

  close(): void {
    this.#work.stop()
    this.element.hidden = true
  }

  #profileAll(state: State, samples: Samples, names: readonly string[]): void {
    const { filter } = state.query
    const progress = el('p', 'notice loading', 'Profiling…')
    const onProgress = ({ rows, bytesRead }: ScanStats): void =>
      fill(progress, `${counted(rows, 'row')}, ${size(bytesRead)} read…`)
    this.#basis.textContent = filter === undefined ? 'All rows' : 'Matching rows'
    this.#offer('Cancel', () => this.show(state, samples, names))
    fill(this.#body, progress)
    this.#run(async signal => {
      const whole = await profileLeaf(state.version, names, scan => (filter ? scan.where(filter) : scan), {
        signal,
        onProgress,
      })
      this.#present(whole, `All ${counted(whole.rows, filter === undefined ? 'row' : 'matching row')}`)
      this.#action.hidden = true
    })
  }

  #offer(text: string, action: () => void): void {
    Object.assign(this.#action, { textContent: text, hidden: false })
    this.#onAction = action
  }

  #run(work: (signal: AbortSignal) => Promise<void>): void {
    this.#work.start(work, error => {
      this.#action.hidden = true
      fill(this.#body, errorNotice('This column cannot be profiled', error))
    })
  }

  #present(profiled: Profiled, basis: string): void {
    this.#basis.textContent = basis
    fill(this.#body, chart(profiled.profile), figuresOf(profiled))
  }
}
