// One field's profile: of all the rows that match where that is cheap, and otherwise of a sample until more is asked for.

import { pathsAndExpressions } from '../../src/cli/clauses.js'
import type { ScanStats } from '../../src/scan/stats.js'
import { formatPath } from '../../src/schema/path.js'
import { type Filter, filterOf, type Profiled, type Profiles, type Subject } from '../data/profiles.js'
import { type Query, scanOf } from '../data/query.js'
import type { Version } from '../data/source.js'
import { button, type Child, el, fill } from '../ui/dom.js'
import { counted, size } from '../ui/format.js'
import { Latest } from '../ui/latest.js'
import { emptyNotice, errorNotice, loadingNotice, tryAgain } from '../ui/notice.js'
import { preview } from '../ui/value-text.js'
import type { State } from '../ui/view.js'
import { footerView, profileView } from './figures.js'

const UNDER_SQL = 'This is the column of the table. The SQL does not apply to it.'
const SHADOWED = 'This is the column of the table. The rows show a computed one of the same name.'
const TOO_RARE = 'Matching rows are too rare to find a sample of them quickly.'

interface Request {
  readonly profiles: Profiles
  readonly subject: Subject
  readonly filter: Filter | undefined
}

type Step = (signal: AbortSignal) => Promise<void>

const nounOf = ({ filter }: Request): string => (filter === undefined ? 'row' : 'matching row')

/** Whether `select` gives the name of the subject's column to an expression. */
function isShadowed({ names }: Subject, version: Version, { columns }: Query): boolean {
  if (!columns) return false
  const items = pathsAndExpressions(columns.join(', '), '--columns', scanOf(version))
  return items.some(item => typeof item !== 'string' && item.alias?.toLowerCase() === names[0].toLowerCase())
}

export interface PanelListeners {
  onClose(): void
  /** A profile of all the table's rows has been made. */
  onWhole(subject: Subject, whole: Profiled): void
}

export class ProfilePanel {
  readonly element: HTMLElement
  readonly #title = el('h2')
  readonly #scope = el('p', { class: 'nesting', hidden: '' })
  readonly #basis = el('span', { role: 'status' })
  /** Starts and cancels, so that the focus has somewhere to stay. */
  readonly #action = button('', () => this.#onAction?.())
  readonly #body = el('div')
  readonly #work = new Latest()
  readonly #listeners: PanelListeners
  #onAction: (() => void) | undefined

  constructor(listeners: PanelListeners) {
    this.#listeners = listeners
    const head = el('header', {}, this.#title, button('×', listeners.onClose, { 'aria-label': 'Close the profile' }))
    const looks = { class: 'profile', 'aria-label': 'Profile', tabindex: -1, hidden: '' }
    this.element = el('section', looks, head, el('div', 'basis', this.#basis, this.#action), this.#scope, this.#body)
  }

  show(profiles: Profiles, subject: Subject, { version, query }: State): void {
    const request = { profiles, subject, filter: filterOf(query) }
    this.element.hidden = false
    this.#title.textContent = preview(formatPath(subject.names))
    const scope = query.sql !== undefined ? UNDER_SQL : isShadowed(subject, version, query) ? SHADOWED : ''
    Object.assign(this.#scope, { textContent: scope, hidden: !scope })
    this.#run(async signal => {
      this.#present('', undefined, loadingNotice('Profiling…'))
      const isCheap =
        profiles.known(subject, request.filter) || (await profiles.isCheap(subject, request.filter, signal))
      signal.throwIfAborted()
      await (isCheap ? this.#showWhole(request, signal) : this.#showSample(request, signal))
    })
  }

  close(): void {
    this.#work.stop()
    this.element.hidden = true
  }

  async #showWhole(request: Request, signal: AbortSignal): Promise<void> {
    const progress = el('p', 'notice loading', 'Profiling…')
    const onProgress = ({ rows, bytesRead }: ScanStats): void =>
      fill(progress, `${counted(rows, 'row')}, ${size(bytesRead)} read…`)
    this.#present(`All ${nounOf(request)}s`, ['Cancel', signal => this.#showSample(request, signal)], progress)
    const whole = await request.profiles.whole(request.subject, request.filter, { signal, onProgress })
    signal.throwIfAborted()
    this.#presentWhole(request, whole)
  }

  async #showSample(request: Request, signal: AbortSignal): Promise<void> {
    const { profiles, subject, filter } = request
    const offer = [
      filter === undefined ? 'Profile all rows' : 'Profile matching rows',
      (signal: AbortSignal) => this.#showWhole(request, signal),
    ] as const
    this.#present('', offer, loadingNotice('Sampling…'))
    // The sample stands without the footers' figures, and the sidebar tells if footers cannot be read.
    const [sample, footers] = await Promise.all([
      filter === undefined ? profiles.sample(subject, signal) : profiles.sampleWhere(subject, filter, signal),
      filter === undefined ? profiles.fromFooters(subject, signal).catch(() => undefined) : undefined,
    ])
    signal.throwIfAborted()
    if (!sample) this.#present('', offer, emptyNotice(TOO_RARE))
    else if (!sample.isSample) this.#presentWhole(request, sample)
    else
      this.#present(
        'Not read in full',
        offer,
        footers && footerView(footers, subject.field),
        profileView(sample, subject.field, nounOf(request)),
      )
  }

  #presentWhole(request: Request, whole: Profiled): void {
    this.#present(
      `All ${counted(whole.rows, nounOf(request))}`,
      undefined,
      profileView(whole, request.subject.field, nounOf(request)),
    )
    if (request.filter === undefined) this.#listeners.onWhole(request.subject, whole)
  }

  #present(basis: string, offer: readonly [text: string, step: Step] | undefined, ...body: Child[]): void {
    if (!offer && document.activeElement === this.#action) this.element.focus()
    this.#basis.textContent = basis
    Object.assign(this.#action, { textContent: offer?.[0] ?? '', hidden: !offer })
    this.#onAction = offer && (() => this.#run(offer[1]))
    fill(this.#body, ...body)
  }

  #run(step: Step): void {
    const again = tryAgain(() => this.#run(step))
    this.#work.start(step, error =>
      this.#present('', undefined, errorNotice('This column cannot be profiled', error, again)),
    )
  }
}
