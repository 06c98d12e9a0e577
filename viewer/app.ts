// The frame of the page, and the opening of one source after another.

import { SourceError } from '../src/base/errors.js'
import { compute } from '../src/scan/computing.js'
import { byteCache } from './data/byte-cache.js'
import { openPicked, type Picked } from './data/open-picked.js'
import { openServed } from './data/open-served.js'
import { openUrl } from './data/open-url.js'
import type { Source } from './data/source.js'
import { type Openers, startPage } from './start.js'
import { button, type Child, el, fill } from './ui/dom.js'
import { size } from './ui/format.js'
import { Latest } from './ui/latest.js'
import { confirmations, errorNotice, loadingNotice } from './ui/notice.js'
import { themeButton } from './ui/theme.js'
import { preview } from './ui/value-text.js'
import { Workspace } from './workspace.js'

const ON_CORS = 'A server on another site must allow this page by CORS. If it does not, run: marquet view URL'

export class App implements Openers {
  readonly element: HTMLElement
  readonly #title = el('h1')
  readonly #badge = el('span')
  readonly #meter = el('span', { class: 'meter muted', title: 'All that this page has read of the source' })
  readonly #another = button('Open another', () => this.start())
  readonly #content = el('div', 'layered')
  readonly #opening = new Latest()
  #workspace: Workspace | undefined

  constructor() {
    const brand = el('span', 'brand', 'Marquet')
    const bar = el(
      'header',
      'top',
      brand,
      this.#title,
      this.#badge,
      el('span', 'spacer'),
      this.#meter,
      this.#another,
      themeButton(),
    )
    this.element = el('div', 'app stack', bar, this.#content, confirmations)
    byteCache.onRead = bytes => fill(this.#meter, bytes > 0 && `${size(bytes)} read`)
  }

  start(url = '', ...above: Child[]): void {
    this.#opening.stop()
    this.#present(startPage(this, url, ...above))
  }

  served(): void {
    this.#open(openServed)
  }

  picked(picked: Picked | Promise<Picked>): void {
    this.#open(async signal => openPicked(await picked, signal))
  }

  url(url: string): void {
    this.#open(signal => openUrl(url, signal), url)
  }

  focusFilter(): void {
    this.#workspace?.focusFilter()
  }

  #open(open: (signal: AbortSignal) => Promise<Source>, url?: string): void {
    this.#present(
      el(
        'main',
        'start',
        el(
          'div',
          'waiting',
          loadingNotice('Opening…'),
          button('Cancel', () => this.start(url)),
        ),
      ),
    )
    this.#opening.start(
      async signal => {
        // With the functions at hand, a query is checked before the next event can change it. A failure shows when one is used.
        const [source] = await Promise.all([open(signal), compute.load().catch(() => {})])
        signal.throwIfAborted()
        const workspace = new Workspace(source)
        this.#present(workspace.element, { workspace, title: preview(source.title) })
      },
      error => {
        const mayBeCors = url !== undefined && error instanceof SourceError && !/HTTP \d/.test(error.message)
        this.start(url, errorNotice('That cannot be opened', error, mayBeCors && el('p', {}, ON_CORS)))
      },
    )
  }

  #present(content: HTMLElement, { workspace, title }: { workspace?: Workspace; title?: string } = {}): void {
    this.#workspace?.close()
    this.#workspace = workspace
    if (!workspace) byteCache.clear()
    document.title = title ? `${title.replace(/.*[/\\](?=.)/, '')} · Marquet` : 'Marquet'
    this.#another.hidden = !workspace
    fill(this.#title, title && el('bdi', { title }, title))
    fill(this.#badge, workspace?.badge)
    fill(this.#content, content)
    // What had the focus has just gone.
    if (workspace) workspace.focusRows()
    else content.querySelector('button')?.focus()
  }
}
